"""Serves one case, and collects what its pages report.

Pages may use {{main}}, {{other}} and {{third}}, which are three origins that are cross-site to each other.
"""

import contextlib
import threading
from pathlib import Path

from ..harness.site import NOT_FOUND, Request, Response, Site
from .case import Case

REPORT_SCRIPT = Path(__file__).with_name("report.js").read_text(encoding="utf-8")
CONTENT_TYPES = {".html": "text/html", ".js": "text/javascript"}


class CaseSite(contextlib.ExitStack):
    def __init__(self, case: Case) -> None:
        super().__init__()
        self.case = case
        self._events: list[str] = []
        self._changed = threading.Condition()
        first = self.enter_context(Site(otherwise=self.answer))
        second = self.enter_context(Site(otherwise=self.answer, host="127.0.0.2"))
        self.origins = {"main": first.origin, "other": f"http://localhost:{first.server_port}", "third": second.origin}

    def url(self, path: str) -> str:
        return f"{self.origins['main']}/{path}"

    def events(self, at_least: int = 0, timeout: float = 0) -> list[str]:
        with self._changed:
            self._changed.wait_for(lambda: len(self._events) >= at_least, timeout)
            return list(self._events)

    def answer(self, request: Request) -> Response | None:
        """Any path takes `?ms=N`, which delays the answer."""
        if request.route == "/_/report":
            with self._changed:
                self._events.append(request.body)
                self._changed.notify_all()
            return Response(status=204)
        query, closed = request.fields, request.server.closed
        closed.wait(int(query.get("ms", 0)) / 1000)
        match request.route:
            case "/_/report.js":
                return Response(REPORT_SCRIPT, kind="text/javascript")
            case "/_/echo":
                return Response(query["text"], kind="text/plain")
            case "/_/redirect":
                return Response(status=302, headers={"Location": query["to"]})
            case "/_/attachment":
                disposition = f'attachment; filename="{query["name"]}"'
                return Response(query["text"], kind="text/plain", headers={"Content-Disposition": disposition})
            case "/_/hang":
                closed.wait()
                return None
            case "/_/stream":
                request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")
                while not closed.wait(0.1):
                    request.wfile.write(b"data: tick\n\n")
                return None
            case "/favicon.ico":
                return Response(status=204)
            case path:
                return self.page(self.case.directory / Path(path).name)

    def page(self, file: Path) -> Response:
        if file.suffix not in CONTENT_TYPES or not file.is_file():
            return NOT_FOUND
        text = file.read_text(encoding="utf-8")
        for name, origin in self.origins.items():
            text = text.replace("{{" + name + "}}", origin)
        return Response(text, kind=CONTENT_TYPES[file.suffix], headers=self.case.headers)
