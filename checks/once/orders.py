"""A site for orders and their lines, behind a login. It takes any write any number of times, and counts them."""

import secrets
import threading
from collections import Counter
from collections.abc import Callable
from html import escape
from urllib.parse import quote

from ..harness.site import Answer, Request, Response, Site

# The address of the form says nothing of signing in.
GATE = """<h1>Welcome</h1><form method=post action=/gate><label>User <input name=user></label>
<label>Password <input name=password type=password></label><button>Enter</button></form>"""
NEW = """<h1>New order</h1><form method=post action=/orders><label>Ref <input name=ref></label>
<label>Customer <input name=customer></label><button>Save</button></form>"""
ORDER = """<h1>Order {ref}</h1><p>Number: N-{ref}</p><p>{note}</p><ul>{lines}</ul><p>{state}</p>
<form method=post action=/lines><input type=hidden name=ref value="{ref}"><label>Item <input name=item></label>
<button>Add line</button></form>
<form method=post action=/release><input type=hidden name=ref value="{ref}"><button>Release order</button></form>"""

SETUP = """open /gate
fill "User" with "ops"
fill "Password" with "open-sesame"
click button "Enter"
expect "Dashboard"
"""
ENTER = """open /new
fill "Ref" with "{{Ref}}"
fill "Customer" with "{{Customer}}"
click button "Save"
expect "Order saved"
read "Number" as number
"""
FIND = """open /search?q={{Ref}}
click link "{{Ref}}"
read "Number" as number
"""
# This writes before its loop, in each turn and after it. The loop works on the page that the first write led to.
ENTER_WITH_LINES = f"""{ENTER}for each line in rows:
  fill "Item" with "{{{{line.Item}}}}"
  click button "Add line"
  expect "Holds {{{{line.Item}}}}"
click button "Release order"
expect "Gone to the warehouse"
"""
FIND_WITH_LINES = f"""{FIND}for each line in rows:
  expect "Holds {{{{line.Item}}}}"
expect "Gone to the warehouse"
"""

# The path of a write, its order's ref, and for a line its item.
Write = tuple[str, ...]
# Answers a request in place of the site. It gets the function by which the site would have.
Fault = Callable[[Request, Callable[[], Answer]], Answer]


def redirect(path: str, **headers: str) -> Response:
    return Response(status=303, headers={"Location": path, **headers})


class Orders(Site):
    def __init__(self) -> None:
        super().__init__(headers={"Cache-Control": "no-store"})
        self.writes = Counter[Write]()
        self.sessions: set[str] = set()
        self.sign_ins = 0
        self.gate = "/gate"
        self.fault: Fault = lambda _, serve: serve()
        # The paths that have been asked for after signing in, other than the page that this leads to.
        self.visits: list[str] = []
        self.visited = threading.Condition()

    def answer(self, request: Request) -> Answer:
        if request.route == "/favicon.ico":
            return Response(status=204)
        return self.fault(request, lambda: self.serve(request))

    def serve(self, request: Request) -> Answer:
        if request.route in ("/gate", self.gate):
            return self.sign_in(request) if request.command == "POST" else GATE
        if request.headers.get("Cookie", "").removeprefix("session=") not in self.sessions:
            return redirect(f"{self.gate}?next={quote(request.path)}")
        with self.visited:
            self.visits += [request.route] * (request.route != "/")
            self.visited.notify_all()
            return self.store(request) if request.command == "POST" else self.show(request)

    def sign_in(self, request: Request) -> Answer:
        if request.fields.get("password") != "open-sesame":
            return f"<p role=alert>Wrong password</p>{GATE}"
        self.sessions.add(session := secrets.token_hex(8))
        self.sign_ins += 1
        return redirect("/", **{"Set-Cookie": f"session={session}; Path=/"})

    def store(self, request: Request) -> Answer:
        ref, item = request.fields["ref"], request.fields.get("item")
        if "bad" in (request.fields.get("customer"), item):
            return Response(f"<p role=alert>{escape(ref)} is not valid</p>", 422)
        self.writes[(request.route, ref, *([item] if item else []))] += 1
        return redirect(f"/order?ref={quote(ref)}{'&saved' * (request.route == '/orders')}")

    def show(self, request: Request) -> Answer:
        ref = request.fields.get("ref") or request.fields.get("q", "")
        exists = self.writes["/orders", ref] > 0
        match request.route:
            case "/new":
                return NEW
            case "/search":
                found = f'<a href="/order?ref={quote(ref)}">{escape(ref)}</a>' if exists else "Nothing matches"
                return f"<h1>Results for {escape(ref)}</h1><p>{found}"
            case "/order" if exists:
                lines = "".join(f"<li>Holds {write[2]}" for write in self.writes if write[:2] == ("/lines", ref))
                state = "Gone to the warehouse" if self.writes["/release", ref] else "Draft"
                return ORDER.format(ref=ref, note="Order saved" * ("saved" in request.fields), lines=lines, state=state)
            case "/":
                return "<h1>Dashboard</h1>"
        return Response("<h1>No such order</h1>", 404)

    def written(self) -> list[str]:
        """Each write that the site has taken, as in `A` for an order, `A nuts` for a line and `A!` for a release."""
        return sorted(" ".join(write[1:]) + "!" * (write[0] == "/release") for write in self.writes.elements())

    def await_visits(self, more: int, timeout: float, paths: tuple[str, ...] = ()) -> None:
        with self.visited:
            start = len(self.visits)
            self.visited.wait_for(
                lambda: sum(not paths or own in paths for own in self.visits[start:]) >= more, timeout
            )
