//! A context's way out to the network: names, the operator's own proxy, robots.txt files and the writes in flight.

mod record_counter;
mod resend;
mod resolver;
mod robots;
mod upstream;

use std::sync::OnceLock;
use std::time::Duration;

use wend_core::policy::Refusal;

pub use self::resend::{ResendRisk, WriteGuard, WritesInFlight};
pub use self::resolver::Resolver;
pub use self::robots::RobotsFiles;
pub use self::upstream::Upstream;

pub const DIAL_TIMEOUT: Duration = Duration::from_secs(15);
/// How long an address gets before the next one is tried beside it, as RFC 8305 advises.
pub const HEAD_START: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Egress {
    pub resolver: Resolver,
    pub upstream: Upstream,
    pub user_agent: String,
    /// The port of the context's proxy.
    pub port: OnceLock<u16>,
    /// The client for wend's own requests.
    pub client: OnceLock<reqwest::Client>,
    pub writes: WritesInFlight,
}

/// Why a connection was not made. SOCKS tells the browser only that it failed.
#[derive(Debug, Clone)]
pub enum DialError {
    Refused(Refusal),
    Failed(String),
}

/// Whether the browser's error code may stand for something that the proxy did, and can explain better.
pub fn is_caused_by_proxy(code: &str) -> bool {
    ["SOCKS", "MULTIPLE_CONTENT_LENGTH", "SSL_PROTOCOL_ERROR"].iter().any(|part| code.contains(part))
}
