"""Job: download every invoice of a paged list, each named by its number."""

import shutil

from ..harness.site import Request, Response
from ..harness.workspace import Workspace, grants
from . import EXAMPLES

# Some numbers begin others, and one would name a folder.
NUMBERS = ["INV-1", "INV-10", "INV-100", "INV-2", "2031/7", "INV-3", "INV-4"]


def every_invoice_of_a_paged_list(work: Workspace) -> None:
    def listing(request: Request) -> str:
        start = 3 * int(request.fields.get("page", "0"))
        rows = "".join(
            f"<tr><td>{number}<td>Acme<td><a href=/pdf?id={at}>PDF</a>"
            for at, number in list(enumerate(NUMBERS))[start : start + 3]
        )
        pager = f"<a href=?page={start // 3 + 1}>Next</a>" * (start + 3 < len(NUMBERS))
        return f"<h1>Invoices</h1><table><tr><th>Number<th>Customer<th>File{rows}</table>{pager}"

    def pdf(request: Request) -> Response:
        headers = {"Content-Disposition": "attachment; filename=invoice.pdf"}
        return Response(f"%PDF-1.4 {NUMBERS[int(request.fields['id'])]}", kind="application/pdf", headers=headers)

    site = work.site({"/invoices": listing, "/pdf": pdf})
    flow = shutil.copy(EXAMPLES / "download-invoices.flow", work.folder)
    work.wend("run", flow, f"--set=site={site.origin}", *grants(site, write=False)).output()
    saved = {path.read_text().split()[1]: path.name for path in (work.folder / "invoices").iterdir()}
    assert saved.pop("2031/7").startswith("2031"), saved
    assert saved == {number: f"{number}.pdf" for number in NUMBERS if "/" not in number}, saved
    assert len(site.received("/pdf")) == len(NUMBERS)
