//! HTTP to the places that the operator names: a remote browser, the cloud, the source of downloads. No page has a say
//! in these, so they do not pass the policy.

use reqwest::redirect::Policy;
use reqwest::{Client, Response};
use url::Url;
use wend_core::policy::Site;

const MAX_ANSWER_BYTES: usize = 8 << 20;

pub fn choose_tls() {
    // Installing fails only if the program has chosen a provider already, which then serves.
    #[allow(deprecated, reason = "the other provider, aws-lc, makes every install build a large C library")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// A client for the server at `url`. One that sends keys must follow no redirect.
pub fn client(url: &Url, redirects: Policy) -> Result<Client, String> {
    choose_tls();
    let builder = Client::builder().user_agent(concat!("wend/", env!("CARGO_PKG_VERSION"))).redirect(redirects);
    let builder = match Site::of(url).is_some_and(|site| site.is_loopback()) {
        // Reading the system's certificates takes longer than a local call, and a bare container has none.
        true if url.scheme() == "http" => builder.no_proxy().tls_certs_only([]),
        true => builder.no_proxy(),
        false => builder,
    };
    builder.build().map_err(cause)
}

/// The root cause of an error, without the address, which may hold a key.
pub fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

/// The body as JSON, or null if it is none.
pub async fn json(mut answer: Response) -> reqwest::Result<serde_json::Value> {
    let mut body = Vec::new();
    while let Some(chunk) = answer.chunk().await?.filter(|_| body.len() < MAX_ANSWER_BYTES) {
        body.extend_from_slice(&chunk);
    }
    Ok(serde_json::from_slice(&body).unwrap_or_default())
}

/// What may be shown of an address.
pub fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}
