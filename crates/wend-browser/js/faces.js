// The part of a scripted widget that a person sees and works. Its field is often a bare input inside a drawn box, or
// is hidden altogether and only takes the keys.
import { TRANSPARENT } from "./computed-style.js";
import { queryEverywhere } from "./document-scan.js";
import { boxOf, closest, encloses, isRendered, isSliver, lineage, matches, nextElement } from "./dom.js";
import { parentOf, perCall, perElement, queryAll, textOf } from "./dom.js";
import { isClippedAway } from "./traverse.js";

const OPENS_LIST = "input[role=combobox],input[aria-haspopup]:not([type=button],[type=submit],[aria-haspopup=false])";
const SECTION = "[role=spinbutton],input[type=number]";
const FIELD = "input:not([type=hidden]),select,textarea,[role=combobox]";
/** How far above its field a face may be. Web components put slots and hosts in between. */
const MAX_LEVELS = 8;
const MAX_FACE_HEIGHT = 240;
/** A section of a date that is an input is no wider than this. The two ends of a range of numbers are. */
const MAX_SECTION_WIDTH = 56;

/**
 * Whether a field is too small to see, clipped away, or moved off the page.
 * @param {Element} field
 */
export function isUnseen(field) {
  const box = boxOf(field);
  if (isSliver(box, 4) || box.right + scrollX < -100) return true;
  return lineage(field, 3).some((el) => isClippedAway(getComputedStyle(el)));
}

/** @param {CSSStyleDeclaration} style */
const hasEdge = (style) =>
  style.boxShadow !== "none" || (style.borderBottomWidth !== "0px" && style.borderBottomColor !== TRANSPARENT);

/** @param {CSSStyleDeclaration} style */
const isDrawn = (style) => hasEdge(style) || style.backgroundColor !== TRANSPARENT;

/**
 * Whether an element is drawn as a box: by its own style, by a pseudo-element, or by a frame that is laid over it.
 * @param {Element} el
 */
export function isBox(el) {
  const { width } = boxOf(el);
  /** @param {Element} part */
  const isFrame = (part) =>
    getComputedStyle(part).position === "absolute" &&
    Math.abs(boxOf(part).width - width) < 4 &&
    [part, ...queryAll(part, ":scope > *")].some((one) => isDrawn(getComputedStyle(one)));
  const pseudos = ["::before", "::after"].map((pseudo) => getComputedStyle(el, pseudo));
  return (
    isDrawn(getComputedStyle(el)) ||
    pseudos.some((style) => style.content !== "none" && hasEdge(style)) ||
    [...queryAll(el, ":scope > *")].some(isFrame)
  );
}

/** The fields that a person can see. */
const seenFields = () =>
  perCall(seenFields, () =>
    queryEverywhere(FIELD).filter((el) => isRendered(el) && !matches(el, "[aria-hidden=true]")),
  );

/**
 * Whether `wrapper` holds no field but `field` and its own parts.
 * @type {(wrapper: Element, field: Element) => boolean}
 */
export const holdsOnly = (wrapper, field) =>
  !matches(wrapper, "body,html,form") &&
  !seenFields().some(
    (other) =>
      encloses(wrapper, other) &&
      !encloses(field, other) &&
      !encloses(other, field) &&
      !isUnseen(other) &&
      !standInFor(other),
  );

/**
 * The wrapper of a dropdown's input, if both say that they are the dropdown.
 * @param {Element} field
 */
const wrapperOf = (field) =>
  matches(field, "input[role=combobox]")
    ? lineage(field, MAX_LEVELS).find((el) => el !== field && matches(el, "[role=combobox]"))
    : undefined;

/** The box that a person takes for the field. For a slider that is its thumb. */
export const faceOf = perElement((field) => {
  const isHidden = isUnseen(field);
  if (!(field instanceof HTMLInputElement) || (!isHidden && hasEdge(getComputedStyle(field)))) return field;
  const wrapper = wrapperOf(field);
  if (wrapper) return wrapper;
  const around = lineage(field, MAX_LEVELS).filter((el) => el !== field && !isSliver(boxOf(el), 4));
  if (field.type === "range") return (isHidden && around[0]) || field;
  for (const el of around) {
    if (boxOf(el).height > MAX_FACE_HEIGHT || !holdsOnly(el, field)) break;
    if (isBox(el)) return el;
  }
  return (isHidden && around.find((el) => !matches(el, "body,html"))) || field;
});

/**
 * The scripted dropdown that a person works in place of a hidden <select>. Setting the select would not tell it.
 * @type {(el: Element) => Element | undefined}
 */
export function standInFor(el) {
  if (!(el instanceof HTMLSelectElement)) return undefined;
  const isHidden = !isRendered(el) || isUnseen(el);
  // A transparent select that lies over a picture takes the clicks itself, unless it has been taken out of use.
  const isRetired = matches(el, "[hidden],[aria-hidden=true],[tabindex='-1']") && getComputedStyle(el).opacity === "0";
  if (!isHidden && !isRetired) return undefined;
  const opener = `[role=combobox]:not(select),${OPENS_LIST},button[aria-haspopup]`;
  const near = [nextElement(el), ...lineage(el, 3).slice(1)].filter((one) => one && !matches(one, "body,form"));
  for (const part of near) {
    const found = part
      ? [part, ...queryAll(part, opener)].filter((one) => matches(one, opener) && isRendered(one))
      : [];
    if (found.length) return found.every((one) => encloses(found[0], one)) ? found[0] : undefined;
  }
  return undefined;
}

/**
 * The sections of a date or time that is entered in parts. `el` is their group, or else one of them.
 * @param {Element} el
 */
export function sectionsOf(el) {
  const group = matches(el, "[role=group]") ? el : groupOf(el);
  const sections = group ? [...queryAll(group, SECTION)].filter(isRendered) : [];
  const isSection = (/** @type {Element} */ one) =>
    (group !== el || closest(one, "[role=group]") === el) &&
    (!matches(one, "input") || boxOf(one).width <= MAX_SECTION_WIDTH);
  return sections.length > 1 && sections.length <= 7 && sections.every(isSection) ? sections : [];
}

/**
 * The smallest wrapper in which a section has others beside it, with no words between them.
 * @param {Element} section
 */
function groupOf(section) {
  if (!matches(section, SECTION)) return undefined;
  const group = lineage(section, 4).find((el) => queryAll(el, SECTION).length > 1);
  return group && /[:/.-]/.test(textOf(group)) && !/\p{L}{5}/u.test(textOf(group)) ? group : undefined;
}

/**
 * The fields that a walk of what can be seen would miss, each under the element at which a person sees it.
 * @returns {Map<Element, { field: Element, role: string }>}
 */
export function fieldsByFace() {
  return perCall(fieldsByFace, () => {
    const found = new Map();
    // Two simple queries are several times as fast as one with a list of selectors.
    const inputs = queryEverywhere("input").filter((el) => matches(el, `${OPENS_LIST},[type=range]`));
    for (const el of [...inputs, ...queryEverywhere("[role=spinbutton]")]) {
      if (matches(el, "[role=spinbutton]")) {
        const group = closest(el, "[role=group]");
        const count = group && !found.has(group) ? sectionsOf(group).length : 0;
        if (count) found.set(group, { field: group, role: isTime(/** @type {Element} */ (group)) ? "time" : "date" });
      } else if (isRendered(el) && wrapperOf(el)) {
        found.set(wrapperOf(el), { field: el, role: "combobox" });
      } else if (isRendered(el) && isUnseen(el) && !closest(parentOf(el) ?? el, "[role=combobox],[role=slider]")) {
        const face = faceOf(el);
        if (face !== el) found.set(face, { field: el, role: matches(el, "[type=range]") ? "slider" : "combobox" });
      }
    }
    return found;
  });
}

/** @param {Element} group */
const isTime = (group) => sectionsOf(group).every((section) => Number(section.ariaValueMax ?? 0) < 100);
