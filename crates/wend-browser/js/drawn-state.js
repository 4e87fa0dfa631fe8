// The state of a control that has no ARIA for it, and shows it only by its looks: a drawn tick box, the chosen day.
import { isClear } from "./computed-style.js";
import {
  attr,
  attributeNames,
  boxOf,
  firstElement,
  isRendered,
  isVisible,
  matches,
  nextElement,
  parentOf,
} from "./dom.js";
import { perElement, previousElement, query, queryAll, tagOf, textOf } from "./dom.js";
import { distanceOf } from "./legible.js";
import { mayHavePseudo } from "./pseudo.js";

/** @typedef {"checked" | "unchecked" | "selected" | "current" | "highlighted" | "disabled"} DrawnState */

const STATED = "[aria-checked],[aria-pressed],[aria-selected],[aria-expanded],[aria-current]";
const MAY_TELL = /checked|selected|chosen|active|current|disabled|on\b/i;
/** The last word of a class. A CSS module puts a hash after it. */
const STATE_CLASS = /^(?:(.*?)[-_]+)?(checked|selected|chosen|active|current|disabled|on)(?:(?:__|--|_)[\w-]{4,})?$/;
/** Words after which a state is one that the element lacks, or one of something else. */
const QUALIFIER = /(^|[-_])(not?|non|un|in|has|have|can|if|when|show|hide|only|focus|hover|enter|leave|appear|ripple)$/;
const TICKED_ICON = /check-square|square-check|checkbox-(marked|checked)|check_box\b|toggle-(on|right)|^CheckBoxIcon$/;
const [MIN_BOX, MAX_BOX] = [9, 30];
const [MIN_PEERS, MAX_PEERS] = [3, 60];
/** How much more a fill must stand out than the one it is compared with, of 255. */
const MIN_CONTRAST = 24;

/** @param {Element} el */
const hasStateData = (el) => attributeNames(el).some((name) => /^data-(state|checked|selected|active)$/.test(name));

/**
 * The states that an element's classes and data attributes name. `name` is the control's: the class `delete-selected`
 * of the button "Delete selected" names no state.
 * @type {(el: Element, name: string) => string[]}
 */
function namedStates(el, name) {
  const words = [];
  const classes = attr(el, "class") ?? "";
  for (const one of MAY_TELL.test(classes) ? classes.split(/\s+/) : []) {
    // A utility class such as `peer-checked:bg-blue` holds only in some state.
    if (/[:[]/.test(one)) continue;
    const [, stem = "", word] = STATE_CLASS.exec(one.replace(/([a-z])([A-Z])/g, "$1-$2").toLowerCase()) ?? [];
    if (!word || QUALIFIER.test(stem) || (stem && stem !== "is" && name.toLowerCase().includes(word) && word !== "on"))
      continue;
    // In a list of options, `active` is the one under the cursor.
    if (word === "on" ? /^$|(^|-)(is|switch|toggle)$/.test(stem) : !(word === "active" && stem.includes("option")))
      words.push(word);
  }
  if (!hasStateData(el)) return words;
  const isSet = (/** @type {string} */ word) => /^(|true|1)$/.test(attr(el, "data-" + word) ?? "false");
  return [...words, attr(el, "data-state") ?? "", ...["checked", "selected", "active"].filter(isSet)];
}

/**
 * The wrapper that holds nothing but `el`, such as its cell or list item.
 * @param {Element} el
 */
function soleWrapper(el) {
  const parent = nextElement(el) || previousElement(el) ? null : parentOf(el);
  return parent && textOf(parent).trim() === textOf(el).trim() ? parent : undefined;
}

/**
 * The parts of a control that have no text, and so may be its box or icon.
 * @param {Element} el
 */
const picturesIn = (el) => [el, ...[...queryAll(el, "*")].slice(0, 8)].filter((part) => !/[^\s✓✔]/.test(textOf(part)));

/**
 * The colour of the control's box if that is filled in or marked, "" if it is empty, and `undefined` if the control has
 * no small square box.
 * @type {(el: Element) => string | undefined}
 */
const boxFill = perElement((el) => {
  for (const part of picturesIn(el).filter((one) => one instanceof HTMLElement && !matches(one, "input,img"))) {
    const { width, height } = boxOf(part);
    if (!isBoxSize(width, height)) continue;
    const style = getComputedStyle(part);
    const isPainted = standingOut(part) > 3 * MIN_CONTRAST;
    if (!isPainted && (!parseFloat(style.borderTopWidth) || !parseFloat(style.borderLeftWidth))) continue;
    const hasPseudo = ["::before", "::after"].some((pseudo) => {
      const { content, opacity, display, transform } = getComputedStyle(part, pseudo);
      return content !== "none" && opacity !== "0" && display !== "none" && !transform.startsWith("matrix(0, 0, 0, 0");
    });
    const hasMark = textOf(part).trim() ? !isClear(style.color) : [...queryAll(part, "*")].some(isVisible);
    return isPainted || hasPseudo || hasMark || style.backgroundImage !== "none" ? style.backgroundColor : "";
  }
  // A box that a style sheet puts before the text.
  const before = textOf(el).trim() && mayHavePseudo(el) ? getComputedStyle(el, "::before") : undefined;
  if (!before || before.content === "none" || !parseFloat(before.borderTopWidth)) return undefined;
  if (!isBoxSize(parseFloat(before.width), parseFloat(before.height)) || !parseFloat(before.borderLeftWidth))
    return undefined;
  const isPainted = distanceOf(before.backgroundColor, colourBehind(el)) > 3 * MIN_CONTRAST;
  return isPainted || before.backgroundImage !== "none" || /"\s*[^\s"]/.test(before.content)
    ? before.backgroundColor
    : "";
});

/** @type {(width: number, height: number) => boolean} */
const isBoxSize = (width, height) => width >= MIN_BOX && width <= MAX_BOX && Math.abs(width - height) <= 1;

/**
 * The controls whose box has been seen empty. A filled square is a ticked box only beside that, and otherwise may be
 * any icon or colour.
 * @type {WeakSet<Element>}
 */
const seenEmpty = new WeakSet();

/** @type {(el: Element) => DrawnState | undefined} */
function boxState(el) {
  const fill = boxFill(el);
  if (fill === undefined) return undefined;
  const fills = new Set(peersOf(el).map(boxFill));
  // Boxes of several colours are a palette or a legend. The one under the pointer may have a shade of its own.
  if ([...fills].filter(Boolean).length > 2) return undefined;
  if (fill) return seenEmpty.has(el) || fills.has("") ? "checked" : undefined;
  seenEmpty.add(el);
  return "unchecked";
}

/** @type {(parent: Element) => Element[]} */
const childrenOf = perElement((parent) => {
  const children = [];
  for (let el = firstElement(parent); el && children.length <= MAX_PEERS; el = nextElement(el)) children.push(el);
  return children.length > MAX_PEERS ? [] : children;
});

/**
 * The controls of one series with `el`, itself among them.
 * @param {Element} el
 */
function peersOf(el) {
  const wrapper = soleWrapper(el);
  const parent = parentOf(wrapper ?? el);
  const all = parent ? childrenOf(parent).map((child) => (wrapper ? firstElement(child) : child)) : [];
  return /** @type {Element[]} */ (all.filter((peer) => peer && tagOf(peer) === tagOf(el)));
}

/**
 * How far the element's own fill is from the colour behind it.
 * @param {Element} el
 */
function standingOut(el) {
  const fill = getComputedStyle(el).backgroundColor;
  return isClear(fill) ? 0 : distanceOf(fill, colourBehind(parentOf(el)));
}

/**
 * The colour that the content of `el` is drawn on.
 * @param {Element | null} el
 */
function colourBehind(el) {
  for (let up = el; up; up = parentOf(up)) {
    const colour = getComputedStyle(up).backgroundColor;
    if (!isClear(colour)) return colour;
  }
  return "rgb(255, 255, 255)";
}

/** @type {(el: Element) => string} */
const stylingOf = perElement((el) => `${attr(el, "class")} ${attr(el, "style")}`);

/**
 * Whether the element is filled in where most of its series are not, as utility classes mark a choice.
 * @param {Element} el
 */
function isOddOneOut(el) {
  const peers = attr(el, "class") || attr(el, "style") ? peersOf(el) : [];
  if (peers.length < MIN_PEERS) return false;
  // A form's main button is filled in as such, unless it is one value of several under one name.
  const isNamesake = (/** @type {Element} */ peer) => peer !== el && attr(peer, "name") === attr(el, "name");
  if (matches(el, ":default") && !(attr(el, "name") && peers.some(isNamesake))) return false;
  const others = peers.filter((peer) => stylingOf(peer) !== stylingOf(el));
  if (3 * others.length < 2 * peers.length || /primary|danger/.test(stylingOf(el))) return false;
  const kinds = [...Map.groupBy(others, stylingOf).values()];
  const usual = kinds.find((kind) => 2 * kind.length >= peers.length)?.find((peer) => !matches(peer, ":hover"));
  return usual !== undefined && standingOut(el) > standingOut(usual) + MIN_CONTRAST && !matches(usual, ":disabled");
}

/** @type {(el: Element, role: string, name: string) => DrawnState | undefined} */
export function drawnState(el, role, name) {
  const parent = nextElement(el) || previousElement(el) ? null : parentOf(el);
  const wrapper = parent && attributeNames(parent).length ? soleWrapper(el) : undefined;
  // Most links and buttons have nothing by which a style could tell them from others.
  if (role !== "clickable" && !wrapper && !attributeNames(el).some((own) => /^(class$|style$|data-)/.test(own)))
    return undefined;
  if (role === "link" && !wrapper && !MAY_TELL.test(attr(el, "class") ?? "") && !hasStateData(el)) return undefined;
  if (matches(el, STATED)) return undefined;
  if (wrapper && matches(wrapper, "[aria-selected=true]:is(td,[role=gridcell])")) return "selected";
  const words = [...namedStates(el, name), ...(wrapper && !matches(wrapper, STATED) ? namedStates(wrapper, name) : [])];
  if (words.includes("checked") || words.includes("on")) return "checked";
  if (words.includes("selected") || words.includes("chosen")) return "selected";
  const hasCursor = /^(option|menuitem|treeitem)$/.test(role);
  if (!hasCursor && (words.includes("active") || words.includes("current")))
    return role === "link" || words.includes("current") ? "current" : "selected";
  if (words.includes("disabled")) return "disabled";
  if (role !== "clickable" && role !== "button") return undefined;
  return (
    (role === "clickable" || firstElement(el) ? tickState(el, role, name) : undefined) ??
    (isOddOneOut(el) ? "highlighted" : undefined)
  );
}

/** @type {(el: Element, role: string, name: string) => DrawnState | undefined} */
function tickState(el, role, name) {
  const input = query(el, "input:is([type=checkbox],[type=radio])");
  // One that can be seen has a line of its own.
  if (input) return isRendered(input) ? undefined : matches(input, ":checked") ? "checked" : "unchecked";
  const isTicked = (/** @type {Element} */ part) =>
    namedStates(part, name).some((word) => word === "checked" || word === "on") ||
    ["class", "data-icon", "data-testid"].some((one) => TICKED_ICON.test(attr(part, one) ?? ""));
  if (role === "button") return textOf(el).trim() ? boxState(el) : undefined;
  return picturesIn(el).some(isTicked) ? "checked" : boxState(el);
}
