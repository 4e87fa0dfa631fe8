import dayjs from "dayjs";
import { AutoComplete } from "primereact/autocomplete";
import { Calendar } from "primereact/calendar";
import { Column } from "primereact/column";
import { DataTable } from "primereact/datatable";
import { Dropdown } from "primereact/dropdown";
import { InputMask } from "primereact/inputmask";
import { InputNumber } from "primereact/inputnumber";
import { MultiSelect } from "primereact/multiselect";
import "primereact/resources/themes/saga-blue/theme.css";
import { SelectButton } from "primereact/selectbutton";
import { TreeSelect } from "primereact/treeselect";
import { useState } from "react";
import { PLACES, SIZES, options } from "./lib/options.js";
import { COLUMNS, FRUIT, ROWS, TOWNS, reportRows, sorted } from "./lib/page.js";
import { mount, useReported } from "./lib/react.jsx";

/** `idProp` and `changeProp` are the names that the control has for its input's id and for its handler. */
function Field({ Control, label, first = null, describe, idProp = "inputId", changeProp = "onChange", ...props }) {
  const [value, setValue] = useReported(first, describe);
  const wiring = { [idProp]: "field", [changeProp]: (event) => setValue(event.value) };
  return (
    <div className="narrow p-fluid">
      <label id="label" htmlFor="field">
        {label}
      </label>
      <Control value={value} {...wiring} {...props} />
    </div>
  );
}

function Stock(props) {
  reportRows(ROWS);
  return (
    <>
      <h2>Stock</h2>
      <DataTable value={ROWS} dataKey="sku" scrollable scrollHeight="400px" {...props}>
        {COLUMNS.map((name) => (
          <Column key={name} field={name} header={name} sortable frozen={name === "sku"} style={{ minWidth: 200 }} />
        ))}
      </DataTable>
    </>
  );
}

const node = ({ label, children }) => ({ key: label, label, children: children?.map(node) });
const isoDate = (date) => (date instanceof Date ? dayjs(date).format("YYYY-MM-DD") : date);

mount({
  select: () => <Field Control={Dropdown} label="Depot" options={options(TOWNS)} first="Town 2" />,
  virtual: () => (
    <Field
      Control={Dropdown}
      label="Depot"
      options={options(TOWNS)}
      placeholder="Select a town"
      filter
      virtualScrollerOptions={{ itemSize: 38 }}
    />
  ),
  multiple: () => (
    <Field
      Control={MultiSelect}
      label="Fruit"
      options={options(FRUIT)}
      display="chip"
      first={["Pear"]}
      describe={sorted}
    />
  ),
  autocomplete() {
    const [found, setFound] = useState([]);
    const search = ({ query }) => setFound(TOWNS.filter((town) => town.toLowerCase().startsWith(query.toLowerCase())));
    return <Field Control={AutoComplete} label="Depot" suggestions={found} completeMethod={search} forceSelection />;
  },
  tree: () => <Field Control={TreeSelect} label="Place" options={PLACES.map(node)} placeholder="Select a place" />,
  price: () => (
    <Field
      Control={InputNumber}
      label="Price"
      changeProp="onValueChange"
      mode="currency"
      currency="USD"
      locale="en-US"
      first={20}
    />
  ),
  date: () => <Field Control={Calendar} label="Delivery" first={new Date(2031, 2, 14)} describe={isoDate} />,
  mask: () => (
    <Field Control={InputMask} label="Phone" idProp="id" mask="(999) 999-9999" placeholder="(999) 999-9999" first="" />
  ),
  segments: () => (
    <Field Control={SelectButton} label="Size" idProp="id" aria-labelledby="label" options={SIZES} first="Small" />
  ),
  paged: () => <Stock paginator rows={25} />,
  scrolled: () => <Stock virtualScrollerOptions={{ itemSize: 52 }} />,
});
