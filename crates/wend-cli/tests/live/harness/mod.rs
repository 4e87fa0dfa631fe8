//! A site that records what it receives, and the two ways to run wend against it.

mod cases;
mod client;
mod site;
mod tools;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

pub use cases::each;
pub use client::{Client, Reply};
use serde_json::Value;
pub use site::{Request, Response, Site};
use tempfile::{NamedTempFile, TempDir};
pub use tools::{program, require};

/// Only a test that is failing anyway waits this long.
pub const GIVE_UP: Duration = Duration::from_secs(60);

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A folder that is wend's home, temporary and working directory.
pub struct Home {
    folder: TempDir,
    /// The standard error of each wend whose test does not read it. Tests list the folder, so this file is outside it.
    log: NamedTempFile,
}

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Home {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), log: NamedTempFile::new().unwrap() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    /// wend with none of the developer's settings or keys, and no DNS.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wend"));
        let kept = std::env::vars().filter(|(name, _)| {
            ["PATH", "WEND_CHROME", "WEND_LOG", "WEND_NO_CHROMIUM_SANDBOX"].contains(&name.as_str())
        });
        command.args(arguments).env_clear().envs(kept).env("HOME", self.path("")).env("TMPDIR", self.path(""));
        command.env("WEND_NO_DNS", "1").env("LANG", "C.UTF-8").current_dir(self.path("")).stdin(Stdio::null());
        command.stderr(File::options().append(true).open(self.log.path()).unwrap());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    pub fn flow(&self, text: &str, arguments: &[&str]) -> Ran {
        self.write("test.flow", text);
        self.run(&[&["run", "test.flow"], arguments].concat())
    }

    pub fn lines_of(&self, name: &str) -> Vec<Value> {
        std::fs::read_to_string(self.path(name))
            .unwrap()
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        let log = std::fs::read(self.log.path()).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        if !std::thread::panicking() {
            assert_no_panic(&log);
        } else if !log.is_empty() {
            eprintln!("wend's standard error:\n{log}");
        }
    }
}

/// A task of wend's can panic while the process goes on, so an exit status does not show it.
#[track_caller]
fn assert_no_panic(stderr: &str) {
    assert!(!stderr.contains(" panicked at "), "wend panicked:\n{stderr}");
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.stderr(Stdio::piped()).output().unwrap();
        assert_no_panic(&String::from_utf8_lossy(&output.stderr));
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0, "")
    }

    #[track_caller]
    pub fn exits(self, status: i32, says: &str) -> Self {
        assert!(
            self.status == status && self.stderr.contains(says),
            "wanted {status} and {says:?}, got {}:\n{}{}",
            self.status,
            self.stdout,
            self.stderr
        );
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}
