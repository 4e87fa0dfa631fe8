// The language in which a page, or a part of it, is written.
import { attr, closest } from "./dom.js";
import { elementOf } from "./registry.js";

/**
 * The nearest `lang` around the element, or else what the document declares.
 * @param {Args["language"]} args
 */
export function language({ id }) {
  const marked = closest(typeof id === "number" ? elementOf(id) : document.documentElement, "[lang]:not([lang=''])");
  if (marked) return attr(marked, "lang") ?? "";
  const declared = document.querySelector("meta[http-equiv=content-language i]");
  return (declared && attr(declared, "content")) ?? "";
}
