//! The manual's examples are run as they stand, with a local shop for each site and a scripted model.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use crate::goals::script::{acting, done, index, model, section};
use crate::harness::{Home, Ran, Response, Site, repository};

const SHOP: &str =
    "<title>Shop</title><a href=/>Home</a><form><input name=q aria-label=Search><button>Search</button></form>
    <table><tr><td>1043<td><a href=/order>Details</a></table><p>The blue lamp costs $24. Shipped
    <form method=post action=/add><input name=ref aria-label=Ref><button>Add</button></form>";
const ORDER: &str = "<select aria-label=Status><option>New<option>Shipped</select><p>Total: 48.00</p>
    <button onclick=\"out.value = 'Order updated'\">Save</button><output id=out></output>";
/// A command that has one of these needs a window, a server or a data set. Only its arguments are checked here, and
/// other tests give it what it needs.
const NEEDS_MORE: [&str; 11] = [
    "--headed",
    "--cdp-url",
    "--queue",
    "--verify",
    "--provider",
    "ANTHROPIC_API_KEY",
    "wend daemon",
    "wend mcp",
    "eval miniwob",
    "eval puzzles",
    "--record-video-dir",
];

fn pages() -> Vec<PathBuf> {
    let files = ["", "docs"].into_iter().flat_map(|folder| repository().join(folder).read_dir().unwrap());
    let mut pages: Vec<_> =
        files.map(|entry| entry.unwrap().path()).filter(|path| path.extension() == Some("md".as_ref())).collect();
    pages.sort();
    pages
}

/// The text outside the page's fences, and each fence's language and content.
fn parts(page: &Path) -> (String, Vec<(String, String)>) {
    let text = std::fs::read_to_string(page).unwrap();
    let fence = |part: &str| part.split_once('\n').map(|(kind, body)| (kind.into(), format!("{body}\n"))).unwrap();
    (text.split("\n```").step_by(2).collect(), text.split("\n```").skip(1).step_by(2).map(fence).collect())
}

fn fence_of(page: &str, beginning: &str) -> String {
    parts(&repository().join(page)).1.into_iter().find(|(_, body)| body.starts_with(beginning)).unwrap().1
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| -> String {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.chars().filter(|c| c.is_alphanumeric() || "-_".contains(*c)).collect()
    };
    for page in pages() {
        let prose = parts(&page).0;
        let links = prose.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let file = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || parts(&file).0.lines().any(|line| line.starts_with('#') && anchor(line) == heading);
            assert!(file.exists() && (heading.is_empty() || has_heading()), "{}: {link}", page.display());
        }
    }
}

#[test]
fn each_command_succeeds() {
    let (site, home) = (Site::serve(SHOP), Home::new());
    site.page("/orders", SHOP).page("/order", ORDER).respond("/add", Response::html("<p>Order saved"));
    let model = model(|_, prompt| {
        if !prompt.contains("A-17") || section(prompt, "browser_state").contains("Order saved") {
            return done("$24", true);
        }
        let typing = json!({ "input": { "index": index(prompt, "Ref"), "text": "A-17" } });
        acting(json!([typing, { "click": { "index": index(prompt, "Add") } }]))
    });
    let local = |text: &str| {
        let text = text.replace("@shop.example", "@127.0.0.1").replace("https://shop.example", &site.origin);
        let address = site.origin.trim_start_matches("http://");
        let text = text.replace("shop.example", &site.origin).replace("localhost:3000", address);
        text.replace("--allow …", "--allow robots").replace("=… ", "=placeholder ")
    };
    let opening = format!("open {}\n", site.origin);
    ["orders.flow", "login.flow", "sign-in.flow"].iter().for_each(|name| drop(home.write(name, &opening)));
    home.write("add-order.flow", opening + "fill \"Ref\" with \"{{ref}}\"\nclick \"Add\"\nexpect \"Order saved\"");
    home.write("ship.flow", local(&fence_of("docs/flows.md", "# Marks")));
    home.write("suite.jsonl", local(&fence_of("docs/evaluation.md", "{\"id\"")));
    home.write("orders.xlsx", "ref,customer\nA-18,Ida\n");
    home.write("profile.json", "{}");
    home.run(&["run", "orders.flow", "--out", "RUN"]).ok();

    let wend = home.command(&[]);
    let environment = || wend.get_envs().filter_map(|(name, value)| Some((name, value?)));
    let mut ran = 0;
    for (_, commands) in pages().iter().flat_map(|page| parts(page).1).filter(|(kind, _)| kind == "sh") {
        let _ = std::fs::remove_dir_all(home.path("monday"));
        for line in commands.replace("\\\n", "").lines() {
            let line = line.split("  #").next().unwrap().trim_end_matches([' ', '&']);
            if line.split(' ').find(|word| !word.contains('=')) != Some("wend") {
                continue;
            }
            let is_run = !NEEDS_MORE.iter().any(|words| line.contains(words));
            let script = format!("wend() {{ \"$0\" \"$@\"; }}; {}{}", local(line), if is_run { "" } else { " --help" });
            let mut shell = Command::new("bash");
            shell.args(["-c", &script]).arg(wend.get_program()).current_dir(home.path(""));
            shell.env_clear().envs(environment()).env("OPENAI_API_KEY", "key").env("OPENAI_BASE_URL", model.url("/v1"));
            // The shop stands for a public site.
            shell.env("WEND_ALLOW", "private-network@127.0.0.1");
            let Ran { status, stderr, .. } = Ran::of(shell.env("OPENAI_MODEL", "scripted"));
            assert_eq!(status, 0, "{line}\n{stderr}");
            ran += usize::from(is_run);
        }
    }
    assert!(ran >= 25, "only {ran} were run");
    let orders = site.requests().into_iter().filter(|request| request.method == "POST").map(|request| request.body);
    assert_eq!(orders.collect::<Vec<_>>(), ["ref=A-17", "ref=A-18", "ref=A-18", "ref=A-17", "ref=A-18"]);
}

#[test]
fn each_json_example_is_json() {
    for (_, text) in pages().iter().flat_map(|page| parts(page).1).filter(|(kind, _)| kind == "json") {
        let values: Result<Vec<serde_json::Value>, _> = serde_json::Deserializer::from_str(&text).into_iter().collect();
        assert!(values.is_ok(), "{text}");
    }
}
