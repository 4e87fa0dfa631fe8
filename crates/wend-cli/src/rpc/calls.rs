//! The unanswered calls of one connection. Those beyond the limit wait here and not in the socket, so that a
//! cancellation or an answer behind them is still read.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use serde_json::Value;
use tokio::task::{AbortHandle, Id, JoinError, JoinSet};

use super::{Call, INTERNAL_ERROR, MAX_MESSAGE_BYTES, Output, REFUSED, RpcError, error_response, response};

const MAX_RUNNING: usize = 256;
const MAX_WAITING_BYTES: usize = MAX_MESSAGE_BYTES;
const LAST_CALLS: Duration = Duration::from_millis(200);

type End = Result<(Id, ()), JoinError>;

struct Waiting {
    id: Value,
    call: Call,
    bytes: usize,
}

pub struct Calls<H> {
    output: Output,
    handle: H,
    tasks: JoinSet<()>,
    running: HashMap<Id, (Value, AbortHandle)>,
    waiting: VecDeque<Waiting>,
    waiting_bytes: usize,
}

impl<H, F> Calls<H>
where
    H: Fn(Call) -> F,
    F: Future<Output = Result<Value, RpcError>> + Send + 'static,
{
    pub fn new(output: Output, handle: H) -> Self {
        let (tasks, running, waiting) = Default::default();
        Self { output, handle, tasks, running, waiting, waiting_bytes: 0 }
    }

    /// `bytes` is the length of the call's line.
    pub async fn add(&mut self, id: Value, call: Call, bytes: usize) {
        if self.waiting_bytes >= MAX_WAITING_BYTES {
            let megabytes = MAX_WAITING_BYTES >> 20;
            let message = format!("{megabytes} MB of calls are waiting. Send this one again once some are answered");
            return drop(self.output.send(error_response(id, REFUSED, message)).await);
        }
        self.waiting_bytes += bytes;
        self.waiting.push_back(Waiting { id, call, bytes });
        self.begin_waiting();
    }

    pub fn cancel(&mut self, id: &Value) {
        for (_, task) in self.running.values().filter(|(own, _)| own == id) {
            task.abort();
        }
        self.waiting.retain(|waiting| waiting.id != *id);
        self.waiting_bytes = self.waiting.iter().map(|waiting| waiting.bytes).sum();
    }

    fn begin_waiting(&mut self) {
        while self.tasks.len() < MAX_RUNNING
            && let Some(Waiting { id, call, bytes }) = self.waiting.pop_front()
        {
            self.waiting_bytes -= bytes;
            self.begin(id, (self.handle)(call));
        }
    }

    fn begin(&mut self, id: Value, outcome: impl Future<Output = Result<Value, RpcError>> + Send + 'static) {
        let (output, own) = (self.output.clone(), id.clone());
        let task = self.tasks.spawn(async move { drop(output.send(response(own, outcome.await)).await) });
        self.running.insert(task.id(), (id, task));
    }

    /// Nothing is lost if the future is dropped. Its output goes to [`Self::ended`].
    pub async fn next_end(&mut self) -> Option<End> {
        self.tasks.join_next_with_id().await
    }

    pub async fn ended(&mut self, end: End) {
        let request = self.running.remove(&end.as_ref().map_or_else(JoinError::id, |(task, ())| *task));
        self.begin_waiting();
        if let Some((id, _)) = request.filter(|_| end.is_err_and(|error| error.is_panic())) {
            let _ = self.output.send(error_response(id, INTERNAL_ERROR, "the call broke off")).await;
        }
    }

    pub async fn finish(&mut self) {
        while let Some(end) = self.next_end().await {
            self.ended(end).await;
        }
        self.output.flush().await;
    }

    /// Answers this call ahead of those that wait, and cuts off whatever is slow.
    pub async fn end_with(mut self, id: Value, call: Call) {
        self.begin(id, (self.handle)(call));
        let _ = tokio::time::timeout(LAST_CALLS, self.finish()).await;
        self.tasks.abort_all();
        let running = std::mem::take(&mut self.running).into_values().map(|(id, _)| id);
        for id in running.chain(std::mem::take(&mut self.waiting).into_iter().map(|waiting| waiting.id)) {
            self.begin(id, async { Err(RpcError::new(INTERNAL_ERROR, "the call was cut off by the shutdown")) });
        }
        let _ = tokio::time::timeout(LAST_CALLS, self.finish()).await;
    }
}
