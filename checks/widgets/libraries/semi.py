"""Semi Design, for React."""

from ...harness.workspace import Workspace
from ..grid_checks import collects
from ..play import assert_sets
from ..refusals import assert_lacks_option, assert_stops_at_maximum


def semi_select_over_another(work: Workspace) -> None:
    assert_sets(work, "semi/select", 'select "Town 47" in "Depot"', to="Town 47")


def semi_virtual_select_with_search(work: Workspace) -> None:
    assert_sets(work, "semi/virtual", 'select "Town 47" in "Depot"', to="Town 47")


def semi_multiple_drops_pear(work: Workspace) -> None:
    assert_sets(work, "semi/multiple", 'select "Apple", "Plum" in "Fruit"', to=["Apple", "Plum"])


def semi_missing_option(work: Workspace) -> None:
    assert_lacks_option(work, "semi/select")


def semi_cascader(work: Workspace) -> None:
    assert_sets(work, "semi/cascader", 'select "South / Mill" in "Place"', to=["South", "Mill"])


def semi_tree_select_over_another(work: Workspace) -> None:
    assert_sets(work, "semi/tree", 'select "South / Mill" in "Place"', to="Mill")


def semi_number_past_its_maximum(work: Workspace) -> None:
    assert_stops_at_maximum(work, "semi/number")


def semi_date_over_another(work: Workspace) -> None:
    assert_sets(work, "semi/date", 'fill "Delivery" with "2032-04-15"', to="2032-04-15")


def semi_slider(work: Workspace) -> None:
    assert_sets(work, "semi/slider", 'fill "Volume" with "65"', to=65)


def semi_rating(work: Workspace) -> None:
    assert_sets(work, "semi/rating", 'fill "Quality" with "4"', to=4)


def semi_chip(work: Workspace) -> None:
    assert_sets(work, "semi/tags", 'fill "Labels" with "oak"', "press Enter", to=["oak"])


def semi_table_virtual_rows(work: Workspace) -> None:
    collects(work, "semi/table")
