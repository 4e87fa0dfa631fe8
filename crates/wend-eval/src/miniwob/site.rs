//! The folder of MiniWoB++, served on loopback to this user for as long as the run lasts.

use std::path::{Path, PathBuf};

use http_body_util::Full;
use hyper::body::Bytes;
use hyper::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use hyper::{Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use wend_session::error::{Error, Result};
use wend_session::folder::resolved;

const OFFLINE: &str = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:";

pub struct Site {
    pub address: std::net::SocketAddr,
    _server: JoinSet<()>,
}

impl Site {
    /// `root` must be canonical.
    pub async fn serve(root: PathBuf) -> Result<Self> {
        let failed = |error| Error::failed(format!("could not serve the tasks on loopback: {error}"));
        let listener = TcpListener::bind("127.0.0.1:0").await.map_err(failed)?;
        let (address, mut server) = (listener.local_addr().map_err(failed)?, JoinSet::new());
        let peers = wend_os::Peers::quick();
        server.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                if let Some(peers) = peers
                    && !peers.is_own_client(&stream).await
                {
                    continue;
                }
                let root = root.clone();
                let service =
                    hyper::service::service_fn(move |request| std::future::ready(answer(&root, request.uri().path())));
                tokio::spawn(
                    hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(stream), service),
                );
            }
        });
        Ok(Self { address, _server: server })
    }
}

fn answer(root: &Path, path: &str) -> hyper::http::Result<Response<Full<Bytes>>> {
    let file =
        resolved(&root.join(&*percent_encoding::percent_decode_str(path.trim_start_matches('/')).decode_utf8_lossy()));
    let kind = match file.extension().and_then(|ending| ending.to_str()) {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css",
        Some("svg") => "image/svg+xml",
        // The browser tells images and fonts by their bytes.
        _ => "application/octet-stream",
    };
    let bytes = Some(&file).filter(|file| file.starts_with(root)).and_then(|file| std::fs::read(file).ok());
    let status = if bytes.is_some() { StatusCode::OK } else { StatusCode::NOT_FOUND };
    let head = Response::builder().status(status).header(CONTENT_TYPE, kind).header(CONTENT_SECURITY_POLICY, OFFLINE);
    head.body(Full::from(bytes.unwrap_or_default()))
}
