//! The names of the protocol in wend's source, held against the browser's own description of it.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use regex::Regex;

use super::attached::{Remote, ask};
use super::{files_in, full_browser};
use crate::harness::repository;

/// Deprecated names that wend still uses, each with the reason.
const EXCEPTED: &[(&str, &str)] = &[
    ("Network.emulateNetworkConditions", "only the newest browsers have its replacement"),
    ("Security.certificateError", ONE_HOST),
    ("Security.handleCertificateError", ONE_HOST),
    ("Security.setOverrideCertificateErrors", ONE_HOST),
];
const ONE_HOST: &str = "its replacement accepts the certificates of all hosts or of none";

/// These files match events by the part of the name after the dot.
const BARE_EVENTS: [(&str, &[&str]); 4] = [
    ("state/pages.rs", &["Page", "Runtime"]),
    ("state/network.rs", &["Network"]),
    ("state/writes/sockets.rs", &["Network"]),
    ("har.rs", &["Network"]),
];

fn source_under(path: &Path) -> String {
    if path.is_dir() {
        return files_in(path).iter().map(|file| source_under(file)).collect();
    }
    std::fs::read_to_string(path).unwrap().split("#[cfg(test)]").next().unwrap().into()
}

#[test]
fn every_method_and_event_exists_and_is_not_deprecated() {
    let protocol = ask(Remote::of(&full_browser()).port, "GET /json/protocol");
    let mut is_deprecated = HashMap::new();
    for domain in protocol["domains"].as_array().unwrap() {
        for member in ["commands", "events"].iter().filter_map(|kind| domain[kind].as_array()).flatten() {
            let name = format!("{}.{}", domain["domain"].as_str().unwrap(), member["name"].as_str().unwrap());
            is_deprecated.insert(name, domain["deprecated"] == true || member["deprecated"] == true);
        }
    }

    let root = repository().join("crates/wend-browser/src");
    let (whole, source) = (Regex::new(r#""([A-Z][A-Za-z]+)\.([a-z][A-Za-z]+)""#).unwrap(), source_under(&root));
    let split = Regex::new(r#"Some\(\("([A-Z]\w+)", "(\w+)"\)\)"#).unwrap();
    let found = whole.captures_iter(&source).chain(split.captures_iter(&source));
    let mut used: BTreeSet<_> = found.map(|name| format!("{}.{}", &name[1], &name[2])).collect();
    // This one is a prefix of several events.
    used.retain(|name| name != "Page.frame");
    let arm = Regex::new(r#"(?m)^\s+("[a-z]+[A-Z]\w+"(?: \| "\w+")*)(?: if .*| =>.*)?$"#).unwrap();
    for (file, domains) in BARE_EVENTS {
        let source = source_under(&root.join(file));
        for event in arm.captures_iter(&source).flat_map(|arm| arm.get(1).unwrap().as_str().split(" | ")) {
            let mut names = domains.iter().map(|domain| format!("{domain}.{}", event.trim_matches('"')));
            used.insert(names.clone().find(|name| is_deprecated.contains_key(name)).or(names.next()).unwrap());
        }
    }

    let samples =
        ["Browser.setPermission", "Page.enable", "Page.windowOpen", "Input.dragIntercepted", "Network.webSocketClosed"];
    assert!(samples.iter().all(|name| used.contains(*name)), "the source was not understood: {used:?}");
    let unknown: Vec<_> = used.iter().filter(|name| !is_deprecated.contains_key(*name)).collect();
    assert!(unknown.is_empty(), "the browser does not know {unknown:?}");
    let deprecated: Vec<_> = used.iter().filter(|name| is_deprecated[*name]).collect();
    assert_eq!(deprecated, EXCEPTED.iter().map(|(name, _)| name).collect::<Vec<_>>());
}
