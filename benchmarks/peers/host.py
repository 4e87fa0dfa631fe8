"""The clean environment that each contender gets, and the memory and the end of its processes. Linux only."""

import contextlib
import ctypes
import os
import shutil
import signal
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from checks.harness import cdp
from checks.harness.processes import Process, family

PR_SET_CHILD_SUBREAPER = 36


class Memory(NamedTuple):
    """Proportional set sizes in MB."""

    tool: float
    total: float
    unshared: float  # the total without file-backed pages, of which other browsers on the machine take a part


def find_browser(name: str) -> Path | None:
    """Prefers Debian's real binary to its shell wrapper, which adds time and flags."""
    real = Path("/usr/lib/chromium") / name
    found = str(real) if real.is_file() else shutil.which(name)
    return Path(found).resolve() if found else None


def adopt_orphans() -> None:
    """Keeps daemons that detach from their parent inside this process's tree."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def descendants() -> list[Process]:
    return family(os.getpid())[1:]


def memory(browser: Path) -> Memory:
    tool = total = files = 0.0
    for process in descendants():
        with contextlib.suppress(OSError):
            program, size = Path(os.readlink(f"/proc/{process.pid}/exe")), process.pss()
            total += size
            files += process.megabytes("smaps_rollup", "Pss_File:")
            if program != browser and "crashpad" not in program.name:
                tool += size
    return Memory(tool, total, total - files)


def end_descendants() -> None:
    """Kills and reaps what is left of this process's own tree."""
    deadline = time.monotonic() + 10
    while (processes := descendants()) and time.monotonic() < deadline:
        for process in processes:
            process.signal(signal.SIGKILL)
            with contextlib.suppress(ChildProcessError):
                os.waitpid(process.pid, os.WNOHANG)
        time.sleep(0.01)


@contextlib.contextmanager
def empty_home() -> Iterator[Path]:
    """Every process that is started inside the block has ended when the block is left."""
    with tempfile.TemporaryDirectory(prefix="peer") as home:
        try:
            yield Path(home)
        finally:
            end_descendants()


def clean_env(home: Path) -> dict[str, str]:
    """No user configuration, proxy or key reaches a contender."""
    folders = dict.fromkeys(["HOME", "TMPDIR", "XDG_RUNTIME_DIR"], str(home))
    return folders | {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "DO_NOT_TRACK": "1"}


@contextlib.contextmanager
def bare_browser(program: Path, *flags: str) -> Iterator[cdp.Browser]:
    """Starts the browser as a contender would get it, with one blank tab."""
    window = f"--window-size={cdp.WIDTH},{cdp.HEIGHT}"
    with empty_home() as home, cdp.launch(program, window, *flags, "about:blank", env=clean_env(home)) as browser:
        yield browser
