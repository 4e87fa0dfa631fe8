"""The scripted agent. It knows only what the tool has told it, and acts only through refs."""

import re
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal

from ..harness.rpc import Reply
from .case import Case, Step
from .observation import find_ref
from .site import CaseSite
from .tool import Tool

LOOK_TIMEOUT = 3.0  # seconds spent looking again before giving up, unless a step says `now`
THINK_TIME = 1.0  # pause before a retry
STRAY_EVENT_WINDOW = 0.2
MAX_SCROLLS = 20
LONE_SURROGATE = re.compile("[\ud800-\udfff]")

Cause = Literal[
    "blind",  # the target or text is missing from the observation
    "early",  # the tool answered before the result was there
    "leak",  # the observation holds something that it must not
    "lost",  # the tool hung or died, and is started again for the next case
    "refused",  # the tool reported an error for something that can be done
    "silent",  # the tool reported success, and the page disagrees
    "slow",  # the tool sat out a long timeout before it answered
    "stray",  # the tool reported an error, and acted all the same
]


class Failure(AssertionError):
    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(f"{cause}: {detail}")


class Agent:
    def __init__(self, tool: Tool, site: CaseSite, log: Callable[[str], None]) -> None:
        self.tool = tool
        self.site = site
        self.log = log
        self.remembered: dict[tuple[str, str], str] = {}
        self.last_reply = ""
        self.saw_error = False

    def play(self, case: Case) -> None:
        """Returns if the case is passed; raises Failure otherwise."""
        for step in [Step("navigate", value="index.html"), *case.steps]:
            self.log(f"> {describe(step)}")
            self.take(step)
        self.site.events(at_least=len(case.events), timeout=LOOK_TIMEOUT)
        time.sleep(STRAY_EVENT_WINDOW)
        events = self.site.events()
        if sorted(events) != sorted(case.events):
            cause: Cause = "stray" if self.saw_error and len(events) > len(case.events) else "silent"
            raise Failure(cause, f"the page reported {events}, expected {case.events}")

    def take(self, step: Step) -> None:
        action: Callable[[Step], Reply | None] = getattr(self, f"do_{step.do}")
        started = time.monotonic()
        reply = action(step)
        if reply is None:
            return
        self.last_reply = self.read(reply)
        if (seconds := time.monotonic() - started) > step.within:
            raise Failure("slow", f"{describe(step)} took {seconds:.0f}s, more than {step.within}s")
        self.saw_error |= not reply.ok
        if step.retry and not reply.ok:
            time.sleep(THINK_TIME)
            if step.do == "navigate":
                self.read(self.tool.replace_tab())
            self.take(replace(step, retry=False, remembered=False))
        elif step.expect == "ok" and not reply.ok:
            raise Failure("refused", f"{describe(step)}: {brief(reply.text)}")
        elif step.expect == "error" and reply.ok:
            events = self.site.events(at_least=99, timeout=STRAY_EVENT_WINDOW)
            raise Failure("silent", f"{describe(step)} must fail but reported success; the page reported {events}")
        elif step.says not in reply.text:
            raise Failure("blind", f"the reply to {describe(step)} lacks {step.says!r}: {brief(reply.text)}")

    # Looking

    def read(self, reply: Reply) -> str:
        self.log(("" if reply.ok else "[error] ") + reply.text[:4000])
        if LONE_SURROGATE.search(reply.text):
            raise Failure("leak", "a reply is not well-formed Unicode")
        return reply.text

    def look(self, timeout: float) -> Iterator[str]:
        """The tool's observations, taken over and over until the timeout."""
        give_up = time.monotonic() + timeout
        while True:
            last_round = time.monotonic() >= give_up
            yield from map(self.read, self.tool.observations())
            if last_round:
                return
            time.sleep(0.2)

    def search(self, step: Step, timeout: float) -> str | None:
        refs = (find_ref(text, step.name, step.role, step.after, step.nth) for text in self.look(timeout))
        return next(filter(None, refs), None)

    def target(self, step: Step) -> str:
        if step.remembered:
            return self.remembered[step.name, step.after]
        if ref := self.search(step, 0 if step.now else LOOK_TIMEOUT):
            return ref
        raise Failure("blind", f"no ref for {step.name!r} in the observation")

    def do_remember(self, step: Step) -> None:
        self.remembered[step.name, step.after] = self.target(step)

    def do_see(self, step: Step) -> None:
        if step.value in self.last_reply:
            return
        if step.now and step.value in self.read(next(self.tool.observations())):
            return
        if not any(step.value in text for text in self.look(LOOK_TIMEOUT)):
            raise Failure("blind", f"{step.value!r} never showed in the observation")
        if step.now:
            raise Failure("early", f"{step.value!r} was in neither the reply nor the next observation")

    def do_not_see(self, step: Step) -> None:
        seen = "\n".join([self.last_reply, *self.look(0)])
        if leaked := [value for value in step.values if value in seen]:
            raise Failure("leak", f"the observation holds {leaked}")

    def do_scroll_until(self, step: Step) -> None:
        for _ in range(MAX_SCROLLS):
            if self.search(step, 0):
                return
            pane = None
            if step.pane:
                pane = self.search(Step("find", step.pane), 0) or self.target(Step("find", step.row))
            if not (reply := self.tool.scroll_down(pane)).ok:
                raise Failure("refused", f"scroll: {brief(reply.text)}")
            time.sleep(0.05)
        raise Failure("blind", f"no ref for {step.name!r} after {MAX_SCROLLS} scrolls")

    # Acting

    def do_navigate(self, step: Step) -> Reply:
        return self.tool.navigate(self.site.url(step.value))

    def do_back(self, step: Step) -> Reply:
        return self.tool.back()

    def do_click(self, step: Step) -> Reply:
        return self.tool.click(self.target(step))

    def do_double_click(self, step: Step) -> Reply:
        return self.tool.double_click(self.target(step))

    def do_right_click(self, step: Step) -> Reply:
        return self.tool.right_click(self.target(step))

    def do_hover(self, step: Step) -> Reply:
        return self.tool.hover(self.target(step))

    def do_fill(self, step: Step) -> Reply:
        if step.kind == "date":
            name, after = self.tool.date_field(step.name)
            step = replace(step, name=name, after=after)
        return self.tool.fill(self.target(step), step.value, step.kind)

    def do_select(self, step: Step) -> Reply:
        return self.tool.select(self.target(step), step.values)

    def do_press(self, step: Step) -> Reply:
        return self.tool.press(step.value)

    def do_drag(self, step: Step) -> Reply:
        return self.tool.drag(self.target(step), self.target(Step("find", step.to)))

    def do_upload(self, step: Step) -> Reply:
        return self.tool.upload(self.target(step))

    def do_download(self, step: Step) -> Reply:
        reply = self.tool.download(self.target(step))
        give_up = time.monotonic() + LOOK_TIMEOUT
        while reply.ok and not self.tool.has_download(step.value):
            if time.monotonic() > give_up:
                raise Failure("silent", "no file with the expected content was saved")
            time.sleep(0.05)
        return reply

    def do_dialog(self, step: Step) -> Reply:
        return self.tool.dialog(step.accept, step.value)

    def do_wait_for(self, step: Step) -> Reply:
        return self.tool.wait_for(step.value)

    def do_last_tab(self, step: Step) -> Reply:
        return self.tool.last_tab()

    def do_think(self, step: Step) -> None:
        time.sleep(THINK_TIME)


def describe(step: Step) -> str:
    subject = step.name or step.value
    return f"{step.do} {subject!r}" if subject else step.do


def brief(text: str) -> str:
    return " ".join(re.sub(r"\x1b\[\d+m", "", text).split())[:200]
