// Finding a point at which a pointer really reaches an element.
import { describedCanvas } from "./canvas-tree.js";
import { attr, boxOf, centreOf, closest, cut, elementAt, encloses, intersection, isRendered, isSliver } from "./dom.js";
import { lineage, matches, parentOf, query, queryAll, tagOf, textOf, viewport } from "./dom.js";
import { faceOf, isUnseen } from "./faces.js";
import { areaBoxes, imageOf } from "./image-maps.js";
import { accessibleName, labelsOf, nameOf } from "./names.js";
import { Obstacle, elementOf, lookUp, unchanged } from "./registry.js";
import { ANY_CONTROL, FIELDS, controlRole, editorSurfaceOf } from "./roles.js";
import { isInView } from "./scroll.js";
import { isDisabled, isInert } from "./state.js";
import { visibleText } from "./traverse.js";

/** Where in a box to try, as fractions of its sides. */
const POINTS = [
  [0.5, 0.5],
  [0.15, 0.5],
  [0.85, 0.5],
  [0.5, 0.15],
  [0.5, 0.85],
  [0.05, 0.1],
  [0.95, 0.9],
  [0.02, 0.5],
];
/** Where on a stroke to try, as fractions of its length. */
const ALONG_STROKE = [0.5, 0.35, 0.65, 0.2, 0.8, 0.05, 0.95];
/** @type {ScrollLogicalPosition[]} */
const ALIGNMENTS = ["center", "start", "end"];

/**
 * The elements through which a person works `el`: itself, its labels, or the picture that is drawn over it.
 * @type {(el: Element, role: string) => Element[]}
 */
export function surfacesOf(el, role) {
  if (!FIELDS.has(role)) return [el];
  const editor = el instanceof HTMLInputElement ? undefined : editorSurfaceOf(el);
  const [own, wrapper] = [boxOf(el), parentOf(el)];
  const around = wrapper && boxOf(wrapper);
  const isSnug = around && around.width <= own.width + 24 && around.height <= own.height + 24 && isRendered(el);
  if (editor) return [editor];
  // A click on the label of a scripted dropdown or slider only gives it the focus.
  const face = role === "combobox" || role === "slider" ? faceOf(el) : el;
  if (face !== el) return isUnseen(el) ? [face] : [el, face];
  return [el, ...labelsOf(el), ...(isSnug ? [wrapper] : [])];
}

/**
 * Whether a pointer on `hit` works `surface`, and not some other control that lies within it.
 * @type {(hit: Element | null, surface: Element, el: Element) => boolean}
 */
function activates(hit, surface, el) {
  if (!hit || !encloses(surface, hit)) return false;
  const nearest = closest(hit, ANY_CONTROL);
  if (!nearest || nearest === el || nearest === surface || !encloses(surface, nearest)) return true;
  // A tab or a menu item is often a mere frame around the link that does the work.
  return (
    matches(el, "[role=tab],[role=menuitem]") &&
    textOf(el).trim() !== "" &&
    textOf(el).trim() === textOf(nearest).trim()
  );
}

/** @type {(surface: Element, role: string) => DOMRect[]} */
function boxesOf(surface, role) {
  if (surface instanceof HTMLAreaElement) return areaBoxes(surface);
  const own = [...Element.prototype.getClientRects.call(surface)].filter((box) => !isSliver(box));
  if (own.length && role !== "text" && role !== "heading") return own.slice(0, 4);
  // Text may fill only a corner of its block, and a box of no size may have content all the same.
  const range = new Range();
  range.selectNodeContents(surface);
  return [...[...range.getClientRects()].slice(0, 4), ...own.slice(0, 1)];
}

/**
 * Where in the viewport to try for an element. A shape may be only a stroke, with nothing in the middle of its box.
 * @type {(surface: Element, role: string) => { x: number, y: number }[]}
 */
function pointsOn(surface, role) {
  const boxes = boxesOf(surface, role).map((box) => intersection(box, viewport()));
  const inBoxes = boxes
    .filter((box) => !isSliver(box))
    .flatMap(({ left, top, right, bottom }) =>
      POINTS.map(([across, down]) => ({ x: left + (right - left) * across, y: top + (bottom - top) * down })),
    );
  const onStrokes = shapesOf(surface).flatMap((shape) =>
    ALONG_STROKE.map((part) => {
      const { x, y } = shape
        .getPointAtLength(part * shape.getTotalLength())
        .matrixTransform(shape.getScreenCTM() ?? undefined);
      return { x, y };
    }),
  );
  return [...inBoxes, ...onStrokes];
}

/** @param {Element} el */
const shapesOf = (el) =>
  (el instanceof SVGElement ? [el, ...queryAll(el, "*")] : [])
    .filter((part) => part instanceof SVGGeometryElement)
    .filter((shape) => isRendered(shape) && shape.getTotalLength() > 0)
    .slice(0, 4);

/**
 * A point that reaches the element as the page is scrolled now, or else what is in the way.
 * @type {(el: Element, role: string) => { point?: { x: number, y: number }, cover?: Element }}
 */
function probe(el, role) {
  let cover, inside;
  for (const surface of surfacesOf(el, role)) {
    for (const point of pointsOn(surface, role)) {
      const hit = elementAt(point.x, point.y);
      const isReached = activates(hit, surface, el);
      // A small part of a dropdown may be a chip, or the cross that takes one away.
      const isPart = role === "combobox" && hit && hit !== el && boxOf(hit).width < boxOf(surface).width / 2;
      if (isReached && !isPart) return { point };
      if (isReached || (hit && surface === el && encloses(el, hit))) inside ??= point;
      else if (hit && !encloses(hit, surface)) cover ??= hit;
    }
  }
  // A wrapper that its one control fills can only be clicked on that control.
  return inside ? { point: inside } : { cover };
}

/** @type {(el: Element, role: string) => Element | undefined} */
export const coverOf = (el, role) => probe(el, role).cover;

/**
 * What to call the thing that is in the way: the dialog or layer that `hit` is part of.
 * @param {Element} hit
 */
export function describeCover(hit) {
  const isLayer = (/** @type {Element} */ el) => /fixed|absolute|sticky/.test(getComputedStyle(el).position);
  const layer = closest(hit, "dialog,[role=dialog],[role=alertdialog]") ?? lineage(hit).find(isLayer);
  const control = closest(hit, ANY_CONTROL);
  if (control && !layer)
    return { id: 0, role: controlRole(control) || "element", name: nameOf(control, controlRole(control)) };
  const el = layer ?? hit;
  const isDialog = matches(el, "dialog,[role*=dialog]") || query(el, "dialog,[role*=dialog]") !== null;
  const name = accessibleName(el, "dialog") || visibleText(el) || (attr(el, "id") ?? attr(el, "class") ?? "");
  return { id: 0, role: isDialog ? "dialog" : "layer", name: cut(name, 60) };
}

/** @type {(el: Element, role: string) => Element} */
export function shownSurface(el, role) {
  const hasBox = (/** @type {Element} */ one) =>
    boxesOf(one, role).some((box) => !isSliver(box)) || shapesOf(one).length > 0;
  const isShown = (/** @type {Element} */ one) =>
    (isRendered(one) || getComputedStyle(one).display === "contents") && hasBox(one);
  const surface = el instanceof HTMLAreaElement ? imageOf(el) : surfacesOf(el, role).find(isShown);
  if (!surface) throw new Obstacle("hidden");
  return surface;
}

/**
 * In a floating list, the way from `point` to another row, if the pointer rests on one.
 * @type {(el: Element, point: { x: number, y: number }) => number[] | undefined}
 */
function offsetToHoveredRow(el, point) {
  const list = lineage(el, 4).find((one) => matches(one, ":hover"));
  const row = list && list !== el && query(list, ":scope > :hover");
  if (!row || !lineage(list, 2).some((one) => /fixed|absolute/.test(getComputedStyle(one).position))) return undefined;
  const centre = centreOf(intersection(boxOf(row), boxOf(list)));
  return [centre.x - point.x, centre.y - point.y];
}

/**
 * Half the size of a drag's target, if it is one of a list with what is dragged.
 * @param {Args["halfSizeInList"]} args
 */
export function halfSizeInList({ id, from }) {
  const [to, held] = [elementOf(id), elementOf(from)];
  const [own, other] = [boxOf(to), boxOf(held)];
  const kindOf = (/** @type {Element} */ el) => tagOf(el) + (attr(el, "class")?.trim().split(/\s/)[0] ?? "");
  const isAlike = Math.abs(own.width - other.width) < 2 || Math.abs(own.height - other.height) < 2;
  // What has been picked up gets a class for that, which is its first if the items have none.
  const isSameKind = kindOf(to) === kindOf(held) || kindOf(to) === tagOf(held);
  const arePeers = isAlike && parentOf(to) === parentOf(held) && isSameKind;
  return arePeers ? [own.width / 2, own.height / 2] : null;
}

/**
 * Where two items of one list stand in it, counted from 1.
 * @param {Args["placesInList"]} args
 * @returns {Results["placesInList"]}
 */
export function placesInList({ id, from }) {
  const [to, held] = [lookUp(id)?.el, lookUp(from)?.el];
  if (!to || !held || !halfSizeInList({ id, from })) return null;
  const items = [...queryAll(parentOf(to) ?? to, `:scope > ${CSS.escape(tagOf(to))}`)].filter(isRendered);
  return [items.indexOf(held) + 1, items.indexOf(to) + 1];
}

/**
 * Scrolls until a pointer can reach the element, and says where. A hover may rest on something disabled.
 * @param {Args["clickablePoint"]} args
 */
export function clickablePoint({ id, presses }) {
  const { known, el } = unchanged(id);
  const surface = shownSurface(el, known.role);
  if (presses && isDisabled(el)) throw new Obstacle("disabled");
  let { point, cover } = probe(el, known.role);
  if (point) return { ...point, scrolled: false, resting: offsetToHoveredRow(el, point) };

  // A virtual list takes no pointer until its scrolling has stopped, so each further scroll would put that off.
  const takesNoPointer = getComputedStyle(surface).pointerEvents === "none";
  if (takesNoPointer && !cover && isInView(surface)) throw new Obstacle("disabled");

  const before = lineage(surface).map((pane) => ({ pane, top: pane.scrollTop, left: pane.scrollLeft }));
  for (const block of ALIGNMENTS) {
    surface.scrollIntoView({ block, inline: "center", behavior: "instant" });
    const attempt = probe(el, known.role);
    if (attempt.point) return { ...attempt.point, scrolled: true };
    if (takesNoPointer && !attempt.cover) throw new Obstacle("disabled");
    cover ??= attempt.cover;
  }
  for (const { pane, top, left } of before) pane.scrollTo({ top, left, behavior: "instant" });
  if (cover) throw new Obstacle("covered", { by: describeCover(cover) });
  throw new Obstacle(isInert(el) || getComputedStyle(el).pointerEvents === "none" ? "disabled" : "hidden");
}

/**
 * The far end of a drag. The thing that is being dragged may lie over it, so there is no hit test.
 * @param {Args["dropPoint"]} args
 */
export function dropPoint({ id, scroll }) {
  const el = elementOf(id);
  const surface = shownSurface(el, controlRole(el));
  const scrolled = scroll && !isInView(surface);
  if (scrolled) surface.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  const seen = intersection(boxOf(surface), viewport());
  return { ...centreOf(isSliver(seen) ? boxOf(surface) : seen), scrolled };
}

/** @param {Args["scrollToElement"]} args */
export function scrollToElement({ id }) {
  const { known, el } = unchanged(id);
  const surface = describedCanvas(el) ?? shownSurface(el, known.role);
  surface.scrollIntoView({
    block: boxOf(surface).height > innerHeight ? "start" : "center",
    inline: "nearest",
    behavior: "instant",
  });
  return centreOf(intersection(boxOf(surface), viewport()));
}

/**
 * Where an element stands in the page and how much it holds, to tell whether a drag has changed that.
 * @param {Args["position"]} args
 */
export function position({ id }) {
  const el = lookUp(id)?.el;
  const parent = el && parentOf(el);
  if (!el || !parent) return "gone";
  const { x, y, width, height } = boxOf(el);
  // Scrolling to it is no move. What is fixed does not scroll with anything around it.
  const around = lineage(el);
  const fixed = around.findIndex((one) => getComputedStyle(one).position === "fixed");
  const panes = around.slice(1, fixed < 0 ? undefined : fixed + 1);
  const [left, top] = panes.reduce(([a, b], pane) => [a + pane.scrollLeft, b + pane.scrollTop], [x, y]);
  return [left, top, width, height, queryAll(el, "*").length].map(Math.round).join();
}
