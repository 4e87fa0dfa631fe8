//! The record of each request and WebSocket, from the events of the `Network` domain.

use std::collections::BTreeMap;

use serde::Deserialize;
use wend_core::text::{Quoted, clip};

use super::{Log, MAX_KEPT_BYTES, MAX_LINE_BYTES, make_room, start_of};
use crate::cdp::CdpEvent;

type Headers = BTreeMap<String, String>;

/// One request, or one leg of a redirect.
#[derive(Clone, Default)]
pub struct Exchange {
    /// The number that a caller knows it by. It is 0 until the page has told of the request, which other news of it can
    /// overtake.
    pub id: u64,
    /// The browser's id, which passes to the next leg of a redirect.
    pub network_id: String,
    pub session: String,
    /// When it was answered or failed, or else when it began, by the log's clock.
    pub time: u64,
    pub method: String,
    pub url: String,
    pub kind: String,
    pub sent_headers: Headers,
    pub has_sent_body: bool,
    pub sent_body: Option<String>,
    pub status: Option<u16>,
    pub headers: Headers,
    pub body: Option<String>,
    /// A reply has had its chance to show the start of the body.
    pub is_explained: bool,
    pub failure: Option<String>,
    pub is_mocked: bool,
    pub is_refused: bool,
    /// In the browser's seconds.
    pub began: f64,
    pub answered: Option<f64>,
    pub ended: Option<f64>,
    pub bytes: Option<f64>,
}

pub struct SocketMessage {
    /// The id of the socket's exchange.
    pub socket: u64,
    pub is_sent: bool,
    /// `None` for binary data.
    pub text: Option<String>,
    pub bytes: usize,
}

impl Exchange {
    pub fn has_failed(&self) -> bool {
        self.failure.is_some() || self.status.is_some_and(|status| status >= 400)
    }

    /// A script, style, picture or the like that has not failed.
    pub fn is_routine(&self) -> bool {
        let is_data = matches!(&*self.kind, "Document" | "XHR" | "Fetch" | "EventSource" | "WebSocket" | "Ping");
        !is_data && !self.has_failed() && !self.is_mocked
    }

    fn answer(&mut self, response: Response, when: f64) {
        // The headers as they came over the wire have the cookies too.
        if self.status != Some(response.status) {
            self.headers = kept(response.headers);
        }
        (self.status, self.answered) = (Some(response.status), Some(when));
    }
}

/// Why the browser itself has stopped a request.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct FailureCause {
    blocked_reason: Option<String>,
    cors_error_status: Option<CorsError>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CorsError {
    cors_error: String,
    failed_parameter: String,
}

impl FailureCause {
    pub fn explain(&self) -> Option<String> {
        let Some(CorsError { cors_error: code, failed_parameter }) = &self.cors_error_status else {
            let reason = self.blocked_reason.as_ref().filter(|reason| *reason != "other");
            return reason.map(|reason| format!("blocked by the browser: {reason}"));
        };
        let answer = if code.contains("Preflight") { "the answer to its preflight" } else { "its answer" };
        let value = Quoted(&clip(failed_parameter, 100)).to_string();
        let fault = match code.trim_start_matches("Preflight") {
            "MissingAllowOriginHeader" => format!("{answer} has no Access-Control-Allow-Origin header"),
            "AllowOriginMismatch" => format!("{answer} allows only the origin {value}"),
            "WildcardOriginNotAllowed" => {
                format!("{answer} allows the origin *, which a request with cookies cannot use")
            }
            "InvalidAllowCredentials" => format!("{answer} lacks Access-Control-Allow-Credentials: true"),
            "InvalidStatus" => format!("{answer} has an error status"),
            "MethodDisallowedByPreflightResponse" => format!("{answer} does not allow the method {value}"),
            "HeaderDisallowedByPreflightResponse" => format!("{answer} does not allow the header {value}"),
            _ if failed_parameter.is_empty() => code.clone(),
            _ => format!("{code} {value}"),
        };
        Some(format!("blocked by CORS: {fault}"))
    }
}

/// The fields that the log reads. Each event has only some of them.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct NetworkEvent {
    request_id: String,
    timestamp: f64,
    #[serde(rename = "type")]
    kind: String,
    url: String,
    request: Request,
    response: Response,
    redirect_response: Option<Response>,
    headers: Headers,
    status_code: u16,
    encoded_data_length: f64,
    #[serde(alias = "errorMessage")]
    error_text: String,
    canceled: bool,
    data: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Request {
    method: String,
    url: String,
    headers: Headers,
    has_post_data: bool,
    post_data: Option<String>,
}

/// An answer, or a socket's frame.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Response {
    status: u16,
    headers: Headers,
    opcode: u8,
    payload_data: String,
}

/// As many of the headers as fit the limit, each cut to a part of it.
fn kept(mut headers: Headers) -> Headers {
    let mut size = 0;
    headers.retain(|name, value| {
        if value.len() > MAX_LINE_BYTES {
            *value = start_of(value, MAX_LINE_BYTES);
        }
        size += name.len() + value.len();
        size <= MAX_KEPT_BYTES
    });
    headers
}

impl Log {
    pub fn find(&mut self, network_id: &str) -> Option<&mut Exchange> {
        self.requests.iter_mut().rfind(|own| own.network_id == network_id)
    }

    fn entry(&mut self, network_id: &str) -> &mut Exchange {
        let at = self.requests.iter().rposition(|own| own.network_id == network_id).unwrap_or_else(|| {
            make_room(&mut self.requests, Exchange::is_routine);
            self.requests.push_back(Exchange { network_id: network_id.into(), ..Exchange::default() });
            self.requests.len() - 1
        });
        &mut self.requests[at]
    }

    pub fn note_mocked(&mut self, network_id: &str) {
        self.entry(network_id).is_mocked = true;
    }

    pub fn note_refused(&mut self, network_id: &str) {
        self.entry(network_id).is_refused = true;
    }

    /// Keeps the start of an answer that wend has read anyway, and that the browser forgets with its page.
    pub fn note_body(&mut self, network_id: &str, body: &str) {
        self.entry(network_id).body = Some(start_of(body, MAX_KEPT_BYTES));
    }

    /// The browser knows only that wend's proxy failed, where wend knows why.
    pub fn note_failure(&mut self, network_id: &str, reason: &str) {
        if let Some(exchange) = self.find(network_id) {
            exchange.failure = Some(start_of(reason, MAX_LINE_BYTES));
        }
    }

    fn begin(&mut self, session: &str, event: NetworkEvent) {
        let NetworkEvent { request_id, timestamp, kind, request, redirect_response, .. } = event;
        if let Some((response, leg)) = redirect_response.zip(self.find(&request_id)) {
            leg.answer(response, timestamp);
            (leg.ended, leg.network_id) = (Some(timestamp), format!("{request_id} redirected"));
        }
        if !request.url.starts_with("http") && !request.url.starts_with("ws") && !request.url.starts_with("file:") {
            return;
        }
        self.last_id += 1;
        let (id, time) = (self.last_id, self.clock);
        let own = self.entry(&request_id);
        (own.id, own.time, own.began, own.session) = (id, time, timestamp, session.into());
        (own.method, own.url, own.kind) = (start_of(&request.method, 20), start_of(&request.url, MAX_LINE_BYTES), kind);
        own.has_sent_body = request.has_post_data;
        own.sent_body = request.post_data.map(|body| start_of(&body, MAX_KEPT_BYTES));
        if own.sent_headers.is_empty() {
            own.sent_headers = kept(request.headers);
        }
    }

    fn add_message(&mut self, network_id: &str, is_sent: bool, data: &str, is_text: bool) {
        let Some(socket) = self.find(network_id).map(|own| own.id) else { return };
        let text = is_text.then(|| start_of(data, MAX_LINE_BYTES));
        let bytes = if is_text { data.len() } else { data.trim_end_matches('=').len() * 3 / 4 };
        make_room(&mut self.messages, |_| false);
        self.messages.push_back(SocketMessage { socket, is_sent, text, bytes });
    }

    pub(super) fn network_event(&mut self, name: &str, raw: &CdpEvent<'_>) {
        // This is the most frequent event, and says nothing that the log keeps.
        let Some(event) = (name != "dataReceived").then(|| raw.parse::<NetworkEvent>()).flatten() else { return };
        let (id, time) = (event.request_id.clone(), self.clock);
        match name {
            "requestWillBeSent" => self.begin(raw.session, event),
            "webSocketCreated" => {
                let request = Request { method: "WebSocket".into(), url: event.url, ..Request::default() };
                let kind = request.method.clone();
                self.begin(raw.session, NetworkEvent { request_id: id, kind, request, ..NetworkEvent::default() });
            }
            "requestWillBeSentExtraInfo" => self.entry(&id).sent_headers = kept(event.headers),
            // This is all that is told of an answer which CORS keeps from the page.
            "responseReceivedExtraInfo" => {
                let own = self.entry(&id);
                if own.status.is_none_or(|status| status == event.status_code) {
                    (own.status, own.headers) = (Some(event.status_code), kept(event.headers));
                }
            }
            "webSocketFrameSent" | "webSocketFrameReceived" => {
                let Response { opcode, payload_data, .. } = event.response;
                self.add_message(&id, name.ends_with("Sent"), &payload_data, opcode == 1);
            }
            "eventSourceMessageReceived" => self.add_message(&id, false, &event.data, true),
            _ => {
                let Some(own) = self.find(&id) else { return };
                match name {
                    "webSocketWillSendHandshakeRequest" => {
                        (own.began, own.sent_headers) = (event.timestamp, kept(event.request.headers));
                    }
                    "responseReceived" | "webSocketHandshakeResponseReceived" => {
                        own.answer(event.response, event.timestamp);
                        own.time = time;
                    }
                    "loadingFinished" => {
                        (own.ended, own.bytes) = (Some(event.timestamp), Some(event.encoded_data_length))
                    }
                    "webSocketClosed" => own.ended = Some(event.timestamp),
                    // An answer that the page does not read to its end is no failure.
                    "loadingFailed" if event.canceled && own.answered.is_some() => own.ended = Some(event.timestamp),
                    "loadingFailed" | "webSocketFrameError" => {
                        let cause = raw.parse::<FailureCause>().and_then(|cause| cause.explain());
                        own.failure = Some(cause.unwrap_or_else(|| match event.error_text.strip_prefix("net::") {
                            _ if own.is_refused => "refused by the policy".into(),
                            _ if event.canceled => "cancelled".into(),
                            Some(code) => code.into(),
                            None => Quoted(&clip(&event.error_text, 200)).to_string(),
                        }));
                        (own.ended, own.time) = (Some(event.timestamp), time);
                    }
                    _ => {}
                }
            }
        }
    }
}
