//! Batches, which `wend-flow` runs in sessions of this crate's making.

use std::path::PathBuf;

use futures_util::future::BoxFuture;
use wend_flow::batch::{self, Batch, BatchOutcome, SessionSource};
use wend_flow::{Flow, Outcome, Run};
use wend_session::error::Result;

use crate::agent::ModelAssistant;
use crate::wend::Wend;

impl Wend {
    /// Runs the rows of `batch` that are due. A row that does not succeed is part of the outcome. An error is about the
    /// batch as a whole: its input, its folder, its setup, the browser or the queue.
    pub async fn run_batch(&self, batch: Batch) -> Result<BatchOutcome> {
        batch::run_batch(batch, &self.settings.secret_names(), || Ok(self)).await
    }

    /// Runs the rows that batches put on a queue, with the grants and secrets of these settings. Once `stop` completes,
    /// it finishes the rows in hand and returns. The future is not `Send`.
    #[cfg(feature = "nats")]
    pub async fn run_worker(
        &self,
        options: batch::WorkerOptions,
        on_event: impl FnMut(batch::BatchEvent<'_>) + Send + 'static,
        stop: impl Future<Output = ()> + Send + 'static,
    ) -> Result<()> {
        batch::run_worker(self, options, on_event, stop).await
    }
}

impl SessionSource for Wend {
    fn new_session(&self, folder: Option<PathBuf>) -> wend_session::Session {
        folder.map_or_else(|| self.session(), |folder| self.session_in(folder)).core
    }

    fn run_flow<'a>(
        &'a self,
        session: &'a mut wend_session::Session,
        flow: &'a Flow,
        run: Run,
    ) -> BoxFuture<'a, Outcome> {
        Box::pin(async {
            wend_flow::run_flow(session, &mut ModelAssistant::new(&mut self.agent_context()), flow, run).await
        })
    }
}
