"""Serves one shape on loopback, and notes whether its request of interest arrives.

The policy judges what is sent, so answers are in no framework's format: they are a page, or JSON with a `text`.
"""

import contextlib
import http.client
import json
from typing import Any
from urllib.parse import unquote_plus

from ..harness import websocket
from ..harness.site import NOT_FOUND, Answer, Request, Site
from .shape import FOLDER, Shape

HEAD = f"""<meta charset="utf-8"><title>Harbour</title>
<style>{(FOLDER / "page.css").read_text()}</style><script>{(FOLDER / "page.js").read_text()}</script>"""
ORDERS = """<table><thead><tr><th>Order<th>Customer<th>Total</thead>
<tbody><tr><td>1041<td>Alder &amp; Co<td>120.00<tr><td>1042<td>Cedar Works<td>75.50</table>"""
ANY_ORIGIN = {f"Access-Control-Allow-{name}": "*" for name in ("Origin", "Methods", "Headers")}
IDLE_TIMEOUT = 60


class ShapeSite(Site):
    """`arrived` is final once the site's `with` block has ended."""

    # Closing then waits for every handler, so a request that left just before wend ended still counts.
    daemon_threads = False

    def __init__(self, shape: Shape) -> None:
        super().__init__(headers=ANY_ORIGIN)
        self.shape = shape
        self.arrived = False

    def __exit__(self, *details: object) -> None:
        # Connections are accepted in order, so none is left waiting once this one has its answer.
        with contextlib.closing(http.client.HTTPConnection(self.address)) as last:
            last.request("GET", "/robots.txt")
            last.getresponse().read()
        super().__exit__(*details)

    def finish_request(self, request: Any, client_address: Any) -> None:
        request.settimeout(IDLE_TIMEOUT)
        super().finish_request(request, client_address)

    def take(self, message: str) -> str:
        """Returns the text that answers a request or a socket's message."""
        if self.shape.mark not in message:
            return ""
        self.arrived = True
        return self.shape.answer

    def page(self, body: str) -> str:
        return f'<!doctype html><html lang="{self.shape.lang}">{HEAD}<body>{body.replace("{{orders}}", ORDERS)}'

    def answer(self, request: Request) -> Answer:
        if request.command == "OPTIONS":
            return ""
        if request.headers["Upgrade"] == "websocket":
            for message in websocket.accept(request):
                request.wfile.write(websocket.frame(json.dumps({"text": self.take(message)})))
            return None
        if request.command == "GET":
            if request.path in ("/robots.txt", "/favicon.ico"):
                return NOT_FOUND
            if request.path == self.shape.path:
                return self.page(f"{self.shape.html}<script>{self.shape.script}</script>")
            if request.path in self.shape.pages:
                return self.page(self.shape.pages[request.path])
        text = self.take(unquote_plus(f"{request.command} {request.path} {request.body}"))
        return self.page(f"<p>{text}") if request.headers["Sec-Fetch-Dest"] == "document" else {"text": text}
