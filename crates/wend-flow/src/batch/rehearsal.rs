//! Finding an ambiguous cell before the batch's first write.
//!
//! Only the page shows whether a column goes into a date or a number field. Each cell carries its column's doubts, so
//! the first row to reach such a field stops the batch. Where a row may pass the field by, the ambiguous rows are
//! rehearsed first: they run up to their first write, which is dropped.

use std::collections::BTreeSet;
use std::path::Path;

use wend_core::flow::{Control, variable_key};
use wend_core::report::Failure;
use wend_core::verdict::RowStatus;
use wend_session::error::{Error, Result};

use super::attempt::RowCells;
use super::journal::RowResult;
use super::runner::{RowRunner, one_line};
use super::tracked::TrackedRows;
use crate::flow::Flow;

/// The rows or groups that hold the first ambiguous cell of each column which `flow` does not always type.
pub fn rows_to_rehearse(tracked: &TrackedRows, flow: &Flow) -> Vec<RowCells> {
    let uses = flow.steps.uses();
    // An `include` passes a value on under another name, so any line of it may type that.
    let is_passed_on = |at: usize| matches!(flow.steps.lines[at].control(), Some(Control::Include { .. }));
    let unsure = uses.iter().filter(|own| (own.is_typed && own.is_conditional) || is_passed_on(own.at));
    let names: Vec<_> =
        unsure.filter_map(|own| flow.steps.sheet_column(own)).map(|(name, _)| variable_key(name)).collect();
    let columns = tracked.columns.of_flow().into_iter().filter(|(name, _)| names.contains(&variable_key(name)));
    let rows = columns.flat_map(|(_, column)| tracked.rows.conventions(column).doubts().map(|doubt| doubt.row));
    let firsts: BTreeSet<_> =
        rows.filter_map(|row| tracked.keys.iter().position(|key| *key == tracked.keys[row])).collect();
    firsts.into_iter().map(|row| tracked.cells(row)).collect()
}

/// The result of a row that has met an ambiguous cell, which may be another row's. It has yet to run, unless it wrote.
pub fn stopped(verdict: RowResult) -> RowResult {
    RowResult { is_ambiguous: true, status: if verdict.wrote { verdict.status } else { RowStatus::Pending }, ..verdict }
}

pub fn is_ambiguous(error: &Error) -> bool {
    error.failure() == Failure::AmbiguousCell
}

impl RowRunner<'_> {
    /// Returns a result only if one of the rows has brought an ambiguous cell to its field.
    pub(super) async fn rehearse(&self, folder: Option<&Path>, rows: &[RowCells]) -> Result<Option<RowResult>> {
        for cells in rows {
            let login = self.login.current().await;
            let mut session = self.new_session(folder.map(|folder| folder.join("rehearsal")), &login)?;
            let mut run =
                self.run_options(cells).heal(false).before_first_write(async { Err("this is a rehearsal".into()) });
            run.flow.fields = self.fields.clone();
            run.steps.download_folder = Some(session.folder().into());
            if let Some(error) = self.run_flow(&mut session, &self.flow(), run).await.error.filter(is_ambiguous) {
                return Ok(Some(stopped(RowResult::unwritten(RowStatus::Failed, one_line(&error)))));
            }
        }
        Ok(None)
    }
}
