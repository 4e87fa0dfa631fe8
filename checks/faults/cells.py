"""The site stores what the spreadsheet shows, or nothing runs and the message names the cell."""

import shutil

from ..harness.workspace import Ran, Workspace
from ..once.desk import Desk
from .files import workbook
from .pages import CONFIRMED, FORM, SAVED

NUMBER_FORM = FORM.replace("name=amount", "name=amount type=number step=any")
DATE_FORM = FORM.replace("name=amount", "name=amount type=date")


def _stored(
    work: Workspace, rows: str | bytes, form: str = FORM, *flags: str, flow: str = CONFIRMED
) -> tuple[list[tuple[str, str]], Ran]:
    """Enters the rows, and returns each ref and amount that the site received."""
    site = work.site({"/": form, "/save": SAVED})
    ran = work.batch(site, flow, rows, *flags)
    return sorted((fields["ref"], fields["amount"]) for fields in site.received("/save")), ran


def twin_leading_zeros(work: Workspace) -> None:
    assert _stored(work, "ref,amount\n007,5\n")[0] == [("007", "5")]


def twin_last_row_that_happens_to_be_the_sum(work: Workspace) -> None:
    assert len(_stored(work, "ref,amount\nA-1,5\nA-2,7\nA-3,12\n")[0]) == 3


def column_with_decimal_commas(work: Workspace) -> None:
    stored, ran = _stored(work, "ref;amount\nA;1.250\nB;1.234,50\nC;12,50\n", NUMBER_FORM)
    assert [float(amount) for _, amount in stored] == [1250, 1234.5, 12.5], (stored, ran)


def column_settles_day_and_month(work: Workspace) -> None:
    stored, ran = _stored(work, "ref,amount\nA,3/4/2031\nB,3/14/2031\n", DATE_FORM)
    assert stored == [("A", "2031-03-04"), ("B", "2031-03-14")], (stored, ran)


def ambiguous_dates_stop_before_any_write(work: Workspace) -> None:
    stored, ran = _stored(work, "ref,amount\nA,2031-01-02\nB,3/4/2031\n", DATE_FORM)
    assert not stored and "3/4/2031" in ran.stderr, (stored, ran)


def number_cell_on_a_german_page(work: Workspace) -> None:
    stored, ran = _stored(
        work,
        workbook([["ref", "amount"], ["A", (1234.5, 1)], ["B", (23.7881, 1)]], ("#,##0.00",)),
        "<html lang=de>" + FORM,
    )
    assert [amount.replace(".", "") for _, amount in stored] == ["1234,50", "23,79"], (stored, ran)


def rows_of_totals_and_footers(work: Workspace) -> None:
    for rows in (
        "ref;amount\nA;5,50\nB;6,50\nSumme;12,00\n",
        "ref,amount\nA,5\nB,7\n,12\n",
        "ref,amount\nA,5\nB,7\n\nExported on 1.3.2031,\n",
    ):
        shutil.rmtree(work.folder / "out", ignore_errors=True)
        stored, ran = _stored(work, rows)
        assert [ref for ref, _ in stored] == ["A", "B"] and "left out row" in ran.stderr, (stored, ran)


def cell_merged_downwards(work: Workspace) -> None:
    stored, _ = _stored(
        work,
        workbook(
            [["ref", "amount"], ["A", "1"], [None, "2"]], tail='<mergeCells><mergeCell ref="A2:A3"/></mergeCells>'
        ),
    )
    assert stored == [("A", "1"), ("A", "2")], stored


def formula_with_no_saved_result(work: Workspace) -> None:
    stored, ran = _stored(work, workbook([["ref", "amount"], ["A", "=6*7"]]))
    assert not stored and ran.status == 2, (stored, ran)


def rows_that_a_filter_hides(work: Workspace) -> None:
    stored, ran = _stored(
        work,
        workbook([["ref", "amount"], ["A", "1"], ["cancelled", "2"]], hidden=(3,), tail='<autoFilter ref="A1:B3"/>'),
    )
    assert not stored and ran.status == 2 and "hidden" in ran.stderr.lower(), (stored, ran)


def collected_csv_goes_back_in_unchanged(work: Workspace) -> None:
    site = work.site({"/": FORM, "/save": SAVED, "/list": "<table><tr><th>ref<th>amount<tr><td>@hal<td>4</table>"})
    collected = work.wend("run", work.write_flow(site, "open /list\ncollect table as t")).output()
    work.batch(site, CONFIRMED, collected)
    assert site.received("/save") == [{"ref": "@hal", "amount": "4"}], site.received("/save")


def ambiguous_text_goes_into_a_text_field_as_it_stands(work: Workspace) -> None:
    assert _stored(work, "ref,amount\n3/4/2031,1.250\n", "<html lang=de>" + FORM)[0] == [("3/4/2031", "1.250")]


def ambiguous_cell_that_the_first_row_passes_by(work: Workspace) -> None:
    flow, rows = (
        CONFIRMED.replace('fill "Amount"', 'if "{{amount}}" is not empty: fill "Amount"'),
        "ref,amount\nA,\nB,1.250\n",
    )
    site = work.site({"/": NUMBER_FORM, "/save": SAVED})
    ran = work.batch(site, flow, rows)
    assert (ran.status, ran.statuses, site.received("/save")) == (2, ["pending", "pending"], []), ran
    assert 'row 3, column B ("amount") has "1.250"' in ran.stderr and "--locale" in ran.stderr, ran
    work.batch(site, flow, rows, "--locale=de").output()
    assert [fields["amount"] for fields in site.received("/save")] == ["", "1250"]


def percentage_must_say_how_it_is_meant(work: Workspace) -> None:
    rows = workbook([["ref", "amount"], ["A", (0.075, 1)]], ("0.0%",))
    stored, ran = _stored(work, rows)
    assert not stored and ran.status == 2 and 'sheet "Orders", row 2, column B' in ran.stderr, ran
    stored, ran = _stored(work, rows, NUMBER_FORM, flow=CONFIRMED.replace("{{amount}}", "{{amount | fraction}}"))
    assert stored == [("A", "0.075")], ran


def filters_outside_a_batch(work: Workspace) -> None:
    site = work.site({"/": FORM, "/save": SAVED})
    flow = CONFIRMED.replace("{{ref}}", '{{ref | default "none"}}').replace("{{amount}}", '{{today | date "D/M/YY"}}')
    work.run(site, flow, "--set=today=4 March 2031").output()
    assert work.run(site, flow, "--set=today=soon").status == 2
    assert site.received("/save") == [{"ref": "none", "amount": "4/3/31"}]
    ran = work.wend("check", work.write("bad.flow", 'open a.test\nfill "A" with "{{x | dat "YY"}}"'))
    assert ran.status == 2 and 'bad.flow:2:22: unknown filter "dat"' in ran.stderr, ran


def row_keeps_its_key_whatever_its_format(work: Workspace) -> None:
    site = work.site({"/": FORM, "/save": SAVED})
    work.batch(site, CONFIRMED, "ref,amount\nA,23.7881\n").output()
    work.batch(site, CONFIRMED, workbook([["ref", "amount"], ["A", (23.7881, 1)], ["B", (1, 1)]], ("0.00",))).output()
    assert [fields["amount"] for fields in site.received("/save")] == ["23.7881", "1.00"]


def cells_on_the_queue(work: Workspace) -> None:
    site, queue = work.site({"/": DATE_FORM, "/save": SAVED}), Desk(work, is_queued=True).flags
    command = ["batch", work.write_flow(site, CONFIRMED), "rows.csv", "--out=out", *queue]
    work.write("rows.csv", "ref,amount\nA,2031-01-02\nB,3/4/2031\n")
    ran = work.wend(*command)
    assert ran.status == 2 and "row 3, column B" in ran.stderr and not site.received("/save"), ran
    work.wend(*command, "--locale=en-GB").output()
    assert [fields["amount"] for fields in site.received("/save")] == ["2031-01-02", "2031-04-03"]
