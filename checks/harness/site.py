"""A web site on loopback that records what it receives."""

import contextlib
import json
import mimetypes
import socket
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit

from .rpc import Json

# Third-party pages name hosts on the internet. This header keeps every browser from asking those hosts.
OWN_ORIGIN_ONLY = {"Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"}


@dataclass(frozen=True)
class Response:
    body: str | bytes = ""
    status: int = 200
    kind: str = "text/html"
    headers: Mapping[str, str] = field(default_factory=dict)

    def __bytes__(self) -> bytes:
        body, kind = self.body, self.kind
        if isinstance(body, str):
            body, kind = body.encode(), f"{kind}; charset=utf-8"
        headers = {"Content-Type": kind, "Content-Length": len(body), **self.headers}
        lines = [f"HTTP/1.1 {self.status} -", *(f"{name}: {value}" for name, value in headers.items())]
        return "\r\n".join([*lines, "", ""]).encode() + body


NOT_FOUND = Response("Not found", 404, "text/plain")


def json_response(value: object, status: int = 200) -> Response:
    return Response(json.dumps(value), status, "application/json")


# A string is a page, which gets a doctype if it has none. A dictionary is JSON. A path is a folder in which to look for
# the requested file. None closes the connection, after whatever the route has written to it.
Answer = Response | str | Json | Path | None
Route = Answer | Callable[["Request"], Answer]


@dataclass(frozen=True)
class Received:
    method: str
    path: str
    fields: dict[str, str]


class Request(SimpleHTTPRequestHandler):
    """`path` is the whole target, and `route` is its part before the query. `fields` are the query's and a form's."""

    # Connections are kept alive, since Chromium sends a request again only on one that it has used before.
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Site"

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        self.route = url.path
        self.body = self.rfile.read(int(self.headers.get("Content-Length") or 0)).decode(errors="replace")
        form = "" if self.body.startswith(("{", "[")) else self.body
        self.fields = dict(parse_qsl(f"{url.query}&{form}", keep_blank_values=True))
        self.server.log.append(Received(self.command, self.route, self.fields))
        match self.server.answer(self):
            case None:
                self.close_connection = True
            case Path() as folder:
                self.directory = str(folder)
                super().do_GET()
            case str(page):
                self.respond(Response(page if page.startswith("<!doctype") else f"<!doctype html>{page}"))
            case dict(value):
                self.respond(json_response(value))
            case Response() as response:
                self.respond(response)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = do_GET

    def respond(self, response: Response) -> None:
        self.wfile.write(bytes(replace(response, headers={**self.server.headers, **response.headers})))

    def end_headers(self) -> None:
        """Only the answers for a folder's files come this way."""
        for name, value in self.server.headers.items():
            self.send_header(name, value)
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        pass


class Site(ThreadingHTTPServer):
    """Answers each path by its route, and any other by `otherwise`. A subclass may override `answer` instead."""

    request_queue_size = 64

    def __init__(
        self,
        routes: Mapping[str, Route] | None = None,
        otherwise: Route = NOT_FOUND,
        *,
        host: str = "127.0.0.1",
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__((host, 0), Request)
        self.routes, self.otherwise, self.headers = routes or {}, otherwise, headers or {}
        self.address = f"{host}:{self.server_port}"
        self.origin = f"http://{self.address}"
        self.log: list[Received] = []
        # A route that holds its answer back waits on this, so that closing the site releases it.
        self.closed = threading.Event()

    def answer(self, request: Request) -> Answer:
        route = self.routes.get(request.route, self.otherwise)
        return route(request) if callable(route) else route

    def received(self, path: str) -> list[dict[str, str]]:
        """The fields of each request for `path`, oldest first."""
        return [request.fields for request in self.log if request.path == path]

    def start(self) -> Self:
        """Serves until the process ends, or until a `with` block does."""
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.closed.set()
        self.shutdown()
        self.server_close()

    def finish_request(self, request: Any, client_address: Any) -> None:
        # Browsers drop connections freely.
        with contextlib.suppress(OSError):
            super().finish_request(request, client_address)


def serve(page: Callable[[str], str | None], folder: Path | None = None) -> str:
    """Serves what `page` gives for a path, or else a file of `folder`, until the process ends. Returns the origin."""

    def answer(request: Request) -> Answer:
        if (text := page(request.path)) is None:
            return folder or NOT_FOUND
        kind = None if text.startswith("<!doctype") else mimetypes.guess_type(request.path)[0]
        return Response(text, kind=kind or "text/html")

    return Site(otherwise=answer, headers=OWN_ORIGIN_ONLY).start().origin


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])
