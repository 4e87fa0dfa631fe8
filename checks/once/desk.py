"""Runs batches against the site for orders, on one machine or through a queue with one worker."""

import os
import re
import shutil
import socket
import sys
import time
from collections.abc import Callable
from pathlib import Path

from ..harness.programs import wend_path
from ..harness.site import Answer, Request, Response, free_port
from ..harness.workspace import OWN_HOST, Ran, Workspace, read_results
from .orders import ENTER, FIND, SETUP, Orders

GATEWAY_TIMEOUT = Response("Gateway timeout", 504)


def nats_server() -> str:
    return shutil.which("nats-server", path=f"{os.environ['PATH']}:/usr/sbin") or sys.exit("Install nats-server.")


def await_port(port: int) -> None:
    give_up = time.monotonic() + 60
    while time.monotonic() < give_up:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    raise TimeoutError(f"nothing listens on port {port}")


def write_flow(path: Path, site: Orders, flow: str) -> None:
    path.write_text(re.sub(r"(?m)^(\s*open )/", rf"\g<1>{site.origin}/", flow))


class Desk:
    def __init__(self, work: Workspace, is_queued: bool) -> None:
        self.work, self.is_queued, self.site = work, is_queued, work.enter_context(Orders())
        self.flows(enter=ENTER, find=FIND, setup=SETUP)
        self.flags = [*OWN_HOST, "--timeout=3", "--jobs=2"]
        if is_queued:
            port = free_port()
            work.spawn(nats_server(), "-js", "-a", "127.0.0.1", "-p", port, "-sd", work.folder / "nats")
            await_port(port)
            queue = f"--queue=nats://127.0.0.1:{port}"
            work.spawn(wend_path(), "worker", queue, *self.flags)
            self.flags = [queue]

    def flows(self, **flows: str) -> None:
        for name, flow in flows.items():
            write_flow(self.work.folder / f"{name}.flow", self.site, flow)

    def run(self, rows: str, *flags: str, header: str = "Ref,Customer") -> Ran:
        """`rows` has spaces between its lines."""
        self.work.write("rows.csv", "\n".join([header, *rows.split(" "), ""]))
        command = ["batch", "enter.flow", "rows.csv", "--out=out", "--setup=setup.flow", *self.flags, *flags]
        ran = self.work.wend(*command, timeout=300)
        ran.rows = read_results(self.work.folder / "out")
        return ran

    def check(self, ran: Ran, statuses: str, written: str) -> None:
        """`statuses` has spaces between its words, and `written` commas between the writes."""
        errors = [row["error"] for row in ran.rows]
        assert ran.statuses == statuses.split(), (ran, errors)
        assert self.site.written() == sorted(filter(None, written.split(", "))), self.site.written()

    def lose(self, *, answers: str = "", writes: str = "") -> None:
        """A gateway gives up once on each of these writes. The site takes those whose answer alone is lost."""
        fates = dict.fromkeys(answers.split(", "), True) | dict.fromkeys(writes.split(", "), False)

        def fault(request: Request, serve: Callable[[], Answer]) -> Answer:
            name = " ".join(request.fields.get(field, "") for field in ("ref", "item")).strip()
            name += "!" * (request.route == "/release")
            if request.command != "POST" or not name or name not in fates:
                return serve()
            if fates.pop(name):
                serve()
            return GATEWAY_TIMEOUT

        self.site.fault = fault
