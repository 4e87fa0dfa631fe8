//! Every argument of every verb has its effect by every way in.
//!
//! Each way lists what it takes from the declarations. A call is made twice, and once more with another value for each
//! argument. The first two must agree and each other one must differ, so a new argument fails here until it has a case.

mod cases;
mod ways;

use std::path::{Path, PathBuf};

use regex::Regex;
use serde_json::Value;

use self::cases::{Case, PAGE, PAGED, Shows, TOOLS, case};
use crate::harness::{Home, Response, Site};

/// A declaration as one way in offers it.
struct Offered {
    /// The name of its case.
    case: String,
    arguments: Vec<String>,
}

trait Way {
    fn offered(&self) -> Vec<Offered>;
    /// Makes the calls in order, and returns the last one's reply.
    fn call(&mut self, calls: &[(&str, Value)]) -> Result<String, String>;
    /// The tabs that are open, with a mark on the current one.
    fn tabs(&mut self) -> String;
    /// Ends the session, so that the next call begins another.
    fn reset(&mut self);
}

struct Bench {
    site: Site,
    home: Home,
}

impl Bench {
    fn new() -> Self {
        let (site, home) = (Site::serve(PAGE), Home::new());
        site.page("/other", "<title>Other</title>Other")
            .page("/echo", "Echo")
            .page("/paged", PAGED)
            .page("/tools", TOOLS);
        site.page("/last", "<title>Last</title><table aria-label=Fruit><tr><th>Name<th>Price<tr><td>Plum<td>5</table>");
        site.respond("/event", Response::new(200, "text/plain", ""));
        site.respond("/lamp.svg", Response::new(200, "image/svg+xml", "<svg xmlns='http://www.w3.org/2000/svg'/>"));
        for name in ["/one.csv", "/two.csv"] {
            site.respond(name, Response::new(200, "text/csv", "a,b\n1,2\n"));
        }
        std::fs::create_dir(home.path("up")).unwrap();
        for name in ["up/a.txt", "up/b.txt"] {
            home.write(name, name);
        }
        Self { site, home }
    }

    fn settings(&self) -> Vec<(&'static str, String)> {
        vec![
            ("allow-host", "127.0.0.1".into()),
            ("available-file-path", self.home.path("up").display().to_string()),
            ("state-dir", self.home.path("state").display().to_string()),
            ("timeout", "1".into()),
        ]
    }

    fn filled(&self, arguments: &Value) -> Value {
        let home = self.home.path("up");
        let text = arguments.to_string().replace("SITE", &self.site.origin).replace("HOME/up", home.to_str().unwrap());
        serde_json::from_str(&text).unwrap()
    }

    /// Makes the call on a fresh page, and returns what shows of it.
    fn observe(&self, way: &mut dyn Way, name: &str, case: &Case, arguments: &Value) -> Result<String, String> {
        let needs_session = !case.before.is_empty() || matches!(case.shows, Shows::Files | Shows::Tabs);
        if needs_session {
            way.reset();
        }
        let old_files = files_under(&self.home.path("state/runs"));
        way.call(&[("open", serde_json::json!({ "url": self.site.url(case.page) }))]).unwrap();
        let first = self.site.requests().len();
        let calls = case.before.iter().cloned().chain([(name, arguments.clone())]);
        let reply = way.call(&calls.map(|(name, own)| (name, self.filled(&own))).collect::<Vec<_>>());
        let shown = match case.shows {
            Shows::Verdict => Ok(reply.unwrap_or_else(|failure| failure)),
            Shows::Reply => reply,
            Shows::Tabs => reply.map(|_| way.tabs()),
            Shows::Server => reply.map(|_| {
                let requests = self.site.requests().into_iter().skip(first).filter(|own| own.path != "/favicon.ico");
                let line = |own: crate::harness::Request| {
                    format!("{} {}?{} {} {:?}\n", own.method, own.path, own.query, own.body, own.headers.get("x-note"))
                };
                // Where the pointer came from depends on the call before.
                requests.map(line).filter(|line| name == "hover" || !line.contains("?over")).collect()
            }),
            Shows::Files => reply.map(|_| {
                let new = files_under(&self.home.path("state/runs"))
                    .into_iter()
                    .filter(|own| !old_files.contains(own) && !own.ends_with("trajectory.jsonl"));
                new.map(|path| format!("{} {}\n", path.file_name().unwrap().display(), content_of(&path))).collect()
            }),
        };
        if needs_session {
            way.reset();
        }
        let varying = Regex::new(r"@e\d+|(?i:tab) [0-9A-F]{4}\b|\b\d+ ms\b|run-[0-9a-f-]+").unwrap();
        shown.map(|text| varying.replace_all(&text, "").into_owned())
    }

    fn check(&self, way: &mut dyn Way) {
        let mut faults = Vec::new();
        for Offered { case: name, arguments: declared } in way.offered() {
            let mut untried = declared.clone();
            for (case, trial) in case(&name).iter().flat_map(|case| case.trials.iter().map(move |trial| (case, trial)))
            {
                let others = trial.others.as_object().unwrap().iter().filter(|(name, _)| declared.contains(name));
                let others: Vec<_> = others.collect();
                if others.is_empty() {
                    continue;
                }
                let usual = self.observe(way, &name, case, &trial.arguments);
                let again = self.observe(way, &name, case, &trial.arguments);
                if usual.is_err() || usual != again {
                    faults.push(format!("{name} fails or varies by itself: {usual:?}, then {again:?}"));
                }
                for (argument, value) in others {
                    untried.retain(|other| other != argument);
                    let mut arguments = trial.arguments.clone();
                    arguments[argument] = value.clone();
                    let other = self.observe(way, &name, case, &arguments);
                    if other == usual || other.is_err() != trial.fails {
                        faults.push(format!("{name} with {argument} = {value} gives {other:?}, and else {usual:?}"));
                    }
                }
            }
            faults.extend(untried.iter().map(|argument| format!("{name} has no case for {argument}")));
        }
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }
}

/// The files under a folder, in order.
fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect();
    files.sort();
    files
}

/// A PDF holds the time at which it was made, so its size stands for it.
fn content_of(path: &Path) -> String {
    let bytes = std::fs::read(path).unwrap();
    String::from_utf8(bytes).unwrap_or_else(|binary| format!("{} bytes", binary.as_bytes().len()))
}

#[test]
fn by_mcp() {
    let bench = Bench::new();
    bench.check(&mut ways::Mcp::new(&bench));
}

#[test]
fn by_the_shell() {
    let bench = Bench::new();
    let mut shell = ways::Shell(&bench);
    bench.check(&mut shell);
}

#[test]
fn by_nexo() {
    let bench = Bench::new();
    bench.check(&mut ways::Nexo::new(&bench));
}

#[test]
fn by_a_flow() {
    let bench = Bench::new();
    bench.check(&mut ways::FlowLines(ways::Mcp::new(&bench)));
}

#[test]
fn by_a_models_action() {
    let bench = Bench::new();
    bench.check(&mut ways::Actions::new(&bench));
}
