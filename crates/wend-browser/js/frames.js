// The geometry between a frame and the page that holds it.
import { boxOf, centreOf, elementAt, intersection, isSliver, isVisible, lineage, viewport } from "./dom.js";
import { describeCover } from "./hit-target.js";
import { Obstacle, elementOf, identify } from "./registry.js";
import { scrollPointToCentre } from "./scroll.js";
import { queryEverywhere } from "./document-scan.js";
/** @import { Box } from "./dom.js" */
/** @import { LayoutNode } from "./layout-node.js" */

/**
 * Takes a frame's own coordinates to this document's, through every transform and zoom around it.
 * @param {Element} owner
 */
export function placeOf(owner) {
  const { offsetWidth, offsetHeight, clientLeft, clientTop, currentCSSZoom } = /** @type {HTMLElement} */ (owner);
  const { paddingLeft, paddingTop } = getComputedStyle(owner);
  const linear = lineage(owner).reduce((inner, el) => transformOf(el).multiply(inner), new DOMMatrix());
  // However it is turned, the middle of the frame is the middle of its bounding box.
  const { x, y } = centreOf(boxOf(owner));
  return new DOMMatrix([linear.a, linear.b, linear.c, linear.d, x, y])
    .scale(currentCSSZoom ?? 1)
    .translate(
      clientLeft + parseFloat(paddingLeft) - offsetWidth / 2,
      clientTop + parseFloat(paddingTop) - offsetHeight / 2,
    );
}

/** @param {Element} el */
function transformOf(el) {
  const { rotate, scale, transform } = getComputedStyle(el);
  const [across = 1, down = across] = scale === "none" ? [] : scale.split(" ").map(Number);
  return new DOMMatrix()
    .rotate(parseFloat(rotate) || 0)
    .scale(across, down)
    .multiply(new DOMMatrix(transform));
}

/**
 * The part of a frame that is on screen, in its own coordinates.
 * @type {(layout: LayoutNode) => Box}
 */
export function frameView({ el, box, clip }) {
  const inward = placeOf(el).inverse();
  const { left, top, right, bottom } = intersection(box, clip);
  const corners = [left, right].flatMap((x) => [top, bottom].map((y) => inward.transformPoint({ x, y })));
  const [xs, ys] = [corners.map((corner) => corner.x || 0), corners.map((corner) => corner.y || 0)];
  return { left: Math.min(...xs), top: Math.min(...ys), right: Math.max(...xs), bottom: Math.max(...ys) };
}

/**
 * Carries a point of this document into a frame.
 * @param {Args["intoFrame"]} args
 */
export const intoFrame = ({ id, x, y }) => placeOf(elementOf(id)).inverse().transformPoint({ x, y });

/** The ids of the frames that can be seen or scrolled to. */
export function frameOwners() {
  const owners = queryEverywhere("iframe,frame").filter((el) => isVisible(el) && !isSliver(boxOf(el), 8));
  return owners.map((el) => identify(el, "frame").id);
}

/**
 * Carries a point out of a frame. With `reach`, scrolls to it and makes sure that nothing here lies over it.
 * @param {Args["outOfFrame"]} args
 */
export function outOfFrame({ id, x, y, reach }) {
  const owner = elementOf(id);
  const locate = () => {
    const outside = placeOf(owner).transformPoint({ x, y });
    return { x: outside.x, y: outside.y, scrolled: false };
  };
  let point = locate();
  if (!reach || elementAt(point.x, point.y) === owner) return point;
  scrollPointToCentre(owner, locate);
  point = { ...locate(), scrolled: true };
  const hit = elementAt(point.x, point.y);
  if (hit === owner) return point;
  const { right, bottom } = viewport();
  throw hit && point.x < right && point.y < bottom
    ? new Obstacle("covered", { by: describeCover(hit) })
    : new Obstacle("hidden");
}
