"""Quasar, for Vue."""

from ...harness.workspace import Workspace
from ..grid_checks import collects
from ..play import assert_sets
from ..refusals import assert_lacks_option


def quasar_select_over_another(work: Workspace) -> None:
    assert_sets(work, "quasar/select", 'select "Town 47" in "Depot"', to="Town 47")


def quasar_searchable_select(work: Workspace) -> None:
    assert_sets(work, "quasar/search", 'select "Town 47" in "Depot"', to="Town 47")


def quasar_multiple_drops_pear(work: Workspace) -> None:
    assert_sets(work, "quasar/multiple", 'select "Apple", "Plum" in "Fruit"', to=["Apple", "Plum"])


def quasar_missing_option(work: Workspace) -> None:
    assert_lacks_option(work, "quasar/search")


def quasar_chip(work: Workspace) -> None:
    assert_sets(work, "quasar/tags", 'fill "Labels" with "oak"', "press Enter", to=["oak"])


def quasar_date_over_another(work: Workspace) -> None:
    assert_sets(work, "quasar/date", 'fill "Delivery" with "2032/04/15"', to="2032/04/15")


def quasar_slider(work: Workspace) -> None:
    assert_sets(work, "quasar/slider", 'fill "Volume" with "65"', to=65)


def quasar_switch(work: Workspace) -> None:
    assert_sets(work, "quasar/switch", 'check "Gift wrap"', to=True)


def quasar_button_toggle(work: Workspace) -> None:
    assert_sets(work, "quasar/segments", 'select "Large" in "Size"', to="Large")


def quasar_rating(work: Workspace) -> None:
    assert_sets(work, "quasar/rating", 'fill "Quality" with "4"', to=4)


def quasar_table_pages(work: Workspace) -> None:
    collects(work, "quasar/paged", pager="Next page")


def quasar_table_virtual_rows(work: Workspace) -> None:
    collects(work, "quasar/virtual")
