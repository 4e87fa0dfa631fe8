//! Whose program is at the other end of a TCP connection on this machine. Any user can reach a loopback port.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::OnceLock;

use tokio::net::TcpStream;

use crate::endpoints::Endpoints;
use crate::system::tcp::Table;

/// Finds the user who owns a socket. A socket that cannot be found counts as another user's.
#[derive(Debug, Clone, Copy)]
pub struct Peers(Table);

impl Peers {
    /// `None` if the system has no working way to find a socket's user.
    pub async fn find() -> Option<Self> {
        static FOUND: OnceLock<Option<Peers>> = OnceLock::new();
        if let Some(found) = FOUND.get() {
            return *found;
        }
        let found = match Self::quick() {
            Some(quick) => Some(quick),
            None => tokio::task::spawn_blocking(|| Self::first_of(Table::SLOW)).await.ok().flatten(),
        };
        *FOUND.get_or_init(|| found)
    }

    /// Like `find`, but only with a lookup that is cheap enough for every connection of a browser.
    pub fn quick() -> Option<Self> {
        static FOUND: OnceLock<Option<Peers>> = OnceLock::new();
        *FOUND.get_or_init(|| Self::first_of(Table::QUICK))
    }

    /// A sandbox may forbid a table or leave it empty, so each is tried on a connection of this process to itself.
    fn first_of(tables: &[Table]) -> Option<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).ok()?;
        let server = listener.local_addr().ok()?;
        let client = std::net::TcpStream::connect(server).ok()?;
        let endpoints = Endpoints::new(client.local_addr().ok()?, Some(server));
        tables.iter().copied().find(|table| table.is_own(endpoints)).map(Self)
    }

    /// Whether a program of this user holds the other end of a connection that was accepted here.
    pub async fn is_own_client(self, stream: &TcpStream) -> bool {
        let (Ok(server), Ok(client)) = (stream.local_addr(), stream.peer_addr()) else { return false };
        // Once a connection has been reset, another may take its addresses.
        self.is_own(Endpoints::new(client, Some(server))).await && stream.peer_addr().is_ok()
    }

    /// Whether a program of this user listens on `address`.
    pub async fn is_own_listener(self, address: SocketAddr) -> bool {
        self.is_own(Endpoints::new(address, None)).await
    }

    async fn is_own(self, endpoints: Endpoints) -> bool {
        if Table::QUICK.contains(&self.0) {
            return self.0.is_own(endpoints);
        }
        tokio::task::spawn_blocking(move || self.0.is_own(endpoints)).await.unwrap_or(false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_open_socket_is_found_in_each_family_and_a_closed_one_is_nobody_s() {
        let all = [Table::QUICK, Table::SLOW].concat();
        let means: Vec<_> = all.iter().filter_map(|table| Peers::first_of(&[*table])).collect();
        assert!(!means.is_empty());
        let v4 = "127.0.0.1";
        let v6 = "[::1]";
        let mapped = "[::ffff:127.0.0.1]";
        for (peers, (bound, dialled)) in
            means.iter().flat_map(|peers| [(v4, v4), (v6, v6), (v4, mapped), (mapped, v4)].map(|pair| (peers, pair)))
        {
            // Not every machine has IPv6.
            let can_use = |host: &str| TcpListener::bind(format!("{host}:0")).is_ok();
            if !can_use(bound) || !can_use(dialled) {
                continue;
            }
            let listener = tokio::net::TcpListener::bind(format!("{bound}:0")).await.expect("a port");
            let address = listener.local_addr().expect("an address");
            let client = std::net::TcpStream::connect(format!("{dialled}:{}", address.port())).expect("a connection");
            let (accepted, _) = listener.accept().await.expect("a client");
            let case = format!("{peers:?} from {dialled} to {bound}");
            assert!(peers.is_own_client(&accepted).await && peers.is_own_listener(address).await, "{case}");
            client.shutdown(std::net::Shutdown::Write).expect("half a close");
            assert!(peers.is_own_client(&accepted).await, "{case}");
            // Linux lists a socket that its program has closed as root's.
            drop((client, listener));
            assert!(!peers.is_own_client(&accepted).await && !peers.is_own_listener(address).await, "{case}");
        }
    }
}
