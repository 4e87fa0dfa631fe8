"""Adapter for @playwright/mcp: one server per job, one in-memory profile per case."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ..harness.rpc import Reply
from ..harness.workspace import Workspace
from .case import FieldKind
from .tool import McpTool, peer_file


class PlaywrightMcp(McpTool):
    def __init__(self, work: Workspace) -> None:
        super().__init__(work)
        self.script = peer_file("@playwright/mcp/cli.js")

    def command(self) -> list[str | Path]:
        return [
            "node",
            self.script,
            "--headless",
            "--isolated",
            "--viewport-size=1280x720",
            "--caps=vision",  # its only scroll command is the mouse wheel
            "--timeout-navigation=10000",  # so that it can report a failure within a case's time
            f"--executable-path={self.browser}",
            f"--output-dir={self.downloads}",
            *(["--no-sandbox"] if os.geteuid() == 0 else []),
        ]

    def close_session(self) -> Reply:
        return self.call("browser_close")

    def observations(self) -> Iterator[Reply]:
        yield self.call("browser_snapshot")

    def navigate(self, url: str) -> Reply:
        return self.call("browser_navigate", url=url)

    def back(self) -> Reply:
        return self.call("browser_navigate_back")

    def click(self, ref: str) -> Reply:
        return self.call("browser_click", target=ref)

    def double_click(self, ref: str) -> Reply:
        return self.call("browser_click", target=ref, doubleClick=True)

    def right_click(self, ref: str) -> Reply:
        return self.call("browser_click", target=ref, button="right")

    def hover(self, ref: str) -> Reply:
        return self.call("browser_hover", target=ref)

    def fill(self, ref: str, value: str, kind: FieldKind) -> Reply:
        if kind in ("checkbox", "range"):
            field = {"target": ref, "name": "field", "type": "slider" if kind == "range" else kind, "value": value}
            return self.call("browser_fill_form", fields=[field])
        return self.call("browser_type", target=ref, text=value, slowly=kind == "typed")

    def select(self, ref: str, labels: list[str]) -> Reply:
        return self.call("browser_select_option", target=ref, values=labels)

    def press(self, key: str) -> Reply:
        return self.call("browser_press_key", key=key)

    def drag(self, source: str, target: str) -> Reply:
        return self.call("browser_drag", startTarget=source, endTarget=target)

    def upload(self, ref: str) -> Reply:
        opened = self.click(ref)
        return self.call("browser_file_upload", paths=[str(self.file_to_upload)]) if opened.ok else opened

    def scroll_down(self, ref: str | None) -> Reply:
        if ref and not (pointed := self.hover(ref)).ok:
            return pointed
        return self.call("browser_mouse_wheel", deltaX=0, deltaY=300 if ref else 700)

    def dialog(self, accept: bool, text: str) -> Reply:
        return self.call("browser_handle_dialog", accept=accept, **({"promptText": text} if text else {}))

    def wait_for(self, text: str) -> Reply:
        return self.call("browser_wait_for", text=text)

    def last_tab(self) -> Reply:
        listing = self.call("browser_tabs", action="list")
        indexes = re.findall(r"^- (\d+):", listing.text, re.MULTILINE)
        return self.call("browser_tabs", action="select", index=int(indexes[-1])) if indexes else listing

    def replace_tab(self) -> Reply:
        return self.call("browser_tabs", action="close")
