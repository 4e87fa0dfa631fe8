import "./lib/vaadin-opt-out.js";

import "@vaadin/checkbox";
import "@vaadin/combo-box";
import "@vaadin/date-picker";
import "@vaadin/grid";
import "@vaadin/grid/vaadin-grid-sort-column.js";
import "@vaadin/integer-field";
import "@vaadin/multi-select-combo-box";
import "@vaadin/radio-group";
import "@vaadin/select";
import "@vaadin/slider";
import "@vaadin/time-picker";
import "@vaadin/vaadin-lumo-styles/dist/lumo.css";
import { SIZES, options } from "./lib/options.js";
import { COLUMNS, FRUIT, ROWS, TOWNS, chosen, reportRows, root, sorted, watch } from "./lib/page.js";

function add(tag, properties, parent = root) {
  return parent.appendChild(Object.assign(document.createElement(`vaadin-${tag}`), properties));
}

function field(tag, properties, read = (control) => control.value) {
  const control = add(tag, { className: "narrow", ...properties });
  watch(() => read(control));
  return control;
}

chosen({
  select: () => field("select", { label: "Depot", items: options(TOWNS), value: "Town 2" }),
  combo: () => field("combo-box", { label: "Depot", items: TOWNS, value: "Town 2" }),
  multiple: () =>
    field("multi-select-combo-box", { label: "Fruit", items: FRUIT, selectedItems: ["Pear"] }, (box) =>
      sorted(box.selectedItems),
    ),
  number: () => field("integer-field", { label: "Guests", min: 1, max: 10, stepButtonsVisible: true, value: "4" }),
  date: () => field("date-picker", { label: "Delivery", value: "2031-03-14" }),
  time: () => field("time-picker", { label: "Pickup", value: "09:00" }),
  slider: () => field("slider", { label: "Volume", step: 5, value: 10 }),
  checkbox: () => field("checkbox", { label: "Gift wrap" }, (box) => box.checked),
  radios() {
    const buttons = SIZES.map((size) => `<vaadin-radio-button label="${size}" value="${size}"></vaadin-radio-button>`);
    field("radio-group", { label: "Size", innerHTML: buttons.join(""), value: "Small" });
  },
  grid() {
    root.innerHTML = "<h2>Stock</h2>";
    const grid = add("grid", { items: ROWS });
    for (const path of COLUMNS)
      add("grid-sort-column", { path, header: path, width: "200px", frozen: path === "sku" }, grid);
    reportRows(grid.items);
  },
})();
