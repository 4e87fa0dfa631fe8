//! The flags of `wend batch` that say which rows are one record, and which of them run.

use std::path::PathBuf;

use clap::Args;
use wend_agent::{Batch, Error, Flow, RowNumbers, RowStatus};

#[derive(Args)]
pub struct OnceArguments {
    /// The columns that identify a record. A key that was written is never written again, whatever else has changed
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    key: Vec<String>,
    /// Run the flow once for each group of rows that agree in this column. `for each NAME in rows` goes through them
    #[arg(long, value_name = "COLUMN")]
    group_by: Option<String>,
    /// A flow that only reads, and looks up a row's record. It settles rows that need review, and guards every retry
    #[arg(long, value_name = "FILE.flow")]
    verify: Option<PathBuf>,
    /// Run these rows again, though they may have written: not-found, needs-review, failed, refused
    #[arg(long, value_name = "STATUS,...", value_delimiter = ',', value_parser = retried)]
    retry: Vec<RowStatus>,
    /// Run only these rows, by the sheet's numbers, as in 2-5,9
    #[arg(long, value_name = "ROWS")]
    only: Option<RowNumbers>,
    /// Give rows a status first, once you have looked at the site: ok, skipped, not-found or needs-review
    #[arg(long, value_name = "ROWS=STATUS", value_parser = marks)]
    mark: Vec<Marks>,
    /// Stop once this many rows in a row have failed alike (default 5; 0 is never)
    #[arg(long, value_name = "N")]
    stop_after: Option<u32>,
}

#[derive(Clone)]
struct Marks(Vec<(RowNumbers, RowStatus)>);

fn status(text: &str) -> Option<RowStatus> {
    serde_json::from_value(text.trim().to_lowercase().replace('_', "-").into()).ok()
}

fn retried(text: &str) -> Result<RowStatus, &'static str> {
    status(text).filter(|status| *status < RowStatus::Pending).ok_or("write not-found, needs-review, failed or refused")
}

/// Reads `2-5,9=ok`, and several such marks with commas between.
fn marks(mut text: &str) -> Result<Marks, String> {
    let mut marks = Vec::new();
    while marks.is_empty() || !text.is_empty() {
        let (rows, rest) = text.split_once('=').ok_or("write the row's number and its status, as in 7=ok")?;
        let (name, rest) = rest.split_once(',').unwrap_or((rest, ""));
        let status = status(name).ok_or("after = write ok, skipped, not-found, needs-review, failed or pending")?;
        marks.push((rows.parse().map_err(|error: Error| error.to_string())?, status));
        text = rest;
    }
    Ok(Marks(marks))
}

impl OnceArguments {
    pub fn apply(&self, batch: Batch) -> Result<Batch, Error> {
        let mut batch = batch
            .key(&self.key)
            .group_by(self.group_by.as_deref())
            .verify(self.verify.as_ref().map(Flow::load).transpose()?)
            .retry(&self.retry)
            .only(self.only.clone());
        for (rows, status) in self.mark.iter().flat_map(|marks| &marks.0) {
            batch = batch.mark(rows.clone(), *status);
        }
        Ok(self.stop_after.into_iter().fold(batch, Batch::stop_after))
    }
}
