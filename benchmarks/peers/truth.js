// What a person sees in the viewport: the names of its usable controls, and its words.
(() => {
  const roles = ["button", "link", "checkbox", "radio", "switch", "tab", "menuitem", "combobox", "textbox"];
  const selector = `a[href], button, input, select, textarea, summary, ${roles.map((r) => `[role=${r}]`)}`;
  const shown = (el) => el.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  const onTop = (el, box) =>
    box.width > 1 &&
    box.height > 1 &&
    el.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));

  const controls = [...document.querySelectorAll(selector)]
    .filter((el) => !el.matches(":disabled, [aria-disabled=true]") && shown(el))
    .filter((el) => [...el.getClientRects()].some((box) => onTop(el, box)))
    .map((el) =>
      [
        el.ariaLabel,
        el.labels?.[0]?.innerText,
        el.innerText,
        el.placeholder,
        el.title,
        el.querySelector("img")?.alt,
        el.matches("[type=submit], [type=button]") && el.value,
      ].filter((name) => name && /[a-z0-9]/i.test(name)),
    )
    .filter((names) => names.length);

  const words = new Set();
  const range = document.createRange();
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode());) {
    const parent = node.parentElement;
    if (parent.getBoundingClientRect().top > innerHeight || !shown(parent)) continue;
    for (const match of node.data.matchAll(/[a-z]{4,}/gi)) {
      range.setStart(node, match.index);
      range.setEnd(node, match.index + match[0].length);
      if (onTop(parent, range.getBoundingClientRect())) words.add(match[0].toLowerCase());
    }
  }
  return { controls, words: [...words] };
})();
