"""PrimeReact."""

from ...harness.workspace import Workspace
from ..grid_checks import collects
from ..play import assert_sets
from ..refusals import assert_lacks_option


def primereact_select_over_another(work: Workspace) -> None:
    assert_sets(work, "primereact/select", 'select "Town 47" in "Depot"', to="Town 47")


def primereact_virtual_select_with_filter(work: Workspace) -> None:
    assert_sets(work, "primereact/virtual", 'select "Town 47" in "Depot"', to="Town 47")


def primereact_multiple_drops_pear(work: Workspace) -> None:
    assert_sets(work, "primereact/multiple", 'select "Apple", "Plum" in "Fruit"', to=["Apple", "Plum"])


def primereact_missing_option(work: Workspace) -> None:
    assert_lacks_option(work, "primereact/select")


def primereact_autocomplete(work: Workspace) -> None:
    assert_sets(work, "primereact/autocomplete", 'select "Town 47" in "Depot"', to="Town 47")


def primereact_tree_select(work: Workspace) -> None:
    assert_sets(work, "primereact/tree", 'select "South / Mill" in "Place"', to="Mill")


def primereact_currency(work: Workspace) -> None:
    assert_sets(work, "primereact/price", 'fill "Price" with "1234.50"', to=1234.5)


def primereact_date_over_another(work: Workspace) -> None:
    assert_sets(work, "primereact/date", 'fill "Delivery" with "04/15/2032"', to="2032-04-15")


def primereact_masked_phone(work: Workspace) -> None:
    assert_sets(work, "primereact/mask", 'fill "Phone" with "5551234567"', to="(555) 123-4567")


def primereact_select_button(work: Workspace) -> None:
    assert_sets(work, "primereact/segments", 'select "Large" in "Size"', to="Large")


def primereact_table_frozen_column_and_pages(work: Workspace) -> None:
    collects(work, "primereact/paged", pager="Next Page")


def primereact_table_virtual_rows(work: Workspace) -> None:
    collects(work, "primereact/scrolled")
