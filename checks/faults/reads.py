"""What wend reads is whole and right, or the step fails."""

from collections.abc import Mapping

from ..harness.site import Request, Response, Route
from ..harness.workspace import Workspace
from .pages import after, socket_that_answers

HEAD = "<table><caption>Items</caption><thead><tr><th>Name<th>Price</thead><tbody id=b>"
COLLECT = 'open /\ncollect table "Items" as t'
PAGED = COLLECT + ' following "Next"'


def _rows(first: int, last: int) -> str:
    return "".join(f"<tr><td>n{i}<td>{1000 + i}</td></tr>" for i in range(first, last))


def _collects(work: Workspace, routes: Mapping[str, Route] | str, flow: str, count: int) -> None:
    rows = work.run(work.site(routes), flow).values["t"]
    assert len(rows) == count, f"{len(rows)} of {count} rows"


def _fails(work: Workspace, routes: Mapping[str, Route], flow: str) -> None:
    ran = work.run(work.site(routes), flow, "--timeout=3")
    assert ran.status == 1, ran


def twin_one_page_with_no_pager(work: Workspace) -> None:
    _collects(work, HEAD + _rows(0, 3) + "</table><a href=/about>About</a>", PAGED, 3)


def data_takes_five_seconds(work: Workspace) -> None:
    html = HEAD + "</table><script>fetch('/rows').then(r=>r.text()).then(t=>b.innerHTML=t)</script>"
    _collects(work, {"/": html, "/rows": after(5, Response(_rows(0, 3)))}, COLLECT, 3)


def document_is_cut_off(work: Workspace) -> None:
    def cut(request: Request) -> None:
        response = Response(HEAD + _rows(0, 60) + "<tr><td>n60<td>10", headers={"Content-Length": "99999"})
        request.wfile.write(bytes(response))

    _fails(work, {"/": cut}, COLLECT)


def next_page_is_dropped(work: Workspace) -> None:
    button = """<button onclick="fetch('/2').then(r=>r.text()).then(t=>b.innerHTML=t)">Next</button>"""
    _fails(work, {"/": f"{HEAD}{_rows(0, 3)}</table>{button}", "/2": None}, PAGED)


def next_page_comes_after_a_timer(work: Workspace) -> None:
    button = f"""<button onclick="setTimeout(()=>{{b.innerHTML='{_rows(1, 2)}';this.remove()}},1200)">Next</button>"""
    _collects(work, f"{HEAD}{_rows(0, 1)}</table>{button}", PAGED, 2)


def next_page_comes_over_a_socket(work: Workspace) -> None:
    pager = """<button id=n onclick="s.send('next')">Next</button><script>
        s=new WebSocket('ws://'+location.host+'/ws');s.onmessage=e=>{b.innerHTML=e.data;n.disabled=true}</script>"""
    _collects(work, {"/": f"{HEAD}{_rows(0, 2)}</table>{pager}", "/ws": socket_that_answers(_rows(2, 4))}, PAGED, 4)
