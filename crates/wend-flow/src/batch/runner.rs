//! Running one row. A batch on one machine and a worker on a queue differ only in where they record its writes.

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use wend_browser::ContextPool;
use wend_core::flow::{KnownFields, Variables};
use wend_core::text::clip;
use wend_session::Session;
use wend_session::error::{Error, Result};

use super::attempt::{RowCells, Values};
use super::events::{BatchEvent, Listener};
use super::journal::RowResult;
use super::options::RowOptions;
use super::sign_in::{Login, SetupWatch, SharedLogin};
use super::verifier::Verifier;
use crate::flow::Flow;
use crate::outcome::Outcome;
use crate::rate::RateLimiter;
use crate::run::Run;

const MAX_ERROR: usize = 1_000;
const DEFAULT_RATE: u32 = 60;
/// How often one row may start over after a new login.
pub const MAX_SIGN_INS: usize = 3;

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

pub struct Flows {
    pub flow: Flow,
    pub setup: Option<Flow>,
    pub verify: Option<Flow>,
}

/// Runs the rows of one batch.
pub struct RowRunner<'a> {
    host: &'a RowHost<'a>,
    /// A repair replaces the flow.
    flow: Mutex<Arc<Flow>>,
    setup: Option<Flow>,
    pub(super) verifier: Option<Verifier>,
    /// The fields that the flow fills, without those of its setup.
    pub(super) fields: KnownFields,
    /// The values that the operator has typed for every row.
    constants: Variables,
    /// The values for every row that came over a queue. Like cells, they grant nothing.
    pub shared_data: Vec<(String, String)>,
    /// The batch's folder, if the batch is on this machine.
    pub out: Option<PathBuf>,
    pub(super) login: SharedLogin,
    contexts: ContextPool,
}

pub struct PlayedRow {
    pub verdict: RowResult,
    /// The diff of the flow's repairs.
    pub repair: Option<String>,
}

/// The site's own words and then the error, on one line.
pub fn one_line(error: &Error) -> String {
    let lines = error.message().lines().map(|line| line.trim().trim_end_matches('.').to_owned());
    clip(&error.quotation().into_iter().chain(lines).collect::<Vec<_>>().join(". ").replace(":. ", ": "), MAX_ERROR)
}

fn set_cells(variables: &mut Variables, values: &Values) {
    for (name, value) in values {
        variables.set_cell(name, value.clone());
    }
}

impl<'a> RowRunner<'a> {
    pub fn new(host: &'a RowHost<'a>, flows: Flows, constants: Variables, fields: KnownFields) -> Self {
        let Flows { flow, setup, verify } = flows;
        let verifier = verify.map(|verify| Verifier::new(verify, &flow));
        let (flow, shared_data, login) = (Mutex::new(flow.into()), Vec::new(), SharedLogin::default());
        Self {
            host,
            flow,
            setup,
            verifier,
            fields,
            constants,
            shared_data,
            out: None,
            login,
            contexts: ContextPool::default(),
        }
    }

    pub(super) fn flow(&self) -> Arc<Flow> {
        self.flow.lock().clone()
    }

    /// Later rows use the repair that `outcome` has, if any. Returns its diff.
    pub(super) fn take_repair(&self, outcome: &Outcome) -> Option<String> {
        let (diff, repaired) = outcome.repair()?;
        if self.host.options.heal {
            *self.flow.lock() = repaired.clone().into();
        }
        Some(diff.into())
    }

    pub(super) fn run_options(&self, cells: &RowCells) -> Run {
        let mut run = Run { variables: self.constants.clone(), ..Run::new() };
        run.flow.limiter = self.host.limiter.clone();
        run.steps.download_folder.clone_from(&self.out);
        for (name, value) in &self.shared_data {
            run.flow.data.set(name, value);
        }
        set_cells(&mut run.flow.data, &cells.values);
        for line in &cells.lines {
            let mut row = Variables::default();
            set_cells(&mut row, &line.values);
            run.flow.rows.get_or_insert_default().push(row);
            run.flow.row_keys.push(line.digest.clone());
        }
        run.heal(self.host.options.heal).screenshots(self.host.options.screenshots)
    }

    /// A session for a row, or for a look at one.
    pub(super) fn new_session(&self, folder: Option<PathBuf>, login: &Login) -> Result<Session> {
        let mut session = self.host.sessions.new_session(folder);
        session.start_from(&login.storage)?;
        session.share_contexts(&self.contexts);
        Ok(session)
    }

    pub(super) async fn run_flow(&self, session: &mut Session, flow: &Flow, run: Run) -> Outcome {
        self.host.sessions.run_flow(session, flow, run).await
    }

    /// Keeps the cookies and storage that the setup leaves. Even with no setup, this fails if there is no browser.
    pub async fn set_up(&mut self) -> Result<()> {
        let login = self.sign_in("the setup did not succeed, so no row ran").await?;
        self.login = SharedLogin::new(login);
        Ok(())
    }

    /// `failure` leads the error of a setup that fails.
    async fn sign_in(&self, failure: &str) -> Result<Login> {
        let mut session = self.host.sessions.new_session(self.out.as_ref().map(|out| out.join("setup")));
        let watch = Arc::new(Mutex::new(SetupWatch::default()));
        if let Some(flow) = &self.setup {
            let (events, watch) = (self.host.events.clone(), watch.clone());
            let run = self
                .run_options(&RowCells::default())
                .on_progress(move |progress| events.emit(BatchEvent::Setup(progress)))
                .watch(move |event| watch.lock().note(event));
            if let Some(error) = self.run_flow(&mut session, flow, run).await.error {
                return Err(error.reworded(|why| format!("{failure}: {why}")));
            }
        }
        let pages = watch.lock().pages();
        Ok(Login { storage: session.storage_state().await?, pages })
    }

    /// Runs the setup again, once for all the rows that have found this login `expired`.
    pub(super) async fn sign_in_again(&self, expired: &Arc<Login>) -> Result<()> {
        let sign_in = async {
            self.host.events.notice("the site asks to sign in, so the setup runs again");
            self.sign_in("the login has expired, and the setup did not succeed again").await
        };
        self.login.renew(expired, sign_in).await
    }

    /// Fails if the login has expired, and could not be renewed.
    pub fn check_signed_in(&self) -> Result<()> {
        self.login.check()
    }
}
