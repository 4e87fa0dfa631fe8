"""The pages under test and the loopback server that serves them."""

import time

from checks import sample_pages
from checks.harness.site import OWN_ORIGIN_ONLY, Answer, Request, Response, Site

# Swagger UI is measured on the page that its package ships.
REAL_PAGES = sample_pages.PAGES | {"swagger": "/swagger-ui-dist/index.html"}
TABLE_PAGES = {"table-1k": "/table?rows=1000", "table-10k": "/table?rows=10000"}
PAGES = REAL_PAGES | TABLE_PAGES

TEXT_FIELDS = {
    "First name": "Ada",
    "Last name": "Lovelace",
    "Email": "ada@example.test",
    "Phone": "5550100",
    "Company": "Analytical Engines",
    "Street": "12 Square Road",
    "City": "London",
    "Postcode": "SW1Y 4JH",
}
SELECT_FIELD = ("Country", "Portugal")
CHECK_FIELD = "Accept terms"
FORM_RESULT = {**TEXT_FIELDS, SELECT_FIELD[0]: SELECT_FIELD[1], CHECK_FIELD: "on"}

# Replaces the package's start-up script, which loads its example from the internet.
SWAGGER_START = """SwaggerUIBundle({url: '/oas-examples/3.0/json/petstore.json', dom_id: '#swagger-ui',
  validatorUrl: null, layout: 'StandaloneLayout',
  presets: [SwaggerUIBundle.presets.apis, SwaggerUIStandalonePreset]})"""


def settle_seconds(page: str) -> float:
    """Untimed pause after loading; some pages render or fade in after the load event."""
    return 1.5 if page.startswith(("swagger", "admin-dashboard")) else 0.2


def document(title: str, body: str) -> str:
    return f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title><h1>{title}</h1>{body}'


def step_page(delay_ms: int) -> str:
    """The result is a link, so that tools which show only controls see it too."""
    wait = f"await (await fetch('/slow?ms={delay_ms}')).text();" if delay_ms else ""
    return document(
        "Orders",
        f"""<button>Place order</button><p><a href="#order">No order yet</a>
        <script>let count = 0;
        document.querySelector('button').onclick = async () => {{
          {wait} document.querySelector('a').textContent = `Order ${{++count}} placed`;
        }}</script>""",
    )


def form_page() -> str:
    def row(label: str, control: str) -> str:
        key = label.replace(" ", "-")
        return f'<p><label for="{key}">{label}</label> ' + control.format(f'id="{key}" name="{label}"')

    options = "".join(f"<option>{name}</option>" for name in ("Choose", "Norway", SELECT_FIELD[1], "Spain"))
    rows = [row(label, "<input {}>") for label in TEXT_FIELDS]
    rows += [row(SELECT_FIELD[0], "<select {}>" + options + "</select>")]
    rows += [row(CHECK_FIELD, '<input type="checkbox" {}>')]
    return document("New customer", f'<form action="/submit">{"".join(rows)}<p><button>Register</button></form>')


def table_page(rows: int) -> str:
    body = "".join(
        f'<tr><td>{n}<td><a href="/item/{n}">Item {n}</a><td>{n * 37 % 1000}.00<td><button>Edit {n}</button>'
        for n in range(1, rows + 1)
    )
    return document("Stock", f"<table><thead><tr><th>No<th>Name<th>Price<th>Action<tbody>{body}</table>")


def answer(request: Request) -> Answer:
    query = request.fields
    match request.route:
        case "/step":
            return step_page(int(query["ms"]))
        case "/slow":
            time.sleep(int(query["ms"]) / 1000)
            return Response("ok", kind="text/plain")
        case "/form":
            return form_page()
        case "/submit":
            verdict = "Customer saved" if query == FORM_RESULT else "Wrong values"
            return document("Result", f'<a href="/form">{verdict}</a>')
        case "/table":
            return table_page(int(query["rows"]))
        case "/swagger-ui-dist/swagger-initializer.js":
            return Response(SWAGGER_START, kind="text/javascript")
        case "/favicon.ico":
            return Response(kind="image/x-icon")
        case _:
            return sample_pages.FOLDER


def serve() -> str:
    """Serves until the process ends, and returns the origin."""
    sample_pages.require_pages()
    return Site(otherwise=answer, headers=OWN_ORIGIN_ONLY).start().origin
