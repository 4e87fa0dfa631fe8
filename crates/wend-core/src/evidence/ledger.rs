//! The writes of one session, and what has become of each.

use std::collections::{HashMap, HashSet, VecDeque};

use super::input::InputIntent;
use super::message::{Message, Place};
use super::request::Typed;
use crate::report::{Channel, Doubt, Fate, Ground, InputKind, InputNumber, Role, Write};

/// Writes beyond this many are forgotten, the oldest first, once they have been reported.
const MAX_KEPT: usize = 200;
const MAX_MESSAGES: usize = 50;
const MAX_QUOTED: usize = 4;

/// A write that is about to leave.
#[derive(Debug, Clone)]
pub struct Outbound {
    pub channel: Channel,
    pub role: Role,
    pub has_typed_text: bool,
    pub identity: u64,
}

#[derive(Debug)]
struct Entry {
    /// The write, with the fate that its response alone gives it.
    write: Write,
    is_open: bool,
    /// The write's input only searches or moves about the site.
    is_browsing: bool,
    /// The page's error messages about this write.
    errors: Vec<Message>,
    /// The page has said that the input worked.
    has_succeeded: bool,
    reported: Option<Fate>,
}

impl Entry {
    fn fate(&self) -> Fate {
        let errors = &self.errors;
        let says = errors.iter().filter(|message| !message.asks_to_sign_in()).map(|message| message.text.clone());
        let says: Vec<_> = says.take(MAX_QUOTED).collect();
        match &self.write.fate {
            Fate::Rejected(rejection) if !says.is_empty() => Fate::rejected(rejection.ground, says),
            Fate::Accepted if errors.iter().any(|message| message.asks_to_sign_in()) => {
                Fate::rejected(Ground::SignIn, says)
            }
            Fate::Accepted if !errors.is_empty() => Fate::rejected(Ground::Message, says),
            fate => fate.clone(),
        }
    }
}

/// A message that the latest input has brought up.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Shown {
    pub text: String,
    pub is_error: bool,
}

#[derive(Debug, Default)]
pub struct Ledger {
    input: InputNumber,
    intention: InputIntent,
    pub typed: Typed,
    /// A mock has answered some request since the writes were last forgotten.
    pub is_mocked: bool,
    entries: VecDeque<Entry>,
    last_id: u64,
    /// Some write has left since the latest input that submits.
    has_sent: bool,
    /// The texts of the messages that each frame shows, and of those that the page showed before the latest input.
    on_page: HashMap<String, Vec<String>>,
    before: HashSet<String>,
    /// The errors that an input has brought up. If one comes up again, it is not taken for a permanent banner.
    errors_seen: HashSet<String>,
    shown: Vec<Shown>,
    /// The notices that have come up since the latest input that wrote began.
    notices_since_write: Vec<String>,
}

impl Ledger {
    pub fn input(&self) -> InputNumber {
        self.input
    }

    pub fn intention(&self) -> &InputIntent {
        &self.intention
    }

    pub fn begin_input(&mut self, intention: InputIntent) -> InputNumber {
        self.has_sent &= intention.kind != InputKind::Submit;
        (self.input, self.intention) = (self.input + 1, intention);
        self.before = self.on_page.values().flatten().cloned().collect();
        self.shown.clear();
        self.input
    }

    /// Records a write, and returns its id.
    pub fn send(&mut self, Outbound { channel, role, has_typed_text, identity }: Outbound) -> u64 {
        if !self.has_latest_input_written() {
            self.notices_since_write = self.shown.iter().map(|shown| shown.text.clone()).collect();
        }
        if self.entries.len() >= MAX_KEPT {
            self.entries.pop_front_if(|entry| entry.reported.is_some() || entry.write.role == Role::Sync);
        }
        self.last_id += 1;
        self.has_sent |= channel != Channel::Form;
        let id = self.last_id;
        let input = self.input;
        let fate = Fate::Unknown(Doubt::NoAnswer);
        let write = Write { id, input, channel, role, has_typed_text, identity, is_mocked: false, fate };
        let is_browsing = matches!(self.intention.kind, InputKind::Browse | InputKind::Search);
        self.entries.push_back(Entry {
            write,
            is_open: true,
            is_browsing,
            errors: Vec::new(),
            has_succeeded: false,
            reported: None,
        });
        id
    }

    pub fn answer(&mut self, id: u64, fate: Fate) {
        if let Some(entry) = self.entries.iter_mut().rfind(|entry| entry.write.id == id) {
            (entry.write.fate, entry.is_open) = (fate, false);
        }
    }

    /// Records a write that a mock has answered.
    pub fn send_to_mock(&mut self, write: Outbound, fate: Fate) {
        let id = self.send(write);
        self.answer(id, fate);
        if let Some(entry) = self.entries.back_mut() {
            entry.write.is_mocked = true;
        }
    }

    /// Forgets a write that another request has replaced, unless it was already reported.
    pub fn withdraw(&mut self, id: u64) {
        self.entries.retain(|entry| entry.write.id != id || entry.reported.is_some());
    }

    pub fn forget_writes(&mut self) {
        self.entries.clear();
        (self.has_sent, self.is_mocked) = (false, false);
    }

    /// The browser has refused to submit a form.
    pub fn stop_form(&mut self, message: String) {
        if let Some(Entry { write: Write { channel: Channel::Form, fate: Fate::Rejected(rejection), .. }, .. }) =
            self.own().last()
        {
            rejection.says.extend((rejection.says.len() < MAX_QUOTED).then_some(message));
        } else {
            self.reject_form(vec![message]);
        }
    }

    /// Records a rejection if the latest input was to submit a form, and brought an error in place of a write.
    pub fn note_unsent_form(&mut self) {
        if self.intention.kind == InputKind::Submit
            && !self.has_latest_input_written()
            && let Some(says) = self.rejection()
        {
            self.reject_form(says);
        }
    }

    fn reject_form(&mut self, says: Vec<String>) {
        let id = self.send(Outbound { channel: Channel::Form, role: Role::Change, has_typed_text: true, identity: 0 });
        self.answer(id, Fate::rejected(Ground::Message, says));
    }

    /// The entries of the latest input.
    fn own(&mut self) -> impl DoubleEndedIterator<Item = &mut Entry> {
        let input = self.input;
        self.entries.iter_mut().filter(move |entry| entry.write.input == input)
    }

    /// Records the messages that a frame shows before input reaches it.
    pub fn note_standing(&mut self, frame: &str, messages: &[Message]) {
        self.before.extend(messages.iter().map(|message| message.text.clone()));
        self.set_on_page(frame, messages);
    }

    /// Records all the messages that a frame shows now.
    pub fn note_messages(&mut self, frame: &str, messages: &[Message]) {
        self.set_on_page(frame, messages);
        // A success is weighed against the complaints that have come with it, so it is noted after them.
        let (successes, others): (Vec<_>, Vec<_>) = messages.iter().partition(|message| message.is_success());
        for message in others.into_iter().chain(successes).filter(|message| message.is_new) {
            self.note_message(message);
        }
    }

    fn set_on_page(&mut self, frame: &str, messages: &[Message]) {
        if self.on_page.len() > MAX_MESSAGES {
            self.on_page.retain(|_, texts| !texts.is_empty());
        }
        self.on_page.insert(frame.into(), messages.iter().map(|message| message.text.clone()).collect());
    }

    /// The tab has left its page, and every message with it.
    pub fn leave_page(&mut self) {
        self.on_page.clear();
    }

    pub fn note_message(&mut self, message: &Message) {
        let text = &message.text;
        let was_standing = self.before.contains(text) && !self.errors_seen.contains(text);
        if (was_standing && !message.is_success()) || self.shown.len() == MAX_MESSAGES {
            return;
        }
        let is_error = message.is_error(&self.typed, self.intention.turns_down());
        if is_error && self.intention.kind != InputKind::Navigate && self.errors_seen.len() < MAX_KEPT {
            self.errors_seen.insert(text.clone());
        }
        if is_error || message.place == Place::Notice {
            self.shown.push(Shown { text: text.clone(), is_error });
        }
        if message.place == Place::Notice && self.notices_since_write.len() < MAX_MESSAGES {
            self.notices_since_write.push(text.clone());
        }
        if message.is_success() && !was_standing {
            for entry in self.own() {
                entry.has_succeeded = true;
                entry.errors.retain(|error| !error.yields_to_success());
            }
        }
        // While a form is being filled, a server that checks each edit complains of the fields that are still empty.
        let is_of_write = !self.intention.kind.sets_field() || message.place == Place::Notice;
        if (is_error || message.asks_to_sign_in()) && is_of_write {
            self.attach_error(message);
        }
    }

    /// Attaches an error message to the latest input's write that it is most likely about.
    fn attach_error(&mut self, message: &Message) {
        let intention = self.intention.clone();
        let rank = |entry: &&mut Entry| {
            let Write { role, has_typed_text, fate, .. } = &entry.write;
            (*role != Role::Aside, matches!(fate, Fate::Rejected(_)), *has_typed_text)
        };
        let Some(entry) = self.own().max_by_key(rank) else { return };
        let may_end_session = entry.write.role == Role::Session
            || matches!(&entry.write.channel, Channel::Request { url, .. } if intention.may_end_session(url));
        let is_expected =
            (message.asks_to_sign_in() && may_end_session) || (entry.has_succeeded && message.is_of_empty_field);
        if !is_expected && !entry.errors.contains(message) {
            entry.errors.push(message.clone());
        }
    }

    pub fn shown(&self) -> &[Shown] {
        &self.shown
    }

    pub fn notices_since_write(&self) -> &[String] {
        &self.notices_since_write
    }

    /// What the page has said, if it has said that the latest input's write worked.
    pub fn success(&self) -> Option<&[String]> {
        let latest = self.entries.back().filter(|entry| entry.write.input == self.input && entry.has_succeeded)?;
        (latest.fate() == Fate::Accepted && !self.notices_since_write.is_empty()).then_some(&self.notices_since_write)
    }

    pub fn latest_writing_input(&self) -> Option<InputNumber> {
        self.entries.back().map(|entry| entry.write.input)
    }

    pub fn has_latest_input_written(&self) -> bool {
        self.latest_writing_input() == Some(self.input)
    }

    /// Why the latest write was rejected, if its response rejected it.
    pub fn latest_ground(&self) -> Option<Ground> {
        match &self.entries.back()?.write.fate {
            Fate::Rejected(rejection) => Some(rejection.ground),
            _ => None,
        }
    }

    pub fn has_sent(&self) -> bool {
        self.has_sent
    }

    /// A request of this input has been taken for a real write.
    pub fn has_real_request(&self, input: InputNumber) -> bool {
        let mut writes = self.entries.iter().rev().map(|entry| &entry.write).take_while(|write| write.input >= input);
        writes.any(|write| {
            let is_request = matches!(write.channel, Channel::Request { .. });
            write.input == input && is_request && matches!(write.role, Role::Change | Role::Session)
        })
    }

    /// The role of a write. A socket's message beside a real request is not what the input was for.
    fn role_of(&self, write: &Write) -> Role {
        let is_beside = matches!(write.channel, Channel::Socket { .. }) && self.has_real_request(write.input);
        if is_beside && !write.has_typed_text { Role::Sync } else { write.role }
    }

    /// The writes that have no answer yet, except telemetry beside a real request.
    pub fn open(&self) -> impl Iterator<Item = (u64, Role, &Channel)> {
        let open = self.entries.iter().filter(|entry| entry.is_open).map(|entry| &entry.write);
        open.filter(|write| write.role != Role::Aside || write.has_typed_text || !self.has_real_request(write.input))
            .map(|write| (write.id, self.role_of(write), &write.channel))
    }

    /// The site's words about each rejection of the latest input, whether or not that sent anything.
    pub fn rejection(&self) -> Option<Vec<String>> {
        let own = self.entries.iter().filter(|entry| entry.write.input == self.input);
        let fates: Vec<_> = own.filter(|entry| entry.write.role != Role::Aside).map(Entry::fate).collect();
        let errors: Vec<_> = self.shown.iter().filter(|shown| shown.is_error).map(|shown| shown.text.clone()).collect();
        match fates.iter().any(|fate| matches!(fate, Fate::Rejected(_))) {
            true => Some(fates.iter().flat_map(Fate::says).cloned().chain(errors).collect()),
            false => (fates.is_empty() && !errors.is_empty()).then_some(errors),
        }
    }

    /// Whether a write has been rejected or lost, or has no answer yet, and has not been reported.
    pub fn has_unreported_problem(&self) -> bool {
        self.entries.iter().any(|entry| {
            let fate = entry.fate();
            let is_excused = entry.write.role == Role::Sync && matches!(fate, Fate::Unknown(_));
            fate != Fate::Accepted && !is_excused && entry.reported.as_ref() != Some(&fate)
        })
    }

    /// The writes whose fate has changed since they were last reported. A write with no answer yet is `Unknown`.
    ///
    /// Two kinds are held back until `is_last` says that no more input follows: a socket message that need not have an
    /// answer, and a form that the page's own script has turned down, which may only have added a line to it.
    /// A socket message that a search or a link has caused is reported only if it is rejected.
    pub fn report(&mut self, is_last: bool) -> Vec<Write> {
        if is_last {
            self.note_unsent_form();
        }
        let mut changed = Vec::new();
        for at in 0..self.entries.len() {
            let entry = &self.entries[at];
            let write = Write { role: self.role_of(&entry.write), fate: entry.fate(), ..entry.write.clone() };
            let is_held = write.role == Role::Sync
                && match write.fate {
                    Fate::Unknown(Doubt::NoAnswer) => entry.is_browsing || !is_last,
                    Fate::Accepted => entry.is_browsing,
                    _ => false,
                };
            if !is_held && entry.reported.as_ref() != Some(&write.fate) {
                self.entries[at].reported = Some(write.fate.clone());
                changed.push(write);
            }
        }
        changed
    }
}
