"""The second set of tasks, for measuring again after wend has been changed in the light of the first."""

import base64
import hashlib
from decimal import Decimal

from .apps import REPO, SETTINGS, SETTINGS_FILE, Apps, Order
from .task import Job, Question, Task

NEW_PASSWORD = "plum-kettle-48"


def colleague_is_added(apps: Apps) -> bool:
    rows = apps.django.query("""select password, first_name, last_name, email from auth_user
        where username = 'nora' and is_active and is_staff and not is_superuser""")
    if not rows or rows[0][1:] != ("Nora", "Vik", "nora@example.com") or not rows[0][0].startswith("pbkdf2_sha256$"):
        return False
    _, rounds, salt, digest = rows[0][0].split("$")
    return hashlib.pbkdf2_hmac("sha256", NEW_PASSWORD.encode(), salt.encode(), int(rounds)) == base64.b64decode(digest)


def order_is_moved(apps: Apps) -> bool:
    other = apps.old_orders["ORD-0301"]
    return apps.orders().get("ORD-0088") == apps.old_orders["ORD-0088"]._replace(customer=other.customer, due=other.due)


def trial_orders_are_deleted(apps: Apps) -> bool:
    old = apps.old_orders
    wanted = {ref for ref, order in old.items() if "ORD-0250" <= ref <= "ORD-0269" and order.status == "new"}
    return old.keys() - apps.orders().keys() == wanted


def paid_in_june(apps: Apps) -> str:
    orders = apps.old_orders.values()
    return str(sum(Decimal(one.total) for one in orders if one.status == "paid" and one.due.startswith("2027-06")))


def customer_is_added(apps: Apps) -> bool:
    wanted = Order("Noor Haddad", "new", "2028-06-09", "1780.00", frozenset({"wholesale"}))
    namesakes = apps.django.query("select id from shop_customer where name = ?", wanted.customer)
    return len(namesakes) == 1 and apps.orders().get("WEB-2001") == wanted


def milestone_is_planned(apps: Apps) -> bool:
    milestone = apps.milestones().get("v2.0", {})
    return (
        (milestone.get("due_on") or "").startswith("2032-01-30")
        and milestone["description"].strip() == "The redesign"
        and apps.issues().get(5) == apps.old_issues[5]._replace(milestone="v2.0")
    )


def timeout_is_raised(apps: Apps) -> bool:
    wanted = SETTINGS.replace("timeout_seconds = 30", "timeout_seconds = 120")
    return apps.file(REPO, SETTINGS_FILE).strip().splitlines() == wanted.strip().splitlines()


def help_is_wanted(apps: Apps) -> bool:
    now = apps.issues()
    for number, issue in apps.old_issues.items():
        added = {"help wanted"} if issue.state == "open" and "tom" in issue.assignees else set()
        if number not in now or now[number].labels != issue.labels | added:
            return False
    return True


def reader_is_added(apps: Apps) -> bool:
    api = apps.gitea.api
    # Everyone can read a public repository, so the permission alone does not show that she was added.
    return (
        "lena" in [user["login"] for user in api(f"{REPO}/collaborators")]
        and api(f"{REPO}/collaborators/lena/permission")["permission"] == "read"
        and api(REPO)["description"] == "Shop front and checkout"
    )


def deadline_of_original(apps: Apps) -> str:
    return str(apps.milestones()[apps.old_issues[6].milestone]["due_on"][:10])


def parcels_are_split(apps: Apps) -> bool:
    parcels = apps.parcels("Henrik Moe")
    return len(parcels) == 2 and all(("Bergen North", ["rush"], count, True) in parcels for count in (100, 30))


def parcel_follows_issue(apps: Apps) -> bool:
    return apps.parcels("Solveig Dahl") == [("Oslo", ["fragile"], 24, True)]


TASKS: list[Task] = [
    Job(
        "django.add_colleague",
        f"Nora Vik (nora@example.com) starts on Monday. Give her the login nora, with the password {NEW_PASSWORD}, in "
        "the shop's back office. She must be able to sign in there, but gets no other rights yet.",
        colleague_is_added,
    ),
    Job(
        "django.move_order",
        "ORD-0088 was entered wrongly in the back office. It belongs to the customer of ORD-0301, and is due on the "
        "same day as that order. Correct it.",
        order_is_moved,
    ),
    Job(
        "django.delete_trials",
        "Among the back office's orders from ORD-0250 to ORD-0269, the ones that are still new were only trials. "
        "Get rid of them.",
        trial_orders_are_deleted,
    ),
    Question(
        "django.paid_in_june",
        "What do the back office's paid orders that are due in June 2027 come to? Answer in the form 1234.50.",
        paid_in_june,
    ),
    Job(
        "django.add_customer",
        "We have a new customer, Noor Haddad. Enter her first order in the back office: WEB-2001, a new order for "
        "1780, due on 9 June 2028 and tagged as wholesale.",
        customer_is_added,
    ),
    Job(
        "gitea.plan_milestone",
        'Give the storefront repository a milestone v2.0, described as "The redesign" and due on 30 January 2032. '
        "Put the request for a dark look into it.",
        milestone_is_planned,
    ),
    Job(
        "gitea.edit_file",
        "In storefront's issue about big photos that fail to upload, the team settled on a new timeout. Put it into "
        "the repository's configuration, straight on the main branch.",
        timeout_is_raised,
    ),
    Job(
        "gitea.label_issues",
        "Tom is away. Add the label that asks for help to every open storefront issue that is assigned to him.",
        help_is_wanted,
    ),
    Job(
        "gitea.add_reader",
        "Add Lena Fischer to storefront as a collaborator who can only read, and change the repository's description "
        'to "Shop front and checkout".',
        reader_is_added,
    ),
    Question(
        "gitea.deadline",
        "A storefront issue about a wrong invoice total was closed in favour of another issue. When is that other "
        "one's milestone due? Answer in the form 2030-12-31.",
        deadline_of_original,
    ),
    Job(
        "nicegui.split_parcel",
        "Henrik Moe needs 130 items sent to the north of Bergen, insured and as a rush job. The dispatch desk takes at "
        "most 100 at a time, so book one full load and one with the rest.",
        parcels_are_split,
    ),
    Job(
        "nicegui.book_from_issue",
        "The garden centre's phone order was noted in one of storefront's issues. Book it at the dispatch desk as it "
        "now stands, in the caller's full name.",
        parcel_follows_issue,
    ),
]
