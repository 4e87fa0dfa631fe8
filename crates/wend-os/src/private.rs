//! Making files for their owner alone, whatever the umask. An existing file keeps its permissions.

use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::file::create_private;
pub use crate::system::file::{options, temporary_folder};

/// Like [`File::create`].
pub fn create(path: &Path) -> io::Result<File> {
    options().write(true).create(true).truncate(true).open(path)
}

/// Like [`File::create_new`].
pub fn create_new(path: &Path) -> io::Result<File> {
    options().write(true).create_new(true).open(path)
}

/// Replaces a file atomically: readers see the old file or the new one, never a part. Missing folders are made.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace(path, path.metadata().ok().map(|old| old.permissions()), |file| file.write_all(bytes))
}

/// Replaces a file atomically with what `fill` writes. The new file is private even if the old one was not.
pub fn write_confidential(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    replace(path, None, fill)
}

/// A file that is to get its real name once it is whole.
pub fn draft(folder: &Path) -> io::Result<NamedTempFile> {
    create_private(folder).and_then(|()| NamedTempFile::new_in(folder))
}

fn replace(path: &Path, kept: Option<Permissions>, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let mut file = draft(path.parent().unwrap_or(Path::new(".")))?;
    fill(file.as_file_mut())?;
    kept.map_or(Ok(()), |kept| file.as_file().set_permissions(kept))?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(io::Error::from)
}
