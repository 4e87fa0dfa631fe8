// An app that paints on a canvas may describe what it paints in elements of its own: inside the canvas, or transparent
// and on top of it. Those stand for what a person sees. Any other text that cannot be seen does not.
import { isClear } from "./computed-style.js";
import { allRoots } from "./document-scan.js";
import { areaOf, boxOf, encloses, intersection, isSliver, isVisible, lineage, matches, parentOf } from "./dom.js";
import { perCall, perElement, query, queryAll } from "./dom.js";

/** What a description has, and a notice for browsers without a canvas does not. */
const STRUCTURE = "[role],table,button,input,select,textarea";
const UNDESCRIBED = "[aria-hidden=true],[inert]";
/** A smaller canvas is an icon or a tracker. */
const MIN_SIDE = 40;
/** How much of a canvas its description must cover, and how much of the description must lie on the canvas. */
const [MIN_COVERED, MIN_ON_CANVAS] = [0.8, 0.4];

/** @param {Element} canvas */
const showsPicture = (canvas) => isVisible(canvas) && !isSliver(boxOf(canvas), MIN_SIDE);

const canvases = () =>
  perCall(canvases, () =>
    allRoots()
      .flatMap((root) => [
        ...(root instanceof Document ? root.getElementsByTagName("canvas") : root.querySelectorAll("canvas")),
      ])
      .filter(showsPicture),
  );

/**
 * Whether a child of a canvas describes what the canvas shows.
 * @type {(child: Element, canvas: Element) => boolean}
 */
export const describesParent = (child, canvas) =>
  (matches(child, STRUCTURE) || query(child, STRUCTURE) !== null) &&
  !matches(child, UNDESCRIBED) &&
  showsPicture(canvas);

/**
 * The canvas whose description `el` is a part of.
 * @param {Element} el
 */
export function describedCanvas(el) {
  const child = Element.prototype.closest.call(el, "canvas > *");
  const canvas = child && parentOf(child);
  return child && canvas && describesParent(child, canvas) ? canvas : undefined;
}

/** How an element that describes the canvas under it keeps out of sight: as a whole, or by the colour of its text. */
const overlayKind = perElement((el) => {
  const style = getComputedStyle(el);
  if (!/absolute|fixed/.test(style.position) || matches(el, UNDESCRIBED)) return undefined;
  const own = boxOf(el);
  /** @param {Element} canvas */
  const isUnder = (canvas) => {
    const shared = intersection(own, boxOf(canvas));
    const least = Math.max(MIN_COVERED * areaOf(boxOf(canvas)), MIN_ON_CANVAS * areaOf(own));
    return !isSliver(shared) && areaOf(shared) >= least && !encloses(el, canvas);
  };
  if (!canvases().some(isUnder)) return undefined;
  const parts = [...queryAll(el, STRUCTURE)].slice(0, 20).map((part) => getComputedStyle(part));
  if (!parts.length && !matches(el, "[role]")) return undefined;
  const hasClearText = isClear(style.color) || (parts.length > 0 && parts.every(({ color }) => isClear(color)));
  const isFaint = +style.opacity < 0.05 || /opacity\(0(\.0[0-4]\d*)?\)/.test(style.filter);
  if (!isFaint) return hasClearText ? "clear" : undefined;
  // A menu that has been faded out has a look of its own, and lets the pointer through.
  const takesPointer = isClear(style.backgroundColor) && parts.some(({ pointerEvents }) => pointerEvents !== "none");
  return hasClearText || takesPointer ? "faint" : undefined;
});

/**
 * Whether an element with no opacity is the description that lies over a canvas.
 * @param {Element} el
 */
export const isFaintOverlay = (el) => canvases().length > 0 && overlayKind(el) === "faint";

/**
 * Whether an element with transparent text is a part of such a description.
 * @param {Element} el
 */
export const isInOverlay = (el) => canvases().length > 0 && lineage(el).some((up) => overlayKind(up) !== undefined);
