//! The one pipeline: resolve, prepare, check, commit, settle, verify.
//!
//! A step is tried again only while none of its input has reached the page, so nothing can happen twice.

mod aim;
mod baseline;
mod cell_edit;
mod collect;
mod consent;
mod download;
mod element_state;
mod evidence;
mod expect;
mod files;
mod fill;
mod grid;
mod http;
mod keys;
mod lock;
mod page_tool;
mod pointer;
mod read;
mod route;
mod search;
mod secrets;
mod select;
mod set_fields;
mod simulate;
mod sought;
mod tabs;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use baseline::Baselines;
pub use collect::{ActiveRecord, PageWithRows};
pub use files::with_png_ending;
pub(crate) use fill::OpenEdit;
use futures_util::future::BoxFuture;
pub use route::{Routing, Vision};
use serde_json::Value;
pub use sought::{Sought, page_shows};
use tokio::time::Instant;
use wend_browser::{Before, Op, Page, PdfOptions, Settled};
use wend_core::cell::Cell;
use wend_core::emulation::Changes;
use wend_core::evidence::ledger::Ledger;
use wend_core::fingerprint::Fingerprint;
use wend_core::flow::{FieldKind, Line};
use wend_core::matching::Purpose;
use wend_core::page::Label;
use wend_core::policy::{Checkable, Facts};
use wend_core::report::{InputKind, InputNumber, Notice, Proof, Write};
use wend_core::secret::Fetched;
use wend_core::step::Step;
use wend_core::target::{Ref, Target};
use wend_core::verb::{Condition, Verb};
use wend_core::verdict::Evidence;

use self::consent::{Consent, StepEnd};
use crate::address;
use crate::error::{Error, Result};
use crate::files::{Files, WriteOptions};
use crate::locator::{LocatorDetail, ResolvedTarget};
use crate::output::Output;
use crate::question::Questions;
use crate::trajectory::{Check, Route, Verification};

/// The input that follows a step, where that is known, as it is in a flow.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum NextInput {
    #[default]
    Unknown,
    /// Keys, which go on with the step's edit.
    Keys,
    /// Any other input, or none.
    Other,
}

/// How one step is to run.
#[derive(Clone, Copy, Default)]
pub struct StepOptions<'a> {
    /// How long to wait for the target, or for an expectation.
    pub timeout: Duration,
    /// How long the site gets for the answer to a write, and for the data of a read.
    pub site_timeout: Duration,
    /// The step's flow stops at a write that is rejected or lost.
    pub halts_on_problem: bool,
    /// A later line may confirm this step's write, and these are its conditions that need a baseline.
    pub baseline: Option<&'a [Condition]>,
    /// The folder from which `open` and other paths start.
    pub base: Option<&'a Path>,
    pub line: Option<usize>,
    /// The name that the step's result gets.
    pub binds: Option<&'a str>,
    /// Another step is sure to follow before anyone sees the page.
    pub more_follow: bool,
    pub next_input: NextInput,
    /// What is known of the value of a `fill`, if that came from a variable.
    pub cell: Option<&'a Cell>,
    pub routing: Routing<'a>,
    /// What the flow's lock knows of the step's targets.
    pub known: &'a [(Target, Fingerprint)],
    /// The records that the loops around the step are at, the outermost first.
    pub records: &'a [ActiveRecord],
}

/// What the pipeline records about a step as it runs, whether or not the step succeeds.
#[derive(Default)]
pub struct StepLog {
    pub routes: Vec<Route>,
    pub checks: Vec<Check>,
    /// What each target turned out to be.
    pub found: Vec<(Target, Label)>,
    pub locators: LocatorDetail,
    /// The targets as a flow would name them.
    pub resolved: Vec<ResolvedTarget>,
    /// The descriptions that were looked for in a screenshot, and where each was found.
    pub vision_results: Vec<(String, Option<(f64, f64)>)>,
    /// Some input was sent.
    pub acted: bool,
    /// The step's entry in the ledger of writes.
    pub input: Option<(InputNumber, InputKind)>,
    pub has_read: bool,
    pub proofs: Vec<Proof>,
    /// The baselines of the step's flow, if that flow must confirm its writes.
    pub baselines: Option<Baselines>,
    /// The text of the whole page before an input that may write, for a flow that may be learned from the step.
    pub text_before: Option<String>,
    /// The evidence of the step's flow so far. `None` if the flow expects a rejection here.
    pub evidence: Option<Evidence>,
    /// Earlier steps' writes, whose fate has been reported on the way.
    pub late_writes: Vec<Write>,
    /// How many of the step's expectations came true, once its action has succeeded.
    pub expectations_met: Option<usize>,
    /// The text of the step is known not to go into a password field.
    pub is_public: bool,
    /// The kind of field that the step has typed into or was about to, if that is known.
    pub field: Option<FieldKind>,
    /// Nothing is read back, so only a change shows that the step had an effect.
    pub is_open_ended: bool,
    /// The step set a field that has no event listeners.
    pub has_no_listeners: bool,
    pub tab_title: Option<String>,
    pub sent: bool,
    /// The page may look different, whether or not a snapshot shows that.
    pub may_look_different: bool,
    pub set: Vec<Ref>,
    /// The edit that the latest input, of this step or an earlier one, has left open.
    pub(crate) open_edit: Option<Box<OpenEdit>>,
    /// A note for the line of progress.
    pub note: Option<String>,
}

impl StepLog {
    /// The step in the words of a flow, without a text that may be a password.
    pub fn describe(&self, step: &Step, binds: Option<&str>) -> String {
        let mut step = step.clone();
        let is_password = self.field == Some(FieldKind::Password);
        match &mut step.verb {
            Verb::Fill { value: text, .. } | Verb::Type { text, .. } if !self.is_public => *text = "•••".into(),
            Verb::Dialog { text: Some(text), .. } if is_password => *text = "•••".into(),
            Verb::Press { key } if is_password && key.chars().count() == 1 => *key = "•".into(),
            _ => {}
        }
        Line::new(step, binds.map(Into::into)).to_string()
    }

    /// The checks that were made, in order. There are none if no input reached the page.
    pub fn verifications(&self, step: &Step, had_effect: bool) -> Vec<Verification> {
        let built_in = |passed| step.verb.declaration().check.map(|check| Verification { check: check.into(), passed });
        match self.expectations_met {
            None => built_in(false).filter(|_| self.acted).into_iter().collect(),
            Some(_) if step.expect.is_empty() => built_in(had_effect).into_iter().collect(),
            Some(met) => (step.expect.iter().enumerate().take(met + 1))
                .map(|(at, condition)| Verification { check: format!("expect {condition}"), passed: at < met })
                .collect(),
        }
    }

    /// Adds the decisions that the gate and the proxy have made meanwhile.
    pub fn add_decisions(&mut self, page: &Page) {
        for (facts, refusal) in page.context().take_decisions() {
            if !self.checks.iter().any(|check| check.facts == facts && check.refusal == refusal) {
                self.checks.push(Check { facts, refusal, answer: None });
            }
        }
    }

    fn has_confidential_input(&self) -> bool {
        self.checks.iter().any(|check| matches!(&check.facts, Facts::Input(input) if input.is_confidential()))
    }
}

pub(crate) struct Folders<'a> {
    /// Where relative paths start, unless the step's options say otherwise.
    pub output: PathBuf,
    pub managed: Option<&'a Files>,
    /// See [`RunOptions::download_folder`](crate::RunOptions::download_folder).
    pub downloads: Option<PathBuf>,
}

pub(crate) struct Pipeline<'a> {
    page: &'a Page,
    /// `None` when only the policy check runs.
    step: Option<&'a Step>,
    options: StepOptions<'a>,
    folders: Folders<'a>,
    log: &'a mut StepLog,
    questions: &'a mut Questions,
    /// When to stop waiting for a target, or for what is in its way.
    deadline: Instant,
    /// Some input has reached the page.
    acted: bool,
    /// A person has passed the bot check that the step was meant for.
    is_solved: bool,
    grid_search: grid::GridSearch,
    /// The secrets that commands have printed for this step.
    fetched: Vec<Fetched>,
}

impl<'a> Pipeline<'a> {
    pub fn new(
        page: &'a Page,
        options: StepOptions<'a>,
        folders: Folders<'a>,
        log: &'a mut StepLog,
        questions: &'a mut Questions,
    ) -> Self {
        Self {
            page,
            step: None,
            options,
            folders,
            log,
            questions,
            is_solved: false,
            grid_search: grid::GridSearch::NotBegun,
            fetched: Vec::new(),
            deadline: Instant::now(),
            acted: false,
        }
    }

    pub async fn run(mut self, step: &'a Step) -> Result<Output> {
        self.step = Some(step);
        let _end = StepEnd(self.page);
        if let Verb::Open { url, .. } = &step.verb {
            self.page.context().passwords().add_from_address(url);
        }
        let result = self.run_step(step).await;
        self.note_field_of_checks(result.is_ok());
        if self.log.acted {
            // A write whose page cannot be asked any more is reported as unanswered.
            let _ = self.page.await_pending(Before::Verdict, self.options.site_timeout).await;
        }
        if self.page.context().writes().may_have_used_socket() {
            let _ = self.page.context().writes().announce(&Facts::Write { url: self.page.frame_url(None) }).await;
        }
        self.log.add_decisions(self.page);
        self.log.is_public &= !self.log.has_confidential_input();
        let vault = self.page.context().vault();
        match result {
            Ok(output) => Ok(output.redacted(|text| vault.redact_in_place(text))),
            Err(error) => Err(error.redacted(|text| vault.redact(text).into_owned())),
        }
    }

    async fn run_step(&mut self, step: &Step) -> Result<Output> {
        step.verb.check().map_err(Error::input)?;
        secrets::check_placeholders(&step.verb)?;
        if step.write {
            let url = match &step.verb {
                Verb::Open { url, .. } => address::parse(url, self.options.base)?,
                _ => self.page.frame_url(None),
            };
            drop(self.permit(Facts::Write { url }).await?);
        }
        self.await_earlier_work(&step.verb).await?;
        self.halt_on_failed_write().await?;
        self.options.timeout = step.timeout.unwrap_or(self.options.timeout);
        self.renew_deadline();
        // A ref that has gone will not come back, where a description may match something new.
        let by_ref = step.verb.clone().targets_mut().iter().any(|target| matches!(target, Target::Ref(_)));
        let is_passive = step.verb.class().is_passive();
        let output = loop {
            // The future of an attempt has room for every kind of action, which is too much for a thread's stack.
            match Box::pin(self.attempt(&step.verb)).await {
                Err(error) if !self.acted && !is_passive && self.can_retry(error.browser(), !by_ref) => {
                    self.page.changed().await
                }
                Err(_) if self.is_solved => {
                    self.remark("A person has answered the bot check".into());
                    break Output::Nothing;
                }
                result => break result?,
            }
        };
        self.note_success(&step.verb);
        self.mention_if_gone(&step.verb).await;
        self.log.expectations_met = Some(0);
        for (at, condition) in step.expect.iter().enumerate() {
            self.renew_deadline();
            self.expect(condition).await?;
            self.log.expectations_met = Some(at + 1);
        }
        Ok(output)
    }

    fn timeout(&self) -> Duration {
        self.options.timeout
    }

    fn ledger<T>(&self, read: impl FnOnce(&Ledger) -> T) -> T {
        self.page.context().writes().ledger(read)
    }

    fn remark(&self, text: String) {
        self.page.context().notify(Notice::Remark(text));
    }

    fn renew_deadline(&mut self) {
        self.deadline = Instant::now() + self.timeout();
    }

    fn can_retry(&self, error: Option<&wend_browser::Error>, even_if_gone: bool) -> bool {
        Instant::now() < self.deadline
            && error.is_some_and(|error| error.may_pass() && (even_if_gone || !error.is_gone()))
    }

    async fn attempt(&mut self, verb: &Verb) -> Result<Output> {
        self.log.routes.clear();
        self.log.found.clear();
        self.log.resolved.clear();
        Box::pin(self.require_marks(verb)).await?;
        match verb {
            Verb::ListRecords { name, query } => {
                return Ok(Output::Records(Box::pin(self.list_records(name, query)).await?.into()));
            }
            Verb::SeekRecord { may_go_back, .. } => Box::pin(self.seek_record(*may_go_back)).await?,
            Verb::Open { url, new_tab } => self.open(url, *new_tab).await?,
            Verb::Back => self.perform(Op::GoHistory(-1)).await?,
            Verb::Forward => self.perform(Op::GoHistory(1)).await?,
            Verb::Reload => self.perform(Op::Reload).await?,
            &Verb::Click { ref target, button, count, modifiers, at } => {
                Box::pin(self.click(target, button, count, modifiers, at)).await?
            }
            Verb::Hover { target } => self.hover(target).await?,
            Verb::Drag { from, to: Some(to), .. } => Box::pin(self.drag(from, to)).await?,
            Verb::Drag { from, by, path, .. } => Box::pin(self.drag_freely(from, *by, path.as_ref())).await?,
            Verb::Scroll { pages, target } => self.scroll(*pages, target.as_ref()).await?,
            Verb::ScrollTo { target } => {
                let element = self.resolve(target, Purpose::Point).await?;
                self.execute(Op::ScrollTo(element)).await?;
            }
            Verb::Check { target, checked } => self.check(target, *checked).await?,
            Verb::Fill { target, value, clear } => self.fill(target, value, !clear).await?,
            Verb::Select { target, values, each } => self.select_in(target, values, *each).await?,
            Verb::Press { key } => Box::pin(self.press_step(key)).await?,
            Verb::Type { text, target } => Box::pin(self.type_keys(text, target.as_ref())).await?,
            Verb::Upload { target, paths } => self.upload(target, paths).await?,
            Verb::Dialog { accept, text } => self.answer_dialog(*accept, text.clone()).await?,
            Verb::SwitchTab { tab } => self.switch_tab(tab).await?,
            Verb::CloseTab { tab } => self.close_tab(tab.as_deref()).await?,
            Verb::Expect { condition } => self.expect(condition).await?,
            Verb::WaitFor { condition } => self.wait_for(condition).await?,
            Verb::Download { target, to } => return self.download(target, to.as_deref()).await.map(Output::File),
            Verb::Screenshot { path } => return self.screenshot(path).await.map(Output::File),
            Verb::Read { target } => return self.read(target).await.map(Output::Text),
            Verb::ReadUrl => return Ok(Output::Text(self.page.url())),
            Verb::ReadAddress { target } => return self.read_address(target).await.map(Output::Text),
            Verb::ReadPage { target } => return self.markdown(target.as_ref(), false).await.map(Output::Text),
            Verb::ReadWhole => return self.markdown(None, true).await.map(Output::Text),
            Verb::Options { target } => return self.options(target).await.map(Output::Options),
            Verb::Collect { table, following, one_page, with_links } => {
                let rows = self.collect(table.as_deref(), following.as_ref(), *one_page, *with_links);
                return rows.await.map(Output::Table);
            }
            Verb::Http { method, url, call } => return self.http(method, url, call).await.map(Output::Text),
            Verb::SearchPage { pattern, regex, case_sensitive, context_chars, css_scope, max_results } => {
                let regex = search::pattern(pattern, *regex, *case_sensitive)?;
                return self.search_page(pattern, &regex, css_scope.as_deref(), *context_chars, *max_results).await;
            }
            Verb::FindElements { selector, attributes, max_results, include_text } => {
                return self.find_elements(selector, attributes, *max_results, *include_text).await;
            }
            Verb::Wait { seconds } => {
                let seconds = seconds.unwrap_or(3.0).clamp(0.0, 30.0);
                tokio::time::sleep(Duration::try_from_secs_f64(seconds).unwrap_or_default()).await;
                return Ok(Output::Text(format!("Waited for {seconds} seconds")));
            }
            &Verb::SavePdf { ref file_name, print_background: background, landscape, scale, ref paper_format } => {
                let paper = paper_format.as_deref().unwrap_or("Letter").parse().map_err(Error::input)?;
                let options = PdfOptions { paper, landscape, background, scale: scale.unwrap_or(1.0) };
                return self.save_pdf(file_name.as_deref(), &options).await;
            }
            &Verb::WriteFile { ref file_name, ref content, append, trailing_newline, leading_newline } => {
                let (files, file) = self.permit_file(file_name).await?;
                let options = WriteOptions { append, leading_newline, trailing_newline };
                return files.write(&file, content, options).await.map(Output::Text);
            }
            Verb::ReplaceFile { file_name, old_str, new_str } => {
                let (files, file) = self.permit_file(file_name).await?;
                return files.replace(&file, old_str, new_str).map(Output::Text);
            }
            Verb::ReadFile { file_name } => {
                let (files, file) = self.permit_file(file_name).await?;
                return files.read(&file).await.map(Output::LongText);
            }
            &Verb::Emulate { ref device, ref viewport, color_scheme, ref locale, ref timezone, offline } => {
                let [device, viewport, locale, timezone] = [device, viewport, locale, timezone].map(Option::as_deref);
                Box::pin(self.emulate(Changes { device, viewport, color_scheme, offline, locale, timezone })).await?
            }
            Verb::Mock { url, clear: true, status: None, body: None, abort: false } => self.clear_mocks(url)?,
            Verb::Mock { clear: true, .. } => return Err(Error::input("clear takes only a pattern: mock \"*\" clear")),
            Verb::Mock { url, status, body, abort, .. } => {
                Box::pin(self.mock(url, *status, body.as_deref(), *abort)).await?
            }
            Verb::PageTool { name, input } => Box::pin(self.call_page_tool(name, input.as_deref())).await?,
            Verb::Evaluate { script } => {
                return Ok(Output::Text(self.execute(Op::Evaluate(script.clone())).await?.0.to_string()));
            }
        }
        Ok(Output::Nothing)
    }

    /// Executes an op whose result is not needed.
    async fn perform(&mut self, op: Op) -> Result<()> {
        self.execute(op).await.map(drop)
    }

    /// Takes one op from preparation until the page has settled. Pointer input that was stopped before it reached
    /// anything is aimed anew.
    ///
    /// The future is boxed, since a copy of it in each caller would overflow the stack of a debug build.
    fn execute(&mut self, op: Op) -> BoxFuture<'_, Result<(Value, Settled)>> {
        Box::pin(self.execute_unboxed(op))
    }

    async fn execute_unboxed(&mut self, op: Op) -> Result<(Value, Settled)> {
        if self.acted {
            self.renew_deadline();
        }
        loop {
            let prepared = match self.page.prepare(op.clone()).await {
                Err(error) if self.can_retry(Some(&error), false) => {
                    self.page.changed().await;
                    continue;
                }
                prepared => prepared?,
            };
            let facts = prepared.facts().clone();
            let scope = self.check_set_fields(&op, &prepared).await?;
            let permit = match self.consent(prepared).await? {
                Consent::Given(permit) => permit,
                Consent::Lifted => continue,
                Consent::Solved => {
                    self.is_solved = true;
                    return Err(Error::failed("a person has answered the bot check"));
                }
            };
            self.note_field_of_checks(false);
            if !self.acted {
                self.begin_input(&facts).await;
            }
            self.page.context().set_can_ask(self.questions.asker.is_some());
            let acted_before = std::mem::replace(&mut self.acted, true);
            self.log.acted = true;
            let value = self.page.commit(permit).await?;
            let settled = self.settle().await?;
            self.accept_changes(scope, &settled);
            self.log.sent |= settled.sent;
            self.log.may_look_different |= settled.may_look_different;
            let (Op::Click { element, .. } | Op::Hover { element, .. } | Op::Drag { from: element, .. }) = &op else {
                return Ok((value, settled));
            };
            let Err(error) = settled.delivered_to(element) else { return Ok((value, settled)) };
            if settled.missed() {
                self.acted = acted_before;
            }
            if !self.can_retry(Some(&error), false) {
                return Err(error.into());
            }
        }
    }

    fn mention_chooser(&self, settled: &Settled) {
        if settled.chooser.is_some() {
            self.page.context().notify(Notice::FileChooser);
        }
    }
}

/// What reading back found, or `None` where the action itself has put it out of reach: the element or its page has
/// gone, or a dialog has opened.
fn if_reachable<T>(result: wend_browser::Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is_gone() || matches!(error, wend_browser::Error::Dialog(_)) => Ok(None),
        result => Ok(Some(result?)),
    }
}
