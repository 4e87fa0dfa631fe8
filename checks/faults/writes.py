"""A write that the site did not take is never ok, and one that it took is never sent again."""

from ..harness.site import json_response
from ..harness.workspace import Workspace
from .pages import CONFIRMED, ENTER, FORM, SAVED, after

ONE_ROW = "ref,amount\nA-1,5\n"


def rejection_that_comes_late(work: Workspace) -> None:
    html = """<label>Ref <input id=r></label><label>Amount <input id=a></label><button onclick=post()>Save</button>
        <h2>Saved orders</h2>
        <script>post=()=>fetch('/save',{method:'POST',body:new URLSearchParams({ref:r.value,amount:a.value})})
        </script>"""
    site = work.site({"/": html, "/save": after(7, json_response({}, 500))})
    ran = work.batch(site, ENTER + 'expect "Saved"', ONE_ROW)
    assert ran.statuses in (["failed"], ["needs-review"]) and ran.status == 1, ran


def field_overwritten_before_the_save(work: Workspace) -> None:
    form = """<form method=post action=/save><label>Amount <input name=amount id=a></label>
        <label>Ref <input name=ref oninput="fetch('/price').then(()=>a.value=99)"></label>
        <button>Save</button></form>"""
    site = work.site({"/": form, "/price": {}, "/save": SAVED})
    flow = 'open /\nfill "Amount" with "{{amount}}"\nfill "Ref" with "{{ref}}"\nclick "Save"\nexpect "Order saved"'
    ran = work.batch(site, flow, ONE_ROW)
    assert ran.rows and all(fields["amount"] == "5" for fields in site.received("/save")), site.received("/save")


def form_that_writes_by_get_is_not_sent_again(work: Workspace) -> None:
    site = work.site({"/": FORM.replace("method=post", ""), "/save": "Thank you"})
    for _ in range(2):
        work.batch(site, CONFIRMED, ONE_ROW, "--timeout=2")
    assert len(site.received("/save")) == 1, site.received("/save")
