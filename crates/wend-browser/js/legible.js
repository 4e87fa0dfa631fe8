// Whether a person can read a text that has been laid out.
import { boxOf, centreOf, firstElement, isSliver, nextElement, overlaps } from "./dom.js";
import { isInOverlay } from "./canvas-tree.js";
import { TRANSPARENT, isClear } from "./computed-style.js";
import { contains } from "./layout-node.js";
/** @import { LayoutNode } from "./layout-node.js" */

const LONG_TEXT = 3000;
const MAX_NEIGHBOURS = 30;
const range = new Range();

/**
 * As much of the text of a node as can be read in the area that its element may be seen in.
 * @type {(text: string, node: Node, layout: LayoutNode) => string}
 */
export function visiblePart(text, node, layout) {
  const { clip, computed } = layout;
  if (!(layout.legible ??= isLegible(layout)) || isSliver(clip)) return "";
  if (layout.flows) return text;
  const { box } = layout;
  // The box of an inline element is that of its text. A block's text may be tiny, or indented out of sight.
  if (contains(clip, box) && !layout.pane && !isSliver(box, 3) && (computed.display === "inline" || computed.fillsBox))
    return text;
  range.selectNodeContents(node);
  const own = range.getBoundingClientRect();
  if (own.height <= 3 || own.width < 1 || !overlaps(own, clip)) return "";
  if (text.length < LONG_TEXT || (own.top >= clip.top && own.bottom <= clip.bottom)) return text;
  return text.slice(offsetAt(node, text.length, clip.top), offsetAt(node, text.length, clip.bottom));
}

/**
 * The first offset in a long text whose line lies below `y`.
 * @type {(node: Node, length: number, y: number) => number}
 */
function offsetAt(node, length, y) {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >> 1;
    range.setStart(node, middle);
    range.setEnd(node, Math.min(middle + 8, length));
    if (range.getBoundingClientRect().top < y) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** @param {LayoutNode} layout */
function isLegible(layout) {
  const { computed } = layout;
  if (!computed.visible) return false;
  if (layout.el instanceof SVGElement) return layout.style.fill !== "none" || layout.style.stroke !== "none";
  const color = computed.textColor;
  computed.standsOut ??= !(isClear(color) || looksAlike(color, computed.background));
  if (computed.standsOut) return true;
  return isClear(color)
    ? layout.style.backgroundClip === "text" || layout.style.textShadow !== "none" || isInOverlay(layout.el)
    : hasBackdrop(layout);
}

/** @type {OffscreenCanvasRenderingContext2D | null | undefined} */
let palette;

/**
 * Red, green and blue up to 255, and opacity up to 1.
 * @param {string} color
 */
function channelsOf(color) {
  if (color.startsWith("rgb")) return [...(color.match(/[\d.]+/g) ?? []).map(Number), 1];
  palette ??= new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  if (!palette) return [];
  Object.assign(palette, { fillStyle: color, globalCompositeOperation: "copy" }).fillRect(0, 0, 1, 1);
  const [red, green, blue, alpha] = palette.getImageData(0, 0, 1, 1).data;
  return [red, green, blue, alpha / 255];
}

/**
 * How far a colour that is laid over another changes it, of 255.
 * @type {(over: string, under: string) => number}
 */
export function distanceOf(over, under) {
  const [ink, paper] = [over, under].map(channelsOf);
  return Math.max(...[0, 1, 2].map((at) => Math.abs(ink[at] - paper[at]) * ink[3]));
}

/** @type {Map<string, boolean>} */
const likeness = new Map();

/** @type {(text: string, background: string) => boolean} */
function looksAlike(text, background) {
  if (!background || text === background) return text === background;
  let alike = likeness.get(text + background);
  if (alike === undefined) {
    alike = channelsOf(background)[3] === 1 && distanceOf(text, background) < 8;
    likeness.set(text + background, alike);
  }
  return alike;
}

/**
 * Whether something else may lie between a text and its background colour: a picture, or another element in the same place.
 * @param {LayoutNode} text
 */
function hasBackdrop(text) {
  const { x, y } = centreOf(text.box);
  const centre = { left: x, top: y, right: x + 1, bottom: y + 1 };
  for (
    let [layout, inner] = /** @type {(LayoutNode | null)[]} */ ([text, null]);
    layout;
    [layout, inner] = [layout.parent, layout]
  ) {
    const { el, style } = layout;
    if (style.backgroundImage !== "none" || style.textShadow !== "none") return true;
    if (["::before", "::after"].some((pseudo) => getComputedStyle(el, pseudo).position === "absolute")) return true;
    let other = inner && firstElement(el);
    for (let left = MAX_NEIGHBOURS; other && left > 0; other = nextElement(other), left--) {
      if (other !== inner?.el && overlaps(boxOf(other), centre)) return true;
    }
    if (style.backgroundColor !== TRANSPARENT) break;
  }
  return false;
}
