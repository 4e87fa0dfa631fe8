use std::net::SocketAddr;

/// A socket, by its own address and the one that it is connected to. A listener has no `remote`.
#[derive(Debug, Clone, Copy)]
pub struct Endpoints {
    pub local: SocketAddr,
    pub remote: Option<SocketAddr>,
}

impl Endpoints {
    pub fn new(local: SocketAddr, remote: Option<SocketAddr>) -> Self {
        Self { local: canonical(local), remote: remote.map(canonical) }
    }
}

/// An IPv6 socket that speaks IPv4 shows its addresses as `::ffff:a.b.c.d`.
pub fn canonical(address: SocketAddr) -> SocketAddr {
    SocketAddr::new(address.ip().to_canonical(), address.port())
}
