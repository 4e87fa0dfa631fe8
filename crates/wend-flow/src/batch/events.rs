//! What a batch or a worker reports while it runs.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use wend_session::{Error, Progress};

use super::journal::{RowResult, RowTag};

/// Something that has happened in a batch, or on a worker.
#[derive(Debug)]
#[non_exhaustive]
pub enum BatchEvent<'a> {
    /// The journal shows that only `due` of the file's `rows` are to run.
    Resumed { due: usize, rows: usize },
    /// Someone may have edited the `results`, so that file was renamed to `backup`.
    ResultsBackedUp { results: &'a Path, backup: &'a Path },
    /// The setup flow has taken a step.
    Setup(&'a Progress),
    /// The first of the `due` rows is about to begin.
    Started { due: usize },
    /// The flow needed repair. A batch reports its first repair, with the `file` that holds the `diff`.
    Repaired { diff: &'a str, file: Option<&'a Path> },
    /// A row of the batch has ended, here or on a worker.
    RowEnded { row: &'a RowTag, result: &'a RowResult },
    /// So many `rows` are on the queue. Any `held_back` wait for the results of those.
    Queued { rows: usize, held_back: usize },
    /// The queue is full, so further rows follow as the workers make room.
    QueueFull,
    /// The batch has ended, and could not be removed from the queue.
    NotRemoved { batch: &'a str, error: &'a Error },
    /// The worker waits for rows, and runs `jobs` of them at once.
    WorkerReady { jobs: usize },
    /// The worker has left a row on the queue, because this version of wend cannot read it.
    UnreadableRow,
    /// The worker is done with a row. The `result` is `None` if the row's batch has left the queue, and an error if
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
        self.0.lock().unwrap_or_else(PoisonError::into_inner)(event);
    }
}
