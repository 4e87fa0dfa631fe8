// The core bundle, which goes into the isolated world of every document, and the dispatch of wend's calls.
import { annotate, corners } from "./capture.js";
import { watch } from "./changes.js";
import { pasteAfterKey } from "./clipboard.js";
import { endCall } from "./dom.js";
import { dropdownOptions, noteClosed, shownChoice } from "./dropdowns.js";
import { lostNeighbours } from "./editors.js";
import { chooseNative, copied, elementAtPoint, focusField, focusToType, focusedElement, inspect } from "./fields.js";
import { nativeOptions, paste, setNative, wouldHold } from "./fields.js";
import { find, findCss, pickMatch } from "./find.js";
import { fingerprint } from "./fingerprint.js";
import { frameOwners, intoFrame, outOfFrame } from "./frames.js";
import { acceptsDrop, installGuard, textReceipt } from "./guard.js";
import { clickablePoint, dropPoint, halfSizeInList, position, scrollToElement } from "./hit-target.js";
import { inputFacts, readyField } from "./input-facts.js";
import { linesWith, messagesOnPage, prose, reportMessages } from "./messages.js";
import { pageText, pdfBytes, readValue } from "./reading.js";
import { Obstacle, elementOf, lookUp } from "./registry.js";
import { revealPane, scrollPages } from "./scroll.js";
import { afterInput, beforeInput, forgetSetField, noteSetField } from "./set-fields.js";
import { arm, awaitDeferred, changed, settle, waitForPaint } from "./settle.js";
import { adoptRoots, hasHostCandidates, takeHostCandidates } from "./shadows.js";
import { snapshot } from "./snapshot.js";
import { findTables } from "./tables.js";
import { mask, maskable, typeSecret } from "./type-secret.js";
import { keptUpload, watchUpload } from "./uploads.js";

/** @type {Record<string, (request: any) => unknown>} */
let calls = {
  acceptsDrop,
  afterInput,
  annotate,
  arm,
  awaitDeferred,
  beforeInput,
  changed,
  chooseNative,
  clickablePoint,
  copied,
  corners,
  dropPoint,
  dropdownOptions,
  elementAtPoint,
  find,
  findCss,
  findTables,
  fingerprint,
  focusField,
  focusToType,
  focusedElement,
  forgetSetField,
  frameOwners,
  halfSizeInList,
  inputFacts,
  inspect,
  intoFrame,
  keptUpload,
  linesWith,
  lostNeighbours,
  mask,
  maskable,
  messagesOnPage,
  nativeOptions,
  noteClosed,
  noteSetField,
  outOfFrame,
  pageText,
  paste,
  pasteAfterKey,
  pdfBytes,
  pickMatch,
  position,
  prose,
  readValue,
  readyField,
  reportMessages,
  revealPane,
  scrollPages,
  scrollToElement,
  setNative,
  settle,
  shownChoice,
  snapshot,
  textReceipt,
  typeSecret,
  waitForPaint,
  wouldHold,
};

/**
 * Adds the calls of another bundle. If two calls load that bundle at once, the first copy stays, with its state.
 * @param {typeof calls} added
 */
export const addCalls = (added) => void (calls = { ...added, ...calls });

/**
 * Answers with JSON text, which crosses to wend much faster than an object. `hasHostCandidates` asks wend to look for
 * closed shadow roots. A request's `plan` readies the document for input first, which saves a round trip.
 * The answer is `false` for a call whose bundle has not been loaded yet.
 * @type {(method: string, request: { plan?: Parameters<typeof arm>[0] } | null) => Promise<string | false>}
 */
async function call(method, request) {
  if (!(method in calls)) return false;
  try {
    if (document.documentElement) watch(document);
    if (request?.plan) arm(request.plan);
    const value = await calls[method](request);
    return JSON.stringify({ value: value ?? null, hasHostCandidates: hasHostCandidates() });
  } catch (error) {
    if (error instanceof Obstacle) return JSON.stringify({ obstacle: error.report });
    throw error;
  } finally {
    endCall();
  }
}

installGuard();
Object.assign(globalThis, { wend: { call, elementOf, lookUp, takeHostCandidates, adoptRoots, watchUpload } });
