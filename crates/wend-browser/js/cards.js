// What a card holds, and which like blocks of a page are its list of cards.
import { addressOf } from "./addresses.js";
import { queryEverywhere } from "./document-scan.js";
import { attr, attributeNames, closest, cut, encloses, isRendered, lineage, matches } from "./dom.js";
import { parentOf, perElement, query, tagOf, textOf, tidy } from "./dom.js";
import { HEADING } from "./tables.js";
import { gapAfter, traverse } from "./traverse.js";

/**
 * One text, link or picture of a card. Pieces of different cards are of one `kind` if they stand in the same place.
 * @typedef {{ name: string, kind: string, value: string }} Piece
 */

const FURNITURE =
  "nav,aside,table,select,body > header,footer,[role=navigation],[role=menu],[role=tablist],[role=grid]";
const KEY = /^(data-(?!test)([\w-]+-)?(id|key)|row-id)$/;
/** Class names that say how a thing looks, and not what it is. */
const LOOKS =
  /^(base|block|body|bold|box|card|center|col|color|content|flex|grid|inner|item|large|left|light|main|medium|muted|right|row|semibold|small|text|truncate|underline|wrap|wrapper)$/;
/** A second list must have this share of the first one's text to be as likely meant. */
const RIVAL_SHARE = 0.5;

/** @param {Element} el */
const firstClass = (el) => attr(el, "class")?.trim().split(/\s/, 1)[0] ?? "";

/** @param {Element} el */
const stepOf = (el) => CSS.escape(tagOf(el)) + (firstClass(el) ? "." + CSS.escape(firstClass(el)) : "");

/**
 * What the markup calls the text of an element. `path` leads from that element up to the card.
 * @param {Element[]} path
 */
function nameIn(path) {
  if (path.some((el) => matches(el, HEADING))) return "title";
  for (const el of path.slice(0, 2)) {
    const words = (attr(el, "class") ?? "").split(/\s+/).map((name) => name.match(/(?:^|[-_])([a-z]{3,})$/)?.[1]);
    const word = attr(el, "itemprop") ?? words.find((own) => own && !LOOKS.test(own));
    if (word) return word;
    if (tagOf(el) === "time") return "time";
  }
  return "text";
}

/**
 * A card's texts, links and pictures, in reading order. Its buttons are left out.
 * @type {(card: Element) => Piece[]}
 */
export const piecesOf = perElement((card) => {
  /** @type {Piece[]} */
  const pieces = [];
  const pathOf = (/** @type {Element} */ el) => lineage(el).slice(0, lineage(el).indexOf(card));
  /** @type {(name: string, path: Element[], value: string) => void} */
  const add = (name, path, value) => {
    const isNew = name !== "url" || !pieces.some((piece) => piece.value === value);
    if (value && isNew) pieces.push({ name, kind: path.map(stepOf).join(" "), value });
  };
  let [run, holder] = ["", card];
  const flush = () => {
    add(nameIn(pathOf(holder)), pathOf(holder), tidy(run));
    run = "";
  };
  // Emphasis within a sentence is a part of it.
  const isPart = (/** @type {Element} */ el) => matches(el, "mark,:is(b,i,u,em,strong,sup,sub):not([class])");
  const gap = (/** @type {string} */ text) => (text === "\n" ? flush() : void (run += text));
  add("url", [], addressOf(card));
  traverse(card, null, {
    enter({ el, shown, gap: before }) {
      if (el !== card && matches(el, "button,[role=button],select,textarea")) return false;
      if (shown && matches(el, "a[href]")) add("url", pathOf(el), addressOf(el));
      if (el instanceof HTMLImageElement && !el.src.startsWith("data:")) add("image", pathOf(el), el.src);
      return gap(before) ?? true;
    },
    leave: (layout) => gap(gapAfter(layout)),
    text(text, _, { el }) {
      const own = pathOf(el).find((up) => !isPart(up)) ?? card;
      if (own !== holder && /\S/.test(text)) {
        flush();
        holder = own;
      }
      run += text;
    },
  });
  flush();
  return pieces;
});

/**
 * The keys in a card's markup, and the addresses of its links.
 * @param {Element} card
 */
export function marksOf(card) {
  const keys = attributeNames(card).filter((name) => KEY.test(name));
  const links = piecesOf(card).filter(({ name }) => name === "url");
  return [...keys.map((name) => attr(card, name) ?? ""), ...links.map(({ value }) => value)];
}

/** @param {Element[]} cards */
const sizeOf = (cards) => cards.reduce((sum, card) => sum + tidy(textOf(card)).length, 0);

/** The page's series of like blocks that each hold several things, by a selector for them. */
function seriesOfBlocks() {
  const blocks = queryEverywhere("body :is(li,article,a,div,section,figure,[role=listitem],[role=article])");
  const selectorOf = (/** @type {Element} */ el) => `${stepOf(parentOf(el) ?? el)} > ${stepOf(el)}`;
  const groups = Map.groupBy(
    blocks.filter((el) => el.childElementCount && isRendered(el)),
    selectorOf,
  );
  return [...groups].flatMap(([selector, cards]) => {
    const isSeries = cards.length > 1 && new Set(cards.map(parentOf)).size < cards.length;
    // The selector must find no other block, and no part of a card.
    const isApart = (/** @type {Element} */ card) => !closest(card, FURNITURE) && !query(card, `:scope ${selector}`);
    if (!isSeries || !cards.every(isApart)) return [];
    const isCard = (/** @type {Element} */ card) => piecesOf(card).filter(({ name }) => name !== "url").length > 1;
    return 2 * cards.filter(isCard).length > cards.length ? [{ selector, cards, size: sizeOf(cards) }] : [];
  });
}

/** The lists of cards that may be the page's main one, each with a selector, its length and its first text. */
export function findCards() {
  const all = seriesOfBlocks();
  /** @type {(outer: (typeof all)[0], inner: (typeof all)[0]) => boolean} */
  const holds = (outer, inner) => outer !== inner && outer.cards.some((card) => encloses(card, inner.cards[0]));
  const leads = (/** @type {Element} */ card) => piecesOf(card).some(({ name }) => name === "title" || name === "url");
  // The rows of a grid of cards are a series too, and so are the sections of a page.
  const onlyGroups = (/** @type {(typeof all)[0]} */ outer) =>
    all.some((inner) => holds(outer, inner) && inner.size > 0.6 * outer.size && inner.cards.every(leads));
  const lists = all.filter((list) => !onlyGroups(list));
  const outermost = lists.filter((list) => !lists.some((other) => holds(other, list))).sort((a, b) => b.size - a.size);
  return outermost
    .filter(({ size }) => size >= RIVAL_SHARE * outermost[0].size)
    .map(({ selector, cards }) => ({ selector, count: cards.length, sample: cut(tidy(textOf(cards[0])), 60) }));
}
