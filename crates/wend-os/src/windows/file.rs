//! Permissions, locks and paths. A new file has the access list of its folder, which in a user's profile admits that
//! user and the administrators.

use std::fs::{self, File, Metadata, OpenOptions, TryLockError};
use std::io;
use std::os::windows::fs::FileExt;
use std::os::windows::io::AsRawHandle;
use std::path::{Component, Path, PathBuf};

use windows_sys::Win32::Foundation::ERROR_LOCK_VIOLATION;
use windows_sys::Win32::Storage::FileSystem::LockFile;

pub fn create_private(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)
}

pub fn options() -> OpenOptions {
    File::options()
}

pub fn temporary_folder(prefix: &str) -> tempfile::Builder<'_, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(prefix);
    builder
}

pub fn make_private(_: &Path) -> io::Result<()> {
    Ok(())
}

/// A file's name says whether it is a program.
pub fn make_executable(_: &File) -> io::Result<()> {
    Ok(())
}

/// Always true: this is asked only of the temporary folder, and each user has their own.
pub fn is_own(_: &Metadata) -> bool {
    true
}

/// The absolute path without `\\?\`, which Chromium does not take. A path on another machine is not looked at, since
/// Windows would sign in there as the user before the policy has decided.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    use std::path::Prefix::{Disk, VerbatimDisk};
    let path = std::path::absolute(path)?;
    match path.components().next() {
        Some(Component::Prefix(prefix)) if matches!(prefix.kind(), Disk(_) | VerbatimDisk(_)) => {
            dunce::canonicalize(&path)
        }
        _ => Ok(path),
    }
}

pub fn is_device_name(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    matches!(stem.as_str(), "CON" | "PRN" | "AUX" | "NUL" | "CONIN$" | "CONOUT$")
        || port.is_some_and(|port| port.chars().count() == 1 && port.chars().all(char::is_numeric))
}

/// A lock keeps readers out of the bytes that it covers, so this one covers a byte that no file reaches.
#[allow(unsafe_code)]
pub fn try_lock(file: &File) -> Result<(), TryLockError> {
    // SAFETY: the handle is open for as long as `file` is borrowed.
    if unsafe { LockFile(file.as_raw_handle(), 0, 1 << 30, 1, 0) } != 0 {
        return Ok(());
    }
    let error = io::Error::last_os_error();
    let is_held = error.raw_os_error() == Some(ERROR_LOCK_VIOLATION.cast_signed());
    Err(if is_held { TryLockError::WouldBlock } else { TryLockError::Error(error) })
}

/// Unlike on Unix, this moves the file's position.
pub fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    if file.seek_read(bytes, offset)? == bytes.len() { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

/// A folder cannot be flushed. NTFS flushes its log of names with the file.
pub fn sync_folder(_: &Path) -> io::Result<()> {
    Ok(())
}

/// A folder in which a file is open cannot be renamed. Some file systems keep such a file's name until it is closed,
/// and the folder then stays, empty.
pub fn remove_folder(folder: &Path) -> io::Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty => Ok(()),
        removed => removed,
    }
}
