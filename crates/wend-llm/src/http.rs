//! HTTP for this crate: clients, and replies of a bounded size.

use std::time::Duration;

use reqwest::header::{HeaderMap, RETRY_AFTER};
use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder};
use url::{Host, Url};

use crate::Error;

const MAX_REPLY_BYTES: usize = 32 << 20;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Response {
    pub status: u16,
    pub retry_after: Option<Duration>,
    pub body: String,
}

impl Response {
    /// The body, if the status is 200 and the body is JSON.
    pub fn json(&self) -> Option<serde_json::Value> {
        serde_json::from_str(&self.body).ok().filter(|_| self.status == 200)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Redirects {
    Follow,
    Refuse,
}

/// A client for the server at `url`. The environment's proxy is not used for this machine.
pub fn client(url: &Url, redirects: Redirects) -> Result<Client, Error> {
    client_through(None, url, redirects)
}

pub fn client_through(proxy: Option<&str>, url: &Url, redirects: Redirects) -> Result<Client, Error> {
    // Installing fails only if the program has already chosen a crypto provider, which is then used.
    #[allow(deprecated, reason = "the other provider, aws-lc, makes every install build a large C library")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let is_here = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_loopback() || address.is_unspecified(),
        host => host == Some(Host::Domain("localhost")),
    };
    let mut builder = Client::builder().user_agent(concat!("wend/", env!("CARGO_PKG_VERSION")));
    if let Some(proxy) = proxy {
        builder = builder.proxy(reqwest::Proxy::all(proxy).map_err(|error| Error::Configuration(root_cause(&error)))?);
    } else if is_here {
        builder = builder.no_proxy();
    }
    // Reading the system's certificates takes longer than a local call, and a bare container has none.
    if is_here && url.scheme() == "http" && redirects == Redirects::Refuse {
        builder = builder.tls_certs_only([]);
    }
    let policy = if redirects == Redirects::Follow { Policy::default() } else { Policy::none() };
    let built = builder.redirect(policy).connect_timeout(CONNECT_TIMEOUT).build();
    built.map_err(|error| Error::Configuration(format!("could not set up HTTP: {}", root_cause(&error))))
}

/// The error says why no complete response came.
pub async fn send(request: RequestBuilder) -> Result<Response, String> {
    let reason = |error: reqwest::Error| root_cause(&error.without_url());
    let mut response = request.send().await.map_err(reason)?;
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(reason)? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > MAX_REPLY_BYTES {
            return Err(format!("its answer is larger than {} MB", MAX_REPLY_BYTES >> 20));
        }
    }
    let status = response.status().as_u16();
    let retry_after = retry_after(response.headers());
    Ok(Response { status, retry_after, body: String::from_utf8_lossy(&bytes).into_owned() })
}

/// The JSON of a response that has status 200 and came within `timeout`.
pub async fn json(request: RequestBuilder, timeout: Duration) -> Result<serde_json::Value, String> {
    match send(request.timeout(timeout)).await? {
        Response { status: 200, body, .. } => serde_json::from_str(&body).map_err(|_| "its answer is not JSON".into()),
        Response { status, .. } => Err(format!("HTTP {status}")),
    }
}

/// Parses `retry-after-ms`, or else `Retry-After`, which is a number of seconds or a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let millis = headers.get("retry-after-ms").and_then(|value| value.to_str().ok()?.parse::<f64>().ok());
    if let Some(delay) = millis.and_then(|millis| Duration::try_from_secs_f64(millis / 1000.0).ok()) {
        return Some(delay);
    }
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?;
    if let Ok(seconds) = text.parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
    Some(date.duration_since(jiff::Timestamp::now()).try_into().unwrap_or_default())
}

pub fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
