// What the page says around a table about how much of it there is: counts, a pager, and signs of loading or failure.
import { addressOf } from "./addresses.js";
import { attr, boxOf, closest, cut, fold, isSliver, isVisible, lineage, matches, nextElement } from "./dom.js";
import { overlaps, parentOf, previousElement, query, queryAll, tagOf, textOf, tidy } from "./dom.js";
import { ROW } from "./grid.js";
import { nameOf } from "./names.js";
import { elementOf } from "./registry.js";
import { isDisabled } from "./state.js";
import { HEADING, tableIn, titlesOf } from "./tables.js";
import { gapAfter, traverse } from "./traverse.js";
/** @import { Table } from "./tables.js" */

/**
 * A line of text, or the name of a control. It is `adjacent` if no prose stands between it and the table.
 * @typedef {{ text: string, el: Element, isControl: boolean, adjacent: boolean }} Phrase
 */

const PAGER = "[class*=pagin i],[class*=pager i],[class*=paging i],[aria-label*=pagin i],nav[aria-label*=page i]";
const PAGER_CONTROL = "a[href],a[onclick],button,input[type=submit],input[type=button],[role=button],[role=link]";
const SITE_FURNITURE = "aside,body > header,[role=banner],[role=complementary],[role=contentinfo]";
const SPINNER = "[role=progressbar]:not([aria-valuenow]),[class*=spinner],[class*=spinning],[class*=loading-mask]";
const [MAX_LEVELS_AROUND, MAX_SIBLINGS_AROUND, MAX_TEXT_AROUND, MIN_PROSE] = [10, 40, 4000, 100];

const NUMBER = String.raw`(\d{1,3}(?:[,.'’\u202f]\d{3})+|\d+)`;
const OF = "(?:of|out of|/|von|de|sur|van|di|av|af|z|из)";
const RANGE = new RegExp(
  String.raw`^\D{0,30}${NUMBER} ?(?:[-–—]|to|bis|à|a|tot) ?${NUMBER} (?:\p{L}+ )?${OF} ${NUMBER}`,
  "u",
);
const PAGE_OF = new RegExp(String.raw`(?:^|\s)(?:page|seite|página|pagina) ${NUMBER} ?${OF} ?${NUMBER}`);
const SHOWN_OF = new RegExp(
  String.raw`^(?:(?:showing|displaying|loaded) ${NUMBER} (?:\p{L}+ )?of ${NUMBER}|${NUMBER} of ${NUMBER} (\p{L}+)(?: shown| loaded)?\.?$)`,
  "u",
);
const COUNTED = new RegExp(
  String.raw`^(?:(?:showing|found|total|total of|there are):? )?${NUMBER} (?:matching |total )?(\p{L}+)(?: found| total| in total| in all)?(?: (?:for|matching) .*)?\.?$`,
  "u",
);
const COUNTED_IN_PAGER = new RegExp(String.raw`(?:^|\s)${NUMBER} (\p{L}+)$`, "u");
const TOTAL = new RegExp(String.raw`^(?:total( \p{L}+)?:? ${NUMBER}|(\p{L}+) \(${NUMBER}\))$`, "u");
const ROW_NOUNS = /^(items?|results?|rows?|records?|entry|entries|matches|hits)$/;
const NEXT_NAME =
  /^((go to )?(the )?next( page| \d+| results)?|older( \p{L}+)?|(show|load|view|see) (\d+ )?more( \p{L}+)?|more( results| rows| items)?|weiter|nächste( seite)?|suivante?|siguiente|volgende|próxim[ao]|successiv[ao]|далее|下一页|次へ)$/u;
const BACK_NAME =
  /^((go to )?(the )?prev(ious)?( page)?|newer( \p{L}+)?|zurück|vorherige( seite)?|précédente?|anterior|vorige|назад|上一页|前へ|)$/u;
const BACK_ARROWS = /[‹«<←❮⟨◀◄]+/g;
const ARROWS = /[›»>→❯⟩▶►]+/g;
const LOADING = /^(still )?(loading|fetching|please wait)\b[^.]{0,30}\.*$|^(processing|searching|updating)\.\.\.$/;
const FAILURE =
  /\b(error|failed|failure|unavailable|unable|could ?n[o']t|cannot|went wrong|try again|timed out|expired|denied)\b/;

/** @param {string} digits */
const numberOf = (digits) => Number(digits.replace(/\D/g, ""));

/**
 * The elements on one side of a table that can speak of it, nearest first. What lies beyond another table, or under a
 * later heading, speaks of something else.
 * @type {(start: Element, step: typeof nextElement) => Element[]}
 */
function elementsBeside(start, step) {
  /** @type {Element[]} */
  const found = [];
  const hasHeading = (/** @type {Element} */ el) => matches(el, HEADING) || query(el, HEADING) !== null;
  for (const level of lineage(start, MAX_LEVELS_AROUND)) {
    if (matches(level, "body,main,dialog,[role=main],[role=dialog],td")) break;
    const inner = found.length;
    for (let el = step(level), left = MAX_SIBLINGS_AROUND; el && left > 0; el = step(el), left--) {
      if (!isVisible(el) || matches(el, SITE_FURNITURE)) continue;
      if (step === nextElement && (tableIn(el) || hasHeading(el))) return found;
      if (tableIn(el)) return found.slice(0, Math.max(inner, found.findIndex(hasHeading) + 1));
      found.push(el);
    }
  }
  return found;
}

/**
 * Adds what `root` says, outside any rows, to `phrases`.
 * @type {(root: Element, phrases: Phrase[]) => void}
 */
function addPhrases(root, phrases) {
  let [run, holder] = ["", root];
  /** @type {(text: string, el: Element, isControl: boolean) => void} */
  const add = (text, el, isControl) => {
    const last = phrases.at(-1);
    const adjacent = !last || (last.adjacent && last.text.length < MIN_PROSE);
    if (text) phrases.push({ text, el, isControl, adjacent });
  };
  const flush = () => {
    add(tidy(run.replace(/(\d)[\u00a0\u202f](\d{3})/g, "$1,$2")), holder, false);
    run = "";
  };
  const gap = (/** @type {string} */ text) => (text === "\n" ? flush() : void (run += text));
  traverse(root, null, {
    enter(layout) {
      const { el } = layout;
      if (el !== root && matches(el, `${ROW},select,label`)) return false;
      if (!matches(el, PAGER_CONTROL)) return gap(layout.gap) ?? true;
      flush();
      if (layout.shown) add(nameOf(el, "button"), el, true);
      return false;
    },
    leave: (layout) => gap(gapAfter(layout)),
    text(text, _, { el }) {
      if (!/\S/.test(run)) holder = el;
      run += text;
    },
  });
  flush();
}

/**
 * What is said in and around a table, apart from its records. `messages` are rows of it that hold no record.
 * @type {(table: Table, messages: Element[]) => { phrases: Phrase[], around: Element[] }}
 */
function phrasesAround({ parts, rows, foot }, messages) {
  const [first, last] = [parts[0], parts[parts.length - 1]];
  // A list of cards has no element of its own, and goes by its first and its last.
  const frame = rows[0] === first ? [] : [first];
  const own = tagOf(first) === "table" ? [...queryAll(first, ":scope > caption"), ...foot] : frame;
  const sides = [[...own, ...messages], elementsBeside(last, nextElement), elementsBeside(first, previousElement)];
  const phrases = sides.flatMap((side) => {
    /** @type {Phrase[]} */
    const said = [];
    for (const el of side) {
      if (el === first || textOf(el).length < MAX_TEXT_AROUND) addPhrases(el, said);
      else said.push({ text: "…", el, isControl: false, adjacent: false });
    }
    return said;
  });
  // A count is often bare text beside the table.
  for (const node of parentOf(first)?.childNodes ?? []) {
    const text = node instanceof Text ? tidy(node.data) : "";
    if (text) phrases.push({ text, el: parentOf(first) ?? first, isControl: false, adjacent: false });
  }
  return { phrases, around: sides.flat() };
}

/**
 * How many rows the text says that there are. A count is `exact` where it can be of nothing but rows.
 * @type {(lines: Phrase[], titles: string[]) => { rows: number, text: string, exact: boolean } | undefined}
 */
function declaredCount(lines, titles) {
  const titleWords = titles.flatMap((title) => fold(title).split(" "));
  const isRowNoun = (/** @type {string} */ noun) =>
    ROW_NOUNS.test(noun) || titleWords.some((word) => word.length > 2 && [word, word + "s"].includes(noun));
  /** @type {(text: string, isInPager: boolean) => string | undefined} */
  const looseCount = (text, isInPager) => {
    const [, number, noun] = COUNTED.exec(text) ?? (isInPager ? COUNTED_IN_PAGER.exec(text) : null) ?? [];
    if (number) return isRowNoun(noun) || (isInPager && /(?<!page)s$/.test(noun)) ? number : undefined;
    const [, totalOf, total, title, inBrackets] = TOTAL.exec(text) ?? [];
    const named = totalOf?.trim() ?? title;
    return (named ? isRowNoun(named) : isInPager) ? (total ?? inBrackets) : undefined;
  };
  const counts = lines.flatMap(({ text, el }) =>
    fold(text)
      .split(/ [·•|] /)
      .flatMap((part) => {
        const shown = SHOWN_OF.exec(part);
        const exact = RANGE.exec(part)?.[3] ?? shown?.[2] ?? (shown && isRowNoun(shown[5]) ? shown[4] : undefined);
        const digits = exact ?? looseCount(part, closest(el, PAGER) !== undefined);
        return digits ? [{ rows: numberOf(digits), text: cut(text, 80), exact: exact !== undefined }] : [];
      }),
  );
  return counts.find((count) => count.exact) ?? counts.sort((a, b) => a.rows - b.rows)[0];
}

/**
 * Many pagers only make a link look disabled.
 * @param {Element} el
 */
const looksDisabled = (el) =>
  isDisabled(el) ||
  getComputedStyle(el).pointerEvents === "none" ||
  lineage(el, 2).some((one) => /(^|[\s_-])disabled(\s|$)/.test(attr(one, "class") ?? "") || matches(one, "[disabled]"));

/**
 * The number of the current page, in a pager that lists numbers, and the control for the page after it.
 * @param {Phrase[]} phrases
 */
function numberedPager(phrases) {
  const numberIn = (/** @type {Phrase} */ { text }) => Number(/^(?:(?:go to|show) )?(?:page )?(\d+)$/i.exec(text)?.[1]);
  const isMarked = (/** @type {Phrase} */ { el }) =>
    lineage(el, 2).some((one) =>
      matches(one, "[aria-current]:not([aria-current=false]),[class*=active],[class*=current],[class*=selected]"),
    );
  const numbers = phrases.filter((phrase) => numberIn(phrase) > 0);
  const isInPager = (/** @type {Phrase} */ { el }) => closest(el, `${PAGER},nav`) !== undefined;
  const current =
    numbers.find((phrase) => isMarked(phrase) && isInPager(phrase)) ??
    numbers.find((phrase, at) => !phrase.isControl && numberIn(numbers[at + 1] ?? phrase) === numberIn(phrase) + 1);
  const next = current && numbers[numbers.indexOf(current) + 1];
  const isNext = next?.isControl && current && numberIn(next) === numberIn(current) + 1 && !looksDisabled(next.el);
  return { current: current && numberIn(current), next: isNext ? next : undefined };
}

/**
 * A control that brings more rows. It is `certain` unless it may as well lead to the next chapter or step.
 * @param {Phrase[]} phrases
 */
function nextControl(phrases) {
  const found = phrases.flatMap(({ text, el, isControl, adjacent }) => {
    if (!isControl || looksDisabled(el) || addressOf(el) === location.href) return [];
    const words = tidy(fold(text).replace(ARROWS, "").replace(/\.+$/, ""));
    const isInPager = closest(el, PAGER) !== undefined;
    const isMarked = matches(el, "[rel~=next]") || (isInPager && /next/i.test(attr(el, "class") ?? ""));
    if (words && !NEXT_NAME.test(words) && !isMarked) return [];
    const address = URL.parse(addressOf(el));
    const staysInList = address
      ? address.pathname === location.pathname || /(\/|page\W?)\d+(\/|\.\w+)?$/.test(address.pathname)
      : isInPager || !matches(el, "form[method=post i] :is(button:not([type=button]),[type=submit])");
    return [{ name: cut(text, 80), certain: adjacent && staysInList }];
  });
  return found.find((control) => control.certain) ?? found[0];
}

/**
 * The control that turns a table back by one page: its link to the page before, or else that page's number.
 * @param {Table} table
 */
export function controlBack(table) {
  const { phrases } = phrasesAround(table, []);
  const controls = phrases.filter(({ el, isControl }) => isControl && !looksDisabled(el));
  const isBack = (/** @type {Phrase} */ { text, el }) =>
    matches(el, "[rel~=prev]") || BACK_NAME.test(tidy(fold(text).replace(BACK_ARROWS, "")));
  const before = String(Number(numberedPager(phrases).current) - 1);
  return (controls.findLast(isBack) ?? controls.find(({ text }) => text === before))?.el;
}

/**
 * Whether the table is marked busy, or has a spinner or placeholders in the place of its rows.
 * @type {(table: Table, around: Element[]) => boolean}
 */
function looksBusy({ parts, rows }, around) {
  const BUSY = "[aria-busy=true]";
  const body = parts[parts.length - 1];
  const isShown = (/** @type {Element} */ el) => isVisible(el) && !isSliver(boxOf(el));
  const marked = [...queryAll(body, `:is(tbody,[role=rowgroup],${ROW})${BUSY}`)];
  if (closest(body, BUSY) || marked.some(isShown)) return true;
  if (rows.slice(-1).some((row) => [...queryAll(row, "[class*=skeleton i]")].some(isShown))) return true;
  const spinners = around.flatMap((el) => (matches(el, SPINNER) ? [el] : [...queryAll(el, SPINNER)]));
  const isInRecord = (/** @type {Element} */ el) => (closest(el, ROW)?.childElementCount ?? 0) > 1;
  return spinners.some((el) => isShown(el) && overlaps(boxOf(el), boxOf(body)) && !isInRecord(el));
}

/**
 * `messages` are the rows after the table's last record.
 * @type {(table: Table, messages: Element[], isEmpty: boolean) => object}
 */
export function statusOf(table, messages, isEmpty) {
  const { phrases, around } = phrasesAround(table, messages);
  const lines = phrases.filter((phrase) => !phrase.isControl);
  const [, page, pages] = lines.map(({ text }) => PAGE_OF.exec(fold(text))).find(Boolean) ?? [];
  const numbered = numberedPager(phrases);
  const says = (/** @type {Phrase} */ { text, el }) =>
    FAILURE.test(fold(text)) && (closest(el, "[role=alert],[class*=error],[class*=danger]") || closest(el, ROW));
  const isLoading = (/** @type {Phrase} */ { text, el, adjacent }) =>
    adjacent &&
    LOADING.test(fold(text)) &&
    !closest(el, HEADING) &&
    (isEmpty || /^\w+( more.*|.*\.\.\.)?$/.test(fold(text)));
  const hasMorePages = numberOf(page ?? "") < numberOf(pages ?? "");
  return {
    count: declaredCount(lines, titlesOf(table)),
    position: [page ?? numbered.current, lines.map(({ text }) => RANGE.exec(fold(text))?.[1]).find(Boolean)].join(" "),
    isLastPage: page !== undefined && !hasMorePages,
    laterPage: hasMorePages ? numberOf(page) + 1 : numbered.next && Number(numbered.current) + 1,
    next: nextControl(phrases),
    busy: looksBusy(table, around) || lines.some(isLoading),
    failure: isEmpty ? cut(lines.find(says)?.text ?? "", 200) || undefined : undefined,
  };
}

/**
 * What a control leads to, for one that turns a page or downloads a file.
 * @param {Args["describeLink"]} args
 */
export function describeLink({ id }) {
  const el = elementOf(id);
  const address = addressOf(el);
  return {
    address,
    leadsHere: address === location.href,
    fileName: attr(closest(el, "a[download]") ?? el, "download") ?? "",
    disabled: looksDisabled(el),
  };
}
