//! Finding the flows that paths on the command line stand for.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use wend_agent::Error;
use wend_session::folder::resolved;

/// Each file that is named, and the `.flow` files under each folder, once and in the order of their names. Inside a
/// folder, what is hidden or fails `is_wanted` by its name is left out, and so is a link to another folder.
pub fn under(paths: &[PathBuf], is_wanted: fn(&str) -> bool) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for path in paths {
        let before = files.len();
        if path.is_dir() {
            walk(path, is_wanted, &mut files)?;
        } else {
            files.push(path.clone());
        }
        if files.len() == before {
            return Err(Error::input(format!("there is no file that ends in .flow under {}", path.display())));
        }
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(resolved(file)));
    Ok(files)
}

fn walk(folder: &Path, is_wanted: fn(&str) -> bool, files: &mut Vec<PathBuf>) -> Result<(), Error> {
    let entries = folder.read_dir().and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut entries = entries.map_err(|error| Error::io("read", folder, &error))?;
    entries.sort_by_key(std::fs::DirEntry::file_name);
    for entry in entries {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        // JavaScript's type checker Flow leaves files with the same ending in node_modules.
        if name.starts_with('.') || name == "node_modules" || !is_wanted(&name) {
            continue;
        }
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            walk(&entry.path(), is_wanted, files)?;
        } else if name.ends_with(".flow") {
            files.push(entry.path());
        }
    }
    Ok(())
}
