//! A context's way out to the network: names, the operator's own proxy, robots.txt files and the writes in flight.

mod record_counter;
mod resend;
mod upstream;

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::sync::OnceCell;
use tokio::time::Instant;
use url::{Origin, Url};
use wend_core::policy::{Refusal, Robots, RobotsDecision, Site};

pub use self::resend::{ResendRisk, WriteGuard, WritesInFlight};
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
    /// The same for the hosts of `--trust-certificate`.
    pub trusting_client: OnceLock<reqwest::Client>,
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

/// Turns names into addresses.
#[derive(Debug, Clone, Default)]
pub struct Resolver {
    /// The names that the operator has given addresses, and how often each has been looked up.
    fixed: HashMap<String, (Vec<IpAddr>, Arc<AtomicUsize>)>,
    /// No other name is looked up.
    pub fixed_only: bool,
}

impl Resolver {
    /// Several addresses for one name take turns, as in round-robin DNS.
    pub fn fix(&mut self, name: String, address: IpAddr) {
        self.fixed.entry(name).or_default().0.push(address);
    }

    pub(crate) async fn resolve(&self, site: &Site) -> Vec<IpAddr> {
        let name = site.host.to_string();
        let next = |(addresses, turn): &(Vec<IpAddr>, Arc<AtomicUsize>)| {
            addresses[turn.fetch_add(1, Ordering::Relaxed) % addresses.len()]
        };
        if let Some(address) = site.address().or_else(|| self.fixed.get(&name).map(next)) {
            vec![address]
        } else if site.is_loopback() {
            vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]
        } else if self.fixed_only {
            Vec::new()
        } else {
            tokio::net::lookup_host((name, site.port)).await.into_iter().flatten().map(|found| found.ip()).collect()
        }
    }
}

/// RFC 9309 asks for a robots.txt to be kept no longer than a day.
const MAX_ROBOTS_AGE: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_ROBOTS_FILES: usize = 200;

#[derive(Default)]
pub struct RobotsFiles(HashMap<Origin, (Instant, Arc<OnceCell<Robots>>)>);

impl RobotsFiles {
    pub fn entry(&mut self, url: &Url) -> Arc<OnceCell<Robots>> {
        let is_full = self.0.len() >= MAX_ROBOTS_FILES;
        self.0.retain(|_, (since, _)| since.elapsed() < MAX_ROBOTS_AGE && !is_full);
        self.0.entry(url.origin()).or_insert_with(|| (Instant::now(), Arc::default())).1.clone()
    }

    /// What the site's file says, if it has been read already.
    pub fn known(&self, url: &Url) -> Option<RobotsDecision> {
        Some(self.0.get(&url.origin())?.1.get()?.say(url))
    }
}
