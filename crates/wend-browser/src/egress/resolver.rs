//! Looking names up.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use wend_core::policy::Site;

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
