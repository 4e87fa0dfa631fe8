//! `wend batch` and `wend worker`.

mod meter;
mod once;
mod options;
mod plan;
mod progress;
mod reading;

use std::cell::OnceCell;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use futures_util::FutureExt;
use serde_json::json;
use wend_agent::{Batch, BatchOutcome, Error, ErrorKind, Flow, RowOptions, RowStatus, Settings, Wend, WorkerOptions};
use wend_session::text::count;

use self::once::OnceArguments;
use self::options::{QueueArguments, RowArguments};
use self::progress::ProgressLine;
pub use self::reading::ReadArguments;
use crate::terminal;

const FINISHING: &str = "\nFinishing the rows that have begun. Interrupt again to cut them off";
const LEAVING_QUEUE: &str = "\nThe workers go on with the rows on the queue. The same command collects their results";

#[derive(Args)]
pub struct Arguments {
    /// The flow to run for each row
    #[arg(value_name = "FILE.flow")]
    flow: PathBuf,
    /// CSV, TSV, XLSX, XLS, ODS or JSON Lines, with a column for each variable
    #[arg(value_name = "ROWS")]
    rows: PathBuf,
    /// The batch's folder, with results.csv. The same command goes on where it stopped
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Give {{NAME}} one value for every row
    #[arg(long, value_name = "NAME=VALUE", value_parser = crate::flags::pair)]
    set: Vec<(String, String)>,
    /// Run this flow first, say to log in. Each row starts with the cookies and storage that it leaves
    #[arg(long, value_name = "FILE.flow")]
    setup: Option<PathBuf>,
    /// Send no write: show what each row would send, in plan.csv and the report. A later run is held to that
    #[arg(long)]
    plan: bool,
    #[command(flatten)]
    once: OnceArguments,
    #[command(flatten)]
    reading: ReadArguments,
    /// Print the counts as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: RowArguments,
    #[command(flatten)]
    queue: QueueArguments,
}

#[derive(Args)]
pub struct WorkerArguments {
    /// How long a row stays with a worker that has gone silent. The latest worker to start sets it for all
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=3600))]
    lease: u64,
    #[command(flatten)]
    options: RowArguments,
    #[command(flatten)]
    queue: QueueArguments,
}

/// Two futures: one for the first interrupt, which prints `remark`, and one for the second. Until one of them is
/// polled, an interrupt ends the process.
fn interrupts(remark: &'static str) -> (impl Future<Output = ()> + Send, impl Future<Output = ()> + Send) {
    let first = async {
        crate::interrupted().await;
        terminal::remark(remark);
    };
    let first = first.shared();
    (first.clone(), first.then(|()| crate::interrupted()))
}

pub async fn run(arguments: &Arguments, settings: Settings) -> Result<(), Error> {
    let options = arguments.options.parsed();
    let queue = arguments.queue.parsed();
    let is_queued = queue.is_some();
    if is_queued && options != RowOptions::default() {
        return Err(Error::input(
            "with --queue the workers run the rows. Give --jobs, --rate, --heal and --screenshots to wend worker",
        ));
    }
    let (stop, abort) = interrupts(if is_queued { LEAVING_QUEUE } else { FINISHING });
    let mut progress = ProgressLine::new();
    let batch = Batch::new(Flow::load(&arguments.flow)?, &arguments.rows, &arguments.out)
        .setup(arguments.setup.as_ref().map(Flow::load).transpose()?)
        .reading(arguments.reading.parsed())
        .plan(arguments.plan)
        .options(options)
        .queue(queue)
        .on_event(move |event| progress.show(event))
        .stop_on(stop)
        .abort_on(abort);
    let batch = arguments.once.apply(batch)?;
    let batch = arguments.set.iter().fold(batch, |batch, (name, value)| batch.set(name, value));
    // The browser's settings are checked only if a row runs here, so they cannot fail a batch that is only submitted.
    let wend = OnceCell::new();
    let sessions = || Wend::new(settings.clone()).map(|new| wend.get_or_init(|| new));
    let outcome = wend_flow::batch::run_batch(batch, &settings.secret_names(), sessions).await;
    if let Some(wend) = wend.get() {
        wend.close().await;
    }
    let outcome = outcome?;
    match &outcome.plan {
        Some(plan) => plan::summarize(&outcome, plan, &arguments.out, arguments.json),
        None => summarize(&outcome, arguments, is_queued),
    }
}

/// Prints the counts. Unless every row that was asked for is `ok` or `skipped`, the error says what to do next.
fn summarize(outcome: &BatchOutcome, arguments: &Arguments, is_queued: bool) -> Result<(), Error> {
    let (all, counts, results) = (outcome.rows.len(), outcome.counts(), outcome.results.to_string_lossy());
    terminal::say(&format!("{}: {counts}. Results: {results}", count(all, "row")));
    let left: Vec<_> = outcome.rows.iter().filter(|row| row.is_selected && !row.status.is_done()).collect();
    let unfinished = left.len();
    if arguments.json {
        let summary =
            json!({ "ok": unfinished == 0, "rows": all, "ran": outcome.ran, "counts": counts, "results": results });
        terminal::result(&summary.to_string())?;
    }
    if unfinished == 0 {
        return Ok(());
    }
    let mut message = format!("not every row is ok. See why: wend report {}", arguments.out.display());
    if let Some((row, result)) = &outcome.stopped_by {
        let flow = arguments.flow.display();
        let advice = match &result.missing_expect {
            Some(line) => format!("If the site has it, add this line to the end of {flow}:\n  {line}"),
            None => format!("If the site has it, correct the steps that follow the write in {flow}"),
        };
        message += &format!("\nThe batch stopped, because the site accepted {row} and nothing confirmed it. {advice}");
    }
    if let Some((rows, error)) = &outcome.stopped_after {
        let rows = count(*rows as usize, "row");
        message += &format!("\nThe batch stopped after {rows} had failed alike (--stop-after 0 goes on): {error}");
    }
    let due = left.iter().filter(|row| row.is_due).count();
    if due > 0 {
        let verb = if is_queued { "goes on with" } else { "runs" };
        let command = if outcome.stopped_by.is_some() { "After that, the same command" } else { "The same command" };
        message += &format!("\n{command} {verb} {}", count(due, "row"));
    }
    let having = |status| left.iter().filter(|row| row.status == status).count();
    let missing = left.iter().filter(|row| row.status == RowStatus::NotFound && !row.is_due).count();
    if missing > 0 {
        message += &format!("\n--retry not-found runs {} that the site lacks", count(missing, "row"));
    }
    if unfinished > due + missing {
        let held = count(unfinished - due - missing, "row");
        message += &format!("\nOnly --retry runs {held} that may have written. Check the site first");
    }
    let kind = if having(RowStatus::Refused) == unfinished { ErrorKind::Refused } else { ErrorKind::Failed };
    Err(Error::failed(message).with_kind(kind))
}

pub async fn run_worker(arguments: &WorkerArguments, settings: Settings) -> Result<(), Error> {
    let wend = Wend::new(settings)?;
    let queue =
        arguments.queue.parsed().ok_or_else(|| Error::input("name the NATS server with --queue nats://HOST:4222"))?;
    let options =
        WorkerOptions { queue, lease: Duration::from_secs(arguments.lease), rows: arguments.options.parsed() };
    let (stop, abort) = interrupts(FINISHING);
    let mut progress = ProgressLine::new();
    let result = tokio::select! {
        biased;
        () = abort => Ok(()),
        result = wend.run_worker(options, move |event| progress.show(event), stop) => result,
    };
    wend.close().await;
    result
}
