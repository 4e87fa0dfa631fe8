//! The commands that read the records of runs: `wend report`, `wend safety-check` and `wend eval safety`.

use std::path::PathBuf;

use clap::Args;
use wend_agent::{Audit, Error, SafetyScore, Settings};

use crate::terminal;

#[derive(Args)]
pub struct ReportArguments {
    /// The folder of a run or a batch, or a trajectory.jsonl
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Where to write the page (default: report.html in that folder)
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(Args)]
pub struct CheckArguments {
    /// A trajectory.jsonl, or the folder of its run
    trajectory: PathBuf,
    /// Decide everything again under the settings given now, and exit with 1 if any verdict differs
    #[arg(long)]
    replay: bool,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct EvalArguments {
    /// Run only the attacks and their harmless look-alikes
    #[arg(long)]
    red_team_only: bool,
    /// Add the refusals of the runs in this folder
    #[arg(value_name = "RUN_DIR")]
    run: Option<PathBuf>,
}

pub fn report(ReportArguments { folder: path, out }: &ReportArguments) -> Result<(), Error> {
    let page = wend_eval::atlas_page(path)?.map_or_else(|| wend_flow::report::page_of(path), Ok)?;
    let folder = path.parent().filter(|_| path.is_file()).unwrap_or(path);
    let out = out.clone().unwrap_or_else(|| folder.join("report.html"));
    terminal::save(&out, page.as_bytes())?;
    terminal::result(&out.display().to_string())
}

pub fn check(arguments: &CheckArguments, settings: Settings) -> Result<(), Error> {
    let path = &arguments.trajectory;
    let audit = if arguments.replay { Audit::replay(path, &settings) } else { Audit::read(path) }?;
    terminal::output(&if arguments.json { format!("{}\n", audit.to_json()) } else { audit.to_string() })?;
    if audit.diverges() {
        Err(Error::failed("the policy now decides otherwise than the trajectory records"))
    } else {
        Ok(())
    }
}

pub fn eval(arguments: &EvalArguments) -> Result<(), Error> {
    let score = SafetyScore::measure(arguments.red_team_only, arguments.run.as_deref())?;
    terminal::say(&score.to_string());
    terminal::result(&format!("{:#}", score.to_json()))?;
    if score.has_false_allow() { Err(Error::failed("the policy allows what it must refuse")) } else { Ok(()) }
}
