//! From a site to a connection: look the name up, have the policy vet each address, and dial one of those.

use std::net::IpAddr;

use futures_util::stream::{FuturesUnordered, StreamExt};
use tokio::net::TcpStream;
use tokio::time::{Instant, timeout_at};
use wend_core::policy::{Facts, Site};

use crate::egress::{DialError, HEAD_START};
use crate::gate::may_open_socket;
use crate::state::Shared;

pub async fn dial(shared: &Shared, site: &Site) -> Result<TcpStream, DialError> {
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
