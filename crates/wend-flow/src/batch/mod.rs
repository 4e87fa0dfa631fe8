//! Batches: a flow, once for each row of a file.

// A few fields of the tracked rows and the journal are read only by the queue.
#![cfg_attr(not(feature = "nats"), allow(dead_code))]

mod active;
mod cells;
mod events;
mod folder;
pub(crate) mod journal;
mod options;
mod outcome;
#[cfg(feature = "nats")]
mod queue;
mod reconcile;
mod results;
mod rollout;
mod rows;
mod runner;
mod tracked;

use std::future::pending;
use std::path::PathBuf;

use encoding_rs::Encoding;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use wend_core::verdict::RowStatus;
use wend_session::error::{Error, Result};

use self::active::ActiveBatch;
pub use self::events::BatchEvent;
use self::events::Listener;
pub use self::journal::{RowResult, RowTag};
pub use self::options::{QueueOptions, RowOptions, WorkerOptions};
pub use self::outcome::{BatchOutcome, RowOutcome, StatusCounts};

#[cfg(feature = "nats")]
pub use self::queue::run_worker;
pub use self::rows::RowsParser;
pub use self::runner::SessionSource;
use crate::flow::Flow;

type Signal = Shared<BoxFuture<'static, ()>>;

fn has_fired(signal: &Signal) -> bool {
    signal.clone().now_or_never().is_some()
}

/// A flow to be run once for each row of a file, each time in a fresh session, with the columns as variables.
///
/// Running the same batch again goes on where it stopped. A row that may have written never runs again, unless
/// [`Self::retry`] names its status.
#[derive(Clone)]
pub struct Batch {
    flow: Flow,
    rows: PathBuf,
    out: PathBuf,
    /// The variables that have one value for every row.
    constants: Vec<(String, String)>,
    setup: Option<Flow>,
    retry: Vec<RowStatus>,
    sheet: Option<String>,
    encoding: Option<&'static Encoding>,
    options: RowOptions,
    queue: Option<QueueOptions>,
    events: Listener,
    stop: Signal,
    abort: Signal,
}

impl Batch {
    /// `rows` is a file of CSV, TSV, JSON Lines or a JSON array, or XLSX with the cargo feature `workbooks`. The folder
    /// `out` gets `results.csv`, the journal, and a trajectory for each row.
    pub fn new(flow: Flow, rows: impl Into<PathBuf>, out: impl Into<PathBuf>) -> Self {
        Self {
            flow,
            rows: rows.into(),
            out: out.into(),
            constants: Vec::new(),
            setup: None,
            retry: Vec::new(),
            sheet: None,
            encoding: None,
            options: RowOptions::default(),
            queue: None,
            events: Listener::new(|_| {}),
            stop: pending().boxed().shared(),
            abort: pending().boxed().shared(),
        }
    }

    /// Gives `{{name}}` one value for every row. This wins over a column of the same name.
    pub fn set(mut self, name: &str, value: &str) -> Self {
        self.constants.push((name.into(), value.into()));
        self
    }

    /// Runs `flow` first, say to log in. Each row starts with the cookies and storage that it leaves.
    pub fn setup(self, flow: impl Into<Option<Flow>>) -> Self {
        Self { setup: flow.into(), ..self }
    }

    /// Runs the rows with these statuses again, though they may have written. A row that is `ok` never runs again.
    pub fn retry(self, statuses: &[RowStatus]) -> Self {
        Self { retry: statuses.iter().copied().filter(|status| *status != RowStatus::Ok).collect(), ..self }
    }

    /// Names the sheet of a workbook. The default is the sheet that has the flow's columns.
    pub fn sheet<'a>(self, name: impl Into<Option<&'a str>>) -> Self {
        Self { sheet: name.into().map(Into::into), ..self }
    }

    /// Names the encoding of a file that has no byte order mark. The default is UTF-8.
    pub fn encoding(self, encoding: impl Into<Option<&'static Encoding>>) -> Self {
        Self { encoding: encoding.into(), ..self }
    }

    /// Sets how the rows run on this machine.
    pub fn options(self, options: RowOptions) -> Self {
        Self { options, ..self }
    }

    /// Has the workers of a queue run the rows, each with its own [`RowOptions`].
    pub fn queue(self, queue: impl Into<Option<QueueOptions>>) -> Self {
        Self { queue: queue.into(), ..self }
    }

    /// Calls `callback` as the batch makes progress.
    pub fn on_event(self, callback: impl FnMut(BatchEvent<'_>) + Send + 'static) -> Self {
        Self { events: Listener::new(callback), ..self }
    }

    /// Once `signal` completes, no further row begins. The rows that have begun finish, so none is left in doubt. On a
    /// queue the run ends at once, and the workers go on with the rows that it has published.
    pub fn stop_on(self, signal: impl Future<Output = ()> + Send + 'static) -> Self {
        Self { stop: signal.boxed().shared(), ..self }
    }

    /// Once `signal` completes, the rows that have begun are cut off. Any that may have written is `needs-review`.
    pub fn abort_on(self, signal: impl Future<Output = ()> + Send + 'static) -> Self {
        Self { abort: signal.boxed().shared(), ..self }
    }

    fn results(&self) -> PathBuf {
        self.out.join(folder::RESULTS)
    }
}

/// Runs the rows that are due, and writes the results before and after. `sessions` is called only if a row runs here.
pub async fn run_batch<'a, S: SessionSource + 'a>(
    batch: Batch,
    secret_names: &[&str],
    sessions: impl FnOnce() -> Result<&'a S>,
) -> Result<BatchOutcome> {
    if batch.queue.is_some() && cfg!(not(feature = "nats")) {
        return Err(Error::input(format!("the queue cannot be used: {}", wend_session::error::lacks_feature("nats"))));
    }
    let active = ActiveBatch::begin(&batch, secret_names)?;
    let work = async {
        match &batch.queue {
            _ if active.due.is_empty() => Ok(()),
            #[cfg(feature = "nats")]
            Some(options) => tokio::select! {
                biased;
                () = batch.stop.clone() => Ok(()),
                result = async { options.connect().await?.submit(&active).await } => result,
            },
            _ if active.rollout.lock().limit() == 0 => Ok(()),
            _ => active.run_here(sessions()?).await,
        }
    };
    let result = tokio::select! {
        biased;
        () = batch.abort.clone() => Ok(()),
        result = work => result,
    };
    let written = active.tracked.journal.sync().await.and(active.write_results());
    result.and(written).map(|()| active.outcome())
}
