//! The policy for the WebSockets and WebRTC of an attached browser, which has no proxy of wend's.
//!
//! The browser cannot hold a handshake while wend decides, but it can be told beforehand which addresses are offline.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use url::Url;
use wend_core::policy::{Category, Policy, Site};

use crate::cdp::Event;
use crate::state::{Shared, Stake};

const MAX_JUDGED: usize = 500;

#[derive(Default)]
pub struct SocketRules {
    /// Whether the policy permits a connection, by host and port.
    judged: BTreeMap<String, bool>,
    /// What the tabs were last told.
    sent: Vec<Value>,
}

fn rule(pattern: &str, offline: bool) -> Value {
    json!({ "urlPattern": pattern, "offline": offline, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1 })
}

/// The first rule that matches holds. A pattern cannot express a range of addresses, so every IP address is offline
/// until it has been granted or judged. A name is told from an address by ending in a letter.
fn rules(policy: &Policy, judged: &BTreeMap<String, bool>) -> Vec<Value> {
    let to = |site: &str, offline| {
        let has_port = site.rsplit_once(':').is_some_and(|(_, port)| !port.ends_with(']'));
        let (host, port) = site.rsplit_once(':').filter(|_| has_port).unwrap_or((site, "*"));
        // A pattern has no way to name its scheme's own port.
        let port = if matches!(port, "80" | "443") { String::new() } else { format!(":{port}") };
        rule(&format!("ws*://{}{port}", host.replace(':', "\\:")), offline)
    };
    let mut rules: Vec<_> = judged.iter().map(|(site, is_allowed)| to(site, !is_allowed)).collect();
    if !policy.bounds.fence {
        if policy.allows(Category::PrivateNetwork, None) {
            return Vec::new();
        }
        for site in policy.sites_allowing(Category::PrivateNetwork).iter().map(ToString::to_string) {
            rules.extend([site.as_str()].into_iter().chain(site.strip_prefix("*.")).map(|site| to(site, false)));
        }
        rules.extend(["localhost", "*.localhost"].map(|host| to(host, true)));
        rules.extend(('a'..='z').map(|letter| to(&format!("*{letter}"), false)));
    }
    // The rule with no pattern is the only one that WebRTC heeds.
    let mut webrtc = rule("", false);
    webrtc["packetLoss"] = 100.into();
    rules.extend([to("*", true), webrtc]);
    rules
}

impl Shared {
    /// Tells a new tab or frame.
    pub(crate) fn send_socket_rules(&self, session: &str) {
        if self.options.is_attached() {
            self.update_socket_rules();
            let rules = self.lock().socket_rules.sent.clone();
            self.emulate_offline(session, &rules);
        }
    }

    fn emulate_offline(&self, session: &str, rules: &[Value]) {
        let params = json!({ "matchedNetworkConditions": rules });
        // A browser that is too old for this rejects it, as the warning on attaching allows for.
        drop(self.cdp.call::<IgnoredAny>(session, "Network.emulateNetworkConditionsByRule", params));
    }

    /// Tells every tab and frame, if a grant or a judgement has changed the rules.
    fn update_socket_rules(&self) {
        let mut state = self.lock();
        let rules = rules(&state.policy, &state.socket_rules.judged);
        if rules == state.socket_rules.sent {
            return;
        }
        let mut sessions: Vec<_> =
            state.tabs.iter().flat_map(|tab| tab.frames.values()).map(|own| &own.session).collect();
        sessions.sort();
        sessions.dedup();
        for session in sessions {
            self.emulate_offline(session, &rules);
        }
        state.socket_rules.sent = rules;
    }

    /// The gate has admitted a document from this site, so the document's sockets may go there too.
    pub(crate) fn permit_sockets(&self, site: &Site) {
        let needs_rule = site.address().is_some() || site.is_loopback() || self.lock().policy.bounds.fence;
        if needs_rule {
            self.note_judged(site, true);
        } else {
            self.lock().socket_rules.judged.remove(&site.to_string());
        }
        self.update_socket_rules();
    }

    fn note_judged(&self, site: &Site, is_allowed: bool) {
        let judged = &mut self.lock().socket_rules.judged;
        if judged.len() >= MAX_JUDGED {
            judged.clear();
        }
        judged.insert(site.to_string(), is_allowed);
    }

    /// Judges a socket that a page has opened: for the reply and the trajectory, and for the page's next attempt.
    pub(crate) fn judge_socket(self: &Arc<Self>, event: &Event<'_>) {
        #[derive(Deserialize)]
        struct Created {
            url: Url,
        }
        if event.method != "Network.webSocketCreated" || !self.options.is_attached() {
            return;
        }
        let Some(site) = event.parse().and_then(|Created { url }| Site::of(&url)) else { return };
        let shared = self.clone();
        tokio::spawn(async move {
            let Some(facts) = shared.refused_connection(&site).await else { return shared.permit_sockets(&site) };
            shared.update(|state| state.rule(&facts, Stake::Nothing));
            // An address stays offline as it is, and a later grant can still lift that.
            if site.address().is_none() && !site.is_loopback() {
                shared.note_judged(&site, false);
                shared.update_socket_rules();
            }
        });
    }
}
