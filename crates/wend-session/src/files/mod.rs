//! The agent's own folder of files. The disk is the only record of what is in it.

mod csv;
mod listing;
mod names;
mod read;
mod sources;
mod state;
mod write;

use std::fs;
use std::io::ErrorKind::{AlreadyExists, NotFound};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use wend_core::text::{Quoted, clip};

use self::listing::Previews;
use self::names::Kind;
pub use self::names::{numbered, pdf_name, unused};
pub use self::read::LongText;
use self::sources::Sources;
pub use self::state::SavedFiles;
pub use self::write::WriteOptions;
use crate::documents::{MAX_TEXT_BYTES, check_file_size};
use crate::error::{Error, Result};
use crate::folder::{resolved, write_atomically};
use crate::runs::{MANAGED as FOLDER, TODO};
use crate::shared_browser::SharedBrowser;

pub struct Files {
    /// The browser typesets PDFs.
    browser: SharedBrowser,
    base: PathBuf,
    folder: PathBuf,
    /// The number for the next `extracted_content_N.md`.
    extracted: AtomicU64,
    previews: Mutex<Previews>,
    sources: Mutex<Sources>,
}

/// A file's name, resolved to a path.
#[derive(Debug, Clone)]
pub struct ResolvedFile {
    path: PathBuf,
    name: String,
    corrected_from: Option<String>,
}

impl ResolvedFile {
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The name in the folder, or the absolute path as it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// A suffix for a result, which is empty unless the name had to be changed.
    pub fn correction(&self) -> String {
        let old = self.corrected_from.as_ref().map(|old| clip(&old.replace(char::is_control, " "), 200));
        old.map(|old| format!(" (auto-corrected from '{old}')")).unwrap_or_default()
    }

    /// The size of the file. A folder or a pipe is no file.
    fn existing(&self) -> Result<u64> {
        match self.path.metadata() {
            Ok(metadata) if metadata.is_file() => Ok(metadata.len()),
            Ok(_) => Err(Error::failed(format!("{} is not a file", self.name))),
            Err(error) if error.kind() == NotFound => {
                Err(Error::failed(format!("there is no file {}{}", Quoted(&self.name), self.correction())))
            }
            Err(error) => Err(Error::io("read", &self.path, &error)),
        }
    }

    fn bytes(&self) -> Result<Vec<u8>> {
        check_file_size(&self.name, self.existing()?)?;
        fs::read(&self.path).map_err(|error| Error::io("read", &self.path, &error))
    }
}

impl Files {
    /// Creates the folder and an empty `todo.md`, unless they exist. Nothing is deleted.
    pub fn open(browser: SharedBrowser, base: &Path) -> Result<Self> {
        let base = resolved(base);
        let folder = resolved(&base.join(FOLDER));
        wend_os::file::create_private(&folder).map_err(|error| Error::io("create", &folder, &error))?;
        if let Err(error) = wend_os::private::create_new(&folder.join(TODO))
            && error.kind() != AlreadyExists
        {
            return Err(Error::io("write in", &folder, &error));
        }
        Ok(Self { browser, base, folder, extracted: 0.into(), previews: Mutex::default(), sources: Mutex::default() })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Resolves a name to a path. Links are resolved too, since a link in the folder may lead out of it.
    pub fn resolve(&self, written: &str) -> Result<ResolvedFile> {
        let written = written.trim();
        let is_listed = !written.contains(['/', '\\']) && self.folder.join(written).is_file();
        let name =
            if is_listed || Path::new(written).is_absolute() { written.to_owned() } else { names::cleaned(written)? };
        let corrected_from = (name != written).then(|| written.to_owned());
        Ok(ResolvedFile { path: resolved(&self.folder.join(&name)), name, corrected_from })
    }

    /// The file for a name that needs no cleaning, since it comes from the folder itself or from wend.
    fn own(&self, name: &str) -> ResolvedFile {
        ResolvedFile { path: self.folder.join(name), name: name.into(), corrected_from: None }
    }

    /// The files, in order. Links and hidden files are left out.
    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let files = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
        let mut names: Vec<_> = files.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.retain(|name| !name.starts_with('.') && !name.contains(char::is_control));
        names.sort();
        names
    }

    /// Saves a long result as the next `extracted_content_N.md`, and returns that name.
    pub fn save_extracted(&self, text: &str) -> Result<String> {
        loop {
            let name = format!("extracted_content_{}.md", self.extracted.fetch_add(1, Relaxed));
            let path = self.folder.join(&name);
            if path.symlink_metadata().is_err() {
                return write_atomically(&path, text.as_bytes()).map(|()| name);
            }
        }
    }

    /// Deletes the folder with all that is in it.
    pub fn delete(&self) -> Result<()> {
        match fs::remove_dir_all(self.base.join(FOLDER)) {
            Err(error) if error.kind() != NotFound => Err(Error::io("delete", &self.folder, &error)),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests;
