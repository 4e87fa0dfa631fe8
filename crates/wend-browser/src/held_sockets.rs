//! Keeping WebSocket messages in the browser while a first write is held.
//!
//! The gate does not see a message, and the proxy cannot tell one from a request on an HTTP/2 connection. So the
//! browser is told that sockets can send next to nothing, and it queues their messages. They can still connect and receive.

use futures_util::future::join_all;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::protocol::replaced;
use crate::state::Shared;
use crate::{Error, Result};

const METHOD: &str = "Network.emulateNetworkConditionsByRule";
/// At this rate the first packet is due in over a fortnight. Zero would mean no limit.
const BYTES_A_SECOND: f64 = 0.001;

fn holding() -> Value {
    let rule = json!({ "urlPattern": "ws*://*:*", "offline": false, "latency": 0, "downloadThroughput": -1, "uploadThroughput": BYTES_A_SECOND });
    json!({ "matchedNetworkConditions": [rule] })
}

/// Notes the session of a tab, frame or worker that has not run yet, and holds its messages if the others' are held.
pub fn add_session(shared: &Shared, session: &str) {
    let first = &mut shared.lock().writes.first;
    if first.is_holding() {
        first.sessions.push(session.into());
        if first.holds_messages {
            shared.cdp.send(session, METHOD, holding());
        }
    }
}

/// Call this before any input. What a page sends until then loads its content.
pub async fn hold(shared: &Shared) -> Result<()> {
    let sessions = {
        let first = &mut shared.lock().writes.first;
        if !first.is_holding() || std::mem::replace(&mut first.holds_messages, true) {
            return Ok(());
        }
        first.sessions.clone()
    };
    let answers = join_all(sessions.iter().map(|session| shared.cdp.call::<IgnoredAny>(session, METHOD, holding())));
    let Some(error) = answers.await.into_iter().filter_map(Result::err).map(replaced).find(|error| !error.is_gone())
    else {
        return Ok(());
    };
    shared.lock().writes.first.holds_messages = false;
    Err(Error::Io(format!("a plan needs a browser that can hold WebSocket messages, and this one did not: {error}")))
}

/// Lets the messages go if the first write has gone. Call this once that write has its record.
pub fn release_after_write(shared: &Shared) {
    if !shared.lock().writes.first.is_holding() {
        release(shared);
    }
}

/// Lets the queued messages go, and all later ones.
pub fn release(shared: &Shared) {
    let first = &mut shared.lock().writes.first;
    if std::mem::take(&mut first.holds_messages) {
        for session in &first.sessions {
            shared.cdp.send(session, METHOD, json!({ "matchedNetworkConditions": [] }));
        }
    }
}
