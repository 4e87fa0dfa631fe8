import {
  QBtn,
  QBtnToggle,
  QDate,
  QIcon,
  QInput,
  QItem,
  QItemSection,
  QPopupProxy,
  QRating,
  QSelect,
  QSlider,
  QTable,
  QToggle,
  Quasar,
  ClosePopup,
} from "quasar";
import "quasar/dist/quasar.css";
import { ref } from "vue";
import { SIZES, options } from "./lib/options.js";
import { COLUMNS, FRUIT, ROWS, TOWNS, sorted } from "./lib/page.js";
import { mount } from "./lib/vue.js";

// Icons as SVG, so that no font is needed. The set puts itself on `window.Quasar`, and the bundler drops a bare import.
window.Quasar = { IconSet: {} };
require("quasar/dist/icon-set/svg-material-icons.umd.prod.js");
const iconSet = window.Quasar.IconSet.svgMaterialIcons;
const components = {
  QBtn,
  QBtnToggle,
  QDate,
  QIcon,
  QInput,
  QItem,
  QItemSection,
  QPopupProxy,
  QRating,
  QSelect,
  QSlider,
  QTable,
  QToggle,
};
const library = (app) => app.use(Quasar, { components, directives: { ClosePopup }, iconSet });

const field = (control) => `<div class="narrow">${control}</div>`;
const captioned = (caption, control) => field(`<div class="text-subtitle2">${caption}</div>${control}`);
const found = ref(TOWNS);
const filter = (text, update) =>
  update(() => (found.value = TOWNS.filter((town) => town.toLowerCase().includes(text.toLowerCase()))));
const columns = COLUMNS.map((name) => ({ name, field: name, label: name, align: "left", sortable: true }));
const data = { FRUIT, TOWNS, columns, filter, found, icon: iconSet.datetime.today, sizes: options(SIZES) };

mount(library, data, {
  select: { first: "Town 2", template: field(`<q-select v-model="value" :options="TOWNS" label="Depot" outlined />`) },
  search: {
    template:
      field(`<q-select v-model="value" :options="found" label="Depot" filled use-input input-debounce="0" @filter="filter">
      <template #no-option><q-item><q-item-section class="text-grey">No results</q-item-section></q-item></template>
    </q-select>`),
  },
  multiple: {
    first: ["Pear"],
    describe: (values) => sorted(values ?? []),
    template: field(`<q-select v-model="value" :options="FRUIT" label="Fruit" filled multiple use-chips />`),
  },
  tags: {
    first: [],
    describe: (values) => sorted(values ?? []),
    template: field(`<q-select v-model="value" label="Labels" filled multiple use-input use-chips hide-dropdown-icon
      input-debounce="0" new-value-mode="add-unique" />`),
  },
  date: {
    first: "2031/03/14",
    template: field(`<q-input v-model="value" label="Delivery" filled mask="date" :rules="['date']">
      <template #append>
        <q-icon :name="icon" class="cursor-pointer">
          <q-popup-proxy cover>
            <q-date v-model="value"><q-btn v-close-popup label="Close" color="primary" flat /></q-date>
          </q-popup-proxy>
        </q-icon>
      </template>
    </q-input>`),
  },
  slider: {
    first: 10,
    template: captioned("Volume", `<q-slider v-model="value" :min="0" :max="100" :step="5" label />`),
  },
  switch: { first: false, template: field(`<q-toggle v-model="value" label="Gift wrap" />`) },
  segments: { first: "Small", template: captioned("Size", `<q-btn-toggle v-model="value" :options="sizes" />`) },
  rating: { first: 2, template: captioned("Quality", `<q-rating v-model="value" size="2em" />`) },
  paged: {
    rows: ROWS,
    template: `<q-table title="Stock" :rows="rows" :columns="columns" row-key="sku" :pagination="{ rowsPerPage: 25 }" />`,
  },
  virtual: {
    rows: ROWS,
    template: `<q-table title="Stock" :rows="rows" :columns="columns" row-key="sku" style="height: 400px"
      virtual-scroll :pagination="{ rowsPerPage: 0 }" :rows-per-page-options="[0]" />`,
  },
});
