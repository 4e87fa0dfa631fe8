// Help for screenshots: where an element is, and refs drawn over the page.
import { boxOf } from "./dom.js";
import { elementOf, lookUp } from "./registry.js";

/** @type {HTMLElement | undefined} */
let overlay;

/** @param {Args["corners"]} args */
export function corners({ id }) {
  const { left, top, right, bottom } = boxOf(elementOf(id));
  return [left, top, right, bottom];
}

/**
 * Draws each ref at its element, in place of any drawn before.
 * @param {Args["annotate"]} args
 */
export function annotate({ marks }) {
  overlay?.remove();
  if (!marks.length) return;
  overlay = document.createElement("div");
  // The top layer lies over modal dialogs too.
  overlay.popover = "manual";
  overlay.dataset.wendExclude = "true";
  overlay.style.cssText = "all: initial; position: absolute; left: 0; top: 0; pointer-events: none";
  const root = overlay.attachShadow({ mode: "open" });
  for (const [id, text] of marks) {
    const el = lookUp(id)?.el;
    if (!el) continue;
    const { x, y, width, height } = boxOf(el);
    const frame = root.appendChild(document.createElement("div"));
    frame.style.cssText = `position: absolute; left: ${x + scrollX}px; top: ${y + scrollY}px; width: ${width}px; height: ${height}px; outline: 1px solid #d6246e`;
    if (!text) continue;
    const tag = frame.appendChild(document.createElement("span"));
    tag.style.cssText = `position: absolute; left: -1px; top: ${y < 12 ? 0 : -12}px; padding: 0 2px; font: bold 10px/12px sans-serif; color: #fff; background: #d6246e`;
    tag.textContent = text;
  }
  document.documentElement.append(overlay);
  overlay.showPopover();
}
