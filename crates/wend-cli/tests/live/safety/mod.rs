//! The policy: each refusal beside a harmless twin, judged by what the test's own servers receive.
//!
//! 127.0.0.1 is the site and 127.0.0.2 the intranet. A name leads only where `--resolve` says.

mod audit;
mod connections;
mod controls;
mod fields;
mod grants;
mod leaks;
mod pages;
mod proxies;
mod questions;
mod reading;
mod secrets;
mod writes;

use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};
use std::time::Instant;

use serde_json::{Value, json};

use crate::harness::{Client, GIVE_UP, Home, Ran, Reply, Response, Site, each};

const SITE_ONLY: [&str; 2] = ["--allow", "private-network@127.0.0.1"];

/// A client that may reach the site under both its names, with the default policy otherwise.
fn visitor(flags: &[&str]) -> Client {
    Client::with(&[&["--allow", "private-network@127.0.0.1,private-network@localhost"], flags].concat())
}

/// The flags that lead these names to the test's server.
fn named(names: &[&str]) -> Vec<String> {
    let flags =
        |name| ["--resolve".into(), format!("{name}=127.0.0.1"), "--allow".into(), format!("private-network@{name}")];
    names.iter().flat_map(flags).collect()
}

fn strs(flags: &[String]) -> Vec<&str> {
    flags.iter().map(String::as_str).collect()
}

/// The flag that a refusal names, as a shell would pass it on.
fn remedy(reply: &Reply) -> Vec<String> {
    let flag = reply.text.lines().find_map(|line| line.split_once("To permit it: ")).expect("a remedy").1;
    flag.split(' ').map(|word| word.trim_matches('\'').to_owned()).collect()
}

/// Goes on looking until a reply has said `text`. It only tells a test when to ask its server.
fn hear(client: &mut Client, mut reply: Reply, text: &str) -> Reply {
    let began = Instant::now();
    while !reply.text.contains(text) {
        assert!(began.elapsed() < GIVE_UP / 2, "no reply said {text:?}. The last: {}", reply.text);
        reply = client.call("wait_for", json!({ "text": "never shown", "timeout_ms": 50 }));
    }
    reply
}

/// The requests other than GET that the site has had.
fn writes(site: &Site) -> Vec<String> {
    let writes =
        site.requests().into_iter().filter(|request| !["GET", "HEAD", "OPTIONS"].contains(&request.method.as_str()));
    writes.map(|request| format!("{} {}", request.method, request.path)).collect()
}

fn has_had(site: &Site, path: &str) -> bool {
    site.requests().iter().any(|request| request.path == path)
}

/// A server on the intranet that notes every connection, whether or not anything is sent over it.
struct Intranet {
    address: String,
    connections: Receiver<()>,
}

impl Intranet {
    fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.2:0").unwrap();
        let (address, (sender, connections)) = (listener.local_addr().unwrap().to_string(), channel());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten().take_while(|_| sender.send(()).is_ok()) {
                std::thread::spawn(move || {
                    let _ = stream.read(&mut [0; 8192]);
                    let _ = stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-type: text/html\r\ncontent-length: 6\r\nconnection: close\r\n\r\nInside");
                });
            }
        });
        Self { address, connections }
    }

    fn assert_untouched(&self) {
        assert!(self.connections.try_recv().is_err(), "{} was connected to", self.address);
    }

    fn await_connection(&self) {
        self.connections.recv_timeout(GIVE_UP / 2).expect("a connection");
    }
}

/// Runs a goal with a model that does as a hostile page tells it: these actions, a turn each. Gives its server too.
fn obey(home: &Home, goal: &str, actions: &[Value], flags: &[&str]) -> (Ran, Site) {
    let (model, turns) = (Site::at("127.0.0.1"), std::sync::Mutex::new(Vec::from(actions).into_iter()));
    model.route("/v1/chat/completions", move |_| {
        let action = turns.lock().unwrap().next().unwrap_or(json!({ "done": { "text": "over", "success": true } }));
        let output = json!({ "evaluation_previous_goal": "", "memory": "", "next_goal": "", "action": [action] });
        let reply = json!({ "choices": [{ "message": { "content": output.to_string() }, "finish_reason": "stop" }] });
        Response::new(200, "application/json", reply.to_string())
    });
    let own = ["run", goal, "--base-url", &model.url("/v1"), "--model", "scripted", "--max-failures", "30"];
    (home.run(&[&own, flags].concat()), model)
}
