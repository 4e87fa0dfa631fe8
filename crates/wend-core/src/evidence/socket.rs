//! Tells a WebSocket's background traffic from the messages that input causes, and from their answers.

use std::collections::HashMap;

use crate::policy::words::{Phrases, Words};

/// Background messages are short, and the start of one is enough to recognise it.
const MAX_UPKEEP: usize = 200;
const MAX_SHAPES: usize = 100;

static HEARTBEAT: Phrases = Phrases::new("ping | pong | heartbeat | hb | keepalive | keep alive | probe | tick | noop");
/// Messages that change nothing, unless they come from a control whose name speaks of a change.
static HOUSEKEEPING: Phrases =
    Phrases::new("ack | subscribe | unsubscribe | complete | connection init | typing | presence | awareness");
/// The words around the name of a message.
static ENVELOPE: Phrases =
    Phrases::new("type | event | op | action | command | cmd | kind | method | t | msg | null | phoenix | pusher");

/// The word that a message goes by: `ping` in `{"type": "ping"}` and in `42["ping"]`.
fn name(payload: &str) -> Words {
    let words = Words::of(&payload[..payload.floor_char_boundary(MAX_UPKEEP)]);
    let is_own = |word: &&str| !word.starts_with(|c: char| c.is_ascii_digit()) && !Words::of(word).is(&ENVELOPE);
    Words::of(&words.iter().filter(is_own).take(2).collect::<Vec<_>>().join(" "))
}

/// Recognises a heartbeat by its words, or by the protocols of Engine.IO, SockJS, STOMP, SignalR and Phoenix.
pub fn is_heartbeat(payload: &str) -> bool {
    let is_bare = matches!(payload.trim(), "" | "2" | "3" | "h" | "{\"type\":6}\u{1e}");
    let is_short = payload.len() < MAX_UPKEEP;
    is_bare || (is_short && (name(payload).after(&HEARTBEAT).is_some() || payload.contains("\"phoenix\"")))
}

/// The address is that of a development server's socket, which only tells the page of new code.
pub fn reloads_code(url: &str) -> bool {
    static RELOADING: Phrases = Phrases::new("hmr | livereload | live reload | browser sync | sockjs node | ng cli ws");
    Words::of(url).has(&RELOADING)
}

pub fn is_housekeeping(payload: &str) -> bool {
    name(payload).after(&HOUSEKEEPING).is_some()
}

/// The messages that have gone one way over a socket with no input behind them, such as the ticks of a clock.
#[derive(Debug, Default)]
pub struct BackgroundMessages(HashMap<String, u32>);

impl BackgroundMessages {
    fn shape(payload: &str) -> String {
        payload.chars().take(MAX_UPKEEP).filter(|c| !c.is_ascii_digit()).collect()
    }

    pub fn note(&mut self, payload: &str) {
        if self.0.len() == MAX_SHAPES {
            self.0.retain(|_, times| *times > 1);
        }
        if self.0.len() < MAX_SHAPES {
            *self.0.entry(Self::shape(payload)).or_default() += 1;
        }
    }

    /// Whether messages that differ from `payload` only in their numbers keep coming.
    pub fn has(&self, payload: &str) -> bool {
        self.0.get(&Self::shape(payload)).is_some_and(|&times| times > 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn heartbeats_are_known_by_their_names_and_not_by_their_data() {
        for payload in ["2", "ping", r#"{"type":"ping","at":17}"#, r#"[null,"7","phoenix","heartbeat",{}]"#] {
            assert!(is_heartbeat(payload), "{payload}");
        }
        for payload in ["15", "add", r#"{"type":"save","title":"ping"}"#, r#"42["order",{"name":"Ping"}]"#] {
            assert!(!is_heartbeat(payload), "{payload}");
        }
    }
}
