"""--plan, on a queue that loses rows."""

import json
import socket
import time

from ..harness.programs import wend_path
from ..harness.workspace import OWN_HOST
from .desk import Desk


def _empty_once_filled(port: int, stream: str) -> None:
    give_up = time.monotonic() + 60
    with socket.create_connection(("127.0.0.1", port), timeout=60) as server, server.makefile("rb") as lines:
        server.sendall(b'CONNECT {"verbose":false}\r\nSUB answer 1\r\n')
        while time.monotonic() < give_up:
            server.sendall(f"PUB $JS.API.STREAM.PURGE.{stream} answer 0\r\n\r\n".encode())
            if json.loads(next(line for line in lines if line.startswith(b"{"))).get("purged"):
                return
            time.sleep(0.05)
    raise TimeoutError(f"no row came into {stream}")


def a_plan_outlasts_the_loss_of_its_rows(desk: Desk) -> None:
    # The desk's own worker does not serve this queue.
    queue = [*desk.flags, "--queue-name=lossy"]
    desk.work.write("rows.csv", "Ref,Customer\nA,Ada\n")
    flags = ["--out=out", "--setup=setup.flow", "--plan", *queue]
    batch = desk.work.spawn(wend_path(), "batch", "enter.flow", "rows.csv", *flags)
    _empty_once_filled(int(queue[0].rsplit(":", 1)[1]), "lossy_rows")
    desk.work.spawn(wend_path(), "worker", *queue, *OWN_HOST)
    assert batch.wait(60) == 0 and not desk.site.written()
