"""Proves the checkers. Each task is done behind its app's pages, and that must make it pass and change no other."""

import base64
import contextlib
import json
import subprocess
from collections.abc import Callable

from checks.apps.app import TOOLS

from .apps import REPO, SETTINGS, SETTINGS_FILE, Apps
from .second import NEW_PASSWORD
from .sets import SETS

Step = Callable[[Apps], object]
PRELUDE = """
def order(ref): return Order.objects.get(ref=ref)
def change(ref, **fields): Order.objects.filter(ref=ref).update(**fields)
def tag(ref, *names): order(ref).tags.set(Tag.objects.filter(name__in=names))
def add(ref, name, status, due, total):
    customer = Customer.objects.get_or_create(name=name)[0]
    Order.objects.create(ref=ref, customer=customer, status=status, due=due, total=total)
"""


def django(code: str) -> Step:
    """Django's shell imports the models by itself."""
    command = [str(TOOLS / "python/bin/python"), "shopsite/manage.py", "shell", "-v0", "-c", PRELUDE + code]
    return lambda apps: subprocess.run(command, cwd=apps.django.folder, check=True, timeout=120)


def gitea(method: str, path: str, /, **body: object) -> Step:
    return lambda apps: apps.gitea.api(path, method, **body)


def parcel(name: str, city: str, tags: list[str], quantity: float, insured: bool) -> Step:
    def store(apps: Apps) -> None:
        with (apps.nicegui.folder / "orders.jsonl").open("a") as file:
            print(json.dumps(dict(name=name, city=city, tags=tags, quantity=quantity, insured=insured)), file=file)

    return store


def edit_settings(seconds: int) -> Step:
    path = f"{REPO}/contents/{SETTINGS_FILE}"
    content = base64.b64encode(SETTINGS.replace("= 30", f"= {seconds}").encode()).decode()
    return lambda apps: apps.gitea.api(path, "PUT", content=content, sha=apps.gitea.api(path)["sha"])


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
}


def prove(task_set: str) -> None:
    tasks = SETS[task_set]
    with contextlib.ExitStack() as stack:
        apps, answers = Apps(stack), {task.name: "" for task in tasks}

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
