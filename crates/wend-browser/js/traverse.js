// Walks what a person can see, in reading order. Every view of a page is built on this one walk.
// Reading a style or a box is what costs, so each is read at most once, and only where it can matter.
import { eachChild, firstElement, intersection, isSliver, matches, nextElement, overlaps, perCall } from "./dom.js";
import { isRendered, shadowOf, tagOf, textOf, tidy } from "./dom.js";
import { describedCanvas, describesParent, isFaintOverlay } from "./canvas-tree.js";
import { WHEEL, hintsOf } from "./probe-hints.js";
import { visiblePart } from "./legible.js";
import { EXCLUDED, containsPaint, markupOf, ownStyle, sharedStyles } from "./computed-style.js";
import { isSecret } from "./secrets.js";
import { noteHostCandidate } from "./shadows.js";
import { LayoutNode, plainBox } from "./layout-node.js";
import { floatAncestors, floating } from "./document-scan.js";
/** @import { Box } from "./dom.js" */

/**
 * @typedef {object} Visitor
 * @property {(layout: LayoutNode) => boolean} enter Returns whether to walk the children.
 * @property {(layout: LayoutNode) => void} leave
 * @property {(text: string, node: Node, layout: LayoutNode) => void} text `node` is a text node, or an element with nothing but text.
 */

const SKIPPED = new Set([
  "script",
  "style",
  "template",
  "noscript",
  "head",
  "link",
  "meta",
  "title",
  "desc",
  "defs",
  "area",
]);
const LEAVES = new Set(["input", "textarea", "canvas", "video", "audio", "iframe", "frame", "object", "embed", "img"]);
const UNCLIPPED = new Set(["inline", "contents", "table-row", "table-row-group"]);
const MAX_DEPTH = 600;
/** Of a long list, only one child in this many is measured while they are far out of view. */
const STRIDE = 32;

/** All that can be scrolled to. */
function wholePage() {
  const isRtl = getComputedStyle(document.body ?? document.documentElement).direction === "rtl";
  return {
    left: isRtl ? -document.documentElement.scrollWidth : -scrollX,
    top: -scrollY,
    right: Infinity,
    bottom: Infinity,
  };
}

/**
 * Walks `root`: as much of it as lies in `view`, or with no view all that scrolling can reach.
 * @type {(root: Element, view: Box | null, visitor: Visitor) => void}
 */
export function traverse(root, view, visitor) {
  const area = view ?? perCall(wholePage, wholePage);
  const kept = perCall(area, () => floatAncestors(view));
  const styleFor = view ? ownStyle : sharedStyles(root);

  /** @type {(el: Element, parent: LayoutNode | null, depth: number) => void} */
  const visit = (el, parent, depth) => {
    const tag = tagOf(el);
    if (SKIPPED.has(tag) || depth > MAX_DEPTH) return;
    const box = view ? plainBox(el) : undefined;
    // The root may be deep in a scrolled pane, and so anywhere.
    const clip = parent?.clip ?? (view || tag === "html" ? area : reach(el, plainBox(el)));
    if (box && !isSliver(box, 0) && !overlaps(box, clip) && !kept.has(el) && !spillsInto(el, tag, box, clip)) return;

    const markup = markupOf(el);
    const computed = styleFor(el, parent?.computed, tag, markup);
    const { display } = computed;
    if (computed.isAbsent || markup & EXCLUDED) return;
    // A transparent field is usually laid over its own picture, and takes the clicks meant for that.
    if (computed.isFaint && tag !== "input" && tag !== "select" && !isFadingIn(el) && !isFaintOverlay(el)) return;
    const layout = new LayoutNode(el, tag, markup, computed, parent, clip, box);
    layout.flows = computed.shared && computed.staysInFlow && parent !== null && parent.showsFlow;
    // The scan may be behind where only a selector such as :hover has changed, which matters in view alone.
    const position = view || floating.has(el) ? computed.position : "static";
    layout.floats = position !== "static" && position !== "relative";
    if (layout.floats && isClippedAway(layout.style)) return;
    if (position === "fixed") layout.area = layout.clip = area;
    else if (position === "absolute" && parent) layout.area = layout.clip = containerClip(el, parent) ?? area;
    layout.gap = gapBefore(layout, parent?.lastInline);
    if (parent) parent.lastInline = display === "inline" ? layout : undefined;
    const mayClip = !UNCLIPPED.has(display);
    if (mayClip) clipChildren(layout, view !== null);
    const isCustom = tag.includes("-");
    if (isCustom) noteHostCandidate(layout);

    if (!visitor.enter(layout)) return;
    if (tag === "canvas" && layout.shown)
      eachChild(
        el,
        (child) => child instanceof Element && describesParent(child, el) && visitInCanvas(child, layout, depth),
      );
    const hasContent = LEAVES.has(tag) || (mayClip && computed.skipsContent) || visitContent(layout, depth + 1);
    if (!hasContent && !isCustom) noteHostCandidate(layout);
    visitor.leave(layout);
  };

  /**
   * Says whether there is more than white space.
   * @type {(layout: LayoutNode, depth: number) => boolean}
   */
  const visitContent = (layout, depth) => {
    const { el } = layout;
    // Each node that a script touches costs, and text that need not be measured can be had without.
    if (layout.flows && !firstElement(el)) return visitText(textOf(el), el, layout);
    const isFolded = layout.tag === "details" && !matches(el, "[open]");
    const far = view && mayStack(layout) ? farChildren(layout, kept) : undefined;
    let hasContent = false;
    eachChild(el, (child) => {
      if (child instanceof Element) {
        hasContent = true;
        if (!far?.has(child) && (!isFolded || tagOf(child) === "summary")) visit(child, layout, depth);
      } else if (child instanceof Text && !isFolded && visitText(child.data, child, layout)) hasContent = true;
    });
    return hasContent;
  };

  /** @type {(text: string, node: Node, layout: LayoutNode) => boolean} */
  const visitText = (text, node, layout) => {
    const isBlank = !/\S/.test(text);
    const part = isBlank ? text : visiblePart(text, node, layout);
    layout.lastInline = undefined;
    if (part) visitor.text(part, node, layout);
    return !isBlank;
  };

  /** @type {(el: Element, parent: LayoutNode, depth: number) => void} */
  const visitInCanvas = (el, parent, depth) => {
    const [tag, markup, computed] = [tagOf(el), markupOf(el), ownStyle(el, parent.computed, "", 0)];
    const isHidden = computed.isAbsent || computed.isFaint || !computed.visible || matches(el, "[aria-hidden=true]");
    if (SKIPPED.has(tag) || depth > MAX_DEPTH || markup & EXCLUDED || isHidden) return;
    const layout = new LayoutNode(el, tag, markup, computed, parent, parent.clip, parent.box);
    layout.isInCanvas = true;
    layout.gap = gapBefore(layout, undefined);
    if (!visitor.enter(layout)) return;
    eachChild(el, (child) => {
      if (child instanceof Element) visitInCanvas(child, layout, depth + 1);
      else if (child instanceof Text && !LEAVES.has(tag)) visitor.text(child.data, child, layout);
    });
    visitor.leave(layout);
  };

  const canvas = describedCanvas(root);
  if (!canvas) return visit(root, null, 0);
  const box = plainBox(canvas);
  visitInCanvas(root, new LayoutNode(canvas, "canvas", 0, ownStyle(canvas, undefined, "", 0), null, box, box), 0);
}

/**
 * Whether the element has many children, and puts each below the one before.
 * @param {LayoutNode} layout
 */
const mayStack = ({ el, computed: { display } }) =>
  (display === "block" || display === "table-row-group") && el.childElementCount > 4 * STRIDE && !shadowOf(el);

/**
 * The children that lie between two which are both far above the view, or both far below it.
 * @type {(layout: LayoutNode, kept: Set<Element>) => Set<Node>}
 */
function farChildren({ el, clip }, kept) {
  const far = new Set();
  /** @type {Element[]} */
  let between = [];
  /** @type {Box | undefined} */
  let upper;
  for (let child = firstElement(el); child; child = nextElement(child)) {
    if (floating.has(child) || kept.has(child)) continue;
    if (between.push(child) < STRIDE) continue;
    const lower = plainBox(child);
    const isInOrder =
      upper && !isSliver(upper) && !isSliver(lower) && upper.left === lower.left && upper.top < lower.top;
    if (upper && isInOrder && (lower.bottom < clip.top - innerHeight || upper.top > clip.bottom + innerHeight))
      for (const one of between) far.add(one);
    [upper, between] = [lower, []];
  }
  return far;
}

/**
 * The clip of the element that an absolute one is placed in. Those in between do not clip it.
 * @type {(el: Element, parent: LayoutNode) => Box | undefined}
 */
function containerClip(el, parent) {
  const container = el instanceof HTMLElement ? el.offsetParent : parent.el;
  let layout = parent;
  while (layout.el !== container && layout.parent) layout = layout.parent;
  return layout.tag === "html" ? undefined : layout.clip;
}

/** @type {(layout: LayoutNode, before: LayoutNode | undefined) => string} */
function gapBefore(layout, before) {
  const { display } = layout.computed;
  if (layout.tag === "br") return "\n";
  if (display === "contents") return "";
  if (display === "inline")
    return before && !(before.flows && layout.flows) && layout.box.left - before.box.right > 2 ? " " : "";
  return display.startsWith("inline") ? " " : "\n";
}

/** @param {LayoutNode} layout */
export const gapAfter = ({ gap, computed }) => (computed.display === "inline" ? "" : gap);

/**
 * The area that an element's content can be scrolled through, in either direction.
 * @type {(el: Element, box: Box) => Box}
 */
const reach = (el, box) => ({
  left: box.left - el.scrollWidth,
  top: box.top - el.scrollHeight,
  right: Infinity,
  bottom: Infinity,
});

/**
 * Whether content that overflows a box above or left of `clip` reaches into it.
 * @type {(el: Element, tag: string, box: Box, clip: Box) => boolean}
 */
function spillsInto(el, tag, box, clip) {
  if (tag === "tr" || box.top >= clip.bottom || box.left >= clip.right) return false;
  return box.top + el.scrollHeight > clip.top && box.left + el.scrollWidth > clip.left;
}

/** @param {CSSStyleDeclaration} style */
export const isClippedAway = (style) =>
  /^rect\(([01]px,? ?){4}\)/.test(style.clip) || /^inset\((50|100)%/.test(style.clipPath);

/** @param {Element} el */
function isFadingIn(el) {
  /** @param {Animation} animation */
  const endsOpaque = ({ effect, playState }) =>
    playState === "running" && effect instanceof KeyframeEffect && Number(effect.getKeyframes().at(-1)?.opacity) > 0.5;
  return el.getAnimations().some(endsOpaque);
}

/** @type {(layout: LayoutNode, inView: boolean) => void} */
function clipChildren(layout, inView) {
  const { el, tag, computed } = layout;
  // The overflow of the root, or else of the body, belongs to the viewport.
  if (!computed.clips || tag === "html" || (tag === "body" && layout.parent?.style.overflow === "visible")) return;
  const { box, style } = layout;
  layout.pane = !LEAVES.has(tag) && tag !== "select" && !isSliver(box, 8) && scrolls(el, style);
  if (!inView && (layout.pane || tag === "select")) return void (layout.clip = reach(el, box));
  const own = { ...box };
  if (style.overflowX === "visible" && !containsPaint(style)) Object.assign(own, { left: -Infinity, right: Infinity });
  layout.clip = intersection(layout.clip, own);
}

/**
 * Whether a person can scroll the element: natively, or by a wheel listener that stands in for scrollbars.
 * @type {(el: Element, style: CSSStyleDeclaration, axes?: "y" | "xy") => boolean}
 */
export function scrolls(el, style, axes = "xy") {
  /** @param {string} overflow */
  const allows = (overflow) =>
    overflow === "auto" || overflow === "scroll" || (overflow === "hidden" && (hintsOf(el) & WHEEL) > 0);
  if (allows(style.overflowY) && el.scrollHeight > el.clientHeight + 4) return true;
  return axes === "xy" && allows(style.overflowX) && el.scrollWidth > el.clientWidth + 4;
}

/**
 * The text that a person reads in `root`, on one line, with what its fields show. A list box gives its chosen options,
 * or with `allOptions` each one that it lists.
 * @type {(root: Element, view?: Box | null, skip?: (el: Element) => boolean, allOptions?: boolean) => string}
 */
export function visibleText(root, view = null, skip, allOptions = false) {
  let text = "";
  traverse(root, view, {
    enter(layout) {
      const { el } = layout;
      if (skip?.(el)) return false;
      text += layout.gap;
      if (el instanceof HTMLSelectElement) text += layout.shown ? optionLabels(el, allOptions).join(", ") + " " : "";
      else if (LEAVES.has(layout.tag) && matches(el, SHOWS_VALUE) && !isSecret(el) && layout.shown)
        text += /** @type {HTMLInputElement} */ (el).value;
      return layout.tag !== "select";
    },
    leave: (layout) => void (text += gapAfter(layout)),
    text: (part) => void (text += part),
  });
  return tidy(text);
}

/** @type {(select: HTMLSelectElement, all: boolean) => string[]} */
function optionLabels(select, all) {
  const isListed = all && (select.multiple || select.size > 1);
  const options = isListed
    ? [...select.querySelectorAll("optgroup,option")].filter(isRendered)
    : select.selectedOptions;
  return [...options].map((option) => /** @type {HTMLOptionElement} */ (option).label);
}

const SHOWS_VALUE = "textarea,input:not([type=checkbox],[type=radio],[type=file],[type=image])";
