//! The system's tables of TCP sockets, which say whose each one is.

use std::net::SocketAddr;
use std::process::{Command, Stdio};

use crate::endpoints::{Endpoints, canonical};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Table {
    #[cfg(target_os = "linux")]
    SockDiag,
    /// The `lsof` program, which comes with macOS.
    Lsof,
}

impl Table {
    #[cfg(target_os = "linux")]
    pub const QUICK: &[Self] = &[Self::SockDiag];
    #[cfg(not(target_os = "linux"))]
    pub const QUICK: &[Self] = &[];
    pub const SLOW: &[Self] = &[Self::Lsof];

    pub fn is_own(self, endpoints: Endpoints) -> bool {
        let user = rustix::process::geteuid().as_raw();
        match self {
            #[cfg(target_os = "linux")]
            Self::SockDiag => super::sock_diag::user_of(endpoints) == Some(user),
            Self::Lsof => lsof(user, endpoints.local.port()).is_some_and(|listing| lists(&listing, endpoints)),
        }
    }
}

/// One user's sockets on a port. `-b` keeps lsof from the calls that can block, and `-nP` from looking names up.
fn lsof(user: u32, port: u16) -> Option<String> {
    let arguments = ["-nPbw", "-Fn", "-a", &format!("-u{user}"), &format!("-iTCP:{port}")];
    let run = |program| Command::new(program).args(arguments).stdin(Stdio::null()).output().ok();
    String::from_utf8(["/usr/sbin/lsof", "/usr/bin/lsof"].into_iter().find_map(run)?.stdout).ok()
}

/// A socket's line is `nLOCAL->REMOTE`, or `nLOCAL` for a listener.
fn lists(listing: &str, endpoints: Endpoints) -> bool {
    let address = |text: &str| text.parse::<SocketAddr>().ok().map(canonical);
    listing.lines().filter_map(|line| line.strip_prefix('n')).any(|name| {
        match (name.split_once("->"), endpoints.remote) {
            (Some((local, remote)), Some(_)) => {
                address(local) == Some(endpoints.local) && address(remote) == endpoints.remote
            }
            (None, None) => address(name) == Some(endpoints.local),
            _ => false,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_server_s_own_end_is_not_taken_for_its_client_s() {
        let listing = "p7\nf3\nn127.0.0.1:80\nf4\nn127.0.0.1:80->127.0.0.1:5001\np9\nf3\nn[::1]:5002->[::1]:80\n";
        let has = |local: &str, remote: &str| {
            lists(listing, Endpoints { local: local.parse().expect("an address"), remote: remote.parse().ok() })
        };
        assert!(has("127.0.0.1:80", "") && has("[::1]:5002", "[::1]:80"));
        assert!(!has("127.0.0.1:5001", "127.0.0.1:80") && !has("127.0.0.1:5002", "127.0.0.1:80"));
        assert!(!has("[::1]:5002", ""));
    }
}
