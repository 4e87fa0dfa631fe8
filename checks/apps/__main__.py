"""Plays the flows in checks/flows against Django admin, Gitea and NiceGUI, and asks each app what really happened."""

import contextlib
import functools
import sys
from collections.abc import Callable

from ..harness.cases import Case, case_parser, run_cases
from ..harness.workspace import Workspace
from ..nuisance import Tally, browse
from .app import PASSWORD
from .django_admin import Django
from .gitea import Gitea
from .socket_app import NiceGui


def repeat(job: Callable[[int], None], times: int) -> None:
    """Gives the job each turn's number. All turns are played, so that a failure tells how many were right."""
    failures = []
    for turn in range(times):
        try:
            job(turn)
        except AssertionError as error:
            failures.append(f"turn {turn}: {error}")
    assert not failures, f"{times - len(failures)} of {times} were right. {'; '.join(failures)}"


def main() -> int:
    parser = case_parser("checks.apps", __doc__)
    parser.add_argument("--times", type=int, default=20, help="how often each job is done (default: %(default)s)")
    parser.add_argument("--every-control", action="store_true", help="as in checks.nuisance")
    arguments = parser.parse_args()
    times, tally = arguments.times, Tally(arguments.every_control)
    with contextlib.ExitStack() as stack:
        # An app starts when its first case does, and serves its later cases too.
        django = functools.cache(lambda: Django(stack.enter_context(Workspace())))
        gitea = functools.cache(lambda: Gitea(stack.enter_context(Workspace())))
        cases: dict[str, Case] = {
            "django.collect_orders": lambda: repeat(django().collect_orders, times),
            "django.add_order": lambda: repeat(django().add_order, times),
            "django.reject_date": lambda: repeat(django().reject_date, times),
            "django.learn_and_repeat": lambda: django().learn_and_repeat(times),
            "django.browse": lambda: browse("django", django().origin, tally, PASSWORD),
            "gitea.upload_file": lambda: repeat(gitea().upload_file, times),
            "gitea.edit_issue": lambda: repeat(gitea().edit_issue, times),
            "gitea.download_zip": lambda: repeat(gitea().download_zip, times),
            "gitea.browse": lambda: gitea().read_without_a_grant(tally),
            "nicegui.order_in_a_batch": lambda: NiceGui(stack.enter_context(Workspace())).order_in_a_batch(),
        }
        status = run_cases(cases, arguments)
    return int(status or (tally.steps > 0 and not tally.passes()))


if __name__ == "__main__":
    sys.exit(main())
