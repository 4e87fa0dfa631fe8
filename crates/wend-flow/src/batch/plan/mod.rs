//! `--plan`: each row runs up to its first write, which is shown and not sent. A later run is held to what was shown.

mod row;
mod table;

use futures_util::{StreamExt, future, stream};
use wend_core::verdict::RowStatus;
use wend_session::error::Result;

use super::active::ActiveBatch;
use super::attempt::{Attempt, PlanRole};
use super::events::BatchEvent;
use super::outcome::{PlanOutcome, StatusCounts};
use super::plan_file::{RowPlan, folder_of};
use super::runner::SessionSource;
use super::schedule::Action;
use super::{findings, has_fired, local};

impl ActiveBatch<'_> {
    /// The rows that the same command would play without `--plan`.
    pub fn rows_to_plan(&self) -> Vec<usize> {
        let is_due = |row: &usize| {
            let standing = self.tracked.standing(*row);
            self.is_selected(*row) && standing.is_due(&self.batch.retry) && !standing.state.is_on_queue()
        };
        self.tracked.records.firsts().filter(is_due).collect()
    }

    /// The attempt that plans the row. `None` if the row needs no browser, and has been recorded.
    pub fn attempt_to_plan(&self, row: usize) -> Result<Option<Attempt>> {
        match findings::of_duplicate(&self.tracked, row) {
            Some(verdict) => self.record_plan(row, verdict.into()).map(|()| None),
            None => Ok(Some(Attempt { plan: Some(PlanRole::Make), ..self.attempt(row, Action::Play) })),
        }
    }

    /// Takes the plan of a row, whether it was made here or on a worker. The row's status stays as it is.
    pub fn record_plan(&self, row: usize, mut plan: RowPlan) -> Result<()> {
        let Some(store) = &self.plan else { return Ok(()) };
        self.take_notes(row, &mut plan.result)?;
        self.count_toward_stop(row, &plan.result);
        let tag = self.tracked.tag(row);
        self.batch.events.emit(BatchEvent::RowEnded { row: &tag, result: &plan.result });
        let parts_done = self.tracked.journal.index().progress(tag.key).finished().count();
        if plan.result.is_ambiguous {
            return Err(wend_session::Error::input(plan.result.error));
        }
        store.append(tag, parts_done, plan)
    }

    /// Writes `plan.csv`.
    pub fn finish_plan(&self) -> Result<Option<PlanOutcome>> {
        let Some(store) = self.plan.as_ref().filter(|_| self.batch.is_plan) else { return Ok(None) };
        store.sync()?;
        let rows = self.rows_to_plan();
        let planned = || rows.iter().map(|&row| store.get(self.tracked.keys[row]).filter(|own| store.is_latest(own)));
        let (mut counts, mut writes) = (StatusCounts::default(), 0);
        for row in planned() {
            counts.add(row.as_ref().map_or(RowStatus::Pending, |row| row.status));
            writes += usize::from(row.is_some_and(|row| row.write.is_some()));
        }
        let file = self.batch.out.join(table::FILE);
        table::write(&file, self.tracked.rows.wants_bom, || planned().flatten())?;
        Ok(Some(PlanOutcome { file, counts, writes }))
    }
}

/// Plans the rows on this machine.
pub async fn make(active: &ActiveBatch<'_>, sessions: &dyn SessionSource) -> Result<()> {
    let (batch, rows) = (active.batch, active.rows_to_plan());
    let host = local::host(active, sessions);
    let runner = &local::runner(active, &host).await?;
    batch.events.emit(BatchEvent::Started { due: rows.len() });
    let plan_row = |row: usize| async move {
        runner.check_signed_in()?;
        let Some(attempt) = active.attempt_to_plan(row)? else { return Ok(()) };
        let folder = batch.out.join(folder_of(&active.tracked.tag(row)));
        active.record_plan(row, runner.plan(Some(&folder), &attempt).await?)
    };
    let goes_on = |_: &usize| future::ready(!has_fired(&batch.stop) && !active.has_failed_too_often());
    let mut planned = stream::iter(rows).take_while(goes_on).map(plan_row).buffer_unordered(batch.options.jobs());
    while let Some(result) = planned.next().await {
        result?;
    }
    Ok(())
}
