// An element's attributes as they may be shown: with live values and full addresses, and without passwords.
import { attr, cut } from "./dom.js";
import { isSecret } from "./secrets.js";
import { valueOf } from "./state.js";

export const MAX_ATTRIBUTE = 2000;

/** @type {(el: Element, name: string) => string | null} */
export const shownAttribute = (el, name) => {
  if (/^(value|aria-value(now|text))$/.test(name) && isSecret(el)) return null;
  return name === "value" ? (valueOf(el) ?? attr(el, name)) : attr(el, name);
};

/** @type {(el: Element, name: string) => string | null} */
function attributeOf(el, name) {
  const written = shownAttribute(el, name);
  const isAddress = written && (name === "href" || name === "src") && URL.canParse(written, document.baseURI);
  return isAddress ? new URL(written, document.baseURI).href : written;
}

/** @type {(el: Element, names: string[]) => [name: string, value: string][]} */
export const attributesOf = (el, names) =>
  names.flatMap((name) => {
    const value = attributeOf(el, name);
    return value === null ? [] : [[name, cut(value, MAX_ATTRIBUTE)]];
  });
