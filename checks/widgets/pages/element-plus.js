import ElementPlus from "element-plus";
import "element-plus/dist/index.css";
import { PLACES, options } from "./lib/options.js";
import { COLUMNS, FRUIT, ROWS, TOWNS, sorted } from "./lib/page.js";
import { mount } from "./lib/vue.js";

const field = (label, control) => `<el-form class="narrow" label-width="auto">
  <el-form-item label="${label}">${control}</el-form-item>
</el-form>`;
const choices = (list) => `<el-option v-for="name in ${list}" :key="name" :label="name" :value="name" />`;
const columns = COLUMNS.map((key) => ({ key, dataKey: key, title: key, width: 200, fixed: key === "sku" }));
const data = { COLUMNS, FRUIT, PLACES, TOWNS, columns, towns: options(TOWNS) };

mount(ElementPlus, data, {
  select: { first: "Town 2", template: field("Depot", `<el-select v-model="value">${choices("TOWNS")}</el-select>`) },
  virtual: { template: field("Depot", `<el-select-v2 v-model="value" :options="towns" filterable />`) },
  multiple: {
    first: ["Pear"],
    describe: sorted,
    template: field("Fruit", `<el-select v-model="value" multiple>${choices("FRUIT")}</el-select>`),
  },
  cascader: { template: field("Place", `<el-cascader v-model="value" :options="PLACES" />`) },
  number: { first: 4, template: field("Guests", `<el-input-number v-model="value" :min="1" :max="10" />`) },
  date: {
    first: "2031-03-14",
    template: field("Delivery", `<el-date-picker v-model="value" type="date" value-format="YYYY-MM-DD" />`),
  },
  slider: { first: 10, template: field("Volume", `<el-slider v-model="value" :step="5" />`) },
  switch: { first: false, template: field("Gift wrap", `<el-switch v-model="value" />`) },
  rating: { first: 2, template: field("Quality", `<el-rate v-model="value" />`) },
  table: {
    rows: ROWS,
    template: `<h2>Stock</h2>
      <el-table :data="rows" height="400">
        <el-table-column v-for="name in COLUMNS" :prop="name" :label="name" :fixed="name === 'sku'" width="200" />
      </el-table>`,
  },
  grid: {
    rows: ROWS,
    template: `<h2>Stock</h2><el-table-v2 :columns="columns" :data="rows" :width="1000" :height="400" fixed />`,
  },
});
