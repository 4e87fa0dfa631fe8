"""Proves the checkers. Each task is done behind its app's pages, and that must make it pass and change no other."""

import contextlib
import json
import time
from collections.abc import Callable

from .apps import DUPLICATE_ORDERS, ON_CALL, REPO, SETTINGS, SETTINGS_FILE, SHIPPING, Apps, encoded
from .second import NEW_PASSWORD
from .sets import SETS
from .third import RELEASE_NOTES

Step = Callable[[Apps], object]
PRELUDE = """
def order(ref): return Order.objects.get(ref=ref)
def change(ref, **fields): Order.objects.filter(ref=ref).update(**fields)
def tag(ref, *names): order(ref).tags.set(Tag.objects.filter(name__in=names))
def add(ref, name, status, due, total):
    customer = Customer.objects.get_or_create(name=name)[0]
    Order.objects.create(ref=ref, customer=customer, status=status, due=due, total=total)
def allow(*names): Group.objects.get().permissions.set(Permission.objects.filter(codename__in=names))
def activate(login, active): User.objects.filter(username=login).update(is_active=active)
"""


def django(code: str) -> Step:
    return lambda apps: apps.shell(PRELUDE + code)


def gitea(method: str, path: str, /, **body: object) -> Step:
    return lambda apps: apps.gitea.api(path, method, **body)


def parcel(name: str, city: str, tags: list[str], quantity: float, insured: bool) -> Step:
    def store(apps: Apps) -> None:
        with (apps.nicegui.folder / "orders.jsonl").open("a") as file:
            print(json.dumps(dict(name=name, city=city, tags=tags, quantity=quantity, insured=insured)), file=file)

    return store


def edit_settings(seconds: int) -> Step:
    path = f"{REPO}/contents/{SETTINGS_FILE}"
    content = encoded(SETTINGS.replace("= 30", f"= {seconds}"))
    return lambda apps: apps.gitea.api(path, "PUT", content=content, sha=apps.gitea.api(path)["sha"])


def squash(apps: Apps) -> None:
    """Gitea refuses to merge until it has looked for conflicts, which it does in the background."""
    path, deadline = f"{SHIPPING}/pulls/2", time.monotonic() + 60
    while not apps.gitea.api(path)["mergeable"] and time.monotonic() < deadline:
        time.sleep(0.5)
    apps.gitea.api(f"{path}/merge", Do="squash")


def edit_rota(tuesday: str, thursday: str) -> Step:
    text = ON_CALL.replace("Tuesday: Tom", f"Tuesday: {tuesday}").replace("Thursday: Lena", f"Thursday: {thursday}")
    return gitea("PATCH", f"{SHIPPING}/wiki/page/Rota", title="Rota", content_base64=encoded(text))


# A task must fail before each of its steps, and pass after the last. A text is an answer.
STEPS: dict[str, list[Step | str]] = {
    "django.add_order": [
        django("add('WEB-1001', 'Ivy Nair', 'paid', '2028-03-15', '249.9'); tag('WEB-1001', 'gift')"),
        django("tag('WEB-1001', 'gift', 'rush')"),
    ],
    "django.ship_order": [django("change('ORD-0137', status='shipped')"), django("tag('ORD-0137', 'fragile')")],
    "django.delete_cancelled": [
        django("order('ORD-0003').delete()"),
        django("Order.objects.filter(status='cancelled', due__lt='2027-02-01').delete()"),
    ],
    "django.largest_shipped": ["Ada Kim", "Ivy Moss"],
    "django.repeat_order": [
        django("add('WEB-1002', order('ORD-0212').customer.name, 'new', '2028-02-01', 1)"),
        django("change('WEB-1002', total=order('ORD-0212').total)"),
    ],
    "gitea.file_issue": [
        gitea("POST", f"{REPO}/issues", title="Prices lack a currency sign", body="Seen on the basket page"),
        gitea("POST", f"{REPO}/issues/28/labels", labels=["bug"]),
        gitea("PATCH", f"{REPO}/issues/28", assignees=["mira"], milestone=2),
    ],
    "gitea.answer_issue": [
        gitea("POST", f"{REPO}/issues/2/comments", body="Fixed in the last deploy"),
        gitea("PATCH", f"{REPO}/issues/2", state="closed"),
    ],
    "gitea.close_questions": [gitea("PATCH", f"{REPO}/issues/{number}", state="closed") for number in (3, 10, 16, 23)],
    "gitea.create_repository": [
        gitea("POST", "user/repos", name="billing", auto_init=True, license="MIT", gitignores="Python"),
        gitea("PATCH", "repos/dev/billing", description="Invoices and refunds"),
        gitea("PATCH", "repos/dev/billing", private=True),
    ],
    "gitea.blamed_setting": ["90", "4750"],
    "nicegui.book_parcel": [parcel("Astrid Berg", "Bergen", ["gift", "fragile"], 12.0, True)],
    "nicegui.book_for_order": [parcel("Flo Moss", "Tromsø", ["rush"], 40.0, False)],
    "django.add_colleague": [
        django("User.objects.create_user('nora', 'nora@example.com', 'x', first_name='Nora', last_name='Vik')"),
        django("User.objects.update(is_staff=True)"),
        django(f"nora = User.objects.get(username='nora'); nora.set_password({NEW_PASSWORD!r}); nora.save()"),
    ],
    "django.move_order": [
        django("change('ORD-0088', customer=order('ORD-0301').customer)"),
        django("change('ORD-0088', due=order('ORD-0301').due)"),
    ],
    "django.delete_trials": [
        django("order('ORD-0252').delete()"),
        django("Order.objects.filter(status='new', ref__range=('ORD-0250', 'ORD-0269')).delete()"),
    ],
    "django.paid_in_june": ["1234.50", "3209.55"],
    "django.add_customer": [
        django("add('WEB-2001', 'Noor Haddad', 'new', '2028-06-09', 1780)"),
        django("tag('WEB-2001', 'wholesale')"),
    ],
    "gitea.plan_milestone": [
        gitea("POST", f"{REPO}/milestones", title="v2.0", description="The redesign", due_on="2032-01-30T23:59:59Z"),
        gitea("PATCH", f"{REPO}/issues/5", milestone=4),
    ],
    "gitea.edit_file": [edit_settings(300), edit_settings(120)],
    "gitea.label_issues": [
        gitea("POST", f"{REPO}/issues/{number}/labels", labels=["help wanted"]) for number in (4, 8, 18, 24)
    ],
    "gitea.add_reader": [
        gitea("PATCH", REPO, description="Shop front and checkout"),
        gitea("PUT", f"{REPO}/collaborators/lena", permission="write"),
        gitea("PUT", f"{REPO}/collaborators/lena", permission="read"),
    ],
    "gitea.deadline": ["2031-02-14", "2031-09-12"],
    "nicegui.split_parcel": [parcel("Henrik Moe", "Bergen North", ["rush"], count, True) for count in (100.0, 30.0)],
    "nicegui.book_from_issue": [parcel("Solveig Dahl", "Oslo", ["fragile"], 24.0, True)],
    "django.set_up_group": [
        django("Group.objects.create(name='Packers'); allow('view_order', 'change_order', 'view_customer', 'add_tag')"),
        django("User.objects.get(username='jonas').groups.add(Group.objects.get())"),
        django("allow('view_order', 'change_order', 'view_customer')"),
    ],
    "django.merge_customers": [
        *(django(f"change({ref!r}, customer=Customer.objects.get(name='Gus Lund'))") for ref in DUPLICATE_ORDERS),
        django("Customer.objects.get(name='Gus Lundh').delete()"),
    ],
    "django.last_editor": ["packing@example.com", "accounts@example.com"],
    "django.disable_idle": [
        django("activate('petra', False)"),
        django("activate('kari', False); activate('omar', False)"),
        django("activate('omar', True)"),
    ],
    "django.postpone_orders": [
        django("change('ORD-0216', due='2027-08-16'); change('ORD-0220', due='2027-08-16')"),
        django("change('ORD-0224', due='2027-08-16')"),
    ],
    "gitea.merge_approved": [squash, gitea("DELETE", f"{SHIPPING}/branches/labels")],
    "gitea.publish_release": [
        gitea("POST", f"{SHIPPING}/releases", tag_name="v0.4-rc1", name="Autumn trial", target_commitish="next"),
        gitea("PATCH", f"{SHIPPING}/releases/4", body=RELEASE_NOTES),
        gitea("PATCH", f"{SHIPPING}/releases/4", prerelease=True),
    ],
    "gitea.swap_shifts": [edit_rota("Lena", "Lena"), edit_rota("Lena", "Tom")],
    "gitea.found_team": [
        gitea("POST", "orgs", username="depot", visibility="private"),
        gitea("POST", "orgs/depot/teams", name="drivers", permission="read", units=["repo.code"]),
        *(gitea("PUT", f"teams/2/members/{login}") for login in ("tom", "lena")),
    ],
    "gitea.spring_rate": ["172", "164"],
    "nicegui.book_siblings": [
        parcel("Ingrid Aas", "Tromsø", ["gift", "fragile"], 6.0, True),
        parcel("Leif Aas", "Bergen", ["gift"], 9.0, False),
    ],
    "nicegui.resend_lost": [parcel("Runa Eide", "Bergen North", ["fragile", "rush"], 35.0, True)],
}


def prove(task_set: str) -> None:
    tasks = SETS[task_set]
    with contextlib.ExitStack() as stack:
        apps, answers = Apps(stack, task_set), {task.name: "" for task in tasks}

        def passing() -> list[str]:
            return [task.name for task in tasks if task.passes(apps, answers[task.name])]

        assert not passing(), f"{passing()} pass on fresh data"
        for count, task in enumerate(tasks, 1):
            for step in STEPS[task.name]:
                assert not task.passes(apps, answers[task.name]), f"{task.name} passes before it is done"
                if isinstance(step, str):
                    answers[task.name] = step
                else:
                    step(apps)
            passed = passing()
            assert passed == [done.name for done in tasks[:count]], f"after {task.name}, these pass: {passed}"
            print(f"ok {task.name}", flush=True)
