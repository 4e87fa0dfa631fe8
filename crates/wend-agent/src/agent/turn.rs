//! One turn: look, ask the model, run its actions.

use serde_json::{Value, json};
use wend_browser::Scope;
use wend_browser_use::Action;
use wend_browser_use::actions::{ActionContext, Status};
use wend_browser_use::history::ModelOutput;
use wend_browser_use::options::Vision;
use wend_browser_use::state::Numbering;
use wend_core::policy::Category;
use wend_core::report::Notice;
use wend_flow::Ending;
use wend_llm::{Picture, Question};
use wend_session::error::Error;

use super::agent_loop::{AgentLoop, End, LastTurn, LoopResult, TurnOutcome, callback_failed};
use super::client::Purpose;
use super::memory::arguments_line;
use super::observation::{Observation, save_screenshot};
use super::prompt::Prompt;
use super::situation::Situation;
use super::usage::TurnInput;
use super::{Decision, recordings};

/// How often the prompt is halved for a model whose context it does not fit.
pub const MAX_HALVINGS: usize = 4;
const CUT_OFF: &str = "the run was cut off here, so this may or may not have happened. Check before you do it again";

impl AgentLoop<'_, '_> {
    pub(super) async fn turn(&mut self, started: f64, last: Option<&LastTurn>) -> LoopResult<TurnOutcome> {
        let (number, control) = (self.number(), self.agent.control.clone());
        if let Some(files) = self.runner.session.files_if_open() {
            files.refresh().await;
        }
        let dialogs = self.agent.dialog_rule(self.options);
        let mut observation =
            Observation::take(&mut self.context.actions(self.runner), self.options, self.agent.keeps_history, dialogs)
                .await?;
        let picture = self.take_screenshot(&mut observation).await?;
        self.picture = picture.clone().or(self.picture.take());
        self.update_system_prompt(&observation);
        let answer = tokio::select! {
            biased;
            () = control.signalled() => return Ok(TurnOutcome::Withdrawn),
            answer = self.decide(&observation, picture.as_ref(), last) => answer?,
        };
        let mut output = match answer {
            Ok(output) => output,
            Err(failure) => {
                self.runner.remark(failure.error.to_string());
                let seen = observation.seen(self.runner.session, self.options, self.agent.keeps_history);
                self.open_turn(number, started, None, seen);
                self.close_turn(Some(&failure.error));
                return Ok(TurnOutcome::Failed(failure));
            }
        };
        observation.include(self.runner.session, &output.action).await?;
        let seen = observation.seen(self.runner.session, self.options, self.agent.keeps_history);
        if let Some(hook) = &mut self.agent.hooks.step {
            let output = self.runner.session.redact_json(json!(output));
            hook(Decision { number, state: seen.export(), output }).await.map_err(callback_failed)?;
        }
        self.poll_hooks().await?;
        if control.has_signal() {
            return Ok(TurnOutcome::Withdrawn);
        }
        if self.options.loop_detection_enabled {
            self.loop_detector.note(&output.action, observation.fingerprint(), self.options.loop_detection_window);
        }
        let actions = output.action.clone();
        let said = actions.iter().filter(|action| action.name() != "done");
        let asked = said.map(|action| arguments_line(self.runner.session.redact_json(json!(action)))).collect();
        // The record holds positions in place of refs, also for the actions that will never run.
        observation.numbering.record_actions(&mut output.action);
        self.open_turn(number, started, Some(output), seen);
        if let Some(turn) = self.agent.record.turns.last_mut() {
            turn.asked = asked;
        }
        let mut failure = None;
        for (at, action) in actions.iter().enumerate().take_while(|_| !control.has_signal()) {
            let ends_list;
            (ends_list, failure) = self.perform(action, at, false, &observation.numbering).await?;
            // An answer counts only once the model has read the question.
            if ends_list || self.runner.session.page().await?.dialog().is_some() {
                break;
            }
        }
        self.close_turn(None);
        if let Some(Status::Done { success, .. }) = self.agent.record.last_status() {
            *success &= !matches!(last, Some(LastTurn::GaveUp));
            return Ok(TurnOutcome::Done { success: *success });
        }
        Ok(failure.map_or(TurnOutcome::Acted, TurnOutcome::Failed))
    }

    /// The situation with what this turn adds to it.
    fn situation_at(&self, observation: &Observation) -> Situation {
        let (before, session) = (self.prompt_builder.situation, &self.runner.session);
        let mut notices = self.agent.record.unread().flat_map(|report| &report.steps).flat_map(|step| &step.notices);
        Situation {
            has_dialog: before.has_dialog || session.page_if_open().is_some_and(|page| page.dialog().is_some()),
            has_tabs: before.has_tabs || observation.has_other_tabs(),
            has_page_tools: before.has_page_tools || observation.has_page_tools(),
            has_files: before.has_files
                || !self.context.settings.policy.paths().is_empty()
                || notices.any(|notice| matches!(notice, Notice::Downloaded(_)))
                || session.files_if_open().is_some_and(|files| !(files.listing() + files.todo().trim()).is_empty()),
            has_picture: self.picture.is_some(),
        }
    }

    /// Offers the actions that have come to apply, in a form that the model now in use takes.
    fn update_system_prompt(&mut self, observation: &Observation) {
        let now = (self.situation_at(observation), self.client.hides_reasoning(Purpose::Main));
        if now != (self.prompt_builder.situation, self.prompt_builder.hides_reasoning) {
            (self.prompt_builder.situation, self.prompt_builder.hides_reasoning) = now;
            self.system_prompt = self.prompt_builder.build();
        }
    }

    /// Takes a screenshot if the model or a GIF needs one. Returns the model's copy if the model is to see it.
    async fn take_screenshot(&mut self, observation: &mut Observation) -> LoopResult<Option<Picture>> {
        let asked: Vec<_> = self.agent.record.unread().filter_map(|report| report.screenshot).collect();
        let is_shown =
            self.shows_images(Purpose::Main) && (self.options.use_vision == Vision::Always || !asked.is_empty());
        let marks = if asked.iter().any(|own| own.draws_refs) { &observation.numbering.refs[..] } else { &[] };
        if observation.is_visible() && (is_shown || self.context.settings.agent.gif.is_some()) {
            let number = self.number();
            observation.screenshot = save_screenshot(self.runner.session, number, marks).await?;
        }
        for region in asked.iter().filter_map(|own| own.zoom).filter(|_| is_shown) {
            let png = self.runner.session.page().await?.zoomed_screenshot(Scope::Viewport, Some(region), marks).await;
            observation.close_ups.push(png.map_err(|error| error.to_string()));
        }
        let Some((path, png)) = &observation.screenshot else { return Ok(None) };
        self.agent.screenshots.push(path.clone());
        Ok(if is_shown { self.client.picture(Purpose::Main, png, observation.viewport(), self.options) } else { None })
    }

    /// The model's answer, or why this turn has none. Only a provider that cannot serve at all ends the run.
    async fn decide(
        &mut self,
        observation: &Observation,
        picture: Option<&Picture>,
        last: Option<&LastTurn>,
    ) -> LoopResult<LoopResult<ModelOutput>> {
        if last.is_none() {
            self.plan(observation).await?;
        }
        let (prompt, answered) = loop {
            let prompt = self.prompt(observation, picture, last);
            let schema =
                Some(if last.is_some() { &self.system_prompt.last_schema } else { &self.system_prompt.schema });
            let question =
                Question { system: &self.system_prompt.system, stable: &prompt.stable, parts: &prompt.parts, schema };
            match self.client.ask(Purpose::Main, &question).await {
                Err(wend_llm::Error::ContextOverflow(_)) if self.halvings < MAX_HALVINGS => self.halve_prompt()?,
                answered => break (prompt, answered),
            }
        };
        let [page, read] = [&prompt.browser, &prompt.read].map(|text| self.runner.session.redact(text));
        let number = self.number();
        self.agent.memory.pages.add(number, &page, &read);
        let unusable = |problem: String| {
            End::new(Ending::InvalidOutput, format!("the answer could not be used, and nothing ran: {problem}"))
        };
        let output = match answered {
            Ok(completion) => {
                let answer = completion.output.map_err(|problem| unusable(problem.to_string()));
                if let Ok(answer) = &answer {
                    self.transcribe(&prompt, answer)?;
                }
                Ok(answer.and_then(|answer| self.read(answer, &prompt, last).map_err(unusable)))
            }
            Err(error @ wend_llm::Error::Timeout(_)) => Ok(Err(End::new(Ending::ModelTimeout, error.to_string()))),
            Err(error) => Err(End { ending: Ending::Provider, error: crate::settings::model_error(error) }),
        };
        let problem = output.as_ref().ok().and_then(|output| output.as_ref().err()).map(|end| end.error.to_string());
        let screenshot = observation.screenshot.as_ref().map(|(path, _)| path.as_path());
        self.record_calls(TurnInput { state: &prompt.browser, screenshot, problem: problem.as_deref() })?;
        output
    }

    fn halve_prompt(&mut self) -> LoopResult<()> {
        self.halvings += 1;
        let memory = &mut self.agent.memory;
        memory.shrink_to(memory.size() / 2);
        self.runner
            .remark("the prompt does not fit the model's context, so it gets less of its history and the page".into());
        Ok(self.record_calls(TurnInput::default())?)
    }

    fn read(&mut self, mut answer: Value, prompt: &Prompt, last: Option<&LastTurn>) -> Result<ModelOutput, String> {
        prompt.shortener.restore(&mut answer);
        let most = self.options.max_actions_per_step.get();
        let mut output = ModelOutput::read(&answer, most)?;
        self.context.settings.agent.admits(&output.action, self.options)?;
        if last.is_some() && output.action[0].name() != "done" {
            return Err("only done is possible in the last step".into());
        }
        if !self.options.plans() {
            (output.plan_update, output.current_plan_item) = (None, None);
        }
        self.dropped_actions = answer["action"].as_array().map_or(0, |all| all.len().saturating_sub(most));
        Ok(output)
    }

    fn transcribe(&mut self, prompt: &Prompt, answer: &Value) -> LoopResult<()> {
        let settings = &self.context.settings.agent;
        let Some(folder) = &settings.transcripts else { return Ok(()) };
        let answer = self.runner.session.redact_json(answer.clone());
        let user = Question { stable: &prompt.stable, parts: &prompt.parts, ..Question::default() }.text();
        let system = &self.system_prompt.system;
        let text = format!("=== system\n{system}\n\n=== user\n{user}\n=== assistant\n{answer:#}\n");
        let path = folder.join(format!("conversation_{}_{}.txt", self.agent.id, self.number()));
        recordings::write_transcript(settings, &path, &self.runner.session.for_record(&text))?;
        self.agent.transcripts.push(path);
        Ok(())
    }

    /// Runs action number `at` of the latest turn, and adds its report. Returns whether the list ends with it, and
    /// its failure. An action that is `alone` runs as the first of its list.
    pub(super) async fn perform(
        &mut self,
        action: &Action,
        at: usize,
        alone: bool,
        numbering: &Numbering,
    ) -> LoopResult<(bool, Option<End>)> {
        // Until its report is there, the record says that it may have happened. That is what a killed run leaves.
        self.close_turn(Some(&Error::failed(CUT_OFF)));
        if action.name() != "done" {
            self.save()?;
        }
        let picture = self.picture.as_ref();
        let to_css = |x, y| picture.map_or(Some((x, y)), |picture| picture.to_css(x, y));
        let can_ground = self.options.use_vision != Vision::Never && self.client.can_ground();
        let context = ActionContext {
            vision: can_ground.then_some(self.client),
            extractor: Some(self.client),
            to_css: Some(&to_css),
            ..ActionContext::new(self.options, numbering, self.agent.dialog_rule(self.options))
        };
        let mut action = action.clone();
        let passwords = self.runner.session.passwords().count();
        let outcome = self.context.actions(self.runner).run(if alone { 0 } else { at }, &mut action, context).await;
        if self.runner.session.passwords().count() != passwords {
            let settings = &self.context.settings.agent;
            recordings::hide_in_transcripts(settings, &self.agent.transcripts, self.runner.session.passwords())?;
        }
        let outcome = outcome?;
        let recorded = Action::new(&self.runner.session.redact_json(json!(action))).unwrap_or(action);
        let Some(turn) = self.agent.record.turns.last_mut() else { return Ok((true, None)) };
        turn.reports.pop();
        let Some(outcome) = outcome else { return Ok((true, None)) };
        if let Some(output) = &mut turn.output {
            output.action[at] = recorded;
        }
        turn.reports.push(outcome.report);
        self.note_latest_write();
        self.close_turn(None);
        match outcome.error {
            Some(error) if is_challenge(&error) => {
                let error = error
                    .reworded(|message| format!("a CAPTCHA or bot check needs a person, so the run ends: {message}"));
                Err(End { ending: Ending::Challenge, error })
            }
            error => Ok((outcome.ends_list, error.map(|error| End { ending: Ending::TooManyFailures, error }))),
        }
    }
}

fn is_challenge(error: &Error) -> bool {
    matches!(error.cause(), Some(wend_session::Cause::Refused { category: Category::Challenge, .. }))
}
