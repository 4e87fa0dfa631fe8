//! The types and errors of CDP that several modules read.

use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use crate::cdp::{BROWSER, CdpEvent, Connection};
use crate::{Error, Result};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TargetInfo {
    pub target_id: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub url: String,
    pub title: String,
    pub opener_id: Option<String>,
    pub opener_frame_id: Option<String>,
    pub parent_frame_id: Option<String>,
    pub browser_context_id: Option<String>,
}

impl TargetInfo {
    /// Whether the target is a worker that serves every tab of its origin.
    pub fn is_shared_worker(&self) -> bool {
        matches!(self.kind.as_str(), "shared_worker" | "service_worker")
    }
}

pub async fn targets(cdp: &Connection) -> Result<Vec<TargetInfo>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Targets {
        target_infos: Vec<TargetInfo>,
    }
    cdp.call(BROWSER, "Target.getTargets", json!({})).await.map(|Targets { target_infos }| target_infos)
}

/// The frames in an answer to `Page.getFrameTree`, parents first.
pub fn frames_in(answer: &Value) -> Vec<&Value> {
    let mut trees = vec![&answer["frameTree"]];
    let mut done = 0;
    while let Some(&tree) = trees.get(done) {
        trees.extend(tree["childFrames"].as_array().into_iter().flatten());
        done += 1;
    }
    trees.into_iter().map(|tree| &tree["frame"]).collect()
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluated {
    pub result: RemoteObject,
    pub exception_details: Option<Exception>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct RemoteObject {
    pub value: Option<Value>,
    pub object_id: Option<String>,
    pub description: Option<String>,
    pub deep_serialized_value: Option<Value>,
}

#[derive(Deserialize)]
pub struct Exception {
    text: String,
    #[serde(default)]
    exception: RemoteObject,
}

impl Exception {
    pub fn message(self) -> String {
        let thrown = self.exception.description.or(self.exception.value.map(|value| value.to_string()));
        wend_core::text::clip(&thrown.unwrap_or(self.text), 400)
    }
}

/// The browser has many ways to say that a tab, document, element or request has gone, and no code for any of them.
const GONE: &[&str] = &[
    "cannot find context",
    "cannot find default execution context",
    "could not find node",
    "could not find object",
    "does not belong to the document",
    "execution context was destroyed",
    "execution was terminated",
    "frame with the given id was not found",
    "failed to find browser context",
    "failed to find context",
    "invalid interceptionid",
    "no frame for given id",
    "no node found",
    "no node with given id",
    "no session with given id",
    "no target with given id",
    "not attached to an active page",
    "promise was collected",
    "render process gone",
    "session with given id not found",
    "target closed",
    "target crashed",
    "target navigated or closed",
    "uniquecontextid not found",
    // Input that was on its way to a process that has ended, and a script that was stopped.
    "internal error",
];

pub fn is_gone(message: &str) -> bool {
    let message = message.to_lowercase();
    GONE.iter().any(|words| message.contains(words))
}

/// Turns an error that says that something has gone into [`Error::Replaced`]. A retry would not help with any other.
pub fn replaced(error: Error) -> Error {
    match &error {
        Error::Protocol { method, message } if is_gone(message) => {
            tracing::debug!(method, message);
            Error::Replaced
        }
        _ => error,
    }
}

#[derive(Default)]
pub struct BrowserInfo {
    /// The user agent of wend's pages, with wend's token at its end.
    pub user_agent: String,
    /// The headless shell has no folder of its own for downloads.
    pub is_headless_shell: bool,
}

/// The address in a `Network.webSocketCreated` event.
pub fn created_socket(event: &CdpEvent<'_>) -> Option<Url> {
    event.parse::<Value>()?["url"].as_str()?.parse().ok()
}
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_document_that_has_gone_counts_as_replaced() {
        let of = |message: &str| replaced(Error::Protocol { method: "Runtime.evaluate", message: message.into() });
        assert!(matches!(of("Cannot find context with specified id"), Error::Replaced));
        assert!(of("Object reference chain is too long").to_string().contains("reference chain"));
    }
}
