// The areas of an image map, which have no boxes of their own.
import { attr, boxOf, isRendered, queryAll, rootOf } from "./dom.js";

/** @param {Element} image */
function mapOf(image) {
  const name = attr(image, "usemap")?.split("#")[1];
  const maps = name ? [...rootOf(image).querySelectorAll("map")] : [];
  return maps.find((map) => map.name === name || map.id === name);
}

/** @param {Element} image */
export function areasOf(image) {
  const map = mapOf(image);
  return map ? [...queryAll(map, "area[href]")] : [];
}

/** @param {Element} area */
export const imageOf = (area) =>
  [...rootOf(area).querySelectorAll("img[usemap]")].find((image) => isRendered(image) && mapOf(image)?.contains(area));

/**
 * Boxes whose middles are likely to lie in the area.
 * @param {HTMLAreaElement} area
 */
export function areaBoxes(area) {
  const image = imageOf(area);
  if (!(image instanceof HTMLElement)) return [];
  const whole = boxOf(image);
  const [across, down] = [whole.width / image.offsetWidth, whole.height / image.offsetHeight];
  /** @type {(x: number, y: number, width: number, height: number) => DOMRect} */
  const placed = (x, y, width, height) =>
    new DOMRect(whole.x + x * across, whole.y + y * down, width * across, height * down);
  const numbers = area.coords.match(/-?[\d.]+/g)?.map(Number) ?? [];
  const [a, b, c, d] = numbers;
  if (/^default/i.test(area.shape)) return [whole];
  if (/^circ/i.test(area.shape)) return numbers.length < 3 ? [] : [placed(a - c, b - c, 2 * c, 2 * c)];
  if (!/^poly/i.test(area.shape)) return numbers.length < 4 ? [] : [placed(a, b, c - a, d - b)];
  // Of any outline, some three corners in a row enclose nothing but its inside.
  const corners = Math.min(numbers.length >> 1, 40);
  /** @param {number} at */
  const middle = (at) => [0, 2, 4].reduce((sum, step) => sum + numbers[(at + step) % (numbers.length & ~1)], 0) / 3;
  return Array.from({ length: corners }, (_, at) => placed(middle(2 * at) - 2, middle(2 * at + 1) - 2, 4, 4));
}
