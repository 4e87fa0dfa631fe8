//! The ways in beside `wend run` and `wend mcp`: sessions, HTTP, browser-use-rs's interfaces and nexo.

mod agent;
mod arguments;
mod backlog;
mod commands;
mod daemon;
mod help;
mod http;
mod limits;
mod nexo;
mod nexo_agents;
mod other_users;
mod sessions;
mod setup;
mod state;
mod steps;
mod wire;

use serde_json::Value;

use crate::harness::{Home, Ran, Request, Response, Site};

const OWN_HOST: [&str; 2] = ["--allow-host", "127.0.0.1,localhost"];
const FORM: &str = "<title>Form</title><form method=post action=/save><input aria-label=Name name=name value=Ada>\
    <button>Save</button></form><button onclick=\"say('counted'); out.value++\">Count</button><output id=out>0</output>";

/// Its page shows the cookie that it was sent, then sets one that holds its query.
fn cookie_site() -> Site {
    let site = Site::at("127.0.0.1");
    site.route("/", |request| {
        let page = Response::new(200, "text/html", format!("<button>had {}</button>", cookie_of(request)));
        let page = page.header("cache-control", "no-store");
        if request.query.is_empty() {
            page
        } else {
            page.header("set-cookie", &format!("by={}; Max-Age=3600", request.query))
        }
    });
    site
}

fn cookie_of(request: &Request) -> &str {
    request.headers.get("cookie").map_or("none", |cookie| cookie.to_str().unwrap())
}

/// Each of twenty clients came to `/?N` with no cookie, and then to `/echo?N` with its own.
#[track_caller]
fn assert_kept_apart(site: &Site) {
    let requests = site.requests();
    for number in (0..20).map(|number| number.to_string()) {
        let own = requests.iter().filter(|request| request.query == number);
        let seen: Vec<_> = own.map(|request| format!("{} {}", request.path, cookie_of(request))).collect();
        assert_eq!(seen, ["/ none".to_owned(), format!("/echo by={number}")]);
    }
}

/// Runs `client` twenty times at once, with its number.
fn twenty(client: impl Fn(usize) + Sync) {
    std::thread::scope(|scope| {
        (0..20).for_each(|number| {
            drop(scope.spawn({
                let client = &client;
                move || client(number)
            }))
        })
    });
}

#[track_caller]
fn assert_has(text: &Value, part: &str) {
    let text = text.as_str().map_or_else(|| text.to_string(), Into::into);
    assert!(text.contains(part), "no {part:?} in {text}");
}

#[track_caller]
fn assert_valid(schema: &Value, json: &Value) {
    let validator = jsonschema::validator_for(schema).unwrap();
    let faults: Vec<_> =
        validator.iter_errors(json).map(|fault| format!("{}: {fault:.200}", fault.instance_path())).collect();
    assert!(faults.is_empty(), "{faults:?}");
}

fn sessions_in(home: &Home) -> Vec<(String, String)> {
    let field = |record: &Value, key: &str| record[key].as_str().unwrap().to_owned();
    let listed = home.run(&["session", "list"]).ok().json();
    listed.as_array().unwrap().iter().map(|record| (field(record, "id"), field(record, "status"))).collect()
}

fn lightest_browser() -> String {
    let search = "command -v \"$WEND_CHROME\" || command -v chromium-headless-shell || command -v chromium || command -v google-chrome";
    Ran::of(std::process::Command::new("bash").args(["-c", search])).ok().stdout.trim().into()
}

fn signal(name: &str, pid: impl ToString) {
    assert!(std::process::Command::new("kill").args([name, &pid.to_string()]).status().unwrap().success());
}
