//! What came of a step: its report, and the verdict on a step that stands alone.

use wend_browser::Page;
use wend_core::page::Label;
use wend_core::report::{Effect, Failure, Fate, Notice, Role, StepReport, Write};
use wend_core::step::Step;
use wend_core::target::{Ref, Target};
use wend_core::verb::{Condition, Verb};
use wend_core::verdict::verdict;

use crate::changes::ChangeTracker;
use crate::error::{Error, ErrorKind, Result};
use crate::locator::ResolvedTarget;
use crate::output::Output;
use crate::pipeline::StepLog;

/// A step's report, and what its caller may need beside that.
#[derive(Default)]
pub struct StepResult {
    pub report: StepReport,
    /// The message for the report's failure.
    pub error: Option<Error>,
    pub output: Output,
    /// Fields that now hold exactly what was asked for.
    pub set: Vec<Ref>,
    /// What each target turned out to be.
    pub found: Vec<Label>,
    /// Some target was a point, given or found by vision.
    pub was_pointed: bool,
    /// The targets as a flow would name them.
    pub resolved: Vec<ResolvedTarget>,
    /// Some input was sent.
    pub acted: bool,
}

impl StepResult {
    pub(crate) fn new(report: StepReport, error: Option<Error>, output: Output, log: &StepLog) -> Self {
        let was_pointed = log.vision_results.iter().any(|(_, point)| point.is_some())
            || log.found.iter().any(|(target, _)| matches!(target, Target::Point { .. }));
        let found = log.found.iter().map(|(_, label)| label.clone()).collect();
        let (set, resolved) = (log.set.clone(), log.resolved.clone());
        Self { report, error, output, set, found, was_pointed, resolved, acted: log.acted }
    }

    /// The error, if the verdict on this step alone has a problem.
    pub fn problem(&self) -> Option<Error> {
        verdict([&self.report.alone()]).problem.map(|problem| Error::of_problem(&problem, self.error.clone()))
    }

    /// A write's answer may have been lost because the browser or its network process was.
    pub(crate) async fn explain_lost_answer(&mut self, page: &Page) {
        let Some(lost) = self.problem().filter(|problem| problem.failure() == Failure::Unknown) else { return };
        if self.error.is_none() {
            self.error = Some(explain(page, lost, true).await).filter(|cause| cause.failure() == Failure::CutOff);
            self.report.failure = self.error.as_ref().map(Error::failure);
        }
    }

    /// Turns a problem into `Err`, for a step that is judged alone and not as a line of a flow.
    pub fn judged(self) -> Result<Self> {
        self.problem().map_or(Ok(self), Err)
    }
}

impl From<Error> for StepResult {
    fn from(error: Error) -> Self {
        let report = StepReport { failure: Some(error.failure()), ..StepReport::default() };
        Self { report, error: Some(error), ..Self::default() }
    }
}

/// Looks at the page after a step, and puts together all that is known of that step. `more_follow` says that another
/// step is sure to come before anyone sees the page.
pub async fn gather_report(
    changes: &mut ChangeTracker,
    page: &Page,
    step: &Step,
    more_follow: bool,
    log: &StepLog,
    error: Option<&Error>,
) -> StepReport {
    let is_last = matches!(step.verb, Verb::Expect { condition: Condition::Sent });
    let mut report = StepReport {
        input: log.input,
        has_read: log.has_read,
        writes: log.late_writes.iter().cloned().chain(page.context().writes().report(is_last)).collect(),
        proofs: log.proofs.clone(),
        failure: error.map(Error::failure),
        ..StepReport::default()
    };
    let is_late = |write: &&Write| report.input.is_none_or(|(input, _)| input != write.input);
    for write in report.writes.iter().filter(is_late) {
        if write.role != Role::Aside && write.fate != Fate::Accepted {
            page.context().notify(Notice::Late(Box::new(write.clone())));
        }
    }
    if log.acted && !more_follow && page.has_pending_edit() {
        page.context().notify(Notice::Pending("a timer that the edit began, which may save or search".into()));
    }
    if !step.verb.class().is_passive() || !step.expect.is_empty() {
        if log.has_no_listeners && more_follow && error.is_none() && !log.set.is_empty() {
            changes.after_setting(&log.set, &mut report);
        } else {
            changes.after_step(page, error, &mut report).await;
        }
    }
    report.is_mocked = page.context().writes().ledger(|ledger| ledger.is_mocked);
    let pending = report.notices.iter().filter_map(|notice| match notice {
        Notice::Pending(what) => Some(what.clone()),
        _ => None,
    });
    report.pending = pending.collect();
    let is_seen = !report.notices.is_empty() || !report.changes.is_empty() || page.dialog().is_some();
    report.effect = match () {
        () if is_seen || log.sent || !log.is_open_ended || !step.expect.is_empty() => Effect::Done,
        () if log.may_look_different => Effect::Unseen,
        () => Effect::Nothing,
    };
    report
}

/// Replaces a step's error with its root cause, and warns if the step may still have taken effect.
pub async fn explain(page: &Page, error: Error, has_acted: bool) -> Error {
    if error.kind() != ErrorKind::Failed {
        return error;
    }
    let Some(cause) = page.context().cause_of(error.browser()).await else { return error };
    let doubt =
        if has_acted { ". The step had begun, and may have taken effect: check before repeating it" } else { "" };
    Error::from(cause).reworded(|message| format!("{message}{doubt}"))
}
