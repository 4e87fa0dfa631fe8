// The rows that a table has drawn, and where to scroll for the rest.
import { attr, boxOf, isRendered, lineage, query, textOf } from "./dom.js";
import { cellsOf, layOut, rowIndexOf } from "./grid.js";
import { cellText } from "./names.js";
import { ignoresFrames } from "./probe-hints.js";
import { Obstacle, elementOf, identify, labelOf } from "./registry.js";
import { panesAround } from "./scroll.js";
import { statusOf } from "./table-status.js";
import { isBlank, isRecord, tableOf } from "./tables.js";
/** @import { Row } from "./grid.js" */
/** @import { Table } from "./tables.js" */

/** A wrapper with this much more text than the table holds something else as well. */
const MAX_WRAPPER_TEXT = 100;

/**
 * The rows of the latest read up to its last record, with their texts, and how many of them were sent to wend.
 * @type {{ rows: Element[], texts: string[], sent: number, firstCell?: Node | null }}
 */
let latestRead = { rows: [], texts: [], sent: 0 };

/** @param {Element} row */
const rowBox = (row) => (boxOf(row).height ? boxOf(row) : boxOf(cellsOf(row)[0] ?? row));

/**
 * What scrolls a table's rows, and the stretch of it that is set aside for them, in the viewport's pixels.
 * @param {Table} table
 */
function scrollAreaOf({ parts, rows }) {
  const body = parts[parts.length - 1];
  const inside = rows.at(-1) ?? body;
  const [pane] = panesAround(inside);
  const scroller = pane ?? document.scrollingElement ?? document.documentElement;
  const [top, height] = pane ? [boxOf(pane).top + pane.clientTop, pane.clientHeight] : [0, innerHeight];
  const origin = top - scroller.scrollTop;
  const most = textOf(body).length + MAX_WRAPPER_TEXT;
  const wrappers = lineage(inside).filter((el) => el !== document.body && el !== document.documentElement);
  const outermost = wrappers
    .slice(0, pane ? wrappers.indexOf(pane) + 1 : undefined)
    .findLast((el) => textOf(el).length <= most);
  const room = outermost === pane ? { top: origin, bottom: origin + scroller.scrollHeight } : boxOf(outermost ?? body);
  return { scroller, top, height, origin, room };
}

/**
 * Whether the table has room for many more rows than it has drawn, or declares more.
 * @type {(table: Table, area?: ReturnType<typeof scrollAreaOf>) => boolean}
 */
export function isWindowed(table, { room, height } = scrollAreaOf(table)) {
  const declared = declaredRows(table);
  if (declared < 0 || declared > table.rows.length) return true;
  const drawn = table.rows.filter((row) => !isBlank(row));
  if (!drawn.length || room.bottom - room.top <= height + 4 || ignoresFrames()) return false;
  const boxes = [...table.head.map((row) => row.el), ...drawn, ...table.foot].map(rowBox);
  const [top, bottom] = boxes.reduce(([a, b], box) => [Math.min(a, box.top), Math.max(b, box.bottom)], [1e9, -1e9]);
  return top - room.top > 80 || room.bottom - bottom > 80;
}

/** @type {(table: Table, name: string) => number} */
const declaredBy = ({ parts }, name) => parts.map((el) => Number(attr(el, name))).find(Boolean) ?? 0;

/**
 * `aria-rowcount` without the header and the footer. It is negative if the table says that it does not know.
 * @param {Table} table
 */
function declaredRows(table) {
  const count = declaredBy(table, "aria-rowcount");
  return count < 0 ? count : Math.max(0, count - table.head.length - table.foot.length);
}

/**
 * How many columns the table has, and how many of them are drawn, if some are not.
 * @type {(table: Table, records: Row[]) => { drawn: number, all: number } | undefined}
 */
function missingColumns(table, records) {
  const widthOf = (/** @type {Row} */ { el, cells }) => Math.max(cells.filter(Boolean).length, cellsOf(el).length);
  const drawn = records.reduce((most, row) => Math.max(most, widthOf(row)), 0);
  if (!drawn) return undefined;
  const isCutSideways = () => panesAround(records[0].el, "xy").some((pane) => pane.scrollWidth > pane.clientWidth + 4);
  const headed = table.headers.filter(Boolean).length;
  const byHeaders = drawn < headed && !query(records[0].el, "td") && isCutSideways() ? headed : 0;
  const all = Math.max(declaredBy(table, "aria-colcount"), byHeaders);
  return drawn < all ? { drawn, all } : undefined;
}

/**
 * How many rows of the latest read stand as they were, at the top of the table. They need not be read again.
 * @type {(table: Table, since: string) => number}
 */
function keptRows({ rows, parts }, since) {
  const before = latestRead.rows;
  // A page turn may put other values into the same rows, in fields or shadow roots whose text is not compared.
  if (since === "start" || (since === "turn" && rows.length <= before.length)) return 0;
  const isKept = before.every((row, at) => rows[at] === row && textOf(row) === latestRead.texts[at]);
  return isKept && !query(parts[parts.length - 1], "tbody [rowspan]:not([rowspan='1'])") ? before.length : 0;
}

/**
 * The rows that exist now. Those that the latest read gave are left out and counted in `kept`, if they have stayed
 * `since` the scroll or the page turn. With `placed`, all are given, each with its place in the whole table.
 * @param {Args["readTable"]} args
 */
export function readTable({ id, since, placed }) {
  const root = elementOf(id);
  if (!isRendered(root)) throw new Obstacle("gone");
  const table = tableOf(root);
  const area = scrollAreaOf(table);
  const kept = placed ? 0 : keptRows(table, since);
  const windowed = placed || (!kept && isWindowed(table, area));
  const laidOut = layOut(table.rows.slice(kept), table.fullest);
  const records = new Set(laidOut.filter((row) => isRecord(table, row)));
  const end = laidOut.findLastIndex((row) => records.has(row)) + 1;
  const indices = laidOut.map(({ el }) => rowIndexOf(el));
  const isIndexed = indices.every((index) => index >= 0) && new Set(indices).size === indices.length;
  const lastInRun = laidOut.slice(0, end).findLast((_, at) => !isIndexed || indices[at] === indices[0] + at);
  /** @param {Element} row */
  const placeOf = (row) => {
    if (!windowed || isIndexed) return { place: rowIndexOf(row) || 0, size: 1 };
    const { top, height } = rowBox(row);
    return { place: top - area.origin, size: height };
  };
  const rows = laidOut
    .slice(0, end)
    .filter((row) => records.has(row) || !isBlank(row.el))
    .map((row) => ({ ...placeOf(row.el), cells: records.has(row) ? row.cells.map(cellText) : [] }));
  if (windowed) rows.sort((a, b) => a.place - b.place);

  const before = latestRead;
  const read = table.rows.slice(0, end ? table.rows.indexOf(laidOut[end - 1].el) + 1 : kept);
  const [sent, firstCell] = [kept ? before.sent : 0, [...records][0]?.cells.findLast(Boolean)?.firstChild];
  const texts = [...before.texts.slice(0, kept), ...read.slice(kept).map(textOf)];
  latestRead = { rows: read, texts, sent: sent + rows.length, firstCell: kept ? before.firstCell : firstCell };

  const { scroller, top, height, room } = area;
  const screens = (/** @type {number} */ pixels) =>
    Math.max(-scroller.scrollTop, Math.min(pixels, scroller.scrollHeight - height - scroller.scrollTop)) / height;
  const messages = laidOut.slice(end).map((row) => row.el);
  return {
    scroller: ignoresFrames() ? null : labelOf(identify(scroller, "scrollable")),
    headers: table.headers,
    kept: sent,
    rows,
    windowed,
    redrawn: before.rows[0] !== read[0] || before.firstCell !== latestRead.firstCell,
    toStart: screens(room.top - top),
    toLastRow: lastInRun ? screens(rowBox(lastInRun.el).top - top) : 0,
    toEnd: screens(room.bottom - top - height / 2),
    toBottom: screens(Infinity),
    declaredRows: Math.max(0, declaredRows(table)),
    missingColumns: missingColumns(table, [...records]),
    status: statusOf(table, messages, !read.length),
  };
}
