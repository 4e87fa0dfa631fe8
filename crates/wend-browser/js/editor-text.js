// The text of a rich-text or code editor, with its lines and its indentation.
import { attr, boxOf, matches, parentOf, queryAll, textOf } from "./dom.js";
import { Obstacle } from "./registry.js";
import { editorSurfaceOf, isEditingHost } from "./roles.js";
import { gapAfter, scrolls, traverse } from "./traverse.js";

const EDITOR_ORNAMENT =
  "[contenteditable] [aria-hidden=true],[contenteditable=false][class*=placeholder i],[data-slate-placeholder]," +
  "[class*=gutter],[class*=line-numbers]:not(pre,code),textarea";

/** @typedef {{ text: string, block: Element }} TextLine */

/**
 * The highlight of the current line is no line.
 * @param {Element} el
 */
const isEditorLine = (el) => /(^|[\s_-])(?<!current-|active-)line(\s|$)/.test(attr(el, "class") ?? "");

/** @param {Element} root */
function textLines(root) {
  /** @type {TextLine[]} */
  const lines = [];
  const blocks = [root];
  let [text, spacePending] = ["", false];
  const endLine = (evenIfEmpty = false) => {
    if (text || evenIfEmpty) lines.push({ text, block: blocks.findLast(isEditorLine) ?? blocks[blocks.length - 1] });
    [text, spacePending] = ["", false];
  };
  /** @type {number[]} */
  const linesBefore = [];
  traverse(root, null, {
    enter({ el, tag, gap, floats }) {
      // A caret or a highlight floats over the text, and may hold a space to give it a height.
      const isOverlay = floats && !/\S/.test(textOf(el)) && !matches(el, "[class*=line]");
      if (el !== root && (isOverlay || matches(el, EDITOR_ORNAMENT))) return false;
      if (gap === "\n") endLine(tag === "br");
      if (gap === "\n" && tag !== "br") {
        blocks.push(el);
        linesBefore.push(lines.length);
      }
      return true;
    },
    leave(layout) {
      if (gapAfter(layout) !== "\n" || layout.tag === "br") return;
      // Some editors draw an empty line as an empty block.
      const isEmpty = linesBefore.pop() === lines.length;
      endLine(isEmpty && isEditorLine(layout.el));
      blocks.pop();
    },
    text(part, _, { style, computed }) {
      if (!computed.visible) return;
      const mode = style.whiteSpaceCollapse;
      (mode === "collapse" ? [part] : part.split("\n")).forEach((piece, at) => {
        if (at) endLine(true);
        if (mode !== "collapse" && mode !== "preserve-breaks") return void (text += piece);
        piece.split(/[ \t\r\n]+/).forEach((word, position) => {
          spacePending ||= position > 0 && text !== "";
          if (word) [text, spacePending] = [text + (spacePending ? " " : "") + word, false];
        });
      });
    },
  });
  endLine();
  return lines;
}

/**
 * Whether a code editor has drawn only the lines in view, and left room for the others.
 * @type {(root: Element, lines: TextLine[]) => boolean}
 */
function isPartlyDrawn(root, lines) {
  const isGap = (/** @type {Element} */ el) => !el.firstChild && !textOf(el) && boxOf(el).height > 50;
  if (root instanceof HTMLElement && root.isContentEditable)
    return [...queryAll(root, ":scope > div:is([contenteditable=false],[class*=gap])")].some(isGap);
  if (!lines.length) return false;
  const [first, last] = [lines[0].block, lines[lines.length - 1].block];
  const panes = [...queryAll(root, "div")].filter((el) => scrolls(el, getComputedStyle(el), "y"));
  const heights = [boxOf(parentOf(first) ?? first).height, ...panes.map((pane) => pane.scrollHeight)];
  // An editor may let its last line scroll up to the top, which leaves one screen of room with nothing missing.
  const room = boxOf(last).bottom - boxOf(first).top + boxOf(root).height + 50;
  return heights.some((height) => height > room && height < 1e6);
}

/**
 * The editable element, or the surface on which a code editor draws its text, if `el` is an editor's field.
 * @param {Element} el
 */
export const editorOf = (el) =>
  el instanceof HTMLInputElement ? undefined : (editorSurfaceOf(el) ?? (isEditingHost(el) ? el : undefined));

/** @param {TextLine[]} lines */
function joined(lines) {
  const isPlaced = (/** @type {TextLine} */ { block }) => getComputedStyle(block).position === "absolute";
  if (lines.every(isPlaced)) lines.sort((a, b) => boxOf(a.block).top - boxOf(b.block).top);
  const text = lines.map((line) => line.text).join("\n");
  return text.replace(/[\u200b\ufeff]/g, "").replaceAll("\u00a0", " ");
}

/**
 * All of an editor's text.
 * @param {Element} root
 */
export function editorText(root) {
  const lines = textLines(root);
  const text = joined(lines);
  if (isPartlyDrawn(root, lines))
    throw new Obstacle("unreadable", { why: "The editor draws only the lines in view. Download its text instead" });
  return text;
}

/**
 * The lines that an editor has drawn, with an ellipsis if it has more.
 * @param {Element} root
 */
export function drawnText(root) {
  const lines = textLines(root);
  const text = joined(lines);
  return isPartlyDrawn(root, lines) ? text + "…" : text;
}
