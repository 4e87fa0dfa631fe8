//! What the HTTP servers share: the address, the refusals, and the limits on a request.

use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue, WWW_AUTHENTICATE};
use hyper::{Method, Request, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use wend_agent::Error;

use super::guard::{Client, Guard, OWNER_ONLY};
use super::{MAX_CONNECTIONS, MAX_MESSAGE_BYTES, WriteTimeout};

const MAX_HEADER_BYTES: usize = 64 << 10;
/// The time allowed for a request's head, and again for its body.
const TIMEOUT: Duration = Duration::from_secs(60);
/// An error in accepting, such as a lack of descriptors, would come again at once.
const ACCEPT_BACKOFF: Duration = Duration::from_millis(100);

pub type Response = hyper::Response<BoxBody<Bytes, Infallible>>;

/// A port alone is on loopback.
pub fn address(text: &str) -> Result<SocketAddr, String> {
    let port = text.strip_prefix("localhost").unwrap_or(text).trim_start_matches(':').parse::<u16>();
    let address = port.map(|port| (Ipv4Addr::LOCALHOST, port).into()).or_else(|_| text.parse());
    address.map_err(|_| "write it as a port, or like 127.0.0.1:8765".into())
}

/// Returns the listener and the address that it got.
pub async fn listen(address: SocketAddr) -> Result<(TcpListener, SocketAddr), Error> {
    let bound = TcpListener::bind(address).await.and_then(|listener| Ok((listener.local_addr()?, listener)));
    let (address, listener) =
        bound.map_err(|error| Error::failed(format!("could not listen on {address}: {error}. Choose another port")))?;
    Ok((listener, address))
}

/// Serves each connection until the future is dropped. Beyond the limit, new ones wait their turn.
pub async fn accept<F: Future<Output = ()> + Send + 'static>(listener: TcpListener, serve: impl Fn(TcpStream) -> F) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                Ok((stream, _)) => {
                    let _ = stream.set_nodelay(true);
                    connections.spawn(serve(stream));
                }
                Err(_) => tokio::time::sleep(ACCEPT_BACKOFF).await,
            },
            Some(_) = connections.join_next() => {}
        }
    }
}

/// The error is the whole response, as for a refusal or `/healthz`.
async fn pass(guard: &Guard, client: &Client, request: Request<Incoming>) -> Result<Request<Bytes>, Response> {
    if guard.is_foreign(request.headers()) {
        return Err(failure(StatusCode::FORBIDDEN, "forbidden", "the Origin or Host is not this server's"));
    }
    if request.method() == Method::GET && request.uri().path() == "/healthz" {
        return Err(reply(StatusCode::OK, &json!({ "ok": true })));
    }
    match client {
        Client::Owner => {}
        Client::Unproven if guard.has_token(request.headers()) => {}
        Client::Unproven => {
            let mut refusal = failure(StatusCode::UNAUTHORIZED, "unauthorized", "send Authorization: Bearer TOKEN");
            refusal.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
            return Err(refusal);
        }
        Client::Stranger { .. } => return Err(failure(StatusCode::FORBIDDEN, "forbidden", OWNER_ONLY)),
    }
    let too_large = || reply(StatusCode::PAYLOAD_TOO_LARGE, &super::too_large());
    let (head, body) = request.into_parts();
    if body.size_hint().lower() > MAX_MESSAGE_BYTES as u64 {
        return Err(too_large());
    }
    let body = match tokio::time::timeout(TIMEOUT, Limited::new(body, MAX_MESSAGE_BYTES).collect()).await {
        Ok(Ok(body)) => body.to_bytes(),
        Ok(Err(error)) if error.is::<LengthLimitError>() => return Err(too_large()),
        _ => return Err(failure(StatusCode::BAD_REQUEST, "incomplete_body", "the body did not arrive whole")),
    };
    match str::from_utf8(&body) {
        Ok(_) => Ok(Request::from_parts(head, body)),
        Err(error) => Err(failure(StatusCode::BAD_REQUEST, "invalid_utf8", &error.to_string())),
    }
}

/// A client that disconnects stops the future of its request.
pub async fn serve<F, H>(listener: TcpListener, guard: Guard, handle: H)
where
    F: Future<Output = Response> + Send + 'static,
    H: Fn(Request<Bytes>) -> F + Send + Sync + 'static,
{
    let shared = Arc::new((guard, handle));
    let connection = |mut stream: TcpStream| {
        let shared = shared.clone();
        async move {
            let (guard, handle) = &*shared;
            let Some(client) = &guard.identify(&stream).await else { return };
            let service = hyper::service::service_fn(|request| async move {
                Ok::<_, Infallible>(match pass(guard, client, request).await {
                    Ok(request) => handle(request).await,
                    Err(response) => response,
                })
            });
            let mut builder = hyper::server::conn::http1::Builder::new();
            builder.timer(TokioTimer::new()).header_read_timeout(TIMEOUT).max_buf_size(MAX_HEADER_BYTES);
            let (reader, writer) = stream.split();
            let stream = TokioIo::new(tokio::io::join(reader, WriteTimeout::new(writer)));
            let _ = builder.serve_connection(stream, service).await;
        }
    };
    accept(listener, connection).await;
}

pub fn reply(status: StatusCode, body: &Value) -> Response {
    let mut response = Response::new(Full::from(body.to_string()).boxed());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

pub fn failure(status: StatusCode, error: &str, message: &str) -> Response {
    reply(status, &json!({ "error": error, "message": message }))
}
