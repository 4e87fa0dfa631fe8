//! The agent: look, ask the model, run its actions, and tell it what came of them.

mod advisers;
mod agent_loop;
mod checkpoint;
mod client;
mod control;
mod ending;
mod history;
mod look;
mod loops;
mod memory;
mod model;
mod output;
mod passwords;
mod prompt;
mod records;
mod system_prompt;
mod trial;
mod turn;
mod urls;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use checkpoint::Checkpoint;
pub use client::{CallLog, ModelClient, Purpose};
pub use control::{BoxError, Control, Decision};
pub use ending::Ending;
pub use history::{ActionRecord, History, HistoryItem, ModelOutput, ModelUsage, StepTimes, Thoughts, UsageSummary};
pub use model::{Grounder, Model, ModelReply, ModelRequest, NoGrounder, ScriptedModel};
use serde_json::{Value, json};
use url::Url;
use wend_core::evidence::ledger::Ledger;
use wend_core::flow::Variables;
use wend_core::step::Slot;
use wend_core::text::{Quoted, clip};
use wend_llm::Usage;

use self::agent_loop::AgentLoop;
use self::client::CustomModels;
use self::control::{Hook, Hooks};
use self::ending::End;
use self::memory::Memory;
use crate::actions::DialogRule;
use crate::error::{Error, ErrorKind, Result};
use crate::run::Running;
use crate::settings::options::Options;
use crate::trajectory::Entry;
use crate::{Outcome, Run, Session, address, managed};

const MAX_TASK_BYTES: usize = 100_000;

/// A model at work on a task. It keeps its history from run to run, so it can be paused, given a follow-up, or saved.
///
/// The settings are those of the session that it runs in, with browser-use's defaults: ten steps to a run, and a
/// screenshot at each. Addresses in the task count as typed by the operator.
///
/// ```no_run
/// use wend_agent::{Agent, Run, Settings, Wend};
///
/// # async fn example() -> Result<(), wend_agent::Error> {
/// let wend = Wend::new(Settings::from_environment()?)?;
/// let mut agent = Agent::new("Find the price of the blue lamp on shop.example").on_step(|decision| async move {
///     println!("step {}: {}", decision.number, decision.output["action"]);
///     Ok(())
/// });
/// let outcome = agent.run(&mut wend.session(), Run::new()).await;
/// println!("{:?}: {:?}", outcome.ending(), agent.history().final_result());
/// # Ok(())
/// # }
/// ```
pub struct Agent {
    id: String,
    /// The task, then its follow-ups.
    tasks: Vec<String>,
    /// How many of them have had their addresses granted, or are never to.
    vouched_for: usize,
    /// A `{{name}}` in the task that has no value is a mistake, and not mere text.
    needs_values: bool,
    /// It does not succeed if its last write was rejected or has no answer, whatever the model says.
    is_judged_by_writes: bool,
    /// Dialogs are answered as browser-use does, without asking the model.
    accepts_dialogs: bool,
    /// The options that lie under the operator's.
    defaults: Value,
    start: Option<Url>,
    /// From a checkpoint: its page and its files, until they are in place.
    reopen: Option<String>,
    saved_files: Option<managed::State>,
    history: History,
    /// Someone can read the history. Otherwise only its latest step is kept.
    keeps_history: bool,
    memory: Memory,
    screenshots: Vec<PathBuf>,
    transcripts: Vec<PathBuf>,
    /// In this run.
    spent: Usage,
    has_begun: bool,
    /// It is one of many, so its GIF goes into its session's folder.
    is_on_trial: bool,
    is_finished: bool,
    control: Control,
    hooks: Hooks,
    own: CustomModels,
    client: Option<Arc<ModelClient>>,
}

fn check_task(task: &str) -> Result<()> {
    if task.trim().is_empty() || task.len() > MAX_TASK_BYTES {
        return Err(Error::input(format!("a goal must say what to do, in at most {MAX_TASK_BYTES} bytes")));
    }
    Ok(())
}

/// An id goes into the names of files.
fn check_id(id: &str) -> Result<()> {
    match uuid::Uuid::try_parse(id) {
        Ok(_) if id.len() == uuid::fmt::Hyphenated::LENGTH => Ok(()),
        _ => Err(Error::input(format!("the id {} is not a UUID with hyphens", Quoted(&clip(id, 60))))),
    }
}

fn hook<In, Out, F>(mut callback: impl FnMut(In) -> F + Send + 'static) -> Option<Hook<In, Out>>
where
    F: Future<Output = std::result::Result<Out, BoxError>> + Send + 'static,
{
    Some(Box::new(move |given| Box::pin(callback(given))))
}

impl Agent {
    /// An agent that has done nothing yet, with a new id.
    pub fn new(task: impl Into<String>) -> Self {
        Self {
            id: uuid::Builder::from_random_bytes(fastrand::u128(..).to_be_bytes()).into_uuid().to_string(),
            tasks: vec![task.into()],
            vouched_for: 0,
            needs_values: false,
            is_judged_by_writes: false,
            accepts_dialogs: false,
            defaults: Value::Null,
            start: None,
            reopen: None,
            saved_files: None,
            history: History::default(),
            keeps_history: true,
            memory: Memory::default(),
            screenshots: Vec::new(),
            transcripts: Vec::new(),
            spent: Usage::default(),
            has_begun: false,
            is_on_trial: false,
            is_finished: false,
            control: Control::default(),
            hooks: Hooks::default(),
            own: CustomModels::default(),
            client: None,
        }
    }

    /// As `wend run` has it.
    pub(crate) fn for_goal(goal: &str, keeps_history: bool) -> Self {
        Self {
            defaults: json!({ "max_steps": 50, "use_vision": "auto" }),
            keeps_history,
            needs_values: true,
            is_judged_by_writes: true,
            ..Self::new(goal)
        }
    }

    /// For a task and options that come from a tool call, and so grant nothing.
    pub(crate) fn for_caller(task: &str, options: Value) -> Self {
        Self { defaults: options, vouched_for: 1, ..Self::new(task).accepting_dialogs() }
    }

    /// Follows browser-use's rule for dialogs: a prompt is dismissed, and any other is accepted without asking the
    /// model, even one that confirms a deletion.
    pub fn accepting_dialogs(self) -> Self {
        Self { accepts_dialogs: true, ..self }
    }

    fn dialog_rule(&self, options: &Options) -> DialogRule {
        match () {
            () if self.accepts_dialogs => DialogRule::Accept,
            () if options.excludes("dialog") => DialogRule::Dismiss,
            () => DialogRule::Leave,
        }
    }

    /// Gives it a UUID of the caller's own.
    pub fn with_id(self, id: &str) -> Result<Self> {
        check_id(id).map(|()| Self { id: id.into(), ..self })
    }

    /// Opens this address or local file first. It counts as typed by the operator.
    pub fn starting_at(self, address: &str) -> Result<Self> {
        Ok(Self { start: Some(address::parse(address, Some(Path::new(".")))?), ..self })
    }

    /// Has `model` answer in every role but grounding, in place of the provider that the settings name.
    pub fn with_model(mut self, model: impl Model) -> Self {
        self.own.model = Some(Arc::new(model));
        self.client = None;
        self
    }

    /// Has `grounder` find what roles and names do not.
    pub fn with_grounder(mut self, grounder: impl Grounder) -> Self {
        self.own.grounder = Some(Arc::new(grounder));
        self.client = None;
        self
    }

    /// Calls `callback` with each of the model's answers, before its actions run.
    ///
    /// A callback's error ends the run. One that has nothing to wait for may return [`std::future::ready`].
    pub fn on_step<F>(mut self, callback: impl FnMut(Decision) -> F + Send + 'static) -> Self
    where
        F: Future<Output = std::result::Result<(), BoxError>> + Send + 'static,
    {
        self.hooks.step = hook(callback);
        self
    }

    /// Calls `callback` with the history after each `done`, once that has been judged.
    pub fn on_done<F>(mut self, callback: impl FnMut(History) -> F + Send + 'static) -> Self
    where
        F: Future<Output = std::result::Result<(), BoxError>> + Send + 'static,
    {
        self.hooks.done = hook(callback);
        self
    }

    /// Asks `callback` before each turn and before its actions. `true` is as [`Control::stop`].
    pub fn stop_if<F>(mut self, mut callback: impl FnMut() -> F + Send + 'static) -> Self
    where
        F: Future<Output = std::result::Result<bool, BoxError>> + Send + 'static,
    {
        self.hooks.should_stop = hook(move |()| callback());
        self
    }

    /// The same, but `true` ends only this run: the agent is not marked as stopped.
    pub fn interrupt_if<F>(mut self, mut callback: impl FnMut() -> F + Send + 'static) -> Self
    where
        F: Future<Output = std::result::Result<bool, BoxError>> + Send + 'static,
    {
        self.hooks.should_interrupt = hook(move |()| callback());
        self
    }

    /// Its UUID, which checkpoints and follow-ups keep.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// For pausing it, stopping it and adding to its task.
    pub fn control(&self) -> Control {
        self.control.clone()
    }

    /// Every step of every run so far.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// Goes on until the model is done or something else ends the run. Each run has a budget of steps of its own.
    pub async fn run(&mut self, session: &mut Session, run: Run) -> Outcome {
        let Run { mut variables, reporter, stop, checkpoint, manner } = run;
        let session = &mut *Running(session);
        let first_step = session.begin_run(reporter, &mut variables, manner);
        let mut outcome = Outcome::default();
        let checkpoint = checkpoint.as_deref();
        let work = async {
            let client = self.prepare(session, &variables, checkpoint).await?;
            self.pursue(session, &client, checkpoint).await
        };
        let result = tokio::select! {
            result = work => result,
            () = stop.unwrap_or_else(|| Box::pin(std::future::pending())) => {
                self.control.stop("it was interrupted");
                Ok(Err(End::new(Ending::Stopped, "the run was stopped")))
            }
        };
        let result = match (result, self.client.clone()) {
            (Ok(result), Some(client)) => self.wind_up(session, &client, checkpoint, result, &mut outcome).await,
            (result, _) => result.and_then(|ended| ended.map_err(|end| end.error)),
        };
        let result = match result {
            Ok(()) if self.is_judged_by_writes => session.judge_latest_writes().await,
            result => {
                // browser-use's agent has the last word on its own success.
                session.forget_evidence();
                result
            }
        };
        session.end_run(first_step, outcome, result)
    }

    /// Finds every mistake in the task and the settings before a browser starts.
    async fn prepare(
        &mut self,
        session: &mut Session,
        variables: &Variables,
        checkpoint: Option<&Path>,
    ) -> Result<Arc<ModelClient>> {
        session.note_passwords_among(variables);
        if self.vouched_for == 0 {
            match variables.substitute(&self.tasks[0], Slot::Text) {
                Ok(task) => self.tasks[0] = task,
                Err(name) if self.needs_values => {
                    return Err(Error::input(format!("{{{{{name}}}}} has no value. Pass --set {name}=VALUE")));
                }
                Err(_) => {}
            }
        }
        self.tasks.iter().chain(&self.control.signals().follow_ups).try_for_each(|task| check_task(task))?;
        self.tasks.iter().for_each(|task| session.passwords.add_from_goal(task));
        self.start.iter().for_each(|url| session.passwords.add_from_address(url.as_str()));
        let options = session.wend.settings().agent.options(&[&self.defaults])?;
        let mut initial = options.initial_actions.iter().filter(|_| !self.has_begun);
        initial.try_for_each(|action| session.admits(action, &options)).map_err(Error::input)?;
        let client = match self.client.clone() {
            Some(client) => client,
            None => Arc::new(ModelClient::new(session, self.own.clone()).await?),
        };
        let as_input = |error: Error| error.with_kind(ErrorKind::Input);
        session.trajectory.append(&Entry::Task { kind: "goal", text: &self.tasks[0] }).map_err(as_input)?;
        checkpoint.map_or(Ok(()), |path| self.checkpoint(session)?.save(path)).map_err(as_input)?;
        Ok(self.client.insert(client).clone())
    }

    /// The outer error is a mistake in the settings.
    async fn pursue(
        &mut self,
        session: &mut Session,
        client: &ModelClient,
        checkpoint: Option<&Path>,
    ) -> Result<agent_loop::LoopResult<()>> {
        let options = session.wend.settings().agent.options(&[&self.defaults])?;
        Ok(Box::pin(AgentLoop::new(self, session, client, &options, checkpoint)?.run()).await)
    }

    /// What follows any ending: the accounts, the checkpoint and the GIF.
    async fn wind_up(
        &mut self,
        session: &mut Session,
        client: &ModelClient,
        checkpoint: Option<&Path>,
        result: agent_loop::LoopResult<()>,
        outcome: &mut Outcome,
    ) -> Result<()> {
        session.record_cancelled();
        self.history.hide(&session.passwords);
        let mut kept = self.account(session, client, None);
        kept = kept.and(checkpoint.map_or(Ok(()), |path| self.checkpoint(session)?.save(path)));
        if let Some(path) = session.wend.settings().agent.gif.clone() {
            let path = if self.is_on_trial { session.folder.join(path.file_name().unwrap_or_default()) } else { path };
            if !self.history.is_done() && !self.screenshots.is_empty() {
                let last = tokio::time::timeout(LAST_LOOK, session.keep_screenshot(self.memory.last_step())).await;
                self.screenshots.extend(last.ok().and_then(Result::ok).flatten().map(|(path, _)| path));
            }
            match self.screenshots.is_empty() {
                true => session.remark("there is no GIF, since no screenshot was taken".into()),
                false => kept = kept.and(records::write_gif(&path, self.screenshots.clone()).await),
            }
        }
        outcome.usage += std::mem::take(&mut self.spent);
        outcome.cost = Some(self.history.usage.total_cost).filter(|_| session.wend.settings().model.calculate_cost);
        outcome.answer = self.history.final_result().filter(|_| self.history.is_done()).map(Into::into);
        let result = result.and(kept.map_err(End::from));
        outcome.ending = Some(result.as_ref().map_or_else(|end| end.ending, |()| Ending::Done));
        result.map_err(|end| end.error)
    }
}

const LAST_LOOK: std::time::Duration = std::time::Duration::from_secs(3);

impl Session {
    /// A flow's `do`. It starts where the flow stands, and its text may hold values from pages, so it grants nothing.
    pub(crate) async fn hand_over(&mut self, client: &ModelClient, goal: &str, outcome: &mut Outcome) -> Result<()> {
        let mut agent = Agent { vouched_for: 1, has_begun: true, ..Agent::for_goal(goal, false) };
        let first = self.page().await?.ledger(Ledger::input);
        let (result, earlier) = (agent.pursue(self, client, None).await?, outcome.cost);
        let result = agent.wind_up(self, client, None, result, outcome).await;
        (outcome.cost, outcome.ending) = (outcome.cost.map(|cost| cost + earlier.unwrap_or_default()), None);
        self.evidence.keep_latest_writes(first);
        result
    }

    /// The verdict on a goal, which only its last write can spoil.
    async fn judge_latest_writes(&mut self) -> Result<()> {
        if self.context.is_some() {
            // A page that cannot be waited for leaves its open writes unanswered.
            let _ = self.gather_late_evidence(false).await;
        }
        self.evidence.keep_latest_writes(0);
        self.no_problem()
    }
}
