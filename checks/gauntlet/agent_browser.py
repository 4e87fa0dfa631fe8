"""Adapter for the agent-browser command line: one daemon and browser per case."""

import platform
import re
import subprocess
import sys
from collections.abc import Iterator

from ..harness.rpc import ConnectionLost, Reply
from ..harness.workspace import Workspace
from .case import FieldKind
from .tool import Tool, kill_recorded, peer_file


class AgentBrowser(Tool):
    def __init__(self, work: Workspace) -> None:
        super().__init__(work)
        machine = "x64" if platform.machine() == "x86_64" else "arm64"
        self.binary = peer_file(f"agent-browser/bin/agent-browser-{sys.platform}-{machine}")
        work.env |= {
            "AGENT_BROWSER_NO_VERSION_CHECK": "1",
            "AGENT_BROWSER_CONFIG": str(work.write("config.json", "{}")),
            "AGENT_BROWSER_SOCKET_DIR": str(work.folder),
            "AGENT_BROWSER_EXECUTABLE_PATH": str(self.browser),
            "AGENT_BROWSER_DOWNLOAD_PATH": str(self.downloads),
            "AGENT_BROWSER_NO_AUTO_DIALOG": "1",  # the agent answers dialogs, as with the other tools
        }

    def run(self, *arguments: str) -> Reply:
        try:
            done = subprocess.run(
                [str(self.binary), "--session", self.session, *arguments],
                env=self.work.env,
                cwd=self.work.folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=self.time_left(),
            )
        except subprocess.TimeoutExpired:
            raise ConnectionLost(f"no answer to {arguments[0]} in time") from None
        return Reply(done.returncode == 0, (done.stdout + done.stderr).decode(errors="surrogateescape"))

    def run_all(self, *commands: list[str]) -> Reply:
        for command in commands:
            if not (reply := self.run(*command)).ok:
                break
        return reply

    def kill(self) -> None:
        kill_recorded(self.work.folder / f"{self.session}.pid", self.binary.name)
        super().kill()

    def close_session(self) -> Reply:
        return self.run("close")

    def observations(self) -> Iterator[Reply]:
        yield self.run("snapshot")
        yield self.run("snapshot", "--interactive")  # names clickable elements by their text

    def navigate(self, url: str) -> Reply:
        return self.run("open", url)

    def back(self) -> Reply:
        return self.run("back")

    def click(self, ref: str) -> Reply:
        return self.run("click", f"@{ref}")

    def double_click(self, ref: str) -> Reply:
        return self.run("dblclick", f"@{ref}")

    def right_click(self, ref: str) -> Reply:
        return self.run_all(["hover", f"@{ref}"], ["mouse", "down", "right"], ["mouse", "up", "right"])

    def hover(self, ref: str) -> Reply:
        return self.run("hover", f"@{ref}")

    def date_field(self, name: str) -> tuple[str, str]:
        return "Month", name  # only the segments of a date field have refs

    def fill(self, ref: str, value: str, kind: FieldKind) -> Reply:
        match kind:
            case "checkbox":
                return self.run("check" if value == "true" else "uncheck", f"@{ref}")
            case "date":
                year, month, day = value.split("-")
                return self.run_all(["click", f"@{ref}"], *(["press", digit] for digit in month + day + year))
            case "typed":
                return self.run("type", f"@{ref}", value)
            case _:
                return self.run("fill", f"@{ref}", value)

    def select(self, ref: str, labels: list[str]) -> Reply:
        return self.run("select", f"@{ref}", *labels)

    def press(self, key: str) -> Reply:
        return self.run("press", key)

    def drag(self, source: str, target: str) -> Reply:
        return self.run("drag", f"@{source}", f"@{target}")

    def upload(self, ref: str) -> Reply:
        return self.run("upload", f"@{ref}", str(self.file_to_upload))

    def download(self, ref: str) -> Reply:
        return self.run("download", f"@{ref}", str(self.downloads / self.session))

    def scroll_down(self, ref: str | None) -> Reply:
        return self.run("scroll", "down", "300", "--selector", f"@{ref}") if ref else self.run("scroll", "down", "700")

    def dialog(self, accept: bool, text: str) -> Reply:
        return self.run("dialog", "accept" if accept else "dismiss", *([text] if text else []))

    def wait_for(self, text: str) -> Reply:
        return self.run("wait", "--text", text)

    def last_tab(self) -> Reply:
        listing = self.run("tab")
        tabs = re.findall(r"\[(t\d+)\]", listing.text)
        return self.run("tab", tabs[-1]) if tabs else listing

    def replace_tab(self) -> Reply:
        return self.run_all(["tab", "new"], ["tab", "close", "t1"])
