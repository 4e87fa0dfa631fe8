import { Form, LocaleProvider, Table } from "@douyinfe/semi-ui";
import english from "@douyinfe/semi-ui/lib/es/locale/source/en_US";
import { day } from "./lib/dates.js";
import { PLACES, options } from "./lib/options.js";
import { COLUMNS, FRUIT, ROWS, TOWNS, reportRows, sorted } from "./lib/page.js";
import { mount, useReported } from "./lib/react.jsx";

function Field({ Control, first, describe, ...props }) {
  const [, setValue] = useReported(first, describe);
  return (
    <LocaleProvider locale={english}>
      <Form className="narrow" initValues={{ answer: first }} onValueChange={({ answer }) => setValue(answer)}>
        <Control field="answer" style={{ width: 320 }} {...props} />
      </Form>
    </LocaleProvider>
  );
}

const list = (values) => sorted(values ?? []);
const keyed = (nodes) => nodes?.map((node) => ({ ...node, key: node.value, children: keyed(node.children) }));
const towns = options(TOWNS);

mount({
  select: () => <Field Control={Form.Select} label="Depot" optionList={towns} first="Town 2" />,
  virtual: () => (
    <Field
      Control={Form.Select}
      label="Depot"
      optionList={towns}
      placeholder="Search"
      filter
      virtualize={{ height: 270, width: "100%", itemSize: 36 }}
    />
  ),
  multiple: () => (
    <Field Control={Form.Select} label="Fruit" optionList={options(FRUIT)} multiple first={["Pear"]} describe={list} />
  ),
  cascader: () => <Field Control={Form.Cascader} label="Place" treeData={PLACES} placeholder="Please select" />,
  tree: () => <Field Control={Form.TreeSelect} label="Place" treeData={keyed(PLACES)} first="Pier" />,
  number: () => <Field Control={Form.InputNumber} label="Guests" min={1} max={10} first={4} />,
  date: () => <Field Control={Form.DatePicker} label="Delivery" first={new Date(2031, 2, 14)} describe={day} />,
  slider: () => <Field Control={Form.Slider} label="Volume" step={5} first={10} />,
  rating: () => <Field Control={Form.Rating} label="Quality" first={2} />,
  tags: () => <Field Control={Form.TagInput} label="Labels" first={[]} describe={list} />,
  table() {
    reportRows(ROWS);
    const columns = COLUMNS.map((name) => ({ title: name, dataIndex: name, width: 200, fixed: name === "sku" }));
    return (
      <LocaleProvider locale={english}>
        <h2>Stock</h2>
        <Table
          columns={columns}
          dataSource={ROWS}
          rowKey="sku"
          pagination={false}
          scroll={{ x: 2400, y: 400 }}
          style={{ width: 1000 }}
          virtualized
        />
      </LocaleProvider>
    );
  },
});
