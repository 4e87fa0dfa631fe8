//! The SOCKS5 proxy through which every connection of one context goes. It resolves the name, has the policy vet the
//! address, and dials that same address, so no redirect, worker or second DNS answer can get round it.

mod loopback;
mod relay;
mod tls;
mod traffic;

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use fast_socks5::server::Socks5ServerProtocol;
use fast_socks5::{ReplyError, Socks5Command};
use futures_util::stream::{FuturesUnordered, StreamExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::{Instant, sleep, timeout, timeout_at};
use wend_core::policy::{Facts, Site};
use wend_os::Peers;

use crate::egress::{DIAL_TIMEOUT, DialError, HEAD_START, Upstream};
use crate::gate::may_open_socket;
use crate::state::{Shared, State};

const ACCEPT_BACKOFF: Duration = Duration::from_millis(250);
/// A connection can overtake the news of the WebSocket that it is for.
const ANNOUNCEMENT_DELAY: Duration = Duration::from_secs(2);

/// Dropping the proxy stops it, with all its connections.
pub struct Proxy {
    pub port: u16,
    pub listener: Arc<TcpListener>,
    task: JoinHandle<()>,
}

impl Proxy {
    /// Serves on `listener`, or else on a port of its own.
    pub async fn start(shared: Arc<Shared>, listener: Option<Arc<TcpListener>>) -> io::Result<Self> {
        let listener = match listener {
            Some(listener) => listener,
            None => Arc::new(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?),
        };
        let port = listener.local_addr()?.port();
        let peers = peers(&shared.egress.upstream).await?;
        shared.egress.port.get_or_init(|| port);
        let kept = listener.clone();
        let task = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            loop {
                match listener.accept().await {
                    Ok((client, _)) => drop(connections.spawn(serve(client, peers, shared.clone()))),
                    // Out of file descriptors. One comes free when a connection ends, here or in another session.
                    Err(_) => tokio::select! {
                        Some(_) = connections.join_next() => {}
                        () = sleep(ACCEPT_BACKOFF) => {}
                    },
                }
                while connections.try_join_next().is_some() {}
            }
        });
        Ok(Self { port, listener: kept, task })
    }

    /// Cuts every connection, and keeps the port. A new connection is closed at once, so that none waits for whoever
    /// serves the port next.
    pub fn refusing(mut self) -> Self {
        self.task.abort();
        let listener = self.listener.clone();
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            self.task = runtime.spawn(async move {
                loop {
                    if listener.accept().await.is_err() {
                        sleep(ACCEPT_BACKOFF).await;
                    }
                }
            });
        }
        self
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Chromium gives a SOCKS proxy no password, so its connections are known by their user. Where that is slow to find,
/// it is asked only if the proxy has something that another user lacks: the operator's login to their own proxy.
async fn peers(upstream: &Upstream) -> io::Result<Option<Peers>> {
    if upstream.username.is_none() {
        return Ok(Peers::quick());
    }
    let unguarded = "this system does not say which of its users connects to a port, so any of them could use your \
                     login to --proxy-server. Install lsof, or use a proxy that needs no login";
    Peers::find().await.map(Some).ok_or_else(|| io::Error::other(unguarded))
}

async fn serve(client: TcpStream, peers: Option<Peers>, shared: Arc<Shared>) -> Option<()> {
    if let Some(peers) = peers
        && !peers.is_own_client(&client).await
    {
        tracing::debug!(target: "proxy", "closed a connection that is not this user's");
        return None;
    }
    client.set_nodelay(true).ok()?;
    let greeting = async { Socks5ServerProtocol::accept_no_auth(client).await?.read_command().await };
    let (request, command, target) = timeout(DIAL_TIMEOUT, greeting).await.ok()?.ok()?;
    let (host, port) = target.into_string_and_port();
    let site = Site::new(&host, port).filter(|_| command == Socks5Command::TCPConnect)?;
    // What no page has asked for is the browser's own call to its maker.
    let is_expected = |state: &mut State| state.expected.contains(&site).then_some(());
    if shared.guards_profile() && shared.until(Instant::now() + ANNOUNCEMENT_DELAY, is_expected).await.is_none() {
        return request.reply_error(&ReplyError::ConnectionNotAllowed).await.ok();
    }
    let bound = SocketAddr::from((Ipv4Addr::UNSPECIFIED, 0));
    if shared.lock().guards_loopback(&site) {
        return Box::pin(loopback::serve(request.reply_success(bound).await.ok()?, &site, &shared)).await;
    }
    let Some(server) = connect(&shared, &site).await else {
        return request.reply_error(&ReplyError::ConnectionNotAllowed).await.ok();
    };
    relay::relay(request.reply_success(bound).await.ok()?, server, &site, &shared).await.ok()
}

/// Dials within the time limit, and notes why if that fails.
async fn connect(shared: &Shared, site: &Site) -> Option<TcpStream> {
    let dialled = timeout(DIAL_TIMEOUT, dial(shared, site)).await;
    let dialled = dialled.unwrap_or_else(|_| Err(DialError::Failed(format!("{site} does not answer"))));
    tracing::debug!(target: "proxy", "{}", shared.vault.redact(&format!("{site} {:?}", dialled.as_ref().err())));
    shared.update(|state| state.dialled(site.clone(), dialled.as_ref().err()));
    dialled.ok().filter(|server| server.set_nodelay(true).is_ok())
}

/// Looks the name up, has the policy vet each address, and dials one of those.
async fn dial(shared: &Shared, site: &Site) -> Result<TcpStream, DialError> {
    let addresses = shared.vetted(site).await.map_err(|refused| {
        let (facts, refusal) = *refused;
        shared.lock().record(&facts, Some(&refusal));
        DialError::Refused(refusal)
    })?;
    shared.lock().record(&Facts::Connect { site: site.clone(), address: addresses.first().copied() }, None);
    if !may_open_socket(shared, site).await {
        return Err(DialError::Failed("its WebSocket was refused".into()));
    }
    let upstream = &shared.egress.upstream;
    if upstream.resolves_for(site) {
        return upstream.connect(site, None).await.map_err(DialError::Failed);
    }
    let connect = async |address: IpAddr| match upstream.serves(site) {
        true => upstream.connect(site, Some(address)).await,
        false => TcpStream::connect((address, site.port))
            .await
            .map_err(|error| format!("{site}: {}. Check that the server is running", error.kind())),
    };
    let advice = if upstream.serves(site) { ", or pass --proxy-dns if only the proxy knows it" } else { "" };
    let mut failure = format!("the name {} was not found. Check its spelling{advice}", site.host);
    let (mut addresses, mut attempts) = (addresses.into_iter(), FuturesUnordered::new());
    loop {
        attempts.extend(addresses.next().map(&connect));
        match timeout_at(Instant::now() + HEAD_START, attempts.next()).await {
            Ok(Some(Ok(stream))) => return Ok(stream),
            Ok(Some(Err(why))) => failure = why,
            Ok(None) => return Err(DialError::Failed(failure)),
            Err(_) => {}
        }
    }
}
