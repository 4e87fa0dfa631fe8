//! Writes: telling someone before the first one leaves, and gathering the evidence of what became of each.

mod messages;
mod requests;
mod sockets;

use std::collections::HashMap;
use std::time::Duration;

use futures_util::future::{self, BoxFuture};
pub use messages::Prose;
pub use requests::{Answered, Departure, follow_answer};
use tokio::time::Instant;
use wend_core::evidence::input::InputIntent;
use wend_core::evidence::ledger::Ledger;
use wend_core::evidence::request::looks_like_telemetry;
use wend_core::notice::Notice;
use wend_core::policy::{Facts, Read, Request, is_safe_method};
use wend_core::report::{Channel, Fate, InputNumber, Role, Write};

use crate::state::{Hold, Shared};
use crate::{Context, Error, Result};

/// A write gets this long for its answer, however short the timeout is.
const LEAST_WAIT: Duration = Duration::from_secs(5);

/// Must complete before any write may leave. It runs once, when the first is about to.
pub type Intent = future::Shared<BoxFuture<'static, std::result::Result<(), String>>>;

#[derive(Default)]
pub struct Writes {
    pub intent: Option<Intent>,
    pub ledger: Ledger,
    /// How long a write may take to be answered.
    timeout: Duration,
    /// When each write that has no answer yet left, by its id in the ledger.
    left: HashMap<u64, Instant>,
    /// The step says that it writes, and none of its requests has been taken for that write yet.
    is_declared: bool,
    requests: requests::Requests,
    sockets: sockets::Sockets,
    /// Messages that have come up, and that no reply has shown yet, each with its frame.
    untold: Vec<(String, String)>,
}

impl Writes {
    fn answer(&mut self, id: u64, fate: Fate) {
        self.left.remove(&id);
        self.ledger.answer(id, fate);
    }

    /// The waits for answers. A socket's message that need not have one gets a short wait, and a longer one if the
    /// caller is `thorough`.
    pub fn holds(&self, thorough: bool) -> impl Iterator<Item = Hold> {
        self.ledger.open().filter_map(move |(id, role, _)| {
            let limit = match role {
                Role::Sync => self.sockets.wait_for_sync(self.ledger.intention().kind, thorough),
                _ => self.timeout.max(LEAST_WAIT),
            };
            Some(Hold { until: *self.left.get(&id)? + limit, name: None })
        })
    }

    /// The time that a person took to answer a question does not count against the site.
    pub fn restart_waits(&mut self) {
        self.left.values_mut().for_each(|left| *left = Instant::now());
    }
}

/// Wider than the policy's idea of a write: a wrong guess there costs a question, and here a second order.
fn may_write(request: &Request) -> bool {
    let is_report = !request.after_input && looks_like_telemetry(&request.url, request.page.as_ref());
    !is_safe_method(&request.method) && request.read != Some(Read::GraphQl) && !is_report
}

impl Shared {
    /// Returns once what `facts` describe may go ahead.
    pub(crate) async fn announce(&self, facts: &Facts) -> std::result::Result<(), String> {
        let intent = {
            let writes = &self.lock().writes;
            let is_write = || match facts {
                Facts::Write { .. } => true,
                Facts::Request(request) => may_write(request),
                Facts::Input(_) | Facts::Inputs { .. } | Facts::Upload { .. } | Facts::Script { .. } => {
                    writes.sockets.any_opened
                }
                _ => false,
            };
            writes.intent.as_ref().filter(|_| is_write()).cloned()
        };
        match intent {
            Some(intent) => intent.await,
            None => Ok(()),
        }
    }
}

impl Context {
    pub fn set_intent(&self, intent: Option<Intent>) {
        self.shared.lock().writes.intent = intent;
    }

    /// For a permitted action, which may be a write that no request shows.
    pub async fn announce(&self, facts: &Facts) -> Result<()> {
        self.shared.announce(facts).await.map_err(|reason| Error::Io(format!("nothing was sent, since {reason}")))
    }

    /// Input has reached a page with a WebSocket, which may have been opened only by that input.
    pub fn may_have_used_socket(&self) -> bool {
        let state = self.shared.lock();
        state.writes.sockets.any_opened && state.rulings.any_input
    }

    /// What the page sends and shows from now on follows from this input. `is_declared` says that it writes, although
    /// its request may be a GET.
    pub fn begin_input(&self, intention: InputIntent, is_declared: bool, timeout: Duration) -> InputNumber {
        let writes = &mut self.shared.lock().writes;
        (writes.is_declared, writes.timeout) = (is_declared, timeout);
        writes.ledger.begin_input(intention)
    }

    /// The flow has expected the rejection of its latest input. See [`Ledger::note_unsent_form`].
    pub fn note_unsent_form(&self) {
        self.shared.lock().writes.ledger.note_unsent_form();
    }

    /// The writes so far will never be reported again.
    pub fn forget_writes(&self) {
        self.shared.lock().writes.ledger.forget_writes();
    }

    /// Asks the ledger of writes a question.
    pub fn ledger<T>(&self, ask: impl FnOnce(&Ledger) -> T) -> T {
        ask(&self.shared.lock().writes.ledger)
    }

    /// The writes whose fate has changed since this was last called. See [`Ledger::report`].
    pub fn report_writes(&self, is_last: bool) -> Vec<Write> {
        let mut state = self.shared.lock();
        let writes = &mut state.writes;
        writes.is_declared = false;
        let is_unanswered = writes.ledger.open().any(|(_, _, channel)| matches!(channel, Channel::Socket { .. }));
        let used = writes.sockets.end_step(writes.ledger.intention().kind, is_unanswered);
        let mut changed = writes.ledger.report(is_last);
        if let Some(url) = used {
            state.notify(Notice::SentOverSocket { url, is_answered: !is_unanswered });
        }
        for write in &mut changed {
            if let Fate::Rejected(rejection) = &mut write.fate {
                rejection.says.iter_mut().for_each(|text| self.vault().redact_in_place(text));
            }
        }
        changed
    }
}
