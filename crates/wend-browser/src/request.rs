//! wend's own requests on a session's behalf. They go through the context's proxy, and carry no cookies.

use std::time::Duration;

use url::Url;
use wend_core::policy::{Category, Checkable, Facts, MAX_ROBOTS_BYTES, Permit, Request, Robots, RobotsDecision, Site};

use crate::egress::DialError;
use crate::state::{Shared, navigation_facts};
use crate::{Error, Result, certificates, web};

/// RFC 9309 asks for five redirects of robots.txt to be followed.
const MAX_REDIRECTS: usize = 5;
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

/// Makes requests on behalf of a context.
pub struct Requests<'a>(pub(crate) &'a Shared);

impl Requests<'_> {
    pub async fn fetch(&self, permit: Permit<HttpRequest>) -> Result<HttpAnswer> {
        self.send(permit.into_action()).await
    }

    /// The proxy for another client whose every connection the policy is to vet, and which is to reach `url`.
    pub fn proxy_url(&self, url: &Url) -> String {
        self.0.expect(url);
        self.0.lock().note_own_fetch(url);
        self.proxy_address()
    }

    /// The facts on which a connection to the site of `url` would be refused, which take the network to learn.
    pub async fn refused_connection(&self, url: &Url) -> Option<Facts> {
        self.0.refused_connection(&Site::of(url)?).await
    }

    /// What robots.txt says of `url`, unless the operator has lifted that.
    pub async fn robots_facts(&self, url: &Url) -> Option<Facts> {
        let is_lifted = self.0.lock().policy.allows(Category::Robots, Site::of(url).as_ref());
        if is_lifted { None } else { Some(Facts::Robots { url: url.clone(), says: self.robots(url).await }) }
    }

    fn proxy_address(&self) -> String {
        format!("socks5h://127.0.0.1:{}", self.0.egress.port.get().unwrap_or(&0))
    }

    fn client(&self, url: &Url) -> reqwest::Result<&reqwest::Client> {
        let is_trusted = certificates::is_trusted(&self.0.options, url);
        let slot = if is_trusted { &self.0.egress.trusting_client } else { &self.0.egress.client };
        if let Some(client) = slot.get() {
            return Ok(client);
        }
        web::choose_tls();
        let proxy = reqwest::Proxy::all(self.proxy_address())?;
        let client = reqwest::Client::builder().proxy(proxy).redirect(reqwest::redirect::Policy::none());
        let client = client
            .tls_danger_accept_invalid_certs(self.0.options.disable_security || is_trusted)
            .user_agent(&self.0.egress.user_agent)
            .build()?;
        Ok(slot.get_or_init(|| client))
    }

    async fn send(&self, request: HttpRequest) -> Result<HttpAnswer> {
        let HttpRequest { method, url, headers, body, timeout, max_bytes, .. } = request;
        self.0.expect(&url);
        self.0.lock().note_own_fetch(&url);
        let exchange = async {
            let method = method.parse().unwrap_or(reqwest::Method::GET);
            let request = self.client(&url)?.request(method, url.clone()).timeout(timeout).body(body);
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
                match Site::of(&url).and_then(|site| self.0.lock().dial_error(&site)).filter(|_| error.is_connect()) {
                    Some(DialError::Refused(refusal)) => return Error::Refused(refusal),
                    Some(DialError::Failed(reason)) => reason,
                    None if error.is_timeout() => format!("no answer within {} s", timeout.as_secs()),
                    None => match web::cause(error) {
                        cause if cause.contains("certificate") => certificates::with_advice(&cause, url.as_str()),
                        cause => cause,
                    },
                };
            Error::Navigation { url: url.to_string(), reason }
        })
    }

    pub(crate) async fn robots(&self, url: &Url) -> RobotsDecision {
        let entry = self.0.lock().robots.entry(url);
        match entry.get_or_try_init(|| self.fetch_robots(url)).await {
            Ok(robots) => robots.say(url),
            // A site that cannot be dialled gives no page either, and the browser will say why.
            Err(_) if Site::of(url).is_some_and(|site| self.0.lock().dial_error(&site).is_some()) => {
                RobotsDecision::Allowed
            }
            Err(why) => Robots::Unreachable(why).say(url),
        }
    }

    /// A failure is not kept, so that the next navigation asks again.
    async fn fetch_robots(&self, page: &Url) -> std::result::Result<Robots, String> {
        let mut url = Url::parse(&format!("{}/robots.txt", page.origin().ascii_serialization()))
            .map_err(|error| error.to_string())?;
        for _ in 0..=MAX_REDIRECTS {
            let may_follow = |next: &Url| {
                let mut facts = Facts::of_redirect(page, next).into_iter().chain([navigation_facts(next, false)]);
                facts.all(|facts| self.0.lock().policy.decide(&facts).is_ok())
            };
            let answer = self.send(HttpRequest::new("GET", url)).await.map_err(|error| match error {
                Error::Navigation { reason, .. } => reason,
                _ => "it redirects to a refused address".into(),
            })?;
            url = match (answer.location, Robots::read(answer.status, &answer.body)) {
                (Some(next), _) if may_follow(&next) => next,
                (Some(_), _) => return Err("it redirects to a refused address".into()),
                (None, Robots::Unreachable(why)) => return Err(why),
                (None, robots) => return Ok(robots),
            };
        }
        Ok(Robots::Absent)
    }
}
