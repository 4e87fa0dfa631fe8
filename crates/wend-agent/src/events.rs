//! A session's lifecycle events.

use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;
use wend_browser::Event;

fn by_category(mut event: Event) -> Event {
    let kind = match event.kind {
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
    (event.kind, event.source_kind) = (kind, Some(event.kind));
    event
}

/// A subscription to the events of a session, from the moment at which it was made.
#[derive(Debug)]
pub struct Events {
    pub(crate) receiver: Receiver<Event>,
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
        match self.receiver.recv().await {
            Ok(event) => Ok(if self.is_by_category { by_category(event) } else { event }),
            Err(RecvError::Lagged(missed)) => Err(EventsError::Lagged(missed)),
            Err(RecvError::Closed) => Err(EventsError::Closed),
        }
    }
}
