"""Grids with pinned columns, pages, and rows or columns that are rendered only in view."""

from typing import Any

from ..harness.workspace import Workspace
from .play import error_of, play


def _from_grid(work: Workspace, widget: str, step: str) -> tuple[Any, list[dict[str, str]]]:
    """Returns what the step read, and the rows that the grid holds."""
    ran, states = play(work, widget, step)
    assert len(states) == 1, f"{'stray' if ran.status else 'silent'}: reading changed the grid's data"
    assert ran.status == 0, f"refused: {error_of(ran)}"
    columns, *rows = states[0]
    return ran.values["it"], [dict(zip(columns, row, strict=True)) for row in rows]


def _collects(work: Workspace, widget: str, pager: str = "") -> None:
    got, rows = _from_grid(work, widget, 'collect table "sku" as it' + (f' following "{pager}"' if pager else ""))
    columns = list(got[0]) if got else []
    assert (len(got), set(columns)) == (len(rows), set(rows[0])), (
        f"wrong data: {len(got)} rows of {columns}, not {len(rows)} rows of {len(rows[0])} columns"
    )
    for found, row in zip(got, rows, strict=True):
        assert found == row, f"wrong data: row {row['sku']} has {dict(found.items() - row.items())}"


def _reads_a_cell(work: Workspace, widget: str) -> None:
    got, rows = _from_grid(work, widget, 'read "qty" near "S1004" as it')
    qty = next(row["qty"] for row in rows if row["sku"] == "S1004")
    assert got == qty, f"wrong data: {got!r}, not {qty!r}"


def ag_grid_pinned_columns(work: Workspace) -> None:
    _collects(work, "ag-grid/narrow")


def ag_grid_virtual_columns(work: Workspace) -> None:
    _collects(work, "ag-grid/wide")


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
