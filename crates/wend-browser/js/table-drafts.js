// Notices texts that a grid shows in its cells only for a moment after a scroll, in the place of its data.
// It looks at every change, since on a busy machine such a draft may be gone by the next frame.
import { nextChange } from "./changes.js";
import { boxOf, endCall, overlaps, textOf } from "./dom.js";
import { cellsOf } from "./grid.js";
import { scrollAreaOf, sidewaysPaneOf } from "./table-area.js";
import { tableOf } from "./tables.js";

/** A watch that nobody has ended is over after this many milliseconds. */
const MAX_WATCH = 30_000;

export class DraftWatch {
  /** A text has come into view and gone again while the grid stood still. */
  hasSeenDraft = false;
  until = performance.now() + MAX_WATCH;

  /** @param {Element} root */
  constructor(root) {
    this.root = root;
    void this.watch();
  }

  /** How the grid is scrolled, and the texts of its cells. */
  look() {
    const table = tableOf(this.root);
    const { scroller, top, height } = scrollAreaOf(table);
    const { left, right } = boxOf(this.root);
    const view = { top, bottom: top + height, left: Math.max(0, left), right: Math.min(innerWidth, right) };
    const cells = table.rows.flatMap(cellsOf).filter((cell) => /\S/.test(textOf(cell)));
    const position = [scroller.scrollTop, sidewaysPaneOf(table)?.scrollLeft].join();
    const inView = cells.filter((cell) => overlaps(boxOf(cell), view));
    return { position, drawn: new Set(cells.map(textOf)), inView: inView.map(textOf) };
  }

  async watch() {
    let latest = this.look();
    let [beforeScroll, arrived] = [latest.drawn, /** @type {string[]} */ ([])];
    for (await nextChange(); performance.now() < this.until && this.root.isConnected; await nextChange()) {
      endCall();
      const now = this.look();
      endCall();
      if (now.position !== latest.position) beforeScroll = latest.drawn;
      else if (arrived.some((text) => !now.drawn.has(text))) this.hasSeenDraft = true;
      [latest, arrived] = [now, now.inView.filter((text) => !beforeScroll.has(text))];
    }
  }

  end() {
    this.until = 0;
  }
}
