//! The check in the pipeline: the policy's verdict, the question that may follow, and the record of both.

use wend_browser::{Page, Settled};
use wend_core::policy::{Checkable, Facts, Permit, Refusal};

use super::Pipeline;
use crate::error::Result;
use crate::question::{Answer, apply_answer};
use crate::trajectory::Check;

/// A page that keeps asking for more is refused the rest.
const MAX_QUESTIONS: usize = 20;

pub enum Consent<A> {
    Given(Permit<A>),
    /// A person has lifted the refusal. That took time, so the action must be prepared and checked anew.
    Lifted,
    /// A person has passed the bot check themselves.
    Solved,
}

/// Ends what was permitted for one step, also when the step is cancelled.
pub struct StepEnd<'a>(pub &'a Page);

impl Drop for StepEnd<'_> {
    fn drop(&mut self) {
        self.0.context().end_step();
    }
}

impl Pipeline<'_> {
    pub(super) async fn consent<A: Checkable>(&mut self, action: A) -> Result<Consent<A>> {
        let facts = action.facts().clone();
        let refusal = match self.page.context().check(action) {
            Ok(permit) => {
                self.page.context().writes().announce(&facts).await?;
                self.record(facts, None, None);
                return Ok(Consent::Given(permit));
            }
            Err(refusal) => refusal,
        };
        let answer = self.ask(&refusal).await;
        self.record(facts, Some(refusal.clone()), answer);
        match answer {
            Some(answer) if answer.permits() => Ok(Consent::Lifted),
            Some(Answer::Solved) => Ok(Consent::Solved),
            _ => Err(wend_browser::Error::Refused(refusal).into()),
        }
    }

    /// Gets a permit for an action that does not go stale while a person is asked.
    pub(super) async fn permit<A: Checkable + Clone>(&mut self, action: A) -> Result<Permit<A>> {
        loop {
            if let Consent::Given(permit) = self.consent(action.clone()).await? {
                return Ok(permit);
            }
        }
    }

    /// Runs only the policy check, for work that sends nothing to the page.
    pub async fn check_only(mut self, facts: Facts) -> Result<()> {
        let _end = StepEnd(self.page);
        self.permit(facts).await.map(drop)
    }

    /// Waits for the page, and puts to a person each request that the gate holds meanwhile.
    pub(super) async fn settle(&mut self) -> Result<Settled> {
        loop {
            let settled = self.page.settle(self.timeout()).await;
            if !matches!(settled, Err(wend_browser::Error::Held)) {
                return Ok(settled?);
            }
            if let Some((facts, refusal)) = self.page.context().held() {
                let answer = self.ask(&refusal).await;
                self.page.context().set_can_ask(answer.is_some_and(Answer::permits));
                if answer.is_some() {
                    self.record(facts, Some(refusal), answer);
                }
            }
            self.page.context().release_held().await;
        }
    }

    async fn ask(&mut self, refusal: &Refusal) -> Option<Answer> {
        if self.log.checks.iter().filter(|check| check.answer.is_some()).count() >= MAX_QUESTIONS {
            return None;
        }
        let mut shown = refusal.clone();
        for text in [&mut shown.reason, &mut shown.remedy] {
            self.page.context().vault().redact_in_place(text);
            self.page.context().passwords().hide_in_place(text, wend_core::secret::Use::Work);
        }
        let answer = self.questions.ask(refusal, shown).await?;
        self.page.context().amend_policy(|policy| apply_answer(answer, refusal, policy));
        if answer == Answer::Always
            && let Err(error) = self.questions.keep(refusal)
        {
            self.remark(format!("The grant holds for this session alone, since it could not be kept: {error}"));
        }
        self.renew_deadline();
        Some(answer)
    }

    fn record(&mut self, facts: Facts, refusal: Option<Refusal>, answer: Option<Answer>) {
        self.log.add_decisions(self.page);
        self.log.checks.push(Check { facts, refusal, answer });
    }
}
