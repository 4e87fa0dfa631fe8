"""Times `collect` on virtualised grids of 12 columns, and checks every cell. It needs the pages of scripts/widgets."""

import argparse
import csv
import os
import sys
import time

from checks.harness.processes import family, status
from checks.harness.workspace import Workspace, grants
from checks.widgets.play import serve

GRIDS = ["ag-grid/wide", "tabulator", "ant/virtual"]
COLUMNS = ["sku", "name", "qty", "bin", "lot", "maker", "grade", "colour", "origin", "buyer", "route", "note"]
TARGET_SECONDS_PER_ROW = 0.01


def expected(number: int) -> dict[str, str]:
    """A row of checks/widgets/pages/lib/page.js."""
    return {name: f"{name}-{number}" for name in COLUMNS} | {"sku": f"S{1000 + number}", "qty": str(7 * number + 3)}


def cpu_seconds(pid: int) -> float:
    """The time that a process and its descendants have spent on a core."""
    return sum(int(ticks) for process in family(pid) for ticks in status(process.pid)[11:13]) / os.sysconf("SC_CLK_TCK")


def measure(grid: str, rows: int) -> tuple[float, float]:
    """The seconds and the CPU seconds of one `collect`, on a page that has loaded."""
    with Workspace() as work:
        site = serve(work, grid)
        wend = work.mcp(*grants(site))
        wend.channel.timeout = 60 + rows / 10
        wend.call("navigate", url=f"{site.origin}/?rows={rows}")
        started, used = time.perf_counter(), cpu_seconds(wend.process.pid)
        reply = wend.call("run", flow='collect table "Stock" as stock')
        seconds, used = time.perf_counter() - started, cpu_seconds(wend.process.pid) - used
        files = list(work.folder.rglob("*.csv"))
        if not files:
            raise RuntimeError(reply)
        with files[0].open(newline="", encoding="utf-8-sig") as file:
            if list(csv.DictReader(file)) != [expected(number) for number in range(rows)]:
                raise RuntimeError(f"{grid} was not read exactly")
    return seconds, used


def main() -> int:
    parser = argparse.ArgumentParser("benchmarks.grids", description=__doc__)
    parser.add_argument("grids", nargs="*", default=GRIDS, help="pages of checks/widgets/pages")
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 10_000])
    arguments = parser.parse_args()
    print(f"{'Grid':14} {'Rows':>7} {'Seconds':>8} {'ms a row':>9} {'CPU ms a row':>13}")
    is_met = True
    for grid in arguments.grids:
        for rows in arguments.rows:
            seconds, used = measure(grid, rows)
            print(
                f"{grid:14} {rows:7,} {seconds:8.1f} {1000 * seconds / rows:9.1f} {1000 * used / rows:13.1f}",
                flush=True,
            )
            is_met &= seconds <= TARGET_SECONDS_PER_ROW * max(rows, 1000)
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
