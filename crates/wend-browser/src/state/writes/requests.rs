//! Writes by HTTP. The gate sees each of them leave and sees its answer, whichever page or worker has sent it.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::json;
use tokio::time::Instant;
use url::Url;
use wend_core::evidence::answer;
use wend_core::evidence::ledger::Outbound;
use wend_core::evidence::request::{Candidate, identity, is_long_poll_beside, is_same_site};
use wend_core::report::{Channel, Doubt, Fate, Ground, InputKind, Role};

use super::WriteTracker;
use crate::cdp::{BROWSER, Connection};
use crate::egress::WriteGuard;
use crate::state::{Shared, State};

/// A page that keeps more writes than this waiting has the rest taken as lost.
const MAX_OPEN: usize = 1_000;
const MAX_REMEMBERED: usize = 200;
/// A longer answer is no verdict on its write, and is not read.
const MAX_BODY_BYTES: u64 = 1 << 20;
/// The page gets an answer only once wend has read it, so this only ends the wait for a body that never ends.
const BODY_TIMEOUT: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct HttpWrites {
    /// The writes that wait for their answers, by the gate's ids. Each guard keeps Chromium from sending its write again.
    open: HashMap<String, (OpenWrite, WriteGuard)>,
    /// The latest writes, the newest first.
    recent: VecDeque<OpenWrite>,
    /// Writes that the page gave up on while it was being typed into, each with its address less the query.
    aborted: Vec<(String, u64)>,
}

#[derive(Clone)]
struct OpenWrite {
    id: u64,
    network_id: String,
    url: Url,
    is_document: bool,
    /// The write is one of the tracker's `unrefused`.
    is_counted: bool,
    /// The write may rightly be answered with the sign-in page.
    may_end_session: bool,
}

/// A request that the policy has allowed.
pub struct AllowedRequest<'a> {
    /// The gate's id for the request, and the page's own.
    pub id: &'a str,
    pub network_id: &'a str,
    pub method: &'a str,
    pub url: &'a Url,
    pub body: &'a str,
    pub page: Option<&'a Url>,
    pub resource_type: &'a str,
}

impl AllowedRequest<'_> {
    pub fn has_typed_text(&self, writes: &WriteTracker) -> bool {
        [self.body, self.url.query().unwrap_or_default()].iter().any(|text| writes.ledger.typed.stands_in(text))
    }
}

fn without_query(url: &Url) -> String {
    url[..url::Position::AfterPath].into()
}

impl State {
    /// The role of a request whose method may change something. `None` for telemetry, and for a poll that holds
    /// nothing that was typed.
    pub fn role_of_request(&self, allowed: &AllowedRequest<'_>, is_poll: bool) -> Option<Role> {
        let AllowedRequest { url, page, resource_type, .. } = *allowed;
        let has_typed_text = allowed.has_typed_text(&self.writes);
        let candidate = Candidate { url, page, is_beacon: resource_type == "Ping", has_typed_text };
        let is_upkeep = resource_type == "CSPViolationReport" || (is_poll && !has_typed_text);
        candidate.role(self.writes.ledger.intention()).filter(|_| !is_upkeep)
    }

    /// The input in progress may send a form by GET, or has been declared to write.
    pub fn may_write_by_get(&self) -> bool {
        let writes = &self.writes;
        self.activity.running && (writes.is_declared || writes.ledger.intention().kind == InputKind::Submit)
    }

    /// The role of a GET request, which is `None` for nearly all of them.
    pub fn role_of_get(&self, allowed: &AllowedRequest<'_>) -> Option<Role> {
        let AllowedRequest { url, page, resource_type, network_id, .. } = *allowed;
        let ledger = &self.writes.ledger;
        let is_own = page.is_none_or(|page| is_same_site(url, page));
        let is_first = !ledger.has_real_request(ledger.input()) && self.is_poll(network_id) != Some(true);
        let sends_form = self.activity.cause.as_ref().is_some_and(|cause| cause.input.sent_form().is_some());
        let intention = ledger.intention();
        let is_stated = || intention.commits || (intention.speaks_of_change && allowed.has_typed_text(&self.writes));
        match resource_type {
            _ if !self.may_write_by_get() || !is_first || self.activity.arrived => None,
            "Document" if self.writes.is_declared || (sends_form && url.query().is_some()) || is_stated() => {
                Some(Role::Change)
            }
            "XHR" | "Fetch" if self.writes.is_declared && is_own => Some(Role::Change),
            "XHR" | "Fetch" if is_own && is_stated() && !is_long_poll_beside(url, &intention.control) => {
                Some(Role::Aside)
            }
            _ => None,
        }
    }
}

impl WriteTracker {
    pub fn note_sent(&mut self, allowed: &AllowedRequest<'_>, role: Role, guard: WriteGuard) {
        let AllowedRequest { method, url, body, page, .. } = *allowed;
        let is_at_home = page.is_some_and(|page| page.origin() == url.origin());
        let shown = if is_at_home { &url[url::Position::BeforePath..] } else { url.as_str() };
        let id = self.ledger.send(Outbound {
            channel: Channel::Request { method: method.into(), url: shown.into() },
            role,
            has_typed_text: allowed.has_typed_text(self),
            identity: identity(method, url.as_str(), body),
        });
        let is_counted = role != Role::Aside || allowed.has_typed_text(self);
        self.unrefused += usize::from(is_counted);
        let requests = &mut self.requests;
        // A field that is saved or looked up as it is typed cancels each request for the next.
        for (_, superseded) in requests.aborted.extract_if(.., |(address, _)| *address == without_query(url)) {
            self.ledger.withdraw(superseded);
        }
        if requests.open.len() >= MAX_OPEN {
            return self.ledger.answer(id, Fate::Unknown(Doubt::Lost));
        }
        let open = OpenWrite {
            id,
            network_id: allowed.network_id.into(),
            url: url.clone(),
            is_document: allowed.resource_type == "Document",
            is_counted,
            may_end_session: role == Role::Session || self.ledger.intention().may_end_session(url.path()),
        };
        requests.recent.truncate(MAX_REMEMBERED);
        requests.recent.push_front(open.clone());
        requests.open.insert(allowed.id.into(), (open, guard));
        self.left.insert(id, Instant::now());
    }

    /// Enters a write that a mock has answered. `shown` is its address as a reply has it.
    pub fn note_mocked(&mut self, allowed: &AllowedRequest<'_>, shown: &str, role: Role, fate: Fate) {
        let AllowedRequest { method, url, body, .. } = *allowed;
        let channel = Channel::Request { method: method.into(), url: shown.into() };
        let (has_typed_text, identity) = (allowed.has_typed_text(self), identity(method, url.as_str(), body));
        self.ledger.send_to_mock(Outbound { channel, role, has_typed_text, identity }, fate);
    }

    /// The gate's request of this id is a write, whose answer the gate must see.
    pub fn awaits(&self, id: &str) -> bool {
        self.requests.open.contains_key(id)
    }

    pub fn has_open_request(&self) -> bool {
        !self.requests.open.is_empty()
    }

    /// The page's request of this id is a write, and so no request for data.
    pub fn has_request(&self, network_id: &str) -> bool {
        self.recent(network_id).is_some()
    }

    fn recent(&self, network_id: &str) -> Option<&OpenWrite> {
        self.requests.recent.iter().find(|write| write.network_id == network_id)
    }

    /// The page's request of this id has come to `url`, which has answered with `status`.
    pub fn request_reached(&mut self, network_id: &str, url: &str, status: u16) {
        let write = self.recent(network_id).zip(Url::parse(url).ok()).filter(|(write, url)| write.url != *url);
        let Some((&OpenWrite { id, may_end_session, .. }, url)) = write else { return };
        if let Some(fate) = answer::fate_after_redirect(&url, Some(status), may_end_session) {
            self.answer(id, fate);
        }
    }

    /// The latest write was turned down with a status after which many pages try again by themselves.
    pub fn may_be_retried(&self) -> bool {
        matches!(self.ledger.latest_ground(), Some(Ground::Status(401 | 419 | 429 | 503)))
    }

    /// The page has told of a request that failed. It `is_cancelled` if the page itself has given up on it.
    pub fn request_failed(&mut self, network_id: &str, is_cancelled: bool) {
        let requests = &mut self.requests;
        let open = requests.open.extract_if(|_, (open, _)| open.network_id == network_id).next();
        let Some((_, (OpenWrite { id, url, .. }, _))) = open else { return };
        if is_cancelled && self.ledger.intention().kind == InputKind::Edit {
            let address = without_query(&url);
            if requests.open.values().any(|(later, _)| later.id > id && without_query(&later.url) == address) {
                self.left.remove(&id);
                return self.ledger.withdraw(id);
            }
            requests.aborted.truncate(MAX_REMEMBERED);
            requests.aborted.push((address, id));
        }
        self.answer(id, Fate::Unknown(Doubt::Lost));
    }

    /// The page that answers a form has been cut short, and may have gone on to reject it.
    pub fn document_cut(&mut self, network_id: &str) {
        if let Some(&OpenWrite { id, .. }) = self.recent(network_id) {
            self.answer(id, Fate::Unknown(Doubt::Lost));
        }
    }
}

/// An answer that waits at the gate, or the failure to get one.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PausedResponse {
    request_id: String,
    response_status_code: Option<u16>,
    response_error_reason: Option<String>,
    #[serde(default)]
    response_headers: Vec<Header>,
}

#[derive(Deserialize)]
struct Header {
    name: String,
    value: String,
}

impl PausedResponse {
    /// False for a request that has not left yet.
    pub fn is_answer(&self) -> bool {
        self.response_status_code.is_some() || self.response_error_reason.is_some()
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.response_headers.iter().find(|header| header.name.eq_ignore_ascii_case(name)).map(|header| &*header.value)
    }

    /// Whether the body may say something of the write, and is no stream that the page reads as it comes.
    fn is_worth_reading(&self, status: u16, is_document: bool) -> bool {
        let kind = self.header("content-type").unwrap_or_default().split(';').next().unwrap_or_default().trim();
        let length = self.header("content-length").and_then(|length| length.parse::<u64>().ok());
        let is_json = kind == "application/json" || (kind.ends_with("+json") && !kind.contains("stream"));
        let is_text = kind.is_empty() || (kind.starts_with("text/") && kind != "text/event-stream");
        let is_short_text = is_text && !is_document && (length.is_some() || status >= 400);
        let has_body = !matches!(status, 204 | 205 | 300..400) && self.header("content-disposition").is_none();
        has_body && (is_json || is_short_text) && length.is_none_or(|length| (1..=MAX_BODY_BYTES).contains(&length))
    }

    /// `None` if the body was cut short.
    async fn body(&self, cdp: &Connection) -> Option<String> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Body {
            body: String,
            base64_encoded: bool,
        }
        let params = json!({ "requestId": self.request_id });
        let read = cdp.with_timeout(BODY_TIMEOUT).call(BROWSER, "Fetch.getResponseBody", params);
        let Body { body, base64_encoded } = read.await.ok()?;
        let bytes = if base64_encoded { BASE64_STANDARD.decode(body).ok()? } else { body.into_bytes() };
        let promised = self.header("content-length").filter(|_| self.header("content-encoding").is_none());
        let is_whole = promised.and_then(|length| length.parse().ok()).is_none_or(|length| bytes.len() >= length);
        is_whole.then(|| String::from_utf8_lossy(&bytes).into_owned())
    }
}

/// Notes the fate of the write that has been answered, and lets the answer go on to its page.
pub async fn follow_answer(cdp: &Connection, answered: &PausedResponse, contexts: &[Arc<Shared>]) {
    let take =
        |shared: &Arc<Shared>| shared.lock().writes.requests.open.remove(&answered.request_id).map(|(open, _)| open);
    if let Some((shared, open)) = contexts.iter().find_map(|shared| Some((shared, take(shared)?))) {
        let fate = fate_of(cdp, answered, &open, shared).await;
        shared.update(|state| match fate {
            // The browser sends the write on to the new address, where the gate sees it again.
            Fate::Accepted if matches!(answered.response_status_code, Some(307 | 308)) => {
                state.writes.left.remove(&open.id);
                state.writes.ledger.withdraw(open.id);
            }
            fate => {
                state.writes.unrefused -= usize::from(open.is_counted && matches!(fate, Fate::Rejected(_)));
                state.writes.answer(open.id, fate);
            }
        });
    }
    cdp.send(BROWSER, "Fetch.continueRequest", json!({ "requestId": answered.request_id }));
}

async fn fate_of(cdp: &Connection, answered: &PausedResponse, open: &OpenWrite, shared: &Shared) -> Fate {
    let Some(status) = answered.response_status_code else { return Fate::Unknown(Doubt::Lost) };
    let body = match answered.is_worth_reading(status, open.is_document) {
        true => answered.body(cdp).await,
        false => Some(String::new()),
    };
    if let Some(body) = body.as_ref().filter(|body| !body.is_empty()) {
        shared.lock().log.note_body(&open.network_id, body);
    }
    if body.is_none() && status < 400 {
        return Fate::Unknown(Doubt::Lost);
    }
    let location = answered.header("location").filter(|_| (300..400).contains(&status));
    let location = location.and_then(|location| open.url.join(location).ok());
    let redirected = location.and_then(|url| answer::fate_after_redirect(&url, None, open.may_end_session));
    redirected
        .unwrap_or_else(|| answer::fate(status, &shared.vault.redact(&body.unwrap_or_default()), open.may_end_session))
}
