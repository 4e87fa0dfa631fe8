"""What is read of a dropdown or a grid is what its library holds, or the step fails."""

from ..harness.workspace import Workspace
from .play import error_of, play

FRUIT = 'select "Apple", "Plum" in "Fruit"'


def _assert_reads(work: Workspace, widget: str, name: str, wanted: str, *steps: str) -> None:
    ran, _ = play(work, widget, *steps, f'read "{name}" as it')
    assert ran.status == 0, f"refused: {error_of(ran)}"
    assert ran.values["it"] == wanted, f"wrong data: {widget} gives {ran.values['it']!r}, not {wanted!r}"


def chips_after_a_loose_label_are_read_apart(work: Workspace) -> None:
    for library in ("arco", "element-plus", "naive"):
        _assert_reads(work, f"{library}/multiple", "Fruit", "Apple, Plum", FRUIT)


def a_count_beside_the_choices_is_left_out(work: Workspace) -> None:
    _assert_reads(work, "react-suite/multiple", "Fruit", "Apple, Plum", FRUIT)


def a_count_in_the_place_of_the_choices_is_not_read(work: Workspace) -> None:
    for widget in ("carbon/multiple", "carbon/filtered"):
        ran, _ = play(work, widget, 'read "Fruit" as it')
        assert ran.status == 1 and "counts its choices" in ran.stderr, f"wrong data: {ran.stdout}"


def a_label_or_a_placeholder_is_no_choice(work: Workspace) -> None:
    _assert_reads(work, "vaadin/select", "Depot", "Town 2")
    _assert_reads(work, "naive/search", "Depot", "Town 2")
    _assert_reads(work, "semi/virtual", "Depot", "")


def a_cell_that_is_not_drawn_exists(work: Workspace) -> None:
    steps = 'if no "route-110" exists: fail "a cell"', 'if no "name-3": fail "a text"', 'expect no "S2000" exists'
    ran, _ = play(work, "vaadin/grid", *steps)
    assert ran.status == 0, f"wrong data: {error_of(ran)}"
