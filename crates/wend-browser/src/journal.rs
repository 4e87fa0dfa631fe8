//! A session's lifecycle events, under browser-use's names. The events outlast the session's browser.

use std::collections::{BTreeMap, VecDeque};

use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::broadcast;
use wend_core::policy::{Category, Facts, Refusal};
use wend_core::secret::{Passwords, Use, Vault};
use wend_core::text::clip;

pub const RECENT_EVENTS: usize = 32;
/// A trace holds this many events.
const TRACED_EVENTS: usize = 10_000;
/// A subscriber that falls further behind is told how many it has missed.
const BACKLOG: usize = 256;
const MAX_TEXT: usize = 2000;

/// Something that has happened to a session's browser, tabs or files. It serializes as browser-use's event.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Event {
    /// Such as `navigation_completed`, or its category in a subscription by category.
    pub kind: &'static str,
    /// In a subscription by category, the kind itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_kind: Option<&'static str>,
    /// One sentence, which may hold a page's words.
    pub message: String,
    /// The tab.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_id: Option<String>,
    /// The address that the event is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// A word for the cause, such as `in_prohibited_domains`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// What failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// What else is known, which depends on the kind.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub details: BTreeMap<&'static str, String>,
}

impl Event {
    pub fn new(kind: &'static str, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), ..Self::default() }
    }

    pub fn close_requested() -> Self {
        Self::new("browser_close_requested", "Browser close requested")
    }

    /// The event for a refusal, if it is a document that was refused.
    pub(crate) fn of_refusal(facts: &Facts, refusal: &Refusal) -> Option<Self> {
        let (Facts::Navigate { url, .. } | Facts::Robots { url, .. }) = facts else { return None };
        Some(Self::blocked(url.as_str(), refusal))
    }

    pub(crate) fn blocked(url: &str, refusal: &Refusal) -> Self {
        let reason = match refusal.category {
            Category::Domain if refusal.is_prohibited => "in_prohibited_domains".into(),
            Category::Domain => "not_in_allowed_domains".into(),
            Category::IpAddress => "ip_address_blocked".into(),
            category => category.to_string().replace('-', "_"),
        };
        Self::new("navigation_blocked", format!("Navigation to {url} was blocked ({reason})")).at(url).because(&reason)
    }

    pub fn of(self, target: &str) -> Self {
        Self { target_id: Some(target.into()), ..self }
    }

    pub fn at(self, url: &str) -> Self {
        Self { url: Some(url.into()), ..self }
    }

    pub fn because(self, reason: &str) -> Self {
        Self { reason: Some(reason.into()), ..self }
    }

    pub fn failing(self, error: impl ToString) -> Self {
        Self { error: Some(error.to_string()), ..self }
    }

    pub fn detail(mut self, name: &'static str, value: impl ToString) -> Self {
        self.details.insert(name, value.to_string());
        self
    }

    /// An event that is worth knowing, and fails no action. It is logged as a warning too.
    pub fn diagnostic(reason: &str, what: &str, error: impl ToString) -> Self {
        let error = error.to_string();
        Self::new("browser_diagnostic", format!("{what}: {error}")).because(reason).failing(error)
    }
}

#[derive(Default)]
pub struct Journal(Mutex<JournalState>);

#[derive(Default)]
struct JournalState {
    vault: Vault,
    /// What has been typed into password and card fields without being one of the operator's secrets.
    typed: Vault,
    passwords: Passwords,
    is_traced: bool,
    events: VecDeque<Event>,
    subscribers: Option<broadcast::Sender<Event>>,
    is_closed: bool,
}

impl JournalState {
    fn redact(&self, text: &mut String) {
        self.vault.redact_in_place(text);
        self.typed.redact_in_place(text);
        self.passwords.hide_in_place(text, Use::Record);
    }
}

impl Journal {
    pub fn new(vault: Vault, is_traced: bool) -> Self {
        Self(Mutex::new(JournalState { vault, is_traced, ..JournalState::default() }))
    }

    /// The session's passwords that are none of the operator's secrets.
    pub fn passwords(&self) -> Passwords {
        self.0.lock().passwords.clone()
    }

    pub fn tell(&self, mut event: Event) {
        let mut state = self.0.lock();
        // Closing a session and its browser, or failing to reconnect, would each say it again.
        let is_ending = |kind| matches!(kind, "browser_close_requested" | "browser_stopped");
        let last = state.events.back().map(|last| last.kind);
        if state.is_closed
            || (is_ending(event.kind) && last.is_some_and(|last| [event.kind, "browser_stopped"].contains(&last)))
        {
            return;
        }
        let Event { message, url, error, details, .. } = &mut event;
        for text in [message].into_iter().chain(url).chain(error).chain(details.values_mut()) {
            state.redact(text);
            if text.len() > MAX_TEXT {
                *text = clip(text, MAX_TEXT);
            }
        }
        match event.kind {
            "browser_diagnostic" => tracing::warn!("{}", event.message),
            kind => tracing::info!(target: "browser.events", kind, "{}", event.message.escape_debug()),
        }
        if let Some(subscribers) = &state.subscribers {
            let _ = subscribers.send(event.clone());
        }
        if state.events.len() == if state.is_traced { TRACED_EVENTS } else { RECENT_EVENTS } {
            state.events.pop_front();
        }
        state.events.push_back(event);
    }

    /// Tells how it went with getting a tab off a refused address: the first of `outcomes` if well, else the second.
    pub(crate) fn tell_remedy(
        &self,
        outcomes: [(&'static str, &str); 2],
        tab: &str,
        url: &str,
        result: crate::Result<serde::de::IgnoredAny>,
    ) {
        let blocked = self.events(RECENT_EVENTS).into_iter().rfind(|event| event.kind == "navigation_blocked");
        let reason = blocked.and_then(|event| event.reason).unwrap_or_else(|| "refused".into());
        let (kind, what) = outcomes[usize::from(result.is_err())];
        let error = result.err().map(|error| error.to_string());
        let message =
            format!("{what} {url} ({reason}){}", error.as_ref().map(|error| format!(": {error}")).unwrap_or_default());
        self.tell(Event { error, ..Event::new(kind, message).of(tab).at(url).because(&reason) });
    }

    /// The latest events, oldest first.
    pub fn events(&self, limit: usize) -> Vec<Event> {
        let events = &self.0.lock().events;
        events.iter().skip(events.len().saturating_sub(limit)).cloned().collect()
    }

    pub fn subscribe(&self) -> broadcast::Receiver<Event> {
        self.0.lock().subscribers.get_or_insert_with(|| broadcast::Sender::new(BACKLOG)).subscribe()
    }

    /// Ends the subscriptions.
    pub fn close(&self) {
        let mut state = self.0.lock();
        (state.subscribers, state.is_closed) = (None, true);
    }

    /// Keeps a text that is being typed out of every record from now on. False if there are too many to look for.
    pub(crate) fn conceal(&self, text: &str) -> bool {
        let typed = &mut self.0.lock().typed;
        let is_known = typed.redact(text).starts_with("<secret>") && typed.redact(text).ends_with("</secret>");
        is_known || text.trim().is_empty() || typed.add(&format!("typed-{}", typed.names().count() + 1), text).is_ok()
    }

    /// Puts a placeholder for each secret and each concealed text.
    pub fn redact(&self, text: &mut String) {
        self.0.lock().redact(text);
    }

    pub fn redact_json(&self, value: &mut serde_json::Value) {
        let state = self.0.lock();
        state.vault.redact_json(value);
        state.typed.redact_json(value);
        state.passwords.hide_in_json(value, Use::Record);
    }
}
