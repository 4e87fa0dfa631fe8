"""Naive UI, for Vue. Its form items show a label, but do not tie it to the control."""

from ...harness.workspace import Workspace
from ..grid_checks import collects
from ..play import assert_sets
from ..refusals import assert_lacks_option, assert_stops_at_maximum


def naive_virtual_select_over_another(work: Workspace) -> None:
    assert_sets(work, "naive/select", 'select "Town 47" in "Depot"', to="Town 47")


def naive_searchable_select(work: Workspace) -> None:
    assert_sets(work, "naive/search", 'select "Town 47" in "Depot"', to="Town 47")


def naive_multiple_drops_pear(work: Workspace) -> None:
    assert_sets(work, "naive/multiple", 'select "Apple", "Plum" in "Fruit"', to=["Apple", "Plum"])


def naive_missing_option(work: Workspace) -> None:
    assert_lacks_option(work, "naive/search")


def naive_cascader(work: Workspace) -> None:
    assert_sets(work, "naive/cascader", 'select "South / Mill" in "Place"', to="Mill")


def naive_tree_select_over_another(work: Workspace) -> None:
    assert_sets(work, "naive/tree", 'select "South / Mill" in "Place"', to="Mill")


def naive_number_past_its_maximum(work: Workspace) -> None:
    assert_stops_at_maximum(work, "naive/number")


def naive_date_over_another(work: Workspace) -> None:
    assert_sets(work, "naive/date", 'fill "Delivery" with "2032-04-15"', to="2032-04-15")


def naive_time_over_another(work: Workspace) -> None:
    assert_sets(work, "naive/time", 'fill "Pickup" with "14:30:00"', to="14:30:00")


def naive_slider(work: Workspace) -> None:
    assert_sets(work, "naive/slider", 'fill "Volume" with "65"', to=65)


def naive_switch(work: Workspace) -> None:
    assert_sets(work, "naive/switch", 'check "Gift wrap"', to=True)


def naive_table_virtual_rows(work: Workspace) -> None:
    collects(work, "naive/virtual")
