//! Deciding whether a line runs.

use wend_core::cell::Mark;
use wend_core::flow::{Claim, Line, Test};
use wend_session::error::{Error, Result};
use wend_session::pipeline::Sought;
use wend_session::trajectory::Entry;

use super::Player;

impl Player<'_, '_> {
    /// Whether the line's conditions hold. `has_branched` says that the line is an `else` whose `if` has run.
    pub(super) async fn takes(&mut self, line: &Line, has_branched: bool) -> Result<bool> {
        if !line.is_conditional() {
            return Ok(true);
        }
        let mut unmet = has_branched.then(|| "an earlier branch was taken".to_owned());
        for test in line.only_if.iter().filter(|_| !has_branched) {
            if !self.holds(test).await? {
                unmet = Some(match (&test.claim, test.is_negated) {
                    (Claim::Shows(_), false) => format!("the page does not show {test}"),
                    _ => format!("it is not so that {test}"),
                });
                break;
            }
        }
        let (file, condition) = (self.flow.steps.included_path(line.file), line.conditions());
        let entry = Entry::Branch { file, line: line.number, condition: &condition, taken: unmet.is_none() };
        self.runner.session.trajectory.append(&entry)?;
        if let Some(why) = unmet.as_ref().filter(|_| !has_branched) {
            self.runner.remark(format!("skipped {}: {why}", self.flow.place(line)));
        }
        Ok(unmet.is_none())
    }

    /// Tries a condition once the page's data has come. It does not wait for the condition.
    pub(super) async fn holds(&mut self, written: &Test) -> Result<bool> {
        let mut test = written.clone();
        if let Some(record) = &self.state.confined_to {
            test.confine(record);
        }
        let mark = if test.seeks_decimals(&self.state.variables) { self.page_mark().await? } else { Mark::Point };
        self.state.variables.set_mark(mark);
        let bound = test.bind(&self.state.variables);
        self.state.variables.set_mark(Mark::Point);
        let test = bound.map_err(|error| Error::failed(error.to_string()))?;
        if let Some(is_true) = test.compare() {
            return Ok(is_true != test.is_negated);
        }
        let page = self.runner.session.page().await?;
        page.await_data(self.runner.session.step_options().site_timeout).await?;
        let found = match &test.claim {
            Claim::Exists(target) => self.runner.page_has(Sought::Target(target), &self.state.records).await,
            Claim::Shows(text) => self.runner.page_has(Sought::Text(text), &[]).await,
            Claim::Equal(..) | Claim::Empty(_) => Ok(false),
        };
        // Only a dialog's own message can be seen while it is open.
        let is_true = found.or_else(|error| if page.dialog().is_some() { Ok(false) } else { Err(error) })?;
        Ok(is_true != test.is_negated)
    }
}
