import { Cascader, DatePicker, Form, Input, InputNumber, Select, Table } from "antd";
import { useState } from "react";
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

/** Ant's table has no editor of its own. This one opens on a click, as the one in its manual does. */
function Editable({ value, onSave }) {
  const [isOpen, setOpen] = useState(false);
  const save = ({ target }) => {
    onSave(target.value);
    setOpen(false);
  };
  if (isOpen) return <Input autoFocus defaultValue={value} onPressEnter={save} onBlur={save} />;
  return <div onClick={() => setOpen(true)}>{value}</div>;
}

function Stock(props) {
  const [rows, setRows] = useState(ROWS);
  reportRows(rows);
  const save = (changed) => setRows(rows.map((row) => (row.sku === changed.sku ? changed : row)));
  const columns = COLUMNS.map((name) => ({
    title: name,
    dataIndex: name,
    width: 200,
    fixed: name === "sku" && "left",
    render: (value, row) =>
      name === "sku" ? value : <Editable value={value} onSave={(text) => save({ ...row, [name]: text })} />,
  }));
  return (
    <>
      <h2>Stock</h2>
      <Table rowKey="sku" dataSource={rows} columns={columns} scroll={{ x: 2400, y: 400 }} {...props} />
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
