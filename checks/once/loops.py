"""--group-by, and loops that write."""

from ..harness.site import Answer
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


def a_list_in_one_cell_is_resumed_too(desk: Desk) -> None:
    def with_list(flow: str) -> str:
        return flow.replace("in rows", 'in "{{Item}}"').replace("line.Item", "line")

    desk.flows(enter=with_list(ENTER_WITH_LINES), find=with_list(FIND_WITH_LINES))
    desk.lose(answers="A nuts", writes="B wax")
    flags = ("--key=Ref", "--verify=find.flow", "--retry=not-found")
    ran = desk.run('A,Ada,"nuts,wax" B,Bo,"nuts,wax"', *flags, header=HEADER)
    desk.check(ran, "ok ok", "A, A nuts, A wax, A!, B, B nuts, B wax, B!")
    assert ran.rows[0]["Item"] == "nuts,wax", ran.rows


def turns_that_only_read_by_post_are_played_again(desk: Desk) -> None:
    """One write saves the whole form, so a retry must fill all of it in."""
    form = """<h1>New order</h1><form method=post action=/orders><label>Ref <input name=ref></label>
    <input type=hidden name=customer id=kept><label>Item <input id=entry></label>
    <button type=button onclick="ask().then(() => out.value = kept.value += entry.value)">Show price</button>
    <output id=out></output><button>Save</button></form>
    <script>const ask = () => fetch("/prices/search", { method: "POST", body: "{}" }); ask()</script>"""
    loop = 'for each line in rows:\n  fill "Item" with "{{line.Item}}"\n  click "Show price"\n'
    desk.flows(enter=ENTER.replace('fill "Customer" with "{{Customer}}"\n', loop))
    desk.lose(writes="A")
    lose = desk.site.fault
    pages: dict[str, Answer] = {"/new": form, "/prices/search": {"price": 1}}
    desk.site.fault = lambda request, serve: pages.get(request.route) or lose(request, serve)
    ran = desk.run(_order("A", "nuts", "wax"), GROUPED, "--verify=find.flow", "--retry=not-found", header=HEADER)
    desk.check(ran, "ok ok", "A")
    assert [sent["customer"] for sent in desk.site.received("/orders")] == ["nutswax"] * 2, desk.site.log
    assert [row["Item"] for row in ran.rows] == ["nuts", "wax"], ran.rows
