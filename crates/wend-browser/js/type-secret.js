// Putting a secret into a field, and keeping it out of screenshots.
import { attr, encloses, focused, rootOf } from "./dom.js";
import { boxGroup, focusField } from "./fields.js";
import { elementOf } from "./registry.js";
import { givenSecret, isSecret } from "./secrets.js";
import { allRoots } from "./document-scan.js";

const MAX_MASKABLE = 200_000;
const MASK = "#888";

/**
 * Types from inside the document that was checked. A key press goes wherever the focus is by then, which another
 * site's frame can take.
 * @param {Args["typeSecret"]} args
 */
export function typeSecret({ id, text, append, keys }) {
  const boxes = boxGroup(elementOf(id));
  for (const box of boxes) givenSecret.add(box);
  const isCode = boxes.length > 1;
  focusField({ id, select: !append });
  (keys || isCode ? [...text] : [text]).forEach((part, at) => {
    if (isCode) focusField({ id, select: true, box: at });
    const field = isCode ? boxes[at] : elementOf(id);
    /** @param {string} type */
    const key = (type) =>
      field.dispatchEvent(new KeyboardEvent(type, { key: part, bubbles: true, cancelable: true, composed: true }));
    const isTaken = (keys || isCode) && !key("keydown");
    if (!isTaken && encloses(field, focused())) document.execCommand("insertText", false, part);
    if (keys || isCode) key("keyup");
  });
}

/** @type {(Text | HTMLInputElement)[]} */
let maskables = [];
/** @type {(() => void)[]} */
const unmaskers = [];

/** Every text and value that a screenshot could show. wend says which hold a secret, so that no page is told one. */
export function maskable() {
  maskables = [];
  for (const root of allRoots()) {
    maskables.push(
      .../** @type {NodeListOf<HTMLInputElement>} */ (root.querySelectorAll("input,textarea,[contenteditable]")),
    );
    const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    for (let text; maskables.length < MAX_MASKABLE && (text = /** @type {Text} */ (texts.nextNode()));)
      if (/\S/.test(text.data) && !text.parentElement?.matches?.("script,style")) maskables.push(text);
  }
  return maskables.map((node) => (node instanceof Text ? node.data : isSecret(node) ? "" : String(node.value ?? "")));
}

/**
 * Greys out those, and every field that is secret, until it is called again with none.
 * @param {Args["mask"]} args
 */
export function mask({ indices }) {
  for (const unmask of unmaskers.splice(0)) unmask();
  const chosen = new Set(indices);
  const nodes = maskables.filter((node, at) => chosen.has(at) || (node instanceof Element && isSecret(node)));
  maskables = [];
  if (!indices) return;
  const highlight = new Highlight();
  const sheet = new CSSStyleSheet();
  // Text in the mask's own colour would still show in the rounding of its edges.
  sheet.replaceSync(`::highlight(wend-mask) { color: transparent; background: ${MASK}; text-shadow: none }`);
  for (const node of nodes) {
    if (node instanceof Text) {
      const [range, root] = [new Range(), rootOf(node)];
      range.selectNodeContents(node);
      highlight.add(range);
      root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
      unmaskers.push(() => (root.adoptedStyleSheets = root.adoptedStyleSheets.filter((other) => other !== sheet)));
      continue;
    }
    const [style, hadStyle] = [node.style.cssText, attr(node, "style") !== null];
    node.style.cssText += `; transition: none !important; background: ${MASK} !important; filter: contrast(0) !important`;
    unmaskers.push(() => (hadStyle ? (node.style.cssText = style) : node.removeAttribute("style")));
  }
  CSS.highlights.set("wend-mask", highlight);
  unmaskers.push(() => CSS.highlights.delete("wend-mask"));
}
