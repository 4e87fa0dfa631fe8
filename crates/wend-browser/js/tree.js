// The page as a tree of what a person can see, for the judge. It travels as a list, each node with its depth.
import { shownAttribute } from "./attributes.js";
import { attributeNames, cut, matches, shadowOf, tidy } from "./dom.js";
import { isScroller, liveStates, scrollInfo } from "./element-info.js";
import { traverse } from "./traverse.js";

/**
 * A text has only `text`, and a shadow root neither that nor `tag`.
 * @typedef {object} TreeNode
 * @property {number} depth
 * @property {string} [tag]
 * @property {string} [text]
 * @property {number} [id] Only an indexed element or a frame has an id.
 * @property {string[][]} [attributes]
 * @property {boolean} [isShown]
 * @property {boolean} [isContained]
 * @property {string} [scroll]
 */

const JUDGED =
  /^(id|class|name|type|placeholder|role|data-testid|alt|title|pattern|step|(min|max)(length)?|aria-(label|expanded|pressed|checked|selected|invalid|value(min|max|now)))$/;
const MAX_NODE_TEXT = 2000;

/** @param {Element} el */
function judgedAttributes(el) {
  const written = attributeNames(el).flatMap((name) => (JUDGED.test(name) ? [[name, shownAttribute(el, name)]] : []));
  const live = matches(el, "input,select,textarea,button,option") ? Object.entries(liveStates(el)) : [];
  return [...written, ...live].flatMap(([name, value]) =>
    value === undefined || value === null || value === "" ? [] : [[String(name), cut(String(value), MAX_NODE_TEXT)]],
  );
}

/**
 * Counts the characters that can be read, and lists the nodes if they are `wanted`.
 * @type {(ids: Map<Element, number>, contained: Set<Element>, wanted: boolean) => { treeNodes: TreeNode[], characters: number }}
 */
export function buildTree(ids, contained, wanted) {
  /** @type {TreeNode[]} */
  const treeNodes = [];
  let [depth, characters] = [0, 0];
  if (!document.documentElement) return { treeNodes, characters };
  traverse(document.documentElement, null, {
    enter(layout) {
      const { el, tag } = layout;
      if (!wanted) return tag !== "svg";
      const scroll = layout.pane && isScroller(el) ? scrollInfo(el) : undefined;
      const [id, attributes, isContained] = [ids.get(el), judgedAttributes(el), contained.has(el) || undefined];
      treeNodes.push({ depth, tag, id, attributes, isShown: tag === "html" || layout.shown, isContained, scroll });
      if (tag === "svg") return false;
      if (shadowOf(el)) treeNodes.push({ depth: ++depth });
      depth++;
      return true;
    },
    leave: ({ el }) => void (depth -= shadowOf(el) ? 2 : 1),
    text(part) {
      const text = tidy(part);
      characters += text.length;
      if (wanted && text) treeNodes.push({ depth, text: cut(text, MAX_NODE_TEXT) });
    },
  });
  return { treeNodes, characters };
}
