//! `journal.jsonl`: what has become of each row. It is only ever appended to, and a row's intent to write is on the
//! disk before that write leaves the browser.

mod entry;
mod index;
mod progress;
mod state;
mod watermark;

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use wend_core::flow::KnownFields;
use wend_os::file::{create_private, read_at, sync_folder, try_lock};
use wend_os::private;
use wend_session::error::{Error, ErrorKind, Result};

pub use self::entry::{Entry, Header, Key, ROWS_FOLDER, RowResult, RowTag};
pub use self::index::{FlowEvidence, JournalIndex};
pub use self::progress::{Begin, End, Mark, Part, Place, Progress, Record, Stage};
pub use self::state::{RowState, Standing};
pub use self::watermark::Watermark;

pub const FILE: &str = "journal.jsonl";

/// An open journal. Clones share the file and its index.
#[derive(Clone)]
pub struct Journal {
    path: Arc<Path>,
    file: Arc<File>,
    index: Arc<Mutex<JournalIndex>>,
    /// The number of entries that the watermark has.
    synced: Arc<Mutex<u64>>,
}

impl Journal {
    /// Opens the journal for reading only, which works while its batch is running.
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let file = File::open(&path).map_err(|error| Error::io("read", &path, &error).with_kind(ErrorKind::Input))?;
        Self::of(file, &path)
    }

    /// Locks the folder for this process. `check` may refuse the folder before anything in it has changed.
    pub fn open(folder: &Path, check: fn(&Path, &JournalIndex) -> Result<()>) -> Result<Self> {
        let path = folder.join(FILE);
        let unusable = |error: io::Error| {
            Error::input(format!("could not use {}: {error}. Name another folder with --out", path.display()))
        };
        if !path.exists() {
            check(folder, &JournalIndex::default())?;
        }
        create_private(folder).map_err(unusable)?;
        // Not opened to append, since Windows could then not shorten it.
        let file =
            private::options().read(true).write(true).create(true).truncate(false).open(&path).map_err(unusable)?;
        try_lock(&file).map_err(|error| match error {
            std::fs::TryLockError::WouldBlock => {
                Error::input(format!("another wend batch is running in {}. Wait for it to end", folder.display()))
            }
            std::fs::TryLockError::Error(error) => unusable(error),
        })?;
        let journal = Self::of(file, &path)?;
        check(folder, &journal.index())?;
        // A line that was cut short was never synced, so no write has relied on it.
        journal.file.set_len(journal.index().bytes).and_then(|()| sync_folder(folder)).map_err(unusable)?;
        Ok(journal)
    }

    fn of(file: File, path: &Path) -> Result<Self> {
        let (mut index, mut line, mut reader) = (JournalIndex::default(), Vec::new(), BufReader::new(&file));
        for number in 1.. {
            let damaged = |why: &dyn Display| {
                Error::input(format!(
                    "{}:{number}: {why}. Without this line there is no telling which rows were written. Restore the \
                     file, or check the site and use another --out",
                    path.display()
                ))
            };
            line.clear();
            reader.read_until(b'\n', &mut line).map_err(|error| damaged(&error))?;
            if !line.ends_with(b"\n") {
                break;
            }
            let entry = serde_json::from_slice(&line).map_err(|_| damaged(&"this is no entry of a journal"))?;
            index.apply(entry, line.len());
            if !index.header.as_ref().is_some_and(Header::is_readable) {
                return Err(damaged(&"this is no journal that this version of wend can read"));
            }
        }
        Ok(Self { path: path.into(), file: file.into(), index: Arc::new(Mutex::new(index)), synced: Arc::default() })
    }

    pub fn index(&self) -> MutexGuard<'_, JournalIndex> {
        self.index.lock()
    }

    pub fn state(&self, key: Key) -> RowState {
        self.index().state(key)
    }

    fn unwritable(&self, error: impl Display) -> Error {
        Error::failed(format!("could not write {}: {error}", self.path.display()))
    }

    /// Does not sync. A lost result only makes its row `needs-review`, or repeats a row that wrote nothing.
    pub fn append(&self, entry: Entry) -> Result<()> {
        let mut line = serde_json::to_vec(&entry).map_err(|error| self.unwritable(error))?;
        line.push(b'\n');
        let mut index = self.index();
        let mut file = &*self.file;
        if let Err(error) = file.seek(SeekFrom::Start(index.bytes)).and_then(|_| file.write_all(&line)) {
            let _ = self.file.set_len(index.bytes);
            return Err(self.unwritable(error));
        }
        index.apply(entry, line.len());
        Ok(())
    }

    /// Appends what is known of the fields, if some of that is new.
    pub fn record_fields(&self, fields: &KnownFields) -> Result<()> {
        let kinds = fields.all();
        let is_recorded = self.index().fields.as_ref() == Some(&kinds);
        if is_recorded { Ok(()) } else { self.append(Entry::Fields { kinds }) }
    }

    pub async fn sync(&self) -> Result<()> {
        let journal = self.clone();
        let synced = tokio::task::spawn_blocking(move || journal.sync_blocking()).await;
        synced.map_err(|error| self.unwritable(error))?.map_err(|error| self.unwritable(error))
    }

    pub fn sync_blocking(&self) -> io::Result<()> {
        let watermark = {
            let index = self.index();
            index.header.as_ref().map(|header| Watermark { id: header.id.clone(), entries: index.entries })
        };
        self.file.sync_data()?;
        let mut synced = self.synced.lock();
        if let (Some(watermark), Some(folder)) = (watermark.filter(|new| new.entries > *synced), self.path.parent()) {
            watermark.write(folder)?;
            *synced = watermark.entries;
        }
        Ok(())
    }

    fn latest_entry(&self, state: RowState) -> Option<Entry> {
        let (start, length) = state.span;
        let mut line = vec![0; length as usize];
        read_at(&self.file, &mut line, start).ok()?;
        serde_json::from_slice(&line).ok()
    }

    /// The row as it stood in the file when it last ran or was put on a queue.
    pub fn tag(&self, key: Key) -> Option<RowTag> {
        match self.latest_entry(self.state(key))? {
            Entry::Write { tag, .. }
            | Entry::Result { tag, .. }
            | Entry::Verified { tag, .. }
            | Entry::Marked { tag, .. } => Some(tag),
            Entry::Queued { tag, .. } => tag,
            _ => None,
        }
    }

    /// What the latest entry of a row says. `None` if the row is pending.
    pub fn verdict(&self, state: RowState) -> Option<(RowTag, RowResult)> {
        match state.status.and_then(|_| self.latest_entry(state))? {
            Entry::Write { tag, .. } => Some((tag, RowResult::cut_off())),
            Entry::Result { tag, verdict } | Entry::Verified { tag, verdict } | Entry::Marked { tag, verdict } => {
                Some((tag, RowResult { wrote: state.wrote, ..verdict }))
            }
            _ => None,
        }
    }
}
