//! Accepting a certificate that no authority vouches for, from the hosts that the operator names and from no other.

use serde_json::json;
use url::Url;
use wend_core::policy::Site;

use crate::Options;
use crate::cdp::Connection;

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
