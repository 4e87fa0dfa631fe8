"""A NiceGUI app, whose every control talks to the server over a WebSocket. The file that it writes is the judge."""

import csv
import json
import shutil
from pathlib import Path

from ..harness.rpc import Json
from ..harness.workspace import Workspace
from .app import FLOWS, App, python_with


class NiceGui(App):
    CITIES = ("Oslo", "Bergen", "Bergen North", "Tromsø")
    TAGS = ("gift", "rush", "fragile")
    QUANTITIES = (2, 100, 7, 101, 1, 35, 64, 9, 250, 12)
    MAX_QUANTITY = 100

    def __init__(self, work: Workspace) -> None:
        super().__init__(work)
        script = Path(__file__).with_name("socket_orders.py")
        self.listen([python_with("nicegui==4.2.0"), script, str(self.port)], cwd=self.folder)

    def order_in_a_batch(self) -> None:
        """Two of the ten orders are over the app's limit."""
        orders: list[Json] = [
            {
                "name": f"Customer {n}",
                "city": self.CITIES[n % 4],
                "tags": [self.TAGS[n % 3], self.TAGS[(n + 1) % 3]],
                "quantity": quantity,
                "insured": n % 2 == 0,
            }
            for n, quantity in enumerate(self.QUANTITIES)
        ]
        with (self.folder / "orders.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(["Name", "City", "First tag", "Second tag", "Quantity", "Insured"])
            for order in orders:
                insured = json.dumps(order["insured"])
                writer.writerow([order["name"], order["city"], *order["tags"], order["quantity"], insured])
        flow = Path(shutil.copy(FLOWS / "nicegui-order.flow", self.folder))
        results = self.batch(flow, f"--set=site={self.origin}")
        valid = [order for order in orders if order["quantity"] <= self.MAX_QUANTITY]
        verdicts = [(row["status"], row["error"]) for row in results]
        assert [status for status, _ in verdicts] == ["ok" if order in valid else "failed" for order in orders], (
            verdicts
        )
        assert all("Not saved: too many" in error for status, error in verdicts if status == "failed"), verdicts
        stored = map(json.loads, (self.folder / "orders.jsonl").read_text().splitlines())
        by_name = sorted(stored, key=lambda order: order["name"])
        assert by_name == valid, by_name
