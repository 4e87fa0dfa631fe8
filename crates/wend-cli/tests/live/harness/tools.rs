//! The tools that only some tests need. A test asks for a tool where it uses it, so there is no list to keep in step.

use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use super::repository;

/// Each program, and the name under which `scripts/setup` installs it.
const PROGRAMS: [(&str, &str); 5] =
    [("ffprobe", "ffmpeg"), ("nats-server", "nats"), ("node", "node"), ("openssl", "openssl"), ("Xvfb", "xvfb")];

/// Makes sure of a tool of `scripts/setup`. Under `scripts/test` a missing tool is installed. Under a bare `cargo test`
/// it fails the test, with the command that installs it.
#[track_caller]
pub fn require(tool: &'static str) {
    // The lock also keeps two package managers from running at once.
    static PRESENT: Mutex<Vec<&str>> = Mutex::new(Vec::new());
    let mut present = PRESENT.lock().unwrap_or_else(PoisonError::into_inner);
    if present.contains(&tool) {
        return;
    }
    let check = std::env::var_os("TEST_INSTALLS_TOOLS").is_none().then_some("--check");
    let status = Command::new(repository().join("scripts/setup")).args(check).arg(tool).status().unwrap();
    assert!(status.success(), "this test needs {tool}. Run: scripts/setup {tool}");
    present.push(tool);
}

/// A command for one of [`PROGRAMS`], which is [`require`]d first.
#[track_caller]
pub fn program(name: &str) -> Command {
    require(PROGRAMS.iter().find(|(program, _)| *program == name).expect("a name in PROGRAMS").1);
    Command::new(name)
}

#[test]
fn no_test_starts_an_optional_program_without_requiring_it() {
    fn check(folder: &Path) {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                check(&path);
            } else if path.extension() == Some("rs".as_ref()) {
                let source = std::fs::read_to_string(&path).unwrap();
                for (name, _) in PROGRAMS {
                    let bare = format!("Command::new({name:?})");
                    assert!(!source.contains(&bare), "{}: write program({name:?}), not {bare}", path.display());
                }
            }
        }
    }
    check(&repository().join("crates/wend-cli/tests/live"));
}
