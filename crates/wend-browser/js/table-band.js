// One look at a virtualised grid, as it is scrolled now, and the wait until the grid has drawn what a scroll asked for.
import { cellLinks } from "./addresses.js";
import { changes, nextChange } from "./changes.js";
import { endCall } from "./dom.js";
import { layOut, rowIndexOf } from "./grid.js";
import { cellText } from "./names.js";
import { timersDone, timersPending } from "./probe-hints.js";
import { elapsed, nextFrame, queueDrained } from "./tasks.js";
import { rowBox, scrollAreaOf } from "./table-area.js";
import { cellsUnder, drawnHeaders } from "./table-columns.js";
import { isBlank, isRecord, tableOf } from "./tables.js";
/** @import { Column, Columns } from "./table-columns.js" */

/** @typedef {Column | number} ColumnKey A column, or its position if the grid draws all its columns. */

/**
 * `place` and `size` are in rows where the grid numbers its rows, and otherwise in pixels. A row that is no record has no cells.
 * @typedef {object} BandRow
 * @property {Element} el
 * @property {number} place
 * @property {number} size
 * @property {number} top
 * @property {number} bottom
 * @property {Map<ColumnKey, { el: Element, text: string, links: string }>} cells
 */

/** @typedef {ReturnType<typeof lookAt>} Band */

/** How long one scroll may take to be drawn, and how long a grid that has drawn nothing and has no timer gets. */
const [MAX_WAIT, MAX_IDLE_WAIT] = [3000, 1000];
/** A page that changes on so many frames in a row never stands still. */
const MAX_RESTLESS_FRAMES = 20;

/**
 * The rows that are drawn, in order, with the columns that they have cells for.
 * @param {Element} root
 * @param {Columns | undefined} known The grid's columns, if it draws only some of them.
 */
export function lookAt(root, known) {
  const table = tableOf(root);
  const area = scrollAreaOf(table);
  const laidOut = layOut(table.rows, table.fullest);
  const records = new Set(laidOut.filter((row) => isRecord(table, row)));
  const shown = laidOut.filter((row) => records.has(row) || !isBlank(row.el));
  const indices = shown.map(({ el }) => rowIndexOf(el));
  const isIndexed = indices.every((index) => index >= 0) && new Set(indices).size === indices.length;
  const headers = known ? drawnHeaders(table, [...records]) : [];
  const keys = known?.identify(headers);
  let isSure = true;
  /** @type {BandRow[]} */
  const rows = shown.map((row, at) => {
    const under = keys && records.has(row) ? cellsUnder(headers, row) : undefined;
    isSure &&= under?.isSure ?? true;
    const cells = new Map();
    (under?.cells ?? (records.has(row) ? row.cells : [])).forEach((el, column) => {
      if (el) cells.set(keys?.[column] ?? column, { el, text: cellText(el), links: cellLinks(el) });
    });
    const { top, bottom, height } = rowBox(row.el);
    const [place, size] = isIndexed ? [indices[at], 1] : [top - area.origin, height];
    return { el: row.el, place, size, top, bottom, cells };
  });
  rows.sort((a, b) => a.place - b.place);
  const columns = new Set(rows.flatMap(({ cells }) => [...cells.keys()]));
  return { table, area, records, rows, columns, isIndexed, isSure };
}

/**
 * The most rows that follow each other without a gap. A grid may keep its focused row drawn far from the others.
 * @type {<R extends BandRow>(rows: R[], band: Band) => R[]}
 */
export function longestRun(rows, { isIndexed, area }) {
  /** @type {(typeof rows)[]} */
  const runs = [];
  rows.forEach((row, at) => {
    const before = rows[at - 1];
    const touches = before && row.bottom > row.top && Math.abs(row.top - before.bottom) < 3;
    const follows = before && (isIndexed ? row.place === before.place + 1 : row.top - before.bottom < area.height / 2);
    if (touches || follows) runs[runs.length - 1].push(row);
    else runs.push([row]);
  });
  return runs.reduce((best, run) => (run.length > best.length ? run : best), []);
}

/**
 * Whether the rows fill what can be seen of the room that is kept for them.
 * @param {Band} band
 */
export function fillsView(band) {
  const { table, area } = band;
  const run = longestRun(band.rows, band);
  const [first, last] = [run[0], run[run.length - 1]];
  if (!first) return false;
  const rowHeight = (last.bottom - first.top) / run.length;
  const head = Math.max(area.top, area.room.top, ...table.head.map(({ el }) => rowBox(el).bottom));
  const foot = Math.min(area.top + area.height, area.room.bottom, ...table.foot.map((el) => rowBox(el).top));
  return rowHeight > 0 && first.top < head + rowHeight && last.bottom > foot - rowHeight;
}

/** Lets the page answer a scroll: with its listeners on the next frame, and with the tasks that those queue. */
export async function answerScroll() {
  await nextFrame();
  await queueDrained();
  endCall();
}

/**
 * Looks until a band `isReady`, or else until the page has nothing left to do. A band that `isMissing` is worth a further
 * wait, for work that cannot be seen coming.
 * @type {(look: () => Band, isReady: (band: Band) => boolean, isMissing: (band: Band) => boolean) => Promise<Band>}
 */
export async function untilDrawn(look, isReady, isMissing) {
  const deadline = performance.now() + MAX_WAIT;
  let [band, seen, restless] = [look(), changes.count, 0];
  while (!isReady(band) && performance.now() < deadline && restless < MAX_RESTLESS_FRAMES) {
    await answerScroll();
    if (changes.count !== seen) restless += Number(!isMissing(band));
    else if (timersPending()) await Promise.race([nextChange(), timersDone(), elapsed(deadline - performance.now())]);
    else if (!isMissing(band) || !(await Promise.race([nextChange().then(() => true), elapsed(MAX_IDLE_WAIT)]))) break;
    endCall();
    [band, seen] = [look(), changes.count];
  }
  return band;
}
