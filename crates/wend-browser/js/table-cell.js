// One cell of a grid: bringing it into view, following it while the grid redraws, and finding its editor.
import { blankSpotAround } from "./blank-spot.js";
import { describedCanvas } from "./canvas-tree.js";
import { attr, boxOf, centreOf, closest, eachChild, elementAt, encloses, focused, isRendered } from "./dom.js";
import { isSliver, isVisible, lineage, matches, overlaps, queryAll } from "./dom.js";
import { CELL, ROW, layOut } from "./grid.js";
import { cellText } from "./names.js";
import { elementOf, identify, labelOf } from "./registry.js";
import { controlRole } from "./roles.js";
import { isDisabled } from "./state.js";
import { rowBox, scrollAreaOf, sidewaysPaneOf } from "./table-area.js";
import { cellsUnder, drawnHeaders } from "./table-columns.js";
import { WheelPane } from "./table-wheel.js";
import { sameRowIn, windowReaderOf } from "./table-window.js";
import { tableOf, tableAround } from "./tables.js";
/** @import { Table } from "./tables.js" */

const FIELD = `input:not([type=hidden],[type=button],[type=submit],[type=reset],[type=image]),textarea,select,
  [contenteditable]:not([contenteditable=false]),[role=textbox],[role=combobox],[role=spinbutton],[role=checkbox],
  [role=switch],[role=slider]`;
/** How many elements around a table may be its frame, and how many pixels beyond one a click is outside it. */
const [MAX_FRAMES, MARGIN] = [6, 4];
/** Where to look for a row, in screens from where it was seen. Rows of unequal height move as they are measured. */
const DETOURS = [0, 1, -1, 2, -2, 4, -4];

/**
 * Scrolls a cell of a virtualised table into view. Its row is the one nearest to `place` that has `keyText` in the column
 * `keyColumn`, and was seen when the table was scrolled by `offset`. The answer is `null` if that row is not drawn.
 * @param {Args["revealCell"]} args
 */
export async function revealCell({ id, offset, place, keyColumn, keyText, column }) {
  const reader = windowReaderOf(elementOf(id));
  for (const detour of DETOURS) {
    const { scroller, height } = scrollAreaOf(tableOf(reader.root));
    const { keys, rows } = await reader.readAt(scroller, offset + detour * height);
    const distance = (/** @type {{ place: number }} */ row) => Math.abs(row.place - place);
    const [row] = rows.filter(({ texts }) => texts[keyColumn] === keyText).sort((a, b) => distance(a) - distance(b));
    if (!row) continue;
    const key = keys[column];
    const band = await reader.bandWith(key);
    const cell = sameRowIn(row, band)?.cells.get(key)?.el;
    const pane = cell && !reader.columns ? sidewaysPaneOf(band.table) : undefined;
    // The browser cannot scroll such a pane to the cell.
    if (
      cell &&
      pane instanceof WheelPane &&
      !encloses(cell, elementAt(centreOf(boxOf(cell)).x, centreOf(boxOf(cell)).y))
    )
      pane.turn(centreOf(boxOf(cell)).x - centreOf(boxOf(pane.el)).x, 0);
    return cell ? labelOf(identify(cell, "cell"), cellText(cell)) : null;
  }
  return null;
}

/**
 * A drawn row, with the header and the text of each cell.
 * @typedef {{ el: Element, place: number, cells: { el: Element, header: string, text: string }[] }} ReadRow
 */

/**
 * The cell that is being set, as it was before any input, and the element that had the focus then.
 * @type {{ root: Element, row: ReadRow, cell: ReadRow["cells"][0], left: number, focus: Element | null } | undefined}
 */
let marked;

/** @type {(table: Table, rows: Element[]) => ReadRow[]} */
export function readRows(table, rows) {
  const laidOut = layOut(rows, table.fullest);
  const [headers, { origin }] = [drawnHeaders(table, laidOut), scrollAreaOf(table)];
  return laidOut.map((row) => ({
    el: row.el,
    place: rowBox(row.el).top - origin,
    cells: cellsUnder(headers, row).cells.flatMap((el, at) =>
      el ? [{ el, header: headers[at].header, text: cellText(el) }] : [],
    ),
  }));
}

/** @param {Element} el */
function mark(el) {
  const table = tableAround(el);
  const [row] = table ? readRows(table, piecesAround(table, el)) : [];
  const cell = row?.cells.find((own) => encloses(own.el, el) || encloses(el, own.el));
  marked = table && cell && { root: table.parts[0], row, cell, left: boxOf(cell.el).left, focus: focused() };
}

/**
 * The rows of a table that are level with an element: its own row, and any pinned pieces of that.
 * @type {(table: Table, el: Element) => Element[]}
 */
export function piecesAround({ rows }, el) {
  const own = rows.find((row) => encloses(row, el));
  const isLevel = (/** @type {Element} */ row) => Math.abs(rowBox(row).top - rowBox(own ?? el).top) < 2;
  return own && !rowBox(own).height ? [own] : rows.filter(isLevel);
}

/** The marked cell as it is drawn now. A grid may replace the cell or its row, reuse them for another record, or sort. */
function markedCell() {
  if (!marked?.root.isConnected) return undefined;
  const { root, row, cell, left } = marked;
  const table = tableOf(root);
  const others = row.cells.filter((own) => own !== cell);
  /** The share of a row's other cells that are as they were. Some may be computed from the one that is set. */
  const likeness = (/** @type {ReadRow} */ { cells }) => {
    const shared = others.filter(({ header }) => cells.some((own) => own.header === header));
    const kept = shared.filter(({ header, text }) => cells.some((own) => own.header === header && own.text === text));
    return shared.length ? kept.length / shared.length : Number(!others.length);
  };
  const stayed = row.el.isConnected
    ? readRows(table, piecesAround(table, row.el)).filter((own) => likeness(own) === 1)
    : [];
  const distance = (/** @type {ReadRow} */ own) => Math.abs(own.place - row.place);
  const [best] = (stayed.length ? stayed : readRows(table, table.rows))
    .filter((own) => likeness(own) >= 0.5 || (likeness(own) > 0 && distance(own) < 2))
    .sort((a, b) => likeness(b) - likeness(a) || distance(a) - distance(b));
  const offBy = (/** @type {{ el: Element }} */ { el }) => Math.abs(boxOf(el).left - left);
  return best?.cells.filter(({ header }) => header === cell.header).sort((a, b) => offBy(a) - offBy(b))[0]?.el;
}

/**
 * The outermost fields in an element that a person can use.
 * @type {(root: Element) => Element[]}
 */
function fieldsIn(root) {
  if (matches(root, FIELD)) return isRendered(root) && !isDisabled(root) && !isSliver(boxOf(root), 2) ? [root] : [];
  /** @type {Element[]} */
  const fields = [];
  eachChild(root, (child) => child instanceof Element && fields.push(...fieldsIn(child)));
  return fields;
}

/**
 * Whether a field floats at a cell, as its editor. A grid may keep a hidden field focused, to hear keys, and a form with
 * several fields edits more than the cell.
 * @type {(field: Element, cell: Element) => boolean}
 */
function floatsAt(field, cell) {
  const [own, { left, top, right, bottom, height }] = [boxOf(field), boxOf(cell)];
  const { x, y } = centreOf(own);
  if (isSliver(own, 4) || !isVisible(field) || !encloses(field, elementAt(x, y)) || closest(field, CELL)) return false;
  const form = lineage(field).find((el) => matches(el, "form,dialog,[role=dialog]") && !encloses(el, cell));
  const isNear = !height || overlaps(own, { left, right, top: top - 2 * height, bottom: bottom + 2 * height });
  return isNear && (!form || fieldsIn(form).length === 1);
}

/**
 * What has become of the cell that is being set. With `marks`, the element `id` is in the cell to follow from now on.
 * The answer is `null` if there is no such cell, or its row is no longer drawn.
 * @param {Args["cellState"]} args
 */
export function cellState({ id, marks }) {
  if (marks) mark(elementOf(id));
  const cell = markedCell();
  if (!cell || !marked) return null;
  const focus = focused();
  const field = focus && matches(focus, FIELD) ? focus : undefined;
  const inner = fieldsIn(cell);
  const isEditor = field && (encloses(cell, field) ? inner.length > 0 : !marks && floatsAt(field, cell));
  const editor = isEditor ? field : inner.length === 1 ? inner[0] : undefined;
  const focusedCell = focus && closest(focus, CELL);
  const isInGrid = focusedCell && encloses(marked.root, focusedCell);
  const form = editor instanceof HTMLInputElement ? editor.form : null;
  const links = [...queryAll(cell, "a[href]")].filter((link) => !/^(#?$|javascript:)/.test(attr(link, "href") ?? ""));
  const row = closest(cell, ROW);
  return {
    cell: labelOf(identify(cell, "cell"), marked.cell.header),
    text: cellText(cell),
    editor: editor && labelOf(identify(editor, controlRole(editor) || "textbox")),
    isReadOnly: [cell, row, marked.root].map((el) => el && attr(el, "aria-readonly")).find(Boolean) === "true",
    isLink: links.some((link) => cellText(link) === cellText(cell)),
    isPainted: describedCanvas(cell) !== undefined,
    hasFocus: focusedCell === cell || (focus !== marked.focus && attr(cell, "aria-selected") === "true"),
    takesEnter: !(form && encloses(form, cell)),
    editsAnother: Boolean(field && !editor && isInGrid && field !== marked.focus),
  };
}

/** A blank spot just outside the table of the cell that is being set, where a click does nothing but end the edit. */
export function spotOutsideTable() {
  const cell = markedCell();
  if (!cell || !marked) return null;
  const { y } = centreOf(boxOf(cell));
  const frames = lineage(marked.root, MAX_FRAMES).map(boxOf);
  const points = frames.flatMap(({ left, right }) => [left - MARGIN, right + MARGIN].map((x) => ({ x, y })));
  return blankSpotAround(marked.root, points);
}
