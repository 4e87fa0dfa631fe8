"""Carbon, for React."""

from ...harness.workspace import Workspace
from ..grid_checks import collects
from ..play import assert_sets
from ..refusals import assert_lacks_option


def carbon_select_over_another(work: Workspace) -> None:
    assert_sets(work, "carbon/select", 'select "Town 47" in "Depot"', to="Town 47")


def carbon_searchable_select(work: Workspace) -> None:
    assert_sets(work, "carbon/search", 'select "Town 47" in "Depot"', to="Town 47")


def carbon_multiple_drops_pear(work: Workspace) -> None:
    assert_sets(work, "carbon/multiple", 'select "Apple", "Plum" in "Fruit"', to=["Apple", "Plum"])


def carbon_searchable_multiple_drops_pear(work: Workspace) -> None:
    assert_sets(work, "carbon/filtered", 'select "Apple", "Plum" in "Fruit"', to=["Apple", "Plum"])


def carbon_missing_option(work: Workspace) -> None:
    assert_lacks_option(work, "carbon/search")


def carbon_number(work: Workspace) -> None:
    assert_sets(work, "carbon/number", 'fill "Guests" with "7"', to=7)


def carbon_date_over_another(work: Workspace) -> None:
    assert_sets(work, "carbon/date", 'fill "Delivery" with "04/15/2032"', to="2032-04-15")


def carbon_time_over_another(work: Workspace) -> None:
    assert_sets(work, "carbon/time", 'fill "Pickup" with "11:30"', to="11:30")


def carbon_slider(work: Workspace) -> None:
    assert_sets(work, "carbon/slider", 'fill "Volume" with "65"', to=65)


def carbon_switch_off(work: Workspace) -> None:
    assert_sets(work, "carbon/switch", 'uncheck "Gift wrap"', to=False)


def carbon_radio_group(work: Workspace) -> None:
    assert_sets(work, "carbon/radios", 'select "Large" in "Size"', to="Large")


def carbon_table_pages(work: Workspace) -> None:
    collects(work, "carbon/table", pager="Next page")
