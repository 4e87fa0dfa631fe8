"""Django admin: pages from the server, select2 and a picker of two lists. Its database is the judge."""

import contextlib
import csv
import datetime
import io
import json
import re
import shutil
import sqlite3
import subprocess
from pathlib import Path

from ..harness.workspace import Workspace, wend_tools
from .app import PASSWORD, App, python_with


class Django(App):
    ORDERS = """select o.ref, c.name, o.status, o.due, printf('%.2f', o.total) from shop_order o
        join shop_customer c on c.id = o.customer_id"""

    def __init__(self, work: Workspace) -> None:
        super().__init__(work)
        python = python_with("django==5.2.20")
        subprocess.run(["sh", Path(__file__).with_name("shop_admin.sh"), python], cwd=self.folder, check=True)
        self.listen([python, self.folder / "shopsite/manage.py", "runserver", f"127.0.0.1:{self.port}", "--noreload"])

    def query(self, sql: str, *values: str) -> list[tuple[str, ...]]:
        with contextlib.closing(sqlite3.connect(self.folder / "shopsite/db.sqlite3")) as database:
            return database.execute(sql, values).fetchall()

    def collect_orders(self, _: int) -> None:
        def as_stored(ref: str, customer: str, status: str, due: str, total: str) -> tuple[str, ...]:
            day = datetime.datetime.strptime(due[:3] + due[due.index(" ") :], "%b %d, %Y").date()
            return ref, customer, status.lower(), str(day), total

        header, *rows = csv.reader(io.StringIO(self.play("django-collect-orders")))
        assert header == ["Ref", "Customer", "Status", "Due", "Total"], header
        assert len(rows) == 340 and [as_stored(*row) for row in rows] == self.query(f"{self.ORDERS} order by o.id desc")

    def add_order(self, turn: int) -> None:
        customers = self.query("select name from shop_customer order by id")
        order = (
            f"NEW-{turn}",
            customers[turn * 17 % len(customers)][0],
            ["new", "paid", "shipped"][turn % 3],
            f"2027-03-{turn % 28 + 1:02}",
            f"{turn}.50",
        )
        self.play("django-add-order", **dict(zip(["ref", "customer", "status", "due", "total"], order, strict=True)))
        assert self.query(f"{self.ORDERS} where ref = ?", order[0]) == [order]
        tags = """select t.name from shop_tag t join shop_order_tags l on l.tag_id = t.id
            join shop_order o on o.id = l.order_id"""
        assert self.query(f"{tags} where ref = ? order by 1", order[0]) == [("gift",), ("rush",)]

    def learn_order(self) -> Path:
        """Adds one order by refs, as an agent would, and saves that as a flow."""
        order = {"ref": "FIRST-1", "customer": "Hal Moss", "status": "New", "due": "2027-04-01", "total": "1"}
        with wend_tools() as tool:

            def ref(line: str) -> str:
                found = re.search(rf"{line}.*?(@e\d+)", tool("snapshot", full=True))
                assert found, line
                return found[1]

            tool("navigate", url=f"{self.origin}/admin/")
            tool("fill", target=ref('textbox "Username'), value="admin")
            tool("fill", target=ref('textbox "Password'), value=PASSWORD)
            tool("click", target=ref('button "Log in'))
            tool("click", target=ref('link "Customers"'))
            tool("go_back")
            tool("click", target=ref('link "Orders"'))
            tool("click", target=ref('link "(?i:Add order)'))
            tool("fill", target=ref('textbox "Ref'), value=order["ref"])
            tool("select", target=ref('combobox "Customer'), values=[order["customer"]])
            tool("select", target=ref('combobox "Status'), values=[order["status"]])
            tool("fill", target=ref('textbox "Due'), value="2027-02-30")
            tool("fill", target=ref('"Total:'), value=order["total"])
            try:
                tool("click", target=ref('button "(?i:Save)"'))
            except RuntimeError as error:
                assert "was rejected" in str(error) and "Due: Enter a valid date" in str(error), error
            else:
                raise AssertionError("the click on Save succeeded, although the site rejected the date")
            tool("fill", target=ref('textbox "Due'), value=order["due"])
            tool("click", target=ref('button "(?i:Save)"'))
            saved = Path(tool("save_flow", name="add-order", variables=order).split('"')[1])
            shutil.copy(f"{saved}.lock", self.folder)
            return Path(shutil.copy(saved, self.folder))

    def learn_and_repeat(self, count: int) -> None:
        """The last row has a date that the site rejects, and the one before it a name that only begins others."""
        flow, customers = self.learn_order(), self.query("select name from shop_customer order by id")
        orders = [
            (
                f"L-{n}",
                customers[n * 7 % 60][0],
                ["paid", "shipped", "new"][n % 3],
                f"2027-05-{n % 28 + 1:02}",
                f"{n}.25",
            )
            for n in range(count)
        ]
        faulty = [("L-a", "Hal", "new", "2027-05-01", "1"), ("L-b", "Hal Kim", "new", "2027-02-30", "1")]
        with (self.folder / "orders.csv").open("w", newline="") as file:
            csv.writer(file, delimiter=";").writerows([("Ref", "Customer", "Status", "Due", "Total"), *orders, *faulty])
        # SQLite turns down a second writer.
        results = self.batch(flow, f"--set=password={PASSWORD}", "--jobs=1")
        assert [row["status"] for row in results] == ["ok"] * count + ["failed"] * 2, (flow.read_text(), results)
        assert "Enter a valid date" in results[-1]["error"], results[-1]
        assert sorted(self.query(f"{self.ORDERS} where ref like 'L-%'")) == sorted(orders)

    def reject_date(self, turn: int) -> None:
        trajectory = Path(json.loads(self.play("django-bad-date", "--json", ref=f"BAD-{turn}"))["trajectory"])
        save = next(
            entry
            for entry in map(json.loads, trajectory.read_text().splitlines())
            if entry.get("step") == 'click button "Save"'
        )
        assert '"Enter a valid date."' in save["effect"], save
        assert not self.query(f"{self.ORDERS} where ref = ?", f"BAD-{turn}")
