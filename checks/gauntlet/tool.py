"""What the adapter of each tool provides."""

import shlex
import signal
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..harness.processes import family
from ..harness.programs import PEERS, browser_path, write_launcher
from ..harness.rpc import ConnectionLost, Mcp, Reply
from ..harness.workspace import Workspace
from .case import FieldKind

CLOSE_TIMEOUT = 10


def peer_file(path: str) -> Path:
    if not (file := PEERS / "node_modules" / path).is_file():
        raise SystemExit(f"There is no {file}. Run scripts/peers --install.")
    return file


def kill_recorded(pid_file: Path, marker: str) -> None:
    """Kills the process that the file names, unless its id has since passed to a command without the marker."""
    with suppress(OSError, ValueError):
        for process in family(int(pid_file.read_text()))[:1]:
            if marker in process.read("cmdline"):
                process.signal(signal.SIGKILL)
        pid_file.unlink()


class Tool(ABC):
    """One tool driving one browser. Refs are passed bare, as in `e7`."""

    def __init__(self, work: Workspace) -> None:
        self.work = work
        self.session = ""
        self._deadline = 0.0
        self.file_to_upload = work.write("notes.txt", "sample upload")
        self.downloads = work.folder / "downloads"
        self.downloads.mkdir()
        self._pid_file, self._marker = work.folder / "browser.pid", f"--gauntlet={work.folder.name}"
        note_pid = f'[ "$1" = --version ] || echo $$ >{shlex.quote(str(self._pid_file))}'
        # Without --site-per-process, the headless shell keeps cross-site frames in one process.
        flags = ["--site-per-process", self._marker]
        self.browser = write_launcher(work.folder, browser_path(), *flags, first_line=note_pid)
        work.env |= {"WEND_CHROME": str(self.browser), "DO_NOT_TRACK": "1", "NO_UPDATE_NOTIFIER": "1"}
        work.callback(self.kill)

    def has_download(self, content: str) -> bool:
        for file in self.downloads.rglob("*"):
            with suppress(OSError):  # a directory, or a download that was just renamed
                if file.suffix != ".crdownload" and file.read_bytes() == content.encode():
                    return True
        return False

    def begin(self, session: str, timeout: float) -> None:
        self.session = session
        self._deadline = time.monotonic() + timeout

    def end(self) -> None:
        """Closes the case's session; a tool that cannot is killed, so the next case starts clean."""
        self._deadline = time.monotonic() + CLOSE_TIMEOUT
        with suppress(ConnectionLost):
            if self.close_session().ok:
                return
        self.kill()

    def time_left(self) -> float:
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise ConnectionLost("the case ran out of time")
        return left

    def kill(self) -> None:
        kill_recorded(self._pid_file, self._marker)

    @abstractmethod
    def close_session(self) -> Reply: ...
    @abstractmethod
    def observations(self) -> Iterator[Reply]:
        """The tool's views of the page, from its default one to its fullest."""

    @abstractmethod
    def navigate(self, url: str) -> Reply: ...
    @abstractmethod
    def back(self) -> Reply: ...
    @abstractmethod
    def click(self, ref: str) -> Reply: ...
    @abstractmethod
    def double_click(self, ref: str) -> Reply: ...
    @abstractmethod
    def right_click(self, ref: str) -> Reply: ...
    @abstractmethod
    def hover(self, ref: str) -> Reply: ...
    @abstractmethod
    def fill(self, ref: str, value: str, kind: FieldKind) -> Reply: ...
    @abstractmethod
    def select(self, ref: str, labels: list[str]) -> Reply: ...
    @abstractmethod
    def press(self, key: str) -> Reply: ...
    @abstractmethod
    def drag(self, source: str, target: str) -> Reply: ...
    @abstractmethod
    def upload(self, ref: str) -> Reply: ...
    @abstractmethod
    def scroll_down(self, ref: str | None) -> Reply: ...
    @abstractmethod
    def dialog(self, accept: bool, text: str) -> Reply: ...
    @abstractmethod
    def wait_for(self, text: str) -> Reply: ...
    @abstractmethod
    def last_tab(self) -> Reply:
        """Makes the most recently opened of the open tabs current."""

    @abstractmethod
    def replace_tab(self) -> Reply:
        """Gives up on the current tab, so that the next navigation gets a new one."""

    def download(self, ref: str) -> Reply:
        return self.click(ref)

    def date_field(self, name: str) -> tuple[str, str]:
        """The name under which the date field `name` has a ref, and the text that precedes it."""
        return name, ""


class McpTool(Tool):
    """A tool that is an MCP server. The server starts with the first call, and again after it has been killed."""

    client: Mcp | None = None

    @abstractmethod
    def command(self) -> list[str | Path]: ...

    def call(self, tool: str, **arguments: object) -> Reply:
        if self.client is None:
            self.client = Mcp(self.work.spawn(*self.command()), timeout=self.time_left())
        self.client.channel.timeout = self.time_left()
        return self.client.attempt(tool, **arguments)

    def kill(self) -> None:
        if self.client:
            self.client.process.kill()
            self.client = None
        super().kill()
