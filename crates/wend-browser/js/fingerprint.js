// What tells a control from its look-alikes. It rides on calls that are made anyway, so it must stay cheap.
import { attr, closest, cut, firstElement, lineage, matches, nextElement, previousElement } from "./dom.js";
import { queryAll, tagOf, textOf, tidy } from "./dom.js";
import { recordIn } from "./items.js";
import { elementOf, lookUp } from "./registry.js";
import { queryEverywhere } from "./document-scan.js";
/** @import { RegistryEntry } from "./registry.js" */

const SECTION_TITLE = "h1,h2,h3,h4,h5,h6,legend,caption,[role=heading]";
const PAGE_AREA = "nav,aside,dialog,[role=navigation],[role=complementary],[role=dialog],[role=alertdialog]";
const PAGE_EDGE = ":is(header,footer,[role=banner],[role=contentinfo]):not(:is(main,form,section,article) *)";
/** @type {Record<string, string>} */
const AREA_TAGS = {
  navigation: "nav",
  complementary: "aside",
  alertdialog: "dialog",
  banner: "header",
  contentinfo: "footer",
};
const TELLING_ATTRIBUTES = ["id", "class", "name", "data-testid", "href"];
const MAX_PEERS = 12;
const MAX_PLACE_DEPTH = 5;
const MAX_FORM_FIELDS = 40;
const MAX_CENSUS = 300;
/** In elements. Searching a larger page would slow an action noticeably. */
const LARGE_PAGE = 1500;

/** @param {Element} el */
const shortText = (el) => cut(tidy(textOf(el).slice(0, 400)), 80);

/**
 * This function never asks for the length, which would have a live list go through the whole document.
 * @type {(list: ArrayLike<Element>, most: number) => Element[]}
 */
function firstOf(list, most) {
  const first = [];
  while (first.length < most && list[first.length]) first.push(list[first.length]);
  return first;
}

/**
 * The element itself, or the heading that it does no more than wrap.
 * @type {(el: Element) => Element | undefined}
 */
function titleIn(el) {
  if (matches(el, SECTION_TITLE)) return el;
  const inner = firstElement(el);
  return inner && (!nextElement(inner) || tagOf(el) === "header") ? titleIn(inner) : undefined;
}

/** @param {Element} el */
function sectionOf(el) {
  let budget = 80;
  for (const up of lineage(el)) {
    // The other rows of a table or list hold no heading of this one.
    if (/^(tr|li|td|option)$/.test(tagOf(up))) continue;
    for (let before = previousElement(up); before && budget-- > 0; before = previousElement(before)) {
      const title = titleIn(before);
      if (title) return shortText(title);
    }
  }
  return "";
}

/** @param {Element} el */
function pageAreaOf(el) {
  const area = closest(el, `${PAGE_AREA},${PAGE_EDGE}`);
  const role = (area && attr(area, "role")) ?? "";
  if (Object.hasOwn(AREA_TAGS, role)) return AREA_TAGS[role];
  return role === "dialog" || !area ? role : tagOf(area);
}

/** @param {Element} el */
function tellingAttributes(el) {
  /** @type {Record<string, string>} */
  const attributes = {};
  // What a field holds is no part of it, but what a button or tick box sends is.
  const isFixed = matches(el, "button,[type=radio],[type=checkbox]");
  for (const name of isFixed ? [...TELLING_ATTRIBUTES, "value"] : TELLING_ATTRIBUTES) {
    const value = attr(el, name);
    // A query may hold a token.
    if (value) attributes[name] = cut(name === "href" ? value.split("?", 1)[0] : value, 200);
  }
  return attributes;
}

/**
 * The texts of its row, with those that the rows beside it share last.
 * @type {(el: Element, known: RegistryEntry) => string[]}
 */
function tellingTexts(el, { levels, texts }) {
  const item = levels ? lineage(el, levels + 1)[levels] : undefined;
  const beside = item ? [previousElement(item), nextElement(item)].flatMap((row) => (row ? [textOf(row)] : [])) : [];
  const isShared = (/** @type {string} */ text) => Number(beside.some((row) => row.includes(text)));
  return [...texts].sort((a, b) => isShared(a) - isShared(b));
}

/**
 * `alone` adds what takes a look at the rest of the page.
 * @type {(el: Element, known: RegistryEntry, alone?: boolean) => object}
 */
export function fingerprintOf(el, known, alone = true) {
  const [tag, form] = [tagOf(el), closest(el, "form")];
  const fields =
    form && firstOf(queryAll(form, ":is(input:not([type=hidden]),select,textarea)[name]"), MAX_FORM_FIELDS);
  return {
    role: known.role,
    name: cut(known.name, 200),
    tag,
    attributes: tellingAttributes(el),
    area: pageAreaOf(el),
    form: fields ? [...new Set(fields.map((field) => attr(field, "name")))] : null,
    section: sectionOf(el),
    record: tellingTexts(el, known),
    ...(alone && siblingTexts(el, known, form)),
  };
}

/** @type {(el: Element, known: RegistryEntry, form: Element | undefined) => object} */
function siblingTexts(el, known, form) {
  const tag = tagOf(el);
  /** @type {(one: Element) => string} */
  const wordsOf = (one) => {
    if (!/^(input|select|textarea)$/.test(tag)) return shortText(one) || (attr(one, "aria-label") ?? "");
    if (matches(one, "[type=submit],[type=button]")) return attr(one, "value") ?? "";
    const label = closest(one, "label") ?? previousElement(one);
    return attr(one, "aria-label") ?? (label ? shortText(label) : (attr(one, "placeholder") ?? ""));
  };
  const own = wordsOf(el);
  // Any other tag may be that of a container, whose text is the whole page's.
  const isLike = (/** @type {Element} */ one) =>
    /^(a|button|input|select|textarea|option)$/.test(tag) ||
    (attr(one, "class") === attr(el, "class") && Boolean(firstElement(one)) === Boolean(firstElement(el)));
  /** @type {(root: Element, most: number) => Element[]} */
  const likeIn = (root, most) => firstOf(Element.prototype.getElementsByTagName.call(root, tag), most).filter(isLike);
  const like = likeIn(document.documentElement, MAX_CENSUS);
  const around = form ?? lineage(el, 1 + (known.levels || 3)).at(-1) ?? el;
  // A link in a row is as likely to be someone's name as a command.
  const peers = tag === "a" && known.levels ? [] : likeIn(around, MAX_PEERS);
  return {
    peers: matches(el, "select,textarea,input:not([type=submit],[type=button])")
      ? []
      : [...new Set(peers.map(wordsOf))].filter((words) => words && words !== own),
    is_on_large_page: Boolean(document.getElementsByTagName("*")[LARGE_PAGE]),
    around: known.levels || form ? [] : closestTexts(el, known.name),
    has_namesake: known.twinned || (own !== "" && like.some((one) => one !== el && wordsOf(one) === own)),
  };
}

/** @type {(el: Element, name: string) => string[]} */
function closestTexts(el, name) {
  for (const up of lineage(el, 4).slice(1)) {
    const texts = matches(up, "body,html,main") ? [] : recordIn(up, name);
    if (texts.length) return texts;
  }
  return [];
}

/** @param {Args["fingerprint"]} args */
export function fingerprint({ id }) {
  const el = elementOf(id);
  const { known } = /** @type {{ known: RegistryEntry }} */ (lookUp(id));
  return { ...fingerprintOf(el, known), place: known.name ? "" : placeSelector(el) };
}

/**
 * The way down to `el` from the nearest ancestor whose id has no digit, or from the body. A long way would not last.
 * @param {Element} el
 */
function placeSelector(el) {
  const steps = [];
  for (const one of lineage(el, MAX_PLACE_DEPTH)) {
    const id = attr(one, "id") ?? "";
    if (/^[a-z][a-z_-]*$/i.test(id) || tagOf(one) === "body")
      return [id && tagOf(one) !== "body" ? `#${id}` : "body", ...steps].join(" > ");
    let number = 1;
    for (let other = previousElement(one); other; other = previousElement(other))
      if (tagOf(other) === tagOf(one)) number++;
    steps.unshift(`${CSS.escape(tagOf(one))}:nth-of-type(${number})`);
  }
  return "";
}

export const sectionTitles = () => queryEverywhere(SECTION_TITLE).map(shortText);
