// What the document's style sheets say about all elements at once, which saves asking about each.
// A script can change a sheet unnoticed, so nothing here outlasts a call.
import { matches } from "./dom.js";

/** Values that can differ between two elements which the same rules match. An escape could spell one of them. */
export const VARIES = /attr\(|sibling-|random|[\d.]cq|\\/i;
/** Declarations that have no bearing on what `ComputedStyle` holds. */
const BESIDE_THE_POINT =
  /\b(?<!-)(margin-(top|bottom)|(padding|border|outline|text-decoration|list-style)[a-z-]*|(m..-)?(width|height)|font-(weight|style)|box-shadow|clear|text-align|content): (?:"(?:[^"\\]|\\.)*"|[^;"])*;/g;
/** Testing every element against more selectors than this costs more than it saves. */
const MAX_SELECTORS = 200;

const allSheets = () => [...document.styleSheets, ...document.adoptedStyleSheets];

/**
 * Visits every style rule, and says whether that was all there is to know.
 * @type {(budget: number, visit: (rule: CSSStyleRule, inContainer: boolean) => boolean) => boolean}
 */
function everyRule(budget, visit) {
  /** @type {(rules: CSSRuleList, inContainer: boolean) => boolean} */
  const gather = (rules, inContainer) =>
    (budget -= rules.length) >= 0 &&
    [...rules].every((rule) => {
      if (rule instanceof CSSStyleRule) return rule.cssRules.length === 0 && visit(rule, inContainer);
      if (rule instanceof CSSImportRule) return rule.styleSheet !== null && gather(rule.styleSheet.cssRules, false);
      if (rule instanceof CSSConditionRule || rule instanceof CSSLayerBlockRule)
        return gather(rule.cssRules, inContainer || rule instanceof CSSContainerRule);
      return rule instanceof CSSPageRule || !(rule instanceof CSSGroupingRule || rule instanceof CSSNamespaceRule);
    });
  try {
    return allSheets().every((sheet) => gather(sheet.cssRules, false));
  } catch {
    // A sheet from another origin cannot be read.
    return false;
  }
}

/** How many rules there are at the least. */
export function ruleCount() {
  /** @type {(sheet: CSSStyleSheet) => number} */
  const countIn = ({ cssRules }) => {
    const first = cssRules[0];
    return cssRules.length + (first instanceof CSSImportRule && first.styleSheet ? countIn(first.styleSheet) : 0);
  };
  try {
    return allSheets().reduce((count, sheet) => count + countIn(sheet), 0);
  } catch {
    return Infinity;
  }
}

/**
 * A selector for all that has a `::before` or `::after`, or `*` if that is unclear.
 * @param {number} budget
 */
export function pseudoSelector(budget) {
  const selectors = ["q"];
  const isClear = everyRule(budget, ({ style, selectorText }) => {
    if (style.content)
      selectors.push(selectorText.replace(/(^|[\s,>+~])::(before|after)/g, "$1*").replace(/::(before|after)/g, ""));
    return true;
  });
  try {
    matches(document.documentElement, selectors.join());
    return isClear ? selectors.join() : "*";
  } catch {
    return "*";
  }
}

/**
 * Whether a selector tells elements apart by no more than the tags and classes of them and their ancestors.
 * @param {string} selector
 */
const goesByKind = (selector) =>
  !/[:[+~#&]/.test(selector.replace(/\\.|:(root|not|is|where|link|visited|any-link)(?![\w-])/g, " "));

/**
 * What sets elements apart from others of their tag, class and ancestry: those with the same mark look the same.
 * `undefined` if that is unclear, or would take reading more rules than `budget`.
 * @param {number} budget
 */
export function distinctions(budget) {
  /** @type {Set<string>[]} */
  const [selectors, unclear] = [new Set(), new Set()];
  const isClear = everyRule(budget, ({ selectorText, style: { cssText } }, inContainer) => {
    if (!inContainer && goesByKind(selectorText) && !VARIES.test(cssText)) return true;
    const declared = cssText.replace(BESIDE_THE_POINT, "");
    if (!declared.trim()) return true;
    const isPlainList = !/["(\\]/.test(selectorText);
    for (const selector of isPlainList ? selectorText.split(", ") : [selectorText]) {
      if (isPlainList && selector.includes("::")) continue;
      if (inContainer) unclear.add(selector);
      // Each part of a list has a weight of its own, so it matters which of them an element matches.
      else if (!goesByKind(selector)) (isPlainList || !selector.includes(",") ? selectors : unclear).add(selector);
    }
    return selectors.size + unclear.size <= MAX_SELECTORS && !VARIES.test(declared);
  });
  if (!isClear) return undefined;

  /** @type {Map<Element | null, string>} */
  const marks = new Map();
  [...selectors].forEach((selector, at) => {
    for (const el of document.querySelectorAll(selector)) marks.set(el, `${marks.get(el) ?? ""}${at},`);
  });
  const animated = document.getAnimations().map(({ effect }) => /** @type {KeyframeEffect} */ (effect).target);
  const unique = [...unclear].flatMap((selector) => [...document.querySelectorAll(selector)]);
  [...animated, ...unique].forEach((el, at) => marks.set(el, `${at}!`));
  return marks;
}
