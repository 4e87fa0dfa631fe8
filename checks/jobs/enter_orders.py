"""Thirty orders from a German workbook, one of them invalid, while the login expires halfway."""

import datetime
from urllib.parse import parse_qs

from ..harness.site import Request, Response
from ..harness.workspace import OWN_HOST, Workspace
from . import EXAMPLES, ask

TAGS = ["eilig", "Geschenk", "zerbrechlich"]
INVALID = 22
LOGIN = "<form method=post action=/login><label>Passwort <input type=password name=pw></label><button>Anmelden"
FORM = f"""<html lang=de><meta charset=utf-8><form method=post action=/orders>
<label>Auftrag <input name=ref></label><label>Fällig am <input type=date name=due></label>
<label>Betrag <input type=number step=0.01 name=amount></label><label>Rabatt <input name=discount></label>
<label>Erfasst am <input name=entered></label><label>Notiz <input name=note value=keine></label>
<label>Merkmale <select multiple name=tags><option>{"<option>".join(TAGS)}</select></label><button>Speichern"""
# Odd rows hold their date and amount as German text, and even rows as values with a German format.
WRITE_WORKBOOK = f"""import datetime, sys, openpyxl
book = openpyxl.Workbook()
sheet = book.active
sheet.append(["Aufträge März 2031"])
sheet.merge_cells("A1:F1")
sheet.append([])
sheet.append(["Auftrag", "Fällig", "Betrag", "Rabatt", "Notiz", "Merkmale"])
for n in range(1, 31):
    due, amount = datetime.date(2031, 3, n), n * 1000 + 234.504
    if n % 2:
        due, amount = f"{{n}}.3.2031", f"{{n}}.234,50 €" if n % 3 else f"{{n}}.250"
    note, tags = f"Notiz {{n}}" if n % 5 == 0 else None, ["", "eilig", "eilig, Geschenk; zerbrechlich"][n % 3]
    sheet.append([f"A-{{n}}", due, -1 if n == {INVALID} else amount, 0.025, note, tags])
    for cell, code in zip(sheet[n + 3][1:], ["DD.MM.YYYY", '#,##0.00 "€"', "0.0%"]):
        cell.number_format = code
sheet.append(["Summe", None, "=SUM(C4:C33)"])
book.save(sys.argv[1])
print("null")"""
READ_RESULTS = """import json, sys, openpyxl
rows = list(openpyxl.load_workbook(sys.argv[1]).active.rows)
print(json.dumps([[row[0].value, row[6].value] for row in rows[1:]]))"""

Order = dict[str, list[str]]


def _expected(n: int) -> Order:
    order = {
        "ref": [f"A-{n}"],
        "due": [f"2031-03-{n:02}"],
        "amount": [f"{n}250" if n % 6 == 3 else f"{n}234.50"],
        "discount": ["2,5"],
        "note": [f"Notiz {n}" if n % 5 == 0 else "keine"],
    }
    return order | ({"tags": TAGS[: [0, 1, 3][n % 3]]} if n % 3 else {})


def thirty_orders_from_a_german_workbook(work: Workspace) -> None:
    orders: list[Order] = []
    sessions: list[str] = []
    to_login = Response("", 303, headers={"Location": "/login"})

    def login(request: Request) -> Response:
        if request.command == "GET":
            return Response(LOGIN)
        sessions.append(f"session={len(sessions)}")
        return Response("Angemeldet", headers={"Set-Cookie": sessions[-1]})

    def is_signed_in(request: Request) -> bool:
        return request.headers.get("Cookie") in sessions[len(orders) >= 15 :]

    def save(request: Request) -> Response:
        order = parse_qs(request.body)
        if not is_signed_in(request):
            return to_login
        if float(order["amount"][0]) < 0:
            return Response("<p role=alert>Der Betrag ist negativ", 422)
        orders.append(order)
        return Response(f"Auftrag {order['ref'][0]} gespeichert")

    site = work.site(
        {"/login": login, "/orders": save, "/orders/new": lambda own: Response(FORM) if is_signed_in(own) else to_login}
    )
    ask("openpyxl", WRITE_WORKBOOK, work.folder / "orders.xlsx")
    days = [datetime.date.today()]
    ran = work.wend(
        *("batch", EXAMPLES / "enter-orders.flow", "orders.xlsx", "--out=out", *OWN_HOST),
        *(f"--setup={EXAMPLES}/shop-sign-in.flow", f"--set=site={site.origin}", "--set=password=geheim-123"),
        timeout=240,
    )
    days.append(datetime.date.today())
    assert ran.status == 1 and "left out row 34" in ran.stderr and len(sessions) == 2, (sessions, ran)
    assert all(order.pop("entered")[0] in [f"{day:%d.%m.%Y}" for day in days] for order in orders), ran
    assert sorted(orders, key=lambda order: order["due"]) == [_expected(n) for n in range(1, 31) if n != INVALID], (
        orders
    )
    results = ask("openpyxl", READ_RESULTS, work.folder / "out/results.xlsx")
    assert results == [[f"A-{n}", "failed" if n == INVALID else "ok"] for n in range(1, 31)], results
