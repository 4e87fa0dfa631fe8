// What became of the files that a page was given.
import { fold, matches, textOf } from "./dom.js";
import { filesRead } from "./probe-hints.js";
import { isDisabled } from "./state.js";
import { queryEverywhere } from "./document-scan.js";
import { visibleText } from "./traverse.js";

const ERROR_MESSAGE = "[role=alert],[class*=error],[class*=invalid],[class*=danger],[class*=reject]";

/**
 * The input, which may be in no document, and how things stood before it was given the files.
 * @type {{ input?: Element, wasConnected?: boolean, reads: number }}
 */
let before = { reads: 0 };

/**
 * Says whether the input takes files at all.
 * @param {Element} [input]
 */
export function watchUpload(input) {
  before = { input, wasConnected: input?.isConnected, reads: filesRead() };
  return !input || !isDisabled(input);
}

/**
 * Many pages empty the field once they have its files, so reading or listing them counts as much as holding them.
 * @param {Args["keptUpload"]} args
 */
export function keptUpload({ names }) {
  /** @param {Element} el */
  const holdsAll = (el) => {
    const held = [...((el instanceof HTMLInputElement && el.files) || [])].map((file) => file.name.normalize());
    return names.every((name) => held.includes(name.normalize()));
  };
  const { input, wasConnected, reads } = before;
  const fields = [...(input && !wasConnected ? [input] : []), ...queryEverywhere("input[type=file]")];
  const isHeld = input?.isConnected ? holdsAll(input) : fields.some(holdsAll);
  if (isHeld || filesRead() > reads) return true;
  const text = fold(visibleText(document.documentElement, null, (el) => matches(el, ERROR_MESSAGE) && isBrief(el)));
  return names.every((name) => text.includes(fold(name)));
}

/** A wrapper of the whole form may have such a class too. */
const isBrief = (/** @type {Element} */ el) => textOf(el).length < 400;
