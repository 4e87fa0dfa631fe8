//! Running a batch's rows on this machine.

use std::sync::Arc;

use futures_util::future::{BoxFuture, OptionFuture};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use wend_core::flow::KnownFields;
use wend_session::error::Result;

use super::active::ActiveBatch;
use super::attempt::Finding;
use super::events::BatchEvent;
use super::journal::{Entry, Journal, Mark, Progress, RowResult, RowTag};
use super::parts::Recorder;
use super::runner::{Flows, PlayedRow, RowHost, RowRunner, SessionSource};
use super::schedule::Action;
use super::{Batch, has_fired};

/// Records the writes of one row in the journal.
struct JournalRecorder<T> {
    journal: Journal,
    fields: KnownFields,
    tagger: T,
}

impl<T: Fn() -> RowTag + Send + Sync + 'static> Recorder for JournalRecorder<T> {
    fn record(self: Arc<Self>, mark: Mark, _: Progress) -> BoxFuture<'static, Result<()>> {
        async move {
            let tag = (self.tagger)();
            match mark {
                Mark::Begin(begin) => {
                    self.journal.record_fields(&self.fields)?;
                    self.journal.append(Entry::Write { tag, begin })?;
                    self.journal.sync().await
                }
                // If a power cut loses this entry, the part is only in doubt.
                Mark::End(end) => self.journal.append(Entry::Part { key: tag.key, end }),
            }
        }
        .boxed()
    }
}

enum Done {
    Played(Result<PlayedRow>),
    Looked(Finding),
}

pub fn host<'a>(active: &ActiveBatch<'_>, sessions: &'a dyn SessionSource) -> RowHost<'a> {
    RowHost::new(sessions, active.batch.options, active.batch.events.clone())
}

/// A runner whose setup has run.
pub async fn runner<'a>(active: &ActiveBatch<'_>, host: &'a RowHost<'a>) -> Result<RowRunner<'a>> {
    let (Batch { flow, out, setup, verify, .. }, tracked) = (active.batch, &active.tracked);
    let flows = Flows { flow: flow.clone(), setup: setup.clone(), verify: verify.clone() };
    let mut runner = RowRunner::new(host, flows, tracked.constants.clone(), tracked.fields.clone());
    runner.out = Some(out.clone());
    runner.set_up().await.map(|()| runner)
}

pub async fn run(active: &ActiveBatch<'_>, sessions: &dyn SessionSource) -> Result<()> {
    let Batch { out, options, events, stop, .. } = active.batch;
    let (host, tracked) = (host(active, sessions), &active.tracked);
    let runner = runner(active, &host).await?;
    events.emit(BatchEvent::Started { due: active.due });
    let mut running = FuturesUnordered::new();
    let (mut result, mut playing, mut has_repair) = (Ok(()), 0, false);
    loop {
        let has_room =
            |running: usize, result: &Result<()>| result.is_ok() && running < options.jobs() && !has_fired(stop);
        while has_room(running.len(), &result) {
            match runner.check_signed_in().and_then(|()| active.next(playing)) {
                Ok(Some((row, action))) => {
                    playing += usize::from(action == Action::Play);
                    running.push(work(active, &runner, row, action));
                }
                Ok(None) => break,
                Err(error) => result = Err(error),
            }
        }
        let next_look = active.next_look().filter(|_| has_room(running.len(), &result));
        let (row, done) = tokio::select! {
            Some(done) = running.next() => done,
            Some(()) = OptionFuture::from(next_look.map(|time| tokio::time::sleep_until(time.into()))) => continue,
            () = stop.clone(), if next_look.is_some() => continue,
            else => return result,
        };
        let recorded = match done {
            Done::Looked(finding) => active.record_finding(row, finding),
            Done::Played(played) => {
                playing -= 1;
                played.and_then(|PlayedRow { verdict, repair }| {
                    if let Some(diff) = &repair.filter(|_| !std::mem::replace(&mut has_repair, true)) {
                        let file = out.join(tracked.tag(row).folder()).join("repair.diff");
                        events.emit(BatchEvent::Repaired { diff, file: Some(&file) });
                    }
                    active.record(row, RowResult { trajectory: None, ..verdict })
                })
            }
        };
        result = result.and(recorded);
    }
}

async fn work(active: &ActiveBatch<'_>, runner: &RowRunner<'_>, row: usize, action: Action) -> (usize, Done) {
    let (tracked, attempt) = (&active.tracked, active.attempt(row, action));
    let folder = active.batch.out.join(tracked.tag(row).folder());
    let done = match action {
        Action::Look => Done::Looked(runner.look(Some(&folder), &attempt).await),
        Action::Play => {
            let (journal, fields) = (tracked.journal.clone(), tracked.fields.clone());
            let recorder = Arc::new(JournalRecorder { journal, fields, tagger: tracked.tagger(row) });
            Done::Played(runner.play(Some(&folder), &attempt, recorder).await)
        }
    };
    (row, done)
}
