"""A scratch folder in which wend runs as a flow, a batch, a shell session or an MCP server."""

import contextlib
import csv
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from .programs import browser_path, wend_path
from .rpc import TIMEOUT, Json, Mcp
from .site import Route, Site

# These flags allow everything on the host where the sites are.
OWN_HOST = ("--allow-host", "127.0.0.1")
PRIVATE_VARIABLE = re.compile("API_KEY|TOKEN|_BASE_URL$|_PROXY$", re.IGNORECASE)


@dataclass(repr=False)
class Ran:
    """A command that has ended. `rows` are the results of a batch."""

    status: int
    stdout: str
    stderr: str
    rows: list[dict[str, str]] = field(default_factory=list)

    def output(self) -> str:
        """The standard output of a command that must have succeeded."""
        assert self.status == 0, self.stderr
        return self.stdout

    @property
    def values(self) -> Json:
        """What a flow has read."""
        assert self.status == 0, self
        return dict(json.loads(self.stdout)["values"])

    @property
    def statuses(self) -> list[str]:
        return [row["status"] for row in self.rows]

    def __repr__(self) -> str:
        # The page's text and the path of the trajectory follow an error.
        lines = self.stderr.strip().splitlines() or [""]
        summary = next((line for line in lines if line.startswith("error:")), lines[-1]).strip()
        return f"exit {self.status}{f' {self.statuses}' if self.rows else ''}: {summary}"


def grants(site: Site, *, write: bool = True) -> list[str]:
    """The flags under which a loopback site is treated as a public one, with or without a grant to write there."""
    return [f"--allow={category}@{site.address}" for category in ["private-network", *["write"] * write]]


def read_results(folder: Path) -> list[dict[str, str]]:
    """The rows of a batch's results, or none if the batch has not begun."""
    if not (folder / "results.csv").exists():
        return []
    with (folder / "results.csv").open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


class Workspace(contextlib.ExitStack):
    """Holds wend's state, configuration and temporary files. Its sites and processes end with it."""

    def __init__(self) -> None:
        super().__init__()
        scratch = tempfile.TemporaryDirectory(prefix="wend-", ignore_cleanup_errors=True)
        self.folder = Path(self.enter_context(scratch)).resolve()
        self.state, self.temporary, self.log = self.folder / "state", self.folder / "tmp", self.folder / "stderr.log"
        self.temporary.mkdir()
        self.env = {name: value for name, value in os.environ.items() if not PRIVATE_VARIABLE.search(name)}
        self.env |= {"WEND_STATE_DIR": str(self.state), "WEND_NO_DNS": "1", "WEND_CHROME": browser_path()}
        self.env |= {"XDG_CONFIG_HOME": str(self.folder / "config"), "TMPDIR": str(self.temporary)}

    def site(self, routes: Mapping[str, Route] | str, host: str = "127.0.0.1") -> Site:
        """Serves the routes, or one page at `/`. Nothing is cached."""
        routes = {"/": routes} if isinstance(routes, str) else routes
        return self.enter_context(Site(routes, host=host, headers={"Cache-Control": "no-store"}))

    def write(self, name: str, content: str | bytes) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def spawn(self, *command: object) -> subprocess.Popen[bytes]:
        """Starts any program, with pipes for its input and output. Its errors go to `log`."""
        with self.log.open("ab") as log:
            pipe, words = subprocess.PIPE, list(map(str, command))
            process = subprocess.Popen(words, env=self.env, cwd=self.folder, stdin=pipe, stdout=pipe, stderr=log)
        self.callback(stop, process)
        return process

    def wend(self, *arguments: object, timeout: float = TIMEOUT) -> Ran:
        ran = subprocess.run(
            [wend_path(), *map(str, arguments)],
            env=self.env,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )
        return Ran(ran.returncode, ran.stdout, ran.stderr)

    def write_flow(self, site: Site, flow: str) -> Path:
        """A line such as `open /orders` opens that path of the site."""
        return self.write("run.flow", re.sub(r"(?m)^(\s*open )/", rf"\g<1>{site.origin}/", flow))

    def run(self, site: Site, flow: str, *flags: object, write: bool = True) -> Ran:
        return self.wend("run", self.write_flow(site, flow), "--json", *grants(site, write=write), *flags)

    def batch(self, site: Site, flow: str, rows: str | bytes, *flags: object) -> Ran:
        """Runs the flow over the text of a CSV file or the bytes of a workbook, into the folder `out`."""
        file = self.write("rows.csv" if isinstance(rows, str) else "rows.xlsx", rows)
        ran = self.wend("batch", self.write_flow(site, flow), file, "--out", "out", *grants(site), *flags)
        ran.rows = read_results(self.folder / "out")
        return ran

    def shell(self, url: str, *flags: object) -> Callable[..., Ran]:
        """Opens a page with `wend -s`, and returns a function that runs further verbs in that session."""
        self.callback(self.wend, "-s", "check", "close")
        self.wend("-s", "check", "open", url, *flags).output()
        return lambda *words: self.wend("-s", "check", *words)

    def mcp(self, *flags: object) -> Mcp:
        """Starts `wend mcp`. The client names its tools without `browser_`."""
        return Mcp(self.spawn(wend_path(), "mcp", *flags), "browser_")

    def open(self, site: Site, *flags: object) -> tuple[Mcp, str]:
        """Returns an MCP client on the site's first page, and that page's snapshot."""
        mcp = self.mcp(*grants(site), *flags)
        return mcp, mcp.call("navigate", url=f"{site.origin}/")


def first_line(server: subprocess.Popen[bytes]) -> str:
    """Waits for the address that one of wend's servers prints once it listens."""
    assert server.stdout
    return server.stdout.readline().decode().strip()


def stop(process: subprocess.Popen[bytes]) -> None:
    """Asks a process to end, and kills it if it does not."""
    with contextlib.suppress(OSError), process:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()


@contextlib.contextmanager
def wend_tools(*flags: str) -> Iterator[Callable[..., str]]:
    """Yields a function that calls a tool and returns its reply. With no flags, everything is allowed on 127.0.0.1."""
    with Workspace() as work, contextlib.closing(work.mcp(*(flags or OWN_HOST))) as mcp:
        yield mcp.call


def whole_snapshot(tool: Callable[..., str]) -> str:
    """Every part of the whole page's snapshot."""
    first = tool("snapshot", full=True)
    count = re.search(r"\n\(Part 1 of (\d+)", first)
    return "\n".join([first, *(tool("snapshot", part=part) for part in range(2, int(count[1]) + 1 if count else 0))])
