// Which lines of a snapshot make up one card or list item. A reply shows a new one whole, and `find` the one of its match.
import { attr, firstElement, matches, nextElement, perElement, previousElement, tagOf } from "./dom.js";
/** @import { LayoutNode } from "./layout-node.js" */
/** @import { Entry } from "./outline.js" */

/** @typedef {{ el: Element, first: number, last: number }} Span */

/** A block with more lines is a part of the page, and no record. */
const MAX_LINES = 14;

/** The element's kind, and the tags of its first children. */
const buildOf = perElement((el) => {
  let build = `${tagOf(el)}.${attr(el, "class")?.trim().split(/\s/, 1)[0]}`;
  let left = attr(el, "class") ? 1 : 3;
  for (let child = firstElement(el); child && left-- > 0; child = nextElement(child)) build += " " + tagOf(child);
  return build;
});

/** @param {Element} el */
const isInSeries = (el) =>
  matches(el, "li,article,[role=listitem],[role=article]") ||
  [nextElement(el), previousElement(el)].some((other) => other && buildOf(other) === buildOf(el));

/**
 * A block with nothing but commands or options is no record.
 * @param {Entry} entry
 */
const isContent = ({ kind, role }) => kind === "text" || /^(link|checkbox|textbox)$/.test(role);

/**
 * The lines that each small block holds. Those of a table's rows are left out, since a row says where it ends.
 * @type {(entries: Entry[], isTaken: boolean[]) => Span[]}
 */
function spansOf(entries, isTaken) {
  /** @type {Map<LayoutNode, Span>} */
  const spans = new Map();
  let rowDepth = Infinity;
  entries.forEach(({ role, depth, layout }, at) => {
    if (depth <= rowDepth) rowDepth = role === "row" ? depth : Infinity;
    if (rowDepth !== Infinity) return void (isTaken[at] = true);
    for (let up = /** @type {LayoutNode | null} */ (layout); up; up = up.parent) {
      const span = spans.get(up);
      if (!span) spans.set(up, { el: up.el, first: at, last: at });
      else if (span.last - span.first >= MAX_LINES) break;
      else span.last = at;
    }
  });
  return [...spans.values()].filter(({ first, last }) => last > first && last - first < MAX_LINES);
}

/**
 * For each entry, a number that it shares with the rest of its record, or 0.
 * @param {Entry[]} entries
 */
export function numberRecords(entries) {
  const numbers = entries.map(() => 0);
  const isTaken = entries.map(() => false);
  const spans = spansOf(entries, isTaken).sort((a, b) => a.last - a.first - (b.last - b.first));
  const linesOf = (/** @type {Span} */ { first, last }) => entries.slice(first, last + 1);
  const hasControl = (/** @type {Span} */ span) =>
    linesOf(span).some(({ kind }) => kind !== "text" && kind !== "group");
  // The only card of a list has no neighbour to be like.
  const standsAlone = (/** @type {Span} */ span) =>
    !matches(span.el, "html,body,main,form,dialog,[role=dialog]") &&
    (entries[span.first].role === "heading"
      ? !matches(entries[span.first].el, "h1,h1 *")
      : entries[span.first].kind === "text" && !nextElement(span.el) && !previousElement(span.el) && hasControl(span));
  /** @type {(all: Span[], isRecord: (span: Span) => boolean) => void} */
  const claim = (all, isRecord) => {
    for (const span of all) {
      const { first, last } = span;
      if (
        isTaken[first] ||
        isTaken.slice(first, last + 1).includes(true) ||
        !linesOf(span).some(isContent) ||
        !isRecord(span)
      )
        continue;
      numbers.fill(first + 1, first, last + 1);
      isTaken.fill(true, first, last + 1);
    }
  };
  // A card is the smallest block of a series that has a control. With none, its lines of label and value are no cards.
  claim(spans, (span) => hasControl(span) && isInSeries(span.el));
  claim(spans.toReversed(), (span) => isInSeries(span.el));
  claim(spans, standsAlone);
  return numbers;
}
