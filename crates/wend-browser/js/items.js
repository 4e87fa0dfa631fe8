// Rows, list items and cards: which record a control belongs to.
import { attr, eachChild, firstElement, matches, nextElement, parentOf, perCall, perElement } from "./dom.js";
import { previousElement, query, queryAll, tagOf, textOf, tidy } from "./dom.js";
import { accessibleName } from "./names.js";

const MARKED_ITEM = "tr,li,article,[role=row],[role=listitem],[role=article]";
/** Text that changes while the record stays the same. */
const isUnstable = (/** @type {Element} */ el) =>
  /^(button|select|textarea|script|style|time)$/.test(tagOf(el)) ||
  /^(button|combobox|alert|menu)$/.test(attr(el, "role") ?? "") ||
  attr(el, "contenteditable") !== null;
const TIME_OR_PROGRESS = /^\d+:\d\d(:\d\d)?$|^\d+ ?(s|secs?|seconds?|mins?|minutes?|%)( ago| left)?$/;
const MAX_TEXTS = 12;
const MAX_LEVELS = 10;

/** @param {Element} el */
function shapeOf(el) {
  const first = firstElement(el);
  return `${tagOf(el)} ${attr(el, "class")?.trim().split(/\s/, 1)[0]} ${first && tagOf(first)}`;
}

/** A neighbour built like the element. */
const likeNeighbour = perElement((el) => {
  if (/^(td|th|tbody|body)$/.test(tagOf(el))) return undefined;
  return [nextElement(el), previousElement(el)].find((other) => other && shapeOf(other) === shapeOf(el)) ?? undefined;
});

const isMarkedItem = perElement((el) => matches(el, MARKED_ITEM));

/** @param {Element} el */
export function isItem(el) {
  if (!isMarkedItem(el)) return likeNeighbour(el) !== undefined;
  return tagOf(el) !== "tr" || query(el, "td") !== null;
}

/**
 * The texts that tell which record an item shows. Amounts and counters are left out; numbers like ids are not.
 * @type {(item: Element) => string[]}
 */
function textsOf(item) {
  return perCall(item, () => {
    /** @type {string[]} */
    const texts = [];
    let budget = 120;
    /** @param {Node} node */
    const gather = (node) => {
      if (texts.length >= MAX_TEXTS || budget-- <= 0) return;
      if (node instanceof Element) return void (isUnstable(node) || eachChild(node, gather));
      const text = node instanceof Text ? tidy(node.data.slice(0, 300)) : "";
      const tells = /\p{L}|^#?[\d-]{3,}$/u.test(text) || (texts.length === 0 && /^#?\d+$/.test(text));
      if (tells && !TIME_OR_PROGRESS.test(text)) texts.push(text);
    };
    eachChild(item, gather);
    return texts;
  });
}

/**
 * What the item says besides the control's own name.
 * @type {(item: Element, name: string) => string[]}
 */
export const recordIn = (item, name) => textsOf(item).filter((text) => !name.includes(text) || text.length < 3);

/**
 * The record that a control belongs to, and how many levels up its item is.
 * @type {(el: Element, role: string, name: string) => { levels: number, texts: string[] }}
 */
export function recordOf(el, role, name) {
  for (let levels = 1, item = parentOf(el); item && levels < MAX_LEVELS; levels++, item = parentOf(item)) {
    if (!isMarkedItem(item) && !hasTwin(el, role, item)) continue;
    const texts = recordIn(item, name);
    if (texts.length) return { levels, texts };
  }
  return { levels: 0, texts: [] };
}

/**
 * The first few elements of each tag in an item, with their texts.
 * @type {(item: Element) => Map<string, { el: Element, text: string }[]>}
 */
const samplesIn = perElement(() => new Map());

/**
 * Whether the neighbour of `item` has a control of the same name, which makes them cards and not parts of a form.
 * @type {(el: Element, role: string, item: Element) => boolean}
 */
function hasTwin(el, role, item) {
  const neighbour = likeNeighbour(item);
  if (!neighbour) return false;
  const [samples, tag, text] = [samplesIn(neighbour), tagOf(el), textOf(el)];
  if (!samples.has(tag)) {
    const first = Array.prototype.slice.call(queryAll(neighbour, CSS.escape(tag)), 0, 12);
    samples.set(
      tag,
      first.map((other) => ({ el: other, text: textOf(other) })),
    );
  }
  const isTwin = (/** @type {{ el: Element, text: string }} */ other) =>
    other.text === text && accessibleName(other.el, role) === accessibleName(el, role);
  return samples.get(tag)?.some(isTwin) ?? false;
}

/**
 * A record stays the same while text only comes or only goes, as with a badge or an error message.
 * @type {(a: string[], b: string[]) => boolean}
 */
export function isSameRecord(a, b) {
  const [fewer, more] = a.length <= b.length ? [a, b] : [b, a];
  if (fewer.length === 0) return more.length === 0;
  let found = 0;
  for (const text of more) if (text === fewer[found]) found++;
  return found === fewer.length;
}
