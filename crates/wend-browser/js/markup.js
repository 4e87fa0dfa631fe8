// The visible content as plain HTML, for conversion to Markdown.
import { attr, closest, isRendered, matches, query, tagOf, tidy } from "./dom.js";
import { layOut } from "./grid.js";
import { elementOf } from "./registry.js";
import { isSecret } from "./secrets.js";
import { valueOf } from "./state.js";
import { queryEverywhere } from "./document-scan.js";
import { wholeTables } from "./table-list.js";
import { holdsData, isRecord, tableOf } from "./tables.js";
import { gapAfter, traverse } from "./traverse.js";
/** @import { Row } from "./grid.js" */
/** @import { LayoutNode } from "./layout-node.js" */
/** @import { Table } from "./tables.js" */

const KEPT_TAGS = /^(h[1-6]|p|ul|ol|li|pre|code|blockquote|strong|b|em|i|hr|br)$/;
const BLOCK_TAGS = /<\/?(?:div|h[1-6]|p|ul|ol|li|pre|blockquote|hr|br|table|thead|tbody|tr|th|td)>/g;
const AROUND_CONTENT = "nav,aside,body > header,body > footer,[role=navigation],[role=banner],[role=contentinfo]";

/** @param {string} text */
const escaped = (text) => text.replace(/[&<>"]/g, (c) => `&#${c.charCodeAt(0)};`);

/** @type {(headers: string[], body: string[][]) => string} */
function tableOfTexts(headers, body) {
  const width = body.reduce((most, texts) => Math.max(most, texts.length), headers.length);
  /** @type {(tag: string, texts: string[]) => string} */
  const line = (tag, texts) =>
    `<tr>${Array.from({ length: width }, (_, at) => `<${tag}>${texts[at] ?? ""}</${tag}>`).join("")}</tr>`;
  return `<table><thead>${line("th", headers)}</thead><tbody>${body.map((texts) => line("td", texts)).join("")}</tbody></table>`;
}

/** A table that the walk is inside. It takes in the content of each cell, and gives it back column by column. */
class TableMarkup {
  /** @param {Table} table */
  constructor(table) {
    this.table = table;
    this.rows = layOut([...table.rows, ...table.foot], table.fullest);
    /** @type {Map<Element | undefined, string>} */
    this.contents = new Map([...table.head, ...this.rows].flatMap(({ cells }) => cells.map((cell) => [cell, ""])));
  }

  toString() {
    const whole = wholeTables.get(this.table.parts[0]);
    const records = this.rows.filter((row) => isRecord(this.table, row));
    const isAllDrawn = (/** @type {string[][]} */ rows) =>
      rows.length <= records.length && rows.every((cells) => cells.length <= records[0].cells.filter(Boolean).length);
    if (!whole || isAllDrawn(whole.rows)) return this.drawn();
    const foot = this.rows.filter(({ el }) => this.table.foot.includes(el));
    const footTexts = foot.map(({ cells }) => cells.map((cell) => this.contents.get(cell) ?? ""));
    const body = whole.rows.map((cells) => cells.map(escaped));
    const isFootWhole = footTexts.every((texts) => texts.length === whole.headers.length);
    return tableOfTexts(whole.headers.map(escaped), isFootWhole ? [...body, ...footTexts] : body);
  }

  /** The rows that the walk has met, with their links and emphasis. */
  drawn() {
    const { table, contents } = this;
    const isDivided = (/** @type {Row} */ { cells }) => new Set(cells).size > 1;
    const textsOf = (/** @type {Row} */ row) =>
      row.cells.slice(0, isDivided(row) ? undefined : 1).map((cell) => contents.get(cell) ?? "");
    const hasContent = (/** @type {string} */ html) => /\S/.test(html.replace(/<[^>]*>/g, ""));
    const body = this.rows.filter((row) => isRecord(table, row) || textsOf(row).some(hasContent)).map(textsOf);
    // The walk has left out what cannot be seen.
    const headers = table.headers.map((header, at) =>
      table.head.some(({ cells }) => hasContent(contents.get(cells[at]) ?? "")) ? escaped(header) : "",
    );
    const titles = table.head.some(isDivided) ? table.head.filter((row) => !isDivided(row)) : [];
    return titles.map((row) => `<div>${textsOf(row)[0]}</div>`).join("") + tableOfTexts(headers, body);
  }
}

/**
 * The table that begins at `el`, unless it has no headers and only arranges other content.
 * @param {Element} el
 */
function tableMarkup(el) {
  if (!holdsData(el)) return undefined;
  const table = tableOf(el);
  const isArrangement = table.fullest.length < 2 || query(el, "h1,h2,h3,h4,pre,ul,ol,form,p + p") !== null;
  return table.head.length || !isArrangement ? new TableMarkup(table) : undefined;
}

/**
 * Where a link leads, or "" for any other element. With `asPath`, an address on the page's own site is only its path.
 * @type {(layout: LayoutNode, asPath: boolean) => string}
 */
function addressOf({ el, shown }, asPath) {
  if (!(el instanceof HTMLAnchorElement) || !shown || /^(#|javascript:|$)/.test(attr(el, "href") ?? "")) return "";
  const path = el.href.startsWith(`${location.origin}/`) ? el.href.slice(location.origin.length) : "";
  return asPath && path && !path.startsWith("//") && window === top ? path : el.href;
}

/**
 * A link on one line, with its white space outside it. One with no text takes its name, or else is left out.
 * @type {(layout: LayoutNode, address: string, content: string) => string}
 */
function linkOf(layout, address, content) {
  const { el, gap } = layout;
  const line = content.replace(BLOCK_TAGS, " ").replace(/\s+/g, " ");
  const hasText = /\S/.test(line.replace(/<[^>]*>/g, ""));
  const text = hasText ? line.trim() : escaped(tidy(attr(el, "aria-label") || attr(el, "title")));
  const link = text && `<a href="${escaped(address)}">${text}</a>`;
  return `${gap || line.startsWith(" ") ? " " : ""}${link}${gapAfter(layout) || line.endsWith(" ") ? " " : ""}`;
}

/**
 * The tags that stand for an element, or the white space around it.
 * @type {(layout: LayoutNode) => [open: string, close: string]}
 */
function tagsOf(layout) {
  const { tag, gap } = layout;
  if (tag === "pre") return ["<pre><code>", "</code></pre>"];
  const name = KEPT_TAGS.test(tag) ? tag : gap === "\n" ? "div" : "";
  const open = name ? `<${name}>` : gap;
  return [open, name && tag !== "br" && tag !== "hr" ? `</${name}>` : gapAfter(layout)];
}

/**
 * The content, flattened and without attributes. `whole` keeps what stands around the main content.
 * @param {Args["markup"]} args
 */
export function markup({ id, whole }) {
  const mains = queryEverywhere("main,[role=main]").filter(isRendered);
  const root = id ? elementOf(id) : mains.length === 1 && !whole ? mains[0] : document.documentElement;
  let html = "";
  /** @type {string[]} */
  const closers = [];
  /** @type {TableMarkup | undefined} */
  let table;
  let beforeCell = "";
  /** @type {{ el: Element, address: string, before: string }[]} */
  const links = [];
  const endTable = () => {
    html += table ?? "";
    table = undefined;
  };
  traverse(root, null, {
    enter(layout) {
      const { el, tag } = layout;
      if (el !== root && !id && !whole && matches(el, AROUND_CONTENT)) return false;
      const value = layout.shown && matches(el, "input,textarea,select") && !isSecret(el) ? valueOf(el) : undefined;
      if (value) html += ` ${escaped(value)} `;
      if (tag === "select") return false;
      if (tag === "img" && layout.shown) html += ` ${escaped(attr(el, "alt") ?? "")} `;
      if (!table && (tagOf(el) === "table" || attr(el, "role"))) table = tableMarkup(el);
      const isCell = table?.contents.has(el);
      if (isCell) [beforeCell, html] = [html, ""];
      const address = isCell || tag !== "a" || closest(el, "pre") ? "" : addressOf(layout, !whole);
      if (address) {
        links.push({ el, address, before: html });
        html = "";
      }
      const [open, close] = isCell || address || (table && tag === "tr") ? ["", ""] : tagsOf(layout);
      html += open;
      closers.push(close);
      return true;
    },
    leave(layout) {
      const { el } = layout;
      html += closers.pop();
      const link = links.at(-1)?.el === el ? links.pop() : undefined;
      if (link) html = link.before + linkOf(layout, link.address, html);
      if (table?.contents.has(el)) {
        table.contents.set(el, html);
        html = beforeCell;
      } else if (el === table?.table.parts.at(-1)) endTable();
    },
    text: (text) => void (html += escaped(text)),
  });
  endTable();
  wholeTables.clear();
  return html;
}
