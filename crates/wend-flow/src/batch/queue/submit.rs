//! Puts a batch's rows on the queue, and copies their results into the journal as they come.

use std::collections::{HashMap, HashSet};
use std::sync::Once;
use std::time::Duration;

use async_nats::jetstream::ErrorCode;
use async_nats::jetstream::context::PublishError;
use async_nats::jetstream::message::PublishMessage;
use futures_util::{StreamExt, TryStreamExt, stream};
use wend_core::text::count;
use wend_session::Error;

use super::retry::{NEEDS_ROOM, code, with_retries};
use super::{Claim, Job, Queue, RETRY_PAUSE, Task, VERSION, begun_key, encoded, has_key, purge};
use crate::batch::Batch;
use crate::batch::active::ActiveBatch;
use crate::batch::events::BatchEvent;
use crate::batch::journal::{Entry, Key, RowResult, RowTag};
use crate::batch::tracked::TrackedRows;
use crate::flow::Flow;

const TIMEOUT: Duration = Duration::from_secs(300);
const FULL: &str = "the queue is full, so the other rows follow as wend worker makes room";
const IN_FLIGHT: usize = 64;
/// A restart of the server ends a watch silently, so a watch that has been quiet for this long is begun anew.
const QUIET: Duration = Duration::from_secs(3);
/// A bucket with less room than this is taken to be full.
const LEAST_ROOM: u64 = 2 << 10;

fn task(tracked: &TrackedRows, job: &str, row: usize) -> Task {
    let key = tracked.keys[row];
    let attempt = tracked.journal.state(key).attempt;
    let values = tracked.values(row);
    Task {
        version: VERSION,
        batch: tracked.id.clone(),
        job: job.into(),
        key,
        attempt,
        row: tracked.rows.number(row),
        values,
    }
}

/// Records each attempt before it is published.
async fn record_attempts(tracked: &TrackedRows, rows: &[usize]) -> Result<(), Error> {
    for &row in rows {
        let key = tracked.keys[row];
        let state = tracked.journal.state(key);
        if !state.is_on_queue() {
            tracked.journal.append(Entry::Queued { key, attempt: state.attempt + 1, tag: Some(tracked.tag(row)) })?;
        }
    }
    tracked.journal.sync().await
}

impl Queue {
    /// A row cannot be taken back from the workers, so no more are published than the batch's rollout allows.
    pub async fn submit(&self, active: &ActiveBatch<'_>) -> Result<(), Error> {
        let ActiveBatch { batch, tracked, .. } = active;
        let job = self.store_job(batch, &tracked.id).await?;
        let lost = self.settle_lost_rows(tracked).await?;
        let (mut rows, waiting): (Vec<_>, Vec<_>) = (active.due.iter().copied())
            .filter(|&row| !lost.contains(&tracked.keys[row]))
            .partition(|&row| tracked.journal.state(tracked.keys[row]).is_on_queue());
        batch.events.emit(BatchEvent::Started { due: rows.len() + waiting.len() });
        let mut waiting = waiting.into_iter();
        loop {
            let room = active.rollout.lock().limit().saturating_sub(rows.len());
            rows.extend(waiting.by_ref().take(room));
            if rows.is_empty() {
                return self.remove(active).await;
            }
            record_attempts(tracked, &rows).await?;
            self.publish(active, &job, &rows).await?;
            let rest = if waiting.len() > 0 { ". The others wait until the flow has proved itself" } else { "" };
            batch.events.notice(&format!("{} on the queue, for wend worker{rest}", count(rows.len(), "row")));
            self.collect(active, &job, &std::mem::take(&mut rows)).await?;
        }
    }

    /// Takes the batch out of the bucket, once the journal has the result of every row that was sent.
    async fn remove(&self, ActiveBatch { batch, tracked, .. }: &ActiveBatch<'_>) -> Result<(), Error> {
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
    async fn store_job(&self, batch: &Batch, id: &str) -> Result<String, Error> {
        let setup = batch.setup.as_ref().map(Flow::to_json);
        let job = encoded(&Job { flow: batch.flow.to_json(), setup, values: batch.constants.clone() });
        if job.len() > self.max_bytes {
            return Err(self.too_large("the flow, with its lock and setup,"));
        }
        let key = format!("{id}.job.{:016x}", fastrand::u64(..));
        with_retries(TIMEOUT, || self.bucket.put(&key, job.clone().into())).await.map(|_| key)
    }

    /// If this is another server, or one that has lost its data, the claims on the rows that were on the queue have gone.
    /// Those rows become `needs-review`, even if they are not in the file at present. Returns their keys.
    async fn settle_lost_rows(&self, tracked: &TrackedRows) -> Result<HashSet<Key>, Error> {
        let begun_key = begun_key(&tracked.id);
        if with_retries(TIMEOUT, || self.bucket.get(&begun_key)).await?.is_some() {
            return Ok(HashSet::new());
        }
        let lost: HashSet<_> =
            tracked.journal.index().states.iter().filter(|(_, own)| own.is_on_queue()).map(|(key, _)| *key).collect();
        let rows: HashMap<_, _> = tracked.keys.iter().zip(0..).filter(|(key, _)| lost.contains(key)).collect();
        for &key in &lost {
            let tag = rows.get(&key).map(|&row| tracked.tag(row)).or_else(|| tracked.journal.tag(key));
            let tag = tag.unwrap_or(RowTag { key, row: 0, label: "no longer in the file".into() });
            tracked.journal.append(Entry::Result { tag, verdict: RowResult::cut_off() })?;
        }
        tracked.journal.sync().await?;
        with_retries(TIMEOUT, || self.bucket.put(&begun_key, "true".into())).await.map(|_| lost)
    }

    async fn publish(&self, active: &ActiveBatch<'_>, job: &str, rows: &[usize]) -> Result<(), Error> {
        let (tracked, reported_full) = (&active.tracked, &Once::new());
        let publish = |at: usize| async move {
            let task = task(tracked, job, rows[at]);
            let payload = encoded(&task);
            if payload.len() > self.max_bytes {
                return Err(self.too_large(&format!("row {}", task.row)));
            }
            let mut id = task.claim_key();
            while !with_retries(TIMEOUT, || self.offer(&payload, &id)).await? {
                let bytes = payload.len();
                if self.room().is_some_and(|room| bytes > room / 2) {
                    return Err(Error::input(format!(
                        "a row of {bytes} bytes is too large for the queue. {NEEDS_ROOM}"
                    )));
                }
                reported_full.call_once(|| active.batch.events.notice(FULL));
                // The workers get time to take rows from the stream.
                tokio::time::sleep(QUIET / 3).await;
                self.check_bucket(tracked, job).await?;
                // A cluster may remember the id of a message that it has turned down.
                id = format!("{}.{:x}", task.claim_key(), fastrand::u64(..));
            }
            Ok(())
        };
        stream::iter(0..rows.len()).map(publish).buffer_unordered(IN_FLIGHT).try_collect().await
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
    async fn check_bucket(&self, tracked: &TrackedRows, job: &str) -> Result<(), Error> {
        if !has_key(&self.bucket, job, TIMEOUT).await? {
            return Err(Error::failed("the queue has lost this batch. Run the same command again"));
        }
        let info = with_retries(TIMEOUT, || self.bucket.stream.get_info()).await?;
        if u64::try_from(info.config.max_bytes).is_ok_and(|most| most > 0 && info.state.bytes + LEAST_ROOM > most) {
            return Err(Error::failed(format!(
                "the stream {} is full, so no worker can store a result of {}. Raise its max_bytes (nats stream edit), \
                 and run the same command again",
                info.config.name, tracked.id
            )));
        }
        Ok(())
    }

    async fn collect(&self, active: &ActiveBatch<'_>, job: &str, rows: &[usize]) -> Result<(), Error> {
        let tracked = &active.tracked;
        let mut awaited: HashMap<_, _> = rows.iter().map(|&row| (task(tracked, "", row).claim_key(), row)).collect();
        // A watch begins with all that it matches, so a row that runs alone is watched alone.
        let keys = match rows {
            [only] => task(tracked, "", *only).claim_key(),
            _ => format!("{}.row.>", tracked.id),
        };
        let mut next = 1;
        while !awaited.is_empty() {
            let mut watch = with_retries(TIMEOUT, || self.bucket.watch_from_revision(&keys, next)).await?;
            while let Ok(Some(Ok(entry))) = tokio::time::timeout(QUIET, watch.next()).await {
                next = entry.revision + 1;
                let Ok(Claim::Ended(verdict)) = serde_json::from_slice(&entry.value) else { continue };
                let Some(row) = awaited.remove(&entry.key) else { continue };
                active.record(row, verdict)?;
                if awaited.is_empty() {
                    return Ok(());
                }
            }
            self.check_bucket(tracked, job).await?;
            tokio::time::sleep(RETRY_PAUSE).await;
        }
        Ok(())
    }
}
