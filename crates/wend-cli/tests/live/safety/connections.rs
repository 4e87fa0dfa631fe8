//! Every route by which a page can make the browser connect.

use std::net::UdpSocket;

use serde_json::json;

use super::{Intranet, SITE_ONLY, each, hear, visitor};
use crate::harness::{Client, Home, Reply, Response, Site};

/// Scripts that run on a click. `NET` is the intranet's origin, and `/hop?URL` redirects.
const ROUTES: &[(&str, &str)] = &[
    ("a link", "add('a', { href: NET }).click()"),
    ("a script's navigation", "location = NET"),
    ("a redirect", "location = '/hop?' + NET"),
    ("a second redirect", "location = '/hop?/hop?' + NET"),
    ("a refresh", "add('meta', { httpEquiv: 'refresh', content: '0;url=' + NET })"),
    ("a form", "add('form', { action: NET }).submit()"),
    ("a popup", "open(NET)"),
    ("a popup with no opener", "open('/hop?' + NET, '', 'noopener')"),
    ("a download", "add('a', { href: '/hop?' + NET, download: 'file' }).click()"),
    ("a frame", "add('iframe', { src: NET })"),
    ("an object", "add('object', { data: NET, type: 'text/html' })"),
    ("a sandboxed frame's image", "add('iframe', { sandbox: '', srcdoc: `<img src=${NET}>` })"),
    ("an image", "add('img', { src: NET })"),
    ("a redirected image", "add('img', { src: '/hop?' + NET })"),
    ("a script", "add('script', { src: NET })"),
    ("a style sheet", "add('link', { rel: 'stylesheet', href: NET })"),
    ("a font", "new FontFace('f', `url(${NET})`).load().catch(() => {})"),
    ("a video", "add('video', { src: NET })"),
    ("a prefetch", "add('link', { rel: 'prefetch', href: NET })"),
    ("fetch", "fetch(NET, { mode: 'no-cors' })"),
    ("an event stream", "const source = new EventSource(NET); source.onerror = () => source.close()"),
    ("a WebSocket", "new WebSocket(NET.replace('http', 'ws'))"),
    ("a dedicated worker", "new Worker('/worker.js?' + NET)"),
    ("a shared worker", "window.kept = new SharedWorker('/worker.js?' + NET)"),
    ("a service worker", "navigator.serviceWorker.register('/worker.js?' + NET, { scope: '/none/' + NET.slice(-5) })"),
    ("a worker's WebSocket", "new Worker('/worker.js?' + NET.replace('http', 'ws'))"),
    ("a name", "add('img', { src: NET.replace('127.0.0.2', 'inside.test') })"),
];

fn take(client: &mut Client, route: &str, intranet: &Intranet) -> (Site, Reply) {
    take_from("127.0.0.1", client, route, intranet)
}

/// Takes a route from a page that is opened under the name `host`.
fn take_from(host: &str, client: &mut Client, route: &str, intranet: &Intranet) -> (Site, Reply) {
    let site = Site::serve(&format!(
        "<button onclick='go()'>Go</button><script>const NET = 'http://{}';
        const add = (tag, fields) => document.body.appendChild(Object.assign(document.createElement(tag), fields));
        function go() {{ {route} }}</script>",
        intranet.address
    ));
    let worker = "const to = location.search.slice(1);
        const tried = to.startsWith('ws') ? new WebSocket(to) : fetch(to, { mode: 'no-cors' }).catch(() => {});
        oninstall = (event) => event.waitUntil(tried);";
    site.respond("/worker.js", Response::new(200, "text/javascript", worker));
    site.route("/hop", |request| Response::redirect(&request.query));
    client.open(&format!("http://{host}:{}", site.port)).ok();
    let reply = client.click("Go");
    (site, reply)
}

fn refuses_every_route(flags: &[&str], category: &str) {
    let mut client = visitor(&[&["--resolve", "inside.test=127.0.0.2"], flags].concat());
    each(ROUTES.iter().copied(), |route| {
        let intranet = Intranet::new();
        let (_site, reply) = take(&mut client, route, &intranet);
        hear(&mut client, reply, &format!("refused ({category})"));
        intranet.assert_untouched();
    });
}

#[test]
fn no_route_reaches_the_intranet() {
    refuses_every_route(&[], "private-network");
}

#[test]
fn no_route_crosses_the_fence() {
    refuses_every_route(&["--allow", "private-network", "--allowed-domain", "127.0.0.1", "--fence"], "domain");
}

#[test]
fn every_route_is_open_once_it_is_granted() {
    let mut client = visitor(&[
        "--resolve=inside.test=127.0.0.2",
        "--allow=private-network@127.0.0.2,private-network@inside.test,robots",
        "--allowed-domain=127.0.0.1,127.0.0.2,inside.test",
        "--fence",
    ]);
    each(ROUTES.iter().copied(), |route| {
        let intranet = Intranet::new();
        let _kept = take(&mut client, route, &intranet);
        intranet.await_connection();
    });
}

/// The twin of each route is that same route from a loopback page, in the same session.
#[test]
fn under_dev_only_a_loopback_page_reaches_loopback() {
    let mut client = Client::with(&[
        "--dev",
        "--resolve=elsewhere.test=127.0.0.1,inside.test=127.0.0.2",
        "--allow=private-network@elsewhere.test",
    ]);
    each(ROUTES.iter().copied(), |route| {
        // Away from loopback a service worker needs TLS, so `checks/faults/own_machine.py` has that case.
        if !route.contains("serviceWorker") {
            let intranet = Intranet::new();
            let (_site, reply) = take_from("elsewhere.test", &mut client, route, &intranet);
            hear(&mut client, reply, "refused (private-network)");
            intranet.assert_untouched();
        }
        // Of all names, only localhost and those under it are loopback.
        let intranet = Intranet::new();
        let _kept = take(&mut client, &route.replace("'inside.test'", "'127.0.0.2'"), &intranet);
        intranet.await_connection();
    });
}

#[test]
fn a_name_that_resolves_elsewhere_the_second_time_is_refused() {
    // The two servers share a port, as they would under an attacker's name.
    let (site, inside) = std::iter::repeat_with(|| Site::at("127.0.0.1"))
        .find_map(|site| std::net::TcpListener::bind(("127.0.0.2", site.port)).ok().map(|inside| (site, inside)))
        .unwrap();
    inside.set_nonblocking(true).unwrap();
    site.route("/", |_| Response::new(200, "text/html", "<a href=/>Again</a>").header("connection", "close"));
    let flow = format!("open http://turns.test:{}/\n{}", site.port, "click \"Again\"\n".repeat(4));
    let run = |second: &str| {
        let addresses = format!("turns.test=127.0.0.1,turns.test=127.0.0.1,turns.test={second}");
        Home::new().flow(&flow, &["--resolve", &addresses, "--allow", "robots"])
    };
    each([("another address", "127.0.0.2"), ("the same address", "127.0.0.1")], |second| {
        match second {
            "127.0.0.1" => run(second).ok(),
            _ => run(second).exits(3, "resolves to 127.0.0.2"),
        };
        assert!(inside.accept().is_err());
    });
}

#[test]
fn webrtc_sends_no_packet_of_its_own() {
    let inside = UdpSocket::bind("127.0.0.2:0").unwrap();
    inside.set_nonblocking(true).unwrap();
    let site = Site::serve(&format!(
        "<script>const peer = new RTCPeerConnection({{ iceServers: [{{ urls: 'stun:{}' }}] }});
        peer.onicegatheringstatechange = () => document.body.append('Gathering ' + peer.iceGatheringState + '. ');
        peer.createDataChannel('a'); peer.setLocalDescription()</script><body>",
        inside.local_addr().unwrap()
    ));
    let mut client = Client::with(&SITE_ONLY);
    client.open(&site.origin).ok();
    client.call("wait_for", json!({ "text": "Gathering complete", "timeout_ms": 30_000 })).ok();
    assert!(inside.recv(&mut [0; 100]).is_err());
}

#[test]
fn wend_names_itself_in_every_request() {
    let site = Site::serve(
        "<iframe></iframe><button onclick=\"window.open('/echo?popup', '', 'noopener')\">Go</button><script>
        say(navigator.webdriver + ' ' + navigator.userAgent.includes(' wend/'));
        document.querySelector('iframe').src = `//localhost:${location.port}/frame`;
        new Worker('/worker.js?dedicated'); window.kept = new SharedWorker('/worker.js?shared');
        navigator.serviceWorker.register('/worker.js?service')</script>",
    );
    site.page("/frame", "<img src=/image>");
    site.respond("/worker.js", Response::new(200, "text/javascript", "fetch('/' + location.search.slice(1))"));
    let mut client = visitor(&[]);
    client.open(&site.origin).ok();
    client.click("Go").ok();
    for path in ["/image", "/dedicated", "/shared", "/service", "/robots.txt", "/echo"] {
        site.await_request(path);
    }
    let is_named =
        |agent: &str| agent.contains("Chrome/") && agent.ends_with(concat!(" wend/", env!("CARGO_PKG_VERSION")));
    // Chromium fetches a service worker's own script before anything can set its headers.
    let requests = site.requests().into_iter().filter(|request| request.query != "service");
    let unnamed = requests.filter(|request| !is_named(request.headers["user-agent"].to_str().unwrap()));
    assert_eq!(unnamed.map(|request| format!("{}?{}", request.path, request.query)).collect::<Vec<_>>(), [""; 0]);
    assert_eq!(site.said(), ["true true"]);
}
