// Scrolling the page and its panes.
import { boxOf, centreOf, elementAt, intersection, isSliver, lineage, viewport } from "./dom.js";
import { elementOf } from "./registry.js";
import { topModal } from "./state.js";
import { scrolls } from "./traverse.js";

export const pageScroller = () => document.scrollingElement ?? document.documentElement;

/**
 * What scrolls the elements that a read of a table has found to move only by the wheel.
 * @type {WeakMap<Element, Pick<Element, "scrollTop"> & { scrollBy: (by: ScrollToOptions) => void }>}
 */
export const wheelPanes = new WeakMap();

/**
 * The panes around `el`, innermost first, itself included.
 * @type {(el: Element, axes?: "y" | "xy") => Element[]}
 */
export function panesAround(el, axes = "y") {
  const isPane = (/** @type {Element} */ one) =>
    one !== pageScroller() && one !== document.documentElement && scrolls(one, getComputedStyle(one), axes);
  return lineage(el).filter(isPane);
}

/** What a wheel over the middle of the window would move, where the page itself stands still or a modal holds it. */
function mainScroller() {
  const page = pageScroller();
  if (page.scrollHeight > innerHeight + 4 && !topModal()) return page;
  const places = [0.5, 0.75, 0.25, 0.05].flatMap((across) =>
    [0.5, 0.2, 0.8].map((down) => elementAt(across * innerWidth, down * innerHeight)),
  );
  const panes = places.flatMap((hit) => (hit ? panesAround(hit) : []));
  const size = (/** @type {Element} */ pane) => pane.clientWidth * pane.clientHeight;
  return panes.sort((a, b) => size(b) - size(a))[0] ?? page;
}

/**
 * Brings the pane of an element into view. A page renders and loads more only for what can be seen.
 * @param {Args["revealPane"]} args
 */
export function revealPane({ id }) {
  const [pane] = panesAround(elementOf(id));
  const scrolled = pane !== undefined && !isInView(pane);
  if (scrolled) pane.scrollIntoView({ block: "nearest", behavior: "instant" });
  return { ...centreOf(pane ? intersection(boxOf(pane), viewport()) : viewport()), scrolled };
}

/**
 * Scrolls by the height of what scrolls, and says whether that moved.
 * @param {Args["scrollPages"]} args
 */
export function scrollPages({ id, pages }) {
  const byWheel = id ? wheelPanes.get(elementOf(id)) : undefined;
  if (id && byWheel) {
    // Such a pane answers only on a later frame.
    const mayMove = pages > 0 || byWheel.scrollTop >= 1;
    byWheel.scrollBy({ top: pages * elementOf(id).clientHeight });
    return mayMove;
  }
  const scroller = id ? (panesAround(elementOf(id))[0] ?? pageScroller()) : mainScroller();
  const before = scroller.scrollTop;
  const height = scroller === pageScroller() ? innerHeight : scroller.clientHeight;
  scroller.scrollBy({ top: pages * height, behavior: "instant" });
  return scroller.scrollTop !== before;
}

/**
 * Scrolls everything around `el` so that a point within it is in the middle.
 * @type {(el: Element, locate: () => { x: number, y: number }) => void}
 */
export function scrollPointToCentre(el, locate) {
  for (const pane of [...panesAround(el, "xy"), pageScroller()]) {
    const box = pane === pageScroller() ? viewport() : boxOf(pane);
    const { x, y } = locate();
    const left = x > box.left && x < box.right ? 0 : x - (box.left + box.right) / 2;
    pane.scrollBy({ left, top: y - (box.top + box.bottom) / 2, behavior: "instant" });
  }
}

/**
 * Whether all of `el` that fits is on screen.
 * @param {Element} el
 */
export function isInView(el) {
  const box = boxOf(el);
  const seen = [viewport(), ...panesAround(el, "xy").map(boxOf)].reduce(intersection, box);
  return !isSliver(seen) && seen.bottom - seen.top >= Math.min(box.height, 40) - 1;
}
