// What to call a control that has no name and no label: whatever its markup says that it is.
import { attr, cut, firstElement, matches, query, queryAll, referenced, textOf, tidy } from "./dom.js";

const TOOLTIPS = [
  "title",
  "alt",
  "data-tooltip",
  "data-tooltip-content",
  "data-original-title",
  "data-placeholder",
  "data-value",
];
const MORE_TOOLTIPS = [
  "aria-label",
  "data-bs-original-title",
  "data-bs-title",
  "data-tippy-content",
  "data-tip",
  "data-title",
];
const ICON_CLASS = /(?:^|\s)(?:fa|bi|mdi|ti|icon|octicon|glyphicon|lucide|feather)-([a-z][a-z-]+)/g;
const OTHER_ICON_CLASS = /(?:^|\s)(?:[a-z]*icon|pi|ri|bx|la|ph|i-[a-z]+)-([a-z][a-z-]+)/g;
/** Words of a class that say how a control looks, or that it is one, and not what it does. */
const LOOKS = new Set(
  `btn button icon icons only root base wrapper container inner control item link text small large medium mini sm md lg xs xl
  fw solid regular light dark primary secondary default outline outlined ghost flat round rounded circle square size color
  flex inline block grid center relative absolute hidden pointer cursor svg js is has ui active disabled spin tabler`.split(
    /\s+/,
  ),
);

/** @param {Element} el */
const partsOf = (el) => [el, ...(firstElement(el) ? [...queryAll(el, "*")].slice(0, 6) : [])];

/** @type {(parts: Element[], find: (part: Element) => string | null | undefined) => string} */
function firstOf(parts, find) {
  for (const part of parts) {
    const text = tidy(find(part));
    if (text) return cut(text, 60);
  }
  return "";
}

/** @type {(parts: Element[], names: string[]) => string} */
const tooltipOf = (parts, names) => firstOf(parts, (part) => names.map((name) => tidy(attr(part, name))).find(Boolean));

/** @param {string} name */
const wordsOf = (name) =>
  name
    .replace(/([a-z])([A-Z])/g, "$1-$2")
    .toLowerCase()
    .split(/[-_]+/);

/** @type {(parts: Element[], pattern: RegExp) => string} */
const iconOf = (parts, pattern) =>
  firstOf(parts, (part) => {
    const classes = `${attr(part, "class") ?? ""} ${attr(part, "data-icon") ? "icon-" + attr(part, "data-icon") : ""}`;
    const names = [...classes.matchAll(pattern)].map((match) => match[1]);
    return names.find((name) => name === "link" || !wordsOf(name).every((word) => LOOKS.has(word)));
  });

/**
 * The name of a picture: that of its symbol in a sprite, or the one that its component gives it.
 * @param {Element} part
 */
function pictureOf(part) {
  const symbol = matches(part, "use") && (attr(part, "href") ?? attr(part, "xlink:href"))?.split("#")[1];
  const component = matches(part, "svg") && attr(part, "data-testid");
  const custom = part.localName.includes?.("icon") && (attr(part, "name") ?? attr(part, "icon"));
  const words = wordsOf(symbol || component || custom || attr(part, "data-lucide") || "");
  return words.filter((word) => word !== "icon").join("-");
}

/** @type {(el: Element, parts: Element[]) => string | null | undefined} */
function fileOf(el, parts) {
  const image = parts.find((part) => part instanceof HTMLImageElement && !part.src.startsWith("data:"));
  const link = attr(el, "href")?.match(/^(?!javascript:|#$).+/)?.[0] ?? (image && attr(image, "src"));
  return link?.split("?")[0].split("/").findLast(Boolean);
}

/** @param {Element} el */
const classesOf = (el) => attr(el, "class")?.trim().split(/\s+/) ?? [];

/**
 * The class that says most about what the control does.
 * @param {Element[]} parts
 */
function tellingClass(parts) {
  /** @param {string} name */
  const tells = (name) =>
    !/[\d:[]|^(css|sc)-/.test(name) && wordsOf(name).some((word) => word.length > 3 && !LOOKS.has(word));
  return firstOf(parts, (part) => classesOf(part).find(tells)) || classesOf(parts[0])[0];
}

/** @param {Element} el */
export function hintedName(el) {
  const parts = partsOf(el);
  const said =
    tooltipOf(parts, TOOLTIPS) ||
    iconOf(parts, ICON_CLASS) ||
    tooltipOf(parts, MORE_TOOLTIPS) ||
    firstOf(parts, (part) => (matches(part, "svg") ? query(part, ":scope > title")?.textContent : "")) ||
    firstOf(parts, pictureOf) ||
    iconOf(parts, OTHER_ICON_CLASS);
  if (said) return said;
  const isField = matches(el, "input,select,textarea");
  const description = () => (isField ? "" : firstOf(referenced(el, "aria-describedby"), textOf));
  const handle = () =>
    ["data-action", "data-testid"].map((name) => attr(el, name)).find((own) => own && /^[\w -]+$/.test(own));
  // The class of a field says no more than its role.
  const name =
    attr(el, "name") ||
    fileOf(el, parts) ||
    description() ||
    attr(el, "id") ||
    handle() ||
    (!isField && tellingClass(parts));
  return cut(tidy(name || ""), 30);
}

/**
 * The names from its markup that a nameless control answers to, whichever of them is shown.
 * @param {Element} el
 */
export function hintedAliases(el) {
  const parts = partsOf(el);
  const icon = firstOf(parts, (part) => [...(attr(part, "class") ?? "").matchAll(ICON_CLASS)][0]?.[1]);
  const own = attr(el, "name") || fileOf(el, parts) || attr(el, "id") || classesOf(el)[0];
  return [icon, cut(tidy(own), 30)];
}
