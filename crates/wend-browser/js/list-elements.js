// Elements as markup has them: tags, attributes and boxes. Snapshots need none of this.
import { attributesOf } from "./attributes.js";
import { queryEverywhere } from "./document-scan.js";
import { attr, attributeNames, boxOf, cut, isVisible, lineage, matches, tagOf, tidy } from "./dom.js";
import { identify, labelOf } from "./registry.js";
import { controlRole } from "./roles.js";
import { visibleText } from "./traverse.js";

const KEPT_OUT = /^data-(wend|browser-use)-exclude(-|$)/;
/** A page with more elements is plainly not blank, and its text is not counted. */
const MAX_COUNTED = 2000;

/** @param {Element} el */
const isKeptOut = (el) =>
  lineage(el).some((one) => attributeNames(one).some((name) => KEPT_OUT.test(name) && attr(one, name) === "true"));

/**
 * The first `limit` matches of a selector, and how many there are. `null` if it is no selector.
 * @param {Args["listElements"]} args
 */
export function listElements({ selector, attributes, limit, onlyShown }) {
  try {
    matches(document.documentElement, selector);
  } catch {
    return null;
  }
  const all = queryEverywhere(selector).filter((el) => (!onlyShown || isVisible(el)) && !isKeptOut(el));
  const elements = all.slice(0, limit).map((el) => {
    const { x, y, width, height } = boxOf(el);
    return {
      label: labelOf(identify(el, controlRole(el) || "element")),
      tag: tagOf(el),
      attributes: attributesOf(el, attributes),
      bounds: [x, y, width, height],
      text: isVisible(el) ? cut(tidy(visibleText(el)), 300) : "",
    };
  });
  return { total: all.length, elements };
}

/**
 * The name and value of each attribute that a selector may test. With an escape, it may spell any name.
 * @param {Args["attributesNamedIn"]} args
 */
export function attributesNamedIn({ selector }) {
  const words = new Set(selector.toLowerCase().split(/[^-\w\P{ASCII}]+/u));
  const isNamed = (/** @type {string} */ name) =>
    selector.includes("\\") || words.has(name.toLowerCase().replace(/.*:/, ""));
  return queryEverywhere("*").flatMap((el) =>
    attributeNames(el)
      .filter(isNamed)
      .map((name) => [name, attr(el, name) ?? ""]),
  );
}

/** Which document this is, how large, and how far it is scrolled. */
export function measurePage() {
  const elements = document.getElementsByTagName("*").length;
  const root = document.scrollingElement ?? document.documentElement;
  return {
    elements,
    textChars: elements > MAX_COUNTED ? null : (document.body?.innerText.trim().length ?? 0),
    url: location.href,
    title: document.title,
    scroll: [Math.round(scrollX), Math.round(scrollY)],
    viewport: [innerWidth, innerHeight],
    size: [root?.scrollWidth ?? 0, root?.scrollHeight ?? 0],
  };
}
