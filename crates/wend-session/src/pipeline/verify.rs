//! The record of what was checked after a step, and the check of work that is no step.

use wend_core::policy::Facts;
use wend_core::step::Step;

use super::consent::StepEnd;
use super::{Pipeline, Trace};
use crate::error::Result;
use crate::trajectory::Verification;

impl Trace {
    /// The checks that were made, in order. There are none if no input reached the page.
    pub fn verifications(&self, step: &Step, had_effect: bool) -> Vec<Verification> {
        let natural = |passed| step.verb.declaration().check.map(|check| Verification { check: check.into(), passed });
        match self.expectations_met {
            None => natural(false).filter(|_| self.acted).into_iter().collect(),
            Some(_) if step.expect.is_empty() => natural(had_effect).into_iter().collect(),
            Some(met) => (step.expect.iter().enumerate().take(met + 1))
                .map(|(at, condition)| Verification { check: format!("expect {condition}"), passed: at < met })
                .collect(),
        }
    }
}

impl Pipeline<'_> {
    /// The check alone, for work that sends nothing to the page.
    pub async fn vet(mut self, facts: Facts) -> Result<()> {
        let _end = StepEnd(self.page);
        self.permit(facts).await.map(drop)
    }
}
