//! A context's ledger of writes, as a step uses it.

use std::time::Duration;

use tokio::time::Instant;
use wend_core::evidence::input::InputIntent;
use wend_core::evidence::ledger::Ledger;
use wend_core::policy::Facts;
use wend_core::report::{Fate, InputNumber, Write};

use crate::state::{Shared, WriteIntent};
use crate::{Error, Result, held_sockets};

const RETRY_WAIT: Duration = Duration::from_secs(3);

pub struct Writes<'a>(pub(crate) &'a Shared);

impl Writes<'_> {
    pub fn set_intent(self, intent: Option<WriteIntent>) {
        self.0.lock().writes.intent = intent;
    }

    /// Waits for the intent before a permitted action, which may be a write that no request shows.
    pub async fn announce(self, facts: &Facts) -> Result<()> {
        if let Facts::Request(request) = facts
            && !request.only_reads()
            && !self.0.lock().review_request(&request.method, &request.url, "")
        {
            return Err(Error::Io("nothing was sent, since the plan does not let this request go".into()));
        }
        if !matches!(facts, Facts::Navigate { .. } | Facts::Browse | Facts::Files { .. }) {
            held_sockets::hold(self.0).await?;
        }
        self.0.announce(facts).await.map_err(|reason| Error::Io(format!("nothing was sent, since {reason}")))
    }

    /// Input has reached a page with a WebSocket, which may have been opened only by that input.
    pub fn may_have_used_socket(self) -> bool {
        let state = self.0.lock();
        state.writes.has_opened_socket() && state.decisions.any_input
    }

    /// How many writes have left that were not turned down by their own answer. What a later page says does not count,
    /// since a login may expire just after a write was taken. `None` once a WebSocket has been opened.
    pub fn unrefused_count(self) -> Option<usize> {
        self.0.lock().writes.unrefused_count()
    }

    /// Whether the WebSocket to `url` has by now answered all that was sent over it.
    pub fn has_socket_answered(self, url: &str) -> bool {
        self.0.lock().writes.has_socket_answered(url)
    }

    /// What the page sends and shows from now on follows from this input. `is_declared` says that the input writes,
    /// although its request may be a GET.
    pub fn begin_input(self, intention: InputIntent, is_declared: bool, timeout: Duration) -> InputNumber {
        self.0.lock().writes.begin_input(intention, is_declared, timeout)
    }

    /// No more input follows, so the WebSocket messages that are held are all that there will be.
    pub fn end_input(self) {
        self.0.lock().review_messages(true);
    }

    /// The flow has expected the rejection of its latest input. See [`Ledger::note_unsent_form`].
    pub fn note_unsent_form(self) {
        self.0.lock().writes.ledger.note_unsent_form();
    }

    /// The writes so far will never be reported again.
    pub fn forget(self) {
        self.0.lock().writes.ledger.forget_writes();
    }

    /// Asks the ledger a question.
    pub fn ledger<T>(self, ask: impl FnOnce(&Ledger) -> T) -> T {
        ask(&self.0.lock().writes.ledger)
    }

    /// The writes whose fate has changed since this was last called. See [`Ledger::report`].
    pub fn report(self, is_last: bool) -> Vec<Write> {
        let mut changed = self.0.lock().report_writes(is_last);
        for write in &mut changed {
            if let Fate::Rejected(rejection) = &mut write.fate {
                rejection.says.iter_mut().for_each(|text| self.0.vault.redact_in_place(text));
            }
        }
        changed
    }

    /// Gives a page whose write was turned down for the time being the chance to send it again. No event says that the
    /// page will not.
    pub async fn await_retry(self) {
        self.0.until(Instant::now() + RETRY_WAIT, |state| (!state.writes.may_be_retried()).then_some(())).await;
    }
}
