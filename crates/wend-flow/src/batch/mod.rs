//! Batches: a flow, once for each row of a file.

// A few fields of the tracked rows and the journal are read only by the queue.
#![cfg_attr(not(feature = "nats"), allow(dead_code))]

mod active;
mod admit;
mod attempt;
mod cells;
mod events;
mod findings;
mod folder;
mod hold;
pub(crate) mod journal;
mod local;
mod marks;
mod options;
mod outcome;
mod parts;
mod plan;
pub(crate) mod plan_file;
mod play_row;
#[cfg(feature = "nats")]
mod queue;
mod reconcile;
mod records;
mod rehearsal;
mod results;
mod rollout;
mod rows;
mod runner;
mod schedule;
mod selection;
mod sign_in;
mod streak;
mod tracked;
mod verifier;
mod verify;

use std::future::pending;
use std::path::PathBuf;

use encoding_rs::Encoding;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use wend_core::verdict::RowStatus;
use wend_session::error::{Error, Result};

use self::active::ActiveBatch;
pub use self::cells::read_rows;
pub use self::events::BatchEvent;
use self::events::Listener;
pub use self::journal::{RowResult, RowTag};
pub use self::options::{QueueOptions, RowOptions, WorkerOptions};
pub use self::outcome::{BatchOutcome, PlanOutcome, RowOutcome, StatusCounts};
pub(crate) use self::play_row::LAST_PAGE;

#[cfg(feature = "nats")]
pub use self::queue::run_worker;
pub use self::rows::{HiddenRows, ReadOptions, RowsParser};
pub use self::runner::SessionSource;
use self::schedule::Rules;
pub use self::selection::RowNumbers;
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
    verify: Option<Flow>,
    key: Vec<String>,
    group_by: Option<String>,
    retry: Vec<RowStatus>,
    only: Option<RowNumbers>,
    marks: Vec<(RowNumbers, RowStatus)>,
    stop_after: u32,
    is_plan: bool,
    reading: ReadOptions,
    options: RowOptions,
    queue: Option<QueueOptions>,
    events: Listener,
    stop: Signal,
    abort: Signal,
}

impl Batch {
    /// `rows` is a file of CSV, TSV, JSON Lines or a JSON array, or XLSX, XLS or ODS with the cargo feature
    /// `workbooks`. The folder `out` gets `results.csv`, the journal, and a trajectory for each row.
    pub fn new(flow: Flow, rows: impl Into<PathBuf>, out: impl Into<PathBuf>) -> Self {
        Self {
            flow,
            rows: rows.into(),
            out: out.into(),
            constants: Vec::new(),
            setup: None,
            verify: None,
            key: Vec::new(),
            group_by: None,
            retry: Vec::new(),
            only: None,
            marks: Vec::new(),
            stop_after: streak::DEFAULT_LIMIT,
            is_plan: false,
            reading: ReadOptions::default(),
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

    /// Runs `flow` first, say to log in. Each row starts with the cookies and storage that it leaves. If a
    /// row lands on the page where it signed in, it runs again.
    pub fn setup(self, flow: impl Into<Option<Flow>>) -> Self {
        Self { setup: flow.into(), ..self }
    }

    /// Looks up each row that is in doubt with `flow`, which may only read, and each row before it is retried. The row
    /// becomes `ok` if the flow passes, and `not-found` if it fails for want of the record.
    pub fn verify(self, flow: impl Into<Option<Flow>>) -> Self {
        Self { verify: flow.into(), ..self }
    }

    /// Names the columns that identify a record. A key that was written is never written again, whatever else in the
    /// file has changed.
    pub fn key(self, columns: &[impl AsRef<str>]) -> Self {
        Self { key: columns.iter().map(|column| column.as_ref().into()).collect(), ..self }
    }

    /// Runs the flow once for each group of rows that agree in this column. `for each NAME in rows` goes through the
    /// rows of the group. Without [`Self::key`], the column is the key too.
    pub fn group_by<'a>(self, column: impl Into<Option<&'a str>>) -> Self {
        Self { group_by: column.into().map(Into::into), ..self }
    }

    /// Runs only these rows, and the groups that they belong to.
    pub fn only(self, rows: impl Into<Option<RowNumbers>>) -> Self {
        Self { only: rows.into(), ..self }
    }

    /// Gives these rows a status before any row runs, on the word of someone who has looked at the site.
    pub fn mark(mut self, rows: RowNumbers, status: RowStatus) -> Self {
        self.marks.push((rows, status));
        self
    }

    /// Begins no further row once this many in a row have failed alike. The default is 5, and 0 is never.
    pub fn stop_after(self, failures: u32) -> Self {
        Self { stop_after: failures, ..self }
    }

    /// Runs each row only up to its first write, which is not sent, and writes `plan.csv`. The rows need no grant to
    /// write. A later run into the same folder sends a row's first write only if it agrees with the plan.
    pub fn plan(self, is_plan: bool) -> Self {
        Self { is_plan, ..self }
    }

    /// Runs the rows with these statuses again, though they may have written. `ok` and `skipped` do not count.
    pub fn retry(self, statuses: &[RowStatus]) -> Self {
        Self { retry: statuses.iter().copied().filter(|status| !status.is_done()).collect(), ..self }
    }

    /// Names the sheet of a workbook. The default is the sheet that has the flow's columns.
    pub fn sheet<'a>(mut self, name: impl Into<Option<&'a str>>) -> Self {
        self.reading.sheet = name.into().map(Into::into);
        self
    }

    /// Names the encoding of a file that has no byte order mark. The default is UTF-8.
    pub fn encoding(mut self, encoding: impl Into<Option<&'static Encoding>>) -> Self {
        self.reading.encoding = encoding.into();
        self
    }

    /// Says how to read the file, in place of any earlier [`Self::sheet`] and [`Self::encoding`].
    pub fn reading(self, reading: ReadOptions) -> Self {
        Self { reading, ..self }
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

    fn rules(&self) -> Rules {
        Rules { retry: self.retry.clone(), can_verify: self.verify.is_some() }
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
            _ if active.due == 0 => Ok(()),
            #[cfg(feature = "nats")]
            Some(options) => tokio::select! {
                biased;
                () = batch.stop.clone() => Ok(()),
                result = async {
                    let queue = options.connect().await?;
                    if batch.is_plan { queue.plan(&active).await } else { queue.submit(&active).await }
                } => result,
            },
            _ if batch.is_plan => plan::make(&active, sessions()?).await,
            _ if !active.has_work() => Ok(()),
            _ => local::run(&active, sessions()?).await,
        }
    };
    let result = tokio::select! {
        biased;
        () = batch.abort.clone() => Ok(()),
        result = work => result,
    };
    let written = active.tracked.journal.sync().await.and(active.write_results());
    let plan = active.finish_plan();
    result.and(written).and(plan).map(|plan| BatchOutcome { plan, ..active.outcome() })
}
