// Lists a document's tables for wend, and keeps what wend needs of a virtualised one between calls.
import { closest, encloses } from "./dom.js";
import { elementOf, identify, labelOf } from "./registry.js";
import { estimateRows, isWindowed, lacksColumns, noteScroll } from "./table-area.js";
import { answerScroll } from "./table-band.js";
import { allTables, titlesOf } from "./tables.js";

/** @type {WeakMap<Element, ReturnType<typeof noteScroll>>} */
const scrollsBack = new WeakMap();

/**
 * All the rows of the virtualised tables that are about to be turned into markup.
 * @type {Map<Element, Omit<Args["keepRows"], "id">>}
 */
export const wholeTables = new Map();

/**
 * The tables in the document, or those that are in or around the element `within`.
 * @param {Args["findTables"]} args
 */
export function findTables({ within }) {
  const scope = within ? elementOf(within) : undefined;
  return allTables()
    .filter(({ parts }) => !scope || parts.some((part) => encloses(scope, part)))
    .map((table) => {
      const { parts, headers } = table;
      const [titles, windowed] = [titlesOf(table), isWindowed(table)];
      if (windowed) scrollsBack.set(parts[0], noteScroll(table));
      return {
        element: labelOf(identify(parts[0], "table"), titles[0] ?? headers.filter(Boolean).join(", ")),
        titles,
        headers,
        aside: Boolean(closest(parts[0], "nav,aside,[role=navigation]")),
        window: windowed ? { lacksColumns: lacksColumns(table), estimatedRows: estimateRows(table) } : null,
      };
    });
}

/**
 * Scrolls a table back to where it stood when it was listed: sideways, and if `fully` up or down too.
 * @param {Args["scrollTableBack"]} args
 */
export async function scrollTableBack({ id, fully }) {
  const root = elementOf(id);
  for (const axis of /** @type {const} */ (["left", "top"]).slice(0, fully ? 2 : 1)) {
    scrollsBack.get(root)?.(axis);
    await answerScroll();
  }
}

/**
 * Gives a table all its rows for the next markup.
 * @param {Args["keepRows"]} args
 */
export const keepRows = ({ id, ...whole }) => void wholeTables.set(elementOf(id), whole);
