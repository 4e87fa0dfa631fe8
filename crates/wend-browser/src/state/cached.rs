//! What a session has put into the browser's HTTP cache, and how much of that the next session may have.
//!
//! The browser can only clear its whole cache, and the compiled scripts go with it. So the cache stays if each answer
//! in it is either a file that is the same for everyone, or one that the gate can keep the next session from reading.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use url::Url;
use wend_core::policy::is_safe_method;

use crate::cdp::CdpEvent;

/// An answer may vary by these, which are the same in every session.
const COMMON_HEADERS: [&str; 5] = ["accept-encoding", "accept", "accept-language", "origin", "user-agent"];
/// The browser remembers a login by these schemes, and no command makes it forget one.
const LOGIN_SCHEMES: [&str; 4] = ["basic", "digest", "ntlm", "negotiate"];

type Headers = HashMap<String, String>;

/// The fields that are read from `Network` events. Each event has only some of them.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct NetworkEvent {
    request_id: String,
    #[serde(rename = "documentURL")]
    document_url: String,
    #[serde(rename = "type")]
    kind: String,
    request: Option<RequestLine>,
    response: Option<Response>,
    redirect_response: Option<Response>,
    headers: Headers,
    status_code: u16,
}

#[derive(Deserialize)]
struct RequestLine {
    method: String,
    url: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Response {
    status: u16,
    headers: Headers,
    mime_type: String,
    from_disk_cache: bool,
}

fn header(headers: &Headers, name: &str) -> Option<String> {
    headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.clone())
}

/// The names in a header that is a list, such as `max-age` of `Cache-Control`.
fn listed(headers: &Headers, name: &str) -> Vec<String> {
    let list = header(headers, name).unwrap_or_default().to_lowercase();
    let names = list.split([',', '\n']).map(|item| item.split('=').next().unwrap_or_default().trim().to_owned());
    names.filter(|name| !name.is_empty()).collect()
}

/// One request, with all its redirects. Its events come in any order.
#[derive(Default)]
struct Load {
    urls: Vec<Url>,
    may_write: bool,
    /// The gate sees every request of this kind.
    is_gated: bool,
    /// The gate can add a header to the request without causing a CORS preflight.
    is_first_party: bool,
    has_ended: bool,
    is_from_cache: bool,
    /// Whether the request had a cookie or a token that not every session starts with. `None` until that is reported.
    has_own_credentials: Option<bool>,
    /// The answer is a script, a style sheet, a font or media, which a page can also load past the gate.
    is_asset: bool,
    is_stored: bool,
    /// The browser would use the stored answer again, at once or after asking whether it has changed.
    is_reusable: bool,
    is_private: bool,
    is_public: bool,
}

impl Load {
    fn note_answer(&mut self, status: u16, headers: &Headers) {
        let control = listed(headers, "cache-control");
        let says = |name: &str| control.iter().any(|own| own == name);
        let has = |name: &str| header(headers, name).is_some();
        let is_dated = says("max-age") || ["expires", "etag", "last-modified"].into_iter().any(has);
        let varies = listed(headers, "vary").iter().any(|name| !COMMON_HEADERS.contains(&name.as_str()));
        self.is_stored |= !says("no-store");
        self.is_reusable |= !says("no-store") && (is_dated || matches!(status, 300 | 301 | 308 | 410));
        self.is_private |= says("private") || varies || has("set-cookie");
        self.is_public = says("public") || says("immutable");
    }

    fn is_shareable(&self) -> bool {
        let is_for_all = self.is_public || self.is_from_cache || self.has_own_credentials == Some(false);
        (self.is_asset || !self.is_gated) && self.has_ended && !self.is_private && is_for_all
    }
}

/// The requests of one session.
#[derive(Default)]
pub struct CachedAnswers {
    /// The cookies that every session starts with, each as `name=value`.
    common_cookies: HashSet<String>,
    loads: HashMap<String, Load>,
    /// A request has used HTTP authentication.
    pub has_login: bool,
}

impl CachedAnswers {
    pub fn new(common_cookies: HashSet<String>) -> Self {
        Self { common_cookies, ..Self::default() }
    }

    pub fn count(&self) -> usize {
        self.loads.len()
    }

    pub fn event(&mut self, event: &CdpEvent<'_>) {
        let name = event.method.trim_start_matches("Network.");
        let is_heard = ["request", "response"].iter().any(|start| name.starts_with(start)) || name == "loadingFailed";
        if let Some(own) = is_heard.then(|| event.parse()).flatten() {
            self.note(name, own);
        }
    }

    fn note(&mut self, name: &str, event: NetworkEvent) {
        let load = self.loads.entry(event.request_id).or_default();
        match name {
            "requestWillBeSent" if let Some(RequestLine { method, url }) = event.request => {
                let Some(mut url) = Url::parse(&url).ok().filter(|url| url.scheme().starts_with("http")) else {
                    return;
                };
                let is_at_home = Url::parse(&event.document_url).is_ok_and(|page| page.origin() == url.origin());
                self.has_login |= !url.username().is_empty() || url.password().is_some();
                load.may_write |= !is_safe_method(&method);
                load.is_gated = matches!(event.kind.as_str(), "Document" | "XHR" | "Fetch");
                load.is_first_party = is_at_home || event.kind == "Document";
                if let Some(Response { status, headers, .. }) = &event.redirect_response {
                    load.note_answer(*status, headers);
                }
                url.set_fragment(None);
                load.urls.extend((method == "GET" && event.kind != "EventSource").then_some(url));
            }
            "requestWillBeSentExtraInfo" => {
                let (cookies, token) = (header(&event.headers, "cookie"), header(&event.headers, "authorization"));
                let is_own = |cookie: &str| !self.common_cookies.contains(cookie);
                let has_own = token.is_some() || cookies.is_some_and(|cookies| cookies.split("; ").any(is_own));
                *load.has_own_credentials.get_or_insert(false) |= has_own;
                let scheme = token.unwrap_or_default().to_lowercase();
                self.has_login |= LOGIN_SCHEMES.contains(&scheme.split(' ').next().unwrap_or_default());
            }
            "requestServedFromCache" => load.is_from_cache = true,
            "responseReceivedExtraInfo" => load.note_answer(event.status_code, &event.headers),
            "responseReceived"
                if let Some(Response { status, headers, mime_type, from_disk_cache }) = event.response =>
            {
                load.note_answer(status, &headers);
                let kinds = ["script", "css", "wasm", "font", "image/", "audio/", "video/"];
                load.is_asset = event.kind != "Document" && kinds.iter().any(|kind| mime_type.contains(kind));
                load.is_from_cache |= from_disk_cache && load.has_own_credentials.is_none();
                load.has_ended = true;
            }
            "loadingFailed" => load.has_ended = true,
            _ => {}
        }
    }

    /// Whether a request that may change something has no answer, so that the browser may yet send it, or send it again.
    pub fn has_open_write(&self) -> bool {
        self.loads.values().any(|load| load.may_write && !load.has_ended)
    }

    /// The ids of the requests that have no answer.
    pub fn open_requests(&self) -> HashSet<String> {
        self.loads.iter().filter(|(_, load)| !load.has_ended).map(|(id, _)| id.clone()).collect()
    }

    /// The addresses that a later session must not get from the cache. `None` if the gate cannot see to that, so that
    /// the cache must be cleared.
    pub fn private_addresses(&self) -> Option<Vec<Url>> {
        let may_be_stored = |load: &&Load| !load.urls.is_empty() && (load.is_stored || !load.has_ended);
        let mut addresses = Vec::new();
        for load in self.loads.values().filter(may_be_stored).filter(|load| !load.is_shareable()) {
            let is_past_gate = (load.is_asset || !load.is_gated) && (load.is_reusable || !load.has_ended);
            if is_past_gate || (load.is_gated && !load.is_first_party) {
                return None;
            }
            addresses.extend(load.urls.iter().filter(|_| load.is_first_party).cloned());
        }
        Some(addresses)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// How many addresses are private after one load, or `None` if the cache must be cleared.
    fn after(kind: &str, host: &str, cookie: &str, headers: &[(&str, &str)]) -> Option<usize> {
        let mut cached = CachedAnswers::new(["setup=1".to_owned()].into());
        let request = json!({ "method": "GET", "url": format!("https://{host}/x") });
        let headers: HashMap<_, _> = headers.iter().copied().collect();
        for (name, event) in [
            ("requestWillBeSentExtraInfo", json!({ "headers": { "Cookie": cookie } })),
            ("requestWillBeSent", json!({ "type": kind, "documentURL": "https://shop/", "request": request })),
            ("responseReceived", json!({ "type": kind, "response": { "status": 200, "headers": headers } })),
        ] {
            cached.note(name, serde_json::from_value(event).unwrap());
        }
        cached.private_addresses().map(|addresses| addresses.len())
    }

    #[test]
    fn only_files_that_are_the_same_for_everyone_are_shared() {
        let control = |value| [("Cache-Control", value)];
        let own = "setup=1; row=2";
        assert_eq!(after("Script", "cdn", "setup=1", &control("max-age=60")), Some(0));
        assert_eq!(after("Script", "shop", own, &control("public, max-age=60")), Some(0));
        assert_eq!(after("Script", "shop", own, &control("no-store")), Some(0));
        assert_eq!(after("Script", "shop", own, &control("max-age=60")), None);
        assert_eq!(after("Image", "shop", own, &[("ETag", "1")]), None);
        assert_eq!(after("Image", "shop", "setup=1", &control("Private, max-age=60")), None);
        assert_eq!(after("Font", "shop", "setup=1", &[("ETag", "1"), ("vary", "Origin, Cookie")]), None);
        assert_eq!(after("Image", "shop", own, &[]), Some(1));
        assert_eq!(after("Document", "other", "setup=1", &control("public, max-age=60")), Some(1));
        assert_eq!(after("Fetch", "shop", "setup=1", &control("public, max-age=60")), Some(1));
        assert_eq!(after("Fetch", "api", "setup=1", &[]), None);
        assert_eq!(after("Fetch", "api", "setup=1", &control("no-store")), Some(0));
    }
}
