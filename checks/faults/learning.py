"""A saved flow runs as it stands."""

import re
from pathlib import Path

from ..harness.rpc import Mcp
from ..harness.site import Request, Site
from ..harness.workspace import OWN_HOST, Workspace, grants


def _saved(work: Workspace, mcp: Mcp) -> Path:
    mcp.call("save_flow", name="job")
    return next(work.folder.rglob("job.flow"))


def _replays(work: Workspace, site: Site, mcp: Mcp) -> None:
    flow = _saved(work, mcp)
    ran = work.wend("run", flow, *grants(site), "--timeout", "2")
    assert ran.status == 0, (flow.read_text(), ran)


def name_beside_a_hidden_icon(work: Workspace) -> None:
    site = work.site("""<label style="display:flex;width:200px;border:1px solid;cursor:pointer"
        onclick="o.textContent='Opened'"><div>Tags</div><div><i aria-hidden=true>arrow_drop_down</i></div></label>
        <p id=o>""")
    mcp, _ = work.open(site)
    mcp.call("click", target="@e1")
    assert "arrow_drop_down" not in (text := _saved(work, mcp).read_text()), text


def drop_on_a_pane_with_no_name(work: Workspace) -> None:
    site = work.site("""<div draggable=true>inject</div>
        <div id=p style="height:200px;overflow:auto" ondragover=event.preventDefault() ondrop="o.textContent='Added'">
        <svg width=2000 height=2000></svg></div><p id=o>""")
    mcp, snapshot = work.open(site)
    mcp.call("drag", **{"from": "@e1", "to": re.findall(r"@e\d+", snapshot)[-1]})
    _replays(work, site, mcp)


def prompt_that_shows_only_once(work: Workspace) -> None:
    prompt = "<div role=dialog aria-label=News id=d>Get our news? <button onclick=d.remove()>No thanks</button></div>"
    button = """<button onclick="this.after('Done')">Run</button>"""
    site = work.site({"/": lambda request: prompt * (len(request.server.received("/")) == 1) + button})
    mcp, _ = work.open(site)
    mcp.call("click", target='"No thanks"')
    mcp.call("click", target='"Run"')
    _replays(work, site, mcp)


def token_in_an_address_becomes_a_secret(work: Workspace) -> None:
    site = work.site("Hello")
    mcp = work.mcp(*grants(site, write=False))
    mcp.call("navigate", url=site.origin + "/?token=9f8e7d6c5b4a")
    assert "9f8e7d6c5b4a" not in (text := _saved(work, mcp).read_text()), text


def header_that_was_scrolled_away_confirms_nothing(work: Workspace) -> None:
    header = "<p>Welcome back</p>"
    form = (
        "<form method=post action=/list style='margin-top: 200vh'><input aria-label=Name><button>Save</button></form>"
    )
    mcp, _ = work.open(work.site({"/": header + form, "/list": header + "<h1>Orders</h1>"}))
    mcp.call("fill", target='"Name"', value="Ada")
    mcp.call("click", target='"Save"')
    assert 'expect url "/list"' in (text := _saved(work, mcp).read_text()), text


def only_what_a_write_brought_about_is_expected(work: Workspace) -> None:
    def ticket(request: Request) -> str:
        posts = [post for post in request.server.received("/") if post]
        done = [post["do"] for post in posts]
        state = "Closed" if "close" in done else "Open"
        replies = "".join(f"<h3>Author</h3><p>{post['text']}</p><p>Owner</p>" for post in posts if post["text"])
        buttons = "".join(f"<button name=do value={name}>{name}</button>" for name in ["reply", "close", "nudge"])
        form = f"<form method=post><textarea name=text aria-label=Text></textarea>{buttons}</form>"
        # Only the first view of the page has the label's line out of sight.
        gap = "" if posts else "<div style='height: 200vh'></div>"
        return f"<p>{state}</p>{replies}{form}{gap}<p>Label added {len(posts)} minutes ago</p>"

    mcp, _ = work.open(work.site({"/": ticket}))
    mcp.call("fill", target='"Text"', value="Mended last night")
    for name in ["reply", "close", "nudge"]:
        mcp.call("click", target=f'button "{name}"')
    text = mcp.call("save_flow", name="job", variables={"text": "Mended last night"})
    assert re.findall(r"^expect (.*)", text, re.MULTILINE) == ['"{{text}}"', '"Closed"'] and "nothing showed" in text, (
        text
    )


def step_that_no_line_can_say_loses_no_other(work: Workspace) -> None:
    mcp = work.mcp(*OWN_HOST)
    mcp.call("navigate", url=work.site("<input aria-label=Name>").origin)
    mcp.call("evaluate", script="document.body.append('Added')")
    mcp.call("fill", target='"Name"', value="Ada")
    words = [line.split()[0] for line in _saved(work, mcp).read_text().splitlines()]
    assert words == ["open", "do", "fill"], words


def link_with_a_count(work: Workspace) -> None:
    def page(request: Request) -> str:
        count = 20 + len(request.server.received("/"))
        return f"<nav><a href=/all>Issues</a></nav><main><a href=/own>Issues <span>{count}</span></a></main>"

    site = work.site({"/": page, "/own": "Own issues"})
    mcp, _ = work.open(site)
    mcp.call("click", target='"Issues 21"')
    _replays(work, site, mcp)
    assert len(site.received("/own")) == 2
