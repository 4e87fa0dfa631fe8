// Describes the element that an input will really reach, for the policy. Nothing here trusts the page's own world.
import { queryEverywhere } from "./document-scan.js";
import { attr, closest, cut, elementAt, endCall, focused, lineage, matches, queryAll, rootOf } from "./dom.js";
import { shadowOf, tagOf, textOf, tidy } from "./dom.js";
import { resumeEdit } from "./edits.js";
import { boxGroup, innerField, reachField } from "./fields.js";
import { accessibleName, nameOf } from "./names.js";
import { buttonAfter, expands, regionOf } from "./regions.js";
import { elementOf, identify, labelOf } from "./registry.js";
import { controlRole, isEditingHost } from "./roles.js";
import { givenSecret, isPassword, isSecret, notePassword, notePasswords } from "./secrets.js";
import { noteHostCandidatesAround } from "./shadows.js";
import { visibleText } from "./traverse.js";

const MAX_FIELDS = 60;
const MAX_TEXT = 120;
const MAX_ADDRESS = 500;
const NO_VALUE = new Set(["button", "submit", "reset", "image", "checkbox", "radio", "hidden"]);
const SUBMITS = "button:not([type=button i],[type=reset i]),input[type=submit i],input[type=image i]";
const ICON_CLASS =
  /(?:^|\s)(?:fa|bi|mdi|hero|icon|glyphicon|lucide|ti|pi|oi|ri|bx|anticon|el-icon|octicon|feather)-([\w-]+)/g;
/** The attributes by which a server's framework binds a click to its own code. */
const HANDLERS = ["phx-click", "wire:click"];
const ALL_OPTION = /^\P{L}*(all|any|alle|tous|toutes|todos|todas|tutti|tutte|все|すべて|全部|전체)(?!\p{L})/iu;
const BOT_CHECK = /captcha|turnstile|geetest|altcha|arkose/i;
const formElements = /** @type {(this: HTMLFormElement) => HTMLFormControlsCollection} */ (
  Object.getOwnPropertyDescriptor(HTMLFormElement.prototype, "elements")?.get
);

/** The elements that the policy has been shown for the latest input. */
let shown = { round: 0, elements: new WeakSet() };

/** @param {Element} el */
function fieldOf(el) {
  if (el instanceof HTMLInputElement) return NO_VALUE.has(el.type) ? "" : el.type;
  if (el instanceof HTMLTextAreaElement || el instanceof HTMLSelectElement) return tagOf(el);
  return isEditingHost(el) || attr(el, "role") === "textbox" ? "editable" : "";
}

/** @param {Element} el */
function briefly(el) {
  const [field, role] = [fieldOf(el), controlRole(el)];
  if (field === "text" && /disc|circle|square/.test(getComputedStyle(el).getPropertyValue("-webkit-text-security")))
    notePassword(el);
  const hints = field && ["name", "id", "placeholder", "data-placeholder"].map((name) => attr(el, name)).join(" ");
  return {
    role,
    name: role ? cut(nameOf(el, role), MAX_TEXT) : "",
    field,
    autocomplete: cut(attr(el, "autocomplete") ?? "", MAX_TEXT),
    hints: cut(tidy(hints), MAX_TEXT),
    concealed: isPassword(el),
    holds_secret: givenSecret.has(el),
  };
}

/** @param {HTMLFormElement} form */
function formOf(form) {
  const own = [...formElements.call(form)];
  const button = [...own, ...queryAll(form, "input[type=image i]")].find((el) => matches(el, SUBMITS));
  return {
    button: button ? cut(nameOf(button, "button"), MAX_TEXT) : "",
    fields: own.filter(fieldOf).slice(0, MAX_FIELDS).map(briefly),
  };
}

/**
 * What the markup around an element says of a bot check. A class on the element itself may only bind an unseen one
 * to a form's button, and one on a whole page or form says nothing of its parts.
 * @type {(el: Element) => string}
 */
function widgetOf(el) {
  const parts = lineage(el).slice(matches(el, SUBMITS) ? 1 : 0, 6);
  const marks = parts
    .filter((part) => !matches(part, "html,body,main,form,dialog,:has(form,h1,[type=submit],[type=password])"))
    .flatMap((part) => [
      tagOf(part),
      attr(part, "id"),
      attr(part, "class"),
      tagOf(part) === "iframe" && attr(part, "title"),
    ]);
  return cut(marks.filter((mark) => mark && BOT_CHECK.test(mark)).join(" "), MAX_TEXT);
}

/**
 * What the markup calls a control that has no words: its icon, as the common icon sets name theirs, and its handler.
 * @param {Element} el
 */
function iconAndHandler(el) {
  const names = [el, ...queryAll(el, "*")]
    .slice(0, 6)
    .flatMap((part) => [
      ...[...(attr(part, "class") ?? "").matchAll(ICON_CLASS)].map((found) => found[1]),
      attr(part, "data-icon"),
      attr(part, "data-testid")?.match(/^(\w+)Icon$/)?.[1],
      tagOf(part) === "use" && (attr(part, "href") ?? attr(part, "xlink:href"))?.split("#")[1],
    ]);
  const handler = HANDLERS.map((name) => attr(el, name)).find(Boolean) ?? "";
  return { icon: cut(names.filter(Boolean).join(" "), MAX_TEXT), handler: cut(handler.split("(")[0] ?? "", MAX_TEXT) };
}

/**
 * A filter's list has its "All" among the first options.
 * @param {Element} el
 */
function offersAll(el) {
  const list = closest(el, "select,[role=listbox]");
  const first = list ? [...queryAll(list, "option,[role=option]")].slice(0, 3) : [];
  return first.some((option) => ALL_OPTION.test(textOf(option) ?? ""));
}

/** @type {(el: Element, withForm: boolean) => object} */
function controlOf(el, withForm) {
  const brief = briefly(el);
  const form = matches(el, "input,button,select,textarea") ? /** @type {HTMLInputElement} */ (el).form : null;
  const text = brief.field || el === document.body || el === document.documentElement ? "" : visibleText(el);
  const href = el instanceof HTMLAnchorElement && attr(el, "href");
  const boxes = /** @type {HTMLInputElement[]} */ (
    brief.field ? [...queryAll(lineage(el).slice(0, 3).pop() ?? el, "input[maxlength='1']")] : []
  );
  const leadsAway = Boolean(href) && !/^\s*(#?$|javascript:)/i.test(href || "") && brief.role === "link";
  const holdsValue = Boolean(brief.field) || /^(checkbox|radio|switch|combobox)$/.test(brief.role);
  // A name that is only guessed from the markup is no word of the control.
  const isWordless = !/\p{L}/u.test(text) && !/\p{L}/u.test(accessibleName(el, brief.role));
  return {
    ...brief,
    ...regionOf(el, Boolean(brief.field)),
    ...(brief.role && !holdsValue && isWordless ? iconAndHandler(el) : {}),
    text: text === brief.name ? "" : cut(text, MAX_TEXT),
    boxes: boxes.includes(/** @type {HTMLInputElement} */ (el)) ? boxes.length : 0,
    leads_away: leadsAway,
    href: leadsAway ? URL.parse(/** @type {HTMLAnchorElement} */ (el).href.slice(0, MAX_ADDRESS))?.href : undefined,
    key: holdsValue ? cut(attr(el, "name") ?? "", MAX_TEXT) : "",
    expands: expands(el),
    offers_all: offersAll(el),
    next_button: holdsValue ? buttonAfter(el) : "",
    in_form: form !== null,
    in_get_form: form !== null && attr(form, "method")?.toLowerCase() === "get",
    submits: Boolean(form) && matches(el, SUBMITS),
    in_search: closest(el, "search,[role=search]") !== undefined,
    widget: widgetOf(el),
    form: form && withForm ? formOf(form) : undefined,
  };
}

/**
 * The element that answers when `el` is pressed.
 * @param {Element} el
 */
function activationTarget(el) {
  const nearest = lineage(el).find((one) => controlRole(one) || one instanceof HTMLLabelElement) ?? el;
  return (nearest instanceof HTMLLabelElement && nearest.control) || nearest;
}

/**
 * Text that is slotted into a shadow root counts as its host's, but a press on it reaches what stands around the slot.
 * @type {(x: number, y: number) => Element | null}
 */
function pressedAt(x, y) {
  let hit = elementAt(x, y);
  for (let root; hit && (root = shadowOf(hit));) {
    const inner = root.elementsFromPoint(x, y).find((el) => rootOf(el) === root);
    if (!inner) break;
    hit = inner;
  }
  return hit;
}

/**
 * Looks at the element `id`, or else at a point, or else at the focus or the holder of an access key. `inside` names
 * the frame to ask next.
 * @param {Args["inputFacts"]} args
 */
export function inputFacts({ id, x, y, key, drop, form, round }) {
  notePasswords();
  if (!id && x === undefined) resumeEdit();
  const keyed = key ? queryEverywhere(`[accesskey="${CSS.escape(key)}" i]`)[0] : undefined;
  const atPoint = x !== undefined && y !== undefined;
  const hit = id ? elementOf(id) : ((atPoint ? pressedAt(x, y) : (keyed ?? focused())) ?? document.documentElement);
  if (!id) noteHostCandidatesAround(hit);
  if (!id && (matches(hit, "iframe,frame") || (hit instanceof HTMLObjectElement && hit.contentWindow)))
    return { inside: labelOf(identify(hit, "frame")), control: { widget: widgetOf(hit) } };

  const isFocus = !id && !atPoint && !keyed;
  const el = isFocus || fieldOf(hit) ? hit : (drop && innerField(hit)) || activationTarget(hit);
  if (shown.round !== round) shown = { round, elements: new WeakSet() };
  for (const one of boxGroup(el)) shown.elements.add(one);
  const isPage = (el === document.body || el === document.documentElement) && !isEditingHost(el);
  return {
    label: isPage ? undefined : labelOf(identify(el, controlRole(el) || "element")),
    control: controlOf(el, form),
    origin: self.origin,
    value: el instanceof HTMLInputElement && !isSecret(el) ? el.value.slice(0, 200) : "",
  };
}

/**
 * Whether text is about to enter a guarded field that the policy was not shown, as when a key moves the focus there.
 * @param {Element | null} el
 */
export const isUncheckedField = (el) =>
  el !== null &&
  !shown.elements.has(el) &&
  (isSecret(el) || /password|one-time-code|cc-/i.test(attr(el, "autocomplete") ?? ""));

/**
 * Reaches a field, and gathers what the policy needs to know of it.
 * @param {Args["readyField"]} args
 */
export function readyField(args) {
  const point = reachField(args);
  endCall();
  return [point, inputFacts({ ...args, drop: false })];
}
