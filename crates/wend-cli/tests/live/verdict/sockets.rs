//! Writes over a WebSocket.

use serde_json::json;

use super::{ENTER, FIELD, assert_rows};
use crate::harness::{Client, Site};

/// Each edit and each click is a message. An answer is shown as a toast, unless it is data.
fn app(socket: &str) -> String {
    format!(
        r#"{FIELD}<label><input type=checkbox id=pin>Pinned</label><button id=store disabled>Store</button><button id=idle>Idle</button>
        <p id=out role=alert></p><script>
        const socket = new WebSocket(`ws://${{location.host}}{socket}`);
        socket.onopen = () => {{ store.disabled = false; setInterval(() => socket.send('{{"type":"ping"}}'), 20) }};
        if (socket.url.endsWith("good")) setInterval(() => socket.send("edit none " + "x".repeat(Math.random() * 99)), 150);
        socket.onmessage = ({{ data }}) => data == "unpin" ? pin.checked = false : /^\w/.test(data) && (out.textContent = data);
        title.oninput = () => socket.send("edit " + title.value);
        pin.onchange = () => socket.send("pin");
        store.onclick = () => socket.send("store " + title.value)</script>"#
    )
}

fn serve(site: &Site, name: &str, answer: Option<&'static str>) {
    site.page(&format!("/{name}"), &app(&format!("/ws/{name}")));
    site.socket(&format!("/ws/{name}"), move |message| match message.split(' ').next() {
        Some("store") => answer.map(Into::into),
        Some("pin") => Some("unpin".into()),
        Some("edit") => None,
        _ => Some(r#"{"type":"pong"}"#.into()),
    });
}

#[test]
fn a_message_has_the_fate_that_its_answer_gives_it() {
    let site = Site::at("127.0.0.1");
    serve(&site, "good", Some("List stored"));
    serve(&site, "toast", Some("Not stored: over quota"));
    serve(&site, "data", Some(r#"{"ok":false,"error":"Over quota"}"#));
    serve(&site, "silent", None);
    assert_rows(
        &site,
        &format!("{ENTER}expect \"stored\""),
        &[
            ("good", "ok", ""),
            ("toast", "failed", "over quota"),
            ("data", "failed", "Over quota"),
            ("silent", "needs-review", "has no answer"),
        ],
    );
    assert_eq!(site.bodies("/ws/silent").iter().filter(|message| message.starts_with("store")).count(), 1);
}

#[test]
fn a_reply_tells_of_a_message_and_holds_its_answer_but_no_heartbeat_counts() {
    let site = Site::at("127.0.0.1");
    serve(&site, "app", Some("List stored"));
    let mut client = Client::new();
    client.open(&site.url("/app")).ok();
    client.click("Store").says("\"List stored\"").says("Sent a message to ws://");
    client.click("Idle").says("Nothing changed, and nothing was sent");
    client.call("fill", json!({ "target": "#title", "value": "Autumn" })).says("with no answer so far");
    client.run("fill \"Title\" with \"Spring\"").ok().says("with no answer so far");
    client.run("fill \"Title\" with \"Winter\"\nclick \"Store\"").says(" 2 times").lacks("no answer");
    client.run("check \"Pinned\"").fails("the page left it unchecked");
}

#[test]
fn a_socket_that_the_click_opens_is_waited_for() {
    let site = Site::serve(
        r#"<button onclick="const socket = new WebSocket(`ws://${location.host}/ws`);
        socket.onopen = () => socket.send('store'); socket.onmessage = ({ data }) => this.after(data)">Store</button>"#,
    );
    site.socket("/ws", |_| Some("List stored".into()));
    Client::on(&site).click("Store").says("List stored");
}
