"""A form on loopback that counts how often each row arrives, with a flow and rows for it."""

import threading
from collections import Counter
from pathlib import Path

from .harness.programs import browser_path, wend_path
from .harness.site import Answer, Request, Site
from .harness.workspace import OWN_HOST, read_results

FORM = """<!doctype html><h1>New order</h1><form method=post action=/orders>
<p><label>Ref <input name=ref></label><p><label>Customer <input name=customer></label>
<p><label>Status <select name=status><option>New<option>Paid</select></label><p><button>Save</button></form>"""
FLOW = """open {origin}/
fill "Ref" with "{{{{ref}}}}"
fill "Customer" with "{{{{customer}}}}"
select "Paid" in "Status"
click button "Save"
expect "Order saved"
"""


class Shop:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.orders: Counter[str] = Counter()
        self.requests = 0
        self.arrived = threading.Condition()
        self.origin = Site(otherwise=self.answer).start().origin
        self.grants = [*OWN_HOST, "--no-dns", "--executable-path", browser_path()]
        self.grants += ["--state-dir", str(folder / "state")]
        (folder / "order.flow").write_text(FLOW.format(origin=self.origin))

    def answer(self, request: Request) -> Answer:
        is_order = request.command == "POST"
        with self.arrived:
            if is_order and (ref := request.fields.get("ref")):
                self.orders[ref] += 1
            self.requests += 1
            self.arrived.notify_all()
        return "<p>Order saved" if is_order else FORM

    def write_rows(self, name: str, rows: int) -> Path:
        """Writes a file of `rows` orders, whose refs begin with `name`."""
        file = self.folder / f"{name}.csv"
        file.write_text("ref,customer\n" + "".join(f"{name}-{row},Customer {row}\n" for row in range(rows)))
        return file

    def batch(self, name: str, rows: int) -> list[str]:
        """The command that submits such a file."""
        file = self.write_rows(name, rows)
        return [wend_path(), "batch", str(self.folder / "order.flow"), str(file), "--out", str(self.folder / name)]

    def results(self, name: str) -> list[dict[str, str]]:
        return read_results(self.folder / name)

    def await_requests(self, more: int, timeout: float) -> None:
        with self.arrived:
            wanted = self.requests + more
            self.arrived.wait_for(lambda: self.requests >= wanted, timeout)
