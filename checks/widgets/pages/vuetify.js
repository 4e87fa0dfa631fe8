import dayjs from "dayjs";
import { createVuetify } from "vuetify";
import * as components from "vuetify/components";
import { aliases, mdi } from "vuetify/iconsets/mdi-svg";
import "vuetify/styles";
import { SIZES } from "./lib/options.js";
import { COLUMNS, FRUIT, ROWS, TOWNS, sorted } from "./lib/page.js";
import { mount } from "./lib/vue.js";

const vuetify = createVuetify({ components, icons: { defaultSet: "mdi", aliases, sets: { mdi } } });
const headers = COLUMNS.map((key) => ({ key, title: key, minWidth: 200, width: 200, fixed: key === "sku" }));
const field = (control) => `<v-app><v-form class="narrow" @submit.prevent>${control}</v-form></v-app>`;
const stock = (tag, more = "") => ({
  rows: ROWS,
  template: `<v-app>
    <h2>Stock</h2>
    <${tag} :headers="headers" :items="rows" item-value="sku" height="400" fixed-header ${more} />
  </v-app>`,
});

mount(
  vuetify,
  { FRUIT, SIZES, TOWNS, headers },
  {
    select: { first: "Town 2", template: field(`<v-select v-model="value" label="Depot" :items="TOWNS" />`) },
    autocomplete: {
      first: "Town 2",
      template: field(`<v-autocomplete v-model="value" label="Depot" :items="TOWNS" />`),
    },
    multiple: {
      first: ["Pear"],
      describe: sorted,
      template: field(`<v-select v-model="value" label="Fruit" :items="FRUIT" multiple chips />`),
    },
    tags: {
      first: [],
      describe: sorted,
      template: field(`<v-combobox v-model="value" label="Labels" multiple chips />`),
    },
    number: { first: 4, template: field(`<v-number-input v-model="value" label="Guests" :min="1" :max="10" />`) },
    date: {
      first: new Date(2031, 2, 14),
      describe: (date) => date && dayjs(date).format("YYYY-MM-DD"),
      template: field(`<v-date-input v-model="value" label="Delivery" />`),
    },
    slider: { first: 10, template: field(`<v-slider v-model="value" label="Volume" :step="5" thumb-label />`) },
    switch: { first: true, template: field(`<v-switch v-model="value" label="Gift wrap" />`) },
    radios: {
      first: "Small",
      template: field(`<v-radio-group v-model="value" label="Size">
      <v-radio v-for="size in SIZES" :key="size" :label="size" :value="size" />
    </v-radio-group>`),
    },
    paged: stock("v-data-table", `items-per-page="25"`),
    virtual: stock("v-data-table-virtual"),
  },
);
