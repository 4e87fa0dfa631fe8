// Takes out of a snapshot what only repeats another line. Searches use the whole outline, so what goes here can still
// be found by its name.
import {
  attr,
  boxOf,
  encloses,
  fold,
  isSliver,
  lineage,
  matches,
  overlaps,
  perCall,
  referenced,
  textOf,
} from "./dom.js";
import { faceOf } from "./faces.js";
import { contains } from "./layout-node.js";
import { FIELDS, TOGGLES } from "./roles.js";
/** @import { Entry } from "./outline.js" */

/** @typedef {{ entry: Entry, members: Branch[] }} Branch */

/** A scrolling box that is no thicker than this is only a scroll bar. */
const SCROLL_BAR = 20;
/** Finding the box of a dropdown is slow, so a long page has that done only for its first ones. */
const MAX_NESTED = 40;
/** A board of up to this many like squares is listed whole. */
const [MAX_RUN, SHOWN_OF_RUN] = [100, 3];

/** @type {(text: string, part: string) => boolean} */
const includes = (text, part) => fold(text).includes(fold(part));

/** @param {Branch} branch */
const isText = ({ entry }) => entry.role === "text";

/** @param {Branch} branch */
const isControl = ({ entry }) => entry.kind === "control" || entry.kind === "behaves";

/** @param {Entry[]} entries */
function treeOf(entries) {
  /** @type {Branch[][]} */
  const open = [[]];
  for (const entry of entries) {
    /** @type {Branch} */
    const branch = { entry, members: [] };
    open.length = Math.min(open.length, entry.depth + 1);
    open[open.length - 1].push(branch);
    open.push(branch.members);
  }
  return open[0];
}

/**
 * Whether `text` only asks for a choice in the dropdown `field`.
 * @type {(text: Entry, field: Entry) => boolean}
 */
const isHint = (text, field) =>
  text.role === "text" &&
  lineage(text.el, 2).some(
    (el) => matches(el, "label,[class*=placeholder i]") || referenced(field.el, "aria-describedby").includes(el),
  );

/**
 * Whether a part of a dropdown is more than a hint, the dropdown's own value, or an arrow from an icon font.
 * @type {(part: Branch, field: Entry) => boolean}
 */
function tellsOfChoice(part, field) {
  const [text] = [part, ...part.members].filter(isText);
  if (!text) return true;
  const { name, el } = text.entry;
  const isValue = text === part && field.el instanceof HTMLInputElement && field.el.value === name;
  const isIcon = /^[a-z_]+$/.test(name) && /icon|symbol/i.test(getComputedStyle(el).fontFamily);
  return !isValue && !isHint(text.entry, field) && !(isIcon && attr(el, "aria-hidden") === "true");
}

/**
 * Leaves the first few of a long run of clickables that nothing tells apart, such as the squares of a chart.
 * @param {Entry[]} entries
 */
export function withoutLongRuns(entries) {
  /** @type {(a: Entry, b: Entry | undefined) => boolean} */
  const areAlike = (a, b) => a.role === "clickable" && b?.role === a.role && b.name === a.name && b.depth === a.depth;
  const kept = [];
  for (let [start, end] = [0, 1]; start < entries.length; start = end++) {
    while (areAlike(entries[start], entries[end])) end++;
    const isLong = end - start > MAX_RUN;
    kept.push(...entries.slice(start, isLong ? start + SHOWN_OF_RUN : end));
    if (isLong) kept[kept.length - 1].state = `(and ${end - start - SHOWN_OF_RUN} more alike, in the full snapshot)`;
  }
  return kept;
}

/**
 * Puts the chips and buttons in a dropdown's box under the dropdown, wherever its field stands among them.
 * @param {Branch[]} siblings
 */
function withPartsNested(siblings) {
  const count = perCall(withPartsNested, () => ({ left: MAX_NESTED }));
  for (let at = 0; at < siblings.length && count.left > 0; at++) {
    const branch = siblings[at];
    const field = branch.entry;
    if (field.role !== "combobox" || field.el instanceof HTMLSelectElement) continue;
    count.left--;
    const face = faceOf(field.el);
    const isPart = (/** @type {Branch | undefined} */ other) =>
      other !== undefined &&
      !/^(listbox|menu|dialog|option|combobox)$/.test(other.entry.role) &&
      encloses(face, other.entry.el) &&
      overlaps(other.entry.layout.box, boxOf(face));
    let [start, end] = [at, at + 1];
    while (isPart(siblings[start - 1])) start--;
    while (isPart(siblings[end])) end++;
    const parts = siblings.splice(start, end - start, branch);
    branch.members.push(...parts.filter((part) => part !== branch && tellsOfChoice(part, field)));
    at = start;
  }
  return siblings;
}

/**
 * Whether `text` is what the dropdown `field` shows as its choice: it lies where the field's own text would.
 * @type {(text: Entry, field: Entry) => boolean}
 */
function showsChoice(text, field) {
  if (text.role !== "text" || includes(field.name, text.name)) return false;
  if (isHint(text, field) || !lineage(field.el, 4).some((up) => encloses(up, text.el))) return false;
  return field.isUnseen
    ? encloses(field.layout.el, text.el)
    : overlaps(text.layout.box, boxOf(field.el)) && text.layout.box.left >= boxOf(field.el).left - 4;
}

/**
 * Makes the choice that a dropdown shows beside or inside itself its value, and returns the branches that held it.
 * @type {(siblings: Branch[], at: number) => Branch[]}
 */
function adoptChoice(siblings, at) {
  const field = siblings[at].entry;
  const next = siblings[at + 1];
  if (field.el instanceof HTMLSelectElement || (field.el instanceof HTMLInputElement && field.el.value)) return [];
  if (next?.entry.within === field && next.entry.role === "clickable" && next.members.every(isText)) {
    field.inner ||= next.members.map(({ entry }) => entry.name).join(" ");
    return next.members.length ? [next] : [];
  }
  const options = next?.entry.role === "listbox" ? next.members.filter(({ entry }) => entry.role === "option") : [];
  const isInPlace = () => encloses(field.el, next.entry.el) && overlaps(field.layout.box, next.entry.layout.box);
  if (options.length && options.every(({ entry }) => attr(entry.el, "aria-selected") === "true") && isInPlace()) {
    field.inner ||= options.map(({ entry }) => entry.inner).join(", ");
    siblings.splice(at + 2, 0, ...next.members.filter((member) => !options.includes(member)));
    return [next];
  }
  const shown = [siblings[at - 1], next].filter((other) => other && showsChoice(other.entry, field));
  // Several texts are the chips of a choice, each with its own button.
  const hasMore = field.isUnseen && siblings.slice(at + 2, at + 4).some((other) => showsChoice(other.entry, field));
  if (shown.length !== 1 || hasMore || !(field.el instanceof HTMLInputElement)) return [];
  field.choice = shown[0].entry.name;
  return shown;
}

/**
 * What stands for an element that only behaves like a control: itself, its members alone, or nothing.
 * @type {(branch: Branch, later: Branch[]) => Branch[]}
 */
function simplified(branch, later) {
  const { entry, members } = branch;
  const { role, name, layout, within } = entry;
  if (role === "scrollable") return !members.length && isSliver(layout.box, SCROLL_BAR) ? [] : [branch];
  if (role !== "clickable" && role !== "draggable") return [branch];
  // Its text lies beyond the edge of the view.
  if (!members.length && textOf(entry.el).trim() && !contains(layout.area, layout.box)) return [];
  const [first] = members;
  if (members.length === 1 && first.entry.role === "image" && !name)
    return [{ entry: { ...entry, name: first.entry.name }, members: [] }];
  if (role === "draggable") return [branch];

  const texts = members.filter(isText);
  const controls = members.filter(isControl);
  const text = texts.map((member) => member.entry.name).join(" ");
  const isPlainText = text !== "" && texts.length === members.length;
  // The caption of the item that it lies in.
  if (isPlainText && within && includes(within.name, text)) return [];
  // A label that focuses its field by script.
  const field = later
    .flatMap((next) => [next, ...next.members.slice(0, 3)])
    .find((other) => FIELDS.has(other.entry.role));
  if (isPlainText && field && fold(field.entry.name) === fold(text) && matches(entry.el, "label,label *,[id]"))
    return [];
  // A wrapper that says no more than its control.
  const isNamedAlike = (/** @type {Branch} */ { entry: own }) => own.name !== "" && includes(own.name, name);
  const holdsDropdown = controls.some((member) => member.entry.role === "combobox");
  if (
    (holdsDropdown || (!text && controls.length === 1 && !members.some(({ entry }) => entry.role === "heading"))) &&
    (!name || controls.some(isNamedAlike))
  )
    return members;
  // A listener that serves the controls inside it.
  const served = controls.filter((member) => member.entry.role === "clickable");
  if (served.length >= 3 && !name && layout.computed.cursor !== "pointer") return members;
  return [name && isPlainText && includes(name, text) ? { entry, members: [] } : branch];
}

/**
 * In many lists that a field opens, the mark `selected` follows the cursor. The option under the cursor is a choice only
 * if the field shows it too.
 * @param {Entry[]} entries
 */
function doubtCursors(entries) {
  for (const field of entries) {
    const [cursor] =
      field.kind === "control" && /^(combo|text|search)box$/.test(field.role)
        ? referenced(field.el, "aria-activedescendant")
        : [];
    const option = cursor && entries.find((entry) => entry.el === cursor && entry.kind !== "text");
    if (!option) continue;
    const name = option.name || option.inner || (cursor.textContent ?? "");
    const list = lineage(cursor).find((up) => matches(up, "[role=listbox]")) ?? cursor;
    const widget = lineage(field.el, 4).findLast((up) => !matches(up, "form,body,html")) ?? field.el;
    const shows = (/** @type {Entry} */ { el, name: own, inner, choice }) =>
      encloses(widget, el) &&
      !encloses(list, el) &&
      [own, inner, choice ?? "", el instanceof HTMLInputElement ? el.value : ""].some((text) => includes(text, name));
    option.isUnderCursor = !entries.some(shows);
  }
}

/** @type {(siblings: Branch[], group?: Entry) => Branch[]} */
function cleared(siblings, group) {
  /** @type {Set<Branch>} */
  const spare = new Set();
  for (let at = 0; at < siblings.length; at++) {
    const { entry } = siblings[at];
    if (entry.role === "combobox") for (const branch of adoptChoice(siblings, at)) spare.add(branch);
    // An option that is no more than the label of its tick box.
    const box = entry.role === "option" ? siblings[at + 1]?.entry : undefined;
    if (box && TOGGLES.has(box.role) && box.name === entry.name && encloses(entry.el, box.el)) spare.add(siblings[at]);
    // An avatar beside the name that it repeats.
    if (entry.role === "image" && siblings[at + 1]?.entry.name === entry.name) spare.add(siblings[at]);
    // The title by which a dialog or a group is named.
    if (
      entry.kind === "text" &&
      /^(text|heading)$/.test(entry.role) &&
      group?.kind === "group" &&
      at < 3 &&
      entry.name === group.name
    )
      spare.add(siblings[at]);
  }
  /** @type {Branch[]} */
  const kept = [];
  siblings.forEach((branch, at) => {
    if (spare.size && spare.has(branch)) return;
    if (branch.members.length) branch.members = cleared(branch.members, branch.entry);
    if (branch.entry.kind !== "behaves") kept.push(branch);
    else for (const one of simplified(branch, siblings.slice(at + 1, at + 4))) kept.push(one);
  });
  return withPartsNested(kept);
}

/** @param {Entry[]} entries */
export function declutter(entries) {
  doubtCursors(entries);
  /** @type {Entry[]} */
  const kept = [];
  /** @type {(branches: Branch[], depth: number) => void} */
  const add = (branches, depth) => {
    for (const { entry, members } of branches) {
      entry.depth = depth;
      kept.push(entry);
      add(members, depth + 1);
    }
  };
  add(cleared(treeOf(entries)), 0);
  return kept;
}
