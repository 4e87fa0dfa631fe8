//! What the entries of a journal add up to. This module does no I/O.

use std::collections::{HashMap, HashSet};

use wend_core::flow::FieldKinds;
use wend_core::verdict::RowStatus;

use super::entry::{Entry, Header, Key, RowResult, RowTag};
use super::progress::{Mark, Part, Progress};
use super::state::{RowState, Standing};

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
    /// How often the command has been run.
    pub runs: u32,
    /// How far each row has come that has written and is not `ok`.
    progress: HashMap<Key, Progress>,
    /// The status and the span from before it went on the queue, for each row there that had one.
    before_queue: HashMap<Key, (RowStatus, (u64, u32))>,
}

impl JournalIndex {
    pub fn state(&self, key: Key) -> RowState {
        self.states.get(&key).copied().unwrap_or_default()
    }

    pub fn progress(&self, key: Key) -> Progress {
        let plain = || if self.state(key).wrote { Progress::begun(Part::default()) } else { Progress::default() };
        self.progress.get(&key).cloned().unwrap_or_else(plain)
    }

    /// `content` gives the digest of the cells that the row has now.
    pub fn standing(&self, key: Key, content: impl FnOnce() -> Option<Key>) -> Standing {
        let state = self.state(key);
        let is_edited = state.content.is_some_and(|ran_with| content().is_some_and(|now| now.0 as u64 != ran_with));
        let write_timeout = self.progress.get(&key).unwrap_or(&Progress::default()).write_timeout();
        Standing { state, is_edited, write_timeout }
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
                self.runs += 1;
                if self.flow_digest != flow_digest {
                    (self.flow_digest, self.evidence) = (flow_digest, FlowEvidence::None);
                    self.flow_revision += 1;
                    // The flow may have another word on these rows now.
                    self.reset(|status| status == RowStatus::Skipped);
                }
            }
            Entry::Added { keys } => {
                for key in keys {
                    self.states.entry(key).or_default().is_listed = true;
                }
            }
            Entry::Withdrawn { key } => self.states.entry(key).or_default().is_listed = false,
            Entry::Reset => self.reset(|_| true),
            Entry::Queued { key, attempt, tag } => {
                let state = self.states.entry(key).or_default();
                self.before_queue.extend(state.status.map(|status| (key, (status, state.span))));
                let (queued_with, content) = (Some(self.flow_revision), tag.as_ref().and_then(content_of));
                *state = RowState { status: None, is_listed: true, attempt, queued_with, content, span, ..*state };
            }
            Entry::Recalled { key } => {
                let (state, before) = (self.states.entry(key).or_default(), self.before_queue.remove(&key));
                state.span = before.map_or(state.span, |(_, span)| span);
                (state.status, state.queued_with) = (before.map(|(status, _)| status), None);
            }
            Entry::Write { tag, begin } => {
                let state = self.set_status(tag.key, RowStatus::NeedsReview, span);
                state.was_taken |= state.is_writing;
                (state.wrote, state.is_writing, state.is_cleared) = (true, true, false);
                state.content = content_of(&tag);
                self.progress.entry(tag.key).or_default().apply(Mark::Begin(begin));
            }
            Entry::Part { key, end } => self.progress.entry(key).or_default().apply(Mark::End(end)),
            Entry::Result { tag, verdict } => self.end(&tag, verdict, span),
            Entry::Verified { tag, verdict } => {
                if verdict.status == RowStatus::Ok {
                    self.evidence = FlowEvidence::Confirmed;
                }
                self.count_as_run(tag.key);
                let is_cleared = matches!(verdict.status, RowStatus::NotFound | RowStatus::Pending);
                self.judge(tag.key, verdict, span).is_cleared = is_cleared;
            }
            Entry::Marked { tag, verdict } => {
                // A mark may be taken back, and the row then needs its progress again.
                let progress = self.progress.get(&tag.key).cloned();
                let state = self.judge(tag.key, verdict, span);
                (state.is_marked, state.is_cleared) = (true, false);
                self.progress.extend(progress.map(|progress| (tag.key, progress)));
            }
            Entry::Fields { kinds } => self.fields = Some(kinds),
            Entry::Exported { digest } => drop(self.exports.insert(digest)),
        }
    }

    /// Makes the rows `pending` again that have neither written nor been marked, if `is_meant` accepts their status.
    fn reset(&mut self, is_meant: impl Fn(RowStatus) -> bool) {
        for state in self.states.values_mut().filter(|state| !state.wrote && !state.is_marked) {
            state.status.take_if(|status| is_meant(*status));
        }
    }

    fn set_status(&mut self, key: Key, status: RowStatus, span: (u64, u32)) -> &mut RowState {
        self.before_queue.remove(&key);
        let state = self.states.entry(key).or_default();
        self.times_begun += usize::from(state.status.is_none());
        self.times_ok += usize::from(status == RowStatus::Ok);
        *state =
            RowState { status: Some(status), is_listed: true, is_marked: false, queued_with: None, span, ..*state };
        state
    }

    fn count_as_run(&mut self, key: Key) {
        let state = self.states.entry(key).or_default();
        self.ran += usize::from(std::mem::replace(&mut state.ended_in, self.runs) != self.runs);
    }

    fn keep_progress(&mut self, key: Key, status: RowStatus, progress: Option<Box<Progress>>) {
        match progress {
            _ if status == RowStatus::Ok => drop(self.progress.remove(&key)),
            progress => self.progress.extend(progress.map(|progress| (key, *progress))),
        }
    }

    /// Takes a verdict that comes from no attempt.
    fn judge(&mut self, key: Key, verdict: RowResult, span: (u64, u32)) -> &mut RowState {
        self.keep_progress(key, verdict.status, verdict.progress);
        let state = self.set_status(key, verdict.status, span);
        let is_there = matches!(verdict.status, RowStatus::Ok | RowStatus::NeedsReview);
        state.was_taken |= std::mem::take(&mut state.is_writing) || is_there;
        state.wrote |= verdict.wrote;
        state
    }

    fn end(&mut self, tag: &RowTag, result: RowResult, span: (u64, u32)) {
        let (key, before) = (tag.key, self.state(tag.key));
        if before.queued_with.is_none_or(|revision| revision == self.flow_revision) {
            self.evidence = self.evidence.after(key, &result);
        }
        self.count_as_run(key);
        // A plain write comes with no progress, and on a queue with no entry of its own. What is kept is then out of date.
        let is_plain = result.wrote && result.progress.is_none() && !result.status.is_done();
        if is_plain && self.progress.get(&key).is_some_and(|own| own.finished().next().is_none()) {
            self.progress.remove(&key);
        }
        self.keep_progress(key, result.status, result.progress);
        let state = self.set_status(key, result.status, span);
        // If this attempt wrote nothing, then an open write is that of an earlier attempt, which was cut off.
        state.was_taken |= if result.wrote { !result.rejected } else { state.is_writing };
        state.wrote |= result.wrote;
        state.is_writing = false;
        state.is_cleared &= !result.wrote && result.status != RowStatus::NeedsReview;
        if !before.may_be_on_site() {
            state.content = content_of(tag);
        }
    }
}

fn content_of(tag: &RowTag) -> Option<u64> {
    tag.content.map(|content| content.0 as u64)
}
