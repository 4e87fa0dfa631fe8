"""Arco Design, for React."""

from ...harness.workspace import Workspace
from ..grid_checks import collects
from ..play import assert_sets
from ..refusals import assert_lacks_option, assert_stops_at_maximum


def arco_select_over_another(work: Workspace) -> None:
    assert_sets(work, "arco/select", 'select "Town 47" in "Depot"', to="Town 47")


def arco_searchable_select(work: Workspace) -> None:
    assert_sets(work, "arco/search", 'select "Town 47" in "Depot"', to="Town 47")


def arco_multiple_drops_pear(work: Workspace) -> None:
    assert_sets(work, "arco/multiple", 'select "Apple", "Plum" in "Fruit"', to=["Apple", "Plum"])


def arco_missing_option(work: Workspace) -> None:
    assert_lacks_option(work, "arco/search")


def arco_cascader_over_another(work: Workspace) -> None:
    assert_sets(work, "arco/cascader", 'select "South / Mill" in "Place"', to=["South", "Mill"])


def arco_number_past_its_maximum(work: Workspace) -> None:
    assert_stops_at_maximum(work, "arco/number")


def arco_date_over_another(work: Workspace) -> None:
    assert_sets(work, "arco/date", 'fill "Delivery" with "2032-04-15"', to="2032-04-15")


def arco_time_over_another(work: Workspace) -> None:
    assert_sets(work, "arco/time", 'fill "Pickup" with "14:30:00"', to="14:30:00")


def arco_slider(work: Workspace) -> None:
    assert_sets(work, "arco/slider", 'fill "Volume" with "65"', to=65)


def arco_switch(work: Workspace) -> None:
    assert_sets(work, "arco/switch", 'check "Gift wrap"', to=True)


def arco_radio_buttons(work: Workspace) -> None:
    assert_sets(work, "arco/segments", 'select "Large" in "Size"', to="Large")


def arco_table_fixed_column_and_pages(work: Workspace) -> None:
    collects(work, "arco/table", pager="Go to next page")
