// Dropdowns that are built from ordinary elements: what they offer, and what they show as chosen.
import { queryEverywhere } from "./document-scan.js";
import { attr, closest, encloses, focused, fold, isRendered, isVisible, lineage, matches, queryAll } from "./dom.js";
import { referenced, tidy } from "./dom.js";
import { backingSelect } from "./names.js";
import { outline } from "./outline.js";
import { elementOf, identify, labelOf, lookUp } from "./registry.js";
import { controlRole, isTextEntry } from "./roles.js";
import { panesAround } from "./scroll.js";
import { isSecret } from "./secrets.js";
import { isChecked, isDisabled, isReadOnly } from "./state.js";
import { visibleText } from "./traverse.js";
/** @import { Entry } from "./outline.js" */

const OPTION_ROLES = /^(option|menuitem|menuitemradio|menuitemcheckbox|treeitem|radio)$/;
const POPUP = "[role=listbox],[role=menu],[role=tree]";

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
 * The options that the dropdown shows: those in the list that it names or holds, else what has appeared since it was
 * closed. With them come the field that filters them, and the pane that scrolls them.
 * @param {Args["dropdownOptions"]} args
 */
export function dropdownOptions({ id, opened }) {
  const el = lookUp(id)?.el;
  const isOption = (/** @type {Entry} */ entry) => OPTION_ROLES.test(entry.role) && entry.el !== el;
  const own = el ? [...popupsOf(el), el].filter(isRendered) : [];
  let options = own.flatMap((root) => outline(root, null, false).entries).filter(isOption);
  // Where the list is known, only its search field is still to be found, and that is close by.
  const scope = options.length ? surroundingsOf(options[0].el) : document.documentElement;
  const fresh = opened ? outline(scope, null, false).entries.filter((entry) => !seenClosed.has(entry.el)) : [];
  if (!options.length) options = fresh.filter(isOption);
  if (!options.length) options = plainOptions(fresh, el);

  const canType = (/** @type {Element | null} */ one) => one && isTextEntry(one) && !isReadOnly(one) && isRendered(one);
  const active = focused();
  const isItsOwn = active && own.some((part) => encloses(part, active) || popupsOf(active).includes(part));
  const belongs = isItsOwn || (active && opened && !seenClosed.has(active));
  const search = [belongs ? active : null, ...fresh.map((entry) => entry.el), el ?? null].find(canType);
  const [pane] = options.length
    ? panesAround(options[0].el).filter((one) => !el || one === el || !encloses(one, el))
    : [];
  const unique = [...new Map(options.map((entry) => [entry.el, entry])).values()];
  if (opened)
    lastShown = [
      ...unique.slice(0, 5).map((entry) => entry.el),
      ...(el && search && !encloses(el, search) && fresh.some((entry) => entry.el === search) ? [search] : []),
    ];
  return {
    options: unique.map((entry) => describeOption(entry, el)),
    search: search ? labelOf(identify(search, controlRole(search))) : null,
    pane: pane ? labelOf(identify(pane, "scrollable")) : null,
  };
}

/** @param {Element} option */
const surroundingsOf = (option) =>
  lineage(closest(option, POPUP) ?? option, 5).findLast((el) => !matches(el, "body,html")) ?? option;

/**
 * Options with no role: whatever can be clicked, or else whatever can be read, in what has appeared.
 * @type {(fresh: Entry[], dropdown: Element | undefined) => Entry[]}
 */
function plainOptions(fresh, dropdown) {
  const others = fresh.filter((entry) => entry.el !== dropdown);
  const clickable = others.filter((entry) => /^(clickable|link|button|checkbox)$/.test(entry.role));
  return clickable.length ? clickable : others.filter((entry) => entry.role === "text");
}

/** @type {(entry: Entry, dropdown: Element | undefined) => Results["dropdownOptions"]["options"][0]} */
function describeOption({ el, role, name, kind, inner }, dropdown) {
  // An option may carry a description under its title. Each of its lines is a name for it.
  const lines = el instanceof HTMLElement ? el.innerText.split("\n").map(tidy).filter(Boolean) : [];
  const label = kind === "behaves" ? name || visibleText(el) : name;
  return {
    element: labelOf(identify(el, role), label),
    names: [label, inner, lines.length > 1 ? lines[0] : ""].filter(Boolean),
    value: attr(el, "data-value") ?? attr(el, "value") ?? "",
    mark: markOf(el, dropdown),
    disabled: isDisabled(el),
  };
}

/**
 * What an option says of itself. Many lists mark the option under their cursor just as others mark a choice. In a
 * list that opens and takes one choice such a mark says nothing, and in one that takes several it leaves a doubt.
 * @type {(option: Element, dropdown: Element | undefined) => "chosen" | "doubtful" | "none"}
 */
function markOf(option, dropdown) {
  const ticked = isChecked(option) ?? (matches(option, "[data-state=checked]") || undefined);
  if (ticked !== undefined) return ticked ? "chosen" : "none";
  const list = closest(option, POPUP);
  if (!matches(option, ".checked,[aria-selected=true]")) return "none";
  const floats = lineage(option, 6).some((el) => /fixed|absolute/.test(getComputedStyle(el).position));
  const opener = "[role=combobox],[aria-expanded]:not([role=treeitem]),[aria-haspopup]";
  const opens = floats || (dropdown !== list && [dropdown, focused()].some((el) => el && matches(el, opener)));
  const pointers = option.id ? queryEverywhere(`[aria-activedescendant="${CSS.escape(option.id)}"]`) : [];
  const isUnderCursor =
    pointers.some((el) => opens || el !== list) ||
    (opens && matches(option, "[data-highlighted],[class*=highlighted],[class*=focused]"));
  const takesSeveral = list !== undefined && matches(list, "[aria-multiselectable=true]");
  if (!matches(option, ".checked") && (!list || (opens && !takesSeveral))) return "none";
  return !isUnderCursor ? "chosen" : takesSeveral ? "doubtful" : "none";
}

/**
 * The texts by which a dropdown shows its choice. The text that was typed to filter it counts only once its list has closed.
 * @param {Args["shownChoice"]} args
 */
export function shownChoice({ id, option }) {
  const picked = lookUp(option)?.el;
  const isOpen = picked !== undefined && isVisible(picked);
  const mark = picked && isOpen ? markOf(picked, lookUp(id)?.el) : "unseen";
  if (mark === "chosen") return { mark, open: true, inDialog: false, texts: [] };
  const el = elementOf(id);
  const open = attr(el, "aria-expanded") === "true" || lastShown.some((part) => part.isConnected && isVisible(part));
  const inDialog = closest(el, "dialog,[role=dialog],[role=alertdialog],[aria-modal=true],[popover]") !== undefined;
  const select = backingSelect(el);
  if (select) return { mark, open, inDialog, texts: [...select.selectedOptions].map((one) => tidy(one.label)) };

  // The widget reaches as far up as it is the only field.
  const fields = queryEverywhere("input:not([type=hidden]),select,textarea,[role=combobox]").filter(isRendered);
  const isAlone = (/** @type {Element} */ wrapper) =>
    !matches(wrapper, "body,form") &&
    !fields.some((field) => encloses(wrapper, field) && !encloses(el, field) && !encloses(field, el));
  const widget = lineage(el).slice(0, 4).findLast(isAlone) ?? el;
  const list = isOpen ? (closest(picked, POPUP) ?? lineage(picked)[1]) : undefined;
  const entries = outline(widget, null, false).entries.filter(
    (entry) => !list || !encloses(list, entry.el) || encloses(list, el),
  );
  const texts = entries.flatMap((entry) =>
    entry.el === picked || OPTION_ROLES.test(entry.role) ? [] : [entry.name, entry.inner],
  );
  const inputs = [...new Set([el, ...queryAll(widget, "input")])].filter(isTextEntry).filter((one) => !isSecret(one));
  const typed = inputs.map((input) => input.value).filter(Boolean);
  const shown = [...texts, ...(isOpen ? [] : typed)].filter((text) => fold(text));
  return { mark, open, inDialog, search: isOpen ? typed[0] : undefined, texts: shown };
}
