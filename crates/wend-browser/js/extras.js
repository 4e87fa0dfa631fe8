// The calls that most documents never get. wend loads this bundle into a document when it first makes one of them.
import { readAddress } from "./addresses.js";
import { findCards } from "./cards.js";
import { attributesNamedIn, listElements, measurePage } from "./list-elements.js";
import { addCalls } from "./main.js";
import { markup } from "./markup.js";
import { drawnRecords, markRecord, markRow, markedRecord, previousPage, readSeries } from "./series.js";
import { releaseRecord, scrollSeries } from "./series.js";
import { cellState, revealCell, spotOutsideTable } from "./table-cell.js";
import { findTables, keepRows, scrollTableBack } from "./table-list.js";
import { readTable, readWindow } from "./table-rows.js";
import { describeLink } from "./table-status.js";

/** @satisfies {Calls<"EXTRAS">} */
const calls = {
  attributesNamedIn,
  describeLink,
  listElements,
  markup,
  measurePage,
  cellState,
  findTables,
  keepRows,
  readAddress,
  readTable,
  readWindow,
  revealCell,
  scrollTableBack,
  spotOutsideTable,
  drawnRecords,
  findCards,
  markRecord,
  markRow,
  markedRecord,
  previousPage,
  readSeries,
  releaseRecord,
  scrollSeries,
};
addCalls(calls);
