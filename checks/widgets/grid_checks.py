"""What every grid is held to. A page has the rows of `pages/lib/page.js`, and reports them whenever they change."""

from typing import Any

from ..harness.workspace import Workspace
from .play import error_of, play, serve

Row = dict[str, str]


def rows_of(state: list[list[str]]) -> list[Row]:
    columns, *rows = state
    return [dict(zip(columns, row, strict=True)) for row in rows]


def reads(work: Workspace, widget: str, *steps: str) -> tuple[Any, list[Row]]:
    """Returns what the steps read as `it`, and the rows that the grid holds."""
    ran, states = play(work, widget, *steps)
    assert len(states) == 1, f"{'stray' if ran.status else 'silent'}: reading changed the grid's data"
    assert ran.status == 0, f"refused: {error_of(ran)}"
    return ran.values.get("it"), rows_of(states[0])


def assert_same(got: list[Row], rows: list[Row]) -> None:
    columns = list(got[0]) if got else []
    assert (len(got), columns) == (len(rows), list(rows[0])), (
        f"wrong data: {len(got)} rows of {columns}, not {len(rows)} rows of {len(rows[0])} columns"
    )
    for found, row in zip(got, rows, strict=True):
        assert found == row, f"wrong data: row {row['sku']} has {dict(found.items() - row.items())}"


def collects(work: Workspace, widget: str, pager: str = "", name: str = "sku") -> None:
    assert_same(*reads(work, widget, f'collect table "{name}" as it' + (f' following "{pager}"' if pager else "")))


def reads_a_cell(work: Workspace, widget: str, column: str = "qty", sku: str = "S1004") -> None:
    got, rows = reads(work, widget, f'read "{column}" near "{sku}" as it')
    wanted = next(row[column] for row in rows if row["sku"] == sku)
    assert got == wanted, f"wrong data: {got!r}, not {wanted!r}"


def reads_as_markdown(work: Workspace, widget: str, page_size: int | None = None) -> None:
    text, rows = reads(work, widget, "read page as it")
    lines = [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines() if line.startswith("|")]
    assert len(lines) > 2, f"blind: no table in {text[:200]!r}"
    headers, _, *body = lines
    named = [{header: cell for header, cell in zip(headers, line, strict=True) if header or cell} for line in body]
    assert_same(named, rows[:page_size])


def finds(work: Workspace, widget: str, number: int) -> None:
    """Looks for a text in the last columns of a row, and then for what was in view before."""
    mcp, first = work.open(serve(work, widget))
    found = mcp.call("snapshot", find=f"route-{number}")
    assert found.startswith("1 line with"), f"blind: {found[:300]}"
    assert f"S{1000 + number}" in found, f"blind: the row is not whole: {found[:300]}"
    assert "name-0" not in first or "name-0" in mcp.call("snapshot"), "stray: the grid was left scrolled"


def scrolls_to(work: Workspace, widget: str, text: str) -> None:
    mcp, _ = work.open(serve(work, widget))
    mcp.call("scroll_to", target=f'"{text}"')
    assert text in (snapshot := mcp.call("snapshot")), f"silent: it is not in view: {snapshot[:300]}"


def edits(work: Workspace, widget: str, *changes: tuple[str, str, str]) -> None:
    """Each change is a column, a sku and a value. No other cell may change."""
    ran, states = play(
        work, widget, *(f'fill "{column}" near "{sku}" with "{value}"' for column, sku, value in changes)
    )
    rows = rows_of(states[0])
    if ran.status != 0:
        assert len(states) <= len(changes), f"stray: {error_of(ran)}"
        raise AssertionError(f"refused: {error_of(ran)}")
    for column, sku, value in changes:
        next(row for row in rows if row["sku"] == sku)[column] = value
    differing = [
        dict(now.items() ^ row.items()) for now, row in zip(rows_of(states[-1]), rows, strict=True) if now != row
    ]
    assert not differing, f"silent: the grid differs in {differing}"


def refuses_an_edit(work: Workspace, widget: str, step: str, saying: str) -> None:
    ran, states = play(work, widget, step)
    assert ran.status != 0, "silent: the step succeeded"
    assert len(states) == 1, f"stray: the data changed, yet: {error_of(ran)}"
    assert saying in error_of(ran), error_of(ran)
