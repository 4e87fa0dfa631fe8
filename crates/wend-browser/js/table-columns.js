// The columns of a grid that draws only those in view: which header a cell stands under, and which column that header is.
import { attr, boxOf, firstElement, viewport } from "./dom.js";
import { elementOfPane } from "./table-wheel.js";
import { headerText, isBlank } from "./tables.js";
/** @import { Row } from "./grid.js" */
/** @import { Pane } from "./table-wheel.js" */
/** @import { Table } from "./tables.js" */

/**
 * A header as it is drawn now. `slot` is its position in a `Row`, `index` its `aria-colindex`, and `label` the text of
 * its lowest cell.
 * @typedef {{ el: Element, slot: number, index: number, header: string, label: string, left: number, width: number }} Header
 */

/**
 * A column of the whole grid, as it was last seen. `offset` is how far the grid was scrolled then, and `start` is the
 * column's distance from the start of the rows when it was first seen.
 * @typedef {Header & { offset: number, start: number, isPinned: boolean }} Column
 */

/** How many pixels a cell may be out of line with its header. */
const TOLERANCE = 3;
/** A wider gap than this may be the place of a column. A scroll bar is narrower. */
const MAX_GAP = 24;

/**
 * A table without headers goes by the cells of its first row.
 * @type {(table: Table, rows: Row[]) => Header[]}
 */
export function drawnHeaders({ head, headers }, rows) {
  const source = head.length ? head : rows.slice(0, 1);
  const slots = Array.from({ length: Math.max(0, ...source.map(({ cells }) => cells.length)) }, (_, slot) => slot);
  return slots.flatMap((slot) => {
    const el = source.findLast(({ cells }) => cells[slot])?.cells[slot];
    if (!el) return [];
    const [index, header] = [Number(attr(el, "aria-colindex")), headers[slot] ?? ""];
    if (!index && !header && isBlank(el) && !firstElement(el) && isSpacer(el, rows)) return [];
    const { left, width } = boxOf(el);
    return [{ el, slot, index, header, label: head.length ? headerText(el) : "", left, width }];
  });
}

/** @type {(header: Element, rows: Row[]) => boolean} */
const isSpacer = (header, rows) =>
  rows.every(({ cells }) =>
    cells.every((cell) => !cell || isBlank(cell) || Math.abs(boxOf(cell).left - boxOf(header).left) > TOLERANCE),
  );

/**
 * The cell of a row under each header. A person goes by where cells stand, and so does this wherever they all line up.
 * Otherwise the row's own order decides, and the result is `isSure` only if its cells are numbered.
 * @type {(headers: Header[], row: Row) => { cells: (Element | undefined)[], isSure: boolean }}
 */
export function cellsUnder(headers, row) {
  /** @type {(Element | undefined)[]} */
  const cells = headers.map(() => undefined);
  let isLinedUp = true;
  for (const cell of new Set(row.cells)) {
    if (!cell) continue;
    const { left, right, width } = boxOf(cell);
    // A pinned column may lie just over another one. Both rows list the two in the same order.
    const first = headers.findIndex(
      (own, at) => !cells[at] && Math.abs(own.left - left) <= TOLERANCE && own.width <= width + 2 * TOLERANCE,
    );
    if (!width || (first < 0 && !isBlank(cell))) isLinedUp = false;
    if (first < 0 || (isBlank(cell) && width > headers[first].width + 2 * TOLERANCE)) continue;
    cells[first] = cell;
    for (let at = first + 1; headers[at] && !cells[at]; at++) {
      const [before, own] = [headers[at - 1], headers[at]];
      if (Math.abs(before.left + before.width - own.left) > TOLERANCE || own.left + own.width > right + TOLERANCE)
        break;
      cells[at] = cell;
    }
  }
  if (isLinedUp) return { cells, isSure: true };
  const isNumbered =
    row.cells.every((cell) => !cell || attr(cell, "aria-colindex")) && headers.every((own) => own.index);
  const isFull = row.cells.length === headers.length;
  return { cells: isNumbered || isFull ? headers.map(({ slot }) => row.cells[slot]) : cells, isSure: isNumbered };
}

/** The columns that have been seen as a grid was scrolled sideways. */
export class Columns {
  /** @type {Column[]} */
  all = [];

  /** @param {Pane} pane */
  constructor(pane) {
    this.pane = pane;
    /** From right to left, `scrollLeft` is negative. */
    this.direction = getComputedStyle(elementOfPane(pane)).direction === "rtl" ? -1 : 1;
  }

  get offset() {
    return Math.abs(this.pane.scrollLeft);
  }

  get edges() {
    return this.pane === document.scrollingElement ? viewport() : boxOf(elementOfPane(this.pane));
  }

  get maxOffset() {
    return this.pane.scrollWidth - this.pane.clientWidth;
  }

  /** The width that is left for the columns that scroll. */
  get freeWidth() {
    return this.all.reduce((free, { isPinned, width }) => free - (isPinned ? width : 0), this.pane.clientWidth);
  }

  /** @param {number} offset */
  scrollTo(offset) {
    this.pane.scrollTo({ left: this.direction * offset, behavior: "instant" });
  }

  /**
   * The offset at which a column is in the middle of those that scroll.
   * @param {Column} column
   */
  offsetFor(column) {
    if (column.isPinned) return this.offset;
    const pinned = this.all.reduce((sum, own) => sum + (own.isPinned && this.leads(own) ? own.width : 0), 0);
    return Math.max(
      0,
      Math.min(column.start - pinned - Math.max(0, this.freeWidth - column.width) / 2, this.maxOffset),
    );
  }

  /**
   * The column of each header. Those that are new are added.
   * @type {(headers: Header[]) => Column[]}
   */
  identify(headers) {
    const { offset, direction, edges } = this;
    /** @type {Set<Column>} */
    const taken = new Set();
    return headers.map((header) => {
      const { left, width, index } = header;
      const start = offset + (direction > 0 ? left - edges.left : edges.right - left - width);
      const namesakes = this.all.filter((own) => own.label === header.label && !taken.has(own));
      const standsStill = (/** @type {Column} */ own) => width > 0 && Math.abs(own.left - left) < 1;
      const column =
        namesakes.find((own) => own.isPinned && standsStill(own)) ??
        namesakes.find((own) => Math.abs(own.start - start) < width / 2) ??
        namesakes.find((own) => (index ? own.index === index : own.el === header.el || standsStill(own))) ??
        this.all[this.all.push({ ...header, offset, start, isPinned: false }) - 1];
      column.isPinned ||= standsStill(column) && Math.abs(column.offset - offset) > TOLERANCE;
      // A header above a group of columns may be drawn with only some of them.
      Object.assign(
        column,
        header,
        { offset },
        column.header.length > header.header.length && { header: column.header },
      );
      taken.add(column);
      return column;
    });
  }

  /**
   * Whether the columns that have just been seen leave no room in the pane for another.
   * @param {Set<Column | number>} drawn
   */
  fillView(drawn) {
    const { left, right } = this.edges;
    let reached = left;
    for (const column of this.all.filter((own) => drawn.has(own)).sort((a, b) => a.left - b.left)) {
      if (column.left < reached + MAX_GAP) reached = Math.max(reached, column.left + column.width);
    }
    return reached > right - MAX_GAP;
  }

  /**
   * Whether only pinned columns stand before this one.
   * @param {Column} column
   */
  leads(column) {
    return this.all.every((own) => own.isPinned || own.start >= column.start);
  }

  /** The columns in the order in which a person reads them. */
  inOrder() {
    const trails = (/** @type {Column} */ own) => Number(own.isPinned && !this.leads(own));
    const hasBoxes = this.all.some(({ width }) => width);
    return this.all.toSorted((a, b) => (hasBoxes ? trails(a) - trails(b) || a.start - b.start : a.slot - b.slot));
  }
}
