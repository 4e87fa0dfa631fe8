// The records that a flow's loop goes through: a table's rows, or the matches of a target. wend-core decides which is which.
import { cellLinks } from "./addresses.js";
import { marksOf, piecesOf } from "./cards.js";
import { boxOf, encloses, isRendered, lineage, parentOf } from "./dom.js";
import { matchedAt } from "./find.js";
import { layOut } from "./grid.js";
import { itemAround, shapeOf } from "./items.js";
import { cellText } from "./names.js";
import { elementOf, identify, labelOf } from "./registry.js";
import { scopeNamed, scopes } from "./scopes.js";
import { pageScroller, panesAround } from "./scroll.js";
import { piecesAround, readRows } from "./table-cell.js";
import { controlBack, statusOf } from "./table-status.js";
import { recordsOf, tableAround, tableOf } from "./tables.js";
import { visibleText } from "./traverse.js";
/** @import { Row } from "./grid.js" */
/** @import { Scope } from "./scopes.js" */
/** @import { Table } from "./tables.js" */

/** How much of the view a virtualised list is scrolled by. */
const STEP = 0.7;

/**
 * What each loop has last been shown of its list, and the position in it of the record that was marked last.
 * @type {Map<string, { members: Scope[], marked: number, table: () => Table, scroller?: Element }>}
 */
const lists = new Map();

/** @type {(root: Element, row: Row) => Scope} */
function rowScope(root, { el, cells }) {
  const outside = cells.filter((cell) => cell !== undefined).filter((cell) => !encloses(el, cell));
  // A row that is being edited may get new cells. One with pieces elsewhere keeps those that it had.
  const now = () => (outside.length ? cells : (layOut([el], tableOf(root).fullest)[0]?.cells ?? []));
  return {
    parts: [el, ...new Set(outside)],
    cells: () => now().flatMap((cell, at) => (cell ? [{ el: cell, header: tableOf(root).headers[at] ?? "" }] : [])),
    content: () => rowContent(now()),
  };
}

/** @param {Row["cells"]} cells */
const rowContent = (cells) => ({ cells: cells.map(cellText), marks: cells.map(cellLinks).filter(Boolean) });

/**
 * The rows that a table has drawn.
 * @param {Args["drawnRecords"]} args
 */
export function drawnRecords({ name, id }) {
  const root = elementOf(id);
  const rows = recordsOf(tableOf(root));
  lists.set(name, { members: rows.map((row) => rowScope(root, row)), marked: -1, table: () => tableOf(root) });
  return rows.map(({ cells }) => rowContent(cells));
}

/** @type {(el: Element, card: Element) => { cells: string[], marks: string[] }} */
const cardContent = (el, card) => ({
  cells: [visibleText(el), ...piecesOf(card).map(({ value }) => value)],
  marks: [...new Set([...marksOf(el), ...marksOf(card)])],
});

/**
 * The cards as a table, for what the page says around them. They may be only some of the list's.
 * @param {Element[]} cards
 */
function asTable(cards) {
  const [first, last] = [cards[0], cards[cards.length - 1]];
  const holder = lineage(first).find((el) => el !== first && encloses(el, last)) ?? document.documentElement;
  const [from, to] = [first, last].map((card) => lineage(card).find((el) => parentOf(el) === holder) ?? card);
  const rows = [...holder.children].filter((el) => el === from || el === to || shapeOf(el) === shapeOf(from));
  const parts = rows.length ? [rows[0], rows[rows.length - 1]] : [first, last];
  return { parts, head: [], headers: [], rows: rows.length ? rows : parts, foot: [], fullest: [] };
}

/**
 * The matches at these positions of the latest search, as the view of a table. A control or a text is known by the row or
 * card around it. Of matches within each other, the outermost counts.
 * @param {Args["readSeries"]} args
 */
export function readSeries({ name, indices, windowed }) {
  const all = indices.map(matchedAt).filter(({ el }) => isRendered(el));
  const elements = new Set(all.map(({ el }) => el));
  const found = all.filter(({ el }) => !lineage(el).some((up) => up !== el && elements.has(up)));
  if (!found.length) return null;
  const cards = found.map(({ el, role }) => (role === "element" ? el : (itemAround(el, role)?.item ?? el)));
  const [scroller = pageScroller()] = panesAround(cards[0], "y");
  const members = found.map(({ el }, at) => ({
    parts: [el],
    cells: () => [],
    content: () => cardContent(el, cards[at]),
  }));
  const table = asTable(cards);
  lists.set(name, { members, marked: -1, table: () => table, scroller });

  const [top, height] = scroller === pageScroller() ? [0, innerHeight] : [boxOf(scroller).top, scroller.clientHeight];
  const rows = members.map(({ content, parts: [el] }, at) => {
    const [{ cells, marks }, box] = [content(), boxOf(el)];
    const place = box.top - top + scroller.scrollTop;
    const labels = [["", ""], ...piecesOf(cards[at]).map((piece) => [piece.name, piece.kind])];
    return { cells, links: marks, labels, place, size: box.height, offset: place + (box.height - height) / 2 };
  });
  if (windowed) rows.sort((a, b) => a.place - b.place);
  const toBottom = Math.max(0, scroller.scrollHeight - height - scroller.scrollTop) / height;
  const toLast = (boxOf(cards[cards.length - 1]).bottom - top - height / 2) / height;
  const status = statusOf(table, [], false);
  return {
    rows,
    windowed,
    scroller: labelOf(identify(scroller, "scrollable")),
    toStart: -scroller.scrollTop / height,
    toNextRows: STEP,
    toEnd: windowed ? toBottom : Math.max(0, Math.min(toLast, toBottom)),
    toBottom,
    status: table.rows.length > cards.length ? { ...status, count: undefined } : status,
  };
}

/**
 * Makes a record of the loop's latest list the one that `in NAME` means, and gives what it shows. With no `index`, that is
 * the record after the one that was marked last.
 * @param {Args["markRecord"]} args
 */
export function markRecord({ name, index }) {
  const list = lists.get(name);
  const member = list?.members[(list.marked = index ?? list.marked + 1)];
  scopes.delete(name);
  if (member) scopes.set(name, member);
  return markedRecord({ name });
}

/**
 * Marks the row of a virtualised table that has this cell.
 * @param {Args["markRow"]} args
 */
export function markRow({ name, id }) {
  const cell = elementOf(id);
  const table = tableAround(cell);
  const parts = table ? piecesAround(table, cell) : [];
  if (!table || !parts.length) return false;
  const root = table.parts[0];
  const cells = () => readRows(tableOf(root), parts)[0]?.cells ?? [];
  scopes.set(name, { parts, cells, content: () => rowContent(cells().map(({ el }) => el)) });
  lists.set(name, { members: [], marked: -1, table: () => tableOf(root) });
  return true;
}

/**
 * What the marked record shows now, if it is still there.
 * @param {Args["markedRecord"]} args
 */
export function markedRecord({ name }) {
  const scope = scopeNamed(name);
  return scope && (isRendered(scope.parts[0]) || scope.cells().some(({ el }) => isRendered(el)))
    ? scope.content()
    : null;
}

/** @param {Args["releaseRecord"]} args */
export const releaseRecord = ({ name }) => void scopes.delete(name);

/** @param {Args["scrollSeries"]} args */
export const scrollSeries = ({ name, offset }) =>
  void lists.get(name)?.scroller?.scrollTo({ top: offset, behavior: "instant" });

/**
 * The control that turns the loop's latest list back by a page.
 * @param {Args["previousPage"]} args
 */
export function previousPage({ name }) {
  const table = lists.get(name)?.table();
  const el = table?.parts[0].isConnected ? controlBack(table) : undefined;
  return el ? labelOf(identify(el, el instanceof HTMLAnchorElement ? "link" : "button")) : null;
}
