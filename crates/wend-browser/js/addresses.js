// Where links lead.
import { attr, closest, isRendered, query, queryAll } from "./dom.js";
import { elementOf } from "./registry.js";

const LINK = "a[href]";

/**
 * Where the link that `el` is or is in leads. A link that only runs a script leads nowhere.
 * @param {Element} el
 */
export function addressOf(el) {
  const link = closest(el, LINK);
  const isPlain = link instanceof HTMLAnchorElement && !/^(#?$|javascript:)/.test(attr(link, "href") ?? "");
  return isPlain ? link.href : "";
}

/**
 * The different addresses of the links that are shown inside `el`.
 * @param {Element} el
 */
const addressesIn = (el) => [...new Set([...queryAll(el, LINK)].filter(isRendered).map(addressOf))].filter(Boolean);

/**
 * The addresses of a cell's links, with spaces between them.
 * @param {Element | undefined} cell
 */
export function cellLinks(cell) {
  if (!cell) return "";
  return query(cell, LINK) ? addressesIn(cell).join(" ") : addressOf(cell);
}

/**
 * Where a picture is from, or where the one link that an element is, is in or holds leads.
 * @param {Args["readAddress"]} args
 */
export function readAddress({ id }) {
  const el = elementOf(id);
  if (el instanceof HTMLImageElement || el instanceof HTMLMediaElement) return el.currentSrc || el.src || null;
  const inner = addressesIn(el);
  return addressOf(el) || (inner.length === 1 ? inner[0] : null);
}
