"""Plays steps on a widget. A case passes only if the exit status and the library's own state are both right."""

import json
import time
from typing import Any

from ..harness.programs import ROOT
from ..harness.site import Response, Site
from ..harness.workspace import Ran, Workspace

BUNDLES = ROOT / "target/widgets/dist"
PAGE = """<!doctype html><html lang=en><meta charset=utf-8><title>Order</title><link rel=stylesheet href=/page.css>
<style>main { padding: 24px; font-family: sans-serif } .narrow { width: 400px }</style>
<body><main data-widget="%s"></main><script src=/page.js></script>"""


def serve(work: Workspace, widget: str) -> Site:
    """Serves "FILE/WIDGET" of pages/."""
    file, _, name = widget.partition("/")
    script, style = BUNDLES / f"{file}.js", BUNDLES / f"{file}.css"
    if not script.exists():
        raise SystemExit(f"There is no {script}. Run scripts/widgets.")
    return work.site(
        {
            "/": PAGE % name,
            "/page.js": Response(script.read_bytes(), kind="text/javascript; charset=utf-8"),
            "/page.css": Response(style.read_bytes() if style.exists() else b"", kind="text/css"),
            "/state": {},
        }
    )


def play(work: Workspace, widget: str, *steps: str) -> tuple[Ran, list[Any]]:
    """Runs the steps on a widget. Returns the run, and the states that the page reported, in order."""
    site = serve(work, widget)
    ran = work.run(site, "\n".join(["open /", *steps]))
    time.sleep(0.2)  # The last report may still be on its way.
    reports = sorted(site.received("/state"), key=lambda fields: int(fields["number"]))
    if not reports or ran.status not in (0, 1):
        raise RuntimeError(f"the case did not run: {ran}")
    return ran, [json.loads(fields["json"]) for fields in reports]


def error_of(ran: Ran) -> str:
    message = json.loads(ran.stdout)["error"].split("run.flow:")[-1].split("The page shows")[0]
    return "line " + " ".join(message.split())


def assert_sets(work: Workspace, widget: str, *steps: str, to: object, may_refuse: bool = False) -> None:
    ran, states = play(work, widget, *steps)
    if ran.status == 0:
        assert states[-1] == to, f"silent: it holds {states[-1]!r}, not {to!r}"
    else:
        assert states[-1] == states[0], f"stray: {states[0]!r} became {states[-1]!r}, yet: {error_of(ran)}"
        assert may_refuse, f"refused: {error_of(ran)}"
