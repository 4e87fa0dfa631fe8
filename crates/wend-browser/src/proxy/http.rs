//! wend's own requests on a session's behalf. They go through its proxy, and carry no cookies.

use std::time::Duration;

use url::Url;
use wend_core::policy::{Category, Checkable, Facts, MAX_ROBOTS_BYTES, Permit, Request, Site};

use super::DialError;
use crate::state::Shared;
use crate::{Context, Error, Result, web};

const TIMEOUT: Duration = Duration::from_secs(8);

/// One request, with no redirect followed.
#[derive(Debug, Clone)]
pub struct HttpRequest {
    facts: Facts,
    method: String,
    url: Url,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    pub timeout: Duration,
    /// The rest of the answer is not read.
    pub max_bytes: usize,
}

impl HttpRequest {
    pub fn new(method: &str, url: Url) -> Self {
        let (method, headers, body) = (method.to_uppercase(), Vec::new(), Vec::new());
        let facts = Facts::Request(Box::new(Request::direct(&method, url.clone())));
        Self { facts, method, url, headers, body, timeout: TIMEOUT, max_bytes: MAX_ROBOTS_BYTES }
    }
}

impl Checkable for HttpRequest {
    fn facts(&self) -> &Facts {
        &self.facts
    }
}

pub struct HttpAnswer {
    pub status: u16,
    /// Where a redirect leads.
    pub location: Option<Url>,
    pub body: Vec<u8>,
}

impl Context {
    pub async fn fetch(&self, permit: Permit<HttpRequest>) -> Result<HttpAnswer> {
        self.shared.send(permit.into_action()).await
    }

    /// For another client whose every connection the policy is to vet, and which is to reach `url`.
    pub fn proxy_url(&self, url: &Url) -> String {
        Site::of(url).into_iter().for_each(|site| self.shared.expect(site));
        self.shared.proxy_url()
    }

    /// The facts that stand between wend and the site of `url`, which take the network to learn.
    pub async fn obstacle_to(&self, url: &Url) -> Option<Facts> {
        self.shared.refused_connection(&Site::of(url)?).await
    }

    /// What robots.txt says of `url`, unless the operator has lifted that.
    pub async fn robots_facts(&self, url: &Url) -> Option<Facts> {
        let is_lifted = self.shared.lock().policy.allows(Category::Robots, Site::of(url).as_ref());
        if is_lifted { None } else { Some(Facts::Robots { url: url.clone(), says: self.shared.robots(url).await }) }
    }
}

impl Shared {
    fn proxy_url(&self) -> String {
        format!("socks5h://127.0.0.1:{}", self.egress.port.get().unwrap_or(&0))
    }

    fn client(&self) -> reqwest::Result<&reqwest::Client> {
        let slot = &self.egress.client;
        if let Some(client) = slot.get() {
            return Ok(client);
        }
        web::choose_tls();
        let proxy = reqwest::Proxy::all(self.proxy_url())?;
        let client = reqwest::Client::builder().proxy(proxy).redirect(reqwest::redirect::Policy::none());
        let client = client
            .tls_danger_accept_invalid_certs(self.options.disable_security)
            .user_agent(&self.egress.user_agent)
            .build()?;
        Ok(slot.get_or_init(|| client))
    }

    pub(super) async fn send(&self, request: HttpRequest) -> Result<HttpAnswer> {
        let HttpRequest { method, url, headers, body, timeout, max_bytes, .. } = request;
        Site::of(&url).into_iter().for_each(|site| self.expect(site));
        let exchange = async {
            let method = method.parse().unwrap_or(reqwest::Method::GET);
            let request = self.client()?.request(method, url.clone()).timeout(timeout).body(body);
            let mut answer =
                headers.iter().fold(request, |request, (name, value)| request.header(name, value)).send().await?;
            let location = answer.headers().get("location").filter(|_| answer.status().is_redirection());
            let location = location.and_then(|location| url.join(location.to_str().ok()?).ok());
            let mut body = Vec::new();
            while let Some(chunk) = answer.chunk().await?.filter(|_| body.len() < max_bytes) {
                body.extend_from_slice(&chunk);
            }
            reqwest::Result::Ok(HttpAnswer { status: answer.status().as_u16(), location, body })
        };
        exchange.await.map_err(|error| {
            let reason =
                match Site::of(&url).and_then(|site| self.lock().dial_error(&site)).filter(|_| error.is_connect()) {
                    Some(DialError::Refused(refusal)) => return Error::Refused(refusal),
                    Some(DialError::Failed(reason)) => reason,
                    None if error.is_timeout() => format!("no answer within {} s", timeout.as_secs()),
                    None => {
                        let causes =
                            std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
                        causes.last().map(ToString::to_string).unwrap_or_default()
                    }
                };
            Error::Navigation { url: url.to_string(), reason }
        })
    }
}
