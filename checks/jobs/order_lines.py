"""Job: enter orders that have a varying number of lines."""

import json

from ..harness.site import Request, Site
from ..harness.workspace import Workspace, grants, read_results
from . import EXAMPLES

FORM = """<form method=post action=/orders><label>Ref <input name=ref></label><div id=lines></div>
<button type=button onclick="add()">Add line</button> <button>Save</button></form><script>
function add() {
  const n = lines.children.length;
  lines.insertAdjacentHTML("beforeend",
    `<p><label>Item <input name=item${n}></label> <label>Quantity <input type=number name=quantity${n}></label>`);
}
</script>"""
FLOW = EXAMPLES / "order-lines.flow"


def _shop(work: Workspace) -> Site:
    def save(request: Request) -> str:
        return f"<p role=status>Order {request.fields['ref']} was saved"

    return work.site({"/orders/new": FORM, "/orders": save})


def _orders(site: Site) -> list[list[str]]:
    return sorted(list(order.values()) for order in site.received("/orders"))


def groups_of_a_batch(work: Workspace) -> None:
    site = _shop(work)
    sheet = work.write("lines.csv", "Ref,Item,Quantity\nA,Lamp,1\nB,Desk,2\nA,Rug,0\nA,Lamp,1\nA,Pen,7\n")
    ran = work.wend("batch", FLOW, sheet, "--group-by=Ref", "--out=out", f"--set=site={site.origin}", *grants(site))
    assert ran.status == 0, (ran, read_results(work.folder / "out"))
    assert _orders(site) == [["A", "Lamp", "1", "Lamp", "1", "Pen", "7"], ["B", "Desk", "2"]]


def rows_of_a_run(work: Workspace) -> None:
    site = _shop(work)
    flags = ["--set=Ref=C", f"--set=site={site.origin}", "--json", *grants(site)]
    assert work.wend("run", FLOW, *flags).status == 2 and not site.log
    ran = work.wend("run", FLOW, "--rows", work.write("lines.csv", "Item;Quantity\nLamp;3\nRug;2\n"), *flags)
    assert json.loads(ran.output())["confirmed"] and _orders(site) == [["C", "Lamp", "3", "Rug", "2"]]
