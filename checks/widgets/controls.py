"""Numbers, dates, sliders, switches, editors and drags."""

from ..harness.workspace import Workspace
from .play import assert_sets, error_of, play

# Numbers, and dates in the form that the field itself shows


def ant_number_past_its_maximum(work: Workspace) -> None:
    """The 7 shows that the field was found. The 25 must fail, and leave the 7 or the library's own limit."""
    ran, states = play(work, "ant/number", 'fill "Guests" with "7"', 'fill "Guests" with "25"')
    assert ran.status != 0, f"silent: 25 is past the maximum, and it holds {states[-1]!r}"
    assert len(states) > 1, f"refused: {error_of(ran)}"
    assert 7 in states and states[-1] in (7, 10), f"stray: it held {states}, yet: {error_of(ran)}"


def ant_date(work: Workspace) -> None:
    assert_sets(work, "ant/date", 'fill "Delivery" with "2032-04-15"', to="2032-04-15")


def flatpickr_typed_date(work: Workspace) -> None:
    assert_sets(work, "flatpickr", 'fill "Delivery" with "15/04/2032"', to="2032-04-15")


def mui_date(work: Workspace) -> None:
    assert_sets(work, "mui/date", 'fill "Delivery" with "04/15/2032"', to="2032-04-15")


def mui_date_over_another(work: Workspace) -> None:
    for _ in range(6):  # A race, which one try can win by luck.
        assert_sets(work, "mui/dated", 'fill "Delivery" with "04/15/2032"', to="2032-04-15")


def mui_date_in_sections(work: Workspace) -> None:
    assert_sets(work, "mui/sections", 'fill "Delivery" with "04/15/2032"', to="2032-04-15")


# Other controls


def mui_slider(work: Workspace) -> None:
    assert_sets(work, "mui/slider", 'fill "Volume" with "65"', to=65)


def radix_slider(work: Workspace) -> None:
    assert_sets(work, "radix/slider", 'fill "Volume" with "65"', to=65)


def react_aria_slider(work: Workspace) -> None:
    assert_sets(work, "react-aria/slider", 'fill "Volume" with "65"', to=65)


def shoelace_range(work: Workspace) -> None:
    assert_sets(work, "shoelace/range", 'fill "Volume" with "65"', to=65)


def mui_switch(work: Workspace) -> None:
    assert_sets(work, "mui/switch", 'fill "Gift wrap" with "true"', to=True)


def tom_select_tags(work: Workspace) -> None:
    assert_sets(work, "tom-select/tags", 'fill "Labels" with "oak,elm"', "press Enter", to=["elm", "oak"])


def quill_two_lines(work: Workspace) -> None:
    assert_sets(work, "editors/quill", r'fill "Comment" with "One\nTwo"', to="One\nTwo")


def tiptap_two_lines(work: Workspace) -> None:
    assert_sets(work, "editors/tiptap", r'fill "Comment" with "One\nTwo"', to="One\nTwo")


def sortable_drag(work: Workspace) -> None:
    for _ in range(8):  # A race with the list's animation, which one try can win by luck.
        assert_sets(work, "sortable", 'drag "Wash" to "Fold"', to=["Dry", "Iron", "Fold", "Wash"])


def xterm_gets_a_command_once(work: Workspace) -> None:
    assert_sets(
        work, "xterm", 'fill "Terminal input" with "touch once"', "press Enter", to={"ran": ["touch once"], "line": ""}
    )
