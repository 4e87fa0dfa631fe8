//! What the bytes of one connection show of its protocol, and of the request that it has open.

use std::collections::HashSet;
use std::time::Duration;

use tokio::time::Instant;

use super::tls::{self, RecordScanner};
use crate::egress::ResendRisk;

/// Few servers close an idle connection sooner than this.
const STALE_AFTER: Duration = Duration::from_secs(1);
/// Chromium gives up on an HTTP/2 connection that has been silent for twice this long after a ping.
const LONG_SILENCE: Duration = Duration::from_secs(5);
const STATUS_LINE_START: usize = "HTTP/1.1 408".len();

#[derive(Clone, Copy, PartialEq, Eq)]
enum Protocol {
    /// The browser has sent nothing yet.
    Unknown,
    Plain,
    /// HTTP/1.1 or a WebSocket, or HTTP/2 that has not shown itself yet.
    Tls {
        is_for_requests: bool,
    },
    Http2,
}

wend_core::with_defaults! {
    pub struct Traffic {
        protocol: Protocol = Protocol::Unknown,
        from_browser: RecordScanner,
        from_server: RecordScanner,
        /// When the server last sent anything but an alert.
        heard: Instant = Instant::now(),
        /// The server has sent something since the latest request.
        is_answered: bool = true,
        has_had_request: bool,
        may_have_had_preface: bool,
        /// The first bytes of the latest answer, on a plain connection.
        status_line: Vec<u8>,
        /// When bytes that may hold a write last went to the server.
        pub write_sent: Option<Instant>,
        /// The lengths of the records that may hold a write.
        write_lengths: HashSet<u16>,
        /// The browser has been given what may be a `close_notify`, since the server kept the connection open after it.
        pub browser_may_see_close: bool,
    }
}

/// Bytes that the browser has sent, and that the server has not been given yet.
#[derive(Default)]
pub struct Outgoing {
    /// The method of the request that they begin, on a plain connection.
    pub method: Option<String>,
    /// The lengths of the records among them that may begin a request.
    pub lengths: Vec<u16>,
    /// The bytes begin a request on an HTTP/1.1 connection that has been idle for so long that its server may be
    /// closing it.
    pub is_on_stale_connection: bool,
}

fn method_of(bytes: &[u8]) -> Option<String> {
    let length = bytes.iter().take_while(|byte| byte.is_ascii_alphabetic() || **byte == b'-').count();
    let (method, rest) = bytes.split_at(length);
    (length > 0 && rest.starts_with(b" /")).then(|| String::from_utf8_lossy(method).into())
}

impl Traffic {
    pub fn is_encrypted(&self) -> bool {
        matches!(self.protocol, Protocol::Tls { .. } | Protocol::Http2)
    }

    pub fn browser_sent(&mut self, bytes: &[u8]) -> Outgoing {
        if self.protocol == Protocol::Unknown {
            self.protocol = match tls::is_client_hello(bytes) {
                true => Protocol::Tls { is_for_requests: tls::offers_http2(bytes) },
                false => Protocol::Plain,
            };
        }
        let mut outgoing = Outgoing::default();
        if self.is_encrypted() {
            for record in self.from_browser.scan(bytes) {
                self.may_have_had_preface |= record.may_be_preface();
                let is_for_requests = self.protocol == Protocol::Tls { is_for_requests: true };
                if is_for_requests && self.may_have_had_preface && record.may_be_settings_ack() {
                    self.protocol = Protocol::Http2;
                }
                outgoing.lengths.extend(record.may_be_request().then_some(record.length));
            }
        } else if self.is_answered {
            outgoing.method = method_of(bytes);
        }
        if outgoing.method.is_some() || !outgoing.lengths.is_empty() {
            let is_pooled = matches!(self.protocol, Protocol::Plain | Protocol::Tls { is_for_requests: true });
            outgoing.is_on_stale_connection =
                is_pooled && self.has_had_request && self.is_answered && self.heard.elapsed() >= STALE_AFTER;
            self.is_answered = false;
            self.has_had_request = true;
            self.status_line.clear();
        }
        outgoing
    }

    /// Notes that the bytes go to the server now.
    pub fn forward(&mut self, outgoing: &Outgoing, may_be_write: bool) {
        if may_be_write {
            self.write_sent = Some(Instant::now());
            self.write_lengths.extend(&outgoing.lengths);
        } else if self.is_encrypted() || outgoing.method.is_some() {
            self.write_sent = None;
            self.write_lengths.clear();
        }
    }

    pub fn server_sent(&mut self, bytes: &[u8]) {
        let is_data = if self.is_encrypted() {
            let records = self.from_server.scan(bytes);
            records.iter().any(|record| record.is_data())
        } else {
            self.status_line.extend(bytes.iter().take(STATUS_LINE_START - self.status_line.len()));
            self.status_line.len() == STATUS_LINE_START
        };
        if is_data {
            self.heard = Instant::now();
            self.is_answered = true;
        }
    }

    /// The latest answer on a plain connection has the status 408.
    pub fn is_request_timeout(&self) -> bool {
        self.status_line.starts_with(b"HTTP/1.") && self.status_line.ends_with(b" 408")
    }

    /// The server's latest bytes may be its `close_notify`, which the browser would take as the connection's end.
    pub fn may_be_closing(&self) -> bool {
        self.from_server.ends_with_alert()
    }

    /// The browser may be waiting for an answer to begin. HTTP/2 does not show whose answer the server's bytes are.
    pub fn may_await_answer(&self) -> bool {
        self.protocol == Protocol::Http2 || !self.is_answered
    }

    /// What a copy would look like, if Chromium may resend a write now that the connection has ended.
    pub fn risk(&self) -> Option<ResendRisk> {
        match self.protocol {
            // What looked like an answer may have been a 408, or a session ticket.
            Protocol::Tls { .. } => Some(ResendRisk::Http1(self.write_lengths.clone())),
            Protocol::Http2 if self.browser_may_see_close || self.heard.elapsed() >= LONG_SILENCE => {
                Some(ResendRisk::Http2)
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(length: u16) -> Vec<u8> {
        [&[23, 3, 3], &length.to_be_bytes()[..], &vec![0; length.into()]].concat()
    }

    /// Whether `next` is kept off a connection that has been idle since the server answered `first`.
    fn is_stale(first: &[&[u8]], answer: &[u8], next: &[u8]) -> bool {
        let mut traffic = Traffic::default();
        for bytes in first {
            traffic.browser_sent(bytes);
        }
        traffic.server_sent(answer);
        traffic.heard -= STALE_AFTER;
        traffic.browser_sent(next).is_on_stale_connection
    }

    #[test]
    fn only_an_idle_http1_connection_is_stale() {
        let (get, post) = (b"GET / HTTP/1.1\r\n\r\n", b"POST / HTTP/1.1\r\n\r\n");
        assert!(is_stale(&[get], b"HTTP/1.1 204 \r\n\r\n", post));
        assert!(!is_stale(&[get], b"HTTP/1.1 101 \r\n\r\n", b"\x81\x80mask"));

        let (hello, socket_hello) = (b"\x16\x03\x01\0\x0c\x02h2\x08http/1.1", b"\x16\x03\x01\0\x09\x08http/1.1");
        let (preface, ack, long) = (&record(87), &record(26), &record(500));
        assert!(is_stale(&[hello, long], long, long));
        assert!(is_stale(&[hello, long, ack], long, long), "a body of nine bytes is no sign of HTTP/2");
        assert!(!is_stale(&[hello, preface, long, ack], long, long));
        assert!(!is_stale(&[socket_hello, long], long, long));
        assert!(!is_stale(&[hello, long], b"", long), "the body of an open request goes where its headers went");
    }
}
