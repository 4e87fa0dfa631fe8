"""Keys, clicks, drags and pictures go exactly where their arguments say, and a bad argument does nothing."""

import struct

from ..harness.site import Response, Site
from ..harness.workspace import Workspace, grants

TELL = """<script>tell = (fields) => {
    const request = new XMLHttpRequest();
    request.open("GET", "/seen?" + new URLSearchParams(fields), false);
    request.send();
}</script>"""
PAD = """<body style=margin:0><div style=height:150vh></div>
    <canvas aria-label=Pad id=pad width=300 height=200 style=display:block;margin-left:50px></canvas><script>
    let moves = [];
    const place = (event) => `${Math.round(event.offsetX)},${Math.round(event.offsetY)}`;
    pad.onmousedown = (event) => (moves = [place(event)]);
    pad.onmousemove = (event) => event.buttons && moves.push(place(event));
    pad.onmouseup = (event) =>
        tell({ moves: moves.join(" "), end: place(event), keys: [event.ctrlKey, event.shiftKey] });
    </script>"""


def _site(work: Workspace, html: str) -> Site:
    return work.site({"/": TELL + html, "/seen": "", "/save": "Saved"})


def _size(work: Workspace, name: str) -> tuple[int, ...]:
    return struct.unpack(">II", (work.folder / name).read_bytes()[16:24])


def typing_goes_in_at_the_caret_and_is_saved(work: Workspace) -> None:
    fields = "<label>Title <input name=t value=ac></label><label>Note <input name=n></label>"
    site = _site(work, f"<form method=post action=/save>{fields}<button>Save</button></form>")
    mcp, _ = work.open(site)
    assert not mcp.attempt("type", text=" ", target='"Save"').ok
    mcp.call("fill", target='"Note"', value="kept")
    mcp.call("type", text="d", target='"Title"')
    mcp.call("run", flow='press ArrowLeft\npress ArrowLeft\ntype "b" in "Title"')
    mcp.call("type", text="-\n")
    work.run(site, mcp.call("save_flow", name="typed").split("\n", 1)[1]).output()
    assert site.received("/save") == [{"t": "ab-cd", "n": "kept"}] * 2, site.log


def a_typed_password_needs_its_grant_and_is_not_saved(work: Workspace) -> None:
    site = _site(work, "<label>Password <input type=password oninput=tell({typed:value})></label>")
    assert "refused" in (reply := work.open(site)[0].attempt("type", text="hunter22", target='"Password"').text), reply
    assert not site.received("/seen"), site.log
    mcp, _ = work.open(site, "--allow-host", site.address)
    mcp.call("type", text="hunter22", target='"Password"')
    mcp.call("save_flow", name="login")
    assert site.received("/seen")[-1] == {"typed": "hunter22"}, site.log
    assert 'type "{{password}}"' in (saved := next(work.state.rglob("login.flow")).read_text()), saved
    assert not [path for path in work.state.rglob("*") if path.is_file() and b"hunter22" in path.read_bytes()]


def a_click_lands_at_its_point_with_its_keys(work: Workspace) -> None:
    site = _site(work, PAD)
    mcp, _ = work.open(site)
    mcp.call("click", target='"Pad"', at="20,190", modifiers="ctrl+Shift")
    work.run(site, mcp.call("save_flow", name="dot").split("\n", 1)[1]).output()
    assert site.received("/seen") == [{"moves": "20,190", "end": "20,190", "keys": "true,true"}] * 2, site.log


def a_point_with_no_target_is_of_the_viewport(work: Workspace) -> None:
    site = _site(work, PAD.replace("150vh", "100px"))
    shell = work.shell(site.origin, *grants(site))
    shell("click", "--at", "60,130").output()
    shell("click at 70,140").output()
    assert [seen["end"] for seen in site.received("/seen")] == ["10,30", "20,40"], site.log


def a_drag_goes_by_a_distance_or_along_a_path(work: Workspace) -> None:
    site = _site(work, PAD)
    shell = work.shell(site.origin, *grants(site))
    shell("drag", '"Pad"', "--by", "-40,15").output()
    shell("drag", '"Pad"', "--path", "10,10 200,20 30,150").output()
    work.run(site, shell("save-flow", "lines").output().split("\n", 1)[1]).output()
    by, along, *again = site.received("/seen")
    assert by["moves"].startswith("150,100 ") and by["end"] == "110,115", by
    assert along["moves"].startswith("10,10 ") and " 200,20 " in along["moves"] and along["end"] == "30,150", along
    assert [seen["end"] for seen in again] == ["110,115", "30,150"], again


def a_bad_argument_shows_the_form_and_does_nothing(work: Workspace) -> None:
    site = _site(work, PAD)
    mcp, _ = work.open(site)
    pad = {"from": '"Pad"'}
    for tool, arguments, form in (
        ("click", {}, "needs target, or at: X,Y"),
        ("click", {"target": '"Pad"', "at": "left"}, "such as 120,40"),
        ("click", {"target": '"Pad"', "at": [1, 2]}, "X,Y"),
        ("click", {"target": '"Pad"', "at": "400,10"}, "300 by 200"),
        ("click", {"target": '"Pad"', "modifiers": "Hyper"}, "Control+Shift"),
        ("drag", pad, "by DX,DY"),
        ("drag", {**pad, "by": "1,1", "path": "1,1 2,2"}, "just one way"),
        ("drag", {**pad, "path": "1,1"}, "such as 10,10 80,40"),
        ("drag", {**pad, "by": "5000,0"}, "outside the viewport"),
        ("screenshot", {"zoom": "0,0,10"}, "X,Y,WIDTH,HEIGHT"),
        ("screenshot", {"zoom": "5000,0,10,10"}, "outside the picture"),
    ):
        reply = mcp.attempt(tool, **arguments)
        assert not reply.ok and form in reply.text, reply
    assert not site.received("/seen"), site.log


def a_point_under_a_cover_is_not_clicked(work: Workspace) -> None:
    cover = "<div onclick=tell({cover:1}) style='position:fixed;left:50px;top:0;width:30px;height:30px'>Ad</div>"
    site = _site(work, PAD.replace("150vh", "0") + cover)
    assert not (reply := work.open(site)[0].attempt("click", target='"Pad"', at="10,10")).ok, reply
    assert not site.received("/seen"), site.log


def a_picture_zooms_and_is_never_too_large(work: Workspace) -> None:
    site = _site(work, "<body style=margin:0><div style=height:12000px>Tall</div>")
    shell = work.shell(site.origin, *grants(site), "--device-scale-factor", "2")
    shell("screenshot", "zoom.png", "--zoom", "0,0,100,50").output()
    shell("screenshot", "full.png", "--full").output()
    assert (zoomed := _size(work, "zoom.png")) == (800, 400), zoomed
    assert 7900 < (full := _size(work, "full.png"))[1] <= 8000, full


def a_wait_ends_when_something_has_gone(work: Workspace) -> None:
    mcp, _ = work.open(_site(work, "<p id=busy>Working</p><button onclick=busy.remove()>Finish</button>"))
    waits = ({"text": "Working"}, {"selector": "#busy"})
    assert not any(mcp.attempt("wait_for", gone=True, timeout_ms=0, **wait).ok for wait in waits)
    mcp.call("click", target='"Finish"')
    assert all(mcp.attempt("wait_for", gone=True, **wait).ok for wait in waits)


def the_shell_reloads_prints_and_lists_cookies(work: Workspace) -> None:
    site = work.site({"/": Response("<h1>Invoice</h1>", headers={"Set-Cookie": "login=s3cr3t-value; HttpOnly"})})
    shell = work.shell(site.origin, *grants(site))
    shell("reload").output()
    assert len(site.received("/")) == 2, site.log
    assert shell("pdf", "page.pdf").output().strip() == "page.pdf"
    assert (work.folder / "page.pdf").read_bytes().startswith(b"%PDF")
    cookies = shell("cookies", "--json").output()
    assert "login" in cookies and "HttpOnly" in cookies and "s3cr3t" not in cookies, cookies
    assert not {"browser_pdf", "browser_cookies"} & {tool["name"] for tool in work.mcp().list_tools()}
