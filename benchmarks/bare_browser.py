"""Times wend against the bare browser doing the least that each job needs. Only ratios from one run mean anything."""

import argparse
import re
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from checks.harness.cdp import Tab, bare_tab
from checks.harness.programs import wend_path
from checks.harness.site import serve
from checks.harness.workspace import wend_tools

FIELDS = [f"Field {number}" for number in range(1, 11)]
ROWS = (1_000, 10_000)
ASSETS = 200
PIXEL = "GIF89a\1\0\1\0\0\0\0,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"
STYLE = "<link rel=stylesheet href=/asset/{}.css>"
TIMED = "<!doctype html><body onload='out.value = `Loaded ${performance.now()}`'><output id=out></output>"
FIRST_BUTTON = "document.querySelector('button').getBoundingClientRect().toJSON()"
READ_VIEWPORT = """[...document.querySelectorAll('tr')]
    .filter((row) => row.getBoundingClientRect().top < innerHeight).map((row) => row.innerText)"""


def page(path: str) -> str:
    match path.strip("/").split("/"):
        case ["table", rows]:
            body = "".join(
                f"<tr><td>{n}<td><a href=/{n}>Crate {n}</a><td><button>Open {n}</button>" for n in range(int(rows))
            )
            return f"<!doctype html><table>{body}</table>"
        case ["form"]:
            return "<!doctype html>" + "".join(f"<p><label>{name} <input></label>" for name in FIELDS)
        case ["assets", turn]:
            tags = ["<img src=/asset/{}.gif>"] * 3 + ["<script src=/asset/{}.js></script>", STYLE]
            body = "".join(tags[n % 5].format(f"{turn}-{n}") for n in range(ASSETS))
            return TIMED + body
        case ["asset", name]:
            return PIXEL if name.endswith("gif") else "/**/"
        case _:
            return "<!doctype html><button onclick='out.value++'>Count</button><output id=out>0</output>"


def bare_click(tab: Tab) -> None:
    box = tab.evaluate(FIRST_BUTTON)
    for kind in ("mousePressed", "mouseReleased"):
        tab.call("Input.dispatchMouseEvent", type=kind, x=box["x"] + 5, y=box["y"] + 5, button="left", clickCount=1)
    tab.evaluate("new Promise(requestAnimationFrame).then(() => document.body.innerText)")


def bare_form(tab: Tab) -> None:
    for number, name in enumerate(FIELDS):
        tab.evaluate(f"document.querySelectorAll('input')[{number}].select()")
        tab.call("Input.insertText", text=name)


def bare_start(url: str) -> None:
    with bare_tab() as tab:
        tab.open(url)


def wend_start(url: str) -> None:
    with wend_tools() as tool:
        tool("navigate", url=url)


def load_times(origin: str, turns: int) -> tuple[list[float], list[float]]:
    """When a page's own `load` event fires, with nothing cached, under the default policy and in the bare browser."""

    def said(text: str) -> float:
        return float(re.findall(r"Loaded ([\d.]+)", text)[0])

    ours, floor = [], []
    with wend_tools("--allow", "private-network@127.0.0.1") as tool, bare_tab() as tab:
        for turn in range(turns):
            tool("navigate", url=f"{origin}/assets/{turn}")
            tool("wait_for", text="Loaded")
            ours.append(said(tool("snapshot")))
            tab.open(f"{origin}/assets/{turn}")
            floor.append(said(tab.evaluate("new Promise(requestAnimationFrame).then(() => out.value)")))
    return ours, floor


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    wend_path()
    origin = serve(page)
    times: dict[str, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    sizes = {}

    def race(job: str, *contenders: Callable[[], object]) -> None:
        for samples, contender in zip(times[job], contenders, strict=True):
            start = time.perf_counter()
            contender()
            samples.append(1000 * (time.perf_counter() - start))

    def visit(job: str, path: str) -> None:
        race(job, partial(tool, "navigate", url=origin + path), partial(tab.open, origin + path))

    for _ in range(rounds):
        race("start, open a page, exit", partial(wend_start, origin), partial(bare_start, origin))
        with wend_tools() as tool, bare_tab() as tab:
            tool("navigate", url=origin)
            tab.open(origin)
            for _ in range(5):
                race("click and see the result", partial(tool, "click", target="@e1"), partial(bare_click, tab))
            visit("open a small page", "/form")
            flow = "\n".join(f'fill "{name}" with "{name}"' for name in FIELDS)
            race("fill ten fields by name", partial(tool, "run", flow=flow), partial(bare_form, tab))
            for rows in ROWS:
                visit(f"open {rows:,} rows", f"/table/{rows}")
                for _ in range(3):
                    race(f"observe {rows:,} rows", partial(tool, "snapshot"), partial(tab.evaluate, READ_VIEWPORT))
                sizes[rows] = len(tool("snapshot"))

    times[f"load {ASSETS} subresources"] = load_times(origin, 10 * rounds)

    print(f"{'':28}{'wend ms':>9}{'bare ms':>9}{'ratio':>7}")
    medians = {job: [statistics.median(samples) for samples in pair] for job, pair in times.items()}
    for job, (ours, floor) in medians.items():
        print(f"{job:28}{ours:9.1f}{floor:9.1f}{ours / floor:7.2f}")
    few, many = (medians[f"observe {rows:,} rows"][0] for rows in ROWS)
    growth = sizes[ROWS[1]] / sizes[ROWS[0]]
    print(f"With ten times the rows, observing takes {many / few:.1f} times as long and says {growth:.2f} as much.")


if __name__ == "__main__":
    main()
