//! Requests to one model's server, with their retries.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use reqwest::RequestBuilder;
use reqwest::header::HeaderMap;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use url::Url;

use crate::endpoint::Endpoint;
use crate::failure::ErrorResponse;
use crate::llama_server::Server;
use crate::retry::{Budget, Retry};
use crate::{Choice, Error, http};

/// The operator is told of a pause that is longer than this.
const LONG_PAUSE: Duration = Duration::from_secs(6);

pub struct Transport {
    pub server: Option<Arc<Server>>,
    http: reqwest::Client,
    headers: HeaderMap,
    endpoint: Endpoint,
    origin: String,
    debug: bool,
}

impl Transport {
    pub fn new(endpoint: &Endpoint, headers: HeaderMap, choice: &Choice) -> Result<Self, Error> {
        let url = endpoint.url(&[])?;
        Ok(Self {
            server: None,
            // A redirect would take the page's content to a host that the operator did not choose.
            http: http::client_through(choice.proxy.as_deref(), &url, http::Redirects::Refuse)?,
            headers,
            endpoint: endpoint.clone(),
            origin: url.origin().ascii_serialization(),
            debug: choice.debug,
        })
    }

    /// A POST of `body`, or a GET if there is none.
    pub fn request(&self, url: &Url, body: Option<&Value>) -> RequestBuilder {
        let request = body.map_or_else(|| self.http.get(url.clone()), |body| self.http.post(url.clone()).json(body));
        request.headers(self.headers.clone())
    }

    /// Sends a request until `read` finds what it wants in the response, or another attempt cannot help.
    pub async fn exchange<T>(
        &self,
        url: &Url,
        body: Option<&Value>,
        budget: &mut Budget,
        read: impl Fn(&http::Response) -> Option<T>,
    ) -> Result<T, Error> {
        loop {
            self.print("request", || body.map_or_else(|| url.path().into(), |body| abridged(body).to_string()));
            let (error, retry) = match budget.spend(self.send(self.request(url, body))).await? {
                Err(error @ Error::Unreachable { .. }) => (error, Retry::After(None)),
                Err(error) => return Err(error),
                Ok(response) => {
                    if let Some(found) = read(&response) {
                        return Ok(found);
                    }
                    let failure = ErrorResponse::new(response.status, &self.without_key(&response.body));
                    let retry = failure.retry(response.retry_after, self.endpoint.provider);
                    (failure.into_error(&self.endpoint), retry)
                }
            };
            let Some(pause) = budget.pause(retry) else { return Err(error) };
            if pause > LONG_PAUSE {
                tracing::warn!("{} asks for a wait of {:.0} s", self.endpoint.provider.name(), pause.as_secs_f64());
            }
            tokio::time::sleep(pause).await;
        }
    }

    async fn send(&self, request: RequestBuilder) -> Result<http::Response, Error> {
        let response = match &self.server {
            Some(server) if !server.owns_port().await => Err("llama-server no longer listens there".into()),
            _ => http::send(request).await,
        };
        match response {
            Ok(response) => {
                self.print(&format!("HTTP {}", response.status), || response.body.clone());
                Ok(response)
            }
            Err(reason) => {
                let unreachable = || Error::Unreachable { url: self.origin.clone(), reason };
                Err(self.server.as_deref().and_then(Server::exit_error).unwrap_or_else(unreachable))
            }
        }
    }

    /// Some providers repeat the key in an error. A very short key is a placeholder, not a secret.
    fn without_key(&self, text: &str) -> String {
        let key = self.endpoint.key.as_ref().map(SecretString::expose_secret).filter(|key| key.len() >= 6);
        key.map_or_else(|| text.to_owned(), |key| text.replace(key, "…"))
    }

    fn print(&self, what: &str, text: impl FnOnce() -> String) {
        if self.debug {
            let text = self.without_key(&text()).replace(wend_core::text::is_control_or_bidi, " ");
            let _ = writeln!(std::io::stderr(), "[{}] {what}: {text}", self.endpoint.model);
        }
    }
}

/// A request without the bytes of its images.
fn abridged(value: &Value) -> Value {
    match value {
        Value::String(text) if text.len() > 200 && !text.contains(' ') => {
            format!("{text:.30}… ({} bytes)", text.len()).into()
        }
        Value::Array(items) => items.iter().map(abridged).collect(),
        Value::Object(fields) => fields.iter().map(|(name, value)| (name, abridged(value))).collect(),
        other => other.clone(),
    }
}
