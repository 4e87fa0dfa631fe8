// Ids for elements. An id means one element, under one name, in one record. When the page renders the same thing
// anew, the id passes to the new element, but only if there is exactly one.
import { currentGeneration, isNewer } from "./changes.js";
import { attr, cut, lineage, tagOf, textOf, tidy } from "./dom.js";
import { isSameRecord, recordIn, recordOf } from "./items.js";
import { accessibleName, nameOf } from "./names.js";
import { controlRole } from "./roles.js";
import { queryEverywhere } from "./document-scan.js";

/**
 * @typedef {object} RegistryEntry
 * @property {number} id
 * @property {WeakRef<Element>} el
 * @property {string} tag
 * @property {string} role
 * @property {string} name
 * @property {number} levels How far up its row or card is.
 * @property {string[]} texts What that row says.
 * @property {number} generation When the element was last seen.
 * @property {boolean} twinned Another element has looked just the same.
 * @property {boolean} inherited The id has passed from an earlier element.
 */

/** @typedef {{ id: number, role: string, name: string, near?: string }} Label */

const MAX_KNOWN = 200_000;
const CONTAINERS = new Set([
  "scrollable",
  "dropzone",
  "frame",
  "dialog",
  "form",
  "group",
  "region",
  "table",
  "element",
]);

/** @type {Map<number, RegistryEntry>} */
const byId = new Map();
/** @type {WeakMap<Element, RegistryEntry[]>} */
const byElement = new WeakMap();
/** @type {Map<string, RegistryEntry>} */
const bySignature = new Map();
let lastId = 0;

/**
 * The name that an element must keep to keep its id. A container's content may change freely.
 * @type {(el: Element, role: string) => string}
 */
function identityName(el, role) {
  if (CONTAINERS.has(role)) return accessibleName(el, role);
  if (role === controlRole(el)) return nameOf(el, role);
  return accessibleName(el, role) || cut(tidy(textOf(el).slice(0, 2000)), 80);
}

/** @type {(known: RegistryEntry, el: Element) => boolean} */
export function keepsRecord(known, el) {
  const item = known.levels ? lineage(el, known.levels + 1)[known.levels] : undefined;
  return !item || isSameRecord(known.texts, recordIn(item, known.name));
}

/**
 * `name` may be given where it is at hand, for a control that says what it is.
 * @type {(el: Element, role: string, name?: string) => RegistryEntry}
 */
export function identify(el, role, name = identityName(el, role)) {
  const earlier = byElement.get(el) ?? [];
  const same = earlier.find(
    (one) => one.role === role && one.name === name && !isDisputed(one) && keepsRecord(one, el),
  );
  if (same) {
    same.generation = currentGeneration();
    return same;
  }

  const { levels, texts } = CONTAINERS.has(role) ? { levels: 0, texts: [] } : recordOf(el, role, name);
  const computed = [role, name, role === "link" ? attr(el, "href") : "", ...texts].join("\n");
  const double = bySignature.get(computed);
  const isVacant = double && !double.twinned && !double.el.deref()?.isConnected;
  /** @type {RegistryEntry} */
  let known;
  if (isVacant && isNewer(el, double.generation)) {
    known = Object.assign(double, { el: new WeakRef(el), levels, generation: currentGeneration(), inherited: true });
  } else {
    if (double) double.twinned = true;
    const [tag, generation, twinned] = [tagOf(el), currentGeneration(), Boolean(double)];
    known = {
      id: ++lastId,
      el: new WeakRef(el),
      tag,
      role,
      name,
      levels,
      texts,
      generation,
      twinned,
      inherited: false,
    };
    if (lastId % MAX_KNOWN === 0) forgetDetached();
    byId.set(known.id, known);
    bySignature.set(computed, known);
  }
  byElement.set(el, [known, ...earlier.slice(0, 3)]);
  return known;
}

/**
 * The id passed to one of several like elements, which may be the wrong one.
 * @param {RegistryEntry} known
 */
const isDisputed = (known) => known.inherited && known.twinned;

function forgetDetached() {
  for (const map of [byId, bySignature]) {
    for (const [key, known] of map) if (!known.el.deref()?.isConnected) map.delete(/** @type {never} */ (key));
  }
}

/** @type {(known: RegistryEntry, name?: string) => Label} */
export function labelOf({ id, role, name, texts }, shownName = name) {
  return { id, role, name: shownName, near: texts.find((text) => /\p{L}/u.test(text)) ?? texts[0] };
}

/**
 * The element that an id stands for, whatever it is called by now.
 * @type {(id: number) => { known: RegistryEntry, el: Element } | undefined}
 */
export function lookUp(id) {
  const known = byId.get(id);
  if (!known) return undefined;
  if (!known.el.deref()?.isConnected && !known.twinned) {
    for (const el of queryEverywhere(CSS.escape(known.tag))) {
      if (isNewer(el, known.generation) && identityName(el, known.role) === known.name)
        identify(el, known.role, known.name);
    }
  }
  const el = known.el.deref();
  return el?.isConnected && !isDisputed(known) ? { known, el } : undefined;
}

/** Something that stands in an action's way. It travels to wend as data. */
export class Obstacle extends Error {
  /**
   * @param {string} kind
   * @param {object} [details]
   */
  constructor(kind, details = {}) {
    super(kind);
    this.report = { kind, ...details };
  }
}

/** @param {number} id */
export function elementOf(id) {
  const found = lookUp(id);
  if (!found) throw new Obstacle("gone");
  return found.el;
}

/**
 * The element, provided that it still is what it was when it got its id.
 * @param {number} id
 */
export function unchanged(id) {
  const found = lookUp(id);
  if (!found) throw new Obstacle("gone");
  const { known, el } = found;
  if (identityName(el, known.role) === known.name && keepsRecord(known, el)) return found;
  throw new Obstacle("changed", { now: labelOf(identify(el, known.role)) });
}
