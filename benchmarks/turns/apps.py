"""The three apps of one run, with the data that the tasks start from, and the ways to read that data back."""

import base64
import contextlib
import json
from typing import NamedTuple

from checks.apps.app import PASSWORD
from checks.apps.django_admin import Django
from checks.apps.gitea import Gitea
from checks.apps.socket_app import NiceGui
from checks.harness.rpc import Json
from checks.harness.workspace import Workspace

REPO = "repos/dev/storefront"
SETTINGS_FILE = "config/app.ini"
SETTINGS = """[server]
port = 8140
workers = 6

[search]
page_size = 25
index_batch = 4750
cache_seconds = 90

[uploads]
max_megabytes = 8
timeout_seconds = 30
"""
PEOPLE = {"mira": "Mira Sandvik", "tom": "Tom Okafor", "lena": "Lena Fischer"}
MILESTONES = {"v1.0": "2031-02-14", "v1.1": "2031-05-23", "v1.2": "2031-09-12"}
# Title, label, assignee, milestone and state. An issue's number is its place here, from 1.
ISSUES = [
    ("Checkout button is hidden on small screens", "bug", "mira", "v1.0", "closed"),
    ("Coupon is applied twice after going back", "bug", "mira", "v1.0", "open"),
    ("Can we ship to Iceland?", "question", "", "", "open"),
    ("Search is slow in the evening", "bug", "tom", "v1.1", "open"),
    ("Add a dark theme", "enhancement", "", "", "open"),
    ("Tax is rounded per line instead of per order", "bug", "mira", "v1.2", "open"),
    ("Which browsers do we support?", "question", "", "", "closed"),
    ("Large photo uploads time out", "bug", "tom", "v1.0", "open"),
    ("Show stock levels on product pages", "enhancement", "", "v1.1", "open"),
    ("Is there a staging server?", "question", "", "", "open"),
    ("Invoice total is off by one cent", "duplicate", "", "v1.0", "closed"),
    ("Let customers save a coupon for later", "enhancement", "", "", "open"),
    ("Password reset mail lands in spam", "bug", "tom", "v1.0", "closed"),
    ("Export orders as CSV", "enhancement", "mira", "v1.1", "open"),
    ("Phone order from the garden centre", "", "", "", "open"),
    ("Who renews the domain?", "question", "mira", "", "open"),
    ("Search ignores accents", "bug", "", "v1.2", "open"),
    ("Wish lists", "enhancement", "tom", "v1.2", "open"),
    ("Basket empties after signing in", "bug", "mira", "v1.0", "open"),
    ("Support gift cards", "wontfix", "", "", "closed"),
    ("Broken link in the footer", "bug", "", "", "open"),
    ("Translate the help pages", "enhancement", "", "v1.2", "open"),
    ("How long do we keep old baskets?", "question", "", "", "open"),
    ("Sort reviews by date", "enhancement", "tom", "v1.1", "open"),
    ("Invoice lacks the company's address", "bug", "mira", "v1.1", "open"),
    ("Lazy-load product photos", "enhancement", "", "", "open"),
    ("Newsletter box covers the menu", "bug", "", "v1.1", "open"),
]
COMMENTS = [
    (4, "mira", "I suspected cache_seconds, but changing it made no difference."),
    (4, "tom", "Found it: index_batch is far too high, so reindexing blocks the queries."),
    (8, "tom", "I suggest that we raise the upload timeout to 300 seconds."),
    (8, "mira", "The proxy gives up before that. Make it 120."),
    (8, "tom", "Agreed."),
    (11, "mira", "This has the same cause as #6, so I am closing it."),
    (15, "mira", "Solveig Dahl wants 18 pots sent to Oslo, insured. They are fragile."),
    (15, "tom", "She rang again: make that 24 pots."),
]


class Order(NamedTuple):
    customer: str
    status: str
    due: str
    total: str
    tags: frozenset[str] = frozenset()


class Issue(NamedTuple):
    title: str
    body: str
    state: str
    labels: frozenset[str]
    assignees: frozenset[str]
    milestone: str


class Apps:
    """The apps end with the stack. `old_orders` and `old_issues` are the data before any task."""

    def __init__(self, stack: contextlib.ExitStack) -> None:
        self.django = Django(stack.enter_context(Workspace()))
        self.gitea = Gitea(stack.enter_context(Workspace()))
        self.nicegui = NiceGui(stack.enter_context(Workspace()))
        self.seed_gitea()
        self.old_orders, self.old_issues = self.orders(), self.issues()

    def seed_gitea(self) -> None:
        api = self.gitea.api
        api("user/repos", name="storefront", description="The web shop", auto_init=True, issue_labels="Default")
        api(f"{REPO}/contents/{SETTINGS_FILE}", content=base64.b64encode(SETTINGS.encode()).decode())
        for login, name in PEOPLE.items():
            account = {"username": login, "full_name": name, "email": f"{login}@example.invalid"}
            api("admin/users", **account, password=PASSWORD, must_change_password=False)
        for login in ("mira", "tom"):
            api(f"{REPO}/collaborators/{login}", "PUT", permission="write")
        labels = {label["name"]: label["id"] for label in api(f"{REPO}/labels")}
        milestones = {
            title: api(f"{REPO}/milestones", title=title, due_on=f"{due}T12:00:00Z")["id"]
            for title, due in MILESTONES.items()
        }
        for title, label, assignee, milestone, state in ISSUES:
            api(
                f"{REPO}/issues",
                title=title,
                labels=[labels[label]] if label else [],
                assignees=[assignee] if assignee else [],
                milestone=milestones.get(milestone, 0),
                closed=state == "closed",
            )
        for number, login, text in COMMENTS:
            api(f"{REPO}/issues/{number}/comments?sudo={login}", body=text)

    def orders(self) -> dict[str, Order]:
        """Django's orders, by ref."""
        tags = self.django.query("""select o.ref, t.name from shop_order_tags l
            join shop_order o on o.id = l.order_id join shop_tag t on t.id = l.tag_id""")
        return {
            ref: Order(customer, status, due, total, frozenset(tag for owner, tag in tags if owner == ref))
            for ref, customer, status, due, total in self.django.query(Django.ORDERS)
        }

    def issues(self) -> dict[int, Issue]:
        """The issues of storefront, by number."""
        return {
            issue["number"]: Issue(
                issue["title"],
                issue["body"].strip(),
                issue["state"],
                frozenset(label["name"] for label in issue["labels"]),
                frozenset(user["login"] for user in issue["assignees"] or []),
                issue["milestone"]["title"] if issue["milestone"] else "",
            )
            for issue in self.gitea.api(f"{REPO}/issues?state=all&limit=50")
        }

    def milestones(self) -> dict[str, Json]:
        return {milestone["title"]: milestone for milestone in self.gitea.api(f"{REPO}/milestones?state=all")}

    def file(self, repo: str, path: str) -> str:
        """A file of the repository's default branch."""
        return base64.b64decode(self.gitea.api(f"{repo}/contents/{path}")["content"]).decode()

    def parcels(self, name: str) -> list[tuple[str, list[str], float, bool]]:
        """The city, tags, quantity and insurance of each order that NiceGUI has stored under this name."""
        file = self.nicegui.folder / "orders.jsonl"
        stored = map(json.loads, file.read_text().splitlines() if file.exists() else [])
        return [
            (one["city"], sorted(one["tags"] or []), one["quantity"], one["insured"])
            for one in stored
            if one["name"] == name
        ]
