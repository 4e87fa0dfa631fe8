"""Grids with pinned columns, pages, and rows or columns that are rendered only in view."""

from ..harness.workspace import Workspace
from . import grid_checks as grid
from .grid_checks import collects as _collects
from .grid_checks import reads_a_cell as _reads_a_cell


def ag_grid_pinned_columns(work: Workspace) -> None:
    _collects(work, "ag-grid/narrow")


def ag_grid_virtual_columns(work: Workspace) -> None:
    _collects(work, "ag-grid/wide")


def ag_grid_named_by_a_column_out_of_view(work: Workspace) -> None:
    _collects(work, "ag-grid/wide", name="route")


def ant_table_fixed_header_and_pages(work: Workspace) -> None:
    _collects(work, "ant/paged", pager="Next Page")


def ant_table_virtual_rows(work: Workspace) -> None:
    _collects(work, "ant/virtual")


def mui_grid_virtual_columns_and_pages(work: Workspace) -> None:
    _collects(work, "mui/grid", pager="Go to next page")


def tabulator_frozen_column(work: Workspace) -> None:
    _collects(work, "tabulator")


def ag_grid_cell(work: Workspace) -> None:
    _reads_a_cell(work, "ag-grid/wide")


def ant_table_cell(work: Workspace) -> None:
    _reads_a_cell(work, "ant/paged")


def mui_grid_cell(work: Workspace) -> None:
    _reads_a_cell(work, "mui/grid")


def tabulator_cell(work: Workspace) -> None:
    _reads_a_cell(work, "tabulator")


def ag_grid_cell_out_of_view(work: Workspace) -> None:
    _reads_a_cell(work, "ag-grid/wide", "route", "S1107")


def ant_table_cell_out_of_view(work: Workspace) -> None:
    _reads_a_cell(work, "ant/virtual", "route", "S1107")


def mui_grid_cell_out_of_view(work: Workspace) -> None:
    _reads_a_cell(work, "mui/grid", "route", "S1047")


def tabulator_cell_out_of_view(work: Workspace) -> None:
    _reads_a_cell(work, "tabulator", "route", "S1107")


def ag_grid_markdown(work: Workspace) -> None:
    grid.reads_as_markdown(work, "ag-grid/wide")


def ant_table_markdown(work: Workspace) -> None:
    grid.reads_as_markdown(work, "ant/virtual")


def mui_grid_markdown(work: Workspace) -> None:
    grid.reads_as_markdown(work, "mui/grid", page_size=50)


def tabulator_markdown(work: Workspace) -> None:
    grid.reads_as_markdown(work, "tabulator")


def ag_grid_find(work: Workspace) -> None:
    grid.finds(work, "ag-grid/wide", 107)


def ant_table_find(work: Workspace) -> None:
    grid.finds(work, "ant/virtual", 107)


def mui_grid_find(work: Workspace) -> None:
    grid.finds(work, "mui/grid", 47)


def tabulator_find(work: Workspace) -> None:
    grid.finds(work, "tabulator", 107)


def ag_grid_scroll_to(work: Workspace) -> None:
    grid.scrolls_to(work, "ag-grid/wide", "route-107")


def ant_table_scroll_to(work: Workspace) -> None:
    grid.scrolls_to(work, "ant/virtual", "route-107")


def mui_grid_scroll_to(work: Workspace) -> None:
    grid.scrolls_to(work, "mui/grid", "route-47")


def tabulator_scroll_to(work: Workspace) -> None:
    grid.scrolls_to(work, "tabulator", "route-107")


def ag_grid_edit(work: Workspace) -> None:
    grid.edits(work, "ag-grid/wide", ("qty", "S1004", "12"), ("route", "S1107", "By sea"))


def ant_table_edit(work: Workspace) -> None:
    grid.edits(work, "ant/virtual", ("qty", "S1004", "12"), ("route", "S1107", "By sea"))


def mui_grid_edit(work: Workspace) -> None:
    grid.edits(work, "mui/grid", ("qty", "S1004", "12"), ("route", "S1047", "By sea"))


def tabulator_edit(work: Workspace) -> None:
    grid.edits(work, "tabulator", ("qty", "S1004", "12"), ("route", "S1107", "By sea"))


def ant_table_paged_edit(work: Workspace) -> None:
    grid.edits(work, "ant/paged", ("route", "S1021", "By sea"))


def ag_grid_edit_in_a_sorted_column(work: Workspace) -> None:
    grid.edits(work, "ag-grid/strict", ("name", "S1004", "zinc"))


def ag_grid_edit_by_a_list(work: Workspace) -> None:
    grid.edits(work, "ag-grid/strict", ("grade", "S1004", "second"))


def ag_grid_edit_in_a_popup(work: Workspace) -> None:
    grid.edits(work, "ag-grid/strict", ("route", "S1004", "By sea"))


def ag_grid_value_that_is_turned_down(work: Workspace) -> None:
    grid.refuses_an_edit(work, "ag-grid/strict", 'fill "qty" near "S1004" with "many"', 'still holds "31"')


def ag_grid_read_only_cell(work: Workspace) -> None:
    grid.refuses_an_edit(work, "ag-grid/strict", 'fill "bin" near "S1004" with "7"', "read-only")


def tanstack_unnumbered_columns(work: Workspace) -> None:
    _collects(work, "tanstack/grid")


def tanstack_markdown(work: Workspace) -> None:
    grid.reads_as_markdown(work, "tanstack/grid")


def tanstack_edit(work: Workspace) -> None:
    grid.edits(work, "tanstack/grid", ("route", "S1107", "By sea"), ("qty", "S1004", "12"))


def toast_grid_in_four_tables(work: Workspace) -> None:
    _collects(work, "toast-grid")


def toast_grid_markdown(work: Workspace) -> None:
    grid.reads_as_markdown(work, "toast-grid")


def toast_grid_edit(work: Workspace) -> None:
    grid.edits(work, "toast-grid", ("route", "S1107", "By sea"), ("qty", "S1004", "12"))


def rsuite_table_moved_by_the_wheel(work: Workspace) -> None:
    _collects(work, "rsuite/grid")


def rsuite_table_markdown(work: Workspace) -> None:
    grid.reads_as_markdown(work, "rsuite/grid")


def rsuite_table_edit(work: Workspace) -> None:
    grid.edits(work, "rsuite/grid", ("route", "S1107", "By sea"), ("qty", "S1004", "12"))
