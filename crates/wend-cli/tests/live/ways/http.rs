//! `wend mcp --http`.

use serde_json::{Value, json};

use super::wire::{Answer, Server, request};
use super::{assert_has, cookie_site, twenty};
use crate::harness::{Home, Ran, Reply, Site, program, repository, require};

struct Client<'a> {
    server: &'a Server,
    session: String,
    last_id: u64,
}

impl<'a> Client<'a> {
    fn new(server: &'a Server) -> Self {
        let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "t", "version": "1" } });
        let client = Self {
            server,
            session: server.http("POST /mcp", &[], request(0, "initialize", hello)).session,
            last_id: 0,
        };
        client.notify("notifications/initialized", json!({}));
        client
    }

    fn post(&self, body: String) -> Answer {
        self.server.http("POST /mcp", &[("Mcp-Session-Id", &self.session)], body)
    }

    fn notify(&self, method: &str, params: Value) {
        assert_eq!(self.post(json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string()).status, 202);
    }

    fn begin(&mut self, params: Value) -> Answer {
        self.last_id += 1;
        self.post(request(self.last_id, "tools/call", params))
    }

    fn open(&mut self, url: &str) -> Reply {
        Reply::of(self.begin(json!({ "name": "browser_navigate", "arguments": { "url": url } })).json())
    }
}

#[test]
fn twenty_clients_share_no_cookies_and_a_hung_one_holds_up_none() {
    let (site, home) = (cookie_site(), Home::new());
    let server = Server::start(&home, &["mcp", "--http", "0"]);
    let mut stuck = Client::new(&server);
    let flow = format!("open {}\nopen {}\nopen {}", site.url("/?stuck"), site.url("/held"), site.url("/second"));
    let mut stream =
        stuck.begin(json!({ "name": "browser_run", "arguments": { "flow": flow }, "_meta": { "progressToken": "p" } }));
    let progress = stream.json()["params"].take();
    assert_eq!((&progress["progressToken"], progress["progress"].as_f64()), (&json!("p"), Some(1.0)));
    assert_has(&progress["message"], "/?stuck");
    site.await_request("/held");
    // To the protocol a lost connection is no cancellation.
    drop(stream);

    twenty(|number| {
        let mut client = Client::new(&server);
        client.open(&site.url(&format!("/?{number}"))).ok();
        client.open(&site.url(&format!("/echo?{number}"))).ok();
        assert!(server.http("DELETE /mcp", &[("Mcp-Session-Id", &client.session)], "").status == 204);
        assert_eq!(client.begin(json!({ "name": "browser_snapshot" })).status, 404);
    });
    super::assert_kept_apart(&site);
    stuck.notify("notifications/cancelled", json!({ "requestId": 1 }));
    stuck.open(&site.url("/")).says("had by=stuck");
}

#[test]
fn the_protocol_without_sessions_is_spoken_only_under_a_name() {
    let (site, home) = (cookie_site(), Home::new());
    let server = Server::start(&home, &["mcp", "--http", "localhost:0"]);
    let begin = |path: &str, tool: &str, arguments: Value| {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientInfo": { "name": "test", "version": "1" },
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let headers = [("MCP-Protocol-Version", "2026-07-28"), ("Mcp-Method", "tools/call"), ("Mcp-Name", tool)];
        let call = request(1, "tools/call", json!({ "name": tool, "arguments": arguments, "_meta": meta }));
        server.begin(&format!("POST {path}"), &headers, call.as_bytes())
    };
    let open = |path, page| Answer::from(begin(path, "browser_navigate", json!({ "url": site.url(page) }))).json();
    assert_has(&open("/mcp", "/")["error"], "2025-11-25");
    Reply::of(open("/mcp/a", "/?a")).says("had none");
    Reply::of(open("/mcp/b", "/")).says("had none");

    // Here a lost connection is how a call is cancelled.
    let flow = format!("open {}\nopen {}", site.url("/held"), site.url("/second"));
    let connection = begin("/mcp/a", "browser_run", json!({ "flow": flow }));
    site.await_request("/held");
    drop(connection);
    Reply::of(open("/mcp/a", "/")).says("had by=a");
    assert!(site.requests().iter().all(|request| request.path != "/second"));
}

#[test]
fn the_official_typescript_client_works_over_http() {
    let site = Site::serve(
        "<label>Guest <input id=guest></label><button onclick=\"out.append('Welcome, ' + guest.value)\">Greet</button><p id=out>",
    );
    let home = Home::new();
    let server = Server::start(&home, &["mcp", "--http", "0"]);
    require("npm-packages");
    let mut node = program("node");
    node.arg(repository().join("crates/wend-cli/tests/sdk-client.js"));
    let ran = Ran::of(node.args([format!("http://{}/mcp", server.address), site.url("/")]));
    assert_eq!(ran.ok().stdout, "+ \"Welcome, table 4\"\n");
}
