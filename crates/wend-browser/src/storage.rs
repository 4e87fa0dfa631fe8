//! Cookies and web storage, in the JSON that browser-use and Playwright save.

use std::sync::LazyLock;

use futures_util::future::join_all;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use url::Url;
use wend_core::text::Quoted;

use crate::cdp::BROWSER;
use crate::journal::Event;
use crate::script::FRAME_TIMEOUT;
use crate::{Context, Error, Result};

const MAX_ORIGINS: usize = 1000;

/// The gate answers for this path, on any origin, with an empty page. No server hears of it.
pub static EMPTY_PAGE: LazyLock<String> = LazyLock::new(|| format!("/wend-{:032x}", fastrand::u128(..)));

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StorageState {
    pub cookies: Vec<Map<String, Value>>,
    pub origins: Vec<OriginStorage>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OriginStorage {
    origin: String,
    #[serde(default)]
    local_storage: Vec<Item>,
    #[serde(default)]
    session_storage: Vec<Item>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Item {
    name: String,
    value: String,
}

impl OriginStorage {
    fn is_empty(&self) -> bool {
        self.local_storage.is_empty() && self.session_storage.is_empty()
    }
}

impl StorageState {
    /// No error repeats a value.
    pub fn from_json(json: &Value) -> std::result::Result<Self, String> {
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
        let has = |cookie: &Map<_, _>, key: &str| cookie.get(key).is_some_and(Value::is_string);
        let is_whole =
            |cookie| has(cookie, "name") && has(cookie, "value") && (has(cookie, "domain") || has(cookie, "url"));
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

fn web_origin(address: &str) -> Option<String> {
    let url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    Some(url.origin().ascii_serialization())
}

/// A saved cookie as the browser takes one.
fn settable(saved: &Map<String, Value>) -> Value {
    let kept = ["name", "value", "url", "domain", "path", "secure", "httpOnly", "priority", "sourceScheme"];
    let present = |key: &str| saved.get(key).filter(|value| !value.is_null());
    let mut cookie: Value = kept.iter().filter_map(|&key| Some((key, present(key)?.clone()))).collect();
    if present("path").or(present("url")).is_none() {
        cookie["path"] = "/".into();
    }
    if let Some(expires) =
        present("expires").or(present("expirationDate")).and_then(Value::as_f64).filter(|at| *at > 0.0)
    {
        cookie["expires"] = expires.into();
    }
    let said = present("sameSite").and_then(Value::as_str).unwrap_or_default().trim().replace("no_restriction", "none");
    // Without `secure`, the browser would drop a cookie that says None.
    let mut rules = ["Strict", "Lax", "None"].into_iter().filter(|&rule| rule != "None" || cookie["secure"] == true);
    if let Some(rule) = rules.find(|rule| rule.eq_ignore_ascii_case(&said)) {
        cookie["sameSite"] = rule.into();
    }
    match present("partitionKey") {
        Some(Value::String(site)) => {
            let is_cross_site = present("_crHasCrossSiteAncestor").is_none_or(|said| said == true);
            cookie["partitionKey"] = json!({ "topLevelSite": site, "hasCrossSiteAncestor": is_cross_site });
        }
        Some(key) => cookie["partitionKey"] = key.clone(),
        None => {}
    }
    cookie
}

fn storage_id(origin: &str, is_local: bool) -> Value {
    json!({ "storageKey": format!("{origin}/"), "isLocalStorage": is_local })
}

impl Context {
    /// Fills a context that has no tab of wend's yet. Gives the blank tab that holds the session storage, if it made one.
    pub(crate) async fn load_storage(&self, state: &StorageState) -> Result<Option<String>> {
        let cookies: Vec<_> = state.cookies.iter().map(settable).collect();
        let set = |cookies: &[Value]| {
            self.cdp().call::<IgnoredAny>(BROWSER, "Storage.setCookies", self.scoped(json!({ "cookies": cookies })))
        };
        // One bad cookie fails them all.
        if !cookies.is_empty() && set(&cookies).await.is_err() {
            let each: Vec<_> = cookies.chunks(1).map(set).collect();
            for (result, cookie) in join_all(each).await.into_iter().zip(&cookies) {
                match result {
                    Err(Error::Protocol { message, .. }) => {
                        let what = format!(
                            "The cookie {} was not loaded",
                            Quoted(cookie["name"].as_str().unwrap_or_default())
                        );
                        self.shared.lock().journal.tell(Event::diagnostic("storage_state_load_failed", &what, message));
                    }
                    result => drop(result?),
                }
            }
        }
        let origins: Vec<_> = state.origins.iter().filter(|own| !own.is_empty()).collect();
        if origins.is_empty() {
            return Ok(None);
        }
        // The browser lets storage be written only through a document of its origin.
        let tab = self.create_target().await?;
        let attached: Value =
            self.cdp().call(BROWSER, "Target.attachToTarget", json!({ "targetId": tab, "flatten": true })).await?;
        let session = attached["sessionId"].as_str().ok_or(Error::Replaced)?;
        let call = |method, params| self.cdp().call::<Value>(session, method, params);
        self.cdp().send(session, "Network.enable", json!({}));
        self.cdp().send(session, "Network.setBypassServiceWorker", json!({ "bypass": true }));
        for OriginStorage { origin, local_storage, session_storage } in origins {
            call("Page.navigate", json!({ "url": format!("{origin}{}", *EMPTY_PAGE) })).await?;
            let mut writes = Vec::new();
            for (items, is_local) in [(local_storage, true), (session_storage, false)] {
                for Item { name, value } in items {
                    let params = json!({ "storageId": storage_id(origin, is_local), "key": name, "value": value });
                    writes.push(call("DOMStorage.setDOMStorageItem", params));
                }
            }
            if let Some(error) = join_all(writes).await.into_iter().find_map(Result::err) {
                let what = format!("The storage of {origin} was not loaded");
                self.shared.lock().journal.tell(Event::diagnostic("storage_state_load_failed", &what, error));
            }
        }
        call("Page.navigate", json!({ "url": "about:blank" })).await?;
        call("Page.getFrameTree", json!({})).await?;
        let _ = call("Page.resetNavigationHistory", json!({})).await;
        self.cdp().send(BROWSER, "Target.detachFromTarget", json!({ "sessionId": session }));
        self.shared.lock().stored.clone_from(&state.origins);
        Ok(Some(tab))
    }

    /// Every cookie, and the storage of the origins that are open now, were loaded, or were open at an earlier call.
    pub async fn storage_state(&self) -> Result<StorageState> {
        let mut state: StorageState = self.cdp().call(BROWSER, "Storage.getCookies", self.scoped(json!({}))).await?;
        let mut open: Vec<(bool, String, String)> = Vec::new();
        {
            let own = self.shared.lock();
            for tab in own.tabs.iter().filter(|tab| tab.check().is_ok()) {
                let origins = tab.frames.values().filter_map(|frame| Some((web_origin(&frame.url)?, &frame.session)));
                open.extend(origins.map(|(origin, session)| (tab.id == own.current, origin, session.clone())));
            }
        }
        // Session storage is a tab's own. The current tab comes last, and so has the last word.
        open.sort();
        open.dedup();
        let reads: Vec<_> = open.iter().map(|(_, origin, session)| self.read_storage(origin, session)).collect();
        let read = join_all(reads).await;
        let stored = &mut self.shared.lock().stored;
        for fresh in read.into_iter().flatten() {
            stored.retain(|old| old.origin != fresh.origin);
            stored.push(fresh);
        }
        stored.retain(|own| !own.is_empty());
        stored.drain(..stored.len().saturating_sub(MAX_ORIGINS));
        state.origins.clone_from(stored);
        Ok(state)
    }

    async fn read_storage(&self, origin: &str, session: &str) -> Option<OriginStorage> {
        let [local, own] = [true, false].map(|is_local| {
            let (cdp, params) =
                (self.cdp().with_timeout(2 * FRAME_TIMEOUT), json!({ "storageId": storage_id(origin, is_local) }));
            cdp.call::<Value>(session, "DOMStorage.getDOMStorageItems", params)
        });
        let items = |mut answer: Value| -> Option<Vec<Item>> {
            let pairs: Vec<(String, String)> = serde_json::from_value(answer["entries"].take()).ok()?;
            Some(pairs.into_iter().map(|(name, value)| Item { name, value }).collect())
        };
        let (local, own) = (local.await.ok()?, own.await.ok()?);
        Some(OriginStorage { origin: origin.into(), local_storage: items(local)?, session_storage: items(own)? })
    }
}
