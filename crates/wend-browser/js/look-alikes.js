// What tells apart controls of one name whose rows have the same words: a figure or value in the row, or else their
// place in the page.
import { currentUse, wasUsed } from "./changes.js";
import { firstElement, focused, lineage, nextElement, parentOf, perElement, previousElement } from "./dom.js";
import { areEqual, contentsOf, itemAround, neighboursWith, shapeOf, textsOf } from "./items.js";

/**
 * @typedef {object} Mark
 * @property {number} levels How far up the row is.
 * @property {string | undefined} text The first thing that the row shows and its rivals do not, such as a time.
 * @property {number} use When that was so.
 */

/**
 * The mark of a control whose row cannot be told by its words. `twin` is a control that has looked just the same.
 * @type {(el: Element, role: string, name: string, twin?: Element) => Mark | undefined}
 */
export function markOf(el, role, name, twin) {
  const { item, levels = 0 } = itemAround(el, role) ?? {};
  if (!item) return undefined;
  const words = textsOf(item);
  const rivals = neighboursWith(item, (texts) => areEqual(texts, words));
  const twinsItem = twin && lineage(twin, levels + 1)[levels];
  if (twinsItem && twinsItem !== item) rivals.push(twinsItem);
  if (!rivals.length && words.length) return undefined;
  const { texts, fields } = contentsOf(item);
  // The only row of its kind may be a part of a form, whose values the page is free to change.
  if (!rivals.length && fields.length) return undefined;
  const isOwn = (/** @type {string} */ text) =>
    !name.includes(text) && (!rivals.length || rivals.some((rival) => !contentsOf(rival).texts.includes(text)));
  const text = texts.find(isOwn);
  return text === undefined && !rivals.length ? undefined : { levels, text, use: currentUse() };
}

/**
 * Whether the row still shows its mark. What is typed into a row changes what it shows, and not which row it is.
 * @type {(mark: Mark, el: Element) => boolean}
 */
export function keepsMark({ levels, text, use }, el) {
  const item = lineage(el, levels + 1)[levels];
  if (text === undefined || !item) return true;
  const { texts, fields } = contentsOf(item);
  return texts.includes(text) || fields.some((field) => wasUsed(field, use) || field === focused());
}

/**
 * A control's row, known by how it and the rows on either side begin. That outlasts a badge that comes or goes.
 * @type {(el: Element, role: string) => { key: string, texts: string[] } | undefined}
 */
export function rowOf(el, role) {
  const item = itemAround(el, role)?.item;
  if (!item) return undefined;
  const [before, own, after] = [previousElement(item), item, nextElement(item)].map((row) => row && textsOf(row)[0]);
  const isTold = own && (before || after) && own !== before && own !== after;
  return isTold ? { key: `${before}\n${own}\n${after}`, texts: textsOf(item) } : undefined;
}

/**
 * Each child's shape, its number among those of that shape, and how many those are.
 * @type {(parent: Element) => Map<Element, string>}
 */
const placesIn = perElement((parent) => {
  const children = [];
  for (let child = firstElement(parent); child; child = nextElement(child)) children.push(child);
  const shapes = [...Map.groupBy(children, shapeOf)];
  return new Map(shapes.flatMap(([shape, all]) => all.map((el, at) => [el, `${shape} ${at}/${all.length}`])));
});

/**
 * Where an element stands, counted through `levels` ancestors or from the body. It is another place as soon as a like
 * element has come or gone on the way.
 * @type {(el: Element, levels: number) => string}
 */
export function placeOf(el, levels) {
  const path = levels ? lineage(el, levels) : lineage(el).slice(0, -2);
  return path.map((up) => placesIn(parentOf(up) ?? up).get(up)).join(">");
}
