//! One run of the loop: its start, its budgets and its end.

use std::path::Path;

use wend_browser_use::Action;
use wend_browser_use::actions::{ActionReport, DialogRule};
use wend_browser_use::history::ModelOutput;
use wend_browser_use::options::{Options, Vision, duration};
use wend_core::policy::NamedBy;
use wend_flow::{BoxError, Ending};
use wend_llm::{Part, Picture};
use wend_session::error::{Error, ErrorKind, Result};
use wend_session::trajectory::Entry;
use wend_session::{StepRunner, address};

use super::client::{ModelClient, Purpose, samples};
use super::loop_detector::LoopDetector;
use super::record::{Seen, Turn};
use super::system_prompt::{PromptBuilder, SystemPrompt};
use super::usage::TurnInput;
use super::{Agent, Standard, check_task};
use crate::context::AgentContext;

const REOPENED: &str =
    "The run has been resumed in a new browser. What was typed but not sent is gone, and you may be signed out";

pub type LoopResult<T> = std::result::Result<T, End>;

/// An ending other than success.
#[derive(Debug, Clone)]
pub struct End {
    pub ending: Ending,
    pub error: Error,
}

impl End {
    pub fn new(ending: Ending, message: impl Into<String>) -> Self {
        Self { ending, error: Error::failed(message) }
    }

    /// An ending that `failure` led to. The ending is a refusal if the failure was one.
    pub fn after(ending: Ending, message: &str, failure: Option<&End>) -> Self {
        let Some(End { error, .. }) = failure else { return Self::new(ending, message) };
        let kind = if error.kind() == ErrorKind::Refused { ErrorKind::Refused } else { ErrorKind::Failed };
        Self { ending, error: Error::failed(format!("{message}. The last error: {error}")).with_kind(kind) }
    }
}

impl From<Error> for End {
    fn from(error: Error) -> Self {
        Self { ending: if error.cause().is_some() { Ending::Browser } else { Ending::Storage }, error }
    }
}

/// Why a turn is the last, in which the model can only finish.
pub enum LastTurn {
    OutOfSteps,
    GaveUp,
}

/// How a turn went.
pub enum TurnOutcome {
    Acted,
    /// Holds the run's ending, should this failure be one too many.
    Failed(End),
    Done {
        success: bool,
    },
    /// A pause, a stop or a follow-up came before anything was done, so the turn does not count.
    Withdrawn,
}

pub struct AgentLoop<'a, 's> {
    pub agent: &'a mut Agent,
    pub runner: &'a mut StepRunner<'s>,
    pub context: &'a mut AgentContext,
    pub client: &'a ModelClient,
    pub options: &'a Options,
    pub checkpoint: Option<&'a Path>,
    pub prompt_builder: PromptBuilder<'a>,
    pub system_prompt: SystemPrompt,
    /// The latest screenshot that the model has seen, which its coordinates refer to.
    pub picture: Option<Picture>,
    /// The model has been given back one claim of success.
    pub has_objected: bool,
    pub samples: Vec<Part>,
    pub loop_detector: LoopDetector,
    /// The turns of this run that count against its budget.
    pub turns: usize,
    /// The latest turns, while they have all failed.
    pub failures: Vec<End>,
    pub dropped_actions: usize,
    /// How often the prompt's limits have been halved to fit the model's context.
    pub halvings: usize,
    pub last_compaction_try: usize,
}

pub fn now() -> f64 {
    jiff::Timestamp::now().as_microsecond() as f64 / 1e6
}

pub fn callback_failed(error: BoxError) -> End {
    End::new(Ending::Callback, format!("a callback failed: {error}"))
}

impl Agent {
    /// Runs the loop to its end. The outer error is a mistake in the settings.
    pub(super) async fn run_loop(
        &mut self,
        runner: &mut StepRunner<'_>,
        context: &mut AgentContext,
        client: &ModelClient,
        checkpoint: Option<&Path>,
    ) -> Result<LoopResult<()>> {
        let options = &context.settings.agent.options(&self.defaults)?;
        let prompt_builder = PromptBuilder {
            answers_dialogs: self.dialog_rule(options) == DialogRule::Leave,
            takes_images: client.sees(Purpose::Main),
            has_all_notes: self.standard == Standard::Claim,
            ..PromptBuilder::new(options, &context.settings)
        };
        let mut agent_loop = AgentLoop {
            agent: self,
            runner,
            context,
            client,
            options,
            checkpoint,
            prompt_builder,
            system_prompt: prompt_builder.build(),
            picture: None,
            has_objected: false,
            samples: samples(options)?,
            loop_detector: LoopDetector::default(),
            failures: Vec::new(),
            turns: 0,
            dropped_actions: 0,
            halvings: 0,
            last_compaction_try: 0,
        };
        Ok(Box::pin(agent_loop.run()).await)
    }
}

impl AgentLoop<'_, '_> {
    /// The number of the next step.
    pub fn number(&self) -> usize {
        self.agent.memory.last_step().saturating_add(1)
    }

    pub fn shows_images(&self, purpose: Purpose) -> bool {
        self.options.use_vision != Vision::Never && self.client.sees(purpose)
    }

    pub async fn run(&mut self) -> LoopResult<()> {
        self.apply_signals().await?;
        if self.agent.is_finished {
            return Ok(());
        }
        self.begin().await?;
        let (max_steps, max_failures) = (self.options.max_steps.get(), self.options.max_failures.get());
        loop {
            self.apply_signals().await?;
            let last = match self.failures.len() >= max_failures {
                true if !self.options.final_response_after_failure => return Err(self.gave_up()),
                true => Some(LastTurn::GaveUp),
                false => (self.turns + 1 >= max_steps).then_some(LastTurn::OutOfSteps),
            };
            let turned = self.timed_turn(last.as_ref()).await;
            self.record_calls(TurnInput::default())?;
            self.save()?;
            let out_of_steps = format!("the goal was not reached in {max_steps} steps. Raise --max-steps");
            match (turned, last) {
                (Ok(TurnOutcome::Withdrawn), _) => continue,
                (Ok(_) | Err(End { ending: Ending::Provider, .. }), Some(LastTurn::GaveUp)) => {
                    return Err(self.gave_up());
                }
                (Err(end), _) => return Err(end),
                (Ok(TurnOutcome::Done { .. }), _) if !self.agent.control.signals().follow_ups.is_empty() => continue,
                (Ok(TurnOutcome::Done { success: true }), _) => return Ok(()),
                (Ok(TurnOutcome::Done { .. }), last) => {
                    let message = if last.is_some() { &out_of_steps } else { "the model could not complete the goal" };
                    return Err(End::after(Ending::Done, message, self.failures.last()));
                }
                (Ok(_), Some(LastTurn::OutOfSteps)) => {
                    return Err(End::after(Ending::StepLimit, &out_of_steps, self.failures.last()));
                }
                (Ok(TurnOutcome::Acted), None) => self.failures.clear(),
                (Ok(TurnOutcome::Failed(failure)), None) => self.failures.push(failure),
            }
            self.turns += 1;
            if self.loop_detector.is_stuck(self.options.loop_detection_window) {
                let message = "the model keeps repeating the same step on the same page";
                return Err(End::after(Ending::Loop, message, self.failures.last()));
            }
        }
    }

    fn gave_up(&self) -> End {
        let last = self.failures.last();
        let message = format!("{} in a row failed", wend_core::text::count(self.failures.len(), "step"));
        End::after(last.map_or(Ending::TooManyFailures, |failure| failure.ending), &message, last)
    }

    /// Takes in follow-up tasks, and ends the run at a pause or a stop.
    pub async fn apply_signals(&mut self) -> LoopResult<()> {
        for task in self.agent.control.take_follow_ups() {
            check_task(&task).map_err(|error| End { ending: Ending::Stopped, error })?;
            self.runner.session.passwords().add_from_goal(&task);
            self.runner.session.trajectory.append(&Entry::Task { kind: "follow_up", text: &task })?;
            self.agent.tasks.push(task);
            (self.agent.is_finished, self.turns, self.loop_detector) = (false, 0, LoopDetector::default());
            (self.has_objected, self.agent.memory.failed_write, self.agent.memory.rejection) = (false, None, None);
            self.failures.clear();
        }
        let ungranted = &self.agent.tasks[self.agent.granted_tasks..];
        for url in ungranted.iter().flat_map(|task| address::mentioned(task)) {
            let folder = wend_session::folder::resolved(Path::new("."));
            self.runner.session.grant_named_start(&url, NamedBy::Goal { folder });
        }
        self.agent.granted_tasks = self.agent.tasks.len();
        self.poll_hooks().await
    }

    /// Ends the run if a callback or the agent's control says so.
    pub async fn poll_hooks(&mut self) -> LoopResult<()> {
        if let Some(hook) = &mut self.agent.hooks.should_stop
            && hook(()).await.map_err(callback_failed)?
        {
            self.agent.control.stop("a callback asked for it");
        }
        let signals = self.agent.control.signals();
        if let Some(reason) = signals.stopped {
            return Err(End::new(Ending::Stopped, format!("the run was stopped: {reason}")));
        }
        if signals.is_paused {
            return Err(End::new(Ending::Paused, "the run was paused"));
        }
        if let Some(hook) = &mut self.agent.hooks.should_interrupt
            && hook(()).await.map_err(callback_failed)?
        {
            return Err(End::new(Ending::Interrupted, "the run was interrupted"));
        }
        Ok(())
    }

    /// Puts files and page in place, and runs step 0.
    async fn begin(&mut self) -> LoopResult<()> {
        self.runner.session.page().await?;
        if let Some(saved) = &self.agent.saved_files {
            self.runner.session.restore_files(saved).await?;
        }
        self.agent.saved_files = None;
        self.runner.session.files()?.refresh().await;
        let is_placed = self.agent.start.is_some();
        if let Some(url) = self.agent.start.clone() {
            self.runner.session.grant_start(&url);
            self.open(url.as_str()).await?;
        } else if let Some(url) = self.agent.reopen.clone().filter(|_| self.runner.session.url() == "about:blank") {
            self.open(&url).await?;
            self.runner.session.page().await?.context().notify(wend_core::report::Notice::Remark(REOPENED.into()));
        }
        (self.agent.start, self.agent.reopen) = (None, None);
        if std::mem::replace(&mut self.agent.has_begun, true) {
            return Ok(());
        }
        let mut actions = self.options.initial_actions.clone();
        if let ([url], true) = (address::mentioned(&self.agent.tasks[0]).as_slice(), actions.is_empty())
            && self.options.directly_open_url
            && !is_placed
        {
            actions.push(Action::new(&serde_json::json!({ "navigate": { "url": url } }))?);
        }
        if actions.is_empty() {
            return Ok(());
        }
        let mut output = ModelOutput::default();
        output.action.clone_from(&actions);
        self.open_turn(0, now(), Some(output), self.unseen());
        // Each action is a list of its own, so that one may open the page for the next.
        for (at, action) in actions.iter().enumerate() {
            let numbering = self.context.actions(self.runner).positions(std::slice::from_ref(action), true).await?;
            if let Some(failure) = self.perform(action, at, true, &numbering).await?.1 {
                self.failures.push(failure);
                break;
            }
        }
        self.close_turn(None);
        Ok(self.save()?)
    }

    /// A page that answers with an error is still a page, which the model can be shown.
    async fn open(&mut self, url: &str) -> LoopResult<()> {
        let opened = self.runner.call(wend_core::verb::Verb::Open { url: url.into(), new_tab: false }).await;
        self.runner.session.take_update(&[]);
        match opened {
            Err(error) if self.runner.session.page().await?.error_status().is_none() => {
                Err(End { ending: Ending::Browser, error })
            }
            _ => Ok(()),
        }
    }

    async fn timed_turn(&mut self, last: Option<&LastTurn>) -> LoopResult<TurnOutcome> {
        let (control, started) = (self.agent.control.clone(), now());
        tokio::select! {
            compacted = async { self.compact().await?; self.take_notes().await } => compacted?,
            () = control.signalled() => return Ok(TurnOutcome::Withdrawn),
        }
        let limit = self.options.step_timeout_seconds.unwrap_or_else(|| self.client.step_timeout());
        let number = self.number();
        match tokio::time::timeout(duration(limit), self.turn(started, last)).await {
            Ok(Ok(TurnOutcome::Done { success })) => self.conclude(success, last.is_none()).await,
            Ok(turned) => turned,
            Err(_) => {
                let message = format!("the step was cut off after {limit} s. Raise --step-timeout if it needs longer");
                let failure = End::new(Ending::StepTimeout, message);
                self.runner.record_cancelled();
                if self.number() == number {
                    self.open_turn(number, started, None, self.unseen());
                }
                self.close_turn(Some(&failure.error));
                Ok(TurnOutcome::Failed(failure))
            }
        }
    }

    /// The facts of a page that has not been looked at.
    fn unseen(&self) -> Seen {
        Seen { url: self.runner.session.redact(&self.runner.session.url()), ..Seen::default() }
    }

    /// Begins the record of a turn, to which reports are added as they come.
    pub fn open_turn(&mut self, number: usize, started: f64, output: Option<ModelOutput>, seen: Seen) {
        if !self.agent.keeps_history && output.is_some() {
            self.agent.record.turns.clear();
        }
        let output = output
            .and_then(|output| serde_json::from_value(self.runner.session.redact_json(serde_json::json!(output))).ok());
        self.agent.record.turns.push(Turn { number, started, seen, output, ..Turn::default() });
        self.close_turn(None);
    }

    /// Brings the model's memory up to date with the latest turn, which has failed as a whole if there is an `error`.
    pub fn close_turn(&mut self, error: Option<&Error>) {
        let Some(turn) = self.agent.record.turns.last_mut() else { return };
        let error = error.map(|error| error.clone().reworded(|message| self.runner.session.redact(message)));
        turn.reports.extend(error.as_ref().map(ActionReport::failed));
        turn.ended = now();
        self.agent.memory.add(turn, self.options.message_compaction.include_read_state);
    }

    pub fn save(&self) -> Result<()> {
        self.agent.save_checkpoint(self.runner.session, &self.context.settings, self.checkpoint)
    }

    pub fn record_calls(&mut self, input: TurnInput<'_>) -> Result<()> {
        self.agent.record_calls(self.runner.session, self.client, input)
    }
}
