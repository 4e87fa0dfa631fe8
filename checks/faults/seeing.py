"""A model can act on what a snapshot or a reply says, without a screenshot."""

import re

from ..harness.workspace import Workspace
from .pages import socket_that_answers


def page_is_told_that_it_has_a_mouse(work: Workspace) -> None:
    site = work.site("<script>document.write(matchMedia('(hover:hover) and (pointer:fine)').matches)</script>")
    assert "true" in (snapshot := work.open(site)[1]), snapshot


def parts_fit_what_clients_take(work: Workspace) -> None:
    html = "".join(f"<p>Paragraph {n} of a long manual, with enough words to fill a line." for n in range(4000))
    mcp, _ = work.open(work.site(html))
    assert max(sizes := (len(mcp.call("snapshot", full=True)), len(mcp.call("read")))) < 40_000, sizes


def new_line_that_equals_an_old_one(work: Workspace) -> None:
    card = "<div><h3>%s</h3><p>Mill Lane Pharmacy</p><button>Actions</button></div>"
    html = f"""<button onclick="l.innerHTML='{card % "Zinc"}'">Swap</button><div id=l>{card % "Iron"}</div>"""
    mcp, _ = work.open(work.site(html))
    assert "Mill Lane" in (reply := mcp.call("click", target='"Swap"')), reply


def redrawn_controls_are_not_news(work: Workspace) -> None:
    nav = "<div onclick=0 style=cursor:pointer>Feed</div><div onclick=0 style=cursor:pointer>Jobs</div>"
    app = f"<header>{nav}<span>Seen ${{n++}}</span></header><aside>{nav}</aside><button onclick=draw()>Again</button>"
    script = f"<script>n=0;draw=()=>app.innerHTML=`{app}`;draw()</script>"
    mcp, _ = work.open(work.site("<div id=app></div>" + script))
    assert "Feed" not in (reply := mcp.call("click", target='"Again"')), reply


def drawn_checkbox_shows_its_state(work: Workspace) -> None:
    html = """<style>.box{display:inline-block;width:14px;height:14px;border:1px solid}
        .checked .box{background:#06c}</style>
        <div class=checkbox-item style=cursor:pointer onclick="this.classList.toggle('checked')">
        <span class=box></span> Exploring</div>"""
    mcp, _ = work.open(work.site(html))
    assert re.search("checked|selected", reply := mcp.call("click", target='"Exploring"')), reply


def find_shows_the_button_of_its_own_row(work: Workspace) -> None:
    card = "<div class=card><div>%s</div><div>Daily</div><button>Actions</button></div>"
    mcp, snapshot = work.open(work.site("".join(card % name for name in ("Iron", "Zinc", "Kelp"))))
    refs = re.findall(r"@e\d+", snapshot)
    assert re.findall(r"@e\d+", found := mcp.call("snapshot", find="Zinc")) == [refs[1]], found


def wrapper_and_its_button_are_one_line(work: Workspace) -> None:
    html = """<x-b aria-label=Save style=cursor:pointer;display:inline-block onclick=0></x-b><script>
        customElements.define('x-b',class extends HTMLElement{constructor(){super();
        this.attachShadow({mode:'open',delegatesFocus:true}).innerHTML='<button aria-label=Save>S</button>'}})
        </script>"""
    assert (snapshot := work.open(work.site(html))[1]).count("@e") == 1, snapshot


def named_focusable_block_is_listed(work: Workspace) -> None:
    html = """<figure tabindex=0 role=document aria-label='Block: Image' style='height:150px;border:1px dashed'>
        <div role=group aria-label='Upload an image'><button style=opacity:0;pointer-events:none>Upload</button></div>
        </figure><script>document.addEventListener('focusin',()=>0)</script>"""
    assert re.search(r'"Block: Image" @e', snapshot := work.open(work.site(html))[1]), snapshot


def grid_inside_a_canvas_can_be_read(work: Workspace) -> None:
    site = work.site("""<canvas tabindex=0 style=background:#eee>
        <table role=grid><tr><th>ref<th>total<tr><td>ORD-1<td>853.34</table></canvas>""")
    assert work.run(site, "open /\ncollect table as t").values["t"] == [{"ref": "ORD-1", "total": "853.34"}]


def app_that_draws_after_a_socket_answers(work: Workspace) -> None:
    html = """<div id=app></div><script>s=new WebSocket('ws://'+location.host+'/ws');s.onopen=()=>s.send('hello');
        s.onmessage=()=>app.innerHTML='<button>Export</button>'</script>"""
    site = work.site({"/": html, "/ws": socket_that_answers("ready", delay=0.8)})
    assert "Export" in (snapshot := work.open(site)[1]), snapshot


def slider_with_a_clipped_input(work: Workspace) -> None:
    html = """<div role=group aria-label=Minimum
        style='position:relative;width:400px;height:30px;border-bottom:3px solid'>
        <div id=t style='position:absolute;width:14px;height:14px;background:red'>
        <div style='clip-path:inset(50%);height:1px;width:1px;overflow:hidden;position:absolute'>
        <input id=r type=range aria-label=Minimum max=900 step=50 value=0></div></div></div><p id=o>Applied: 0</p>
        <script>r.oninput=()=>t.style.left=r.value/9+'%';
        r.onkeyup=t.onpointerup=()=>o.textContent='Applied: '+r.value</script>"""
    ran = work.run(work.site(html), 'open /\nfill slider "Minimum" with "500"\nexpect "Applied: 500"', "--timeout=2")
    assert ran.status == 0, ran


def list_that_needs_control_held(work: Workspace) -> None:
    html = """<div id=l role=listbox aria-multiselectable=true aria-label=Files>
        <div role=option>a.txt</div><div role=option>b.txt</div><div role=option>c.txt</div></div><p id=o></p>
        <script>l.onclick=e=>{for(x of l.children)x.ariaSelected=x==e.target||e.ctrlKey&&x.ariaSelected=='true';
        o.textContent='Chosen: '+l.querySelectorAll('[aria-selected=true]').length}</script>"""
    ran = work.run(work.site(html), 'open /\nselect "a.txt", "c.txt" in "Files"\nexpect "Chosen: 2"', "--timeout=2")
    assert ran.status == 0, ran


def shell_screenshot_obeys_annotate(work: Workspace) -> None:
    shell = work.shell(work.site("<button>One</button><button>Two</button>").origin)
    shell("screenshot", "plain.png")
    shell("screenshot", "marked.png", "--annotate")
    assert (work.folder / "plain.png").read_bytes() != (work.folder / "marked.png").read_bytes()


def uncaught_exception_is_in_the_reply(work: Workspace) -> None:
    mcp, _ = work.open(work.site("<button onclick=cart.total()>Cart</button>"))
    assert "cart is not defined" in (reply := mcp.attempt("click", target='"Cart"').text), reply
