"""Picks cases by name, runs them, and reports them. A case's full name is `GROUP.CASE`."""

import argparse
import fnmatch
import inspect
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import ModuleType

from .programs import wend_path
from .workspace import Workspace

# A case passes if it returns, and fails if it raises an exception.
Case = Callable[[], object]
LONGEST_REASON = 400


def case_parser(program: str, description: str | None, jobs: int | None = None) -> argparse.ArgumentParser:
    """Returns a parser that takes names of cases. With `jobs`, it also takes --jobs, and that is the default."""
    parser = argparse.ArgumentParser(prog=f"python3 -m {program}", description=description)
    parser.add_argument("names", nargs="*", metavar="NAME", help="a group, a case, or a pattern with * (default: all)")
    parser.add_argument("--list", action="store_true", help="print the names of the cases, and run none")
    if jobs:
        parser.add_argument("--jobs", type=int, default=jobs, help="how many cases run at once (default: %(default)s)")
    return parser


def select(names: Iterable[str], arguments: argparse.Namespace) -> list[str]:
    """Returns the names that the command line picks, in their own order. With --list it prints them and exits."""

    def fits(name: str, pattern: str) -> bool:
        return any(fnmatch.fnmatchcase(part, pattern) for part in (name, *name.split(".", 1)))

    names, patterns = list(names), arguments.names or ["*"]
    if unknown := [pattern for pattern in patterns if not any(fits(name, pattern) for name in names)]:
        raise SystemExit(f"No group or case is named {' or '.join(unknown)}. --list prints the names.")
    picked = [name for name in names if any(fits(name, pattern) for pattern in patterns)]
    if arguments.list:
        print(*picked, sep="\n")
        raise SystemExit(0)
    return picked


def cases_in(*modules: ModuleType) -> dict[str, Case]:
    """Each module is a group, and each of its public functions is a case that takes a new `Workspace`."""

    def in_workspace(function: Callable[[Workspace], None]) -> None:
        with Workspace() as work:
            function(work)

    return {
        f"{module.__name__.rpartition('.')[2]}.{name}": partial(in_workspace, function)
        for module in modules
        for name, function in vars(module).items()
        if inspect.isfunction(function) and function.__module__ == module.__name__ and not name.startswith("_")
    }


def run_cases(cases: Mapping[str, Case], arguments: argparse.Namespace) -> int:
    """Runs the cases that the command line picks, prints a line for each and a count, and returns the exit status."""
    names = select(cases, arguments)
    width = max(map(len, names))
    wend_path()

    def run(name: str) -> bool:
        started, reason = time.monotonic(), ""
        try:
            cases[name]()
        except Exception as error:
            kind = "" if isinstance(error, AssertionError) and str(error) else f"{type(error).__name__}: "
            reason = kind + str(error)
        # A reason may quote a page, so it is escaped. Someone who runs a single case gets all of it.
        shown = (reason if len(names) == 1 else reason[:LONGEST_REASON]).encode("unicode_escape").decode()
        line = f"{'FAIL' if reason else 'ok  '} {name:{width}} {time.monotonic() - started:5.1f} s  {shown}"
        print(f"{line.rstrip()}\n", end="", flush=True)
        return not reason

    pool = ThreadPoolExecutor(max(1, getattr(arguments, "jobs", 1)))
    try:
        passed = sum(pool.map(run, names))
    finally:
        pool.shutdown(cancel_futures=True)
    print(f"{passed} passed, {len(names) - passed} failed")
    return int(passed < len(names))
