"""The three apps of one run, with the data that the tasks start from, and the ways to read that data back."""

import base64
import contextlib
import json
import subprocess
from typing import NamedTuple

from checks.apps.app import PASSWORD, TOOLS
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

# The rest of the data is only for the third set.
# Login, name, email address and the day of the last sign-in.
STAFF = [
    ("edda", "Edda Strand", "accounts@example.com", "2026-09-14"),
    ("jonas", "Jonas Lie", "packing@example.com", "2026-10-02"),
    ("kari", "Kari Holm", "k.holm@example.com", "2025-11-20"),
    ("omar", "Omar Said", "o.said@example.com", "2026-01-08"),
    ("petra", "Petra Novak", "p.novak@example.com", "2024-06-03"),
]
# Who changed which fields of ORD-0174, and when.
EDITS = [
    ("kari", ["Total"], "2025-10-06"),
    ("edda", ["Due", "Total"], "2026-03-11"),
    ("jonas", ["Status"], "2026-04-22"),
]
DUPLICATE_ORDERS = ("ORD-0045", "ORD-0290")
SHIPPING = "repos/dev/shipping"
RATES_FILE = "prices/rates.ini"
RATES = """[standard]
norway = 59
sweden = {standard}

[express]
norway = 119
sweden = {express}
"""
# Tag, title, and the standard and express rates to Sweden.
RELEASES = [("v0.1", "Winter prices", 79, 149), ("v0.2", "Spring prices", 85, 164), ("v0.3", "Summer prices", 89, 172)]
# Branch, title, and the reviewer with their verdict. A pull request's number is its place here, from 1.
PULLS = [
    ("tracking", "Send tracking links", "tom", "APPROVED"),
    ("labels", "Print larger labels", "mira", "APPROVED"),
    ("returns", "Offer free returns", "mira", "REQUEST_CHANGES"),
]
ON_CALL = """Who is on call:

- Monday: Mira
- Tuesday: Tom
- Wednesday: Mira
- Thursday: Lena
- Friday: Mira
- Saturday: Lena
- Sunday: Tom
"""
DELIVERIES = """date,name,city,items,handling,outcome
2026-09-01,Arne Foss,Oslo,14,gift,delivered
2026-09-03,Runa Eide,Bergen,20,gift,delivered
2026-09-04,Siri Vang,Tromsø,8,rush,returned
2026-09-08,Runa Eide,Bergen North,35,fragile,lost
2026-09-09,Nils Rud,Bergen North,53,fragile,delivered
2026-09-15,Arne Foss,Oslo,5,rush,delayed
"""


def encoded(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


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

    def __init__(self, stack: contextlib.ExitStack, task_set: str = "") -> None:
        self.django = Django(stack.enter_context(Workspace()))
        self.gitea = Gitea(stack.enter_context(Workspace()))
        self.nicegui = NiceGui(stack.enter_context(Workspace()))
        self.seed_gitea()
        if task_set == "third":  # It would lengthen the pages that the other sets are measured on.
            self.seed_staff()
            self.seed_shipping()
        self.old_orders, self.old_issues = self.orders(), self.issues()

    def seed_gitea(self) -> None:
        api = self.gitea.api
        api("user/repos", name="storefront", description="The web shop", auto_init=True, issue_labels="Default")
        api(f"{REPO}/contents/{SETTINGS_FILE}", content=encoded(SETTINGS))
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

    def seed_staff(self) -> None:
        """Adds the back office's staff, their edits and their mistake."""
        self.shell(f"""
import json
for login, name, email, seen in {STAFF!r}:
    first, last = name.split()
    User.objects.create_user(login, email, first_name=first, last_name=last, is_staff=True,
        date_joined="2024-01-15T09:00Z", last_login=seen + "T12:00Z")
order = Order.objects.get(ref="ORD-0174")
for login, fields, day in {EDITS!r}:
    LogEntry.objects.create(user=User.objects.get(username=login), action_time=day + "T12:00Z", action_flag=2,
        content_type=ContentType.objects.get_for_model(Order), object_id=order.pk, object_repr=order.ref,
        change_message=json.dumps([dict(changed=dict(fields=fields))]))
Order.objects.filter(ref__in={DUPLICATE_ORDERS!r}).update(customer=Customer.objects.create(name="Gus Lundh"))
""")

    def seed_shipping(self) -> None:
        api = self.gitea.api
        api("user/repos", name="shipping", description="Rates and deliveries", auto_init=True)
        for login in ("mira", "tom"):
            api(f"{SHIPPING}/collaborators/{login}", "PUT", permission="write")
        api(f"{SHIPPING}/contents/logs/deliveries.csv", content=encoded(DELIVERIES))
        path, sha = f"{SHIPPING}/contents/{RATES_FILE}", ""
        for tag, title, standard, express in RELEASES:
            rates = encoded(RATES.format(standard=standard, express=express))
            sha = api(path, "PUT" if sha else "POST", content=rates, sha=sha)["content"]["sha"]
            api(f"{SHIPPING}/releases", tag_name=tag, name=title, target_commitish="main")
        api(f"{SHIPPING}/contents/autumn.md", content=encoded("Plans for the autumn\n"), new_branch="next")
        for number, (branch, title, reviewer, verdict) in enumerate(PULLS, 1):
            api(f"{SHIPPING}/contents/{branch}/plan.md", content=encoded(f"{title}\n"), new_branch=branch)
            api(f"{SHIPPING}/contents/{branch}/steps.md", content=encoded("Tell the warehouse\n"), branch=branch)
            api(f"{SHIPPING}/pulls", title=title, head=branch, base="main")
            api(f"{SHIPPING}/pulls/{number}/reviews?sudo={reviewer}", event=verdict, body="I have read it through.")
        for title, text in {"Home": "Notes of the shipping team. See the [[Rota]].\n", "Rota": ON_CALL}.items():
            api(f"{SHIPPING}/wiki/new", title=title, content_base64=encoded(text))

    def shell(self, code: str) -> None:
        """Runs code in Django's shell, which imports the models by itself."""
        command = [str(TOOLS / "python/bin/python"), "shopsite/manage.py", "shell", "-v0", "-c", code]
        subprocess.run(command, cwd=self.django.folder, check=True, timeout=120)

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
