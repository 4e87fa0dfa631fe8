//! A context's log of console messages, requests and socket messages, for a caller who debugs a page.
//!
//! Every part has a limit. The browser keeps the bodies, and wend asks for one only when it is to be shown. Nothing is
//! redacted or worded before it is read.

mod console;
mod requests;

use std::collections::VecDeque;

pub use self::console::Message;
pub use self::requests::{Exchange, FailureCause, SocketMessage};
use crate::cdp::CdpEvent;

/// What the browser keeps of one body. It keeps ten times as much in all, for each tab.
pub const MAX_BROWSER_BODY_BYTES: usize = 1 << 20;
/// What wend keeps and shows of one body, or of one side's headers.
pub const MAX_KEPT_BYTES: usize = 8 << 10;
/// What wend keeps of an address, a console message or a socket message.
const MAX_LINE_BYTES: usize = 2 << 10;
/// The length of each of the three lists.
const MAX_ENTRIES: usize = 400;

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LogKind {
    Console,
    Requests,
}

#[derive(Default)]
pub struct Log {
    pub console: VecDeque<Message>,
    pub requests: VecDeque<Exchange>,
    pub messages: VecDeque<SocketMessage>,
    /// Counts what has happened, so that the lists can be merged in order.
    pub clock: u64,
    /// The time by that clock at which the agent's loop last took the news.
    pub taken: u64,
    last_id: u64,
}

impl Log {
    /// Hears an event of any tab or worker.
    pub fn event(&mut self, event: &CdpEvent<'_>) {
        self.clock += 1;
        match event.method.split_once('.') {
            Some(("Network", name)) => self.network_event(name, event),
            Some(("Runtime", "consoleAPICalled" | "exceptionThrown")) => self.console_event(event),
            _ => {}
        }
    }
}

/// Makes room for one more entry. Routine entries go first while they fill half the list, so that a flood of them does
/// not push out an error.
fn make_room<T>(entries: &mut VecDeque<T>, is_routine: impl Fn(&T) -> bool) {
    if entries.len() >= MAX_ENTRIES {
        let is_flooded = entries.iter().filter(|entry| is_routine(entry)).count() > MAX_ENTRIES / 2;
        let oldest = entries.iter().position(|entry| !is_flooded || is_routine(entry));
        entries.remove(oldest.unwrap_or_default());
    }
}

/// A copy of at most `bytes` of the text, with an ellipsis if some were cut.
pub fn start_of(text: &str, bytes: usize) -> String {
    if text.len() <= bytes { text.into() } else { format!("{}…", &text[..text.floor_char_boundary(bytes)]) }
}
