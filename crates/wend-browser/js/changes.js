// Watches the document from wend's first call on: when it changes, and where.
import { attr, lineage, parentOf } from "./dom.js";

const MAX_TOUCHED = 100;
const MAX_RESTYLED = 500;
const MAY_REVEAL = /hid|none|show|error|invalid|danger|negative/;

export const changes = {
  /** Grows with every mutation and scroll that is not a restless element's. */
  count: 0,
  /** Elements that may have come into sight, or got new text, since the last snapshot. */
  touched: /** @type {Set<Element>} */ (new Set()),
  /** Subtrees in which an element may have become fixed or absolute. */
  restyled: /** @type {Set<Element>} */ (new Set()),
};

/**
 * The elements whose `aria-checked` the page has been seen to change.
 * @type {WeakSet<Element>}
 */
export const keepsAriaChecked = new WeakSet();

/** @type {WeakMap<Node, number>} */
const addedIn = new WeakMap();
/** @type {WeakSet<Node>} */
const watched = new WeakSet();
/**
 * Elements that change on every frame, and so say nothing about an action.
 * @type {WeakSet<EventTarget>}
 */
const animated = new WeakSet();
/** @type {EventTarget[]} */
let latest = [];
/** @type {(() => void)[]} */
let waiting = [];
/** @type {(() => void) | undefined} */
let changeListener;
/** @type {((el: Element | null) => void) | undefined} */
let touchListener;
let generation = 0;
/**
 * When each element was last edited or focused, as a count of such events.
 * @type {WeakMap<EventTarget, number>}
 */
const usedAt = new WeakMap();
let uses = 0;

const observer = new MutationObserver((records) => {
  generation++;
  for (const record of records) note(record);
  touchListener?.(null);
  noteChange(records.map((record) => record.target));
});

/** @param {EventTarget[]} targets */
function noteChange(targets) {
  if (targets.every((target) => animated.has(target))) return;
  latest = [...targets.slice(0, 200), ...latest.slice(0, 50)];
  changes.count++;
  for (const wake of waiting) wake();
  waiting = [];
  changeListener?.();
}

/**
 * Sets the one function that is called at once on each change.
 * @param {typeof changeListener} call
 */
export const onChange = (call) => void (changeListener = call);

/**
 * Sets the one function that hears of each element that may have come into sight or got new text, and of any other
 * change as `null`.
 * @param {typeof touchListener} call
 */
export const onTouch = (call) => void (touchListener = call);

/** @param {MutationRecord} record */
function note({ type, target, addedNodes, attributeName, oldValue }) {
  if (type === "characterData") return touch(parentOf(target));
  if (type === "attributes" && target instanceof Element) {
    restyle(target);
    if (attributeName === "aria-checked") keepsAriaChecked.add(target);
    const wasHidden = attributeName === "style" ? /none|hidden/.test(oldValue ?? "") : attributeName === "hidden";
    const classes = attributeName === "class" && `${oldValue} ${attr(target, "class")}`;
    if (wasHidden || attributeName === "aria-invalid" || (classes && MAY_REVEAL.test(classes))) touch(target);
  }
  for (const node of addedNodes) {
    addedIn.set(node, generation);
    touch(node instanceof Element ? node : parentOf(node));
    if (node instanceof Element) restyle(node instanceof HTMLStyleElement ? document.documentElement : node);
  }
}

/** @param {Element | null} el */
function touch(el) {
  if (el && changes.touched.size < MAX_TOUCHED) changes.touched.add(el);
  touchListener?.(el);
}

/** @param {Element} el */
export function restyle(el) {
  changes.restyled.add(changes.restyled.size < MAX_RESTYLED ? el : document.documentElement);
}

/** @param {Document | ShadowRoot} root */
export function watch(root) {
  if (watched.has(root)) return;
  watched.add(root);
  observer.observe(root, {
    subtree: true,
    childList: true,
    characterData: true,
    attributes: true,
    attributeOldValue: true,
  });
  root.addEventListener("scroll", ({ target }) => noteChange([target ?? root]), { capture: true, passive: true });
  for (const type of ["input", "change", "focusin"])
    root.addEventListener(type, ({ target }) => target && usedAt.set(target, ++uses), true);
  root.addEventListener(
    "load",
    ({ target }) => target instanceof HTMLLinkElement && restyle(document.documentElement),
    true,
  );
  restyle(root instanceof ShadowRoot ? root.host : document.documentElement);
}

export const currentGeneration = () => generation;

/**
 * Whether the element was put into the document after `since`.
 * @type {(el: Element, since: number) => boolean}
 */
export const isNewer = (el, since) => lineage(el).some((node) => (addedIn.get(node) ?? 0) > since);

export const currentUse = () => uses;

/** @type {(field: Element, since: number) => boolean} */
export const wasUsed = (field, since) => (usedAt.get(field) ?? 0) > since;

export function ignoreLatest() {
  for (const target of latest) animated.add(target);
}

/** @returns {Promise<void>} */
export const nextChange = () => new Promise((wake) => (waiting = [...waiting.slice(-3), wake]));
