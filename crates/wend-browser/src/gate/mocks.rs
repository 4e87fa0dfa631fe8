//! Mocks: requests that the gate answers itself. They never leave the browser.
//!
//! Whoever writes a page's answers can run code in that page, so a mock needs what a script needs, both on the site
//! that is asked and on the page that asks.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use url::Url;
use wend_core::evidence::answer;
use wend_core::mock::{MockAnswer, MockPattern};
use wend_core::policy::{Category, Facts, Permit, Site, is_safe_method};
use wend_core::report::{Fate, Ground, Notice};

use super::{PausedRequest, Request, judge, owner};
use crate::cdp::{BROWSER, Connection};
use crate::state::{AllowedRequest, Mock, OnRefusal, Shared, navigation_facts};
use crate::{Error, Result};

const MAX_MOCKS: usize = 100;

/// A context's mocks, as a step uses them.
pub struct Mocks<'a>(pub(crate) &'a Shared);

impl Mocks<'_> {
    /// A mock for the policy to check. The gate checks it again for each other site that it comes to match.
    pub fn prepare(&self, pattern: MockPattern, answer: MockAnswer) -> Mock {
        let state = self.0.lock();
        let url = pattern.origin().unwrap_or_else(|| state.frame_url(&state.current));
        let facts = match !url.has_host() && state.policy.may_allow(Category::Script) {
            true => Facts::Browse,
            false => Facts::Script { url, near_secret: answer.has_body() && !state.secrets_given().is_empty() },
        };
        Mock { pattern, answer, facts }
    }

    pub async fn add(&self, permit: Permit<Mock>) -> Result<()> {
        let mock = permit.into_action();
        // A picture or a script may be mocked too.
        super::enable(&self.0.cdp, true).await?;
        let mocks = &mut self.0.lock().mocks.mocks;
        mocks.retain(|other| other.pattern != mock.pattern);
        if mocks.len() >= MAX_MOCKS {
            return Err(Error::Io(format!("{MAX_MOCKS} mocks are set, which is the limit. Clear one first")));
        }
        mocks.push(Arc::new(mock));
        Ok(())
    }

    /// Removes the mocks that `pattern` covers. Returns how many those were, and the patterns that are left.
    pub fn clear(&self, pattern: &MockPattern) -> (usize, Vec<MockPattern>) {
        let mocks = &mut self.0.lock().mocks.mocks;
        let cleared = mocks.extract_if(.., |mock| pattern.covers(&mock.pattern)).count();
        (cleared, mocks.iter().map(|mock| mock.pattern.clone()).collect())
    }
}

/// Answers or refuses a request that a mock matches, and says whether it was one.
pub(super) async fn intercept(cdp: &Connection, paused: &PausedRequest, contexts: &[Arc<Shared>]) -> bool {
    let find = |shared: &Arc<Shared>| shared.lock().mocks.find(&paused.request.url);
    if !contexts.iter().any(|shared| find(shared).is_some()) {
        return false;
    }
    let shared = match contexts {
        // A beacon may outlive its frame.
        [only] if !only.options.is_attached() => Some(only),
        _ => owner(&paused.frame_id, contexts).await,
    };
    let Some(shared) = shared else { return false };
    let Some(mock) = find(shared) else { return false };
    let is_preflight = paused.request.header("access-control-request-method").is_some();
    let (method, mut params) = match &mock.answer {
        _ if !is_permitted(shared, paused, &mock).await => {
            shared.lock().log.note_refused(&paused.network_id);
            ("Fetch.failRequest", json!({ "errorReason": "Aborted" }))
        }
        _ if is_preflight => ("Fetch.fulfillRequest", response(paused, 204, "")),
        answer => {
            note_answer(shared, paused, answer);
            match answer {
                MockAnswer::Response { status, body } => ("Fetch.fulfillRequest", response(paused, *status, body)),
                MockAnswer::Abort => ("Fetch.failRequest", json!({ "errorReason": "ConnectionFailed" })),
            }
        }
    };
    params["requestId"] = paused.request_id.as_str().into();
    cdp.send(BROWSER, method, params);
    true
}

/// The addresses whose pages get a request's answer.
fn receivers(shared: &Shared, paused: &PausedRequest) -> Vec<Url> {
    let page = shared.lock().initiator_url(&paused.frame_id).filter(|_| paused.resource_type != "Document");
    [paused.request.url.clone()].into_iter().chain(page).collect()
}

async fn is_permitted(shared: &Shared, paused: &PausedRequest, mock: &Mock) -> bool {
    let near_secret = mock.answer.has_body() && !shared.lock().secrets_given().is_empty();
    let is_page = paused.resource_type == "Document" && shared.lock().tabs.iter().any(|tab| tab.id == paused.frame_id);
    let is_cleared = |own: &Url| matches!(&mock.facts, Facts::Script { url, .. } if Site::of(url) == Site::of(own));
    let unchecked = receivers(shared, paused).into_iter().filter(|url| near_secret || !is_cleared(url));
    let document = (paused.resource_type == "Document").then(|| navigation_facts(&paused.request.url, !is_page));
    let all: Vec<_> = document.into_iter().chain(unchecked.map(|url| Facts::Script { url, near_secret })).collect();
    let on_refusal = if is_page { OnRefusal::FailAction } else { OnRefusal::Notify };
    for facts in all {
        if !judge(shared, facts, on_refusal).await {
            return false;
        }
    }
    true
}

/// Tells the reply, the log and the ledger of writes that the answer is not the site's.
fn note_answer(shared: &Shared, paused: &PausedRequest, answer: &MockAnswer) {
    let PausedRequest { request_id: id, network_id, frame_id, resource_type, request, .. } = paused;
    let (Request { url, method, .. }, body) = (request, request.body());
    let scripted = receivers(shared, paused).into_iter().filter(|_| answer.has_body()).map(|url| url.origin());
    shared.update(|state| {
        state.mocks.scripted.extend(scripted);
        state.log.note_mocked(network_id);
        state.writes.ledger.is_mocked = true;
        let page = state.initiator_url(frame_id);
        let is_at_home = page.as_ref().is_some_and(|page| page.origin() == url.origin());
        let shown = if is_at_home { &url[url::Position::BeforePath..] } else { url.as_str() };
        state.notify(Notice::Mocked { method: method.clone(), url: shown.into(), answer: answer.to_string() });
        let allowed = AllowedRequest { id, network_id, method, url, body: &body, page: page.as_ref(), resource_type };
        let is_write =
            !is_safe_method(method) && state.follows_input(frame_id, network_id, resource_type == "Document");
        let is_poll = state.is_poll(network_id).unwrap_or_default();
        if let Some(role) = state.role_of_request(&allowed, is_poll).filter(|_| is_write) {
            let fate = match answer {
                MockAnswer::Response { status: status @ (502 | 504), .. } => {
                    Fate::rejected(Ground::Status(*status), [])
                }
                MockAnswer::Response { status, body } => answer::fate(*status, body, true),
                MockAnswer::Abort => Fate::rejected(Ground::Answer, []),
            };
            state.writes.note_mocked(&allowed, shown, role, fate);
        }
    });
}

/// An answer that any origin may read, with the type that its body or its use suggests.
fn response(paused: &PausedRequest, status: u16, body: &str) -> Value {
    let kind = match &*paused.resource_type {
        "Script" => "text/javascript",
        "Stylesheet" => "text/css",
        _ if serde_json::from_str::<serde::de::IgnoredAny>(body).is_ok() => "application/json",
        _ if body.trim_start().starts_with("<svg") => "image/svg+xml",
        _ if body.trim_start().starts_with('<') => "text/html",
        _ if paused.request.header("accept") == Some("text/event-stream") => "text/event-stream",
        _ => "text/plain",
    };
    let (kind, asked) = (format!("{kind}; charset=utf-8"), |name| paused.request.header(name));
    let headers = [
        ("content-type", Some(&*kind)),
        ("cache-control", Some("no-store")),
        ("access-control-allow-origin", asked("origin")),
        ("access-control-allow-credentials", asked("origin").map(|_| "true")),
        ("access-control-allow-methods", asked("access-control-request-method")),
        ("access-control-allow-headers", asked("access-control-request-headers")),
        ("access-control-max-age", asked("access-control-request-method").map(|_| "0")),
    ];
    let headers: Vec<_> =
        headers.into_iter().filter_map(|(name, value)| Some(json!({ "name": name, "value": value? }))).collect();
    let body = BASE64_STANDARD.encode(body);
    json!({ "responseCode": status, "responsePhrase": "Mocked", "responseHeaders": headers, "body": body })
}

impl Request {
    fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }
}
