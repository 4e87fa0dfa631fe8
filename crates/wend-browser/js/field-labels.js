// The field that a label stands for where the markup does not join the two: the label names a wrapper, or only stands
// before the widget.
import {
  attr,
  boxOf,
  closest,
  descendants,
  encloses,
  isRendered,
  isSliver,
  lineage,
  matches,
  rootOf,
  textOf,
} from "./dom.js";
import { nextElement, parentOf, previousElement, query } from "./dom.js";
import { holdsOnly, sectionsOf, standInFor } from "./faces.js";
import { accessibleName, labelsOf } from "./names.js";
import { controlRole } from "./roles.js";
import { visibleText } from "./traverse.js";

const FIELD =
  "input:not([type=hidden]),textarea,select,[contenteditable=true],[role=textbox],[role=slider],[role=spinbutton]," +
  "[role=combobox],[role=switch],[role=checkbox]";
const MAX_WRAPPERS = 9;

/**
 * The one field that is inside `wrapper`. A date in sections counts as one field, and so do a dropdown and its parts.
 * @type {(wrapper: Element) => Element | null}
 */
export function onlyFieldIn(wrapper) {
  const inner = descendants(wrapper);
  const isUsable = (/** @type {Element} */ el) =>
    matches(el, FIELD) &&
    isRendered(el) &&
    !matches(el, "[aria-hidden=true],[role=textbox]:not(input)[aria-readonly=true]") &&
    !standInFor(el);
  const dates = inner.filter((el) => matches(el, "[role=group]") && sectionsOf(el).length);
  const usable = [...dates, ...inner.filter((el) => isUsable(el) && !dates.some((date) => encloses(date, el)))];
  const last = usable.at(-1);
  return last && usable.every((el) => encloses(el, last)) ? last : null;
}

/**
 * The label just before `wrapper`, if it is tied to no field.
 * @param {Element} wrapper
 */
function looseLabelBefore(wrapper) {
  const before = previousElement(wrapper);
  const label = before && (matches(before, "label") ? before : query(before, ":scope > label:only-child"));
  return label instanceof HTMLLabelElement && !label.control ? label : null;
}

/**
 * The names of the wrappers that hold nothing but this field.
 * @param {Element} field
 */
export function wrapperNames(field) {
  const names = [];
  for (const wrapper of lineage(field, MAX_WRAPPERS).slice(1)) {
    // A control that holds the field answers to its name itself.
    if (controlRole(wrapper)) continue;
    const id = attr(wrapper, "id");
    const label = (id && rootOf(wrapper).querySelector(`label[for="${CSS.escape(id)}"]`)) || looseLabelBefore(wrapper);
    const isGroup = matches(wrapper, "[role=group],div:not([role]),span:not([role])");
    const name = label
      ? visibleText(label)
      : isGroup && matches(wrapper, "[aria-label],[aria-labelledby]") && accessibleName(wrapper, "group");
    if (!name) continue;
    if (!holdsOnly(wrapper, field) || onlyFieldIn(wrapper) !== field) break;
    names.push(name);
  }
  return names;
}

/**
 * The widget after a label that names no field: the first thing that takes the focus or clicks, in the smallest wrapper
 * that holds more than the label. Radios are given as their group.
 * @param {Element} label
 */
export function widgetAfter(label) {
  const named = label instanceof HTMLLabelElement && label.htmlFor && rootOf(label).getElementById(label.htmlFor);
  if (named && isRendered(named)) return named;
  const isWidget = (/** @type {Element} */ el) =>
    isRendered(el) &&
    !isSliver(boxOf(el), 4) &&
    (matches(el, `${FIELD},[role=radiogroup],[role=listbox],[tabindex]:not([tabindex='-1'])`) ||
      getComputedStyle(el).cursor === "pointer");
  for (const wrapper of lineage(label, 4).slice(1)) {
    const all = descendants(wrapper);
    const later = all.slice(all.indexOf(label) + 1).filter((el) => !encloses(label, el));
    const widget = later.find(isWidget);
    const between = later.slice(0, widget && later.indexOf(widget)).filter((el) => !widget || !encloses(el, widget));
    if (between.some((el) => isRendered(el) && /\p{L}/u.test(textOf(el)))) return null;
    if (!widget) continue;
    if (labelsOf(widget).length || (closest(widget, "label") && matches(widget, FIELD))) return null;
    // The first of a row of buttons is a segment, and the row is the control.
    const next = nextElement(widget);
    return matches(widget, "button") && next && matches(next, "button") ? parentOf(widget) : widget;
  }
  return null;
}
