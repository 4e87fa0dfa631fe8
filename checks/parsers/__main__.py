"""Gives each of wend's readers of outside files seeded mutations of a sample, by the way that a user's file takes.

Each must be read, or get an error that names it. None may end wend, leave a process behind or print a panic.
"""

import contextlib
import json
import platform
import random
import re
import shutil
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from ..harness.cases import case_parser, select
from ..harness.programs import wend_path
from ..harness.rpc import Json, Mcp
from ..harness.site import serve
from ..harness.workspace import OWN_HOST, Workspace
from . import samples
from .mutate import mutated
from .samples import Parts

# The longest that wend gives a small file, and some more.
TIMEOUT = 150
PANIC = re.compile("panicked|RUST_BACKTRACE|overflowed its stack|memory allocation of|the process that reads it failed")
LIMIT = re.compile("needs more than|unpacks to more|without end|draws itself|inside itself|too many pixels")
PLATFORM = "linux64" if platform.machine() == "x86_64" else "linux-arm64"

# Whether the file was read, and what wend said.
Answer = tuple[bool, str]


class Readers:
    """One session serves all the files that a page or an agent can bring, so it must outlive them all."""

    def __init__(self, work: Workspace, origin: str, mcp: Mcp) -> None:
        self.work, self.folder, self.origin, self.mcp = work, work.folder, origin, mcp
        self.call("session", operation="start", url="about:blank")
        self.record = work.state / "sessions/s"
        self.process = json.loads((self.record / "session.json").read_text())["process_id"]

    def call(self, tool: str, **arguments: object) -> Json:
        result = self.mcp.result(tool, session_id="s", screenshot=False, **arguments)
        if "structuredContent" not in result:
            raise SystemExit(f"The session has failed: {result}")
        return dict(result["structuredContent"])

    def act(self, action: str, **parameters: object) -> Answer:
        result = self.call("actions", actions=[{action: parameters}])["results"][0]
        return not result.get("error"), result.get("error") or result["extracted_content"]

    def run(self, *arguments: object) -> tuple[int, str]:
        ran = self.work.wend(*arguments, timeout=TIMEOUT)
        if ran.status not in (0, 1, 2):
            raise SystemExit(f"wend ended with {ran.status}: {ran.stderr!r}")
        return ran.status, ran.stderr

    def served(self, file: Path) -> Answer:
        self.act("navigate", url=f"{self.origin}/{file.name}")
        return self.act("extract", query="all")

    def read(self, file: Path) -> Answer:
        return self.act("read_file", file_name=str(file))

    def appended(self, file: Path) -> Answer:
        return self.act("write_file", file_name=str(file), content="More", append=True)

    def rows(self, file: Path) -> Answer:
        """Its folder is a file, so the batch stops once it has read the rows."""
        flow = self.folder / "a.flow"
        flow.write_text("open about:blank#{{name}}{{zip}}")
        _, said = self.run("batch", flow, file, "--out", flow)
        return "Name another folder with --out" in said, said

    def installed(self, file: Path) -> Answer:
        downloads = {"chrome-headless-shell": [{"platform": PLATFORM, "url": file.name}]}
        versions = {"channels": {"Stable": {"version": "1.0", "downloads": downloads}}}
        (file.parent / "versions.json").write_text(json.dumps(versions))
        cache = self.folder / "cache"
        status, said = self.run(
            "install", "--browser-versions-url", f"{self.origin}/versions.json", "--browser-cache", cache
        )
        shutil.rmtree(cache)
        return status == 0, said

    def fault(self, file: Path, answer: Answer) -> str | None:
        is_read, said = answer
        tasks = Path(f"/proc/{self.process}/task")
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            children = [child for task in tasks.iterdir() for child in (task / "children").read_text().split()]
            if any(b"--wend-parser" in Path(f"/proc/{child}/cmdline").read_bytes() for child in children):
                return "its parser is still running"
        if not tasks.exists():
            return "the session has ended"
        if PANIC.search(said + (self.record / "log").read_text()):
            return "a panic or a crash shows"
        return None if is_read or file.name in said else "the error does not name the file"


@contextlib.contextmanager
def readers() -> Iterator[Readers]:
    with Workspace() as work:
        (files := work.folder / "site").mkdir()
        server = work.spawn(wend_path(), "mcp-stdio", *OWN_HOST, "--available-file-path", files)
        work.callback(work.wend, "session", "stop", "s")
        yield Readers(work, serve(lambda _: None, files), Mcp(server, "browser_use_", TIMEOUT))


Reader = Callable[[Readers, Path], Answer]
KINDS: dict[str, tuple[Reader, str, Parts, Callable[[Parts], bytes]]] = {
    "pdf-served": (Readers.served, "pdf", samples.pdf(), samples.pack_pdf),
    "pdf-read": (Readers.read, "pdf", samples.pdf(), samples.pack_pdf),
    "pdf-append": (Readers.appended, "pdf", samples.pdf(), samples.pack_pdf),
    "docx-read": (Readers.read, "docx", samples.docx(), samples.pack_zip),
    "docx-append": (Readers.appended, "docx", samples.docx(), samples.pack_zip),
    "png": (Readers.read, "png", samples.png(), samples.pack_png),
    "jpeg": (Readers.read, "jpg", samples.jpeg(), samples.pack_jpeg),
    "xlsx": (Readers.rows, "xlsx", samples.workbook(), samples.pack_zip),
    "ods": (Readers.rows, "ods", samples.open_document(), samples.pack_zip),
    "csv": (Readers.rows, "csv", samples.csv(), samples.pack_text),
    "jsonl": (Readers.rows, "jsonl", samples.json_lines(), samples.pack_text),
    "zip": (Readers.installed, "zip", samples.browser(PLATFORM), samples.pack_zip),
}
LARGE: dict[str, tuple[str, Callable[[], Parts]]] = {
    "pdf-served": ("1,000 pages", lambda: samples.pdf(1000, 45)),
    "pdf-read": ("1,000 pages", lambda: samples.pdf(1000, 45)),
    "xlsx": ("100,000 rows", lambda: samples.workbook(100_000)),
}


def check(kind: str, wend: Readers, seeds: range, large: bool) -> int:
    """Prints the counts, and gives the number of faults."""
    reader, ending, parts, pack = KINDS[kind]

    def give(name: str, content: bytes) -> tuple[Answer, str | None, float]:
        file = wend.folder / "site" / f"{kind}-{name}.{ending}"
        file.write_bytes(content)
        started = time.monotonic()
        answer = reader(wend, file)
        file.unlink()
        return answer, wend.fault(file, answer), time.monotonic() - started

    whole = [("sample", parts)] + ([("large", LARGE[kind][1]())] if large and kind in LARGE else [])
    for name, own in whole:
        (is_read, said), fault, seconds = give(name, pack(own))
        if fault or not is_read:
            raise SystemExit(f"{kind}: the {name} file is not read: {fault or said}")
        if name == "large":
            print(f"{kind:12} {LARGE[kind][0]} are read in {seconds:.1f} s")

    counts, longest = Counter[str](), 0.0
    for seed in seeds:
        (is_read, said), fault, seconds = give(str(seed), mutated(random.Random(f"{kind} {seed}"), parts, pack))
        counts["faults" if fault else "read" if is_read else "at a limit" if LIMIT.search(said) else "refused"] += 1
        longest = max(longest, seconds)
        if fault:
            print(f"{kind}, seed {seed}: {fault}: {said[:300]!r}")
    figures = ", ".join(f"{counts[name]} {name}" for name in ("read", "refused", "at a limit", "faults"))
    print(f"{kind:12} {len(seeds)} mutations: {figures}. The longest took {longest:.1f} s", flush=True)
    return counts["faults"]


def main() -> None:
    parser = case_parser("checks.parsers", __doc__)
    parser.add_argument("--runs", type=int, default=2000, help="mutations of each kind")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--large", action="store_true", help="also read large files that are not damaged")
    arguments = parser.parse_args()
    kinds = select(KINDS, arguments)
    seeds = range(arguments.seed, arguments.seed + arguments.runs)
    with readers() as wend:
        faults = sum(check(kind, wend, seeds, arguments.large) for kind in kinds)
    sys.exit(faults > 0)


if __name__ == "__main__":
    main()
