"""The first set of tasks."""

import configparser

from .apps import REPO, SETTINGS_FILE, Apps, Issue, Order
from .task import Job, Question, Task


def order_is_added(apps: Apps) -> bool:
    wanted = Order("Ivy Nair", "paid", "2028-03-15", "249.90", frozenset({"gift", "rush"}))
    return apps.orders().get("WEB-1001") == wanted


def order_is_shipped(apps: Apps) -> bool:
    wanted = apps.old_orders["ORD-0137"]._replace(status="shipped", tags=frozenset({"fragile"}))
    return apps.orders().get("ORD-0137") == wanted


def cancelled_orders_are_deleted(apps: Apps) -> bool:
    old = apps.old_orders
    wanted = {ref for ref, order in old.items() if order.status == "cancelled" and order.due.startswith("2027-01")}
    return old.keys() - apps.orders().keys() == wanted


def largest_shipped_customer(apps: Apps) -> str:
    shipped = [order for order in apps.old_orders.values() if order.status == "shipped"]
    return max(shipped, key=lambda order: float(order.total)).customer


def order_is_repeated(apps: Apps) -> bool:
    return apps.orders().get("WEB-1002") == apps.old_orders["ORD-0212"]._replace(status="new", due="2028-02-01")


def issue_is_filed(apps: Apps) -> bool:
    title, body = "Prices lack a currency sign", "Seen on the basket page"
    wanted = Issue(title, body, "open", frozenset({"bug"}), frozenset({"mira"}), "v1.1")
    return [issue for issue in apps.issues().values() if issue.title == title] == [wanted]


def issue_is_answered(apps: Apps) -> bool:
    comments = [comment["body"].strip() for comment in apps.gitea.api(f"{REPO}/issues/2/comments")]
    return comments == ["Fixed in the last deploy"] and apps.issues().get(2) == apps.old_issues[2]._replace(
        state="closed"
    )


def questions_are_closed(apps: Apps) -> bool:
    """Issue 2 belongs to another task."""
    now = apps.issues()
    return all(
        now.get(number) == (issue._replace(state="closed") if "question" in issue.labels else issue)
        for number, issue in apps.old_issues.items()
        if number != 2
    )


def repository_is_created(apps: Apps) -> bool:
    path = "repos/dev/billing"
    repo = apps.gitea.api(path)
    return (
        (repo["private"], repo["description"], repo["empty"]) == (True, "Invoices and refunds", False)
        and apps.file(path, "LICENSE").startswith("MIT License")
        and "__pycache__" in apps.file(path, ".gitignore")
    )


def blamed_setting(apps: Apps) -> str:
    settings = configparser.ConfigParser()
    settings.read_string(apps.file(REPO, SETTINGS_FILE))
    return settings["search"]["index_batch"]


def parcel_is_booked(apps: Apps) -> bool:
    return apps.parcels("Astrid Berg") == [("Bergen", ["fragile", "gift"], 12, True)]


def parcel_follows_order(apps: Apps) -> bool:
    return apps.parcels(apps.old_orders["ORD-0056"].customer) == [("Tromsø", ["rush"], 40, False)]


TASKS: list[Task] = [
    Job(
        "django.add_order",
        "In the shop's back office, enter order WEB-1001 for Ivy Nair. It comes to 249.90, she has paid, and it is due "
        "on 15 March 2028. Tag it as a gift and as a rush job.",
        order_is_added,
    ),
    Job(
        "django.ship_order",
        "Order ORD-0137 went out today. Record that in the back office, and tag the order as fragile.",
        order_is_shipped,
    ),
    Job(
        "django.delete_cancelled",
        "Clear out of the back office all the cancelled orders that were due in January 2027.",
        cancelled_orders_are_deleted,
    ),
    Question(
        "django.largest_shipped",
        "Of the shipped orders in the back office, whose is worth the most? Answer with the customer's name.",
        largest_shipped_customer,
    ),
    Job(
        "django.repeat_order",
        "The customer of ORD-0212 wants the same again, for the same amount. Enter it in the back office as a new "
        "order, WEB-1002, due on 1 February 2028.",
        order_is_repeated,
    ),
    Job(
        "gitea.file_issue",
        'Report a bug in the storefront repository, titled "Prices lack a currency sign", with the text "Seen on the '
        'basket page". Label it as a bug, give it to Mira, and plan it for version 1.1.',
        issue_is_filed,
    ),
    Job(
        "gitea.answer_issue",
        'Someone reported in storefront that a coupon can count double. Reply there with "Fixed in the last deploy", '
        "and close the report.",
        issue_is_answered,
    ),
    Job(
        "gitea.close_questions",
        "Close all of storefront's open issues that are labelled as questions.",
        questions_are_closed,
    ),
    Job(
        "gitea.create_repository",
        'Set up a private repository of your own called billing, described as "Invoices and refunds". It should start '
        "with the MIT licence and the usual ignore file for Python.",
        repository_is_created,
    ),
    Question(
        "gitea.blamed_setting",
        "The discussion of storefront's slow search ends by blaming one setting. What is that set to in the "
        "repository's configuration? Answer with the number.",
        blamed_setting,
    ),
    Job(
        "nicegui.book_parcel",
        "At the dispatch desk, book 12 items for Astrid Berg in Bergen, with insurance. They are a gift, and fragile.",
        parcel_is_booked,
    ),
    Job(
        "nicegui.book_for_order",
        "Whoever placed ORD-0056 in the back office needs 40 items sent to Tromsø as a rush job, without insurance. "
        "Book that at the dispatch desk, in their name.",
        parcel_follows_order,
    ),
]
