"""Fluent UI React, version 9."""

from ...harness.workspace import Workspace
from ..grid_checks import collects, reads_a_cell
from ..play import assert_sets
from ..refusals import assert_lacks_option


def fluent_dropdown_over_another(work: Workspace) -> None:
    assert_sets(work, "fluent/select", 'select "Town 47" in "Depot"', to="Town 47")


def fluent_filtered_combobox(work: Workspace) -> None:
    assert_sets(work, "fluent/search", 'select "Town 47" in "Depot"', to="Town 47")


def fluent_multiple_drops_pear(work: Workspace) -> None:
    assert_sets(work, "fluent/multiple", 'select "Apple", "Plum" in "Fruit"', to=["Apple", "Plum"])


def fluent_missing_option(work: Workspace) -> None:
    assert_lacks_option(work, "fluent/select")


def fluent_tag_picker_drops_pear(work: Workspace) -> None:
    assert_sets(work, "fluent/tags", 'select "Apple", "Plum" in "Fruit"', to=["Apple", "Plum"])


def fluent_spin_button(work: Workspace) -> None:
    assert_sets(work, "fluent/number", 'fill "Guests" with "7"', to=7)


def fluent_date_over_another(work: Workspace) -> None:
    assert_sets(work, "fluent/date", 'fill "Delivery" with "Thu Apr 15 2032"', to="2032-04-15")


def fluent_time(work: Workspace) -> None:
    assert_sets(work, "fluent/time", 'select "2:30 PM" in "Pickup"', to="14:30")


def fluent_slider(work: Workspace) -> None:
    assert_sets(work, "fluent/slider", 'fill "Volume" with "65"', to=65)


def fluent_rating(work: Workspace) -> None:
    assert_sets(work, "fluent/rating", 'select "4" in "Quality"', to=4)


def fluent_grid_with_selection_column(work: Workspace) -> None:
    collects(work, "fluent/grid")


def fluent_grid_cell(work: Workspace) -> None:
    reads_a_cell(work, "fluent/grid")
