// The fields and buttons with which a form or dialog goes on out of view. A step can name them without scrolling.
import { boxOf, closest, isRendered, matches, overlaps, queryAll, viewport } from "./dom.js";
import { nameOf } from "./names.js";
import { FIELDS, TOGGLES, controlRole } from "./roles.js";
import { panesAround } from "./scroll.js";
import { topModal } from "./state.js";
/** @import { Entry } from "./outline.js" */

const MAX_FIELDS = 20;
const MAX_BUTTONS = 4;
/** Of a longer form, only so many controls at each end are looked at. */
const MAX_AT_END = 100;
const MAX_FORMS = 20;
const CONTROLS =
  "input:not([type=hidden]),select,textarea,button,[contenteditable=true],[role=textbox],[role=combobox]," +
  "[role=checkbox],[role=radio],[role=switch],[role=slider],[role=spinbutton]";
const SUBMITS = "button:not([type=button],[type=reset]),input[type=submit],input[type=image]";

/** @param {Element} el */
function isFurtherDown(el) {
  const { top } = boxOf(el);
  return top >= innerHeight || panesAround(el).some((pane) => top >= boxOf(pane).bottom);
}

/** @param {Entry[]} entries */
function formsInView(entries) {
  const modal = entries.some((entry) => entry.role === "dialog") && topModal();
  if (modal) return [modal];
  const field = entries.findLast((entry) => FIELDS.has(entry.role));
  const all = [...document.getElementsByTagName("form")].slice(0, MAX_FORMS);
  const own = field && closest(field.el, "form,dialog,[role=form],[role=dialog]");
  return [...all.filter((form) => overlaps(boxOf(form), viewport())), ...(own ? [own] : [])];
}

/**
 * @param {Entry[]} entries What is in view.
 * @returns {{ form?: [role: string, name: string][], more_fields?: number }}
 */
export function restOfForm(entries) {
  const all = [...new Set(formsInView(entries).flatMap((form) => [...queryAll(form, CONTROLS)]))];
  if (!all.length) return {};
  const listed = new Set(entries.map((entry) => entry.el));
  /** @type {Map<string, [string, string]>[]} */
  const [fields, buttons] = [new Map(), new Map()];
  for (const el of new Set([...all.slice(0, MAX_AT_END), ...all.slice(-MAX_AT_END)])) {
    if (listed.has(el) || !isRendered(el) || !isFurtherDown(el)) continue;
    const role = controlRole(el);
    const isField = FIELDS.has(role);
    // The tick boxes and buttons of a table's rows are the rows', and not the form's.
    if ((!isField || TOGGLES.has(role)) && closest(el, "tr,[role=row]") && !matches(el, "[type=submit]")) continue;
    if (!isField && (role !== "button" || (closest(el, "form") && !matches(el, SUBMITS)))) continue;
    const name = nameOf(el, role);
    if (name) (isField ? fields : buttons).set(`${role} ${name}`, [role, name]);
  }
  const form = [...[...fields.values()].slice(0, MAX_FIELDS), ...[...buttons.values()].slice(-MAX_BUTTONS)];
  return { form, more_fields: Math.max(0, fields.size - MAX_FIELDS) };
}
