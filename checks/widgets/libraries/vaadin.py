"""Vaadin's web components."""

from ...harness.workspace import Workspace
from ..grid_checks import collects, reads_a_cell
from ..play import assert_sets
from ..refusals import assert_lacks_option


def vaadin_select_over_another(work: Workspace) -> None:
    assert_sets(work, "vaadin/select", 'select "Town 47" in "Depot"', to="Town 47")


def vaadin_virtual_combo_box_over_another(work: Workspace) -> None:
    assert_sets(work, "vaadin/combo", 'select "Town 47" in "Depot"', to="Town 47")


def vaadin_multiple_drops_pear(work: Workspace) -> None:
    assert_sets(work, "vaadin/multiple", 'select "Apple", "Plum" in "Fruit"', to=["Apple", "Plum"])


def vaadin_missing_option(work: Workspace) -> None:
    assert_lacks_option(work, "vaadin/combo")


def vaadin_integer(work: Workspace) -> None:
    assert_sets(work, "vaadin/number", 'fill "Guests" with "7"', to="7")


def vaadin_date_over_another(work: Workspace) -> None:
    assert_sets(work, "vaadin/date", 'fill "Delivery" with "4/15/2032"', to="2032-04-15")


def vaadin_time_over_another(work: Workspace) -> None:
    assert_sets(work, "vaadin/time", 'fill "Pickup" with "14:30"', to="14:30")


def vaadin_slider(work: Workspace) -> None:
    assert_sets(work, "vaadin/slider", 'fill "Volume" with "65"', to=65)


def vaadin_checkbox(work: Workspace) -> None:
    assert_sets(work, "vaadin/checkbox", 'check "Gift wrap"', to=True)


def vaadin_radio_group(work: Workspace) -> None:
    assert_sets(work, "vaadin/radios", 'select "Large" in "Size"', to="Large")


def vaadin_grid_virtual_rows(work: Workspace) -> None:
    collects(work, "vaadin/grid")


def vaadin_grid_cell(work: Workspace) -> None:
    reads_a_cell(work, "vaadin/grid")
