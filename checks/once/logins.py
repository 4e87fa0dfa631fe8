"""Logins that expire while a batch runs."""

from collections.abc import Callable

from ..harness.site import Answer, Request
from .desk import Desk

ROWS = "A,Ada B,Bo C,Cy D,Di E,Ed"


def _expire(desk: Desk, when: Callable[[Request], bool]) -> None:
    """Ends every session once, just before the first request that `when` accepts."""

    def fault(request: Request, serve: Callable[[], Answer]) -> Answer:
        if desk.site.sign_ins == 1 and when(request):
            desk.site.sessions.clear()
        return serve()

    desk.site.fault = fault


def one_new_login_serves_all_rows(desk: Desk) -> None:
    _expire(desk, lambda request: request.route == "/new" and desk.site.written() == ["A"])
    desk.check(desk.run(ROWS), "ok " * 5, "A, B, C, D, E")
    assert desk.site.sign_ins == 2 and len(desk.site.received("/orders")) == 5, desk.site.log


def a_write_that_was_turned_away_starts_over(desk: Desk) -> None:
    desk.site.gate = "/login"
    _expire(desk, lambda request: request.route == "/orders" and request.fields["ref"] == "B")
    desk.check(desk.run("A,Ada B,Bo"), "ok ok", "A, B")


def a_write_that_was_taken_does_not_start_over(desk: Desk) -> None:
    desk.site.gate = "/login"
    _expire(desk, lambda request: request.route == "/order" and request.fields["ref"] == "A")
    desk.check(desk.run("A,Ada B,Bo"), "needs-review ok", "A, B")
    # The look signs in again for itself.
    desk.site.sign_ins = 0
    _expire(desk, lambda request: request.route == "/search")
    desk.check(desk.run("A,Ada B,Bo", "--verify=find.flow"), "ok ok", "A, B")


def a_login_that_fails_is_not_tried_for_each_row(desk: Desk) -> None:
    def fault(request: Request, serve: Callable[[], Answer]) -> Answer:
        if request.route == "/new" and desk.site.written():
            desk.site.sessions.clear()
        if desk.site.sign_ins:
            request.fields["password"] = "changed"
        return serve()

    desk.site.fault = fault
    ran = desk.run(ROWS)
    assert ran.status == 1 and "the setup did not succeed again" in ran.stderr, ran.stderr
    tries = [request for request in desk.site.log if (request.method, request.path) == ("POST", "/gate")]
    assert len(tries) == 2 and desk.site.written() == ["A"], tries
