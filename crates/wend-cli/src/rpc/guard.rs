//! Who may call a server on a port: whoever has its token, or with no token the user who started it.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use hyper::HeaderMap;
use hyper::header::{AUTHORIZATION, HOST, ORIGIN};
use hyper::http::uri::Authority;
use subtle::ConstantTimeEq;
use tokio::net::TcpStream;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use wend_agent::Error;
use wend_os::Peers;

pub const OWNER_ONLY: &str =
    "this server answers only the user who started it. To let others in, serve HTTP with a token and give it to them";
/// Other users must not be able to take the connections that the owner needs.
const MAX_STRANGERS: usize = 32;

pub struct Guard {
    auth: Auth,
    is_on_loopback: bool,
    strangers: Arc<Semaphore>,
}

enum Auth {
    Token(String),
    User(Peers),
}

/// Who is at the other end of a connection.
pub enum Client {
    Owner,
    /// Each of its requests must carry the token.
    Unproven,
    /// The connection stays open only until the client has been told why it is refused.
    Stranger {
        _place: OwnedSemaphorePermit,
    },
}

fn is_loopback(address: IpAddr) -> bool {
    address.to_canonical().is_loopback()
}

impl Guard {
    /// `advice` says how to give this server a token.
    pub async fn new(address: SocketAddr, token: Option<&str>, advice: &str) -> Result<Self, Error> {
        let needs_token = |why: &str| Error::input(format!("{why}, so it needs a token. {advice}"));
        let is_on_loopback = is_loopback(address.ip());
        let auth = match token.map(str::trim) {
            Some(token) if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) => {
                return Err(Error::input(
                    "the token must be one word of printable ASCII. Make one with: openssl rand -hex 32",
                ));
            }
            Some(token) => Auth::Token(token.into()),
            None if !is_on_loopback => return Err(needs_token(&format!("other machines can reach {address}"))),
            None => Auth::User(Peers::find().await.ok_or_else(|| {
                needs_token(&format!("this system does not say which of its users connects to {address}"))
            })?),
        };
        Ok(Self { auth, is_on_loopback, strangers: Arc::new(Semaphore::new(MAX_STRANGERS)) })
    }

    /// Returns `None` if the connection is to be closed at once.
    pub async fn identify(&self, stream: &TcpStream) -> Option<Client> {
        match self.auth {
            Auth::Token(_) => Some(Client::Unproven),
            Auth::User(peers) if peers.is_own_client(stream).await => Some(Client::Owner),
            Auth::User(_) => Some(Client::Stranger { _place: self.strangers.clone().try_acquire_owned().ok()? }),
        }
    }

    /// A web page gives itself away by its `Origin`, or by the `Host` of a name that it has pointed at this machine.
    pub fn is_foreign(&self, headers: &HeaderMap) -> bool {
        let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let Some(host) = text(HOST).and_then(|host| host.parse::<Authority>().ok()) else { return true };
        let name = host.host().trim_matches(['[', ']']);
        let is_here = name.eq_ignore_ascii_case("localhost") || name.parse().is_ok_and(is_loopback);
        let is_own = |origin: &str| origin.split_once("://").is_some_and(|(_, authority)| host == *authority);
        (self.is_on_loopback && !is_here) || !text(ORIGIN).is_none_or(is_own)
    }

    pub fn has_token(&self, headers: &HeaderMap) -> bool {
        let Auth::Token(token) = &self.auth else { return false };
        let authorization = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let bearer = authorization.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, given)| given);
        let own = headers.get("x-browser-use-rs-token").and_then(|value| value.to_str().ok());
        bearer.into_iter().chain(own).any(|given| given.trim().as_bytes().ct_eq(token.as_bytes()).into())
    }
}
