"""A job takes few calls: steps go by name, and a reply holds what the next call needs."""

import re

from ..harness.site import Route
from ..harness.workspace import Ran, Workspace, grants

SECTIONS = ("Home", "Quotes", "Jobs", "Help", "Team")
NAVIGATION = "<nav>" + " ".join(f"<a href=/{name.lower()}>{name}</a>" for name in SECTIONS)
FORM = """<form method=post action=/save><label>Title <input name=title></label>
    <label>Due date <input name=due></label><button>Save</button></form>"""


def _app() -> dict[str, Route]:
    pages = {"/": "<h1>Welcome</h1>", "/quotes": f"<h1>New quote</h1>{FORM}", "/save": "<h1>Saved</h1>"}
    pages["/jobs"] = "<h1>All jobs</h1><p style=margin-top:200vh>Roof repair, due in May"
    return {path: f"{NAVIGATION}</nav><main>{body}</main>" for path, body in pages.items()}


def _lines(work: Workspace, *words: str) -> Ran:
    work.callback(work.wend, "-s", "lines", "close")
    return work.wend("-s", "lines", *words)


def arguments_are_steps_with_one_reply(work: Workspace) -> None:
    site = work.site(_app())
    steps = (f"open {site.origin}", 'click "Quotes"', 'fill "Title" with "Audit"', 'click "Save"')
    reply = _lines(work, *grants(site), *steps).output()
    assert site.received("/save") == [{"title": "Audit", "due": ""}], site.log
    assert "Sent POST" in reply and "Saved" in reply and "Welcome" not in reply, reply
    assert "Roof repair" in (found := _lines(work, 'click "Jobs"', 'snapshot --find "roof"').output()), found
    assert "Roof repair" in (text := _lines(work, "reload", "read").output()), text


def only_the_first_address_is_a_start_page(work: Workspace) -> None:
    site, other = work.site(_app()), work.site("Elsewhere")
    ran = _lines(work, f"open {site.origin}", f"open {other.origin}")
    assert ran.status == 3 and "Welcome" in ran.stderr, ran.stderr
    assert _lines(work, f"open {other.origin}").status == 3 and not other.log, other.log


def a_bad_line_stops_every_line(work: Workspace) -> None:
    site = work.site(_app())
    shell = work.shell(f"{site.origin}/quotes", *grants(site))
    for bad in ('clik "Save"', "snapshot --wide"):
        assert (ran := shell('click "Save"', bad)).status == 2, ran
    assert (ran := shell('click "Save"', "snapshot", "back")).status == 2, ran
    assert not site.received("/save"), site.log


def a_wrong_name_gets_the_nearest_refs_and_the_new_page(work: Workspace) -> None:
    site = work.site(_app())
    shell = work.shell(site.origin, *grants(site), "--timeout", "1")
    error = shell('click "Quotes"', 'fill "Date due" with "May"', 'click "Save"').stderr
    near = re.search(r'Did you mean textbox "Due date" (@e\d+)', error)
    assert near and "New quote" in error and not site.received("/save"), error
    assert 'The fields are: textbox "Title" @e' in (error := shell('fill "Subject" with "x"').stderr), error
    shell(f'fill {near[1]} with "May"', 'click "Save"').output()
    assert site.received("/save") == [{"title": "", "due": "May"}], site.log


def a_role_needs_no_name_beside_a_place(work: Workspace) -> None:
    row = "<li><input type=checkbox name=%s aria-label=''> <b>%s</b> <i>Direct</i></li>"
    rows = row % ("dl", "Delta") + row % ("ua", "United Airlines") + "<li><b>Iberia</b> <i>Sold out</i></li>"
    groups = "".join(f"<fieldset><legend>{name}</legend><input name={name}></fieldset>" for name in ("Out", "Back"))
    form = f"<form method=post action=/save><ul>{rows}</ul>{groups}<button>Send</button></form>"
    site = work.site({"/": form, "/save": "Saved"})
    mcp, _ = work.open(site, "--timeout", "1")
    for absent in ('checkbox near "Iberia"', 'button in "Back"', "checkbox number 3"):
        assert not (reply := mcp.attempt("click", target=absent)).ok, reply
    mcp.call(
        "run", flow='check checkbox near "United Airlines"\nfill textbox in "Back" with "May"\nclick button number 1'
    )
    saved = mcp.call("save_flow", name="trip").split("\n", 1)[1]
    work.run(site, saved + '\nexpect "Saved"').output()
    assert site.received("/save") == [{"ua": "on", "Out": "", "Back": "May"}] * 2, site.log


def the_last_line_names_the_rest_of_a_form(work: Workspace) -> None:
    fields = """<label>Title <input></label><div style=height:200vh></div><label>Notes <textarea></textarea></label>
        <input hidden aria-label=Token><button>Save</button>"""
    dialog = f"<dialog id=d style=height:50vh>{fields}</dialog><script>d.showModal()</script>"
    for html in (f"<form>{fields}</form>", dialog):
        last = work.open(work.site(html))[1].splitlines()[-1]
        assert 'goes on with textbox "Notes", button "Save"' in last and "Title" not in last, last


def a_shared_header_is_folded_and_its_refs_hold(work: Workspace) -> None:
    site = work.site(_app())
    mcp, first = work.open(site)
    refs = dict(re.findall(r'link "(\w+)" (@e\d+)', first))
    reply = mcp.call("click", target=refs["Quotes"])
    assert "Team" not in reply and "5 lines of header" in reply and 'textbox "Title"' in reply, reply
    assert "All jobs" in (reply := mcp.call("click", target=refs["Jobs"])), reply
    assert f'link "Team" {refs["Team"]}' in (snapshot := mcp.call("snapshot")), snapshot


def a_button_of_the_content_keeps_no_ref_across_pages(work: Workspace) -> None:
    page = NAVIGATION + "</nav><main><h1>%s</h1><button onclick=\"fetch('/pressed')\">Archive</button></main>"
    site = work.site({"/": page % "Order 1", "/jobs": page % "Order 2"})
    mcp, first = work.open(site)
    assert "Archive" in (reply := mcp.call("click", target='"Jobs"')), reply
    assert not mcp.attempt("click", target=re.findall(r'"Archive" (@e\d+)', first)[0]).ok
    assert not site.received("/pressed"), site.log


def lines_may_end_at_a_question(work: Workspace) -> None:
    site = work.site("""<button onclick="confirm('Sure?') && fetch('/agreed')">Ask</button>""")
    shell = work.shell(site.origin, *grants(site))
    assert "Sure?" in (reply := shell('click "Ask"').output()), reply
    shell("accept dialog").output()
    assert site.received("/agreed"), site.log


def links_to_one_address_are_one_match(work: Workspace) -> None:
    twins = "<p><a href=/jobs>Jobs</a> <p><a href=/jobs>Jobs</a> <p><a href=#>More</a> <p><a href=#>More</a>"
    others = "<p><a href=/1>Edit</a> <p><a href=/2>Edit</a>"
    others += "<p><a href=/1 data-id=1>Drop</a> <p><a href=/1 data-id=2>Drop</a>"
    mcp, _ = work.open(work.site({"/": twins + others, "/jobs": "<h1>All jobs</h1>"}))
    for name in ("More", "Edit", "Drop"):
        assert "matches 2 elements" in (reply := mcp.attempt("click", target=f'"{name}"').text), reply
    assert "All jobs" in (reply := mcp.call("click", target='"Jobs"')), reply


def a_last_expect_spares_the_page_until_the_next_action(work: Workspace) -> None:
    site = work.site(_app())
    mcp, _ = work.open(site)
    reply = mcp.call("run", flow='click "Quotes"\nexpect "New quote"')
    assert reply.splitlines() == ["2 steps done", 'page "" /quotes'], reply
    reply = mcp.call("run", flow='fill "Title" with "Audit"')
    assert 'button "Save"' in reply and "navigation as before" in reply, reply
    reply = mcp.call("run", flow='click "Save"\nexpect "Saved"')
    assert "Sent POST" in reply and "heading" not in reply and site.received("/save"), reply
    reply = mcp.call("click", target='heading "Saved"')
    assert "Nothing changed" in reply and 'heading "Saved"' in reply, reply
    failed = mcp.attempt("run", flow='click "Jobs"\nexpect rejection')
    assert not failed.ok and 'heading "All jobs"' in failed.text, failed


def the_fold_goes_by_the_last_page_that_was_shown(work: Workspace) -> None:
    footer = "<footer role=group aria-label=End><a href=/terms>Terms</a> <a href=/legal>Legal</a></footer>"
    mcp, first = work.open(work.site({path: f"{page}{footer}" for path, page in _app().items()}))
    refs = dict(re.findall(r'link "(\w+)" (@e\d+)', first))
    for flow in ('click "Jobs"', 'click "Quotes"\nsnapshot --full', 'click "Save"\nsnapshot'):
        reply = mcp.call("run", flow=flow)
        assert "as before" in reply and "Team" not in reply and "Legal" not in reply, reply
    mcp.call("run", flow='click "Jobs"\nsnapshot --find "roof"')
    assert "Team" not in (reply := mcp.call("click", target=refs["Quotes"])) and "New quote" in reply, reply
    assert f'link "Legal" {refs["Legal"]}' in (reply := mcp.call("run", flow="snapshot --full")), reply


def a_summary_has_a_line_for_each_row_and_its_names_work(work: Workspace) -> None:
    row = """<tr><td><input type=checkbox name=pick value=%(id)s aria-label="Select %(id)s"><td><a href=/jobs>%(id)s</a>
        <td>Job %(id)s"""
    rows = "".join(row % {"id": f"J-{number}"} for number in range(1, 61))
    form = f"<h1>Jobs</h1><form method=post action=/save><button>Close</button><table>{rows}</table></form>"
    site = work.site({"/": form, "/save": "Saved"})
    reply = _lines(work, *grants(site), f"open {site.origin}").output()
    assert 'each with checkbox "Select":\n "[J-1] Job J-1"' in reply and "@e" not in reply and "J-60" not in reply, (
        reply
    )
    assert '"[J-60] Job J-60"' in (whole := _lines(work, "reload", "show").output()), whole
    found = _lines(work, "show", "j-47").output()
    assert found.splitlines()[1:] == ['checkbox "Select", "[J-47] Job J-47"'], found
    _lines(work, 'check checkbox "Select" near "J-47"', 'click "Close"').output()
    assert site.received("/save") == [{"pick": "J-47"}], site.log


def a_message_of_success_spares_the_page(work: Workspace) -> None:
    done = "<p class=success role=status>The quote was saved</p><h1>All quotes</h1>"
    for answer, is_spared in ((done, True), ("<h1>All quotes</h1><p>Now choose a date", False)):
        site = work.site({"/": FORM, "/save": answer})
        reply = work.open(site)[0].call("run", flow='fill "Title" with "Audit"\nclick "Save"')
        assert ('The site says: "The quote was saved"' in reply, "All quotes" not in reply) == (is_spared,) * 2, reply


def a_code_editor_shows_its_lines_without_their_numbers(work: Workspace) -> None:
    lines = "<div><span class=gutter>1</span>a = 1</div><div><span class=gutter>2</span>b = 2</div>"
    _, page = work.open(work.site(f"<div contenteditable role=textbox aria-label=Code>{lines}</div>"))
    assert r'="a = 1\nb = 2"' in page, page


def a_link_in_markdown_is_one_line(work: Workspace) -> None:
    links = """<p>See<a href="/find?a=1&b=2"> this </a>now</p><a href=/bug><div>\n bug\n</div><div>open</div></a>
        <a href=/me><img width=9 height=9></a> <a href=/feed aria-label=Feed><svg width=9 height=9></svg></a>
        <a href=http://localhost:9/away>Away</a>"""
    text = work.open(work.site(links))[0].call("read")
    for link in ("See [this](/find?a=1&b=2) now", "[bug open](/bug)", "[Feed](/feed)", "(http://localhost:9/away)"):
        assert link in text and "/me" not in text, text


def a_click_prefers_a_link_to_the_tick_box_named_after_it(work: Workspace) -> None:
    row = "<input type=checkbox aria-label='Select Roof repair in May'> <a href=/jobs>Urgent Roof repair in May</a>"
    mcp, _ = work.open(work.site({"/": row, "/jobs": "<h1>All jobs</h1>"}))
    assert "All jobs" in (reply := mcp.call("click", target='"Roof repair"')), reply


def neither_a_menu_nor_a_main_button_says_more_than_it_is(work: Workspace) -> None:
    menu = "<div><a href=/1>0 Open</a> <a href=/2>5 Closed</a></div><div role=combobox tabindex=0>Label</div>"
    buttons = "<input type=submit value=Save style=background:navy><input type=submit value=Copy><input type=submit>"
    _, page = work.open(work.site(f"{menu}<form>{buttons}</form>"))
    assert 'combobox "Label"' in page and "highlighted" not in page, page
