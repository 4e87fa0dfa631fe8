//! Puts a batch's rows on the queue, as its schedule hands them out.

use std::collections::HashSet;
use std::sync::Once;

use async_nats::jetstream::ErrorCode;
use async_nats::jetstream::context::PublishError;
use async_nats::jetstream::message::PublishMessage;
use futures_util::{StreamExt, TryStreamExt, stream};
use wend_core::text::count;
use wend_session::Error;

use super::claims::has_key;
use super::collect::{Collector, QUIET};
use super::messages::{Job, Task, VERSION, encoded};
use super::retry::{NEEDS_ROOM, code, with_retries};
use super::{IN_FLIGHT, PATIENT_TIMEOUT as TIMEOUT, Queue, begun_key, purge};
use crate::batch::Batch;
use crate::batch::active::ActiveBatch;
use crate::batch::events::BatchEvent;
use crate::batch::journal::{Entry, Key, Part, RowResult, RowTag, Stage};
use crate::batch::schedule::Action;
use crate::batch::tracked::TrackedRows;
use crate::flow::Flow;

const FULL: &str = "the queue is full, so the other rows follow as wend worker makes room";
/// A bucket with less room than this is taken to be full.
const LEAST_ROOM: u64 = 2 << 10;
/// More than a stream stores beside a message's payload.
const MESSAGE_OVERHEAD: usize = 512;

pub(super) fn task(active: &ActiveBatch<'_>, job: &str, (row, action): (usize, Action)) -> Task {
    let tracked = &active.tracked;
    Task {
        version: VERSION,
        batch: tracked.id.clone(),
        job: job.into(),
        key: tracked.keys[row],
        attempt: tracked.journal.state(tracked.keys[row]).attempt,
        row: tracked.rows.number(row),
        look: (action == Action::Look).then(|| fastrand::u32(..)),
        work: active.attempt(row, action),
    }
}

/// Records each attempt before it is published.
async fn record_attempts(tracked: &TrackedRows, rows: impl Iterator<Item = usize>) -> Result<(), Error> {
    for row in rows {
        let key = tracked.keys[row];
        let state = tracked.journal.state(key);
        if !state.is_on_queue() {
            tracked.journal.append(Entry::Queued { key, attempt: state.attempt + 1, tag: Some(tracked.tag(row)) })?;
        }
    }
    tracked.journal.sync().await
}

/// The verdict on a row whose claim has gone. Of a flow with loops, any turn may have written.
fn lost(active: &ActiveBatch<'_>, key: Key) -> RowResult {
    let mut progress = active.tracked.journal.index().progress(key);
    progress.set(&Part::Unknown, Stage::Begun);
    RowResult { progress: active.batch.flow.loop_names().next().map(|_| progress.into()), ..RowResult::cut_off() }
}

impl Queue {
    /// A row that has begun to write cannot be taken back, so no more are published than the batch's rollout allows.
    pub async fn submit(&self, active: &ActiveBatch<'_>) -> Result<(), Error> {
        let ActiveBatch { batch, tracked, .. } = active;
        let job = &self.store_job(batch, &tracked.id).await?;
        batch.events.emit(BatchEvent::Started { due: active.due });
        self.begin(active, job).await?;
        let mut work: Vec<_> = active.take_queued().into_iter().map(|row| (row, Action::Play)).collect();
        let (mut collector, mut has_recalled) = (Collector::new(self, active, job), false);
        loop {
            for work in collector.take_lost() {
                let task = task(active, job, work);
                collector.expect(task.claim_key(), work);
                let (payload, id) = (encoded(&task), format!("{}.{:x}", task.claim_key(), fastrand::u64(..)));
                with_retries(TIMEOUT, || self.offer(&payload, &id)).await?;
            }
            let mut playing = collector.playing + work.len();
            while let Some((row, action)) = active.next(playing)? {
                playing += usize::from(action == Action::Play);
                work.push((row, action));
            }
            if !work.is_empty() {
                self.send(active, job, std::mem::take(&mut work), &mut collector).await?;
            }
            if active.has_failed_too_often() && !std::mem::replace(&mut has_recalled, true) {
                collector.recall().await?;
            }
            match active.next_look().map(Into::into) {
                None if collector.is_idle() => return self.remove(active).await,
                next_look => collector.collect_one(next_look).await?,
            }
        }
    }

    async fn send(
        &self,
        active: &ActiveBatch<'_>,
        job: &str,
        work: Vec<(usize, Action)>,
        collector: &mut Collector<'_>,
    ) -> Result<(), Error> {
        let plays = work.iter().filter(|(_, action)| *action == Action::Play).map(|(row, _)| *row);
        let play_count = plays.clone().count();
        record_attempts(&active.tracked, plays).await?;
        let reported_full = &Once::new();
        let tasks = work.into_iter().map(|work| {
            let task = task(active, job, work);
            collector.expect(task.claim_key(), work);
            self.publish(active, task, reported_full)
        });
        stream::iter(tasks).buffer_unordered(IN_FLIGHT).try_collect::<()>().await?;
        if play_count > 0 {
            let rest =
                if active.has_waiting_rows() { ". The others wait until the flow has proved itself" } else { "" };
            active.batch.events.notice(&format!("{} on the queue, for wend worker{rest}", count(play_count, "row")));
        }
        Ok(())
    }

    /// Takes the batch out of the bucket, once the journal has the result of every row that was sent.
    pub(super) async fn remove(&self, ActiveBatch { batch, tracked, .. }: &ActiveBatch<'_>) -> Result<(), Error> {
        if tracked.journal.index().states.values().any(|state| state.is_on_queue()) {
            return Ok(());
        }
        tracked.journal.sync().await?;
        for keys in ["job.>", ">"] {
            if let Err(error) = &purge(&self.bucket, &format!("{}.{keys}", tracked.id)).await {
                batch.events.notice(&format!("the batch {} stays in the bucket, since {error}", tracked.id));
                break;
            }
        }
        Ok(())
    }

    fn too_large(&self, what: &str) -> Error {
        Error::input(format!(
            "{what} is larger than the {} bytes that the server takes. Raise its max_payload",
            self.max_bytes
        ))
    }

    /// Each run of a batch stores its own job. Rows that are on the queue then keep the flow that they were sent with,
    /// and a worker runs the setup again instead of using the cookies of an earlier run.
    pub(super) async fn store_job(&self, batch: &Batch, id: &str) -> Result<String, Error> {
        let [setup, verify] = [&batch.setup, &batch.verify].map(|flow| flow.as_ref().map(Flow::to_json));
        let job = encoded(&Job { flow: batch.flow.to_json(), setup, verify, values: batch.constants.clone() });
        if job.len() > self.max_bytes {
            return Err(self.too_large("the flow, with its lock and setup,"));
        }
        let key = format!("{id}.job.{:016x}", fastrand::u64(..));
        with_retries(TIMEOUT, || self.bucket.put(&key, job.clone().into())).await.map(|_| key)
    }

    /// Marks the batch as begun, by the run of the command that has stored `job`.
    pub(super) async fn begin(&self, active: &ActiveBatch<'_>, job: &str) -> Result<(), Error> {
        self.settle_lost_rows(active).await?;
        with_retries(TIMEOUT, || self.bucket.put(begun_key(&active.tracked.id), job.to_owned().into())).await.map(drop)
    }

    /// If this is another server, or one that has lost its data, the claims on the rows that were on the queue have gone.
    /// Those rows become `needs-review`, even if they are not in the file at present.
    async fn settle_lost_rows(&self, active: &ActiveBatch<'_>) -> Result<(), Error> {
        let (tracked, begun_key) = (&active.tracked, begun_key(&active.tracked.id));
        if has_key(&self.bucket, &begun_key, TIMEOUT).await? {
            return Ok(());
        }
        for row in active.take_queued() {
            active.record(row, lost(active, tracked.keys[row]))?;
        }
        let others: HashSet<_> =
            tracked.journal.index().states.iter().filter(|(_, own)| own.is_on_queue()).map(|(key, _)| *key).collect();
        for key in others {
            let nameless = RowTag { key, group: None, content: None, row: 0, label: "no longer in the file".into() };
            let tag = tracked.journal.tag(key).unwrap_or(nameless);
            tracked.journal.append(Entry::Result { tag, verdict: lost(active, key) })?;
        }
        tracked.journal.sync().await
    }

    pub(super) async fn publish(
        &self,
        active: &ActiveBatch<'_>,
        task: Task,
        reported_full: &Once,
    ) -> Result<(), Error> {
        let payload = encoded(&task);
        if payload.len() > self.max_bytes {
            return Err(self.too_large(&format!("row {}", task.row)));
        }
        let mut id = task.claim_key();
        while !with_retries(TIMEOUT, || self.offer(&payload, &id)).await? {
            let bytes = payload.len();
            if self.room().is_some_and(|room| bytes + MESSAGE_OVERHEAD > room) {
                return Err(Error::input(format!("a row of {bytes} bytes is too large for the queue. {NEEDS_ROOM}")));
            }
            reported_full.call_once(|| active.batch.events.notice(FULL));
            // The workers get time to take rows from the stream.
            tokio::time::sleep(QUIET / 3).await;
            self.check_bucket(&task.batch, &task.job).await?;
            // A cluster may remember the id of a message that it has turned down.
            id = format!("{}.{:x}", task.claim_key(), fastrand::u64(..));
        }
        Ok(())
    }

    /// Returns false if the stream is full.
    async fn offer(&self, payload: &[u8], id: &str) -> Result<bool, PublishError> {
        let message = PublishMessage::build().payload(payload.to_vec().into()).message_id(id);
        match self.jetstream.send_publish(self.subject.clone(), message).await?.await {
            Err(error) if code(&error) == Some(ErrorCode::STREAM_STORE_FAILED) && self.room().is_some() => Ok(false),
            stored => stored.map(|_| true),
        }
    }

    /// How many bytes of rows the stream holds, if it has a limit.
    fn room(&self) -> Option<usize> {
        usize::try_from(self.rows.cached_info().config.max_bytes).ok().filter(|bytes| *bytes > 0)
    }

    /// Finds the two reasons for which no result would ever come.
    pub(super) async fn check_bucket(&self, batch: &str, job: &str) -> Result<(), Error> {
        if !has_key(&self.bucket, job, TIMEOUT).await? {
            return Err(Error::failed("the queue has lost this batch. Run the same command again"));
        }
        let info = with_retries(TIMEOUT, || self.bucket.stream.get_info()).await?;
        if u64::try_from(info.config.max_bytes).is_ok_and(|most| most > 0 && info.state.bytes + LEAST_ROOM > most) {
            return Err(Error::failed(format!(
                "the stream {} is full, so no worker can store a result of {}. Raise its max_bytes (nats stream edit), \
                 and run the same command again",
                info.config.name, batch
            )));
        }
        Ok(())
    }
}
