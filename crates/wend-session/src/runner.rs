//! Taking steps in a session, and recording each of them.

use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use wend_browser::{Before, Element, Scope, WriteIntent};
use wend_core::declaration::Class;
use wend_core::evidence::ledger::Ledger;
use wend_core::flow::FieldKind;
use wend_core::policy::Facts;
use wend_core::report::{Effect, StepReport};
use wend_core::step::Step;
use wend_core::verb::Verb;
use wend_core::verdict::Evidence;

use crate::changes;
use crate::error::{Error, Result};
use crate::folder::write_atomically;
use crate::locator::LocatorDetail;
use crate::observer::{AfterWrite, Observer, Progress, StepEvent};
use crate::output::Output;
use crate::pipeline::{
    ActiveRecord, Baselines, Folders, OpenEdit, PageWithRows, Pipeline, Sought, StepLog, StepOptions,
};
use crate::session::Session;
use crate::step_result::{StepResult, explain, gather_report};
use crate::trajectory::{self, Check, Entry, StepOutcome, StepRecord};

/// The options that hold for every step of a run.
#[derive(Default)]
pub struct RunOptions {
    pub takes_screenshots: bool,
    /// Keeps a picture from before each click or key, for [`Session::form_picture`].
    pub keeps_form_picture: bool,
    pub skips_fingerprints: bool,
    pub locators: LocatorDetail,
    /// A future that must complete before the run's first write may leave.
    pub intent: Option<WriteIntent>,
    /// The folder that the operator has chosen for `download … to`. With none, the policy decides on each path.
    pub download_folder: Option<std::path::PathBuf>,
}

enum Look<'a> {
    Record(&'a ActiveRecord),
    For(Sought<'a>),
}

/// Borrows a session for one call or one run. The options, observers and evidence end with it, also when its future is
/// dropped.
pub struct StepRunner<'s> {
    pub session: &'s mut Session,
    pub options: RunOptions,
    /// What the steps of the run have shown. Outside a run each step is judged alone, and this stays empty.
    pub evidence: Evidence,
    /// Set for a flow whose writes are to be confirmed.
    pub baselines: Option<Baselines>,
    open_edit: Option<Box<OpenEdit>>,
    /// What the page showed after the latest write.
    pub after_write: AfterWrite,
    /// The kind of field that the latest step typed into.
    pub last_field: Option<FieldKind>,
    is_run: bool,
    observers: Vec<Box<dyn Observer>>,
    in_flight: Option<StepRecord>,
}

impl<'s> StepRunner<'s> {
    pub fn new(session: &'s mut Session) -> Self {
        Self {
            session,
            options: RunOptions::default(),
            evidence: Evidence::default(),
            baselines: None,
            open_edit: None,
            after_write: AfterWrite::default(),
            last_field: None,
            is_run: false,
            observers: Vec::new(),
            in_flight: None,
        }
    }

    pub fn observe(&mut self, observer: impl Observer + 'static) {
        self.observers.push(Box::new(observer));
    }

    /// The steps from here on are judged as a whole.
    pub fn begin_run(&mut self) {
        self.is_run = true;
        self.session.trajectory.follows_input = false;
        self.forget_evidence();
    }

    pub fn forget_evidence(&mut self) {
        self.evidence = Evidence::default();
        if let Some(page) = self.session.page_if_open() {
            page.context().writes().forget();
        }
    }

    /// Runs one step through the pipeline, looks at what it changed, and records it.
    ///
    /// The future is boxed, so that the pipeline is compiled once and not in each crate that takes a step.
    pub fn step<'a>(&'a mut self, step: &'a Step, options: StepOptions<'a>) -> BoxFuture<'a, StepResult> {
        Box::pin(async move { self.try_step(step, options).await.unwrap_or_else(StepResult::from) })
    }

    /// Runs a step with the default options, and returns the verdict on it alone.
    pub async fn call(&mut self, step: impl Into<Step>) -> Result<StepResult> {
        self.step(&step.into(), self.session.step_options()).await.judged()
    }

    /// Runs a step. `Err` means that the browser or the trajectory was lost before the step began.
    async fn try_step(&mut self, step: &Step, options: StepOptions<'_>) -> Result<StepResult> {
        self.record_cancelled();
        self.session.trajectory.follows_input &= self.is_run;
        self.session.trajectory.open()?;
        if matches!(step.verb, Verb::Open { .. }) {
            self.session.replace_page_if_lost().await;
        }
        let page = self.session.use_page().await?;
        let class = step.verb.class();
        if class == Class::File {
            self.session.files()?;
        }
        if self.options.keeps_form_picture && !class.is_passive() {
            let may_submit = matches!(step.verb, Verb::Click { .. } | Verb::Press { .. });
            self.session.picture_before_press = if may_submit { self.session.picture().await } else { None };
        }
        let started = Instant::now();
        let mut log = StepLog {
            checks: std::mem::take(&mut self.session.unrecorded_checks),
            locators: self.options.locators.clone(),
            baselines: self.baselines.take(),
            open_edit: self.open_edit.take(),
            evidence: options.halts_on_problem.then(|| self.evidence.clone()),
            ..StepLog::default()
        };
        let mut record = self.begin_record(log.describe(step, options.binds));
        (record.line, record.write) = (options.line, step.write);
        self.in_flight = Some(record.clone());
        let session = &mut *self.session;
        let before = session.changes.latest();
        let downloads = self.options.download_folder.clone();
        let folders = Folders { output: session.output_folder(), managed: session.files.as_ref(), downloads };
        page.context().writes().set_intent(self.options.intent.clone());
        page.context().take_fingerprints(!self.options.skips_fingerprints);
        let ran = Pipeline::new(&page, options, folders, &mut log, &mut session.questions).run(step).await;
        (self.baselines, self.open_edit) = (log.baselines.take(), log.open_edit.take());
        session.trajectory.follows_input |= log.acted;
        let (output, error) = match ran {
            Ok(output) => (output, None),
            Err(error) => (Output::Nothing, Some(explain(&page, error, log.acted).await)),
        };
        let report = gather_report(&mut session.changes, &page, step, options.more_follow, &log, error.as_ref()).await;
        // A step's own failure is for its caller to weigh, since a flow may repair it and a model may go on.
        if self.is_run {
            self.evidence.add(&StepReport { failure: None, ..report.clone() });
        }
        let mut result = StepResult::new(report, error, output, &log);
        result.explain_lost_answer(&page).await;
        page.record_still().await;

        let (report, problem) = (&result.report, result.problem());
        record.conclude(report, problem.as_ref());
        record.effect =
            if class.is_passive() { result.output.summary() } else { changes::describe_step(report, &page) };
        record.verifications = log.verifications(step, report.effect != Effect::Nothing);
        if !class.is_passive() && (record.outcome == StepOutcome::Failed || self.options.takes_screenshots) {
            record.screenshot = self.screenshot().await;
        }
        let after = self.session.changes.latest();
        let (before, after) = (before.as_deref(), after.as_deref());
        let output = &result.output;
        let event = StepEvent { step, binds: options.binds, output, log: &log, report, page: &page, before, after };
        self.notify_observers(&event);
        record.step = log.describe(step, options.binds);
        (record.routes, record.checks) = (log.routes, log.checks);
        let idle = (record.outcome == StepOutcome::NoEffect).then(|| "nothing changed".to_owned());
        let warnings = report.notices.iter().filter(|notice| notice.is_warning()).take(2).map(ToString::to_string);
        let note = log.note.into_iter().chain(idle).chain(warnings).collect::<Vec<_>>().join("; ");
        if let Err(error) = self.finish_record(record, started, note) {
            (result.report.failure, result.error) = (Some(error.failure()), Some(error));
        }
        Ok(result)
    }

    fn notify_observers(&mut self, event: &StepEvent<'_>) {
        if !event.step.verb.class().is_passive() {
            self.last_field = event.log.field;
        }
        if let Some(after_write) = event.after_write() {
            self.after_write = after_write;
        }
        for observer in &mut self.observers {
            observer.on_step(event);
        }
    }

    fn begin_record(&mut self, step: String) -> StepRecord {
        self.session.steps += 1;
        let grants = std::mem::take(&mut self.session.unrecorded_grants);
        StepRecord { number: self.session.steps, step, grants, started: trajectory::now(), ..StepRecord::default() }
    }

    fn finish_record(&mut self, mut record: StepRecord, started: Instant, note: String) -> Result<()> {
        self.in_flight = None;
        (record.url, record.duration_ms) = (self.session.url(), started.elapsed().as_millis());
        let written = self.session.trajectory.append(&Entry::Step(&record));
        let ok = record.error.is_none() && written.is_ok();
        self.report(&Progress { step: Some(record.number), text: record.step, note, ok, duration: started.elapsed() });
        written
    }

    /// Records a request that never became a step, such as an action whose target could not be read.
    pub fn record_without_step(&mut self, name: String, outcome: Result<String>, checks: Vec<Check>) -> Result<()> {
        let mut record = StepRecord { checks, ..self.begin_record(name) };
        record.conclude(&StepReport::default(), outcome.as_ref().err());
        record.effect = outcome.unwrap_or_default();
        self.finish_record(record, Instant::now(), String::new())
    }

    /// Asks the policy about work that sends nothing to the page, and adds the decisions to `checks`.
    pub async fn check(&mut self, facts: Facts, checks: &mut Vec<Check>) -> Result<()> {
        let page = self.session.page().await?;
        let mut log = StepLog::default();
        let options = self.session.step_options();
        let folders = Folders { output: self.session.output_folder(), managed: None, downloads: None };
        let checked =
            Pipeline::new(&page, options, folders, &mut log, &mut self.session.questions).check_only(facts).await;
        checks.append(&mut log.checks);
        checked
    }

    /// All of the page or of one element, with the rows that its virtualised tables have not drawn. This is no step.
    pub async fn observe_for_search(&mut self, within: Option<&Element>) -> Result<PageWithRows> {
        let page = self.session.page().await?;
        let (mut log, options) = (StepLog::default(), self.session.step_options());
        let folders = Folders { output: self.session.output_folder(), managed: None, downloads: None };
        let pipeline = Pipeline::new(&page, options, folders, &mut log, &mut self.session.questions);
        let observed = Box::pin(pipeline.observe_for_search(within.map_or(Scope::Whole, Scope::Within))).await;
        self.session.unrecorded_checks.extend(log.checks.into_iter().filter(|check| check.refusal.is_some()));
        observed
    }

    /// Looks at the page through a pipeline that has no step, inside the `records` that the flow's loops are at.
    async fn look(&mut self, records: &[ActiveRecord], look: Look<'_>) -> Result<bool> {
        let page = self.session.page().await?;
        let (mut log, options) = (StepLog::default(), StepOptions { records, ..self.session.step_options() });
        let folders = Folders { output: self.session.output_folder(), managed: None, downloads: None };
        let mut pipeline = Pipeline::new(&page, options, folders, &mut log, &mut self.session.questions);
        match look {
            Look::Record(record) => Box::pin(pipeline.mark_at_hand(record)).await,
            Look::For(sought) => Box::pin(pipeline.finds(sought)).await,
        }
    }

    /// Marks the record of a turn that begins, if the page at hand shows it. `outer` are those of the loops around it.
    pub async fn mark_at_hand(&mut self, record: &ActiveRecord, outer: &[ActiveRecord]) -> Result<bool> {
        self.look(outer, Look::Record(record)).await
    }

    /// Whether the page has the text or anything that fits the target, also in the rows that a virtualised table does not draw.
    pub async fn page_has(&mut self, sought: Sought<'_>, records: &[ActiveRecord]) -> Result<bool> {
        self.look(records, Look::For(sought)).await
    }

    /// Writes the record of a step whose future was dropped, and of what has been refused since the last step.
    pub fn record_cancelled(&mut self) {
        if let Some(record) = self.in_flight.take() {
            let _ = self.session.trajectory.append(&Entry::Step(&record));
        }
        self.session.record_refusals();
    }

    async fn screenshot(&mut self) -> Option<String> {
        let png = self.session.picture().await?;
        let name = format!("step-{}-{:06x}.png", self.session.steps, fastrand::u32(..1 << 24));
        write_atomically(&self.session.folder().join(&name), &png).ok().map(|()| name)
    }

    fn report(&mut self, progress: &Progress) {
        let (text, note) = (self.session.for_record(&progress.text), self.session.for_record(&progress.note));
        let progress = Progress { text, note, ..*progress };
        for observer in &mut self.observers {
            observer.on_progress(&progress);
        }
    }

    /// Reports a line of progress that is no step.
    pub fn remark(&mut self, text: String) {
        self.report(&Progress { step: None, text, note: String::new(), ok: true, duration: Duration::ZERO });
    }

    /// Waits for the work that input has begun, and adds what has come of it to the evidence. `is_last` says that no
    /// more input follows.
    pub async fn gather_late_evidence(&mut self, is_last: bool) -> Result<()> {
        let page = self.session.page().await?;
        let waited = page.await_pending(Before::Leave, self.session.step_options().site_timeout).await;
        if page.context().writes().ledger(Ledger::has_latest_input_written) {
            // A page that cannot be asked has shown no new message.
            let _ = page.messages_shown().await;
        }
        let (writes, is_mocked) =
            (page.context().writes().report(is_last), page.context().writes().ledger(|own| own.is_mocked));
        self.evidence.add(&StepReport { writes, is_mocked, ..StepReport::default() });
        Ok(waited?)
    }

    /// Fails if the verdict on the run so far has a problem.
    pub fn judge(&self) -> Result<()> {
        self.evidence.verdict().problem.map_or(Ok(()), |problem| Err(Error::of_problem(&problem, None)))
    }
}

impl Drop for StepRunner<'_> {
    fn drop(&mut self) {
        if self.is_run || self.in_flight.is_some() {
            self.record_cancelled();
        }
    }
}
