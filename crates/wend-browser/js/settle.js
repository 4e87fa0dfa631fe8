// Waits for the work that an action began in this document: its mutations, animations and short timers.
import { changes, ignoreLatest, nextChange, onChange } from "./changes.js";
import { closest, cut, encloses, endCall, focused, isVisible, query, queryAll, textOf, viewport } from "./dom.js";
import { guard, hasEdited, installGuard, disarm } from "./guard.js";
import { BY_EDIT, BY_NOBODY, BY_PRESS, deferTimers, deferredTimers } from "./probe-hints.js";
import { holdForTimers, ignoresFrames, timersDone, timersPending } from "./probe-hints.js";
import { flushMessages, reportMessages, reportStandingMessages } from "./messages.js";
import { outline } from "./outline.js";
import { ANY_CONTROL, editorSurfaceOf, isEditingHost, isTextEntry } from "./roles.js";
import { allRoots, queryEverywhere } from "./document-scan.js";
import { elapsed, nextFrame, queueDrained } from "./tasks.js";
import { visibleText } from "./traverse.js";

/** How long timers and animations together may hold a reply, and how long changes on every single frame may. */
const [MAX_WAIT, MAX_CHURN] = [3000, 700];
/** The longest wait in a document that has only loaded. Entrance effects are not worth waiting for. */
const [MAX_LOAD_WAIT, MAX_LOAD_CHURN] = [600, 150];
const MOVES_OR_REVEALS =
  /^(opacity|visibility|display|transform|translate|scale|clip|inset|top|left|right|bottom|margin|flex|grid)|(^w|W)idth$|(^h|H)eight$/;

/** When the action began. A document that has seen none is loading. */
let began = 0;
let settledAt = 0;
/** The count of changes, and the selection, as they were before the action. */
let [armedAt, selectedBefore] = [0, ""];
/** The action is a scroll or the like, whose whole effect comes with a frame. */
let mustBeDrawn = false;
/** The action is a scroll, by which rows come and go that are no messages. */
let isScroll = false;
/**
 * Texts that the action showed while a timer ran, which may take them away again.
 * @type {Map<Element, string>}
 */
const transientTexts = new Map();
/** A toast may have a link and a button to close it. */
const MAX_MESSAGE_CONTROLS = 2;

/** What is selected, or where the caret of a field stands. A click on a button leaves this as it is. */
function selectionNow() {
  const field = focused();
  if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement)
    return field.selectionStart === null ? "" : `${field.selectionStart} ${field.selectionEnd}`;
  const selection = getSelection();
  const isEditing = field instanceof HTMLElement && field.isContentEditable;
  return `${isEditing ? selection?.focusOffset : ""}${selection?.isCollapsed === false ? selection : ""}`;
}

/** Whether the document may look different after the action. Nothing tells what has been drawn on a canvas. */
const mayLookDifferent = () =>
  began > 0 &&
  (changes.count !== armedAt || selectionNow() !== selectedBefore || queryEverywhere("canvas,video").some(isVisible));

/**
 * Readies the document for input. `input` is whom the longer timers belong to. A scroll or a hover has none.
 * @param {Args["arm"]} args
 */
export function arm({ intent, id, timers, input }) {
  reportStandingMessages();
  installGuard();
  guard(intent, id);
  holdForTimers(timers);
  deferTimers(input === "edit" ? BY_EDIT : input === "press" ? BY_PRESS : BY_NOBODY);
  [armedAt, selectedBefore] = [changes.count, selectionNow()];
  began = performance.now();
  mustBeDrawn = intent !== "press" && intent !== "keys";
  isScroll = intent === "anything" && !input;
  settledAt = changes.count;
  transientTexts.clear();
  // On a busy machine, a message can come and go before wend asks the page to settle.
  onChange(() => {
    if (timersPending()) noteTransientTexts();
    endCall();
  });
}

/** The animations that began with the action, will end in time, and change what can be seen or where. */
function animations(/** @type {number} */ deadline) {
  /** @param {Animation} animation */
  const matters = ({ effect, playState, startTime }) => {
    if (playState !== "running" || !(effect instanceof KeyframeEffect) || Number(startTime ?? began) < began - 20)
      return false;
    const { endTime, localTime } = effect.getComputedTiming();
    if (performance.now() + Number(endTime) - Number(localTime) > deadline || !effect.target || effect.pseudoElement)
      return false;
    const hasContent =
      textOf(effect.target).trim() !== "" || query(effect.target, `${ANY_CONTROL},slot,iframe`) !== null;
    const isBackdrop = () => getComputedStyle(/** @type {Element} */ (effect.target)).position === "fixed";
    return (
      (hasContent || isBackdrop()) &&
      effect.getKeyframes().some((frame) => Object.keys(frame).some((name) => MOVES_OR_REVEALS.test(name)))
    );
  };
  return allRoots()
    .flatMap((root) => root.getAnimations())
    .filter(matters);
}

/**
 * Resolves once the document is quiet. `frame` asks for one frame even if nothing has changed so far. None is
 * waited for where the page would make no use of it, unless it has `fetched` something, which it may still be reading.
 * Says what is still going on, and which texts showed only while a timer ran.
 * `messages` has a document that has had no input report its messages too.
 * @param {Args["settle"]} args
 */
export async function settle({ frame, fetched, messages }) {
  disarm();
  onChange(undefined);
  const deadline = performance.now() + (began ? MAX_WAIT : MAX_LOAD_WAIT);
  let churnSince = performance.now();
  let pending = "";
  for (; ; frame = false) {
    const hasChanged = changes.count !== settledAt;
    settledAt = changes.count;
    // An action that has done nothing so far gets its frame all the same, before it is said to have had no effect.
    const maySkip = !mustBeDrawn && !fetched && (hasChanged || !began || hasEdited()) && ignoresFrames();
    if ((frame || hasChanged) && !maySkip) await nextFrame();
    await queueDrained();
    if (maySkip && !ignoresFrames()) await nextFrame().then(queueDrained);
    endCall();
    const now = performance.now();
    if (changes.count !== settledAt && now < deadline) {
      if (now - churnSince < (began ? MAX_CHURN : MAX_LOAD_CHURN)) continue;
      ignoreLatest();
    }
    const running = animations(deadline);
    if (!running.length && !timersPending()) break;
    if (now >= deadline) {
      if (began) pending = "a timer of the page";
      break;
    }
    if (began) noteTransientTexts();
    else warmUp();
    const finished = running.length ? Promise.allSettled(running.map((animation) => animation.finished)) : timersDone();
    await Promise.race([finished, elapsed(deadline - now)]);
    churnSince = performance.now();
  }
  settledAt = changes.count;
  // A text that has only grown was still being written.
  const hasGone = (/** @type {[Element, string]} */ [el, text]) =>
    !el.isConnected || !isVisible(el) || !visibleText(el).startsWith(text.replace(/[|_▌█]$/u, ""));
  const flashed = [...transientTexts].filter(hasGone).map(([, text]) => cut(text, 200));
  transientTexts.clear();
  deferTimers(BY_NOBODY);
  if (messages) reportMessages();
  else flushMessages();
  return { pending, flashed, timers: deferredTimers(), mayLookDifferent: mayLookDifferent() };
}

/**
 * Resolves once the `wanted` kinds of timers have fired, or after `limit` milliseconds. Says which are left.
 * @param {Args["awaitDeferred"]} args
 */
export async function awaitDeferred({ wanted, limit }) {
  const deadline = performance.now() + limit;
  for (;;) {
    const timers = deferredTimers();
    const isBusy = (wanted.edit && timers.edit) || (wanted.press && timers.press) || (wanted.load && timers.load);
    if (!isBusy || performance.now() >= deadline) return timers;
    await Promise.race([timersDone(), elapsed(deadline - performance.now())]);
  }
}

let isWarm = false;

/** The first walk of a document is slow, so it is done while the page waits anyway. The look that counts comes later. */
function warmUp() {
  if (isWarm || !document.documentElement) return;
  isWarm = true;
  outline(document.documentElement, viewport(), true);
}

function noteTransientTexts() {
  if (isScroll) return;
  for (const el of changes.touched) {
    if (
      transientTexts.size >= 3 ||
      transientTexts.has(el) ||
      !el.isConnected ||
      textOf(el).length > 400 ||
      !isVisible(el)
    )
      continue;
    const text = mayBeMessage(el) ? visibleText(el) : "";
    if (text) transientTexts.set(el, text);
  }
}

/**
 * What a field or an editor shows is no message, and nor is a panel of controls that is on its way out.
 * @param {Element} el
 */
function mayBeMessage(el) {
  const field = focused();
  const surface = field && (editorSurfaceOf(field) ?? (isTextEntry(field) || isEditingHost(field) ? field : undefined));
  if (surface && (encloses(surface, el) || encloses(el, surface))) return false;
  return (
    !closest(el, "[role=listbox],[role=grid],[role=menu]") && queryAll(el, ANY_CONTROL).length <= MAX_MESSAGE_CONTROLS
  );
}

// What showed before the latest key was about a text that was only half typed.
for (const type of ["input", "keydown"]) addEventListener(type, () => transientTexts.clear(), true);

/** Resolves when the document changes. Style and layout can change with no mutation, so it also does after a while. */
export async function changed() {
  await Promise.race([nextChange(), elapsed(100)]);
  await nextFrame();
}

/** Resolves once what slides aside for a drag has come to rest. Until then a sorted list takes no notice of the pointer. */
export async function awaitMotion() {
  // The browser acknowledges a drag event before the page has heard it.
  await nextFrame();
  await queueDrained();
  const running = animations(performance.now() + MAX_CHURN);
  if (!running.length) return;
  await Promise.race([Promise.allSettled(running.map((animation) => animation.finished)), elapsed(MAX_CHURN)]);
  // A list may keep a timer of its own for the end of the motion.
  if (timersPending()) await Promise.race([timersDone(), elapsed(MAX_LOAD_CHURN)]);
  await nextFrame();
}

/** Resolves once a scroll has been drawn. Until then the browser routes input between frames by where they were. */
export async function waitForPaint() {
  await nextFrame();
  await nextFrame();
}
