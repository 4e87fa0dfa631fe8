//! `wend worker`.

use std::time::Duration;

use clap::Args;
use wend_agent::{Error, Settings, Wend, WorkerOptions};

use super::options::{QueueArguments, RowArguments};
use super::progress::ProgressLine;
use super::{FINISHING, interrupts};

#[derive(Args)]
pub struct Arguments {
    /// How long a row stays with a worker that has gone silent. The latest worker to start sets it for all
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=3600))]
    lease: u64,
    #[command(flatten)]
    options: RowArguments,
    #[command(flatten)]
    queue: QueueArguments,
}

pub async fn run(arguments: &Arguments, settings: Result<Settings, Error>) -> Result<(), Error> {
    let wend = Wend::new(settings?)?;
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
