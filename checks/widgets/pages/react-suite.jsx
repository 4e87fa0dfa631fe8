import {
  Cascader,
  CheckPicker,
  DatePicker,
  Form,
  InputPicker,
  NumberInput,
  SelectPicker,
  Slider,
  Table,
  TimePicker,
  Toggle,
  TreePicker,
} from "rsuite";
import "rsuite/dist/rsuite.css";
import { clock, day } from "./lib/dates.js";
import { PLACES, options } from "./lib/options.js";
import { COLUMNS, FRUIT, ROWS, TOWNS, reportRows, sorted } from "./lib/page.js";
import { mount, useReported } from "./lib/react.jsx";

function Field({ Control, label, first = null, describe, ...props }) {
  const [answer, setAnswer] = useReported(first, describe);
  return (
    <Form className="narrow" formValue={{ answer }} onChange={(values) => setAnswer(values.answer)}>
      <Form.Group controlId="answer">
        <Form.Label>{label}</Form.Label>
        <Form.Control name="answer" accepter={Control} style={{ width: 300 }} {...props} />
      </Form.Group>
    </Form>
  );
}

const towns = options(TOWNS);

mount({
  select: () => <Field Control={SelectPicker} label="Depot" data={towns} first="Town 2" />,
  virtual: () => <Field Control={InputPicker} label="Depot" data={towns} virtualized />,
  multiple: () => (
    <Field Control={CheckPicker} label="Fruit" data={options(FRUIT)} first={["Pear"]} describe={sorted} />
  ),
  cascader: () => <Field Control={Cascader} label="Place" data={PLACES} />,
  tree: () => <Field Control={TreePicker} label="Place" data={PLACES} />,
  number: () => <Field Control={NumberInput} label="Guests" min={1} max={10} first={4} describe={Number} />,
  date: () => (
    <Field Control={DatePicker} label="Delivery" format="MM/dd/yyyy" first={new Date(2031, 2, 14)} describe={day} />
  ),
  time: () => <Field Control={TimePicker} label="Pickup" first={new Date(2031, 2, 14, 9, 15)} describe={clock} />,
  slider: () => <Field Control={Slider} label="Volume" step={5} progress first={10} />,
  switch: () => <Field Control={Toggle} label="Gift wrap" first={false} />,
  table() {
    reportRows(ROWS);
    return (
      <>
        <h2>Stock</h2>
        <Table data={ROWS} height={400} virtualized>
          {COLUMNS.map((column) => (
            <Table.Column key={column} width={200} fixed={column === "sku"}>
              <Table.HeaderCell>{column}</Table.HeaderCell>
              <Table.Cell dataKey={column} />
            </Table.Column>
          ))}
        </Table>
      </>
    );
  },
});
