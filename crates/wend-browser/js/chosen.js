// What a scripted dropdown shows as chosen: the marks of its options, its texts and its chips.
import { queryEverywhere } from "./document-scan.js";
import { attr, boxOf, closest, descendants, encloses, focused, fold, isRendered, isSliver, lineage } from "./dom.js";
import { matches, nextElement, previousElement, queryAll, textOf } from "./dom.js";
import { drawnState } from "./drawn-state.js";
import { faceOf, holdsOnly, isBox } from "./faces.js";
import { outline } from "./outline.js";
import { identify, labelOf } from "./registry.js";
import { controlRole, isTextEntry } from "./roles.js";
import { isSecret } from "./secrets.js";
import { isChecked } from "./state.js";
import { visibleText } from "./traverse.js";

export const OPTION_ROLES = /^(option|menuitem|menuitemradio|menuitemcheckbox|treeitem|radio)$/;
export const POPUP = "[role=listbox],[role=menu],[role=tree]";
export const TICK_BOX = "input[type=checkbox],[role=checkbox]";
const MAX_ICON = 36;
/** A chip that only counts others, as "+2" and "3 more" do. */
export const COUNT = /^\+ ?\d+\W*$|^\+? ?\d+ (more|selected|chosen)/i;

/**
 * Whether `el` is in a layer of its own below `outer`.
 * @type {(el: Element, outer?: Element) => boolean}
 */
export function floatsWithin(el, outer) {
  const around = lineage(el, outer ? Infinity : 6);
  const inner = outer && around.includes(outer) ? around.slice(0, around.indexOf(outer)) : around;
  return inner.some((one) => /fixed|absolute/.test(getComputedStyle(one).position));
}

/**
 * What an option says of itself. Many lists mark the option under their cursor just as others mark a choice. In a
 * list that opens and takes one choice such a mark says nothing, and in one that takes several it leaves a doubt.
 * @type {(option: Element, dropdown: Element | undefined) => "chosen" | "doubtful" | "none"}
 */
export function markOf(option, dropdown) {
  const box = [...queryAll(option, TICK_BOX)].find((el) => closest(el, "[role=treeitem],[role=option]") === option);
  const isTicked = matches(option, "[data-state=checked],[data-checked]:not([data-checked=false])");
  const ticked = isChecked(option) ?? (box && isChecked(box)) ?? (isTicked || undefined);
  if (ticked !== undefined) return ticked ? "chosen" : "none";
  const list = closest(option, POPUP);
  // A segment or a tab has no cursor, so its looks tell its choice.
  if (!list && !floatsWithin(option)) {
    const state = drawnState(option, controlRole(option) || "clickable", visibleText(option));
    if (matches(option, "[aria-selected=true]") || /^(checked|selected|current|highlighted)$/.test(state ?? ""))
      return "chosen";
  }
  if (!matches(option, ".checked,[aria-selected=true]")) return "none";
  const opener = "[role=combobox],[aria-expanded]:not([role=treeitem]),[aria-haspopup]";
  const opens =
    floatsWithin(option) || (dropdown !== list && [dropdown, focused()].some((el) => el && matches(el, opener)));
  const pointers = option.id ? queryEverywhere(`[aria-activedescendant="${CSS.escape(option.id)}"]`) : [];
  const isUnderCursor =
    pointers.some((el) => opens || el !== list) ||
    (opens && matches(option, "[data-highlighted],[class*=highlighted],[class*=focused]"));
  // A cursor is on one option at a time.
  const hasSeveralMarks = list !== undefined && queryAll(list, "[aria-selected=true]").length > 1;
  const takesSeveral = hasSeveralMarks || (list !== undefined && matches(list, "[aria-multiselectable=true]"));
  if (!matches(option, ".checked") && (!list || (opens && !takesSeveral))) return "none";
  return !isUnderCursor || hasSeveralMarks ? "chosen" : takesSeveral ? "doubtful" : "none";
}

/**
 * The button or icon at the end of a chip, which takes the chip away.
 * @param {Element} chip
 */
function removerOf(chip) {
  const isIcon = (/** @type {Element} */ el) => {
    const { width, height } = boxOf(el);
    const isSmall = width <= MAX_ICON && height <= MAX_ICON && !isSliver(boxOf(el), 4);
    const isWordless = !/[\p{L}\p{N}]/u.test(textOf(el)) || /^x$/i.test(textOf(el).trim());
    const takesClicks =
      matches(el, "button,[role=button]") ||
      (isWordless && (matches(el, "svg,i") || getComputedStyle(el).cursor === "pointer"));
    return isSmall && takesClicks && isRendered(el);
  };
  const icons = descendants(chip).filter(isIcon);
  const last = icons.at(-1);
  const outermost = icons.find((icon) => last && encloses(icon, last));
  if (!outermost) return undefined;
  const [own, whole] = [boxOf(outermost), boxOf(chip)];
  const isAtEnd =
    getComputedStyle(chip).direction === "rtl" ? own.left - whole.left < 20 : whole.right - own.right < 20;
  return isAtEnd || matches(outermost, "button,[role=button]") || textOf(outermost).trim() ? outermost : undefined;
}

/**
 * The small drawn boxes with a text of their own in the face of a dropdown, in the flow of its content.
 * @param {Element} dropdown
 */
export function chipsOf(dropdown) {
  const face = faceOf(dropdown);
  const { width } = boxOf(face);
  const inputs = descendants(face).filter((el) => isTextEntry(el) && isRendered(el));
  const isChip = (/** @type {Element} */ el) =>
    isRendered(el) &&
    boxOf(el).width < width - 24 &&
    !isSliver(boxOf(el), 8) &&
    (isBox(el) || matches(el, "[role=option]") || isInSeries(el)) &&
    !matches(el, "label,legend") &&
    !inputs.some((input) => encloses(el, input)) &&
    !floatsWithin(el, face);
  /** @type {{ el: Element, text: string, remover?: Element }[]} */
  const chips = [];
  for (const el of descendants(face)) {
    if (chips.some((chip) => encloses(chip.el, el)) || !isChip(el)) continue;
    const remover = removerOf(el);
    const text = visibleText(el, null, (part) => part === remover);
    if (/[\p{L}\p{N}]/u.test(text) && !COUNT.test(text)) chips.push({ el, text, remover });
  }
  // A drawn prefix, such as a currency, is not of the kind of the chips after it.
  const height = chips.length ? boxOf(chips[chips.length - 1].el).height : 0;
  return chips.filter(({ el, remover }) => remover || Math.abs(boxOf(el).height - height) < 2);
}

/**
 * Whether an element has a neighbour of its own class, and no drawn part that would be the chip itself.
 * @param {Element} el
 */
const isInSeries = (el) =>
  Boolean(attr(el, "class")) &&
  [previousElement(el), nextElement(el)].some((other) => other && attr(other, "class") === attr(el, "class")) &&
  !descendants(el).some((part) => textOf(part).trim() === textOf(el).trim() && isBox(part));

/** @param {ReturnType<typeof chipsOf>[0]} chip */
export function describeChip({ el, text, remover }) {
  const describe = (/** @type {Element} */ part, /** @type {string} */ name) =>
    labelOf(identify(part, controlRole(part) || "clickable"), name);
  return { element: describe(el, text), remover: remover ? describe(remover, "×") : null };
}

/**
 * The texts in and around a dropdown, without those of `list`. `typed` are the values of its text fields.
 * @type {(dropdown: Element, list: Element | undefined, isOption: (el: Element) => boolean) => { texts: string[], typed: string[] }}
 */
export function textsOf(dropdown, list, isOption) {
  // The widget reaches as far up as it is the only field.
  const face = faceOf(dropdown);
  const near = lineage(dropdown, 4).findLast((wrapper) => holdsOnly(wrapper, dropdown)) ?? dropdown;
  const widget = encloses(near, face) ? near : face;
  const entries = outline(widget, null, false).entries.filter(
    ({ el, role }) =>
      (!list || !encloses(list, el) || encloses(list, dropdown)) && !(OPTION_ROLES.test(role) && isOption(el)),
  );
  const texts = entries.flatMap(({ role, name, inner }) => (role === "image" ? [] : [name, inner]));
  const inputs = [...new Set([dropdown, ...descendants(face)])].filter(isTextEntry).filter((one) => !isSecret(one));
  const typed = inputs.filter((input) => attr(input, "aria-hidden") !== "true").map((input) => input.value);
  return { texts: [...new Set(texts.filter((text) => fold(text)))], typed: typed.filter(Boolean) };
}
