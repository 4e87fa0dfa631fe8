"""The steps that wait, expect, read addresses and name downloads mean exactly what they say."""

import json
from pathlib import Path

from ..harness.site import Request, Response
from ..harness.workspace import Workspace, grants
from .pages import after

ORDERS = """<nav><a href=/paid>Paid</a></nav><label>Search <input value=A-1></label>
<table><tr><th>Ref<th>Status<th>Total<th>
<tr><td><a href=/orders/10>A-10</a><td>Paid<td>$1,200.50<td><a href=/10.pdf><img alt='' width=9 height=9></a>
<tr><td><a href=/orders/11>A-1-B</a><td>Not sent<td>$3.00<td>
<tr><td>A-2<td>New<td>$4.00<td></table>"""


def _lines(work: Workspace, html: str, holding: list[str], failing: list[str]) -> None:
    """Plays each line alone on one page."""
    mcp, _ = work.open(work.site(html), "--timeout=0.2")
    wrong = []
    for line in holding + failing:
        try:
            mcp.call("run", flow=line)
            wrong += [line] * (line in failing)
        except RuntimeError as error:
            wrong += [f"{line}: {error}"] * (line in holding or "The form is" in str(error))
    assert not wrong, wrong


def a_ref_is_not_a_longer_one_and_near_stays_in_its_row(work: Workspace) -> None:
    holding = [
        'expect no link "A-1"',
        'if link "A-1" exists: fail "A longer ref was taken"',
        'wait for link "A-1" or link "A-10"',
        'expect "Paid" near "A-10"',
        'expect no "Paid" near "A-2"',
        'expect "Total" near "A-10" is "1200.5"',
        'expect "Status" near "A-2" is not "Paid"',
    ]
    failing = ['click link "A-1"', 'wait for link "A-1" or "None"', 'expect "Paid" near "A-2"']
    _lines(work, ORDERS, holding, [*failing, 'expect "Status" near "A-1-B" is "sent"'])


def a_lock_does_not_lead_to_a_longer_ref(work: Workspace) -> None:
    refs = ["A-1"]
    site = work.site({"/": lambda _: f"<table><tr><td><a id=first href=/order>{refs[0]}</a></table>", "/order": "x"})
    flow = 'open /\nclick link "{{ref}}"\nback\nclick link "A-1"'
    work.run(site, flow, "--set=ref=A-1", "--save=saved.flow").output()
    refs[0] = "A-10"
    # With the second value, it is the last line that must fail.
    for ref, visits in [("A-1", 2), ("A-10", 3)]:
        ran = work.wend("run", "saved.flow", f"--set=ref={ref}", "--timeout=0.5", *grants(site))
        assert ran.status == 1 and len(site.received("/order")) == visits, (ref, ran)


def states_of_controls(work: Workspace) -> None:
    html = """<label><input type=checkbox checked>Gift</label><div role=switch aria-checked=false tabindex=0>Rush</div>
        <fieldset disabled><label>Note <input></label></fieldset><button aria-disabled=true>Save</button>
        <button>Save draft</button><dl><dt>Due<dd>March 14, 2031</dl><p>Total: 12,50 €
        <label>Status <select><option>New<option selected>Paid</select></label>"""
    true = ['"Gift" is checked', '"Rush" is not checked', '"Note" is disabled', '"Save" is disabled', '"Note" is empty']
    true += ['"Save draft" is enabled', '"Due" is "2031-03-14"', '"Total" is "12.5"', '"Status" is "paid"']
    false = ['"Gift" is unchecked', '"Save" is checked', '"Gone" is not disabled', '"Total" is "125"']
    _lines(work, html, [f"expect {line}" for line in true], [f"expect {line}" for line in false])


def a_mark_is_read_as_the_page_writes(work: Workspace) -> None:
    html = """<p lang=en>Total: 1,250<p lang=de>Summe: 1,250<p>Open: 1,250<p lang=en-GB>Due: 3/4/2031
        <p lang=en>Sent: 3/4/2031<p lang=de><label>Gewicht <input type=number value=1.125></label>"""
    true = ['"Total" is "1250"', '"Summe" is "1.25"', '"Open" is "1,250"', '"Due" is "2031-04-03"']
    false = ['"Total" is "1.25"', '"Summe" is "1250"', '"Open" is "1250"', '"Open" is not "1250"']
    false += ['"Due" is "2031-03-04"', '"Sent" is "2031-03-04"', '"Gewicht" is "1125"']
    _lines(work, html, [f"expect {line}" for line in true], [f"expect {line}" for line in false])
    ran = work.run(work.site("<p>Open: 1,250"), 'open /\nexpect "Open" is "1.25"', "--timeout=0.2")
    assert json.loads(ran.stdout)["failure"] == "ambiguous" and "could be 1250 or 1.25" in ran.stderr, ran


def a_no_rests_on_the_rows_that_are_not_drawn(work: Workspace) -> None:
    grid = """<div role=grid aria-rowcount=%d><div role=row><span role=columnheader>Ref</span></div>
        <div id=pane style="height:300px;overflow:auto"><div id=room style="height:900px;position:relative"></div></div>
        </div><script>(pane.onscroll = () => {
          const first = Math.floor(pane.scrollTop / 30);
          room.innerHTML = [...Array(30).keys()].slice(first, first + 11).map((n) => `<div role=row id=r${n}
            aria-rowindex=${n + 2} style="position:absolute;top:${30 * n}px;height:30px"><span role=gridcell>
            <a href=/order?n=${n}>A-${n}</a><input type=checkbox aria-label="Pick ${n}"></span></div>`).join("");
        })()</script>"""
    holding = ['expect no link "A-30"', 'if no "A-25": fail "text"', 'if no checkbox "Pick 1" exists: fail "name"']
    holding += ['if no link "A-28" exists: fail "link"\nhover link "A-28"', 'expect "A-2"']
    _lines(work, grid % 31, holding, ['expect no link "A-27"', 'expect no "A-3"', 'expect no css "#r26"'])
    # This grid declares rows that it never draws.
    ran = work.run(work.site(grid % 99), 'open /\nif no link "A-50" exists: skip "It is new"')
    assert json.loads(ran.stdout)["failure"] == "incomplete_read", ran


def only_what_a_write_has_changed_confirms_it(work: Workspace) -> None:
    html = """<script>save=then=>fetch('/save',{method:'POST'}).then(then)</script>
        <label>Total <input id=t></label><label>Note <input onchange=save()></label>
        <label><input type=checkbox onchange=save()>Gift</label><p>Balance: <span id=b>7</span></p><p id=m></p>
        <table><tr><th>Ref<th>Status<tr><td>A-1<td id=s>New<tr><td>A-2<td>Paid</table>
        <button onclick=save()>Save</button>
        <button onclick="save(()=>{b.innerText=0;s.innerText='Paid'})">Update</button>
        <button onclick="save(()=>m.innerText='Duplicate')">Send</button>
        <button onclick="save(()=>t.parentNode.outerHTML='<p>Total: '+t.value)">Submit</button>"""
    site = work.site({"/": html, "/save": {}})
    # Lines that confirm nothing share a flow, since any one that did would show.
    flows = {
        'fill "Total" with "5"\nclick "Save"\nexpect "Total" is "5" or "Balance" is "7" or "Paid" near "A-2"': False,
        'click "Save"\nfill "Total" with "5"\nexpect "Total" is "5"': False,
        'fill "Note" with "x"\nexpect "Note" is "x"': False,
        'check "Gift"\nexpect "Gift" is checked': False,
        'click "Send"\nwait for "Sent off" or "Duplicate"': False,
        'click "Update"\nexpect "Balance" is "0"': True,
        'click "Update"\nwait for "Paid" near "A-1"': True,
        'fill "Total" with "5"\nclick "Submit"\nexpect "Total" is "5"': True,
    }
    for flow, confirms in flows.items():
        ran = work.run(site, f"open /\n{flow}", "--timeout=1")
        assert ran.status == 0 and json.loads(ran.stdout)["confirmed"] is confirms, (flow, ran)


def addresses_and_links(work: Workspace) -> None:
    later = "<script>fetch('/slow').then(()=>document.body.append('No more'))</script>"
    site = work.site({"/": ORDERS + later, "/slow": after(0.2, {})})
    flow = """open /?q=1\nwait for link "A-3" or "No more"\nread url as here\nread address of "A-10" as there
        collect table as rows with links"""
    values, home = work.run(site, flow).values, site.origin
    assert (values["here"], values["there"]) == (f"{home}/?q=1", f"{home}/orders/10"), values
    assert [list(row.values()) for row in values["rows"]] == [
        ["A-10", f"{home}/orders/10", "Paid", "$1,200.50", f"{home}/10.pdf"],
        ["A-1-B", f"{home}/orders/11", "Not sent", "$3.00", ""],
        ["A-2", "", "New", "$4.00", ""],
    ], values
    assert list(values["rows"][0]) == ["Ref", "Ref link", "Status", "Total", "link"]


def the_last_field_and_each_of_a_list(work: Workspace) -> None:
    html = """<form method=post action=/save><div id=lines></div><button type=button onclick="lines.insertAdjacentHTML(
        'beforeend',`<label>Item <input name=item${lines.children.length}></label>`)">Add line</button>
        <label>Tags <select multiple onchange="tags.value=[...selectedOptions].map(o=>o.text)"><option>gift<option
        selected>old<option>rush</select></label><input type=hidden id=tags name=tags value=old><button>Save</button>"""
    site = work.site({"/": html, "/save": "Saved"})
    lines = "".join(f'click "Add line"\nfill "Item" number last with "{item}"\n' for item in "ab")
    for tags in ("rush; gift", ""):
        work.run(site, f'open /\n{lines}select each of "{{{{t}}}}" in "Tags"\nclick "Save"', f"--set=t={tags}").output()
    assert site.received("/save") == [{"item0": "a", "item1": "b", "tags": tags} for tags in ("gift,rush", "")]


def a_download_stays_in_its_folder_and_replaces_nothing(work: Workspace) -> None:
    def file(request: Request) -> Response:
        return Response(f"n\n{request.fields['n']}\n", kind="text/csv")

    site = work.site({"/": "<a href=/a.csv?n=1 download>One</a> <a href=/a.csv?n=2 download>Two</a>", "/a.csv": file})
    flow = "open /\n" + "".join(f'download "{name}" to "in/{{{{n}}}}.csv" as file\n' for name in ("One", "Two", "One"))
    saved = Path(work.run(site, flow, "--set=n=../7/x").values["file"])
    found = {path.name: path.read_text() for path in work.folder.rglob("*.csv")}
    assert found == {"___7_x.csv": "n\n1\n", "___7_x (1).csv": "n\n2\n"} and saved == work.folder / "in/___7_x.csv", (
        found
    )
    assert work.batch(site, 'open /\ndownload "Two" to "in/{{n}}.csv"', "n\n8\n").statuses == ["ok"]
    assert (work.folder / "out/in/8.csv").read_text() == "n\n2\n"
    with Workspace() as outside:
        (work.folder / "link").symlink_to(outside.temporary)
        statuses = [work.run(site, f'open /\ndownload "One" to "{to}"').status for to in ("../a.csv", "link/a.csv")]
        assert statuses == [2, 1] and not list(outside.temporary.iterdir()) and len(site.received("/a.csv")) == 4


def a_value_that_tab_cuts_down_fails(work: Workspace) -> None:
    site = work.site("""<input aria-label=Code onblur="value=value.slice(0,3)"><input aria-label=Sum
        onblur="value=(+value).toFixed(2)">
        <input aria-label=City onblur=0 onkeydown="if(event.key=='Tab')value='Bern'">""")
    flow = (
        'open /\nfill "Sum" with "5"\npress Tab\nfill "City" with "Be"\npress Tab\nfill "Code" with "abcdef"\npress Tab'
    )
    ran = work.run(site, flow)
    assert ran.status == 1 and 'run.flow:7: textbox "Code"' in ran.stderr and 'holds "abc"' in ran.stderr, ran


def a_date_that_its_picker_sends_on_closing_is_sent_once(work: Workspace) -> None:
    html = """<div style="padding:40px"><input id=d aria-label=Due onblur=0 onkeydown=0 aria-haspopup=dialog
        onfocus="ariaExpanded=true"></div><script>onclick=e=>{if(e.target==d||d.ariaExpanded!='true')return;
        d.ariaExpanded=false;fetch('/save',{method:'POST',body:'due='+d.value}).then(()=>d.value='')}</script>"""
    site = work.site({"/": html, "/save": Response("{}", 422, "application/json")})
    ran = work.run(site, 'open /\nfill "Due" with "2031-03-14"')
    assert ran.status == 1 and site.received("/save") == [{"due": "2031-03-14"}], (ran, site.received("/save"))
