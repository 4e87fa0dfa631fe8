"""Times repeating a job: a learned step against a call by ref, a batch against Playwright, and a batch as it grows."""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from checks.forms import Shop
from checks.harness.programs import browser_path
from checks.harness.site import serve
from checks.harness.workspace import Workspace, wend_tools

JOBS = 4
FIELDS = 10
PAGE = (
    "<!doctype html><h1>Order</h1><form oninput='out.value++' onsubmit='out.value++; return false'>"
    + "".join(f"<p><label>Field {number} <input name=f{number}></label>" for number in range(FIELDS))
    + "<button>Count</button> <output id=out>0</output></form>"
)


def durations(trajectory: Path) -> list[float]:
    """Of the fills and clicks. They are recorded in whole milliseconds, rounded down."""
    entries = map(json.loads, trajectory.read_text().splitlines())
    return [entry["duration_ms"] + 0.5 for entry in entries if entry.get("step", "").startswith(("fill", "click"))]


def learned_step(rounds: int) -> None:
    origin = serve(lambda _: PAGE)
    direct, learned = list[float](), list[float]()
    for _ in range(rounds):
        with Workspace() as work, wend_tools() as tool:
            *fields, button = re.findall(r"@e\d+", tool("navigate", url=origin))[: FIELDS + 1]
            for field in fields * 3:
                tool("fill", target=field, value=f"Text {time.monotonic_ns()}")
                tool("click", target=button)
            flow = Path(tool("save_flow", name="job").split('"')[1])
            direct += durations(flow.parents[1] / "trajectory.jsonl")
            work.wend("run", flow, "--out", "run").output()
            learned += durations(work.folder / "run/trajectory.jsonl")
    assert len(direct) == len(learned)
    for name, start in (("fill", 0), ("click", 1)):
        ours, base = statistics.mean(learned[start::2]), statistics.mean(direct[start::2])
        print(f"A learned {name} takes {ours:.1f} ms, and one by ref {base:.1f} ms: {ours / base:.2f} times as long.")


def timed(shop: Shop, command: list[str], rows: int) -> tuple[float, float]:
    """Seconds, and the most memory that the process itself has held, in MB."""
    start, before, peak = time.perf_counter(), shop.orders.total(), 0.0
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as child:
        while child.poll() is None:
            found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{child.pid}/status").read_text())
            peak = int(found[1]) / 1024 if found else peak
            time.sleep(0.05)
    assert child.returncode == 0 and shop.orders.total() - before == rows, command
    return time.perf_counter() - start, peak


def against_playwright(shop: Shop, rounds: int, rows: int) -> None:
    script = ["node", str(Path(__file__).with_name("playwright-orders.js")), browser_path(), shop.origin]
    pairs = [
        (
            rows / timed(shop, [*shop.batch(f"wend{turn}", rows), *shop.grants, f"--jobs={JOBS}"], rows)[0],
            rows / timed(shop, [*script, f"playwright{turn}", str(rows), str(JOBS)], rows)[0],
        )
        for turn in range(rounds)
    ]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    print(f"A batch does {ours:.1f} rows a second, and Playwright {theirs:.1f}: {ours / theirs:.2f} times as many.")


def growth(shop: Shop, most: int) -> None:
    for rows in (most // 10, most):
        seconds, memory = timed(shop, [*shop.batch(f"size{rows}", rows), *shop.grants, f"--jobs={JOBS}"], rows)
        print(f"{rows:,} rows take {1000 * seconds / rows:.0f} ms each, and wend holds at most {memory:.1f} MB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--rows", type=int, default=100, help="for each round against Playwright")
    parser.add_argument("--most", type=int, default=10_000, help="the rows of the largest batch; 0 leaves it out")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        shop = Shop(Path(scratch))
        if arguments.rounds:
            learned_step(arguments.rounds)
            against_playwright(shop, arguments.rounds, arguments.rows)
        if arguments.most:
            growth(shop, arguments.most)


if __name__ == "__main__":
    main()
