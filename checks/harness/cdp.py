"""The bare browser, driven over CDP with no tool in between."""

import contextlib
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from .programs import QUIET_FLAGS, browser_path
from .rpc import Json, pipes_of

WIDTH, HEIGHT = 1280, 720


def spawn(program: str | Path, *flags: str, env: Mapping[str, str] | None = None) -> subprocess.Popen[bytes]:
    """Starts a browser, and joins the descriptors on which it speaks, 3 and 4, to its standard streams."""
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", str(program), *flags]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env)


class Browser:
    def __init__(self, process: subprocess.Popen[bytes], started: float) -> None:
        self.channel, self.started = pipes_of(process, is_cdp=True), started

    def first_tab(self) -> "Tab":
        """Waits for the tab that the command line opens."""
        while True:
            for target in self.channel.call("Target.getTargets")["targetInfos"]:
                if target["type"] == "page":
                    return Tab(self, target["targetId"])
            time.sleep(0.002)

    def new_tab(self, *, is_isolated: bool = False) -> "Tab":
        context = self.channel.call("Target.createBrowserContext") if is_isolated else {}
        return Tab(self, self.channel.call("Target.createTarget", {"url": "about:blank", **context})["targetId"])


class Tab:
    def __init__(self, browser: Browser, target: str) -> None:
        self.channel, self.target = browser.channel, target
        self.session = self.channel.call("Target.attachToTarget", {"targetId": target, "flatten": True})["sessionId"]
        self.send("Page.enable")
        self.send("Emulation.setDeviceMetricsOverride", width=WIDTH, height=HEIGHT, deviceScaleFactor=1, mobile=False)

    def send(self, method: str, **params: object) -> int:
        return self.channel.send(method, params, sessionId=self.session)

    def call(self, method: str, **params: object) -> Json:
        return self.channel.result(self.send(method, **params))

    def await_load(self) -> None:
        deadline = time.monotonic() + self.channel.timeout
        while True:
            message = self.channel.read(deadline)
            if (message.get("method"), message.get("sessionId")) == ("Page.loadEventFired", self.session):
                return

    def open(self, url: str) -> None:
        self.call("Page.navigate", url=url)
        self.await_load()

    def isolated_world(self) -> int:
        return int(self.call("Page.createIsolatedWorld", frameId=self.target)["executionContextId"])

    def evaluate(self, script: str, world: int | None = None) -> Any:
        context = {"contextId": world} if world else {}
        result = self.call("Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True, **context)
        if "exceptionDetails" in result:
            raise RuntimeError(result["exceptionDetails"])
        return result["result"].get("value")


@contextlib.contextmanager
def launch(program: str | Path, *flags: str, env: Mapping[str, str] | None = None) -> Iterator[Browser]:
    """Yields a headless browser with a new profile. It exits when its pipe closes at the end of the block."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        own = ["--headless", "--hide-scrollbars", "--remote-debugging-pipe", f"--user-data-dir={profile}"]
        started = time.perf_counter()
        with spawn(program, *QUIET_FLAGS, *own, *flags, env=env) as process:
            yield Browser(process, started)


@contextlib.contextmanager
def bare_tab() -> Iterator[Tab]:
    """Yields a tab of the browser that wend would use."""
    with launch(browser_path(), "--disable-gpu") as browser:
        yield browser.new_tab()
