// An element as the walk found it. Its box is slow to get, so it is measured only where that can tell something.
import { boxOf, firstElement, isSliver, overlaps, textOf } from "./dom.js";
/** @import { Box } from "./dom.js" */
/** @import { ComputedStyle } from "./computed-style.js" */

export class LayoutNode {
  /** The element is fixed, absolute or sticky. */
  floats = false;
  /** The element scrolls its own content. */
  pane = false;
  /** The element is known, unmeasured, to lie in the flow of a parent whose content can all be seen. */
  flows = false;
  /** The element is inside a canvas. It has no place of its own, so its box is that of the canvas. */
  isInCanvas = false;
  /** What stands between its text and the text before it: a line break, a space or nothing. */
  gap = "";
  /**
   * The element's latest child, if that was inline and no text has followed.
   * @type {LayoutNode | undefined}
   */
  lastInline;
  /**
   * This field and the next two are worked out when first needed.
   * @type {boolean | undefined}
   */
  legible;
  /** @type {boolean | undefined} */
  #showsFlow;
  /** @type {Box | undefined} */
  #box;

  /**
   * @param {Element} el
   * @param {string} tag
   * @param {number} markup
   * @param {ComputedStyle} computed
   * @param {LayoutNode | null} parent
   * @param {Box} area Where it can be seen, if it lies there.
   * @param {Box | undefined} box
   */
  constructor(el, tag, markup, computed, parent, area, box) {
    this.el = el;
    this.tag = tag;
    this.markup = markup;
    this.computed = computed;
    this.parent = parent;
    this.area = area;
    /** The area in which its children can be seen. */
    this.clip = area;
    this.#box = box;
  }

  /** The element's very own style, for what `computed` does not hold. */
  get style() {
    return this.computed.el === this.el ? this.computed.style : getComputedStyle(this.el);
  }

  get box() {
    return (this.#box ??= plainBox(this.el));
  }

  /**
   * A box around it, which may be cheaper to get than its own.
   * @returns {Box}
   */
  get surroundings() {
    return this.flows && this.parent ? this.parent.surroundings : this.box;
  }

  /** The element is known, unmeasured, to take up room. */
  get flowsWithText() {
    return this.flows && /[\p{L}\p{N}]/u.test(textOf(this.el));
  }

  /** The element itself can be seen. Its children may be, even if it cannot. */
  get shown() {
    if (this.flowsWithText) return this.computed.visible;
    const { box, area } = this;
    const isFlat = isSliver(box, 0);
    const inSight = isFlat
      ? firstElement(this.el) !== null && (this.computed.display === "contents" || touches(box, area))
      : overlaps(box, area);
    return inSight && !isSliver(area) && this.computed.visible;
  }

  /** Whatever stays in its flow can be seen. */
  get showsFlow() {
    return (this.#showsFlow ??=
      this.flows ||
      (this.computed.fillsBox && !isSliver(this.box, 3) && contains(this.clip, this.box) && cutsNothingOff(this)));
  }
}

/**
 * Whether content that outgrows the element's box can still be seen.
 * @type {(layout: LayoutNode) => boolean}
 */
function cutsNothingOff({ el, clip, area, parent, box }) {
  if (clip.right === Infinity && clip.bottom === Infinity) return true;
  if (clip === area) return parent?.clip === area && cutsNothingOff(parent);
  return contains(area, box) && el.scrollHeight <= el.clientHeight && el.scrollWidth <= el.clientWidth;
}

/** @type {(outer: Box, inner: Box) => boolean} */
export const contains = (outer, inner) =>
  inner.top >= outer.top && inner.bottom <= outer.bottom && inner.left >= outer.left && inner.right <= outer.right;

/** @type {(box: Box, clip: Box) => boolean} */
const touches = (box, clip) =>
  box.top <= clip.bottom && box.bottom >= clip.top && box.left <= clip.right && box.right >= clip.left;

/** @param {Element} el */
export function plainBox(el) {
  const { x, y, width, height } = boxOf(el);
  // The box of a shape leaves out its stroke, which is all that a level or upright line has.
  const isLine = (width <= 1 || height <= 1) && width + height > 2 && el instanceof SVGGeometryElement;
  const rim = isLine ? halfStroke(el) : 0;
  return { left: x - rim, top: y - rim, right: x + width + rim, bottom: y + height + rim };
}

/** @param {Element} shape */
function halfStroke(shape) {
  const { stroke, strokeWidth } = getComputedStyle(shape);
  return stroke === "none" ? 0 : Math.max(1, parseFloat(strokeWidth) / 2 || 0);
}
