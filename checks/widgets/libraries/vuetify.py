"""Vuetify, for Vue."""

from ...harness.workspace import Workspace
from ..grid_checks import collects
from ..play import assert_sets
from ..refusals import assert_lacks_option, assert_stops_at_maximum


def vuetify_virtual_select_over_another(work: Workspace) -> None:
    assert_sets(work, "vuetify/select", 'select "Town 47" in "Depot"', to="Town 47")


def vuetify_autocomplete_over_another(work: Workspace) -> None:
    assert_sets(work, "vuetify/autocomplete", 'select "Town 47" in "Depot"', to="Town 47")


def vuetify_multiple_drops_pear(work: Workspace) -> None:
    assert_sets(work, "vuetify/multiple", 'select "Apple", "Plum" in "Fruit"', to=["Apple", "Plum"])


def vuetify_missing_option(work: Workspace) -> None:
    assert_lacks_option(work, "vuetify/autocomplete")


def vuetify_chip(work: Workspace) -> None:
    assert_sets(work, "vuetify/tags", 'fill "Labels" with "oak"', "press Enter", to=["oak"])


def vuetify_number_past_its_maximum(work: Workspace) -> None:
    assert_stops_at_maximum(work, "vuetify/number")


def vuetify_date_over_another(work: Workspace) -> None:
    assert_sets(work, "vuetify/date", 'fill "Delivery" with "04/15/2032"', to="2032-04-15")


def vuetify_slider(work: Workspace) -> None:
    assert_sets(work, "vuetify/slider", 'fill "Volume" with "65"', to=65)


def vuetify_switch_off(work: Workspace) -> None:
    assert_sets(work, "vuetify/switch", 'uncheck "Gift wrap"', to=False)


def vuetify_radio_group(work: Workspace) -> None:
    assert_sets(work, "vuetify/radios", 'select "Large" in "Size"', to="Large")


def vuetify_table_fixed_header_and_pages(work: Workspace) -> None:
    collects(work, "vuetify/paged", pager="Next page")


def vuetify_table_virtual_rows(work: Workspace) -> None:
    collects(work, "vuetify/virtual")
