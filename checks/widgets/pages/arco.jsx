import {
  Cascader,
  ConfigProvider,
  DatePicker,
  Form,
  InputNumber,
  Radio,
  Select,
  Slider,
  Switch,
  Table,
  TimePicker,
} from "@arco-design/web-react";
import "@arco-design/web-react/dist/css/arco.css";
import english from "@arco-design/web-react/es/locale/en-US";
import { PLACES, SIZES } from "./lib/options.js";
import { COLUMNS, FRUIT, ROWS, TOWNS, reportRows, sorted } from "./lib/page.js";
import { mount, useReported } from "./lib/react.jsx";

function Field({ Control, label, first, describe, holds = "value", ...props }) {
  const [, setValue] = useReported(first, describe);
  return (
    <ConfigProvider locale={english}>
      <Form style={{ width: 600 }} initialValues={{ answer: first }} onValuesChange={({ answer }) => setValue(answer)}>
        <Form.Item label={label} field="answer" triggerPropName={holds}>
          <Control {...props} />
        </Form.Item>
      </Form>
    </ConfigProvider>
  );
}

mount({
  select: () => <Field Control={Select} label="Depot" options={TOWNS} first="Town 2" />,
  search: () => (
    <Field Control={Select} label="Depot" options={TOWNS} placeholder="Please select" showSearch allowClear />
  ),
  multiple: () => (
    <Field Control={Select} label="Fruit" options={FRUIT} mode="multiple" first={["Pear"]} describe={sorted} />
  ),
  cascader: () => <Field Control={Cascader} label="Place" options={PLACES} first={["North", "Pier"]} />,
  number: () => <Field Control={InputNumber} label="Guests" min={1} max={10} first={4} />,
  date: () => <Field Control={DatePicker} label="Delivery" first="2031-03-14" />,
  time: () => <Field Control={TimePicker} label="Pickup" first="09:15:00" />,
  slider: () => <Field Control={Slider} label="Volume" step={5} first={10} />,
  switch: () => <Field Control={Switch} label="Gift wrap" holds="checked" first={false} />,
  segments: () => <Field Control={Radio.Group} label="Size" type="button" options={SIZES} first="Small" />,
  table() {
    reportRows(ROWS);
    const columns = COLUMNS.map((name) => ({
      title: name,
      dataIndex: name,
      width: 200,
      fixed: name === "sku" ? "left" : undefined,
    }));
    return (
      <ConfigProvider locale={english}>
        <h2>Stock</h2>
        <Table
          columns={columns}
          data={ROWS}
          rowKey="sku"
          pagination={{ pageSize: 25, showTotal: true }}
          scroll={{ x: 2400, y: 400 }}
        />
      </ConfigProvider>
    );
  },
});
