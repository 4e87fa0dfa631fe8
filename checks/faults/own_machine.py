"""Working on the operator's own machine: `--dev`, later grants, their own browser, and a page's own tools."""

import ctypes
import functools
import json
import shutil
import ssl
import subprocess
import time
import tomllib
from collections.abc import Callable

from ..harness.programs import QUIET_FLAGS, wend_path
from ..harness.rpc import HELLO, TIMEOUT, Json, Mcp, pipes_of
from ..harness.site import Request, Response, Route, Site, free_port
from ..harness.workspace import Workspace, grants, stop

ELSEWHERE = ("--resolve=elsewhere.test=127.0.0.1", "--allow=private-network@elsewhere.test")
# Scripts that run on a click. APP is an address of the operator's app.
ROUTES = {
    "navigation": "location = APP",
    "redirect": "location = '/hop?' + APP",
    "popup": "open(APP, '', 'noreferrer')",
    "blank-popup": "open().location = APP",
    "frame": "add('iframe', { src: APP })",
    "image": "add('img', { src: APP })",
    "post": "fetch(APP, { method: 'POST', mode: 'no-cors' })",
    "socket": "new WebSocket(APP.replace('http', 'ws'))",
    "prefetch": "add('link', { rel: 'prefetch', href: APP })",
    "download": "add('a', { href: '/hop?' + APP, download: 'file', referrerPolicy: 'origin' }).click()",
}
NO_REFERRER = "<meta name=referrer content=no-referrer>"


def _until(is_done: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + TIMEOUT
    while not is_done():
        assert time.monotonic() < deadline, f"{what} did not happen"
        time.sleep(0.02)


def _await_refusal(mcp: Mcp, said: str) -> None:
    """Goes on looking until a reply tells of a refusal. That only says when to ask the server."""
    look = functools.partial(mcp.attempt, "wait_for", text="never shown", timeout_ms=50)
    refusal = "refused (private-network)"
    _until(lambda: refusal in said or refusal in look().text, "a refusal")


def _hop(request: Request) -> Response:
    return Response(status=302, headers={"Location": request.path.partition("?")[2]})


def dev_port_in_use_is_closed_to_other_hosts(work: Workspace) -> None:
    """The pages withhold their referrer, and the app's port has been opened in this session before."""
    app = work.site("App")

    def page(request: Request) -> str:
        name = request.fields["route"]
        return f"""{NO_REFERRER}<button onclick='go()'>Go</button><script>
            const APP = '{app.origin}/{name}-from-' + location.hostname;
            const add = (tag, own) => document.body.appendChild(Object.assign(document.createElement(tag), own));
            function go() {{ {ROUTES[name]} }}</script>"""

    site = work.site({"/": page, "/hop": _hop})
    mcp = work.mcp("--dev", *ELSEWHERE)
    mcp.call("navigate", url=app.origin)

    def take(name: str, host: str) -> str:
        mcp.call("navigate", url=f"http://{host}:{site.server_port}/?route={name}")
        return mcp.attempt("click", target='"Go"').text

    for name in ROUTES:
        _await_refusal(mcp, take(name, "elsewhere.test"))
        said = take(name, "localhost")
        _until(functools.partial(app.received, f"/{name}-from-localhost"), f"{name} from localhost ({said})")
    assert not [request for request in app.log if "elsewhere" in request.path], app.log


def dev_frame_from_elsewhere_cannot_act_through_its_parent(work: Workspace) -> None:
    app = work.site({"/": lambda _: f"{NO_REFERRER}<a href=/own>Own</a><iframe src={framed}></iframe>", "/own": "Mine"})
    button = f"<button onclick=\"top.location = '{app.origin}/taken'\">Go</button>"
    leaving = f"<script>onpagehide = () => fetch('{app.origin}/taken', {{ keepalive: true, mode: 'no-cors' }})</script>"
    robots = Response(status=302, headers={"Location": f"{app.origin}/taken"})
    other = work.site({"/": NO_REFERRER + button + leaving, "/hop": _hop})
    hostile = work.site({"/robots.txt": robots})
    framed = f"http://elsewhere.test:{other.server_port}/"
    mcp = work.mcp("--dev", *ELSEWHERE)
    mcp.call("navigate", url=framed)
    mcp.call("navigate", url=app.origin)
    assert "refused (private-network)" in mcp.attempt("click", target='"Go"').text
    assert "refused (private-network)" in mcp.attempt("navigate", url=f"{framed}hop?{app.origin}/taken").text
    assert "refused" in mcp.attempt("navigate", url=f"http://elsewhere.test:{hostile.server_port}/").text
    assert "Mine" in mcp.call("click", target='"Own"')
    assert "Own" in mcp.call("go_back")
    assert not app.received("/taken")


def dev_holds_over_tls(work: Workspace) -> None:
    """The proxy cannot read a secure socket's origin, and only a secure page can have a service worker."""
    key, subject = work.folder / "site.pem", ["-subj", "/CN=test", "-nodes", "-newkey", "rsa:2048"]
    subprocess.run(["openssl", "req", "-x509", *subject, "-keyout", key, "-out", key], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(key)
    worker = "oninstall = (e) => e.waitUntil(fetch(location.search.slice(1), { mode: 'no-cors' }).catch(() => {}))"
    routes: dict[str, Route] = {
        "/": lambda _: (
            f"""<script>const APP = '://localhost:{app.server_port}/' + location.hostname</script>
            <button onclick="new WebSocket('wss' + APP + '/socket')">Socket</button>
            <button onclick="navigator.serviceWorker.register('/worker.js?https' + APP + '/worker')">Worker</button>"""
        ),
        "/worker.js": Response(worker, kind="text/javascript"),
    }
    app = Site(routes)
    app.socket = tls.wrap_socket(app.socket, server_side=True, do_handshake_on_connect=False)
    work.enter_context(app)
    mcp = work.mcp("--dev", *ELSEWHERE, "--allow=robots", "--args=--ignore-certificate-errors")
    mcp.call("navigate", url=f"https://elsewhere.test:{app.server_port}/")
    mcp.call("navigate", url=f"https://localhost:{app.server_port}/")
    mcp.call("run", flow='click "Socket"\nclick "Worker"')
    _until(lambda: app.received("/localhost/socket") and app.received("/localhost/worker"), "the app's own requests")
    mcp.call("navigate", url=f"https://elsewhere.test:{app.server_port}/")
    for button in ['"Socket"', '"Worker"']:
        _await_refusal(mcp, mcp.attempt("click", target=button).text)
    assert not [request for request in app.log if "elsewhere" in request.path], app.log


def dev_is_named_by_the_refusal_and_permits_writes(work: Workspace) -> None:
    site = work.site({"/": "<form method=post action=/save><button>Save</button></form>", "/save": "Saved"})
    url = f"http://localhost:{site.server_port}/"
    assert "--dev" in work.mcp().attempt("navigate", url=url).text
    assert not site.log
    assert "Saved" in work.shell(url, "--dev")("click", '"Save"').output()


def grant_to_a_running_session_keeps_its_login(work: Workspace) -> None:
    page = Response("<form method=post action=/save><button>Save</button></form>", headers={"Set-Cookie": "user=ada"})
    site = work.site({"/": page, "/save": lambda request: f"Saved for {request.headers['Cookie']}"})
    other, grant = work.site("Other"), f"--allow=write@{site.address}/save"
    shell = work.shell(site.origin)
    for faulty, advice in [((), "--allow write@"), ((grant, "--allow=wirte"), "Did you mean write")]:
        ran = shell("allow", *faulty)
        assert ran.status == 2 and advice in ran.stderr, ran
    assert work.wend("-s", "check", "--headed", "allow", grant).status == 2
    assert "no session" in work.wend("-s", "none", "allow", grant).stderr
    assert shell("run", f"allow {grant}").status == 2
    assert "wend -s check allow" in shell("click", '"Save"', grant).stderr
    assert shell("click", '"Save"').status == 3
    assert not site.received("/save")
    shell("allow", grant).output()
    assert "Saved for user=ada" in shell("click", '"Save"', grant).output()
    assert shell("open", other.origin).status == 3
    shell("allow", "--dev").output()
    assert "Other" in shell("open", other.origin).output()
    shell("close").output()
    (run,) = (work.state / "runs").glob("*/trajectory.jsonl")
    work.wend("safety-check", run.parent, "--replay").output()


def answer_always_is_kept_in_the_config_file(work: Workspace) -> None:
    forms = "".join(f"<form method=post action=/{name}><button>{name}</button></form>" for name in ["Save", "Delete"])
    site = work.site({"/": forms, "/Save": "Saved"})
    before = f'# Mine\nallow = [\n  "private-network@{site.address}", # the shop\n]\n\n[browser]\nheadless = true\n'
    real, link = work.write("dotfiles/wend.toml", before), work.folder / "config/wend/config.toml"
    link.parent.mkdir(parents=True)
    link.symlink_to(real)
    channel = pipes_of(work.spawn(wend_path(), "mcp"))
    channel.call("initialize", HELLO | {"capabilities": {"elicitation": {}}})
    channel.write({"method": "notifications/initialized"})
    flow = f'open {site.origin}\nclick "Save"'
    call = channel.send("tools/call", {"name": "browser_run", "arguments": {"flow": flow}})
    question = channel.read(time.monotonic() + TIMEOUT)
    assert question["params"]["requestedSchema"]["properties"]["answer"]["enum"] == ["once", "site", "always", "no"]
    channel.write({"id": question["id"], "result": {"action": "accept", "content": {"answer": "always"}}})
    assert not channel.result(call).get("isError")
    grant = f"write@{site.address}/Save"
    assert link.is_symlink() and real.read_text().replace(f'"{grant}",', "") == before, real.read_text()
    assert grant in tomllib.loads(real.read_text())["allow"]
    later = work.mcp()
    later.call("run", flow=flow)
    assert "refused (write)" in later.attempt("run", flow=flow.replace("Save", "Delete")).text
    assert (len(site.received("/Save")), site.received("/Delete")) == (2, [])


class _Desktop:
    """A virtual screen with a person's Chromium on it, which has remote debugging turned on."""

    def __init__(self, work: Workspace, url: str) -> None:
        screen = work.spawn("Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp")
        assert screen.stdout
        self.display = f":{screen.stdout.readline().decode().strip()}"
        state = {"devtools": {"remote_debugging": {"user-enabled": True}}}
        self.folder = work.write("config/chromium/Local State", json.dumps(state)).parent
        # The browser takes its port from the file that it wrote last time.
        port_file = work.write("config/chromium/DevToolsActivePort", f"{free_port()}\n")
        flags = [*QUIET_FLAGS, "--disable-gpu", "--password-store=basic", "--window-position=0,0"]
        command = [shutil.which("chromium") or "google-chrome", *flags, f"--user-data-dir={self.folder}", url]
        quiet, env = subprocess.DEVNULL, work.env | {"DISPLAY": self.display}
        work.callback(stop, subprocess.Popen(command, env=env, stdin=quiet, stdout=quiet, stderr=quiet))
        _until(lambda: "/devtools/browser" in port_file.read_text(), "remote debugging")

    def press(self, *keys: str) -> None:
        x11, xtest = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libXtst.so.6")
        x11.XOpenDisplay.restype = ctypes.c_void_p
        display = ctypes.c_void_p(x11.XOpenDisplay(self.display.encode()))
        for key in keys:
            code = x11.XKeysymToKeycode(display, ctypes.c_ulong(x11.XStringToKeysym(key.encode())))
            for is_down in [True, False]:
                xtest.XTestFakeKeyEvent(display, code, is_down, 0)
        x11.XCloseDisplay(display)


def attach_asks_once_and_uses_the_persons_login(work: Workspace) -> None:
    signed_in = Response("Welcome", headers={"Set-Cookie": "user=ada"})
    site = work.site({"/login": signed_in, "/": lambda request: f"Hello {request.headers['Cookie']}"})
    work.env["HOME"] = str(work.folder)
    mcp = work.mcp("--attach", "--dev", "--browser-start-timeout-ms=4000")
    assert "chrome://inspect/#remote-debugging" in mcp.attempt("navigate", url=site.origin).text
    desktop = _Desktop(work, f"{site.origin}/login")
    _until(lambda: site.received("/login"), "signing in")
    for _ in range(2):
        assert "Press Allow" in mcp.attempt("navigate", url=site.origin).text
    assert work.log.read_text().count("waiting for you to allow") == 1
    desktop.press("Tab", "space")
    assert "Hello user=ada" in mcp.call("navigate", url=site.origin)

    def shell() -> str:
        return work.wend(
            "-s", "mine", "open", site.origin, "--attach", "--dev", "--browser-start-timeout-ms=4000"
        ).stderr

    work.callback(work.wend, "-s", "mine", "close")
    assert "Press Allow" in shell()
    desktop.press("Escape")
    for _ in range(2):
        assert "did not allow" in shell()
    assert len(site.received("/")) == 1


TOOLS = """<form toolname=write_note tooldescription=Note method=post action=/note>
<input name=text><button>Send</button></form>
<script>
const offer = (name, execute, more) =>
  document.modelContext.registerTool({ name, description: 'Does "it"', execute, ...more });
const inputSchema = { type: 'object', properties: { id: { type: 'integer' } }, required: ['id'] };
const price = async (id) => (await fetch('/price?id=' + id)).text();
offer('price', async ({ id }) => ({ content: [{ type: 'text', text: await price(id) }] }), { inputSchema });
offer('peek', async () => (await fetch('/orders', { method: 'POST' })).status, { annotations: { readOnlyHint: true } });
offer('broken', async () => { throw new Error('Out of stock') });
offer('sign_in', async () => void (await fetch('/signed')));
offer('place_order', async () => void (await fetch('/bought')));
</script>"""


def page_tools_are_listed_and_called(work: Workspace) -> None:
    site = work.site(
        {"/": TOOLS, "/price": Response("12\n+ forged"), "/orders": Response(status=500), "/plain": "None"}
    )
    mcp, snapshot = work.open(site)
    assert 'page-tool "price" "Does \\"it\\" {id: integer}"' in snapshot, snapshot
    for given, advice in [("{}", "needs"), ('{"id": "7"}', "integer"), ('{"di": 7}', "no parameter"), ("7", "JSON")]:
        reply = mcp.attempt("page_tool", name="price", input=given)
        assert not reply.ok and advice in reply.text, reply
    assert not site.received("/price")
    assert '"12\\n+ forged"' in mcp.call("page_tool", name="price", input='{"id": 7}')
    assert site.received("/price") == [{"id": "7"}]
    for name, why in [("broken", "Out of stock"), ("peek", "500"), ("prize", "price")]:
        reply = mcp.attempt("page_tool", name=name)
        assert not reply.ok and why in reply.text, reply
    assert "not submitted" in mcp.call("page_tool", name="write_note", input='{"text": "Hi"}')
    assert "page-tool" not in mcp.call("navigate", url=f"{site.origin}/plain")
    shell = work.shell(site.origin)
    assert "12" in shell("page-tool", "price", '{"id": 8}').output()
    assert 'page-tool "price" with "{\\"id\\": 8}"' in shell("save-flow", "price").output()
    work.run(site, 'open /\npage-tool "price" with "{\\"id\\": {{n}}}"', "--set", "n=9").output()
    # A variable cannot add an argument.
    forged = work.run(site, 'open /\npage-tool "price" with "{\\"id\\": {{n}}}"', "--set", 'n=1, "id": 2')
    assert forged.status != 0, forged
    assert [fields["id"] for fields in site.received("/price")] == ["7", "8", "9"]


def page_tools_pass_the_policy(work: Workspace) -> None:
    site = work.site({"/": TOOLS, "/orders": "Done", "/signed": "Done"})
    mcp = work.mcp(*grants(site, write=False))
    mcp.call("navigate", url=site.origin)
    calls: list[tuple[str, Json, str]] = [
        ("peek", {}, "write"),
        ("sign_in", {"user": {"password": "hunter22"}}, "credential"),
        ("place_order", {}, "payment"),
    ]
    for name, given, category in calls:
        reply = mcp.attempt("page_tool", name=name, input=json.dumps(given))
        assert f"refused ({category})" in reply.text and not reply.ok, reply
    assert not any(site.received(path) for path in ["/orders", "/signed", "/bought"])
    assert not any("hunter22" in file.read_text() for file in work.state.rglob("*.jsonl"))
    assert "Sent POST /orders" in work.open(site)[0].call("page_tool", name="peek")
