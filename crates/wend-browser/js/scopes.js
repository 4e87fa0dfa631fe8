// The records that a flow's loops are at. A target with `in NAME` is looked for inside one of them.

/**
 * @typedef {object} Scope
 * @property {Element[]} parts The record's element, and any pieces of a row that lie outside it.
 * @property {() => { el: Element, header: string }[]} cells
 * @property {() => { cells: string[], marks: string[] }} content What it shows now.
 */

/** @type {Map<string, Scope>} */
export const scopes = new Map();

/**
 * The record of the loop with this name, if it is in this document.
 * @param {string} name
 */
export function scopeNamed(name) {
  const scope = scopes.get(name);
  return scope?.parts[0].isConnected ? scope : undefined;
}
