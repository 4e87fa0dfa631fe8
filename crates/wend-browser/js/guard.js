// Checks input as it lands. The page can move between aiming and pressing; a press that would reach anything but the
// intended element is stopped here, before any listener of the page hears of it.
import { changes, currentGeneration } from "./changes.js";
import { watchClipboard } from "./clipboard.js";
import { boxOf, closedRoots, elementAt, encloses, endCall, focused, isRendered, matches } from "./dom.js";
import { isProxy } from "./editors.js";
import { textsAddedBeside, watchEdits } from "./edits.js";
import { boxGroup } from "./fields.js";
import { PRESSES, hintsAlong, hintsOf } from "./probe-hints.js";
import { describeCover, surfacesOf } from "./hit-target.js";
import { nameOf } from "./names.js";
import { keepsRecord, lookUp } from "./registry.js";
import { controlRole } from "./roles.js";
import { isUncheckedField } from "./input-facts.js";
import { hasOutgoingChanged, outgoingValues } from "./set-fields.js";
import { allRoots } from "./document-scan.js";

/**
 * What is about to be sent to this frame. `nothing`: it is meant for another frame.
 * @typedef {Args["arm"]["intent"]} Intent
 */

/**
 * @typedef {object} Watch
 * @property {Intent} intent
 * @property {number} id
 * @property {Element[]} surfaces
 * @property {number} until A cancelled action must not leave the page deaf to a person.
 * @property {boolean} [stopping]
 * @property {Press} [press]
 * @property {boolean} [landed]
 * @property {boolean} [isSubmitting]
 * @property {Event} [dragOver]
 * @property {ReturnType<typeof outgoingValues>} [outgoing] What the form held when the input made a field lose the focus.
 */

/**
 * @typedef {object} Press
 * @property {Element} el
 * @property {DOMRect} box
 * @property {boolean} isHeard Something on its way listens for a press or a release.
 * @property {boolean} hasActed The element may have answered the press already.
 * @property {boolean} isLeaving What runs now answers the loss of the focus or the pointer.
 * @property {number} changes
 */

const LIFETIME = 10_000;
const POINTER_EVENTS = [
  "pointerdown",
  "mousedown",
  "pointerup",
  "mouseup",
  "click",
  "auxclick",
  "dblclick",
  "contextmenu",
];
const KEY_EVENTS = ["keydown", "keypress", "beforeinput", "keyup"];
const COMINGS_AND_GOINGS = ["change", "blur", "pointerout", "focus"];
const ACTS_ON_RELEASE = "a[href],button,input,summary,label,[role=button],[role=link],[role=checkbox]";

/** @type {Watch | undefined} */
let guarding;
let edited = false;
let generation = 0;
/**
 * The first text of the latest input, with the count of changes when it came and when the next key did.
 * @type {{ event: Event, changes: number, changesByNextKey?: number } | undefined}
 */
let firstText;

/** Whether the latest input has changed the value of a field. */
export const hasEdited = () => edited;

/**
 * What became of the text that was last sent to the field `id`.
 * @param {Args["textReceipt"]} args
 */
export function textReceipt({ id }) {
  const el = lookUp(id)?.el;
  return {
    entered: firstText ? !firstText.event.defaultPrevented : edited,
    answered: firstText !== undefined && (firstText.changesByNextKey ?? changes.count) !== firstText.changes,
    proxy: el !== undefined && isProxy(el),
    beside: el ? textsAddedBeside(el, generation) : [],
  };
}

/** @type {(kind: string, details?: object) => void} */
const report = (kind, details = {}) => wendReport(JSON.stringify({ kind, ...details }).toWellFormed());

/** @type {(intent: Intent, id: number) => void} */
export function guard(intent, id) {
  const found = lookUp(id);
  const surfaces = !found ? [] : intent === "keys" ? boxGroup(found.el) : surfacesOf(found.el, found.known.role);
  // Some of these events do not leave a shadow root.
  for (const root of allRoots()) {
    root.addEventListener("invalid", onInvalid, true);
    root.addEventListener("submit", onSubmit, true);
    for (const type of COMINGS_AND_GOINGS) root.addEventListener(type, onComingOrGoing, true);
  }
  edited = false;
  generation = currentGeneration();
  firstText = undefined;
  guarding = { intent, id, surfaces, until: performance.now() + LIFETIME };
}

export function disarm() {
  guarding = undefined;
}

/** @type {(event: MouseEvent, watch: Watch) => Element | undefined} */
function strayHit(event, { surfaces }) {
  const outermost = /** @type {Element} */ (event.composedPath()[0]);
  const hit = closedRoots.has(outermost) ? (elementAt(event.clientX, event.clientY) ?? outermost) : outermost;
  return surfaces.some((surface) => encloses(surface, hit)) ? undefined : hit;
}

/** @type {(watch: Watch, by: Element | null) => void} */
function miss(watch, by) {
  watch.stopping = true;
  report("missed", { by: describeCover(by instanceof Element ? by : document.documentElement) });
}

/** @param {Watch} watch */
function land(watch) {
  if (!watch.landed) report("landed");
  watch.landed = true;
}

/** @type {(event: MouseEvent, watch: Watch) => void} */
function onPointer(event, watch) {
  if (!["press", "drag", "nothing"].includes(watch.intent)) return;
  const found = lookUp(watch.id);
  if (event.type === "pointerdown" && !watch.press) {
    const stray = strayHit(event, watch);
    if (stray || !found || !keepsRecord(found.known, found.el)) return miss(watch, stray ?? null);
    const { el } = found;
    const [isHeard, hasActed] = [hintsAlong(el), hintsOf(el)].map((hints) => (hints & PRESSES) > 0);
    watch.press = { el, box: boxOf(el), isHeard, hasActed, isLeaving: false, changes: changes.count };
    land(watch);
  } else if (event.type === "pointerup" && watch.press) {
    const stray = watch.intent === "press" && strayHit(event, watch);
    if (stray && isWasted(watch.press, found?.el)) miss(watch, stray);
    else if (isOverwritten(watch) && mayPressAgain(watch.press)) miss(watch, watch.press.el);
    else watch.intent = "anything";
  }
}

/**
 * Whether the page has changed a field that this input may send, in answer to the change or blur that the input itself
 * caused. The input is then stopped, and wend looks at the fields again.
 * @param {Watch} watch
 */
const isOverwritten = ({ outgoing }) => outgoing !== undefined && hasOutgoingChanged(outgoing);

/**
 * An element that listens for the press itself may have done its work, unless it is a form's submit button.
 * @param {Press} press
 */
const mayPressAgain = ({ el }) =>
  !(hintsOf(el) & PRESSES) || matches(el, "form button:not([type=button i]),[type=submit i]");

/**
 * Notes whose doing the changes since the last event of the press were.
 * @param {Press} press
 */
function attributeChanges(press) {
  press.hasActed ||= !press.isLeaving && changes.count !== press.changes;
  press.changes = changes.count;
}

/** @param {Event} event */
function onComingOrGoing({ type, isTrusted }) {
  if (guarding && isTrusted && (type === "change" || type === "blur")) guarding.outgoing ??= outgoingValues();
  endCall();
  if (!guarding?.press) return;
  attributeChanges(guarding.press);
  guarding.press.isLeaving = type !== "focus";
}

/**
 * Whether a press whose release falls elsewhere has done nothing. No click follows it: the element has moved, shrunk or
 * been drawn anew, by a style or because a field lost the focus. But a menu that opens on the press has done its work.
 * @type {(press: Press, now: Element | undefined) => boolean}
 */
function isWasted(press, now) {
  attributeChanges(press);
  if (!now || !isRendered(now)) return !press.hasActed && !press.isHeard;
  const [was, is] = [press.box, boxOf(now)];
  const hasMoved = is.x !== was.x || is.y !== was.y;
  if (press.hasActed) return hasMoved && matches(now, ACTS_ON_RELEASE);
  return hasMoved || now !== press.el || is.width !== was.width || is.height !== was.height;
}

/** @type {(event: Event, watch: Watch) => void} */
function onKey(event, watch) {
  if (watch.intent !== "keys" && event.type === "beforeinput") {
    const outermost = /** @type {Element} */ (event.composedPath()[0]);
    const field = closedRoots.has(outermost) ? focused() : outermost;
    if (isUncheckedField(field)) miss(watch, field);
  }
  if (watch.intent !== "keys" || event.type === "keyup") return;
  if (event instanceof InputEvent && event.inputType.startsWith("insert"))
    firstText ??= { event, changes: changes.count };
  else if (firstText) firstText.changesByNextKey ??= changes.count;
  if (isSelectAll(event)) stopAtField(event, watch);
  const receiver = focused();
  // A field that is rendered anew on each key press is still the same field.
  const fields = [...watch.surfaces, lookUp(watch.id)?.el];
  if (receiver && fields.some((field) => field && encloses(field, receiver))) land(watch);
  else miss(watch, receiver);
}

/** @param {Event} event */
const isSelectAll = (event) => event instanceof KeyboardEvent && event.key === "a" && (event.ctrlKey || event.metaKey);

/**
 * Keeps a key from the listeners around an editable element, which may take Select All to mean their whole document.
 * @type {(event: Event, watch: Watch) => void}
 */
function stopAtField(event, { surfaces: [field] }) {
  if (field instanceof HTMLElement && field.isContentEditable && field !== document.body)
    field.addEventListener(event.type, (own) => own === event && own.stopPropagation(), { once: true });
}

/**
 * Enter in a field commits it and sends its form in one go: by a click on the submit button, if there is one.
 * @type {(event: Event, watch: Watch) => void}
 */
function onImplicitSubmit(event, watch) {
  if (watch.press || watch.isSubmitting) return;
  watch.isSubmitting = true;
  if (isOverwritten(watch)) miss(watch, /** @type {Element} */ (event.target));
}

/** @type {(event: MouseEvent, watch: Watch) => void} */
function onMove(event, watch) {
  if (watch.intent !== "hover" || watch.landed) return;
  const stray = strayHit(event, watch);
  if (stray) report("missed", { by: describeCover(stray) });
  else land(watch);
}

/** Whether the page takes what is being dragged over it. A file that it does not take would be opened in its place. */
export const acceptsDrop = () => guarding?.dragOver?.defaultPrevented ?? false;

/** @type {(handle: (event: any, watch: Watch) => void) => (event: Event) => void} */
const listener = (handle) => (event) => {
  const watch = guarding;
  if (!watch || !event.isTrusted || performance.now() > watch.until) return;
  if (!watch.stopping) handle(event, watch);
  endCall();
  if (!watch.stopping) return;
  event.preventDefault();
  event.stopImmediatePropagation();
};

const onSubmit = listener(onImplicitSubmit);

/** @param {Event} event */
function onInvalid({ target }) {
  // Only a refused submission makes a field match :user-invalid. A page's own checkValidity() does not.
  if (!(target instanceof HTMLElement) || !matches(target, ":user-invalid")) return;
  const { validationMessage } = /** @type {HTMLInputElement} */ (target);
  report("invalid", { field: nameOf(target, controlRole(target)), message: validationMessage });
  endCall();
}

/** @type {[types: string[], listener: (event: Event) => void][]} */
const LISTENERS = [
  [POINTER_EVENTS, listener(onPointer)],
  [["click"], onSubmit],
  [KEY_EVENTS, listener(onKey)],
  [["pointermove"], listener(onMove)],
  [["input"], listener(() => (edited = true))],
  [["dragover"], listener((event, watch) => (watch.dragOver = event))],
  [["drop"], listener(() => report("dropped"))],
];

/** Runs before any script of the page, so that these listeners come first; and again in case `document.open()` has wiped them. */
export function installGuard() {
  for (const [types, handle] of LISTENERS) for (const type of types) addEventListener(type, handle, true);
  watchClipboard();
  watchEdits();
}

/** The browser hands an address with any other scheme to another program. `programs.rs` has the same list. */
const OWN_SCHEME = /^(https?|file|filesystem|data|blob|about|javascript|view-source|devtools|chrome(-[a-z]+)?):/;

/** @type {any} */ (globalThis).navigation?.addEventListener(
  "navigate",
  (/** @type {Event & { downloadRequest: string | null, destination: { url: string } }} */ event) => {
    const { url } = event.destination;
    if (!OWN_SCHEME.test(url)) {
      event.preventDefault();
      report("program", { url });
    }
    // The browser tells of a download only once it has begun, which can be after the page has gone quiet.
    else if (event.downloadRequest !== null) report("download");
  },
);
