// Ids for elements. An id means one element, under one name, in one record. When the page renders the same thing
// anew, the id passes to the new element, but only if there is exactly one, or one in the same place.
import { currentGeneration, isNewer } from "./changes.js";
import { attr, closest, cut, lineage, queryAll, tagOf, textOf, tidy } from "./dom.js";
import { areEqual, isSameRecord, neighboursWith, recordIn, recordOf, titleOf, without } from "./items.js";
import { keepsMark, markOf, placeOf, rowOf } from "./look-alikes.js";
import { accessibleName, nameOf } from "./names.js";
import { controlRole } from "./roles.js";
import { queryEverywhere } from "./document-scan.js";
/** @import { Mark } from "./look-alikes.js" */

/**
 * @typedef {object} RegistryEntry
 * @property {number} id
 * @property {WeakRef<Element>} el
 * @property {string} tag
 * @property {string} role
 * @property {string} name
 * @property {number} levels How far up its row or card is.
 * @property {string[]} texts What that row says.
 * @property {Mark} [mark] What tells that row from others that say the same.
 * @property {string} [title] What the block around a control that is in no row begins with.
 * @property {string} signature All of the above that another element must share to take over the id.
 * @property {{ key: string, texts: string[] }} [row] That row among its neighbours, as it was last seen in view.
 * @property {string} [place] Where one of several like elements was last seen.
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
/**
 * The like elements that have been in view, by their signature and then by their place.
 * @type {Map<string, Map<string, RegistryEntry>>}
 */
const byPlace = new Map();
/**
 * The controls in rows that have been in view, by their role, their name and the key of their row.
 * @type {Map<string, RegistryEntry>}
 */
const byRow = new Map();
let lastId = 0;

/**
 * The name that an element must keep to keep its id. A container's content may change freely.
 * @type {(el: Element, role: string) => string}
 */
function identityName(el, role) {
  if (CONTAINERS.has(role)) return accessibleName(el, role);
  if (role === controlRole(el)) return nameOf(el, role);
  return accessibleName(el, role) || cut(textWithoutIcons(el), 80);
}

/**
 * An icon that is drawn from a word is hidden from screen readers, and no part of a name unless it is all of it.
 * @param {Element} el
 */
function textWithoutIcons(el) {
  const whole = textOf(el).slice(0, 2000);
  const icons = [...queryAll(el, "[aria-hidden=true]")].map(textOf).filter((text) => text.trim());
  return tidy(icons.reduce((text, icon) => text.replace(icon, " "), whole)) || tidy(whole);
}

/** @type {(known: RegistryEntry, el: Element) => boolean} */
export function keepsRecord(known, el) {
  const item = known.levels ? lineage(el, known.levels + 1)[known.levels] : undefined;
  if (known.mark && !keepsMark(known.mark, el)) return false;
  if (!item) return true;
  const texts = recordIn(item, known.name);
  // "Iron" with a badge is still "Iron", unless the row beside it now is.
  const hasOriginalBeside = () =>
    neighboursWith(item, (own) => areEqual(without(known.name, own), known.texts)).length > 0;
  return isSameRecord(known.texts, texts) && (texts.length === known.texts.length || !hasOriginalBeside());
}

/**
 * A link to an address leads there from any row.
 * @type {(el: Element, role: string) => boolean}
 */
const dependsOnRow = (el, role) =>
  !CONTAINERS.has(role) && (role !== "link" || /^(#?$|#!|javascript:)/.test(attr(el, "href") ?? ""));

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
    same.mark &&= markOf(el, role, name) ?? (keepsMark({ ...same.mark, use: Infinity }, el) ? same.mark : undefined);
    if (same.title !== undefined) same.title = titleOf(el)?.title;
    return same;
  }

  const { levels, texts } = CONTAINERS.has(role) ? { levels: 0, texts: [] } : recordOf(el, role, name);
  const isBound = dependsOnRow(el, role);
  const mark = isBound ? markOf(el, role, name) : undefined;
  const title = isBound && !levels && !mark ? titleOf(el)?.title : undefined;
  const signature = [role, name, role === "link" ? attr(el, "href") : "", mark?.text, ...texts].join("\n");
  const seen = { el: new WeakRef(el), levels, mark, title, generation: currentGeneration() };
  const double = bySignature.get(signature);
  const sole = double && !double.twinned && isRedrawnAs(double, el) ? double : undefined;
  const inPlace = () => byPlace.get(signature)?.get(placeOf(el, levels));
  const before = sole ?? (mark ? undefined : (inPlace() ?? (isBound ? inSameRow(el, role, name) : undefined)));
  /** @type {RegistryEntry} */
  let known;
  if (before && isRedrawnAs(before, el) && keepsTitle(before, el, title)) {
    if (before.signature !== signature) {
      bySignature.delete(before.signature);
      if (double && double.el.deref()?.isConnected) double.twinned = before.twinned = true;
      bySignature.set(signature, before);
    }
    known = Object.assign(before, seen, { texts, signature, inherited: before === sole });
  } else {
    const twin = sole ? undefined : double;
    known = {
      id: ++lastId,
      tag: tagOf(el),
      role,
      name,
      texts,
      signature,
      ...seen,
      twinned: Boolean(twin),
      inherited: false,
    };
    if (twin) markTwins(twin, known, isBound);
    if (lastId % MAX_KNOWN === 0) forgetDetached();
    byId.set(known.id, known);
    bySignature.set(signature, known);
  }
  byElement.set(el, [known, ...earlier.slice(0, 3)]);
  return known;
}

/**
 * The control that was in the same row between the same neighbours, when the row had a text more or less.
 * @type {(el: Element, role: string, name: string) => RegistryEntry | undefined}
 */
function inSameRow(el, role, name) {
  const row = byRow.size && isNewer(el, 0) ? rowOf(el, role) : undefined;
  const known = row && byRow.get(`${role}\n${name}\n${row.key}`);
  return row && known?.row && !known.twinned && isSameRecord(known.row.texts, row.texts) ? known : undefined;
}

/** @type {(known: RegistryEntry, el: Element) => boolean} */
const isRedrawnAs = (known, el) => !known.el.deref()?.isConnected && isNewer(el, known.generation);

/**
 * A block that has been drawn anew under another title is another record, though it has no neighbour to show that.
 * @type {(known: RegistryEntry, el: Element, title: string | undefined) => boolean}
 */
function keepsTitle(known, el, title) {
  const now = known.title !== undefined && title !== undefined && title !== known.title ? titleOf(el) : undefined;
  return !now || !(now.isHeading || isNewer(now.block, known.generation));
}

/** @type {(first: RegistryEntry, second: RegistryEntry, isBound: boolean) => void} */
function markTwins(first, second, isBound) {
  first.twinned = true;
  const [one, other] = [first.el.deref(), second.el.deref()];
  if (!isBound || !one?.isConnected || !other || one === other) return;
  first.mark ??= markOf(one, first.role, first.name, other);
  second.mark ??= markOf(other, second.role, second.name, one);
}

/**
 * Notes where each control in a row, and each of several like elements, stands. Its id can then pass to what is drawn
 * there next. Rows that look the same are never told apart by their order.
 * @param {number[]} ids
 */
export function notePlaces(ids) {
  for (const known of ids.map((id) => byId.get(id))) {
    const el = known && !known.mark && known.el.deref();
    if (!known || !el) continue;
    const { role, name } = known;
    if (known.row) byRow.delete(`${role}\n${name}\n${known.row.key}`);
    known.row =
      dependsOnRow(el, role) && (known.levels || known.row || closest(el, "li,tr")) ? rowOf(el, role) : undefined;
    if (known.row) byRow.set(`${role}\n${name}\n${known.row.key}`, known);
    if (!known.twinned) continue;
    const places = byPlace.get(known.signature) ?? new Map();
    if (places.get(known.place) === known) places.delete(known.place);
    known.place = placeOf(el, known.levels);
    byPlace.set(known.signature, places.set(known.place, known));
  }
}

/**
 * The id passed to one of several like elements, which may be the wrong one.
 * @param {RegistryEntry} known
 */
const isDisputed = (known) => known.inherited && known.twinned;

function forgetDetached() {
  byPlace.clear();
  byRow.clear();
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
  if (!known.el.deref()?.isConnected && (!known.twinned || known.place !== undefined)) {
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
