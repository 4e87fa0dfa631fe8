// The value and state of a control.
import { keepsAriaChecked } from "./changes.js";
import { attr, closest, cut, fold, matches, query, referenced, tidy } from "./dom.js";
import { drawnState } from "./drawn-state.js";
import { drawnText, editorOf } from "./editor-text.js";
import { TOGGLES, editorSurfaceOf, isEditingHost, isTextEntry } from "./roles.js";
import { isPassword, isSecret } from "./secrets.js";
import { visibleText } from "./traverse.js";

/** @typedef {{ value?: string, states?: string[], note?: string, options?: string[], total?: number, group?: boolean, record?: number, landmark?: boolean }} Detail */

const MAX_OPTIONS = 5;
const MAX_VALUE = 300;
const DISABLED = ":disabled,[aria-disabled=true],[aria-disabled=true] *";
const HAS_STATE = `${DISABLED},:checked,summary,[aria-checked],[aria-pressed],[aria-selected],[aria-expanded],[aria-current]`;
/** The roles that may show a state by their looks alone. */
const DRAWS_STATE = new Set([
  "clickable",
  "draggable",
  "row",
  "link",
  "button",
  "tab",
  "option",
  "menuitem",
  "treeitem",
]);
/** @type {Record<string, string>} */
const FORMATS = { month: "YYYY-MM", week: "YYYY-Www", "datetime-local": "YYYY-MM-DDThh:mm" };

/** @param {Element} el */
export const isDisabled = (el) => matches(el, DISABLED);

/** @param {Element} el */
export const isReadOnly = (el) =>
  matches(el, "input[readonly]:not([type=range]),textarea[readonly],[aria-readonly=true]");

/**
 * Whether it is ticked, or `undefined` if it is not that kind of control.
 * @type {(el: Element) => boolean | undefined}
 */
export function isChecked(el) {
  // A page that draws a switch from its own state may cancel the click, and so leave the input behind.
  if (matches(el, "input:is([type=checkbox],[type=radio])") && !keepsAriaChecked.has(el))
    return matches(el, ":checked");
  const state = attr(el, "aria-checked") ?? attr(el, "aria-pressed");
  if (state !== null) return state === "true";
  const inner = TOGGLES.has(attr(el, "role") ?? "") && query(el, "input");
  return inner ? isChecked(inner) : undefined;
}

/**
 * What a field holds, or `undefined` if it is no field.
 * @type {(el: Element) => string | undefined}
 */
export function valueOf(el) {
  if (el instanceof HTMLSelectElement) return [...el.selectedOptions].map((option) => tidy(option.label)).join(", ");
  if (el instanceof HTMLInputElement && el.type === "file")
    return [...(el.files ?? [])].map((file) => file.name).join(", ");
  const surface = el instanceof HTMLInputElement ? undefined : editorSurfaceOf(el);
  if (surface) return visibleText(surface);
  if (
    el instanceof HTMLTextAreaElement ||
    matches(el, "input:not([type=checkbox],[type=radio],[type=submit],[type=button],[type=reset],[type=image])")
  ) {
    return /** @type {HTMLInputElement} */ (el).value;
  }
  if (isEditingHost(el))
    return visibleText(
      el,
      null,
      (part) => part !== el && matches(part, "[aria-hidden=true],[contenteditable=false][class*=placeholder]"),
    );
  return attr(el, "aria-valuetext") ?? attr(el, "aria-valuenow") ?? undefined;
}

/**
 * How far a progress bar or a meter has got, or `undefined` for one that only spins.
 * @param {Element} el
 */
export function gaugeValue(el) {
  const now = attr(el, "aria-valuenow") ?? attr(el, "value");
  if (now === null || attr(el, "aria-valuetext")) return tidy(attr(el, "aria-valuetext")) || undefined;
  const [min, max] =
    el instanceof HTMLProgressElement || el instanceof HTMLMeterElement
      ? [Number(attr(el, "min")), el.max]
      : rangeOf(el);
  return min === 0 && (max === 100 || max === 1) ? `${Math.round((100 * Number(now)) / max)}%` : `${now} of ${max}`;
}

/**
 * An editor's value keeps its lines, and has no line numbers.
 * @type {(el: Element, role: string) => string | undefined}
 */
function shownValue(el, role) {
  const editor = role === "textbox" && editorOf(el);
  return editor ? drawnText(editor).trimEnd() : valueOf(el);
}

/** @type {(entry: import("./outline.js").Entry) => Detail} */
export function detailOf({ el, role, name, inner, choice, isUnderCursor }) {
  /** @type {Detail & { states: string[] }} */
  const detail = { states: [] };
  const { states } = detail;
  const isSimple = role === "link" || role === "button" || role === "option";
  const drawn = DRAWS_STATE.has(role) && !(el instanceof HTMLOptionElement) && drawnState(el, role, name);
  if (drawn && !(drawn === "disabled" && isDisabled(el)))
    states.push(drawn === "selected" && isUnderCursor ? "highlighted" : drawn);
  if (isSimple && !matches(el, HAS_STATE)) return detail;
  if (isDisabled(el)) states.push("disabled");
  if (isChecked(el)) states.push(TOGGLES.has(role) || matches(el, "[aria-checked]") ? "checked" : "pressed");
  if (matches(el, "option:checked,[aria-selected=true]")) states.push(isUnderCursor ? "highlighted" : "selected");
  if (role !== "listbox" && matches(el, "[aria-expanded=true],details[open] > summary")) states.push("expanded");
  else if (role !== "combobox" && matches(el, "[aria-expanded=false],summary")) states.push("collapsed");
  if (matches(el, "[aria-current]:not([aria-current=false])")) states.push("current");
  if (isSimple) return detail;

  if (matches(el, "[aria-sort$=scending]"))
    states.push(attr(el, "aria-sort") === "ascending" ? "ascending" : "descending");
  if (matches(el, "[type=checkbox]:indeterminate,[aria-checked=mixed]")) states.push("mixed");
  const value =
    role === "listbox"
      ? ""
      : (choice ?? shownValue(el, role) ?? (/box$/.test(role) && !TOGGLES.has(role) ? inner : ""));
  if (value && (value !== name || value !== inner)) detail.value = isSecret(el) ? "•••" : cut(value, MAX_VALUE);
  if (isPassword(el)) states.push("password");
  if (el instanceof HTMLTextAreaElement) states.push("multiline");
  // A dropdown is set by choosing, whether or not its field takes text. A native tick box ignores `readonly`.
  if (role !== "combobox" && !matches(el, "input:is([type=checkbox],[type=radio])[readonly]") && isReadOnly(el))
    states.push("readonly");
  if (el instanceof HTMLInputElement && FORMATS[el.type]) states.push(FORMATS[el.type]);
  if (role === "slider") states.push(rangeOf(el).join(".."));
  if (el instanceof HTMLSelectElement && role === "combobox") {
    const others = [...el.options].filter((option) => !option.selected && !option.hidden && tidy(option.label));
    detail.options = others.slice(0, MAX_OPTIONS).map((option) => cut(tidy(option.label), 30));
    detail.total = others.length;
  }
  const placeholder = isTextEntry(el) && !value ? tidy(el.placeholder) : "";
  if (matches(el, ":user-invalid,[aria-invalid]:not([aria-invalid=false],[aria-invalid=''])")) {
    states.push("invalid");
    detail.note = isSecret(el) ? undefined : problemOf(el) || undefined;
  } else if (/\d|yy|__|@/i.test(placeholder) && !fold(name).includes(fold(placeholder))) {
    states.push("like");
    detail.note = cut(placeholder, 40);
  }
  return detail;
}

/** @param {Element} el */
function problemOf(el) {
  const [message] = referenced(el, "aria-errormessage");
  return cut(message ? visibleText(message) : tidy(/** @type {HTMLInputElement} */ (el).validationMessage), 200);
}

/** @param {Element} el */
export function rangeOf(el) {
  /** @type {(name: string, otherwise: number) => number} */
  const bound = (name, otherwise) => {
    const number = parseFloat(attr(el, name) ?? attr(el, "aria-value" + name) ?? "");
    return Number.isFinite(number) ? number : otherwise;
  };
  return [bound("min", 0), bound("max", 100)];
}

/** The browser keeps this list, where a query would go through the whole document. */
export const nativeModal = () =>
  [...document.getElementsByTagName("dialog")].find((el) => matches(el, ":modal")) ?? null;

/** The modal dialog that is on top, if there is one. */
export function topModal() {
  const modals = [...document.querySelectorAll("dialog:modal,[aria-modal=true]")];
  return modals.findLast((el) => el.checkVisibility({ visibilityProperty: true, opacityProperty: true }));
}

/** @param {Element} el */
export const isInert = (el) => closest(el, "[inert]") !== undefined;
