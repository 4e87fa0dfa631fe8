//! `wend worker`: takes rows from the queue, and runs them with its own grants and secrets.

use std::cell::{Cell, RefCell};
use std::collections::{HashSet, VecDeque};
use std::rc::Rc;
use std::time::Duration;

use async_nats::jetstream::consumer::{PullConsumer, pull};
use async_nats::jetstream::stream::ConsumerError;
use async_nats::jetstream::{AckKind, ErrorCode, Message, kv};
use clap::Args;
use futures_util::StreamExt;
use futures_util::future::join_all;
use tokio::sync::Mutex;
use tokio::time::Instant;
use wend_agent::{Error, ErrorKind, Flow, Settings, Wend};

use super::retry::code;
use super::{
    Address, Job, Queue, REQUEST_TIMEOUT, RETRY_PAUSE, Slot, Task, VERSION, encoded, holds, persist, purge, witness,
};
use crate::batch::journal::{RowResult, Status};
use crate::batch::runner::{Pace, Runner, Turns};
use crate::batch::until_stopped;
use crate::terminal::{self, Problem};

/// A page waits for its mark, and a step gives up after ten seconds.
const MARK_TIMEOUT: Duration = Duration::from_secs(4);
const TIMEOUT: Duration = Duration::from_secs(60);
/// A row that keeps ending its workers must not go round for ever.
const MAX_DELIVERIES: i64 = 25;
const MAX_RUNNERS: usize = 8;
/// How long the rows of a batch fail for its setup before that is tried again. A login must not be tried for each.
const SETUP_PAUSE: Duration = Duration::from_secs(30);

#[derive(Args)]
pub struct Arguments {
    /// How long a row stays with a worker that has gone silent. The latest worker to start sets it for all
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=3600))]
    lease: u64,
    #[command(flatten)]
    pace: Pace,
    #[command(flatten)]
    queue: Address,
}

/// A job that has been set up, or the verdict that each of its rows gets, and when that was found.
type Prepared = Result<Rc<Ready>, (RowResult, Instant)>;

struct Ready {
    runner: Runner,
    /// Those that all its rows share.
    values: Vec<(String, String)>,
}

struct Worker<'a> {
    arguments: &'a Arguments,
    wend: &'a Wend,
    queue: Queue,
    consumer: PullConsumer,
    turns: Turns,
    jobs: Mutex<VecDeque<(String, Prepared)>>,
    /// The rows in hand, which a restarted server may deliver again.
    running: RefCell<HashSet<String>>,
}

pub async fn run(arguments: &Arguments, settings: Result<Settings, Error>) -> Result<(), Problem> {
    let (wend, is_stopping) = (Wend::new(settings?)?, Cell::new(false));
    let result = until_stopped(&is_stopping, serve(arguments, &wend, &is_stopping)).await;
    wend.close().await;
    result
}

async fn serve(arguments: &Arguments, wend: &Wend, is_stopping: &Cell<bool>) -> Result<(), Problem> {
    let queue = arguments.queue.connect().await?;
    // A worker without a browser would fail every row that it takes.
    wend.session().storage_state().await?;
    let consumer = persist(TIMEOUT, || join(&queue, Duration::from_secs(arguments.lease))).await?;
    let (turns, jobs, running) = Default::default();
    let worker = Worker { arguments, wend, queue, consumer, turns, jobs, running };
    terminal::remark(&format!("waiting for rows, {} at a time", arguments.pace.jobs()));
    let work = async |_| {
        while !is_stopping.get() {
            if let Some(message) = worker.next().await {
                worker.handle(&message).await;
            }
        }
    };
    join_all((0..arguments.pace.jobs()).map(&work)).await;
    Ok(())
}

/// The consumer that all workers share. Its `max_ack_pending` is how many rows they may have in hand together.
async fn join(queue: &Queue, lease: Duration) -> Result<PullConsumer, ConsumerError> {
    let config = |max_ack_pending| pull::Config {
        durable_name: Some("workers".into()),
        ack_wait: lease,
        max_ack_pending,
        max_waiting: 10_000,
        ..Default::default()
    };
    match queue.rows.create_consumer(config(100_000)).await {
        // Given none, the server takes the lowest of its default, its own limit and the account's.
        Err(error) if code(&error) == Some(ErrorCode::CONSUMER_MAX_PENDING_ACK_EXCESS) => {
            queue.rows.create_consumer(config(0)).await
        }
        joined => joined,
    }
}

/// Puts `value` under a key that has none, and gives whatever is there afterwards, with its revision. So it is safe to
/// repeat when an answer was lost.
async fn claim(bucket: &kv::Store, key: &str, value: Slot, timeout: Duration) -> Result<(Slot, u64), Problem> {
    let bytes = &encoded(&value);
    let attempt = || async move {
        match bucket.update(key, bytes.clone().into(), 0).await {
            Ok(revision) => Ok(Err(revision)),
            Err(error) => bucket.entry(key).await.ok().flatten().map(Ok).ok_or(error),
        }
    };
    Ok(persist(timeout, attempt).await?.map_or_else(|revision| (value, revision), |entry| read(&entry)))
}

/// What cannot be read, such as a key that someone has deleted, counts as another's mark.
fn read(entry: &kv::Entry) -> (Slot, u64) {
    (serde_json::from_slice(&entry.value).unwrap_or(Slot::Writing(0)), entry.revision)
}

impl Worker<'_> {
    async fn next(&self) -> Option<Message> {
        let pull = async {
            self.consumer.batch().max_messages(1).expires(REQUEST_TIMEOUT / 2).messages().await.ok()?.next().await?.ok()
        };
        let message = tokio::time::timeout(REQUEST_TIMEOUT, pull).await.ok().flatten();
        if message.is_none() {
            tokio::time::sleep(RETRY_PAUSE / 4).await;
        }
        message
    }

    /// The row is acknowledged only once its verdict is stored. Anything less brings it back.
    async fn handle(&self, message: &Message) {
        let task = serde_json::from_slice::<Task>(&message.payload).ok().filter(|task| task.version <= VERSION);
        let Some(task) = task else {
            terminal::say("left a row that this version of wend cannot read");
            return drop(message.ack_with(AckKind::Nak(Some(TIMEOUT))).await);
        };
        if !self.running.borrow_mut().insert(task.slot()) {
            return;
        }
        let keep = async {
            loop {
                tokio::time::sleep(Duration::from_secs(self.arguments.lease) / 4).await;
                let _ = message.ack_with(AckKind::Progress).await;
            }
        };
        let deliveries = message.info().map_or(1, |info| info.delivered);
        let settled =
            tokio::select! { settled = self.settle_if_wanted(&task, deliveries) => settled, never = keep => never };
        self.running.borrow_mut().remove(&task.slot());
        let (reply, answer) = match settled {
            Ok(Some(RowResult { status, error, .. })) => (format!("{status} {error}"), AckKind::Ack),
            Ok(None) => ("dropped, since its batch is no longer on the queue".into(), AckKind::Ack),
            Err(problem) => (format!("put back: {}", problem.message), AckKind::Nak(Some(REQUEST_TIMEOUT))),
        };
        terminal::say(format!("{} row {}: {reply}", task.batch, task.row).replace(char::is_control, " ").trim_end());
        let _ = tokio::time::timeout(REQUEST_TIMEOUT, message.double_ack_with(answer)).await;
    }

    /// None for a row whose batch has been removed. A second copy of a row can outlast its batch.
    async fn settle_if_wanted(&self, task: &Task, deliveries: i64) -> Result<Option<RowResult>, Problem> {
        let bucket = &self.queue.bucket;
        if !holds(bucket, &task.job, TIMEOUT).await? {
            return Ok(None);
        }
        let settled = self.settle(task, deliveries).await;
        if holds(bucket, &witness(&task.batch), TIMEOUT).await? {
            return settled.map(Some);
        }
        // The batch was removed meanwhile, and nobody else would remove the key that this worker may have left.
        purge(bucket, &task.slot()).await.map(|()| settled.ok())
    }

    async fn settle(&self, task: &Task, deliveries: i64) -> Result<RowResult, Problem> {
        let (bucket, key, own) = (&self.queue.bucket, task.slot(), fastrand::u64(1..));
        let (slot, revision) = match persist(TIMEOUT, || bucket.entry(&key)).await? {
            Some(entry) => read(&entry),
            None => {
                let verdict = match deliveries {
                    MAX_DELIVERIES.. => RowResult::unwritten(Status::Failed, "no worker got to the end of it"),
                    _ => self.play(task, own).await?,
                };
                // A verdict takes the key as a mark does, so that a worker that was only slow can no longer write.
                let (slot, revision) = claim(bucket, &key, Slot::Ended(verdict.clone()), TIMEOUT).await?;
                if slot == Slot::Writing(own) || (verdict.wrote && slot == Slot::Ended(RowResult::cut_off())) {
                    let ended = encoded(&Slot::Ended(verdict.clone()));
                    return persist(TIMEOUT, || bucket.put(&key, ended.clone().into())).await.map(|_| verdict);
                }
                (slot, revision)
            }
        };
        match slot {
            Slot::Ended(verdict) => Ok(verdict),
            Slot::Writing(_) => {
                let stored = bucket.update(&key, encoded(&Slot::Ended(RowResult::cut_off())).into(), revision).await;
                stored.map(|_| RowResult::cut_off()).map_err(|error| Problem::failed(error.to_string()))
            }
        }
    }

    async fn play(&self, task: &Task, own: u64) -> Result<RowResult, Problem> {
        let job = match self.prepared(&task.job).await? {
            Ok(prepared) => prepared,
            Err(verdict) => return Ok(verdict),
        };
        let (bucket, key, job_key) = (self.queue.bucket.clone(), task.slot(), task.job.clone());
        let mark = async move {
            let (slot, _) = claim(&bucket, &key, Slot::Writing(own), MARK_TIMEOUT).await?;
            let is_own = slot == Slot::Writing(own) && holds(&bucket, &job_key, MARK_TIMEOUT).await?;
            if is_own { Ok(()) } else { Err(Problem::failed("another worker has the row")) }
        };
        let played =
            job.runner.play(self.wend.session(), &[job.values.as_slice(), &task.values].concat(), mark).await?;
        played.repair.iter().for_each(|diff| terminal::remark(&format!("the flow needed repair:\n{diff}")));
        let verdict = played.verdict;
        if encoded(&verdict).len() <= self.queue.max_bytes {
            return Ok(verdict);
        }
        let error = "the flow ran, but what it read is larger than the server's max_payload";
        Ok(RowResult { wrote: verdict.wrote, fields: verdict.fields, ..RowResult::unwritten(Status::Failed, error) })
    }

    /// Each worker runs a batch's setup for itself, so no cookie travels.
    async fn prepared(&self, key: &str) -> Result<Result<Rc<Ready>, RowResult>, Problem> {
        let mut jobs = self.jobs.lock().await;
        jobs.retain(|(_, job)| !job.as_ref().is_err_and(|(_, since)| since.elapsed() > SETUP_PAUSE));
        let job = match jobs.iter().position(|(own, _)| own == key).and_then(|at| jobs.remove(at)) {
            Some((_, job)) => job,
            None => {
                let stored = persist(TIMEOUT, || self.queue.bucket.get(key)).await?.unwrap_or_default();
                self.prepare(&stored).await.map(Rc::new).map_err(|Problem { status, message }| {
                    let status =
                        if status == terminal::status(ErrorKind::Refused) { Status::Refused } else { Status::Failed };
                    (RowResult::unwritten(status, message.split("\n\n").next().unwrap_or_default()), Instant::now())
                })
            }
        };
        jobs.push_front((key.into(), job.clone()));
        jobs.truncate(MAX_RUNNERS);
        Ok(job.map_err(|(verdict, _)| verdict))
    }

    async fn prepare(&self, stored: &[u8]) -> Result<Ready, Problem> {
        let job: Job = serde_json::from_slice(stored)
            .map_err(|_| Problem::failed("the queue no longer holds the batch's flow"))?;
        let (flow, setup) = (Flow::from_json(&job.flow)?, job.setup.as_ref().map(Flow::from_json).transpose()?);
        let mut runner = Runner::new(flow, Vec::new(), self.arguments.pace.clone(), self.turns.clone());
        runner.set_up(self.wend.session(), setup.as_ref(), &job.values).await?;
        Ok(Ready { runner, values: job.values })
    }
}
