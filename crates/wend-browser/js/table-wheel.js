// A grid that has no scroll bars of the browser's, and moves its own rows and columns when it hears the wheel.
import { attr, boxOf, encloses, lineage } from "./dom.js";
import { cellsOf, rowIndexOf } from "./grid.js";
import { WHEEL, hintsOf } from "./probe-hints.js";
import { tableOf } from "./tables.js";
/** @import { Table } from "./tables.js" */

/** @typedef {Element | WheelPane} Pane */

/** A turn of the wheel that reaches the start of any grid. */
const ALL_THE_WAY = 1e7;

/** @param {Pane} pane */
export const elementOfPane = (pane) => (pane instanceof WheelPane ? pane.el : pane);

/**
 * The element within a table that listens to the wheel over `row`, as a pane.
 * @type {(table: Table, row: Element) => WheelPane | undefined}
 */
export function wheelPaneOf({ parts }, row) {
  const isListener = (/** @type {Element} */ el) => hintsOf(el) & WHEEL && parts.some((part) => encloses(part, el));
  const el = lineage(row).slice(1).find(isListener);
  return el && new WheelPane(el, parts[0]);
}

/** Scrolls as an element does. How far it is scrolled is told by where the rows and cells stand. */
export class WheelPane {
  /**
   * @param {Element} el
   * @param {Element} root The table's element.
   */
  constructor(el, root) {
    this.el = el;
    this.root = root;
  }

  /** Where all the rows would begin and end: in an element of their height, or else as their indices suggest. */
  get extent() {
    const { rows, head } = tableOf(this.root);
    const own = boxOf(this.el);
    const drawn = rows.filter((row) => cellsOf(row).length).sort((a, b) => boxOf(a).top - boxOf(b).top);
    const [first, last] = [drawn[0], drawn[drawn.length - 1]];
    if (!first) return own;
    const holder = this.within(first).findLast((el) => boxOf(el).height > own.height + boxOf(first).height);
    const count = Number(attr(this.root, "aria-rowcount"));
    if (holder || !(rowIndexOf(first) >= 0 && count > 0)) return holder ? boxOf(holder) : own;
    const rowHeight = (boxOf(last).bottom - boxOf(first).top) / drawn.length;
    const headHeight = Math.max(own.top, ...head.map(({ el }) => boxOf(el).bottom)) - own.top;
    return {
      top: boxOf(first).top - Math.max(0, rowIndexOf(first) - head.length - 1) * rowHeight - headHeight,
      // A scroll bar may cover the last row.
      bottom: boxOf(last).bottom + (count - rowIndexOf(last) + 1) * rowHeight,
    };
  }

  /** The element of a row that is wider than the pane and slides, and the frame that it slides in. */
  get slider() {
    const row = tableOf(this.root).rows.find((own) => cellsOf(own).length);
    const isWide = (/** @type {Element} */ el) => boxOf(el).width > this.clientWidth + 4;
    const sliders = (row ? cellsOf(row) : []).flatMap((cell) => {
      const around = this.within(cell);
      const content = around.find(isWide);
      return content
        ? { content: boxOf(content), frame: boxOf(around[around.findLastIndex(isWide) + 1] ?? this.el) }
        : [];
    });
    // A pinned cell may be in a wide element that stands still.
    const shift = (/** @type {(typeof sliders)[0]} */ { content, frame }) =>
      Math.abs(frame[this.start] - content[this.start]);
    return sliders.sort((a, b) => shift(b) - shift(a)).at(0);
  }

  get start() {
    return getComputedStyle(this.el).direction === "rtl" ? "right" : "left";
  }

  /** @param {Element} el */
  within(el) {
    const around = lineage(el);
    return around.slice(1, Math.max(0, around.indexOf(this.el)));
  }

  get clientWidth() {
    return this.el.clientWidth;
  }

  get scrollTop() {
    return Math.max(0, boxOf(this.el).top + this.el.clientTop - this.extent.top);
  }

  get scrollHeight() {
    const { top, bottom } = this.extent;
    return bottom - top;
  }

  get scrollLeft() {
    const { content, frame } = this.slider ?? {};
    return content && frame ? frame[this.start] - content[this.start] : 0;
  }

  get scrollWidth() {
    const { content, frame } = this.slider ?? {};
    return this.clientWidth + (content && frame ? content.width - (frame.width || this.clientWidth) : 0);
  }

  /** @param {ScrollToOptions} to */
  scrollTo({ left, top }) {
    if (top !== undefined) this.scrollBy({ top: top - this.scrollTop });
    if (left !== undefined) this.turn(left - this.scrollLeft, 0);
  }

  /** @param {ScrollToOptions} by */
  scrollBy({ top = 0 }) {
    const { el } = this;
    const to = this.scrollTop + top;
    // Where the element itself scrolls, that is exact. The grid hears of it as of any scroll.
    const isOwn = el.scrollHeight >= this.scrollHeight - 4 && Math.abs(el.scrollTop - this.scrollTop) < 2;
    if (isOwn && getComputedStyle(el).overflowY === "hidden") el.scrollBy({ top, behavior: "instant" });
    else this.turn(0, to < 1 && top <= -1 ? -ALL_THE_WAY : top);
  }

  /** @type {(deltaX: number, deltaY: number) => void} */
  turn(deltaX, deltaY) {
    if (Math.abs(deltaX) < 1 && Math.abs(deltaY) < 1) return;
    const row = tableOf(this.root).rows.find((own) => encloses(this.el, own)) ?? this.el;
    row.dispatchEvent(new WheelEvent("wheel", { deltaX, deltaY, bubbles: true, cancelable: true, composed: true }));
  }
}
