//! browser-use's actions: reading them, running a list of them, and wording what came of each. None needs a model.

mod action;
mod browse;
mod dialogs;
mod extract;
mod files;
mod http;
mod result;
mod search;
mod state;
pub mod table;

use std::time::Instant;

pub use action::Action;
pub use dialogs::DialogRule;
pub use extract::{Extractor, fenced};
pub use result::{ActionResult, Judgement, ResultImage};
pub use state::{Numbering, PageState, StateSource, dom_state};
use wend_core::step::Action as Verb;
use wend_core::target::Ref;
use wend_core::text::clip;
use wend_llm::Picture;

use self::dialogs::AnsweredDialogs;
use self::table::Offer;
use crate::error::{Error, ErrorKind, Result};
use crate::managed::Files;
use crate::news::Update;
use crate::pipeline::{Routing, Trace};
use crate::settings::options::{Options, duration};
use crate::trajectory::{self, Entry, StepOutcome, StepRecord};
use crate::{Progress, Session};

/// The next look shows the page itself, so a result keeps only the start of what changed.
const MAX_NEWS_LINES: usize = 8;
const MAX_DIALOGS: usize = 10;

/// What a session keeps for its actions.
#[derive(Default)]
pub struct BrowserUseState {
    pub files: Option<Files>,
    /// That of the latest [`Session::state`].
    numbering: Option<Numbering>,
    /// For the next state: what was refused or did not load, and the dialogs that were answered.
    errors: Vec<String>,
    dialogs: Vec<String>,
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

/// Runs the actions of one list.
pub struct ActionRunner<'a> {
    session: &'a mut Session,
    options: &'a Options,
    numbering: &'a Numbering,
    helpers: Helpers<'a>,
    /// The policy's decisions on an action that is no step of the pipeline.
    trace: Trace,
    /// Fields that hold just what was asked for, which is no news.
    set: Vec<Ref>,
    /// The action was a scroll that moved nothing.
    is_not_scrolled: bool,
}

/// What an agent lends to its actions.
#[derive(Clone, Copy, Default)]
pub struct Helpers<'a> {
    pub sight: Option<&'a dyn crate::pipeline::Sight>,
    pub extractor: Option<&'a dyn Extractor>,
    /// The image that coordinates refer to. Without one they are CSS pixels.
    pub picture: Option<&'a Picture>,
    pub dialogs: DialogRule,
}

/// One action's result, and what follows from it for its list.
pub struct Performed {
    pub result: ActionResult,
    pub error: Option<Error>,
    pub ends_list: bool,
}

impl Session {
    /// Runs `actions` in order, and gives a result for each that ran. The list ends at an error, at an action that
    /// leaves the page, and before a `done` that is not first. An address in an action grants nothing.
    pub async fn run_actions(&mut self, actions: &[Action]) -> Result<Vec<ActionResult>> {
        let options = self.wend.settings().agent.options(&[])?;
        actions.iter().try_for_each(|action| self.admits(action, &options)).map_err(Error::input)?;
        let numbering = self.positions(actions, false).await?;
        let helpers = Helpers { dialogs: DialogRule::for_list(actions.iter()), ..Helpers::default() };
        let mut performer = ActionRunner::new(self, &options, &numbering, helpers);
        let mut results = Vec::new();
        for (at, action) in actions.iter().enumerate() {
            let Some(performed) = performer.next(at, &mut action.clone()).await? else { break };
            results.push(performed.result);
            if performed.ends_list {
                break;
            }
        }
        Ok(results)
    }

    /// The positions in the latest state, which is taken now if `actions` need one and it is missing or not `fresh`.
    pub(crate) async fn positions(&mut self, actions: &[Action], fresh: bool) -> Result<Numbering> {
        let has_index = |action: &Action| action.clone().places_mut().iter().any(|place| place["index"].is_u64());
        if (fresh || self.desk.numbering.is_none()) && actions.iter().any(has_index) {
            self.state().await?;
        }
        Ok(self.desk.numbering.clone().unwrap_or_default())
    }

    /// Why the action may not be used at all, if that is so.
    pub(crate) fn admits(&self, action: &Action, options: &Options) -> std::result::Result<(), String> {
        let name = action.name();
        if action.declared.offer == Offer::WithApi && !self.wend.settings().agent.api.is_enabled {
            return Err(format!("{name} is not available without --enable-api-actions"));
        }
        if options.excludes(name) { Err(format!("{name} is not available: it has been excluded")) } else { Ok(()) }
    }

    /// `json`, with no secret in any of its strings.
    pub(crate) fn redacted(&self, mut json: serde_json::Value) -> serde_json::Value {
        self.wend.settings().vault.redact_json(&mut json);
        json
    }
}

impl<'a> ActionRunner<'a> {
    pub fn new(session: &'a mut Session, options: &'a Options, numbering: &'a Numbering, helpers: Helpers<'a>) -> Self {
        Self { session, options, numbering, helpers, trace: Trace::default(), set: Vec::new(), is_not_scrolled: false }
    }

    /// Runs the action at place `at` of its list, and rewrites it as its record: with the position of the element that
    /// it named. `None` if it is skipped. Only a lost browser or trajectory is an error.
    pub async fn next(&mut self, at: usize, action: &mut Action) -> Result<Option<Performed>> {
        if at > 0 && action.name() == "done" {
            return Ok(None);
        }
        if at > 0 && self.options.wait_between_actions_seconds > 0.0 {
            tokio::time::sleep(duration(self.options.wait_between_actions_seconds)).await;
        }
        let (place, steps) = (self.session.page().await.ok().map(|page| page.place()), self.session.steps);
        let (started, started_at) = (Instant::now(), trajectory::now());
        let limit = self.options.action_timeout_seconds;
        let outcome = tokio::time::timeout(duration(limit), self.perform(action)).await.unwrap_or_else(|_| {
            Err(Error::failed(format!(
                "{} was cut off after {limit} s, and may or may not have happened",
                action.name()
            )))
        });
        self.session.record_cancelled();
        if self.session.steps == steps && (action.name() != "done" || !self.trace.checks.is_empty()) {
            self.record(action, &outcome, started_at, started)?;
        }
        let is_done = outcome.as_ref().is_ok_and(|result| result.is_done);
        let dialogs = if is_done {
            AnsweredDialogs::default()
        } else {
            self.session.answer_dialogs(self.helpers.dialogs).await?
        };
        let outcome = outcome.and_then(|result| dialogs.failed_write.map_or(Ok(result), Err));
        let mut result = outcome.as_ref().map_or_else(ActionResult::failed, Clone::clone);
        if let Some(refusal) = result.error.clone().filter(|_| result.is_refused()) {
            self.session.desk.note_error(refusal);
        }
        if !result.is_done {
            let news = self.news(dialogs.lines);
            if std::mem::take(&mut self.is_not_scrolled) && outcome.is_ok() {
                result = ActionResult::saying(news).with("outcome", "no_effect");
            } else if !news.is_empty() {
                result.note(&news);
            }
        }
        let result = serde_json::from_value(self.session.redacted(serde_json::json!(result))).unwrap_or_default();
        let ends_list =
            outcome.is_err() || action.declared.ends_list || Some(self.session.page().await?.place()) != place;
        Ok(Some(Performed { result, error: outcome.err(), ends_list }))
    }

    async fn perform(&mut self, action: &mut Action) -> Result<ActionResult> {
        let steps = self.session.steps;
        let result = match action.name() {
            "search_page" => self.search_page(action).await,
            "find_elements" => self.find_elements(action).await,
            "extract" => self.extract(action).await,
            "screenshot" => self.screenshot(action).await,
            "save_as_pdf" => self.save_as_pdf(action).await,
            "write_file" => self.write_file(action).await,
            "replace_file" => self.replace_file(action).await,
            "read_file" => self.read_file(action).await,
            "done" => return self.done(action).await,
            "http_get" | "http_post" | "http_request" => self.http(action).await,
            "wait" => {
                let seconds = action.number("seconds", 3.0).clamp(0.0, 30.0);
                tokio::time::sleep(duration(seconds)).await;
                Ok(ActionResult::saying(format!("Waited for {seconds} seconds")))
            }
            _ => return self.browse(action).await,
        }?;
        let conditions = action.conditions();
        if !conditions.is_empty() && self.session.steps == steps {
            self.record(action, &Ok(result.clone()), trajectory::now(), Instant::now())?;
        }
        for condition in conditions {
            self.session.call(Verb::Expect(condition)).await?;
        }
        Ok(result)
    }

    fn routing(&self) -> Routing<'a> {
        Routing { free_text: true, sight: self.helpers.sight }
    }

    /// `lines`, and then what has happened since the last action.
    fn news(&mut self, mut lines: Vec<String>) -> String {
        let Update { notices, changes } = self.session.take_news(&std::mem::take(&mut self.set));
        let notices = notices.into_iter().map(|line| if line.is_refusal { line.text } else { clip(&line.text, 200) });
        let changed = changes.text.lines().map(|line| clip(line, 200));
        // A new page needs no more than its first line here.
        match changes.names_page {
            true => lines.extend(notices.chain(changed.take(1))),
            false => lines.extend(notices.chain(changed).take(MAX_NEWS_LINES)),
        }
        lines.join("\n")
    }

    /// Gives an action that sent nothing through the pipeline its line in the trajectory.
    fn record(
        &mut self,
        action: &Action,
        outcome: &Result<ActionResult>,
        started: String,
        since: Instant,
    ) -> Result<()> {
        let subject =
            ["file_name", "url", "pattern", "selector", "query"].iter().find_map(|name| action.optional(name));
        let subject = subject.map(|text| format!(" {}", wend_core::text::Quoted(&clip(text, 200))));
        self.session.steps += 1;
        let record = StepRecord {
            number: self.session.steps,
            step: format!("{}{}", action.name(), subject.unwrap_or_default()),
            started,
            duration_ms: since.elapsed().as_millis(),
            grants: std::mem::take(&mut self.session.unrecorded_grants),
            checks: std::mem::take(&mut self.trace.checks),
            outcome: match outcome {
                Ok(_) => StepOutcome::Ok,
                Err(error) if error.kind() == ErrorKind::Refused => StepOutcome::Refused,
                Err(_) => StepOutcome::Failed,
            },
            error: outcome.as_ref().err().map(ToString::to_string),
            failure: outcome.as_ref().err().map(Error::failure),
            effect: outcome.as_ref().ok().and_then(|result| result.long_term_memory.clone()).unwrap_or_default(),
            url: self.session.url(),
            ..StepRecord::default()
        };
        self.session.trajectory.append(&Entry::Step(&record))?;
        let (step, text, ok) = (Some(record.number), record.step, outcome.is_ok());
        self.session.report(&Progress { step, text, note: String::new(), ok, duration: since.elapsed() });
        Ok(())
    }
}
