// Finds the tables and ARIA grids that hold data, with their headers and their rows.
import { describedCanvas } from "./canvas-tree.js";
import { queryEverywhere } from "./document-scan.js";
import { attr, boxOf, closest, encloses, fold, isRendered, lineage, matches, nextElement, parentOf } from "./dom.js";
import { perCall, perElement, previousElement, query, queryAll, tagOf, textOf, tidy } from "./dom.js";
import { CELL, TABLE, cellsOf, clipOf, fullestRow, isShown, layOut, shownRows } from "./grid.js";
import { accessibleName, cellText } from "./names.js";
import { visibleText } from "./traverse.js";
/** @import { Row } from "./grid.js" */

/**
 * @typedef {object} Table
 * @property {Element[]} parts The table's element, or two of them where the header stands apart from the rows.
 * @property {Row[]} head
 * @property {string[]} headers One for each column.
 * @property {Element[]} rows The rows between the header and the footer.
 * @property {Element[]} foot
 * @property {Element[]} fullest The cells of the row that shows the most.
 */

export const HEADING = "h1,h2,h3,h4,h5,h6,[role=heading]";
const COLUMN_HEADER = "th:not([scope^=row],[role=rowheader]),[role=columnheader]";
const SORT_MARKS = /^(\s*[▲▼△▽▴▾↑↓⇅↕⬆⬇]\ufe0f?)+\s*|(\s*[▲▼△▽▴▾↑↓⇅↕⬆⬇]\ufe0f?)+$/g;
const STUB = /^\s*(loading(\.\.\.|…)?\s*)+$/i;
const PLACEHOLDER = new RegExp(
  String.raw`${STUB.source}|^\s*no (matching )?(data|results|records|rows|items|entries)( found| available| yet)?\.?\s*$`,
  "i",
);
/** How many wrappers may stand between a header and the rows that are drawn apart from it. */
const MAX_WRAPPERS = 5;
/** How far up the element around the pinned pieces of a table may be, and how many table elements it may hold. */
const [MAX_JOINED_WRAPPERS, MAX_PIECES] = [9, 9];

/** @param {Element} el */
export const isBlank = (el) => !/\S/.test(textOf(el));

/** @param {Element} cell */
const isFlat = (cell) => boxOf(cell).height <= 3 && !describedCanvas(cell);

/** @param {Element} row */
function isHeaderRow(row) {
  const cells = cellsOf(row);
  const headers = cells.filter((cell) => matches(cell, COLUMN_HEADER));
  // A label with an empty value beside it is no row of headers.
  if (headers.length === 1 && cells.length > 1 && headers[0] === cells[0]) return false;
  const isSpacer = (/** @type {Element} */ cell) => isBlank(cell) && !query(cell, "input:not([type=checkbox]),img");
  return headers.length > 0 && cells.every((cell) => headers.includes(cell) || isSpacer(cell));
}

/** One element's rows, by section. */
const sectionsOf = perElement((el) => {
  const {
    head = [],
    foot = [],
    rest = [],
  } = Object.groupBy(shownRows(el), (row) =>
    matches(row, "thead > *") ? "head" : matches(row, "tfoot > *") ? "foot" : "rest",
  );
  if (!head.length) {
    // An ARIA grid keeps its row of filters in the group of its headers.
    const [group, lastGroup] = [rest[0], rest.at(-1)].map((row) => row && closest(row, "[role=rowgroup]"));
    const isHead = (/** @type {Element} */ row) =>
      isHeaderRow(row) || (group !== lastGroup && isBlank(row) && closest(row, "[role=rowgroup]") === group);
    const end = rest.findIndex((row) => !isHead(row));
    head.push(...rest.splice(0, end < 0 ? rest.length : end));
    // A header may come after its rows in the markup, so that it is drawn over them.
    const first = head.length ? -1 : rest.findLastIndex((row) => !isHeaderRow(row)) + 1;
    const isAbove = (/** @type {Element} */ row) =>
      boxOf(row).top < boxOf(closest(rest[0], "[role=rowgroup]") ?? rest[0]).top;
    if (first > 0 && rest.slice(first).every(isAbove)) head.push(...rest.splice(first));
    // Each pane of a grid with pinned columns may have a header of its own, before its rows.
    const isPiece = (/** @type {Element} */ row) =>
      isHeaderRow(row) && head.some((own) => boxOf(own).height && Math.abs(boxOf(own).top - boxOf(row).top) < 1);
    const pieces = tagOf(el) === "table" || !head.length ? [] : rest.filter(isPiece);
    for (const piece of pieces) head.push(...rest.splice(rest.indexOf(piece), 1));
  }
  // A table under a fixed header may keep a flattened copy of it, to size its columns.
  return { head: head.filter((row) => !cellsOf(row).every(isFlat)), rows: rest, foot };
});

/**
 * The nearest element on one side that shows a table or any text.
 * @type {(el: Element, step: typeof nextElement) => Element | undefined}
 */
function neighbourOf(el, step) {
  for (const level of lineage(el, MAX_WRAPPERS)) {
    for (let other = step(level); other; other = step(other)) {
      if (isRendered(other) && (!isBlank(other) || tableIn(other))) return other;
    }
  }
  return undefined;
}

/** @param {Element} el */
export const tableIn = (el) => (matches(el, TABLE) ? el : query(el, TABLE));

/**
 * The rows of a header that has none of its own: those of the table without a header that follows it, or else the
 * plain elements that are lined up under it.
 * @type {(header: Element) => { el: Element, rows: Element[], foot: Element[] } | undefined}
 */
const rowsApart = perElement((header) => {
  const { head, rows } = sectionsOf(header);
  const below = head.length && !rows.length ? neighbourOf(header, nextElement) : undefined;
  if (!below) return undefined;
  const table = tableIn(below);
  if (table) {
    const isOwn = !sectionsOf(table).head.length && !query(table, ":scope > caption") && !query(below, HEADING);
    return isOwn ? { el: table, ...sectionsOf(table) } : undefined;
  }
  const widths = fullestRow(head).map((cell) => boxOf(cell).width);
  // A header may have one more cell, above the scroll bar.
  const isLinedUp = (/** @type {Element} */ el) =>
    el.childElementCount >= Math.max(2, widths.length - 1) &&
    [...el.children].every((cell, at) => Math.abs(boxOf(cell).width - widths[at]) < 3);
  const plain = [...queryAll(below, "div,li")].filter(isLinedUp);
  return plain.length ? { el: below, rows: plain, foot: [] } : undefined;
});

/**
 * The table that `el` is, or whose rows it holds, without any that stand beside it.
 * @type {(el: Element) => Table}
 */
const singleTableOf = perElement((el) => {
  const own = sectionsOf(el);
  const above = own.head.length ? undefined : neighbourOf(el, previousElement);
  const header = above && tableIn(above);
  if (header && rowsApart(header)?.el === el) return singleTableOf(header);
  const apart = rowsApart(el);
  const { rows, foot } = apart ?? own;
  const fullest = fullestRow([...own.head, ...rows.slice(0, 3)]);
  const head = layOut(own.head, fullest);
  return { parts: apart ? [el, apart.el] : [el], head, headers: headersOf(head), rows, foot, fullest };
});

/**
 * The elements whose tables have been seen to be one. While a scroll is being drawn, their rows may not be level.
 * @type {WeakSet<Element>}
 */
const joiners = new WeakSet();

/** The tables in an element, if they are few enough to be the pieces of one. */
const piecesIn = perElement((el) => {
  const found = queryAll(el, TABLE);
  return found.length > MAX_PIECES ? [] : [...new Set([...found].filter(holdsData).map(singleTableOf))];
});

/**
 * Whether two tables are one to a person: their headers and rows are level, and one is pinned against or over the other.
 * @type {(a: Table, b: Table) => boolean}
 */
function arePieces(a, b) {
  /** @type {(one: Element | undefined, other: Element | undefined) => boolean} */
  const areLevel = (one, other) => Boolean(one && other && Math.abs(boxOf(one).top - boxOf(other).top) < 1);
  if (!areLevel(a.head[0]?.el, b.head[0]?.el) || !areLevel(a.rows[0], b.rows[0])) return false;
  const [one, other] = [a, b].map(({ head, parts }) => {
    const [box, clip] = [boxOf(head[0].el), clipOf(head[0].el)];
    const isInPane = parts.length > 1 || box.left < clip.left - 4 || box.right > clip.right + 4;
    return { left: Math.max(box.left, clip.left), right: Math.min(box.right, clip.right), isInPane };
  });
  const gap = Math.max(one.left, other.left) - Math.min(one.right, other.right);
  const isNamed = (/** @type {Table} */ { parts }) => query(parts[0], ":scope > caption") !== null;
  return (
    areLevel(a.rows.at(-1), b.rows.at(-1)) &&
    (gap < -4 || (gap < 4 && (one.isInPane || other.isInPane) && !(isNamed(a) && isNamed(b))))
  );
}

/** Whether the tables in an element are the pinned and the scrolling columns of one. */
const joinsTables = perElement((el) => {
  const pieces = piecesIn(el);
  if (pieces.length < 2) return false;
  if (pieces.every((piece) => pieces.some((other) => other !== piece && arePieces(piece, other)))) joiners.add(el);
  return joiners.has(el);
});

/**
 * The table that `el` is, or is a part of. A table whose pinned columns are tables of their own goes by the smallest
 * element around them all.
 * @type {(el: Element) => Table}
 */
export const tableOf = perElement((el) => {
  const around = lineage(el, MAX_JOINED_WRAPPERS).filter(joinsTables);
  const root = around.find((own) => piecesIn(own).length === piecesIn(around[around.length - 1]).length);
  if (root && root !== el) return tableOf(root);
  const pieces = root || !matches(el, TABLE) ? piecesIn(el) : [];
  if (pieces.length < 2) return pieces[0] ?? singleTableOf(el);
  const { fullest } = pieces.reduce((most, piece) => (piece.fullest.length > most.fullest.length ? piece : most));
  const head = layOut(
    pieces.flatMap((piece) => piece.head.map((row) => row.el)),
    fullest,
  );
  const [rows, foot] = [pieces.flatMap((piece) => piece.rows), pieces.flatMap((piece) => piece.foot)];
  return { parts: [el], head, headers: headersOf(head), rows, foot, fullest };
});

/**
 * A header's own words, without its sort marks, icons and filter.
 * @param {Element} cell
 */
export function headerText(cell) {
  const isField = (/** @type {Element} */ el) => matches(el, "input,select");
  const isOrnament = (/** @type {Element} */ el) =>
    matches(el, "[aria-hidden=true],[class*=material-icons],[class*=material-symbols]") ||
    (matches(el, "button,[role=button],[class*=sort]") && !/\p{L}/u.test(textOf(el)));
  const text = (/** @type {(el: Element) => boolean} */ skip) => visibleText(cell, null, skip).replace(SORT_MARKS, "");
  const shown = text((el) => isField(el) || (el !== cell && isOrnament(el))) || text(isField);
  if (shown || !isRendered(cell) || query(cell, "input,select")) return shown;
  return tidy(attr(cell, "aria-label")?.split(":")[0] ?? query(cell, "img[alt]")?.getAttribute("alt"));
}

/**
 * Headers in several rows are joined from the top down, less any title across them all.
 * @param {Row[]} head
 */
function headersOf(head) {
  const divided = head.filter(({ cells }) => new Set(cells).size > 1);
  const rows = divided.length ? divided : head.slice(-1);
  return Array.from({ length: Math.max(0, ...rows.map(({ cells }) => cells.length)) }, (_, column) =>
    tidy([...new Set(rows.flatMap(({ cells }) => cells[column] ?? []))].map(headerText).join(" ")),
  );
}

/** @param {Element} row */
const isStub = (row) => STUB.test(textOf(row));

/**
 * Whether a row holds a record. A message across the table, a placeholder, a divider, a spacer and a repeated header do not.
 * @type {(table: Table, row: Row) => boolean}
 */
export function isRecord({ headers, fullest, rows }, { el, cells }) {
  const [first, second] = new Set(cells.filter((cell) => cell !== undefined));
  if (isBlank(el) && (attr(el, "aria-hidden") === "true" || isFlat(first))) return false;
  if (rows.length === 1 ? PLACEHOLDER.test(textOf(el)) : isStub(el) && isStub(rows[rows.length - 1])) return false;
  if (second) return !(isHeaderRow(el) && cells.every((cell, at) => cell && headers[at]?.endsWith(headerText(cell))));
  if (Math.max(headers.length, fullest.length) < 2) return true;
  const isAcross = cells.length > 1 || boxOf(first).width > 0.9 * boxOf(el).width;
  return !isAcross && rows.length > 1 && !isBlank(first) && !matches(first, COLUMN_HEADER);
}

/** @param {Table} table */
export const recordsOf = (table) => layOut(table.rows, table.fullest).filter((row) => isRecord(table, row));

/** @param {Element} table */
function headingAbove(table) {
  for (const level of lineage(table, 8)) {
    for (let el = previousElement(level); el; el = previousElement(el)) {
      if (tableIn(el)) return "";
      const heading = matches(el, HEADING) ? el : [...queryAll(el, HEADING)].at(-1);
      if (heading && isRendered(heading)) return visibleText(heading);
    }
  }
  return "";
}

/**
 * A table's label, its caption and the heading above it.
 * @param {Table} table
 */
export function titlesOf({ parts }) {
  const own = parts.flatMap((el) => [
    accessibleName(el, "table"),
    cellText(query(el, ":scope > caption") ?? undefined),
  ]);
  return [...own, headingAbove(parts[0])].filter(Boolean);
}

/**
 * Whether `el` is a table in its own right. A table that only lays out others is not, nor is a piece of an ARIA grid.
 * @param {Element} el
 */
export function holdsData(el) {
  if (!matches(el, TABLE) || !isShown(el)) return false;
  if (tagOf(el) === "table" && query(el, TABLE) && !query(el, ":scope > * > tr > th")) return false;
  const outer = closest(parentOf(el) ?? el, `${CELL},${TABLE}`);
  return !outer || matches(outer, CELL);
}

/** @returns {Table[]} */
export const allTables = () =>
  perCall(allTables, () => [...new Set(queryEverywhere(TABLE).filter(holdsData).map(tableOf))]);

/**
 * The table that `el` is in. Its rows may be plain elements under a table of headers.
 * @param {Element} el
 */
export function tableAround(el) {
  const root = lineage(el).find(holdsData);
  return root ? tableOf(root) : allTables().find(({ parts }) => parts.some((part) => encloses(part, el)));
}

/**
 * The cell that holds `el`, and its table.
 * @param {Element} el
 */
export function cellAround(el) {
  const marked = closest(el, CELL);
  const table = tableAround(marked ?? el);
  const cell = table && (marked ?? lineage(el).find((own) => table.rows.includes(parentOf(own) ?? own)));
  return cell && table ? { cell, table } : undefined;
}

/**
 * The cells where a row that holds one of the `landmarks` crosses a column that is headed by `name`, or where a column
 * that one of them heads crosses a row that begins with `name`. Each comes with the landmark's names.
 * @type {(name: string, landmarks: { el: Element, names: string[] }[]) => { el: Element, names: string[], beside: string[] }[]}
 */
export function cellsAtIntersection(name, landmarks) {
  /** @type {Map<Element, ReturnType<typeof cellsAtIntersection>[0]>} */
  const found = new Map();
  /** @type {(el: Element | undefined, names: string[], beside: string[]) => void} */
  const add = (el, names, beside) => {
    if (el && names.some((own) => fold(own).includes(name)))
      found.set(el, { el, names, beside: [...(found.get(el)?.beside ?? []), ...beside] });
  };
  const placed = landmarks.flatMap(({ el, names }) => {
    const around = cellAround(el);
    return around ? [{ ...around, names }] : [];
  });
  for (const [table, marks] of Map.groupBy(placed, (mark) => mark.table)) {
    const byCell = Map.groupBy(marks, (mark) => /** @type {Element | undefined} */ (mark.cell));
    const namesIn = (/** @type {Row["cells"]} */ cells) =>
      cells.flatMap((cell) => byCell.get(cell) ?? []).flatMap((mark) => mark.names);
    const columns = table.headers.map((header, column) => {
      const cells = table.head.map((row) => row.cells[column]);
      const lowest = cells.at(-1);
      return { names: lowest ? [header, headerText(lowest)] : [header], beside: namesIn(cells) };
    });
    for (const { cells } of layOut([...table.rows, ...table.foot], table.fullest)) {
      if (new Set(cells).size < 2) continue;
      const inRow = namesIn(cells);
      columns.forEach(({ names, beside }, column) => {
        if (inRow.length) add(cells[column], names, inRow);
        if (beside.length && column > 0) add(cells[column], [cellText(cells[0])], beside);
      });
    }
  }
  return [...found.values()];
}
