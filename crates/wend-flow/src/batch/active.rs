//! One run of a batch, from its start to its outcome.

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use parking_lot::Mutex;
use wend_core::text::count;
use wend_session::error::{Error, Result};

use super::events::BatchEvent;
use super::journal::{Entry, RowResult};
use super::outcome::{BatchOutcome, RowOutcome};
use super::rollout::Rollout;
use super::runner::{PlayedRow, RowHost, RowRunner, SessionSource};
use super::tracked::TrackedRows;
use super::{Batch, has_fired, results};

pub struct ActiveBatch<'a> {
    pub batch: &'a Batch,
    pub tracked: TrackedRows,
    /// The indices of the rows that are to run.
    pub due: Vec<usize>,
    pub rollout: Mutex<Rollout>,
}

impl<'a> ActiveBatch<'a> {
    pub fn begin(batch: &'a Batch, secret_names: &[&str]) -> Result<Self> {
        let tracked = TrackedRows::new(batch, secret_names)?;
        let due: Vec<_> = (0..tracked.keys.len()).filter(|&row| tracked.is_due(row, &batch.retry)).collect();
        if due.len() < tracked.keys.len() {
            batch.events.remark(&format!("going on: {} of {} to run", due.len(), count(tracked.keys.len(), "row")));
        }
        let rollout = tracked.first_rollout(&batch.flow, &batch.retry).into();
        let active = Self { batch, tracked, due, rollout };
        active.write_results().map(|()| active)
    }

    pub fn write_results(&self) -> Result<()> {
        let results = &self.batch.results();
        let backup = results::write(&self.batch.out, &self.tracked, &self.batch.flow.outputs());
        if let Some(backup) = &backup.map_err(|error| Error::io("write", results, &error))? {
            let notice = format!("{} may have been edited, so it is kept as {}", results.display(), backup.display());
            self.batch.events.notice(&notice);
        }
        Ok(())
    }

    /// Takes the result of a row, whether it ran here or on a worker.
    pub fn record(&self, row: usize, mut verdict: RowResult) -> Result<()> {
        self.tracked.fields.extend(&std::mem::take(&mut verdict.fields));
        self.tracked.journal.record_fields(&self.tracked.fields)?;
        let tag = self.tracked.tag(row);
        self.batch.events.emit(BatchEvent::RowEnded { row: &tag, result: &verdict });
        self.rollout.lock().advance(row, &verdict);
        self.tracked.journal.append(Entry::Result { tag, verdict })
    }

    pub async fn run_here(&self, sessions: &dyn SessionSource) -> Result<()> {
        let Batch { flow, out, setup, options, events, stop, .. } = self.batch;
        let host = RowHost::new(sessions, *options, events.clone());
        let mut runner =
            RowRunner::new(&host, flow.clone(), self.tracked.constants.clone(), self.tracked.fields.clone());
        runner.set_up(Some(out.join("setup")), setup.as_ref()).await?;
        events.emit(BatchEvent::Started { due: self.due.len() });
        let (mut due, jobs) = (self.due.iter(), options.jobs());
        let mut running = FuturesUnordered::new();
        let (mut result, mut has_repair) = (Ok(()), false);
        loop {
            let limit = if result.is_err() || has_fired(stop) { 0 } else { self.rollout.lock().limit().min(jobs) };
            for &row in due.by_ref().take(limit.saturating_sub(running.len())) {
                running.push(self.play(&runner, row));
            }
            let Some((row, played)) = running.next().await else { return result };
            result = result.and(played.and_then(|PlayedRow { verdict, repair }| {
                if let Some(diff) = &repair.filter(|_| !std::mem::replace(&mut has_repair, true)) {
                    let file = out.join(self.tracked.tag(row).folder()).join("repair.diff");
                    events.emit(BatchEvent::Repaired { diff, file: Some(&file) });
                }
                self.record(row, RowResult { trajectory: None, ..verdict })
            }));
        }
    }

    async fn play(&self, runner: &RowRunner<'_>, row: usize) -> (usize, Result<PlayedRow>) {
        let tracked = &self.tracked;
        let (journal, tagger, fields) = (tracked.journal.clone(), tracked.tagger(row), tracked.fields.clone());
        let record_write = async move {
            journal.record_fields(&fields)?;
            journal.append(Entry::Write { tag: tagger() })?;
            journal.sync().await
        };
        (
            row,
            runner.play(Some(self.batch.out.join(tracked.tag(row).folder())), &tracked.values(row), record_write).await,
        )
    }

    pub fn outcome(&self) -> BatchOutcome {
        let tracked = &self.tracked;
        let outcome = |row| RowOutcome {
            number: tracked.rows.number(row),
            status: tracked.status(row),
            is_due: tracked.is_due(row, &[]),
        };
        let stopped_by = match *self.rollout.lock() {
            Rollout::Stopped(row) => Some((tracked.tag(row), tracked.verdict(row))),
            _ => None,
        };
        let rows = (0..tracked.keys.len()).map(outcome).collect();
        BatchOutcome { rows, ran: tracked.journal.index().ran, results: self.batch.results(), stopped_by }
    }
}
