//! `wend eval`: suites of episodes that code scores, and the atlas of their failures. This crate is no part of the library.

mod atlas;
mod atlas_page;
mod episode;
mod harness;
mod miniwob;
mod plan;
mod puzzles;
mod summary;
mod tasks;

use std::io::Write;
use std::path::{Path, PathBuf};

pub use atlas::atlas;
pub use atlas_page::atlas_page;
pub use miniwob::MiniWob;
pub use puzzles::Puzzles;
use serde_json::Value;
pub use summary::Summary;
pub use tasks::{Route, Tasks};
use wend_session::error::{Error, Result};
use wend_session::folder::write_atomically;

/// What every suite takes.
pub struct EvalOptions {
    /// A registration that the run must agree with.
    pub prereg: Option<PathBuf>,
    /// Write such a file, and run nothing.
    pub register: Option<PathBuf>,
    /// The command line, for the record.
    pub arguments: Vec<String>,
    /// Prints a line of progress.
    pub say: fn(&str),
    /// Ends the run. The episode that it cuts off is not counted.
    pub stop: std::pin::Pin<Box<dyn Future<Output = ()>>>,
}

fn write_json(path: &Path, json: &Value) -> Result<()> {
    write_atomically(path, format!("{json:#}\n").as_bytes())
}

/// One write, so that the line is whole or absent.
fn append_line(path: &Path, json: &Value) -> Result<()> {
    let file = wend_os::private::options().create(true).append(true).open(path);
    file.and_then(|mut file| file.write_all(format!("{json}\n").as_bytes()))
        .map_err(|error| Error::io("write", path, &error))
}

fn sha256(bytes: &[u8]) -> String {
    ring::digest::digest(&ring::digest::SHA256, bytes).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The members of the object `base`, and then those of `more`.
fn merged(mut base: Value, more: &Value) -> Value {
    for (key, value) in more.as_object().into_iter().flatten() {
        base[key] = value.clone();
    }
    base
}

/// Any text as one part of a path.
fn file_name(text: &str) -> String {
    let plain = text.replace(|c: char| !c.is_alphanumeric() && !matches!(c, '-' | '_'), "_");
    plain[..plain.floor_char_boundary(100)].to_owned()
}
