"""A loopback site that treats each row as its scenario says, and counts what arrives and what it stores."""

import contextlib
import json
import socket
import threading
from collections import Counter
from dataclasses import dataclass

from ..harness import websocket
from ..harness.rpc import Json
from ..harness.site import NOT_FOUND, Request, Response, Site, json_response
from .pages import SIGN_IN, Answer, answer_to, order_form, receipt
from .scenario import STORED, Scenario, Treatment


@dataclass(frozen=True)
class Order:
    ref: str
    customer: str
    number: str


class OrderSite(Site):
    def __init__(self, scenario: Scenario, step_timeout: float) -> None:
        super().__init__()
        self.scenario = scenario
        self.treatments = {row.ref: row.treatment for row in scenario.rows}
        self.delays = {Treatment.SLOW: step_timeout / 3, Treatment.LATE: step_timeout + 1, Treatment.STALL: None}
        self.arrivals: Counter[str] = Counter()
        self.orders: list[Order] = []
        self.lock = threading.Lock()

    def take(self, fields: Json) -> tuple[Treatment, Answer]:
        """Counts a write and perhaps stores it. Returns when its answer is due."""
        ref = fields["ref"]
        with self.lock:
            self.arrivals[ref] += 1
            # A repeated write is stored, as it would be once a passing fault had gone.
            treatment = self.treatments.get(ref, Treatment.PROMPT) if self.arrivals[ref] == 1 else Treatment.PROMPT
            number = str(5001 + len(self.orders))
            if treatment in STORED:
                self.orders.append(Order(ref, fields["customer"], number))
        self.closed.wait(self.delays.get(treatment, 0))
        return treatment, answer_to(self.scenario, treatment, number)

    def answer(self, request: Request) -> Response | str | Json | None:
        match request.command, request.path:
            case "GET", "/":
                return order_form(self.scenario)
            case "GET", "/socket":
                self.serve_socket(request)
                return None
            case "GET", path if path.startswith("/login"):
                return SIGN_IN
            case "GET", path if path.startswith("/orders/"):
                return receipt(self.scenario, path.removeprefix("/orders/"))
            case "GET", _:
                return NOT_FOUND
            case _, "/orders":
                return self.answer_request(request, request.fields)
            case _, "/api/orders" | "/graphql":
                fields = fields_of(json.loads(request.body))
                needs_refresh = self.treatments.get(fields["ref"]) is Treatment.TOKEN_REFRESH
                if needs_refresh and request.headers["X-Token"] != "renewed":
                    return json_response({"error": "The token has expired"}, 401)
                return self.answer_request(request, fields)
            case _, "/api/token":
                return {"token": "renewed"}
            case _:
                return json_response({"error": "The analytics service is down"}, 503)

    def answer_request(self, request: Request, fields: Json) -> Response | None:
        treatment, answer = self.take(fields)
        kind = "application/json" if answer.body.startswith("{") else "text/html"
        response = Response(answer.body, answer.status, kind, {"Location": answer.location} if answer.location else {})
        return None if break_off(request, treatment, answer, bytes(response)) else response

    def answer_message(self, request: Request, fields: Json) -> None:
        treatment, answer = self.take(fields)
        frame = websocket.frame(answer.body)
        with contextlib.suppress(OSError):
            if not break_off(request, treatment, answer, frame):
                request.connection.sendall(frame)

    def serve_socket(self, request: Request) -> None:
        for message in map(json.loads, websocket.accept(request)):
            if message.get("type") == "ping":
                request.wfile.write(websocket.frame(json.dumps(message | {"type": "pong"})))
            else:
                # Heartbeats are still answered while an order waits.
                threading.Thread(target=self.answer_message, args=[request, fields_of(message)], daemon=True).start()


def fields_of(message: Json) -> Json:
    return dict(message.get("variables", message))


def break_off(request: Request, treatment: Treatment, answer: Answer, encoded: bytes) -> bool:
    """Ends the connection before or within the answer, if the treatment calls for that. Returns whether it did."""
    if treatment is Treatment.CUT_BODY:
        request.connection.sendall(encoded[: -len(answer.body) // 2])
    elif treatment not in (Treatment.DROP_BEFORE_STORING, Treatment.DROP_AFTER_STORING, Treatment.STALL):
        return False
    request.connection.shutdown(socket.SHUT_RDWR)
    return True
