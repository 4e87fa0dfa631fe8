// Rows, list items and cards: which record a control belongs to.
import { attr, attributeNames, eachChild, encloses, firstElement, lineage, matches } from "./dom.js";
import { nextElement, parentOf, perCall, perElement, previousElement, query, queryAll } from "./dom.js";
import { tagOf, textOf, tidy } from "./dom.js";
import { accessibleName } from "./names.js";
import { isSecret } from "./secrets.js";

const MARKED_ITEM = "tr,li,article,[role=row],[role=listitem],[role=article]";
/** Text that changes while the record stays the same. */
const isUnstable = (/** @type {Element} */ el) =>
  /^(button|select|textarea|script|style|time)$/.test(tagOf(el)) ||
  /^(button|combobox|alert|menu)$/.test(attr(el, "role") ?? "") ||
  attr(el, "contenteditable") !== null;
const TIME_OR_PROGRESS = /^\d+:\d\d(:\d\d)?$|^\d+ ?(s|secs?|seconds?|mins?|minutes?|%)( ago| left)?$/;
const AMOUNT = /^([A-Z]{3} ?)?[\d,. ]*\d[.,]\d\d( ?\p{L}{1,3})?$/u;
/** What changes in the first line of a block while the block stays about the same thing. */
const COUNTS = /^(status|state|total|count|score)\b.*|(?<![#\w:.-])(\d{1,2}|[\d,]*\d\.\d\d?)(?![\w:.-])/gi;
const HEADING_COUNTS = /\(\d+\)|: *\d+$/g;
const HOLDS_VALUE =
  "select,textarea,[role=combobox],[contenteditable],input:not([type=checkbox],[type=radio],[type=button],[type=submit])";
const MAX_TEXTS = 12;
const MAX_LEVELS = 10;

/** @param {Element} el */
export function shapeOf(el) {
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
export function textsOf(item) {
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
      if (tells && !TIME_OR_PROGRESS.test(text) && !AMOUNT.test(text)) texts.push(text);
    };
    eachChild(item, gather);
    return texts;
  });
}

/**
 * What the item says besides the control's own name.
 * @type {(item: Element, name: string) => string[]}
 */
export const recordIn = (item, name) => without(name, textsOf(item));

/** @type {(name: string, texts: string[]) => string[]} */
export const without = (name, texts) => texts.filter((text) => !name.includes(text) || text.length < 3);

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

/** @type {(el: Element) => Record<string, string>} */
const namesByRole = perElement(() => ({}));

/** @type {(el: Element, role: string) => string} */
const nameOnce = (el, role) => (namesByRole(el)[role] ??= accessibleName(el, role));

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
    other.text === text && nameOnce(other.el, role) === nameOnce(el, role);
  return samples.get(tag)?.some(isTwin) ?? false;
}

/**
 * All that an item shows, with its figures, buttons and pictures, and the key that its markup may give it.
 * The values of its `fields` are among the `texts`.
 * @type {(item: Element) => { texts: string[], fields: Element[] }}
 */
export const contentsOf = perElement((item) => {
  /** @type {string[]} */
  const texts = [];
  /** @type {Element[]} */
  const fields = [];
  let budget = 120;
  /** @param {Node} node */
  const gather = (node) => {
    if (budget-- <= 0) return;
    if (node instanceof Text) return void texts.push(tidy(node.data.slice(0, 300)));
    if (!(node instanceof Element) || matches(node, "script,style,[role=alert],[role=menu],[role=listbox]")) return;
    if (matches(node, HOLDS_VALUE)) {
      fields.push(node);
      if ("value" in node && !isSecret(node)) texts.push(tidy(String(node.value).slice(0, 300)));
    } else if (tagOf(node) === "img") texts.push(tidy(attr(node, "alt")));
    else eachChild(node, gather);
  };
  eachChild(item, gather);
  const keys = attributeNames(item).filter((name) => /^(data-(?!test)([\w-]+-)?(id|key)|row-id)$/.test(name));
  return { texts: [...texts, ...keys.map((name) => attr(item, name) ?? "")].filter(Boolean), fields };
});

/** @type {(el: Element) => Record<string, { item: Element, levels: number } | null>} */
const itemsByRole = perElement(() => ({}));

/**
 * The innermost row or card around a control, even one that has no words, and how many levels up it is.
 * @type {(el: Element, role: string) => { item: Element, levels: number } | null}
 */
export function itemAround(el, role) {
  const known = itemsByRole(el);
  if (role in known) return known[role];
  for (let levels = 1, item = parentOf(el); item && levels < MAX_LEVELS; levels++, item = parentOf(item)) {
    if (isMarkedItem(item) || hasTwin(el, role, item)) return (known[role] = { item, levels });
  }
  return (known[role] = null);
}

/**
 * The items beside `item` that are built like it and whose telling texts pass the test.
 * @type {(item: Element, test: (texts: string[]) => boolean) => Element[]}
 */
export function neighboursWith(item, test) {
  const isLike = (/** @type {Element | null} */ other) =>
    other && test(textsOf(other)) && shapeOf(other) === shapeOf(item);
  return /** @type {Element[]} */ ([previousElement(item), nextElement(item)].filter(isLike));
}

/** @type {(a: string[], b: string[]) => boolean} */
export const areEqual = (a, b) => a.length === b.length && a.every((text, at) => text === b[at]);

/**
 * The first text of a block, the element that holds it, and whether that is a heading below the page's own.
 * @type {(block: Element) => { text: string, holder: Element, isHeading: boolean } | undefined}
 */
const leadOf = perElement((block) => {
  const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
  for (let left = 20; left > 0 && walker.nextNode(); left--) {
    const [text, holder] = [tidy(textOf(walker.currentNode).slice(0, 300)), parentOf(walker.currentNode)];
    if (!text || !holder || matches(holder, "script,style")) continue;
    return { text, holder, isHeading: matches(holder, "h2,h3,h4,h5,h6,:is(h2,h3,h4,h5,h6) *") };
  }
  return undefined;
});

/**
 * What the block around a control begins with, if the control is in no series: the title of a lone card or of a panel
 * of details. Counts are left out.
 * @type {(el: Element) => { title: string, isHeading: boolean, block: Element } | undefined}
 */
export function titleOf(el) {
  for (const block of lineage(el, 5).slice(1)) {
    if (matches(block, "body,nav,header,[role=toolbar],[role=tablist]")) return undefined;
    const lead = leadOf(block);
    if (!lead || encloses(el, lead.holder)) continue;
    if (matches(lead.holder, "h1,h1 *,button,button *,output,[role=status],[role=alert],[aria-live]")) return undefined;
    const counts = lead.isHeading ? HEADING_COUNTS : COUNTS;
    return { title: lead.text.replace(counts, ""), isHeading: lead.isHeading, block };
  }
  return undefined;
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
