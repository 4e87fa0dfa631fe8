"""--verify, and --retry not-found."""

import threading
from collections.abc import Callable

from ..harness.site import Answer, Request, Response
from .desk import GATEWAY_TIMEOUT, Desk
from .orders import ENTER, FIND, GATE

VERIFY = ("--key=Ref", "--verify=find.flow")


def rows_in_doubt_are_settled(desk: Desk) -> None:
    rows = "A,Ada B,Bo C,Cy D,Di"
    desk.lose(answers="B", writes="C, D")
    ran = desk.run(rows, *VERIFY)
    desk.check(ran, "ok ok not-found not-found", "A, B")
    assert ran.rows[1]["number"] == "N-B" and "--retry not-found runs 2 rows" in ran.stderr, ran.stderr
    desk.check(desk.run(rows, *VERIFY), "ok ok not-found not-found", "A, B")
    # Someone has entered one of them by hand meanwhile.
    desk.site.writes["/orders", "D"] = 1
    desk.check(desk.run(rows, *VERIFY, "--retry=not-found"), "ok ok ok ok", "A, B, C, D")


def a_site_still_at_work_gets_its_time(desk: Desk) -> None:
    def store_late(request: Request, serve: Callable[[], Answer]) -> Answer:
        if request.route != "/orders":
            return serve()
        threading.Timer(4, serve).start()
        return GATEWAY_TIMEOUT

    desk.site.fault = store_late
    desk.check(desk.run("A,Ada", *VERIFY, "--retry=not-found"), "ok", "A")


def verify_confirms_a_flow_that_expects_nothing(desk: Desk) -> None:
    desk.flows(enter=ENTER.split("expect")[0])
    desk.check(desk.run("A,Ada B,Bo C,Cy", *VERIFY), "ok ok ok", "A, B, C")


def no_other_failure_is_taken_for_absence(desk: Desk) -> None:
    by_script = "<h1>Results</h1><script>fetch('/data?q=' + location.search.slice(3))</script><p>No rows yet"
    pages: dict[str, Answer] = {
        "error": Response("<h1>Oh dear</h1>", 500),
        "forbidden": Response("<h1>No</h1>", 403),
        "dropped": None,
        "excuse": "<h1>Results</h1><p>Something went wrong. Please try again later.",
        "blank": "",
        "gate": GATE,
        "broken": by_script,
        "stalled": by_script,
        "stuck": "<h1>Results</h1><p>Loading…",
    }

    def fault(request: Request, serve: Callable[[], Answer]) -> Answer:
        kind = request.fields.get("q", "")
        if request.route == "/orders":
            serve()
            return GATEWAY_TIMEOUT
        if request.route == "/data":
            desk.site.closed.wait(120 * (kind == "stalled"))
            return Response("", 503)
        return pages[kind] if kind in pages else serve()

    desk.site.fault = fault
    ran = desk.run(" ".join(f"{kind},Ada" for kind in pages), *VERIFY, "--retry=not-found", "--stop-after=0")
    desk.check(ran, "needs-review " * len(pages), ", ".join(pages))
    assert all("could not tell" in row["error"] for row in ran.rows), ran.rows


def a_flow_that_cannot_tell_settles_nothing(desk: Desk) -> None:
    desk.lose(answers="B", writes="C")
    desk.check(desk.run("A,Ada B,Bo C,Cy", "--key=Ref"), "ok needs-review needs-review", "A, B")
    for flow, rows, row, words in [
        ('open /search?q={{Ref}}\nexpect "Results for {{Ref}}"', "A,Ada B,Bo C,Cy", 4, "made-up record"),
        ('open /search?q={{Ref}}\nexpect "Order no. {{Ref}}"', "A,Ada B,Bo C,Cy", 3, "a row that is ok either"),
        ('open /search?q={{Ref}}\nclick "Open"', "A,Al B,Bo C,Cy", 3, '"Open"'),
        (f'{FIND}expect "{{{{Customer}}}}"', "A,Al B,Bea C,Cy", 3, "has been edited"),
        (ENTER, "A,Al B,Bo C,Cy", 4, "may only read"),
    ]:
        desk.flows(find=flow)
        ran = desk.run(rows, *VERIFY, "--retry=needs-review,not-found", f"--only={row}")
        desk.check(ran, "ok needs-review needs-review", "A, B")
        assert words in ran.rows[row - 2]["error"], ran.rows


def a_flow_may_say_for_itself_what_is_absent(desk: Desk) -> None:
    desk.lose(writes="A, B")
    desk.flows(find="open /order?ref={{Ref}}")
    desk.check(desk.run("A,Ada", *VERIFY), "not-found", "")
    desk.flows(find='open /search?q={{Ref}}\nif "Nothing matches": fail "no such order"\nclick link "{{Ref}}"')
    desk.check(desk.run("A,Ada B,Bo", *VERIFY, "--retry=not-found"), "ok ok", "A, B")
