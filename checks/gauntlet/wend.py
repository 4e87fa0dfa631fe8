"""Adapter for `wend mcp`: one server per job, one session per case."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..harness.programs import wend_path
from ..harness.rpc import Reply
from .case import FieldKind
from .tool import McpTool


class Wend(McpTool):
    def command(self) -> list[str | Path]:
        files: list[str | Path] = ["--available-file-path", self.file_to_upload, "--downloads-path", self.downloads]
        return [wend_path(), "mcp", "--allow-host", "127.0.0.1,localhost,127.0.0.2", *files]

    def call(self, tool: str, **arguments: object) -> Reply:
        return super().call(tool, session=self.session, **arguments)

    def close_session(self) -> Reply:
        return self.call("browser_close")

    def observations(self) -> Iterator[Reply]:
        yield self.call("browser_snapshot")
        yield (part := self.call("browser_snapshot", full=True))
        while more := re.search(r"\n\(Part \d+ of \d+\. Snapshot with full and part (\d+)", part.text):
            yield (part := self.call("browser_snapshot", part=int(more[1])))

    def navigate(self, url: str) -> Reply:
        return self.call("browser_navigate", url=url)

    def back(self) -> Reply:
        return self.call("browser_go_back")

    def click(self, ref: str) -> Reply:
        return self.call("browser_click", target=f"@{ref}")

    def double_click(self, ref: str) -> Reply:
        return self.call("browser_click", target=f"@{ref}", count=2)

    def right_click(self, ref: str) -> Reply:
        return self.call("browser_click", target=f"@{ref}", button="right")

    def hover(self, ref: str) -> Reply:
        return self.call("browser_hover", target=f"@{ref}")

    def fill(self, ref: str, value: str, kind: FieldKind) -> Reply:
        return self.call("browser_fill", target=f"@{ref}", value=value)

    def select(self, ref: str, labels: list[str]) -> Reply:
        return self.call("browser_select", target=f"@{ref}", values=labels)

    def press(self, key: str) -> Reply:
        return self.call("browser_press_key", key=key)

    def drag(self, source: str, target: str) -> Reply:
        return self.call("browser_drag", **{"from": f"@{source}", "to": f"@{target}"})

    def upload(self, ref: str) -> Reply:
        return self.call("browser_upload", target=f"@{ref}", paths=[str(self.file_to_upload)])

    def scroll_down(self, ref: str | None) -> Reply:
        return self.call("browser_scroll", pages=1, **({"target": f"@{ref}"} if ref else {}))

    def dialog(self, accept: bool, text: str) -> Reply:
        return self.call("browser_dialog", accept=accept, **({"text": text} if text else {}))

    def wait_for(self, text: str) -> Reply:
        return self.call("browser_wait_for", text=text, timeout_ms=8000)

    def last_tab(self) -> Reply:
        # No switch: a tab opened by a click is current, and so is its opener once it has closed.
        return self.call("browser_tabs", action="list")

    def replace_tab(self) -> Reply:
        return self.call("browser_tabs", action="close")
