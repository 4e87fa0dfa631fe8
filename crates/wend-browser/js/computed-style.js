// The styles that the walk needs of every element. Reading one is slow, so on a long walk the elements that the style
// sheets cannot tell apart share theirs. Any doubt about an element or a sheet means reading its own.
import { attr, attributeNames, perCall, rootOf, shadowOf } from "./dom.js";
import { VARIES, distinctions } from "./style-sheets.js";

/** What an element's attributes hold: a style of the browser's or its own, a hint of what it does, and so on. */
export const [STYLED, TELLING, EXCLUDED, LINKED, NAMING] = [1, 2, 4, 8, 16];

/** @type {[bit: number, names: RegExp][]} */
const ATTRIBUTES = [
  [STYLED, /^(?!(class|id|href|title|role|tabindex|target|rel|name|scope|colspan|rowspan)$|data-|aria-|on)/],
  [TELLING, /^(role|contenteditable|draggable|tabindex|aria-label|on)/],
  [EXCLUDED, /^data-(wend|browser-use)-exclude(-|$)/],
  [LINKED, /^href$/],
  [NAMING, /^(role$|aria-|title$)/],
];
/** @type {Map<string, number>} */
const attributeBits = new Map();

/** @param {Element} el */
export function markupOf(el) {
  let all = 0;
  for (const name of attributeNames(el)) {
    let bits = attributeBits.get(name);
    if (bits === undefined) {
      bits = ATTRIBUTES.reduce((sum, [bit, names]) => sum | (names.test(name) ? bit : 0), 0);
      attributeBits.set(name, bits);
    }
    all |= bits & EXCLUDED && attr(el, name) !== "true" ? bits ^ EXCLUDED : bits;
  }
  return all;
}

/** The browser's own sheet styles these by their ancestors alone, and not by their state or place. */
const STATELESS = new Set(
  "a b blockquote button cite code dd div dl dt em h1 h2 h3 h4 h5 h6 i kbd li ol p pre section small span strong sub sup table tbody td th thead tr ul var".split(
    " ",
  ),
);
/** A shorter walk is over before reading the sheets has paid. */
const LONG_WALK = 400;
export const TRANSPARENT = "rgba(0, 0, 0, 0)";

/** @param {string} color */
export const isClear = (color) => /(^rgba.*,| \/) 0(\.0[0-4]\d*)?\)$/.test(color);

/** @param {CSSStyleDeclaration} style */
export const containsPaint = (style) => /paint|strict|content/.test(style.contain);

/**
 * Whether a `clip-path` is a shape with no inside.
 * @param {string} path
 */
function leavesNothing(path) {
  if (path === "none") return false;
  const [, shape, inside] = /^(\w+)\(([^()]*)\)/.exec(path) ?? [];
  if (shape === "circle" || shape === "ellipse") return /^(\S+ )?0(px|%)/.test(inside) && !inside.startsWith("at");
  if (shape === "polygon") {
    const corners = inside.split(", ").map((corner) => corner.replace(/\b0(px|%)/g, "0").split(" "));
    return [0, 1].some((axis) => corners.every((corner) => corner[axis] === corners[0][axis]));
  }
  if (shape !== "inset") return false;
  const shares = inside
    .split(" round")[0]
    .split(" ")
    .map((side) => (side.endsWith("%") ? parseFloat(side) : 0));
  const [top, right = top, bottom = top, left = right] = shares;
  return top + bottom >= 100 || left + right >= 100;
}

export class ComputedStyle {
  /** Other elements may have them too. */
  shared = false;
  /**
   * The children's styles, by kind. `null` where the document's sheets do not tell the whole story.
   * @type {Map<string, ComputedStyle> | null | undefined}
   */
  kinds;
  /** @type {Partial<Record<"position" | "cursor" | "background" | "fill", string>>} */
  #texts = { position: undefined, cursor: undefined, background: undefined, fill: undefined };
  /** @type {Partial<Record<"visible" | "clips" | "skips" | "fillsBox" | "staysInFlow", boolean>>} */
  #flags = { visible: undefined, clips: undefined, skips: undefined, fillsBox: undefined, staysInFlow: undefined };
  /**
   * Whether its text stands out from its background, once `legible.js` has worked that out.
   * @type {boolean | undefined}
   */
  standsOut;

  /**
   * @param {Element} el
   * @param {ComputedStyle | undefined} parent
   */
  constructor(el, parent) {
    this.parent = parent;
    /** The element that they are read from. */
    this.el = el;
    const style = (this.style = getComputedStyle(el));
    this.display = style.display;
    /** The element shows nothing, and nor does anything inside it. */
    this.isAbsent = this.display === "none" || leavesNothing(style.clipPath);
    const own = this.isAbsent ? 0 : +style.opacity * Number(/opacity\(([\d.]+)\)/.exec(style.filter)?.[1] ?? 1);
    /** @type {number} */
    this.opacity = parent && !parent.isFaint ? own * parent.opacity : own;
    this.isFaint = this.opacity < 0.05;
  }

  get position() {
    return (this.#texts.position ??= this.style.position);
  }

  get cursor() {
    return (this.#texts.cursor ??= this.style.cursor);
  }

  /** The element cuts off what outgrows its box. */
  get clips() {
    return (this.#flags.clips ??= this.style.overflowY !== "visible" || containsPaint(this.style));
  }

  get textColor() {
    return (this.#texts.fill ??= this.style.webkitTextFillColor);
  }

  /**
   * The nearest background colour, or "" if that is not known.
   * @returns {string}
   */
  get background() {
    if (this.#texts.background !== undefined) return this.#texts.background;
    const own = this.style.backgroundColor;
    if (own !== TRANSPARENT) return (this.#texts.background = own);
    if (this.parent) return (this.#texts.background = this.parent.background);
    return this.el === document.documentElement && !this.style.colorScheme.includes("dark") ? "rgb(255, 255, 255)" : "";
  }

  get visible() {
    return (this.#flags.visible ??= this.style.visibility === "visible");
  }

  get skipsContent() {
    return (this.#flags.skips ??= this.style.contentVisibility === "hidden");
  }

  /** The element's text is neither tiny nor indented out of sight. */
  get fillsBox() {
    const { style, display } = this;
    return (this.#flags.fillsBox ??=
      parseFloat(style.fontSize) > 3 && (display === "inline" || !style.textIndent.startsWith("-")));
  }

  /** The element is a piece of a line or a cell of a row, and nothing moves it from there or shrinks it. */
  get staysInFlow() {
    if (this.#flags.staysInFlow !== undefined) return this.#flags.staysInFlow;
    const { style, display } = this;
    const isUnmoved =
      display === "inline"
        ? style.marginLeft === "0px" && style.marginRight === "0px" && !/\d/.test(style.verticalAlign)
        : display === "table-cell" &&
          !this.clips &&
          [style.transform, style.translate, style.scale, style.rotate, style.offsetPath].every((it) => it === "none");
    return (this.#flags.staysInFlow = isUnmoved && this.position === "static" && style.zoom === "1" && this.fillsBox);
  }
}

/**
 * Gives the function that finds the looks of each element in a walk of all of `root`.
 * @type {(root: Element) => typeof ownStyle}
 */
export function sharedStyles(root) {
  const size = rootOf(root) === document ? Element.prototype.getElementsByTagName.call(root, "*").length : 0;
  const marks = size >= LONG_WALK ? perCall(distinctions, () => distinctions(size)) : undefined;
  if (!marks) return ownStyle;
  return (el, parent, tag, markup) => {
    if (parent?.kinds === null || shadowOf(el) || (markup & STYLED && VARIES.test(attr(el, "style") ?? "")))
      return Object.assign(new ComputedStyle(el, parent), { kinds: null });
    if (!parent || markup & STYLED || !STATELESS.has(tag)) return new ComputedStyle(el, parent);
    const kind = `${marks.get(el) ?? ""}${tag}${markup & LINKED ? "@" : "."}${attr(el, "class") ?? ""}`;
    let computed = (parent.kinds ??= new Map()).get(kind);
    if (!computed) {
      parent.kinds.set(kind, (computed = new ComputedStyle(el, parent)));
      computed.shared = true;
    }
    return computed;
  };
}

/** @type {(el: Element, parent: ComputedStyle | undefined, tag: string, markup: number) => ComputedStyle} */
export const ownStyle = (el, parent) => new ComputedStyle(el, parent);
