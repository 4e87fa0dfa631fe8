"""--group-by, and loops that write."""

from ..faults.files import workbook
from ..harness.site import Answer, Response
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


def a_new_number_format_repeats_no_turn(desk: Desk) -> None:
    def run(code: str, item: str, *flags: str) -> None:
        rows = workbook([["Ref", "Customer", "Item"], ["A", "Ada", (1.5, 1)], ["A", "Ada", item]], (code,))
        command = ["batch", "enter.flow", desk.work.write("rows.xlsx", rows), "--out=out", "--setup=setup.flow"]
        desk.work.wend(*command, GROUPED, *desk.flags, *flags, timeout=300)

    desk.flows(enter=ENTER_WITH_LINES)
    run("0.0", "bad")
    run("0.00", "wax", "--retry=failed")
    assert desk.site.written() == ["A", "A 1.5", "A wax", "A!"], desk.site.written()


def a_turn_that_sent_nothing_is_looked_for(desk: Desk) -> None:
    # The page passes over one item in silence, and what the flow expects is there from an earlier turn.
    script = "<script>onsubmit = ({ target }) => target.item?.value !== 'wax'</script>"
    desk.site.fault = lambda request, serve: f"{serve()}{script}" if request.route == "/order" else serve()
    desk.flows(enter=ENTER_WITH_LINES.replace("Holds {{line.Item}}", "Holds"), find=FIND_WITH_LINES)
    ran = desk.run(_order("A", "nuts", "wax"), GROUPED, "--verify=find.flow", header=HEADER)
    desk.check(ran, "not-found " * 2, "A, A nuts, A!")


def a_missing_inner_turn_does_not_repeat_the_outer_one(desk: Desk) -> None:
    outer = 'for each line in rows:\n  fill "Item" with "{{line.Item}}"\n  click button "Add line"\n'
    inner = '  for each tag in "{{line.Tags}}":\n'
    add_tag = '    fill "Item" with "{{tag}}"\n    click button "Add line"\n'
    look = 'for each line in rows:\n  expect "Holds {{line.Item}}"\n' + inner + '    expect "Holds {{tag}}"\n'
    desk.flows(enter=ENTER + outer + inner + add_tag, find=FIND + look)
    # The site accepts the tag, and drops it.
    back = Response(status=303, headers={"Location": "/order?ref=A"})
    desk.site.fault = lambda request, serve: back if request.fields.get("item") == "red" else serve()
    for _ in range(2):
        ran = desk.run("A,Ada,nuts,red", GROUPED, "--verify=find.flow", "--retry=not-found", header=f"{HEADER},Tags")
    assert desk.site.written() == ["A", "A nuts"], desk.site.written()
    assert ran.statuses == ["needs-review"], ran.rows


def a_resumed_row_keeps_its_values_past_a_second_loop(desk: Desk) -> None:
    desk.flows(enter=ENTER_WITH_LINES + 'for each own in rows:\n  expect "Holds {{own.Item}}"\n')
    desk.run(_order("A", "bad"), GROUPED, header=HEADER)
    ran = desk.run(_order("A", "nuts"), GROUPED, "--retry=failed", header=HEADER)
    desk.check(ran, "ok", "A, A nuts, A!")
    assert ran.rows[0]["number"] == "N-A", ran.rows


def a_list_that_has_grown_repeats_no_turn(desk: Desk) -> None:
    def run(*flags: str, **customers: str) -> None:
        form = "<form method=post action=/lines><input type=hidden name=ref value=A><button name=item value={}>Add"
        cells = [f"<tr><td>{who}<td>{item}<td>{form.format(item)}</button></form>" for item, who in customers.items()]
        page = f"<table><caption>Wishes</caption><tr><th>Customer<th>Item<th>Action{''.join(cells)}</table>"
        desk.site.fault = lambda request, serve: page if request.route == "/wishes" else serve()
        desk.run("A,Ada", "--key=Ref", *flags)

    loop = 'for each row in table "Wishes":\n  click button "Add" in row\n  expect "Holds {{row.Item}}"\n'
    desk.flows(enter="open /wishes?ref={{Ref}}\n" + loop)
    desk.site.writes["/orders", "A"] = 1
    run(nuts="Ada", bad="Bo")
    run("--retry=failed", nuts="Ada", wax="Ada")
    assert desk.site.written().count("A nuts") == 1, desk.site.written()
