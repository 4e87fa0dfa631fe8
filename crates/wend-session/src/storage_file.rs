//! The file of `--storage-state-path`, which any number of sessions and processes may share.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::time::Duration;

use serde_json::json;
use tokio::time::{Instant, sleep};
use wend_browser::{Context, StorageState};

use crate::error::{Error, Result};
use crate::folder::{read_text_within, resolved, write_privately};

const MAX_BYTES: usize = 64 << 20;
const LOCK_TIMEOUT: Duration = Duration::from_secs(30);
const LOCK_BACKOFF: Duration = Duration::from_millis(10);

/// A file that is missing or blank is an empty state.
pub fn read(file: &Path) -> Result<StorageState> {
    let text = if file.exists() { read_text_within(file, MAX_BYTES)? } else { String::new() };
    let json = serde_json::from_str(if text.trim().is_empty() { "{}" } else { &text })
        .map_err(|error| format!("this is not valid JSON, at line {}, column {}", error.line(), error.column()));
    let state = json.and_then(|json| StorageState::from_json(&json));
    state.map_err(|problem| Error::input(format!("{}: {problem}", file.display())))
}

/// Merges the context's changes into the file's current content, and returns the result.
pub async fn save(context: &Context, file: &Path) -> Result<StorageState> {
    let changes = context.storage_changes().await?;
    let file = resolved(file);
    let _lock = lock(&file).await.map_err(|error| Error::io("lock", &file, &error))?;
    let mut state = read(&file)?;
    changes.apply_to(&mut state);
    write_privately(&file, &json!(state)).map(|()| state)
}

/// The file itself is replaced by each save, so the lock is on an empty one beside it.
async fn lock(file: &Path) -> io::Result<File> {
    let folder = file.parent().unwrap_or(file);
    let path = folder.join(format!(".{}.lock", file.file_name().unwrap_or_default().display()));
    wend_os::file::create_private(folder)?;
    let lock = wend_os::private::options().write(true).create(true).truncate(false).open(path)?;
    let deadline = Instant::now() + LOCK_TIMEOUT;
    // Some network file systems have no locks, and give another error. The save goes on there.
    while matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
        if Instant::now() >= deadline {
            return Err(io::Error::other("another process is still saving it"));
        }
        sleep(LOCK_BACKOFF).await;
    }
    Ok(lock)
}
