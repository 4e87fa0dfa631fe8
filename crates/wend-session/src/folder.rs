//! Resolving paths, and reading and writing users' files.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Component, Path, PathBuf};

use serde_json::Value;
use wend_core::flow::MAX_BYTES;
use wend_os::file::canonical;
use wend_os::private;

use crate::error::{Error, ErrorKind, Result};

/// An absolute path with its symbolic links and `..` resolved, as far as it exists.
pub fn resolved(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in std::path::absolute(path).unwrap_or_else(|_| path.into()).components() {
        match component {
            Component::ParentDir => drop(result.pop()),
            // Alone, C: means the working folder on that drive.
            Component::Prefix(_) => {
                result.push(component);
                continue;
            }
            component => result.push(component),
        }
        result = canonical(&result).unwrap_or(result);
    }
    result
}

/// Where a path that a user wrote leads from `base`. A backslash is a separator, as on Windows.
pub fn written_path(base: &Path, written: &str) -> PathBuf {
    resolved(&base.join(written.replace('\\', "/")))
}

/// Reads a file as UTF-8, or in the encoding that its byte order mark names.
pub fn read_text(path: &Path) -> Result<String> {
    read_text_within(path, MAX_BYTES)
}

pub fn read_text_within(path: &Path, limit: usize) -> Result<String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes));
    read.map_err(|error| unreadable(path, &error))?;
    if bytes.len() > limit {
        return Err(Error::input(format!("{} is larger than {} MB. Split it", path.display(), limit >> 20)));
    }
    let (text, _, damaged) = encoding_rs::UTF_8.decode(&bytes);
    if damaged || text.contains('\0') {
        let line = text.lines().position(|line| line.contains(['\u{fffd}', '\0'])).unwrap_or_default() + 1;
        return Err(Error::input(format!(
            "{}:{line}: this is not UTF-8 text. Save the file again with the encoding UTF-8",
            path.display()
        )));
    }
    Ok(text.into_owned())
}

pub(crate) fn unreadable(path: &Path, error: &std::io::Error) -> Error {
    Error::io("read", path, error).with_kind(ErrorKind::Input)
}

/// Writes a file so that readers see the old or the new content, never a part. A replaced file keeps its permissions.
/// Only its owner can read a new file.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    private::write(path, bytes).map_err(|error| Error::io("write", path, &error))
}

/// Writes JSON atomically. Only its owner can read the file afterwards, whatever it allowed before.
pub fn write_privately(path: &Path, json: &Value) -> Result<()> {
    private::write_confidential(path, |file| file.write_all(format!("{json:#}\n").as_bytes()))
        .map_err(|error| Error::io("write", path, &error))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_link_cannot_hide_where_a_new_file_would_go() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        std::fs::create_dir_all(root.join("outside/deep")).unwrap();
        std::os::unix::fs::symlink(root.join("outside/deep"), root.join("link")).unwrap();
        assert_eq!(resolved(&root.join("missing/../link/../new.png")), root.join("outside/new.png"));
    }
}
