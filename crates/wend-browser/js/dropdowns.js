// Dropdowns that are built from ordinary elements: the options that they offer, and the state of their list.
import { OPTION_ROLES, POPUP, TICK_BOX, chipsOf, describeChip, floatsWithin, markOf, textsOf } from "./chosen.js";
import { attr, boxOf, closest, descendants, encloses, focused, isRendered, isSliver, isVisible } from "./dom.js";
import { lineage, matches, query, queryAll, referenced, textOf, tidy } from "./dom.js";
import { faceOf } from "./faces.js";
import { backingSelect } from "./names.js";
import { outline } from "./outline.js";
import { elementOf, identify, labelOf, lookUp } from "./registry.js";
import { FIELDS, controlRole, isTextEntry } from "./roles.js";
import { panesAround } from "./scroll.js";
import { isDisabled, isReadOnly } from "./state.js";
import { visibleText } from "./traverse.js";
/** @import { Entry } from "./outline.js" */

const MAX_EXPANDER = 40;

/** What could be seen before the dropdown was opened, and so is not among its options. */
let seenClosed = /** @type {WeakSet<Element>} */ (new WeakSet());

/**
 * Parts of the list that was last seen open.
 * @type {Element[]}
 */
let lastShown = [];

/** Notes what is visible while the dropdown is still closed. */
export function noteClosed() {
  const { entries } = outline(document.documentElement, null, false);
  seenClosed = new WeakSet(entries.map((entry) => entry.el));
}

/** @param {Element} el */
const popupsOf = (el) =>
  [el, ...queryAll(el, "[aria-controls],[aria-owns]")].flatMap((one) => [
    ...referenced(one, "aria-controls"),
    ...referenced(one, "aria-owns"),
  ]);

/**
 * Whether `el` is part of the closed dropdown. Some dropdowns give the chips of their choice the role of an option.
 * @type {(el: Element, dropdown: Element | undefined) => boolean}
 */
function isInFace(el, dropdown) {
  if (!dropdown || !matches(dropdown, "input,[role=combobox]")) return false;
  const face = faceOf(dropdown);
  if (!encloses(face, el) || floatsWithin(el, face)) return false;
  const list = closest(el, POPUP);
  const hasOnlyChoices = list && !query(list, "[role=option]:not([aria-selected=true])");
  return (
    !popupsOf(dropdown).some((popup) => encloses(popup, el) && !encloses(popup, dropdown)) &&
    Boolean(hasOnlyChoices || matches(dropdown, "input,[aria-expanded=false]"))
  );
}

/**
 * The options that the dropdown shows: those in the list that it names or holds, else what has appeared since it was
 * closed. With them come the field that filters them, and the pane that scrolls them. `under` is the option of a tree
 * or cascader whose children are wanted.
 * @param {Args["dropdownOptions"]} args
 */
export function dropdownOptions({ id, opened, under }) {
  const el = lookUp(id)?.el;
  const isOffered = (/** @type {Entry} */ entry) => entry.el !== el && !isInFace(entry.el, el);
  const isOption = (/** @type {Entry} */ entry) => OPTION_ROLES.test(entry.role) && isOffered(entry);
  const own = el ? [...popupsOf(el), el].filter(isRendered) : [];
  const listed = own.flatMap((root) => outline(root, null, false).entries);
  let options = listed.filter(isOption);
  if (!options.length && el && isGroup(el)) options = segmentsOf(listed);
  // Where the list is known, only its search field is still to be found, and that is close by.
  const scope = options.length && !under ? surroundingsOf(options[0].el) : document.documentElement;
  const fresh = opened ? outline(scope, null, false).entries.filter((entry) => !seenClosed.has(entry.el)) : [];
  if (!options.length || under) options = [...options, ...fresh.filter(isOption)];
  if (!options.length) options = plainOptions(fresh.filter(isOffered));
  options = withoutWrappers([...new Map(options.map((entry) => [entry.el, entry])).values()]);

  const canType = (/** @type {Element | null} */ one) =>
    one && isTextEntry(one) && !isReadOnly(one) && isRendered(one) && !matches(one, "[inputmode=none]");
  const active = focused();
  const isItsOwn = active && own.some((part) => encloses(part, active) || popupsOf(active).includes(part));
  const belongs = isItsOwn || (active && opened && !seenClosed.has(active));
  const search = [belongs ? active : null, ...fresh.map((entry) => entry.el), el ?? null].find(canType);
  const isInPopup = Boolean(
    el && search && !encloses(faceOf(el), search) && fresh.some((entry) => entry.el === search),
  );
  if (opened) lastShown = [...options.slice(0, 5).map((entry) => entry.el), ...(search && isInPopup ? [search] : [])];
  const parent = lookUp(under)?.el;
  if (parent) options = childrenOf(parent, options);
  const first = options[0]?.el;
  const [pane] = first ? panesAround(first).filter((one) => !el || one === el || !encloses(one, el)) : [];
  return {
    options: options.map((entry) => describeOption(entry, el)),
    search: search ? labelOf(identify(search, controlRole(search))) : null,
    pane: pane ? labelOf(identify(pane, "scrollable")) : null,
    multiple: takesSeveral(el, first),
  };
}

/** @param {Element} el */
const isGroup = (el) => !controlRole(el) && !matches(el, "[aria-haspopup],[aria-expanded]");

/**
 * The tick boxes, or the row of like buttons, that stand in a group as its options.
 * @param {Entry[]} entries
 */
function segmentsOf(entries) {
  const boxes = entries.filter((entry) => entry.role === "checkbox");
  const buttons = entries.filter(({ role, el }) => /^(button|tab|clickable)$/.test(role) && textOf(el).trim());
  const isSeries =
    buttons.length > 1 && buttons.every(({ el }) => lineage(el, 3).includes(lineage(buttons[0].el, 3).pop() ?? el));
  const hasField = entries.some(({ role }) => FIELDS.has(role));
  return boxes.length > 1
    ? boxes
    : isSeries && !hasField && !chipsOf(lineage(buttons[0].el, 2)[1]).some((chip) => chip.remover)
      ? buttons
      : [];
}

/** @param {Element} option */
const surroundingsOf = (option) =>
  lineage(closest(option, POPUP) ?? option, 5).findLast((el) => !matches(el, "body,html")) ?? option;

/** @type {(dropdown: Element | undefined, option: Element | undefined) => boolean} */
function takesSeveral(dropdown, option) {
  if (dropdown && (backingSelect(dropdown)?.multiple || query(dropdown, "select[multiple]"))) return true;
  if (!option) return false;
  return Boolean(
    closest(option, "[aria-multiselectable=true]") || matches(option, TICK_BOX) || query(option, TICK_BOX),
  );
}

/**
 * Options with no role: whatever can be clicked, or else whatever can be read, in what has appeared.
 * @param {Entry[]} fresh
 */
function plainOptions(fresh) {
  const clickable = fresh.filter((entry) => /^(clickable|link|button|checkbox)$/.test(entry.role));
  const worded = clickable.filter((entry) => entry.role !== "clickable" || textOf(entry.el).trim());
  return worded.length ? worded : fresh.filter((entry) => entry.role === "text");
}

/**
 * Of an option and one of the same name inside it, keeps the inner one.
 * @param {Entry[]} options
 */
const withoutWrappers = (options) =>
  options.filter(({ el, name, inner }, at) => {
    const next = options[at + 1];
    return !next || !encloses(el, next.el) || (Boolean(inner) && next.name !== name);
  });

/**
 * How far from the edge of the page the text of an option begins.
 * @param {Element} option
 */
function indentOf(option) {
  const text = document
    .createTreeWalker(option, NodeFilter.SHOW_TEXT, (node) =>
      /[\p{L}\p{N}]/u.test(textOf(node)) ? NodeFilter.FILTER_ACCEPT : NodeFilter.FILTER_SKIP,
    )
    .nextNode();
  const range = new Range();
  range.selectNodeContents(text ?? option);
  const { left, right } = range.getBoundingClientRect();
  return getComputedStyle(option).direction === "rtl" ? innerWidth - right : left;
}

/**
 * The children of a tree's node follow it, and are indented further. Those of a cascader's are in the next column.
 * @type {(parent: Element, options: Entry[]) => Entry[]}
 */
function childrenOf(parent, options) {
  const [own, indent] = [boxOf(parent), indentOf(parent)];
  const later = options.slice(options.findIndex((entry) => entry.el === parent) + 1);
  const isInColumn = (/** @type {Entry} */ { el }) =>
    boxOf(el).left < own.right - 12 && boxOf(el).right > own.left + 12;
  const end = later.findIndex((entry) => !isInColumn(entry) || indentOf(entry.el) <= indent + 4);
  const nested = later.slice(0, end < 0 ? undefined : end);
  const below = nested.length ? nested : later.filter((entry) => !isInColumn(entry));
  const first = below.length ? indentOf(below[0].el) : 0;
  return below.filter(({ el }) => Math.abs(indentOf(el) - first) <= 8);
}

/**
 * The arrow before the text of a tree's node. A click on the node itself would choose it.
 * @param {Element} option
 */
function expanderOf(option) {
  const row = closest(option, "[role=treeitem]") ?? (controlRole(option) ? undefined : lineage(option, 2).pop());
  const [line, indent] = [boxOf(option), indentOf(option)];
  const isRtl = getComputedStyle(option).direction === "rtl";
  return (row ? descendants(row) : []).find((el) => {
    const box = boxOf(el);
    const isBeforeText = (isRtl ? innerWidth - box.left : box.right) <= indent + 2 && box.top < line.top + MAX_EXPANDER;
    const isSmall = box.width <= MAX_EXPANDER && box.height <= MAX_EXPANDER && !isSliver(box, 4);
    const isArrow = matches(el, "button,svg,i,img,:has(svg,i,img)") || getComputedStyle(el).cursor === "pointer";
    return isBeforeText && isSmall && isArrow && !matches(el, `${TICK_BOX},:has(${TICK_BOX})`) && isVisible(el);
  });
}

/**
 * Whether an option has children, and what to click so that they show. An icon in it is taken for a sign of them.
 * @param {Args["branch"]} args
 * @returns {Results["branch"]}
 */
export function branch({ id }) {
  const option = elementOf(id);
  const node = closest(option, "[role=treeitem]") ?? option;
  if (attr(node, "aria-expanded") === "true") return "open";
  const expander = expanderOf(option);
  if (!expander && !matches(node, "[aria-expanded],[aria-haspopup],:has(svg,i,img)")) return "leaf";
  const el = expander ?? option;
  return { closed: labelOf(identify(el, controlRole(el) || "clickable"), visibleText(option).slice(0, 80)) };
}

/** @type {(entry: Entry, dropdown: Element | undefined) => Results["dropdownOptions"]["options"][0]} */
function describeOption({ el, role, name, kind, inner }, dropdown) {
  // An option may carry a description under its title. Each of its lines is a name for it.
  const lines = el instanceof HTMLElement ? el.innerText.split("\n").map(tidy).filter(Boolean) : [];
  // The name of an icon inside the option is no part of what a person reads there.
  const label = kind === "behaves" ? name || visibleText(el) : inner && name.includes(inner) ? inner : name;
  return {
    element: labelOf(identify(el, role), label),
    names: [...new Set([label, name, inner, lines.length > 1 ? lines[0] : ""].filter(Boolean))],
    value: attr(el, "data-value") ?? attr(el, "value") ?? "",
    mark: markOf(el, dropdown),
    disabled: isDisabled(el),
  };
}

/**
 * The element under the name that it has now. A dropdown may be named by its choice.
 * @param {Args["renamed"]} args
 */
export const renamed = ({ id }) => labelOf(identify(elementOf(id), lookUp(id)?.known.role ?? ""));

/**
 * How a dropdown shows its choice. The text that was typed to filter it counts only once its list has closed.
 * @param {Args["shownChoice"]} args
 */
export function shownChoice({ id, option }) {
  const picked = lookUp(option)?.el;
  const dropdown = lookUp(id)?.el;
  const isOpen =
    picked !== undefined &&
    (isVisible(picked) || (matches(picked, "input") && isRendered(picked))) &&
    !isInFace(picked, dropdown);
  const mark = picked && isOpen ? markOf(picked, dropdown) : "unseen";
  if (mark === "chosen") return { mark, open: true, inDialog: false, texts: [], chips: [] };
  const el = elementOf(id);
  const isShown = (/** @type {Element} */ part) => part.isConnected && isVisible(part) && !isInFace(part, el);
  const open = attr(el, "aria-expanded") === "true" || lastShown.some(isShown);
  const inDialog = closest(el, "dialog,[role=dialog],[role=alertdialog],[aria-modal=true],[popover]") !== undefined;
  const list = isOpen ? (closest(picked, POPUP) ?? lineage(picked)[1]) : undefined;
  const { texts, typed } = textsOf(el, list, (one) => !isInFace(one, el));
  const chips = matches(el, `${POPUP},[role=radiogroup],[role=group],fieldset`) ? [] : chipsOf(el).map(describeChip);
  const search = isOpen ? typed[0] : undefined;
  return { mark, open, inDialog, search, texts: isOpen ? texts : [...texts, ...typed], chips };
}
