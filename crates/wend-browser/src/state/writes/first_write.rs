//! Which request, or which WebSocket messages, are the first write that a context's hold decides on.

use std::collections::HashMap;

use serde::Deserialize;
use url::Url;
use wend_core::evidence::request::{looks_like_telemetry, may_be_collector};
use wend_core::evidence::socket::is_heartbeat;
use wend_core::policy::is_safe_method;
use wend_core::preview::{Sender, WritePreview};
use wend_core::report::{InputKind, Role};
use wend_core::secret::Use;

use super::AllowedRequest;
use crate::cdp::CdpEvent;
use crate::state::State;
use crate::write_hold::WriteHold;

const MAX_MESSAGES: usize = 100;
const MAX_SOCKETS: usize = 256;

#[derive(Default)]
pub struct FirstWrite {
    pub hold: Option<WriteHold>,
    /// The CDP sessions of the tabs, frames and workers, each of which may have sockets.
    pub sessions: Vec<String>,
    /// What the pages send over WebSockets stays in the browser.
    pub holds_messages: bool,
    addresses: HashMap<String, Url>,
    /// The held messages that may be a write, with the address of the latest one's socket.
    messages: Option<(Url, Vec<String>)>,
    /// One of them follows from input that commits a change.
    has_commit: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct SocketEvent {
    request_id: String,
    url: String,
    response: Message,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Message {
    payload_data: String,
}

impl FirstWrite {
    /// Whether there is a hold, and it has let no write go.
    pub fn is_holding(&self) -> bool {
        self.hold.as_ref().is_some_and(|hold| !hold.has_released())
    }
}

impl State {
    fn decide_first_write(&self, preview: impl FnOnce(&Sender<'_>) -> WritePreview) {
        let Some(hold) = &self.writes.first.hold else { return };
        let withhold = |text: &str| {
            // A short password is hidden only where it is the whole text.
            let mut text = if self.journal.passwords().has(text) { "•••" } else { text }.to_owned();
            self.journal.redact(&mut text);
            self.journal.passwords().hide(&text, Use::Record).into_owned()
        };
        let sender = Sender { typed: &self.writes.ledger.typed, now: jiff::Timestamp::now(), withhold: &withhold };
        hold.decide(|| preview(&sender));
    }

    /// Whether a request that the policy allows may leave. `may_change` says that it is no read to the policy, and
    /// `is_meant` that it is what the step was for. `role` is the one that it would have in the ledger.
    pub fn passes_hold(
        &self,
        allowed: &AllowedRequest<'_>,
        may_change: bool,
        is_meant: bool,
        role: Option<Role>,
    ) -> bool {
        let AllowedRequest { method, url, body, page, .. } = *allowed;
        // A page may report the click before it sends the form.
        let is_report = role != Some(Role::Change) && looks_like_telemetry(url, page) && may_be_collector(url);
        let is_write = match is_safe_method(method) {
            _ if !self.writes.first.is_holding() => return true,
            true => may_change || role.is_some(),
            false if is_report => false,
            false if may_change => is_meant || (role.is_some() && allowed.has_typed_text(&self.writes)),
            false => is_meant && self.writes.is_declared,
        };
        let drops_all = self.writes.first.hold.as_ref().is_some_and(WriteHold::drops_all);
        if is_write { self.review_request(method, url, body) } else { !(may_change && drops_all) }
    }

    /// Puts a write to the hold, and says whether it may leave.
    pub fn review_request(&self, method: &str, url: &Url, body: &str) -> bool {
        self.decide_first_write(|sender| WritePreview::of_request(method, url, body, sender));
        !self.writes.first.is_holding()
    }

    /// Takes the held messages for the first write, if no request has been. A page may tell its socket of a click and
    /// send the form by HTTP, so this waits for the end of the step. `is_last` says that no input follows.
    pub fn review_messages(&self, is_last: bool) {
        let first = &self.writes.first;
        if let Some((url, messages)) = first.messages.as_ref().filter(|_| first.has_commit || is_last) {
            self.decide_first_write(|sender| WritePreview::of_messages(url, messages, sender));
        }
    }

    /// Hears an event of any tab or worker, for the messages that are held.
    pub fn note_held_message(&mut self, event: &CdpEvent<'_>) {
        let is_new = event.method == "Network.webSocketCreated";
        if !(is_new || event.method == "Network.webSocketFrameSent") || !self.writes.first.is_holding() {
            return;
        }
        let Some(SocketEvent { request_id, url, response: Message { payload_data } }) = event.parse() else { return };
        let writes = &mut self.writes;
        let first = &mut writes.first;
        if is_new && first.addresses.len() < MAX_SOCKETS {
            return first.addresses.extend(url.parse().map(|url| (request_id, url)));
        }
        let Some(url) = first.addresses.get(&request_id).filter(|_| first.holds_messages) else { return };
        let kind = writes.ledger.intention().kind;
        let commits = kind == InputKind::Submit || writes.is_declared;
        let is_of_input = self.activity.running && matches!(kind, InputKind::Press | InputKind::Choose);
        if is_heartbeat(&payload_data) || !(commits || is_of_input || writes.ledger.typed.stands_in(&payload_data)) {
            return;
        }
        let mut messages = first.messages.take().map(|(_, messages)| messages).unwrap_or_default();
        messages.drain(..messages.len().saturating_sub(MAX_MESSAGES - 1));
        messages.push(payload_data);
        first.messages = Some((url.clone(), messages));
        first.has_commit |= commits;
    }
}
