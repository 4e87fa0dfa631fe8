// All that browser-use's state says of one element.
import { MAX_ATTRIBUTE, attributesOf, shownAttribute } from "./attributes.js";
import { attr, attributeNames, boxOf, cut, matches, referenced, tagOf, textOf, tidy } from "./dom.js";
import { accessibleName } from "./names.js";
import { labelOf, lookUp } from "./registry.js";
import { NAMED_BY_CONTENT, controlRole, explicitRole, isEditingHost, isTextEntry } from "./roles.js";
import { isSecret } from "./secrets.js";
import { isChecked, isDisabled, isReadOnly, rangeOf, valueOf } from "./state.js";
import { gapAfter, scrolls, traverse } from "./traverse.js";

const KEPT_ATTRIBUTES = new Set(
  `id class name type role title alt href src target rel for list lang tabindex pseudo itemscope itemtype itemprop
  data-testid data-test data-cy data-qa data-selenium data-state data-value placeholder pattern min max minlength
  maxlength step accept inputmode autocomplete contenteditable data-mask data-inputmask data-datepicker
  data-date-format uib-datepicker-popup`.split(/\s+/),
);
const ARIA_TWINS =
  /^aria-(expanded|pressed|invalid|haspopup|keyshortcuts|level|live|busy|multiselectable|value(min|max|now|text))$/;
const MAX_OWN_TEXT = 200;
const SHOWN_OPTIONS = 4;

/** @type {Record<string, string>} */
const DATE_FORMATS = {
  date: "YYYY-MM-DD",
  time: "HH:MM",
  "datetime-local": "YYYY-MM-DDTHH:MM",
  month: "YYYY-MM",
  week: "YYYY-W##",
};
/**
 * Chromium's roles for what wend calls otherwise, and for the tags that are no control.
 * @type {Record<string, string>}
 */
const TREE_ROLES = {
  date: "Date",
  time: "InputTime",
  color: "ColorWell",
  file: "button",
  video: "Video",
  audio: "Audio",
  canvas: "Canvas",
  summary: "DisclosureTriangle",
  details: "group",
  optgroup: "group",
  iframe: "Iframe",
  img: "image",
  label: "LabelText",
  form: "form",
  li: "listitem",
  tr: "row",
  td: "cell",
};
const PLAYER =
  "(name=Play/Pause,role=button),(name=Progress,role=slider,min=0,max=100),(name=Mute,role=button),(name=Volume,role=slider,min=0,max=100)";
/** @type {[values: RegExp, format: string][]} */
const OPTION_FORMATS = [
  [/^\d+$/, "numeric"],
  [/^[A-Z]{2}$/, "country/state codes"],
  [/^\d+[-/]\d+([-/]\d+)?$/, "date/path format"],
  [/@/, "email addresses"],
];

/** @param {HTMLSelectElement} select */
function optionsPart({ options }) {
  const labels = [...options].slice(0, SHOWN_OPTIONS).map(({ label, value }) => tidy(label || value));
  const shown = labels.filter(Boolean).map((label) => cut(label, 30).replace(/…$/, "..."));
  if (options.length > SHOWN_OPTIONS) shown.push(`... ${options.length - SHOWN_OPTIONS} more options...`);
  const values = [...options].slice(0, 6).flatMap(({ value }) => value || []);
  const format = values.length > 1 && OPTION_FORMATS.find(([form]) => values.every((value) => form.test(value)));
  const listed = options.length ? `,count=${options.length},options=${shown.join("|")}` : "";
  return `(name=Options,role=listbox${listed}${format ? ",format=" + format[1] : ""})`;
}

/** @param {Element} el */
function compoundParts(el) {
  if (el instanceof HTMLSelectElement) return `(name=Dropdown Toggle,role=button),${optionsPart(el)}`;
  if (el instanceof HTMLDetailsElement) return "(name=Toggle Disclosure,role=button),(name=Content Area,role=region)";
  if (el instanceof HTMLVideoElement) return `${PLAYER},(name=Fullscreen,role=button)`;
  if (el instanceof HTMLAudioElement) return PLAYER;
  if (!(el instanceof HTMLInputElement)) return "";
  const bounds = (el.min && `,min=${el.min}`) + (el.max && `,max=${el.max}`);
  switch (el.type) {
    case "range":
      return `(name=Value,role=slider,min=${rangeOf(el).join(",max=")})`;
    case "number":
      return `(name=Increment,role=button),(name=Decrement,role=button),(name=Value,role=textbox${bounds})`;
    case "color":
      return "(name=Hex Value,role=textbox),(name=Color Picker,role=button)";
    case "file":
      return `(name=Browse Files,role=button),(name=File${el.multiple ? "s" : ""} Selected,role=textbox,current=${valueOf(el) || "None"})`;
    default:
      return "";
  }
}

/** @param {HTMLInputElement} input */
function formatOf(input) {
  if (input.type !== "text") return DATE_FORMATS[input.type];
  const isPicker =
    /date-?(time|range)?-?picker/i.test(input.className) || matches(input, "[data-datepicker],[uib-datepicker-popup]");
  return isPicker ? attr(input, "uib-datepicker-popup") || attr(input, "data-date-format") || "mm/dd/yyyy" : undefined;
}

/**
 * How far a scroller has been scrolled.
 * @param {Element} el
 */
export function scrollInfo({ scrollTop, scrollLeft, scrollHeight, scrollWidth, clientHeight, clientWidth }) {
  const pages = (/** @type {number} */ pixels) => (Math.max(0, pixels) / clientHeight).toFixed(1);
  const [down, across] = [scrollHeight - clientHeight, scrollWidth - clientWidth];
  const vertical =
    clientHeight && down > 1 && `${pages(scrollTop)} pages above, ${pages(down - scrollTop)} pages below`;
  const horizontal = across > 1 && `horizontal ${Math.round((100 * Math.abs(scrollLeft)) / across)}%`;
  return [vertical, horizontal].filter(Boolean).join(" ");
}

/** @type {(el: Element, style?: CSSStyleDeclaration) => boolean} */
export const isScroller = (el, style = getComputedStyle(el)) =>
  style.overflow !== "visible" && !matches(el, "html,body,input") && scrolls(el, style);

/**
 * The start of what can be read in it. The walk ends there, so a large container costs no more than a small one.
 * @param {Element} el
 */
function leadingText(el) {
  let text = "";
  traverse(el, null, {
    enter: (layout) => layout.tag !== "select" && (text += layout.gap).length < 5 * MAX_OWN_TEXT,
    leave: (layout) => void (text += gapAfter(layout)),
    text: (part) => void (text += text.length < 5 * MAX_OWN_TEXT ? part.replace(/\s+/g, " ") : ""),
  });
  return tidy(text);
}

/**
 * The states that a control has now, whatever its markup says.
 * @param {Element} el
 */
export function liveStates(el) {
  const isField = matches(el, "input,select,textarea");
  return {
    value: shownAttribute(el, "value") || undefined,
    checked: attr(el, "aria-pressed") === null ? isChecked(el) : undefined,
    selected: el instanceof HTMLOptionElement ? el.selected : (attr(el, "aria-selected") ?? undefined),
    disabled: isDisabled(el) || undefined,
    readonly: isReadOnly(el) || undefined,
    required: matches(el, ":required,[aria-required=true]") || undefined,
    multiple: (isField && attr(el, "multiple") !== null) || undefined,
  };
}

/**
 * What the accessibility tree works out for a native control.
 * @param {Element} el
 */
function nativeStates(el) {
  const isRange = matches(el, "input[type=range i]");
  const isEditable = isTextEntry(el) || isEditingHost(el);
  return {
    expanded: tagOf(el) === "summary" ? matches(el, "details[open] > *") : undefined,
    invalid: matches(el, ":user-invalid") || undefined,
    multiselectable: matches(el, "select[multiple]") || undefined,
    valuemin: isRange ? rangeOf(el)[0] : undefined,
    valuemax: isRange ? rangeOf(el)[1] : undefined,
    valuenow: isRange ? shownAttribute(el, "value") : undefined,
    focusable: matches(el, ":any-link,:enabled:not(option,optgroup),summary,[tabindex]") || isEditable || undefined,
    editable: isEditable || undefined,
    settable: (isEditable && !isReadOnly(el)) || undefined,
  };
}

/**
 * `extra` names attributes to give beside the usual ones.
 * @type {(el: Element, extra: string[]) => { tag: string, role: string, name: string, text: string, attributes: string[][], bounds: number[], scrolls: boolean }}
 */
export function elementInfo(el, extra) {
  const [tag, own] = [tagOf(el), controlRole(el)];
  const role = explicitRole(el) || (own && tag !== "summary" ? (TREE_ROLES[own] ?? own) : (TREE_ROLES[tag] ?? ""));
  const label = accessibleName(el, own || (/^(row|cell|gridcell)$/.test(role) ? "button" : role));
  const value = isSecret(el) ? "" : NAMED_BY_CONTENT.has(own) ? undefined : valueOf(el);
  const text = cut(tidy(value ?? leadingText(el)), MAX_OWN_TEXT - 1);

  /** @type {Map<string, unknown>} */
  const found = new Map(Object.entries(nativeStates(el)));
  for (const name of [...attributeNames(el), ...extra]) {
    if (!KEPT_ATTRIBUTES.has(name) && !name.startsWith("aria-") && !extra.includes(name)) continue;
    const written = shownAttribute(el, name);
    if (written !== null) found.set(name, written);
    if (written && ARIA_TWINS.test(name)) found.set(name.slice("aria-".length), written);
  }
  const described = tidy(referenced(el, "aria-describedby").map(textOf).join(" ") || attr(el, "aria-description"));
  const isScrolled = isScroller(el);
  const derived = {
    ...liveStates(el),
    ax_name: label,
    ax_description: cut(described, MAX_OWN_TEXT),
    format: el instanceof HTMLInputElement ? formatOf(el) : undefined,
    expected_format: attr(el, "uib-datepicker-popup") ?? undefined,
    compound_components: compoundParts(el),
    scroll: isScrolled ? scrollInfo(el) : undefined,
  };
  for (const [name, state] of Object.entries(derived)) if (state !== undefined && state !== "") found.set(name, state);
  const attributes = [...found].flatMap(([name, state]) =>
    state === undefined || state === null ? [] : [[name, cut(String(state), MAX_ATTRIBUTE)]],
  );
  const { x, y, width, height } = boxOf(el);
  // What is no control has no name in the accessibility tree. A person calls it by its text.
  const name = label || (own ? "" : text);
  return { tag, role, name, text, attributes, bounds: [x, y, width, height], scrolls: isScrolled };
}

/**
 * Each id's element, or `null` if it has gone. It has the attributes that identify it, and the `extra` ones.
 * @param {Args["describeElements"]} args
 */
export function describeElements({ ids, extra }) {
  return ids.map((id) => {
    const found = lookUp(id);
    if (!found) return null;
    const info = elementInfo(found.el, []);
    const attributes = [
      ...new Map([...info.attributes, ...attributesOf(found.el, extra)].map(([name, value]) => [name, value])),
    ];
    return { ...info, attributes, label: labelOf(found.known) };
  });
}
