import Grid from "tui-grid";
import "tui-grid/dist/tui-grid.css";
import { COLUMNS, ROWS, reportRows, root } from "./lib/page.js";

root.innerHTML = "<h2>Stock</h2><div></div>";
const grid = new Grid({
  el: root.lastChild,
  usageStatistics: false,
  data: ROWS,
  bodyHeight: 450,
  columnOptions: { frozenCount: 1 },
  columns: COLUMNS.map((name) => ({ name, header: name, width: 200, editor: "text" })),
});
grid.on("afterChange", () => reportRows(grid.getData()));
reportRows(ROWS);
