//! The policy for the WebSockets and WebRTC of an attached browser, which has no proxy of wend's.
//!
//! The browser cannot hold a handshake while wend decides, but it can be told beforehand which addresses are offline.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::IgnoredAny;
use serde_json::{Value, json};
use wend_core::policy::{Category, Facts, Policy, Site};

use crate::cdp::CdpEvent;
use crate::protocol::created_socket;
use crate::state::{OnRefusal, Shared};

const MAX_JUDGED: usize = 500;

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

/// Gives the rules to a new tab or frame.
pub fn send_socket_rules(shared: &Shared, session: &str) {
    if shared.options.is_attached() {
        update_socket_rules(shared);
        let rules = shared.lock().sent_socket_rules.clone();
        emulate_offline(shared, session, &rules);
    }
}

fn emulate_offline(shared: &Shared, session: &str, rules: &[Value]) {
    let params = json!({ "matchedNetworkConditions": rules });
    // A browser that is too old for this rejects it, as the warning on attaching allows for.
    drop(shared.cdp.call::<IgnoredAny>(session, "Network.emulateNetworkConditionsByRule", params));
}

/// Gives the rules to every tab and frame, if a grant or a judgement has changed them.
fn update_socket_rules(shared: &Shared) {
    let mut state = shared.lock();
    let rules = rules(&state.policy, &state.judged_sockets);
    if rules == state.sent_socket_rules {
        return;
    }
    let mut sessions: Vec<_> = state.tabs.iter().flat_map(|tab| tab.frames.values()).map(|own| &own.session).collect();
    sessions.sort();
    sessions.dedup();
    for session in sessions {
        emulate_offline(shared, session, &rules);
    }
    state.sent_socket_rules = rules;
}

/// The gate has admitted a document from this site, so the document's sockets may go there too.
pub fn permit_sockets(shared: &Shared, site: &Site) {
    let needs_rule = site.address().is_some() || site.is_loopback() || shared.lock().policy.bounds.fence;
    if needs_rule {
        note_judged(shared, site, true);
    } else {
        shared.lock().judged_sockets.remove(&site.to_string());
    }
    update_socket_rules(shared);
}

fn note_judged(shared: &Shared, site: &Site, is_allowed: bool) {
    let judged = &mut shared.lock().judged_sockets;
    if judged.len() >= MAX_JUDGED {
        judged.clear();
    }
    judged.insert(site.to_string(), is_allowed);
}

/// Judges a socket that a page has opened: for the reply and the trajectory, and for the page's next attempt.
pub fn judge_socket(shared: &Arc<Shared>, event: &CdpEvent<'_>) {
    if event.method != "Network.webSocketCreated" || !shared.options.is_attached() {
        return;
    }
    let Some(site) = created_socket(event).as_ref().and_then(Site::of) else { return };
    {
        let mut state = shared.lock();
        if state.guards_loopback(&site) && !state.is_loopback_session(event.session) {
            // The rules hold for every tab alike, so a port that a loopback page uses is open, and is no refusal.
            if state.judged_sockets.get(&site.to_string()) != Some(&true) {
                state.decide(&Facts::FromElsewhere { site }, OnRefusal::Notify);
            }
            return;
        }
    }
    let shared = shared.clone();
    tokio::spawn(async move {
        let Some(facts) = shared.refused_connection(&site).await else { return permit_sockets(&shared, &site) };
        shared.update(|state| state.decide(&facts, OnRefusal::Notify));
        // An address stays offline as it is, and a later grant can still lift that.
        if site.address().is_none() && !site.is_loopback() {
            note_judged(&shared, &site, false);
            update_socket_rules(&shared);
        }
    });
}
