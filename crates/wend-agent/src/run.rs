//! What goes into a run of a flow or a goal, and what comes out.

use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::{Map, Value, json};
use wend_browser::Intent;
use wend_core::flow::{KnownFields, Variables, is_variable_name};
use wend_core::report::{Failure, StepReport};
use wend_core::secret::{Use, placeholder};
use wend_core::text::{Quoted, inert};
use wend_core::verdict::{Evidence, Problem, RowStatus, Verdict};
use wend_llm::Usage;

use crate::error::{Error, Result};
use crate::flow::LocatorDetail;
use crate::output::Output;
use crate::trajectory::Entry;
use crate::{Agent, BoxError, Ending, Flow, Session};

pub(crate) type Reporter = Box<dyn FnMut(&Progress) + Send>;

/// The options of one run.
#[derive(Default)]
pub struct Run {
    pub(crate) variables: Variables,
    pub(crate) reporter: Option<Reporter>,
    pub(crate) stop: Option<Pin<Box<dyn Future<Output = ()> + Send>>>,
    pub(crate) checkpoint: Option<PathBuf>,
    pub(crate) manner: RunOptions,
}

type Pace = Arc<dyn Fn(&str) -> BoxFuture<'static, ()> + Send + Sync>;

/// The options that a session keeps at hand while the run lasts.
#[derive(Default)]
pub(crate) struct RunOptions {
    /// Variables that the operator has not typed.
    pub data: Variables,
    /// Where the flow goes, and its variables once the run has begun.
    pub save: Option<(PathBuf, Variables)>,
    pub heals: bool,
    /// The steps belong to a run, which is judged as a whole.
    pub is_run: bool,
    pub takes_screenshots: bool,
    pub skips_fingerprints: bool,
    pub intent: Option<Intent>,
    pub pace: Option<Pace>,
    pub fields: KnownFields,
}

/// A session for as long as a run lasts. However that ends, also by its future being dropped, its options go with it.
pub(crate) struct Running<'a>(pub &'a mut Session);

impl Deref for Running<'_> {
    type Target = Session;

    fn deref(&self) -> &Session {
        self.0
    }
}

impl DerefMut for Running<'_> {
    fn deref_mut(&mut self) -> &mut Session {
        self.0
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        let session = &mut *self.0;
        session.record_cancelled();
        (session.manner, session.learned.study, session.learned.is_written) = Default::default();
        (session.baselines, session.evidence, session.reporter) = Default::default();
    }
}

impl Run {
    /// No variables, and no reports of progress.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives `{{name}}` a value.
    pub fn set(mut self, name: &str, value: &str) -> Result<Self> {
        if !is_variable_name(name) {
            return Err(Error::input(format!(
                "{} is not a variable's name. Write what stands between the braces",
                Quoted(name)
            )));
        }
        self.variables.set(name.trim(), value);
        Ok(self)
    }

    /// Gives a flow's `{{name}}` a value that the operator has not typed, such as a cell of a spreadsheet. It can
    /// neither choose a start page nor ask for a secret.
    pub fn set_data(mut self, name: &str, value: &str) -> Self {
        self.manner.data.set(name, value);
        self
    }

    /// After a goal that succeeds, writes the flow that repeats it. After a flow, writes it with its repairs. Either
    /// gets a lock beside it.
    pub fn save_to(mut self, file: impl Into<PathBuf>) -> Self {
        self.manner.save = Some((file.into(), Variables::default()));
        self
    }

    /// Lets the model repair a step of a flow that neither its description nor its lock can resolve.
    pub fn heal(mut self, heal: bool) -> Self {
        self.manner.heals = heal;
        self
    }

    /// Takes a screenshot after every step, and not only after one that fails.
    pub fn screenshots(mut self, every_step: bool) -> Self {
        self.manner.takes_screenshots = every_step;
        self
    }

    /// Holds the run's first write in the browser until `record` has completed. If that fails, no write leaves.
    pub fn before_first_write(
        mut self,
        record: impl Future<Output = std::result::Result<(), BoxError>> + Send + 'static,
    ) -> Self {
        self.manner.intent = Some(record.map(|done| done.map_err(|error| error.to_string())).boxed().shared());
        self
    }

    /// Awaits `turn`, given the site's domain, before each `open` of a flow. The operator's own hosts are exempt.
    pub fn before_open<F>(mut self, turn: impl Fn(&str) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = ()> + Send + 'static,
    {
        self.manner.pace = Some(Arc::new(move |site| turn(site).boxed()));
        self
    }

    /// Shares what is known of the fields that the flow's variables go into with other runs of that flow.
    #[doc(hidden)]
    pub fn knowing(mut self, fields: KnownFields) -> Self {
        self.manner.fields = fields;
        self
    }

    /// Calls `reporter` after each step.
    pub fn on_progress(self, reporter: impl FnMut(&Progress) + Send + 'static) -> Self {
        Self { reporter: Some(Box::new(reporter)), ..self }
    }

    /// Saves the agent as a [`Checkpoint`](crate::Checkpoint) before each action and after each step.
    pub fn checkpoint_to(self, file: impl Into<PathBuf>) -> Self {
        Self { checkpoint: Some(file.into()), ..self }
    }

    /// Stops the run, as a failure, when `signal` completes.
    pub fn stop_on(self, signal: impl Future<Output = ()> + Send + 'static) -> Self {
        Self { stop: Some(Box::pin(signal)), ..self }
    }
}

/// One line of a run's progress.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Progress {
    /// The number of the step, from 1. A remark, such as which model is used, has none.
    pub step: Option<usize>,
    /// What was done.
    pub text: String,
    /// What else is worth knowing of it, such as the number of rows collected. May be empty.
    pub note: String,
    /// Whether it succeeded.
    pub ok: bool,
    /// How long it took.
    pub duration: Duration,
}

/// How a run ended, with whatever it had read by then.
#[derive(Debug, Clone, Default)]
pub struct Outcome {
    pub(crate) answer: Option<String>,
    pub(crate) values: Vec<(String, Output)>,
    pub(crate) usage: Usage,
    pub(crate) cost: Option<f64>,
    pub(crate) ending: Option<Ending>,
    pub(crate) missing_expect: Option<String>,
    pub(crate) repair: Option<String>,
    pub(crate) flow: Option<Flow>,
    verdict: Verdict,
    steps: usize,
    trajectory: Option<PathBuf>,
    error: Option<Error>,
}

/// The outcome of a run that could not begin.
impl From<Error> for Outcome {
    fn from(error: Error) -> Self {
        let verdict = Verdict { problem: Some(Problem::Step(error.failure())), ..Verdict::default() };
        Self { verdict, error: Some(error), ..Self::default() }
    }
}

impl Outcome {
    /// Why the run did not succeed, if it did not.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    /// Why an agent stopped. A flow has no ending, and nor has a goal that could not begin.
    pub fn ending(&self) -> Option<Ending> {
        self.ending
    }

    /// What the model said at the end of a goal.
    pub fn answer(&self) -> Option<&str> {
        self.answer.as_deref()
    }

    /// What a flow read `as name`. A table is a list of objects keyed by its headers.
    pub fn value(&self, name: &str) -> Option<Value> {
        self.values.iter().find(|(own, _)| own == name).map(|(_, value)| value.to_json())
    }

    /// Whether something showed that the run's writes worked. `None` if it had nothing to confirm.
    pub fn is_confirmed(&self) -> Option<bool> {
        self.verdict.is_confirmed()
    }

    /// The `expect` line that would confirm a write which the site has only accepted.
    pub fn missing_expect(&self) -> Option<&str> {
        self.missing_expect.as_deref()
    }

    /// Whether the site accepted a write that nothing confirmed, and no write was rejected or left unanswered.
    pub fn is_only_accepted(&self) -> bool {
        self.row_status(false) == RowStatus::NeedsReview && !matches!(self.verdict.problem, Some(Problem::Unknown(_)))
    }

    /// Whether the site turned a write down, and took no other.
    pub fn is_wholly_rejected(&self) -> bool {
        matches!(self.verdict.problem, Some(Problem::Rejected(_))) && !self.verdict.may_have_changed
    }

    /// The status that a batch gives a row with this outcome. `has_begun_to_write` says whether the future that was
    /// given to [`Run::before_first_write`] has been started.
    pub fn row_status(&self, has_begun_to_write: bool) -> RowStatus {
        self.verdict.row_status(has_begun_to_write)
    }

    /// The repairs that a flow needed on its way to success, as a unified diff, and the flow with them made.
    pub fn repair(&self) -> Option<(&str, &Flow)> {
        self.repair.as_deref().zip(self.flow.as_ref())
    }

    /// The run's `trajectory.jsonl`, if it got as far as writing one.
    pub fn trajectory(&self) -> Option<&Path> {
        self.trajectory.as_deref()
    }

    /// The object that `wend run --json` prints.
    pub fn to_json(&self) -> Value {
        json!({
            "ok": self.error.is_none(),
            "confirmed": self.is_confirmed(),
            "answer": self.answer,
            "values": self.values.iter().map(|(name, value)| (name.clone(), value.to_json())).collect::<Map<_, _>>(),
            "steps": self.steps,
            "ending": self.ending,
            "usage": self.usage,
            "cost": self.cost,
            "repair": self.repair,
            "trajectory": self.trajectory.as_ref().map(|path| path.to_string_lossy()),
            "error": self.error.as_ref().map(ToString::to_string),
            "failure": self.error.as_ref().map(Error::failure),
        })
    }

    /// What `wend run` prints: a lone value as it is, a table as CSV, and several values under their names.
    pub fn to_text(&self) -> String {
        let is_lone = self.values.len() + usize::from(self.answer.is_some()) == 1;
        let values = self.values.iter().map(|(name, value)| match value.to_text() {
            text if is_lone => text,
            text if text.contains('\n') => format!("{name}:\n{text}"),
            text => format!("{name}: {text}"),
        });
        let lines = values.chain(self.answer.clone()).map(|text| format!("{}\n", text.trim_end_matches('\n')));
        // A page must not be able to steer the terminal.
        inert(&lines.collect::<String>()).into_owned()
    }
}

impl Session {
    /// Runs a flow that the operator has chosen. Its first `open` is a start page that they typed.
    pub async fn run_flow(&mut self, flow: &Flow, run: Run) -> Outcome {
        let Run { mut variables, reporter, stop, checkpoint, manner } = run;
        if checkpoint.is_some() {
            return Error::input("a checkpoint is for a goal, and a flow has none. Leave it out").into();
        }
        let mut session = Running(self);
        let first_step = session.begin_run(reporter, &mut variables, manner);
        let mut outcome = Outcome::default();
        let result = tokio::select! {
            result = session.operator_flow(flow, variables, &mut outcome) => result,
            () = stop.unwrap_or_else(|| Box::pin(std::future::pending())) => Err(Error::new(Failure::CutOff, "the run was stopped")),
        };
        session.end_run(first_step, outcome, result)
    }

    /// Has the model pursue a goal that the operator has written. The addresses in it are start pages that they typed.
    ///
    /// It gets 50 steps, and a screenshot only when it asks. For callbacks and a history, use an [`Agent`].
    pub async fn run_goal(&mut self, goal: &str, run: Run) -> Outcome {
        self.learned.goal = Some(goal.into());
        Agent::for_goal(goal, run.checkpoint.is_some()).run(self, run).await
    }

    /// Lets `{{NAME}}` stand for the secret of that name.
    pub(crate) fn add_secrets(&self, variables: &mut Variables) {
        for name in self.wend.settings().vault.names().filter(|name| variables.get(name).is_none()).collect::<Vec<_>>()
        {
            variables.set(name, &placeholder(name));
        }
    }

    /// Gives the number of steps so far.
    pub(crate) fn begin_run(
        &mut self,
        reporter: Option<Reporter>,
        variables: &mut Variables,
        mut manner: RunOptions,
    ) -> usize {
        if let Some((_, given)) = &mut manner.save {
            *given = variables.clone();
            self.learned.study = LocatorDetail::Thorough(variables.clone());
        }
        self.manner = RunOptions { is_run: true, ..manner };
        self.trajectory.follows_input = false;
        self.forget_evidence();
        self.add_secrets(variables);
        self.reporter = reporter;
        self.steps
    }

    /// What earlier calls have sent is no part of the run that begins.
    pub(crate) fn forget_evidence(&mut self) {
        self.evidence = Evidence::default();
        if let Some(page) = &self.context {
            page.forget_writes();
        }
    }

    pub(crate) fn end_run(&mut self, first_step: usize, mut outcome: Outcome, mut result: Result<()>) -> Outcome {
        self.record_cancelled();
        result = result.and_then(|()| self.save_run(&outcome));
        let mut evidence = std::mem::take(&mut self.evidence);
        // A run that was stopped has had no report of its last step.
        let writes =
            self.context.iter().filter(|_| result.is_err()).flat_map(|page| page.report_writes(false)).collect();
        evidence.add(&StepReport {
            writes,
            failure: result.as_ref().err().map(Error::failure),
            ..StepReport::default()
        });
        outcome.verdict = evidence.verdict();
        if self.trajectory.exists() {
            let error = result.as_ref().err();
            let words = error.map(|error| error.clone().showing(None).to_string());
            let (failure, confirmed) = (error.map(Error::failure), outcome.is_confirmed());
            let end = Entry::End {
                ok: error.is_none(),
                answer: outcome.answer(),
                error: words.as_deref(),
                failure,
                confirmed,
            };
            result = result.and(self.trajectory.append(&end));
            outcome.trajectory = Some(self.trajectory.path.clone());
        }
        let error = result.err().map(|error| error.redacted(|text| self.for_record(text)));
        outcome.verdict.problem =
            outcome.verdict.problem.or(error.as_ref().map(|error| Problem::Step(error.failure())));
        outcome.missing_expect = outcome.missing_expect.map(|line| self.for_record(&line));
        let hide = |text: &mut String| self.passwords.hide_in_place(text, Use::Result);
        outcome.values = outcome.values.into_iter().map(|(name, value)| (name, value.redacted(hide))).collect();
        let mut answer = outcome.answer.as_deref().map(|answer| self.redact(answer));
        answer.iter_mut().for_each(hide);
        Outcome { steps: self.steps - first_step, error, answer, ..outcome }
    }
}
