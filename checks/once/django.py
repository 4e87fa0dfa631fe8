"""--key, --verify and a login that expires, on Django admin. A proxy in front of it loses what it is told to."""

import contextlib
import http.client
import sqlite3

from ..harness.site import Answer, Request, Response, Site
from ..harness.workspace import OWN_HOST, Workspace, read_results
from ..jobs import EXAMPLES, django, django_flags
from .desk import GATEWAY_TIMEOUT

ENTER = """open {{site}}/admin/shop/order/add/
fill "Ref" with "{{Ref}}"
select "Hal Moss" in "Customer"
select "New" in "Status"
fill "Due" with "2031-03-01"
fill "Total" with "{{Total}}"
click button "Save"
expect "The order “{{Ref}}” was added successfully"
"""
FIND = """open {{site}}/admin/shop/order/
fill "Search" with "{{Ref}}"
press Enter
click link "{{Ref}}"
"""
PASSED_ON = ("Location", "Cache-Control")


def _forward(request: Request) -> Answer:
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", django().port)) as connection:
        connection.request(request.command, request.path, request.body.encode(), dict(request.headers))
        answer = connection.getresponse()
        headers = {name: value for name in PASSED_ON if (value := answer.getheader(name))}
        if cookies := answer.headers.get_all("Set-Cookie"):
            headers["Set-Cookie"] = "\r\nSet-Cookie: ".join(cookies)
        return Response(answer.read(), answer.status, answer.getheader("Content-Type", "text/html"), headers)


def _end_sessions() -> None:
    with contextlib.closing(sqlite3.connect(django().folder / "shopsite/db.sqlite3")) as database, database:
        database.execute("delete from django_session")


def orders_are_entered_once(work: Workspace) -> None:
    """The site never gets ONCE-1 at first, whose ref begins that of ONCE-10."""
    mishaps = {"ONCE-1": "lost", "ONCE-2": "unanswered", "ONCE-3": "expired before", "ONCE-4": "expired after"}
    taken = []

    def relay(request: Request) -> Answer:
        ref = request.fields.get("ref", "") if request.command == "POST" else ""
        mishap = mishaps.pop(ref, "")
        if mishap == "expired before":
            _end_sessions()
        answer = GATEWAY_TIMEOUT if mishap == "lost" else _forward(request)
        if ref and mishap not in ("lost", "expired before") and "login" not in str(answer):
            taken.append(ref)
        if mishap == "expired after":
            _end_sessions()
        return GATEWAY_TIMEOUT if mishap == "unanswered" else answer

    proxy = work.enter_context(Site(otherwise=relay))
    refs = [f"ONCE-{number}" for number in (10, 1, 2, 3, 4, 5)]
    work.write("rows.csv", "Ref,Total\n" + "".join(f"{ref},5\n" for ref in [*refs, "ONCE-10"]))
    flows = [work.write("enter.flow", ENTER), "rows.csv", "--verify", work.write("find.flow", FIND)]
    flags = [*django_flags()[2:], *OWN_HOST, f"--set=site={proxy.origin}", "--setup", EXAMPLES / "django-sign-in.flow"]
    ran = work.wend("batch", *flows, "--out=out", "--key=Ref", "--retry=not-found", "--jobs=1", *flags, timeout=600)
    results = read_results(work.folder / "out")
    assert [row["status"] for row in results] == ["ok"] * 6 + ["skipped"], (ran.stderr, results)
    # Django would turn a second copy down, so the proxy's count is the stricter judge.
    stored = [ref for (ref,) in django().query("select ref from shop_order where ref like 'ONCE-%'")]
    assert sorted(taken) == sorted(stored) == sorted(refs), (taken, stored)
