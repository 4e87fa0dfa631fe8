//! What the browser is told about each tab, frame and worker of wend's.

use serde::de::IgnoredAny;
use serde_json::json;

use crate::har::MAX_BODY_BYTES;
use crate::options::HarContent;
use crate::state::Shared;
use crate::{Result, gate, script};

/// The gate sees no request of a document or worker that was running before wend connected. Enabling interception on
/// its own session, even for nothing, has the browser renew its loaders.
pub fn bring_under_gate(shared: &Shared, session: &str) -> impl Future<Output = Result<IgnoredAny>> + use<> {
    shared.cdp.call(session, "Fetch.enable", json!({ "patterns": [] }))
}

pub fn worker(shared: &Shared, session: &str) {
    enable_network(shared, session);
    shared.cdp.send(session, "Network.setUserAgentOverride", json!({ "userAgent": shared.egress.user_agent }));
}

/// Sets up a tab, or a frame in a process of its own. See [`script::install`] for the two flags.
pub fn page(shared: &Shared, session: &str, has_documents: bool, lack_probe: bool) {
    let send = |method, params| shared.cdp.send(session, method, params);
    send("Runtime.enable", json!({}));
    enable_network(shared, session);
    gate::send_socket_rules(shared, session);
    script::install(&shared.cdp, session, has_documents, lack_probe);
    send("Page.setInterceptFileChooserDialog", json!({ "enabled": true }));
    // A worker that is left out of the filter would stay paused for good.
    let filter = json!([{ "type": "iframe" }, { "type": "worker" }, { "type": "worklet" }]);
    send(
        "Target.setAutoAttach",
        json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter }),
    );
}

/// The browser keeps bodies only for a HAR.
fn enable_network(shared: &Shared, session: &str) {
    let options = &shared.options;
    let keeps_bodies = options.record_har_path.is_some() && options.record_har_content != HarContent::Omit;
    let each = if keeps_bodies { MAX_BODY_BYTES } else { 0 };
    let sizes =
        json!({ "maxTotalBufferSize": 10 * each, "maxResourceBufferSize": each, "maxPostDataSize": each.max(1) });
    shared.cdp.send(session, "Network.enable", sizes);
}
