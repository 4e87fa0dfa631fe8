// The messages that a page shows: alerts, toasts, and the errors of its fields. Whether one tells of an error is
// decided in wend-core. A document reports its messages whenever they change, from its first input on.
import { onTouch } from "./changes.js";
import { attr, closest, cut, encloses, endCall, isVisible, lineage, matches, query, queryAll } from "./dom.js";
import { fold, parentOf, perElement, referenced, textOf, tidy } from "./dom.js";
import { nameOf } from "./names.js";
import { controlRole } from "./roles.js";
import { allRoots, queryEverywhere } from "./document-scan.js";
import { visibleText } from "./traverse.js";

/**
 * @typedef {object} Message
 * @property {string} text
 * @property {"notice" | "field" | "text" | "passwordForm"} place
 * @property {"invalid" | "error" | "danger" | "success" | "info" | "plain"} style
 * @property {boolean} [isOfEmptyField]
 * @property {boolean} isNew
 */

const withClass = (/** @type {string} */ words) => words.replace(/[\w-]+/g, "[class*=$& i]");
const LIVE = "[role=alert],[role=status],[aria-live=polite],[aria-live=assertive],output";
const NOTICE = `${LIVE},${withClass("alert,toast,snackbar,notification,notice,flash,message,errornote")}`;
const INVALID_FIELD = ":is(input,select,textarea,[role]):is([aria-invalid=true],.is-invalid)";
const PASSWORD_FIELD = "input[type=password]";
const MAY_BE_MESSAGE = `${NOTICE},${withClass("error,invalid,danger,negative,success")},[id*=error i],${INVALID_FIELD},${PASSWORD_FIELD}`;
const NO_MESSAGE = "html,body,main,form,a,button,input,select,textarea,:has(input:not([type=hidden]),select,textarea)";
/** What stands in these is some record's data, or a control's name. */
const HOLDS_DATA = "a,button,nav,pre,code,option,[role=log],[role=option],[role=tab],[role=menuitem],[contenteditable]";
/** A mark of some record's state, such as "Failed" beside a build. */
const BADGE = "[class*=badge i],[class*=chip i],[class~=tag],[class~=label]:not(label)";
const DATA_CELL = "td,[role=gridcell],[role=cell]";
/** Ordinary text is worth a look only if it has one of these words. */
const MAY_BE_ERROR = /error|fehler|erreur|could|fail|unable|not s|not c|wrong/i;
const [MAX_CANDIDATES, MAX_MESSAGES, MAX_LENGTH, MAX_PARAGRAPHS] = [300, 20, 600, 60];
/** Changes that come close together are reported as one. */
const REPORT_DELAY = 50;

/**
 * The elements that are messages, or will be once they show.
 * @type {Set<Element>}
 */
const candidates = new Set();
/**
 * The elements that have changed since the last report. It is undefined until the first.
 * @type {Set<Element> | undefined}
 */
let unexamined;
/** @type {WeakSet<Document | ShadowRoot>} */
let searchedRoots = new WeakSet();
/**
 * What the last report held.
 * @type {Map<Element, string>}
 */
let reported = new Map();
let reportTimer = 0;

/** @param {Element | undefined | null} el */
function addCandidate(el) {
  if (!el) return;
  // A list whose every row has such a class must not crowd out what comes later.
  if (candidates.size >= MAX_CANDIDATES) candidates.delete([...candidates][MAX_CANDIDATES / 2]);
  candidates.add(el);
}

/** @param {Element} el */
const isShortError = (el) => textOf(el).length < MAX_LENGTH && MAY_BE_ERROR.test(textOf(el));

/** @param {Element | Document | ShadowRoot} root */
function addCandidatesIn(root) {
  const all = (/** @type {string} */ selector) => [
    ...(root instanceof Element ? queryAll(root, selector) : root.querySelectorAll(selector)),
  ];
  const found = all(MAY_BE_MESSAGE);
  for (const el of [...found.slice(0, MAX_CANDIDATES / 2), ...found.slice(-MAX_CANDIDATES / 4)]) addCandidate(el);
  for (const el of all("h1,h2,h3,p").slice(0, MAX_PARAGRAPHS).filter(isShortError)) addCandidate(el);
}

/**
 * The rows that a grid has just drawn share their ancestors, and the selector is slow.
 * @type {(el: Element) => Element | null}
 */
const messageAround = perElement((el) => {
  const parent = parentOf(el);
  return matches(el, MAY_BE_MESSAGE) ? el : parent && messageAround(parent);
});

/** Looks through each root once, and from then on only where the page has changed. */
function gatherCandidates() {
  for (const root of allRoots().filter((root) => !searchedRoots.has(root))) {
    searchedRoots.add(root);
    addCandidatesIn(root);
    if (root === document && document.body && !query(document.body, "h1,h2,h3,p") && isShortError(document.body))
      addCandidate(document.body);
  }
  for (const el of unexamined ?? []) {
    if (!el.isConnected) continue;
    addCandidate(messageAround(el));
    if (isShortError(el) && !query(el, "h1,h2,h3,p,div")) addCandidate(el);
    addCandidatesIn(el);
  }
  for (const el of candidates) if (!el.isConnected) candidates.delete(el);
}

/** @type {(el: Element) => Message["style"]} */
function styleOf(el) {
  const namesOf = (/** @type {Element} */ one) =>
    ["class", "id", "data-type", "data-variant"].map((name) => attr(one, name) ?? "").join(" ");
  const inner = query(el, withClass("error,danger,negative,success"));
  const isWhole = inner && (matches(inner, "svg,i,[class*=icon i]") || tidy(textOf(inner)) === tidy(textOf(el)));
  // A class such as `aria-invalid:ring-red` holds only in some state, and `no-error` says the opposite.
  const names = `${namesOf(el)} ${isWhole ? namesOf(inner) : ""}`.replace(/\S*:\S*|\S*(no-|free|boundary)\S*/gi, "");
  if (/success|positive/i.test(names)) return "success";
  if (/error|invalid/i.test(names)) return "error";
  if (/danger|negative|destructive/i.test(names)) return "danger";
  return /info/i.test(names) ? "info" : "plain";
}

/** @param {Element} field */
function markOfField(field) {
  const name = nameOf(field, controlRole(field)).replace(/[:* ]+$/, "") || "A field";
  const notes = [...referenced(field, "aria-errormessage"), ...referenced(field, "aria-describedby")];
  const errors = notes.filter((el) => isVisible(el) && (styleOf(el) !== "plain" || notes.length === 1));
  const text = errors.map((el) => visibleText(el)).join(" ");
  return { text: !text ? `${name} is marked as invalid` : text.includes(name) ? text : `${name}: ${text}`, errors };
}

/** @param {Element} field */
function signInButton(field) {
  const form = closest(field, "form,dialog,[role=dialog]") ?? document.documentElement;
  if ([...queryAll(form, PASSWORD_FIELD)].filter(isVisible).length > 1) return "";
  const buttons = [...queryAll(form, "button,input[type=submit]")].filter(isVisible).slice(0, 5);
  return buttons.map((button) => nameOf(button, "button")).join(", ");
}

/** @param {Element | null | undefined} field */
const isEmptyField = (field) => Boolean(field && "value" in field && field.value === "");

/** @param {Element} el */
function fieldBeside(el) {
  const groups = lineage(el, 3).filter((up) => !matches(up, "form,body,html"));
  return groups.map((group) => query(group, "input:not([type=hidden]),select,textarea")).find(Boolean);
}

/** @type {(el: Element) => Message["place"]} */
function placeOfMessage(el) {
  if (fieldBeside(el) && styleOf(el) !== "success" && !matches(el, withClass("alert,toast,snackbar,notification")))
    return styleOf(el) === "plain" && matches(el, LIVE) ? "notice" : "field";
  return matches(el, NOTICE) ? "notice" : "text";
}

/** @param {Element} el */
function isProse(el) {
  const isBareBody = el === document.body && !query(el, "input,select,textarea");
  if ((matches(el, NO_MESSAGE) && !isBareBody) || textOf(el).trim().length > MAX_LENGTH) return false;
  const cell = closest(el, DATA_CELL);
  return (
    !closest(el, HOLDS_DATA) &&
    !matches(el, BADGE) &&
    (!cell || matches(el, LIVE) || query(cell, "input,select,textarea") !== null)
  );
}

/** @returns {Map<Element, Omit<Message, "isNew">>} */
function findMessages() {
  gatherCandidates();
  const shown = [...candidates].filter(isVisible);
  /** @type {Map<Element, Omit<Message, "isNew">>} */
  const found = new Map();
  /** @type {Element[]} */
  const quoted = [];
  for (const field of shown) {
    if (matches(field, INVALID_FIELD)) {
      const { text, errors } = markOfField(field);
      found.set(field, { text, place: "field", style: "invalid", isOfEmptyField: isEmptyField(field) });
      quoted.push(...errors);
    } else if (matches(field, PASSWORD_FIELD)) {
      found.set(field, { text: signInButton(field), place: "passwordForm", style: "plain" });
    }
  }
  const prose = shown.filter((el) => isProse(el) && !quoted.some((own) => encloses(own, el) || encloses(el, own)));
  // A plain element around styled ones is only their container, as the region of a page's toasts is.
  const styled = prose.filter((el) => styleOf(el) !== "plain");
  const own = prose.filter((el) => styled.includes(el) || !styled.some((inner) => encloses(el, inner)));
  const outermost = own.filter((el) => !own.some((outer) => outer !== el && encloses(outer, el)));
  const messages = outermost.map((el) => {
    const isInNotice =
      placeOfMessage(el) === "text" && prose.some((outer) => matches(outer, NOTICE) && encloses(outer, el));
    const text = visibleText(el, null, (inner) => matches(inner, "button,[aria-hidden=true]"));
    const place = isInNotice ? "notice" : placeOfMessage(el);
    const isOfEmptyField = place === "field" && isEmptyField(fieldBeside(el));
    return /** @type {const} */ ([el, { text, place, style: styleOf(el), isOfEmptyField }]);
  });
  return new Map([...messages, ...found].filter(([, { text }]) => text).slice(0, MAX_MESSAGES));
}

/** @returns {Message[]} */
export const messagesOnPage = () =>
  [...findMessages().values()].map((message) => ({ ...message, text: cut(message.text, 300), isNew: false }));

/** @param {boolean} isStanding */
function sendMessages(isStanding) {
  clearTimeout(reportTimer);
  reportTimer = 0;
  const found = findMessages();
  const rewritten = [...(unexamined ?? [])];
  const messages = [...found].map(([el, message]) => {
    const isWrittenAgain = message.place === "notice" && rewritten.some((inner) => encloses(el, inner));
    return { ...message, text: cut(message.text, 300), isNew: reported.get(el) !== message.text || isWrittenAgain };
  });
  const hasChanged = found.size !== reported.size || messages.some(({ isNew }) => isNew);
  if (!unexamined) watchMessages();
  [unexamined, reported] = [new Set(), new Map([...found].map(([el, { text }]) => [el, text]))];
  if (hasChanged) wendReport(JSON.stringify({ kind: "messages", messages, isStanding }).toWellFormed());
}

function scheduleReport() {
  reportTimer ||= setTimeout(() => {
    sendMessages(false);
    endCall();
  }, REPORT_DELAY);
}

function watchMessages() {
  onTouch((el) => {
    if (el && unexamined && unexamined.size < MAX_CANDIDATES) unexamined.add(el);
    else if (el) searchedRoots = new WeakSet();
    if (el || candidates.size) scheduleReport();
  });
  // A toast that fades in becomes visible with no change to the document.
  for (const type of ["transitionend", "animationend"])
    addEventListener(type, () => candidates.size && scheduleReport(), true);
}

/** Tells wend what has changed among the messages. */
export const reportMessages = () => sendMessages(false);

/** Reports the messages, but only if something may have changed in a document that has had input. */
export const flushMessages = () => void (reportTimer && sendMessages(false));

/** Tells wend of the messages that are there before input comes. */
export const reportStandingMessages = () => void ((!unexamined || reportTimer) && sendMessages(true));

const HOLDS_VALUE =
  "textarea,select,[contenteditable]:not([contenteditable=false]),input:not([type=submit],[type=button],[type=reset])";
const LABELS = ["aria-label", "placeholder", "title", "alt"];

/**
 * The page's own words, without what its fields hold. Text that was typed there is no news from the site.
 * @param {Args["prose"]} args
 */
export function prose({ withLabels }) {
  const root = document.documentElement;
  const labelled = withLabels ? queryEverywhere(LABELS.map((name) => `[${name}]`).join()).filter(isVisible) : [];
  const labels = new Set(labelled.flatMap((el) => LABELS.map((name) => attr(el, name) ?? "")));
  return {
    text: root ? visibleText(root, null, (el) => matches(el, HOLDS_VALUE)) : "",
    labels: [...labels].join("\n"),
  };
}

/**
 * The lines of ordinary text that hold `text`. Headings, links and menus are left out.
 * @param {Args["linesWith"]} args
 */
export function linesWith({ text }) {
  const wanted = fold(text);
  const holds = (/** @type {Element} */ el) => textOf(el).length < MAX_LENGTH && fold(textOf(el)).includes(wanted);
  const blocks = queryEverywhere("p,div,li,dd,span,output,strong").filter(holds).slice(0, MAX_CANDIDATES);
  const isLine = (/** @type {Element} */ el) =>
    isVisible(el) && !closest(el, `${HOLDS_DATA},h1,h2,h3,h4,header`) && ![...queryAll(el, "*")].some(holds);
  return blocks.filter(isLine).map((el) => visibleText(el));
}
