// What the probe in the page's own world reports: listeners, shadow roots, files read and pending timers.
import { lineage, matches, shadowOf } from "./dom.js";

export const [CLICKS, KEYS, EDITS, DROPS, WHEEL, SHADOW_HOST, FILE_READ] = [1, 2, 4, 8, 16, 32, 64];
/** A listener for the press or the release alone. It counts among the clicks too. */
export const PRESSES = 128;
/** A listener for the end of an edit. It counts among the edits too. */
export const LEAVES = 256;

/** @type {[bit: number, selector: string][]} */
const INLINE_HANDLERS = [
  [CLICKS, "[onclick],[ondblclick],[onmousedown],[onmouseup],[onpointerdown],[oncontextmenu]"],
  [PRESSES, "[onmousedown],[onmouseup],[onpointerdown],[onpointerup]"],
  [KEYS, "[onkeydown],[onkeyup],[onkeypress]"],
  [EDITS, "[oninput],[onchange],[onfocus],[onblur]"],
  [LEAVES, "[onchange],[onblur]"],
  [DROPS, "[ondrop],[ondragover]"],
];
const ANY_INLINE_HANDLER = INLINE_HANDLERS.map(([, selector]) => selector).join();

/** @type {WeakMap<EventTarget, number>} */
const hinted = new WeakMap();
let reads = 0;

/** How often the page has read the content of a file. */
export const filesRead = () => reads;

performance.addEventListener(CHANNEL + "hint", (event) => {
  const { relatedTarget, detail } = /** @type {FocusEvent} */ (event);
  if (detail === FILE_READ) reads++;
  else if (relatedTarget) hinted.set(relatedTarget, (hinted.get(relatedTarget) ?? 0) | detail);
});

/**
 * `isPlain` says that it is known to have no handler in its markup.
 * @param {Element} el
 */
export function hintsOf(el, isPlain = false) {
  let bits = hinted.get(el) ?? 0;
  if (isPlain || !matches(el, ANY_INLINE_HANDLER)) return bits;
  for (const [bit, selector] of INLINE_HANDLERS) if (matches(el, selector)) bits |= bit;
  return bits;
}

/**
 * The listeners that an event at `el` passes on its way.
 * @param {Element} el
 */
export function hintsAlong(el) {
  const outermost = (hinted.get(document) ?? 0) | (hinted.get(window) ?? 0);
  return lineage(el).reduce(
    (bits, node) => bits | hintsOf(node) | (hinted.get(shadowOf(node) ?? node) ?? 0),
    outermost,
  );
}

/**
 * From now on, timers up to `limit` milliseconds count as the action's own work.
 * @param {number} limit
 */
export const holdForTimers = (limit) => performance.dispatchEvent(new UIEvent(CHANNEL + "limit", { detail: limit }));

export const timersPending = () => !performance.dispatchEvent(new UIEvent(CHANNEL + "busy", { cancelable: true }));

/** Which input the timers that are too long to hold a reply belong to. The numbers are those of `probe.js`. */
export const [BY_NOBODY, BY_PRESS, BY_EDIT, BY_LOAD] = [0, 1, 2, 3];

/** @param {number} cause */
export const deferTimers = (cause) => performance.dispatchEvent(new UIEvent(CHANNEL + "defer", { detail: cause }));

/** @param {number} cause */
const hasDeferred = (cause) =>
  !performance.dispatchEvent(new UIEvent(CHANNEL + "deferred", { detail: cause, cancelable: true }));

export const deferredTimers = () => ({
  edit: hasDeferred(BY_EDIT),
  press: hasDeferred(BY_PRESS),
  load: hasDeferred(BY_LOAD),
});

performance.addEventListener(CHANNEL + "clock", () => wendReport(JSON.stringify({ kind: "clock" })));
performance.addEventListener(CHANNEL + "reading", (event) => {
  const url = /** @type {CustomEvent} */ (event).detail;
  if (typeof url === "string") wendReport(JSON.stringify({ kind: "reading", url }).toWellFormed());
});

/** What a frame sets off with no script's asking, and the handlers that the probe cannot see. */
const FRAME_WORK = "[autofocus],[onscroll],[onresize],[onanimationend],[ontransitionend]";

/** Whether the page is known to do nothing when a frame is drawn. Input between documents is routed by what was drawn. */
export const ignoresFrames = () =>
  window === top &&
  !window.length &&
  !performance.dispatchEvent(new UIEvent(CHANNEL + "still", { cancelable: true })) &&
  !document.querySelector(FRAME_WORK);

/** @returns {Promise<unknown>} */
export const timersDone = () =>
  new Promise((done) => performance.addEventListener(CHANNEL + "idle", done, { once: true }));
