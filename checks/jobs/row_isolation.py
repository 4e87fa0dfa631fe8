"""The rows of a batch share a renderer and the site's public files, and none sees anything of another's."""

import json
from collections import Counter
from collections.abc import Mapping

from ..harness.rpc import Json
from ..harness.site import Answer, Request, Response, Route, Site
from ..harness.workspace import Workspace

ROWS = "ref\nrow-a\nrow-b\nrow-c\n"
FLOW = 'open /?ref={{ref}}\nexpect "Ready"\nclick "Save"\nexpect "Saved"\n'
# Each store is read, and then given this row's ref. `extra` does the same for what a case adds.
STORES = """
const ref = new URLSearchParams(location.search).get("ref");
const asked = (request) => new Promise((done) => (request.onsuccess = () => done(request.result)));
const text = (url, options) => fetch(url, options).then((answer) => answer.text());
async function stores() {
  const files = await navigator.storage.getDirectory();
  const seen = {
    cookie: document.cookie, local: { ...localStorage }, session: { ...sessionStorage }, name: window.name,
    databases: (await indexedDB.databases()).map(({ name }) => name), caches: await caches.keys(),
    files: await Array.fromAsync(files.keys()), buckets: await navigator.storageBuckets.keys(),
    workers: (await navigator.serviceWorker.getRegistrations()).map(({ scope }) => scope),
    locks: (await navigator.locks.query()).held.map(({ name }) => name),
  };
  document.cookie = `${ref}=1`;
  localStorage[ref] = sessionStorage[ref] = window.name = ref;
  if (localStorage.setup) localStorage.setup = sessionStorage.setup = ref;
  navigator.locks.request(ref, () => new Promise(() => {}));
  await Promise.all([asked(indexedDB.open(ref)), caches.open(ref), files.getFileHandle(ref, { create: true })]);
  await navigator.storageBuckets.open(ref);
  return seen;
}"""
PAGE = """<script src=/stores.js></script><p role=status></p><button>Save</button><script>
const [note, button] = document.querySelectorAll("p, button");
(async () => {
  const seen = { stores: await stores(), history: history.length, extra: await (async () => { %s })() };
  button.onclick = async () => (note.textContent = await text("/save", { method: "POST", body: JSON.stringify(seen) }));
  note.textContent = "Ready";
})();
</script>"""
SCRIPT = "text/javascript"
PUBLIC = {"Cache-Control": "public, max-age=3600"}


def _whose(request: Request) -> str:
    return " ".join(name for name in ("row-a", "row-b", "row-c") if name in request.headers.get("Cookie", ""))


def _own(template: str, headers: Mapping[str, str], kind: str = "text/plain") -> Route:
    """A route that answers with the asking row's ref, and carelessly takes any copy that the browser has for good."""

    def answer(request: Request) -> Answer:
        is_conditional = "If-None-Match" in request.headers
        return Response("", 304) if is_conditional else Response(template % _whose(request), 200, kind, headers)

    return answer


def _play(
    work: Workspace, extra: str, routes: Mapping[str, Route], *flags: object, flow: str = FLOW
) -> tuple[list[Json], Site]:
    """Runs three rows, one after another, and checks that none of them has seen the ref of another."""
    seen: list[Json] = []

    def save(request: Request) -> Answer:
        seen.append(json.loads(request.body) | {"sent": request.headers.get("Cookie")})
        return Response("Saved", kind="text/plain", headers={"Set-Cookie": f"http-{_whose(request)}=1; HttpOnly"})

    own: dict[str, Route] = {
        "/": PAGE % extra,
        "/stores.js": Response(STORES, kind=SCRIPT, headers=PUBLIC),
        "/save": save,
    }
    site = work.enter_context(Site({**own, **routes}))
    if "/setup" in routes:
        flags = (*flags, "--setup", work.write("setup.flow", f"open {site.origin}/setup\n"))
    ran = work.batch(site, flow, ROWS, "--jobs=1", "--allow=private-network", *flags)
    assert ran.statuses == ["ok"] * 3, ran
    as_first = [json.dumps(row).replace(ref, "row-a") for row, ref in zip(seen, ROWS.split()[1:], strict=True)]
    assert as_first == [json.dumps(seen[0])] * 3 and "row-a" not in json.dumps(seen[1:]), seen
    return seen, site


def _fetches(site: Site, path: str) -> int:
    return Counter(request.path for request in site.log)[path]


def storage_and_private_answers(work: Workspace) -> None:
    """The context is reused, and its cache is kept."""
    routes = {
        "/setup": "<script>document.cookie = 'setup=1'; localStorage.setup = sessionStorage.setup = 'kept'</script>",
        "/fresh": _own("%s", {"Cache-Control": "private, max-age=3600"}),
        "/public": _own("%s", PUBLIC),
        "/tagged": _own("%s", {"ETag": '"1"'}),
        "/plain": _own("%s", {}),
        "/moved": lambda request: Response(status=301, headers={"Location": f"/plain?{_whose(request)}"}),
        "/frame": _own("%s", {"Cache-Control": "max-age=3600"}, "text/html"),
    }
    extra = """const frame = Object.assign(document.createElement("iframe"), { src: "/frame" });
      await new Promise((done) => document.body.append(Object.assign(frame, { onload: done })));
      return [await text("/fresh", { mode: "no-cors" }), await text("/public"), await text("/tagged"),
        await text("/plain", { cache: "force-cache" }), (await fetch("/moved")).url.split("?")[1],
        frame.contentDocument.body.textContent];"""
    seen, site = _play(work, extra, routes)
    assert seen[2]["extra"] == ["row-c"] * 6, seen
    assert seen[2]["stores"]["local"] == seen[2]["stores"]["session"] == {"setup": "kept"}, seen
    assert seen[2]["sent"] == "setup=1; row-c=1", seen
    assert _fetches(site, "/stores.js") == 1, site.log


def private_script_and_other_origins(work: Workspace) -> None:
    """The context is reused, and its cache is cleared."""
    other = work.enter_context(
        Site(
            {
                "/stores.js": Response(STORES, kind=SCRIPT),
                "/": "<script src=/stores.js></script>"
                "<script>stores().then((seen) => parent.postMessage(seen, '*'))</script>",
                "/data": _own("%s", {"Cache-Control": "max-age=3600"}),
            },
            headers={"Access-Control-Allow-Origin": "*"},
        )
    )
    extra = f"""await import("/me.js");
      const frame = Object.assign(document.createElement("iframe"), {{ src: `{other.origin}/?ref=${{ref}}` }});
      const inner = await new Promise((done) => ((onmessage = (got) => done(got.data)), document.body.append(frame)));
      frame.remove();
      return [me, inner, await text("{other.origin}/data")];"""
    seen, _ = _play(work, extra, {"/me.js": _own("globalThis.me = '%s'", {"Cache-Control": "max-age=3600"}, SCRIPT)})
    assert seen[2]["extra"][0] == "row-c" and _fetches(other, "/data") == 3, seen


def service_worker(work: Workspace) -> None:
    worker = Response("oninstall = () => skipWaiting()", kind=SCRIPT)
    _play(work, 'await navigator.serviceWorker.register("/worker.js", { scope: `/${ref}/` })', {"/worker.js": worker})


def frame_of_another_site(work: Workspace) -> None:
    page = "<script>parent.postMessage({ ...localStorage, ...sessionStorage }, '*');"
    other = work.site(f"{page} localStorage.a = sessionStorage.b = location.search</script>", host="127.0.0.2")
    extra = f"""const frame = Object.assign(document.createElement("iframe"), {{ src: `{other.origin}/?${{ref}}` }});
      return new Promise((done) => {{ onmessage = ({{ data }}) => done(data); document.body.append(frame); }});"""
    _play(work, extra, {})


def http_authentication(work: Workspace) -> None:
    def guarded(request: Request) -> Answer:
        if request.route.endswith("/who") or "Authorization" in request.headers:
            return Response(request.headers.get("Authorization", "nobody"), headers={"Cache-Control": "no-store"})
        return Response(status=401, headers={"WWW-Authenticate": 'Basic realm="shop"'})

    extra = """const before = await text("/in/who"), request = new XMLHttpRequest();
      request.open("GET", "/in/login", true, ref, "password");
      await new Promise((done) => Object.assign(request, { onload: done }).send());
      return [before, (await text("/in/who")).split(" ")[0]];"""
    seen, _ = _play(work, extra, {"/in/who": guarded, "/in/login": guarded})
    assert seen[2]["extra"] == ["nobody", "Basic"], seen


def nothing_is_sent_as_a_row_ends(work: Workspace) -> None:
    extra = """onpagehide = onunload = document.onvisibilitychange = () => navigator.sendBeacon("/late", ref);
      onbeforeunload = (event) => event.preventDefault();
      if (ref === "row-b") fetchLater("/late", { method: "POST", body: ref });
      setInterval(() => fetch(`/poll?${ref}`), 5);"""
    polls: list[tuple[str, str]] = []

    def poll(request: Request) -> Answer:
        polls.append((request.path, _whose(request)))
        return {}

    _, site = _play(work, extra, {"/late": {}, "/poll": poll})
    assert not _fetches(site, "/late"), site.log
    assert polls and all(path == f"/poll?{ref}" for path, ref in polls), polls
    assert _fetches(site, "/stores.js") <= 2, "the first row's context was not reused"
