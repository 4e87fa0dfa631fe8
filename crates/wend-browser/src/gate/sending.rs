//! The gate's part in the rules on writes and on secrets that leave: the facts of a request, and what its refusal costs.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_encode_byte;
use tokio::time::Instant;
use url::Url;
use wend_core::evidence::request::{is_foreign_collector, is_same_site, looks_like_telemetry, may_be_collector};
use wend_core::policy::{self, Facts, Outgoing, Read, Site, address_commits, is_safe_method};
use wend_core::report::{InputKind, Role};
use wend_core::secret::Message;

use super::{EVENT_DELAY, PausedRequest, Request, judge};
use crate::held_sockets;
use crate::state::{AllowedRequest, OnRefusal, Shared, State};

/// A page tells of a new WebSocket before it connects, but by another way, which may be this much slower.
const SOCKET_EVENT_DELAY: Duration = Duration::from_millis(200);

impl Request {
    pub(super) fn body(&self) -> String {
        let parts =
            self.post_data_entries.iter().flat_map(|part| BASE64_STANDARD.decode(&part.bytes).unwrap_or_default());
        // With escapes, a secret is still found in a body that has its page's own encoding.
        let mut body = String::new();
        for chunk in parts.collect::<Vec<_>>().utf8_chunks() {
            body.push_str(chunk.valid());
            body.extend(chunk.invalid().iter().copied().map(percent_encode_byte));
        }
        body
    }

    /// The names of the secrets that the request carries.
    fn secrets(&self, body: &str, shared: &Shared) -> Vec<String> {
        let headers = self.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
        shared.vault.carried_by(&Message { url: &self.url, headers, body })
    }

    fn outgoing<'a>(&'a self, body: &'a str) -> Outgoing<'a> {
        let headers = self.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        Outgoing::new(&self.method, &self.url, headers, body)
    }
}

/// A GET may be a write just now.
pub(super) fn concerns_gets(shared: &Shared) -> bool {
    let state = shared.lock();
    state.may_write_by_get() || state.is_commit_due()
}

/// A write that may go is entered in the ledger.
pub(super) async fn may_send(paused: &PausedRequest, shared: &Shared, is_page: bool) -> bool {
    let PausedRequest { frame_id: frame, network_id: id, request, .. } = paused;
    let (is_safe, is_document) = (is_safe_method(&request.method), paused.resource_type == "Document");
    let has_secret = !request.secrets("", shared).is_empty();
    if is_safe && !has_secret && !concerns_gets(shared) && !address_commits(&request.url) {
        return true;
    }
    let body = request.body();
    let outgoing = request.outgoing(&body);
    // The page's own account tells whether a clock has made the request, and in which document.
    let is_refused = {
        let worst = facts_of(paused, shared, &outgoing, &body, true);
        shared.lock().policy.decide(&Facts::Request(Box::new(worst))).is_err()
    };
    let delay = if is_refused && shared.lock().is_changing_documents(frame) { EVENT_DELAY } else { EVENT_DELAY / 10 };
    let may_be_late = (!is_safe || has_secret) && shared.lock().decisions.any_input && !id.is_empty() && !is_document;
    if is_refused || may_be_late {
        shared.until(Instant::now() + delay, |state| state.is_poll(id).map(drop)).await;
    }
    let (after_input, is_poll) = {
        let state = shared.lock();
        (state.follows_input(frame, id, is_document), state.is_poll(id).unwrap_or_default())
    };
    let facts = facts_of(paused, shared, &outgoing, &body, after_input);
    let page = facts.page.clone();
    let allowed = AllowedRequest {
        id: &paused.request_id,
        network_id: id,
        method: &request.method,
        url: &request.url,
        body: &body,
        page: page.as_ref(),
        resource_type: &paused.resource_type,
    };
    let role = match is_safe {
        true => shared.lock().role_of_get(&allowed),
        false => shared.lock().role_of_request(&allowed, is_poll),
    };
    let is_meant = !is_poll && is_meant(&shared.lock(), &facts, &outgoing, &allowed, role);
    let (is_read, is_judged) = (facts.read.is_some(), !is_safe || has_secret || facts.changes);
    let may_change = !facts.only_reads();
    let facts = Facts::Request(Box::new(facts));
    let on_refusal = if is_page || is_meant { OnRefusal::FailAction } else { OnRefusal::Notify };
    let may_go = !is_judged || judge(shared, facts.clone(), on_refusal).await;
    if let Some(tab) = shared.lock().acting_tab(frame).filter(|_| is_judged) {
        match () {
            () if may_go && !after_input && !is_safe => tab.history.note_own_request(&outgoing),
            () if may_go && is_meant && !is_read => tab.history.note_write(),
            () if !may_go && is_meant && after_input => tab.history.note_refusal(),
            () => {}
        }
    }
    let role = role.filter(|_| is_safe || (after_input && !is_read));
    let announced = if is_safe && role.is_some() { Facts::Write { url: request.url.clone() } } else { facts };
    let passes_hold = || shared.lock().passes_hold(&allowed, may_change, is_meant, role);
    if !may_go || !passes_hold() || shared.announce(&announced).await.is_err() {
        return false;
    }
    if may_change || role.is_some() {
        held_sockets::release_after_write(shared);
    }
    if let Some(role) = role {
        let guard = shared.egress.writes.protect(id, &request.method, &request.url);
        shared.update(|state| state.writes.note_sent(&allowed, role, guard));
    }
    true
}

/// Whether a request is what the step was for, so that its refusal fails the step. Otherwise the page has sent it for
/// itself.
fn is_meant(
    state: &State,
    facts: &policy::Request,
    outgoing: &Outgoing<'_>,
    allowed: &AllowedRequest<'_>,
    role: Option<Role>,
) -> bool {
    let kind = state.writes.ledger.intention().kind;
    let may_be_report = outgoing.reports_visit() || (facts.method == "POST" && may_be_collector(&facts.url));
    match role {
        _ if is_safe_method(&facts.method) => facts.changes,
        None => false,
        Some(_) if !facts.after_input => facts.method == "DELETE" || (kind != InputKind::Navigate && !may_be_report),
        Some(role) => {
            let is_asked_for =
                kind == InputKind::Submit || role == Role::Session || allowed.has_typed_text(&state.writes);
            is_asked_for || !may_be_report
        }
    }
}

pub(super) fn request_facts(paused: &PausedRequest, shared: &Shared, after_input: bool) -> Facts {
    let body = paused.request.body();
    Facts::Request(Box::new(facts_of(paused, shared, &paused.request.outgoing(&body), &body, after_input)))
}

fn facts_of(
    paused: &PausedRequest,
    shared: &Shared,
    outgoing: &Outgoing<'_>,
    body: &str,
    after_input: bool,
) -> policy::Request {
    let PausedRequest { frame_id: frame, network_id: id, resource_type, request: Request { url, method, .. }, .. } =
        paused;
    let (in_body, exposes) = (shared.vault.found_in(body), paused.request.secrets(body, shared));
    let is_document = resource_type == "Document";
    let speaks_of_change = outgoing.speaks_of_change();

    let mut state = shared.lock();
    let (page, circumstances) = (state.initiator_url(frame), state.circumstances(frame, id, is_document));
    let is_report =
        matches!(&**resource_type, "Ping" | "CSPViolationReport") || is_foreign_collector(url, page.as_ref());
    let read = state.acting_tab(frame).and_then(|tab| tab.history.read(outgoing, circumstances));
    let may_be_commit = || {
        let is_own = page.as_ref().is_some_and(|page| is_same_site(url, page));
        let is_fetch = matches!(&**resource_type, "XHR" | "Fetch") && is_own && !circumstances.is_late;
        let is_aside = looks_like_telemetry(url, page.as_ref()) || outgoing.is_upkeep();
        is_document || (is_fetch && !is_aside)
    };
    let commits_by_get = method == "GET" && (address_commits(url) || (state.is_commit_due() && may_be_commit()));

    let cause = state.activity.cause.as_ref().filter(|_| state.activity.running);
    let is_sent = |name: &String| cause.is_some_and(|cause| cause.sends_secret()) || in_body.contains(name);
    policy::Request {
        url: url.clone(),
        method: method.clone(),
        after_input,
        read: read.filter(|read| !is_report || *read == Read::GraphQl),
        changes: speaks_of_change || commits_by_get,
        operation: outgoing.operation(),
        sends: state.secrets_given().into_iter().filter(is_sent).collect(),
        exposes,
        page,
    }
}

/// The gate does not see a WebSocket, so the proxy asks here before each connection. A control that commits a change
/// may open a socket to send it, and the address of a socket may hold a secret.
pub async fn may_open_socket(shared: &Shared, site: &Site) -> bool {
    let (page, may_commit, may_leak) = {
        let state = shared.lock();
        let page = state.initiator_url(&state.current);
        let is_due = state.activity.running && state.tab().is_some_and(|tab| tab.history.may_commit_by_socket());
        let is_at_home = page.as_ref().and_then(Site::of).as_ref() == Some(site);
        let may_commit = is_due && !state.policy.may_write_from(page.as_ref());
        (page, may_commit, !is_at_home && !state.secrets_given().is_empty())
    };
    if !may_commit && !may_leak {
        return true;
    }
    let request_of = |(url, is_new): (Url, bool)| {
        let exposes = shared.vault.carried_by(&Message { url: &url, headers: Vec::new(), body: "" });
        let changes = may_commit && is_new;
        let request =
            policy::Request { page: page.clone(), changes, exposes, ..policy::Request::direct("GET", as_http(url)) };
        (changes || (may_leak && !request.exposes.is_empty())).then_some(request)
    };
    let opening = |state: &mut State| state.sockets_opening_to(site).into_iter().find_map(request_of);
    let Some(request) = shared.until(Instant::now() + SOCKET_EVENT_DELAY, opening).await else { return true };
    judge(shared, Facts::Request(Box::new(request)), OnRefusal::FailAction).await
}

/// The address of a socket's handshake, which is what the pattern of a secret can match.
fn as_http(mut socket: Url) -> Url {
    let _ = socket.set_scheme(if socket.scheme() == "wss" { "https" } else { "http" });
    socket
}
