//! The five tools, on standard input and from the daemon.

use serde_json::{Value, json};

use super::wire::{Answer, Lines, Server, browser_use, request};
use super::{FORM, assert_has, assert_valid, cookie_site, sessions_in, signal, twenty};
use crate::harness::{Home, Site};

#[test]
fn the_five_tools_answer_as_their_schemas_say_and_a_session_outlives_its_server() {
    let (site, home) = (Site::serve(FORM), Home::new());
    site.page("/save", "<title>Saved</title>");
    let start = || Lines::to(&mut home.command(&["mcp-stdio", "--allow", "private-network@127.0.0.1"]));
    let mut client = start();
    let tools = client.request("tools/list", Value::Null)["result"]["tools"].take();
    assert_eq!(tools, home.run(&["mcp-tools"]).ok().json());
    let valid = |client: &mut Lines, at: usize, arguments: Value| {
        assert_valid(&tools[at]["inputSchema"], &arguments);
        let mut result =
            client.request("tools/call", json!({ "name": tools[at]["name"], "arguments": arguments }))["result"].take();
        assert_eq!(result["isError"], false, "{result}");
        assert_eq!(
            result["content"][0]["text"].as_str().unwrap().parse::<Value>().unwrap(),
            result["structuredContent"]
        );
        assert_valid(&tools[at]["outputSchema"], &result["structuredContent"]);
        result["structuredContent"].take()
    };
    assert!(valid(&mut client, 0, json!({ "url": site.origin }))["state"]["screenshot"].is_string());
    assert_eq!(valid(&mut client, 4, json!({ "operation": "list" })), json!({}));
    let typing = json!([{ "input": { "index": 1, "text": "Grace" } }]);
    let typed = valid(&mut client, 1, json!({ "url": site.origin, "session_id": "a", "actions": typing }));
    let counting = json!({ "action": [{ "click": { "index": 3 } }] });
    let history = json!({ "items": [{ "model_output": counting, "result": [], "state": typed["state"] }] });
    valid(&mut client, 2, json!({ "session_id": "a", "history": history }));
    assert_eq!(site.said(), ["counted"]);
    for (tool, arguments, problem) in [
        ("state", json!({}), "needs url"),
        ("state", json!({ "session_id": "b" }), "no session b"),
        ("state", json!({ "url": site.origin, "screenshot": "yes" }), "true or false"),
        ("state", json!({ "url": site.cross_url("/") }), "refused (private-network)"),
        ("state", json!({ "url": "file:///" }), "refused (scheme)"),
        ("session", json!({ "operation": "start", "session_id": "../b", "url": site.origin }), "cannot name"),
        ("session", json!({ "operation": "stop" }), "needs session_id"),
    ] {
        let result = client.call(tool, arguments);
        assert!(result["isError"] == true && result["structuredContent"].is_null());
        assert_has(&result["content"][0]["text"], problem);
    }
    assert_eq!(client.request("tools/call", json!({ "name": "browser_click" }))["error"]["code"], -32602);
    let saving = json!({ "session_id": "a", "actions": [{ "click": { "index": 2 } }] });
    let refused = client.call("actions", json!({ "url": site.origin, "actions": saving["actions"] }));
    assert_eq!(refused["isError"], true);
    assert_has(&refused["structuredContent"]["results"][0]["error"], "refused (write)");
    drop(client);

    // This client can put a question to a person, also for a session in another process.
    let mut client = start();
    let hello = client.request("initialize", json!({ "capabilities": { "elicitation": {} } }))["result"].take();
    assert_eq!((&hello["protocolVersion"], &hello["serverInfo"]["name"]), (&json!("2025-06-18"), &json!("wend")));
    client.send("tools/call", browser_use("actions", saving));
    let question = client.receive();
    assert_eq!(question["method"], "elicitation/create");
    let yes = json!({ "action": "accept", "content": { "answer": "once" } });
    client.write(json!({ "jsonrpc": "2.0", "id": question["id"], "result": yes }).to_string().as_bytes());
    assert_eq!(client.receive()["result"]["structuredContent"]["state"]["title"], "Saved");
    let posted: Vec<_> =
        site.requests().into_iter().filter(|request| request.method == "POST").map(|request| request.body).collect();
    assert_eq!(posted, ["name=Grace"]);

    // What came before the end of input is still answered.
    client.send("tools/call", browser_use("session", json!({ "operation": "stop", "session_id": "a" })));
    client.finish();
    assert_valid(&tools[4]["outputSchema"], &client.receive()["result"]["structuredContent"]);
    assert_eq!(sessions_in(&home), []);
}

#[test]
fn twenty_clients_of_the_daemon_share_no_cookies_and_a_hung_one_holds_up_none() {
    let (site, home) = (cookie_site(), Home::new());
    let files = ["--pid-file", "run/wend.pid", "--ready-file", "run/ready.json"];
    let mut daemon =
        Server::start(&home, &[&["daemon", "--transport", "http", "--addr", "127.0.0.1:0"], &files[..]].concat());
    let read = |name| std::fs::read_to_string(home.path(name)).unwrap().parse::<Value>().unwrap();
    assert_eq!(read("run/wend.pid"), daemon.child.id());
    assert_eq!(
        read("run/ready.json"),
        json!({ "ready": true, "pid": daemon.child.id(), "addr": daemon.address, "transport": "http" })
    );
    let begin = |tool, arguments| {
        daemon.begin("POST /rpc", &[], request(1, "tools/call", browser_use(tool, arguments)).as_bytes())
    };
    let text = |stream| Answer::from(stream).json()["result"]["structuredContent"]["state"]["dom_state"]["text"].take();

    assert_has(&text(begin("state", json!({ "url": site.url("/?kept"), "session_id": "a" }))), "had none");
    let stuck = begin("state", json!({ "url": site.url("/held"), "session_id": "a" }));
    site.await_request("/held");
    assert_eq!(daemon.http("GET /healthz", &[], "").json(), json!({ "ok": true }));
    let mut accepted = daemon.http("POST /rpc", &[], r#"{"jsonrpc":"2.0","method":"ping"}"#);
    assert_eq!((accepted.status, accepted.json()), (202, json!({ "accepted": true })));
    twenty(|number| {
        let again = json!([{ "navigate": { "url": site.url(&format!("/echo?{number}")) } }]);
        let arguments = json!({ "url": site.url(&format!("/?{number}")), "actions": again, "screenshot": false });
        assert_eq!(Answer::from(begin("actions", arguments)).status, 200);
    });
    super::assert_kept_apart(&site);
    drop(stuck);
    assert_has(&text(begin("state", json!({ "url": site.origin, "session_id": "a" }))), "had by=kept");

    signal("-TERM", daemon.child.id());
    assert!(daemon.child.wait().unwrap().success());
    assert_eq!(home.path("run").read_dir().unwrap().count(), 0);
    let daemon = Server::start(&home, &["daemon", "--addr", "0"]);
    assert_has(&daemon.lines().call("state", json!({ "session_id": "a" }))["structuredContent"], "had by=kept");
    home.run(&["daemon", "--addr", &daemon.address]).exits(1, "could not listen");
    home.run(&["session", "stop", "a"]).ok();
}
