"""Element Plus, for Vue."""

from ...harness.workspace import Workspace
from ..grid_checks import collects
from ..play import assert_sets
from ..refusals import assert_lacks_option, assert_stops_at_maximum


def element_plus_select_over_another(work: Workspace) -> None:
    assert_sets(work, "element-plus/select", 'select "Town 47" in "Depot"', to="Town 47")


def element_plus_virtual_select(work: Workspace) -> None:
    assert_sets(work, "element-plus/virtual", 'select "Town 47" in "Depot"', to="Town 47")


def element_plus_multiple_drops_pear(work: Workspace) -> None:
    assert_sets(work, "element-plus/multiple", 'select "Apple", "Plum" in "Fruit"', to=["Apple", "Plum"])


def element_plus_missing_option(work: Workspace) -> None:
    assert_lacks_option(work, "element-plus/select")


def element_plus_cascader(work: Workspace) -> None:
    assert_sets(work, "element-plus/cascader", 'select "South / Mill" in "Place"', to=["South", "Mill"])


def element_plus_number_past_its_maximum(work: Workspace) -> None:
    assert_stops_at_maximum(work, "element-plus/number")


def element_plus_date_over_another(work: Workspace) -> None:
    assert_sets(work, "element-plus/date", 'fill "Delivery" with "2032-04-15"', to="2032-04-15")


def element_plus_slider(work: Workspace) -> None:
    assert_sets(work, "element-plus/slider", 'fill "Volume" with "65"', to=65)


def element_plus_switch(work: Workspace) -> None:
    assert_sets(work, "element-plus/switch", 'check "Gift wrap"', to=True)


def element_plus_rating(work: Workspace) -> None:
    assert_sets(work, "element-plus/rating", 'fill "Quality" with "4"', to=4)


def element_plus_table_fixed_header_and_column(work: Workspace) -> None:
    collects(work, "element-plus/table")


def element_plus_table_virtual_rows(work: Workspace) -> None:
    collects(work, "element-plus/grid")
