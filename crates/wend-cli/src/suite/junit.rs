//! A suite's results as JUnit XML, in the dialect that CI servers share.

use std::fmt::Write;
use std::time::Duration;

use wend_session::text::{inert, without_passwords};

use super::{Counts, Status, Test};

/// Text as XML. The characters that XML cannot hold in any form become escapes such as `\u001b`.
fn escaped(text: &str, is_attribute: bool) -> String {
    let mut xml = String::new();
    for c in inert(&without_passwords(text)).chars() {
        let _ = match c {
            '&' => xml.write_str("&amp;"),
            '<' => xml.write_str("&lt;"),
            '>' => xml.write_str("&gt;"),
            '"' if is_attribute => xml.write_str("&quot;"),
            // A parser would turn these into spaces, or drop them.
            '\n' | '\t' | '\r' if is_attribute || c == '\r' => write!(xml, "&#{};", u32::from(c)),
            '\u{fffe}' | '\u{ffff}' => write!(xml, "\\u{:04x}", u32::from(c)),
            c => xml.write_char(c),
        };
    }
    xml
}

fn start_tag(name: &str, attributes: &[(&str, &str)]) -> String {
    let attributes = attributes.iter().map(|(name, value)| format!(" {name}=\"{}\"", escaped(value, true)));
    format!("<{name}{}>", attributes.collect::<String>())
}

fn element(name: &str, attributes: &[(&str, &str)], text: &str) -> String {
    format!("      {}{}</{name}>\n", start_tag(name, attributes), escaped(text, false))
}

fn test_case(test: &Test) -> String {
    let file = test.file.to_string_lossy().replace('\\', "/");
    let (folder, name) =
        file.rsplit_once('/').filter(|(folder, _)| *folder != ".").unwrap_or(("wend", file.trim_start_matches("./")));
    let (class, time) = (folder.trim_start_matches(['/', '.']).replace('/', "."), seconds(test.duration));
    let tag = start_tag("testcase", &[("classname", &class), ("name", name), ("file", &file), ("time", &time)]);
    let verdict = match &test.status {
        Status::Passed => String::new(),
        Status::Skipped(why) => element("skipped", &[("message", why)], ""),
        Status::Failed(error) | Status::Broken(error) => {
            let name = if matches!(test.status, Status::Failed(_)) { "failure" } else { "error" };
            element(name, &[("message", error.message().lines().next().unwrap_or_default())], &error.to_string())
        }
    };
    format!("    {tag}\n{verdict}{}    </testcase>\n", element("system-out", &[], &test.log.join("\n")))
}

fn seconds(duration: Duration) -> String {
    format!("{:.3}", duration.as_secs_f64())
}

pub fn document(tests: &[Test], duration: Duration) -> String {
    let Counts { failed, broken, skipped, .. } = Counts::of(tests);
    let [all, failed, broken, skipped] = [tests.len(), failed, broken, skipped].map(|count| count.to_string());
    let time = seconds(duration);
    let totals = [
        ("name", "wend"),
        ("tests", &all),
        ("failures", &failed),
        ("errors", &broken),
        ("time", &time),
        ("skipped", &skipped),
    ];
    // The schema has no count of skipped tests on the outer element.
    let (outer, inner) = (start_tag("testsuites", &totals[..5]), start_tag("testsuite", &totals));
    let cases: String = tests.iter().map(test_case).collect();
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{outer}\n  {inner}\n{cases}  </testsuite>\n</testsuites>\n")
}
