//! Running browser-use's actions, and wording what came of each. None needs a model.

mod dialogs;
mod extract;
mod files;
mod lines;
mod looks;
mod report;
mod steps;

use std::time::Duration;

pub use dialogs::DialogRule;
pub use extract::Extractor;
pub use report::{ActionReport, ScreenshotRequest, Status};
use serde_json::Value;
use wend_core::flow::Variables;
use wend_core::report::{Notice, StepReport};
use wend_core::step::Step;
use wend_core::target::Ref;
use wend_core::text::clip;
use wend_core::verb::{Condition, Verb};
use wend_session::changes::Update;
use wend_session::error::{Error, Result};
use wend_session::long_texts::View;
use wend_session::pipeline::{StepOptions, Vision};
use wend_session::trajectory::Check;
use wend_session::{Session, StepResult, StepRunner};

use self::dialogs::AnsweredDialogs;
use self::extract::Extraction;
use crate::action::Call;
use crate::options::{AgentSettings, Options, duration};
use crate::shorthand::Shorthand;
use crate::state::{self, Numbering, PageState, Purpose};
use crate::{Action, ActionResult};

/// The next state shows the page itself, so a result keeps only the start of what changed.
const MAX_UPDATE_LINES: usize = 8;
const MAX_WAIT_MS: u64 = 120_000;
const MAX_DIALOGS: usize = 10;

/// What a session keeps for its actions.
#[derive(Clone, Default)]
pub struct BrowserUseState {
    /// The numbering of the latest [`ActionRunner::state`].
    numbering: Option<Numbering>,
    /// For the next state: what was refused or did not load, and the dialogs that were answered.
    errors: Vec<String>,
    dialogs: Vec<String>,
    /// What the lines of `run` have read, by name.
    values: Variables,
}

impl BrowserUseState {
    pub fn forget_numbering(&mut self) {
        self.numbering = None;
    }

    pub fn note_error(&mut self, line: String) {
        keep_latest(&mut self.errors, line);
    }
}

fn keep_latest(lines: &mut Vec<String>, line: String) {
    lines.drain(..lines.len().saturating_sub(MAX_DIALOGS - 1));
    lines.push(line);
}

/// Runs browser-use's actions as steps.
pub struct ActionRunner<'a, 's> {
    pub runner: &'a mut StepRunner<'s>,
    pub state: &'a mut BrowserUseState,
    pub settings: &'a AgentSettings,
}

/// One action while it runs.
struct ActionCall<'l, 'a, 's> {
    actions: &'l mut ActionRunner<'a, 's>,
    context: ActionContext<'l>,
    /// The policy's decisions on an action that is no step of the pipeline.
    checks: Vec<Check>,
    /// Fields that hold just what was asked for, and so are not reported as changed.
    set: Vec<Ref>,
    steps: Vec<StepReport>,
    /// What came of the lines of `run` so far, which is told even if a later one fails.
    progress: Vec<String>,
}

type ToCss<'a> = &'a (dyn Fn(f64, f64) -> Option<(f64, f64)> + Sync);

/// What the actions of one list run with. Only an agent has the optional parts.
#[derive(Clone, Copy)]
pub struct ActionContext<'a> {
    pub options: &'a Options,
    pub numbering: &'a Numbering,
    pub vision: Option<&'a dyn Vision>,
    pub extractor: Option<&'a dyn Extractor>,
    /// Turns a point of the image that the model saw into CSS pixels. Without an image, points are in CSS pixels.
    pub to_css: Option<ToCss<'a>>,
    pub dialogs: DialogRule,
}

impl<'a> ActionContext<'a> {
    pub fn new(options: &'a Options, numbering: &'a Numbering, dialogs: DialogRule) -> Self {
        Self { options, numbering, dialogs, vision: None, extractor: None, to_css: None }
    }
}

/// One action's report, and what follows from it for its list.
pub struct ActionOutcome {
    pub report: ActionReport,
    pub error: Option<Error>,
    pub ends_list: bool,
}

impl ActionRunner<'_, '_> {
    /// Takes a state, whose positions are what `index` means in later actions.
    pub async fn state(&mut self, purpose: Purpose) -> Result<PageState> {
        match self.take_state(purpose).await {
            Err(error) if purpose == Purpose::Showing => Err(self.runner.session.explain(error).await),
            state => state,
        }
    }

    async fn take_state(&mut self, purpose: Purpose) -> Result<PageState> {
        self.answer_dialogs(DialogRule::Accept).await?;
        let (session, options) = (&mut *self.runner.session, self.settings.options(&Value::Null)?);
        let (mut json, numbering, refused) = state::capture(session, purpose, &options.include_attributes).await?;
        self.state.numbering = Some(numbering);
        json["closed_popup_messages"] = std::mem::take(&mut self.state.dialogs).into();
        json["browser_errors"] = self.state.errors.drain(..).chain(refused).collect();
        Ok(PageState::new(&session.redact_json(json)))
    }

    /// Answers the dialogs that `rule` leaves to wend, and reports each.
    pub async fn answer_dialogs(&mut self, rule: DialogRule) -> Result<AnsweredDialogs> {
        let answered = rule.answer_all(self.runner).await?;
        for line in &answered.lines {
            keep_latest(&mut self.state.dialogs, line.clone());
        }
        Ok(answered)
    }

    /// Runs `actions` in order, and gives a result for each that ran. The list ends at an error, at an action that
    /// leaves the page, and before a `done` that is not first. An address in an action grants nothing.
    pub async fn run_actions(&mut self, actions: &[Action]) -> Result<Vec<ActionResult>> {
        let options = self.settings.options(&Value::Null)?;
        self.settings.admits(actions, &options).map_err(Error::input)?;
        let numbering = self.positions(actions, false).await?;
        let context = ActionContext::new(&options, &numbering, DialogRule::for_list(actions.iter()));
        let mut results = Vec::new();
        for (at, action) in actions.iter().enumerate() {
            let Some(outcome) = self.run(at, &mut action.clone(), context).await? else { break };
            results.push((&outcome.report).into());
            if outcome.ends_list {
                break;
            }
        }
        Ok(results)
    }

    /// The positions in the latest state, which is taken now if `actions` need one and it is missing or not `fresh`.
    pub async fn positions(&mut self, actions: &[Action], fresh: bool) -> Result<Numbering> {
        let has_index = |action: &Action| action.clone().places_mut().iter().any(|place| place["index"].is_u64());
        if (fresh || self.state.numbering.is_none()) && actions.iter().any(has_index) {
            self.state(Purpose::Showing).await?;
        }
        Ok(self.state.numbering.clone().unwrap_or_default())
    }

    /// Runs the action at place `at` of its list, and rewrites it as its record: with the position of the element that
    /// it named. `None` if it is skipped. Only a lost browser or trajectory is an error.
    pub async fn run(
        &mut self,
        at: usize,
        action: &mut Action,
        context: ActionContext<'_>,
    ) -> Result<Option<ActionOutcome>> {
        if at > 0 && action.name() == "done" {
            return Ok(None);
        }
        if at > 0 && context.options.wait_between_actions_seconds > 0.0 {
            tokio::time::sleep(duration(context.options.wait_between_actions_seconds)).await;
        }
        let call = ActionCall {
            actions: self,
            context,
            checks: Vec::new(),
            set: Vec::new(),
            steps: Vec::new(),
            progress: Vec::new(),
        };
        call.run(action).await.map(Some)
    }
}

impl ActionCall<'_, '_, '_> {
    fn session(&mut self) -> &mut Session {
        self.actions.runner.session
    }

    /// Runs a step of the action, and keeps its report.
    async fn step(&mut self, step: &Step, options: StepOptions<'_>) -> Result<StepResult> {
        let done = self.actions.runner.step(step, options).await;
        self.steps.push(done.report.clone());
        done.judged()
    }

    async fn call(&mut self, step: impl Into<Step>) -> Result<StepResult> {
        self.step(&step.into(), self.actions.runner.session.step_options()).await
    }

    async fn run(mut self, action: &mut Action) -> Result<ActionOutcome> {
        let place = self.session().page().await.ok().map(|page| page.place());
        let steps = self.session().step_count();
        let limit = self.context.options.action_timeout_seconds;
        let outcome = tokio::time::timeout(duration(limit), self.perform(action)).await.unwrap_or_else(|_| {
            let name = action.name();
            Err(Error::failed(format!("{name} was cut off after {limit} s, and may or may not have happened")))
        });
        self.actions.runner.record_cancelled();
        if self.session().step_count() == steps && (action.name() != "done" || !self.checks.is_empty()) {
            self.record(action, &outcome)?;
        }
        let is_done = outcome.as_ref().is_ok_and(ActionReport::is_done);
        let dialogs = if is_done {
            AnsweredDialogs::default()
        } else {
            self.actions.answer_dialogs(self.context.dialogs).await?
        };
        let outcome = outcome.and_then(|result| dialogs.failed_write.map_or(Ok(result), Err));
        let mut report = outcome.as_ref().map_or_else(ActionReport::failed, Clone::clone);
        if let Status::Refused(refusal) = &report.status {
            self.actions.state.note_error(refusal.clone());
        }
        if !self.progress.is_empty() {
            report.note(&self.progress.join("\n"));
        }
        if !is_done {
            let update = self.update(dialogs.lines);
            let mut notices = self.steps.iter().flat_map(|step| &step.notices);
            if outcome.is_ok()
                && self.steps.len() == 1
                && self.progress.is_empty()
                && notices.any(|notice| matches!(notice, Notice::NotScrolled { .. }))
            {
                report = ActionReport { status: Status::NoEffect, ..ActionReport::text(update) };
            } else if !update.is_empty() {
                report.note(&update);
            }
        }
        report.steps = std::mem::take(&mut self.steps);
        report.redact(|text| self.actions.runner.session.redact(text));
        let ends_list =
            outcome.is_err() || action.signature.view.ends_list || Some(self.session().page().await?.place()) != place;
        Ok(ActionOutcome { report, error: outcome.err(), ends_list })
    }

    async fn perform(&mut self, action: &mut Action) -> Result<ActionReport> {
        let targets = action.places_mut().into_iter().map(|place| self.target(place)).collect::<Vec<_>>();
        let shorthand = match action.call(targets.into_iter().collect::<Result<_>>()?)? {
            Call::Verb(verb) => return self.take_step(action, verb.into()).await,
            Call::Shorthand(shorthand) => shorthand,
        };
        let verb = match shorthand {
            Shorthand::SelectOption { target, text } => Verb::Select { target, values: vec![text], each: false },
            Shorthand::SendKeys { keys } => Verb::keys(keys),
            Shorthand::Scroll { down, pages, target } => {
                Verb::Scroll { pages: pages.unwrap_or(1.0).abs() * if down { 1.0 } else { -1.0 }, target }
            }
            Shorthand::FindText { text } => return self.find_text(action, text).await,
            Shorthand::Search { query, engine } => Verb::Open { url: self.search_url(&query, engine)?, new_tab: false },
            Shorthand::CloseTab { tab_id } => Verb::CloseTab { tab: Some(tab_id) },
            Shorthand::UploadFile { target, path } => Verb::Upload { target, paths: vec![self.uploadable(&path)?] },
            Shorthand::WaitFor { text, timeout_ms, selector } => {
                let condition = selector.map_or_else(|| Condition::Text(text.unwrap_or_default()), Condition::Selector);
                let timeout = Some(Duration::from_millis(timeout_ms.unwrap_or(5000).min(MAX_WAIT_MS)));
                return self.take_step(action, Step { timeout, ..Step::wait_for(condition) }).await;
            }
            Shorthand::HttpGet { url, headers } => self.http("GET", url, None, headers)?,
            Shorthand::HttpPost { url, body, headers } => self.http("POST", url, body, headers)?,
            Shorthand::HttpRequest { url, method, body, headers } => {
                self.http(method.as_deref().unwrap_or("GET"), url, body, headers)?
            }
            Shorthand::DragPath { path } => self.drag_along(action, &path)?,
            Shorthand::Screenshot { annotate, zoom, file_name } => {
                let result = self.screenshot(action, annotate == Some(true), zoom, file_name).await;
                return self.check_conditions(action, result?).await;
            }
            Shorthand::Run { steps } => {
                let result = self.run_lines(action, &steps).await;
                return self.check_conditions(action, result?).await;
            }
            Shorthand::Read { target, part } => {
                let result = self.long_text(View::Markdown, target, part).await;
                return self.check_conditions(action, result?).await;
            }
            Shorthand::Snapshot { find, part } => {
                let result = self.snapshot(find, part).await;
                return self.check_conditions(action, result?).await;
            }
            Shorthand::Logs { kind, filter, id } => {
                let text =
                    wend_session::logs::read(&*self.session().page().await?, kind, filter.as_deref(), id).await?;
                return self.check_conditions(action, ActionReport::shown_once(text, "Read the log".into())).await;
            }
            Shorthand::Extract {
                query,
                extract_links,
                start_from_char,
                extract_images,
                output_schema,
                already_collected,
            } => {
                let schema = output_schema.map(Into::into).or_else(|| self.context.options.extraction_schema.clone());
                let request = Extraction { query, schema, from: start_from_char, already_collected };
                let result = self.extract(request, extract_links, extract_images).await?;
                return self.check_conditions(action, result).await;
            }
            Shorthand::Done { text, success, files_to_display } => {
                return self.done(text, success, &files_to_display).await;
            }
        };
        self.take_step(action, verb.into()).await
    }

    /// Checks the `expect` of an action that is no single input, each condition as a step of its own.
    async fn check_conditions(&mut self, action: &Action, result: ActionReport) -> Result<ActionReport> {
        for condition in action.conditions() {
            self.call(Step::wait_for(condition)).await?;
        }
        Ok(result)
    }

    /// `lines`, and then what has happened since the last action.
    fn update(&mut self, mut lines: Vec<String>) -> String {
        let Update { mut notices, changes } = self.actions.runner.session.take_update(&self.set);
        // Many servers never answer a message that only passes on a field's value.
        if self.steps.last().and_then(|step| step.input).is_some_and(|(_, kind)| kind.sets_field()) {
            notices.retain(|line| !line.is_unanswered);
        }
        let notices = notices.into_iter().map(|line| if line.is_refusal { line.text } else { clip(&line.text, 200) });
        let changed = changes.text.lines().map(|line| clip(line, 200));
        // A new page needs no more than its first line here.
        match changes.names_page {
            true => lines.extend(notices.chain(changed.take(1))),
            false => lines.extend(notices.chain(changed).take(MAX_UPDATE_LINES)),
        }
        lines.join("\n")
    }

    /// Gives an action that sent nothing through the pipeline its line in the trajectory.
    fn record(&mut self, action: &Action, outcome: &Result<ActionReport>) -> Result<()> {
        let texts = ["file_name", "url", "pattern", "selector", "query"].map(|name| action.text(name));
        let subject = texts.into_iter().find(|text| !text.trim().is_empty());
        let subject = subject.map(|text| format!(" {}", wend_core::text::Quoted(&clip(text, 200))));
        let name = format!("{}{}", action.name(), subject.unwrap_or_default());
        let effect = outcome.clone().map(|result| result.summary.unwrap_or_default());
        self.actions.runner.record_without_step(name, effect, std::mem::take(&mut self.checks))
    }
}
