"""React Suite."""

from ...harness.workspace import Workspace
from ..grid_checks import collects
from ..play import assert_sets
from ..refusals import assert_lacks_option, assert_stops_at_maximum


def rsuite_select_over_another(work: Workspace) -> None:
    assert_sets(work, "react-suite/select", 'select "Town 47" in "Depot"', to="Town 47")


def rsuite_virtual_select_with_search(work: Workspace) -> None:
    assert_sets(work, "react-suite/virtual", 'select "Town 47" in "Depot"', to="Town 47")


def rsuite_multiple_drops_pear(work: Workspace) -> None:
    assert_sets(work, "react-suite/multiple", 'select "Apple", "Plum" in "Fruit"', to=["Apple", "Plum"])


def rsuite_missing_option(work: Workspace) -> None:
    assert_lacks_option(work, "react-suite/select")


def rsuite_cascader(work: Workspace) -> None:
    assert_sets(work, "react-suite/cascader", 'select "South / Mill" in "Place"', to="Mill")


def rsuite_tree_select(work: Workspace) -> None:
    assert_sets(work, "react-suite/tree", 'select "South / Mill" in "Place"', to="Mill")


def rsuite_number_past_its_maximum(work: Workspace) -> None:
    assert_stops_at_maximum(work, "react-suite/number")


def rsuite_date_over_another(work: Workspace) -> None:
    assert_sets(work, "react-suite/date", 'fill "Delivery" with "04/15/2032"', to="2032-04-15")


def rsuite_time_over_another(work: Workspace) -> None:
    assert_sets(work, "react-suite/time", 'fill "Pickup" with "14:30"', to="14:30")


def rsuite_slider(work: Workspace) -> None:
    assert_sets(work, "react-suite/slider", 'fill "Volume" with "65"', to=65)


def rsuite_switch(work: Workspace) -> None:
    assert_sets(work, "react-suite/switch", 'check "Gift wrap"', to=True)


def rsuite_table_virtual_rows(work: Workspace) -> None:
    collects(work, "react-suite/table")
