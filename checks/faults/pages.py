"""Pages, flows and routes that several groups use."""

import time
from collections.abc import Callable

from ..harness import websocket
from ..harness.site import Answer, Request

FORM = """<form method=post action=/save><label>Ref <input name=ref></label><label>Amount <input name=amount></label>
<button>Save</button></form>"""
SAVED = "<p role=status>Order saved</p>"
ENTER = 'open /\nfill "Ref" with "{{ref}}"\nfill "Amount" with "{{amount}}"\nclick button "Save"\n'
CONFIRMED = ENTER + 'expect "Order saved"\n'


def after(seconds: float, answer: Answer) -> Callable[[Request], Answer]:
    """A route that takes its time."""

    def route(request: Request) -> Answer:
        request.server.closed.wait(seconds)
        return answer

    return route


def socket_that_answers(text: str, delay: float = 0.3) -> Callable[[Request], None]:
    """A route for a WebSocket, which answers each message with the same text."""

    def route(request: Request) -> None:
        for _ in websocket.accept(request):
            time.sleep(delay)
            request.wfile.write(websocket.frame(text))

    return route
