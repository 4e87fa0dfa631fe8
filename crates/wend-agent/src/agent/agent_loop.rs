//! One run of the loop: its start, its budgets and its end.

use std::path::Path;

use serde_json::Value;
use wend_browser_use::actions::{DialogRule, Helpers};
use wend_browser_use::history::{ModelOutput, push_item};
use wend_browser_use::options::{Options, Vision, duration};
use wend_browser_use::{Action, ActionResult, PageState};
use wend_core::policy::{Category, NamedBy};
use wend_flow::{BoxError, Ending};
use wend_llm::Part;
use wend_session::error::{Error, Result};
use wend_session::trajectory::Entry;
use wend_session::{Session, StepRunner, address};

use super::client::{ModelClient, Purpose};
use super::ending::End;
use super::loops::Loops;
use super::system_prompt::{Capabilities, SystemPrompt};
use super::{Agent, check_task, images};
use crate::context::AgentContext;

pub type LoopResult<T> = std::result::Result<T, End>;

/// Why a turn is the last, in which the model can only finish.
pub enum LastTurn {
    OutOfSteps,
    GaveUp,
}

/// How a turn went.
pub enum TurnOutcome {
    Acted,
    /// With the ending that it would give if it were one failure too many.
    Failed(End),
    Done {
        success: bool,
    },
    /// A pause, a stop or a follow-up came before anything was done, so it does not count.
    Withdrawn,
}

pub struct AgentLoop<'a, 's> {
    pub agent: &'a mut Agent,
    pub runner: &'a mut StepRunner<'s>,
    pub context: &'a mut AgentContext,
    pub client: &'a ModelClient,
    pub options: &'a Options,
    pub checkpoint: Option<&'a Path>,
    pub system_prompt: SystemPrompt,
    pub samples: Vec<Part>,
    pub loops: Loops,
    /// The turns of this run that count against its budget.
    pub turns: usize,
    /// The latest turns, while they have all failed.
    pub failures: Vec<End>,
    pub dropped_actions: usize,
    /// How often the prompt's limits have been halved to fit the model's context.
    pub squeeze: usize,
    pub last_compaction_try: usize,
}

pub fn now() -> f64 {
    jiff::Timestamp::now().as_microsecond() as f64 / 1e6
}

pub fn callback_failed(error: BoxError) -> End {
    End::new(Ending::Callback, format!("a callback failed: {error}"))
}

impl<'a, 's> AgentLoop<'a, 's> {
    pub fn new(
        agent: &'a mut Agent,
        runner: &'a mut StepRunner<'s>,
        context: &'a mut AgentContext,
        client: &'a ModelClient,
        options: &'a Options,
        checkpoint: Option<&'a Path>,
    ) -> Result<Self> {
        let (settings, sees) = (&context.settings, client.sees(Purpose::Main));
        let means = Capabilities {
            script: settings.policy.may_allow(Category::Script),
            dialogs: agent.dialog_rule(options) == DialogRule::Leave,
            api: settings.agent.api.is_enabled,
            vision_on_demand: sees && options.use_vision == Vision::Auto,
            coordinates: sees && options.use_vision != Vision::Never,
        };
        let system_prompt = SystemPrompt::new(options, means);
        let (samples, loops, failures) = (images::samples(options)?, Loops::default(), Vec::new());
        Ok(Self {
            agent,
            runner,
            context,
            client,
            options,
            checkpoint,
            system_prompt,
            samples,
            loops,
            failures,
            turns: 0,
            dropped_actions: 0,
            squeeze: 0,
            last_compaction_try: 0,
        })
    }

    /// That of the step that is next.
    pub fn number(&self) -> usize {
        self.agent.memory.last_step().saturating_add(1)
    }

    pub fn shows_images(&self, purpose: Purpose) -> bool {
        self.options.use_vision != Vision::Never && self.client.sees(purpose)
    }

    pub async fn run(&mut self) -> LoopResult<()> {
        self.heed().await?;
        if self.agent.is_finished {
            return Ok(());
        }
        self.begin().await?;
        let (max_steps, max_failures) = (self.options.max_steps.get(), self.options.max_failures.get());
        loop {
            self.heed().await?;
            let last = match self.failures.len() >= max_failures {
                true if !self.options.final_response_after_failure => return Err(self.gave_up()),
                true => Some(LastTurn::GaveUp),
                false => (self.turns + 1 >= max_steps).then_some(LastTurn::OutOfSteps),
            };
            let turned = self.timed_turn(last.as_ref()).await;
            self.account(None)?;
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
            if self.loops.is_stuck(self.options.loop_detection_window) {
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

    /// Takes in whatever has been asked of the agent from outside.
    pub async fn heed(&mut self) -> LoopResult<()> {
        for task in self.agent.control.take_follow_ups() {
            check_task(&task).map_err(|error| End { ending: Ending::Stopped, error })?;
            self.runner.session.passwords().add_from_goal(&task);
            self.runner.session.trajectory.append(&Entry::Task { kind: "follow_up", text: &task })?;
            self.agent.tasks.push(task);
            (self.agent.is_finished, self.turns, self.loops) = (false, 0, Loops::default());
            self.failures.clear();
        }
        let unvouched = &self.agent.tasks[self.agent.vouched_for..];
        for url in unvouched.iter().flat_map(|task| address::mentioned(task)) {
            self.runner
                .session
                .grant_named_start(&url, NamedBy::Goal { folder: wend_session::folder::resolved(Path::new(".")) });
        }
        self.agent.vouched_for = self.agent.tasks.len();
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
        let state = PageState::bare(&self.runner.session.redact(&self.runner.session.url()));
        let mut output = ModelOutput::default();
        output.action.clone_from(&actions);
        self.open_item(0, now(), Some(output), state);
        // Each is a list of its own, so that one may open the page for the next.
        for (at, action) in actions.iter().enumerate() {
            let numbering = self.context.actions(self.runner).positions(std::slice::from_ref(action), true).await?;
            if let Some(failure) = self.perform(action, at, true, &numbering, None).await?.1 {
                self.failures.push(failure);
                break;
            }
        }
        self.close_item(None);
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
            tidied = async { self.compact().await?; self.take_notes().await } => tidied?,
            () = control.news() => return Ok(TurnOutcome::Withdrawn),
        }
        let limit = self.options.step_timeout_seconds.unwrap_or(if self.client.is_local() { 900.0 } else { 180.0 });
        let number = self.number();
        match tokio::time::timeout(duration(limit), self.turn(started, last)).await {
            Ok(Ok(TurnOutcome::Done { success })) => self.conclude(success).await,
            Ok(turned) => turned,
            Err(_) => {
                let failure = End::new(
                    Ending::StepTimeout,
                    format!("the step was cut off after {limit} s. Raise --step-timeout if it needs longer"),
                );
                self.runner.record_cancelled();
                if self.number() == number {
                    self.open_item(
                        number,
                        started,
                        None,
                        PageState::bare(&self.runner.session.redact(&self.runner.session.url())),
                    );
                }
                self.close_item(Some(&failure.error));
                Ok(TurnOutcome::Failed(failure))
            }
        }
    }

    /// What follows `done`: the judge, and the callback.
    async fn conclude(&mut self, success: bool) -> LoopResult<TurnOutcome> {
        self.agent.is_finished = success;
        self.save()?;
        if self.options.use_judge {
            let answer = self.agent.history.final_result().unwrap_or_default().to_owned();
            let viewport = self.runner.session.browser_options().viewport;
            let (size, control) = ((viewport.width, viewport.height), self.agent.control.clone());
            let judgement = tokio::select! {
                judgement = self.judge(&answer, (size.0.into(), size.1.into())) => judgement?,
                () = control.news() => None,
            };
            let done = self.agent.history.items.last_mut().and_then(|item| item.result.last_mut());
            if let Some(result) = done {
                result.judgement.clone_from(&judgement);
            }
        }
        if let Some(hook) = &mut self.agent.hooks.done {
            hook(self.agent.history.clone()).await.map_err(callback_failed)?;
        }
        Ok(TurnOutcome::Done { success })
    }

    pub fn helpers(&self) -> Helpers<'a> {
        let can_ground = self.options.use_vision != Vision::Never && self.client.can_ground();
        let dialogs = self.agent.dialog_rule(self.options);
        Helpers { sight: can_ground.then_some(self.client), extractor: Some(self.client), to_css: None, dialogs }
    }

    /// Begins the record of a step, to which results are added as they come.
    pub fn open_item(&mut self, step_number: usize, started: f64, output: Option<ModelOutput>, state: PageState) {
        let drops_earlier = !self.agent.keeps_history && output.is_some();
        let output = output
            .and_then(|output| serde_json::from_value(self.runner.session.redact_json(serde_json::json!(output))).ok());
        let history = &mut self.agent.history;
        push_item(history, step_number, started, output, state);
        if drops_earlier {
            history.items.drain(..history.items.len() - 1);
        }
        self.close_item(None);
    }

    /// Brings the model's memory up to date with the latest step, which has failed as a whole if there is an `error`.
    pub fn close_item(&mut self, error: Option<&Error>) {
        let Some(item) = self.agent.history.items.last_mut() else { return };
        let error = error.map(|error| error.clone().reworded(|message| self.runner.session.redact(message)));
        item.result.extend(error.as_ref().map(ActionResult::failed));
        let Some(times) = &mut item.metadata else { return };
        times.step_end_time = now();
        self.agent.memory.add(times.step_number, item, self.options.message_compaction.include_read_state);
    }

    pub fn save(&self) -> Result<()> {
        self.checkpoint
            .map_or(Ok(()), |path| self.agent.checkpoint_in(self.runner.session, &self.context.settings)?.save(path))
    }

    /// Enters the latest calls to models in the trajectory and the totals. The main one is shown with what it `saw`.
    pub fn account(&mut self, saw: Option<Seen<'_>>) -> Result<()> {
        self.agent.account(self.runner.session, self.client, saw)
    }
}

const REOPENED: &str =
    "The run has been resumed in a new browser. What was typed but not sent is gone, and you may be signed out";

/// What the main model was shown, and what was wrong with its answer.
#[derive(Clone, Copy, Default)]
pub struct Seen<'a> {
    pub state: &'a str,
    pub screenshot: Option<&'a Path>,
    pub problem: Option<&'a str>,
}

impl Agent {
    pub(super) fn account(&mut self, session: &mut Session, client: &ModelClient, saw: Option<Seen<'_>>) -> Result<()> {
        for call in client.take_calls() {
            super::usage::add_usage(&mut self.history.usage, &call);
            self.spent += call.usage;
            let seen = saw.filter(|_| call.purpose == Purpose::Main).unwrap_or_default();
            let is_ahead = matches!(call.purpose, Purpose::Main | Purpose::Planner);
            session.trajectory.append(&Entry::Model {
                turn: self.memory.last_step().saturating_add(is_ahead.into()),
                role: call.purpose.name(),
                model: &call.model,
                state: seen.state,
                screenshot: seen.screenshot.and_then(Path::file_name).and_then(|name| name.to_str()),
                output: call.output.map(without_typed_text).as_ref(),
                reasoning: call.reasoning.as_deref(),
                error: call.error.or(seen.problem.map(Into::into)),
                usage: call.usage,
                cost: call.cost.map(|cost| cost.input + cost.output),
                duration_ms: call.duration.as_millis(),
            })?;
        }
        Ok(())
    }
}

/// What is typed is recorded with its step, once it is known not to be a password.
fn without_typed_text(mut output: Value) -> Value {
    let actions = match output.get_mut("action") {
        Some(Value::Array(actions)) => actions.as_mut_slice(),
        lone => lone.map(std::slice::from_mut).unwrap_or_default(),
    };
    for action in actions {
        for typed in ["/input/text", "/send_keys/keys", "/dialog/text"] {
            if let Some(text) = action.pointer_mut(typed) {
                *text = "•••".into();
            }
        }
    }
    output
}
