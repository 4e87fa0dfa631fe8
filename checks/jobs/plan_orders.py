"""Plans a batch, reads the plan, and runs it. No write leaves in a plan, and none leaves later that was not planned."""

import csv
import html
import json
import secrets
import time
import uuid
from pathlib import Path
from typing import Any

from ..apps.app import PASSWORD
from ..apps.django_admin import Django
from ..harness import websocket
from ..harness.programs import ROOT, wend_path
from ..harness.site import Answer, Request, Response, Route, Site, free_port
from ..harness.workspace import Ran, Workspace, grants, read_results
from ..once.desk import await_port, nats_server
from . import EXAMPLES

ROWS = "ref,pin\nA-1,hunter2-a\n=B<b>2,xy\n"
FLOW = """open /
fill "Ref" with "{{ref}}"
fill "PIN" with "{{pin}}"
click "Save"
expect "Order saved"
"""
CUSTOMER = "0b9e4c1e-7a55-4b0c-9d2a-3f6c1e8d7a01"


class _DjangoWithScans(Django):
    """A field for a file makes the order's form multipart."""

    def listen(self, command: list[str | Path], **options: Any) -> None:
        with (self.folder / "shopsite/shop/admin.py").open("a") as admin:
            admin.write("from django import forms\n")
            admin.write("class WithScan(forms.ModelForm): scan = forms.FileField(required=False)\n")
            admin.write("admin.site.get_model_admin(Order).form = WithScan\n")
        super().listen(command, **options)


class _Shop:
    """A form with tokens and a timestamp, whose other hidden fields a case may change."""

    def __init__(self, work: Workspace) -> None:
        self.hidden = {"customer": CUSTOMER, "currency": "EUR"}
        self.site = work.site({"/": self.form, "/orders": "<p>Order saved"})

    def form(self, _: Request) -> str:
        fresh = {"_token": secrets.token_hex(20), "draft": uuid.uuid4(), "shown": int(time.time() * 1000)}
        hidden = "".join(
            f"<input type=hidden name={name} value={value}>" for name, value in (self.hidden | fresh).items()
        )
        fields = "<label>Ref <input name=ref></label> <label>PIN <input name=code type=password></label>"
        return f"<form method=post action=/orders>{hidden}{fields} <button>Save</button></form>"

    def orders(self) -> list[str]:
        return sorted(order["ref"] for order in self.site.received("/orders"))


def _batch(work: Workspace, site: Site, flow: str, rows: str, *flags: object, write: bool = False) -> Ran:
    files = [work.write_flow(site, flow), work.write("rows.csv", rows)]
    ran = work.wend("batch", *files, "--out=out", *grants(site, write=write), *flags)
    ran.rows = read_results(work.folder / "out")
    return ran


def _planned(out: Path) -> list[dict[str, str]]:
    with (out / "plan.csv").open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def _report(work: Workspace) -> str:
    return (work.folder / work.wend("report", "out").output().strip()).read_text()


def django_admin(work: Workspace) -> None:
    app = _DjangoWithScans(work)
    files = [EXAMPLES / "plan-orders.flow", EXAMPLES / "plan-orders.csv", "--setup", EXAMPLES / "django-sign-in.flow"]
    address = app.origin.removeprefix("http://")
    flags = ["--out=out", f"--set=site={app.origin}", f"--sensitive-data=password={PASSWORD}"]
    flags.append(f"--allow=private-network@{address}")
    stored = f"{app.ORDERS} where o.ref like 'PLAN-%' order by o.ref"
    work.wend("batch", *files, *flags, "--plan").output()
    assert not app.query(stored)
    first = _planned(work.folder / "out")[0]
    sent = [first[f"sends {name}"] for name in ("csrfmiddlewaretoken", "ref", "status", "total", "scan")]
    assert sent == ["•••", "PLAN-1", "new", "120.50", ""], first
    report = _report(work)
    assert "2 rows would be sent" in report and "2031-03-18" in report and report.count("<img ") == 2
    work.wend("batch", *files, *flags, f"--allow=write@{address}").output()
    orders = [
        ("PLAN-1", "Ada Kim", "new", "2031-03-04", "120.50"),
        ("PLAN-2", "Zoë Lund", "paid", "2031-03-18", "75.00"),
    ]
    assert app.query(stored) == orders


def _stopped_by_a_change(work: Workspace, shop: _Shop, *flags: object) -> None:
    def run(*more: object, rows: str = ROWS) -> Ran:
        return _batch(work, shop.site, FLOW, rows, *flags, *more, write="--plan" not in more)

    assert json.loads(run("--plan", "--json").output())["writes"] == 2 and not shop.orders()
    out, report = work.folder / "out", _report(work)
    first, second = _planned(out)
    assert [first[f"sends {name}"] for name in ("customer", "draft", "_token")] == [CUSTOMER, "•••", "•••"], first
    assert second["sends ref"] == "'=B<b>2" and second["sends code"] == "•••" and html.escape("=B<b>2") in report
    assert (out / first["picture"]).read_bytes().startswith(b"\x89PNG")
    assert not [file for file in out.rglob("*") if file.is_file() and b"hunter2" in file.read_bytes()]

    shop.hidden |= {"currency": "USD", "gift": "yes"}
    ran = run()
    assert ran.statuses == ["failed"] * 2 and not shop.orders(), ran
    assert '"currency" is "USD", not "EUR"; "gift" is new' in ran.rows[0]["error"], ran.rows
    report = _report(work)
    assert report.count("nothing was saved") == 2 and report.count('class="cause"') == 1

    shop.hidden = {"customer": CUSTOMER, "currency": "EUR"}
    ran = run(rows=f"{ROWS}C-3,hunter2-c\n")
    assert ran.statuses == ["ok", "ok", "failed"] and shop.orders() == ["=B<b>2", "A-1"], ran
    assert "the plan has no write for this row" in ran.rows[2]["error"], ran.rows


def changed_form(work: Workspace) -> None:
    shop = _Shop(work)
    _stopped_by_a_change(work, shop, f"--allow=credential@{shop.site.address}")


def changed_form_on_the_queue(work: Workspace) -> None:
    shop, port = _Shop(work), free_port()
    work.spawn(nats_server(), "-js", "-a", "127.0.0.1", "-p", port, "-sd", work.folder / "nats")
    await_port(port)
    queue = f"--queue=nats://127.0.0.1:{port}"
    work.spawn(wend_path(), "worker", queue, *grants(shop.site), f"--allow=credential@{shop.site.address}")
    _stopped_by_a_change(work, shop, queue)


def links_that_write(work: Workspace) -> None:
    links = (
        "<a href=/orders/7/drop>Delete</a> <a href=/orders/8/x target=_blank>Remove</a> <a href=/orders/9/y>Next</a>"
    )
    site = work.site(links)
    _batch(work, site, 'open /\nclick "{{link}}"\nexpect "Done"\n', "link\nDelete\nRemove\n", "--plan").output()
    paths = [row["request"].removeprefix(f"GET {site.origin}") for row in _planned(work.folder / "out")]
    _batch(work, site, 'open /\nwrite: click "{{link}}"\nexpect "Done"\n', "link\nNext\n", "--plan").output()
    assert paths == ["/orders/7/drop", "/orders/8/x"] and _planned(work.folder / "out")[0]["plan"] == "write", paths
    assert not [request for request in site.log if request.path.startswith("/orders")], site.log


def first_version_of_the_file_is_followed(work: Workspace) -> None:
    shop = _Shop(work)
    work.write("out/plan.jsonl", (ROOT / "crates/wend-cli/tests/formats/plan-1.jsonl").read_bytes())
    ran = _batch(work, shop.site, FLOW, ROWS, "--only=2", f"--allow=credential@{shop.site.address}", write=True)
    assert 'not "POST https://shop.example/orders"' in ran.rows[0]["error"] and not shop.orders(), ran


# How each row's page sends its write, and the field of the plan that must hold the row's ref.
WAYS = {
    "fetch": ('fetch("/write", { method: "PUT", body: JSON.stringify({ order: { ref } }) })', "order.ref"),
    "beacon": ('navigator.sendBeacon("/write", new URLSearchParams({ ref }))', "ref"),
    "multipart": ('fetch("/write", { method: "POST", body: withFile(ref) })', "ref"),
    "get": ("location = `/write?ref=${ref}`", "?ref"),
    "late": ('setTimeout(() => fetch("/write", { method: "POST", body: `ref=${ref}` }), 700)', "ref"),
    "worker": ("worker.postMessage(ref)", "ref"),
    "socket": ("socket.send(JSON.stringify({ ref }))", "message 1.ref"),
    "new-socket": ('new WebSocket("/socket").onopen = ({ target }) => target.send(ref)', "message 1"),
    "worker-socket": ("worker.postMessage([ref])", "message 1"),
    "both": ('socket.send("clicked"), fetch("/write", { method: "POST", body: `ref=${ref}` })', "ref"),
}
WORKER = """const socket = new WebSocket("/socket");
socket.onopen = () => postMessage("ready");
onmessage = ({ data }) => data.pop ? socket.send(data[0]) : fetch("/write", { method: "POST", body: `ref=${data}` });"""
WAYS_PAGE = """<label>Ref <input></label><button>Save</button><p role=status></p><script>
const [way, input] = [location.search.slice(1), document.querySelector("input")];
const ready = () => (document.querySelector("p").textContent = "Ready");
const socket = ["socket", "both"].includes(way) && Object.assign(new WebSocket("/socket"), { onopen: ready });
const worker = way.startsWith("worker") && Object.assign(new Worker("/worker.js"), { onmessage: ready });
if (!socket && !worker) ready();
function withFile(ref) {
  const form = new FormData();
  form.append("scan", new File(["%%PDF"], "scan.pdf"));
  form.append("ref", ref);
  return form;
}
const ways = { %s };
document.querySelector("button").onclick = () => {
  navigator.sendBeacon("/collect", "event=click");
  ways[way](input.value);
};
onpagehide = () => navigator.sendBeacon("/write", input.value);
</script>"""
WAYS_FLOW = 'open /?{{way}}\nexpect "Ready"\nfill "Ref" with "{{ref}}"\nclick "Save"\nexpect sent\n'


def no_write_leaves_by_any_way(work: Workspace) -> None:
    messages: list[str] = []

    def socket(request: Request) -> Answer:
        messages.extend(websocket.accept(request))
        return None

    page = WAYS_PAGE % ", ".join(f'"{way}": (ref) => ({code})' for way, (code, _) in WAYS.items())
    routes: dict[str, Route] = {
        "/": page,
        "/worker.js": Response(WORKER, kind="text/javascript"),
        "/socket": socket,
        "/write": {},
    }
    site = work.site(routes)
    rows = "way,ref\n" + "".join(f"{way},Order {number}x\n" for number, way in enumerate(WAYS))
    # A grant changes nothing about a plan.
    _batch(work, site, WAYS_FLOW, rows, "--plan", "--jobs=2", write=True).output()
    assert not messages and not [sent for sent in site.log if sent.path in ("/write", "/collect")], (messages, site.log)
    plan = _planned(work.folder / "out")
    for number, (row, (_, field)) in enumerate(zip(plan, WAYS.values(), strict=True)):
        assert row.get(f"sends {field}") == f"Order {number}x", row
    assert plan[2]["sends scan"] == "the file scan.pdf", plan[2]

    ran = _batch(work, site, WAYS_FLOW, rows, write=True)
    assert ran.status == 2 and "WebSocket" in ran.stderr and not messages and not site.received("/write"), ran
    ran = _batch(work, site, WAYS_FLOW, rows, "--only=11", write=True)
    assert site.received("/write") == [{"ref": "Order 9x"}] and messages == ["clicked"], (ran, site.log, messages)
