//! What a batch or a worker reports while it runs.

use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use wend_session::{Error, Progress};

use super::journal::{RowResult, RowTag};

/// Something that has happened in a batch, or on a worker.
#[derive(Debug)]
#[non_exhaustive]
pub enum BatchEvent<'a> {
    /// A line that the operator should read, such as that the queue is full.
    Notice(&'a str),
    /// A line of lesser note, such as how many rows are left to run.
    Remark(&'a str),
    /// The setup flow has taken a step.
    Setup(&'a Progress),
    /// The first of the `due` rows is about to begin.
    Started { due: usize },
    /// The flow needed repair. A batch reports its first repair, with the `file` that holds the `diff`.
    Repaired { diff: &'a str, file: Option<&'a Path> },
    /// A row of the batch has ended, here or on a worker.
    RowEnded { row: &'a RowTag, result: &'a RowResult },
    /// The worker has looked a row up. `finding` says what came of that.
    RowVerified { batch: &'a str, row: usize, finding: &'a str },
    /// The worker has planned a row. It is `ok` if it came to its first write or its end.
    RowPlanned { batch: &'a str, row: usize, result: &'a RowResult },
    /// The worker is done with a row. The `result` is `None` if the row's batch no longer wants it, and an error if
    /// the row was put back.
    RowHandled { batch: &'a str, row: usize, result: Result<Option<&'a RowResult>, &'a Error> },
}

type Callback = dyn FnMut(BatchEvent<'_>) + Send;

/// The caller's callback. Clones share it.
#[derive(Clone)]
pub struct Listener(Arc<Mutex<Callback>>);

impl Listener {
    pub fn new(callback: impl FnMut(BatchEvent<'_>) + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(callback)))
    }

    pub fn emit(&self, event: BatchEvent<'_>) {
        self.0.lock()(event);
    }

    pub fn notice(&self, text: &str) {
        self.emit(BatchEvent::Notice(text));
    }

    pub fn remark(&self, text: &str) {
        self.emit(BatchEvent::Remark(text));
    }
}
