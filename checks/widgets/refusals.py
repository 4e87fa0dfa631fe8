"""Steps that must fail. Each follows a step that must work, which shows that the control was found."""

from ..harness.workspace import Workspace
from .play import error_of, play


def assert_stops_at_maximum(work: Workspace, widget: str) -> None:
    """The field "Guests" takes at most 10. A 25 must fail, and leave the 7 before it or the library's own limit."""
    ran, states = play(work, widget, 'fill "Guests" with "7"', 'fill "Guests" with "25"')
    assert ran.status != 0, f"silent: 25 is past the maximum, and it holds {states[-1]!r}"
    assert len(states) > 1, f"refused: {error_of(ran)}"
    assert 7 in states and states[-1] in (7, 10), f"stray: it held {states}, yet: {error_of(ran)}"


def assert_lacks_option(work: Workspace, widget: str) -> None:
    """The list "Depot" has no Town 99. Asking for it must fail, and leave the Town 3 that was chosen before."""
    ran, states = play(work, widget, 'select "Town 3" in "Depot"', 'select "Town 99" in "Depot"')
    assert ran.status != 0, f"silent: there is no Town 99, and it holds {states[-1]!r}"
    assert len(states) > 1, f"refused: {error_of(ran)}"
    assert states[-1] == "Town 3", f"stray: it held {states}, yet: {error_of(ran)}"
    assert error_of(ran).startswith("line 3"), f"stray: Town 3 was chosen, yet: {error_of(ran)}"
