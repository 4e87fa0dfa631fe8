// Text that CSS puts before and after an element, which is part of its name.
import { matches, perCall, rootOf, tagOf } from "./dom.js";
import { pseudoSelector, ruleCount } from "./style-sheets.js";

/** Reading more rules than this costs more than it can save. */
const MAX_RULES = 1500;
const FEW = 10;
/** Asking about one element takes as long as reading this many rules. */
const RULES_PER_ELEMENT = 2;

/**
 * Asking for the style of a pseudo-element is slow, so this rules out most elements by the selectors of the page.
 * @param {Element} el
 */
export function mayHavePseudo(el) {
  const known = perCall(mayHavePseudo, () => ({ asked: 0, selector: "" }));
  if (!known.selector) {
    if (++known.asked < FEW || known.asked * RULES_PER_ELEMENT < perCall(ruleCount, ruleCount)) return true;
    known.selector = pseudoSelector(MAX_RULES);
  }
  return known.selector === "*" || rootOf(el) !== document || tagOf(el).includes("-") || matches(el, known.selector);
}

/** @type {(el: Element, pseudo: string) => string} */
export function generated(el, pseudo) {
  const style = getComputedStyle(el, pseudo);
  const content = style.content;
  if (!content.includes('"') || content.startsWith("url") || style.display === "none" || style.visibility !== "visible")
    return "";
  // After a slash stands the text that replaces the content for those who cannot see it.
  const strings = content.replace(/^.*" \/ (?=")/, "").match(/"(?:[^"\\]|\\.)*"/g) ?? [];
  const text = strings
    .map((string) =>
      string
        .slice(1, -1)
        .replace(/\\[0-9a-f]{1,2} ?/g, " ")
        .replace(/\\(.)/g, "$1"),
    )
    .join("");
  return style.display === "inline" ? text : ` ${text} `;
}
