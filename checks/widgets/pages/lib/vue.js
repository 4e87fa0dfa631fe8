// This build of Vue compiles templates in the page, so the bundler needs no plugin.
import { createApp, ref, watchEffect } from "vue/dist/vue.esm-bundler.js";
import { chosen, report, reportRows, root } from "./page.js";

/**
 * Mounts the chosen widget. Its `template` sees `data`, and a `value` that begins as `first` and is reported as
 * `describe` puts it. A grid gives `rows`, which are reported instead.
 */
export function mount(library, data, widgets) {
  const { template, first = null, describe = (value) => value, rows } = chosen(widgets);
  function setup() {
    const value = ref(first);
    watchEffect(() => (rows ? reportRows(rows) : report(describe(value.value))));
    return { ...data, value, rows };
  }
  createApp({ template, setup }).use(library).mount(root);
}
