// The choice of a scripted dropdown as one text. Where its face does not show the choice, there is no text.
import { COUNT, chipsOf, floatsWithin } from "./chosen.js";
import { attr, boxOf, centreOf, closest, descendants, encloses, fold, isRendered, lineage } from "./dom.js";
import { matches, overlaps, referenced, textOf, tidy } from "./dom.js";
import { faceOf, holdsOnly, isBox, isUnseen } from "./faces.js";
import { Obstacle } from "./registry.js";
import { isTextEntry } from "./roles.js";
import { valueOf } from "./state.js";
import { visibleText } from "./traverse.js";

const DROPDOWN = "[role=combobox]:not(select),[aria-haspopup=listbox]";
const PROMPT = /^(please )?(select|choose)\b/i;
/** How far inside its drawn box the control of a dropdown may be, in pixels and in levels. */
const MAX_INSET = 16;
const MAX_LEVELS = 4;

/**
 * Whether a control is a scripted dropdown. One with no role shows itself by a search field in a box that takes clicks.
 * @type {(el: Element, role: string) => boolean}
 */
export function isDropdown(el, role) {
  if (el instanceof HTMLSelectElement) return false;
  if (role === "combobox" || matches(el, DROPDOWN)) return true;
  const face = role === "textbox" && !valueOf(el) ? faceOf(el) : el;
  const liesOver = (/** @type {Element} */ part) =>
    ownText(part) && floatsWithin(part, face) && overlaps(boxOf(part), boxOf(el));
  return face !== el && getComputedStyle(face).cursor === "pointer" && descendants(face).some(liesOver);
}

/**
 * The dropdown with which `wrapper` begins. After a <label>, a box that takes the focus and clicks is one too.
 * @type {(wrapper: Element, label: Element) => Element | undefined}
 */
export function dropdownIn(wrapper, label) {
  const parts = [wrapper, ...descendants(wrapper, 100)].filter(isRendered);
  const isPlain = (/** @type {Element} */ el) =>
    matches(el, "div[tabindex='0']:not([role])") && getComputedStyle(el).cursor === "pointer";
  const found =
    parts.find((el) => matches(el, DROPDOWN)) ?? (closest(label, "label") ? parts.find(isPlain) : undefined);
  if (!found || !holdsOnly(wrapper, found)) return undefined;
  const face = boxAround(found);
  return encloses(face, wrapper) || !visibleText(wrapper, null, (el) => el === face || isBelow(el, face))
    ? found
    : undefined;
}

/**
 * The dropdown nearby that takes its name from `label`.
 * @param {Element} label
 */
export function dropdownLabelledBy(label) {
  const isLabelled = (/** @type {Element} */ el) =>
    matches(el, DROPDOWN) && referenced(el, "aria-labelledby").some((source) => encloses(label, source));
  return descendants(lineage(label, MAX_LEVELS).at(-1) ?? label).find(isLabelled);
}

/** @type {(el: Element, face: Element) => boolean} */
const isBelow = (el, face) => boxOf(el).top >= boxOf(face).bottom;

/** @param {Element} el */
const ownText = (el) => tidy([...el.childNodes].map((node) => (node instanceof Text ? node.data : "")).join(""));

/**
 * The face of a dropdown, or the drawn box that its button shares with a badge.
 * @param {Element} dropdown
 */
function boxAround(dropdown) {
  const face = faceOf(dropdown);
  const own = boxOf(face);
  const isTight = (/** @type {Element} */ el) =>
    boxOf(el).height <= own.height + MAX_INSET && boxOf(el).width <= own.width * 1.5 && holdsOnly(el, dropdown);
  return lineage(face, MAX_LEVELS).findLast((el) => isTight(el) && isBox(el) && !closest(el, "td,th")) ?? face;
}

/**
 * Whether `el` only asks for a choice. Some dropdowns put the choice into their placeholder's element, and then give it
 * the colour of their field.
 * @type {(el: Element, dropdown: Element, input: Element | undefined) => boolean}
 */
function isPlaceholder(el, dropdown, input) {
  const text = tidy(textOf(el));
  if (matches(el, "[data-placeholder=''],[data-placeholder=true],[data-placeholder-shown]")) return true;
  if (referenced(dropdown, "aria-describedby").includes(el) && !encloses(dropdown, el)) return true;
  if (!matches(el, "[class*=placeholder i]") || (input && encloses(el, input))) return false;
  return !input || PROMPT.test(text) || getComputedStyle(el).color !== getComputedStyle(input).color;
}

/**
 * Whether a part of a dropdown's face is a field, label, button or icon, or is laid outside the face as its list is.
 * @type {(el: Element, dropdown: Element, face: Element) => boolean}
 */
function isFurniture(el, dropdown, face) {
  if (matches(el, "input,select,legend") || (el instanceof HTMLLabelElement && el.control && !encloses(el, dropdown)))
    return true;
  if (encloses(el, dropdown)) return false;
  if (matches(el, "button,[role=button]")) return true;
  if (ownText(el) && /icon|symbol/i.test(getComputedStyle(el).fontFamily.split(",")[0])) return true;
  if (!floatsWithin(el, face)) return false;
  const isName = matches(el, "label") || fold(textOf(el)) === fold(attr(dropdown, "aria-label") ?? "");
  const [{ y }, { top, bottom }] = [centreOf(boxOf(el)), boxOf(face)];
  return isName || y < top || y > bottom;
}

/** @param {string} why */
const unseen = (why) => new Obstacle("unreadable", { why: `${why}. Open it, and look at its options` });

/**
 * The choices, with ", " between them. The text is empty if nothing is chosen.
 * @param {Element} dropdown
 */
export function choiceText(dropdown) {
  const face = boxAround(dropdown);
  const parts = descendants(face).filter(isRendered);
  const input = [dropdown, ...parts].find(isTextEntry);
  const chips = chipsOf(dropdown);
  const isApart = (/** @type {Element} */ el) => isFurniture(el, dropdown, face) || isPlaceholder(el, dropdown, input);
  const isBadge = (/** @type {Element} */ el) =>
    (/^\d{1,2}$/.test(tidy(textOf(el))) || COUNT.test(tidy(textOf(el)))) &&
    boxOf(el).width < boxOf(face).width / 2 &&
    !isUnseen(el) &&
    !floatsWithin(el, face) &&
    isBox(el);
  // Among several chips, a number is a choice like the others.
  const badge = parts.find((el) => isBadge(el) && (chips.length < 2 || COUNT.test(tidy(textOf(el)))));
  const named = chips.filter(({ el }) => !badge || !(encloses(el, badge) || encloses(badge, el)));
  const typed = dropdown === input ? valueOf(input) : undefined;
  const shown = () => visibleText(face, null, (el) => el === badge || isApart(el)).replace(/\s*,\s+/g, ", ");
  const text = named.length ? named.map((chip) => chip.text).join(", ") : typed || shown() || searchText(input);
  // A badge after a list of just as many choices only repeats it.
  const isWhole =
    !badge ||
    (text !== "" &&
      Number(textOf(badge)) === text.split(", ").length &&
      !textOf(badge).includes("+") &&
      centreOf(boxOf(badge)).x > centreOf(boxOf(face)).x === (getComputedStyle(face).direction === "ltr"));
  if (!isWhole || /^\d+ (\p{L}+ )?(selected|chosen)\b|.\s\+ ?\d+( more|\W*\.\.\.|…)$/iu.test(text))
    throw unseen("It counts its choices, and does not name them all");
  if (!named.length && !typed && PROMPT.test(text)) throw unseen("Its text may be a choice, or only ask for one");
  return text;
}

/**
 * What a field inside the dropdown shows, where the dropdown has no text of its own.
 * @param {Element | undefined} input
 */
const searchText = (input) =>
  (input && !isUnseen(input) && attr(input, "aria-hidden") !== "true" && valueOf(input)) || "";
