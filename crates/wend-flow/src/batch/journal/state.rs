//! How one row stands, and whether it may run again. This module does no I/O.

use std::time::Duration;

use wend_core::verdict::RowStatus;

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
    pub(super) queued_with: Option<u32>,
    /// An attempt has begun to write, and has no result.
    pub(super) is_writing: bool,
    /// Some attempt sent a write that the site did not reject. A later rejection does not undo that.
    pub(super) was_taken: bool,
    /// A look has left nothing in doubt, and the row has not written since.
    pub is_cleared: bool,
    /// The status is the operator's word.
    pub is_marked: bool,
    /// With `--key`, a part of the digest of the cells that the row last ran with.
    pub(super) content: Option<u64>,
    /// The run of the command in which the row last ended.
    pub(super) ended_in: u32,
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

    /// A row that has sent a write runs again only if the operator asks, or if a look has found all that it wrote.
    pub fn is_due(&self, retry: &[RowStatus]) -> bool {
        match self.status {
            None | Some(RowStatus::Pending) => true,
            Some(RowStatus::Ok | RowStatus::Skipped) => false,
            Some(status @ RowStatus::NotFound) => retry.contains(&status),
            Some(status) => !self.wrote || self.is_cleared || retry.contains(&status),
        }
    }
}

/// All that decides what happens to a row next.
#[derive(Debug, Clone, Copy)]
pub struct Standing {
    pub state: RowState,
    /// The row has a `--key`, and its other cells are not those that it last ran with.
    pub is_edited: bool,
    /// How long after the row's end the site may still be at work on its write.
    pub write_timeout: Duration,
}

impl Standing {
    /// An edited row of which the site has nothing is a new row.
    pub fn is_corrected(&self) -> bool {
        self.is_edited && !self.state.may_be_on_site() && !self.state.is_marked
    }

    /// Whether the row may be played, if no look speaks against it.
    pub fn is_due(&self, retry: &[RowStatus]) -> bool {
        self.is_corrected() || self.state.is_due(retry)
    }

    /// The time from the end of the row's latest attempt to the earliest look at it.
    pub fn delay(&self) -> Duration {
        let is_over = self.state.is_cleared || !self.state.may_be_on_site();
        if is_over { Duration::ZERO } else { self.write_timeout }
    }
}
