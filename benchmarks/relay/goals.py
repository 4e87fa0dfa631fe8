"""The goals. Each has values for the model's run and others for its saved flow, and no two touch one record."""

import urllib.error
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from benchmarks.turns.apps import REPO, Apps, Issue, Order

Values = Mapping[str, str]
# It gets the apps, the values of a run, and all that the run answered or read.
Check = Callable[[Apps, Values, str], bool]

SHOP = "the shop's back office at {django}/admin/ (user admin, password {{{{password}}}})"
CODE = "the code host at {gitea}/ (user dev, password {{{{password}}}})"
DESK = "the dispatch desk at {nicegui}/"


@dataclass(frozen=True)
class Goal:
    name: str
    text: str
    """`SHOP`, `CODE` and `DESK` stand for the apps."""
    check: Check
    pairs: Mapping[str, tuple[str, str]]
    """Each variable with its value for the model, and its value for the saved flow."""

    def values(self, *, replay: bool) -> Values:
        return {name: pair[replay] for name, pair in self.pairs.items()}

    def worded(self, apps: Apps) -> str:
        origins = {"django": apps.django.origin, "gitea": apps.gitea.origin, "nicegui": apps.nicegui.origin}
        text = self.text
        for name, place in {"SHOP": SHOP, "CODE": CODE, "DESK": DESK}.items():
            text = text.replace(name, place.format(**origins))
        return text

    def passes(self, apps: Apps, output: str, *, replay: bool) -> bool:
        try:
            return self.check(apps, self.values(replay=replay), output)
        except urllib.error.HTTPError as error:
            if error.code == 404:  # What the goal was to create is missing.
                return False
            raise


def issue_titled(apps: Apps, title: str) -> tuple[int, Issue]:
    """The number of an issue, and what it was before any goal."""
    return next((number, issue) for number, issue in apps.old_issues.items() if issue.title == title)


def order_is_added(apps: Apps, given: Values, _: str) -> bool:
    wanted = Order(given["customer"], given["status"].lower(), given["due"], given["total"], frozenset({"gift"}))
    return apps.orders().get(given["ref"]) == wanted


def order_is_shipped(apps: Apps, given: Values, _: str) -> bool:
    wanted = apps.old_orders[given["ref"]]._replace(status="shipped", tags=frozenset({given["tag"]}))
    return apps.orders().get(given["ref"]) == wanted


def total_is_told(apps: Apps, given: Values, output: str) -> bool:
    return apps.old_orders[given["ref"]].total in output and len(output) < 500


def order_is_repeated(apps: Apps, given: Values, _: str) -> bool:
    return apps.orders().get(given["ref"]) == apps.old_orders[given["old"]]._replace(status="new", due=given["due"])


def issue_is_filed(apps: Apps, given: Values, _: str) -> bool:
    wanted = Issue(given["title"], given["text"], "open", frozenset({given["label"]}), frozenset(), "")
    return [issue for issue in apps.issues().values() if issue.title == given["title"]] == [wanted]


def issue_is_answered(apps: Apps, given: Values, _: str) -> bool:
    number, old = issue_titled(apps, given["title"])
    comments = [comment["body"].strip() for comment in apps.gitea.api(f"{REPO}/issues/{number}/comments")]
    return comments == [given["reply"]] and apps.issues()[number] == old._replace(state="closed")


def repository_is_created(apps: Apps, given: Values, _: str) -> bool:
    path = f"repos/dev/{given['name']}"
    repo = apps.gitea.api(path)
    is_described = (repo["private"], repo["description"]) == (True, given["description"])
    return is_described and not repo["empty"] and apps.file(path, "LICENSE").startswith("MIT License")


def milestone_is_added(apps: Apps, given: Values, _: str) -> bool:
    milestone = apps.milestones().get(given["title"], {})
    return (milestone.get("due_on") or "").startswith(given["due"]) and milestone["description"].strip() == given[
        "text"
    ]


def parcel_is_booked(apps: Apps, given: Values, _: str) -> bool:
    return apps.parcels(given["name"]) == [(given["city"], ["fragile", "gift"], int(given["count"]), True)]


def parcel_follows_order(apps: Apps, given: Values, _: str) -> bool:
    wanted = (given["city"], ["rush"], int(given["count"]), False)
    return apps.parcels(apps.old_orders[given["ref"]].customer) == [wanted]


def order_is_moved(apps: Apps, given: Values, _: str) -> bool:
    wanted = apps.old_orders[given["ref"]]._replace(customer=apps.old_orders[given["other"]].customer)
    return apps.orders().get(given["ref"]) == wanted


def issue_is_labelled(apps: Apps, given: Values, _: str) -> bool:
    number, old = issue_titled(apps, given["title"])
    return apps.issues()[number] == old._replace(labels=old.labels | {given["label"]})


def sample_is_booked(apps: Apps, given: Values, _: str) -> bool:
    return apps.parcels(given["name"]) == [(given["city"], [given["tag"]], 1, False)]


MEASURED = [
    Goal(
        "django.add_order",
        "In SHOP, enter order {{ref}} for {{customer}}. It comes to {{total}}, its status is {{status}}, and it is due "
        "on {{due}}. Tag it as a gift.",
        order_is_added,
        {
            "ref": ("WEB-1001", "WEB-1101"),
            "customer": ("Ivy Nair", "Bo Lund"),
            "total": ("249.90", "18.25"),
            "status": ("Paid", "New"),
            "due": ("2028-03-15", "2028-11-02"),
        },
    ),
    Goal(
        "django.ship_order",
        "Order {{ref}} went out today. Record that in SHOP, and tag the order as {{tag}}.",
        order_is_shipped,
        {"ref": ("ORD-0137", "ORD-0044"), "tag": ("fragile", "wholesale")},
    ),
    Goal(
        "django.tell_total",
        "What does order {{ref}} in SHOP come to?",
        total_is_told,
        {"ref": ("ORD-0171", "ORD-0023")},
    ),
    Goal(
        "django.repeat_order",
        "The customer of {{old}} wants the same again, for the same amount. Enter it in SHOP as a new order, {{ref}}, "
        "due on {{due}}.",
        order_is_repeated,
        {"old": ("ORD-0212", "ORD-0095"), "ref": ("WEB-1002", "WEB-1102"), "due": ("2028-02-01", "2028-07-19")},
    ),
    Goal(
        "gitea.file_issue",
        'On CODE, open an issue in dev/storefront, titled "{{title}}", with the text "{{text}}" and the label '
        "{{label}}.",
        issue_is_filed,
        {
            "title": ("Prices lack a currency sign", "Show delivery dates"),
            "text": ("Seen on the basket page", "Customers keep asking"),
            "label": ("bug", "enhancement"),
        },
    ),
    Goal(
        "gitea.answer_issue",
        'On CODE, reply to the issue "{{title}}" of dev/storefront with "{{reply}}", and close it.',
        issue_is_answered,
        {
            "title": ("Coupon is applied twice after going back", "Broken link in the footer"),
            "reply": ("Fixed in the last deploy", "The link works again"),
        },
    ),
    Goal(
        "gitea.create_repository",
        'On CODE, set up a private repository called {{name}}, described as "{{description}}". It should start with '
        "the MIT licence.",
        repository_is_created,
        {"name": ("billing", "warehouse"), "description": ("Invoices and refunds", "Stock and shelves")},
    ),
    Goal(
        "gitea.add_milestone",
        'On CODE, give dev/storefront a milestone {{title}}, described as "{{text}}" and due on {{due}}.',
        milestone_is_added,
        {"title": ("v2.0", "v3.5"), "text": ("The redesign", "New markets"), "due": ("2032-01-30", "2033-06-17")},
    ),
    Goal(
        "nicegui.book_parcel",
        "At DESK, book {{count}} items for {{name}} in {{city}}, with insurance. They are a gift, and fragile.",
        parcel_is_booked,
        {"count": ("12", "7"), "name": ("Astrid Berg", "Henrik Moe"), "city": ("Bergen", "Oslo")},
    ),
    Goal(
        "nicegui.book_for_order",
        "Whoever placed {{ref}} in SHOP needs {{count}} items sent to {{city}} as a rush job, without insurance. Book "
        "that at DESK, in their name.",
        parcel_follows_order,
        {"ref": ("ORD-0056", "ORD-0203"), "count": ("40", "65"), "city": ("Tromsø", "Bergen North")},
    ),
]

# These are for trying a change, so that wend is not fitted to the goals that measure it.
PRACTICE = [
    Goal(
        "django.move_order",
        "Order {{ref}} in SHOP belongs to the customer of {{other}}. Correct it.",
        order_is_moved,
        {"ref": ("ORD-0088", "ORD-0150"), "other": ("ORD-0301", "ORD-0019")},
    ),
    Goal(
        "gitea.label_issue",
        'On CODE, add the label {{label}} to the issue "{{title}}" of dev/storefront.',
        issue_is_labelled,
        {"title": ("Add a dark theme", "Search ignores accents"), "label": ("help wanted", "invalid")},
    ),
    Goal(
        "nicegui.book_sample",
        "At DESK, book one item for {{name}} in {{city}}, tagged {{tag}}.",
        sample_is_booked,
        {"name": ("Liv Aas", "Per Holm"), "city": ("Oslo", "Bergen"), "tag": ("rush", "gift")},
    ),
]

SETS = {"measured": MEASURED, "practice": PRACTICE}
