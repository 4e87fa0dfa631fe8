import { Cascader, DatePicker, Form, InputNumber, Select, Table } from "antd";
import { COLUMNS, ROWS, TOWNS, reportRows } from "./lib/page.js";
import { mount, useReported } from "./lib/react.jsx";

const options = (labels) => labels.map((label) => ({ label, value: label }));

function Field({ label, first, describe, children }) {
  const [, setValue] = useReported(first, describe);
  return (
    <Form
      className="narrow"
      layout="vertical"
      initialValues={{ field: first }}
      onValuesChange={({ field }) => setValue(field)}
    >
      <Form.Item name="field" label={label}>
        {children}
      </Form.Item>
    </Form>
  );
}

function Stock(props) {
  reportRows(ROWS);
  const columns = COLUMNS.map((name) => ({
    title: name,
    dataIndex: name,
    width: 200,
    fixed: name === "sku" && "left",
  }));
  return (
    <>
      <h2>Stock</h2>
      <Table rowKey="sku" dataSource={ROWS} columns={columns} scroll={{ x: 2400, y: 400 }} {...props} />
    </>
  );
}

const PLACES = [
  { label: "North", value: "North", children: options(["Pier", "Dock"]) },
  { label: "South", value: "South", children: options(["Mill", "Ford"]) },
];

mount({
  select: () => (
    <Field label="Depot">
      <Select options={options(TOWNS)} />
    </Field>
  ),
  selected: () => (
    <Field label="Depot" first="Town 2">
      <Select options={options(TOWNS)} />
    </Field>
  ),
  cascader: () => (
    <Field label="Place">
      <Cascader options={PLACES} />
    </Field>
  ),
  number: () => (
    <Field label="Guests" first={4}>
      <InputNumber min={1} max={10} />
    </Field>
  ),
  date: () => (
    <Field label="Delivery" describe={(day) => day?.format("YYYY-MM-DD")}>
      <DatePicker />
    </Field>
  ),
  paged: () => <Stock pagination={{ pageSize: 25, showSizeChanger: false }} />,
  virtual: () => <Stock virtual pagination={false} />,
});
