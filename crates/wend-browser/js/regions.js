// Where a control stands in its page: in a pager, a column's header, a set of filters or a banner about cookies.
// The policy weighs this with the control's name to tell whether input to it only reads.
import { attr, cut, lineage, matches, query, queryAll, referenced, tagOf, textOf, tidy } from "./dom.js";
import { nameOf } from "./names.js";

const MAX_AROUND = 10;
const MAX_GROUP_NAME = 120;
const WHOLE_PAGE = "html,body,main,[role=main]";
const DIALOGS = "dialog,[role=dialog],[role=alertdialog],[aria-modal=true]";
const ENTRIES = "input:not([type=hidden],[type=button],[type=submit],[type=reset],[type=image]),select,textarea";
const PRESSABLE = "button,input[type=submit i],input[type=button i],input[type=image i],[role=button]";
const TAB = ":is(.tab,.tab-item,.tab-link,.tablinks,.tab-button,.tab-btn)";
const PAGER_MARK = /pagina|paging|pager|page-?(nav|numbers|links|size)|seitennav/i;
const SORT_MARK = /(^|[^a-z])sort|Sort/;
const FILTER_MARK =
  /(^|[^a-z])(filters?|facets?|refine(ment)?|filtres?|filtros?)([^a-z]|$)|Filter|Facet|Refinement|絞り込|筛选/;
const CONSENT_MARK = /cookie|consent|gdpr|onetrust|didomi|usercentrics|(^|[^a-z])cmp([^a-z]|$)/i;
/** As in "11–20 of 57" and "Page 2 / 6". */
const RANGE = /\d\s*(of|von|de|sur|di|van|из|\/)\s*\d/;
const WIZARD_STEP = /step|question|schritt|frage|étape|paso|ステップ/i;

/** @param {Element} el */
const markupName = (el) => `${tagOf(el)} ${attr(el, "id") ?? ""} ${attr(el, "class") ?? ""}`;

/**
 * The label that a person sees or hears for a section.
 * @param {Element} el
 */
function sectionLabel(el) {
  const title =
    referenced(el, "aria-labelledby")[0] ??
    query(el, ":scope > :is(legend,summary,h2,h3,h4,h5,h6)") ??
    query(el, ":scope:is(fieldset) > :is(span,label,p):not(:has(input,select,button))");
  return cut(tidy(attr(el, "aria-label") ?? (title ? (textOf(title) ?? "") : "")), MAX_GROUP_NAME);
}

/**
 * A small block that counts pages or numbers them.
 * @param {Element} el
 */
function countsPages(el) {
  if (query(el, "table,form,h1,textarea")) return false;
  const text = textOf(el) ?? "";
  if (text.length > 400 || WIZARD_STEP.test(text)) return false;
  const numbers = [...queryAll(el, "a,button")].filter((one) => /^\s*\d+\s*$/.test(textOf(one) ?? ""));
  return RANGE.test(text) || numbers.length > 1;
}

/**
 * Whether the element is one of several elements that their class calls a tab, and that hold only a label.
 * @param {Element[]} around
 */
function isTab(around) {
  const tab = around.slice(0, 2).find((el) => matches(el, TAB));
  const siblings = tab?.parentElement ? queryAll(tab.parentElement, `:scope > ${TAB}`) : [];
  return tab !== undefined && siblings.length > 1 && !query(tab, `${PRESSABLE},${ENTRIES},p,table`);
}

/** @param {Element[]} around */
function isAboutCookies(around) {
  for (const [at, el] of around.entries()) {
    // A shop may list cookies too.
    if (matches(el, "tr,[role=row]")) return false;
    const text = textOf(el) ?? "";
    const isMarked = CONSENT_MARK.test(`${markupName(el)} ${attr(el, "aria-label") ?? ""}`);
    const speaksOfCookies = /cookie|クッキー/i.test(text);
    if (isMarked && (speaksOfCookies || /privacy|tracking|partners|datenschutz/i.test(text))) return true;
    if (text.length > 3000) return false;
    const floats = () => matches(el, DIALOGS) || /fixed|sticky/.test(getComputedStyle(el).position);
    if (!speaksOfCookies) continue;
    if (floats()) return true;
    // A notice that has its own buttons stands beside this control, and not around it.
    const isNotice = (/** @type {Element} */ part) =>
      part !== around[at - 1] && /cookie|クッキー/i.test(textOf(part) ?? "") && query(part, PRESSABLE);
    if ([...queryAll(el, ":scope > *")].some(isNotice)) return false;
    if (/\b(use|uses|verwend\w+|utilis\w+|utiliza\w*)\b/i.test(text)) return !query(el, "h1,table,main");
  }
  return false;
}

/**
 * The names are those of the policy's `Region`. `group` names the list, menu, set of fields or dialog around `el`.
 * @type {(el: Element, isField: boolean) => { region: string, group: string }}
 */
export function regionOf(el, isField) {
  const all = lineage(el);
  const inPage = all.slice(0, MAX_AROUND).filter((one) => !matches(one, WHOLE_PAGE));
  const list = inPage.find((one) => matches(one, "fieldset,[role=listbox],[role=menu],[role=group],[role=radiogroup]"));
  const found = (/** @type {string} */ region, group = list ? sectionLabel(list) : "") => ({ region, group });

  const rowAt = inPage.findIndex((one) => matches(one, "tr,[role=row]"));
  const inRow = rowAt < 0 ? inPage : inPage.slice(0, rowAt + 1);
  // What holds the table itself is a page's layout, whatever it is called.
  const blocks = inRow.filter((one) => !query(one, "table:has(th),[role=grid]"));
  const isPager = (/** @type {Element} */ one) => PAGER_MARK.test(`${markupName(one)} ${attr(one, "aria-label")}`);
  if (matches(el, "[rel~=next],[rel~=prev]") || blocks.some(isPager) || blocks.slice(1, 4).some(countsPages))
    return found("pager");

  const headerAt = inRow.findIndex((one) =>
    matches(one, "thead :is(th,td),[role=columnheader],th[scope=col],tr:not(:has(td)) > th"),
  );
  if (headerAt >= 0) {
    const sorts = (/** @type {Element} */ one) => matches(one, "[aria-sort]") || SORT_MARK.test(markupName(one));
    if (isField) return found("filter");
    return found(
      inRow.slice(0, headerAt + 1).some(sorts) && !matches(el, "input,[role=checkbox]") ? "sort_header" : "header",
    );
  }
  if (!isField && isAboutCookies(window === top ? inPage : all)) return found("consent");
  if (!isField && isTab(inPage)) return found("tabs");
  if (blocks.slice(1).some((one) => FILTER_MARK.test(sectionLabel(one)))) return found("filter");
  if (blocks.some((one) => FILTER_MARK.test(markupName(one)))) return found("facets");
  const dialog = isField ? undefined : all.find((one) => matches(one, DIALOGS));
  if (dialog && !query(dialog, ENTRIES)) {
    const parts = [...queryAll(dialog, ":not(button,button *,script,style,:has(*))")].slice(0, 10);
    return found("confirmation", cut(tidy(parts.map(textOf).join(" ")), MAX_GROUP_NAME));
  }
  return found(rowAt < 0 ? "other" : "row");
}

/** @param {Element} el */
export const expands = (el) =>
  matches(
    el,
    "summary,[aria-expanded],[data-toggle=collapse],[data-bs-toggle=collapse],[data-toggle=tab],[data-bs-toggle=tab]",
  );

/**
 * The name of the button that sends a field, which is the first with words after it. A button that follows a search
 * box belongs to that box, unless it is its form's only one.
 * @param {Element} field
 */
export function buttonAfter(field) {
  const isSearchBox = (/** @type {Element} */ el) =>
    /search|(^| )q( |$)/i.test(["type", "role", "name", "placeholder"].map((name) => attr(el, name)).join(" "));
  const form = lineage(field).find((el) => el instanceof HTMLFormElement);
  for (const around of lineage(field).slice(1, MAX_AROUND)) {
    const controls = [...queryAll(around, `${PRESSABLE},${ENTRIES}`)];
    const later = controls.filter((el) => field.compareDocumentPosition(el) & Node.DOCUMENT_POSITION_FOLLOWING);
    let isTaken = false;
    for (const el of later.slice(0, 40)) {
      isTaken ||= !matches(el, PRESSABLE) && isSearchBox(el);
      if (!matches(el, PRESSABLE) || matches(el, "[type=reset i],[aria-haspopup],[aria-expanded],[tabindex='-1']"))
        continue;
      const name = nameOf(el, "button");
      if (!/\p{L}/u.test(name) || /^(clear|reset|zurücksetzen|重置|クリア)/i.test(name.replace(/\s/g, ""))) continue;
      const isAlone = form && queryAll(form, "button:not([type=button i],[type=reset i]),[type=submit i]").length === 1;
      return isTaken && !isAlone ? "" : cut(name, MAX_GROUP_NAME);
    }
    if (around === form) break;
  }
  return "";
}
