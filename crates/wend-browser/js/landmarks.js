// Which lines belong to what a site puts around each of its pages: its header, navigation, sidebar and footer.
import { TELLING } from "./computed-style.js";
import { explicitRole } from "./roles.js";
/** @import { LayoutNode } from "./layout-node.js" */
/** @import { Entry } from "./outline.js" */

/**
 * In `content`, only a navigation is the site's. In a `message`, nothing is.
 * @typedef {"page" | "content" | "message" | "bar" | "sidebar"} Zone
 */

/** @type {WeakMap<LayoutNode, Zone>} */
const zones = new WeakMap();

/** @type {(layout: LayoutNode, outer: Zone) => Zone} */
function zoneWithin({ el, tag, markup }, outer) {
  const role = markup & TELLING && explicitRole(el);
  // A footer that calls itself a group, to have a name, is still the footer.
  const kind = role && role !== "group" ? role : tag;
  if (outer === "message" || /^(dialog|alertdialog|alert|status|article)$/.test(kind)) return "message";
  if (kind === "main") return "content";
  if (kind === "nav" || kind === "navigation") return "bar";
  if (outer !== "page") return outer;
  if (/^(header|banner|footer|contentinfo)$/.test(kind)) return "bar";
  if (kind === "aside" || kind === "complementary") return "sidebar";
  return /^(section|form|li|tr)$/.test(kind) ? "content" : outer;
}

/** @type {(layout: LayoutNode | null) => Zone} */
function zoneOf(layout) {
  if (!layout) return "page";
  const zone = zones.get(layout) ?? zoneWithin(layout, zoneOf(layout.parent));
  zones.set(layout, zone);
  return zone;
}

/**
 * A sidebar's buttons and fields often act on the record that the page is about, so they are the page's own.
 * @param {Entry} entry
 */
export function isInLandmark({ kind, role, layout }) {
  const zone = zoneOf(layout);
  return zone === "bar" || (zone === "sidebar" && (kind === "text" || kind === "group" || role === "link"));
}
