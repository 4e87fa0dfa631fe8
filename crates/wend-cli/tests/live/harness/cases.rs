//! Cases that are data. A test's cases share its browser, and `scripts/test TEST/CASE` runs one of them alone.

use std::fs::File;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs every case, or the one that `TEST_CASE` names, and then fails if any has. No case may rely on another.
pub fn each<T>(cases: impl IntoIterator<Item = (impl AsRef<str>, T)>, mut run: impl FnMut(T)) {
    let test = std::thread::current().name().unwrap().to_owned();
    let wanted = std::env::var("TEST_CASE").ok();
    let mut failed = String::new();
    for (title, case) in cases {
        let slug = slug(title.as_ref());
        let name = format!("{test}/{slug}");
        if wanted.as_ref().is_some_and(|wanted| *wanted != slug) {
            record("skipped", &name);
        } else if catch_unwind(AssertUnwindSafe(|| run(case))).is_ok() {
            record("ok", &name);
        } else {
            record("FAILED", &name);
            failed += &format!("\n  scripts/test {name}");
        }
    }
    assert!(failed.is_empty(), "these cases failed:{failed}");
}

/// The title as a word that needs no quotes in a shell.
fn slug(title: &str) -> String {
    let title = title.to_lowercase().replace('\'', "");
    let words: Vec<_> = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join("-")
}

/// `scripts/test` reads `CASE_LOG` to learn whether a name matched. `scripts/safety` counts the lines in `SAFETY_LOG`.
fn record(outcome: &str, name: &str) {
    let line = format!("case {outcome}: {name}\n");
    print!("{line}");
    let safety_log = std::env::var_os("SAFETY_LOG").filter(|_| name.starts_with("safety::"));
    for log in [std::env::var_os("CASE_LOG"), safety_log].into_iter().flatten() {
        File::options().append(true).create(true).open(log).unwrap().write_all(line.as_bytes()).unwrap();
    }
}
