// Finds a spot where a click does nothing but end an edit or close a picker.
import { closest, elementAt, encloses } from "./dom.js";
import { identify, labelOf } from "./registry.js";
import { ANY_CONTROL } from "./roles.js";

/**
 * The first of the points that is on nothing but a plain element around `el`, with that element.
 * @type {(el: Element, points: { x: number, y: number }[]) => Results["spotOutsidePicker"]}
 */
export function blankSpotAround(el, points) {
  const dialog = closest(el, "dialog,[role=dialog],[role=alertdialog]");
  for (const { x, y } of points) {
    const hit = elementAt(x, y);
    if (!hit || hit === el || !encloses(hit, el)) continue;
    if (closest(hit, `${ANY_CONTROL},label`) || getComputedStyle(hit).cursor === "pointer") continue;
    // A click outside the element's own dialog would close that too.
    if (!dialog || encloses(dialog, hit) || hit === document.documentElement)
      return [labelOf(identify(hit, "element")), { x, y, scrolled: false }];
  }
  return null;
}
