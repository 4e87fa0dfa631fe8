//! The agent: look, ask the model, run its actions, and tell it what came of them.

mod agent_loop;
mod assistant;
mod auxiliary;
#[cfg(feature = "benchmark")]
pub mod benchmark;
mod checkpoint;
mod client;
mod control;
mod judge;
mod loop_detector;
mod memory;
mod model;
mod observation;
mod pages;
mod probe;
mod prompt;
mod record;
mod recordings;
mod situation;
mod system_prompt;
mod turn;
mod urls;
mod usage;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use assistant::ModelAssistant;
pub use checkpoint::Checkpoint;
pub use control::{Control, Decision};
pub use model::{Grounder, Model, ModelReply, ModelRequest, NoGrounder, ScriptedModel};
pub(crate) use probe::probe;
use serde_json::{Value, json};
use url::Url;
use wend_browser_use::actions::DialogRule;
use wend_browser_use::history::{History, hidden};
use wend_browser_use::options::Options;
use wend_core::flow::{Unfilled, braces};
use wend_core::report::Failure;
use wend_core::secret::{Passwords, Use};
use wend_core::text::{Quoted, clip};
use wend_core::verb::Slot;
use wend_flow::{ActiveRun, BoxError, Ending, ModelWork, Outcome};
use wend_llm::Usage;
use wend_session::error::{Error, ErrorKind, Result};
use wend_session::locator::LocatorDetail;
use wend_session::trajectory::Entry;
use wend_session::{StepRunner, address, files};

use self::agent_loop::{End, LoopResult};
use self::client::{CustomModels, ModelClient};
use self::control::{Hook, Hooks};
use self::memory::Memory;
use self::record::Record;
use crate::context::AgentContext;

const MAX_TASK_BYTES: usize = 100_000;
const LAST_SCREENSHOT_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(3);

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
    /// How many tasks have had their addresses granted, or are never to have them granted.
    granted_tasks: usize,
    standard: Standard,
    /// The name and value of each variable of the flow that is to be saved, in the order of the task.
    saved_values: Vec<(String, String)>,
    /// Dialogs are answered as browser-use does, without asking the model.
    accepts_dialogs: bool,
    /// The options that lie under the operator's.
    defaults: Value,
    start: Option<Url>,
    /// From a checkpoint: its page and its files, until they are in place.
    reopen: Option<String>,
    saved_files: Option<files::SavedFiles>,
    record: Record,
    /// Someone can read the history. Otherwise only the latest turn is kept.
    keeps_history: bool,
    memory: Memory,
    screenshots: Vec<PathBuf>,
    transcripts: Vec<PathBuf>,
    /// The usage of the current run.
    spent: Usage,
    has_begun: bool,
    /// The agent is one of many, so its GIF goes into its session's folder.
    is_in_benchmark: bool,
    is_finished: bool,
    control: Control,
    hooks: Hooks,
    custom: CustomModels,
    client: Option<Arc<ModelClient>>,
}

/// What a model's claim of success is held to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Standard {
    /// browser-use's rule: the model has the last word.
    Claim,
    /// The judge must not reject it. This is for a flow's `do`, whose writes the flow weighs.
    Judge,
    /// Nor may the last write have been rejected or lost. In a goal, a `{{name}}` without a value is a mistake too.
    Goal,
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
            granted_tasks: 0,
            standard: Standard::Claim,
            saved_values: Vec::new(),
            accepts_dialogs: false,
            defaults: Value::Null,
            start: None,
            reopen: None,
            saved_files: None,
            record: Record::default(),
            keeps_history: true,
            memory: Memory::default(),
            screenshots: Vec::new(),
            transcripts: Vec::new(),
            spent: Usage::default(),
            has_begun: false,
            is_in_benchmark: false,
            is_finished: false,
            control: Control::default(),
            hooks: Hooks::default(),
            custom: CustomModels::default(),
            client: None,
        }
    }

    /// An agent with the defaults of `wend run`.
    pub(crate) fn for_goal(goal: &str, keeps_history: bool) -> Self {
        let defaults = json!({ "max_steps": 50, "use_vision": "auto", "planning_exploration_limit": 0 });
        Self { defaults, keeps_history, standard: Standard::Goal, ..Self::new(goal) }
    }

    /// For a task and options that come from a tool call, and so grant nothing.
    pub(crate) fn for_caller(task: &str, options: Value) -> Self {
        Self { defaults: options, granted_tasks: 1, ..Self::new(task).accepting_dialogs() }
    }

    /// Follows browser-use's rule for dialogs: a prompt is dismissed, and any other is accepted without asking the
    /// model, even one that confirms a deletion.
    pub fn accepting_dialogs(self) -> Self {
        Self { accepts_dialogs: true, ..self }
    }

    /// With `true`, success takes evidence, as in `wend run`: the run fails if the judge rejects the model's claim
    /// twice, or if its last write failed. With `false`, which is browser-use's rule and the default, the claim stands.
    pub fn requiring_evidence(self, is_required: bool) -> Self {
        Self { standard: if is_required { Standard::Goal } else { Standard::Claim }, ..self }
    }

    fn dialog_rule(&self, options: &Options) -> DialogRule {
        match () {
            () if self.accepts_dialogs => DialogRule::Accept,
            () if options.excludes("dialog") => DialogRule::Dismiss,
            () => DialogRule::Leave,
        }
    }

    /// Gives the agent a UUID of the caller's own.
    pub fn with_id(self, id: &str) -> Result<Self> {
        check_id(id).map(|()| Self { id: id.into(), ..self })
    }

    /// Opens this address or local file first. It counts as typed by the operator.
    pub fn starting_at(self, address: &str) -> Result<Self> {
        Ok(Self { start: Some(address::parse(address, Some(Path::new(".")))?), ..self })
    }

    /// Has `model` answer in every role but grounding, in place of the provider that the settings name.
    pub fn with_model(mut self, model: impl Model) -> Self {
        self.custom.model = Some(Arc::new(model));
        self.client = None;
        self
    }

    /// Has `grounder` find what roles and names do not.
    pub fn with_grounder(mut self, grounder: impl Grounder) -> Self {
        self.custom.grounder = Some(Arc::new(grounder));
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

    /// Like [`Self::stop_if`], but `true` ends only this run: the agent is not marked as stopped.
    pub fn interrupt_if<F>(mut self, mut callback: impl FnMut() -> F + Send + 'static) -> Self
    where
        F: Future<Output = std::result::Result<bool, BoxError>> + Send + 'static,
    {
        self.hooks.should_interrupt = hook(move |()| callback());
        self
    }

    /// The agent's UUID, which checkpoints and follow-ups keep.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// A handle for pausing the agent, stopping it and adding to its task.
    pub fn control(&self) -> Control {
        self.control.clone()
    }

    /// Every step of every run so far, as browser-use's history. Each call makes a new copy.
    pub fn history(&self) -> History {
        self.record.export()
    }

    pub(crate) async fn run_in(&mut self, mut run: ActiveRun<'_>, context: &mut AgentContext) -> Outcome {
        let (stop, checkpoint) = (run.take_stop(), run.checkpoint.take());
        let (checkpoint, mut work) = (checkpoint.as_deref(), ModelWork::default());
        let running = async {
            let client = self.prepare(&mut run, context, checkpoint).await?;
            self.run_loop(&mut run.runner, context, &client, checkpoint).await
        };
        let result = tokio::select! {
            result = running => result,
            () = stop => {
                self.control.stop("it was interrupted");
                Ok(Err(End::new(Ending::Stopped, "the run was stopped")))
            }
        };
        let runner = &mut run.runner;
        let result = match (result, self.client.clone()) {
            (Ok(result), Some(client)) => self.finish(runner, context, &client, checkpoint, result, &mut work).await,
            (result, _) => result.and_then(|ended| ended.map_err(|end| end.error)),
        };
        let result = match result {
            Ok(()) if self.standard == Standard::Goal => judge_latest_writes(runner).await,
            Err(error)
                if self.standard == Standard::Goal
                    && matches!(error.failure(), Failure::Rejected | Failure::Unknown) =>
            {
                Err(error)
            }
            result => {
                // browser-use's agent has the last word on its own success.
                runner.forget_evidence();
                result
            }
        };
        run.end(work, result)
    }

    /// Finds every mistake in the task and the settings before a browser starts.
    async fn prepare(
        &mut self,
        run: &mut ActiveRun<'_>,
        context: &AgentContext,
        checkpoint: Option<&Path>,
    ) -> Result<Arc<ModelClient>> {
        run.note_passwords();
        let (ActiveRun { runner, variables, .. }, settings) = (run, &*context.settings);
        let template = self.tasks[0].clone();
        if self.granted_tasks == 0 {
            match variables.substitute(&self.tasks[0], Slot::Text) {
                Ok(task) => self.tasks[0] = task,
                Err(Unfilled::NoValue(name)) if self.standard == Standard::Goal => {
                    return Err(Error::input(format!("{{{{{name}}}}} has no value. Pass --set {name}=VALUE")));
                }
                Err(error) if self.standard == Standard::Goal => return Err(Error::input(error.to_string())),
                Err(_) => {}
            }
        }
        self.saved_values.clear();
        if let LocatorDetail::Thorough(saved) = &runner.options.locators {
            let task = &self.tasks[0];
            let is_shown = |value: &str| !value.is_empty() && !runner.session.passwords().has(value);
            let shown = saved.iter().filter(|(_, value)| task.contains(value) && is_shown(value));
            self.saved_values.extend(shown.map(|(name, value)| (name.into(), value.into())));
            self.saved_values.sort_by_key(|(name, value)| (template.find(&braces(name)), task.find(value)));
        }
        self.tasks.iter().chain(&self.control.signals().follow_ups).try_for_each(|task| check_task(task))?;
        for task in &self.tasks {
            runner.session.passwords().add_from_goal(task);
        }
        if let Some(url) = &self.start {
            runner.session.passwords().add_from_address(url.as_str());
        }
        let options = settings.agent.options(&self.defaults)?;
        if !self.has_begun {
            settings.agent.admits(&options.initial_actions, &options).map_err(Error::input)?;
        }
        let client = match self.client.clone() {
            Some(client) => client,
            None => Arc::new(ModelClient::new(runner, settings, self.custom.clone()).await?),
        };
        let as_input = |error: Error| error.with_kind(ErrorKind::Input);
        runner.session.trajectory.append(&Entry::Task { kind: "goal", text: &self.tasks[0] }).map_err(as_input)?;
        self.save_checkpoint(runner.session, settings, checkpoint).map_err(as_input)?;
        Ok(self.client.insert(client).clone())
    }

    /// Records the last calls, and writes the checkpoint and the GIF, however the run ended.
    async fn finish(
        &mut self,
        runner: &mut StepRunner<'_>,
        context: &mut AgentContext,
        client: &ModelClient,
        checkpoint: Option<&Path>,
        result: LoopResult<()>,
        work: &mut ModelWork,
    ) -> Result<()> {
        runner.record_cancelled();
        self.record.passwords.extend(Some(runner.session.passwords().clone()).filter(|met| met.count() > 0));
        let mut kept = self.record_calls(runner.session, client, Default::default());
        kept = kept.and(self.save_checkpoint(runner.session, &context.settings, checkpoint));
        if let Some(mut path) = context.settings.agent.gif.clone() {
            if self.is_in_benchmark {
                path = runner.session.folder().join(path.file_name().unwrap_or_default());
            }
            if self.record.done().is_none() && !self.screenshots.is_empty() {
                let last = observation::save_screenshot(runner.session, self.memory.last_step(), &[]);
                let last = tokio::time::timeout(LAST_SCREENSHOT_TIMEOUT, last).await;
                self.screenshots.extend(last.ok().and_then(Result::ok).flatten().map(|(path, _)| path));
            }
            match self.screenshots.is_empty() {
                true => runner.remark("there is no GIF, since no screenshot was taken".into()),
                false => kept = kept.and(recordings::write_gif(&path, self.screenshots.clone()).await),
            }
        }
        work.usage += std::mem::take(&mut self.spent);
        work.cost = Some(self.record.usage.total_cost).filter(|_| context.settings.model.calculate_cost);
        self.forget_passwords(runner.session.passwords());
        work.answer = self.record.answer();
        work.judgement =
            self.record.judgement().map(|own| hidden(&json!(own), runner.session.passwords(), Use::Result));
        let result = result.and(kept.map_err(End::from));
        work.ending = Some(result.as_ref().map_or_else(|end| end.ending, |()| Ending::Done));
        result.map_err(|end| end.error)
    }

    /// Takes this run's passwords out of all that a later run shows the model. A task that is not finished keeps its own.
    fn forget_passwords(&mut self, passwords: &Passwords) {
        if passwords.count() == 0 {
            return;
        }
        let hide = |text: &str| passwords.hide(text, Use::Result).into_owned();
        self.memory = hidden(&self.memory, passwords, Use::Result);
        self.record.summary = self.record.summary.as_deref().map(hide);
        for report in self.record.turns.iter_mut().flat_map(|turn| &mut turn.reports) {
            report.redact(hide);
        }
        for task in self.tasks.iter_mut().filter(|_| self.is_finished) {
            *task = hide(task);
        }
    }
}

/// The verdict on a goal, which only its last write can spoil.
async fn judge_latest_writes(runner: &mut StepRunner<'_>) -> Result<()> {
    if runner.session.page_if_open().is_some() {
        // A page that cannot be waited for leaves its open writes unanswered.
        let _ = runner.gather_late_evidence(false).await;
    }
    runner.evidence.keep_latest_writes(0);
    runner.judge()
}
