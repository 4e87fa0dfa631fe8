// What wend needs to know of a field to set it, and the parts of setting it that are not key presses.
import {
  attr,
  boxOf,
  elementAt,
  encloses,
  endCall,
  focused,
  isRendered,
  lineage,
  matches,
  parentOf,
  queryAll,
} from "./dom.js";
import { textOf, tidy } from "./dom.js";
import { isEmptyBlock, isTerminal, neighboursOf, noteNeighbours, selectContent } from "./editors.js";
import { drawnState } from "./drawn-state.js";
import { awaitsBlur, noteOwnFocus, resumeEdit } from "./edits.js";
import { faceOf, isUnseen, sectionsOf, standInFor } from "./faces.js";
import { onlyFieldIn, widgetAfter } from "./field-labels.js";
import { fingerprintOf } from "./fingerprint.js";
import { coverOf, describeCover, shownSurface } from "./hit-target.js";
import { EDITS, KEYS, hintsAlong, hintsOf } from "./probe-hints.js";
import { Obstacle, elementOf, identify, labelOf, lookUp, unchanged } from "./registry.js";
import { controlRole, editorSurfaceOf, isEditingHost, isTextEntry } from "./roles.js";
import { isInView } from "./scroll.js";
import { queueDrained } from "./tasks.js";
import { isSecret } from "./secrets.js";
import { isChecked, isDisabled, isInert, isReadOnly, rangeOf, valueOf } from "./state.js";

/** @param {Element} el */
function kindOf(el) {
  if (el instanceof HTMLSelectElement) return "select";
  if (el instanceof HTMLOptionElement) return "option";
  if (!(el instanceof HTMLInputElement) && editorSurfaceOf(el)) return "editor";
  if (isTextEntry(el)) return "text";
  if (isEditingHost(el)) return "rich";
  if (!controlRole(el) && sectionsOf(el).length) return "sections";
  // The page draws its own thumb, and may commit only what the pointer or the keys have set.
  if (matches(el, "input[type=range]") && isUnseen(el)) return "slider";
  const role = controlRole(el);
  if (el instanceof HTMLInputElement && role !== "button") return el.type === "file" ? "file" : "native";
  if (role === "slider" || role === "spinbutton") return "slider";
  return role === "combobox" || role === "listbox" ? "choice" : "other";
}

/**
 * Whether a tick box that is only drawn is ticked, or `undefined` if the element is none.
 * @type {(el: Element, known: { role: string, name: string }) => boolean | undefined}
 */
function isDrawnChecked(el, { role, name }) {
  const state = role === "clickable" || role === "button" ? drawnState(el, role, name) : undefined;
  return state === "checked" || (state === "unchecked" ? false : undefined);
}

/**
 * The one-character boxes of a split code, from `el` on; or just `el`.
 * @type {(el: Element) => Element[]}
 */
export function boxGroup(el) {
  const isBox = (/** @type {Element} */ one) =>
    isTextEntry(one) && isRendered(one) && (one.maxLength === 1 || boxOf(one).width < 64);
  if (!isBox(el)) return [el];
  const groups = lineage(el)
    .slice(1, 4)
    .map((wrapper) => [...queryAll(wrapper, "input")].filter(isRendered));
  const boxes = groups.find((inputs) => inputs.length >= 3) ?? [];
  const isCode = boxes.every(isBox) && (boxes.length >= 4 || matches(el, "[maxlength='1']"));
  return isCode && boxes.includes(el) ? boxes.slice(boxes.indexOf(el)) : [el];
}

/**
 * The field that a label, a wrapper or a hidden select stands for.
 * @param {Element} el
 */
export function innerField(el) {
  if (el instanceof HTMLSelectElement) return standInFor(el) ?? null;
  const control = el instanceof HTMLLabelElement ? el.control : null;
  return control ? (standInFor(control) ?? control) : onlyFieldIn(el);
}

/**
 * With `strict`, the element must still be what it was when it got its id.
 * @param {Args["inspect"]} args
 */
export function inspect({ id, strict, fingerprint }) {
  const found = strict ? unchanged(id) : lookUp(id);
  if (!found) throw new Obstacle("gone");
  const { known, el } = found;
  const checked = isChecked(el) ?? isDrawnChecked(el, known);
  const kind = checked === undefined ? kindOf(el) : "toggle";
  const boxes = /** @type {HTMLInputElement[]} */ (boxGroup(el));
  const isLabel = kind === "other" && (known.role === "text" || known.role === "heading");
  const inner = /other|choice|select/.test(kind) ? (innerField(el) ?? (isLabel ? widgetAfter(el) : null)) : null;
  const along = hintsAlong(el);
  const amongBlocks = kind === "rich" && neighboursOf(el).length > 0;
  const value = kind === "sections" ? sectionsOf(el).map(sectionText).join(" ") : (valueOf(el) ?? "");
  return {
    label: { ...labelOf(known), fingerprint: fingerprint ? fingerprintOf(el, known) : undefined },
    kind,
    inputType: el instanceof HTMLInputElement ? el.type : "",
    value,
    empty: kind === "rich" ? isEmptyBlock(el, value) : kind !== "editor" && !value,
    amongBlocks,
    paragraph: kind === "rich" && !matches(el, ":has(> :is(p,div,ul,ol,h1,h2,h3,pre,blockquote))"),
    terminal: kind === "editor" && isTerminal(el),
    boxes: boxes.length > 1 ? boxes.map((box) => box.value) : [],
    checked,
    number: parseFloat(el instanceof HTMLInputElement ? el.value : (attr(el, "aria-valuenow") ?? "")),
    range: rangeOf(el),
    maxLength: isTextEntry(el) && el.maxLength >= 0 ? el.maxLength : undefined,
    multiple: matches(el, "[multiple],[aria-multiselectable=true]"),
    secret: isSecret(el),
    suggests: el instanceof HTMLInputElement && el.list !== null,
    readOnly: isReadOnly(el),
    ownKeys: (hintsOf(el) & KEYS) > 0,
    hearsKeys: (along & KEYS) > 0,
    heard: (along & (KEYS | EDITS)) > 0,
    hasListeners: along !== 0,
    isBare: kind === "text" && (along & KEYS) > 0 && faceOf(el) !== el,
    awaitsBlur:
      (kind === "text" || kind === "rich") &&
      boxes.length === 1 &&
      !isSecret(el) &&
      !amongBlocks &&
      awaitsBlur(el, value),
    inner: inner
      ? labelOf(identify(inner, controlRole(inner) || (sectionsOf(inner).length ? "date" : "clickable")))
      : undefined,
  };
}

/** @param {Element} el */
const sectionText = (el) => (el instanceof HTMLInputElement ? el.value : tidy(textOf(el).replace(/\p{Cf}/gu, "")));

/** @param {Args["sections"]} args */
export const sections = ({ id }) =>
  sectionsOf(elementOf(id)).map((el) => {
    const text = sectionText(el);
    const takesDigits =
      matches(el, "[inputmode=numeric],[type=number]") || (!attr(el, "inputmode") && !/^[ap]\.?\s?m/i.test(text));
    return {
      element: labelOf(identify(el, "spinbutton")),
      text,
      number: parseFloat(attr(el, "aria-valuenow") ?? ""),
      most: takesDigits ? rangeOf(el)[1] : null,
    };
  });

/**
 * Makes sure that a person could edit the field, and scrolls to it. Something small over it, such as a floating
 * label or the suggestions of the field before, does not stop a person with a keyboard; a modal layer does.
 * @param {{ id: number }} request
 */
export function reachField({ id }) {
  const { known, el } = unchanged(id);
  const surface = shownSurface(el, known.role);
  if (isDisabled(el)) throw new Obstacle("disabled");
  if (isReadOnly(el)) throw new Obstacle("readonly");
  const scrolled = !isInView(surface);
  if (scrolled) surface.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  const modal = document.querySelector("dialog:modal");
  const cover = modal && !encloses(modal, el) ? modal : coverOf(el, known.role);
  if (cover && (cover === modal || isScreen(cover, el))) throw new Obstacle("covered", { by: describeCover(cover) });
  if (isInert(el)) throw new Obstacle("disabled");
  const box = boxOf(surface);
  return { x: box.left + Math.min(box.width, 200) / 2, y: box.top + Math.min(box.height, 40) / 2, scrolled };
}

/**
 * Whether `cover` belongs to a dialog, or to a layer that shuts off the whole form.
 * @type {(cover: Element, field: Element) => boolean}
 */
function isScreen(cover, field) {
  const form = boxOf(field.closest("form") ?? parentOf(field) ?? field);
  return lineage(cover).some((layer) => {
    if (encloses(layer, field)) return false;
    const { width, height } = boxOf(layer);
    const isLayer = /fixed|absolute/.test(getComputedStyle(layer).position);
    const spansForm =
      width >= form.width &&
      height >= form.height &&
      height > 3 * boxOf(field).height &&
      !matches(layer, "ul,[role=listbox]");
    return (
      matches(layer, "[aria-modal=true]") || (isLayer && (spansForm || width * height > 0.6 * innerWidth * innerHeight))
    );
  });
}

/**
 * Gives the field the focus, with its content selected or the caret at its end.
 * `box` is which box of a split code.
 * @param {Args["focusField"]} args
 */
export function focusField({ id, select, box }) {
  const el = /** @type {HTMLElement} */ (box ? boxGroup(elementOf(id))[box] : elementOf(id));
  noteOwnFocus();
  el.focus({ preventScroll: true });
  const receiver = focused();
  // An editable frame body has the focus of its document whether or not the frame has that of the page.
  if (el === document.body) window.focus();
  if (!receiver || !encloses(el, receiver))
    throw new Obstacle("unfocused", { by: describeCover(receiver ?? document.documentElement) });
  if (el instanceof HTMLInputElement || (isTextEntry(el) && !editorSurfaceOf(el))) {
    if (isTextEntry(el)) el.select();
    if (!select) getSelection()?.modify("move", "forward", "documentboundary");
  } else if (el.isContentEditable) {
    // The section of a date takes each key in place of its text.
    selectContent(el, !select && !matches(el, "[role=spinbutton]"));
  }
}

/**
 * Focuses a field that is about to get text. The blocks beside it are noted, so that their loss can be found.
 * @param {Args["focusToType"]} args
 */
export async function focusToType(args) {
  const [el, before] = [elementOf(args.id), focused()];
  if (args.amongBlocks) noteNeighbours(el);
  focusField(args);
  if (el === before || !(el instanceof HTMLInputElement) || !(hintsAlong(el) & EDITS)) return;
  // A mask answers the focus in a task of its own, with a pattern or a caret that would take the place of the selection.
  await queueDrained();
  endCall();
  if (focused() === el) focusField(args);
}

/** @param {Element} el */
function dispatchEditEvents(el) {
  el.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  el.dispatchEvent(new Event("change", { bubbles: true }));
}

/**
 * What a date, colour or range input would hold if it were given `value`.
 * @param {Args["wouldHold"]} args
 */
export function wouldHold({ id, value }) {
  const twin = /** @type {HTMLInputElement} */ (elementOf(id).cloneNode());
  twin.value = value;
  return twin.value;
}

/**
 * Sets an input whose picker is the browser's own and takes no typed text.
 * @param {Args["setNative"]} args
 */
export function setNative({ id, value }) {
  const el = /** @type {HTMLInputElement} */ (elementOf(id));
  el.focus({ preventScroll: true });
  el.value = value;
  dispatchEditEvents(el);
}

/** @param {Args["nativeOptions"]} args */
export function nativeOptions({ id }) {
  const { options } = /** @type {HTMLSelectElement} */ (elementOf(id));
  return [...options].map((option) => {
    const { label, value, selected, hidden } = option;
    return { label: tidy(label), value, selected, disabled: hidden || matches(option, ":disabled") };
  });
}

/** @param {Args["chooseNative"]} args */
export function chooseNative({ id, indices }) {
  const el = /** @type {HTMLSelectElement} */ (elementOf(id));
  el.focus({ preventScroll: true });
  el.selectedIndex = indices[0] ?? -1;
  for (const index of indices) el.options[index].selected = true;
  dispatchEditEvents(el);
}

/**
 * Sends a clipboard event with a clipboard of its own, so that the real one stays the user's. The page shows that it
 * took the event by cancelling it or, as xterm.js does, only by stopping it.
 * @type {(el: Element, type: string, clipboardData: DataTransfer) => { isCancelled: boolean, isStopped: boolean }}
 */
export function sendClipboard(el, type, clipboardData) {
  const event = new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true });
  let isStopped = true;
  const notePassing = () => (isStopped = false);
  addEventListener(type, notePassing);
  el.dispatchEvent(event);
  removeEventListener(type, notePassing);
  return { isCancelled: event.defaultPrevented, isStopped };
}

/**
 * Pasted text escapes the indenting and bracket closing that an editor gives typed text.
 * @param {Args["paste"]} args
 */
export function paste({ id, text }) {
  const clipboard = new DataTransfer();
  clipboard.setData("text/plain", text);
  const { isCancelled, isStopped } = sendClipboard(elementOf(id), "paste", clipboard);
  return isCancelled || isStopped;
}

/**
 * What an editor gives for its selection. That is its whole text, even where it renders only a part. Editable content
 * is selected here, and an editor with a hidden field must have been sent Select All.
 * @param {Args["copied"]} args
 */
export function copied({ id }) {
  const [el, clipboard] = [elementOf(id), new DataTransfer()];
  const isEditable = el instanceof HTMLElement && el.isContentEditable;
  if (isEditable) selectContent(el);
  sendClipboard(el, "copy", clipboard);
  if (isEditable) selectContent(el, true);
  // Some editors answer by putting the text into their hidden field, for the browser to take.
  return clipboard.getData("text/plain") || (el instanceof HTMLTextAreaElement ? el.value : "");
}

/** The element that has the focus. For a frame it is the frame's owner. */
export function focusedElement() {
  resumeEdit();
  const el = focused();
  if (!el || (el === document.body && !isEditingHost(el))) return null;
  return labelOf(identify(el, matches(el, "iframe,frame") ? "frame" : controlRole(el) || "element"));
}

/** @param {Args["elementAtPoint"]} args */
export function elementAtPoint({ x, y }) {
  const hit = elementAt(x, y);
  if (!hit) return null;
  const el = lineage(hit).find((one) => controlRole(one)) ?? hit;
  return labelOf(identify(el, matches(el, "iframe,frame") ? "frame" : controlRole(el) || "element"));
}
