//! The pipeline's part in the verdict: waiting for pending work, and noting what a step proves.

use wend_browser::Before;
use wend_core::declaration::Class;
use wend_core::evidence::input::InputIntent;
use wend_core::evidence::ledger::Ledger;
use wend_core::policy::Facts;
use wend_core::report::{InputKind, Proof, StepReport};
use wend_core::target::Target;
use wend_core::verb::{Condition, Verb};

use super::Pipeline;
use crate::error::{Error, Result};
use crate::locator::LocatorDetail;

/// What must be over before `verb` begins.
fn waits_before(verb: &Verb) -> Option<Before> {
    match (verb.class(), verb) {
        (_, Verb::Open { new_tab: true, .. }) => None,
        _ if matches!(verb.condition(), Some(Condition::Sent | Condition::Rejection(_))) => Some(Before::Leave),
        (Class::Leave, _) => Some(Before::Leave),
        (Class::Read, _) => Some(Before::Read),
        (Class::Press, _) => Some(Before::Press),
        (Class::Expect, _) => Some(Before::Expect),
        (Class::SetField | Class::Passive | Class::File | Class::Other, _) => None,
    }
}

impl Pipeline<'_> {
    /// Waits for the work of earlier input that `verb` depends on, or would cut off.
    pub(super) async fn await_earlier_work(&mut self, verb: &Verb) -> Result<()> {
        match waits_before(verb) {
            Some(Before::Read) => self.await_data().await,
            // Leaving is also the way out of a page that no longer answers.
            Some(Before::Leave) => {
                let _ = self.page.await_pending(Before::Leave, self.options.site_timeout).await;
                Ok(())
            }
            Some(before) => Ok(self.page.await_pending(before, self.options.site_timeout).await?),
            None => Ok(()),
        }
    }

    /// A flow gives no more input, and expects nothing more, once a write has turned out to be rejected or lost.
    pub(super) async fn halt_on_failed_write(&mut self) -> Result<()> {
        if self.log.evidence.is_none() || !self.ledger(Ledger::has_unreported_problem) {
            return Ok(());
        }
        self.page.await_pending(Before::Verdict, self.options.site_timeout).await?;
        let late = StepReport { writes: self.page.context().writes().report(false), ..StepReport::default() };
        self.log.late_writes.extend(late.writes.iter().cloned());
        let Some(evidence) = &mut self.log.evidence else { return Ok(()) };
        evidence.add(&late);
        evidence.verdict().problem.map_or(Ok(()), |problem| Err(Error::of_problem(&problem, None)))
    }

    /// Waits for all that the page's content depends on. It is an error if some of that has failed or has not come.
    pub(super) async fn await_data(&mut self) -> Result<()> {
        Ok(self.page.await_data(self.options.site_timeout).await?)
    }

    /// Enters the step's input in the ledger of writes, just before its first op is committed.
    pub(super) async fn begin_input(&mut self, facts: &Facts) {
        let Some(step) = self.step else { return };
        let Some(intent) = InputIntent::of(&step.verb, facts) else {
            // The answer to a dialog goes on with the input that opened it.
            if matches!(step.verb, Verb::Dialog { .. }) {
                self.log.input = Some((self.ledger(Ledger::input), InputKind::Browse));
            }
            return;
        };
        let kind = intent.kind;
        self.log.open_edit = None;
        if let Some(baselines) = &mut self.log.baselines {
            let conditions = self.options.baseline.filter(|_| kind != InputKind::Navigate || step.write);
            baselines.advance(self.page, conditions).await;
        }
        let is_worth_reading = match self.log.locators {
            LocatorDetail::Off => false,
            LocatorDetail::Quick => step.write || kind == InputKind::Submit,
            LocatorDetail::Thorough(_) => step.write || !(kind.sets_field() || kind == InputKind::Navigate),
        };
        if is_worth_reading && let Ok(frames) = Box::pin(self.page.prose(false)).await {
            self.log.text_before = Some(frames.into_iter().map(|frame| frame.text + "\n").collect());
        }
        let number = self.page.context().writes().begin_input(intent, step.write, self.options.site_timeout);
        self.log.input = Some((number, kind));
        let may_edit = matches!(kind, InputKind::Edit | InputKind::Choose | InputKind::Search)
            || matches!(step.verb, Verb::Press { .. } | Verb::Drag { .. } | Verb::Evaluate { .. });
        if let Some(baselines) = self.log.baselines.as_mut().filter(|_| may_edit) {
            baselines.latest_edit = number;
        }
    }

    /// A target that was not on the page before the latest write shows that the write has worked.
    pub(super) fn note_target(&mut self, target: &Target) {
        let Some(baselines) = self.log.baselines.as_mut().filter(|_| self.log.input.is_none()) else { return };
        let inputs = match self.step.map(|step| &step.verb) {
            Some(Verb::Read { .. } | Verb::ReadAddress { .. } | Verb::Download { .. }) => {
                baselines.proof_by_read(self.page, target)
            }
            _ => baselines.proof_by_target(self.page, target),
        };
        self.log.proofs.extend(inputs.map(Proof::Fresh));
    }

    /// Records what a condition that has just come true proves, and returns whether it proves anything.
    pub(super) async fn note_condition(&mut self, condition: &Condition, is_of_field: bool) -> bool {
        let proof = match (condition, &mut self.log.baselines) {
            (Condition::Sent, _) => Some(Proof::Sent),
            (Condition::Rejection(_), _) => {
                self.page.context().writes().note_unsent_form();
                Some(Proof::Rejection)
            }
            (_, Some(baselines)) => baselines.proof_by(self.page, condition, is_of_field).await.map(Proof::Fresh),
            (_, None) => None,
        };
        proof.map(|proof| self.log.proofs.push(proof)).is_some()
    }

    /// Notes what an action that has succeeded proves.
    pub(super) fn note_success(&mut self, verb: &Verb) {
        self.log.has_read = waits_before(verb) == Some(Before::Read);
        // The rows or the file are what the step's own requests were for.
        if let (true, Some((input, _))) = (self.log.has_read, self.log.input) {
            self.log.proofs.push(Proof::Fresh(input..=input));
        }
        if let Verb::Collect { table: Some(name), .. } = verb
            && let Some(baselines) = self.log.baselines.as_mut().filter(|_| self.log.input.is_none())
        {
            self.log.proofs.extend(baselines.proof_by_read(self.page, &Target::named(name)).map(Proof::Fresh));
        }
    }
}
