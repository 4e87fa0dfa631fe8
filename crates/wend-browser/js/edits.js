// Ending an edit. Many pages take a value only when its field loses the focus, and may then change or refuse it.
import { blankSpotAround } from "./blank-spot.js";
import { changes, isNewer } from "./changes.js";
import { attr, boxOf, closest, elementAt, encloses, focused, fold, isRendered, isVisible, lineage } from "./dom.js";
import { matches, parentOf, query, textOf, tidy } from "./dom.js";
import { selectContent } from "./editors.js";
import { faceOf, sectionsOf } from "./faces.js";
import { ROW, TABLE } from "./grid.js";
import { outline } from "./outline.js";
import { LEAVES, deferredTimers, hintsAlong } from "./probe-hints.js";
import { elementOf, lookUp } from "./registry.js";
import { queueDrained } from "./tasks.js";

const SEARCH = "search *,[role=search] *,[role=searchbox],[type=search i]";
const SUGGESTS = "[role=combobox],[role=combobox] *,[aria-autocomplete]:not([aria-autocomplete=none]),[list]";
const OPENS_PICKER = "[aria-haspopup=dialog],[aria-haspopup=grid]";
const DIALOG = "dialog,[role=dialog],[role=alertdialog]";
/** A calendar or a clock shows at least this many small numbers. */
const PICKER_NUMBERS = 12;

/**
 * The field whose edit was ended last, and where its caret stood. The next key goes back to it.
 * @type {{ id: number, caret: number | null } | undefined}
 */
let left;
/** The next press is the one that closes a picker, and leaves the edit where it is. */
let isClosingPicker = false;
/** What the latest press or key went to. Tab is left out, since the browser and not the page moves the focus for it. */
let inputTarget = /** @type {EventTarget | undefined} */ (undefined);
/** The field to which the page moved the focus in answer to input, as it does for the editor of a cell. */
let handed = /** @type {Element | undefined} */ (undefined);

/** @param {Event} event */
function onInput(event) {
  if (!event.isTrusted) return;
  inputTarget = event instanceof KeyboardEvent && event.key === "Tab" ? undefined : event.composedPath()[0];
  if (!isClosingPicker) left = undefined;
  isClosingPicker = false;
}

function onFocus() {
  const [el, source] = [focused(), inputTarget];
  if (!el || !(source instanceof Element) || el === handed) return;
  const label = /** @type {HTMLLabelElement | undefined} */ (closest(source, "label"));
  handed = encloses(el, source) || label?.control === el ? undefined : el;
}

export function watchEdits() {
  for (const type of ["pointerdown", "keydown"]) addEventListener(type, onInput, true);
  addEventListener("focusin", onFocus, true);
}

/** wend itself is about to move the focus. */
export function noteOwnFocus() {
  inputTarget = left = undefined;
}

/** @param {Element} layer */
const isPicker = (layer) =>
  layer instanceof HTMLElement && (layer.innerText.match(/(?<!\S)\d\d?(?!\S)/g)?.length ?? 0) >= PICKER_NUMBERS;

/**
 * The floating layers that touch a field from above or below.
 * @param {Element} field
 */
function layersAt(field) {
  const { left: x, top, bottom, width } = boxOf(field);
  const hits = [bottom + 14, bottom + 28, top - 20].map((y) => elementAt(x + Math.min(width / 2, 40), y));
  const floats = (/** @type {Element} */ el) => /absolute|fixed/.test(getComputedStyle(el).position);
  // A virtualised list places each of its rows as a layer is placed.
  const holders = new Set(
    lineage(field)
      .slice(1)
      .filter((el) => floats(el) && matches(el, ROW))
      .map(parentOf),
  );
  const isLayer = (/** @type {Element} */ el) =>
    !encloses(el, field) &&
    floats(el) &&
    !matches(el, "label,legend") &&
    !lineage(el).some((up) => !encloses(up, field) && holders.has(parentOf(up)));
  return hits.flatMap((hit) => (hit ? lineage(hit).filter(isLayer) : []));
}

/**
 * Whether a list without the roles of one has opened for the text: a layer that touches the field, or items that hold
 * the text.
 * @type {(field: Element, text: string) => boolean}
 */
function showsSuggestions(field, text) {
  const layers = layersAt(field);
  if (layers.length)
    return !layers.some(isPicker) && layers.some((layer) => boxOf(layer).height > 16 && tidy(textOf(layer)));
  const table = closest(field, TABLE);
  const item = "li,a,button,[role=option]";
  const offersText = (/** @type {Element} */ el) =>
    el.isConnected &&
    !encloses(el, field) &&
    !(table && encloses(table, el)) &&
    (matches(el, item) || query(el, item) !== null) &&
    isVisible(el) &&
    fold(textOf(el)).includes(fold(text));
  return text.trim() !== "" && [...changes.touched].some(offersText);
}

/**
 * Whether the page may be waiting for the field to lose the focus, and nothing of use would be lost by that. Suggestions
 * would close, the editor of a cell would go, and a search has no value to commit.
 * @type {(field: Element, text: string) => boolean}
 */
export function awaitsBlur(field, text) {
  const active = focused();
  if (!active || !encloses(field, active) || !(hintsAlong(field) & LEAVES) || matches(field, SEARCH)) return false;
  if (field === document.body || (handed === active && !closest(field, DIALOG))) return false;
  if (matches(field, OPENS_PICKER)) return true;
  // A time is typed in full. The list of a time field is no search for it.
  if (matches(field, SUGGESTS)) return /^\d\d?:\d\d(:\d\d)?\s?([ap]m)?$/i.test(text) && !deferredTimers().edit;
  return attr(field, "aria-expanded") !== "true" && !showsSuggestions(field, text);
}

/** @param {Args["endEdit"]} args */
export async function endEdit({ id, byEnter }) {
  const [field, active] = [elementOf(id), focused()];
  if (!(active instanceof HTMLElement) || ![field, ...sectionsOf(field)].some((el) => encloses(el, active))) return;
  noteOwnFocus();
  const caret = matches(active, "input,textarea") ? /** @type {HTMLInputElement} */ (active).selectionEnd : null;
  if (byEnter && layersAt(field).some(isPicker)) {
    const key = {
      key: "Enter",
      code: "Enter",
      keyCode: 13,
      which: 13,
      bubbles: true,
      cancelable: true,
      composed: true,
    };
    for (const type of ["keydown", "keyup"]) active.dispatchEvent(new KeyboardEvent(type, key));
    await queueDrained();
  }
  active.blur();
  left = { id, caret };
}

/**
 * A blank spot beside a field whose picker is still open, where a click closes that and does nothing else.
 * @param {Args["spotOutsidePicker"]} args
 */
export function spotOutsidePicker({ id }) {
  const field = elementOf(id);
  const layers = layersAt(field);
  if (attr(field, "aria-expanded") !== "true" && !layers.some(isPicker)) return null;
  const { left: start, right, top, bottom } = boxOf(faceOf(field));
  const points = [start - 6, right + 6].map((x) => ({ x, y: (top + bottom) / 2 }));
  const spot = blankSpotAround(field, [...points, { x: right - 6, y: top - 4 }]);
  isClosingPicker = Boolean(spot);
  return spot;
}

/** Gives the focus back to the field whose edit was ended, unless the page has given it to something new. */
export function resumeEdit() {
  const [field, caret] = [lookUp(left?.id ?? 0)?.el, left?.caret ?? null];
  left = undefined;
  const active = focused();
  if (!(field instanceof HTMLElement) || !isRendered(field)) return;
  // A dialog takes the focus back when nothing in it has it.
  if (active && !encloses(closest(field, DIALOG) ?? field, active) && !encloses(active, field)) return;
  field.focus({ preventScroll: true });
  if (field.isContentEditable) selectContent(field, true);
  else if (caret !== null) /** @type {HTMLInputElement} */ (field).setSelectionRange(caret, caret);
}

/**
 * The texts that have appeared around a field after the generation `since`, as the chips of a tag field do.
 * @type {(field: Element, since: number) => string[]}
 */
export function textsAddedBeside(field, since) {
  const around = lineage(field, 5).findLast((el) => el !== document.documentElement) ?? field;
  const { entries } = outline(around, null, false);
  const nodes = entries.flatMap((entry) => entry.nodes ?? (entry.inner ? [entry.el] : []));
  const isNew = (/** @type {Node} */ node) =>
    lineage(node, 1).some((el) => !encloses(el, field) && (isNewer(el, since) || changes.touched.has(el)));
  return nodes.filter(isNew).map((node) => tidy(textOf(node)));
}
