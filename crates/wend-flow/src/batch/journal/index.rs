//! What the entries of a journal add up to. This module does no I/O.

use std::collections::{HashMap, HashSet};

use wend_core::flow::FieldKinds;
use wend_core::verdict::RowStatus;

use super::entry::{Entry, Header, Key, RowResult};

/// What the journal knows of one row.
#[derive(Debug, Clone, Copy, Default)]
pub struct RowState {
    /// `None` until the row has begun to write or has ended, and while it is on a queue.
    pub status: Option<RowStatus>,
    /// A write left in some attempt, even if the site rejected it.
    pub wrote: bool,
    /// The row was in the file when the command last ran.
    pub is_listed: bool,
    /// How often the row has been put on a queue.
    pub attempt: u32,
    /// While the row is on a queue, the revision of the flow that it was sent with.
    queued_with: Option<u32>,
    /// An attempt has begun to write, and has no result.
    is_writing: bool,
    /// Some attempt sent a write that the site did not reject. A later rejection does not undo that.
    was_taken: bool,
    /// The offset and length of the row's latest entry, so that no text need be kept in memory.
    pub span: (u64, u32),
}

impl RowState {
    pub fn is_on_queue(&self) -> bool {
        self.queued_with.is_some()
    }

    /// Whether the site may hold this row, or may yet get it from a worker.
    pub fn may_be_on_site(&self) -> bool {
        self.was_taken || self.is_writing || self.is_on_queue()
    }

    /// A row that has sent a write runs again only if the operator asks.
    pub fn is_due(&self, retry: &[RowStatus]) -> bool {
        self.status.is_none_or(|status| status != RowStatus::Ok && (!self.wrote || retry.contains(&status)))
    }
}

/// What the rows have shown about the present text of the flow.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum FlowEvidence {
    #[default]
    None,
    /// A row was `ok`, and wrote nothing.
    Read,
    /// This row ran to its end, and nothing confirmed its write.
    LacksExpect(Key),
    /// A row's write was confirmed.
    Confirmed,
}

impl FlowEvidence {
    fn after(self, key: Key, result: &RowResult) -> Self {
        match (self, result.status) {
            (Self::Confirmed, _) => self,
            (_, RowStatus::Ok) if result.wrote => Self::Confirmed,
            _ if result.missing_expect.is_some() => Self::LacksExpect(key),
            (Self::None, RowStatus::Ok) => Self::Read,
            _ => self,
        }
    }
}

#[derive(Default)]
pub struct JournalIndex {
    pub header: Option<Header>,
    /// How many rows the file had when the command last ran, and when that was.
    pub rows: usize,
    pub started: String,
    /// How many rows have ended since the command last started.
    pub ran: usize,
    pub states: HashMap<Key, RowState>,
    pub evidence: FlowEvidence,
    /// What kind of field each variable goes into. Absent in a journal of version 1.
    pub fields: Option<FieldKinds>,
    /// The digest of each `results.csv` that wend has written.
    pub exports: HashSet<Key>,
    /// How often a row has left `pending`, and how often one has become `ok`. No `results.csv` can show more.
    pub times_begun: usize,
    pub times_ok: usize,
    pub entries: u64,
    pub bytes: u64,
    flow_digest: Option<Key>,
    flow_revision: u32,
}

impl JournalIndex {
    pub fn state(&self, key: Key) -> RowState {
        self.states.get(&key).copied().unwrap_or_default()
    }

    /// `length` is the size of the entry's line, in bytes.
    pub fn apply(&mut self, entry: Entry, length: usize) {
        let span = (self.bytes, length as u32);
        self.bytes += length as u64;
        self.entries += 1;
        match entry {
            Entry::Header(header) => self.header = Some(header),
            Entry::Start { rows, time, flow_digest } => {
                (self.rows, self.started, self.ran) = (rows, time, 0);
                if self.flow_digest != flow_digest {
                    (self.flow_digest, self.evidence) = (flow_digest, FlowEvidence::None);
                    self.flow_revision += 1;
                }
            }
            Entry::Added { keys } => {
                for key in keys {
                    self.states.entry(key).or_default().is_listed = true;
                }
            }
            Entry::Withdrawn { key } => self.states.entry(key).or_default().is_listed = false,
            Entry::Reset => {
                for state in self.states.values_mut().filter(|state| !state.wrote) {
                    state.status = None;
                }
            }
            Entry::Queued { key, attempt, .. } => {
                let state = self.states.entry(key).or_default();
                let queued_with = Some(self.flow_revision);
                *state = RowState { status: None, is_listed: true, attempt, queued_with, span, ..*state };
            }
            Entry::Write { tag } => {
                let state = self.set_status(tag.key, RowStatus::NeedsReview, span);
                state.was_taken |= state.is_writing;
                (state.wrote, state.is_writing) = (true, true);
            }
            Entry::Result { tag, verdict } => self.end(tag.key, &verdict, span),
            Entry::Fields { kinds } => self.fields = Some(kinds),
            Entry::Exported { digest } => drop(self.exports.insert(digest)),
        }
    }

    fn set_status(&mut self, key: Key, status: RowStatus, span: (u64, u32)) -> &mut RowState {
        let state = self.states.entry(key).or_default();
        self.times_begun += usize::from(state.status.is_none());
        self.times_ok += usize::from(status == RowStatus::Ok);
        *state = RowState { status: Some(status), is_listed: true, queued_with: None, span, ..*state };
        state
    }

    fn end(&mut self, key: Key, result: &RowResult, span: (u64, u32)) {
        if self.state(key).queued_with.is_none_or(|revision| revision == self.flow_revision) {
            self.evidence = self.evidence.after(key, result);
        }
        self.ran += 1;
        let state = self.set_status(key, result.status, span);
        // If this attempt wrote nothing, then an open write is that of an earlier attempt, which was cut off.
        state.was_taken |= if result.wrote { !result.rejected } else { state.is_writing };
        state.wrote |= result.wrote;
        state.is_writing = false;
    }
}
