// The rows that a table has drawn, and where to scroll for the rest.
import { cellLinks } from "./addresses.js";
import { query, textOf } from "./dom.js";
import { hasLooseCells, isShown, layOut } from "./grid.js";
import { cellText } from "./names.js";
import { ignoresFrames } from "./probe-hints.js";
import { Obstacle, elementOf, identify, labelOf } from "./registry.js";
import { wheelPanes } from "./scroll.js";
import { elapsed } from "./tasks.js";
import { declaredRows, isWindowed, missingColumns, scrollAreaOf } from "./table-area.js";
import { statusOf } from "./table-status.js";
import { elementOfPane } from "./table-wheel.js";
import { forgetWindows, windowReaderOf } from "./table-window.js";
import { isBlank, isRecord, tableOf } from "./tables.js";
/** @import { ScrollArea } from "./table-area.js" */
/** @import { Table } from "./tables.js" */

/** A call answers within this many milliseconds, since a page that takes much longer counts as frozen. */
const MAX_CALL_TIME = 4000;

/**
 * The rows of the latest read up to its last record, with their texts, and how many of them were sent to wend.
 * @type {{ rows: Element[], texts: string[], sent: number, firstCell?: Node | null }}
 */
let latestRead = { rows: [], texts: [], sent: 0 };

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

/** @param {string[]} links */
const ifAny = (links) => (links.some(Boolean) ? links : undefined);

/** @param {number} id */
function shownTable(id) {
  const root = elementOf(id);
  if (!isShown(root)) throw new Obstacle("gone");
  return root;
}

/**
 * Where the table's ends are, and what it says of its size. `step` is the scroll that brings its next rows, in pixels.
 * @param {Table} table
 * @param {ScrollArea} area
 * @param {number} step
 */
function extentOf(table, { scroller, top, height, room }, step) {
  const screens = (/** @type {number} */ pixels) =>
    Math.max(-scroller.scrollTop, Math.min(pixels, scroller.scrollHeight - height - scroller.scrollTop)) / height;
  const pane = elementOfPane(scroller);
  if (pane === scroller) wheelPanes.delete(pane);
  else wheelPanes.set(pane, scroller);
  return {
    scroller: ignoresFrames() && pane === scroller ? null : labelOf(identify(pane, "scrollable")),
    toStart: screens(room.top - top),
    toNextRows: screens(step),
    toEnd: screens(room.bottom - top - height / 2),
    toBottom: screens(Infinity),
    declaredRows: Math.max(0, declaredRows(table)),
  };
}

/**
 * The rows that exist now. Those that the latest read gave are left out and counted in `kept`, if they have stayed
 * `since` the scroll or the page turn.
 * @param {Args["readTable"]} args
 */
export function readTable({ id, since }) {
  const root = shownTable(id);
  if (hasLooseCells(root)) throw new Obstacle("unreadable", { why: "Its cells are not grouped in rows" });
  forgetWindows(root);
  const table = tableOf(root);
  const area = scrollAreaOf(table);
  const kept = keptRows(table, since);
  const laidOut = layOut(table.rows.slice(kept), table.fullest);
  const records = new Set(laidOut.filter((row) => isRecord(table, row)));
  const end = laidOut.findLastIndex((row) => records.has(row)) + 1;
  const rows = laidOut
    .slice(0, end)
    .filter((row) => records.has(row) || !isBlank(row.el))
    .map((row) => (records.has(row) ? row.cells : []))
    .map((cells) => ({ cells: cells.map(cellText), links: ifAny(cells.map(cellLinks)) }));

  const before = latestRead;
  const read = table.rows.slice(0, end ? table.rows.indexOf(laidOut[end - 1].el) + 1 : kept);
  const [sent, firstCell] = [kept ? before.sent : 0, [...records][0]?.cells.findLast(Boolean)?.firstChild];
  const texts = [...before.texts.slice(0, kept), ...read.slice(kept).map(textOf)];
  latestRead = { rows: read, texts, sent: sent + rows.length, firstCell: kept ? before.firstCell : firstCell };

  const messages = laidOut.slice(end).map((row) => row.el);
  return {
    ...extentOf(table, area, 0),
    headers: table.headers,
    kept: sent,
    rows,
    windowed: !kept && isWindowed(table, area),
    redrawn: before.rows[0] !== read[0] || before.firstCell !== latestRead.firstCell,
    missingColumns: missingColumns(table, [...records]),
    status: statusOf(table, messages, !read.length),
  };
}

/**
 * The read that has outlasted its call.
 * @type {ReturnType<typeof windowOf> | undefined}
 */
let reading;

/** @type {(root: Element, settled: boolean) => Promise<ReturnType<typeof extentOf>>} */
async function windowOf(root, settled) {
  const { band, keys, headers, rows, missingColumns, step, isDoubtful } = await windowReaderOf(root).read(settled);
  const { table, area, records } = band;
  const end = rows.findLastIndex(({ texts }) => texts.length) + 1;
  const [{ cells } = { cells: [] }] = records;
  const [drawn, firstCell] = [table.rows, cells.findLast(Boolean)?.firstChild];
  latestRead = { rows: drawn, texts: [], sent: 0, firstCell };
  const messages = rows.slice(end).map((row) => row.el);
  const view = {
    headers,
    rows: rows.slice(0, end).map(({ place, size, top, bottom, texts, cells }) => ({
      place,
      size,
      offset: bottom > top ? (top + bottom) / 2 - area.origin - area.height / 2 : area.scroller.scrollTop,
      cells: texts,
      links: ifAny(keys.map((key) => cells.get(key)?.links ?? "")),
    })),
    windowed: true,
    isDoubtful,
    missingColumns,
    status: statusOf(table, messages, !end),
  };
  return { ...extentOf(table, area, step), ...view };
}

/**
 * The rows that a virtualised table has in view, each with its place in the whole table and with all its columns, for
 * which the table is scrolled sideways. `settled` says that the page has had all that the latest scroll asked for.
 * The answer is `null` if the read takes long, and then the next call `resumes` it.
 * @param {Args["readWindow"]} args
 */
export async function readWindow({ id, settled, resumes }) {
  if (!resumes || !reading) reading = windowOf(shownTable(id), settled);
  return Promise.race([reading, elapsed(MAX_CALL_TIME).then(() => null)]);
}
