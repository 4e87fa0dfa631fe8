//! An HTTP request of the agent's own. Each hop is checked as a page would be, and as a request after input.

use url::Url;
use wend_browser::{HttpRequest, navigation_facts};
use wend_core::policy::{Facts, Site};
use wend_core::render::short_url;
use wend_core::secret::mentions_secret;
use wend_core::verb::HttpCall;

use super::Pipeline;
use crate::address;
use crate::error::{Error, Result};

const MAX_REDIRECTS: usize = 10;
const MAX_ANSWER_BYTES: usize = 64 << 10;
const SHOWN_CHARACTERS: usize = 2000;

impl Pipeline<'_> {
    pub(super) async fn http(&mut self, asked: &str, written: &str, call: &HttpCall) -> Result<String> {
        let first = address::parse(written, None)?;
        if call.headers.iter().map(|(_, value)| value).chain([&call.body]).any(|text| mentions_secret(text)) {
            return Err(Error::input("a secret can go only into a text field of its own site"));
        }
        let (mut url, mut method) = (first.clone(), asked);
        let deadline = tokio::time::Instant::now() + call.timeout;
        for _ in 0..=MAX_REDIRECTS {
            self.check_hop(&url, call).await?;
            let mut request = HttpRequest::new(method, url.clone());
            // Headers are for the site that was asked, and not for one that it points to.
            request.headers = call.headers.iter().filter(|_| url.origin() == first.origin()).cloned().collect();
            request.body = if method == asked { call.body.clone().into() } else { Vec::new() };
            (request.timeout, request.max_bytes) = (deadline - tokio::time::Instant::now(), MAX_ANSWER_BYTES);
            let permit = self.permit(request).await?;
            (self.acted, self.log.sent) = (true, true);
            let answer = self.page.context().requests().fetch(permit).await?;
            let Some(next) = answer.location else {
                let body = self.page.context().vault().redact(&String::from_utf8_lossy(&answer.body)).into_owned();
                let body: String = body.chars().take(SHOWN_CHARACTERS).collect();
                return Ok(format!("HTTP {asked} {written} returned status {}:\n{body}", answer.status));
            };
            if let Some(facts) = Facts::of_redirect(&url, &next) {
                drop(self.permit(facts).await?);
            }
            (url, method) = (next, if matches!(answer.status, 307 | 308) { method } else { "GET" });
        }
        Err(Error::failed(format!("{} redirects more than {MAX_REDIRECTS} times", short_url(first.as_str()))))
    }

    async fn check_hop(&mut self, url: &Url, HttpCall { domains, barred, .. }: &HttpCall) -> Result<()> {
        drop(self.permit(navigation_facts(url, false)).await?);
        let shown = short_url(url.as_str());
        let site = Site::of(url).filter(|_| url.scheme().starts_with("http"));
        let site = site.ok_or_else(|| Error::input(format!("{shown} is no http or https address")))?;
        if !domains.is_empty() && !domains.iter().any(|domain| domain.matches(&site)) {
            return Err(Error::failed(format!("{shown} is outside --api-allowed-domains")));
        }
        // On a port of its own, another name for the host is likely the same server.
        if barred.as_ref().is_some_and(|own| *own == site || (own.port == site.port && url.port().is_some())) {
            return Err(Error::failed(format!("{shown} is the benchmark's server. Work on the page")));
        }
        if let Some(facts) = self.page.context().requests().refused_connection(url).await {
            drop(self.permit(facts).await?);
        }
        match self.page.context().requests().robots_facts(url).await {
            Some(facts) => self.permit(facts).await.map(drop),
            None => Ok(()),
        }
    }
}
