//! A worker: takes rows from the queue, and runs them with its own grants and secrets.

use std::cell::RefCell;
use std::collections::{HashSet, VecDeque};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use async_nats::jetstream::consumer::{PullConsumer, pull};
use async_nats::jetstream::stream::ConsumerError;
use async_nats::jetstream::{AckKind, ErrorCode, Message};
use futures_util::future::join_all;
use futures_util::{FutureExt, StreamExt};
use tokio::sync::Mutex;
use tokio::time::Instant;
use wend_core::verdict::RowStatus;
use wend_session::{Error, ErrorKind};

use super::claims::{ClaimRecorder, has_key, read, replace, stored};
use super::messages::{Claim, Job, Task, VERSION, encoded};
use super::retry::{code, with_retries};
use super::{Queue, REQUEST_TIMEOUT, RETRY_PAUSE, begun_key, purge};
use crate::batch::attempt::{Finding, PlanRole};
use crate::batch::events::{BatchEvent, Listener};
use crate::batch::has_fired;
use crate::batch::journal::RowResult;
use crate::batch::options::WorkerOptions;
use crate::batch::plan_file::RowPlan;
use crate::batch::runner::{Flows, PlayedRow, RowHost, RowRunner, SessionSource};
use crate::flow::Flow;

const TIMEOUT: Duration = Duration::from_secs(60);
/// A row that keeps ending its workers must not go round for ever.
const MAX_DELIVERIES: i64 = 25;
const TOO_LARGE: &str = "the flow ran, but what it read is larger than the server's max_payload";
const MAX_REMEMBERED: usize = 64;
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
    /// The results of the latest rows that have written, by their keys.
    written: RefCell<VecDeque<(String, Claim)>>,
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
    let worker = Worker {
        host,
        lease,
        queue,
        consumer,
        jobs: Mutex::default(),
        running: RefCell::default(),
        written: RefCell::default(),
    };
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

fn failed_setup(error: &Error) -> (RowResult, Instant) {
    let status = if error.kind() == ErrorKind::Refused { RowStatus::Refused } else { RowStatus::Failed };
    (RowResult::unwritten(status, error.to_string().split("\n\n").next().unwrap_or_default()), Instant::now())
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
        self.report(&task, &settled);
        let answer = if settled.is_ok() { AckKind::Ack } else { AckKind::Nak(Some(REQUEST_TIMEOUT)) };
        let _ = tokio::time::timeout(REQUEST_TIMEOUT, message.double_ack_with(answer)).await;
    }

    fn report(&self, Task { batch, row, .. }: &Task, settled: &Result<Option<Claim>, Error>) {
        let (row, events) = (*row, &self.host.events);
        let result = match settled {
            Ok(Some(Claim::Looked(finding))) => {
                return events.emit(BatchEvent::RowVerified { batch, row, finding: &finding.to_string() });
            }
            Ok(Some(Claim::Planned(plan))) => {
                return events.emit(BatchEvent::RowPlanned { batch, row, result: &plan.result });
            }
            Ok(Some(Claim::Ended(verdict))) => Ok(Some(&**verdict)),
            Ok(_) => Ok(None),
            Err(error) => Err(error),
        };
        events.emit(BatchEvent::RowHandled { batch, row, result });
    }

    /// Returns `None` for a row whose batch has been removed. A second copy of a row can outlast its batch.
    async fn settle_if_wanted(&self, task: &Task, deliveries: i64) -> Result<Option<Claim>, Error> {
        let bucket = &self.queue.bucket;
        if !has_key(bucket, &task.job, TIMEOUT).await? {
            return Ok(None);
        }
        // Only the run of the command that has asked for a look takes its finding.
        if task.look.is_some() {
            let latest = stored(bucket, &begun_key(&task.batch), TIMEOUT).await?;
            if latest.is_some_and(|(job, _)| job != task.job.as_bytes()) {
                return Ok(None);
            }
        }
        let settled = self.settle(task, deliveries).await;
        // A row whose key is removed could be written again, so one answer of the server is not enough for that.
        if has_key(bucket, &begun_key(&task.batch), TIMEOUT).await? || has_key(bucket, &task.job, TIMEOUT).await? {
            return settled.map(Some);
        }
        // The batch was removed meanwhile, and nobody else would remove the key that this worker may have left.
        purge(bucket, &task.claim_key()).await.map(|()| settled.ok())
    }

    /// Returns what the task's key holds in the end.
    async fn settle(&self, task: &Task, deliveries: i64) -> Result<Claim, Error> {
        let (bucket, key, own) = (&self.queue.bucket, task.claim_key(), fastrand::u64(1..));
        let (mut found, mut revision) = match stored(bucket, &key, TIMEOUT).await? {
            Some(stored) => read(stored),
            None => {
                let (ended, wrote) = self.work_once(task, own, deliveries).await?;
                // A verdict takes the key as a write does, so that a worker that was only slow can no longer write.
                let (found, revision) = replace(bucket, &key, 0, ended.clone(), TIMEOUT).await?;
                if found.owner() == Some(own) || (wrote && found.is_cut_off()) {
                    return with_retries(TIMEOUT, || bucket.put(&key, encoded(&ended).into())).await.map(|_| ended);
                }
                (found, revision)
            }
        };
        while found.owner().is_some() {
            (found, revision) = replace(bucket, &key, revision, found.cut_off(), TIMEOUT).await?;
        }
        Ok(found)
    }

    /// If the server has lost the key of a row that this worker has just written, the row gets the same result again.
    async fn work_once(&self, task: &Task, own: u64, deliveries: i64) -> Result<(Claim, bool), Error> {
        let key = task.claim_key();
        if let Some((_, ended)) = self.written.borrow().iter().find(|(own, _)| *own == key) {
            return Ok((ended.clone(), true));
        }
        let (ended, wrote) = self.work(task, own, deliveries).await?;
        if wrote {
            let mut written = self.written.borrow_mut();
            written.push_front((key, ended.clone()));
            written.truncate(MAX_REMEMBERED);
        }
        Ok((ended, wrote))
    }

    /// Returns the task's result, and whether it has written.
    async fn work(&self, task: &Task, own: u64, deliveries: i64) -> Result<(Claim, bool), Error> {
        let runner = match deliveries {
            MAX_DELIVERIES.. => Err(RowResult::unwritten(RowStatus::Failed, "no worker got to the end of it")),
            _ => self.runner_for(&task.job).await?,
        };
        if matches!(task.work.plan, Some(PlanRole::Make)) {
            return Ok((Claim::Planned(self.plan(runner, task).await?.into()), false));
        }
        let verdict = match (runner, task.look) {
            (Ok(runner), Some(_)) => return Ok((self.look(&runner, task).await, false)),
            (Err(verdict), Some(_)) => return Ok((Claim::Looked(Finding::Unclear(verdict.error)), false)),
            (Ok(runner), None) => self.play(&runner, task, own).await?,
            (Err(verdict), None) => verdict,
        };
        let wrote = verdict.wrote;
        Ok((Claim::Ended(verdict.into()), wrote))
    }

    async fn plan(&self, runner: Result<Rc<RowRunner<'_>>, RowResult>, task: &Task) -> Result<RowPlan, Error> {
        let mut plan = match runner {
            Ok(runner) => runner.plan(None, &task.work).await?,
            Err(verdict) => verdict.into(),
        };
        let fits = |plan: &RowPlan| encoded(plan).len() <= self.queue.max_bytes;
        if !fits(&plan) {
            plan.picture = None;
        }
        Ok(if fits(&plan) { plan } else { RowResult::unwritten(RowStatus::Failed, TOO_LARGE).into() })
    }

    async fn look(&self, runner: &RowRunner<'_>, task: &Task) -> Claim {
        let finding = runner.look(None, &task.work).await;
        let is_small = encoded(&finding).len() <= self.queue.max_bytes;
        Claim::Looked(if is_small { finding } else { Finding::Unclear(TOO_LARGE.into()) })
    }

    async fn play(&self, runner: &RowRunner<'_>, task: &Task, owner: u64) -> Result<RowResult, Error> {
        let (bucket, key, job_key) = (self.queue.bucket.clone(), task.claim_key(), task.job.clone());
        let recorder = Arc::new(ClaimRecorder { bucket, key, job_key, owner, revision: Mutex::new(0) });
        let PlayedRow { verdict, repair } = runner.play(None, &task.work, recorder).await?;
        if let Some(diff) = &repair {
            self.host.events.emit(BatchEvent::Repaired { diff, file: None });
        }
        if encoded(&verdict).len() <= self.queue.max_bytes {
            return Ok(verdict);
        }
        let RowResult { wrote, fields, progress, .. } = verdict;
        Ok(RowResult { wrote, fields, progress, ..RowResult::unwritten(RowStatus::Failed, TOO_LARGE) })
    }

    /// Each worker runs a batch's setup for itself, so no cookie travels.
    async fn runner_for(&self, key: &str) -> Result<Result<Rc<RowRunner<'a>>, RowResult>, Error> {
        let mut jobs = self.jobs.lock().await;
        for (_, job) in jobs.iter_mut() {
            if let Some(Err(error)) = job.as_ref().ok().map(|runner| runner.check_signed_in()) {
                *job = Err(failed_setup(&error));
            }
        }
        jobs.retain(|(_, job)| !job.as_ref().is_err_and(|(_, since)| since.elapsed() > SETUP_PAUSE));
        let job = match jobs.iter().position(|(own, _)| own == key).and_then(|at| jobs.remove(at)) {
            Some((_, job)) => job,
            None => {
                let (stored, _) = stored(&self.queue.bucket, key, TIMEOUT).await?.unwrap_or_default();
                self.prepare(&stored).await.map(Rc::new).map_err(|error| failed_setup(&error))
            }
        };
        jobs.push_front((key.into(), job.clone()));
        jobs.truncate(MAX_RUNNERS);
        Ok(job.map_err(|(verdict, _)| verdict))
    }

    async fn prepare(&self, stored: &[u8]) -> Result<RowRunner<'a>, Error> {
        let job: Job =
            serde_json::from_slice(stored).map_err(|_| Error::failed("the queue no longer holds the batch's flow"))?;
        let [setup, verify] = [&job.setup, &job.verify].map(|flow| flow.as_ref().map(Flow::from_json).transpose());
        let flows = Flows { flow: Flow::from_json(&job.flow)?, setup: setup?, verify: verify? };
        let mut runner = RowRunner::new(self.host, flows, Default::default(), Default::default());
        runner.shared_data = job.values;
        runner.set_up().await.map(|()| runner)
    }
}
