//! Writes: telling someone before the first one leaves, and gathering the evidence of what became of each.

mod first_write;
mod requests;
mod sockets;

use std::collections::HashMap;
use std::time::Duration;

use futures_util::future::{self, BoxFuture};
pub use requests::{AllowedRequest, PausedResponse, follow_answer};
use tokio::time::Instant;
use wend_core::evidence::input::InputIntent;
use wend_core::evidence::ledger::Ledger;
use wend_core::evidence::message::{Message, Place};
use wend_core::evidence::request::looks_like_telemetry;
use wend_core::policy::{Facts, Read, Request, is_safe_method};
use wend_core::report::{Channel, Fate, InputKind, InputNumber, Notice, Role, Write};

use super::{Hold, State};

/// A write gets this long for its answer, however short the timeout is.
const LEAST_WAIT: Duration = Duration::from_secs(5);
const MAX_UNTOLD: usize = 20;

/// A future that must complete before any write may leave. It runs once, when the first is about to.
pub type WriteIntent = future::Shared<BoxFuture<'static, std::result::Result<(), String>>>;

#[derive(Default)]
pub struct WriteTracker {
    pub intent: Option<WriteIntent>,
    pub first: first_write::FirstWrite,
    pub ledger: Ledger,
    /// How long a write may take to be answered.
    timeout: Duration,
    /// When each write that has no answer yet left, by its id in the ledger.
    left: HashMap<u64, Instant>,
    /// The step says that it writes, and none of its requests has been taken for that write yet.
    is_declared: bool,
    requests: requests::HttpWrites,
    /// How many writes by HTTP have left, less those that their own answer has turned down.
    unrefused: usize,
    sockets: sockets::Sockets,
    /// Messages that have come up, and that no reply has shown yet, each with its frame.
    untold: Vec<(String, String)>,
}

impl WriteTracker {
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

    pub fn begin_input(&mut self, intention: InputIntent, is_declared: bool, timeout: Duration) -> InputNumber {
        (self.is_declared, self.timeout) = (is_declared, timeout);
        self.ledger.begin_input(intention)
    }

    pub fn unrefused_count(&self) -> Option<usize> {
        (!self.has_opened_socket()).then_some(self.unrefused)
    }

    /// Whether any input may have gone out over a WebSocket.
    pub fn has_opened_socket(&self) -> bool {
        self.sockets.any_opened && !self.first.holds_messages
    }

    /// The intent that must complete before what `facts` describe may go ahead, if that may be a write.
    pub fn intent_before(&self, facts: &Facts) -> Option<WriteIntent> {
        let is_write = || match facts {
            Facts::Write { .. } => true,
            Facts::Request(request) => may_write(request),
            Facts::Input(_) | Facts::Inputs { .. } | Facts::Upload { .. } | Facts::Script { .. } => {
                self.has_opened_socket()
            }
            _ => false,
        };
        self.intent.as_ref().filter(|_| is_write()).cloned()
    }
}

/// Wider than the policy's idea of a write: a wrong guess there costs a question, and here a second order.
fn may_write(request: &Request) -> bool {
    let is_report = !request.after_input && looks_like_telemetry(&request.url, request.page.as_ref());
    !is_safe_method(&request.method) && request.read != Some(Read::GraphQl) && !is_report
}

impl State {
    /// Ends a step, and gives the writes whose fate has changed.
    pub fn report_writes(&mut self, is_last: bool) -> Vec<Write> {
        self.review_messages(is_last);
        let writes = &mut self.writes;
        writes.is_declared = false;
        let is_unanswered = writes.ledger.open().any(|(_, _, channel)| matches!(channel, Channel::Socket { .. }));
        if let Some(url) = writes.sockets.end_step(writes.ledger.intention().kind, is_unanswered) {
            self.notify(Notice::SentOverSocket { url, is_answered: !is_unanswered });
        }
        self.writes.ledger.report(is_last)
    }

    /// Takes in the messages that `messages.js` reports. `is_standing` says that they were there before the input that
    /// is about to come.
    pub fn messages_reported(&mut self, frame: &str, messages: &[Message], is_standing: bool) {
        let writes = &mut self.writes;
        let has_gone =
            |(own, text): &mut (String, String)| own == frame && messages.iter().all(|now| now.text != *text);
        let gone: Vec<_> = writes.untold.extract_if(.., has_gone).collect();
        if is_standing {
            writes.ledger.note_standing(frame, messages);
        } else {
            writes.ledger.note_messages(frame, messages);
            let new = messages.iter().filter(|message| message.is_new && message.place == Place::Notice);
            writes.untold.extend(new.map(|message| (frame.to_owned(), message.text.clone())));
            writes.untold.truncate(MAX_UNTOLD);
        }
        // A message that follows the text as it is typed, such as a count of results, was only half done.
        let is_typing =
            self.activity.running && matches!(writes.ledger.intention().kind, InputKind::Edit | InputKind::Search);
        // So was one that says which rows are in view, as they are scrolled.
        let is_scrolling = self.activity.running && self.activity.cause.is_none() && !self.activity.armed.is_empty();
        let is_replaced = (is_typing || is_scrolling)
            && messages.iter().any(|message| message.is_new && message.place == Place::Notice);
        for (_, text) in gone.into_iter().filter(|_| !is_replaced) {
            self.notify(Notice::Flashed(text));
        }
    }

    /// A look at the page has shown the messages that are there now.
    pub fn messages_seen(&mut self) {
        self.writes.untold.clear();
    }
}
