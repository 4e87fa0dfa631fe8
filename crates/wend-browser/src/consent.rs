//! A context's side of the policy: checks, their record, and requests that wait for a person's answer.

use wend_core::policy::{Checkable, Facts, Permit, Policy, Refusal};

use crate::Context;
use crate::journal::Event;

impl Context {
    pub fn check<A: Checkable>(&self, action: A) -> Result<Permit<A>, Refusal> {
        let state = self.shared.lock();
        let navigation = matches!(action.facts(), Facts::Navigate { .. }).then(|| action.facts().clone());
        state.policy.check(action).inspect_err(|refusal| {
            navigation
                .iter()
                .filter_map(|facts| Event::of_refusal(facts, refusal))
                .for_each(|event| state.journal.tell(event))
        })
    }

    /// For the operator's grants and answers alone.
    pub fn amend_policy(&self, amend: impl FnOnce(&mut Policy)) {
        amend(&mut self.shared.lock().policy);
    }

    /// While there is someone to ask, the gate holds what it would refuse, and [`Self::settle`] returns early.
    pub fn set_can_ask(&self, can_ask: bool) {
        self.shared.lock().rulings.can_ask = can_ask;
    }

    pub fn held(&self) -> Option<(Facts, Refusal)> {
        self.shared.lock().held()
    }

    /// Has what is held decided again, under the policy as it is now.
    pub async fn release_held(&self) {
        self.shared.update(|state| state.release_held());
        // The gate's tasks are to have their turn before anyone looks at the outcome.
        tokio::task::yield_now().await;
    }

    /// Ends what was permitted for one step, however the step itself has ended.
    pub fn end_step(&self) {
        self.shared.update(|state| {
            (state.rulings.can_ask, state.activity.running) = (false, false);
            state.policy.end_step();
            state.release_held();
        });
    }

    /// What the gate and the proxy have decided since this was last asked.
    pub fn take_decisions(&self) -> Vec<(Facts, Option<Refusal>)> {
        std::mem::take(&mut self.shared.lock().rulings.decided)
    }

    /// A page or a write that was refused after the reply to its action.
    pub fn take_late_refusal(&self) -> Option<Refusal> {
        self.shared.lock().rulings.late.take()
    }

    /// The names of the secrets that may be typed into some frame of the current tab.
    pub fn usable_secrets(&self) -> Vec<String> {
        let state = self.shared.lock();
        let frames = state.tab().into_iter().flat_map(|tab| tab.frames.values());
        let addresses: Vec<_> = frames.filter_map(|frame| frame.url.parse().ok()).collect();
        let names = self.shared.vault.names();
        names.filter(|name| addresses.iter().any(|url| state.policy.allows_secret(name, url))).map(Into::into).collect()
    }
}
