// What must be known of the whole document before a part of it is walked: what floats, and where the shadow roots are.
// The first scan visits every element. Later ones visit only what has changed.
import { changes, watch } from "./changes.js";
import { boxOf, eachChild, firstElement, lineage, matches, overlaps, parentOf, perCall, shadowOf } from "./dom.js";
/** @import { Box } from "./dom.js" */

/**
 * Fixed, absolute and sticky elements, which can be in view when their parents are not, and can cover others.
 * @type {Set<Element>}
 */
export const floating = new Set();
/**
 * The floating elements that take text, as the hidden field of a code editor does.
 * @type {Set<Element>}
 */
const textHosts = new Set();
/**
 * Every shadow root that has been seen.
 * @type {Set<ShadowRoot>}
 */
const shadowRoots = new Set();

/** Brings the three sets up to date, looking only where the page has changed. */
function scan() {
  const { restyled } = changes;
  const stack = [...restyled].filter(
    (el) =>
      el.isConnected &&
      !lineage(el)
        .slice(1)
        .some((up) => restyled.has(up)),
  );
  /** @param {Node} child */
  const push = (child) => void (child instanceof Element && stack.push(child));
  for (let el; (el = stack.pop());) {
    const style = getComputedStyle(el);
    const position = style.position;
    if (position !== "static" && position !== "relative") floating.add(el);
    if (position === "absolute" && matches(el, "textarea,[role=textbox]")) textHosts.add(el);
    const root = shadowOf(el);
    if (root) {
      watch(root);
      shadowRoots.add(root);
    }
    if (root || el instanceof HTMLSlotElement || (firstElement(el) && style.display !== "none")) eachChild(el, push);
  }
  restyled.clear();
  for (const set of /** @type {Set<Node>[]} */ ([floating, textHosts, shadowRoots])) {
    for (const node of set) if (!node.isConnected) set.delete(node);
  }
  return { textHosts, shadowRoots };
}

export const scanned = () => perCall(scan, scan);

/** The document and its shadow roots. */
export const allRoots = () => [document, ...scanned().shadowRoots];

/** @param {string} selector */
export const queryEverywhere = (selector) => allRoots().flatMap((root) => [...root.querySelectorAll(selector)]);

/**
 * The elements that must be walked wherever their own boxes are, since something floats out of them into the view.
 * @param {Box | null} view
 */
export function floatAncestors(view) {
  scanned();
  /** @type {Set<Element>} */
  const found = new Set();
  if (!view) return found;
  for (const floater of floating) {
    if (!overlaps(boxOf(floater), view)) continue;
    for (let el = /** @type {Element | null} */ (floater); el && !found.has(el); el = parentOf(el)) found.add(el);
  }
  return found;
}
