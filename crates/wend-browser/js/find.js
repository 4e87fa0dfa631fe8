// Gathers what may be meant by a description. The choice among them is wend-core's.
import { attr, descendants, encloses, fold, isRendered, lineage, matches, parentOf, previousElement } from "./dom.js";
import { queryAll, tagOf, textOf, tidy } from "./dom.js";
import { wrapperNames } from "./field-labels.js";
import { fingerprintOf, sectionTitles } from "./fingerprint.js";
import { isItem, recordIn } from "./items.js";
import { aliasesOf, labelBeside, labelsOf } from "./names.js";
import { outline } from "./outline.js";
import { identify, labelOf } from "./registry.js";
import { FIELDS, controlRole, isTextEntry } from "./roles.js";
import { scopeNamed } from "./scopes.js";
import { isSecret } from "./secrets.js";
import { isInert, topModal } from "./state.js";
import { queryEverywhere } from "./document-scan.js";
import { cellsAtIntersection } from "./tables.js";
import { visibleText } from "./traverse.js";
/** @import { Entry } from "./outline.js" */
/** @import { Scope } from "./scopes.js" */

/** @typedef {{ el: Element, role: string, names: string[], control: boolean, beside?: string[] }} Match */

const MAX_SUGGESTIONS = 400;
/** @type {Record<string, string>} */
const MARKUP = { heading: "h1,h2,h3,h4,h5,h6,[role=heading]", image: "img,[role=img]" };

/**
 * The matches of the latest search, which `pickMatch` takes by position.
 * @type {Match[]}
 */
let matched = [];

/**
 * The run of text through which an element was last found.
 * @type {WeakMap<Element, string>}
 */
export const foundAs = new WeakMap();

/**
 * A `lineup` has only controls, each with its fingerprint. With `cells`, a table's cell goes by its header. With
 * `roles`, everything of those roles matches, whatever its name. `within` names the loop whose record is searched.
 * @param {Args["find"]} args
 */
export function find({ name, roles, near, within, lineup, cells }) {
  const scope = within ? scopeNamed(within) : undefined;
  const entries = within ? entriesIn(scope?.parts ?? []) : outline(document.documentElement, null, false).entries;
  matched = roles?.length
    ? entries.filter((entry) => roles.includes(entry.role)).map(matchOf)
    : matching(entries, fold(name), false).filter((match) => !lineup || match.control);
  const landmarks = near ? matching(entries, fold(near), true) : [];
  if (cells)
    matched = matched.concat(
      cellsAtIntersection(fold(name), landmarks).map((cell) => ({ ...cell, role: "cell", control: false })),
    );
  if (scope) matched = withPartsOf(scope, roles ?? [], cells ? fold(name) : "");
  const modal = topModal();
  /** @type {Map<Element, number>} */
  const keys = new Map();
  /** @type {(match: Match, isLandmark: boolean) => { key: number, item: boolean }[]} */
  const pathOf = ({ el, names }, isLandmark) =>
    lineage(el)
      .reverse()
      .map((up) => ({
        key: keys.get(up) ?? keys.set(up, keys.size).size - 1,
        item: isItem(up) && (isLandmark || (up !== el && recordIn(up, roles?.length ? "" : names[0]).length > 0)),
      }));
  const isBehind = (/** @type {Element} */ el) => (modal !== undefined && !encloses(modal, el)) || isInert(el);
  const found = {
    candidates: matched.map((match, at) => {
      const { role, names, control, el, beside } = match;
      const fingerprint = lineup ? fingerprintOf(el, identify(el, role), false) : undefined;
      return {
        role,
        names,
        control,
        beside,
        radios: role === "group" && queryAll(el, "[type=radio],[role=radio]").length > 1,
        wraps:
          role === "option" &&
          at + 1 < matched.length &&
          matched[at + 1].names[0] === names[0] &&
          encloses(el, matched[at + 1].el),
        leads_to: role === "link" && matched.length > 1 && !lineup ? destinationOf(el) : undefined,
        behind: isBehind(el),
        path: near ? pathOf(match, false) : [],
        fingerprint,
      };
    }),
    sections: lineup ? sectionTitles() : [],
    landmarks: landmarks.map((match) => ({ role: match.role, names: match.names, path: pathOf(match, true) })),
  };
  if (matched.length) return { ...found, others: [], roles: [] };
  // An error names some of these, so they can be picked as matches are.
  const controls = entries.filter(({ kind, role }) => kind === "control" || role === "clickable");
  matched = controls.slice(0, MAX_SUGGESTIONS).map((entry) => {
    const title = entry.name || entry.kind === "control" ? entry.name : visibleText(entry.el).slice(0, 80);
    return matchOf({ ...entry, name: title });
  });
  return { ...found, others: matched.map(({ names }) => names[0] ?? ""), roles: matched.map(({ role }) => role) };
}

/** @param {number} index */
export const matchedAt = (index) => matched[index];

/**
 * The outlines of several elements as one.
 * @param {Element[]} roots
 */
function entriesIn(roots) {
  /** @type {Entry[]} */
  const all = [];
  for (const root of roots) {
    const before = all.length;
    for (const entry of outline(root, null, false).entries)
      all.push({ ...entry, end: entry.end && entry.end + before });
  }
  return all;
}

/**
 * The matches in a record, with its cells whose headers hold `header`. An outline has no line for a heading that is all
 * link, or for a picture within one, so those are looked for in the markup.
 * @type {(scope: Scope, roles: readonly string[], header: string) => Match[]}
 */
function withPartsOf({ parts, cells }, roles, header) {
  const role = roles.length === 1 ? roles[0] : "";
  if (role in MARKUP)
    return queryWithin(parts, MARKUP[role])
      .filter(isRendered)
      .map((el) => ({ el, role, names: [], control: false }));
  const headed = header ? cells().filter((cell) => fold(cell.header).includes(header)) : [];
  return [...matched, ...headed.map((cell) => ({ el: cell.el, role: "cell", names: [cell.header], control: false }))];
}

/**
 * What a selector matches in some elements, or in their shadow roots. `:scope` is the first of them.
 * @type {(roots: Element[], selector: string) => Element[]}
 */
function queryWithin(roots, selector) {
  if (selector === ":scope") return roots.slice(0, 1);
  const inside = roots.flatMap((root) => [...queryAll(root, selector)]);
  const deep = roots.flatMap((root) => [root, ...descendants(root)]).filter((el) => matches(el, selector));
  return [...new Set([...(selector.includes(":scope") ? [] : deep), ...inside])];
}

/**
 * A link's address, with the attributes by which a script may make something else of it. A link to the page itself or to a
 * place in it is a script's, and has none.
 * @param {Element} el
 */
function destinationOf(el) {
  if (!(el instanceof HTMLAnchorElement) || !/^(https?|file):$/.test(el.protocol)) return undefined;
  if (/^(#(?!!?\/.)|$)/.test(attr(el, "href")?.trim() ?? "")) return undefined;
  const telling = el.getAttributeNames().filter((name) => /^(data-|hx-|on|target$|download$)|:/.test(name));
  return JSON.stringify([el.href, ...telling.sort().map((name) => [name, attr(el, name)])]);
}

/** @type {(entry: Entry) => Match} */
function matchOf({ el, kind, role, name, nodes }) {
  const control = kind === "control" || kind === "behaves";
  if (kind === "text") foundAs.set((el = nodes?.length ? holderOf(nodes, fold(name)) : el), name);
  return { el, role, names: name ? [name] : [], control };
}

/** @type {(entries: Entry[], wanted: string, withValues: boolean) => Match[]} */
function matching(entries, wanted, withValues) {
  /** @type {Match[]} */
  const found = [];
  /** Texts inside something clickable are its names, and not matches of their own. */
  let coveredUntil = 0;
  entries.forEach((entry, at) => {
    const { kind, role, end } = entry;
    if (kind === "text" && at < coveredUntil) return;
    let names = namesOf(entry, withValues);
    if (kind === "control" || kind === "behaves") names.push(...aliasesOf(entry.el, role, entry.name));
    if (kind === "behaves" && (role === "clickable" || role === "draggable" || role === "row")) {
      const members = entries.slice(at + 1, end);
      const lines = members.filter((member) => member.kind === "text" && member.depth === entry.depth + 1);
      const texts = lines.map((member) => member.name);
      const rows = role === "clickable" && !fold(entry.name).includes(wanted) ? likeRows(lines, wanted) : [];
      found.push(...rows.map(({ el, name }) => ({ el, role, names: [name], control: true })));
      if (role !== "row") coveredUntil = Math.max(coveredUntil, end ?? 0);
      if (rows.length) return;
      if (role !== "row") names = [...names, texts.join(" "), ...texts];
    }
    names = [...new Set(names.filter(Boolean))];
    if (!names.some((name) => fold(name).includes(wanted))) return;
    const el = entry.nodes?.length ? holderOf(entry.nodes, wanted) : entry.el;
    if (kind === "text") foundAs.set(el, entry.name);
    found.push({ el, role, names, control: kind === "control" || kind === "behaves" });
  });
  // The label of a field is a name of that field, and no second match.
  const labels = new Set(found.flatMap((match) => (match.control ? labelsOf(match.el) : [])));
  return found.filter(
    (match) => match.control || !lineage(match.el).some((up) => labels.has(/** @type {HTMLLabelElement} */ (up))),
  );
}

/**
 * The lines of a clickable that hold the wanted text, if each is a block like the one before it. That may be a card
 * or a list with one listener, and a click on the line itself is right for both.
 * @type {(lines: Entry[], wanted: string) => { el: Element, name: string }[]}
 */
function likeRows(lines, wanted) {
  const kindOf = (/** @type {Element | null} */ el) => el && tagOf(el) + " " + (attr(el, "class") ?? "").split(" ")[0];
  return lines
    .filter(({ name, nodes }) => nodes?.length && fold(name).includes(wanted))
    .map(({ name, nodes }) => ({ name, el: holderOf(nodes ?? [], wanted) }))
    .filter(({ el }) => kindOf(el) === kindOf(previousElement(el)) && getComputedStyle(el).display !== "inline");
}

/** @type {(entry: Entry, withValues: boolean) => string[]} */
function namesOf({ kind, role, name, el, inner, nodes }, withValues) {
  const parts = withValues && nodes && nodes.length > 1 ? ownTexts(nodes) : [];
  if (kind === "text") return [name, name.match(/^([^:：]{1,60})[:：]/)?.[1] ?? "", ...parts];
  if (!name && matches(el, "[role=radiogroup]")) return [labelBeside(el, role)];
  if (!FIELDS.has(role)) return [name, inner];
  const value = withValues && isTextEntry(el) && !isSecret(el) ? el.value : "";
  const labels = labelsOf(el).map((label) => visibleText(label));
  const placeholder = tidy(attr(el, "placeholder"));
  // A field that is named only by its placeholder is known to people by the text beside it, too.
  return [name, ...labels, ...wrapperNames(el), placeholder, name === placeholder ? labelBeside(el, role) : "", value];
}

/**
 * The parts of a line that stand by themselves, as cells do. The word that a search has marked in a name does not.
 * @param {Node[]} nodes
 */
function ownTexts(nodes) {
  /** @type {(marked: Node, other: Node) => boolean} */
  const isMarkedIn = (marked, other) => {
    const [own, outer] = lineage(marked, 2);
    return matches(own, "mark") || (matches(own, "b,em,strong,span[class*=light]") && outer === parentOf(other));
  };
  /** @type {(a: Node | undefined, b: Node | undefined) => boolean} */
  const goesOn = (a, b) => {
    if (!a || !b) return false;
    const isOneName = /[\p{L}\d]\s*$/u.test(textOf(a)) && /^(\s*\p{Lu}|[\p{L}\d-])/u.test(textOf(b));
    return parentOf(a) === parentOf(b) || (isOneName && (isMarkedIn(a, b) || isMarkedIn(b, a)));
  };
  const own = nodes.filter((node, at) => !goesOn(nodes[at - 1], node) && !goesOn(node, nodes[at + 1]));
  return own.map((node) => tidy(textOf(node)));
}

/**
 * The smallest element that holds the wanted part of a run of text.
 * @type {(nodes: Node[], wanted: string) => Element}
 */
function holderOf(nodes, wanted) {
  const whole = nodes.find((node) => fold(textOf(node)).includes(wanted));
  const common = lineage(nodes[0]).find((el) => encloses(el, nodes[nodes.length - 1]));
  return (whole ? lineage(whole, 1)[0] : common) ?? document.documentElement;
}

/**
 * Looks through shadow roots too. Hidden matches count only where none is visible.
 * @param {Args["findCss"]} args
 */
export function findCss({ selector, within }) {
  try {
    matches(document.documentElement, selector);
  } catch {
    return { valid: false, count: 0, shown: false };
  }
  const all = within ? queryWithin(scopeNamed(within)?.parts ?? [], selector) : queryEverywhere(selector);
  const shown = all.filter(isRendered);
  matched = (shown.length ? shown : all).map((el) => {
    foundAs.delete(el);
    const role = controlRole(el);
    return { el, role: role || "element", names: [], control: Boolean(role) };
  });
  return { valid: true, count: matched.length, shown: shown.length > 0 };
}

/** @param {Args["pickMatch"]} args */
export function pickMatch({ index, fingerprint }) {
  const { el, role, names, control } = matched[index];
  const known = identify(el, role);
  const label = labelOf(known, names[0] ?? (known.name || visibleText(el).slice(0, 80)));
  return { ...label, fingerprint: fingerprint && control ? fingerprintOf(el, known) : undefined };
}
