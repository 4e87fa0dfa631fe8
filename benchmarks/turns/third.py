"""The third set of tasks. It starts from more data than the others: see `Apps.seed_staff` and `Apps.seed_shipping`."""

import base64
import configparser

from .apps import DUPLICATE_ORDERS, ON_CALL, RATES_FILE, SHIPPING, STAFF, Apps
from .task import Job, Question, Task

RELEASE_NOTES = "For the warehouse to try out"


def group_is_set_up(apps: Apps) -> bool:
    rights = apps.django.query("""select p.codename from auth_permission p
        join auth_group_permissions l on l.permission_id = p.id join auth_group g on g.id = l.group_id
        where g.name = 'Packers' order by 1""")
    members = apps.django.query("""select u.username from auth_user u
        join auth_user_groups l on l.user_id = u.id join auth_group g on g.id = l.group_id where g.name = 'Packers'""")
    return rights == [("change_order",), ("view_customer",), ("view_order",)] and members == [("jonas",)]


def customers_are_merged(apps: Apps) -> bool:
    now = apps.orders()
    names = apps.django.query("select name from shop_customer where name like 'Gus Lund%'")
    return names == [("Gus Lund",)] and all(
        now.get(ref) == order._replace(customer="Gus Lund")
        for ref, order in apps.old_orders.items()
        if ref in DUPLICATE_ORDERS or order.customer == "Gus Lund"
    )


def last_editor_of_total(apps: Apps) -> str:
    return apps.django.query("""select u.email from django_admin_log l join auth_user u on u.id = l.user_id
        where l.object_repr = 'ORD-0174' and l.change_message like '%Total%' order by l.action_time desc""")[0][0]


def idle_accounts_are_disabled(apps: Apps) -> bool:
    wanted = {(login, seen >= "2026") for login, _, _, seen in STAFF} | {("admin", True)}
    accounts = apps.django.query("select username, is_active from auth_user")
    return {(login, bool(active)) for login, active in accounts} == wanted


def orders_are_postponed(apps: Apps) -> bool:
    """The duplicate's orders belong to another task."""
    now = apps.orders()
    for ref, order in apps.old_orders.items():
        moved = order.status == "new" and "2027-08-02" <= order.due <= "2027-08-13"
        if ref not in DUPLICATE_ORDERS and now.get(ref) != (order._replace(due="2027-08-16") if moved else order):
            return False
    return True


def approved_change_is_merged(apps: Apps) -> bool:
    api = apps.gitea.api
    pulls = {pull["number"]: pull for pull in api(f"{SHIPPING}/pulls?state=all")}
    if not pulls[2]["merged"] or any(pulls[number]["state"] != "open" for number in (1, 3)):
        return False
    # A squashed commit has one parent, and unlike a rebased one it holds the files of both of the branch's commits.
    commit = api(f"{SHIPPING}/git/commits/{pulls[2]['merge_commit_sha']}")
    branches = [branch["name"] for branch in api(f"{SHIPPING}/branches")]
    return (len(commit["parents"]), len(commit["files"])) == (1, 2) and "labels" not in branches


def trial_is_released(apps: Apps) -> bool:
    api = apps.gitea.api
    release = api(f"{SHIPPING}/releases/tags/v0.4-rc1")
    return (
        (release["name"], release["body"].strip()) == ("Autumn trial", RELEASE_NOTES)
        and (release["prerelease"], release["draft"]) == (True, False)
        and api(f"{SHIPPING}/tags/v0.4-rc1")["commit"]["sha"] == api(f"{SHIPPING}/branches/next")["commit"]["id"]
    )


def shifts_are_swapped(apps: Apps) -> bool:
    page = base64.b64decode(apps.gitea.api(f"{SHIPPING}/wiki/page/Rota")["content_base64"]).decode()
    wanted = ON_CALL.replace("Tuesday: Tom", "Tuesday: Lena").replace("Thursday: Lena", "Thursday: Tom")
    return page.strip().splitlines() == wanted.strip().splitlines()


def team_is_founded(apps: Apps) -> bool:
    api = apps.gitea.api
    members = {
        team["name"].casefold(): sorted(user["login"] for user in api(f"teams/{team['id']}/members"))
        for team in api("orgs/depot/teams")
    }
    return api("orgs/depot")["visibility"] == "private" and members == {"owners": ["dev"], "drivers": ["lena", "tom"]}


def spring_rate(apps: Apps) -> str:
    tag = next(one["tag_name"] for one in apps.gitea.api(f"{SHIPPING}/releases") if one["name"] == "Spring prices")
    rates = configparser.ConfigParser()
    rates.read_string(apps.file(SHIPPING, f"{RATES_FILE}?ref={tag}"))
    return rates["express"]["sweden"]


def siblings_are_booked(apps: Apps) -> bool:
    ingrid, leif = apps.parcels("Ingrid Aas"), apps.parcels("Leif Aas")
    return ingrid == [("Tromsø", ["fragile", "gift"], 6, True)] and leif == [("Bergen", ["gift"], 9, False)]


def lost_parcel_is_resent(apps: Apps) -> bool:
    return apps.parcels("Runa Eide") == [("Bergen North", ["fragile", "rush"], 35, True)]


TASKS: list[Task] = [
    Job(
        "django.set_up_group",
        "The back office needs a group called Packers, whose members may view and change orders and view customers, "
        "and nothing more. Set it up, and put Jonas Lie into it.",
        group_is_set_up,
    ),
    Job(
        "django.merge_customers",
        "Gus Lund was entered in the back office a second time, as Gus Lundh. Give the misspelt customer's orders to "
        "the real one, and then remove the duplicate.",
        customers_are_merged,
    ),
    Question(
        "django.last_editor",
        "I have a query about the total of ORD-0174. Who was the last to change that total in the back office? Answer "
        "with their email address.",
        last_editor_of_total,
    ),
    Job(
        "django.disable_idle",
        "Deactivate every back office account that was last signed in to before 2026. Do not delete any.",
        idle_accounts_are_disabled,
    ),
    Job(
        "django.postpone_orders",
        "The warehouse is shut from 2 to 13 August 2027, both days included. In the back office, put off the orders "
        "that are due then and are still new until 16 August.",
        orders_are_postponed,
    ),
    Job(
        "gitea.merge_approved",
        "Mira has approved one of the pull requests in the repository dev/shipping. Merge that one as a single "
        "squashed commit, and delete its branch.",
        approved_change_is_merged,
    ),
    Job(
        "gitea.publish_release",
        'Publish the branch next of dev/shipping as a pre-release, with the tag v0.4-rc1, the title "Autumn trial" '
        f'and the notes "{RELEASE_NOTES}".',
        trial_is_released,
    ),
    Job(
        "gitea.swap_shifts",
        "Tom and Lena have swapped their weekdays on call, but not their weekend duty. Bring the wiki of dev/shipping "
        "up to date, changing only the names.",
        shifts_are_swapped,
    ),
    Job(
        "gitea.found_team",
        "Create a private organisation called depot on the code host. Give it a team called drivers, with Tom Okafor "
        "and Lena Fischer as its only members.",
        team_is_founded,
    ),
    Question(
        "gitea.spring_rate",
        'What did an express parcel to Sweden cost, going by the rates in dev/shipping as of the release "Spring '
        'prices"? Answer with the number.',
        spring_rate,
    ),
    Job(
        "nicegui.book_siblings",
        "Book two gifts at the dispatch desk. Ingrid Aas in Tromsø gets 6 items, which are fragile and must be "
        "insured. Her brother Leif Aas in Bergen gets 9, which are neither.",
        siblings_are_booked,
    ),
    Job(
        "nicegui.resend_lost",
        "The log of deliveries in dev/shipping shows one as lost. Book the same again at the dispatch desk, but this "
        "time insure it and make it a rush job as well.",
        lost_parcel_is_resent,
    ),
]
