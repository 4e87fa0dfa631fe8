// The least an in-page observer must do: visibility, a role, a name and a ref per control, and the text.
// It skips frames, shadow roots, occlusion and most of the accessible-name rules, so it is a lower bound.
(viewportOnly) => {
  const roles = { A: "link", BUTTON: "button", SUMMARY: "button", SELECT: "combobox", TEXTAREA: "textbox" };
  const inputs = { checkbox: "checkbox", radio: "radio", submit: "button", button: "button" };
  const [width, height] = [innerWidth, innerHeight];
  const refs = (globalThis.refs = []);
  const out = [];
  // Reading el.labels instead scans the whole document once per control.
  const labels = new Map([...document.querySelectorAll("label")].map((label) => [label.control, label]));
  const tidy = (text) => (text || "").replace(/\s+/g, " ").trim();
  const nameOf = (el, role) =>
    tidy(el.ariaLabel) ||
    tidy(labels.get(el)?.textContent) ||
    tidy(el.textContent) ||
    tidy(el.placeholder || el.title || el.querySelector("img")?.alt || (role === "button" && el.value));

  const visit = (el) => {
    if (!el.checkVisibility() && getComputedStyle(el).display !== "contents") return;
    if (viewportOnly) {
      // Prunes whole subtrees, so it misses a fixed child of a parent that is out of view.
      const box = el.getBoundingClientRect();
      if (box.top > height || box.bottom < 0 || box.left > width || box.right < 0) return;
    }
    const role = el.tagName === "INPUT" ? inputs[el.type] || "textbox" : roles[el.tagName];
    if (role) return void out.push(`\n${role} "${nameOf(el, role)}" @e${refs.push(el)}\n`);
    for (let child = el.firstChild; child; child = child.nextSibling) {
      if (child.nodeType === Node.ELEMENT_NODE) visit(child);
      else if (child.nodeType === Node.TEXT_NODE) out.push(tidy(child.data));
    }
  };
  visit(document.body);
  return out
    .join(" ")
    .replace(/\s*\n\s*/g, "\n")
    .replace(/ +/g, " ");
};
