//! `wend test`: flows as tests, each in a fresh session.

mod junit;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::Args;
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use serde_json::Value;
use wend_agent::{Error, ErrorKind, Flow, Progress, Settings, Wend};
use wend_session::folder::resolved;

use crate::flags::pair;
use crate::run_start::{session_in, set_up, with_variables};
use crate::{flow_files, terminal};

#[derive(Args)]
pub struct Arguments {
    /// Flows, and folders of them. In a folder, a name that begins with _ is no test
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// A flow to run once, such as a sign-in. Each test starts with a copy of its cookies and storage
    #[arg(long, value_name = "FILE.flow")]
    setup: Option<PathBuf>,
    /// How many tests run at once
    #[arg(long, short, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=64))]
    jobs: u8,
    /// Give {{NAME}} a value
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    set: Vec<(String, String)>,
    /// The folder for the tests' records (default: new ones under the state directory)
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

enum Status {
    Passed,
    Skipped(String),
    /// The flow ran, and the site did not do as it says.
    Failed(Error),
    /// The flow has a mistake, was refused, or never ran. That says nothing of the site.
    Broken(Error),
}

struct Test {
    file: PathBuf,
    status: Status,
    duration: Duration,
    /// The steps, and the place of the trajectory.
    log: Vec<String>,
}

impl Test {
    fn unrun(file: &Path, why: Error) -> Self {
        Self { file: file.into(), status: Status::Broken(why), duration: Duration::ZERO, log: Vec::new() }
    }

    fn print(&self) {
        let (word, details) = match &self.status {
            Status::Passed => ("ok", String::new()),
            Status::Skipped(why) => ("skip", why.clone()),
            Status::Failed(error) | Status::Broken(error) => {
                let word = if matches!(self.status, Status::Failed(_)) { "FAIL" } else { "ERROR" };
                let error = error.clone().showing(None).to_string();
                (word, [error].iter().chain(self.log.last()).cloned().collect::<Vec<_>>().join("\n"))
            }
        };
        let details: String = details.lines().map(|line| format!("\n      {line}")).collect();
        let seconds = self.duration.as_secs_f64();
        let _ = terminal::result(&format!("{word:<5} {} ({seconds:.1} s){details}", self.file.display()));
    }
}

#[derive(Default)]
struct Counts {
    passed: usize,
    skipped: usize,
    failed: usize,
    broken: usize,
}

impl Counts {
    fn of(tests: &[Test]) -> Self {
        let mut counts = Self::default();
        for test in tests {
            *match test.status {
                Status::Passed => &mut counts.passed,
                Status::Skipped(_) => &mut counts.skipped,
                Status::Failed(_) => &mut counts.failed,
                Status::Broken(_) => &mut counts.broken,
            } += 1;
        }
        counts
    }
}

fn files_of(arguments: &Arguments) -> Result<Vec<PathBuf>, Error> {
    let mut files = flow_files::under(&arguments.paths, |name| !name.starts_with('_'))?;
    files.retain(|file| arguments.setup.as_ref().is_none_or(|setup| resolved(setup) != resolved(file)));
    if files.is_empty() { Err(Error::input("there is no flow to test besides the setup")) } else { Ok(files) }
}

pub async fn run(arguments: &Arguments, settings: Settings) -> Result<ExitCode, Error> {
    let (started, not_run) = (Instant::now(), || Error::failed("it did not run"));
    let report = |tests: &[Test]| match &arguments.junit {
        Some(file) => terminal::save(file, junit::document(tests, started.elapsed()).as_bytes()),
        None => Ok(()),
    };
    // The report of an earlier run must not stand for this one, even if this one is killed. A pipe holds none.
    if arguments.junit.as_ref().is_some_and(|file| file.is_file() || !file.exists()) {
        report(&arguments.paths.iter().map(|path| Test::unrun(path, not_run())).collect::<Vec<_>>())?;
    }
    let (files, wend) = (files_of(arguments)?, Wend::new(settings)?);
    let mut done: Vec<_> = files.iter().map(|_| None).collect();
    let ended = terminal::until_interrupted(run_all(&wend, arguments, &files, &mut done)).await;
    wend.close().await;
    let stop = ended.unwrap_or_else(|| Err(Error::failed("the tests were stopped"))).err();
    let unrun = |file: &Path| Test::unrun(file, stop.clone().unwrap_or_else(not_run));
    let tests: Vec<_> = done.into_iter().zip(&files).map(|(test, file)| test.unwrap_or_else(|| unrun(file))).collect();
    report(&tests)?;
    stop.map_or(Ok(()), Err)?;
    let Counts { passed, skipped, failed, broken } = Counts::of(&tests);
    let others = [(skipped, "skipped"), (broken, "with errors")].into_iter().filter(|(count, _)| *count > 0);
    let others: String = others.map(|(count, what)| format!(", {count} {what}")).collect();
    terminal::result(&format!("{passed} passed, {failed} failed{others}"))?;
    Ok(if failed + broken == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Puts each file's result into its place in `done`. The error is that of the setup, or of the browser's start.
async fn run_all(
    wend: &Wend,
    arguments: &Arguments,
    files: &[PathBuf],
    done: &mut [Option<Test>],
) -> Result<(), Error> {
    let setup = arguments.setup.as_ref().map(Flow::load).transpose()?;
    let storage = &set_up(wend, setup.as_ref(), with_variables(&arguments.set)?, arguments.out.as_deref()).await?;
    let play = async |(at, file): (usize, &PathBuf)| {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let folder = arguments.out.as_ref().map(|out| out.join(format!("{}-{stem}", at + 1)));
        let test = run_one(wend, file, &arguments.set, storage, folder.as_deref()).await;
        (at, test.unwrap_or_else(|error| Test::unrun(file, error)))
    };
    let mut results = stream::iter(files.iter().enumerate()).map(&play).buffer_unordered(arguments.jobs.into());
    while let Some((at, test)) = results.next().await {
        done[at].insert(test).print();
    }
    Ok(())
}

async fn run_one(
    wend: &Wend,
    file: &Path,
    variables: &[(String, String)],
    storage: &Value,
    folder: Option<&Path>,
) -> Result<Test, Error> {
    let (flow, started, log) = (Flow::load(file)?, Instant::now(), Arc::new(Mutex::new(Vec::new())));
    let steps = log.clone();
    let run = with_variables(variables)?.on_progress(move |progress: &Progress| {
        steps.lock().push(format!("{}{}", progress.text, if progress.ok { "" } else { "  (failed)" }));
    });
    let mut session = session_in(wend, folder);
    session.start_from(storage)?;
    let outcome = session.run_flow(&flow, run).await;
    session.close().await;
    let mut log = std::mem::take(&mut *log.lock());
    log.extend(outcome.trajectory().map(|path| format!("trajectory: {}", path.display())));
    let status = match (outcome.error().cloned(), outcome.skipped(), outcome.missing_expect()) {
        (Some(error), ..) if error.kind() == ErrorKind::Failed => Status::Failed(error),
        (Some(error), ..) => Status::Broken(error),
        (None, _, Some(line)) => Status::Failed(Error::failed(format!(
            "the site accepted a write, and nothing confirmed it. After that step, add: {line}"
        ))),
        (None, Some(why), None) => Status::Skipped(why.into()),
        (None, None, None) => Status::Passed,
    };
    Ok(Test { file: file.into(), status, duration: started.elapsed(), log })
}
