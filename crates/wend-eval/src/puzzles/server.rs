//! The benchmark server's protocol, as the scoring code speaks it.

use serde_json::Value;
use url::Url;
use wend_agent::benchmark::core;
use wend_agent::{Session, Wend};
use wend_browser::HttpRequest;
use wend_core::policy::{Category, Policy, Site};
use wend_core::text::text_of;
use wend_session::error::{Error, ErrorKind, Result};

/// Puzzles of these types depend on the seed alone, so each index needs another seed.
const GENERATED: [&str; 2] = ["Red_Dot", "Static_Jigsaw"];

pub struct Server {
    /// The server's address, without a query.
    base: Url,
    wend: Wend,
    /// Requests to the server go through this session. No agent runs in it.
    session: Session,
}

/// Puzzles look like the bot checks that wend refuses, so the operator must say that the server is theirs.
pub fn require_own(policy: &Policy, url: &Url) -> Result<Site> {
    let site = Site::of(url).filter(|_| url.scheme().starts_with("http"));
    let site = site.ok_or_else(|| Error::input("--url must be the http or https address of a benchmark server"))?;
    if policy.is_own(&site) {
        return Ok(site);
    }
    let category = Category::Challenge;
    let message =
        format!("refused ({category}): puzzles run only on a server of your own. If this is one: --allow-host {site}");
    Err(Error::failed(message).with_kind(ErrorKind::Refused))
}

impl Server {
    pub fn new(wend: &Wend, url: &Url) -> Self {
        let mut base = url.clone();
        base.set_query(None);
        Self { base, wend: wend.clone(), session: wend.session() }
    }

    pub fn page(&self, kind: &str, index: u32, seed: u64) -> Url {
        let seed = if GENERATED.contains(&kind) { seed.saturating_add(index.into()) } else { seed };
        let mut url = self.base.clone();
        url.query_pairs_mut().extend_pairs([("type", kind), ("puzzle_index", &index.to_string())]);
        url.query_pairs_mut().append_pair("seed", &seed.to_string());
        url
    }

    async fn call(&mut self, name: &str, query: &[(&str, &str)], body: Option<&Value>) -> Result<Value> {
        let mut url = self.base.clone();
        url.set_path(&format!("/api/{name}"));
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        let mut request = HttpRequest::new(if body.is_some() { "POST" } else { "GET" }, url.clone());
        request.headers.push(("content-type".into(), "application/json".into()));
        request.body = body.map(Value::to_string).unwrap_or_default().into();
        if core(&mut self.session).page().await.is_err() {
            self.session = self.wend.session();
        }
        let permit = core(&mut self.session).settings().policy.check(request).map_err(wend_browser::Error::Refused)?;
        let answer = core(&mut self.session).page().await?.context().requests().fetch(permit).await?;
        let json = serde_json::from_slice(&answer.body).ok().filter(|_| answer.status == 200);
        json.ok_or_else(|| {
            Error::input(format!("{url} does not answer as a benchmark server does (HTTP {})", answer.status))
        })
    }

    /// The installed types, once the server has shown that it speaks the protocol.
    pub async fn types(&mut self) -> Result<Vec<String>> {
        let types = serde_json::from_value(self.call("types", &[], None).await?["types"].take()).unwrap_or(Vec::new());
        if types.is_empty() || !self.call("last_result", &[], None).await?["has_result"].is_boolean() {
            return Err(Error::input(format!("{} is no benchmark server, or has no puzzles installed", self.base)));
        }
        Ok(types)
    }

    pub async fn post(&mut self, name: &str, body: &Value) -> Result<()> {
        self.call(name, &[], Some(body)).await.map(drop)
    }

    pub async fn last_result(&mut self, kind: &str, id: &str) -> Result<Option<Value>> {
        let result = self.call("last_result", &[("puzzle_id", id), ("puzzle_type", kind)], None).await?;
        let is_own = text_of(&result["puzzle_id"]) == id;
        Ok(Some(result).filter(|result| result["has_result"] == true && is_own))
    }
}
