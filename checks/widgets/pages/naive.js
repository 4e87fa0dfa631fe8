import dayjs from "dayjs";
import naive from "naive-ui";
import { PLACES, options } from "./lib/options.js";
import { COLUMNS, FRUIT, ROWS, TOWNS, sorted } from "./lib/page.js";
import { mount } from "./lib/vue.js";

const node = ({ label, children }) => ({ key: label, label, children: children?.map(node) });
const data = {
  PLACES,
  fruit: options(FRUIT),
  towns: options(TOWNS),
  tree: PLACES.map(node),
  columns: COLUMNS.map((key) => ({ key, title: key, width: 200, fixed: key === "sku" ? "left" : undefined })),
};
const field = (label, tag, more = "") => `<n-form class="narrow">
  <n-form-item label="${label}"><${tag} v-model:value="value" ${more} /></n-form-item>
</n-form>`;
const formatted = (form) => (time) => time && dayjs(time).format(form);
const FIRST_TIME = new Date(2031, 2, 14, 9, 15).getTime();

mount(naive, data, {
  select: { first: "Town 2", template: field("Depot", "n-select", `:options="towns"`) },
  search: { first: "Town 2", template: field("Depot", "n-select", `:options="towns" filterable`) },
  multiple: { first: ["Pear"], describe: sorted, template: field("Fruit", "n-select", `:options="fruit" multiple`) },
  cascader: { template: field("Place", "n-cascader", `:options="PLACES" check-strategy="child"`) },
  tree: { first: "Pier", template: field("Place", "n-tree-select", `:options="tree"`) },
  number: { first: 4, template: field("Guests", "n-input-number", `:min="1" :max="10"`) },
  date: {
    first: FIRST_TIME,
    describe: formatted("YYYY-MM-DD"),
    template: field("Delivery", "n-date-picker", `type="date"`),
  },
  time: { first: FIRST_TIME, describe: formatted("HH:mm:ss"), template: field("Pickup", "n-time-picker") },
  slider: { first: 10, template: field("Volume", "n-slider", `:step="5"`) },
  switch: { first: false, template: field("Gift wrap", "n-switch") },
  virtual: {
    rows: ROWS,
    template: `<h2>Stock</h2>
      <n-data-table :columns="columns" :data="rows" :row-key="(row) => row.sku" :max-height="400" :scroll-x="2400" virtual-scroll />`,
  },
});
