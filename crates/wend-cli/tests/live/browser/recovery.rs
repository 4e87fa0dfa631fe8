//! One fault of each kind. `python3 -m checks.soak` deals them out at random.

use std::process::Command;

use serde_json::json;

use super::{browser_of, descendants, owner};
use crate::harness::{Client, Site};
use crate::lifetime::await_exit;

const PAGE: &str = "<button onclick=\"say('pressed')\">Go</button><a href=/echo download>File</a>";

/// Signals the browser's helpers of one kind.
fn signal(client: &Client, name: &str, kind: &str) -> Vec<String> {
    let mut helpers = descendants(client.child.id());
    helpers.retain(|(_, command)| command.contains(kind));
    let ids: Vec<_> = helpers.iter().map(|(id, _)| id.to_string()).collect();
    assert!(!ids.is_empty());
    Command::new("kill").arg(name).args(&ids).status().unwrap();
    ids
}

#[test]
fn each_loss_is_named_and_the_next_navigation_works() {
    let site = Site::serve(PAGE);
    let mut client = owner(&["--command-timeout-ms", "4000"]);
    client.open(&site.origin).ok();

    await_exit(&signal(&client, "-KILL", "--type=renderer"));
    client.click("Go").fails("the page has crashed");
    client.open(&site.origin).says("Go").lacks("new one");

    // A request that a crash has cut off is waited for again.
    site.page(
        "/ask",
        "<button onclick=\"fetch('/held?Answered').then((r) => r.text()).then((t) => this.after(t))\">Ask</button>",
    );
    let ask = |client: &mut Client, times| {
        client.open(&site.url("/ask")).ok();
        let call = client.begin("click", json!({ "target": "button" }));
        site.await_requests("/held", times);
        call
    };
    let call = ask(&mut client, 1);
    signal(&client, "-KILL", "--type=renderer");
    client.finish(call).fails("the page has crashed");
    let call = ask(&mut client, 2);
    site.release();
    client.finish(call).says("Answered").lacks("pending");
    client.open(&site.origin).ok();

    let stopped = signal(&client, "-STOP", "--type=renderer");
    client.click("Go").fails("not responding");
    client.open(&site.origin).says("The tab had frozen").says("Go");
    assert_eq!(
        client.call("tabs", json!({ "action": "list" })).text.lines().filter(|line| line.starts_with("tab ")).count(),
        1
    );

    await_exit(&signal(&client, "-KILL", "NetworkService"));
    client.click("Go").fails("network process has failed, and this session's pages and cookies are lost");
    client.open(&site.origin).says("This is a new one");
    await_exit(&stopped);

    // Here no command goes unanswered. The file just never comes.
    signal(&client, "-STOP", "NetworkService");
    client.call("run", json!({ "flow": "download \"File\" as file" })).fails("network process has failed");
    client.open(&site.origin).says("This is a new one");

    let browser = browser_of(&client).0.to_string();
    Command::new("kill").args(["-STOP", &browser]).status().unwrap();
    client.click("Go").fails("the browser has stopped answering");
    client.open(&site.origin).says("This is a new one");
    await_exit(&[browser]);
    client.click("Go").ok();
    assert_eq!(site.said(), ["pressed"]);
}
