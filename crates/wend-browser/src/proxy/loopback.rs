//! The proxy's part in `--dev`. SOCKS does not say which page connects, and the gate sees no WebSocket. So once a page
//! from elsewhere may be running, a loopback port is dialled only after the browser's first bytes have been read.

use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::time::{Instant, timeout};
use url::Url;
use wend_core::policy::{Facts, Site};

use super::relay;
use crate::egress::DIAL_TIMEOUT;
use crate::state::{OnRefusal, Shared, State, loopback_site};

/// A connection can overtake the news of its request by this much.
const EVENT_DELAY: Duration = Duration::from_secs(1);
const MAX_HEAD_BYTES: usize = 1 << 16;
const TLS_HANDSHAKE: u8 = 0x16;
/// The protocols in the ClientHello of anything but a WebSocket.
const OFFERS_HTTP2: &[u8] = b"\x02h2\x08http/1.1";

#[derive(Debug, PartialEq, Eq)]
enum Opening {
    /// A request, which the gate has judged.
    Request {
        is_secure: bool,
    },
    Socket {
        is_from_loopback: bool,
    },
    SecureSocket,
    /// Such as WebRTC's, or a prefetch that the browser makes past the gate.
    Other,
}

impl Opening {
    fn of(bytes: &[u8]) -> Self {
        if bytes.first() == Some(&TLS_HANDSHAKE) {
            let is_request = bytes.windows(OFFERS_HTTP2.len()).any(|window| window == OFFERS_HTTP2);
            return if is_request { Self::Request { is_secure: true } } else { Self::SecureSocket };
        }
        let text = String::from_utf8_lossy(bytes);
        let Some((head, _)) = text.split_once("\r\n\r\n") else { return Self::Other };
        let header = |name: &str| {
            let mut fields = head.lines().skip(1).filter_map(|line| line.split_once(':'));
            fields.find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
        };
        let is_loopback = |name| {
            header(name).and_then(|value| Url::parse(value).ok()).is_some_and(|url| loopback_site(&url).is_some())
        };
        match () {
            () if !head.lines().next().is_some_and(|line| line.ends_with(" HTTP/1.1")) => Self::Other,
            () if header("upgrade").is_some() => Self::Socket { is_from_loopback: is_loopback("origin") },
            () if header("sec-purpose").is_some() && !is_loopback("referer") => Self::Other,
            () => Self::Request { is_secure: false },
        }
    }
}

/// Serves a connection that the browser believes to be open.
pub async fn serve(mut client: TcpStream, site: &Site, shared: &Shared) -> Option<()> {
    let mut bytes = vec![0; MAX_HEAD_BYTES];
    // A connection that was made on speculation sends nothing, and reaches nothing.
    let length = timeout(DIAL_TIMEOUT, client.peek(&mut bytes)).await.ok()?.ok().filter(|length| *length > 0)?;
    let (opening, is_encrypted) = (Opening::of(&bytes[..length]), bytes[0] == TLS_HANDSHAKE);
    drop(bytes);
    let has_evidence = |state: &mut State| match opening {
        Opening::Request { is_secure } => state.loopback.has_reached(site, is_secure).then_some(true),
        Opening::Socket { is_from_loopback } => Some(is_from_loopback),
        Opening::SecureSocket => state.loopback.take_secure_socket(site).then_some(true),
        Opening::Other => Some(false),
    };
    if shared.until(Instant::now() + EVENT_DELAY, has_evidence).await != Some(true) {
        shared.update(|state| state.decide(&Facts::FromElsewhere { site: site.clone() }, OnRefusal::Notify));
    } else if let Some(server) = super::connect(shared, site).await {
        return relay::relay(client, server, site, shared).await.ok();
    }
    client.write_all(relay::invalid_answer(is_encrypted)).await.ok()?;
    relay::hang_up(client).await.ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_bytes_tell_what_a_connection_is_for() {
        let get = |headers: &str| Opening::of(format!("GET / HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n").as_bytes());
        let socket = |origin: &str| get(&format!("Upgrade: websocket\r\nOrigin: {origin}\r\n"));
        assert_eq!(get(""), Opening::Request { is_secure: false });
        assert_eq!(socket("http://localhost:3000"), Opening::Socket { is_from_loopback: true });
        for origin in ["null", "https://localhost.example"] {
            assert_eq!(socket(origin), Opening::Socket { is_from_loopback: false });
        }
        assert_eq!(get("Sec-Purpose: prefetch\r\n"), Opening::Other);
        assert_eq!(Opening::of(b"GET /cut-short HTTP/1.1\r\nHost: loc"), Opening::Other);
        assert_eq!(Opening::of(b"\x16\x03\x01..\x02h2\x08http/1.1"), Opening::Request { is_secure: true });
        assert_eq!(Opening::of(b"\x16\x03\x01..\x08http/1.1"), Opening::SecureSocket);
    }
}
