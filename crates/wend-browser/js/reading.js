// Reading values and content out of the page.
import { choiceText, dropdownIn, dropdownLabelledBy, isDropdown } from "./choice-text.js";
import { closest, fold, isRendered, lineage, matches, nextElement, nextSibling, previousSibling } from "./dom.js";
import { queryAll, tidy, viewport } from "./dom.js";
import { editorOf, editorText } from "./editor-text.js";
import { foundAs } from "./find.js";
import { CELL } from "./grid.js";
import { cellText } from "./names.js";
import { Obstacle, unchanged } from "./registry.js";
import { isSecret } from "./secrets.js";
import { isChecked, valueOf } from "./state.js";
import { cellAround, recordsOf } from "./tables.js";
import { visibleText } from "./traverse.js";

/** @param {Args["pageText"]} args */
export const pageText = ({ full }) =>
  document.documentElement ? visibleText(document.documentElement, full ? null : viewport(), undefined, true) : "";

/**
 * A field's value, or the text that the label `name` describes.
 * @param {Args["readValue"]} args
 */
export function readValue({ id, name, near, role }) {
  const { known, el } = unchanged(id);
  const own = fieldValue(el);
  if (isDropdown(el, known.role)) return choiceText(el);
  if (own !== undefined) return own;
  if (known.role === "cell") return cellValue(el);
  const below = name && !role ? underHeader(el, near) : undefined;
  if (below !== undefined) return below;
  // A label that works its dropdown by script is a clickable, and a match of its own.
  const labelled = known.role === "clickable" && !role ? dropdownLabelledBy(el) : undefined;
  if (labelled) return choiceText(labelled);
  const run = foundAs.get(el);
  if (known.role !== "text" || !name || !run)
    return known.role === "heading" ? visibleText(closest(el, "h1,h2,h3,h4,h5,h6") ?? el) : visibleText(el);
  const [, label, value] = run.match(/^([^:：]+)[:：]\s*(.+)/) ?? [];
  if (label && fold(label).includes(fold(name))) return value;
  return fold(run) === fold(name) ? describedBy(el, run) : run;
}

/** @param {Element} el */
function fieldValue(el) {
  if (isSecret(el)) throw new Obstacle("unreadable", { why: "A password is never read back" });
  const editor = editorOf(el);
  return editor ? editorText(editor) : (isChecked(el)?.toString() ?? valueOf(el));
}

/**
 * A cell's text, or the value of a field that is all that it holds.
 * @param {Element | undefined} cell
 */
function cellValue(cell) {
  const fields = cell ? [...queryAll(cell, "input,textarea,[aria-checked]")].filter(isRendered) : [];
  const isAlone = cell && fields.length === 1 && !visibleText(cell, null, (el) => el === fields[0]);
  return (isAlone ? fieldValue(fields[0]) : undefined) ?? cellText(cell);
}

/** @type {(label: Element, text: string) => string} */
function describedBy(label, text) {
  // Wrappers that hold nothing but the label are part of it.
  const wrappers = lineage(label)
    .slice(0, 6)
    .filter((el) => !matches(el, "body,html,tr,dl") && visibleText(el) === text);
  const cell = wrappers.find((el) => matches(el, CELL));
  const term = wrappers.find((el) => matches(el, "dt"));
  if (term) {
    const values = [];
    for (let el = nextElement(term); el && matches(el, "dd"); el = nextElement(el)) values.push(visibleText(el));
    return values.join(", ");
  }
  const next = cell && nextElement(cell);
  if (next) return cellText(next);
  // Otherwise the value follows its label, or stands above it as on a dashboard's tile.
  for (const step of [nextSibling, previousSibling]) {
    for (let node = step(wrappers.at(-1) ?? label); node; node = step(node)) {
      const dropdown = node instanceof Element && step === nextSibling ? dropdownIn(node, label) : undefined;
      if (dropdown) return choiceText(dropdown);
      const value = node instanceof Element ? visibleText(node) : node instanceof Text ? tidy(node.data) : "";
      if (/[^\s:：]/.test(value)) return value;
    }
  }
  throw new Obstacle("unreadable", { why: "No value stands beside it" });
}

/**
 * If `label` is a part of a column's header, the value in that column of the only row, or of the row that holds `near`.
 * @type {(label: Element, near: string | undefined) => string | undefined}
 */
function underHeader(label, near) {
  const { cell, table } = cellAround(label) ?? {};
  const columns = table?.headers.flatMap((_, at) => (table.head.some(({ cells }) => cells[at] === cell) ? [at] : []));
  if (!table || !columns?.length) return undefined;
  const fits = (/** @type {Element | undefined} */ other) => !near || fold(cellText(other)) === fold(near);
  const rows = recordsOf(table).filter(({ cells }) => cells.some(fits));
  if (rows.length === 1 && columns.length === 1) return cellValue(rows[0].cells[columns[0]]);
  throw new Obstacle("unreadable", {
    why:
      columns.length > 1
        ? `It heads ${columns.length} columns. Name one of them, or use collect table`
        : `It heads a column, and ${rows.length} rows fit. Add near with the whole text of a cell in the row, or use collect table`,
  });
}

/**
 * The bytes of the PDF that this tab shows, or `null` if it shows none. They are left out if there are too many.
 * @param {Args["pdfBytes"]} args
 */
export async function pdfBytes({ maxBytes }) {
  if (document.contentType !== "application/pdf") return null;
  const blob = await (await fetch(location.href, { cache: "force-cache" })).blob();
  if (blob.size > maxBytes) return { base64: null };
  const reader = new FileReader();
  await new Promise((done) => Object.assign(reader, { onloadend: done }).readAsDataURL(blob));
  return { base64: String(reader.result).split(",")[1] };
}
