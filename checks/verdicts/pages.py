"""The answers of the site: pages for a form, and JSON for a script."""

import json
from dataclasses import dataclass
from pathlib import Path

from ..harness.rpc import Json
from .scenario import Decoy, Dialect, Scenario, Transport, Treatment

SCRIPT = Path(__file__).with_name("page.js").read_text()
SIGN_IN = """<!doctype html><title>Sign in</title><h1>Sign in</h1><form method=post action=/login>
<label>User <input name=user></label> <label>Password <input name=password type=password></label>
<button>Sign in</button></form>"""
NOTICE = "Error: this customer is on hold"


@dataclass(frozen=True)
class Answer:
    body: str = ""
    status: int = 200
    location: str | None = None


def page(scenario: Scenario, content: str) -> str:
    """Every page of the site has the same decoys above its content."""
    heading = "Saved orders" if Decoy.SAVED_HEADING in scenario.decoys else "Orders"
    banner = "<p role=alert class=error>Error: last night's export failed</p>" * (Decoy.OLD_ERROR in scenario.decoys)
    return f"<!doctype html><title>Shop</title><link rel=icon href=data:,><h1>{heading}</h1>{banner}{content}"


def order_form(scenario: Scenario, above: str = "", customer_attributes: str = "") -> str:
    traits = {name: getattr(scenario, name) for name in ("transport", "feedback", "dialect", "decoys")}
    form = f"""{above}<form method=post action=/orders><p><label>Ref <input name=ref></label>
<p><label>Customer <input name=customer {customer_attributes}></label><p><button>Save</button></form>
<div id=outcome></div><script>const scenario = {json.dumps(traits)};\n{SCRIPT}</script>"""
    return page(scenario, form)


def receipt(scenario: Scenario, number: str) -> str:
    return page(scenario, f"<p>Saved your order</p><p>Number: {number}</p>")


def answer_to(scenario: Scenario, treatment: Treatment, number: str) -> Answer:
    """The whole answer to a write. The server may still delay it, cut it or withhold it."""
    statuses = {
        Treatment.CLIENT_ERROR: scenario.client_error,
        Treatment.SERVER_ERROR: scenario.server_error,
        Treatment.BAD_GATEWAY: 502,
        Treatment.GATEWAY_TIMEOUT: 504,
    }
    if status := statuses.get(treatment):
        return Answer(page(scenario, f"<p>The request ended with status {status}</p>"), status)
    if treatment is Treatment.EXPIRED_SESSION and scenario.transport is not Transport.SOCKET:
        return Answer(status=302, location="/login?next=/")
    if scenario.transport is Transport.FORM:
        return html_answer(scenario, treatment, number)
    return Answer(json.dumps(json_answer(scenario.dialect, treatment, number)))


def html_answer(scenario: Scenario, treatment: Treatment, number: str) -> Answer:
    match treatment:
        case Treatment.ERROR_MESSAGE:
            return Answer(order_form(scenario, above=f"<p role=alert class=error>{NOTICE}</p>"))
        case Treatment.INVALID_FIELD:
            return Answer(order_form(scenario, customer_attributes="aria-invalid=true"))
        case Treatment.IGNORED:
            return Answer(order_form(scenario))
    if scenario.redirects_after_post and treatment is not Treatment.CUT_BODY:
        return Answer(status=303, location=f"/orders/{number}")
    return Answer(receipt(scenario, number))


def json_answer(dialect: Dialect, treatment: Treatment, number: str) -> Json:
    if treatment is Treatment.JSON_FAILURE:
        reason = {"message": "Out of stock"}
        return {"data": None, "errors": [reason]} if dialect is Dialect.GRAPHQL else {dialect: False, **reason}
    results: dict[Treatment, Json] = {
        Treatment.ERROR_MESSAGE: {"notice": NOTICE},
        Treatment.INVALID_FIELD: {"field": "customer"},
        Treatment.EXPIRED_SESSION: {"location": "/login?next=/"},
        Treatment.IGNORED: {},
    }
    result = results.get(treatment, {"number": number})
    if dialect is Dialect.GRAPHQL:
        return {"data": {"addOrder": result}}
    return result if treatment in results else {dialect: True, **result}
