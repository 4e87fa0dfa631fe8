//! The folders of runs under the state directory, and deleting wend's own records from the old ones.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use regex::Regex;

use crate::folder::resolved;
use crate::trajectory;

const PRUNE_INTERVAL: Duration = Duration::from_secs(60 * 60);
const MAX_AGE: Duration = Duration::from_secs(30 * 24 * 60 * 60);
const MAX_TOTAL_BYTES: u64 = 1 << 30;
/// A folder that was written to this recently may belong to a run that is still going.
const IN_USE: Duration = Duration::from_secs(24 * 60 * 60);
const RUN_PREFIX: &str = "run-";
/// The folders of a run that hold what its user asked for.
pub const FILES: &str = "files";
pub const DOWNLOADS: &str = "downloads";
/// The folder of the file actions, and the list that it begins with.
pub const MANAGED: &str = "browseruse_agent_data";
pub const TODO: &str = "todo.md";

/// What wend writes into a run's folder without being asked. Any other file is the user's.
static RECORD: LazyLock<Regex> = LazyLock::new(|| {
    let names = r"^(trajectory(\.[0-9]+)?\.jsonl|(step|turn)-[0-9]+-[0-9a-f]{6}\.png|repair\.diff)$";
    Regex::new(names).expect("a fixed pattern")
});

pub struct Runs {
    folder: PathBuf,
    pruned: Mutex<Option<Instant>>,
}

impl Runs {
    pub fn at(folder: &Path) -> Self {
        Self { folder: resolved(folder), pruned: Mutex::default() }
    }

    /// The path for a new run's folder. Old runs are pruned in the background, repeatedly in a long-lived server.
    pub fn new_folder(&self) -> PathBuf {
        let mut pruned = self.pruned.lock();
        if pruned.is_none_or(|at| at.elapsed() > PRUNE_INTERVAL) {
            *pruned = Some(Instant::now());
            let folder = self.folder.clone();
            std::thread::spawn(move || prune(&folder));
        }
        self.folder.join(new_name())
    }
}

/// A unique name for a run. Names sort by time.
pub fn new_name() -> String {
    format!("{RUN_PREFIX}{}-{:06x}", jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S"), fastrand::u32(..1 << 24))
}

/// Deletes the records of runs that are older than a month, and the oldest beyond a gigabyte in all. A folder goes only
/// if that leaves it empty.
fn prune(runs: &Path) {
    let mut folders: Vec<_> = entries(runs)
        .filter(|(name, _, metadata)| name.starts_with(RUN_PREFIX) && metadata.is_dir())
        .map(|(_, path, metadata)| (path, metadata))
        .collect();
    folders.sort_by(|(a, _), (b, _)| b.cmp(a));
    let mut total = 0;
    for (folder, metadata) in folders {
        let mut records = Records { bytes: 0, age: age(&metadata), files: Vec::new(), folders: Vec::new() };
        records.gather(folder);
        total += records.bytes;
        if records.age > MAX_AGE || (total > MAX_TOTAL_BYTES && records.age > IN_USE) {
            records.delete();
        }
    }
}

/// The entries of a folder. Links are not followed.
fn entries(folder: &Path) -> impl Iterator<Item = (String, PathBuf, fs::Metadata)> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry.path(), entry.metadata().ok()?)))
}

fn age(metadata: &fs::Metadata) -> Duration {
    metadata.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default()
}

struct Records {
    bytes: u64,
    /// The time since any of the records changed.
    age: Duration,
    files: Vec<PathBuf>,
    /// The folders, innermost first.
    folders: Vec<PathBuf>,
}

impl Records {
    fn gather(&mut self, folder: PathBuf) {
        for (name, path, metadata) in entries(&folder) {
            match name.as_str() {
                FILES | DOWNLOADS => self.folders.push(path),
                MANAGED if metadata.is_dir() => {
                    let todo = path.join(TODO);
                    if todo.symlink_metadata().is_ok_and(|todo| todo.len() == 0) {
                        self.files.push(todo);
                    }
                    self.folders.push(path);
                }
                // An evaluation has a folder for each episode.
                _ if metadata.is_dir() && path.join(trajectory::FILE).is_file() => self.gather(path),
                name if metadata.is_file() && RECORD.is_match(name) => {
                    self.bytes += metadata.len();
                    self.age = self.age.min(age(&metadata));
                    self.files.push(path);
                }
                _ => {}
            }
        }
        self.folders.push(folder);
    }

    fn delete(self) {
        for file in self.files {
            let _ = fs::remove_file(file);
        }
        for folder in self.folders {
            let _ = fs::remove_dir(folder);
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs::File;
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn only_the_records_of_old_runs_are_pruned() {
        let runs = tempfile::tempdir().unwrap();
        let pruned = [
            "run-1/trajectory.jsonl",
            "run-1/step-3-00ab12.png",
            "run-1/browseruse_agent_data/todo.md",
            "run-2/trajectory.1.jsonl",
            "run-2/lamp/trajectory.jsonl",
            "run-2/lamp/turn-1-00ab12.png",
        ];
        let kept = [
            "run-2/downloads/trajectory.jsonl",
            "run-2/files/step-3-00ab12.png",
            "run-2/files/order.flow",
            "run-2/browseruse_agent_data/notes.md",
            "run-2/report.html",
            "run-2/mine/repair.diff",
            "run-2/step-3.png",
            "run-new/trajectory.jsonl",
            "notes/trajectory.jsonl",
        ];
        let all = || pruned.iter().chain(&kept).map(|name| runs.path().join(name));
        all().for_each(|path| wend_os::private::write(&path, b"").unwrap());
        for path in all() {
            let age = if path.starts_with(runs.path().join("run-new")) { IN_USE } else { 2 * MAX_AGE };
            for part in path.ancestors().take_while(|part| *part != runs.path()) {
                File::open(part).unwrap().set_modified(SystemTime::now() - age).unwrap();
            }
        }
        prune(runs.path());
        assert_eq!(
            pruned.iter().chain(&kept).filter(|name| runs.path().join(name).exists()).collect::<Vec<_>>(),
            kept.each_ref()
        );
        assert!(!runs.path().join("run-1").exists());
    }
}
