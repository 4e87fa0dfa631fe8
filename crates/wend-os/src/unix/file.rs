//! Permissions, locks and paths.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

/// Makes a folder and its parents, for their owner alone.
pub fn create_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Options that create a file for its owner alone.
pub fn options() -> OpenOptions {
    let mut options = File::options();
    options.mode(0o600);
    options
}

/// A builder for a temporary folder that is its owner's alone.
pub fn temporary_folder(prefix: &str) -> tempfile::Builder<'_, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(prefix).permissions(Permissions::from_mode(0o700));
    builder
}

/// Restricts a file that another program has made for wend to its owner.
pub fn make_private(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(0o600))
}

pub fn make_executable(file: &File) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(0o700))
}

pub fn is_own(metadata: &Metadata) -> bool {
    metadata.uid() == rustix::process::geteuid().as_raw()
}

/// The absolute path of something that exists, with its links resolved.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize()
}

/// Whether this name means a device in every folder.
pub fn is_device_name(_: &str) -> bool {
    false
}

/// Takes an advisory lock, which does not keep out readers.
pub fn try_lock(file: &File) -> Result<(), TryLockError> {
    file.try_lock()
}

pub fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(bytes, offset)
}

/// Makes the names in a folder outlast a power cut.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}

/// Deletes a folder in which files may be open. It is renamed first, so that nobody finds half of it.
pub fn remove_folder(folder: &Path) -> io::Result<()> {
    let bin = temporary_folder(".gone-").tempdir_in(folder.with_file_name(""))?;
    fs::rename(folder, bin.path().join("folder"))
}
