//! browser-use-rs's trace file.

use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use wend_browser::{Event, Page};
use wend_session::{TraceFormat, trajectory};

use crate::state::dom_state;

const LAST_STATE_TIMEOUT: Duration = Duration::from_secs(3);
const SECURITY_EVENTS: [&str; 5] =
    ["navigation_blocked", "popup_closed", "popup_close_failed", "current_target_reset", "current_target_reset_failed"];

pub struct Trace;

impl TraceFormat for Trace {
    fn last_page<'a>(&self, page: &'a Page) -> BoxFuture<'a, Value> {
        Box::pin(async {
            let ids = page.ids();
            let state = tokio::time::timeout(LAST_STATE_TIMEOUT, dom_state(page)).await.ok().and_then(Result::ok);
            json!({ "current_page": ids, "last_dom_state": state })
        })
    }

    fn document(&self, events: &[Event], last_page: &Value) -> Value {
        json!({
            "schema_version": "browser-use-rs.trace.v1",
            "artifact": {
                "kind": "browser-use-rs.cdp_json_trace", "format": "json", "runtime": "direct_cdp", "playwright_trace_zip": false,
            },
            "generated_at": trajectory::now(),
            "current_page": last_page["current_page"],
            "lifecycle_events": events,
            "security_events": events.iter().filter(|event| SECURITY_EVENTS.contains(&event.kind)).collect::<Vec<_>>(),
            "last_dom_state": last_page["last_dom_state"],
        })
    }
}
