//! `wend eval tasks`, `miniwob` and `puzzles`.

use std::path::PathBuf;

use clap::{Args, value_parser};
use wend_agent::{Error, Settings};
use wend_eval::{EvalOptions, MiniWob, Puzzles, Route, Summary, Tasks};

use crate::terminal;

#[derive(Args)]
pub struct SuiteArguments {
    /// Write the suite's hash, the models and the settings to this file, and run nothing
    #[arg(long, value_name = "FILE", conflicts_with = "prereg")]
    register: Option<PathBuf>,
    /// Refuse to run unless all is as that file says, and record its hash
    #[arg(long, value_name = "FILE")]
    prereg: Option<PathBuf>,
    /// Print the totals as one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct TasksArguments {
    /// JSON Lines of {id, url, task, expect: {answer, text, no_text, url}}
    suite: PathBuf,
    /// The run's folder. One that holds a part of this run is continued
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Find targets never by sight (tree), or always (vision)
    #[arg(long, default_value = "auto", value_parser = terminal::one_of::<Route>())]
    route: Route,
    /// Play each task this many times
    #[arg(long, value_name = "N", default_value = "1", value_parser = value_parser!(u32).range(1..=1000))]
    repeats: u32,
    #[command(flatten)]
    common: SuiteArguments,
}

#[derive(Args)]
pub struct MiniWobArguments {
    /// MiniWoB++, as a clone or an unpacked wheel
    #[arg(long)]
    dir: PathBuf,
    /// Only these, such as login-user,click-* (default: all)
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    tasks: Vec<String>,
    /// Play each task with this many seeds
    #[arg(long, value_name = "N", default_value = "5", value_parser = value_parser!(u32).range(1..=1000))]
    seeds: u32,
    /// The first of them
    #[arg(long, value_name = "N", default_value = "0", value_parser = value_parser!(u32).range(..=1 << 31))]
    seed: u32,
    /// The run's folder. One that holds a part of this run is continued
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    common: SuiteArguments,
}

#[derive(Args)]
pub struct PuzzlesArguments {
    /// Your benchmark server. With ?type=T, that one puzzle
    #[arg(long, default_value = "http://127.0.0.1:7860")]
    url: String,
    /// Such as Mirror:5,Box_Folding:[0:3]+[10:15] (default: 20 of each type)
    #[arg(long, value_name = "TYPES")]
    puzzles: Option<String>,
    /// At most this many in all
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// The server's seed
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    /// A new agent for each puzzle. Otherwise one keeps its memory within a type
    #[arg(long, alias = "no-memory")]
    isolate_puzzles: bool,
    /// The page's width (default 1280)
    #[arg(long, value_name = "PIXELS")]
    window_width: Option<u32>,
    /// The page's height (default 720)
    #[arg(long, value_name = "PIXELS")]
    window_height: Option<u32>,
    /// Where the run's folder goes
    #[arg(long, value_name = "DIR", default_value = "llm_logs")]
    llm_log_dir: PathBuf,
    /// Log no prompts, and keep the run's folder in the state directory
    #[arg(long)]
    no_log_llm: bool,
    /// The run's name. That of an earlier run continues it (default: the time)
    #[arg(long, value_name = "ID")]
    run_id: Option<String>,
    #[command(flatten)]
    common: SuiteArguments,
}

impl SuiteArguments {
    async fn run(self, suite: impl AsyncFnOnce(EvalOptions) -> Result<Option<Summary>, Error>) -> Result<(), Error> {
        let arguments = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into()).collect();
        let Self { register, prereg, json } = self;
        let options =
            EvalOptions { prereg, register, arguments, say: terminal::say, stop: Box::pin(crate::interrupted()) };
        let Some(summary) = suite(options).await? else {
            terminal::say("Registered. Commit that file, and then run with --prereg in place of --register");
            return Ok(());
        };
        let text = if json { format!("{:#}\n", summary.to_json()) } else { summary.to_string() };
        let printed = terminal::output(&text);
        terminal::remark(&format!("run: {}", summary.folder.display()));
        match summary.is_cut_short {
            true => Err(Error::failed("the run was stopped. The same --out or --run-id continues it")),
            false => printed,
        }
    }
}

pub async fn tasks(arguments: TasksArguments, settings: Settings) -> Result<(), Error> {
    let TasksArguments { suite, out, route, repeats, common } = arguments;
    common.run(async |options| Tasks { suite, out, route, repeats }.run(settings, options).await).await
}

pub async fn miniwob(arguments: MiniWobArguments, settings: Settings) -> Result<(), Error> {
    let MiniWobArguments { dir, tasks, seeds, seed, out, common } = arguments;
    let suite = MiniWob { dir, tasks, seeds: seed..seed + seeds, out };
    common.run(async |options| suite.run(settings, options).await).await
}

pub async fn puzzles(arguments: PuzzlesArguments, mut settings: Settings) -> Result<(), Error> {
    let PuzzlesArguments { url, puzzles, limit, seed, run_id, window_width, window_height, common, .. } = arguments;
    let log_dir = Some(arguments.llm_log_dir).filter(|_| !arguments.no_log_llm);
    let suite = Puzzles { url, puzzles, limit, seed, isolate: arguments.isolate_puzzles, log_dir, run_id };
    if window_width.or(window_height).is_some() {
        settings.set("viewport", &format!("{}x{}", window_width.unwrap_or(1280), window_height.unwrap_or(720)))?;
    }
    common.run(async |options| suite.run(settings, options).await).await
}
