"""A folder of flows runs as tests, with JUnit XML that an independent parser reads."""

from ..harness.rpc import Json
from ..harness.site import Request, Response
from ..harness.workspace import Workspace, grants
from . import EXAMPLES, ask, django, django_flags

READ = """import json, sys, junitparser
(suite,) = junitparser.JUnitXml.fromfile(sys.argv[1])
stated = [suite.tests, suite.failures, suite.errors, suite.skipped]
suite.update_statistics()
assert stated == [suite.tests, suite.failures, suite.errors, suite.skipped], stated
print(json.dumps({c.name: [[type(r).__name__, r.message, r.text] for r in c.result] for c in suite}))"""


def _results(work: Workspace) -> Json:
    """For each test's name, the kind, message and text of whatever kept it from passing."""
    return dict(ask("junitparser", READ, work.folder / "junit.xml"))


def tests_of_django_admin(work: Workspace) -> None:
    setup = EXAMPLES / "django-sign-in.flow"
    ran = work.wend("test", EXAMPLES / "tests", "--setup", setup, "--junit=junit.xml", "--jobs=2", *django_flags())
    assert ran.status == 0 and ran.stdout.endswith("3 passed, 0 failed\n"), ran.stdout + ran.stderr
    assert _results(work) == {"add-order.flow": [], "search.flow": [], "validation.flow": []}
    orders = django().query(f"{django().ORDERS} where ref like 'TEST-%'")
    assert orders == [("TEST-1", "Hal Moss", "paid", "2027-03-14", "12.50")], orders
    tags = "select count(*) from shop_order_tags l join shop_order o on o.id = l.order_id where ref = 'TEST-1'"
    assert [int(count) for (count,) in django().query(tags)] == [2]


def each_outcome_is_reported_and_page_text_stays_text(work: Workspace) -> None:
    markup = "</failure>]]><x a='1'>&amp;"
    says = f"<p role=alert id=p></p><script>p.textContent=`Error: {markup}\\x1b\\x01\\uffff`</script>"

    def cookies(request: Request) -> str:
        return f"<p>Cookies: {request.headers.get('Cookie')}"

    def setting(cookie: str) -> Response:
        return Response("Set", headers={"Set-Cookie": cookie})

    form = "<form method=post action=/save><button>Save</button></form>"
    site = work.site(
        {
            "/": cookies,
            "/in": setting("user=ada"),
            "/mark": setting("mark=1"),
            "/says": says,
            "/form": form,
            "/save": form,
        }
    )
    flows = {
        "sign-in": "open /in",
        "a-marks": 'open /mark\nopen /\nexpect "user=ada; mark=1"',
        "b-is-fresh": 'open /\nexpect "user=ada"\nexpect no "mark"',
        "more/fails": 'open /says\nexpect "Welcome"',
        "more/mistake": "clik",
        "more/skips": 'open /says\nread css "p" as text\nskip "{{text}}"',
        "odd\x1b\t<&>": "open /",
        "more/unconfirmed": 'open /form\nclick "Save"\nskip "A skip hides no write"',
        "_part": "clik",
    }
    for name, text in flows.items():
        work.write(f"suite/{name}.flow", text.replace("open /", f"open {site.origin}/"))
    flags = ["--setup=suite/sign-in.flow", "--junit=junit.xml", "--timeout=2", *grants(site)]
    ran, results = work.wend("test", "suite", "suite/a-marks.flow", *flags), _results(work)
    kinds = {name.removesuffix(".flow"): [kind for kind, *_ in result] for name, result in results.items()}
    wanted = {"fails": ["Failure"], "mistake": ["Error"], "skips": ["Skipped"], "unconfirmed": ["Failure"]}
    assert ran.status == 1 and kinds == {"a-marks": [], "b-is-fresh": [], "odd\\u001b\t<&>": [], **wanted}, (
        ran.stdout,
        kinds,
    )
    assert "]]><x a='1'>&amp;" in results["fails.flow"][0][2], results["fails.flow"]
    assert markup in results["skips.flow"][0][1] and len(site.received("/in")) == 1

    work.wend("run", "suite/b-is-fresh.flow", flags[0], *grants(site)).output()
    checked = work.wend("check", "suite")
    assert checked.status == 2 and checked.stdout.count(": ok") == 7 and "_part.flow:1:1" in checked.stderr, checked

    # After a setup that fails, no test runs, and the earlier report does not stay.
    ran = work.wend("test", "suite/a-marks.flow", *flags[1:], "--setup=suite/more/mistake.flow")
    assert ran.status == 2 and [result[0][0] for result in _results(work).values()] == ["Error"], ran
    assert len(site.received("/mark")) == 1
    (work.folder / "empty").mkdir()
    assert work.wend("test", "empty", *flags[1:]).status == 2 and list(_results(work)) == ["empty"]
