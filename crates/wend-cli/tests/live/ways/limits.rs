//! Bad input and bad manners, on each server: it answers with the protocol's error, and goes on.

use std::io::{Read, Write};
use std::process::Stdio;

use serde_json::json;

use super::wire::{Lines, Server, browser_use, request};
use super::{FORM, assert_has};
use crate::harness::{Home, Site};

const LIMIT: usize = 32 << 20;

fn malformed() -> [(Vec<u8>, i64); 5] {
    let deep = format!(
        r#"{{"jsonrpc":"2.0","id":1,"method":"ping","params":{{"a":{}{}}}}}"#,
        "[".repeat(100_000),
        "]".repeat(100_000)
    );
    [
        (b"{not json".into(), -32700),
        (deep.into(), -32700),
        (b"[1, 2]".into(), -32600),
        (br#"{"jsonrpc":"1.0","id":1,"method":"ping"}"#.into(), -32600),
        (b"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"\xff\xfe\"}".into(), -32700),
    ]
}

pub fn send_malformed(lines: &mut Lines) {
    for (line, code) in malformed() {
        lines.write(&line);
        assert_eq!(lines.receive()["error"]["code"], code);
    }
}

#[test]
fn each_server_of_lines_refuses_bad_messages_and_goes_on() {
    let home = Home::new();
    let daemon = Server::start(&home, &["daemon", "--addr", "127.0.0.1:0"]);
    let hello =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "t", "version": "1" } });
    for mut lines in
        ["mcp", "mcp-stdio"].map(|name| Lines::to(&mut home.command(&[name]))).into_iter().chain([daemon.lines()])
    {
        send_malformed(&mut lines);
        lines.write(&vec![b'x'; LIMIT + 1]);
        assert_has(&lines.receive()["error"]["message"], "larger than 32 MB");
        assert!(lines.request("initialize", hello.clone())["result"].is_object());
        lines.write(br#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
        assert_eq!(lines.request("no/such", json!({}))["error"]["code"], -32601);
    }
}

#[test]
fn each_http_server_refuses_bad_requests_and_goes_on() {
    let home = Home::new();
    for (arguments, line, status) in [
        (&["mcp", "--http", "0"][..], "POST /mcp", 400),
        (&["daemon", "--transport", "http", "--addr", "0"], "POST /rpc", 200),
    ] {
        let server = Server::start(&home, &[arguments, &["--auth-token", "t0ken"]].concat());
        let token = ("Authorization", "Bearer t0ken");
        let refused = |line, headers: &[(&str, &str)], body: &[u8]| {
            let mut answer = server.http(line, headers, body);
            (answer.status, answer.json()["error"].take())
        };
        let [malformed @ .., (not_utf8, _)] = malformed();
        for (body, code) in malformed {
            let (got, error) = refused(line, &[token], &body);
            assert_eq!((got, &error["code"]), (status, &json!(code)));
        }
        assert_eq!(refused(line, &[token], &not_utf8), (400, json!("invalid_utf8")));
        assert_eq!(refused(line, &[token, ("Content-Length", &(LIMIT + 1).to_string())], b"").0, 413);
        assert_eq!(refused("GET /other", &[token], b""), (404, json!("not_found")));
        for wrong in [("Authorization", "Bearer t0ke"), ("X-Browser-Use-Rs-Token", "t0kens"), ("X-Other", "t0ken")] {
            assert_eq!(refused(line, &[wrong], b""), (401, json!("unauthorized")));
        }
        for foreign in [
            ("Origin", "http://evil.test"),
            ("Origin", "null"),
            ("Origin", "http://127.0.0.1:1"),
            ("Host", "evil.test"),
        ] {
            assert_eq!(refused(line, &[token, foreign], b""), (403, json!("forbidden")));
        }
        let origin = format!("http://{}", server.address);
        assert_eq!(refused("GET /other", &[("X-Browser-Use-Rs-Token", "t0ken"), ("Origin", &origin)], b"").0, 404);

        // The reply to a head that is too large may be lost to the reset that follows it.
        let (mut stream, mut reply) = (server.connect(), String::new());
        let _ =
            stream.write_all(format!("GET /healthz HTTP/1.1\r\nX-Long: {}\r\n\r\n", "x".repeat(200_000)).as_bytes());
        let _ = stream.read_to_string(&mut reply);
        assert!(reply.is_empty() || reply.starts_with("HTTP/1.1 431"), "{reply}");
        let _unfinished = server.begin(line, &[token, ("Content-Length", "100")], b"{");
        assert_eq!(server.http("GET /healthz", &[], "").json(), json!({ "ok": true }));
    }
    home.run(&["mcp", "--http", "0.0.0.0:0"]).exits(2, "needs a token");
    home.run(&["daemon", "--transport", "http", "--addr", "0.0.0.0:0"]).exits(2, "needs a token");
    home.run(&["daemon", "--transport", "http", "--addr", "0", "--auth-token", " "]).exits(2, "one word");
    home.run(&["daemon", "--addr", "0.0.0.0:0"]).exits(2, "stays on loopback");
    home.run(&["daemon", "--addr", "0", "--auth-token", "t"]).exits(2, "takes no token");
}

#[test]
fn a_client_that_stops_reading_or_leaves_holds_up_nobody() {
    let (site, home) = (Site::serve(FORM), Home::new());
    let daemon = Server::start(&home, &["daemon", "--addr", "0"]);
    // The answers to these are more than the socket's buffers hold.
    let mut deaf = daemon.connect();
    let ping = format!(r#"{{"jsonrpc":"2.0","method":"ping","id":"{}"}}"#, "x".repeat(100_000));
    (0..120).for_each(|_| writeln!(deaf, "{ping}").unwrap());
    let mut gone = daemon.connect();
    writeln!(gone, "{}", request(1, "tools/call", browser_use("state", json!({ "url": site.url("/held") })))).unwrap();
    site.await_request("/held");
    drop(gone);
    site.release();

    let call = request(1, "tools/call", browser_use("state", json!({ "url": site.url("/posted") })));
    let mut reply = Vec::new();
    let _ = daemon.begin("POST /", &[], format!("\n{call}\n").as_bytes()).read_to_end(&mut reply);
    assert_eq!(reply, b"");
    assert_eq!(
        daemon.lines().call("state", json!({ "url": site.origin }))["structuredContent"]["state"]["title"],
        "Form"
    );
    assert!(site.requests().iter().all(|request| request.path != "/posted"));
}

#[test]
fn nor_does_one_over_http_or_on_a_pipe() {
    let home = Home::new();
    // The answer repeats the id, and is more than any buffer on its way holds.
    let hello =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "t", "version": "1" } });
    let large = json!({ "jsonrpc": "2.0", "method": "initialize", "params": hello, "id": "x".repeat(8 << 20) });
    for (arguments, line) in
        [(&["mcp", "--http", "0"][..], "POST /mcp"), (&["daemon", "--transport", "http", "--addr", "0"], "POST /rpc")]
    {
        let server = Server::start(&home, arguments);
        let mut deaf = server.begin(line, &[], large.to_string().as_bytes());
        deaf.read_exact(&mut [0; 1000]).unwrap();
        assert!(server.http(line, &[], request(1, "initialize", hello.clone())).json()["result"].is_object());
    }
    for name in ["mcp", "mcp-stdio", "nexo"] {
        let mut child = home.command(&[name]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        writeln!(child.stdin.as_mut().unwrap(), "{large}").unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 1000]).unwrap();
        assert!(child.wait().unwrap().code().is_some_and(|status| status <= 1), "{name}");
    }
}
