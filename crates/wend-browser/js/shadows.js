// Closed shadow roots. Script cannot open one, so this names the likely hosts and wend asks the browser about them.
import { restyle } from "./changes.js";
import { closedRoots, isSliver, lineage, shadowOf, tagOf } from "./dom.js";
import { SHADOW_HOST } from "./probe-hints.js";
/** @import { LayoutNode } from "./layout-node.js" */

const MAX_SUSPECTS = 300;
const PLAIN_HOSTS = new Set(["div", "span", "section", "article", "aside", "p", "main", "nav", "header", "footer"]);
const ANY_HOST = new RegExp(`^(${[...PLAIN_HOSTS].join("|")}|blockquote|body|h[1-6])$`);

/** @type {WeakSet<Element>} */
const asked = new WeakSet();
/** @type {Set<Element>} */
const hostCandidates = new Set();

performance.addEventListener(CHANNEL + "hint", (event) => {
  const { relatedTarget, detail } = /** @type {FocusEvent} */ (event);
  if (detail !== SHADOW_HOST || !(relatedTarget instanceof Element)) return;
  if (!shadowOf(relatedTarget)) hostCandidates.add(relatedTarget);
  else if (relatedTarget.isConnected) restyle(relatedTarget);
});

/**
 * Notes a custom or empty element if it may have a root declared in HTML, which the probe cannot see. An empty one
 * may if it is as large as if it had content.
 * @param {LayoutNode} layout
 */
export function noteHostCandidate(layout) {
  const { el, tag } = layout;
  const isCustom = tag.includes("-");
  if (!isCustom && (!PLAIN_HOSTS.has(tag) || isSliver(layout.box, 11))) return;
  if (shadowOf(el) || asked.has(el) || hostCandidates.size >= MAX_SUSPECTS) return;
  if (isCustom || String(el.computedStyleMap().get("height")) === "auto") hostCandidates.add(el);
}

/**
 * Notes the elements at which input may pass into a root, whatever they look like and whatever the probe has said.
 * @param {Element} hit
 */
export function noteHostCandidatesAround(hit) {
  lineage(hit)
    .slice(0, 3)
    .filter((el, up) => !shadowOf(el) && (tagOf(el).includes("-") || (up === 0 && ANY_HOST.test(tagOf(el)))))
    .forEach((el) => hostCandidates.add(el));
}

export const hasHostCandidates = () => hostCandidates.size > 0;

export function takeHostCandidates() {
  const taken = [...hostCandidates];
  hostCandidates.clear();
  for (const el of taken) asked.add(el);
  return taken;
}

/** @param {ShadowRoot[]} roots */
export function adoptRoots(...roots) {
  for (const root of roots) {
    closedRoots.set(root.host, root);
    restyle(root.host);
  }
}
