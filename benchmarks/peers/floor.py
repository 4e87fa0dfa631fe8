"""Measures what the browser itself costs over raw CDP: the limit for any tool built on it."""

import argparse
import json
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from checks.harness import cdp

from . import host, recall, site
from .results import Results, render

BROWSERS = ("chromium-headless-shell", "chromium")
LEAN_FLAGS = ("--disable-gpu", "--in-process-gpu", "--enable-features=NetworkServiceInProcess2")
WALK = Path(__file__).with_name("walk.js").read_text().rstrip(";\n")
MOVE, PRESS, RELEASE = "mouseMoved", "mousePressed", "mouseReleased"
EXTRA_CONTEXTS = 3


class Column:
    """Records samples under one heading."""

    def __init__(self, results: Results, heading: str, browser: cdp.Browser) -> None:
        self.results, self.heading, self.browser = results, heading, browser

    def add(self, metric: str, value: float | str) -> None:
        self.results.add(metric, self.heading, value)

    def since(self, metric: str, start: float) -> None:
        """Stops at the last byte of the last reply, so Python's JSON parsing is left out."""
        self.add(f"{metric} ms", (self.browser.channel.last_arrival - start) * 1000)

    def time(self, metric: str, action: Callable[[], object], repeats: int = 1, pause: float = 0) -> None:
        for _ in range(repeats):
            time.sleep(pause)
            start = time.perf_counter()
            action()
            self.since(metric, start)


def walk(page: cdp.Tab, world: int, viewport_only: bool = True) -> str:
    return str(page.evaluate(f"({WALK})({json.dumps(viewport_only)})", world))


def centre(page: cdp.Tab, selector: str) -> dict[str, float]:
    box = page.evaluate(f"document.querySelector('{selector}').getBoundingClientRect().toJSON()")
    return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}


def mouse(page: cdp.Tab, point: dict[str, float], kinds: tuple[str, ...], pipelined: bool = True) -> None:
    pending = []
    for kind in kinds:
        button = {} if kind == MOVE else {"button": "left", "clickCount": 1}
        pending.append(page.send("Input.dispatchMouseEvent", type=kind, **point, **button))
        if not pipelined:
            page.channel.result(pending.pop())
    for message_id in pending:
        page.channel.result(message_id)


def start_up(column: Column, binary: Path, origin: str) -> cdp.Tab:
    page = column.browser.first_tab()
    page.evaluate("1")
    column.since("launch to first evaluate", column.browser.started)
    page.open(f"{origin}/step?ms=0")
    walk(page, page.isolated_world())
    column.since("launch to first observation", column.browser.started)
    time.sleep(0.5)
    memory = host.memory(binary)
    column.add("browser PSS MB", memory.total)
    column.add("browser unshared MB", memory.unshared)
    return page


def clicks(column: Column, page: cdp.Tab) -> None:
    column.time("round trip, browser", lambda: column.browser.channel.call("Browser.getVersion"), 30)
    column.time("round trip, evaluate", lambda: page.evaluate("1"), 30)
    world, button = page.isolated_world(), centre(page, "button")

    def step(next_frame: bool) -> None:
        mouse(page, centre(page, "button"), (MOVE, PRESS, RELEASE))
        if next_frame:
            page.evaluate("new Promise(requestAnimationFrame)", world)
        walk(page, world)

    ways: dict[str, Callable[[], None]] = {
        "click, awaited": lambda: mouse(page, button, (MOVE, PRESS, RELEASE), pipelined=False),
        "click, pipelined": lambda: mouse(page, button, (MOVE, PRESS, RELEASE)),
        "click, pipelined, no move": lambda: mouse(page, button, (PRESS, RELEASE)),
        "locate + click + observe": lambda: step(next_frame=False),
        "locate + click + frame + observe": lambda: step(next_frame=True),
    }
    for name, action in ways.items():
        column.time(name, action, repeats=5, pause=0.04)
    if f"Order {5 * len(ways)} placed" not in walk(page, world):
        raise RuntimeError("a click was lost")


def form(page: cdp.Tab, origin: str) -> None:
    page.open(f"{origin}/form")
    world = page.isolated_world()
    walk(page, world)
    for index, value in enumerate(site.TEXT_FIELDS.values()):
        page.evaluate(f"refs[{index}].focus()", world)
        page.call("Input.insertText", text=value)
    page.evaluate(f"document.querySelector('select').value = '{site.SELECT_FIELD[1]}'", world)
    for selector in ("[type=checkbox]", "button"):
        mouse(page, centre(page, selector), (MOVE, PRESS, RELEASE))
    page.await_load()
    if "Customer saved" not in walk(page, page.isolated_world()):
        raise RuntimeError("the form was not saved")


def screenshots(column: Column, page: cdp.Tab, url: str) -> None:
    page.open(url)
    formats: dict[str, dict[str, object]] = {
        "JPEG": {"format": "jpeg", "quality": 70},
        "PNG": {"format": "png"},
        "fast PNG": {"format": "png", "optimizeForSpeed": True},
    }
    for name, params in formats.items():
        column.time(f"screenshot, {name}", partial(page.call, "Page.captureScreenshot", **params), 3, pause=0.04)


def contexts(column: Column, binary: Path, origin: str) -> None:
    before = host.memory(binary).total
    for _ in range(EXTRA_CONTEXTS):
        time.sleep(0.2)
        start = time.perf_counter()
        page = column.browser.new_tab(is_isolated=True)
        page.evaluate("1")
        column.since("new context + page", start)
        page.open(f"{origin}/step?ms=0")
        walk(page, page.isolated_world())
        column.since("new context to first observation", start)
    time.sleep(0.5)
    column.add("new context PSS MB", (host.memory(binary).total - before) / EXTRA_CONTEXTS)


def perception(column: Column, page: cdp.Tab, url: str) -> None:
    column.time("navigate to load", lambda: page.open(url))
    time.sleep(site.settle_seconds(column.heading))
    world = page.isolated_world()
    dom = {"computedStyles": ["display", "visibility", "opacity", "cursor"]}
    ways: dict[str, Callable[[], object]] = {
        "viewport walk": lambda: walk(page, world),
        "whole walk": lambda: walk(page, world, viewport_only=False),
        "DOMSnapshot": lambda: page.call("DOMSnapshot.captureSnapshot", **dom),
        "AX tree": lambda: page.call("Accessibility.getFullAXTree"),
    }
    for name, action in ways.items():
        column.time(f"{name}, first", action)
        column.time(f"{name}, again", action)
        column.add(f"{name} KB", column.browser.channel.last_size / 1024)
    seen, truth = walk(page, world), recall.Truth(**page.evaluate(recall.SCRIPT, world))
    column.add("elements", page.evaluate("document.querySelectorAll('*').length"))
    column.add("viewport walk tokens", seen)
    column.add("viewport walk control recall %", truth.control_recall(seen))
    column.add("viewport walk word recall %", truth.word_recall(seen))
    column.add("whole walk tokens", walk(page, world, viewport_only=False))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m benchmarks.peers.floor", description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="default: %(default)s")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the medians here")
    args = parser.parse_args()
    binaries = [binary for binary in map(host.find_browser, BROWSERS) if binary]
    if not binaries:
        parser.error(f"needs {' or '.join(BROWSERS)}")

    host.adopt_orphans()
    origin, pages = site.serve(), site.PAGES
    setups = {b.name + suffix: (b, flags) for b in binaries for suffix, flags in (("", ()), (" lean", LEAN_FLAGS))}
    by_browser, by_page = Results(), Results()
    for number in range(args.rounds):
        print(f"round {number + 1}/{args.rounds}", file=sys.stderr)
        for heading, (binary, flags) in setups.items():
            with host.bare_browser(binary, *flags) as browser:
                column = Column(by_browser, heading, browser)
                page = start_up(column, binary, origin)
                clicks(column, page)
                column.time("form", partial(form, page, origin), repeats=2)
                screenshots(column, page, origin + pages["admin-form"])
                contexts(column, binary, origin)
        with host.bare_browser(binaries[0]) as browser:
            page = browser.first_tab()
            for name, path in pages.items():
                perception(Column(by_page, name, browser), page, origin + path)

    medians = {"browsers": by_browser.medians(), "pages": by_page.medians()}
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[1]:.1f}, {args.rounds} rounds; lean: {' '.join(LEAN_FLAGS)}")
    print(render(medians["browsers"], list(setups), {}), end="\n\n")
    print(binaries[0].name, render(medians["pages"], list(pages), {}), sep="\n")
    if args.json:
        args.json.write_text(json.dumps(medians, indent=1))


if __name__ == "__main__":
    main()
