//! What the page and the spreadsheet have to say in how a step's variables are filled in.

use wend_core::cell::{Cell, Mark};
use wend_core::flow::{Instruction, Line};
use wend_core::verb::{Condition, ElementState, Verb};
use wend_session::error::{Error, Result};

use super::Player;

/// The value that a line compares an element with.
fn expected_value(line: &mut Line) -> Option<&mut String> {
    let Instruction::Step(step) = &mut line.instruction else { return None };
    let (Verb::Expect { condition } | Verb::WaitFor { condition }) = &mut step.verb else { return None };
    let (Condition::Is(_, state) | Condition::IsNot(_, state)) = condition else { return None };
    if let ElementState::Value(value) = state { Some(value) } else { None }
}

impl Player<'_, '_> {
    /// Has `bound` expect the number that the cell in `written` means, however the page would read its text.
    pub(super) fn settle_expected_value(&self, written: &Line, mut bound: Line) -> Line {
        if let Some(value) = expected_value(&mut bound)
            && let Some(cell) = expected_value(&mut written.clone()).and_then(|own| self.state.variables.evaluate(own))
            && let Some(number) = cell.settled_number()
        {
            *value = number;
        }
        bound
    }

    /// The decimal mark for the line at `at`. The page is asked only if that line, or an `expect` that follows it,
    /// has a number with decimals.
    pub(super) async fn decimal_mark(&mut self, at: usize) -> Result<Mark> {
        let (line, rest) = (&self.flow.steps.lines[at], &self.flow.steps.lines[at + 1..]);
        let expectations = rest.iter().take_while(|next| next.verb().is_some_and(|verb| verb.condition().is_some()));
        let has_decimals = |line: &Line| line.has_decimals(&self.state.variables);
        if line.verb().is_none_or(|verb| matches!(verb, Verb::Open { .. }))
            || ![line].into_iter().chain(expectations).any(has_decimals)
        {
            return Ok(Mark::Point);
        }
        self.page_mark().await
    }

    pub(super) async fn page_mark(&mut self) -> Result<Mark> {
        let page = self.runner.session.page().await?;
        // A page cannot be asked while it shows a dialog.
        Ok(if page.dialog().is_some() { Mark::Point } else { Mark::of_language(&page.language().await?) })
    }

    /// What is known of the value that the line at `at` fills in, if a variable has a part in it.
    pub(super) fn filled_cell(&self, at: usize) -> Result<Option<Cell>> {
        let Some(Verb::Fill { value, .. }) = self.flow.steps.lines[at].verb() else { return Ok(None) };
        let cell = self.state.variables.evaluate(value);
        cell.as_ref().map_or(Ok(()), Cell::check_typable).map_err(|why| Error::failed(format!("the value {why}")))?;
        Ok(cell)
    }
}
