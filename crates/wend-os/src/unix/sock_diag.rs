//! Asks Linux about one TCP socket, as sock_diag(7) describes. Reading `/proc/net/tcp` instead would walk every socket
//! of the machine, and can miss one while others come and go.

use std::io::Read;
use std::net::{IpAddr, SocketAddr};

use socket2::{Socket, Type};

use crate::endpoints::Endpoints;

const AF_INET: u8 = 2;
const AF_INET6: u8 = 10;
const AF_NETLINK: i32 = 16;
const NETLINK_SOCK_DIAG: i32 = 4;
const SOCK_DIAG_BY_FAMILY: u16 = 20;
const NLM_F_REQUEST: u16 = 1;
const IPPROTO_TCP: u8 = 6;
const REQUEST_BYTES: u32 = 72;

/// `TCP_ESTABLISHED`, and the two `TCP_FIN_WAIT` states of a client that has sent all that it has.
const CONNECTED: &[u8] = &[1, 4, 5];
const LISTENING: &[u8] = &[10];

/// Offsets in the answer, which is an `nlmsghdr` and an `inet_diag_msg`.
const TYPE_AT: usize = 4;
const STATE_AT: usize = 17;
const USER_AT: usize = 80;
const INODE_AT: usize = 84;

/// In a user namespace, every user that it does not map shows as this one.
const OVERFLOW_USER: u32 = 65534;

pub fn user_of(endpoints: Endpoints) -> Option<u32> {
    let mut socket = Socket::new(AF_NETLINK.into(), Type::DGRAM.nonblocking(), Some(NETLINK_SOCK_DIAG.into())).ok()?;
    // The kernel has answered by the time that `send` returns.
    socket.send(&request(endpoints)).ok()?;
    let mut answer = [0; 1024];
    let length = socket.read(&mut answer).ok()?;
    let answer = &answer[..length];
    let number = |at: usize| Some(u32::from_ne_bytes(*answer.get(at..)?.first_chunk()?));
    let user = number(USER_AT)?;
    let inode = number(INODE_AT)?;
    // With no such connection the kernel gives the port's listener. A socket that has been closed has no inode, and
    // may show as root's.
    let states = if endpoints.remote.is_some() { CONNECTED } else { LISTENING };
    let is_found = answer[TYPE_AT..].starts_with(&SOCK_DIAG_BY_FAMILY.to_ne_bytes())
        && states.contains(&answer[STATE_AT])
        && inode != 0;
    (is_found && (user != OVERFLOW_USER || maps_every_user())).then_some(user)
}

/// An `nlmsghdr` and an `inet_diag_req_v2`.
fn request(Endpoints { local, remote }: Endpoints) -> Vec<u8> {
    let octets = |address: SocketAddr| match address.ip() {
        IpAddr::V4(address) => (u128::from(address.to_bits()) << 96).to_be_bytes(),
        IpAddr::V6(address) => address.octets(),
    };
    let sequence_and_sender = [0; 8];
    let every_state = [0xff; 4];
    let any_interface = [0; 4];
    let no_cookie = [0xff; 8];
    [
        &REQUEST_BYTES.to_ne_bytes()[..],
        &SOCK_DIAG_BY_FAMILY.to_ne_bytes(),
        &NLM_F_REQUEST.to_ne_bytes(),
        &sequence_and_sender,
        &[if local.is_ipv4() { AF_INET } else { AF_INET6 }, IPPROTO_TCP, 0, 0],
        &every_state,
        &local.port().to_be_bytes(),
        &remote.map_or(0, |remote| remote.port()).to_be_bytes(),
        &octets(local),
        &remote.map_or([0; 16], octets),
        &any_interface,
        &no_cookie,
    ]
    .concat()
}

fn maps_every_user() -> bool {
    std::fs::read_to_string("/proc/self/uid_map").is_ok_and(|map| map.split_whitespace().eq(["0", "0", "4294967295"]))
}
