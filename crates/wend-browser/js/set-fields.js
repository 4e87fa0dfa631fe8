// The fields of this document that wend has set, and what each of them should still hold when its form is sent.
import { attr, boxOf, closest, encloses, focused, fold, isRendered, lineage, matches, query } from "./dom.js";
import { labelOf, lookUp } from "./registry.js";
import { isSecret } from "./secrets.js";
import { isChecked, isDisabled, valueOf } from "./state.js";
import { visibleText } from "./traverse.js";

/**
 * @typedef {object} SetField
 * @property {string} expected What it held when it was set, or when input last changed it on purpose.
 * @property {string} before What it held when the latest input began.
 * @property {boolean} isConfidential
 * @property {{ label: string, levels: number }} [choice] What a scripted dropdown shows, and how far above it.
 * @property {boolean} [mayBeUsedUp] A request has gone out since, after which the page may empty the field.
 */

const MAX_SET_FIELDS = 500;
const DIALOG = "dialog,[role=dialog],[role=alertdialog]";
const SEARCH = "search,[role=search],[role=searchbox],input[type=search i]";
const SUGGESTS = "[role=combobox],[role=combobox] *,[aria-autocomplete],[autocomplete=off i],[list]";
/** What empties a form or opens a part of it. Enter in a field with suggestions may still send. */
const SENDS_NOTHING =
  "summary,[type=reset i],:is([aria-expanded],[aria-haspopup=menu],[aria-haspopup=listbox]):not(input,[type=submit i])";

/**
 * By id, with the latest last.
 * @type {Map<number, SetField>}
 */
const setFields = new Map();
/**
 * The fields that the next input may send.
 * @type {number[]}
 */
let outgoing = [];
/**
 * What the latest input was aimed at, and what had the focus then.
 * @type {{ target?: Element, focus?: Element | null }}
 */
let aimed = {};

/** @type {(el: Element, choice?: SetField["choice"]) => string} */
function heldBy(el, choice) {
  if (choice) {
    const text = visibleText(lineage(el, choice.levels).pop() ?? el);
    return fold(text).includes(fold(choice.label)) ? choice.label : text;
  }
  const checked = isChecked(el);
  return checked === undefined ? (valueOf(el) ?? "") : checked ? "checked" : "unchecked";
}

/** The set fields that are still in the document, each with what it holds now. */
function presentFields() {
  return [...setFields].flatMap(([id, field]) => {
    const found = lookUp(id);
    if (!found) setFields.delete(id);
    return found ? [{ id, field, ...found, now: heldBy(found.el, field.choice) }] : [];
  });
}

/** @type {(one: Element, other: Element | undefined) => boolean} */
function isSameRadioGroup(one, other) {
  const isRadio = (/** @type {Element} */ el) => matches(el, "[type=radio i],[role=radio],[role=menuitemradio]");
  const radio = other instanceof HTMLLabelElement ? other.control : other;
  return Boolean(radio && isRadio(radio) && isRadio(one) && attr(one, "name") === attr(radio, "name"));
}

/**
 * Notes what a field holds now that it is set. `choice` is the option that a scripted dropdown was given.
 * @param {Args["noteSetField"]} args
 */
export function noteSetField({ id, choice: label, confidential }) {
  const el = lookUp(id)?.el;
  // A long text in editable content may be rendered only in part, and scrolling then changes what it shows.
  if (!el || (matches(el, "[contenteditable]") && boxOf(el).height > innerHeight)) return forgetSetField({ id });
  if (isChecked(el)) {
    for (const other of presentFields())
      if (isSameRadioGroup(other.el, el) && !isChecked(other.el)) setFields.delete(other.id);
  }
  const levels = label ? lineage(el, 4).findIndex((part) => fold(visibleText(part)).includes(fold(label))) + 1 : 0;
  const choice = label && levels ? { label, levels } : undefined;
  const expected = heldBy(el, choice);
  setFields.delete(id);
  if (setFields.size === MAX_SET_FIELDS) setFields.delete([...setFields.keys()][0]);
  setFields.set(id, { expected, before: expected, choice, isConfidential: confidential });
}

/** @param {Args["forgetSetField"]} args */
export const forgetSetField = ({ id }) => void setFields.delete(id);

/** @param {Element} el */
const ownerForm = (el) =>
  (matches(el, "input,button,select,textarea") && /** @type {HTMLInputElement} */ (el).form) || closest(el, "form");

/**
 * Whether input to `control` may send `field`. With no control, the input goes to a document around this one.
 * @type {(field: Element, control: Element | undefined) => boolean}
 */
function maySend(field, control) {
  if (isDisabled(field)) return false;
  if (field === control) return true;
  const [form, own] = [ownerForm(field), control && ownerForm(control)];
  if (form && own) return form === own;
  const dialog = control && closest(control, DIALOG);
  if (dialog && !encloses(dialog, field)) return false;
  if (own && query(own, "input,select,textarea") && !encloses(own, field)) return false;
  const search = closest(field, SEARCH);
  if (search && !(control && encloses(lineage(search, 3).pop() ?? search, control))) return false;
  // A field in a closed dialog is done with, but one on an earlier page of a wizard is still to be sent.
  const around = closest(field, DIALOG);
  return !around || isRendered(around);
}

/**
 * Notes what the fields hold before input to the element `id`. If that input `sends`, gives the fields that it may send
 * and that have changed. Each change is given once.
 * @param {Args["beforeInput"]} args
 */
export function beforeInput({ id, sends }) {
  const target = lookUp(id)?.el;
  const fields = presentFields();
  aimed = { target, focus: focused() };
  for (const { field, now } of fields) field.before = now;
  const isChecking = sends && !(target && matches(target, SENDS_NOTHING));
  const sent = isChecking ? fields.filter(({ el }) => maySend(el, target)) : [];
  outgoing = sent.map((one) => one.id);
  const changed = sent.flatMap(({ el, known, field, now }) => {
    const { expected, isConfidential, mayBeUsedUp } = field;
    field.expected = now;
    const isUsedUp = mayBeUsedUp && ["", "unchecked", attr(el, "value")].includes(now);
    const confidential = isConfidential || isSecret(el);
    return now === expected || isUsedUp ? [] : [{ label: labelOf(known), expected, now, confidential }];
  });
  return { changed, remaining: fields.length };
}

/**
 * Takes as intended what the input has changed, among the fields that its `scope` names.
 * @param {Args["afterInput"]} args
 */
export function afterInput({ scope, outcome }) {
  const fields = presentFields();
  const { target, focus } = aimed;
  for (const { id, el, field, now } of fields) {
    const isOwn = Boolean(target && (encloses(el, target) || encloses(target, el) || isSameRadioGroup(el, target)));
    const isIntended = {
      all: true,
      own: isOwn,
      picked: isOwn || (focus && encloses(el, focus)) || Boolean(field.choice) || id === fields.at(-1)?.id,
      completed: isOwn && matches(el, SUGGESTS),
      entered: isOwn || ["", attr(el, "value")].includes(now),
    }[scope];
    if (isIntended && now !== field.before) field.expected = now;
    field.before = now;
    if (outcome === "nothing" || !outgoing.includes(id)) continue;
    if (outcome === "write") setFields.delete(id);
    else field.mayBeUsedUp = true;
  }
  outgoing = [];
}

/** What the fields that the present input may send hold now. */
export const outgoingValues = () =>
  outgoing.map((id) => {
    const [el, field] = [lookUp(id)?.el, setFields.get(id)];
    return el && field ? heldBy(el, field.choice) : undefined;
  });

/**
 * Whether one of them has changed in more than spacing, case, separators and trailing zeros. wend makes the final
 * decision, with `is_reformatted` in wend-core.
 * @param {ReturnType<typeof outgoingValues>} earlier
 */
export function hasOutgoingChanged(earlier) {
  const essence = (/** @type {string} */ text) =>
    fold(text)
      .replace(/[.,]0{1,2}(?!\d)|([.,]\d)0(?!\d)/g, "$1")
      .replace(/[.,](?=\d{3}(?!\d))/g, "")
      .replace(/,/g, ".")
      .replace(/(?<=.)-|[^\p{L}\p{N}.@-]/gu, "");
  return outgoingValues().some((now, at) => {
    const then = earlier[at];
    return now !== undefined && then !== undefined && essence(now) !== essence(then);
  });
}
