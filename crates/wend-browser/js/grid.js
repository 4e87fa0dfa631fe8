// Puts the cells of a table or an ARIA grid into their columns. Every reader of tables takes its columns from here.
import { describedCanvas } from "./canvas-tree.js";
import { attr, boxOf, eachChild, isRendered, matches, parentOf, perElement, previousElement, query } from "./dom.js";
import { tagOf, textOf, tidy } from "./dom.js";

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
  matches(row, ROW) || query(row, ":scope > :is([role=gridcell],[role=cell],[role=columnheader])")
    ? partsOf(row, CELL).flatMap(innermostCells)
    : [...row.children],
);

/** @param {Element} row */
const isShownRow = (row) =>
  isShown(row) || (getComputedStyle(row).display === "contents" && cellsOf(row).some(isRendered));

/**
 * A row that holds rows and no cells of its own only groups them.
 * @type {(row: Element) => Element[]}
 */
function innermostRows(row) {
  const inner = query(row, "[role=row]") ? partsOf(row, `${ROW},${CELL},${TABLE}`) : [];
  return inner.length && inner.every((el) => matches(el, ROW)) ? inner.flatMap(innermostRows) : [row];
}

/**
 * A grid may mark its cells and not its rows. Then a row is an element whose cells stand side by side.
 * @type {(table: Element) => Element[]}
 */
export const shownRows = perElement((table) => {
  const rows = tagOf(table) === "table" ? partsOf(table, ROW) : partsOf(table, ROW).flatMap(innermostRows);
  if (rows.length) return rows.filter(isShownRow);
  const holders = Map.groupBy(partsOf(table, CELL), (cell) => parentOf(cell) ?? table);
  const isRow = (/** @type {Element[]} */ cells) => cells.every((cell) => boxOf(cell).top < boxOf(cells[0]).bottom - 1);
  return [...holders].flatMap(([holder, cells]) => (isShownRow(holder) && isRow(cells) ? holder : []));
});

/**
 * Whether a table has cells with text, and no rows that hold them.
 * @param {Element} table
 */
export const hasLooseCells = (table) =>
  !partsOf(table, ROW).length &&
  partsOf(table, CELL).some(
    (cell) => isRendered(cell) && tidy(textOf(cell)) && !shownRows(table).includes(parentOf(cell) ?? cell),
  );

/**
 * The index may be on the row or on its cells.
 * @param {Element} row
 */
export const rowIndexOf = (row) =>
  Number(attr(row, "aria-rowindex") ?? attr(cellsOf(row)[0] ?? row, "aria-rowindex") ?? NaN);

/** @param {Element} cell */
const columnIndexOf = (cell) => Number(attr(cell, "aria-colindex"));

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
    const own = pieces.length > 1 ? cellsOfPieces(pieces) : cellsOf(el);
    // The pieces of a row may each count their cells from one.
    const isNumbered = hasIndices && (pieces.length < 2 || new Set(own.map(columnIndexOf)).size === own.length);
    const mayKeepHidden = () => own.length === fullest.length && own.every((cell) => spanOf(cell, "colspan") === 1);
    let column = 0;
    own.forEach((cell, position) => {
      if (!takesRoom(cell) && (cells[column] || !mayKeepHidden() || !takesRoom(fullest[position]))) return;
      const index = isNumbered ? columnIndexOf(cell) : 0;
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
 * A grid with pinned columns draws one row in several pieces, which share an index or else stand level with each other.
 * That also gives the order of the rows.
 * @type {(rows: Element[]) => (Row & { pieces: Element[] })[]}
 */
function joinPinned(rows) {
  const isIndexed = rows.every((row) => rowIndexOf(row) >= 0);
  const isSplit = !isIndexed && new Set(rows.map((row) => htmlTableOf(row) ?? parentOf(row))).size > 1;
  const placeOf =
    isSplit && rows.every((row) => boxOf(row).height) ? (/** @type {Element} */ row) => boxOf(row).top : rowIndexOf;
  /** @type {ReturnType<typeof joinPinned>} */
  const joined = [];
  for (const el of isIndexed || placeOf !== rowIndexOf ? rows.toSorted((a, b) => placeOf(a) - placeOf(b)) : rows) {
    const last = joined.at(-1);
    if (last && Math.abs(placeOf(last.el) - placeOf(el)) < 1 && parentOf(last.el) !== parentOf(el))
      last.pieces.push(el);
    else joined.push({ el, cells: [], pieces: [el] });
  }
  return joined;
}

/**
 * From where to where the panes around an element let it be seen, sideways.
 * @type {(el: Element) => { left: number, right: number }}
 */
export const clipOf = perElement((el) => {
  const parent = parentOf(el);
  const outer = parent ? clipOf(parent) : { left: -Infinity, right: Infinity };
  if (getComputedStyle(el).overflowX === "visible" || matches(el, "html,body")) return outer;
  return { left: Math.max(outer.left, boxOf(el).left), right: Math.min(outer.right, boxOf(el).right) };
});

/**
 * The cells of a row that is drawn in pieces. A piece that lies over the others may be a copy of their first or last
 * cells, and then takes their place.
 * @param {Element[]} pieces
 */
function cellsOfPieces(pieces) {
  const placed = pieces.flatMap((piece) => {
    const [cells, clip] = [cellsOf(piece), clipOf(parentOf(piece) ?? piece)];
    const boxes = cells.map(boxOf);
    const left = Math.max(clip.left, Math.min(...boxes.map((box) => box.left)));
    return cells.length
      ? [{ cells, left, right: Math.min(clip.right, Math.max(...boxes.map((box) => box.right))) }]
      : [];
  });
  const [main] = placed.toSorted((a, b) => b.cells.length - a.cells.length || b.right - b.left - (a.right - a.left));
  if (!main) return [];
  const cells = [...main.cells];
  /** @type {[Element[], Element[]]} */
  const [before, after] = [[], []];
  const direction = getComputedStyle(pieces[0]).direction === "rtl" ? -1 : 1;
  for (const piece of placed.filter((own) => own !== main).sort((a, b) => direction * (a.left - b.left))) {
    const leads = direction * (piece.left + piece.right - main.left - main.right) <= 0;
    const start = leads ? 0 : cells.length - piece.cells.length;
    const liesOver = Math.min(piece.right, main.right) - Math.max(piece.left, main.left) > 4;
    const repeats = (/** @type {Element} */ cell, /** @type {number} */ at) =>
      [tidy(textOf(cell)), ""].includes(tidy(textOf(cells[start + at]))) &&
      (!columnIndexOf(cell) || columnIndexOf(cell) === columnIndexOf(cells[start + at]));
    // A copy may have every column, and show only the pinned ones.
    const shown = [...piece.cells.entries()].filter(
      ([, cell]) => boxOf(cell).right > piece.left + 4 && boxOf(cell).left < piece.right - 4,
    );
    if (liesOver && shown.every(([at, cell]) => repeats(cell, at)))
      for (const [at, cell] of shown) cells[start + at] = cell;
    else (leads ? before : after).push(...piece.cells);
  }
  return [...before, ...cells, ...after];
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
