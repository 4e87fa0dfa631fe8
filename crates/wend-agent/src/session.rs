//! The library's session. Each method hands its work to the crate that does it.

use serde_json::{Value, json};
use wend_browser::RECENT_EVENTS;
use wend_browser_use::state::Purpose;
use wend_browser_use::{Action, ActionResult, PageState, Replay, Replayed};
use wend_core::report::StepReport;
use wend_core::secret::Use;
use wend_core::step::Step;
use wend_flow::{ActiveRun, Flow, Learner, Outcome, Run};
use wend_session::error::{Error, Result};
use wend_session::question::asker;
use wend_session::{Answer, Question, StepResult, StepRunner};

use crate::Event;
use crate::agent::{Agent, ModelAssistant};
use crate::context::AgentContext;
use crate::events::Events;

/// One isolated set of tabs and cookies. Its tabs close when it is dropped.
pub struct Session {
    pub(crate) core: wend_session::Session,
    pub(crate) context: AgentContext,
    pub(crate) learner: Learner,
}

/// A step that has succeeded.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Completed {
    /// What changed, and the fate of each write.
    pub report: StepReport,
    /// What the step has read, or null. A table is a list of objects keyed by its headers.
    pub value: Value,
}

impl Session {
    /// Begins one call, whose steps the session learns from.
    pub(crate) fn runner(&mut self) -> (StepRunner<'_>, &mut AgentContext) {
        let mut runner = StepRunner::new(&mut self.core);
        runner.observe(self.learner.clone());
        (runner, &mut self.context)
    }

    /// Takes one step. It is an error if the step fails, or if the site rejects its write or leaves it unanswered. An
    /// address in a step grants nothing.
    pub async fn step(&mut self, step: impl Into<Step>) -> Result<Completed> {
        let done = self.runner().0.call(step).await;
        // The report has told of all that the step changed.
        self.core.take_update(&[]);
        let hide = |text: &str| self.core.passwords().hide(&self.core.redact(text), Use::Work).into_owned();
        let StepResult { mut report, output, .. } = done.map_err(|error| error.redacted(hide))?;
        report.redact(hide);
        Ok(Completed { report, value: output.redacted(|text| *text = hide(text)).to_json() })
    }

    /// Runs a flow that the operator has chosen. Its first `open` is a start page that they typed.
    pub async fn run_flow(&mut self, flow: &Flow, run: Run) -> Outcome {
        wend_flow::run_flow(&mut self.core, &mut ModelAssistant::new(&mut self.context), flow, run).await
    }

    /// Has the model pursue a goal that the operator has written. The addresses in it are start pages that they typed.
    ///
    /// It gets 50 steps, and a screenshot only when it asks. For callbacks and a history, use an [`Agent`].
    pub async fn run_goal(&mut self, goal: &str, run: Run) -> Outcome {
        self.learner.set_goal(goal);
        let (run, context) = self.begin_run(run);
        Agent::for_goal(goal, run.checkpoint.is_some()).run_in(run, context).await
    }

    fn begin_run(&mut self, run: Run) -> (ActiveRun<'_>, &mut AgentContext) {
        let mut run = ActiveRun::begin(StepRunner::new(&mut self.core), run);
        run.learn_with(&self.learner);
        (run, &mut self.context)
    }

    /// Runs `actions` in order, and gives a result for each that ran. The list ends at an error, at an action that
    /// leaves the page, and before a `done` that is not first. An address in an action grants nothing.
    pub async fn run_actions(&mut self, actions: &[Action]) -> Result<Vec<ActionResult>> {
        let (mut runner, context) = self.runner();
        context.actions(&mut runner).run_actions(actions).await
    }

    /// The page as it is now, with all its controls. Their positions there are what `index` means in later actions.
    pub async fn state(&mut self) -> Result<PageState> {
        let (mut runner, context) = self.runner();
        context.actions(&mut runner).state(Purpose::Showing).await
    }

    /// Runs a history's actions from the current page, under today's policy, up to `done` or the first that fails.
    ///
    /// A failed action is part of the result. An element that cannot be found again is an error, whose message is
    /// browser-use's JSON for it.
    pub async fn replay(&mut self, replay: &Replay) -> Result<Replayed> {
        let (mut runner, context) = self.runner();
        wend_browser_use::replay(&mut context.actions(&mut runner), replay).await
    }

    /// Puts each refusal that a person may lift to `ask`, while the action or request waits. With nobody to ask, and
    /// under the setting `no-questions`, the answer is no.
    pub fn on_question<F: Future<Output = Answer> + Send + 'static>(
        &mut self,
        ask: impl Fn(Question) -> F + Send + Sync + 'static,
    ) {
        self.core.set_asker(Some(asker(ask)));
    }

    /// The session's cookies and web storage, as the JSON of the setting `storage-state-path`.
    pub async fn storage_state(&mut self) -> Result<Value> {
        self.core.storage_state().await
    }

    /// Has the session begin with these cookies and this storage, in place of those of any profile or file. This must
    /// come before its first step.
    pub fn start_from(&mut self, storage_state: &Value) -> Result<()> {
        self.core.start_from(storage_state)
    }

    /// Ends the session, and waits until its storage state is saved and its recordings are finished. Dropping it does
    /// the same in the background, and [`Wend::close`](crate::Wend::close) waits for that.
    pub async fn close(self) {
        self.core.close().await;
    }

    /// The last 32 events, oldest first.
    pub fn recent_events(&self) -> Vec<Event> {
        self.core.journal().events(RECENT_EVENTS)
    }

    /// The events to come. A subscriber may fall 256 behind.
    pub fn subscribe(&self) -> Events {
        Events { receiver: self.core.journal().subscribe(), is_by_category: false }
    }

    /// The events to come, under the names of browser-use's event bus.
    pub fn subscribe_by_category(&self) -> Events {
        Events { is_by_category: true, ..self.subscribe() }
    }

    /// The names in the managed folder, where the files of actions go.
    pub fn file_names(&mut self) -> Result<Vec<String>> {
        Ok(self.core.files()?.names())
    }

    /// What a text file in the managed folder holds.
    pub fn file_text(&mut self, name: &str) -> Result<Option<String>> {
        let files = self.core.files()?;
        let is_listed = files.names().iter().any(|own| own == name);
        Ok(files.resolve(name).ok().filter(|_| is_listed).and_then(|file| files.text(&file)))
    }

    /// The managed folder in browser-use's saved form.
    pub fn save_files(&mut self) -> Result<Value> {
        let saved = json!(self.core.files()?.state());
        Ok(self.core.redact_json(saved))
    }

    /// Writes saved files into this session's folder, wherever they were before. Other files there stay.
    pub async fn restore_files(&mut self, saved: &Value) -> Result<()> {
        let saved = serde::Deserialize::deserialize(saved);
        let saved = saved.map_err(|error| Error::input(format!("these are not saved files: {error}")))?;
        self.core.restore_files(&saved).await
    }

    /// Deletes the managed folder, with all that is in it.
    pub fn wipe_files(&mut self) -> Result<()> {
        self.core.delete_files()
    }
}

impl Agent {
    /// Goes on until the model is done or something else ends the run. Each run has a budget of steps of its own.
    pub async fn run(&mut self, session: &mut Session, run: Run) -> Outcome {
        let (run, context) = session.begin_run(run);
        self.run_in(run, context).await
    }

    /// The agent as it stands, with the files of the session that it has run in.
    pub fn checkpoint(&self, session: &Session) -> Result<crate::agent::Checkpoint> {
        self.checkpoint_in(&session.core, &session.context.settings)
    }
}
