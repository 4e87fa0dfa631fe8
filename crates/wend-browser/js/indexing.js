// Which elements get an index in browser-use's state. Saved action files count on these rules and their order.
import { EXCLUDED, markupOf } from "./computed-style.js";
import { areaOf, attr, attributeNames, boxOf, centreOf, elementAt, encloses, firstElement } from "./dom.js";
import { intersection, isRendered, isSliver, matches, nextElement, query, shadowOf, tagOf, textOf } from "./dom.js";
import { elementInfo, isScroller } from "./element-info.js";
import { placeOf } from "./frames.js";
import { CLICKS, hintsOf } from "./probe-hints.js";
import { identify, labelOf } from "./registry.js";
import { controlRole, explicitRole } from "./roles.js";
import { isDisabled, nativeModal } from "./state.js";
import { buildTree } from "./tree.js";
/** @import { Box } from "./dom.js" */

/**
 * What an element's ancestors pass down to it.
 * @typedef {object} Setting
 * @property {number} depth
 * @property {boolean} isHidden Only a file field counts here.
 * @property {boolean} isClosed The element is in a closed shadow root.
 * @property {Box[]} holders The boxes of the links, buttons and comboboxes around it.
 */

/** @param {string} roles */
const withRole = (roles) => roles.split(" ").map((role) => `[role=${role} i]`);
const DECLARES_ITSELF = [
  "a,button,input,textarea,select,option,optgroup,details,summary,audio[controls],video[controls]",
  ...withRole("button link menuitem option radio checkbox tab textbox combobox listbox slider spinbutton"),
  ...withRole("search searchbox row cell gridcell"),
  "[aria-checked],[aria-expanded],[aria-pressed],[aria-selected],[aria-keyshortcuts],[aria-required=true i]",
  "[aria-autocomplete]:not([aria-autocomplete=none i],[aria-autocomplete=''])",
  "[tabindex],[contenteditable]:not([contenteditable=false i]),[onclick],[onmousedown],[onmouseup],[onkeydown],[onkeyup]",
].join();
const HOLDER = ["a,button", ...withRole("button link combobox")].join();
const STANDS_ALONE = [
  HOLDER,
  "input,select,textarea,label,[onclick],[aria-label]:not([aria-label=''])",
  ...withRole("checkbox radio tab menuitem option"),
].join();
const WRAPPED = ":scope > :is(input,select,textarea), :scope > * > :is(input,select,textarea)";
const CHOOSER = [
  "select,.dropdown,.dropdown-menu,.select-menu",
  ...withRole("listbox menu menubar combobox tree grid"),
];
const NO_CONTENT = /^(head|script|style|meta|link|title|template|noscript)$/;
const SEARCHING = /search|magnify|glass|lookup|find|query/i;
const MAX_NESTING = 600;

/** @type {(el: Element, tag: string, box: DOMRect, style: CSSStyleDeclaration) => boolean} */
function isInteractive(el, tag, { width, height }, style) {
  if (tag === "html" || tag === "body") return false;
  if (tag === "iframe" || tag === "frame") return width > 100 && height > 100;
  if (hintsOf(el, true) & CLICKS) return true;
  if (tag === "label") return attr(el, "for") === null && query(el, WRAPPED) !== null;
  const isIcon = Math.min(width, height) >= 10 && Math.max(width, height) <= 50;
  return (
    style.cursor === "pointer" ||
    matches(el, DECLARES_ITSELF) ||
    (isIcon && matches(el, "[class],[role],[data-action],[aria-label]")) ||
    (tag === "span" && query(el, WRAPPED) !== null) ||
    attributeNames(el).some((name) => /^(class$|id$|data-)/.test(name) && SEARCHING.test(attr(el, name) ?? ""))
  );
}

/** @type {(el: Element, box: Box) => boolean} */
function isCoveredAtCentre(el, box) {
  const { x, y } = centreOf(box);
  const hit = x >= 0 && y >= 0 && x < innerWidth && y < innerHeight ? elementAt(x, y) : null;
  // The centre of a link that runs over two lines may lie on neither.
  return hit !== null && !encloses(el, hit) && !(encloses(hit, el) && el.getClientRects().length > 1);
}

/** @type {(box: Box, holder: Box) => boolean} */
function liesWithin(box, holder) {
  const shared = intersection(box, holder);
  return !isSliver(shared, 0) && areaOf(shared) >= 0.99 * areaOf(box);
}

/**
 * The role that it is registered under, which decides what may change before its ref fails.
 * @type {(el: Element, scrolls: boolean) => string}
 */
function registeredRole(el, scrolls) {
  if (matches(el, "iframe,frame")) return "frame";
  const isContainer = textOf(el).length > 400 || /^(search|group)$/.test(explicitRole(el)) || tagOf(el) === "details";
  return controlRole(el) || (scrolls ? "scrollable" : isContainer ? "element" : "clickable");
}

/**
 * Walks the whole document, depth first. `place` takes its coordinates to those of the tab's viewport.
 * @param {Args["indexPage"]} args
 */
export function indexPage({ place, paintOrder, withTree, extra }) {
  const toTab = new DOMMatrix(place);
  const modal = nativeModal();
  const stats = { links: 0, iframes: 0, shadow_open: 0, shadow_closed: 0, scroll_containers: 0, images: 0 };
  /** @type {{ el: Element, isClosed: boolean, isIndexed: boolean, isFrame: boolean }[]} */
  const met = [];
  /** @type {Set<Element>} */
  const contained = new Set();
  let [elements, indexed] = [0, 0];

  /** @type {(el: Element, setting: Setting) => void} */
  const visit = (el, setting) => {
    const tag = tagOf(el);
    const isShape = el instanceof SVGElement && !/^(svg|a|foreignObject)$/.test(tag);
    if (NO_CONTENT.test(tag) || isShape || markupOf(el) & EXCLUDED || setting.depth > MAX_NESTING) return;
    const isFrame = tag === "iframe" || tag === "frame";
    elements++;
    stats.links += Number(tag === "a");
    stats.images += Number(tag === "img");
    stats.iframes += Number(isFrame);

    const style = getComputedStyle(el);
    const isHidden = setting.isHidden || style.display === "none" || matches(el, "[aria-hidden=true],[inert]");
    const inside = { ...setting, depth: setting.depth + 1, isHidden };
    const entry = { el, isClosed: setting.isClosed, isIndexed: false, isFrame: false };
    let mayScroll = false;
    if (matches(el, "input[type=file i]")) {
      entry.isIndexed = !isDisabled(el);
    } else if (!isHidden) {
      const box = boxOf(el);
      const isShown = !isSliver(box, 0) && isRendered(el) && (!modal || encloses(modal, el));
      const isUsable = () => !isDisabled(el) && !(paintOrder && isCoveredAtCentre(el, box));
      const scrolls = isShown && isScroller(el, style);
      stats.scroll_containers += Number(scrolls);
      if (isShown && (isInteractive(el, tag, box, style) || (scrolls && matches(el, CHOOSER.join())))) {
        const isPart = setting.holders.some((holder) => liesWithin(box, holder)) && !matches(el, STANDS_ALONE);
        if (isPart) contained.add(el);
        entry.isIndexed = !isPart && isUsable();
      } else mayScroll = scrolls && isUsable();
      entry.isFrame = isFrame && isShown;
      if (isShown && matches(el, HOLDER)) inside.holders = [...setting.holders, box];
    }
    if (entry.isIndexed || entry.isFrame || mayScroll) met.push(entry);
    const before = (indexed += Number(entry.isIndexed));

    const root = shadowOf(el);
    if (root) stats[root.mode === "open" ? "shadow_open" : "shadow_closed"]++;
    const inRoot = root?.mode === "closed" ? { ...inside, isClosed: true } : inside;
    for (let child = root?.firstElementChild; child; child = nextElement(child)) visit(child, inRoot);
    for (let child = firstElement(el); child; child = nextElement(child)) visit(child, inside);
    if (mayScroll && indexed === before) indexed += Number((entry.isIndexed = true));
  };
  if (document.documentElement)
    visit(document.documentElement, { depth: 0, isHidden: false, isClosed: false, holders: [] });

  /** @type {Map<Element, number>} */
  const ids = new Map();
  const entries = met.flatMap(({ el, isClosed, isIndexed, isFrame }) => {
    const info = isIndexed ? elementInfo(el, extra) : undefined;
    if (!info && !isFrame) return [];
    const label = labelOf(identify(el, registeredRole(el, info?.scrolls ?? false)));
    ids.set(el, label.id);
    const element = info && { ...info, label, bounds: transformedBox(info.bounds, toTab) };
    const { a, b, c, d, e, f } = isFrame ? toTab.multiply(placeOf(el)) : toTab;
    const isForeign = isFrame && !(/** @type {HTMLIFrameElement} */ (el).contentDocument);
    const frame = isFrame ? { isForeign, place: [a, b, c, d, e, f] } : undefined;
    return [{ id: label.id, isClosed, element, frame }];
  });
  // This walk also names the hosts of closed shadow roots, so it is made whether or not its tree is wanted.
  const { treeNodes, characters } = buildTree(ids, contained, withTree);
  const counts = { ...stats, interactive_elements: indexed, total_elements: elements, text_chars: characters };
  return { entries, treeNodes, counts, isPdf: document.contentType === "application/pdf" };
}

/** @type {(bounds: number[], place: DOMMatrix) => number[]} */
function transformedBox([x, y, width, height], place) {
  if (place.isIdentity) return [x, y, width, height];
  const corners = [x, x + width].flatMap((x) => [y, y + height].map((y) => place.transformPoint({ x, y })));
  const [xs, ys] = [corners.map((corner) => corner.x || 0), corners.map((corner) => corner.y || 0)];
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return [left, top, Math.max(...xs) - left, Math.max(...ys) - top];
}
