//! What wend does differently on Unix and on Windows. Both halves have the same items, so that no other crate needs a
//! `cfg` for a system call.

pub mod compare;
mod endpoints;
pub mod isolate;
mod peer;
pub mod private;
pub mod shell;
#[cfg(unix)]
#[path = "unix/mod.rs"]
mod system;
#[cfg(windows)]
#[path = "windows/mod.rs"]
mod system;

use std::path::PathBuf;

pub use peer::Peers;
pub use system::{file, process, socket};

const OUT_OF_MEMORY_STATUS: i32 = 71;

pub type Reader = Box<dyn tokio::io::AsyncRead + Send + Unpin>;
pub type Writer = Box<dyn tokio::io::AsyncWrite + Send + Unpin>;

/// A browser that has just been started, and the two pipes of `--remote-debugging-pipe`.
pub struct Piped {
    pub child: tokio::process::Child,
    pub family: process::ProcessGroup,
    pub from_child: Reader,
    pub to_child: Writer,
}

/// Expands a leading `~` to the user's home, for a path that no shell has expanded.
pub fn from_home(written: &str) -> PathBuf {
    let rest = written.strip_prefix('~').and_then(|rest| rest.strip_prefix(std::path::is_separator));
    rest.zip(std::env::home_dir()).map_or_else(|| written.into(), |(rest, home)| home.join(rest))
}
