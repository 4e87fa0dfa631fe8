"""Job: update a record if it exists and else create it, where one ref is a prefix of another."""

from ..harness.workspace import Workspace, read_results
from . import EXAMPLES, django, django_flags


def refs_that_begin_alike(work: Workspace) -> None:
    rows = [
        ("UP-10", "Ada Kim", "new", "2027-01-10", "10.00"),
        ("UP-1", "Bo Lund", "new", "2027-01-01", "1.00"),
        ("UP-1", "Bo Lund", "paid", "2027-02-01", "2.00"),
        ("UP-2", "Cy Moss", "void", "2027-01-02", "3.00"),
    ]
    sheet = work.write("orders.csv", "\n".join(map(",".join, [("Ref", "Customer", "Status", "Due", "Total"), *rows])))
    ran = work.wend("batch", EXAMPLES / "update-or-create.flow", sheet, "--out=out", "--jobs=1", *django_flags())
    ran.rows = read_results(work.folder / "out")
    assert (ran.status, ran.statuses) == (0, ["ok", "ok", "ok", "skipped"]), (ran, ran.rows)
    assert django().query(f"{django().ORDERS} where ref like 'UP-%' order by o.id") == [rows[0], rows[2]]
