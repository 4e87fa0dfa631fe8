// Fields whose content nobody may see: passwords, and whatever wend has typed a secret into.
import { attr, encloses, isRendered, lineage } from "./dom.js";
import { queryEverywhere } from "./document-scan.js";

const MAX_FORMER = 20;
const MARKS = ["name", "id", "aria-label", "placeholder"];

/**
 * Fields that have been seen as passwords. "Show password" does not make the value less secret.
 * @type {WeakSet<Element>}
 */
const passwords = new WeakSet();
/**
 * What the latest of them were called and where they stood, since some pages show one by putting another in its place.
 * @type {{ el: Element, marks: (string | null)[], place: Element | undefined }[]}
 */
let formerPasswords = [];
/** @type {WeakSet<Element>} */
export const givenSecret = new WeakSet();

/** @param {Element} el */
export function notePassword(el) {
  if (passwords.has(el)) return;
  passwords.add(el);
  const marks = MARKS.map((name) => attr(el, name));
  formerPasswords = [{ el, marks, place: lineage(el).slice(0, 3).pop() }, ...formerPasswords.slice(0, MAX_FORMER)];
}

/** Runs before each input, which may be the one that reveals them. */
export const notePasswords = () => queryEverywhere("input[type=password i]").forEach(notePassword);

/** @param {Element} el */
export function isPassword(el) {
  if (!(el instanceof HTMLInputElement)) return false;
  /** @param {(typeof formerPasswords)[number]} former */
  const isHeir = ({ el: old, marks, place }) =>
    MARKS.some((name, at) => marks[at] && marks[at] === attr(el, name)) &&
    place &&
    encloses(place, el) &&
    !isRendered(old);
  if (el.type === "password" || (el.type === "text" && formerPasswords.some(isHeir))) notePassword(el);
  return passwords.has(el);
}

/** @param {Element} el */
export const isSecret = (el) => isPassword(el) || givenSecret.has(el);
