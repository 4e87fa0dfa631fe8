//! What a flow needs a model for.

use futures_util::future::BoxFuture;
use wend_core::target::Ref;
use wend_session::StepRunner;
use wend_session::error::Result;

use crate::outcome::ModelWork;

/// Serves one run. Each method adds what its calls to the model took to `work`.
pub trait Assistant: Send {
    /// Finds the model, so that a mistake in its settings shows before the browser starts.
    fn connect<'a>(&'a mut self, runner: &'a mut StepRunner<'_>) -> BoxFuture<'a, Result<()>>;

    /// Carries out a `do` line, from the page that the flow has reached. The goal's text grants nothing.
    fn pursue<'a>(
        &'a mut self,
        runner: &'a mut StepRunner<'_>,
        goal: &'a str,
        work: &'a mut ModelWork,
    ) -> BoxFuture<'a, Result<()>>;

    /// Answers a question about a snapshot with the ref of one element, or with none.
    fn choose_element<'a>(
        &'a mut self,
        runner: &'a mut StepRunner<'_>,
        question: &'a str,
        work: &'a mut ModelWork,
    ) -> BoxFuture<'a, Result<Option<Ref>>>;
}
