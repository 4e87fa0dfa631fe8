//! The system's table of TCP sockets, which names the process of each one.

// The standard library reads neither that table nor the user of a process.
#![allow(unsafe_code)]

use std::net::{IpAddr, SocketAddr};
use std::os::windows::io::AsRawHandle;

use windows_sys::Win32::Foundation::{ERROR_INSUFFICIENT_BUFFER, NO_ERROR};
use windows_sys::Win32::NetworkManagement::IpHelper::{
    GetExtendedTcpTable, MIB_TCP_STATE_ESTAB, MIB_TCP_STATE_FIN_WAIT1, MIB_TCP_STATE_FIN_WAIT2, MIB_TCP_STATE_LISTEN,
    MIB_TCP6ROW_OWNER_PID, MIB_TCPROW_OWNER_PID, TCP_TABLE_OWNER_PID_ALL,
};
use windows_sys::Win32::Security::{EqualSid, GetTokenInformation, TOKEN_QUERY, TOKEN_USER, TokenUser};
use windows_sys::Win32::System::Threading::{OpenProcessToken, PROCESS_QUERY_LIMITED_INFORMATION};

use super::process::{check, open, own};
use crate::endpoints::{Endpoints, canonical};

const AF_INET: u32 = 2;
const AF_INET6: u32 = 23;
/// The table may grow between the call that gives its size and the one that reads it.
const TRIES: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Table;

struct Row {
    local: SocketAddr,
    remote: SocketAddr,
    state: u32,
    process: u32,
}

impl Table {
    pub const QUICK: &[Self] = &[];
    /// Each question copies the whole table.
    pub const SLOW: &[Self] = &[Self];

    pub fn is_own(self, endpoints: Endpoints) -> bool {
        let is_wanted = |row: &Row| match row.state.cast_signed() {
            _ if row.local != endpoints.local => false,
            MIB_TCP_STATE_LISTEN => endpoints.remote.is_none(),
            MIB_TCP_STATE_ESTAB | MIB_TCP_STATE_FIN_WAIT1 | MIB_TCP_STATE_FIN_WAIT2 => {
                endpoints.remote == Some(row.remote)
            }
            _ => false,
        };
        let holder = rows().into_iter().find(is_wanted).and_then(|row| User::of(row.process));
        holder.zip(User::of(std::process::id())).is_some_and(|(holder, own)| holder.is(&own))
    }
}

/// A port is in the first two bytes of its word, in the network's order.
fn address(ip: impl Into<IpAddr>, port: u32) -> SocketAddr {
    canonical(SocketAddr::new(ip.into(), u16::from_be(port as u16)))
}

fn rows() -> Vec<Row> {
    // SAFETY: each family is read as its own type of row.
    let (v4, v6) = unsafe { (table::<MIB_TCPROW_OWNER_PID>(AF_INET), table::<MIB_TCP6ROW_OWNER_PID>(AF_INET6)) };
    let v4 = v4.into_iter().map(|row| Row {
        local: address(row.dwLocalAddr.to_ne_bytes(), row.dwLocalPort),
        remote: address(row.dwRemoteAddr.to_ne_bytes(), row.dwRemotePort),
        state: row.dwState,
        process: row.dwOwningPid,
    });
    let v6 = v6.into_iter().map(|row| Row {
        local: address(row.ucLocalAddr, row.dwLocalPort),
        remote: address(row.ucRemoteAddr, row.dwRemotePort),
        state: row.dwState,
        process: row.dwOwningPid,
    });
    v4.chain(v6).collect()
}

/// The table is a count and then its rows.
///
/// # Safety
/// `R` is the family's `OWNER_PID` row, which holds only integers of up to 32 bits.
unsafe fn table<R: Copy>(family: u32) -> Vec<R> {
    let mut size: u32 = 16 << 10;
    for _ in 0..TRIES {
        let mut words = vec![0_u32; size as usize / 4 + 1];
        let into = words.as_mut_ptr().cast();
        // SAFETY: `words` has at least `size` bytes.
        match unsafe { GetExtendedTcpTable(into, &raw mut size, 0, family, TCP_TABLE_OWNER_PID_ALL, 0) } {
            NO_ERROR => {
                // SAFETY: the caller's promise, by which any bytes are a row and the words are aligned for one.
                let (_, rows, _) = unsafe { words[1..].align_to::<R>() };
                return rows.iter().take(words[0] as usize).copied().collect();
            }
            ERROR_INSUFFICIENT_BUFFER => {}
            _ => break,
        }
    }
    Vec::new()
}

/// A `TOKEN_USER`, followed by the SID that it points to. It is on the heap, so that the pointer holds.
struct User(Vec<usize>);

impl User {
    fn of(process: u32) -> Option<Self> {
        let process = open(process, PROCESS_QUERY_LIMITED_INFORMATION).ok()?;
        let mut token = std::ptr::null_mut();
        let mut user = vec![0_usize; 32];
        let mut written = 0;
        let size = size_of_val(user.as_slice()) as u32;
        let into = user.as_mut_ptr().cast();
        // SAFETY: the first call gives a new handle. The second writes at most `size` bytes.
        unsafe {
            check(OpenProcessToken(process.as_raw_handle(), TOKEN_QUERY, &raw mut token)).ok()?;
            let token = own(token).ok()?;
            check(GetTokenInformation(token.as_raw_handle(), TokenUser, into, size, &raw mut written)).ok()?;
        }
        Some(Self(user))
    }

    fn is(&self, other: &Self) -> bool {
        let [own, other] = [self, other].map(|user| user.0.as_ptr().cast::<TOKEN_USER>());
        // SAFETY: `of` has filled both, and they are borrowed for the call.
        unsafe { EqualSid((*own).User.Sid, (*other).User.Sid) != 0 }
    }
}
