//! Accepting a certificate that no authority vouches for, from the hosts that the operator names and from no other.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;
use url::Url;
use wend_core::policy::Site;

use crate::Options;
use crate::cdp::{CdpEvent, Connection};
use crate::state::Shared;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CertificateError {
    event_id: u64,
    error_type: String,
    #[serde(rename = "requestURL")]
    url: String,
}

pub fn is_trusted(options: &Options, url: &Url) -> bool {
    Site::of(url).is_some_and(|site| options.trusted_certificates.iter().any(|pattern| pattern.matches(&site)))
}

/// A fault of the certificate at `url`, with the way to accept it.
pub fn with_advice(fault: &str, url: &str) -> String {
    match Url::parse(url).ok().as_ref().and_then(Site::of) {
        Some(site) => format!("{fault}. If the certificate is the host's own, pass --trust-certificate {site}"),
        None => fault.into(),
    }
}

/// Has the browser, or one tab of it, ask wend about each certificate that it would refuse.
pub fn ask_about_errors(cdp: &Connection, session: &str, options: &Options) {
    if !options.trusted_certificates.is_empty() {
        cdp.send(session, "Security.enable", json!({}));
        cdp.send(session, "Security.setOverrideCertificateErrors", json!({ "override": true }));
    }
}

pub fn decide(cdp: &Connection, event: &CdpEvent<'_>, contexts: &[Arc<Shared>]) {
    let Some(CertificateError { event_id, error_type, url }) = event.parse() else { return };
    let trusts = |shared: &Arc<Shared>| Url::parse(&url).is_ok_and(|url| is_trusted(&shared.options, &url));
    let is_accepted = contexts.iter().any(trusts);
    for shared in contexts.iter().filter(|_| !is_accepted) {
        shared.update(|state| state.certificate_refused(&url, &error_type));
    }
    let action = if is_accepted { "continue" } else { "cancel" };
    cdp.send(event.session, "Security.handleCertificateError", json!({ "eventId": event_id, "action": action }));
}
