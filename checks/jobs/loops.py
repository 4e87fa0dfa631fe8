"""Each record gets one turn, whatever the turns do to its list, and each turn is judged by its own evidence."""

import json
from collections.abc import Callable
from pathlib import Path

from ..harness.site import Request, Response, Site
from ..harness.workspace import Workspace

NAMES = ["Ann", "Ann Lee", "Bob", "Cy", "Dee"]
Records = list[dict[str, str]]

# A list that pages in the browser, at one address, and reuses its rows for other records.
REUSED_ROWS = """<table><thead><tr><th>#<th>Name<th>Action<tbody id=rows></table>
<button id=back onclick="page--; draw()">Previous</button> <button id=next onclick="page++; draw()">Next</button>
<p role=status id=said></p><script>
let names = NAMES, page = 0;
function draw() {
  page = Math.max(0, Math.min(page, Math.ceil(names.length / 2) - 1));
  const shown = names.slice(2 * page, 2 * page + 2);
  while (rows.rows.length > shown.length) rows.deleteRow(-1);
  shown.forEach((name, at) => {
    if (!rows.rows[at]) rows.insertRow().innerHTML = "<td><td><td><button onclick=archive(this)>Archive</button>";
    rows.rows[at].cells[0].textContent = 2 * page + at + 1;
    rows.rows[at].cells[1].textContent = name;
  });
  [back.disabled, next.disabled] = [page === 0, 2 * page + 2 >= names.length];
}
async function archive(button) {
  const name = button.closest("tr").cells[1].textContent;
  await fetch("/archive?name=" + name, { method: "POST" });
  names = names.filter((other) => other !== name);
  said.textContent = "Archived " + name;
  draw();
}
draw();
</script>""".replace("NAMES", json.dumps(NAMES))


def _paged_site(work: Workspace, change: Callable[[Records, dict[str, str]], object]) -> Site:
    """Two records a page. Saving one's form applies `change`, and leads to the first page."""
    records = [{"id": str(at), "name": name} for at, name in enumerate(NAMES)]

    def listing(request: Request) -> str:
        start = 2 * int(request.fields.get("page", "0"))
        rows = "".join(f"<tr><td>{own['name']}<td><a href=/edit?id={own['id']}>Edit</a>" for own in records[start:][:2])
        pager = f"<a href=/?page={start // 2 + 1}>Next</a>" * (start + 2 < len(records))
        return f"<p>{request.fields.get('said', '')}<table><tr><th>Name<th>Action{rows}</table>{pager}"

    def save(request: Request) -> Response:
        change(records, next(own for own in records if own["id"] == request.fields["id"]))
        return Response(status=303, headers={"Location": "/?said=Saved"})

    def form(request: Request) -> str:
        note = "<label>Note <input name=note></label>"
        return f"<form method=post action=/save?id={request.fields['id']}>{note}<button>Save</button></form>"

    return work.site({"/": listing, "/edit": form, "/save": save})


EDIT_EACH = """open /
for each row in table following "Next":
  click "Edit" in row
  fill "Note" with "{{row.Name}}"
  click "Save"
  expect "Saved"
"""


def turns_that_rename_move_add_and_remove(work: Workspace) -> None:
    def change(records: Records, own: dict[str, str]) -> None:
        records.remove(own)
        if own["id"] != "1":
            records.insert(len(records) * (own["id"] == "0"), {**own, "name": f"Done {own['id']}"})
        if own["id"] == "2":
            records.reverse()
            records.insert(0, {"id": "9", "name": "New"})

    site = _paged_site(work, change)
    assert json.loads(work.run(site, EDIT_EACH).output())["confirmed"]
    assert site.received("/save") == [{"id": str(at), "note": name} for at, name in enumerate(NAMES)]


def a_record_that_is_named_by_its_text_is_on_the_page(work: Workspace) -> None:
    site = _paged_site(work, lambda *_: None)
    flow = """open /
    for each row in table following "Next":
      if link "Edit" near "{{row.Name}}" exists: click link "Edit" near "{{row.Name}}"
    """
    work.run(site, flow).output()
    assert [own["id"] for own in site.received("/edit")] == list("01234")


def a_record_that_has_gone_stops_the_loop(work: Workspace) -> None:
    site = _paged_site(work, lambda records, _: records.pop(1))
    ran = work.run(site, EDIT_EACH)
    assert ran.status == 1 and "Ann Lee" in ran.stderr and "turn 2 of 5" in ran.stderr, ran.stderr
    assert len(site.received("/save")) == 1


def a_list_with_pages_or_columns_left_out_has_no_turn(work: Workspace) -> None:
    site = _paged_site(work, lambda *_: None)
    for flow in [EDIT_EACH.replace(' following "Next"', ""), EDIT_EACH.replace("row.Name", "row.Nmae")]:
        assert work.run(site, flow).status == 1 and not site.received("/edit")


def rows_that_are_reused_and_paged_in_the_browser(work: Workspace) -> None:
    site = work.site({"/": REUSED_ROWS, "/archive": {}})
    flow = """open /
    for each row in table following "Next":
      if "Bob" in row: skip "stays"
      read "Name" in row as name
      click "Archive" in row
      expect no row
    """
    assert json.loads(work.run(site, flow).output())["confirmed"]
    assert [own["name"] for own in site.received("/archive")] == [name for name in NAMES if name != "Bob"]
    assert len(site.received("/")) == 1


def a_message_from_the_last_turn_confirms_nothing(work: Workspace) -> None:
    page = """<label>Tag <input id=tag></label><button onclick="save()">Save</button><p id=said></p><script>
    async function save() {
      const { stored } = await (await fetch("/save?tag=" + tag.value, { method: "POST" })).json();
      if (stored) said.textContent = "Saved as number " + stored;
    }</script>"""
    site = work.site({"/": page, "/save": lambda request: {"stored": {"a": 1, "c": 2}.get(request.fields["tag"])}})
    flow = 'open /\nfor each tag in "{{tags}}":\n  fill "Tag" with "{{tag}}"\n  click "Save"\n  expect "Saved"'
    assert json.loads(work.run(site, flow, "--set=tags=a, c").output())["confirmed"] is True
    assert json.loads(work.run(site, flow, "--set=tags=a, b, c", "--timeout=1").output())["confirmed"] is False


def a_repair_in_a_block_and_in_an_included_file_is_saved(work: Workspace) -> None:
    words = {"row": "Save", "page": "Sign in"}

    def page(_: Request) -> str:
        rows = "".join(f"<tr><td>{name}<td><button onclick=note('{name}')>{words['row']}</button>" for name in "XY")
        return f"""<button onclick="note('in')">{words["page"]}</button><table><tr><th>Name<th>Action{rows}</table>
        <script>const note = (what) => fetch("/note?what=" + what)</script>"""

    site = work.site({"/": page, "/note": {}})
    part = work.write("parts/start.flow", 'click button "Sign in"\n')
    flow = 'open /\ninclude "parts/start.flow"\nfor each row in table:\n\tclick button "Save" in row  # each\n'
    work.run(site, flow, "--save=run.flow").output()
    words |= {"row": "Save changes", "page": "Log in"}
    work.run(site, flow, "--save=run.flow").output()
    assert [own["what"] for own in site.received("/note")] == ["in", "X", "Y"] * 2
    assert part.read_text() == 'click button "Log in"\n', part.read_text()
    assert '\n\tclick button "Save' in (work.folder / "run.flow").read_text()


def an_included_file_grants_nothing(work: Workspace) -> None:
    site = work.site("<input type=file aria-label=File>")
    work.write("note.txt", "x")
    work.write("part.flow", 'upload "note.txt" to "File"')
    assert work.run(site, 'open /\ninclude "part.flow"').status == 3
    assert work.run(site, 'open /\nupload "note.txt" to "File"').status == 0


def a_condition_writes_a_number_as_its_page_does(work: Workspace) -> None:
    site = work.site("<html lang=de><p>Bezahlt: 12,50")
    flow = 'open /\nif no "{{sum}}": fail "not seen"\nexpect "{{sum}}"'
    assert work.batch(site, flow, '{"sum": 12.50}').statuses == ["ok"]


def branches_are_in_the_trajectory(work: Workspace) -> None:
    site = work.site("""<button onclick="n.textContent++">More</button><p>Count: <span id=n>0</span>""")
    flow = """open /
    repeat until "Count: 2":
      click "More"
    repeat 2 times:
      click "More"
    read "Count" as count
    if "{{count}}" is "3": fail "one is missing"
    else if button "More" exists:
      skip "enough at {{count}}"
    else: fail "no button"
    fail "not skipped"
    """
    result = json.loads(work.run(site, flow).output())
    entries = map(json.loads, Path(result["trajectory"]).read_text().splitlines())
    assert [(entry["line"], entry["taken"]) for entry in entries if entry["type"] == "branch"] == [
        (7, False),
        (8, True),
    ]
    assert result["skipped"] == "enough at 4"


def a_virtualised_list_in_a_tool_call(work: Workspace) -> None:
    site = work.site("""<div id=pane style="height:300px;overflow:auto">
    <div id=room style="height:1500px;position:relative"></div></div><script>
    (pane.onscroll = () => {
      const first = Math.floor(pane.scrollTop / 100), shown = [0, 1, 2, 3].map((n) => first + n).filter((n) => n < 15);
      room.innerHTML = shown.map((n) =>
        `<div class=item style="position:absolute;top:${100 * n}px;height:100px"><h3>Item ${n}</h3></div>`).join("");
    })();</script>""")
    mcp, _ = work.open(site)
    reply = mcp.call("run", flow='collect each css ".item" as items scrolling:\n  read heading as name')
    assert "\n".join(f'"Item {n}"' for n in range(15)) in reply, reply


def a_visit_keeps_a_list_that_has_grown(work: Workspace) -> None:
    page = """<ul id=list></ul><button id=more onclick="add()">Show more</button><dialog id=box></dialog><script>
    const show = (n) => { box.textContent = "Stock: " + n * 2; box.showModal(); };
    function add() {
      const n = list.children.length;
      list.insertAdjacentHTML("beforeend",
        `<li><a href=/item?n=${n}>Item ${n}</a> <button onclick=show(${n})>Stock</button>`);
      more.hidden = n === 2;
    }
    add();</script>"""
    site = work.site({"/": page, "/item": lambda request: f"<p>Code: C{request.fields['n']}"})
    flow = """open /
    collect each css "li" as items following "Show more":
      visit link:
        read "Code" as code
      visit button:
        read css "dialog" as stock
    """
    items = work.run(site, flow, write=False).values["items"]
    assert items == [{"code": f"C{n}", "stock": f"Stock: {2 * n}"} for n in range(3)], items
    assert len(site.received("/")) == 1
