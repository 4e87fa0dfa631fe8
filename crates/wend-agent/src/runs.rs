//! The folders of runs under the state directory, and deleting the old ones.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::folder::resolved;

const PRUNE_INTERVAL: Duration = Duration::from_secs(60 * 60);
const MAX_AGE: Duration = Duration::from_secs(30 * 24 * 60 * 60);
const MAX_TOTAL_BYTES: u64 = 1 << 30;
/// A folder that was written to this recently may belong to a run that is still going.
const IN_USE: Duration = Duration::from_secs(24 * 60 * 60);
const RUN_PREFIX: &str = "run-";

pub struct Runs {
    folder: PathBuf,
    pruned: Mutex<Option<Instant>>,
}

impl Runs {
    pub fn at(folder: &Path) -> Self {
        Self { folder: resolved(folder), pruned: Mutex::default() }
    }

    /// The path for one more. Room is made in the background, again and again in a server that runs for weeks.
    pub fn another(&self) -> PathBuf {
        let mut pruned = self.pruned.lock().unwrap_or_else(PoisonError::into_inner);
        if pruned.is_none_or(|at| at.elapsed() > PRUNE_INTERVAL) {
            *pruned = Some(Instant::now());
            let folder = self.folder.clone();
            std::thread::spawn(move || prune(&folder));
        }
        self.folder.join(new_name())
    }
}

/// These sort by time.
pub fn new_name() -> String {
    format!("{RUN_PREFIX}{}-{:06x}", jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S"), fastrand::u32(..1 << 24))
}

/// Deletes the runs that are older than a month, and the oldest beyond a gigabyte in all.
fn prune(runs: &Path) {
    let entries = fs::read_dir(runs).into_iter().flatten().flatten();
    let mut folders: Vec<_> = entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(RUN_PREFIX))
        .map(|entry| entry.path())
        .collect();
    folders.sort_by(|a, b| b.cmp(a));
    let mut total = 0;
    for folder in folders {
        let (bytes, age) = measure(&folder);
        total += bytes;
        if age > MAX_AGE || (total > MAX_TOTAL_BYTES && age > IN_USE) {
            let _ = fs::remove_dir_all(folder);
        }
    }
}

/// The size of everything under `path`, and how long ago any of it changed.
fn measure(path: &Path) -> (u64, Duration) {
    let Ok(metadata) = path.symlink_metadata() else { return (0, Duration::ZERO) };
    let own = (metadata.len(), metadata.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default());
    let children = metadata.is_dir().then(|| fs::read_dir(path)).into_iter().flatten().flatten().flatten();
    children.map(|child| measure(&child.path())).fold(own, |(bytes, age), (more, other)| (bytes + more, age.min(other)))
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn only_old_runs_are_pruned() {
        let runs = tempfile::tempdir().unwrap();
        for (name, age) in [("run-old", 2 * MAX_AGE), ("run-new", IN_USE), ("notes", 2 * MAX_AGE)] {
            fs::create_dir(runs.path().join(name)).unwrap();
            File::open(runs.path().join(name)).unwrap().set_modified(SystemTime::now() - age).unwrap();
        }
        prune(runs.path());
        assert_eq!(["run-old", "run-new", "notes"].map(|name| runs.path().join(name).exists()), [false, true, true]);
    }
}
