//! `journal.jsonl`: what has become of each row. It is only ever appended to, and a row's intent to write is on the
//! disk before that write leaves the browser.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ring::digest::{Digest, SHA256, digest};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use wend_core::flow::{FieldKinds, KnownFields};
use wend_os::file::{create_private, read_at, sync_folder, try_lock};

use super::ledger::{Ledger, Standing};
use super::watermark::Watermark;
use crate::terminal::Problem;

pub const FILE: &str = "journal.jsonl";
pub const ROWS_FOLDER: &str = "rows";
const FORMAT: &str = "wend-journal";
const VERSION: u32 = 2;

/// Half of a SHA-256 digest. A row is known by that of its values, so sorting the file or adding rows confuses nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Key(pub u128);

impl Key {
    pub fn of(bytes: &[u8]) -> Self {
        digest(&SHA256, bytes).into()
    }
}

impl From<Digest> for Key {
    fn from(digest: Digest) -> Self {
        Self(digest.as_ref()[..16].iter().fold(0, |key, &byte| key << 8 | u128::from(byte)))
    }
}

impl Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

impl From<Key> for String {
    fn from(key: Key) -> Self {
        key.to_string()
    }
}

impl TryFrom<String> for Key {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        u128::from_str_radix(&text, 16).map(Self)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    NeedsReview,
    Failed,
    Refused,
    Pending,
    Ok,
}

impl Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(serde_json::json!(self).as_str().unwrap_or_default())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RowResult {
    pub status: Status,
    /// A write may have left.
    pub wrote: bool,
    /// The site turned the row down, and took none of its writes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rejected: bool,
    /// The site accepted a write, and nothing confirmed it. The row ran to its end, or a later step failed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub only_accepted: bool,
    /// For a row that ran to its end with nothing to confirm its write: the `expect` line that its flow lacks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub missing_expect: Option<String>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub values: Map<String, Value>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub error: String,
    /// Where a worker keeps the row's trajectory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trajectory: Option<String>,
    /// What a worker has seen of the fields that the flow's variables go into.
    #[serde(default, skip_serializing_if = "FieldKinds::is_empty")]
    pub fields: FieldKinds,
}

impl RowResult {
    pub fn unwritten(status: Status, error: impl Into<String>) -> Self {
        Self {
            status,
            wrote: false,
            rejected: false,
            only_accepted: false,
            missing_expect: None,
            values: Map::new(),
            error: error.into(),
            trajectory: None,
            fields: FieldKinds::new(),
        }
    }

    pub fn cut_off() -> Self {
        let error = "cut off after a write may have left. Look on the site for whether it arrived";
        Self { wrote: true, ..Self::unwritten(Status::NeedsReview, error) }
    }
}

/// A row, as a person would look for it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Tag {
    pub key: Key,
    pub row: usize,
    pub label: String,
}

impl Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.label.as_str() {
            "" => write!(f, "row {}", self.row),
            label => write!(f, "row {} ({label})", self.row),
        }
    }
}

impl Tag {
    /// Where its trajectory is, from the batch's folder.
    pub fn folder(&self) -> PathBuf {
        Path::new(ROWS_FOLDER).join(format!("{}-{:06x}", self.row, self.key.0 >> 104))
    }
}

/// A journal gets a further header when its version or `keyed_by` changes. The last one holds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Header {
    format: String,
    version: u32,
    pub id: String,
    /// The name of the flow's file.
    pub flow: String,
    /// The variables whose values make a row's key.
    pub keyed_by: Vec<String>,
    pub is_queued: bool,
}

impl Header {
    pub fn new(flow: String, keyed_by: Vec<String>, is_queued: bool) -> Self {
        let id = format!("{}-{:016x}", jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S"), fastrand::u64(..));
        Self { format: FORMAT.into(), version: VERSION, id, flow, keyed_by, is_queued }
    }

    /// The same batch, in the present version of the format.
    pub fn continued(&self, keyed_by: Vec<String>) -> Self {
        Self { version: VERSION, keyed_by, ..self.clone() }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Entry {
    Header(Header),
    /// The command was run, on a file with this many rows.
    Start {
        rows: usize,
        time: String,
        /// Version 1 has none.
        flow_digest: Option<Key>,
    },
    /// These rows are in the file, and were not when the command last ran.
    Added {
        keys: Vec<Key>,
    },
    /// The row is no longer in the file.
    Withdrawn {
        key: Key,
    },
    /// Every row that has not written is `pending` again.
    Reset,
    Queued {
        key: Key,
        attempt: u32,
        /// Version 1 has none.
        tag: Option<Tag>,
    },
    Write {
        tag: Tag,
    },
    Result {
        tag: Tag,
        verdict: RowResult,
    },
    /// All that is known of the fields that the flow's variables go into.
    Fields {
        kinds: FieldKinds,
    },
    /// `results.csv` is about to get the content that has this digest.
    Exported {
        digest: Key,
    },
}

/// Clones share it.
#[derive(Clone)]
pub struct Journal {
    path: Arc<Path>,
    file: Arc<File>,
    ledger: Arc<Mutex<Ledger>>,
    /// The number of entries that the watermark has.
    synced: Arc<Mutex<u64>>,
}

impl Journal {
    /// For reading alone, also while its batch is running.
    pub fn read(folder: &Path) -> Result<Self, Problem> {
        let path = folder.join(FILE);
        Self::of(
            File::open(&path).map_err(|error| Problem::input(format!("could not read {}: {error}", path.display())))?,
            &path,
        )
    }

    /// Takes the folder for this process alone.
    pub fn open(folder: &Path) -> Result<Self, Problem> {
        let path = folder.join(FILE);
        let unusable = |error: io::Error| {
            Problem::input(format!("could not use {}: {error}. Name another folder with --out", path.display()))
        };
        if !path.exists() {
            super::folder::check(folder, &Ledger::default())?;
        }
        create_private(folder).map_err(unusable)?;
        // Not opened to append, since Windows could then not shorten it.
        let file = wend_os::private::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(&path)
            .map_err(unusable)?;
        try_lock(&file).map_err(|error| match error {
            std::fs::TryLockError::WouldBlock => {
                Problem::input(format!("another wend batch is running in {}. Wait for it to end", folder.display()))
            }
            std::fs::TryLockError::Error(error) => unusable(error),
        })?;
        let journal = Self::of(file, &path)?;
        super::folder::check(folder, &journal.ledger())?;
        // A line that was cut short was never synced, so nothing has been done on the strength of it.
        journal.file.set_len(journal.ledger().bytes).and_then(|()| sync_folder(folder)).map_err(unusable)?;
        Ok(journal)
    }

    fn of(file: File, path: &Path) -> Result<Self, Problem> {
        let (mut ledger, mut line, mut reader) = (Ledger::default(), Vec::new(), BufReader::new(&file));
        for number in 1.. {
            let damaged = |why: &dyn Display| {
                Problem::input(format!(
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
            ledger.apply(
                serde_json::from_slice(&line).map_err(|_| damaged(&"this is no entry of a journal"))?,
                line.len(),
            );
            if !ledger.header.as_ref().is_some_and(|header| header.format == FORMAT && header.version <= VERSION) {
                return Err(damaged(&"this is no journal that this version of wend can read"));
            }
        }
        Ok(Self { path: path.into(), file: file.into(), ledger: Arc::new(Mutex::new(ledger)), synced: Arc::default() })
    }

    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn standing(&self, key: Key) -> Standing {
        self.ledger().standing(key)
    }

    fn unwritable(&self, error: impl Display) -> Problem {
        Problem::failed(format!("could not write {}: {error}", self.path.display()))
    }

    /// A result is not synced: to lose one only makes its row `needs-review`, or runs one that wrote nothing.
    pub fn append(&self, entry: Entry) -> Result<(), Problem> {
        let mut line = serde_json::to_vec(&entry).map_err(|error| self.unwritable(error))?;
        line.push(b'\n');
        let mut ledger = self.ledger();
        let mut file = &*self.file;
        if let Err(error) = file.seek(SeekFrom::Start(ledger.bytes)).and_then(|_| file.write_all(&line)) {
            let _ = self.file.set_len(ledger.bytes);
            return Err(self.unwritable(error));
        }
        ledger.apply(entry, line.len());
        Ok(())
    }

    /// Appends what is known of the fields, if some of that is new.
    pub fn record_fields(&self, fields: &KnownFields) -> Result<(), Problem> {
        let kinds = fields.all();
        let is_recorded = self.ledger().fields.as_ref() == Some(&kinds);
        if is_recorded { Ok(()) } else { self.append(Entry::Fields { kinds }) }
    }

    pub async fn sync(&self) -> Result<(), Problem> {
        let journal = self.clone();
        let synced = tokio::task::spawn_blocking(move || journal.sync_blocking()).await;
        synced.map_err(|error| self.unwritable(error))?.map_err(|error| self.unwritable(error))
    }

    pub fn sync_blocking(&self) -> io::Result<()> {
        let mark = {
            let ledger = self.ledger();
            ledger.header.as_ref().map(|header| Watermark { id: header.id.clone(), entries: ledger.entries })
        };
        self.file.sync_data()?;
        let mut synced = self.synced.lock().unwrap_or_else(PoisonError::into_inner);
        if let (Some(mark), Some(folder)) = (mark.filter(|mark| mark.entries > *synced), self.path.parent()) {
            mark.write(folder)?;
            *synced = mark.entries;
        }
        Ok(())
    }

    fn latest_entry(&self, standing: Standing) -> Option<Entry> {
        let (start, length) = standing.span;
        let mut line = vec![0; length as usize];
        read_at(&self.file, &mut line, start).ok()?;
        serde_json::from_slice(&line).ok()
    }

    /// The row as it stood in the file when it last ran or was put on a queue.
    pub fn tag(&self, key: Key) -> Option<Tag> {
        match self.latest_entry(self.standing(key))? {
            Entry::Write { tag } | Entry::Result { tag, .. } => Some(tag),
            Entry::Queued { tag, .. } => tag,
            _ => None,
        }
    }

    /// What the latest entry of a row says. None if the row is pending.
    pub fn verdict(&self, standing: Standing) -> Option<(Tag, RowResult)> {
        match standing.status.and_then(|_| self.latest_entry(standing))? {
            Entry::Write { tag } => Some((tag, RowResult::cut_off())),
            Entry::Result { tag, verdict } => Some((tag, RowResult { wrote: standing.wrote, ..verdict })),
            _ => None,
        }
    }
}
