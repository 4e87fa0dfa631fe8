"""--key, --only, --mark and --stop-after."""

from .desk import Desk
from .orders import ENTER, FIND

KEY = "--key=ref"


def a_key_is_written_once_whatever_changes(desk: Desk) -> None:
    ran = desk.run("A,Ada B,bad B,Bo A,Al C,bad", KEY)
    desk.check(ran, "ok failed ok skipped failed", "A, B")
    assert "rows 2, 5 have the same key" in ran.stderr and "row 2 (A, Ada)" in ran.rows[3]["error"], ran.stderr
    # The rows are sorted and edited, one that was written is gone, and the flow uses a further column.
    desk.flows(enter=ENTER.replace("{{Customer}}", "{{Customer}}{{Note}}"))
    ran = desk.run("D,Di, C,Cy, A,Ann,", KEY, header="Ref,Customer,Note")
    desk.check(ran, "ok ok ok", "A, B, C, D")
    assert "the change is not sent: 4" in ran.stderr, ran.stderr
    desk.check(desk.run("B,Bea,", KEY, header="Ref,Customer,Note"), "skipped", "A, B, C, D")
    desk.flows(enter=ENTER)
    for flags in ([], ["--key=customer"]):
        ran = desk.run("A,Ann", *flags)
        assert ran.status == 2 and 'ran with --key "ref"' in ran.stderr, ran


def rows_are_picked_and_marked_by_their_numbers(desk: Desk) -> None:
    rows = "A,Ada B,Bo C,Cy D,Di"
    desk.lose(answers="B")
    desk.check(desk.run(rows, "--only=3-4"), "pending needs-review ok pending", "B, C")
    ran = desk.run(rows, "--mark=3=ok,5=skipped", "--only=3,5")
    desk.check(ran, "pending ok ok skipped", "B, C")
    assert ran.status == 0, ran
    assert "the site has confirmed it" in desk.run(rows, "--mark=4=not-found").stderr
    desk.check(desk.run(rows), "ok ok ok skipped", "A, B, C")
    desk.check(desk.run(rows, "--mark=5=pending"), "ok ok ok ok", "A, B, C, D")


def like_failures_stop_the_batch(desk: Desk) -> None:
    rows = " ".join(["A,Ada", *(f"R{number},bad" for number in range(14)), "Z,Zoe"])
    ran = desk.run(rows, "--stop-after=2")
    assert "stopped after 2 rows had failed alike" in ran.stderr, ran.stderr
    # The rows in hand come to their end.
    assert ran.statuses.count("failed") <= 6 and ran.statuses[-1] == "pending", ran
    assert len(desk.site.received("/orders")) == 1 + ran.statuses.count("failed")
    assert desk.run(rows, "--only=17").status == 0
    assert desk.site.written() == ["A", "Z"]


def bad_flags_are_named_before_a_browser_starts(desk: Desk) -> None:
    desk.flows(blind=FIND.replace("{{Ref}}", "A"), needy=FIND.replace("{{Ref}}", "{{Serial}}"))
    for flags, words in [
        ("--key=Reff", '"Reff" does not'),
        ("--key=Ref,ref", "twice"),
        ("--key=Ref --set=Ref=1", "one value for every row"),
        ("--key=Customer", 'row 4 has nothing under "Customer"'),
        ("--group-by=Ref", 'rows 2 and 3 are one group, and differ under "Customer"'),
        ("--verify=blind.flow", "uses no column"),
        ("--verify=needy.flow", 'no column "Serial"'),
        ("--verify=none.flow", "none.flow"),
        ("--only=2,9", "--only names 9"),
        ("--only=3-2", "names no rows"),
        ("--mark=1=ok", "--mark names 1"),
        ("--mark=2=fine", "write ok"),
        ("--mark=2=ok --mark=2-3=skipped", "both ok and skipped"),
        ("--retry=skipped", "write not-found"),
        ("--stop-after=x", "--stop-after"),
    ]:
        ran = desk.run("A,Ada A,Al B,", *flags.split())
        assert ran.status == 2 and words in ran.stderr, (flags, ran.stderr)
    assert not desk.site.log
