"""Blueprint, for React."""

from ...harness.workspace import Workspace
from ..play import assert_sets, error_of, play
from ..refusals import assert_lacks_option, assert_stops_at_maximum


def blueprint_select_over_another(work: Workspace) -> None:
    assert_sets(work, "blueprint/select", 'select "Town 47" in "Depot"', to="Town 47")


def blueprint_suggest_over_another(work: Workspace) -> None:
    assert_sets(work, "blueprint/suggest", 'select "Town 47" in "Depot"', to="Town 47")


def blueprint_multiple_drops_pear(work: Workspace) -> None:
    assert_sets(work, "blueprint/multiple", 'select "Apple", "Plum" in "Fruit"', to=["Apple", "Plum"])


def blueprint_missing_option(work: Workspace) -> None:
    assert_lacks_option(work, "blueprint/suggest")


def blueprint_tags(work: Workspace) -> None:
    assert_sets(work, "blueprint/tags", 'fill "Labels" with "oak,elm"', "press Enter", to=["elm", "oak"])


def blueprint_number_past_its_maximum(work: Workspace) -> None:
    assert_stops_at_maximum(work, "blueprint/number")


def blueprint_date_over_another(work: Workspace) -> None:
    assert_sets(work, "blueprint/date", 'fill "Delivery" with "04/15/2032"', to="2032-04-15")


def blueprint_slider(work: Workspace) -> None:
    assert_sets(work, "blueprint/slider", 'fill "Volume" with "65"', to=65)


def blueprint_switch(work: Workspace) -> None:
    assert_sets(work, "blueprint/switch", 'check "Gift wrap"', to=True)


def blueprint_segmented_control(work: Workspace) -> None:
    assert_sets(work, "blueprint/segments", 'select "Large" in "Size"', to="Large")


def blueprint_table_without_roles_is_refused(work: Workspace) -> None:
    """Nothing in this table's markup says that it is one. wend must not give a part of it as the whole."""
    ran, _ = play(work, "blueprint/table", 'expect "S1004"', "collect table as it")
    assert ran.status == 1 and "no table" in error_of(ran), f"silent: {ran}"
