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
use crate::pipeline::Trace;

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
    /// Some target was a point, given or found by sight.
    pub was_pointed: bool,
    /// The targets as a flow would name them.
    pub resolved: Vec<ResolvedTarget>,
    /// Some input was sent.
    pub acted: bool,
}

impl StepResult {
    pub(crate) fn new(report: StepReport, error: Option<Error>, output: Output, trace: &Trace) -> Self {
        let was_pointed = trace.sighted.iter().any(|(_, point)| point.is_some())
            || trace.found.iter().any(|(target, _)| matches!(target, Target::Point { .. }));
        let found = trace.found.iter().map(|(_, label)| label.clone()).collect();
        let (set, resolved) = (trace.set.clone(), trace.resolved.clone());
        Self { report, error, output, set, found, was_pointed, resolved, acted: trace.acted }
    }

    /// The error that the verdict on this step alone comes to.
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

    /// For a step that its caller hears of by itself, and not as a line of a flow.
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
    trace: &Trace,
    error: Option<&Error>,
) -> StepReport {
    let is_last = matches!(step.verb, Verb::Expect { condition: Condition::Sent });
    let mut report = StepReport {
        input: trace.input,
        has_read: trace.has_read,
        writes: trace.late_writes.iter().cloned().chain(page.context().writes().report(is_last)).collect(),
        proofs: trace.proofs.clone(),
        failure: error.map(Error::failure),
        ..StepReport::default()
    };
    let is_late = |write: &&Write| report.input.is_none_or(|(input, _)| input != write.input);
    for write in report.writes.iter().filter(is_late) {
        if write.role != Role::Aside && write.fate != Fate::Accepted {
            page.context().notify(Notice::Late(Box::new(write.clone())));
        }
    }
    if trace.acted && !more_follow && page.has_pending_edit() {
        page.context().notify(Notice::Pending("a timer that the edit began, which may save or search".into()));
    }
    let observed = if step.verb.class().is_passive() && step.expect.is_empty() {
        Default::default()
    } else if trace.is_unheard && more_follow && error.is_none() && !trace.set.is_empty() {
        changes.after_setting(&trace.set)
    } else {
        changes.after_step(page, error).await
    };
    (report.notices, report.changes) = (observed.notices, observed.changes);
    let pending = report.notices.iter().filter_map(|notice| match notice {
        Notice::Pending(what) => Some(what.clone()),
        _ => None,
    });
    report.pending = pending.collect();
    let is_seen = !report.notices.is_empty() || !report.changes.is_empty() || page.dialog().is_some();
    report.effect = match () {
        () if is_seen || trace.sent || !trace.is_open_ended || !step.expect.is_empty() => Effect::Done,
        () if trace.may_look_different => Effect::Unseen,
        () => Effect::Nothing,
    };
    report
}

/// Puts the deeper cause in place of a step's error, and says so if the step may have had its effect all the same.
pub async fn explain(page: &Page, error: Error, has_acted: bool) -> Error {
    if error.kind() != ErrorKind::Failed {
        return error;
    }
    let Some(cause) = page.context().cause_of(error.browser()).await else { return error };
    let doubt =
        if has_acted { ". The step had begun, and may have taken effect: check before repeating it" } else { "" };
    Error::from(cause).reworded(|message| format!("{message}{doubt}"))
}
