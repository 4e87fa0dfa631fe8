// The flat tree, as it is rendered: through shadow roots and slots.
// A form's fields hide its own properties (`<input name="parentNode">`), so whatever may be a form is read from here.

/** @typedef {{ left: number, top: number, right: number, bottom: number }} Box */

/** @type {(prototype: object, name: string) => (node: Node) => any} */
const getter = (prototype, name) => Function.prototype.call.bind(/** @type {any} */ (prototype).__lookupGetter__(name));
/** @type {(method: Function) => any} */
const unbound = (method) => Function.prototype.call.bind(method);

/** @type {(node: Node) => Node | null} */
const firstChild = getter(Node.prototype, "firstChild");
/** @type {(node: Node) => Node | null} */
export const nextSibling = getter(Node.prototype, "nextSibling");
/** @type {(node: Node) => Node | null} */
export const previousSibling = getter(Node.prototype, "previousSibling");
/** @type {(node: Node) => Node | null} */
const parentNode = getter(Node.prototype, "parentNode");
/** @type {(node: Node) => string} */
export const textOf = getter(Node.prototype, "textContent");
/** @type {(el: Element) => string} */
export const tagOf = getter(Element.prototype, "localName");
/** @type {(el: Element) => Element | null} */
export const firstElement = getter(Element.prototype, "firstElementChild");
/** @type {(el: Element) => Element | null} */
export const nextElement = getter(Element.prototype, "nextElementSibling");
/** @type {(el: Element) => Element | null} */
export const previousElement = getter(Element.prototype, "previousElementSibling");
/** @type {(el: Element) => ShadowRoot | null} */
const openRoot = getter(Element.prototype, "shadowRoot");
/** @type {(el: Element, name: string) => string | null} */
export const attr = unbound(Element.prototype.getAttribute);
/** @type {(el: Element) => string[]} */
export const attributeNames = unbound(Element.prototype.getAttributeNames);
/** @type {(el: Element, selector: string) => boolean} */
export const matches = unbound(Element.prototype.matches);
/** @type {(el: Element, selector: string) => Element | null} */
export const query = unbound(Element.prototype.querySelector);
/** @type {(el: Element, selector: string) => NodeListOf<Element>} */
export const queryAll = unbound(Element.prototype.querySelectorAll);
/** @type {(el: Element) => DOMRect} */
export const boxOf = unbound(Element.prototype.getBoundingClientRect);
/** @type {(el: Element, options?: CheckVisibilityOptions) => boolean} */
const checkVisibility = unbound(Element.prototype.checkVisibility);

/** @type {WeakMap<Element, ShadowRoot>} */
export const closedRoots = new WeakMap();

/** @param {Element} el */
export const shadowOf = (el) => openRoot(el) ?? closedRoots.get(el);

/** @type {(el: Element, visit: (child: Node) => void) => void} */
export function eachChild(el, visit) {
  const assigned = el instanceof HTMLSlotElement ? el.assignedNodes() : undefined;
  if (assigned?.length) return assigned.forEach((child) => visit(child));
  for (let child = firstChild(shadowOf(el) ?? el); child; child = nextSibling(child)) visit(child);
}

/**
 * The elements below `el`, in the order in which they are rendered. It stops at `most`.
 * @type {(el: Element, most?: number) => Element[]}
 */
export function descendants(el, most = 2000) {
  /** @type {Element[]} */
  const found = [];
  /** @param {Node} child */
  const visit = (child) => {
    if (!(child instanceof Element) || found.length >= most) return;
    found.push(child);
    eachChild(child, visit);
  };
  eachChild(el, visit);
  return found;
}

/** @type {(node: Node) => Element | null} */
export function parentOf(node) {
  const parent = parentNode(node);
  if (!(parent instanceof Element)) return parent instanceof ShadowRoot ? parent.host : null;
  const root = shadowOf(parent);
  if (!root) return parent;
  const slot = /** @type {Text} */ (node).assignedSlot;
  return slot ?? [...root.querySelectorAll("slot")].find((s) => s.assignedNodes().includes(node)) ?? parent;
}

/**
 * The node itself if it is an element, then its ancestors.
 * @type {(node: Node, most?: number) => Element[]}
 */
export function lineage(node, most = Infinity) {
  const elements = [];
  let el = node instanceof Element ? node : parentOf(node);
  while (el && elements.push(el) < most) el = parentOf(el);
  return elements;
}

/** @type {(outer: Element, node: Node | null) => boolean} */
export function encloses(outer, node) {
  while (node && node !== outer) node = parentOf(node);
  return node === outer;
}

/** @type {(node: Node, selector: string) => Element | undefined} */
export const closest = (node, selector) => lineage(node).find((el) => matches(el, selector));

/** @param {Node} node */
export const rootOf = (node) => /** @type {Document | ShadowRoot} */ (Node.prototype.getRootNode.call(node));

/**
 * The elements that an attribute such as `aria-controls` names.
 * @type {(el: Element, name: string) => Element[]}
 */
export function referenced(el, name) {
  const ids = attr(el, name)?.trim().split(/\s+/) ?? [];
  return ids.flatMap((id) => rootOf(el).getElementById?.(id) ?? []);
}

/** @type {(x: number, y: number) => Element | null} */
export function elementAt(x, y) {
  let hit = document.elementFromPoint(x, y);
  for (let inner; hit && (inner = shadowOf(hit)?.elementFromPoint(x, y)) && inner !== hit;) hit = inner;
  return hit;
}

export function focused() {
  let el = document.activeElement;
  for (let inner; el && (inner = shadowOf(el)?.activeElement);) el = inner;
  return el;
}

const RENDERED = { visibilityProperty: true };
const VISIBLE = { ...RENDERED, opacityProperty: true };
/** @param {Element} el */
export const isRendered = (el) => checkVisibility(el, RENDERED);
/** @param {Element} el */
export const isVisible = (el) => checkVisibility(el, VISIBLE);

/** @returns {Box} */
export const viewport = () => ({ left: 0, top: 0, right: innerWidth, bottom: innerHeight });

/** @type {(a: Box, b: Box) => Box} */
export const intersection = (a, b) => ({
  left: Math.max(a.left, b.left),
  top: Math.max(a.top, b.top),
  right: Math.min(a.right, b.right),
  bottom: Math.min(a.bottom, b.bottom),
});

/**
 * Too thin to see anything in.
 * @type {(box: Box, least?: number) => boolean}
 */
export const isSliver = (box, least = 1) => box.right - box.left <= least || box.bottom - box.top <= least;

/** @param {Box} box */
export const areaOf = (box) => (box.right - box.left) * (box.bottom - box.top);

/** @param {Box} box */
export const centreOf = (box) => ({ x: (box.left + box.right) / 2, y: (box.top + box.bottom) / 2 });

/** @type {(a: Box, b: Box) => boolean} */
export const overlaps = (a, b) => a.top < b.bottom && a.bottom > b.top && a.left < b.right && a.right > b.left;

/**
 * One line, without the characters that show nothing: icon glyphs, zero-width spaces and Unicode tags.
 * @param {string | null | undefined} text
 */
export function tidy(text) {
  if (!text) return "";
  const shown = /[^\0-~]/.test(text) ? text.replace(/[\u00ad\u200b\u2060\ufeff\p{Co}\u{e0000}-\u{e007f}]/gu, "") : text;
  return shown.replace(/\s\s+|[^\S ]/g, " ").trim();
}

/**
 * Agrees with `fold_label` in wend-core, which makes the final decision on every match.
 * @param {string} text
 */
export function fold(text) {
  const folded = tidy(text).replace(/[‘’]/g, "'").replace(/[“”]/g, '"').replaceAll("…", "...").toLowerCase();
  return folded.replace(/[:*： ]{1,8}$/, "") || folded;
}

/** @type {(text: string, limit: number) => string} */
export const cut = (text, limit) => (text.length > limit ? text.slice(0, limit).toWellFormed().trimEnd() + "…" : text);

/** @type {Map<unknown, unknown>} */
const remembered = new Map();

/**
 * Computes a value once for each call from wend, during which the page cannot change.
 * @type {<T>(key: unknown, compute: () => T) => T}
 */
export function perCall(key, compute) {
  let value = remembered.get(key);
  if (value === undefined && !remembered.has(key)) remembered.set(key, (value = compute()));
  return /** @type {any} */ (value);
}

/**
 * Remembers a value of each element until the end of the call.
 * @type {<T>(compute: (el: Element) => T) => (el: Element) => T}
 */
export const perElement = (compute) => (el) => {
  const values = perCall(compute, () => new Map());
  let value = values.get(el);
  if (value === undefined && !values.has(el)) values.set(el, (value = compute(el)));
  return value;
};

export const endCall = () => remembered.clear();
