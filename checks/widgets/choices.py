"""Dropdowns with one choice or several."""

from ..harness.workspace import Workspace
from .play import assert_sets

# One choice


def ant_virtual_select(work: Workspace) -> None:
    assert_sets(work, "ant/select", 'select "Town 47" in "Depot"', to="Town 47")


def ant_virtual_select_over_another(work: Workspace) -> None:
    assert_sets(work, "ant/selected", 'select "Town 47" in "Depot"', to="Town 47")


def ant_cascader(work: Workspace) -> None:
    assert_sets(work, "ant/cascader", 'select "South / Mill" in "Place"', to=["South", "Mill"])


def choices_single(work: Workspace) -> None:
    assert_sets(work, "choices/single", 'select "Town 47" in "Depot"', to="Town 47")


def choices_single_by_number(work: Workspace) -> None:
    assert_sets(work, "choices/single", 'select "Town 47" in combobox "Depot" number 1', to="Town 47")


def mui_autocomplete(work: Workspace) -> None:
    assert_sets(work, "mui/autocomplete", 'select "Town 47" in "Depot"', to="Town 47")


def radix_select(work: Workspace) -> None:
    assert_sets(work, "radix/select", 'select "Town 47" in "Depot"', to="Town 47")


def react_select_single(work: Workspace) -> None:
    steps = 'select "Town 47" in "Depot"', 'expect "Depot" is "Town 47"'
    assert_sets(work, "react-select/single", *steps, to="Town 47")


def react_select_is_read_and_cleared(work: Workspace) -> None:
    steps = 'select each of "Apple; Plum" in "Fruit"', 'expect "Fruit" is "Apple, Plum"', 'select each of "" in "Fruit"'
    assert_sets(work, "react-select/multiple", *steps, to=[])


def react_select_without_search(work: Workspace) -> None:
    assert_sets(work, "react-select/plain", 'select "Large" in "Size"', to="Large")


def tom_select_single(work: Workspace) -> None:
    assert_sets(work, "tom-select/single", 'select "Zell" in "Depot"', to="Zell")


# Several choices. Where Pear was chosen before it must go, as it does in a native select.


def choices_multiple_drops_pear(work: Workspace) -> None:
    assert_sets(work, "choices/multiple", 'select "Apple", "Plum" in "Fruit"', to=["Apple", "Plum"])


def choices_multiple_by_role(work: Workspace) -> None:
    """The role fits the select that Choices hides. wend may refuse that select, but must not set it alone."""
    assert_sets(
        work, "choices/multiple", 'select "Apple", "Plum" in listbox "Fruit"', to=["Apple", "Plum"], may_refuse=True
    )


def mui_multiple_drops_pear(work: Workspace) -> None:
    assert_sets(work, "mui/multiple", 'select "Apple", "Plum" in "Fruit"', to=["Apple", "Plum"])


def react_select_multiple_drops_pear(work: Workspace) -> None:
    assert_sets(work, "react-select/multiple", 'select "Apple", "Plum" in "Fruit"', to=["Apple", "Plum"])


def shoelace_multiple_drops_pear(work: Workspace) -> None:
    assert_sets(work, "shoelace/multiple", 'select "Apple", "Plum" in "Fruit"', to=["Apple", "Plum"])


def tom_select_multiple(work: Workspace) -> None:
    assert_sets(work, "tom-select/multiple", 'select "Apple", "Plum" in "Fruit"', to=["Apple", "Plum"])
