// The session's own clipboard: telling wend what is copied in this document, and pasting what wend hands back.
import { focused } from "./dom.js";
import { isProxy } from "./editors.js";
import { sendClipboard } from "./fields.js";

/** @typedef {Record<string, string>} Clip Texts by their media types. */

const MAX_CLIP_LENGTH = 10_000_000;

/** @type {KeyboardEvent | undefined} */
let pasteKey;
let isMiddleRelease = false;

/** @param {Clip} data */
function reportCopied(data) {
  const message = JSON.stringify({ kind: "copied", data });
  // What is too long empties the clipboard, so that an earlier copy is not pasted in its place.
  wendReport(message.length > MAX_CLIP_LENGTH ? JSON.stringify({ kind: "copied", data: {} }) : message);
}

/** @type {() => Clip} */
function selectedClip() {
  const field = focused();
  if (field instanceof HTMLInputElement && field.type === "password") return {};
  const isField = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement;
  const own = isField ? field.value.slice(field.selectionStart ?? 0, field.selectionEnd ?? 0) : "";
  const selection = getSelection();
  const text = own || selection?.toString();
  if (!text) return {};
  if (isField || !selection?.rangeCount) return { "text/plain": text };
  const holder = document.createElement("div");
  holder.append(selection.getRangeAt(0).cloneContents());
  return { "text/plain": text, "text/html": holder.innerHTML };
}

/**
 * The page's listeners may select something else or set the data themselves, and may stop the event anywhere on its
 * way. So the event is looked at again after the listeners of each node.
 * @param {Event} event
 */
function onCopy(event) {
  if (!event.isTrusted || !(event instanceof ClipboardEvent)) return;
  let reported = "{}";
  const look = () => {
    const given = event.clipboardData;
    if (!given || event.eventPhase === Event.NONE) return;
    const entries = given.types.map((type) => [type, given.getData(type)]);
    const data = event.defaultPrevented ? Object.fromEntries(entries) : selectedClip();
    const now = JSON.stringify(data);
    if (now !== reported && now !== "{}") reportCopied(data);
    reported = now;
  };
  const lookIfLast = (/** @type {Event} */ { cancelBubble, currentTarget, eventPhase }) => {
    if (cancelBubble || (currentTarget === window && eventPhase === Event.BUBBLING_PHASE)) look();
  };
  const over = new AbortController();
  for (const node of event.composedPath())
    for (const capture of [true, false])
      node.addEventListener(event.type, lookIfLast, { capture, signal: over.signal });
  scheduler.postTask(() => over.abort(), { priority: "user-blocking" });
  look();
}

performance.addEventListener(CHANNEL + "copied", (event) => {
  const { detail } = /** @type {CustomEvent} */ (event);
  if (!navigator.userActivation.isActive || typeof detail !== "string") return;
  reportCopied(JSON.parse(detail));
});

/** @param {Event} event */
function notePasteKey(event) {
  if (event.isTrusted && event instanceof KeyboardEvent) pasteKey = /^(v|Insert)$/i.test(event.key) ? event : undefined;
}

/**
 * Offers the data to the page, unless it has cancelled the key. Says whether the text is still to be inserted, or
 * nothing if the key went to another document.
 * @param {Args["pasteAfterKey"]} args
 */
export function pasteAfterKey({ data }) {
  const [key, el] = [pasteKey, focused()];
  pasteKey = undefined;
  if (!key) return null;
  if (key.defaultPrevented || !el) return false;
  const clipboard = new DataTransfer();
  for (const [type, text] of Object.entries(data)) clipboard.setData(type, text);
  const { isCancelled, isStopped } = sendClipboard(el, "paste", clipboard);
  return !isCancelled && !(isStopped && isProxy(el));
}

/**
 * On Linux, releasing the middle button pastes whatever was last selected in any session or program.
 * @param {Event} event
 */
function stopMiddlePaste(event) {
  if (!event.isTrusted) return;
  if (event.type !== "paste") isMiddleRelease = event instanceof MouseEvent && event.button === 1;
  else if (isMiddleRelease) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

/** Runs before any script of the page, and again in case `document.open()` has wiped the listeners. */
export function watchClipboard() {
  for (const type of ["copy", "cut"]) addEventListener(type, onCopy, true);
  for (const type of ["pointerup", "mouseup", "pointerdown", "keydown", "paste"])
    addEventListener(type, stopMiddlePaste, true);
  addEventListener("keydown", notePasteKey, true);
}
