//! Answering the browser's question about a certificate that it would refuse.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;
use url::Url;

use crate::cdp::{CdpEvent, Connection};
use crate::certificates::is_trusted;
use crate::state::Shared;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CertificateError {
    event_id: u64,
    error_type: String,
    #[serde(rename = "requestURL")]
    url: String,
}

pub fn judge_certificate(cdp: &Connection, event: &CdpEvent<'_>, contexts: &[Arc<Shared>]) {
    let Some(CertificateError { event_id, error_type, url }) = event.parse() else { return };
    let trusts = |shared: &Arc<Shared>| Url::parse(&url).is_ok_and(|url| is_trusted(&shared.options, &url));
    let is_accepted = contexts.iter().any(trusts);
    for shared in contexts.iter().filter(|_| !is_accepted) {
        shared.update(|state| state.certificate_refused(&url, &error_type));
    }
    let action = if is_accepted { "continue" } else { "cancel" };
    cdp.send(event.session, "Security.handleCertificateError", json!({ "eventId": event_id, "action": action }));
}
