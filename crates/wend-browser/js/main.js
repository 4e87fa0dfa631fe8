// The core bundle, which goes into the isolated world of every document, and the dispatch of wend's calls.
import { watch } from "./changes.js";
import * as coreCalls from "./core-calls.js";
import { endCall } from "./dom.js";
import { installGuard } from "./guard.js";
import { Obstacle, elementOf, lookUp } from "./registry.js";
import { arm } from "./settle.js";
import { adoptRoots, hasHostCandidates, takeHostCandidates } from "./shadows.js";
import { watchUpload } from "./uploads.js";

/** @type {Record<string, (args: any) => unknown>} */
let calls = /** @satisfies {Calls<"CORE">} */ ({ ...coreCalls });

/**
 * Adds the calls of another bundle. If two calls load that bundle at once, the first copy stays, with its state.
 * @param {typeof calls} added
 */
export const addCalls = (added) => void (calls = { ...added, ...calls });

/**
 * Answers with JSON text, which crosses to wend much faster than an object. `hasHostCandidates` asks wend to look for
 * closed shadow roots. A `plan` among the arguments readies the document for input first, which saves a round trip.
 * The answer is `false` for a call whose bundle has not been loaded yet.
 * @type {(name: string, args: { plan?: Args["arm"] }) => Promise<string | false>}
 */
async function call(name, args) {
  if (!(name in calls)) return false;
  try {
    if (document.documentElement) watch(document);
    if (args.plan) arm(args.plan);
    const value = await calls[name](args);
    return JSON.stringify({ value: value ?? null, hasHostCandidates: hasHostCandidates() });
  } catch (error) {
    if (error instanceof Obstacle) return JSON.stringify({ obstacle: error.report });
    throw error;
  } finally {
    endCall();
  }
}

/** @type {NodeCalls} */
const nodes = {
  adoptRoots,
  elementOf,
  elementsOf: (ids) => ids.map((id) => lookUp(id)?.el),
  takeHostCandidates,
  watchUpload,
  watchUploadById: (id) => watchUpload(id ? elementOf(id) : undefined),
};

installGuard();
Object.assign(globalThis, { wend: { call, nodes } });
