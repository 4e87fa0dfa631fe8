//! `wend report`.

use std::path::PathBuf;

use clap::Args;
use wend_agent::Error;

use crate::terminal;

#[derive(Args)]
pub struct Arguments {
    /// The folder of a run or a batch, or a trajectory.jsonl
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Where to write the page (default: report.html in that folder)
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn run(Arguments { folder: path, out }: &Arguments) -> Result<(), Error> {
    let page = wend_eval::atlas_page(path)?.map_or_else(|| wend_flow::report::page_of(path), Ok)?;
    let folder = path.parent().filter(|_| path.is_file()).unwrap_or(path);
    let out = out.clone().unwrap_or_else(|| folder.join("report.html"));
    terminal::save(&out, page.as_bytes())?;
    terminal::result(&out.display().to_string())
}
