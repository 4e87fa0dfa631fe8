// What scrolls a table, and whether the table draws only the rows or columns that are in view.
import { areaOf, attr, boxOf, encloses, isRendered, lineage, overlaps, parentOf, query, queryAll } from "./dom.js";
import { textOf } from "./dom.js";
import { describedCanvas } from "./canvas-tree.js";
import { cellsOf, layOut } from "./grid.js";
import { ignoresFrames } from "./probe-hints.js";
import { pageScroller, panesAround } from "./scroll.js";
import { elementOfPane, wheelPaneOf } from "./table-wheel.js";
import { isBlank } from "./tables.js";
import { scrolls } from "./traverse.js";
/** @import { Row } from "./grid.js" */
/** @import { Pane } from "./table-wheel.js" */
/** @import { Table } from "./tables.js" */

/** A wrapper with this much more text than the table holds something else as well. */
const MAX_WRAPPER_TEXT = 100;
/** More empty room than this, in pixels, is kept for rows or columns that are not drawn. */
const MAX_MARGIN = 80;
/** Pinning at all four edges makes nine groups of rows. */
const MAX_GROUPS = 9;
/** No grid that leaves out columns draws more rows than this. */
const MAX_WINDOW = 500;
/** How many rows show which columns are drawn. */
const SAMPLE_ROWS = 8;

/** @param {Element} row */
export const rowBox = (row) => (boxOf(row).height ? boxOf(row) : boxOf(cellsOf(row)[0] ?? row));

/**
 * A row in the part of the table that scrolls along `axes`. Pinned rows and columns may be in panes that only follow it.
 * @type {(table: Table, axes: "y" | "xy") => Element}
 */
function innermostOf({ parts, rows }, axes) {
  const groups = [...new Map(rows.map((row) => [parentOf(row), row])).values()].slice(-MAX_GROUPS);
  if (groups.length < 2) return groups[0] ?? parts[parts.length - 1];
  const isOwn = (/** @type {Element} */ pane) => axes === "y" || pane.scrollWidth > pane.clientWidth + 4;
  const panes = groups.map((row) => panesAround(row, axes).find(isOwn));
  const sizes = panes.map((pane) =>
    !pane || panes.some((other) => other && other !== pane && encloses(pane, other)) ? 0 : areaOf(boxOf(pane)),
  );
  return groups[sizes.lastIndexOf(Math.max(...sizes))];
}

/**
 * The panes that may scroll a table, innermost first. A canvas stands still under an empty pane of its own size.
 * @type {(table: Table, axes: "y" | "xy") => Pane[]}
 */
function panesOf(table, axes) {
  const canvas = describedCanvas(table.parts[0]);
  if (!canvas) {
    const row = innermostOf(table, axes);
    const [panes, wheel] = [panesAround(row, axes), wheelPaneOf(table, row)];
    const isNative = (/** @type {Element} */ pane) =>
      table.parts.some((part) => encloses(part, pane)) && /auto|scroll/.test(getComputedStyle(pane).overflow);
    if (!wheel || panesAround(row, "xy").some(isNative)) return panes;
    const moves =
      wheel.scrollHeight > wheel.el.clientHeight + MAX_MARGIN ||
      (axes === "xy" && wheel.scrollWidth > wheel.clientWidth);
    return moves ? [wheel, ...panes.filter((pane) => pane !== wheel.el)] : panes;
  }
  const isOver = (/** @type {Element} */ el) =>
    isRendered(el) && overlaps(boxOf(el), boxOf(canvas)) && scrolls(el, getComputedStyle(el), axes);
  const beside = lineage(canvas, 4).flatMap((level) => [...queryAll(level, ":scope > *")].filter(isOver));
  return [...beside, ...panesAround(canvas, axes)];
}

/**
 * What scrolls a table's rows, and the stretch of it that is set aside for them, in the viewport's pixels.
 * @param {Table} table
 */
export function scrollAreaOf(table) {
  const body = table.parts[table.parts.length - 1];
  const [scroller = pageScroller()] = panesOf(table, "y");
  const pane = scroller === pageScroller() ? undefined : elementOfPane(scroller);
  const [top, height] = pane ? [boxOf(pane).top + pane.clientTop, pane.clientHeight] : [0, innerHeight];
  const origin = top - scroller.scrollTop;
  const most = textOf(body).length + MAX_WRAPPER_TEXT;
  const wrappers = lineage(innermostOf(table, "y")).filter(
    (el) => el !== document.body && el !== document.documentElement,
  );
  const outermost =
    pane && (pane !== scroller || !wrappers.includes(pane))
      ? pane
      : wrappers.slice(0, pane ? wrappers.indexOf(pane) + 1 : undefined).findLast((el) => textOf(el).length <= most);
  const room = outermost === pane ? { top: origin, bottom: origin + scroller.scrollHeight } : boxOf(outermost ?? body);
  return { scroller, top, height, origin, room };
}

/** @typedef {ReturnType<typeof scrollAreaOf>} ScrollArea */

/**
 * What scrolls a table's columns, if anything does.
 * @param {Table} table
 */
export const sidewaysPaneOf = (table) =>
  [...panesOf(table, "xy"), pageScroller()].find(
    (pane) =>
      pane.scrollWidth > pane.clientWidth + 4 &&
      (pane !== pageScroller() || boxOf(table.parts[0]).width > pane.clientWidth),
  );

/** @type {(table: Table, name: string) => number} */
export const declaredBy = ({ parts }, name) => parts.map((el) => Number(attr(el, name))).find(Boolean) ?? 0;

/**
 * `aria-rowcount` without the header and the footer. It is negative if the table says that it does not know.
 * @param {Table} table
 */
export function declaredRows(table) {
  const count = declaredBy(table, "aria-rowcount");
  return count < 0 ? count : Math.max(0, count - table.head.length - table.foot.length);
}

/**
 * How many columns the table has, and how many of them are drawn, if some are not.
 * @type {(table: Table, records: Row[]) => { drawn: number, all: number } | undefined}
 */
export function missingColumns(table, records) {
  const widthOf = (/** @type {Row} */ { el, cells }) => Math.max(cells.filter(Boolean).length, cellsOf(el).length);
  const drawn = records.reduce((most, row) => Math.max(most, widthOf(row)), 0);
  if (!drawn) return undefined;
  const headed = table.headers.filter(Boolean).length;
  const byHeaders = drawn < headed && !query(records[0].el, "td") && sidewaysPaneOf(table) ? headed : 0;
  const all = Math.max(declaredBy(table, "aria-colcount"), byHeaders);
  return drawn < all ? { drawn, all } : undefined;
}

/**
 * Whether the table can be scrolled sideways, and has more columns than it has drawn or room for more.
 * @param {Table} table
 */
export function lacksColumns(table) {
  const pane = sidewaysPaneOf(table);
  if (pane instanceof Element && ignoresFrames()) return false;
  const rows = pane ? layOut(table.rows.slice(0, MAX_WINDOW), table.fullest).filter(({ el }) => !isBlank(el)) : [];
  if (!pane || !rows.length) return false;
  const sample = rows.slice(0, SAMPLE_ROWS);
  if (missingColumns(table, sample)) return true;
  if (describedCanvas(table.parts[0])) return false;
  const headed = table.head.flatMap(({ cells }) =>
    cells.flatMap((cell) => (cell && !isBlank(cell) ? boxOf(cell) : [])),
  );
  // A blank cell that stands under no header only takes the room of those that are left out.
  const drawnWidth = (/** @type {Element | undefined} */ cell) => {
    if (!cell) return 0;
    const { left, width } = boxOf(cell);
    const isHeaded = headed.some((box) => Math.abs(box.left - left) < 3 && Math.abs(box.width - width) < 3);
    return isBlank(cell) && !isHeaded && width > MAX_MARGIN ? 0 : width + 4;
  };
  const widths = sample.map(({ cells }) => [...new Set(cells)].reduce((sum, cell) => sum + drawnWidth(cell), 0));
  return pane.scrollWidth - Math.max(...widths) > MAX_MARGIN;
}

/**
 * Whether the table has room for many more rows or columns than it has drawn, or declares more.
 * @type {(table: Table, area?: ScrollArea) => boolean}
 */
export function isWindowed(table, { room, height, scroller } = scrollAreaOf(table)) {
  const declared = declaredRows(table);
  if (declared < 0 || declared > table.rows.length || lacksColumns(table)) return true;
  if (
    room.bottom - room.top <= height + 4 ||
    (scroller instanceof Element && ignoresFrames()) ||
    describedCanvas(table.parts[0])
  )
    return false;
  const drawn = table.rows.filter((row) => !isBlank(row));
  if (!drawn.length) return false;
  const boxes = [...table.head.map((row) => row.el), ...drawn, ...table.foot].map(rowBox);
  const [top, bottom] = boxes.reduce(([a, b], box) => [Math.min(a, box.top), Math.max(b, box.bottom)], [1e9, -1e9]);
  return top - room.top > MAX_MARGIN || room.bottom - bottom > MAX_MARGIN;
}

/**
 * About how many rows scrolling would bring, by the room that is kept for them.
 * @param {Table} table
 */
export function estimateRows(table) {
  const heights = table.rows.flatMap((row) => (isBlank(row) ? [] : rowBox(row).height));
  const mean = heights.reduce((sum, height) => sum + height, 0) / heights.length;
  const { room } = scrollAreaOf(table);
  return mean > 0 ? Math.floor((room.bottom - room.top) / mean) : Math.max(0, declaredRows(table));
}

/**
 * How everything around a table is scrolled now. The result scrolls it back along one axis, since a grid that hears the
 * wheel may take only one at a time.
 * @type {(table: Table) => (axis: "left" | "top") => void}
 */
export function noteScroll(table) {
  const panes = [...panesOf(table, "xy"), pageScroller()];
  const places = panes.map((pane) => ({ pane, left: pane.scrollLeft, top: pane.scrollTop }));
  return (axis) => {
    for (const place of places) place.pane.scrollTo({ [axis]: place[axis], behavior: "instant" });
  };
}
