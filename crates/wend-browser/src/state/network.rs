//! Requests: which of them an action must wait for, and which are worth a line in its reply.

use std::collections::HashMap;
use std::time::Duration;

use serde::Deserialize;
use tokio::time::Instant;
use url::Url;
use wend_core::evidence::request::is_sign_in_page;
use wend_core::policy::Site;
use wend_core::render::short_url;
use wend_core::report::Notice;

use super::activity::Hold;
use super::downloads::Pdf;
use super::request::TrackedRequest;
use super::{Phase, State, Tab};
use crate::cdp::CdpEvent;
use crate::egress::DialError;
use crate::log::FailureCause;
use crate::{Error, certificates, journal};

/// Nothing tells a long poll from a slow answer, so a request holds the reply only this long.
const REQUEST_WAIT: Duration = Duration::from_secs(5);
const LOAD_REQUEST_WAIT: Duration = Duration::from_secs(3);
/// A `no-store` body that stops growing for this long is one that the page does not read.
const UNREAD_BODY: Duration = Duration::from_millis(150);
/// A request that ends within this time was slow, and no long poll.
const SLOW_ANSWER: Duration = Duration::from_secs(15);
/// The function in `probe.js` that runs timers which no action began.
pub(super) const BACKGROUND_TIMER: &str = "wendBackground";
/// The function that runs timers which an action before the latest began.
const EARLIER_TIMER: &str = "wendEarlier";
const MAX_IN_FLIGHT: usize = 10_000;
const MAX_LONG_POLLS: usize = 100;
const MAX_LISTED: usize = 100;

/// The fields that wend reads from `Network` events.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct NetworkEvent {
    request_id: String,
    loader_id: String,
    frame_id: String,
    #[serde(rename = "type")]
    kind: String,
    request: Head,
    initiator: Initiator,
    response: Option<Response>,
    redirect_response: Option<Response>,
    error_text: String,
    canceled: bool,
    #[serde(skip)]
    cause: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Head {
    method: String,
    url: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Initiator {
    stack: Stack,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Stack {
    call_frames: Vec<CallFrame>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CallFrame {
    function_name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Response {
    status: u16,
    mime_type: String,
    headers: HashMap<String, String>,
}

pub struct PendingRequest {
    pub method: String,
    pub url: String,
    pub kind: String,
    pub age: Duration,
}

impl Tab {
    pub fn pending_requests(&self) -> Vec<PendingRequest> {
        let mut requests: Vec<_> = self.requests.values().filter(|request| request.url.starts_with("http")).collect();
        requests.sort_by_key(|request| request.started);
        let pending = |TrackedRequest { method, url, kind, started, .. }: &TrackedRequest| PendingRequest {
            method: method.clone(),
            url: url.clone(),
            kind: kind.clone(),
            age: started.elapsed(),
        };
        requests.into_iter().take(MAX_LISTED).map(pending).collect()
    }

    pub(super) fn is_fetching(&self, frame: &str) -> bool {
        self.requests
            .values()
            .any(|request| request.kind == "Document" && request.frame == frame && request.status.is_none())
    }

    /// Some request is open that can be expected to end.
    pub fn is_busy(&self) -> bool {
        self.requests.values().any(|request| !request.is_poll && !request.is_slow && request.open_ended.is_none())
    }

    /// The end of a body that the page reads whole is sure to be announced.
    pub(super) fn body_is_read(&mut self, url: &str) {
        self.requests.values_mut().filter(|request| request.url == url).for_each(|request| request.open_ended = None);
    }

    /// Lets the requests of the action wait anew.
    pub(super) fn restart_requests(&mut self, began: Instant) {
        let own = self.requests.values_mut().filter(|request| request.started >= began);
        own.for_each(|request| request.started = Instant::now());
    }

    /// The requests of a document that has been replaced are never heard of again.
    pub(super) fn forget_requests(&mut self, frame: &str) {
        self.requests.retain(|_, request| request.frame != frame && self.frames.contains_key(&request.frame));
    }
}

impl State {
    pub(super) fn network_event(&mut self, at: usize, name: &str, event: &CdpEvent<'_>) {
        let handle: fn(&mut Self, usize, NetworkEvent) = match name {
            "requestWillBeSent" => Self::request_began,
            "responseReceived" => Self::response_came,
            "dataReceived" => Self::data_came,
            "loadingFinished" | "loadingFailed" => Self::request_ended,
            _ if name.starts_with("webSocket") => return self.socket_event(at, name, event),
            _ => return,
        };
        self.last_traffic = Some(Instant::now());
        let cause = (name == "loadingFailed").then(|| event.parse::<FailureCause>()?.explain()).flatten();
        if let Some(event) = event.parse() {
            handle(self, at, NetworkEvent { cause, ..event });
        }
    }

    /// Tells of each request that has been open for too long, once. Gives the time to look again.
    pub fn report_slow_requests(&mut self) -> Instant {
        let (now, limit) = (Instant::now(), self.options.network_request_timeout_ms.0);
        let mut next = now + limit;
        for tab in &mut self.tabs {
            for request in
                tab.requests.values_mut().filter(|request| !request.is_slow && request.url.starts_with("http"))
            {
                request.is_slow = request.started + limit <= now;
                if request.is_slow {
                    let (TrackedRequest { method, url, .. }, seconds) = (&*request, limit.as_secs_f64());
                    let message = format!("{method} {url} is still open after {seconds} s");
                    let event = journal::Event::new("network_timeout", message);
                    self.journal.tell(event.of(&tab.id).at(url).detail("timeout_seconds", seconds));
                } else {
                    next = next.min(request.started + limit);
                }
            }
        }
        next
    }

    fn request_began(&mut self, at: usize, event: NetworkEvent) {
        let redirected = self.tabs[at].requests.remove(&event.request_id);
        if let (Some(request), Some(response)) = (&redirected, &event.redirect_response) {
            self.answered(at, request, response.status);
        }
        // The script of a worker has no loader, and its end is told to the worker alone.
        if event.loader_id.is_empty()
            || event.request.url.starts_with("data:")
            || self.tabs[at].requests.len() > MAX_IN_FLIGHT
        {
            return;
        }
        let Head { method, url } = event.request;
        let (kind, frame, started) = (event.kind, event.frame_id, Instant::now());
        let is_under = |timer: &str| event.initiator.stack.call_frames.iter().any(|frame| frame.function_name == timer);
        let by_clock = is_under(BACKGROUND_TIMER);
        let (input, is_late) = (self.writes.ledger.input(), by_clock || is_under(EARLIER_TIMER));
        let mut request = TrackedRequest { method, url, kind, frame, input, started, is_late, ..Default::default() };
        let repeats = self.activity.answered.get(&request.signature()).is_some_and(|&times| times >= 3);
        request.is_for_data = match &redirected {
            Some(first) => first.is_for_data,
            None => self.is_for_data(at, &request, by_clock),
        };
        if redirected.is_some() && Url::parse(&request.url).is_ok_and(|url| is_sign_in_page(&url)) {
            self.load_ended(at, &event.request_id, &request, Err("the site asks to sign in"));
            request.is_for_data = false;
        }
        request.is_poll = redirected.map_or(by_clock || repeats, |first| first.is_poll);
        if request.kind == "Document" {
            self.tabs[at].enter(&request.frame, Phase::Fetching);
        }
        if !request.is_poll {
            self.activity.sent = true;
            self.activity.progress += u64::from(request.matters());
        }
        self.tabs[at].requests.insert(event.request_id, request);
    }

    fn response_came(&mut self, at: usize, event: NetworkEvent) {
        let tab = &mut self.tabs[at];
        let (Some(mut request), Some(response)) = (tab.requests.remove(&event.request_id), event.response) else {
            return;
        };
        if request.kind == "Document" && request.frame == tab.id {
            tab.next_status = Some(response.status);
            let disposition =
                response.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("content-disposition"));
            let disposition = disposition.map_or("", |(_, value)| value);
            self.pdfs.coming = Pdf::of(&request.url, &response.mime_type, disposition);
        }
        // Chromium reads a `no-store` body only as the page does, which it may never do.
        let is_no_store = |(name, value): (&String, &String)| {
            name.eq_ignore_ascii_case("cache-control") && value.contains("no-store")
        };
        request.open_ended = (request.kind == "Fetch" && response.headers.iter().any(is_no_store)).then(Instant::now);
        request.status = Some(response.status);
        self.writes.request_reached(&event.request_id, &request.url, response.status);
        self.answered(at, &request, response.status);
        let is_stream = ["event-stream", "ndjson", "stream+json", "x-mixed-replace"]
            .iter()
            .any(|kind| response.mime_type.ends_with(kind));
        self.load_ended(at, &event.request_id, &request, Ok(response.status));
        request.is_poll |= response.mime_type == "text/event-stream";
        request.is_for_data &= !is_stream;
        self.tabs[at].requests.insert(event.request_id, request);
    }

    fn data_came(&mut self, at: usize, event: NetworkEvent) {
        if let Some(grew) = self.tabs[at].requests.get_mut(&event.request_id).and_then(|own| own.open_ended.as_mut()) {
            *grew = Instant::now();
        }
    }

    fn answered(&mut self, at: usize, request: &TrackedRequest, status: u16) {
        let (method, url) = (request.method.clone(), self.relative(at, &request.url));
        let is_page = request.kind == "Document" && request.frame == self.tabs[at].id;
        if status >= 400 && matches!(request.kind.as_str(), "XHR" | "Fetch") && !request.is_poll {
            self.activity.failed_status = Some(status);
        }
        // The gate has told of it.
        if self.mocks.answers(&request.url) {
            return;
        }
        if request.is_write() && !request.is_poll {
            self.notify(Notice::Sent { method, url, status, answer: String::new() });
        } else if status >= 400 && request.matters() && !request.is_poll && !is_page {
            self.notify(Notice::Failed { method, url, reason: status.to_string(), answer: String::new() });
        }
    }

    fn request_ended(&mut self, at: usize, event: NetworkEvent) {
        if !event.error_text.is_empty() {
            self.writes.request_failed(&event.request_id, event.canceled);
        }
        if !event.error_text.is_empty() && !event.canceled {
            self.document_failed(at, &event.request_id);
        }
        let Some(request) = self.tabs[at].requests.remove(&event.request_id) else { return };
        let signature = request.signature();
        if request.started.elapsed() < SLOW_ANSWER && !event.canceled {
            self.long_polls.retain(|long_polls| *long_polls != signature);
        }
        if request.matters() && self.activity.answered.len() < MAX_IN_FLIGHT {
            // A long poll that was waiting when the action began is asked again at once.
            let was_waiting = request.started + Duration::from_secs(1) < self.activity.began.0;
            *self.activity.answered.entry(signature).or_default() += if was_waiting { 3 } else { 1 };
            self.activity.progress += u64::from(!request.is_poll);
        }
        if !event.error_text.is_empty() {
            self.request_failed(at, request, &event);
        }
    }

    fn request_failed(&mut self, at: usize, request: TrackedRequest, event: &NetworkEvent) {
        let tab = &mut self.tabs[at];
        let is_page = request.kind == "Document" && request.frame == tab.id;
        if event.canceled {
            // A download, an empty answer or a refusal: the old document stays.
            let was_awaited = tab.frames.get(&request.frame).is_some_and(|frame| frame.phase == Phase::Fetching);
            if request.kind == "Document" && was_awaited && !tab.is_fetching(&request.frame) {
                tab.enter(&request.frame, Phase::Ready);
                if tab.next_status.take() == Some(200) {
                    self.activity.download.announce();
                }
            }
            return;
        }
        let error = self.load_error(&request.url, event.cause.as_ref().unwrap_or(&event.error_text));
        let reason = if let Error::Navigation { reason, .. } = &error { reason.clone() } else { error.to_string() };
        self.load_ended(at, &event.request_id, &request, Err(&reason));
        let url = self.relative(at, &request.url);
        self.log.note_failure(&event.request_id, &reason);
        if is_page {
            let event = match &error {
                Error::Refused(refusal) => journal::Event::blocked(&request.url, refusal),
                error => journal::Event::new("navigation_failed", error.to_string())
                    .at(&request.url)
                    .failing(&event.error_text),
            };
            self.journal.tell(event.of(&self.tabs[at].id));
        }
        match error {
            error if is_page => self.fail(error),
            Error::Navigation { reason, .. }
                if request.matters() && !request.is_poll && !self.mocks.answers(&request.url) =>
            {
                self.notify(Notice::Failed { method: request.method, url, reason, answer: String::new() });
            }
            _ => {}
        }
    }

    /// Why `url` did not load, with what the proxy knows in place of the browser's word that the proxy failed.
    pub fn load_error(&self, url: &str, code: &str) -> Error {
        let site =
            Url::parse(url).ok().and_then(|url| Site::of(&url)).filter(|_| crate::egress::is_caused_by_proxy(code));
        match site.and_then(|site| self.dial_errors.get(&site)) {
            Some(DialError::Refused(refusal)) => Error::Refused(refusal.clone()),
            Some(DialError::Failed(reason)) => Error::Navigation { url: url.into(), reason: reason.clone() },
            None if code.contains("ERR_CERT_") => {
                let reason = certificates::with_advice(code.trim_start_matches("net::"), url);
                Error::Navigation { url: url.into(), reason }
            }
            None => Error::Navigation { url: url.into(), reason: code.trim_start_matches("net::").into() },
        }
    }

    /// wend has refused the certificate at `url`. The browser will say only that the request was cancelled.
    pub fn certificate_refused(&mut self, url: &str, code: &str) {
        let own = self.tabs.iter().find_map(|tab| {
            let request = tab.requests.values().find(|request| url.split('#').next() == Some(&request.url))?;
            Some(request.kind == "Document" && request.frame == tab.id)
        });
        let error = self.load_error(url, code);
        match own {
            Some(true) => self.fail(error),
            Some(false) => self.notify(Notice::Remark(error.to_string())),
            None => {}
        }
    }

    /// The URL without its origin, where that is the page's.
    fn relative(&self, at: usize, url: &str) -> String {
        let origin = Url::parse(&self.tabs[at].main().url).ok().map(|page| page.origin().ascii_serialization());
        origin.and_then(|origin| url.strip_prefix(&origin)).filter(|path| path.starts_with('/')).unwrap_or(url).into()
    }

    fn awaited<'a>(&'a self, tab: &'a Tab) -> impl Iterator<Item = &'a TrackedRequest> {
        tab.requests.values().filter(|request| {
            let is_work = request.matters() && !request.is_poll;
            is_work && request.started >= self.activity.began.0 && tab.frames.contains_key(&request.frame)
        })
    }

    pub(super) fn request_holds(&self, tab: &Tab, timeout: Duration) -> Vec<Hold> {
        let is_loading = tab.main().document.as_ref().is_none_or(|document| document.created >= self.activity.began.0);
        let hold = |request: &TrackedRequest| {
            if let Some(grew) = request.open_ended {
                return Hold { until: (grew + UNREAD_BODY).min(request.started + REQUEST_WAIT), name: None };
            }
            let limit = match () {
                () if self.long_polls.contains(&request.signature()) => Duration::ZERO,
                () if is_loading => LOAD_REQUEST_WAIT,
                () if request.is_write() => timeout.max(REQUEST_WAIT),
                () => REQUEST_WAIT,
            };
            Hold {
                until: request.started + limit,
                name: Some(format!("{} {}", request.method, short_url(&request.url))),
            }
        };
        self.awaited(tab).map(hold).collect()
    }

    /// Whether a clock began the request, once a page has told of it.
    pub fn is_poll(&self, request: &str) -> Option<bool> {
        self.tabs.iter().find_map(|tab| tab.requests.get(request)).map(|request| request.is_poll)
    }

    /// The latest action has asked for data that has not come yet, and may go on to write once it has.
    pub fn has_slow_data_request(&self, tab: &Tab) -> bool {
        self.awaited(tab).any(|request| request.is_for_data && request.is_under_way() && !request.is_write())
    }

    /// Remembers the reads that the action gave up on, so that later actions do not wait for the same addresses.
    pub fn note_long_polls(&mut self) {
        let Some(tab) = self.tab() else { return };
        let overdue = self.awaited(tab).filter(|request| !request.is_write() && request.open_ended.is_none());
        for signature in overdue.map(TrackedRequest::signature).collect::<Vec<_>>() {
            if !self.long_polls.contains(&signature) {
                self.long_polls.push_front(signature);
            }
        }
        self.long_polls.truncate(MAX_LONG_POLLS);
    }
}
