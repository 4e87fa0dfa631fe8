//! Copies the bytes of one connection both ways, and ends it so that Chromium does not send a write again.
//!
//! Chromium resends a request after a connection closes, but not after a protocol error. So where a connection closes
//! that may hold an unanswered write, the proxy gives the browser invalid bytes in place of the close. No other
//! connection is touched.

use std::io;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::time::{Instant, timeout};
use wend_core::policy::Site;

use super::traffic::Traffic;
use crate::egress::{DialError, WritesInFlight};
use crate::state::Shared;

/// How long a server gets to close its connection after a record that may be its `close_notify`.
const CLOSE_DELAY: Duration = Duration::from_millis(200);
const CLOSED_UNANSWERED: &str = "closed the connection without an answer";
const INVALID_HTTP: &[u8] = b"HTTP/1.1 502 \r\ncontent-length: 1\r\ncontent-length: 2\r\n\r\n";
/// These bytes are longer than any record, so they also spoil one that the browser has half of.
static INVALID_TLS: [u8; 17 << 10] = [0xff; 17 << 10];

enum Ending {
    ServerClosed,
    BrowserClosed,
    /// The browser's request has not gone to the server, and is to be sent on a new connection.
    Stale,
    /// The browser's request is to fail, for this reason.
    Abort(&'static str),
}

struct Relay<'a> {
    site: &'a Site,
    writes: &'a WritesInFlight,
    traffic: Mutex<Traffic>,
}

pub async fn relay(mut browser: TcpStream, mut server: TcpStream, site: &Site, shared: &Shared) -> io::Result<()> {
    let relay = Relay { site, writes: &shared.egress.writes, traffic: Mutex::default() };
    let (from_browser, to_browser) = browser.split();
    let (from_server, to_server) = server.split();
    let ending = tokio::select! {
        // A close that has already arrived must be seen before a request is sent after it.
        biased;
        ending = relay.download(from_server, to_browser) => ending,
        ending = relay.upload(from_browser, to_server) => ending,
    };
    drop(server);
    match ending {
        Ending::ServerClosed | Ending::BrowserClosed => relay.note_risk(),
        Ending::Stale => {}
        Ending::Abort(reason) => {
            tracing::debug!(target: "proxy", "{}", shared.vault.redact(&format!("{site} {reason}")));
            let error = DialError::Failed(format!("{site} {reason}"));
            shared.update(|state| state.dialled(site.clone(), Some(&error)));
            let is_encrypted = relay.traffic.lock().is_encrypted();
            browser.write_all(invalid_answer(is_encrypted)).await?;
        }
    }
    hang_up(browser).await
}

/// Bytes that fail the browser's request for good.
pub fn invalid_answer(is_encrypted: bool) -> &'static [u8] {
    if is_encrypted { &INVALID_TLS } else { INVALID_HTTP }
}

pub async fn hang_up(mut browser: TcpStream) -> io::Result<()> {
    browser.shutdown().await?;
    // Closing with bytes unread would reset the connection, and the browser might see that before what it was sent.
    tokio::io::copy(&mut browser, &mut tokio::io::sink()).await.map(drop)
}

impl Relay<'_> {
    fn may_hold_write(&self, traffic: &Traffic) -> bool {
        traffic.write_sent.is_some_and(|sent| self.writes.may_include(self.site, sent))
    }

    fn may_lose_write(&self, traffic: &Traffic) -> bool {
        traffic.may_await_answer() && self.may_hold_write(traffic)
    }

    fn note_risk(&self) {
        let traffic = self.traffic.lock();
        if let Some((sent, risk)) = traffic.write_sent.zip(traffic.risk()) {
            self.writes.note_risk(self.site, sent, &risk);
        }
    }

    async fn upload(&self, mut browser: ReadHalf<'_>, mut server: WriteHalf<'_>) -> Ending {
        let mut buffer = vec![0; 1 << 13];
        loop {
            let Ok(length @ 1..) = browser.read(&mut buffer).await else { return Ending::BrowserClosed };
            let outgoing = self.traffic.lock().browser_sent(&buffer[..length]);
            let may_be_write = match &outgoing.method {
                Some(method) => self.writes.may_have_method(self.site, method),
                None => self.traffic.lock().is_encrypted() && self.writes.may_include(self.site, Instant::now()),
            };
            if may_be_write {
                // If the server's close crossed the write, nothing would show whether the server had read it.
                if outgoing.is_on_stale_connection {
                    return Ending::Stale;
                }
                // This lets the proxy see each close, of this connection or another, that came before these bytes.
                tokio::task::yield_now().await;
                if !self.writes.admit(self.site, &outgoing.lengths).await {
                    return Ending::Abort(
                        "gave no usable answer, and wend kept the browser from sending a write again",
                    );
                }
            }
            self.traffic.lock().forward(&outgoing, may_be_write);
            // A server that no longer reads may still have answered. The other direction finds out.
            let _ = server.write_all(&buffer[..length]).await;
        }
    }

    async fn download(&self, mut server: ReadHalf<'_>, mut browser: WriteHalf<'_>) -> Ending {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = server.read(&mut buffer).await {
            let may_be_closing = {
                let mut traffic = self.traffic.lock();
                traffic.server_sent(&buffer[..length]);
                if traffic.is_request_timeout() && self.may_hold_write(&traffic) {
                    return Ending::Abort("answered with HTTP 408, which does not say whether it acted on the request");
                }
                traffic.may_be_closing() && self.may_lose_write(&traffic)
            };
            // The browser cannot read a record without its last byte.
            let (now, withheld) = buffer[..length].split_at(length - usize::from(may_be_closing));
            if browser.write_all(now).await.is_err() {
                return Ending::BrowserClosed;
            }
            if may_be_closing && matches!(timeout(CLOSE_DELAY, server.peek(&mut [0])).await, Ok(Ok(0) | Err(_))) {
                return Ending::Abort(CLOSED_UNANSWERED);
            }
            self.traffic.lock().browser_may_see_close = may_be_closing;
            if browser.write_all(withheld).await.is_err() {
                return Ending::BrowserClosed;
            }
        }
        if self.may_lose_write(&self.traffic.lock()) { Ending::Abort(CLOSED_UNANSWERED) } else { Ending::ServerClosed }
    }
}
