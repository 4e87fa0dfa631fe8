//! The lines of a journal. Workers store [`Key`] and [`RowResult`] on the queue too.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use ring::digest::{Digest, SHA256, digest};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use wend_core::flow::FieldKinds;
use wend_core::verdict::RowStatus;

use super::progress::{Begin, End, Progress};

pub const ROWS_FOLDER: &str = "rows";
const FORMAT: &str = "wend-journal";
const VERSION: u32 = 3;

/// Half of a SHA-256 digest. A row's key is the digest of its values, so the file may be sorted or extended.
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

    fn try_from(text: String) -> std::result::Result<Self, Self::Error> {
        u128::from_str_radix(&text, 16).map(Self)
    }
}

/// What came of one attempt at a row.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RowResult {
    /// The status that `results.csv` shows.
    pub status: RowStatus,
    /// Whether a write may have left the browser.
    pub wrote: bool,
    /// The site turned the row down, and took none of its writes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) rejected: bool,
    /// The site accepted a write, and nothing confirmed it. The row ran to its end, or a later step failed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) only_accepted: bool,
    /// A field has met a column with an ambiguous cell, which stops the batch.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_ambiguous: bool,
    /// For a row that ran to its end with nothing to confirm its write: the `expect` line that its flow lacks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub missing_expect: Option<String>,
    /// What the flow read, by name.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub values: Map<String, Value>,
    /// Why the row is not `ok`, on one line.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub error: String,
    /// Where a worker keeps the row's trajectory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trajectory: Option<String>,
    /// What a worker has seen of the fields that the flow's variables go into.
    #[serde(default, skip_serializing_if = "FieldKinds::is_empty")]
    pub(crate) fields: FieldKinds,
    /// How far the row has come, if `wrote` does not say all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) progress: Option<Box<Progress>>,
    /// For a row that has been looked up: the error that it had before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) own_error: Option<String>,
    /// Equal for rows that have failed alike.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) cause: Option<Key>,
}

impl RowResult {
    pub(crate) fn unwritten(status: RowStatus, error: impl Into<String>) -> Self {
        Self {
            status,
            wrote: false,
            rejected: false,
            only_accepted: false,
            is_ambiguous: false,
            missing_expect: None,
            values: Map::new(),
            error: error.into(),
            trajectory: None,
            fields: FieldKinds::new(),
            progress: None,
            own_error: None,
            cause: None,
        }
    }

    pub(crate) fn cut_off() -> Self {
        let error = "cut off after a write may have left. Look on the site for whether it arrived";
        Self { wrote: true, ..Self::unwritten(RowStatus::NeedsReview, error) }
    }
}

/// A row, as a person would look for it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RowTag {
    pub(crate) key: Key,
    /// With `--key`, a digest of all the cells that the flow uses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) content: Option<Key>,
    /// The number that a spreadsheet shows for the row.
    pub row: usize,
    /// The first few cells that the flow uses, without any that may be a password.
    pub label: String,
    /// The numbers of the rows of a group, as in `4-6,9`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) group: Option<String>,
}

impl Display for RowTag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.label.as_str() {
            "" => write!(f, "row {}", self.row),
            label => write!(f, "row {} ({label})", self.row),
        }
    }
}

impl RowTag {
    /// The row's number, or the numbers of the group's rows.
    pub(crate) fn numbers(&self) -> String {
        self.group.clone().unwrap_or_else(|| self.row.to_string())
    }

    /// The folder of the row's trajectory, relative to the batch's folder.
    pub fn folder(&self) -> PathBuf {
        Path::new(ROWS_FOLDER).join(format!("{}-{:06x}", self.row, self.key.0 >> 104))
    }
}

/// A journal gets a further header when its version changes, or the way in which it knows its rows. The last one holds.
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
    /// `keyed_by` has the columns of `--key` or `--group-by`, and so a row's other cells may change.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_key: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group_by: Option<String>,
}

impl Header {
    pub fn new(flow: String, keyed_by: Vec<String>, is_queued: bool) -> Self {
        let id = format!("{}-{:016x}", jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S"), fastrand::u64(..));
        Self { format: FORMAT.into(), version: VERSION, id, flow, keyed_by, is_queued, has_key: false, group_by: None }
    }

    pub fn is_readable(&self) -> bool {
        self.format == FORMAT && self.version <= VERSION
    }

    /// The header that this run has `wanted`, for the same batch as this one.
    pub fn continued(&self, wanted: &Self, keyed_by: Vec<String>) -> Self {
        Self { id: self.id.clone(), keyed_by, ..wanted.clone() }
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
        /// Absent in version 1.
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
        /// Absent in version 1.
        tag: Option<RowTag>,
    },
    /// The batch has taken the row back from the queue, before it wrote.
    Recalled {
        key: Key,
    },
    /// A part of the row is about to write.
    Write {
        tag: RowTag,
        #[serde(flatten)]
        begin: Begin,
    },
    /// A part that has written has come to its end.
    Part {
        key: Key,
        #[serde(flatten)]
        end: End,
    },
    /// The row's verdict after `--verify` has looked it up.
    Verified {
        tag: RowTag,
        verdict: RowResult,
    },
    /// The verdict that `--mark` has given the row.
    Marked {
        tag: RowTag,
        verdict: RowResult,
    },
    Result {
        tag: RowTag,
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
