//! What each tool does. A tool that acts becomes a step, and replies with what changed.

mod lines_call;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use wend_browser::{Element, Page, Scope};
use wend_core::flow::{Variables, is_name, is_variable_name};
use wend_core::matching::Purpose;
use wend_core::page::Snapshot;
use wend_core::parts::PART;
use wend_core::pointer::Region;
use wend_core::render;
use wend_core::report::{Effect, Failure};
use wend_core::secret::placeholder;
use wend_core::shared_lines;
use wend_core::step::Step;
use wend_core::target::Target;
use wend_core::text::{Quoted, clip};
use wend_core::verb::{Condition, Verb};
use wend_flow::Learner;
use wend_session::StepRunner;
use wend_session::changes::Form;
use wend_session::error::{Error, Result};
use wend_session::long_texts::{LongText, Source, View};
use wend_session::pipeline::StepOptions;

use self::lines_call::LinesCall;
use super::commands::{Command, TabAction};
use super::table::Call;
use super::{Caller, Reply};
use crate::context::AgentContext;

const DEFAULT_WAIT_MS: u64 = 5000;
const MAX_SCRIPT_RESULT: usize = 20_000;
const MAX_SHOWN_FLOW: usize = 6000;
const NOTHING_DONE: &str = "Nothing changed, and nothing was sent";

fn lines(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

pub struct ToolCall<'a, 's> {
    pub runner: &'a mut StepRunner<'s>,
    pub context: &'a mut AgentContext,
    pub learner: &'a Learner,
    pub caller: &'a Caller,
}

impl ToolCall<'_, '_> {
    pub(super) async fn reply(&mut self, call: Result<Call>) -> Reply {
        let (steps, is_wait) =
            (self.runner.session.step_count(), matches!(call, Ok(Call::Command(Command::WaitFor { .. }))));
        let mut reply = match self.dispatch(call).await {
            Ok(reply) => reply,
            Err(mut error) => {
                // A step has looked for the cause already.
                if self.runner.session.step_count() == steps {
                    error = self.runner.session.explain(error).await;
                }
                let update = self.runner.session.take_reply(&[], Form::Changes);
                // The error has said so already.
                let is_dialog = error.cause() == Some(&wend_session::Cause::DialogOpen);
                let reply = Reply::failed(&error, if is_dialog && !update.contains('\n') { "" } else { &update });
                let has_run_out = is_wait && error.failure() == Failure::Unmet;
                Reply { value: has_run_out.then_some(false.into()), ..reply }
            }
        };
        if self.caller.cannot_answer_dialogs && self.has_dialog() {
            reply.text += "\nPress the key Enter to accept the dialog, or Escape to dismiss it";
        }
        reply
    }

    async fn page(&mut self) -> Result<Arc<Page>> {
        self.runner.session.page().await
    }

    /// `text`, after the notices that have come since the last reply.
    fn after_notices(&mut self, text: String) -> Reply {
        Reply::text(lines(self.runner.session.take_notice_texts().into_iter().chain([text])))
    }

    fn has_dialog(&self) -> bool {
        self.runner.session.page_if_open().is_some_and(|page| page.dialog().is_some())
    }

    async fn dispatch(&mut self, call: Result<Call>) -> Result<Reply> {
        if self.caller.cannot_answer_dialogs {
            self.answer_and_report_dialogs().await?;
        }
        let command = match call? {
            Call::Verb(Verb::Press { key })
                if self.caller.cannot_answer_dialogs && self.has_dialog() && matches!(&*key, "Enter" | "Escape") =>
            {
                return self.act(Verb::Dialog { accept: key == "Enter", text: None }).await;
            }
            Call::Verb(verb) => return self.act(verb).await,
            Call::Command(command) => command,
        };
        let mut value = None;
        let text = match command {
            Command::Snapshot { full, target, find, part } => self.snapshot(full, target, find, part, false).await?,
            Command::Read { target, part } => self.part(View::Markdown, target, part.unwrap_or(1), false).await?,
            Command::Tabs { action: TabAction::List, .. } => {
                lines(self.page().await?.context().tabs().await?.iter().map(ToString::to_string))
            }
            Command::Tabs { action: TabAction::Close, tab } => return self.act(Verb::CloseTab { tab }).await,
            Command::Tabs { action: TabAction::Switch, tab } => {
                let tab = tab.ok_or_else(|| Error::input("switch needs tab: an id from the list, or a title"))?;
                return self.act(Verb::SwitchTab { tab }).await;
            }
            Command::CurrentUrl => {
                let url = self.page().await?.url();
                value = Some(url.as_str().into());
                url
            }
            Command::WaitFor { text, selector, gone, timeout_ms } => {
                let text = text.map(if gone { Condition::NoText } else { Condition::Text });
                let selector = selector.map(if gone { Condition::NoSelector } else { Condition::Selector });
                let mut conditions = text.into_iter().chain(selector);
                let first = conditions.next().ok_or_else(|| Error::input("browser_wait_for needs text or selector"))?;
                let timeout = Some(Duration::from_millis(timeout_ms.unwrap_or(DEFAULT_WAIT_MS)));
                return self.act(Step { expect: conditions.collect(), timeout, ..Step::wait_for(first) }).await;
            }
            Command::Screenshot { target, full, annotate, zoom } => {
                return self.screenshot(target, full, annotate, zoom).await;
            }
            Command::Pdf => {
                let page = self.page().await?;
                let (document, text) =
                    (page.pdf(&Default::default()).await?, format!("PDF of {}", render::short_url(&page.url())));
                return Ok(Reply { document: Some(document), ..self.after_notices(text) });
            }
            Command::Cookies => {
                let all = super::cookies::cookie_lines(&Box::pin(self.runner.session.storage_state()).await?);
                if all.is_empty() { "No cookies".into() } else { lines(all) }
            }
            Command::Logs { kind, filter, id } => {
                wend_session::logs::read(&*self.page().await?, kind, filter.as_deref(), id).await?
            }
            Command::Run { flow } => return LinesCall { call: self }.reply(&flow).await,
            Command::SaveFlow { name, variables } => self.save_flow(&name, &variables)?,
            // The toolbox ends the session.
            Command::Close => "Closed".into(),
        };
        Ok(Reply { value, ..self.after_notices(text) })
    }

    /// Returns the error of a rejected or lost write that answering a dialog has set off.
    async fn answer_and_report_dialogs(&mut self) -> Result<Option<Error>> {
        let answered =
            self.context.actions(self.runner).answer_dialogs(wend_browser_use::actions::DialogRule::Leave).await?;
        for line in answered.lines {
            self.page().await?.context().notify(wend_core::report::Notice::Remark(line));
        }
        Ok(answered.failed_write)
    }

    async fn act(&mut self, step: impl Into<Step>) -> Result<Reply> {
        let step = &step.into();
        let options = StepOptions { base: self.caller.folder.as_deref(), ..self.runner.session.step_options() };
        let done = self.runner.step(step, options).await.judged()?;
        if self.caller.cannot_answer_dialogs
            && let Some(error) = self.answer_and_report_dialogs().await?
        {
            return Err(error);
        }
        let has_opened = matches!(step.verb, Verb::Open { .. });
        let form = if has_opened && !self.has_dialog() { Form::Snapshot } else { Form::Changes };
        let was_owed = self.runner.session.changes.owes_snapshot() && !has_opened;
        let update = lines([self.runner.session.take_reply(&[], form), self.secrets_line(has_opened)]);
        let mut value = None;
        let text = match &step.verb {
            Verb::Evaluate { .. } => {
                let text = done.output.to_text();
                value = Some(text.parse().unwrap_or_else(|_| text.as_str().into()));
                lines([clip(&text, MAX_SCRIPT_RESULT), update])
            }
            Verb::Expect { condition } => {
                value = Some(true.into());
                lines([format!("Found {condition}"), update])
            }
            _ if was_owed && matches!(done.report.effect, Effect::Nothing) => lines([NOTHING_DONE.into(), update]),
            _ if !update.is_empty() => update,
            _ => match done.report.effect {
                Effect::Done => "Done. No text or control in view changed".into(),
                Effect::Unseen => "Done. No text or control in view changed, but the page may look different".into(),
                Effect::Nothing => NOTHING_DONE.into(),
            },
        };
        Ok(Reply { value, ..Reply::text(text) })
    }

    /// Names the secrets of a page that has just been opened.
    fn secrets_line(&self, has_opened: bool) -> String {
        let secrets = if has_opened { self.runner.session.secret_names() } else { Vec::new() };
        let names: Vec<_> = secrets.iter().map(|name| placeholder(name)).collect();
        if names.is_empty() {
            String::new()
        } else {
            format!("Secrets that can be filled in here: {}", names.join(" "))
        }
    }

    async fn locate(&mut self, target: Option<Target>) -> Result<Option<Element>> {
        let Some(target) = target else { return Ok(None) };
        Ok(Some(self.page().await?.locate(&target, Purpose::Point).await?))
    }

    /// With `folds`, a new page comes without the lines that it shares with the last one shown.
    async fn snapshot(
        &mut self,
        full: bool,
        target: Option<Target>,
        find: Option<String>,
        part: Option<usize>,
        folds: bool,
    ) -> Result<String> {
        match find {
            Some(query) => {
                let element = self.locate(target).await?;
                let page = self.runner.observe_for_search(element.as_ref()).await?;
                Ok(page.with_omissions(render::matches(&page.snapshot, &query)))
            }
            None if full || part.is_some() || target.is_some() => {
                self.part(View::Snapshot, target, part.unwrap_or(1), folds).await
            }
            None => {
                let mut page = Arc::unwrap_or_clone(self.runner.session.look().await?);
                let shared = if folds { self.shared_lines(&mut page).await? } else { Vec::new() };
                self.runner.session.changes.note_shown(&page);
                Ok(shared_lines::viewport(&page, &shared))
            }
        }
    }

    async fn shared_lines(&mut self, snapshot: &mut Snapshot) -> Result<Vec<usize>> {
        let page = self.page().await?;
        Ok(self.runner.session.changes.shared_with_other_page(&page, snapshot))
    }

    /// All of `target`, or of the page.
    async fn observe_all(&mut self, target: Option<Target>) -> Result<Snapshot> {
        let element = self.locate(target).await?;
        Ok(self.page().await?.observe(element.as_ref().map_or(Scope::Whole, Scope::Within)).await?)
    }

    /// The first part walks the page, and the later ones come from that same walk.
    async fn part(&mut self, view: View, target: Option<Target>, number: usize, folds: bool) -> Result<String> {
        let source = Source { view, url: self.page().await?.url(), target: target.clone() };
        if let Some(text) = self.runner.session.changes.long_texts.get(&source).filter(|_| number > 1) {
            return Ok(text.part(number));
        }
        let part_size = self.caller.part_size.unwrap_or(PART);
        let (header, text) = match view {
            View::Snapshot => {
                let is_page = target.is_none() && number == 1;
                let mut page = self.observe_all(target).await?;
                let shared = if folds { self.shared_lines(&mut page).await? } else { Vec::new() };
                let text = shared_lines::whole(&page, &shared);
                if is_page && text.len() <= part_size {
                    self.runner.session.changes.note_shown_whole(&page);
                }
                (Some(render::header(&page)), text)
            }
            View::Markdown => (None, self.runner.call(Verb::ReadPage { target }).await?.output.to_text()),
        };
        // A secret that a cut has split could no longer be found.
        let text = self.runner.session.redact(&text);
        let text = LongText::new(source, header, &text, part_size);
        let part = text.part(number);
        self.runner.session.changes.long_texts.keep(text);
        Ok(part)
    }

    async fn screenshot(
        &mut self,
        target: Option<Target>,
        full: bool,
        annotate: bool,
        zoom: Option<Region>,
    ) -> Result<Reply> {
        if let Some(target) = target.clone() {
            self.runner.call(Verb::ScrollTo { target }).await?;
        }
        let (page, element) = (self.page().await?, self.locate(target).await?);
        let scope = element.as_ref().map_or(if full { Scope::Whole } else { Scope::Viewport }, Scope::Within);
        let nodes = if annotate { page.observe(scope).await?.nodes } else { Vec::new() };
        let image = page
            .zoomed_screenshot(scope, zoom, &nodes.iter().filter_map(|node| node.reference).collect::<Vec<_>>())
            .await?;
        let text = format!("Screenshot of {}", render::short_url(&page.url()));
        Ok(Reply { image: Some(image), ..self.after_notices(text) })
    }

    fn save_flow(&mut self, name: &str, given: &BTreeMap<String, String>) -> Result<String> {
        let mut variables = Variables::default();
        let name = name.strip_suffix(".flow").unwrap_or(name);
        let bad_variable = given.keys().map(String::as_str).find(|name| !is_variable_name(name));
        if let Some(bad) = bad_variable.or((!is_name(name)).then_some(name)) {
            return Err(Error::input(format!("{} is not a name. Use letters, digits, spaces, _ and -", Quoted(bad))));
        }
        for (name, value) in given {
            variables.set(name, value);
        }
        let path = self.runner.session.output_folder().join(format!("{name}.flow"));
        let (text, warnings) = self.learner.save(self.runner.session, &path, &variables)?;
        let saved = format!("Saved {}:\n{}", Quoted(&path.to_string_lossy()), clip(text.trim_end(), MAX_SHOWN_FLOW));
        Ok(lines([saved].into_iter().chain(warnings.iter().map(|warning| format!("Warning: {warning}")))))
    }
}
