//! The storage state as it is saved: the JSON of browser-use and Playwright.

mod merge;

use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use url::Url;

pub use self::merge::StorageChanges;
use crate::journal::Event;

pub(crate) const MAX_ORIGINS: usize = 1000;
/// Playwright keeps the second half of a partition key under this name.
const CROSS_SITE: &str = "_crHasCrossSiteAncestor";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StorageState {
    pub(crate) cookies: Vec<Cookie>,
    pub(crate) origins: Vec<OriginStorage>,
}

/// Always in the form that Playwright accepts, whichever form it was read from.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "Map<String, Value>")]
pub(crate) struct Cookie(Map<String, Value>);

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct OriginStorage {
    pub origin: String,
    #[serde(default)]
    pub local_storage: Vec<Item>,
    #[serde(default)]
    pub session_storage: Vec<Item>,
    /// What other tools save, such as `indexedDB`. wend does not load it, and leaves it in the file.
    #[serde(flatten)]
    pub rest: Map<String, Value>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Item {
    pub name: String,
    pub value: String,
}

impl OriginStorage {
    pub fn has_items(&self) -> bool {
        !self.local_storage.is_empty() || !self.session_storage.is_empty()
    }
}

impl StorageState {
    /// No error repeats a value.
    pub fn from_json(json: &Value) -> Result<Self, String> {
        let shape = "write it as {\"cookies\": [{\"name\", \"value\", \"domain\"}], \"origins\": [{\"origin\", \"localStorage\": [{\"name\", \"value\"}]}]}";
        // Tools that export only cookies write a bare list.
        let state = match json {
            Value::Array(_) => Vec::deserialize(json).ok().map(|cookies| Self { cookies, ..Self::default() }),
            Value::Object(keys) if keys.is_empty() || keys.contains_key("cookies") || keys.contains_key("origins") => {
                Self::deserialize(json).ok()
            }
            _ => None,
        };
        let mut state = state.ok_or_else(|| format!("this is no storage state: {shape}"))?;
        let is_whole = |cookie: &Cookie| {
            let has = |key| cookie.text(key).is_some();
            has("name") && has("value") && (has("domain") || has("url"))
        };
        if let Some(at) = state.cookies.iter().position(|cookie| !is_whole(cookie)) {
            return Err(format!("cookie {} needs a name, a value and a domain, each in quotes", at + 1));
        }
        if state.origins.len() > MAX_ORIGINS {
            return Err(format!("it has more than {MAX_ORIGINS} origins. Remove those that are not needed"));
        }
        state.origins.retain_mut(|stored| web_origin(&stored.origin).map(|origin| stored.origin = origin).is_some());
        Ok(state)
    }

    pub fn event(&self, kind: &'static str, verb: &str, path: &std::path::Path) -> Event {
        let event = Event::new(kind, format!("Storage state {verb} {}", path.display())).detail("path", path.display());
        event.detail("cookies_count", self.cookies.len()).detail("origins_count", self.origins.len())
    }
}

pub fn web_origin(address: &str) -> Option<String> {
    let url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    Some(url.origin().ascii_serialization())
}

/// Reads a cookie as the browser, Playwright or an extension writes it.
impl From<Map<String, Value>> for Cookie {
    fn from(mut fields: Map<String, Value>) -> Self {
        fields.retain(|_, value| !value.is_null());
        let mut cookie = Self(fields);
        if let Some(url) = cookie.text("url").and_then(|url| Url::parse(url).ok()).filter(Url::has_host) {
            cookie.0.remove("url");
            cookie.0.entry("domain").or_insert(url.host_str().into());
            if url.scheme() == "https" {
                cookie.set("secure", true);
            }
        }
        if let Some(domain) = cookie.text("domain").map(str::to_lowercase) {
            // An address has no subdomains, so the browser drops a dot before one.
            let address = domain.strip_prefix('.').filter(|rest| rest.parse::<IpAddr>().is_ok());
            cookie.set("domain", address.unwrap_or(&domain));
        }
        cookie.0.entry("path").or_insert("/".into());
        let exported = cookie.0.remove("expirationDate");
        let expires = cookie.0.get("expires").or(exported.as_ref()).filter(|at| at.as_f64() > Some(0.0));
        cookie.set("expires", expires.cloned().unwrap_or(json!(-1)));
        let said = cookie.text("sameSite").unwrap_or_default().trim().replace("no_restriction", "none");
        match ["Strict", "Lax", "None"].into_iter().find(|rule| rule.eq_ignore_ascii_case(&said)) {
            Some(rule) => cookie.set("sameSite", rule),
            None => drop(cookie.0.remove("sameSite")),
        }
        let (site, is_cross_site) = match cookie.0.remove("partitionKey") {
            Some(Value::Object(mut key)) => (key.remove("topLevelSite"), key.remove("hasCrossSiteAncestor")),
            site => (site, cookie.0.remove(CROSS_SITE)),
        };
        if let Some(site) = site.as_ref().and_then(Value::as_str).filter(|site| !site.is_empty()) {
            cookie.set("partitionKey", site);
            cookie.set(CROSS_SITE, is_cross_site.is_none_or(|said| said == true));
        }
        cookie
    }
}

impl Cookie {
    pub fn text(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.as_str()
    }

    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.0.insert(key.into(), value.into());
    }

    /// Two cookies with the same key replace each other.
    pub fn key(&self) -> String {
        json!(["name", "domain", "path", "partitionKey", CROSS_SITE].map(|key| self.0.get(key))).to_string()
    }

    /// The expiry, in seconds since 1970. A cookie that ends with the browser has none.
    fn expires(&self) -> Option<f64> {
        self.0.get("expires")?.as_f64().filter(|at| *at > 0.0)
    }

    pub fn has_expired(&self, now: f64) -> bool {
        self.expires().is_some_and(|at| at <= now)
    }

    /// As the browser takes one.
    pub fn settable(&self) -> Value {
        let kept = ["name", "value", "url", "domain", "path", "secure", "httpOnly", "priority", "sourceScheme"];
        let mut cookie: Value = kept.iter().filter_map(|&key| Some((key, self.0.get(key)?.clone()))).collect();
        if let Some(expires) = self.expires() {
            cookie["expires"] = expires.into();
        }
        // Without `secure`, the browser would drop a cookie that says None.
        if let Some(rule) = self.text("sameSite").filter(|&rule| rule != "None" || cookie["secure"] == true) {
            cookie["sameSite"] = rule.into();
        }
        if let Some(site) = self.text("partitionKey") {
            cookie["partitionKey"] = json!({ "topLevelSite": site, "hasCrossSiteAncestor": self.0.get(CROSS_SITE) });
        }
        cookie
    }
}

/// Reading the storage of an origin that is no longer open costs a navigation, so only the latest are read.
const MAX_VISITED: usize = 100;

/// What a context knows of its storage.
#[derive(Default)]
pub struct StorageRecord {
    /// What the context took from a saved state.
    pub loaded: StorageState,
    /// Web storage as it was loaded or last read.
    pub(crate) origins: Vec<OriginStorage>,
    /// The origins that its tabs have shown, the latest last.
    pub visited: Vec<String>,
    /// The tab that is being opened is a scratch tab, and none of the session's.
    pub expects_scratch_tab: bool,
}

impl StorageRecord {
    pub fn visit(&mut self, address: &str) {
        let Some(origin) = web_origin(address) else { return };
        self.visited.retain(|earlier| *earlier != origin);
        self.visited.push(origin);
        self.visited.drain(..self.visited.len().saturating_sub(MAX_VISITED));
    }

    /// The entry of an origin, which becomes the latest.
    pub(crate) fn origin(&mut self, origin: &str) -> &mut OriginStorage {
        let known = self.origins.extract_if(.., |own| own.origin == origin).last();
        self.origins.push_mut(known.unwrap_or_else(|| OriginStorage { origin: origin.into(), ..Default::default() }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_cookie_is_saved_as_playwright_wants_it() {
        let wanted = json!({
            "name": "a", "value": "1", "domain": "a.test", "path": "/", "secure": true, "expires": 9.5, "sameSite": "None",
            "partitionKey": "https://top.test", "_crHasCrossSiteAncestor": false,
        });
        let key = json!({ "topLevelSite": "https://top.test", "hasCrossSiteAncestor": false });
        let other = json!({
            "name": "a", "value": "1", "url": "https://A.test", "expirationDate": 9.5, "sameSite": "no_restriction",
            "partitionKey": key, "httpOnly": null,
        });
        let state = StorageState::from_json(&json!([wanted, other])).unwrap();
        assert_eq!(json!(state.cookies), json!([wanted, wanted]));
        assert_eq!(state.cookies[0].settable()["partitionKey"], key);
    }

    #[test]
    fn whatever_is_read_is_written_in_a_form_that_reads_the_same() {
        let keys = ["url", "domain", "path", "expires", "expirationDate", "sameSite", "partitionKey", CROSS_SITE];
        let values = json!([null, true, -5, 0, 7.5, "", "lax", ".127.0.0.1", "https://a.test/b", "x:", [], { "topLevelSite": "s" }]);
        let (values, mut random) = (values.as_array().unwrap(), fastrand::Rng::with_seed(15));
        for _ in 0..2000 {
            let mut cookie = json!({ "name": "a", "value": "1" });
            for _ in 0..6 {
                cookie[random.choice(keys).unwrap()] = random.choice(values).unwrap().clone();
            }
            let Ok(state) = StorageState::from_json(&json!([cookie])) else { continue };
            let written = json!(state);
            assert_eq!(json!(StorageState::from_json(&written).unwrap()), written, "{cookie}");
            assert!(written["cookies"][0].get("partitionKey").is_none_or(Value::is_string), "{cookie}");
        }
    }
}
