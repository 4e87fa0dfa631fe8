"""Holds wend's roles and names against Chromium's accessibility tree, on third-party pages.

Every control that the tree names must be in wend's whole-page snapshot with that role and name. Controls that are
there for screen readers alone are counted apart, since wend leaves out what a person cannot see.
"""

import re
import sys
import unicodedata
from collections import Counter

from .harness.cases import case_parser, select
from .harness.cdp import Tab, bare_tab
from .harness.workspace import wend_tools, whole_snapshot
from .sample_pages import PAGES, serve_pages

REQUIRED = 0.99
MAX_NAME = 150
SAME_ROLE = (
    "button link textbox searchbox combobox listbox checkbox radio switch slider spinbutton tab menuitem treeitem"
)
ROLES = {role: role for role in SAME_ROLE.split()} | {
    "DisclosureTriangle": "button",
    "Date": "date",
    "ColorWell": "color",
}
ROLES |= dict.fromkeys(["doc-noteref", "doc-backlink"], "link")
LINE = re.compile(r'^ *(\w+) "((?:[^"\\]|\\.)*)" @e\d+', re.MULTILINE)

# Written apart from wend's own idea of what can be seen, so that the two cannot share a mistake.
CAN_BE_SEEN = """function () {
  const shown = (el) => {
    el.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    const hit = (box) => box.width > 1 && box.height > 1 &&
      document.elementsFromPoint(box.x + box.width / 2, box.y + box.height / 2).includes(el);
    return el.checkVisibility({ opacityProperty: true, visibilityProperty: true }) &&
      [...el.getClientRects()].some(hit);
  };
  return this.getRootNode() === document && [this, ...(this.labels ?? [])].some(shown);
}"""

QUIET = """new Promise((done) => {
  let timer;
  const wait = () => { clearTimeout(timer); timer = setTimeout(done, 1500) };
  new MutationObserver(wait).observe(document, { subtree: true, childList: true });
  wait();
})"""


def plain(name: str) -> str:
    """Without icon glyphs and other characters that show nothing, which wend drops."""
    return " ".join("".join(c for c in name if unicodedata.category(c) not in ("Co", "Cf")).split())[:MAX_NAME]


def can_be_seen(tab: Tab, node: int) -> bool:
    handle = tab.call("DOM.resolveNode", backendNodeId=node)["object"]["objectId"]
    return bool(
        tab.call("Runtime.callFunctionOn", objectId=handle, functionDeclaration=CAN_BE_SEEN)["result"].get("value")
    )


def compare(tab: Tab, snapshot: str) -> tuple[int, int, list[str]]:
    """How many controls agree, how many cannot be seen, and those that differ."""
    # To the tree, a file field is a button.
    listed = Counter(
        (role.replace("file", "button"), plain(re.sub(r"\\(.)", r"\1", name))) for role, name in LINE.findall(snapshot)
    )
    agreed, unseen, differing = 0, 0, []
    for node in tab.call("Accessibility.getFullAXTree")["nodes"]:
        role, name = ROLES.get(node.get("role", {}).get("value")), plain(node.get("name", {}).get("value", ""))
        if node["ignored"] or not role or not name:
            continue
        if listed[role, name] > 0:
            listed[role, name] -= 1
            agreed += 1
        elif can_be_seen(tab, node["backendDOMNodeId"]):
            differing.append(f"{role} {name!r}")
        else:
            unseen += 1
    return agreed, unseen, differing


def main() -> int:
    pages = select(PAGES, case_parser("checks.names", __doc__).parse_args())
    origin = serve_pages()
    total, missed = 0, 0
    with wend_tools() as tool, bare_tab() as tab:
        for page in pages:
            tool("navigate", url=origin + PAGES[page])
            tab.open(origin + PAGES[page])
            tab.evaluate(QUIET)
            agreed, unseen, differing = compare(tab, whole_snapshot(tool))
            print(
                f"{page}: {agreed} agree, {len(differing)} differ, {unseen} cannot be seen", *differing[:5], sep="\n  "
            )
            total, missed = total + agreed + len(differing), missed + len(differing)
    print(f"{total - missed} of {total} agree ({1 - missed / total:.2%})")
    return int(1 - missed / total < REQUIRED)


if __name__ == "__main__":
    sys.exit(main())
