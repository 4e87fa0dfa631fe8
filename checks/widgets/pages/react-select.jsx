import Select from "react-select";
import { FRUIT, TOWNS, sorted } from "./lib/page.js";
import { mount, useReported } from "./lib/react.jsx";

const option = (label) => ({ label, value: label.toLowerCase() });

function Field({ label, labels, first, ...props }) {
  const [value, setValue] = useReported(first, (held) =>
    props.isMulti ? sorted(held.map((item) => item.label)) : held?.label,
  );
  return (
    <div className="narrow">
      <label htmlFor="field">{label}</label>
      <Select inputId="field" options={labels.map(option)} value={value} onChange={setValue} {...props} />
      <label htmlFor="note">Note</label> <input id="note" />
    </div>
  );
}

mount({
  single: () => <Field label="Depot" labels={TOWNS} first={null} />,
  multiple: () => <Field label="Fruit" labels={FRUIT} first={[option("Pear")]} isMulti />,
  plain: () => <Field label="Size" labels={["Small", "Medium", "Large"]} first={null} isSearchable={false} />,
});
