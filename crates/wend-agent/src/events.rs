//! A session's lifecycle events.

use std::collections::BTreeMap;

use serde::Serialize;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

/// Something that has happened to a session's browser, tabs or files. It serializes as browser-use's event.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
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
    pub(crate) fn of(event: wend_browser::Event) -> Self {
        let wend_browser::Event { kind, message, target_id, url, reason, error, details } = event;
        Self { kind, source_kind: None, message, target_id, url, reason, error, details }
    }

    fn by_category(self) -> Self {
        let kind = match self.kind {
            "browser_close_requested" => "browser_stop",
            "target_created" => "tab_created",
            "target_closed" => "tab_closed",
            "target_switched" => "agent_focus_changed",
            "navigation_completed" => "navigation_complete",
            "navigation_failed" | "navigation_blocked" | "network_timeout" => "browser_error",
            "current_target_reset_failed" | "popup_close_failed" => "browser_error",
            "current_target_reset" | "popup_closed" => "browser_diagnostic",
            "storage_state_saved" | "storage_state_loaded" => "storage_state",
            other => other,
        };
        Self { kind, source_kind: Some(self.kind), ..self }
    }
}

/// A subscription to the events of a session, from the moment at which it was made.
#[derive(Debug)]
pub struct Events {
    pub(crate) receiver: Receiver<wend_browser::Event>,
    pub(crate) is_by_category: bool,
}

/// Why a subscription gave no event.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EventsError {
    /// The subscriber fell behind, and has missed this many. The next call gives the oldest that is left.
    #[error("{0} events were missed")]
    Lagged(u64),
    /// The session has ended, and all its events have been given.
    #[error("the session has ended")]
    Closed,
}

impl Events {
    /// Waits for the next event. Dropping the future loses none.
    pub async fn next(&mut self) -> Result<Event, EventsError> {
        match self.receiver.recv().await.map(Event::of) {
            Ok(event) => Ok(if self.is_by_category { event.by_category() } else { event }),
            Err(RecvError::Lagged(missed)) => Err(EventsError::Lagged(missed)),
            Err(RecvError::Closed) => Err(EventsError::Closed),
        }
    }
}
