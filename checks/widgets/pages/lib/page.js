// What every page shares: its data, and the way it tells the site what the library holds.

export const FRUIT = ["Apple", "Cherry", "Pear", "Plum", "Quince"];
export const TOWNS = [...Array.from({ length: 60 }, (_, n) => `Town ${n + 1}`), "Zell"];
export const COLUMNS = [
  "sku",
  "name",
  "qty",
  "bin",
  "lot",
  "maker",
  "grade",
  "colour",
  "origin",
  "buyer",
  "route",
  "note",
];
/** A benchmark asks for more rows, and gets no reports of them. */
const askedRows = Number(new URLSearchParams(location.search).get("rows"));
export const ROWS = Array.from({ length: askedRows || 120 }, (_, n) => ({
  ...Object.fromEntries(COLUMNS.map((column) => [column, `${column}-${n}`])),
  sku: `S${1000 + n}`,
  qty: String(7 * n + 3),
}));

export const root = document.querySelector("main");
export const sorted = (values) => [...values].sort();

/** The entry of `widgets` that the case asked for. */
export const chosen = (widgets) => widgets[root.dataset.widget];

let count = 0;
let last;

/** Sends the state if it has changed. Reports are numbered, since they can overtake each other. */
export function report(state) {
  const json = JSON.stringify(state ?? null);
  if (json === last) return;
  last = json;
  fetch(`/state?${new URLSearchParams({ number: count++, json })}`, { keepalive: true });
}

/** A grid's state: its headers, then its rows. */
export const reportRows = (rows, columns = COLUMNS) =>
  askedRows || report([columns, ...rows.map((row) => columns.map((column) => row[column]))]);

/** Reports what `read` returns, whether or not the library announces a change. */
export function watch(read) {
  const check = () => report(read());
  new MutationObserver(check).observe(document.body, {
    subtree: true,
    childList: true,
    attributes: true,
    characterData: true,
  });
  addEventListener("change", check);
  setInterval(check, 50);
  check();
}
