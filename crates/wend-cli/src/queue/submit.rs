//! `wend batch --queue`: puts the rows on the queue, and copies their results into the journal as they come.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::time::Duration;

use async_nats::jetstream::ErrorCode;
use async_nats::jetstream::context::PublishError;
use async_nats::jetstream::message::PublishMessage;
use futures_util::{StreamExt, TryStreamExt, stream};
use wend_core::text::count;

use super::retry::{NEEDS_ROOM, code};
use super::{Address, Job, Queue, RETRY_PAUSE, Slot, Task, VERSION, encoded, holds, persist, purge, witness};
use crate::batch::Batch;
use crate::batch::journal::{Entry, Key, RowResult, Tag};
use crate::batch::tally::Tally;
use crate::terminal::{self, Problem};

const TIMEOUT: Duration = Duration::from_secs(300);
const IN_FLIGHT: usize = 64;
/// A watch that a restart of the server has ended looks like one with no news, so a quiet one is begun anew.
const QUIET: Duration = Duration::from_secs(3);
/// A bucket with less room than this is taken to be full.
const LEAST_ROOM: u64 = 2 << 10;

pub async fn submit(batch: &Batch, address: &Address) -> Result<(), Problem> {
    let interrupted = crate::interrupted();
    tokio::select! {
        result = async { address.connect().await?.run(batch).await } => result,
        () = interrupted => {
            terminal::remark("\nThe workers go on with the rows on the queue. The same command collects their results");
            Ok(())
        }
    }
}

fn task(batch: &Batch, job: &str, row: usize) -> Task {
    let Batch { plan, .. } = batch;
    let (key, attempt) = (plan.keys[row], plan.journal.standing(plan.keys[row]).attempt);
    Task {
        version: VERSION,
        batch: plan.id.clone(),
        job: job.into(),
        key,
        attempt,
        row: plan.rows.number(row),
        values: plan.values(row),
    }
}

/// Records each attempt before it is published.
async fn enrol(Batch { plan, .. }: &Batch, rows: &[usize]) -> Result<(), Problem> {
    for &row in rows {
        let key = plan.keys[row];
        let standing = plan.journal.standing(key);
        if !standing.is_on_queue() {
            plan.journal.append(Entry::Queued { key, attempt: standing.attempt + 1, tag: Some(plan.tag(row)) })?;
        }
    }
    plan.journal.sync().await
}

impl Queue {
    /// A row cannot be taken back from the workers, so no more are published than the batch's stage allows.
    async fn run(&self, batch: &Batch) -> Result<(), Problem> {
        let plan = &batch.plan;
        let job = self.store_job(batch).await?;
        let lost = self.settle_lost_rows(batch).await?;
        let due = batch.due.iter().copied().filter(|&row| !lost.contains(&plan.keys[row]));
        let (mut rows, waiting): (Vec<_>, Vec<_>) =
            due.partition(|&row| plan.journal.standing(plan.keys[row]).is_on_queue());
        let mut tally = Tally::new(rows.len() + waiting.len());
        let mut waiting = waiting.into_iter();
        loop {
            let room = batch.stage.get().limit().saturating_sub(rows.len());
            rows.extend(waiting.by_ref().take(room));
            if rows.is_empty() {
                return self.remove(batch).await;
            }
            enrol(batch, &rows).await?;
            self.publish(batch, &job, &rows).await?;
            let rest = if waiting.len() > 0 { ". The others wait until the flow has proved itself" } else { "" };
            tally.say(&format!("{} on the queue, for wend worker{rest}", count(rows.len(), "row")));
            self.collect(batch, &job, &std::mem::take(&mut rows), &mut tally).await?;
        }
    }

    /// Takes the batch out of the bucket, once the journal has the result of every row that was sent.
    async fn remove(&self, Batch { plan, .. }: &Batch) -> Result<(), Problem> {
        if plan.journal.ledger().standings.values().any(|standing| standing.is_on_queue()) {
            return Ok(());
        }
        plan.journal.sync().await?;
        for keys in ["job.>", ">"] {
            if let Err(problem) = purge(&self.bucket, &format!("{}.{keys}", plan.id)).await {
                terminal::say(&format!("the batch {} stays in the bucket, since {}", plan.id, problem.message));
                break;
            }
        }
        Ok(())
    }

    fn too_large(&self, what: &str) -> Problem {
        Problem::input(format!(
            "{what} is larger than the {} bytes that the server takes. Raise its max_payload",
            self.max_bytes
        ))
    }

    /// Each run of the command stores its own. Rows that are on the queue then keep the flow that they were sent with,
    /// and a worker runs the setup again instead of using the cookies of an earlier run.
    async fn store_job(&self, batch: &Batch) -> Result<String, Problem> {
        let setup = batch.setup.as_ref().map(wend_agent::Flow::to_json);
        let job = encoded(&Job { flow: batch.flow.to_json(), setup, values: batch.typed.clone() });
        if job.len() > self.max_bytes {
            return Err(self.too_large("the flow, with its lock and setup,"));
        }
        let key = format!("{}.job.{:016x}", batch.plan.id, fastrand::u64(..));
        persist(TIMEOUT, || self.bucket.put(&key, job.clone().into())).await.map(|_| key)
    }

    /// If this is another server, or one that has lost its data, the marks of the rows that were on the queue have gone.
    /// Those rows become `needs-review`, even if they are not in the file at present. Returns their keys.
    async fn settle_lost_rows(&self, Batch { plan, .. }: &Batch) -> Result<HashSet<Key>, Problem> {
        let witness = witness(&plan.id);
        if persist(TIMEOUT, || self.bucket.get(&witness)).await?.is_some() {
            return Ok(HashSet::new());
        }
        let lost: HashSet<_> =
            plan.journal.ledger().standings.iter().filter(|(_, own)| own.is_on_queue()).map(|(key, _)| *key).collect();
        let rows: HashMap<_, _> = plan.keys.iter().zip(0..).filter(|(key, _)| lost.contains(key)).collect();
        for &key in &lost {
            let tag = rows.get(&key).map(|&row| plan.tag(row)).or_else(|| plan.journal.tag(key));
            let tag = tag.unwrap_or(Tag { key, row: 0, label: "no longer in the file".into() });
            plan.journal.append(Entry::Result { tag, verdict: RowResult::cut_off() })?;
        }
        plan.journal.sync().await?;
        persist(TIMEOUT, || self.bucket.put(&witness, "true".into())).await.map(|_| lost)
    }

    async fn publish(&self, batch: &Batch, job: &str, rows: &[usize]) -> Result<(), Problem> {
        let has_said_full = Cell::new(false);
        let publish = async |row| {
            let task = task(batch, job, row);
            let payload = encoded(&task);
            if payload.len() > self.max_bytes {
                return Err(self.too_large(&format!("row {}", task.row)));
            }
            let mut id = task.slot();
            while !persist(TIMEOUT, || self.offer(&payload, &id)).await? {
                self.await_room(batch, job, payload.len(), &has_said_full).await?;
                // A cluster may remember the id of a message that it has turned down.
                id = format!("{}.{:x}", task.slot(), fastrand::u64(..));
            }
            Ok(())
        };
        stream::iter(rows.iter().copied()).map(&publish).buffer_unordered(IN_FLIGHT).try_collect().await
    }

    /// False if the stream is full.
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

    /// Gives the workers time to take rows from a full stream.
    async fn await_room(&self, batch: &Batch, job: &str, bytes: usize, has_said: &Cell<bool>) -> Result<(), Problem> {
        if self.room().is_some_and(|room| bytes > room / 2) {
            return Err(Problem::input(format!("a row of {bytes} bytes is too large for the queue. {NEEDS_ROOM}")));
        }
        if !has_said.replace(true) {
            terminal::say("the queue is full, so the other rows follow as wend worker makes room");
        }
        tokio::time::sleep(QUIET / 3).await;
        self.check_bucket(batch, job).await
    }

    /// Finds the two reasons for which no result would ever come.
    async fn check_bucket(&self, batch: &Batch, job: &str) -> Result<(), Problem> {
        if !holds(&self.bucket, job, TIMEOUT).await? {
            return Err(Problem::failed("the queue has lost this batch. Run the same command again"));
        }
        let info = persist(TIMEOUT, || self.bucket.stream.get_info()).await?;
        if u64::try_from(info.config.max_bytes).is_ok_and(|most| most > 0 && info.state.bytes + LEAST_ROOM > most) {
            return Err(Problem::failed(format!(
                "the stream {} is full, so no worker can store a result of {}. Raise its max_bytes (nats stream edit), \
                 and run the same command again",
                info.config.name, batch.plan.id
            )));
        }
        Ok(())
    }

    async fn collect(&self, batch: &Batch, job: &str, rows: &[usize], tally: &mut Tally) -> Result<(), Problem> {
        let mut awaited: HashMap<_, _> = rows.iter().map(|&row| (task(batch, "", row).slot(), row)).collect();
        // A watch begins with all that it matches, so a row that runs alone is watched alone.
        let keys = match rows {
            [only] => task(batch, "", *only).slot(),
            _ => format!("{}.row.>", batch.plan.id),
        };
        let mut next = 1;
        while !awaited.is_empty() {
            let mut watch = persist(TIMEOUT, || self.bucket.watch_from_revision(&keys, next)).await?;
            while let Ok(Some(Ok(entry))) = tokio::time::timeout(QUIET, watch.next()).await {
                next = entry.revision + 1;
                let Ok(Slot::Ended(verdict)) = serde_json::from_slice(&entry.value) else { continue };
                let Some(row) = awaited.remove(&entry.key) else { continue };
                batch.record(row, verdict, tally)?;
                if awaited.is_empty() {
                    return Ok(());
                }
            }
            self.check_bucket(batch, job).await?;
            tokio::time::sleep(RETRY_PAUSE).await;
        }
        Ok(())
    }
}
