// The outline as records for wend to render.
import { changes } from "./changes.js";
import { boxOf, cut, encloses, fold, intersection, isRendered, isVisible, lineage, matches, overlaps } from "./dom.js";
import { queryAll, tidy, viewport } from "./dom.js";
import { declutter, withoutLongRuns } from "./declutter.js";
import { restOfForm } from "./form-rest.js";
import { frameView } from "./frames.js";
import { holdForTimers } from "./probe-hints.js";
import { coverOf } from "./hit-target.js";
import { isInLandmark } from "./landmarks.js";
import { isNamedBlock, outline } from "./outline.js";
import { numberRecords } from "./records.js";
import { elementOf, identify, notePlaces } from "./registry.js";
import { panesAround } from "./scroll.js";
import { detailOf, gaugeValue, nativeModal, topModal } from "./state.js";
/** @import { Box } from "./dom.js" */
/** @import { Entry } from "./outline.js" */
/** @import { Detail } from "./state.js" */
/** @import { LayoutNode } from "./layout-node.js" */

/** @typedef {[depth: number, role: string, name: string, id?: number, detail?: Detail, view?: Box | null]} Line */

const MAX_HEADINGS = 6;
const MAX_TOUCHED_SIZE = 150;

/**
 * `view` is the part of this frame that is on screen. With `full` the whole page is read, and with `id` that element.
 * @param {Args["snapshot"]} args
 */
export function snapshot({ view, full, id }) {
  // The look that follows an action ends it: no timer from here on is its work.
  holdForTimers(0);
  const area = full || id ? null : intersection(view ?? viewport(), viewport());
  const root = id ? elementOf(id) : document.documentElement;
  const { entries, layers } = root ? outline(root, area, true) : { entries: [], layers: [] };
  const [modal, screen] = [nativeModal(), viewport()];
  const all = declutter(modalFirst(entries));
  const shown = area ? withoutLongRuns(all) : all;
  const records = numberRecords(shown);
  /** @type {Line[]} */
  const lines = [];
  shown.forEach((entry, at) => {
    for (const line of linesOf(entry, area !== null, isCovered(entry, layers, modal, screen))) {
      if (records[at]) [line[3], line[4]] = [line[3] ?? 0, { ...line[4], record: records[at] }];
      if (!id && !view && isInLandmark(entry)) [line[3], line[4]] = [line[3] ?? 0, { ...line[4], landmark: true }];
      lines.push(line);
    }
  });
  if (area) notePlaces(lines.map((line) => line[3] ?? 0));
  const page = {
    lines,
    url: location.href,
    title: tidy(document.title),
    scroll: [Math.round(scrollX), Math.round(scrollY)],
  };
  if (!area || !root) return page;
  const { below, ...around } = beyond(!view);
  return { ...page, elsewhere: elsewhere(), ...around, below: view ? below : { ...below, ...restOfForm(entries) } };
}

/** @param {Entry[]} entries */
function modalFirst(entries) {
  const modal = entries.some((entry) => entry.role === "dialog") && topModal();
  const at = modal ? entries.findIndex((entry) => entry.el === modal && entry.role === "dialog") : -1;
  if (at <= 0) return entries;
  const { depth, end } = entries[at];
  const members = entries.slice(at, end).map((entry) => ({ ...entry, depth: entry.depth - depth }));
  return [...members, ...entries.slice(0, at), ...entries.slice(end)];
}

/**
 * Hit tests are slow on long pages, so only a control that shares its place with a layer gets one.
 * @type {(entry: Entry, layers: LayoutNode[], modal: Element | null, screen: Box) => boolean}
 */
function isCovered({ kind, role, el, layout, isUnseen }, layers, modal, screen) {
  if ((kind !== "control" && role !== "clickable") || !(modal || layers.length)) return false;
  if (!overlaps(layout.surroundings, screen) || !overlaps(layout.box, screen)) return false;
  if (modal && !encloses(modal, el)) return true;
  if (isUnseen || layout.isInCanvas || role === "canvas") return false;
  const sharesPlace = layers.some(
    (layer) => overlaps(layer.box, layout.box) && !encloses(layer.el, layout.el) && !encloses(layout.el, layer.el),
  );
  return sharesPlace && coverOf(el, role) !== undefined;
}

/** @type {(entry: Entry, inView: boolean, covered: boolean) => Line[]} */
function linesOf(entry, inView, covered) {
  const { kind, role, name, el, layout, inner } = entry;
  const depth = Math.min(entry.depth, 20);
  if (role === "progressbar" || role === "meter") return [[depth, role, name, 0, { value: gaugeValue(el) }]];
  if (kind === "text") return [entry.state ? [depth, role, name, 0, { states: [entry.state] }] : [depth, role, name]];
  if (role === "frame")
    return [[depth, role, name, identify(el, role).id, { group: true }, inView ? frameView(layout) : null]];
  if (kind === "group") {
    const states = role === "row" && matches(el, "[aria-selected=true]") ? ["selected"] : undefined;
    return [[depth, role, name, name && isNamedBlock(el) ? identify(el, role).id : 0, { group: true, states }]];
  }

  const detail = role === "scrollable" ? { states: paneStates(el) } : detailOf(entry);
  if (role === "listbox" && inView) detail.states?.push(...paneStates(el));
  if (entry.state) detail.states?.push(entry.state);
  if (covered) detail.states?.unshift("covered");
  if (entry.end !== undefined) detail.group = true;
  if (!detail.states?.length) delete detail.states;
  const { id } = identify(el, role, kind === "control" ? name : undefined);
  /** @type {Line[]} */
  const lines = [Object.keys(detail).length ? [depth, role, name, id, detail] : [depth, role, name, id]];
  // A person reads the text, which an aria-label may not repeat and a long name does not hold.
  const squeezed = (/** @type {string} */ text) => fold(text).replaceAll(" ", "");
  if (
    inner &&
    inner !== name &&
    !detail.value &&
    /[\p{L}\p{N}]/u.test(inner) &&
    !squeezed(name).includes(squeezed(inner))
  ) {
    const start = name.slice(0, -1);
    lines.push([
      depth + 1,
      "text",
      name.endsWith("…") && inner.startsWith(start) ? "…" + inner.slice(start.lastIndexOf(" ")) : inner,
    ]);
  }
  return lines;
}

/** @param {Element} pane */
function paneStates({ scrollTop, scrollHeight, clientHeight, scrollWidth, clientWidth }) {
  const screens = (/** @type {number} */ pixels) => (clientHeight ? Math.round((10 * pixels) / clientHeight) / 10 : 0);
  const [above, below] = [screens(scrollTop), screens(scrollHeight - clientHeight - scrollTop)];
  const parts = [
    above > 0 && `${above} above`,
    below > 0 && `${below} below`,
    scrollWidth > clientWidth + 4 && "wider",
  ];
  return parts.some(Boolean) ? [`(${parts.filter(Boolean).join(", ")})`] : [];
}

/** What has appeared out of view since the last look, such as an error at the top of a long form. */
function elsewhere() {
  const { touched } = changes;
  const isOutermost = (/** @type {Element} */ el) =>
    !lineage(el)
      .slice(1)
      .some((up) => touched.has(up) && isSmall(up));
  const isSmall = (/** @type {Element} */ el) => queryAll(el, "*").length <= MAX_TOUCHED_SIZE;
  const isAway = (/** @type {Element} */ el) =>
    overlaps(boxOf(el), viewport())
      ? panesAround(el).some((pane) => !overlaps(boxOf(el), boxOf(pane)))
      : boxOf(el).right > 0 && boxOf(el).bottom > -scrollY;
  const roots = [...touched].filter(
    (el) => el.isConnected && isVisible(el) && isAway(el) && isSmall(el) && isOutermost(el),
  );
  touched.clear();
  const isAlert = (/** @type {Element} */ el) =>
    Number(matches(el, "[role=alert],[role=alert] *,[aria-live],[class*=error]"));
  roots.sort((a, b) => isAlert(b) - isAlert(a));
  return roots
    .slice(0, 15)
    .flatMap((el) => declutter(outline(el, null, true).entries).flatMap((entry) => linesOf(entry, false, false)));
}

/** How much lies above and below the viewport, and under which headings. */
function beyond(/** @type {boolean} */ withHeadings) {
  const { scrollHeight, scrollWidth } = document.scrollingElement ?? document.documentElement;
  const [above, below] = [scrollY, scrollHeight - innerHeight - scrollY].map((pixels) =>
    Math.max(0, pixels / innerHeight),
  );
  // The browser keeps a list for each tag, where a query would go through the whole document.
  const all = (withHeadings && (above || below) ? ["h1", "h2", "h3"] : [])
    .flatMap((tag) => [...document.getElementsByTagName(tag)].slice(0, 1000))
    .filter(isRendered)
    .sort((a, b) => (a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1));
  /** @type {(headings: Element[]) => string[]} */
  const titles = (headings) =>
    headings
      .map((el) =>
        cut(
          outline(el, null, true)
            .entries.map((entry) => entry.name)
            .join(" "),
          40,
        ),
      )
      .filter(Boolean);
  return {
    above: { screens: above, headings: titles(all.filter((el) => boxOf(el).bottom <= 0).slice(-2)) },
    below: {
      screens: below,
      headings: titles(all.filter((el) => boxOf(el).top >= innerHeight).slice(0, MAX_HEADINGS)),
    },
    wider: scrollWidth - innerWidth - Math.abs(scrollX) > 100,
  };
}
