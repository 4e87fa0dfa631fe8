"""Chakra UI, for React."""

from ...harness.workspace import Workspace
from ..grid_checks import collects
from ..play import assert_sets
from ..refusals import assert_lacks_option, assert_stops_at_maximum


def chakra_select_over_another(work: Workspace) -> None:
    assert_sets(work, "chakra/select", 'select "Town 47" in "Depot"', to="Town 47")


def chakra_searchable_select(work: Workspace) -> None:
    assert_sets(work, "chakra/search", 'select "Town 47" in "Depot"', to="Town 47")


def chakra_multiple_drops_pear(work: Workspace) -> None:
    assert_sets(work, "chakra/multiple", 'select "Apple", "Plum" in "Fruit"', to=["Apple", "Plum"])


def chakra_missing_option(work: Workspace) -> None:
    assert_lacks_option(work, "chakra/search")


def chakra_number_past_its_maximum(work: Workspace) -> None:
    assert_stops_at_maximum(work, "chakra/number")


def chakra_date_over_another(work: Workspace) -> None:
    assert_sets(work, "chakra/date", 'fill "Delivery" with "04/15/2032"', to="2032-04-15")


def chakra_slider(work: Workspace) -> None:
    assert_sets(work, "chakra/slider", 'fill "Volume" with "65"', to=65)


def chakra_switch(work: Workspace) -> None:
    assert_sets(work, "chakra/switch", 'check "Gift wrap"', to=True)


def chakra_segmented_control(work: Workspace) -> None:
    assert_sets(work, "chakra/segments", 'select "Large" in "Size"', to="Large")


def chakra_rating(work: Workspace) -> None:
    assert_sets(work, "chakra/rating", 'fill "Quality" with "4"', to=4)


def chakra_chip(work: Workspace) -> None:
    assert_sets(work, "chakra/tags", 'fill "Labels" with "oak"', "press Enter", to=["oak"])


def chakra_table_sticky_header(work: Workspace) -> None:
    collects(work, "chakra/table")
