//! What a server or a command line knows of whoever makes a call.

use std::path::PathBuf;

use wend_session::error::Result;
use wend_session::question::{Asker, asker};
use wend_session::{Answer, Progress, Question, Reporter, StepRunner, address};

type SharedReporter = Box<dyn FnMut(&Progress) + Send + Sync>;

/// Who makes a call. By default that is a model, which nobody watches and whose arguments grant nothing.
#[derive(Default)]
pub struct Caller {
    asker: Option<Asker>,
    reporter: Option<SharedReporter>,
    pub(crate) folder: Option<PathBuf>,
    is_operator: bool,
    pub(crate) has_typed_lines: bool,
    pub(crate) cannot_answer_dialogs: bool,
    pub(crate) part_size: Option<usize>,
}

impl Caller {
    /// Refusals are put to a person, as by [`Session::on_question`](crate::Session::on_question).
    pub fn on_question<F: Future<Output = Answer> + Send + 'static>(
        self,
        ask: impl Fn(Question) -> F + Send + Sync + 'static,
    ) -> Self {
        Self { asker: Some(asker(ask)), ..self }
    }

    /// Calls `reporter` after each step.
    pub fn on_progress(self, reporter: impl FnMut(&Progress) + Send + Sync + 'static) -> Self {
        Self { reporter: Some(Box::new(reporter)), ..self }
    }

    /// Relative paths start in `folder`, and an address may be one. That grants nothing.
    pub fn working_in(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    /// The call's `url` is a start page that the operator typed.
    pub fn by_operator(self) -> Self {
        Self { is_operator: true, ..self }
    }

    /// The lines of `browser_run` are a command's own arguments. Their paths start in the working folder, and the
    /// address that the first of them opens counts as the call's `url`.
    pub fn typing_lines(self) -> Self {
        Self { has_typed_lines: true, ..self }
    }

    /// The caller has no tool for dialogs. An alert is closed and reported, and Enter or Escape answers any other dialog.
    pub fn without_dialogs(self) -> Self {
        Self { cannot_answer_dialogs: true, ..self }
    }

    /// A long snapshot or text comes in parts of this many bytes, and not in parts that fit an MCP client.
    pub fn with_part_size(self, bytes: usize) -> Self {
        Self { part_size: Some(bytes), ..self }
    }

    /// Begins a call that may open `url`, with this caller as the one who is asked and told.
    pub(crate) fn begin_call(&mut self, runner: &mut StepRunner<'_>, url: Option<&str>) -> Result<()> {
        runner.session.set_asker(self.asker.take());
        if let Some(reporter) = self.reporter.take() {
            runner.observe(Reporter(reporter));
        }
        if let Some(url) = url.filter(|_| self.is_operator) {
            runner.session.grant_start(&address::parse(url, self.folder.as_deref())?);
        }
        Ok(())
    }
}
