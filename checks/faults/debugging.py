"""An agent can debug its own app from wend's replies: the logs, emulation, mocks, logins and certificates."""

import base64
import json
import re
import ssl
import subprocess
import zlib

from ..harness import vite, websocket
from ..harness.processes import family
from ..harness.rpc import Json, Mcp
from ..harness.site import Request, Response, Site, json_response
from ..harness.workspace import OWN_HOST, Workspace, grants

SHOP = """<!doctype html><meta name=viewport content="width=device-width"><title>Shop</title>
<h1 id=heading></h1><ul id=items></ul><p class=phone>On a phone</p><p class=dark>In the dark</p>
<button id=order>Order</button> <button id=rates>Rates</button> <button id=total>Total</button>
<script type=module src=/main.js></script>"""
SHOP_STYLE = """.phone, .dark { display: none }
@media (max-width: 500px) and (hover: none) and (pointer: coarse) { .phone { display: block } }
@media (prefers-color-scheme: dark) { .dark { display: block } }
@media (prefers-color-scheme: dark) and (hover: none) { html { background: #000080; color: white } }"""
SHOP_SCRIPT = """import "./style.css";
import { title } from "./title.js";
heading.textContent = title;
import.meta.hot.accept("./title.js", (next) => (heading.textContent = next.title));
order.onclick = () => fetch("/api/orders", { method: "POST", body: JSON.stringify({ item: "Lamp" }) });
rates.onclick = () => fetch("RATES/rates").catch(() => {});
total.onclick = () => window.basket.total;
const list = await (await fetch("/api/items")).json();
console.log("loaded %d items", list.length, { first: list[0] });
items.innerHTML = list.map((name) => `<li>${name}`).join("") || "Nothing for sale";"""
ORDER = """<input id=ref aria-label=Ref><button id=save>Save</button><p id=out></p><script>save.onclick = async () => {
await fetch("/save", { method: "POST", body: ref.value });
out.textContent = await (await fetch("/state")).text() }</script>"""
ORDER_STEPS = 'open /\nfill "Ref" with "A-17"\nclick "Save"\nexpect "Order stored"'
SENSES = """<meta name=viewport content="width=device-width">
<button onclick="tell(event.pointerType)" ondblclick="tell('twice')">Tell</button>
<a href=/?next>Next</a> <a href=/?tab target=_blank>Tab</a><p id=out></p><script>function tell(pointer) {
const has = (query) => matchMedia(query).matches, { locale, timeZone } = Intl.DateTimeFormat().resolvedOptions();
out.textContent = [pointer, innerWidth, has("(any-hover: hover)") ? "hovers" : "no-hover", navigator.language, locale,
timeZone, has("(prefers-color-scheme: dark)") ? "dark" : "light",
navigator.onLine ? "online" : "offline"].join(" ") }</script>"""


def _details(mcp: Mcp, text: str) -> str:
    """All that the log has on the latest request whose line holds `text`."""
    return mcp.call("logs", id=int(re.findall(r"(?m)^#(\d+)", mcp.call("logs", kind="requests", filter=text))[-1]))


def _corner(screenshot: Json) -> str:
    """The colour of a picture's first pixel, which no filter of PNG changes."""
    png = base64.b64decode(screenshot["content"][1]["data"])
    start = png.index(b"IDAT") + 4
    return zlib.decompressobj().decompress(png[start:], 4)[1:].hex()


def _has(reply: str, *texts: str) -> None:
    assert all(text in reply for text in texts), f"not all of {texts} are in: {reply}"


def an_app_on_vite_is_debugged_from_replies(work: Workspace) -> None:
    invalid = json_response({"detail": [{"loc": ["body", "quantity"], "msg": "Field required"}]}, 422)
    api = work.site({"/api/items": json_response(["Lamp", "Desk"]), "/api/orders": invalid, "/rates": {"eur": 1}})
    files = {"index.html": SHOP, "style.css": SHOP_STYLE, "title.js": 'export const title = "Shop";'}
    origin = vite.serve(work, files | {"main.js": SHOP_SCRIPT.replace("RATES", api.origin)}, api.origin)
    mcp = work.mcp(*OWN_HOST)
    mcp.call("navigate", url=origin)
    mcp.call("wait_for", text="Desk", timeout_ms=30_000)

    rejected = mcp.attempt("click", target='button "Order"')
    assert not rejected.ok, rejected
    _has(rejected.text, "POST /api/orders 422", "quantity", "Field required")
    _has(_details(mcp, "/api/orders"), r"{\"item\":\"Lamp\"}", "quantity", "application/json", "answered after")
    _has(mcp.call("click", target='button "Rates"'), "blocked by CORS", "no Access-Control-Allow-Origin")
    _has(mcp.call("click", target='button "Total"'), "TypeError", "total")
    log = mcp.call("logs")
    _has(log, r'log "loaded 2 items {\"first\": \"Lamp\"}"', 'uncaught "TypeError', "main.js:", "blocked by CORS")
    assert "style.css" not in log and "style.css" in mcp.call("logs", filter="style"), log
    assert mcp.call("logs") == log

    _has(mcp.call("emulate", device="iPhone 15", color_scheme="dark"), "On a phone", "In the dark")
    for full in [False, True]:
        assert _corner(mcp.result("screenshot", full=full)) == "000080", f"no dark phone in the picture, with {full=}"
    _has(mcp.call("snapshot"), "On a phone")

    work.write("app/title.js", 'export const title = "Hot shop";')
    mcp.call("wait_for", text="Hot shop", timeout_ms=30_000)
    _has(_details(mcp, "WebSocket"), "Received", "title.js")
    assert len(api.received("/api/items")) == 1, "the page was reloaded, and not updated"

    mcp.call("mock", url="*/api/items", body="[]")
    reply = mcp.call("navigate", url=origin) + mcp.call("wait_for", text="Nothing for sale", timeout_ms=30_000)
    _has(reply, "Mocked GET /api/items 200", "On a phone", "In the dark")
    assert len(api.received("/api/items")) == 1


def a_failed_read_shows_its_answer_though_the_page_ignores_it(work: Workspace) -> None:
    page = "<button onclick=\"fetch('/items')\">Load</button>"
    mcp, _ = work.open(work.site({"/": page, "/items": json_response({"error": "No such table"}, 500)}))
    _has(mcp.call("click", target='"Load"'), "Failed GET /items 500", "No such table")
    mcp.call("run", flow="reload")
    _has(_details(mcp, "/items"), "No such table")


def the_log_shows_no_credential(work: Workspace) -> None:
    def socket(request: Request) -> None:
        for message in websocket.accept(request):
            request.wfile.write(websocket.frame(message))

    page = """<input id=key aria-label=Key><button id=go>Sign in</button><p id=out></p>
    <script>go.onclick = async () => {
    const headers = { Authorization: "Bearer LEAK-1", "X-Api-Key": "LEAK-2", "X-Note": "plain" };
    const body = JSON.stringify({ key: key.value, password: "LEAK-3" });
    const answer = await fetch("/login?access_token=LEAK-4", { method: "POST", headers, body });
    console.info(body, await answer.text());
    const socket = new WebSocket(`ws://${location.host}/socket`);
    socket.onopen = () => socket.send(body);
    socket.onmessage = () => (out.textContent = "Welcome") }</script>"""
    answer = Response('{"token": "LEAK-5"}', kind="application/json", headers={"Set-Cookie": "b=LEAK-6; HttpOnly"})
    site = work.site({"/": Response(page, headers={"Set-Cookie": "a=LEAK-7"}), "/login": answer, "/socket": socket})
    mcp, _ = work.open(site, f"--sensitive-data-domain={site.origin}=key=LEAK-8-of-the-operator")
    mcp.call("run", flow='fill "Key" with "<secret>key</secret>"\nclick "Sign in"\nexpect "Welcome"')
    shown = "\n".join([mcp.call("logs"), _details(mcp, "/login"), _details(mcp, "/socket")])
    _has(shown, "X-Note: plain", "Bearer ***", "a=***", "b=***; HttpOnly", "<secret>key", "info ", "Sent ", "Received ")
    assert "LEAK" not in shown, shown
    _has(mcp.call("logs", filter="LEAK-8"), "No line has")


def memory_is_flat_over_ten_thousand_requests(work: Workspace) -> None:
    site = work.site({"/": "<h1>Busy</h1>", "/item": {"text": "x" * 2000}})
    mcp = work.mcp(*OWN_HOST)
    mcp.call("navigate", url=site.origin)
    script = """await Promise.all([0, 1, 2, 3, 4].map(async () => { for (let n = 0; n < 20; n++) {
    console.log(Math.random(), await (await fetch(`/item?${Math.random()}`)).text()) } })); 1"""
    sizes = []
    for _ in range(10):
        for _ in range(10):
            mcp.call("evaluate", script=script)
        sizes.append(round(family(mcp.process.pid)[0].megabytes("status", "RssAnon:"), 1))
    print(f"wend's megabytes after each thousand requests: {sizes}")
    assert len(site.received("/item")) == 10_000 and sizes[-1] - sizes[1] < 2, sizes
    assert not mcp.attempt("logs", id=5).ok
    _has(_details(mcp, "/item"), "x" * 2000)


def a_phone_has_touch_and_no_hover_in_every_tab(work: Workspace) -> None:
    agents = []

    def page(request: Request) -> str:
        agents.append(request.headers["User-Agent"])
        return SENSES

    mcp, _ = work.open(work.site({"/": page}))
    _has(mcp.call("click", target='"Tell"'), "mouse 1280 hovers")
    mcp.call("emulate", device="pixel 7", locale="de-DE", timezone="Asia/Tokyo", color_scheme="dark")
    for link in [None, "Next", "Tab"]:
        if link:
            mcp.call("click", target=f'link "{link}"')
        _has(mcp.call("click", target='"Tell"'), "touch 412 no-hover de-DE de-DE Asia/Tokyo dark online")
    assert "twice" not in mcp.call("run", flow='click "Tell"\n' * 2)
    assert re.search(r"Android.* Mobile .* wend/\S+$", agents[-1]), agents
    _has(mcp.attempt("hover", target='"Tell"').text, "cannot hover")
    mcp.call("run", flow='emulate device "desktop" color-scheme light locale "default" timezone "UTC"')
    _has(mcp.call("click", target='"Tell"'), "mouse 1280 hovers", "UTC light")


def offline_reaches_no_server_until_it_is_lifted(work: Workspace) -> None:
    site = work.site({"/": "<button onclick=\"fetch('/items').catch(() => {})\">Load</button>", "/items": {}})
    shell = work.shell(site.origin, *grants(site))
    shell("emulate", "--offline").output()
    _has(shell("click", '"Load"').output(), "ERR_INTERNET_DISCONNECTED")
    assert not site.received("/items")
    shell("emulate", "--offline=false").output()
    shell("click", '"Load"').output()
    assert len(site.received("/items")) == 1
    _has(shell("logs", "requests", "--id", 1).output(), "Response body")


def a_bad_argument_shows_the_form_and_does_nothing(work: Workspace) -> None:
    mcp, _ = work.open(work.site(SENSES), "--allow=script")
    wrong = {"device": "iPhone 15", "viewport": "390x844", "locale": "de-DE", "timezone": "Europe/Berlin"}
    calls: list[tuple[str, Json, str]]
    calls = [("emulate", {"color_scheme": "dark", name: "Nowhere/Else"}, form) for name, form in wrong.items()]
    calls += [("emulate", {}, "emulate device"), ("mock", {"url": "items", "body": "[]"}, "*/api/items")]
    calls += [
        ("mock", {"url": "*", "status": 500, "abort": "true"}, "status 200"),
        ("mock", {"url": "*", "body": "[]", "clear": "true"}, "clear"),
    ]
    for tool, arguments, form in calls:
        reply = mcp.attempt(tool, **arguments)
        assert not reply.ok and form in reply.text, reply
    mcp.call("run", flow="reload")
    _has(mcp.call("click", target='"Tell"'), "mouse 1280 hovers", "light")


def a_mock_confirms_no_write(work: Workspace) -> None:
    site = work.site({"/": ORDER, "/save": {}, "/state": Response("Order stored", kind="text/plain")})
    for mock, stored in [('mock "/save" body "{}"', 0), ('mock "/state" body "Order stored"', 1)]:
        ran = work.run(site, f"{mock}\n{ORDER_STEPS}", "--allow=script")
        outcome = json.loads(ran.output())
        assert (outcome["confirmed"], outcome["mocked"], len(site.received("/save"))) == (False, True, stored), outcome
        _has(ran.stderr, "no write of this run is confirmed")
    ran = work.run(site, f'mock "/save" status 500\n{ORDER_STEPS}', "--allow=script")
    assert ran.status == 1 and "the mocked POST /save was rejected" in ran.stderr, ran
    ran = work.batch(site, f'mock "/save" body "{{{{body}}}}"\n{ORDER_STEPS}', "body\nfine\n", "--allow=script")
    assert ran.statuses == ["needs-review"] and "mock" in ran.rows[0]["error"], ran
    ran = work.run(site, f'mock "/save" abort\nmock "*" clear\n{ORDER_STEPS}', "--allow=script")
    assert json.loads(ran.output())["confirmed"] and len(site.received("/save")) == 2, ran.stdout


def a_mock_needs_script_on_each_site_and_in_one_session(work: Workspace) -> None:
    other = work.site({"/data": Response("Real", headers={"Access-Control-Allow-Origin": "*"})})
    page = f"""<button onclick="fetch('{other.origin}/data', {{ headers: window.own }}).then((answer) => answer.text())
    .then((text) => (out.textContent = text))">Load</button><p id=out></p>"""
    site = work.site({"/": page, "/put": f"{page}<script>own = {{ 'X-Note': 1 }}</script>"})
    assert work.run(site, 'open /\nmock "*/data" body "Fake"').status == 3

    mcp, _ = work.open(site, *grants(other), f"--allow=script@{site.address}")
    assert not mcp.attempt("mock", url=f"{other.origin}/data", body="Fake").ok
    mcp.call("mock", url="*/data", body="Fake")
    reply = mcp.call("click", target='"Load"')
    assert "refused" in reply and "Fake" not in reply and not other.received("/data"), reply

    mcp = work.mcp(*OWN_HOST)
    mcp.call("mock", url="*/data", body="Fake")
    _has(mcp.call("run", flow=f'open {site.origin}/put\nclick "Load"'), "Fake", "Mocked GET")
    assert not other.received("/data")
    _has(mcp.call("run", flow=f'open {site.origin}/\nclick "Load"', session="second"), "Real")


def emulation_and_mocks_are_saved_in_a_flow(work: Workspace) -> None:
    page = "<p id=p></p><script>fetch('/n').then((n) => n.text()).then((n) => (p.innerText = n + innerWidth))</script>"
    site, mcp = work.site(page), work.mcp(*OWN_HOST)
    mcp.call("emulate", viewport="500x600", color_scheme="dark", offline=False)
    mcp.call("mock", url="/n", status=201, body='{"a": {"b": "\\n"}}')
    mcp.call("run", flow=f"open {site.origin}/\nread page as text")
    flow = mcp.call("save_flow", name="narrow").split("\n", 1)[1]
    text = work.run(site, flow, "--allow=script").values["text"]
    assert text.endswith("}}500") and not site.received("/n"), (flow, text)


def http_authentication_takes_a_secret_of_its_own_site(work: Workspace) -> None:
    sent: list[str | None] = []

    def guarded(request: Request) -> Response | str:
        sent.append(request.headers["Authorization"])
        if sent[-1] == f"Basic {base64.b64encode(b'ada:open:sesame').decode()}":
            return "<h1>Staging</h1>"
        return Response("Who?", 401, headers={"WWW-Authenticate": 'Basic realm="staging"'})

    site, flow = work.site({"/": guarded}), 'open /\nexpect "Staging"'
    for flags in [[], ["--sensitive-data-domain=https://other.test=http_auth=ada:open:sesame"]]:
        ran = work.run(site, flow, *flags)
        assert ran.status == 1 and f"{site.origin}=http_auth=USER:PASSWORD" in ran.stderr and not any(sent), ran
    ran = work.run(site, flow, f"--sensitive-data-domain={site.origin}=http_auth=ada:not-the-one")
    assert "did not accept the secret http_auth" in ran.stderr and len(list(filter(None, sent))) == 1, (ran, sent)
    work.run(site, flow, f"--sensitive-data-domain={site.origin}=http_auth=ada:open:sesame").output()


def only_the_named_hosts_certificate_is_trusted(work: Workspace) -> None:
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=own -keyout k -out c"
    subprocess.run(command.split(), cwd=work.folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(work.folder / "c", work.folder / "k")
    site = Site({"/": "<h1>Staging</h1>"})
    site.socket = context.wrap_socket(site.socket, server_side=True, do_handshake_on_connect=False)
    work.enter_context(site)
    names = ["--resolve=own.test=127.0.0.1", "--resolve=other.test=127.0.0.1"]
    # The first grant has wend read robots.txt with a client of its own, and the second does not.
    for grant in ["--allow=private-network", "--allow-host=*.test"]:
        for trust in [[], ["--trust-certificate=own.test"]]:
            mcp = work.mcp(*names, grant, *trust)
            for host in ["own.test", "other.test"]:
                site.log.clear()
                reply = mcp.attempt("navigate", url=f"https://{host}:{site.server_port}/")
                if trust and host == "own.test":
                    _has(reply.text, "Staging")
                else:
                    assert not reply.ok and f"--trust-certificate {host}" in reply.text, reply
                    assert not site.received("/")
            mcp.close()
