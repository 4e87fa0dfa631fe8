"""The scenarios. One round starts a contender afresh and takes it through all of them."""

import contextlib
import functools
import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from checks.harness.programs import write_launcher
from checks.harness.rpc import ConnectionLost, ToolError

from . import host, site
from .recall import Truth
from .results import Results
from .tools import Tool

REPEATS = 3
REPEAT_BUDGET_MS = 1500  # a slow observation is not repeated within a round
STEPS = 4
EXTRA_SESSIONS = 2


@dataclass(frozen=True)
class Plan:
    browser: Path
    origin: str
    pages: dict[str, str]
    truths: dict[str, Truth]
    one_browser: bool


def timed(action: Callable[[], str]) -> tuple[float, str]:
    start = time.perf_counter()
    text = action()
    return (time.perf_counter() - start) * 1000, text


class Round:
    def __init__(self, kind: type[Tool], plan: Plan, results: Results) -> None:
        self.kind, self.plan, self.results = kind, plan, results
        self.doing = ""  # names the scenario in a failure
        self.small_page = f"{plan.origin}/step?ms=0"

    def run(self) -> None:
        """Sessions get a start of their own; so does whatever follows a failure."""
        pages = [functools.partial(self.page, name=name) for name in self.plan.pages]
        steps = [functools.partial(self.steps, delay_ms=delay) for delay in (0, 300)]
        self.in_order([self.footprint, self.sessions])
        self.in_order([*steps, self.form, *pages])

    def in_order(self, scenarios: list[Callable[[Tool], None]]) -> None:
        while scenarios:
            started = False
            try:
                with self.cold_start() as tool:
                    started = True
                    while scenarios:
                        scenarios.pop(0)(tool)
            except (ToolError, ConnectionLost) as error:
                self.results.failures.append(f"{self.kind.name}, {self.doing}: {str(error)[:300]}")
                if not started:
                    return

    def add(self, metric: str, value: float | str) -> None:
        self.results.add(metric, self.kind.name, value)

    @contextlib.contextmanager
    def cold_start(self) -> Iterator[Tool]:
        self.doing = "start"
        with host.empty_home() as home:
            tool = self.kind(home, write_launcher(home, self.plan.browser))
            start = time.perf_counter()
            tool.start()
            tool.catalogue()
            tool.ref(tool.open(self.small_page), "button", "Place order")
            self.add("cold start ms", (time.perf_counter() - start) * 1000)
            yield tool

    def footprint(self, tool: Tool) -> None:
        self.doing = "footprint"
        keys = ("name", "description", "inputSchema")  # what a client passes on to the model
        if catalogue := [{key: entry.get(key) for key in keys} for entry in tool.catalogue()]:
            self.add("tools/list tokens", json.dumps(catalogue, separators=(",", ":"), ensure_ascii=False))
        time.sleep(0.5)
        memory = host.memory(self.plan.browser)
        self.add("tool PSS MB", memory.tool)
        self.add("tool + browser PSS MB", memory.total)
        self.add("tool + browser unshared MB", memory.unshared)

    def sessions(self, tool: Tool) -> None:
        self.doing = "sessions"
        if tool.sessions == "absent" or (tool.sessions == "browser" and self.plan.one_browser):
            return
        before = host.memory(self.plan.browser)
        for number in range(EXTRA_SESSIONS):
            start = time.perf_counter()
            tool.open_session(f"extra{number}", self.small_page)
            self.add("extra session ms", (time.perf_counter() - start) * 1000)
        time.sleep(0.5)
        self.add("extra session PSS MB", (host.memory(self.plan.browser).total - before.total) / EXTRA_SESSIONS)

    def steps(self, tool: Tool, delay_ms: int) -> None:
        self.doing = label = f"{delay_ms} ms fetch" if delay_ms else "instant"
        button = tool.ref(tool.open(f"{self.plan.origin}/step?ms={delay_ms}"), "button", "Place order")
        for number in range(1, STEPS + 1):
            result = f"Order {number} placed"
            tool.replies.clear()
            elapsed, correct = self.click_until_seen(tool, button, result)
            self.add(f"step ms: {label}", elapsed)
            self.add(f"step first look correct %: {label}", 100 * correct)
            self.add(f"step calls: {label}", len(tool.replies))
            self.add(f"step tokens: {label}", "\n".join(tool.replies))

    def form(self, tool: Tool) -> None:
        self.doing = "form"
        tool.replies.clear()
        start = time.perf_counter()
        observation = tool.open(f"{self.plan.origin}/form")
        tool.fill_form(observation)
        self.click_until_seen(tool, tool.ref(observation, "button", "Register"), "Customer saved")
        self.add("form ms", (time.perf_counter() - start) * 1000)
        self.add("form calls", len(tool.replies))
        self.add("form tokens", "\n".join(tool.replies))

    @staticmethod
    def click_until_seen(tool: Tool, ref: str, result: str) -> tuple[float, bool]:
        """Returns the time until the result was seen, and whether the first look showed it."""
        elapsed, seen = timed(lambda: tool.click(ref))
        if result in seen:
            return elapsed, True
        if "Wrong values" in seen:
            raise ToolError("the server received wrong values")
        waited, seen = timed(lambda: tool.wait_for(result))
        if result not in seen:
            raise ToolError(f'never showed "{result}"')
        return elapsed + waited, False

    def page(self, tool: Tool, name: str) -> None:
        self.doing = name
        self.add(f"navigate + observe ms: {name}", timed(lambda: tool.open(self.plan.pages[name]))[0])
        time.sleep(site.settle_seconds(name))
        kinds = ["observe", "whole page"] if tool.whole_page == "default" else ["observe"]
        observation = self.repeat(tool.observe, kinds, name)
        self.add(f"control recall %: {name}", self.plan.truths[name].control_recall(observation))
        self.add(f"word recall %: {name}", self.plan.truths[name].word_recall(observation))
        if tool.whole_page == "option":
            self.repeat(tool.observe_whole_page, ["whole page"], name)

    def repeat(self, observe: Callable[[], str], kinds: list[str], page: str) -> str:
        """Tokens and recall both come from the last reply, so "no change" cannot pass for a page."""
        times: list[float] = []
        while len(times) < REPEATS and sum(times) < REPEAT_BUDGET_MS:
            elapsed, observation = timed(observe)
            times.append(elapsed)
        for kind in kinds:
            for elapsed in times:
                self.add(f"{kind} ms: {page}", elapsed)
            self.add(f"{kind} tokens: {page}", observation)
        return observation
