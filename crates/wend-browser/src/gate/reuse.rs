//! The gate's part in a context that serves one session after another.

use std::sync::Arc;

use serde_json::{Value, json};

use super::PausedRequest;
use crate::state::Shared;

pub(super) fn is_of_ended_session(paused: &PausedRequest, contexts: &[Arc<Shared>]) -> bool {
    contexts.iter().any(|shared| shared.lock().is_of_ended_session(&paused.frame_id, &paused.network_id))
}

/// The headers with which a request passes the cache by, if that may hold another session's answer to it.
pub(super) fn headers_past_cache(paused: &PausedRequest, contexts: &[Arc<Shared>]) -> Option<Value> {
    let request = &paused.request;
    let is_cached = |shared: &Arc<Shared>| shared.lock().may_have_cached_for_another(&request.url);
    if request.method != "GET" || !contexts.iter().any(is_cached) {
        return None;
    }
    // The browser adds the cookies itself.
    let is_kept = |name: &str| !["cookie", "cache-control"].iter().any(|own| name.eq_ignore_ascii_case(own));
    let kept =
        request.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())).filter(|(name, _)| is_kept(name));
    Some(
        kept.chain([("Cache-Control", "no-cache")])
            .map(|(name, value)| json!({ "name": name, "value": value }))
            .collect(),
    )
}
