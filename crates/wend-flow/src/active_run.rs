//! A run of a flow or a goal, from its options to its outcome.

use std::path::PathBuf;

use futures_util::future::BoxFuture;
use wend_core::flow::Variables;
use wend_core::report::StepReport;
use wend_core::secret::{Use, placeholder};
use wend_core::verdict::Problem;
use wend_session::error::{Error, ErrorKind, Result};
use wend_session::locator::LocatorDetail;
use wend_session::trajectory::Entry;
use wend_session::{Session, StepRunner};

use crate::learn::Learner;
use crate::outcome::{ModelWork, Outcome};
use crate::passwords;
use crate::run::{FlowOptions, Run};

pub struct ActiveRun<'s> {
    pub runner: StepRunner<'s>,
    /// The variables that the operator has typed, and a placeholder for each secret.
    pub variables: Variables,
    pub checkpoint: Option<PathBuf>,
    pub(crate) options: FlowOptions,
    pub(crate) outcome: Outcome,
    /// Where the flow is to be saved, with the variables that it takes.
    pub(crate) save: Option<(PathBuf, Variables)>,
    stop: Option<BoxFuture<'static, ()>>,
    learner: Option<Learner>,
    first_step: usize,
}

/// Lets `{{NAME}}` stand for the secret of that name, and `{{today}}` for the date.
pub(crate) fn add_secrets(session: &Session, variables: &mut Variables) {
    variables.set_today(jiff::Zoned::now().date());
    for name in session.settings().vault.names() {
        if variables.get(name).is_none() {
            variables.set(name, &placeholder(name));
        }
    }
}

impl<'s> ActiveRun<'s> {
    pub fn begin(mut runner: StepRunner<'s>, run: Run) -> Self {
        let Run { mut variables, reporter, watcher, stop, checkpoint, save, steps, flow } = run;
        runner.options = steps;
        if save.is_some() {
            runner.options.locators = LocatorDetail::Thorough(variables.clone());
        }
        if let Some(reporter) = reporter {
            runner.observe(reporter);
        }
        if let Some(watcher) = watcher {
            runner.observe(watcher);
        }
        runner.begin_run();
        let save = save.map(|path| (path, variables.clone()));
        add_secrets(runner.session, &mut variables);
        let (first_step, outcome) = (runner.session.step_count(), Outcome::default());
        Self { runner, variables, checkpoint, options: flow, outcome, save, stop, learner: None, first_step }
    }

    /// Has `learner` observe the steps, and write the flow if the run is to be saved.
    pub fn learn_with(&mut self, learner: &Learner) {
        self.runner.observe(learner.clone());
        self.learner = Some(learner.clone());
    }

    /// Returns a future that completes when the caller stops the run.
    pub fn take_stop(&mut self) -> BoxFuture<'static, ()> {
        self.stop.take().unwrap_or_else(|| Box::pin(std::future::pending()))
    }

    pub fn note_passwords(&self) {
        passwords::note_variables(self.runner.session.passwords(), &self.options.fields, &self.variables);
    }

    /// Saves the flow if that was asked for, comes to the verdict, and ends the run's part of the trajectory.
    pub fn end(mut self, work: ModelWork, result: Result<()>) -> Outcome {
        self.runner.record_cancelled();
        let mut result = result.and_then(|()| self.save());
        let mut outcome = Outcome { work, ..self.outcome };
        let mut evidence = std::mem::take(&mut self.runner.evidence);
        if evidence.verdict().is_mocked {
            self.runner.remark("warning: mocks answered some requests, so no write of this run is confirmed".into());
        }
        let session = &mut *self.runner.session;
        // A run that was stopped has had no report of its last step.
        let page = session.page_if_open().filter(|_| result.is_err());
        let writes = page.map(|page| page.context().writes().report(false)).unwrap_or_default();
        let failure = result.as_ref().err().map(Error::failure);
        evidence.add(&StepReport { writes, failure, ..StepReport::default() });
        outcome.verdict = evidence.verdict();
        if session.trajectory.exists() {
            let error = result.as_ref().err();
            let text = error.map(|error| error.clone().showing(None).to_string());
            let confirmed = outcome.is_confirmed();
            let end = Entry::End {
                ok: error.is_none(),
                answer: outcome.answer(),
                error: text.as_deref(),
                failure,
                confirmed,
            };
            result = result.and(session.trajectory.append(&end));
            outcome.trajectory = Some(session.trajectory.path.clone());
        }
        let error = result.err().map(|error| error.redacted(|text| session.for_record(text)));
        outcome.verdict.problem =
            outcome.verdict.problem.or(error.as_ref().map(|error| Problem::Step(error.failure())));
        outcome.missing_expect = outcome.missing_expect.map(|line| session.for_record(&line));
        let hide = |text: &mut String| session.passwords().hide_in_place(text, Use::Result);
        outcome.values = outcome.values.into_iter().map(|(name, value)| (name, value.redacted(hide))).collect();
        if let Some(answer) = &mut outcome.work.answer {
            *answer = session.redact(answer);
            hide(answer);
        }
        Outcome { steps: session.step_count() - self.first_step, error, ..outcome }
    }

    fn save(&mut self) -> Result<()> {
        let Some((path, variables)) = &self.save else { return Ok(()) };
        let saved = match (&self.outcome.flow, &self.learner) {
            (Some(flow), _) => flow.save(self.runner.session, path).map(|_| Vec::new()),
            (None, Some(learner)) => learner.save(self.runner.session, path, variables).map(|(_, warnings)| warnings),
            (None, None) => Err(Error::failed("no step was learned")),
        };
        let unsaved = |error: Error| {
            error.with_kind(ErrorKind::Failed).reworded(|why| format!("the job was done, but no flow was saved: {why}"))
        };
        let warnings = saved.map_err(unsaved)?;
        self.runner.remark(format!("saved {}", path.display()));
        for warning in warnings {
            self.runner.remark(format!("warning: {warning}"));
        }
        Ok(())
    }
}
