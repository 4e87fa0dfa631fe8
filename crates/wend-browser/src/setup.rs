//! What the browser is told about each tab, frame and worker of wend's.

use serde::de::IgnoredAny;
use serde_json::json;

use crate::har::MAX_BODY_BYTES;
use crate::log::{MAX_BROWSER_BODY_BYTES, MAX_KEPT_BYTES};
use crate::options::HarContent;
use crate::state::Shared;
use crate::{Result, certificates, emulation, gate, held_sockets, script};

/// The gate sees no request of a document or worker that was running before wend connected. Enabling interception on
/// its own session, even for nothing, has the browser renew its loaders.
pub fn bring_under_gate(shared: &Shared, session: &str) -> impl Future<Output = Result<IgnoredAny>> + use<> {
    shared.cdp.call(session, "Fetch.enable", json!({ "patterns": [] }))
}

pub fn worker(shared: &Shared, session: &str) {
    enable_network(shared, session);
    let emulation = shared.emulation.lock().clone();
    shared.cdp.send(session, "Network.setUserAgentOverride", emulation::identity(shared, &emulation));
    if emulation.offline {
        let (method, params) = emulation::network(&emulation);
        shared.cdp.send(session, method, params);
    }
}

/// Sets up a tab, or a frame in a process of its own. See [`script::install`] for the two flags.
pub fn page(shared: &Shared, session: &str, has_documents: bool, lack_probe: bool) {
    let send = |method, params| shared.cdp.send(session, method, params);
    send("Runtime.enable", json!({}));
    enable_network(shared, session);
    gate::send_socket_rules(shared, session);
    emulation::set_up(shared, session);
    // The other tabs of an attached browser keep their own warnings.
    if shared.options.is_attached() {
        certificates::ask_about_errors(&shared.cdp, session, &shared.options);
    }
    script::install(&shared.cdp, session, has_documents, lack_probe);
    // A browser that lacks WebMCP rejects this, and its pages then have no tools.
    drop(shared.cdp.call::<IgnoredAny>(session, "WebMCP.enable", json!({})));
    send("Page.setInterceptFileChooserDialog", json!({ "enabled": true }));
    // A worker that is left out of the filter would stay paused for good.
    let filter = json!([{ "type": "iframe" }, { "type": "worker" }, { "type": "worklet" }]);
    send(
        "Target.setAutoAttach",
        json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter }),
    );
}

/// The browser keeps the latest bodies for the log, and larger ones for a HAR.
fn enable_network(shared: &Shared, session: &str) {
    let options = &shared.options;
    let keeps_bodies = options.record_har_path.is_some() && options.record_har_content != HarContent::Omit;
    let (each, sent) =
        if keeps_bodies { (MAX_BODY_BYTES, MAX_BODY_BYTES) } else { (MAX_BROWSER_BODY_BYTES, MAX_KEPT_BYTES) };
    let sizes = json!({ "maxTotalBufferSize": 10 * each, "maxResourceBufferSize": each, "maxPostDataSize": sent });
    shared.cdp.send(session, "Network.enable", sizes);
    held_sockets::add_session(shared, session);
}
