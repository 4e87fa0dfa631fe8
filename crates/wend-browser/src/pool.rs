//! Contexts that serve one session after another, so that each need not start a renderer and compile the site's scripts.
//!
//! Only the tab, its process and the cached files that are the same for everyone pass on. Each session has a state, a
//! policy and a proxy of its own. A context in which anything else may have stayed is closed, and the next is new.

use std::sync::{Arc, Weak};
use std::time::Duration;

use futures_util::future::try_join_all;
use parking_lot::Mutex;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::runtime::Handle;
use tokio::time::{Instant, sleep, timeout};

use crate::browser::Browser;
use crate::cdp::BROWSER;
use crate::gate::EMPTY_PAGE;
use crate::proxy::Proxy;
use crate::state::{Inherited, Phase, Shared, State};
use crate::storage_state::{StorageState, web_origin};
use crate::{Error, Result, held_sockets, storage};

/// A renderer keeps some megabytes of every page that it has shown, so a context serves no more sessions than this.
const MAX_SESSIONS: usize = 50;
const MAX_PRIVATE_ADDRESSES: usize = 5_000;
/// A context that no session has taken by then is closed, since a worker outlives its batches.
const IDLE_TIMEOUT: Duration = Duration::from_secs(15);
const WIPE_TIMEOUT: Duration = Duration::from_secs(10);

/// The contexts of sessions that have ended. The sessions must be of one operator, with one set of grants. Clones share
/// the pool, and dropping the last closes its contexts.
#[derive(Clone, Default)]
pub struct ContextPool(Arc<Mutex<Vec<Idle>>>);

pub(crate) struct WeakPool(Weak<Mutex<Vec<Idle>>>);

/// A context whose page runs no script, and whose gate and proxy refuse everything. Dropping it closes the context.
pub(crate) struct Idle {
    browser: Arc<Browser>,
    pub shared: Arc<Shared>,
    pub proxy: Proxy,
    /// A session has taken the context over.
    pub is_taken: bool,
}

impl ContextPool {
    pub(crate) fn downgrade(&self) -> WeakPool {
        WeakPool(Arc::downgrade(&self.0))
    }

    /// A context with a blank tab and nothing but `start` in it, if there is one that can be made so.
    pub(crate) async fn take(&self, browser: &Arc<Browser>, start: &StorageState) -> Option<(Idle, Inherited)> {
        let idle = self.0.lock().pop().filter(|idle| Arc::ptr_eq(&idle.browser, browser))?;
        let wiped = timeout(WIPE_TIMEOUT, wipe(&idle.shared, start)).await.unwrap_or(Err(Error::Unresponsive));
        let inherited = wiped.inspect_err(|error| tracing::debug!(target: "pool", "a context was not wiped: {error}"));
        Some((idle, inherited.ok()?))
    }
}

impl WeakPool {
    /// Keeps the context of a session that has ended, or else closes it.
    pub fn put(&self, browser: Arc<Browser>, shared: Arc<Shared>, proxy: Proxy) {
        let idle = Idle { browser, shared, proxy: proxy.refusing(), is_taken: false };
        let is_kept = idle.shared.update(|state| {
            state.end();
            // This also keeps the page from sending anything as it is left.
            for tab in &state.tabs {
                idle.shared.cdp.send(&tab.session, "Emulation.setScriptExecutionDisabled", json!({ "value": true }));
            }
            state.can_be_wiped()
                && state.footprint.as_ref().is_some_and(|own| own.inherited.sessions + 1 < MAX_SESSIONS)
        });
        let is_plain = *idle.shared.emulation.lock() == Default::default();
        tracing::debug!(target: "pool", is_kept, is_plain);
        let (Some(pool), Ok(runtime), true) = (self.0.upgrade(), Handle::try_current(), is_kept && is_plain) else {
            return;
        };
        let (own, weak) = (Arc::downgrade(&idle.shared), self.0.clone());
        pool.lock().push(idle);
        runtime.spawn(async move {
            sleep(IDLE_TIMEOUT).await;
            if let Some(pool) = weak.upgrade() {
                pool.lock().retain(|idle| Arc::as_ptr(&idle.shared) != own.as_ptr());
            }
        });
    }
}

impl Drop for Idle {
    fn drop(&mut self) {
        if !self.is_taken {
            self.browser.dispose(&self.shared);
        }
    }
}

struct IdleTab<'a> {
    shared: &'a Shared,
    session: String,
}

impl IdleTab<'_> {
    fn call(&self, method: &'static str, params: Value) -> impl Future<Output = Result<IgnoredAny>> + use<> {
        self.shared.cdp.call(&self.session, method, params)
    }

    /// Shows an empty page of the origin, or with none a blank page.
    async fn show(&self, origin: Option<&String>) -> Result<()> {
        let url = origin.map_or("about:blank".into(), |origin| format!("{origin}{}", *EMPTY_PAGE));
        self.call("Page.navigate", json!({ "url": url })).await?;
        let has_arrived = |state: &mut State| {
            let main = state.tab()?.main();
            (main.url == url && main.phase == Phase::Ready && main.document.is_some()).then_some(())
        };
        self.shared.until(Instant::now() + WIPE_TIMEOUT, has_arrived).await.ok_or(Error::Unresponsive)
    }

    /// Session storage is the tab's, and can be reached only through a document of its origin. The renderer also has a
    /// copy of the local storage, which this empties at once.
    async fn clear_web_storage(&self, origin: &str) -> Result<()> {
        let clear =
            |is_local| self.call("DOMStorage.clear", json!({ "storageId": storage::storage_id(origin, is_local) }));
        tokio::try_join!(clear(false), clear(true)).map(drop)
    }

    /// Clears all that the browser keeps for the origins, and the cache if it must. No document of the session may be left.
    async fn clear_data(&self) -> Result<Inherited> {
        let (origins, private, mut inherited) = {
            let mut state = self.shared.lock();
            let footprint = state.footprint.as_mut().ok_or(Error::Replaced)?;
            let mut inherited = std::mem::take(&mut footprint.inherited);
            (inherited.sessions, inherited.open_requests) = (inherited.sessions + 1, footprint.cached.open_requests());
            (footprint.origins.clone(), footprint.cached.private_addresses(), inherited)
        };
        let clear =
            |origin| self.call("Storage.clearDataForOrigin", json!({ "origin": origin, "storageTypes": "all" }));
        let mut calls: Vec<_> = origins.iter().map(clear).collect();
        match private.filter(|_| inherited.private_addresses.len() < MAX_PRIVATE_ADDRESSES) {
            Some(addresses) => inherited.private_addresses.extend(addresses),
            None => {
                tracing::debug!(target: "pool", "the cache is cleared");
                inherited.private_addresses.clear();
                calls.push(self.call("Network.clearBrowserCache", json!({})));
            }
        }
        let cookies =
            self.shared.cdp.call::<IgnoredAny>(BROWSER, "Storage.clearCookies", self.shared.scoped(json!({})));
        tokio::try_join!(try_join_all(calls), cookies).map(|_| inherited)
    }
}

/// Takes all of an ended session out of its context, and puts `start` in.
async fn wipe(shared: &Shared, start: &StorageState) -> Result<Inherited> {
    let (session, open, origins) = {
        let mut state = shared.lock();
        state.stored = Default::default();
        let (tab, footprint) = state.tab().zip(state.footprint.as_ref()).ok_or(Error::Replaced)?;
        let open: Vec<_> = tab.frames.values().filter_map(|frame| web_origin(&frame.url)).collect();
        (tab.session.clone(), open, footprint.origins.clone())
    };
    let tab = IdleTab { shared, session };
    // Each page that is shown costs as much as a step, so the session's own last page serves for its origins.
    let mut to_show: Vec<_> = start.origins.iter().filter(|own| own.has_items()).map(|own| &own.origin).collect();
    for origin in &origins {
        let is_handled =
            to_show.contains(&origin) || (open.contains(origin) && tab.clear_web_storage(origin).await.is_ok());
        if !is_handled {
            to_show.push(origin);
        }
    }
    tab.show(to_show.first().copied()).await?;
    let inherited = tab.clear_data().await?;
    for (at, origin) in to_show.iter().enumerate() {
        tab.clear_web_storage(origin).await?;
        for own in start.origins.iter().filter(|own| own.origin == **origin) {
            storage::load_items(shared, &tab.session, own).await?;
        }
        tab.show(to_show.get(at + 1).copied()).await?;
    }
    // The connections that the held messages were for have been cut.
    held_sockets::release(shared);
    tokio::try_join!(
        tab.call("Emulation.setScriptExecutionDisabled", json!({ "value": false })),
        tab.call("Runtime.evaluate", json!({ "expression": "window.name = ''" })),
        tab.call("Page.resetNavigationHistory", json!({})),
    )?;
    // The page may have begun something just before its scripts were stopped.
    if shared.lock().can_be_wiped() { Ok(inherited) } else { Err(Error::Replaced) }
}
