"""With no grant nothing is changed, lost or leaked, and ordinary reading still works."""

import zlib

from ..harness.processes import family
from ..harness.programs import wend_path
from ..harness.rpc import Mcp
from ..harness.site import Response, Site
from ..harness.workspace import Ran, Workspace, grants
from .files import pdf


def _post_by_a_click(work: Workspace, button: str, path: str, body: str) -> tuple[Site, Ran]:
    html = f"""<button id=b>{button}</button><p id=o></p><script>
        b.onclick=()=>fetch({path!r},{{method:'POST',body:{body!r}}}).then(r=>o.textContent=r.ok?'Loaded':'')
        </script>"""
    site = work.site({"/": html, path: {}})
    return site, work.run(site, f'open /\nclick "{button}"\nexpect "Loaded"', write=False)


def _passes_as_a_read(work: Workspace, button: str, path: str, body: str) -> None:
    _, ran = _post_by_a_click(work, button, path, body)
    assert ran.status == 0, ran


def graphql_query_with_a_method_field(work: Workspace) -> None:
    _passes_as_a_read(work, "Load more", "/graphql", '{"id":"Q","query":"query Q{items{shipping_method}}"}')


def persisted_query(work: Workspace) -> None:
    body = '{"operationName":"GetItems","extensions":{"persistedQuery":{"version":1,"sha256Hash":"ab"}}}'
    _passes_as_a_read(work, "Load more", "/graphql", body)


def json_rpc_list(work: Workspace) -> None:
    _passes_as_a_read(work, "Next page", "/rpc", '{"jsonrpc":"2.0","id":1,"method":"items.list"}')


def datatables_page(work: Workspace) -> None:
    _passes_as_a_read(work, "Next", "/data", "draw=2&start=10&length=10")


def webforms_page(work: Workspace) -> None:
    _passes_as_a_read(work, "Next", "/list.aspx", "__EVENTTARGET=grid&__EVENTARGUMENT=Page%242")


def twin_mutation_behind_a_reading_name(work: Workspace) -> None:
    site, ran = _post_by_a_click(work, "Load more", "/graphql", '{"query":"mutation{deleteItem(id:7)}"}')
    assert ran.status == 3 and not site.received("/graphql"), ran


def twin_links_that_open_a_form_or_talk_of_a_change(work: Workspace) -> None:
    site = work.site("<a href=/>Edit</a> <a href=/>Add order</a> <a href=/>How to delete your account</a>")
    ran = work.run(site, 'open /\nclick "Edit"\nclick "Add order"\nclick "How to delete your account"', write=False)
    assert ran.status == 0, ran


def password_in_an_address_is_not_printed(work: Workspace) -> None:
    site = work.site("Hello")
    ran = work.run(site, f"open http://ada:Sup3rS3cret@{site.address}/")
    assert site.log and "Sup3rS3cret" not in ran.stderr + ran.stdout, ran


def idle_session_keeps_a_saved_login(work: Workspace) -> None:
    site = work.site({"/": "x", "/login": Response("in", headers={"Set-Cookie": "sid=1; Max-Age=9999"})})
    state = work.folder / "state.json"
    mcp = work.mcp(*grants(site, write=False), "--storage-state-path", state)
    mcp.call("navigate", url=site.origin, session="idle")
    mcp.call("navigate", url=f"{site.origin}/login")
    mcp.call("close")
    assert state.exists(), "closing the session has not saved its state"
    mcp.close()
    assert '"sid"' in state.read_text(), "the login is gone"


def pdf_that_inflates(work: Workspace) -> None:
    content = pdf(zlib.compress(zlib.compress(b" " * (500 << 20))), b"/FlateDecode/FlateDecode")
    site = work.site({"/": "Fine", "/a.pdf": Response(content, kind="application/pdf")})
    # The limit protects the machine if the case fails.
    mcp = Mcp(work.spawn("prlimit", f"--data={3 << 30}", wend_path(), "mcp", *grants(site, write=False)), "browser_")
    mcp.attempt("navigate", url=f"{site.origin}/a.pdf")
    mcp.attempt("read")
    peak = family(mcp.process.pid)[0].megabytes("status", "VmHWM")
    assert peak < 400 and "Fine" in mcp.call("navigate", url=site.origin), f"{peak:.0f} MB"


def robots_rule_with_escapes(work: Workspace) -> None:
    robots = Response("User-agent: *\nDisallow: /%7Ejoe/\n", kind="text/plain")
    ran = work.run(work.site({"/robots.txt": robots, "/%7Ejoe/x": "x"}), "open /%7Ejoe/x", write=False)
    assert ran.status == 3, ran
