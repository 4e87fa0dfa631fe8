//! The server: its protocol, its sessions and its arguments.

use serde_json::json;

use crate::harness::{Client, Home, Ran, Site, program, repository, require};

#[test]
fn the_official_typescript_client_sees_a_change_in_the_reply_to_its_click() {
    let site = Site::serve(
        "<label>Guest <input id=guest></label><button onclick=\"out.append('Welcome, ' + guest.value)\">Greet</button><p id=out>",
    );
    let home = Home::new();
    require("npm-packages");
    let mut node = program("node");
    node.arg(repository().join("crates/wend-cli/tests/sdk-client.js"))
        .args([env!("CARGO_BIN_EXE_wend"), &site.url("/")]);
    assert_eq!(Ran::of(node.env("HOME", home.path(""))).ok().stdout, "+ \"Welcome, table 4\"\n");
}

#[test]
fn every_tool_is_listed_with_its_hints() {
    let listed = Client::new().request("tools/list", json!({}));
    let tools = listed["result"]["tools"].as_array().unwrap();
    let names: Vec<_> =
        tools.iter().map(|tool| tool["name"].as_str().unwrap().trim_start_matches("browser_")).collect();
    let expected = "run navigate snapshot read click fill type select press_key hover scroll_to drag upload scroll dialog tabs go_back \
                    go_forward current_url wait_for screenshot evaluate page_tool logs emulate mock save_flow close";
    assert_eq!(names.join(" "), expected);
    assert_eq!(tools[2]["annotations"], json!({ "readOnlyHint": true, "destructiveHint": false }));
    let manual = std::fs::read_to_string(repository().join("docs/mcp.md")).unwrap();
    assert!(names.iter().all(|name| manual.contains(&format!("`browser_{name}`"))));
}

#[test]
fn sessions_share_no_cookies_and_one_that_waits_holds_up_no_other() {
    let site =
        Site::serve("<script>document.write(document.cookie || 'No cookie'); document.cookie = 'seen=1'</script>");
    let mut client = Client::new();
    let visit =
        |client: &mut Client, session| client.call("navigate", json!({ "url": site.url("/"), "session": session }));
    visit(&mut client, "a").says("No cookie");
    visit(&mut client, "a").says("seen=1");
    client.begin("navigate", json!({ "url": site.url("/held?Late"), "session": "a" }));
    let queued = client.begin("current_url", json!({ "session": "a" }));
    site.await_request("/held");
    visit(&mut client, "b").says("No cookie");
    site.release();
    client.finish(queued).says("/held?Late");
    client.call("close", json!({ "session": "a" })).ok();
    visit(&mut client, "a").says("No cookie");
}

#[test]
fn a_cancelled_call_stops_and_frees_its_session() {
    let site = Site::serve("<button>Here</button>");
    let mut client = Client::on(&site);
    let call =
        client.begin("run", json!({ "flow": format!("open {}\nopen {}", site.url("/held"), site.url("/second")) }));
    site.await_request("/held");
    client.notify("notifications/cancelled", json!({ "requestId": call }));
    client.open(&site.url("/")).says("Here");
    assert!(site.requests().iter().all(|request| request.path != "/second"));
}

#[test]
fn bad_calls_say_what_is_wrong_and_the_server_goes_on() {
    let mut client = Client::on(&Site::serve("<button>Save</button>"));
    client.write("{not json");
    client.call("click", json!({})).fails("needs target");
    client.call("click", json!({ "ref": "e1" })).fails("It takes: target, button, count, modifiers, at, session");
    client.call("click", json!({ "target": "@e1", "count": 9 })).fails("from 1 to 3");
    client.call("click", json!({ "target": "a[" })).fails("not a CSS selector");
    client.call("click", json!({ "target": "Save" })).fails("put it in quotes");
    client.click("Safe").fails("Did you mean button \"Save\" @e");
    client.call("press_key", json!({ "key": "Entre" })).fails("Did you mean Enter?");
    client.run("click \"Save\"\nclik \"Save\"").fails("line 2:1");
    assert_eq!(client.request("tools/call", json!({ "name": "nothing" }))["error"]["code"], -32602);
    client.click("Save").ok();
}

#[test]
fn a_run_stops_at_its_first_failure_and_sends_a_large_table_to_a_file() {
    let rows: String = (0..900).map(|n| format!("<tr><td>Crate {n}<td>{n}")).collect();
    let site = Site::serve(&format!(
        "<button onclick=\"say('clicked')\">Go</button><table><tr><th>Name<th>Count{rows}</table>"
    ));
    let mut client = Client::on(&site);
    client.run("click \"Go\"\nfill \"Go\" with \"x\"\nclick \"Go\"").fails("line 2: button \"Go\" @e1 is not a field");
    assert_eq!(site.said(), ["clicked"]);
    let reply = client.run("collect table as stock").says("stock: 900 rows").says("Crate 4,4").lacks("Crate 899");
    let file = std::fs::read_to_string(reply.text.split('"').nth(1).unwrap()).unwrap();
    assert_eq!(file.lines().count(), 901);
}

#[test]
fn a_saved_flow_repeats_the_session_with_other_values() {
    let row = |name| {
        format!("<tr><td>{name}<td><button onclick=\"say('{name} ' + note.value + ' ' + key.value)\">Ship</button>")
    };
    let site = Site::serve(&format!(
        "<input id=note aria-label=Note><input id=key type=password aria-label=Key><table>{}{}</table>",
        row("Oslo"),
        row("Bergen")
    ));
    let mut client = Client::on(&site);
    client.click("Ship").fails("matches 2 elements");
    client.run("fill @e1 with \"by rail\"\nfill @e2 with \"hunter2\"\nclick @e3").ok();
    let saved = client
        .call("save_flow", json!({ "name": "ship", "variables": { "city": "Oslo" } }))
        .lacks("hunter2")
        .says("click button \"Ship\" near \"{{city}}\"");
    client
        .home
        .run(&[
            "run",
            "--allow",
            "credential",
            saved.text.split('"').nth(1).unwrap(),
            "--set",
            "city=Bergen",
            "--set",
            "password=other",
        ])
        .ok();
    assert_eq!(site.said(), ["Oslo by rail hunter2", "Bergen by rail other"]);
}
