//! Writes over WebSockets. No protocol says which message answers which, so the next message that is no heartbeat
//! and no chatter answers all those before it.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use serde::Deserialize;
use tokio::time::Instant;
use url::Url;
use wend_core::evidence::answer::fate_of_data;
use wend_core::evidence::ledger::Outbound;
use wend_core::evidence::request::{identity, is_foreign_collector};
use wend_core::evidence::socket::{BackgroundMessages, is_heartbeat, is_housekeeping, reloads_code};
use wend_core::policy::Site;
use wend_core::report::{Channel, Doubt, Fate, InputKind, InputNumber, Role};

use crate::cdp::CdpEvent;
use crate::state::{Hold, State};

/// A message that leaves this soon after input follows from it, by way of a debounce.
const AFTER_INPUT: Duration = Duration::from_secs(5);
const HANDSHAKE_WAIT: Duration = Duration::from_secs(5);
/// A socket whose document has gone may never be reported as connected or closed.
const MAX_HANDSHAKE_AGE: Duration = Duration::from_secs(30);
/// A new socket may be about to bring the page's data, or may never say anything.
const FIRST_MESSAGE_WAIT: Duration = Duration::from_secs(3);
const MAX_SOCKETS: usize = 256;
/// Vite's socket for hot reloading has no address of its own, and is known by this.
const VITE_PROTOCOL: &str = "vite-hmr";

#[derive(Default)]
pub struct Sockets {
    /// Some page has opened a WebSocket, over which any input may be a write.
    pub any_opened: bool,
    open: HashMap<String, Socket>,
    /// Every socket that has not connected yet, a collector's too.
    handshakes: VecDeque<Handshake>,
    /// The open sockets of workers, each with its worker's session. Any page may be talking to a worker.
    of_workers: HashMap<String, String>,
    /// The address of the socket over which the step in progress has sent something.
    used: Option<String>,
    /// The kinds of input whose messages have gone unanswered.
    unanswered: Vec<InputKind>,
    /// The page has said that a clock sends its next message.
    is_next_by_clock: bool,
}

struct Handshake {
    id: String,
    /// The socket's address, with its query.
    url: Url,
    created: Instant,
}

wend_core::with_defaults! {
    struct Socket {
        url: String,
        created: Instant = Instant::now(),
        has_spoken: bool,
        /// The writes that wait for an answer, each with its input.
        waiting: Vec<(u64, InputNumber)>,
        /// The latest write that has been answered, with its input, and when.
        answered: Option<(u64, InputNumber, Instant)>,
        sent_alone: BackgroundMessages,
        received_alone: BackgroundMessages,
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct SocketEvent {
    request_id: String,
    url: String,
    response: SocketFrame,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct SocketFrame {
    opcode: u8,
    /// Text, or binary data in base64.
    payload_data: String,
    /// The headers of the answer to a handshake.
    headers: HashMap<String, String>,
}

impl SocketFrame {
    fn is_data(&self) -> bool {
        matches!(self.opcode, 1 | 2) && !is_heartbeat(&self.payload_data)
    }
}

impl Sockets {
    fn note_handshake(&mut self, name: &str, id: &str, url: &str) {
        if name == "webSocketCreated" {
            self.any_opened = true;
            if self.handshakes.len() == MAX_SOCKETS {
                self.handshakes.pop_front();
            }
            self.handshakes.extend(url.parse().map(|url| Handshake { id: id.into(), url, created: Instant::now() }));
        } else if matches!(name, "webSocketHandshakeResponseReceived" | "webSocketClosed") {
            self.handshakes.retain(|own| own.id != id);
        }
    }

    /// How long to wait for the answer to a message that need not have one. No event says that none is coming.
    pub(super) fn wait_for_sync(&self, kind: InputKind, thorough: bool) -> Duration {
        Duration::from_millis(match kind {
            _ if thorough => 3000,
            InputKind::Choose => 2000,
            _ if self.unanswered.contains(&kind) => 0,
            InputKind::Edit | InputKind::Search => 500,
            _ => 1000,
        })
    }

    /// Gives the address of the socket that the step has used.
    pub(super) fn end_step(&mut self, kind: InputKind, is_unanswered: bool) -> Option<String> {
        if self.used.is_some() {
            self.unanswered.retain(|own| *own != kind);
            self.unanswered.extend(is_unanswered.then_some(kind));
        }
        self.used.take()
    }
}

impl super::WriteTracker {
    /// How long a read waits for the sockets that have said nothing yet.
    pub fn first_message_due(&self) -> Option<Instant> {
        let silent = self.sockets.open.values().filter(|socket| !socket.has_spoken);
        silent.map(|socket| socket.created + FIRST_MESSAGE_WAIT).max()
    }

    /// How long the sockets that were opened after `since` may take to bring a new page its content.
    pub fn content_due(&self, since: Instant) -> Option<Instant> {
        let opened = self.sockets.open.values().map(|socket| socket.created);
        opened.filter(|&created| created >= since).min().map(|created| created + FIRST_MESSAGE_WAIT)
    }

    /// Hears a `Network` event of a worker. Its sockets count for the policy, and their messages are not followed.
    pub fn worker_event(&mut self, event: &CdpEvent<'_>) {
        let name = event.method.trim_start_matches("Network.");
        if !name.starts_with("webSocket") || name.starts_with("webSocketFrame") {
            return;
        }
        let Some(SocketEvent { request_id: id, url, .. }) = event.parse() else { return };
        let sockets = &mut self.sockets;
        sockets.note_handshake(name, &id, &url);
        if name == "webSocketClosed" {
            sockets.of_workers.remove(&id);
        } else if name == "webSocketCreated" && !reloads_code(&url) && sockets.of_workers.len() < MAX_SOCKETS {
            sockets.of_workers.insert(id, event.session.into());
        }
    }

    pub fn forget_worker_sockets(&mut self, session: &str) {
        self.sockets.of_workers.retain(|_, own| own != session);
    }

    pub fn has_worker_socket(&self) -> bool {
        !self.sockets.of_workers.is_empty()
    }

    /// Whether the newest socket to `url` has answered all that was sent over it.
    pub fn has_socket_answered(&self, url: &str) -> bool {
        let newest = self.sockets.open.values().filter(|socket| socket.url == url).max_by_key(|socket| socket.created);
        newest.is_some_and(|socket| socket.answered.is_some() && socket.waiting.is_empty())
    }

    pub fn note_clock(&mut self) {
        self.sockets.is_next_by_clock = true;
    }
}

impl State {
    pub fn socket_event(&mut self, at: usize, name: &str, event: &CdpEvent<'_>) {
        let Some(SocketEvent { request_id: id, url, response: frame }) = event.parse() else { return };
        self.writes.sockets.note_handshake(name, &id, &url);
        match name {
            "webSocketCreated" => self.socket_created(at, id, url),
            "webSocketHandshakeResponseReceived" if frame.headers.values().any(|value| value == VITE_PROTOCOL) => {
                self.tabs[at].sockets.remove(&id);
            }
            "webSocketFrameSent" => {
                let by_clock = std::mem::take(&mut self.writes.sockets.is_next_by_clock);
                if frame.is_data() && !self.writes.first.holds_messages {
                    self.message_sent(at, &id, &frame.payload_data, by_clock);
                }
            }
            "webSocketFrameReceived" if frame.is_data() => self.message_received(&id, &frame.payload_data),
            "webSocketClosed" => {
                for (write, _) in self.writes.sockets.open.remove(&id).into_iter().flat_map(|socket| socket.waiting) {
                    self.writes.answer(write, Fate::Unknown(Doubt::NoAnswer));
                }
            }
            _ => {}
        }
    }

    fn socket_created(&mut self, at: usize, id: String, url: String) {
        let sockets = &mut self.writes.sockets;
        let page = Url::parse(&self.tabs[at].main().url).ok();
        if Url::parse(&url).is_ok_and(|url| is_foreign_collector(&url, page.as_ref())) {
            return;
        }
        if !reloads_code(&url) && self.tabs[at].sockets.len() < MAX_SOCKETS {
            self.tabs[at].sockets.insert(id.clone());
        }
        // The sockets of a document that has gone are not always reported as closed.
        if sockets.open.len() >= MAX_SOCKETS
            && let Some(oldest) = sockets.open.iter().min_by_key(|(_, socket)| socket.created).map(|(id, _)| id.clone())
        {
            sockets.open.remove(&oldest);
        }
        let socket = Socket { url: url.split('?').next().unwrap_or_default().into(), ..Socket::default() };
        sockets.open.insert(id, socket);
    }

    fn message_sent(&mut self, at: usize, id: &str, payload: &str, by_clock: bool) {
        let (activity, writes) = (&mut self.activity, &mut self.writes);
        let Some(socket) = writes.sockets.open.get_mut(id) else { return };
        let (kind, input) = (writes.ledger.intention().kind, writes.ledger.input());
        let is_soon = activity.running || activity.began.0.elapsed() < AFTER_INPUT;
        if !self.tabs[at].has_input || kind == InputKind::Navigate || !is_soon {
            return socket.sent_alone.note(payload);
        }
        let has_typed_text = writes.ledger.typed.stands_in(payload);
        if by_clock && !has_typed_text {
            // A page may also send its queue of messages by a clock, so this rules out the claim that nothing was sent.
            activity.may_look_different |= !socket.sent_alone.has(payload);
            return socket.sent_alone.note(payload);
        }
        let is_acknowledgement = socket.answered.is_some_and(|(.., when)| when >= activity.began.0);
        let is_upkeep = socket.sent_alone.has(payload) || (is_housekeeping(payload) && kind != InputKind::Submit);
        if !has_typed_text && (is_acknowledgement || is_upkeep) {
            return;
        }
        activity.sent = true;
        activity.progress += 1;
        writes.sockets.used = Some(socket.url.clone());
        // The messages of one input stand or fall together, so the first stands for all.
        if socket.waiting.last().is_some_and(|&(_, own)| own == input) {
            return;
        }
        let role = if matches!(kind, InputKind::Press | InputKind::Submit) { Role::Change } else { Role::Sync };
        let (channel, identity) = (Channel::Socket { url: socket.url.clone() }, identity("", &socket.url, payload));
        let write = writes.ledger.send(Outbound { channel, role, has_typed_text, identity });
        socket.waiting.push((write, input));
        writes.left.insert(write, Instant::now());
    }

    fn message_received(&mut self, id: &str, payload: &str) {
        let writes = &mut self.writes;
        let Some(socket) = writes.sockets.open.get_mut(id) else { return };
        socket.has_spoken = true;
        let (fate, input) = (fate_of_data(payload), writes.ledger.input());
        let Some(&(latest, own)) = socket.waiting.last() else {
            // A server may first acknowledge a message, and then turn it down.
            match socket.answered.filter(|&(_, own, _)| own == input) {
                Some((write, ..)) if fate != Fate::Accepted => writes.answer(write, fate),
                Some((.., when)) if when.elapsed() < AFTER_INPUT => {}
                _ => socket.received_alone.note(payload),
            }
            return;
        };
        if fate == Fate::Accepted && socket.received_alone.has(payload) {
            return;
        }
        socket.answered = Some((latest, own, Instant::now()));
        for (write, _) in std::mem::take(&mut socket.waiting) {
            writes.answer(write, if write == latest { fate.clone() } else { Fate::Accepted });
        }
        self.activity.progress += 1;
        self.activity.has_socket_answer = true;
    }

    /// The sockets to `site` that have not connected yet: their addresses, and whether the latest action opened them.
    pub fn sockets_opening_to(&self, site: &Site) -> Vec<(Url, bool)> {
        let is_due =
            |own: &&Handshake| Site::of(&own.url).as_ref() == Some(site) && own.created.elapsed() < MAX_HANDSHAKE_AGE;
        let due = self.writes.sockets.handshakes.iter().filter(is_due);
        due.map(|own| (own.url.clone(), self.is_of_latest_action(own))).collect()
    }

    /// A collector's socket is never an action's.
    fn is_of_latest_action(&self, handshake: &Handshake) -> bool {
        handshake.created >= self.activity.began.0 && self.writes.sockets.open.contains_key(&handshake.id)
    }

    /// A socket that input has opened may be about to carry its write.
    pub fn handshake_holds(&self, tab_has_input: bool) -> impl Iterator<Item = Hold> {
        let handshakes = self.writes.sockets.handshakes.iter();
        handshakes
            .filter(move |own| tab_has_input && self.is_of_latest_action(own))
            .map(|own| Hold { until: own.created + HANDSHAKE_WAIT, name: None })
    }
}
