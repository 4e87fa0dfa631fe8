// Reads the rows that a virtualised grid has in view, across all its columns.
// Waiting out the timers of each scroll would take most of the time, so a look is taken at once unless it gives cause for doubt.
import { isShown } from "./grid.js";
import { holdForTimers } from "./probe-hints.js";
import { Obstacle } from "./registry.js";
import { declaredBy, lacksColumns, missingColumns, rowBox, sidewaysPaneOf } from "./table-area.js";
import { answerScroll, fillsView, longestRun, lookAt, untilDrawn } from "./table-band.js";
import { Columns } from "./table-columns.js";
import { DraftWatch } from "./table-drafts.js";
import { tableOf } from "./tables.js";
/** @import { Pane } from "./table-wheel.js" */
/** @import { Band, BandRow, ColumnKey } from "./table-band.js" */

/**
 * An offset at which the survey of a grid's columns stopped, with the columns that were drawn there.
 * @typedef {{ offset: number, columns: Set<ColumnKey> }} Stop
 */

/** The timers up to this many milliseconds that a scroll begins are its own work. */
const SCROLL_TIMERS = 999;
/** By then the grid has been scrolled down at both of its sides. */
const WATCHED_READS = 3;
/** How often a scroll that has passed over rows is halved. */
const MAX_RETREATS = 8;
const PLACEHOLDER = /^(loading|scrolling|please wait)?[^\p{L}\p{N}]*$/iu;

/** @param {BandRow} row */
const textOfRow = ({ cells }) => [...cells.values()].map(({ text }) => text).join("\n");

/** @param {Band} band */
const textOfBand = ({ rows }) => rows.map(textOfRow).join("\f");

/** @type {WeakMap<Element, WindowReader>} */
const readers = new WeakMap();

/** @param {Element} root */
export function forgetWindows(root) {
  readers.get(root)?.endWatch();
  readers.delete(root);
}

/** @param {Element} root */
export const windowReaderOf = (root) =>
  readers.get(root) ?? /** @type {WindowReader} */ (readers.set(root, new WindowReader(root)).get(root));

/** One pass through a grid, with what it has learned of the grid. */
class WindowReader {
  /**
   * The columns, if the grid draws only some of them.
   * @type {Columns | undefined}
   */
  columns;
  /** @type {Stop[] | undefined} */
  stops;
  /** The signs of unfinished rows that have proved to be part of the data, by column or else for the whole grid. */
  harmless = /** @type {Map<ColumnKey | string, Set<string>>} */ (new Map());
  /** The latest band at each offset. */
  earlier = /** @type {Map<number, Band>} */ (new Map());
  /** @type {{ end: number, scrollTop: number } | undefined} */
  previous;
  /** The kinds of scroll that have been both read at once and waited out, to learn whether cells are filled in later. */
  tried = /** @type {Set<string>} */ (new Set());
  /** @type {DraftWatch | undefined} */
  drafts;
  reads = 0;
  drawsLate = false;
  hasSkippedRows = false;
  /** The page has had all that it asked the site for, so what still looks unfinished is data. */
  isSettled = false;
  isDoubtful = false;

  /** @param {Element} root */
  constructor(root) {
    this.root = root;
  }

  endWatch() {
    this.drafts?.end();
    this.drafts = undefined;
  }

  look = () => {
    if (!isShown(this.root)) throw new Obstacle("gone");
    return lookAt(this.root, this.columns);
  };

  /**
   * The signs that a band may be unfinished: blanks, placeholders, and rows that still show the text of others.
   * @type {(band: Band) => [ColumnKey | string, string][]}
   */
  doubtsAbout(band) {
    /** @type {[ColumnKey | string, string][]} */
    const doubts = band.isSure ? [] : [["grid", "out of line"]];
    const before = this.earlier.get(Math.round(this.columns?.offset ?? 0))?.rows ?? [];
    const places = new Map(before.map((row) => [textOfRow(row), row.place]));
    const records = band.rows.filter(({ cells }) => cells.size);
    for (const [at, row] of records.entries()) {
      const own = textOfRow(row);
      if (Math.abs((places.get(own) ?? row.place) - row.place) > row.size / 2) doubts.push(["grid", "repeated"]);
      places.set(own, row.place);
      if (row.cells.size < band.columns.size) doubts.push(["grid", "ragged"]);
      for (const [column, { text }] of row.cells) {
        if (PLACEHOLDER.test(text)) doubts.push([column, text]);
        else if (records[at - 1]?.cells.get(column)?.text === text) doubts.push([column, "repeated"]);
      }
    }
    return doubts.filter(([where, sign]) => !this.harmless.get(where)?.has(sign));
  }

  /**
   * The band that the latest scroll brings. It should have the `expected` columns. `isDown` says that it brings new rows.
   * @param {Iterable<ColumnKey>} expected
   */
  async band(expected = [], isDown = false) {
    const lacks = (/** @type {Band} */ band) => [...expected].some((column) => !band.columns.has(column));
    const isBlank = (/** @type {Band} */ { rows, area }) =>
      rows.length > 0 &&
      rows.every((row) => row.bottom > row.top && (row.bottom < area.top || row.top > area.top + area.height));
    const fillsWidth = (/** @type {Band} */ band) => this.columns?.fillView(band.columns) ?? true;
    const hasBoxes = this.columns?.all.some(({ width }) => width);
    const isMissing = (/** @type {Band} */ band) =>
      isBlank(band) || (Boolean(hasBoxes) && !fillsWidth(band) && (!this.stops || lacks(band)));
    const isReady = (/** @type {Band} */ band) =>
      !this.drawsLate && fillsView(band) && fillsWidth(band) && !lacks(band) && !this.doubtsAbout(band).length;
    await answerScroll();
    let band = await untilDrawn(this.look, isReady, isMissing);
    const kind = `${isDown ? "down at" : "across to"} ${Math.round(this.columns?.offset ?? 0)}`;
    if (this.stops && (isDown || this.columns) && !this.tried.has(kind) && isReady(band)) {
      const first = new Map(band.rows.map((row) => [row.place, row]));
      band = await untilDrawn(this.look, () => false, isMissing);
      const hasChanged = (/** @type {BandRow} */ { place, cells }) =>
        [...cells].some(([column, { text }]) => (first.get(place)?.cells.get(column)?.text ?? text) !== text);
      this.drawsLate = band.rows.some(hasChanged) || this.drafts?.hasSeenDraft === true;
      this.tried.add(kind);
    }
    for (const [where, sign] of this.doubtsAbout(band)) {
      if (this.isSettled) this.harmless.set(where, (this.harmless.get(where) ?? new Set()).add(sign));
      else this.isDoubtful = true;
    }
    this.isDoubtful ||= !this.isSettled && (!band.rows.length || isBlank(band));
    this.earlier.set(Math.round(this.columns?.offset ?? 0), band);
    return band;
  }

  /** @type {(offset: number, expected?: Iterable<ColumnKey>) => Promise<Band>} */
  bandAt(offset, expected) {
    if (this.columns && Math.abs(this.columns.offset - offset) >= 1) {
      holdForTimers(SCROLL_TIMERS);
      this.columns.scrollTo(offset);
    }
    return this.band(expected);
  }

  /**
   * A band that has the column in view. The cells of a canvas have no place, so there it is only known to be drawn.
   * @param {ColumnKey} column
   */
  bandWith(column) {
    if (typeof column === "number" || !this.columns) return this.band();
    const stop = column.width ? undefined : this.stops?.findLast(({ columns }) => columns.has(column));
    return this.bandAt(stop?.offset ?? this.columns.offsetFor(column), [column]);
  }

  /** Scrolls across the grid once, in steps that leave no column out of view, to learn what is drawn where. */
  async survey() {
    const table = tableOf(this.root);
    const pane = lacksColumns(table) ? sidewaysPaneOf(table) : undefined;
    if (!pane) return [];
    const columns = (this.columns = new Columns(pane));
    /** @type {Stop[]} */
    const stops = [];
    const texts = new Set();
    // The first step is short, since it shows which columns are pinned. Odd steps keep equal columns from lining up.
    for (let offset = 0, step = pane.clientWidth / 4; ; step = Math.max(40, columns.freeWidth - 20)) {
      const band = await this.bandAt(offset);
      stops.push({ offset: columns.offset, columns: band.columns });
      texts.add(textOfBand(band) + band.table.headers);
      if (columns.offset >= columns.maxOffset - 1 || columns.offset < offset - step / 2) break;
      offset = Math.min(offset + (Math.floor(step) | 1), columns.maxOffset);
    }
    // The room was for something other than columns.
    if (texts.size === 1) this.columns = undefined;
    return stops;
  }

  /** The rows that are drawn at every offset that it takes to see all the columns, with their cells joined. */
  async sweep() {
    if (!this.stops) {
      await answerScroll();
      this.drafts ??= new DraftWatch(this.root);
      if (tableOf(this.root).rows.length) this.stops = await this.survey();
    }
    const { columns, stops = [] } = this;
    const here = stops.find(({ offset }) => Math.abs(offset - (columns?.offset ?? NaN)) < 1);
    let band = await this.band(here?.columns, !this.isSettled);
    let { rows } = band;
    const missing = new Set(columns?.all.filter((column) => !band.columns.has(column)));
    const gain = (/** @type {Stop} */ stop) => [...missing].filter((own) => stop.columns.has(own)).length;
    const untried = new Set(missing);
    for (const unvisited = new Set(stops); columns && rows.length && missing.size;) {
      // Among equal stops the farthest is best, since it leaves the least for the way back.
      const distance = (/** @type {Stop} */ stop) => Math.abs(stop.offset - columns.offset);
      const [stop] = [...unvisited].filter(gain).sort((a, b) => gain(b) - gain(a) || distance(b) - distance(a));
      const column = stop ? undefined : [...untried].find((own) => missing.has(own));
      if (stop)
        band = await this.bandAt(
          stop.offset,
          [...missing].filter((own) => stop.columns.has(own)),
        );
      else if (column) band = await this.bandWith(column);
      else break;
      unvisited.delete(stop);
      if (column) untried.delete(column);
      for (const own of missing) if (band.columns.has(own)) missing.delete(own);
      rows = joined(rows, band);
    }
    return { band, rows, undrawn: rows.some(({ cells }) => cells.size) ? missing.size : 0 };
  }

  /**
   * The rows in view, with a text for each column. A scroll that has passed over rows is partly taken back first.
   * @param {boolean} isSettled
   */
  async read(isSettled) {
    [this.isSettled, this.isDoubtful] = [isSettled, false];
    let swept = await this.sweep();
    for (let left = MAX_RETREATS; left > 0 && !this.isDoubtful && this.retreat(swept); left--)
      swept = await this.sweep();
    this.drawsLate ||= this.drafts?.hasSeenDraft === true;
    if (this.drawsLate || ++this.reads >= WATCHED_READS) this.endWatch();
    const { band, rows, undrawn } = swept;
    this.isDoubtful ||= undrawn > 0 && !isSettled;
    const { table, area, records } = band;
    const run = longestRun(rows, band);
    const last = run.at(-1);
    if (last && !this.isDoubtful) this.previous = { end: last.place + last.size, scrollTop: area.scroller.scrollTop };
    const order = this.columns?.inOrder();
    const width = Math.max(0, ...[...band.columns].map((column) => (typeof column === "number" ? column + 1 : 0)));
    const keys = order ?? Array.from({ length: width }, (_, column) => column);
    const [drawn, all] = [keys.length - undrawn, Math.max(keys.length, declaredBy(table, "aria-colcount"))];
    return {
      band,
      keys,
      headers: order?.map(({ header }) => header) ?? table.headers,
      rows: rows.map((row) => ({
        ...row,
        texts: row.cells.size ? keys.map((key) => row.cells.get(key)?.text ?? "") : [],
      })),
      missingColumns: order ? (drawn < all ? { drawn, all } : undefined) : missingColumns(table, [...records]),
      step: this.stepPast(run, band),
      isDoubtful: this.isDoubtful,
    };
  }

  /**
   * The rows at any place, in a page that has settled.
   * @type {(scroller: Pane, top: number) => ReturnType<WindowReader["read"]>}
   */
  readAt(scroller, top) {
    this.previous = undefined;
    holdForTimers(SCROLL_TIMERS);
    scroller.scrollTo({ top, behavior: "instant" });
    return this.read(true);
  }

  /**
   * Scrolls halfway back, if there are rows between the previous window and this one.
   * @param {{ band: Band, rows: BandRow[] }} swept
   */
  retreat({ band, rows }) {
    const [first] = longestRun(rows, band);
    const { scroller } = band.area;
    const moved = scroller.scrollTop - (this.previous?.scrollTop ?? Infinity);
    if (!first || !this.previous || moved < 4 || first.place < this.previous.end + first.size / 2) return false;
    this.hasSkippedRows = true;
    holdForTimers(SCROLL_TIMERS);
    scroller.scrollBy({ top: -moved / 2, behavior: "instant" });
    return true;
  }

  /**
   * How many pixels to scroll, for the next window to begin with the last rows of this one.
   * @type {(run: BandRow[], band: Band) => number}
   */
  stepPast(run, { table, area, isIndexed }) {
    const overlap = run.at(isIndexed || run.length < 4 ? -1 : -2);
    if (!overlap || overlap.bottom === overlap.top) return 0;
    const head = Math.max(area.top, ...table.head.map(({ el }) => rowBox(el).bottom));
    return overlap.top - (this.hasSkippedRows ? Math.max(run[0].top, head) : run[0].top);
  }
}

/**
 * The row of a band that is the same as `row`, of an earlier look at the same rows.
 * @type {(row: BandRow, band: Band) => BandRow | undefined}
 */
export function sameRowIn(row, { rows, isIndexed }) {
  const isNear = (/** @type {BandRow} */ own) => Math.abs(own.place - row.place) < row.size / 2;
  // Other cells may give a row another height, and so move the rows below it.
  const agrees = (/** @type {BandRow} */ own) =>
    [...own.cells].every(([column, { text }]) => (row.cells.get(column)?.text ?? text) === text);
  if (isIndexed) return rows.find(isNear);
  return (
    rows.find((own) => own.el === row.el && (isNear(own) || agrees(own))) ??
    rows.find((own) => isNear(own) && agrees(own))
  );
}

/** @type {(rows: BandRow[], band: Band) => BandRow[]} */
const joined = (rows, band) =>
  rows.flatMap((row) => {
    const same = sameRowIn(row, band);
    return same ? [{ ...same, cells: new Map([...row.cells, ...same.cells]) }] : [];
  });
