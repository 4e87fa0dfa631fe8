// Puts the cells of a table or an ARIA grid into their columns. Every reader of tables takes its columns from here.
import { describedCanvas } from "./canvas-tree.js";
import { attr, eachChild, isRendered, matches, parentOf, perElement, previousElement, query, tagOf } from "./dom.js";

/**
 * A row, with the cell that covers each column. A cell that spans several columns or rows is in each of them.
 * @typedef {{ el: Element, cells: (Element | undefined)[] }} Row
 */

export const TABLE = "table:not([role=presentation],[role=none]),[role=table],[role=grid],[role=treegrid]";
export const ROW = "tr,[role=row]";
export const CELL = "td,th,[role=cell],[role=gridcell],[role=columnheader],[role=rowheader]";
const MAX_COLUMNS = 1000;
/** How many rows at the top of a table show which columns it has. */
const SAMPLE_ROWS = 5;
/** How far above one row `columnsOf` looks for a cell that spans down to it. */
const MAX_LOOKBACK = 200;

/**
 * The descendants that match, but not those inside another match or inside a nested table.
 * @type {(root: Element, selector: string) => Element[]}
 */
function partsOf(root, selector) {
  /** @type {Element[]} */
  const parts = [];
  /** @param {Node} node */
  const visit = (node) => {
    if (!(node instanceof Element)) return;
    if (matches(node, selector)) parts.push(node);
    else if (!matches(node, TABLE) || tagOf(root) !== "table") eachChild(node, visit);
  };
  eachChild(root, visit);
  return parts;
}

/**
 * What describes a canvas is not rendered itself.
 * @param {Element} el
 */
export const isShown = (el) =>
  isRendered(el) || (describedCanvas(el) !== undefined && !matches(el, "[hidden],[hidden] *"));

/** @param {Element} el */
const takesRoom = (el) => isRendered(el) || getComputedStyle(el).display !== "none";

/**
 * A header that groups other headers gives way to them.
 * @type {(cell: Element) => Element[]}
 */
function innermostCells(cell) {
  const inner = attr(cell, "role") === "columnheader" ? partsOf(cell, "[role=columnheader]") : [];
  return inner.length ? inner.flatMap(innermostCells) : [cell];
}

/** A row's own cells, hidden ones included. */
export const cellsOf = perElement((row) =>
  matches(row, ROW) ? partsOf(row, CELL).flatMap(innermostCells) : [...row.children],
);

/** @param {Element} row */
const isShownRow = (row) =>
  isShown(row) || (getComputedStyle(row).display === "contents" && cellsOf(row).some(isRendered));

/** @param {Element} table */
export const shownRows = (table) => partsOf(table, ROW).filter(isShownRow);

/** @param {Element} row */
export const rowIndexOf = (row) => Number(attr(row, "aria-rowindex") ?? NaN);

/** @type {(cell: Element, name: "colspan" | "rowspan") => number} */
function spanOf(cell, name) {
  const span = parseInt(attr(cell, name) ?? attr(cell, "aria-" + name) ?? "1");
  if (name === "rowspan") return span === 0 ? Infinity : span || 1;
  return Math.max(1, Math.min(span || 1, MAX_COLUMNS));
}

/**
 * The cells of the row that shows the most of them, among the first rows of a table.
 * @param {Element[]} rows
 */
export function fullestRow(rows) {
  const shown = (/** @type {Element[]} */ cells) => cells.filter(takesRoom).length;
  return rows
    .slice(0, SAMPLE_ROWS)
    .map(cellsOf)
    .reduce((best, cells) => (shown(cells) > shown(best) ? cells : best), []);
}

/**
 * Lays out consecutive rows. A cell with `display: none` keeps its column if `fullest` shows a cell in its place,
 * unless it is hidden to make room for a spanning cell.
 * @type {(rows: Element[], fullest: Element[]) => Row[]}
 */
export function layOut(rows, fullest) {
  const hasIndices = fullest.some((cell) => attr(cell, "aria-colindex"));
  const grid = joinPinned(rows);
  grid.forEach(({ el, cells, pieces }, at) => {
    const own = pieces.flatMap(cellsOf);
    const mayKeepHidden = () => own.length === fullest.length && own.every((cell) => spanOf(cell, "colspan") === 1);
    let column = 0;
    own.forEach((cell, position) => {
      if (!takesRoom(cell) && (cells[column] || !mayKeepHidden() || !takesRoom(fullest[position]))) return;
      const index = hasIndices ? Number(attr(cell, "aria-colindex")) : 0;
      if (index >= 1 && index <= MAX_COLUMNS) column = index - 1;
      else while (cells[column]) column++;
      const [width, height] = [spanOf(cell, "colspan"), spanOf(cell, "rowspan")];
      for (let down = 0; down < height && grid[at + down]; down++) {
        // A span ends with its section.
        if (down && tagOf(el) === "tr" && parentOf(grid[at + down].el) !== parentOf(el)) break;
        for (let across = 0; across < width; across++) grid[at + down].cells[column + across] = cell;
      }
      column += width;
    });
  });
  return grid.filter(({ cells }) => cells.length).map(({ el, cells }) => ({ el, cells: Array.from(cells) }));
}

/**
 * A grid with pinned columns draws one row in several pieces, which share an index. The indices also give the order.
 * @type {(rows: Element[]) => (Row & { pieces: Element[] })[]}
 */
function joinPinned(rows) {
  const isIndexed = rows.every((row) => rowIndexOf(row) >= 0);
  /** @type {ReturnType<typeof joinPinned>} */
  const joined = [];
  for (const el of isIndexed ? rows.toSorted((a, b) => rowIndexOf(a) - rowIndexOf(b)) : rows) {
    const last = joined.at(-1);
    if (last && rowIndexOf(last.el) === rowIndexOf(el) && parentOf(last.el) !== parentOf(el)) last.pieces.push(el);
    else joined.push({ el, cells: [], pieces: [el] });
  }
  return joined;
}

/** The first rows of an HTML table. */
const topRows = perElement((table) => {
  const { rows } = /** @type {HTMLTableElement} */ (table);
  return Array.from({ length: SAMPLE_ROWS }, (_, at) => rows[at]).filter(Boolean);
});

/** How many columns an HTML table has, by its first rows. */
const widthOf = perElement((table) =>
  Math.max(...topRows(table).map((row) => [...row.cells].reduce((sum, cell) => sum + cell.colSpan, 0))),
);

const fullestOf = perElement((table) => fullestRow(topRows(table)));
const spansDown = perElement((row) => query(row, ":scope > [rowspan]:not([rowspan='1'])") !== null);

/** @param {Element} row */
const htmlTableOf = (row) => (row instanceof HTMLTableRowElement ? row.closest("table") : null);

/**
 * Whether a row of an HTML table has fewer cells of its own than the table has columns.
 * @param {Element} row
 */
export function isShort(row) {
  const table = htmlTableOf(row);
  return table !== null && row.childElementCount < widthOf(table);
}

/**
 * The cell in each column of one row. It looks only at the rows nearby, so its cost does not grow with the table.
 * @type {(row: Element) => Row["cells"]}
 */
export const columnsOf = perElement((row) => {
  const rows = [row];
  let needed = 1;
  // No cell from above reaches into a row that is full by itself.
  for (let el = row, above; isShort(el) && rows.length < MAX_LOOKBACK && (above = previousElement(el)); el = above) {
    rows.push(above);
    if (spansDown(above)) needed = rows.length;
  }
  const table = htmlTableOf(row);
  const nearby = rows.slice(0, needed).reverse().filter(isShownRow);
  return layOut(nearby, table ? fullestOf(table) : []).at(-1)?.cells ?? [];
});
