// Accessible names as Chromium computes them, and the label that a person would read where there is none.
import { NAMING, markupOf } from "./computed-style.js";
import { attr, boxOf, cut, eachChild, encloses, isRendered, isSliver, lineage, matches } from "./dom.js";
import { nextSibling, parentOf, perCall, previousElement, previousSibling, query, queryAll } from "./dom.js";
import { referenced, rootOf, tagOf, textOf, tidy } from "./dom.js";
import { columnsOf } from "./grid.js";
import { hintedAliases, hintedName } from "./hinted-names.js";
import { generated, mayHavePseudo } from "./pseudo.js";
import { FIELDS, NAMED_BY_CONTENT, isTextEntry } from "./roles.js";
import { isSecret } from "./secrets.js";
import { isChecked } from "./state.js";
import { visibleText } from "./traverse.js";

const MAX_NAME = 200;
const LABELABLE = new Set(["input", "select", "textarea", "button", "meter", "output", "progress"]);
const SELF_NAMED = new Set(["input", "option", "fieldset", "img", "area"]);
/** Without attributes that say more, these only pass on their content. */
const MERE_TEXT = new Set(["span", "div", "p", "code", "em", "strong", "b", "i"]);
/** Containers whose content is no part of the name of the item that holds them. */
const OPAQUE =
  "[role=menu],[role=group],[role=listbox],[role=tree],[role=dialog],[role=menuitem],[role=option],script,style,noscript,template";
/** @type {Record<string, string>} */
const DEFAULT_CAPTIONS = { submit: "Submit", reset: "Reset", image: "Submit" };

/**
 * `el.labels` scans the document for each control, so the labels of a root are gathered once.
 * @param {Element} el
 */
export function labelsOf(el) {
  if (!LABELABLE.has(tagOf(el)) && !tagOf(el).includes("-")) return [];
  const root = rootOf(el);
  const byControl = perCall(root, () => Map.groupBy(root.querySelectorAll("label"), (label) => label.control));
  return byControl.get(/** @type {HTMLElement} */ (el)) ?? [];
}

/** @type {(el: Element, role: string) => string} */
export function accessibleName(el, role) {
  /** @type {(sources: Element[], evenHidden: boolean) => string} */
  const textFrom = (sources, evenHidden) =>
    sources.length
      ? tidy(sources.map((source) => contribution(source, el, evenHidden && !isRendered(source), true)).join(" "))
      : "";
  const name =
    textFrom(referenced(el, "aria-labelledby"), true) ||
    tidy(attr(el, "aria-label")) ||
    textFrom(labelsOf(el), false) ||
    tidy(nativeName(el)) ||
    (NAMED_BY_CONTENT.has(role) ? tidy(contentOf(el, el, false)) : "") ||
    tidy(attr(el, "title") || attr(el, "placeholder") || attr(el, "aria-placeholder"));
  return cut(name, MAX_NAME);
}

/** @param {Element} el */
function nativeName(el) {
  if (el instanceof SVGElement) return query(el, ":scope > title")?.textContent;
  if (!SELF_NAMED.has(tagOf(el))) return "";
  if (el instanceof HTMLInputElement) {
    if (el.type === "image") return el.alt || attr(el, "value") || el.title || DEFAULT_CAPTIONS.image;
    return matches(el, "[type=submit],[type=reset],[type=button]")
      ? (attr(el, "value") ?? DEFAULT_CAPTIONS[el.type])
      : "";
  }
  if (el instanceof HTMLOptionElement) return el.label;
  const caption = el instanceof HTMLFieldSetElement ? query(el, ":scope > legend") : null;
  return caption ? contentOf(caption, el, false) : attr(el, "alt");
}

/**
 * What `el` adds to the name of `subject`.
 * @type {(el: Element, subject: Element, evenHidden: boolean, isSource?: boolean) => string}
 */
function contribution(el, subject, evenHidden, isSource = false) {
  const isMereText = MERE_TEXT.has(tagOf(el)) && !(markupOf(el) & NAMING);
  const isLeftOut = () => matches(el, OPAQUE) || (!evenHidden && attr(el, "aria-hidden") === "true");
  if (!isSource && (el === subject || (!isMereText && isLeftOut()))) return "";
  const { display, visibility } = getComputedStyle(el);
  if (!evenHidden && display === "none") return "";
  const isShown = evenHidden || visibility === "visible";
  const isInline = (display === "inline" || display === "contents") && !tagOf(el).endsWith("br");
  const spaced = (/** @type {string} */ text) => (isInline ? text : ` ${text} `);
  if (isMereText) return spaced(contentOf(el, subject, evenHidden, isShown));
  if (el !== subject && isShown) {
    if (el instanceof HTMLSelectElement) return ` ${el.selectedOptions[0]?.label ?? ""} `;
    if (isTextEntry(el)) return isSecret(el) ? "" : ` ${el.value} `;
  }
  const sources = isSource ? [] : referenced(el, "aria-labelledby");
  const own = tidy(sources.map(textOf).join(" ")) || tidy(attr(el, "aria-label")) || nativeName(el);
  if (own) return isShown ? ` ${own} ` : "";
  const content = contentOf(el, subject, evenHidden, isShown);
  const takesTitle = !content.trim() && isShown && (isSource || matches(el, "img:not([alt]),svg,a[href],[role=img]"));
  return spaced(takesTitle ? ` ${attr(el, "title") ?? ""} ` : content);
}

/** @type {(el: Element, subject: Element, evenHidden: boolean, isShown?: boolean) => string} */
function contentOf(el, subject, evenHidden, isShown = true) {
  const mayGenerate = mayHavePseudo(el);
  let text = mayGenerate ? generated(el, "::before") : "";
  eachChild(el, (child) => {
    if (text.length > 20 * MAX_NAME) return;
    if (child instanceof Element) text += contribution(child, subject, evenHidden);
    else if (child instanceof Text && isShown) text += child.data;
  });
  return mayGenerate ? text + generated(el, "::after") : text;
}

/**
 * The name that wend shows and matches.
 * @type {(el: Element, role: string) => string}
 */
export function nameOf(el, role) {
  // A dropdown drawn in place of a hidden <select> is often named after its own value; the label is the select's.
  const backing = role === "combobox" ? backingSelect(el) : undefined;
  const name =
    (backing && accessibleName(backing, role)) ||
    (role === "combobox" && labelWithoutValue(el)) ||
    accessibleName(el, role);
  if (name) return name;
  const ownText = () =>
    role === "combobox" && !matches(el, "select,input") ? cut(tidy(contentOf(el, el, false)), 80) : "";
  return (FIELDS.has(role) && labelBeside(backing ?? el, role)) || ownText() || hintedName(el);
}

/**
 * The further names that a control answers to, beside the `name` that is shown.
 * @type {(el: Element, role: string, name: string) => string[]}
 */
export function aliasesOf(el, role, name) {
  if (role === "combobox" && attr(el, "aria-labelledby") && labelWithoutValue(el)) return [accessibleName(el, role)];
  const isNameless = matches(el, "select,textarea") || !textOf(el).trim();
  return isNameless && name === hintedName(el) && !accessibleName(el, role) ? hintedAliases(el) : [];
}

/**
 * A dropdown that is labelled by its label and by itself would get another name with each choice.
 * @param {Element} el
 */
function labelWithoutValue(el) {
  const sources = referenced(el, "aria-labelledby");
  const others = sources.filter((source) => !encloses(el, source));
  const texts = others.length < sources.length ? others.map((other) => contribution(other, el, true, true)) : [];
  return cut(tidy(texts.join(" ")), MAX_NAME);
}

/**
 * The hidden <select> that a scripted dropdown stands in for.
 * @param {Element} el
 */
export function backingSelect(el) {
  if (el instanceof HTMLSelectElement) return undefined;
  const neighbours = [query(el, ":scope > select"), ...lineage(el).slice(0, 4).map(previousElement)];
  const select = neighbours.find((other) => other instanceof HTMLSelectElement);
  return select && (!isRendered(select) || isSliver(boxOf(select), 2)) ? select : undefined;
}

/**
 * The text just before a field, or just after a tick box, with no other control in between.
 * @type {(el: Element, role: string) => string}
 */
export function labelBeside(el, role) {
  const isTickBox = role === "checkbox" || role === "radio" || role === "switch";
  const caption = captionOf(el);
  if (caption) return caption;
  for (const level of lineage(el).slice(0, 4)) {
    for (const step of isTickBox ? [nextSibling, previousSibling] : [previousSibling]) {
      for (let node = step(level); node; node = step(node)) {
        if (node instanceof Element && isDivider(node)) return "";
        if (node instanceof HTMLTableElement && node.rows.length > 1) return "";
        if (node instanceof Element && holdsControl(node)) return columnHeader(el);
        if (node instanceof Element && !isTickBox && isRowOfLinks(node)) return columnHeader(el);
        const text = node instanceof Element ? visibleText(node) : node instanceof Text ? tidy(node.data) : "";
        // Numbers that are hidden from screen readers are an ornament, such as the line numbers of an editor.
        const isOrnament = node instanceof Element && attr(node, "aria-hidden") === "true";
        if ((isOrnament ? /\p{L}/u : /[\p{L}\p{N}]/u).test(text)) return text.length <= 80 ? text : "";
      }
    }
    if (matches(parentOf(level) ?? level, "body,table,tbody")) break;
  }
  return columnHeader(el);
}

/**
 * The text after a field, in a form whose every wrapper begins with its field.
 * @param {Element} el
 */
function captionOf(el) {
  const wrapper = parentOf(el);
  const isLike = (/** @type {Element | null} */ other) =>
    other && wrapper && attr(other, "class") === attr(wrapper, "class") && query(other, ":scope > input:first-child");
  const isOneOfMany =
    wrapper && tagOf(wrapper) === "div" && [previousElement(wrapper), wrapper.nextElementSibling].some(isLike);
  const after = isOneOfMany && matches(el, "input:first-child:nth-last-child(2)") ? el.nextElementSibling : null;
  if (!wrapper || !after || holdsControl(after) || tidy(textOf(wrapper)) !== tidy(textOf(after))) return "";
  const text = visibleText(after);
  return text.length <= 40 ? text : "";
}

/** @param {Element} el */
const isDivider = (el) =>
  matches(el, "hr,[role=separator]") || (!textOf(el).trim() && boxOf(el).height <= 2 && boxOf(el).width > 100);

/**
 * Several links with no words between them are a menu, and label nothing.
 * @param {Element} el
 */
const isRowOfLinks = (el) =>
  queryAll(el, "a[href]").length > 1 && !/[\p{L}\p{N}]/u.test(visibleText(el, null, (own) => matches(own, "a[href]")));

/** @param {Element} el */
function holdsControl(el) {
  const selector =
    "input:not([type=hidden]),select,textarea,button:not(label *),[role=combobox],[role=textbox],[role=menu]";
  return (matches(el, selector) ? [el] : [...queryAll(el, selector)]).some(isRendered);
}

/** @param {Element} el */
function columnHeader(el) {
  const cell = el.closest("td");
  const [row, top] = [cell?.parentElement, cell?.closest("table")?.rows[0]];
  const header = cell && row && top ? columnsOf(top)[columnsOf(row).indexOf(cell)] : undefined;
  return header && tagOf(header) === "th" ? cut(visibleText(header), 80) : "";
}

/**
 * A cell's text; for one that holds only an icon or a tick box with no purpose but to show a state, what that says.
 * @param {Element | undefined} cell
 */
export function cellText(cell) {
  if (!cell) return "";
  const text = visibleText(cell);
  if (text) return text;
  const mark = query(cell, "img[alt],[role=img],input[type=checkbox]:checked");
  return !mark || !isRendered(mark) ? "" : isChecked(mark) ? "true" : accessibleName(mark, "image");
}
