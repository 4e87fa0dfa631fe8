//! A worker: takes rows from the queue, and runs them with its own grants and secrets.

use std::cell::RefCell;
use std::collections::{HashSet, VecDeque};
use std::rc::Rc;
use std::time::Duration;

use async_nats::jetstream::consumer::{PullConsumer, pull};
use async_nats::jetstream::stream::ConsumerError;
use async_nats::jetstream::{AckKind, ErrorCode, Message, kv};
use futures_util::future::join_all;
use futures_util::{FutureExt, StreamExt};
use tokio::sync::Mutex;
use tokio::time::Instant;
use wend_core::verdict::RowStatus;
use wend_session::{Error, ErrorKind};

use super::retry::{code, with_retries};
use super::{Claim, Job, Queue, REQUEST_TIMEOUT, RETRY_PAUSE, Task, VERSION, begun_key, encoded, has_key, purge};
use crate::batch::events::{BatchEvent, Listener};
use crate::batch::has_fired;
use crate::batch::journal::RowResult;
use crate::batch::options::WorkerOptions;
use crate::batch::runner::{PlayedRow, RowHost, RowRunner, SessionSource};
use crate::flow::Flow;

/// A page's write waits for the row's claim, and a step gives up after ten seconds.
const CLAIM_TIMEOUT: Duration = Duration::from_secs(4);
const TIMEOUT: Duration = Duration::from_secs(60);
/// A row that keeps ending its workers must not go round for ever.
const MAX_DELIVERIES: i64 = 25;
const MAX_RUNNERS: usize = 8;
/// How long a failed setup is remembered, and fails its batch's rows. A login must not be tried for each row.
const SETUP_PAUSE: Duration = Duration::from_secs(30);

/// A job that has been set up. If its setup failed: the verdict that each of its rows gets, and the time of the failure.
type CachedJob<'a> = Result<Rc<RowRunner<'a>>, (RowResult, Instant)>;

struct Worker<'a> {
    host: &'a RowHost<'a>,
    lease: Duration,
    queue: Queue,
    consumer: PullConsumer,
    jobs: Mutex<VecDeque<(String, CachedJob<'a>)>>,
    /// The rows in hand, which a restarted server may deliver again.
    running: RefCell<HashSet<String>>,
}

/// Runs rows until `stop` completes, and then finishes the rows in hand.
pub async fn run_worker(
    sessions: &dyn SessionSource,
    WorkerOptions { queue, lease, rows }: WorkerOptions,
    on_event: impl FnMut(BatchEvent<'_>) + Send + 'static,
    stop: impl Future<Output = ()> + Send + 'static,
) -> Result<(), Error> {
    let (queue, stop) = (queue.connect().await?, stop.boxed().shared());
    // A worker without a browser would fail every row that it takes.
    sessions.new_session(None).storage_state().await?;
    let consumer = with_retries(TIMEOUT, || join(&queue, lease)).await?;
    let host = &RowHost::new(sessions, rows, Listener::new(on_event));
    let worker = Worker { host, lease, queue, consumer, jobs: Mutex::default(), running: RefCell::default() };
    host.events.remark(&format!("waiting for rows, {} at a time", rows.jobs()));
    let work = async |_| {
        while !has_fired(&stop) {
            if let Some(message) = worker.next().await {
                worker.handle(&message).await;
            }
        }
    };
    join_all((0..rows.jobs()).map(&work)).await;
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

/// Puts `value` under a key that has none, and returns whatever is there afterwards, with its revision. So it is safe to
/// repeat when an answer was lost.
async fn claim(bucket: &kv::Store, key: &str, value: Claim, timeout: Duration) -> Result<(Claim, u64), Error> {
    let bytes = &encoded(&value);
    let attempt = || async move {
        match bucket.update(key, bytes.clone().into(), 0).await {
            Ok(revision) => Ok(Err(revision)),
            Err(error) => bucket.entry(key).await.ok().flatten().map(Ok).ok_or(error),
        }
    };
    Ok(with_retries(timeout, attempt).await?.map_or_else(|revision| (value, revision), |entry| read(&entry)))
}

/// What cannot be read, such as a key that someone has deleted, counts as another worker's claim.
fn read(entry: &kv::Entry) -> (Claim, u64) {
    (serde_json::from_slice(&entry.value).unwrap_or(Claim::Writing(0)), entry.revision)
}

impl<'a> Worker<'a> {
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
            self.host.events.notice("left a row that this version of wend cannot read");
            return drop(message.ack_with(AckKind::Nak(Some(TIMEOUT))).await);
        };
        if !self.running.borrow_mut().insert(task.claim_key()) {
            return;
        }
        let renew_lease = async {
            loop {
                tokio::time::sleep(self.lease / 4).await;
                let _ = message.ack_with(AckKind::Progress).await;
            }
        };
        let deliveries = message.info().map_or(1, |info| info.delivered);
        let settled = tokio::select! { settled = self.settle_if_wanted(&task, deliveries) => settled, never = renew_lease => never };
        self.running.borrow_mut().remove(&task.claim_key());
        let result = settled.as_ref().map(Option::as_ref);
        self.host.events.emit(BatchEvent::RowHandled { batch: &task.batch, row: task.row, result });
        let answer = if settled.is_ok() { AckKind::Ack } else { AckKind::Nak(Some(REQUEST_TIMEOUT)) };
        let _ = tokio::time::timeout(REQUEST_TIMEOUT, message.double_ack_with(answer)).await;
    }

    /// Returns `None` for a row whose batch has been removed. A second copy of a row can outlast its batch.
    async fn settle_if_wanted(&self, task: &Task, deliveries: i64) -> Result<Option<RowResult>, Error> {
        let bucket = &self.queue.bucket;
        if !has_key(bucket, &task.job, TIMEOUT).await? {
            return Ok(None);
        }
        let settled = self.settle(task, deliveries).await;
        if has_key(bucket, &begun_key(&task.batch), TIMEOUT).await? {
            return settled.map(Some);
        }
        // The batch was removed meanwhile, and nobody else would remove the key that this worker may have left.
        purge(bucket, &task.claim_key()).await.map(|()| settled.ok())
    }

    async fn settle(&self, task: &Task, deliveries: i64) -> Result<RowResult, Error> {
        let (bucket, key, own) = (&self.queue.bucket, task.claim_key(), fastrand::u64(1..));
        let (found, revision) = match with_retries(TIMEOUT, || bucket.entry(&key)).await? {
            Some(entry) => read(&entry),
            None => {
                let verdict = match deliveries {
                    MAX_DELIVERIES.. => RowResult::unwritten(RowStatus::Failed, "no worker got to the end of it"),
                    _ => self.play(task, own).await?,
                };
                // A verdict takes the key as a write does, so that a worker that was only slow can no longer write.
                let (found, revision) = claim(bucket, &key, Claim::Ended(verdict.clone()), TIMEOUT).await?;
                if found == Claim::Writing(own) || (verdict.wrote && found == Claim::Ended(RowResult::cut_off())) {
                    let ended = encoded(&Claim::Ended(verdict.clone()));
                    return with_retries(TIMEOUT, || bucket.put(&key, ended.clone().into())).await.map(|_| verdict);
                }
                (found, revision)
            }
        };
        match found {
            Claim::Ended(verdict) => Ok(verdict),
            Claim::Writing(_) => {
                let stored = bucket.update(&key, encoded(&Claim::Ended(RowResult::cut_off())).into(), revision).await;
                stored.map(|_| RowResult::cut_off()).map_err(|error| Error::failed(error.to_string()))
            }
        }
    }

    async fn play(&self, task: &Task, own: u64) -> Result<RowResult, Error> {
        let runner = match self.runner_for(&task.job).await? {
            Ok(runner) => runner,
            Err(verdict) => return Ok(verdict),
        };
        let (bucket, key, job_key) = (self.queue.bucket.clone(), task.claim_key(), task.job.clone());
        let claim_row = async move {
            let (found, _) = claim(&bucket, &key, Claim::Writing(own), CLAIM_TIMEOUT).await?;
            let is_own = found == Claim::Writing(own) && has_key(&bucket, &job_key, CLAIM_TIMEOUT).await?;
            if is_own { Ok(()) } else { Err(Error::failed("another worker has the row")) }
        };
        let PlayedRow { verdict, repair } = runner.play(None, &task.values, claim_row).await?;
        if let Some(diff) = &repair {
            self.host.events.emit(BatchEvent::Repaired { diff, file: None });
        }
        if encoded(&verdict).len() <= self.queue.max_bytes {
            return Ok(verdict);
        }
        let error = "the flow ran, but what it read is larger than the server's max_payload";
        Ok(RowResult { wrote: verdict.wrote, fields: verdict.fields, ..RowResult::unwritten(RowStatus::Failed, error) })
    }

    /// Each worker runs a batch's setup for itself, so no cookie travels.
    async fn runner_for(&self, key: &str) -> Result<Result<Rc<RowRunner<'a>>, RowResult>, Error> {
        let mut jobs = self.jobs.lock().await;
        jobs.retain(|(_, job)| !job.as_ref().is_err_and(|(_, since)| since.elapsed() > SETUP_PAUSE));
        let job = match jobs.iter().position(|(own, _)| own == key).and_then(|at| jobs.remove(at)) {
            Some((_, job)) => job,
            None => {
                let stored = with_retries(TIMEOUT, || self.queue.bucket.get(key)).await?.unwrap_or_default();
                self.prepare(&stored).await.map(Rc::new).map_err(|error| {
                    let status =
                        if error.kind() == ErrorKind::Refused { RowStatus::Refused } else { RowStatus::Failed };
                    let message = error.to_string();
                    (RowResult::unwritten(status, message.split("\n\n").next().unwrap_or_default()), Instant::now())
                })
            }
        };
        jobs.push_front((key.into(), job.clone()));
        jobs.truncate(MAX_RUNNERS);
        Ok(job.map_err(|(verdict, _)| verdict))
    }

    async fn prepare(&self, stored: &[u8]) -> Result<RowRunner<'a>, Error> {
        let job: Job =
            serde_json::from_slice(stored).map_err(|_| Error::failed("the queue no longer holds the batch's flow"))?;
        let (flow, setup) = (Flow::from_json(&job.flow)?, job.setup.as_ref().map(Flow::from_json).transpose()?);
        let mut runner = RowRunner::new(self.host, flow, Default::default(), Default::default());
        runner.shared_data = job.values;
        runner.set_up(None, setup.as_ref()).await.map(|()| runner)
    }
}
