//! The request gate: every document and every request that can carry a write waits here for the policy, in any tab,
//! frame or worker, and at each redirect.
//!
//! The gate is enabled once, on the browser's own session. On a page's session it would miss popups, cross-site frames,
//! and shared and service workers.

mod authentication;
mod certificate_errors;
mod loopback;
mod mocks;
mod reuse;
mod sending;
mod socket_rules;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use tokio::time::Instant;
use url::Url;
use wend_core::policy::{Category, Facts, Site, address_commits, is_safe_method};

pub use self::authentication::authenticate;
pub use self::certificate_errors::judge_certificate;
pub use self::loopback::watch_loopback;
pub use self::mocks::Mocks;
pub use self::sending::may_open_socket;
use self::sending::{may_send, request_facts};
pub use self::socket_rules::{judge_socket, send_socket_rules};
use crate::Result;
use crate::cdp::{BROWSER, CdpEvent, Connection};
use crate::foreign_targets::ForeignTargets;
use crate::request::Requests;
use crate::state::{Decision, OnRefusal, PausedResponse, Shared, follow_answer, navigation_facts};

/// The gate answers for this path, on any origin, with an empty page. No server hears of it.
pub static EMPTY_PAGE: LazyLock<String> = LazyLock::new(|| format!("/wend-{:032x}", fastrand::u128(..)));

const TYPES: [&str; 7] = ["Document", "XHR", "Fetch", "Ping", "CSPViolationReport", "EventSource", "Other"];
/// A request can overtake the news of its frame, or the page's own account of it, by this much.
const EVENT_DELAY: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PausedRequest {
    request_id: String,
    /// For a shared or service worker, its target id.
    frame_id: String,
    resource_type: String,
    #[serde(default)]
    network_id: String,
    /// The gate's id for the request that was redirected to this one.
    redirected_request_id: Option<String>,
    request: Request,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    url: Url,
    method: String,
    headers: HashMap<String, String>,
    #[serde(default)]
    post_data_entries: Vec<Part>,
}

#[derive(Deserialize)]
struct Part {
    #[serde(default)]
    bytes: String,
}

/// Without a proxy that has only pages to serve, the gate must see `every_request`.
pub fn enable(cdp: &Connection, every_request: bool) -> impl Future<Output = Result<IgnoredAny>> + use<> {
    let mut patterns: Vec<_> = match every_request {
        true => vec![json!({ "urlPattern": "http*" })],
        false => TYPES.iter().map(|kind| json!({ "urlPattern": "http*", "resourceType": kind })).collect(),
    };
    patterns.push(json!({ "urlPattern": "file:*" }));
    cdp.call(BROWSER, "Fetch.enable", json!({ "patterns": patterns, "handleAuthRequests": true }))
}

/// The facts of a local file that a page loads as an image, a script or the like.
fn local_resource_facts(
    PausedRequest { request: Request { url, .. }, resource_type, .. }: &PausedRequest,
) -> Option<Facts> {
    if url.scheme() != "file" || resource_type == "Document" {
        return None;
    }
    match navigation_facts(url, true) {
        Facts::Navigate { path: Some(path), .. } => Some(Facts::LocalResource { path }),
        on_another_machine => Some(on_another_machine),
    }
}

pub fn decide(
    cdp: &Connection,
    event: &CdpEvent<'_>,
    contexts: Vec<Arc<Shared>>,
    foreign: Option<Arc<ForeignTargets>>,
) {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Id {
        request_id: String,
    }
    let Some(Id { request_id }) = event.parse() else { return };
    let cdp = cdp.clone();
    if let Some(answered) = event.parse::<PausedResponse>().filter(PausedResponse::is_answer) {
        return drop(tokio::spawn(async move { follow_answer(&cdp, &answered, &contexts).await }));
    }
    let paused = event.parse::<PausedRequest>();
    tokio::spawn(async move {
        let live: Vec<_> = contexts.iter().filter(|shared| !shared.lock().has_ended).cloned().collect();
        // A session may also end while its request waits for a decision.
        let is_live = |paused| !reuse::is_of_ended_session(paused, &contexts);
        match &paused {
            Some(paused) if paused.request.url.path() == *EMPTY_PAGE => {
                let (kind, body) =
                    (json!({ "name": "content-type", "value": "text/html" }), "<link rel=icon href=data:,>");
                let body = BASE64_STANDARD.encode(body);
                let page =
                    json!({ "requestId": request_id, "responseCode": 200, "responseHeaders": [kind], "body": body });
                cdp.send(BROWSER, "Fetch.fulfillRequest", page);
            }
            Some(paused) if is_live(paused) && mocks::intercept(&cdp, paused, &live).await => {}
            Some(paused)
                if is_live(paused) && admits(&cdp, paused, &live, foreign.as_deref()).await && is_live(paused) =>
            {
                let is_write = live.iter().any(|shared| shared.lock().writes.awaits(&request_id));
                let mut params = json!({ "requestId": request_id, "interceptResponse": is_write });
                if let Some(headers) = reuse::headers_past_cache(paused, &live) {
                    params["headers"] = headers;
                }
                cdp.send(BROWSER, "Fetch.continueRequest", params);
            }
            // Aborting leaves the page that was there, where any other reason would show an error page.
            _ => cdp.send(BROWSER, "Fetch.failRequest", json!({ "requestId": request_id, "errorReason": "Aborted" })),
        }
    });
}

async fn admits(
    cdp: &Connection,
    paused: &PausedRequest,
    contexts: &[Arc<Shared>],
    foreign: Option<&ForeignTargets>,
) -> bool {
    let Request { url, method, .. } = &paused.request;
    let local = local_resource_facts(paused);
    let is_plain_read =
        local.is_none() && paused.resource_type != "Document" && is_safe_method(method) && !address_commits(url);
    let site = Site::of(&paused.request.url);
    if let Some(shared) = contexts.iter().find(|shared| shared.guards_profile()) {
        shared.expect(url);
    }
    let is_unconcerned = |shared: &Arc<Shared>| {
        shared.vault.is_empty() && !sending::concerns_gets(shared) && !loopback::concerns(paused, shared)
    };
    if is_plain_read && foreign.is_none() && contexts.iter().all(is_unconcerned) {
        return true;
    }
    let owner = match (foreign, contexts) {
        (None, [only]) => Some(only),
        (None, _) => owner(&paused.frame_id, contexts).await,
        (Some(foreign), _) => tokio::select! {
            biased;
            owner = owner(&paused.frame_id, contexts) => owner,
            () = foreign.claim(&paused.frame_id) => return true,
        },
    };
    if let Some(shared) = owner {
        return match local {
            Some(facts) => judge(shared, facts, OnRefusal::Notify).await,
            None => {
                let is_admitted = admits_in(cdp, paused, shared).await;
                if !is_admitted {
                    shared.lock().log.note_refused(&paused.network_id);
                }
                is_admitted
            }
        };
    }
    for (shared, site) in
        contexts.iter().filter(|_| foreign.is_some()).filter_map(|shared| Some((shared, site.as_ref()?)))
    {
        if shared.refused_connection(site).await.is_some() {
            return false;
        }
    }
    // The request's frame has gone, so the request may be any session's.
    let document = (paused.resource_type == "Document").then(|| navigation_facts(&paused.request.url, true)).or(local);
    let is_allowed = contexts.iter().all(|shared| {
        let facts = document.iter().cloned().chain([request_facts(paused, shared, true)]).collect::<Vec<_>>();
        let may_change = facts.iter().any(|facts| matches!(facts, Facts::Request(request) if !request.only_reads()));
        let is_held = may_change && shared.lock().writes.first.is_holding();
        let is_permitted = facts.iter().all(|facts| shared.lock().policy.decide(facts).is_ok());
        is_permitted && !is_held && loopback::admits_orphan(paused, shared)
    });
    let announced = contexts.iter().map(async |shared| shared.announce(&request_facts(paused, shared, true)).await);
    is_allowed && futures_util::future::try_join_all(announced).await.is_ok()
}

async fn owner<'a>(frame: &str, contexts: &'a [Arc<Shared>]) -> Option<&'a Arc<Shared>> {
    let deadline = Instant::now() + EVENT_DELAY;
    let watch = |shared: &'a Arc<Shared>| {
        Box::pin(async move { shared.until(deadline, |state| state.knows(frame).then_some(shared)).await.ok_or(()) })
    };
    match contexts {
        [] => None,
        several => futures_util::future::select_ok(several.iter().map(watch)).await.ok().map(|(shared, _)| shared),
    }
}

async fn admits_in(cdp: &Connection, paused: &PausedRequest, shared: &Shared) -> bool {
    let PausedRequest { frame_id: frame, request, .. } = paused;
    let is_document = paused.resource_type == "Document";
    let is_page = is_document && shared.lock().tabs.iter().any(|tab| tab.id == *frame);
    let on_refusal = if is_page { OnRefusal::FailAction } else { OnRefusal::Notify };
    let admitted = (!is_document || judge(shared, navigation_facts(&request.url, !is_page), on_refusal).await)
        && loopback::admits(paused, shared, on_refusal).await
        && may_connect(&request.url, shared, on_refusal).await
        && (!is_page || may_visit(&request.url, shared).await)
        && may_send(paused, shared, is_page).await;
    if let Some(site) = Site::of(&request.url).filter(|_| admitted && is_document && shared.options.is_attached()) {
        socket_rules::permit_sockets(shared, &site);
    }
    if !admitted && is_page && shared.lock().tabs.iter().any(|tab| tab.id == *frame && tab.is_empty_popup()) {
        let closed = cdp.call(BROWSER, "Target.closeTarget", json!({ "targetId": frame })).await;
        let outcomes = [("popup_closed", "Closed popup"), ("popup_close_failed", "Failed to close popup")];
        shared.journal.tell_remedy(outcomes, frame, request.url.as_str(), closed);
        shared.until(Instant::now() + EVENT_DELAY, |state| (!state.knows(frame)).then_some(())).await;
    }
    admitted
}

/// What the proxy would decide, for an attached browser, which has none. The name is looked up on this machine.
async fn may_connect(url: &Url, shared: &Shared, on_refusal: OnRefusal) -> bool {
    let Some(site) = Site::of(url).filter(|_| shared.options.is_attached()) else { return true };
    let Some(facts) = shared.refused_connection(&site).await else { return true };
    judge(shared, facts, on_refusal).await
}

/// The rules that need the network: where the page's name leads, and its robots.txt.
async fn may_visit(url: &Url, shared: &Shared) -> bool {
    let Some(site) = Site::of(url) else { return true };
    let (can_ask, heeds_robots) = {
        let state = shared.lock();
        (state.decisions.can_ask, !state.policy.allows(Category::Robots, Some(&site)))
    };
    // The proxy decides this again, but cannot keep the browser waiting while a person is asked.
    if can_ask
        && site.address().is_none()
        && let Some(facts) = shared.refused_connection(&site).await
        && !judge(shared, facts, OnRefusal::FailAction).await
    {
        return false;
    }
    !heeds_robots
        || judge(
            shared,
            Facts::Robots { url: url.clone(), says: Requests(shared).robots(url).await },
            OnRefusal::FailAction,
        )
        .await
}

/// Has the policy decide, and again after a person has been asked.
async fn judge(shared: &Shared, facts: Facts, on_refusal: OnRefusal) -> bool {
    loop {
        match shared.update(|state| state.decide(&facts, on_refusal)) {
            Decision::Allow => return true,
            Decision::Deny => return false,
            Decision::Wait(answered) => {
                if answered.await.is_err() {
                    return false;
                }
            }
        }
    }
}
