//! The options of a run of a flow or a goal.

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use wend_core::flow::{KnownFields, Variables, is_variable_name};
use wend_core::text::Quoted;
use wend_session::error::{Error, Result};
use wend_session::{Observer, Progress, Reporter, RunOptions, StepEvent};

use crate::rate::RateLimiter;
use crate::turn::TurnJournal;

/// What a callback or a model of the caller's own fails with.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// The options of one run.
#[derive(Default)]
pub struct Run {
    pub(crate) variables: Variables,
    pub(crate) reporter: Option<Reporter>,
    pub(crate) watcher: Option<Watcher>,
    pub(crate) stop: Option<BoxFuture<'static, ()>>,
    pub(crate) checkpoint: Option<PathBuf>,
    pub(crate) save: Option<PathBuf>,
    pub(crate) steps: RunOptions,
    pub(crate) flow: FlowOptions,
}

/// The options that only the player of a flow reads.
#[derive(Default)]
pub(crate) struct FlowOptions {
    /// Variables that the operator has not typed, such as cells. They can neither choose a start page nor ask for a secret.
    pub data: Variables,
    /// The cells of each row for `for each NAME in rows`, under the names of [`Flow::row_inputs`](crate::Flow::row_inputs).
    /// They are data too.
    pub rows: Option<Vec<Variables>>,
    /// In a batch, what identifies each of those rows, however its cells are formatted.
    pub row_keys: Vec<String>,
    pub turns: Option<Arc<dyn TurnJournal>>,
    pub heals: bool,
    pub limiter: Option<RateLimiter>,
    /// What kind of field each variable goes into. The rows of a batch share this.
    pub fields: KnownFields,
}

/// An observer that passes each step to a callback.
pub(crate) struct Watcher(Box<dyn FnMut(&StepEvent<'_>) + Send>);

impl Observer for Watcher {
    fn on_step(&mut self, event: &StepEvent<'_>) {
        self.0(event);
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

    /// Gives the flow's `for each NAME in rows` its rows, as `read_rows` reads them from a spreadsheet.
    #[doc(hidden)]
    pub fn rows(mut self, rows: Vec<Variables>) -> Self {
        self.flow.rows = Some(rows);
        self
    }

    /// After a goal that succeeds, writes the flow that repeats it. After a flow, writes it with its repairs. Either
    /// gets a lock beside it.
    pub fn save_to(mut self, file: impl Into<PathBuf>) -> Self {
        self.save = Some(file.into());
        self
    }

    /// Lets the model repair a step of a flow that neither its description nor its lock can resolve.
    pub fn heal(mut self, heal: bool) -> Self {
        self.flow.heals = heal;
        self
    }

    /// Takes a screenshot after every step, and not only after one that fails.
    pub fn screenshots(mut self, every_step: bool) -> Self {
        self.steps.takes_screenshots = every_step;
        self
    }

    /// Holds the run's first write in the browser until `record` has completed. If that fails, no write leaves.
    pub fn before_first_write(
        mut self,
        record: impl Future<Output = std::result::Result<(), BoxError>> + Send + 'static,
    ) -> Self {
        self.steps.intent = Some(record.map(|done| done.map_err(|error| error.to_string())).boxed().shared());
        self
    }

    /// Calls `reporter` after each step.
    pub fn on_progress(self, reporter: impl FnMut(&Progress) + Send + 'static) -> Self {
        Self { reporter: Some(Reporter(Box::new(reporter))), ..self }
    }

    pub(crate) fn watch(self, watcher: impl FnMut(&StepEvent<'_>) + Send + 'static) -> Self {
        Self { watcher: Some(Watcher(Box::new(watcher))), ..self }
    }

    /// Saves the agent as a `Checkpoint` before each action and after each step.
    pub fn checkpoint_to(self, file: impl Into<PathBuf>) -> Self {
        Self { checkpoint: Some(file.into()), ..self }
    }

    /// Stops the run, as a failure, when `signal` completes.
    pub fn stop_on(self, signal: impl Future<Output = ()> + Send + 'static) -> Self {
        Self { stop: Some(Box::pin(signal)), ..self }
    }
}
