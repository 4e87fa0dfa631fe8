// What kind of control an element is: by its markup, or failing that by its looks and listeners.
import { isClear } from "./computed-style.js";
import { scanned } from "./document-scan.js";
import { areaOf, attr, boxOf, firstElement, isRendered, isSliver, lineage, matches, nextElement } from "./dom.js";
import { parentOf, perCall, query, queryAll, tagOf, textOf } from "./dom.js";
import { CLICKS, DROPS, KEYS, WHEEL, hintsOf } from "./probe-hints.js";
/** @import { LayoutNode } from "./layout-node.js" */

/** @param {string} words */
const wordSet = (words) => new Set(words.split(" "));

export const FIELDS = wordSet(
  "textbox searchbox spinbutton combobox listbox slider date time color file checkbox radio switch",
);
export const NAMED_BY_CONTENT = wordSet(
  "button link checkbox radio switch option tab menuitem menuitemcheckbox menuitemradio treeitem",
);
export const TOGGLES = wordSet("checkbox radio switch menuitemcheckbox menuitemradio");
const ARIA_CONTROLS = new Set([
  ...NAMED_BY_CONTENT,
  ...wordSet("textbox searchbox spinbutton combobox listbox slider"),
]);

const MAX_HANDLE = 12;
const HOLDS_FOCUS = wordSet(
  "tabpanel tablist toolbar menu menubar tree treegrid grid table radiogroup dialog alertdialog main presentation none",
);

export const ANY_CONTROL =
  "a[href],button,input:not([type=hidden]),select,textarea,summary,[contenteditable]," +
  [...ARIA_CONTROLS].map((role) => `[role=${role}]`).join();

export const TELLING_TAGS = wordSet(
  "a button input select textarea summary option video audio canvas label iframe frame img dialog tr fieldset body progress meter",
);

/** @type {Record<string, string>} */
const INPUT_ROLES = {
  submit: "button",
  reset: "button",
  button: "button",
  image: "button",
  checkbox: "checkbox",
  radio: "radio",
  range: "slider",
  number: "spinbutton",
  search: "searchbox",
  date: "date",
  month: "date",
  week: "date",
  "datetime-local": "date",
  time: "time",
  color: "color",
  file: "file",
};

/** @param {Element} el */
export const explicitRole = (el) => attr(el, "role")?.trim().split(" ", 1)[0].toLowerCase() ?? "";

/** @type {(el: Element) => el is HTMLInputElement} */
export function isTextEntry(el) {
  if (el instanceof HTMLTextAreaElement) return true;
  return el instanceof HTMLInputElement && /^(text|search|email|url|tel|password|number)$/.test(el.type);
}

/** @param {Element} el */
export function isEditingHost(el) {
  if (el.editContext instanceof Object && !(el instanceof HTMLFormElement)) return true;
  const isEditable = el instanceof HTMLElement && el.isContentEditable === true;
  return isEditable && (el === document.body || !(/** @type {HTMLElement | null} */ (parentOf(el))?.isContentEditable));
}

/**
 * The role of a control that says what it is, or "".
 * @param {Element} el
 */
export function controlRole(el, tag = tagOf(el)) {
  const explicit = explicitRole(el);
  if (ARIA_CONTROLS.has(explicit)) return explicit;
  if (explicit.startsWith("doc-") && tag === "a") return "link";
  if (tag === "a" || tag === "area") return matches(el, ":any-link") ? "link" : "";
  if (tag === "button" || tag === "summary") return "button";
  if (el instanceof HTMLInputElement)
    return el.list && isTextEntry(el) ? "combobox" : (INPUT_ROLES[el.type] ?? "textbox");
  if (el instanceof HTMLSelectElement) return el.multiple || el.size > 1 ? "listbox" : "combobox";
  if (tag === "textarea" || isEditingHost(el)) return "textbox";
  return /^(option|video|audio|canvas)$/.test(tag) ? tag : "";
}

/**
 * Parents whose one listener serves their like children.
 * @type {WeakSet<LayoutNode>}
 */
const delegating = new WeakSet();

/**
 * The role of an element that says nothing of itself but behaves like a control, or "".
 * @type {(layout: LayoutNode, isPlain: boolean, insideControl: boolean) => string}
 */
export function behaviourRole(layout, isPlain, insideControl) {
  const role = seemingRole(layout, isPlain, insideControl);
  return role === "clickable" && isResizeHandle(layout) ? "" : role;
}

/** @type {typeof behaviourRole} */
function seemingRole(layout, isPlain, insideControl) {
  const { el, tag, parent } = layout;
  if (tag === "html" || tag === "body" || (tag === "label" && /** @type {HTMLLabelElement} */ (el).control)) return "";
  const hints = hintsOf(el, isPlain);
  // A framework's root listens for everything, on behalf of all that it holds.
  const isRoot = hints & KEYS && hints & WHEEL && hints & DROPS;
  if (insideControl) return hints & CLICKS && layout.box.right - layout.box.left < 48 ? "clickable" : "";
  const cursor = layout.computed.cursor;
  const isOwn = cursor !== "auto" && cursor !== parent?.computed.cursor;
  if ((!isPlain && attr(el, "draggable") === "true") || (isOwn && /grab|move/.test(cursor))) return "draggable";

  const listens = hints & CLICKS && !isRoot;
  const isServed = parent !== null && delegating.has(parent);
  const pointsAtSeries = isOwn && cursor === "pointer" && matches(el, "ul,ol,table,tbody");
  if (pointsAtSeries || ((listens || isServed) && cursor !== "pointer")) {
    const first = firstElement(el);
    const isWrapper = tag === "table" || tag === "tbody" || (isServed && tag === "thead");
    if (!query(el, ANY_CONTROL) && tag !== "tr" && first && (isWrapper || (!isServed && isSeries(first)))) {
      delegating.add(layout);
      return "";
    }
  }
  if (isOwn && cursor === "pointer") return "clickable";
  if (hints & DROPS && !isRoot && areaOf(layout.box) < 0.7 * innerWidth * innerHeight) return "dropzone";
  const isFocusable = !isPlain && takesFocus(el);
  if (!listens && !isServed && !isFocusable) return "";
  if (layout.pane) return "";
  if (tag === "tr" && listens) return "clickable";
  // A listener on something large is there for what is inside it.
  const isSmall = areaOf(layout.box) < 0.3 * innerWidth * innerHeight && textOf(el).length < 400;
  return isSmall && ![...queryAll(el, ANY_CONTROL)].some(isRendered) ? "clickable" : "";
}

/**
 * Whether Tab stops at an element for its own sake, and not to scroll it or to reach the controls that it holds.
 * @param {Element} el
 */
export const takesFocus = (el) => Number(attr(el, "tabindex") ?? -1) >= 0 && !HOLDS_FOCUS.has(explicitRole(el));

/**
 * The edge of a column or a pane, or the thumb of a drawn scroll bar. One that the page has named is meant to be used.
 * @param {LayoutNode} layout
 */
function isResizeHandle(layout) {
  const { el, computed } = layout;
  const { left, top, right, bottom } = layout.box;
  const hasCursor = computed.cursor.endsWith("-resize");
  if (!hasCursor && !isSliver(layout.box, MAX_HANDLE)) return false;
  if (textOf(el).trim() || matches(el, "[aria-label],[aria-labelledby],[title]")) return false;
  if (hasCursor || /resiz|scroll-?bar/i.test(attr(el, "class") ?? "")) return true;
  // Some show their cursor only under the pointer, and until then are an empty upright strip.
  const isStrip = el instanceof HTMLElement && !firstElement(el) && bottom - top > 2 * (right - left);
  return isStrip && computed.cursor !== "pointer" && isClear(layout.style.backgroundColor);
}

/**
 * Whether `first` is followed by at least one more of its kind, each with text of its own.
 * @param {Element} first
 */
function isSeries(first) {
  const second = nextElement(first);
  if (!second || tagOf(second) !== tagOf(first) || !textOf(first).trim()) return false;
  const kind = (/** @type {Element} */ el) => attr(el, "class")?.trim().split(/\s/)[0];
  return tagOf(first) === "li" || kind(first) === kind(second);
}

/**
 * Code editors take keys through a hidden field and draw the text themselves. This maps the visible surface of each
 * to its field.
 * @returns {Map<Element, Element>}
 */
export function editorSurfaces() {
  return perCall(editorSurfaces, () => {
    const fields = [...scanned().textHosts].filter((el) =>
      matches(el, "textarea:not([readonly],[aria-hidden=true]),div[role=textbox]:empty"),
    );
    return new Map(
      fields.filter(isHiddenInput).flatMap((field) => surfaceAround(field).map((surface) => [surface, field])),
    );
  });
}

/** @param {Element} field */
function isHiddenInput(field) {
  if (!isRendered(field) || (field instanceof HTMLElement && field.isContentEditable)) return false;
  const { position, opacity, zIndex } = getComputedStyle(field);
  const isTiny = [field, parentOf(field) ?? field].some((el) => isSliver(boxOf(el), 4));
  return position === "absolute" && (isTiny || opacity === "0" || +zIndex < 0);
}

/** @param {Element} field */
function surfaceAround(field) {
  const surface = lineage(field)
    .slice(1, 4)
    .find((el) => !isSliver(boxOf(el), 15));
  const showsCaret =
    surface && [...queryAll(surface, "div")].slice(0, 400).some((el) => getComputedStyle(el).cursor === "text");
  return showsCaret ? [surface] : [];
}

/** @param {Element} field */
export const editorSurfaceOf = (field) => [...editorSurfaces()].find(([, other]) => other === field)?.[0];
