"""--group-by, and loops that write."""

from .desk import Desk
from .orders import ENTER, ENTER_WITH_LINES, FIND, FIND_WITH_LINES

GROUPED = "--group-by=Ref"
HEADER = "Ref,Customer,Item"


def _order(ref: str, *items: str) -> str:
    return " ".join(f"{ref},Ada,{item}" for item in items)


def a_retry_repeats_no_turn(desk: Desk) -> None:
    desk.flows(enter=ENTER_WITH_LINES)
    rows = "A,Ada,nuts B,Bo,oil A,Ada,bad A,Ada,wax"
    desk.check(desk.run(rows, GROUPED, header=HEADER), "failed ok failed failed", "A, A nuts, B, B oil, B!")
    ran = desk.run(rows.replace("nuts", "nails"), GROUPED, "--retry=failed", header=HEADER)
    assert "edited or removed" in ran.rows[0]["error"], ran.rows
    ran = desk.run(_order("A", "wax", "bolts", "nuts"), GROUPED, "--retry=failed", header=HEADER)
    desk.check(ran, "ok ok ok", "A, A nuts, A bolts, A wax, A!, B, B oil, B!")
    assert ran.rows[0]["number"] == "N-A", ran.rows


def each_part_in_doubt_is_settled(desk: Desk) -> None:
    desk.flows(enter=ENTER_WITH_LINES, find=FIND_WITH_LINES)
    desk.lose(answers="A, B nuts, C!", writes="D, E wax, F!")
    rows = " ".join(_order(ref, "nuts", "wax") for ref in "ABCDEF")
    flags = (GROUPED, "--verify=find.flow", "--stop-after=0")
    whole = [f"{ref}, {ref} nuts, {ref} wax, {ref}!" for ref in "ABCDEF"]
    partly = [*whole[:3], "E, E nuts", "F, F nuts, F wax"]
    desk.check(desk.run(rows, *flags, header=HEADER), "ok " * 6 + "not-found " * 6, ", ".join(partly))
    desk.check(desk.run(rows, *flags, "--retry=not-found", header=HEADER), "ok " * 12, ", ".join(whole))


def a_turn_that_no_look_can_tell_stays_in_doubt(desk: Desk) -> None:
    desk.flows(enter=ENTER_WITH_LINES, find=FIND)
    desk.lose(writes="A wax")
    ran = desk.run(_order("A", "nuts", "wax"), GROUPED, "--verify=find.flow", "--retry=not-found", header=HEADER)
    desk.check(ran, "needs-review " * 2, "A, A nuts")
    assert "for each line" in ran.rows[0]["error"], ran.rows


def a_row_is_skipped_by_its_flow(desk: Desk) -> None:
    desk.flows(enter=f'if "{{{{Customer}}}}" is "void": skip "not to be entered"\n{ENTER}')
    ran = desk.run("A,void B,Bo", "--key=Ref")
    desk.check(ran, "skipped ok", "B")
    assert (ran.status, ran.rows[0]["error"]) == (0, "not to be entered"), ran
    assert "0 of 2 rows to run" in desk.run("A,void B,Bo", "--key=Ref").stderr
    desk.check(desk.run("A,Ada B,Bo", "--key=Ref"), "ok ok", "A, B")
