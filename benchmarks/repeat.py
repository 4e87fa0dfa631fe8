"""Times repeating a job: a learned step against a call by ref, a batch against Playwright, and a batch as it grows."""

import argparse
import contextlib
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from checks.forms import Shop
from checks.harness.processes import family
from checks.harness.programs import ROOT, browser_path
from checks.harness.site import Answer, Request, Response, serve
from checks.harness.workspace import Workspace, wend_tools

JOBS = 4
PLAYWRIGHT = {"context": "Playwright, with a context for each row", "page": "Playwright, reusing its page"}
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


class AppShop(Shop):
    """The same form as a React app with a cacheable bundle of 2 MB. `scripts/widgets` installs its libraries."""

    def __init__(self, folder: Path) -> None:
        modules = ROOT / "target/widgets/node_modules"
        if not modules.exists():
            raise SystemExit("The app's libraries are not installed. Run: scripts/widgets --list")
        flags = [
            "--loader=jsx",
            "--jsx=automatic",
            "--bundle",
            "--minify",
            '--define:process.env.NODE_ENV="production"',
        ]
        source, env = Path(__file__).with_name("orders-app.jsx").read_bytes(), {**os.environ, "NODE_PATH": str(modules)}
        self.bundle = subprocess.check_output([modules / ".bin/esbuild", *flags], input=source, env=env, cwd=folder)
        super().__init__(folder)

    def answer(self, request: Request) -> Answer:
        if request.route == "/app.js":
            return Response(self.bundle, kind="text/javascript", headers={"Cache-Control": "public, max-age=31536000"})
        page = super().answer(request)
        return page if request.command == "POST" else "<meta charset=utf-8><main></main><script src=/app.js></script>"


@dataclass
class Timing:
    """The time is for one row. The memory is the most that was held, in MB."""

    seconds: float = 0
    own_memory: float = 0
    browser_memory: float = 0


def timed(shop: Shop, command: list[str], rows: int, *, weighs: bool = False) -> Timing:
    timing, before = Timing(), shop.orders.total()
    start = time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as child:
        while child.returncode is None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(2 if weighs else None)
            if processes := family(child.pid) if child.returncode is None else []:
                timing.own_memory = max(timing.own_memory, processes[0].megabytes("status", "VmHWM:"))
                timing.browser_memory = max(timing.browser_memory, sum(process.pss() for process in processes[1:]))
    assert child.returncode == 0 and shop.orders.total() - before == rows, command
    timing.seconds = (time.perf_counter() - start) / rows
    return timing


def against_playwright(title: str, shop: Shop, rounds: int, rows: int) -> None:
    script = ["node", str(Path(__file__).with_name("playwright-orders.js")), browser_path(), shop.origin]
    timings = defaultdict[str, list[Timing]](list)
    for turn in range(rounds):
        timings["wend"].append(timed(shop, [*shop.batch(f"wend{turn}", rows), *shop.grants, f"--jobs={JOBS}"], rows))
        for mode, name in PLAYWRIGHT.items():
            timings[name].append(timed(shop, [*script, mode, f"{mode}{turn}", str(rows), str(JOBS)], rows))
    print(f"\n{title:50}Rows a second  wend's rate to this")
    rates = {name: 1 / statistics.median(timing.seconds for timing in own) for name, own in timings.items()}
    for name, rate in rates.items():
        print(f"  {name:48}{rate:13.1f}{rates['wend'] / rate:21.2f}", flush=True)


def growth(shop: Shop, most: int) -> None:
    print()
    for rows in (most // 10, most):
        timing = timed(shop, [*shop.batch(f"size{rows}", rows), *shop.grants, f"--jobs={JOBS}"], rows, weighs=True)
        print(
            f"{rows:,} rows take {1000 * timing.seconds:.0f} ms each. "
            f"wend holds at most {timing.own_memory:.1f} MB, and the browser {timing.browser_memory:.0f} MB."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--rows", type=int, default=100, help="for each round against Playwright")
    parser.add_argument("--most", type=int, default=10_000, help="the rows of the largest batch; 0 leaves it out")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        shop = Shop(Path(small))
        if arguments.rounds:
            app = AppShop(Path(large))
            learned_step(arguments.rounds)
            against_playwright("A small form", shop, arguments.rounds, arguments.rows)
            title = f"An app with a bundle of {len(app.bundle) / 2**20:.1f} MB"
            against_playwright(title, app, arguments.rounds, arguments.rows)
        if arguments.most:
            growth(shop, arguments.most)


if __name__ == "__main__":
    main()
