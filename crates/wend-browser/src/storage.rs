//! Cookies and web storage: putting a saved state into a context, and reading one out of it.

use std::collections::HashSet;

use futures_util::future::join_all;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use wend_core::text::Quoted;

use crate::cdp::BROWSER;
use crate::frame::FRAME_TIMEOUT;
use crate::gate::EMPTY_PAGE;
use crate::journal::Event;
use crate::state::Shared;
use crate::storage_state::{Cookie, Item, MAX_ORIGINS, OriginStorage, StorageState, web_origin};
use crate::tabs::Tabs;
use crate::{Error, Result};

/// A tab that is none of the session's. The browser gives access to storage only through a document of its origin.
struct ScratchTab<'a> {
    shared: &'a Shared,
    /// The tab is closed when dropped, unless its id has been taken.
    id: Option<String>,
    session: String,
}

impl ScratchTab<'_> {
    fn call(&self, method: &'static str, params: Value) -> impl Future<Output = Result<Value>> + use<> {
        self.shared.cdp.call(&self.session, method, params)
    }

    async fn show(&self, origin: &str) -> Result<()> {
        self.call("Page.navigate", json!({ "url": format!("{origin}{}", *EMPTY_PAGE) })).await.map(drop)
    }
}

impl Drop for ScratchTab<'_> {
    fn drop(&mut self) {
        self.shared.lock().stored.expects_scratch_tab = false;
        match &self.id {
            Some(id) => self.shared.cdp.send(BROWSER, "Target.closeTarget", json!({ "targetId": id })),
            None if self.session.is_empty() => {}
            None => self.shared.cdp.send(BROWSER, "Target.detachFromTarget", json!({ "sessionId": self.session })),
        }
    }
}

pub fn storage_id(origin: &str, is_local: bool) -> Value {
    json!({ "storageKey": format!("{origin}/"), "isLocalStorage": is_local })
}

/// Fills a context that has no tab of wend's yet. Gives the blank tab that holds the session storage, if it made one.
pub async fn load(tabs: &Tabs, state: &StorageState) -> Result<Option<String>> {
    load_cookies(tabs, &state.cookies).await?;
    let origins: Vec<_> = state.origins.iter().filter(|own| own.has_items()).collect();
    if origins.is_empty() {
        return Ok(None);
    }
    let mut tab = scratch_tab(tabs).await?;
    for own in origins {
        tab.show(&own.origin).await?;
        if let Err(error) = load_items(&tabs.shared, &tab.session, own).await {
            let what = format!("The storage of {} was not loaded", own.origin);
            tabs.shared.journal.tell(Event::diagnostic("storage_state_load_failed", &what, error));
        }
    }
    tab.call("Page.navigate", json!({ "url": "about:blank" })).await?;
    tab.call("Page.getFrameTree", json!({})).await?;
    let _ = tab.call("Page.resetNavigationHistory", json!({})).await;
    Ok(tab.id.take())
}

/// Fills the web storage of an origin, which the tab with this CDP session must be showing.
pub async fn load_items(shared: &Shared, session: &str, own: &OriginStorage) -> Result<()> {
    let mut writes = Vec::new();
    for (items, is_local) in [(&own.local_storage, true), (&own.session_storage, false)] {
        for Item { name, value } in items {
            let params = json!({ "storageId": storage_id(&own.origin, is_local), "key": name, "value": value });
            writes.push(shared.cdp.call::<IgnoredAny>(session, "DOMStorage.setDOMStorageItem", params));
        }
    }
    let error = join_all(writes).await.into_iter().find_map(Result::err);
    let stored = &mut shared.lock().stored;
    stored.origins.push(own.clone());
    // What did not arrive must not count as removed.
    stored.loaded.origins.extend(error.is_none().then(|| own.clone()));
    error.map_or(Ok(()), Err)
}

/// Records the cookies as the browser has taken them. The browser may shorten an expiry, which is no change of the
/// session's.
pub async fn load_cookies(tabs: &Tabs, saved: &[Cookie]) -> Result<()> {
    if saved.is_empty() {
        return Ok(());
    }
    let earlier = if tabs.shared.has_profile { read_cookies(tabs).await? } else { Vec::new() };
    let cookies: Vec<_> = saved.iter().map(Cookie::settable).collect();
    let set = |cookies: &[Value]| {
        tabs.shared.cdp.call::<IgnoredAny>(
            BROWSER,
            "Storage.setCookies",
            tabs.shared.scoped(json!({ "cookies": cookies })),
        )
    };
    // One bad cookie fails them all.
    if set(&cookies).await.is_err() {
        let each: Vec<_> = cookies.chunks(1).map(set).collect();
        for (result, cookie) in join_all(each).await.into_iter().zip(saved) {
            match result {
                Err(Error::Protocol { message, .. }) => {
                    let name = Quoted(cookie.text("name").unwrap_or_default());
                    let what = format!("The cookie {name} was not loaded");
                    tabs.shared.journal.tell(Event::diagnostic("storage_state_load_failed", &what, message));
                }
                result => drop(result?),
            }
        }
    }
    // The cookies that a profile had already are new to the saved state.
    let [earlier, saved] = [&earlier, saved].map(|all| all.iter().map(Cookie::key).collect::<HashSet<_>>());
    let mut loaded = read_cookies(tabs).await?;
    loaded.retain(|cookie| saved.contains(&cookie.key()) || !earlier.contains(&cookie.key()));
    tabs.shared.lock().stored.loaded.cookies = loaded;
    Ok(())
}

async fn read_cookies(tabs: &Tabs) -> Result<Vec<Cookie>> {
    let state: StorageState =
        tabs.shared.cdp.call(BROWSER, "Storage.getCookies", tabs.shared.scoped(json!({}))).await?;
    Ok(state.cookies)
}

async fn scratch_tab(tabs: &Tabs) -> Result<ScratchTab<'_>> {
    let mut tab = ScratchTab { shared: &tabs.shared, id: None, session: String::new() };
    tabs.shared.lock().stored.expects_scratch_tab = true;
    let params = json!({ "targetId": tab.id.insert(tabs.create_target().await?), "flatten": true });
    let attached: Value = tabs.shared.cdp.call(BROWSER, "Target.attachToTarget", params).await?;
    tab.session = attached["sessionId"].as_str().ok_or(Error::Replaced)?.into();
    tabs.shared.cdp.send(&tab.session, "Network.enable", json!({}));
    tabs.shared.cdp.send(&tab.session, "Network.setBypassServiceWorker", json!({ "bypass": true }));
    Ok(tab)
}

pub async fn read(tabs: &Tabs) -> Result<StorageState> {
    let cookies = read_cookies(tabs).await?;
    let mut open: Vec<(bool, String, String)> = Vec::new();
    {
        let own = tabs.shared.lock();
        for tab in own.tabs.iter().filter(|tab| tab.check().is_ok()) {
            let origins = tab.frames.values().filter_map(|frame| Some((web_origin(&frame.url)?, &frame.session)));
            open.extend(origins.map(|(origin, session)| (tab.id == own.current, origin, session.clone())));
        }
    }
    // Session storage is a tab's own. The current tab comes last, and so has the last word.
    open.sort();
    open.dedup();
    let reads = open.iter().map(async |(_, origin, session)| {
        tokio::join!(read_items(tabs, session, origin, true), read_items(tabs, session, origin, false))
    });
    let read = join_all(reads.collect::<Vec<_>>()).await;
    let mut left = tabs.shared.lock().stored.visited.clone();
    for ((_, origin, _), items) in open.iter().zip(read) {
        if let (Some(local), Some(session)) = items {
            left.retain(|other| other != origin);
            let stored = &mut tabs.shared.lock().stored;
            let own = stored.origin(origin);
            (own.local_storage, own.session_storage) = (local, session);
        }
    }
    if let Err(error) = read_left_origins(tabs, &left).await {
        let what = "The storage of the pages that are no longer open was not read";
        tabs.shared.journal.tell(Event::diagnostic("storage_state_save_failed", what, error));
    }
    let origins = &mut tabs.shared.lock().stored.origins;
    origins.retain(OriginStorage::has_items);
    origins.drain(..origins.len().saturating_sub(MAX_ORIGINS));
    Ok(StorageState { cookies, origins: origins.clone() })
}

async fn read_left_origins(tabs: &Tabs, origins: &[String]) -> Result<()> {
    if origins.is_empty() {
        return Ok(());
    }
    let tab = scratch_tab(tabs).await?;
    for origin in origins {
        tab.show(origin).await?;
        if let Some(items) = read_items(tabs, &tab.session, origin, true).await {
            tabs.shared.lock().stored.origin(origin).local_storage = items;
        }
    }
    Ok(())
}

async fn read_items(tabs: &Tabs, session: &str, origin: &str, is_local: bool) -> Option<Vec<Item>> {
    let (cdp, id) = (tabs.shared.cdp.with_timeout(2 * FRAME_TIMEOUT), storage_id(origin, is_local));
    let mut answer: Value =
        cdp.call(session, "DOMStorage.getDOMStorageItems", json!({ "storageId": id })).await.ok()?;
    let pairs: Vec<(String, String)> = serde_json::from_value(answer["entries"].take()).ok()?;
    Some(pairs.into_iter().map(|(name, value)| Item { name, value }).collect())
}
