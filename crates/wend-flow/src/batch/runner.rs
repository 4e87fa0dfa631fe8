//! Running one row. A batch on one machine and a worker on a queue differ only in where they record its intent.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::Value;
use wend_core::flow::{KnownFields, Variables};
use wend_core::text::clip;
use wend_core::verdict::{Problem, RowStatus, Verdict};
use wend_session::Session;
use wend_session::error::{Error, Result};

use super::events::{BatchEvent, Listener};
use super::journal::RowResult;
use super::options::RowOptions;
use crate::flow::Flow;
use crate::outcome::Outcome;
use crate::rate::RateLimiter;
use crate::run::Run;

const MAX_ERROR: usize = 1_000;
const DEFAULT_RATE: u32 = 60;

/// What a batch needs from the owner of the browser and the settings.
pub trait SessionSource: Sync {
    /// A fresh session, whose records go to `folder` or else to a new folder under the state directory.
    fn new_session(&self, folder: Option<PathBuf>) -> Session;

    /// Calls [`run_flow`](crate::run_flow) with an assistant for `do` lines and repairs.
    fn run_flow<'a>(&'a self, session: &'a mut Session, flow: &'a Flow, run: Run) -> BoxFuture<'a, Outcome>;
}

/// What all the rows of a process share. On a worker they may belong to several batches.
pub struct RowHost<'a> {
    sessions: &'a dyn SessionSource,
    options: RowOptions,
    pub events: Listener,
    limiter: Option<RateLimiter>,
}

impl<'a> RowHost<'a> {
    pub fn new(sessions: &'a dyn SessionSource, options: RowOptions, events: Listener) -> Self {
        Self { sessions, options, events, limiter: RateLimiter::per_minute(options.rate.unwrap_or(DEFAULT_RATE)) }
    }
}

/// Runs the rows of one batch.
pub struct RowRunner<'a> {
    host: &'a RowHost<'a>,
    /// A repair replaces the flow.
    flow: Mutex<Arc<Flow>>,
    outputs: Vec<String>,
    /// The fields that the flow fills, without those of its setup.
    fields: KnownFields,
    /// The values that the operator has typed for every row.
    constants: Variables,
    /// The values for every row that came over a queue. Like cells, they grant nothing.
    pub shared_data: Vec<(String, String)>,
    storage: Value,
}

pub struct PlayedRow {
    pub verdict: RowResult,
    /// The diff of the flow's repairs.
    pub repair: Option<String>,
}

/// The site's own words and then the error, on one line.
fn one_line(error: &Error) -> String {
    let lines = error.message().lines().map(|line| line.trim().trim_end_matches('.').to_owned());
    clip(&error.quotation().into_iter().chain(lines).collect::<Vec<_>>().join(". ").replace(":. ", ": "), MAX_ERROR)
}

impl<'a> RowRunner<'a> {
    pub fn new(host: &'a RowHost<'a>, flow: Flow, constants: Variables, fields: KnownFields) -> Self {
        let outputs = flow.outputs();
        let flow = Mutex::new(flow.into());
        Self { host, flow, outputs, fields, constants, shared_data: Vec::new(), storage: Value::Null }
    }

    fn run_options(&self, cells: &[(String, String)]) -> Run {
        let mut run = Run { variables: self.constants.clone(), ..Run::new() };
        run.flow.limiter = self.host.limiter.clone();
        for (name, value) in self.shared_data.iter().chain(cells) {
            run.flow.data.set(name, value);
        }
        run.heal(self.host.options.heal).screenshots(self.host.options.screenshots)
    }

    /// Keeps the cookies and storage that `setup` leaves. Even with no setup, this fails if there is no browser.
    pub async fn set_up(&mut self, folder: Option<PathBuf>, setup: Option<&Flow>) -> Result<()> {
        let mut session = self.host.sessions.new_session(folder);
        if let Some(flow) = setup {
            let events = self.host.events.clone();
            let run = self.run_options(&[]).on_progress(move |progress| events.emit(BatchEvent::Setup(progress)));
            if let Some(error) = self.host.sessions.run_flow(&mut session, flow, run).await.error {
                return Err(error.reworded(|why| format!("the setup did not succeed, so no row ran: {why}")));
            }
        }
        self.storage = session.storage_state().await?;
        Ok(())
    }

    /// Awaits `record_write` before the row's first write leaves. An error means that the row has no verdict: nothing
    /// was written, and whatever `record_write` has stored decides whether the row runs again.
    pub async fn play(
        &self,
        folder: Option<PathBuf>,
        cells: &[(String, String)],
        record_write: impl Future<Output = Result<()>> + Send + 'static,
    ) -> Result<PlayedRow> {
        let (asked, recorded) = (Arc::new(OnceLock::new()), Arc::new(OnceLock::new()));
        let mut run = self.run_options(cells).before_first_write({
            let (asked, recorded) = (asked.clone(), recorded.clone());
            async move {
                asked.get_or_init(|| ());
                let done = record_write.await;
                Ok(recorded.get_or_init(|| done).clone()?)
            }
        });
        run.flow.fields = self.fields.clone();
        let mut session = self.host.sessions.new_session(folder);
        session.start_from(&self.storage)?;
        let flow = self.flow.lock().clone();
        let outcome = self.host.sessions.run_flow(&mut session, &flow, run).await;
        // Only once its tabs are closing is it certain that the row will send nothing more.
        drop(session);
        if let Some(Err(error)) = recorded.get() {
            return Err(error.clone());
        }
        if let Some((_, repaired)) = outcome.repair().filter(|_| self.host.options.heal) {
            *self.flow.lock() = repaired.clone().into();
        }
        let repair = outcome.repair().map(|(diff, _)| diff.to_owned());
        Ok(PlayedRow { verdict: self.verdict(&outcome, asked.get().is_some()), repair })
    }

    fn verdict(&self, outcome: &Outcome, wrote: bool) -> RowResult {
        let Verdict { problem, may_have_changed, .. } = &outcome.verdict;
        let status = outcome.verdict.row_status(wrote);
        let error = match (outcome.error(), status) {
            (Some(error), _) => one_line(error),
            (None, RowStatus::NeedsReview) if outcome.is_mocked() => {
                "a mock answered the page, so nothing shows that the site took a write".into()
            }
            (None, RowStatus::NeedsReview) => "the site accepted a write, and nothing showed that it worked".into(),
            (None, RowStatus::Failed) => "the form was filled, but nothing was sent and nothing confirmed it".into(),
            (None, _) => String::new(),
        };
        RowResult {
            status,
            wrote,
            rejected: wrote && matches!(problem, Some(Problem::Rejected(_))) && !may_have_changed,
            only_accepted: outcome.verdict.row_status(false) == RowStatus::NeedsReview
                && !outcome.is_mocked()
                && !matches!(problem, Some(Problem::Unknown(_))),
            missing_expect: outcome.missing_expect().map(Into::into),
            values: self.outputs.iter().filter_map(|name| Some((name.clone(), outcome.value(name)?))).collect(),
            error,
            trajectory: outcome.trajectory().map(|path| path.to_string_lossy().into()),
            fields: self.fields.all(),
        }
    }
}
