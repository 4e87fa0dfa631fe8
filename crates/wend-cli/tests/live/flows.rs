//! `wend run FILE.flow`, `wend check` and `wend demo`.

use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Home, Ran, Response, Site, repository, require};

#[test]
fn the_demo_prints_the_table_that_the_readme_shows() {
    let table = Home::new().run(&["demo"]).ok().stdout;
    assert_eq!(table.lines().count(), 15);
    let readme = std::fs::read_to_string(repository().join("README.md")).unwrap();
    assert!(table.lines().take(3).all(|line| readme.contains(line)));
    assert!(readme.contains(&std::fs::read_to_string(repository().join("examples/orders.flow")).unwrap()));
}

#[test]
fn a_flow_searches_the_rust_documentation() {
    require("rust-docs");
    let sysroot = Ran::of(Command::new("rustc").args(["--print", "sysroot"])).ok().stdout;
    let docs = format!("docs={}/share/doc/rust/html/std/index.html", sysroot.trim());
    let flow = repository().join("examples/rust-docs.flow");
    let grant = format!("--available-file-path={}", sysroot.trim());
    let result = Home::new()
        .run(&["run", flow.to_str().unwrap(), "--set", &docs, &grant, "--json", "--timeout", "30"])
        .ok()
        .json();
    assert!(result["values"]["summary"].as_str().unwrap().starts_with("A double-ended queue"), "{result}");
}

#[test]
fn mistakes_are_refused_before_any_browser_starts() {
    let home = Home::new();
    let run = |flow: &str| home.flow(flow, &["--executable-path", "/no/browser"]);
    run("open https://shop.test\nclik \"Save\"")
        .exits(2, "test.flow:2:1: unknown step \"clik\"")
        .exits(2, "Did you mean: click");
    run("fill \"A\" with \"{{who}}\"").exits(2, "test.flow:1:16: {{who}} has no value");
    run("open missing.html").exits(2, "test.flow:1: there is no file");
    run("do \"something\"").exits(2, "OPENAI_API_KEY");
    run("back").exits(2, "there is no browser at /no/browser");
    home.run(&["run", "missing.flow"]).exits(2, "could not read missing.flow");
    home.run(&["run", "test.flow", "--allow", "shceme"]).exits(2, "Did you mean scheme?");
    home.write("latin.flow", b"back\nclick \"Caf\xe9\"");
    home.run(&["check", "latin.flow"]).exits(2, "latin.flow:2: this is not UTF-8");
    home.write("good.flow", "open https://shop.test/{{id}}\nread \"Total\" as total");
    assert_eq!(home.run(&["check", "good.flow"]).ok().stdout, "good.flow: ok, 2 steps; needs --set id\n");
    assert_eq!(home.run(&["run", "latin.flow", "--json"]).exits(2, "").json()["ok"], false);
}

#[test]
fn a_flow_saved_on_windows_runs_like_a_clean_one() {
    let home = Home::new();
    home.write("my site/index.html", "<meta charset=utf-8><input aria-label=Café>");
    let text = "\u{feff}OPEN my site\\index.html\r\n\r\nFill “Café” with “crème”\r\nread “café” as it\r\n";
    home.write("utf8.flow", text);
    home.write("utf16.flow", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    for file in ["utf8.flow", "utf16.flow"] {
        assert_eq!(home.run(&["run", file]).ok().stdout, "crème\n");
    }
}

#[test]
fn the_result_and_the_trajectory_tell_what_happened() {
    let site = Site::serve(
        r#"<title>Till</title><input aria-label=Item id=item><input type=password aria-label=Key><p>Total: 12.50</p><a href=/list download>Export</a>
        <button onclick="confirm('Sure?') && (location = '/done?' + encodeURIComponent(item.value))">Order</button>"#,
    );
    site.page("/done", "Thanks").respond("/list", Response::new(200, "text/plain", "a list"));
    let flow = format!(
        r#"open {}/?for={{{{item}}}}
        if "Cookies": click "Reject"
        read "Total" as total
        fill "Item" with "{{{{item}}}} at {{{{total}}}}"
        fill "Key" with "hunter2"
        download "Export" as list
        screenshot "pictures/till.png"
        if "Total": write: click "Order"
        accept dialog
        expect url "/done"
        reload
        expect no "Total"
        read page as text"#,
        site.origin
    );
    let home = Home::new();
    let ran =
        home.flow(&flow, &["--set", "item=tea & \"cake\"", "--json", "--allow", "credential", "--out", "run"]).ok();
    let trajectory = home.path("run/trajectory.jsonl");
    let values = json!({ "total": "12.50", "list": home.path("run/downloads/list.txt"), "text": "Thanks" });
    let usage = json!({ "calls": 0, "input_tokens": null, "cached_tokens": null, "cache_write_tokens": null, "output_tokens": null, "reasoning_tokens": null });
    assert_eq!(
        ran.json(),
        json!({ "ok": true, "confirmed": null, "failure": null, "answer": null, "values": values, "steps": 12, "ending": null, "usage": usage, "cost": null, "repair": null, "trajectory": trajectory, "error": null })
    );
    assert!(
        site.requests().iter().any(|request| request.path == "/done" && request.query == "tea & \"cake\" at 12.50")
    );
    assert!(home.path("pictures/till.png").exists());

    let lines = home.lines_of("run/trajectory.jsonl");
    assert!(!format!("{}{}", json!(lines), ran.stderr).contains("hunter2"));
    let declared = lines.iter().find(|line| line["write"] == true).unwrap();
    assert_eq!((&declared["line"], &declared["routes"][0]["route"]), (&json!(8), &json!("tree")));
    assert_eq!(lines.last().unwrap()["ok"], true);
}

#[test]
fn what_a_trajectory_of_version_1_holds_is_still_written() {
    let (site, home) = (Site::serve("<button>Go</button>"), Home::new());
    home.flow(&format!("open {}\nclick \"Go\"\nclick \"Stop\"", site.origin), &["--out", "run", "--timeout", "0"])
        .exits(1, "nothing matches");
    let sample =
        std::fs::read_to_string(repository().join("crates/wend-cli/tests/formats/trajectory-1.jsonl")).unwrap();
    let lines = home.lines_of("run/trajectory.jsonl");
    assert_eq!(lines.len(), sample.lines().count());
    for (old, new) in sample.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).zip(lines) {
        for (key, value) in old.as_object().unwrap() {
            assert_eq!(std::mem::discriminant(value), std::mem::discriminant(&new[key]), "{key} in {new}");
        }
        assert_eq!((&old["type"], &old["version"], &old["outcome"]), (&new["type"], &new["version"], &new["outcome"]));
    }
}

#[test]
fn a_failure_shows_the_page_keeps_a_screenshot_and_prints_no_half_result() {
    let (site, home) = (Site::serve("<p>Total: 3</p><p>Card declined</p>"), Home::new());
    let flow = format!("open {}\nread \"Total\" as total\nexpect \"Paid\"", site.origin);
    for _ in 0..2 {
        let ran = home
            .flow(&flow, &["--timeout", "0.2", "--out", "run"])
            .exits(1, "test.flow:3: \"Paid\" did not appear")
            .exits(1, "Card declined");
        assert_eq!(ran.stdout, "");
    }
    let earlier = home.lines_of("run/trajectory.1.jsonl");
    assert!(home.path("run").join(earlier[4]["screenshot"].as_str().unwrap()).exists());
}

#[test]
fn a_flow_that_ends_on_an_open_question_is_not_done() {
    let site = Site::serve("<button onclick=\"confirm('Delete it?')\">Delete</button>");
    Home::new().flow(&format!("open {}\nclick \"Delete\"", site.origin), &[]).exits(1, "unanswered");
}

#[test]
fn collecting_follows_links_and_load_more_and_fails_on_a_broken_page() {
    let site = Site::serve(
        r#"<table id=t><tr><th>N<tr><td>1</table><button onclick="t.insertRow().insertCell().append(t.rows.length - 1); this.hidden = t.rows.length > 3">More</button>"#,
    );
    site.route("/list", |request| {
        let page: u32 = request.query.parse().unwrap();
        let next = if page == 3 { "<span>Next</span>".into() } else { format!("<a href='?{}'>Next</a>", page + 1) };
        let head = "<thead><tr><th rowspan=2><input type=checkbox><th rowspan=2>Name<th colspan=2>Size<tr><th>W<th>H</thead>";
        let html = format!("<table><tr><th>Other<tr><td>x</table><h2>Parts</h2><table>{head}<tr><td><td>=P{page},;=A1<td>-{page}<td>2<tfoot><tr><td><td>Sum</table>{next}");
        if page > 8 { Response::new(500, "text/html", "Down") } else { Response::html(&html) }
    });
    let home = Home::new();
    let collect = |path: &str, step: &str| home.flow(&format!("open {}\ncollect table {step}", site.url(path)), &[]);
    assert_eq!(collect("/", "as rows following \"More\"").ok().stdout, "N\n1\n2\n3\n");
    let expected = "Name,Size W,Size H\n\"'=P1,;'=A1\",-1,2\n\"'=P2,;'=A1\",-2,2\n\"'=P3,;'=A1\",-3,2\n";
    assert_eq!(collect("/list?1", "\"Parts\" as rows following \"Next\"").ok().stdout, expected);
    collect("/list?1", "as rows").exits(1, "several tables");
    collect("/list?8", "\"Name\" as rows following \"Next\"").exits(1, "HTTP 500, so the table is not complete");
}

#[test]
fn the_manual_lists_every_setting() {
    let page = |name: &str| std::fs::read_to_string(repository().join("docs").join(name)).unwrap();
    let manual = page("settings.md") + &page("browser-options.md");
    for setting in wend_agent::Settings::declared().filter(|setting| !setting.help.is_empty()) {
        let value = match setting.value {
            Some(optional) if optional.starts_with('[') => optional.replacen('[', "[=", 1),
            value => value.map(|value| format!(" {value}")).unwrap_or_default(),
        };
        let row = format!("| `--{}{value}` | {} |", setting.name, setting.help);
        assert!(manual.contains(&row), "docs/settings.md lacks: {row}");
    }
}
