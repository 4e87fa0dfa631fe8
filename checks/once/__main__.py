"""Plays each case of a batch that writes each record once, on one machine and on a queue."""

import inspect
import sys
from collections.abc import Callable
from functools import partial

from ..harness.cases import case_parser, cases_in, run_cases
from ..harness.workspace import Workspace
from . import django, keys, logins, loops, plans, verifying
from .desk import Desk

EVERYWHERE = (keys, verifying, logins, loops)


def play(case: Callable[[Desk], None], is_queued: bool) -> None:
    with Workspace() as work:
        case(Desk(work, is_queued))


if __name__ == "__main__":
    arguments = case_parser("checks.once", __doc__, jobs=4).parse_args()
    cases = {
        f"{group}.{name}": partial(play, case, group == "queued")
        for group, modules in {"local": EVERYWHERE, "queued": (*EVERYWHERE, plans)}.items()
        for module in modules
        for name, case in inspect.getmembers(module, inspect.isfunction)
        if case.__module__ == module.__name__ and not name.startswith("_")
    }
    sys.exit(run_cases({**cases, **cases_in(django)}, arguments))
