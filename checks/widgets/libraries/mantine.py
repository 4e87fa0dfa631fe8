"""Mantine, for React."""

from ...harness.workspace import Workspace
from ..grid_checks import collects
from ..play import assert_sets
from ..refusals import assert_lacks_option, assert_stops_at_maximum


def mantine_select_over_another(work: Workspace) -> None:
    assert_sets(work, "mantine/select", 'select "Town 47" in "Depot"', to="Town 47")


def mantine_searchable_select(work: Workspace) -> None:
    assert_sets(work, "mantine/search", 'select "Town 47" in "Depot"', to="Town 47")


def mantine_multiple_drops_pear(work: Workspace) -> None:
    assert_sets(work, "mantine/multiple", 'select "Apple", "Plum" in "Fruit"', to=["Apple", "Plum"])


def mantine_missing_option(work: Workspace) -> None:
    assert_lacks_option(work, "mantine/search")


def mantine_autocomplete(work: Workspace) -> None:
    assert_sets(work, "mantine/autocomplete", 'select "Zell" in "Depot"', to="Zell")


def mantine_tags(work: Workspace) -> None:
    assert_sets(work, "mantine/tags", 'fill "Labels" with "oak,elm"', "press Enter", to=["elm", "oak"])


def mantine_number_past_its_maximum(work: Workspace) -> None:
    assert_stops_at_maximum(work, "mantine/number")


def mantine_date_over_another(work: Workspace) -> None:
    assert_sets(work, "mantine/date", 'fill "Delivery" with "April 15, 2032"', to="2032-04-15")


def mantine_time_in_sections(work: Workspace) -> None:
    assert_sets(work, "mantine/time", 'fill "Pickup" with "14:30"', to="14:30")


def mantine_slider(work: Workspace) -> None:
    assert_sets(work, "mantine/slider", 'fill "Volume" with "65"', to=65)


def mantine_segmented_control(work: Workspace) -> None:
    assert_sets(work, "mantine/segments", 'select "Large" in "Size"', to="Large")


def mantine_table_sticky_header(work: Workspace) -> None:
    collects(work, "mantine/table")
