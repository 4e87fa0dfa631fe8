//! A browser context: one isolated set of tabs and cookies, with its own policy and proxy.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::time::Instant;
use wend_core::notice::{Dialog, Notice};
use wend_core::policy::Policy;
use wend_core::render::short_url;
use wend_core::secret::Vault;
use wend_core::text::{Quoted, clip};

use crate::browser::ProfileProxy;
use crate::cdp::{BROWSER, Connection};
use crate::journal::Event;
use crate::proxy::{Egress, Proxy, Resolver, Upstream};
use crate::router::{self, TargetInfo};
use crate::script::PAGE_TIMEOUT;
use crate::state::{LogKind, Phase, Shared, State, short_id};
use crate::{Browser, Error, Journal, Options, Recorder, Result, StorageState, setup, waits, web};

/// In one browser.
const MAX_CONTEXTS: usize = 256;

pub struct ContextOptions {
    pub policy: Policy,
    pub vault: Vault,
    pub resolver: Resolver,
    pub upstream: Upstream,
    /// An absolute path. The browser makes the folder when it needs it.
    pub download_folder: PathBuf,
    pub journal: Arc<Journal>,
    pub recorder: Option<Arc<Recorder>>,
    pub storage: Option<Arc<StorageState>>,
    /// It does not take the browser's own profile, even if that is free.
    pub isolated: bool,
}

#[derive(Debug, Clone)]
pub struct TabInfo {
    /// Four characters.
    pub id: String,
    pub target_id: String,
    pub title: String,
    pub url: String,
    pub current: bool,
}

impl fmt::Display for TabInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, title, url, current, .. } = self;
        write!(f, "tab {id} {} {}{}", Quoted(&clip(title, 120)), short_url(url), if *current { " current" } else { "" })
    }
}

/// Closes its tabs when dropped, but for those in the profile of an attached browser.
pub struct Context {
    pub(crate) browser: Arc<Browser>,
    pub(crate) id: String,
    pub(crate) shared: Arc<Shared>,
    proxy: Option<Proxy>,
}

impl Context {
    pub async fn open(browser: Arc<Browser>, mut options: ContextOptions) -> Result<Self> {
        if browser.router.contexts().len() >= MAX_CONTEXTS {
            return Err(Error::Io(format!("{MAX_CONTEXTS} sessions are open, which is the limit. Close one first")));
        }
        let (storage, journal) = (options.storage.take(), options.journal.clone());
        if !options.vault.is_empty() || storage.is_some() {
            browser.cdp.keep_confidential();
        }
        if !options.vault.is_empty() {
            // The address of an image or a script can carry a secret too.
            crate::gate::enable(&browser.cdp, true).await?;
        }
        let address = browser.endpoint.websocket.as_ref().map(web::origin);
        journal.tell(match address {
            Some(address) => Event::new("browser_connected", format!("Browser connected at {address}")).at(&address),
            None => Event::new("browser_connected", "Browser connected"),
        });
        let wants_profile = browser.options.shares_profile() && !options.isolated;
        let has_profile = wants_profile && !browser.is_profile_taken.swap(true, Ordering::AcqRel);
        let egress = Egress::new(options.resolver.clone(), options.upstream.clone(), browser.user_agent.clone());
        let shared = Arc::new(Shared::new(&browser, options, egress, has_profile));
        let mut context = Self { browser, id: String::new(), shared, proxy: None };
        let listener = match &context.browser.profile_proxy {
            Some(ProfileProxy::Open(listener)) if has_profile => Some(listener.clone()),
            _ => None,
        };
        let proxy = Proxy::start(context.shared.clone(), listener).await;
        let proxy = proxy.map_err(|error| Error::Io(format!("could not start the session's proxy: {error}")))?;
        let port = context.proxy.insert(proxy).port;
        context.id = if has_profile { context.profile_id().await? } else { context.create(port).await? };
        setup::context(&context.shared, &context.id);
        let filled_tab = match storage {
            Some(storage) => context.load_storage(&storage).await?,
            None => None,
        };
        context.browser.router.add(&context.id, context.shared.clone());
        if context.shared.is_guest() {
            context.take_over_workers().await?;
            if let Some(tab) = filled_tab {
                context.adopt_tab(&tab).await?;
            }
        } else if has_profile || filled_tab.is_some() {
            context.take_over_targets(filled_tab).await?;
        }
        context.tab_session().await?;
        context.browser.network.iter().for_each(|network| network.look_for(context.cdp()));
        tokio::spawn(waits::report_slow_requests(Arc::downgrade(&context.shared)));
        Ok(context)
    }

    async fn create(&self, proxy: u16) -> Result<String> {
        let params = match self.options().is_attached() {
            true => json!({}),
            // Each context must say again that loopback is no exception.
            false => json!({ "proxyServer": format!("socks5://127.0.0.1:{proxy}"), "proxyBypassList": "<-loopback>" }),
        };
        let created: Value = self.cdp().call(BROWSER, "Target.createBrowserContext", params).await?;
        created["browserContextId"].as_str().map(Into::into).ok_or(Error::Replaced)
    }

    /// The id of the browser's own context. An older browser tells it only by way of a page.
    async fn profile_id(&self) -> Result<String> {
        let contexts: Value = self.cdp().call(BROWSER, "Target.getBrowserContexts", json!({})).await?;
        if let Some(id) = contexts["defaultBrowserContextId"].as_str() {
            return Ok(id.into());
        }
        let tab = json!({ "targetId": self.create_target().await? });
        let told: Value = self.cdp().call(BROWSER, "Target.getTargetInfo", tab.clone()).await?;
        if self.shared.is_guest() {
            self.cdp().send(BROWSER, "Target.closeTarget", tab);
        }
        told["targetInfo"]["browserContextId"].as_str().map(Into::into).ok_or(Error::Replaced)
    }

    /// Takes over the tabs and workers that the context has already. The first becomes current.
    async fn take_over_targets(&self, first: Option<String>) -> Result<()> {
        let mut found = router::targets(self.cdp()).await?;
        found.retain(|target| {
            let is_kind = target.kind == "page" || target.is_shared_worker();
            is_kind
                && target.browser_context_id.as_ref() == Some(&self.id)
                && !self.shared.lock().knows(&target.target_id)
        });
        found.sort_by_key(|target| Some(&target.target_id) != first.as_ref());
        self.shared.lock().is_adopting = true;
        for target in &found {
            // It may have closed meanwhile.
            let _ = self.browser.router.take_over(self.cdp(), &target.target_id).await;
        }
        self.shared.update(|state| (state.is_adopting, state.notices) = (false, Vec::new()));
        Ok(())
    }

    /// The same for the workers alone.
    async fn take_over_workers(&self) -> Result<()> {
        for target in router::targets(self.cdp()).await? {
            if target.is_shared_worker() && target.browser_context_id.as_ref() == Some(&self.id) {
                let _ = self.browser.router.take_over(self.cdp(), &target.target_id).await;
            }
        }
        Ok(())
    }

    pub(crate) fn cdp(&self) -> &Connection {
        &self.browser.cdp
    }

    pub fn options(&self) -> &Options {
        &self.shared.options
    }

    pub(crate) fn scoped(&self, params: Value) -> Value {
        self.shared.scoped(&self.id, params)
    }

    /// With all that the operator and a person have granted since the context was opened.
    pub fn policy(&self) -> Policy {
        self.shared.lock().policy.clone()
    }

    pub fn vault(&self) -> &Vault {
        &self.shared.vault
    }

    /// Refs go on from `last`, so that a session that has lost its browser never reuses one.
    pub fn number_refs_after(&self, last: u32) {
        self.shared.lock().last_ref = last;
    }

    pub fn last_ref(&self) -> u32 {
        self.shared.lock().last_ref
    }

    pub(crate) async fn create_target(&self) -> Result<String> {
        let mut params = self.scoped(json!({ "url": "about:blank" }));
        // A tab that came to the front would get the keys that the person is typing.
        if self.shared.is_guest() {
            params["background"] = true.into();
        }
        let created: Value = self.cdp().call(BROWSER, "Target.createTarget", params).await?;
        created["targetId"].as_str().map(Into::into).ok_or(Error::Replaced)
    }

    /// Opens a blank tab and makes it current.
    pub(crate) async fn new_tab(&self) -> Result<()> {
        let id = self.create_target().await?;
        if self.shared.is_guest() {
            self.adopt_tab(&id).await?;
        }
        let attached = self.shared.until(Instant::now() + PAGE_TIMEOUT, |state| {
            state.tabs.iter().find(|tab| tab.id == id && !tab.is_catching_up).map(|tab| tab.session.clone())
        });
        let session = attached.await.ok_or(Error::Unresponsive)?;
        self.shared.update(|state| state.current = id);
        // A navigation would overtake the tab's set-up, and its events would be lost. This answer comes after the set-up.
        self.cdp().call::<IgnoredAny>(&session, "Page.getFrameTree", json!({})).await.map(drop)
    }

    /// The CDP session of the current tab, which is a new one if the last has been closed.
    pub(crate) async fn tab_session(&self) -> Result<String> {
        if self.shared.lock().tab().is_none() {
            self.new_tab().await?;
        }
        let is_ready = |state: &mut State| {
            let is_busy = state.tab().is_some_and(|tab| tab.is_catching_up && tab.check().is_ok() && !tab.is_doubtful);
            (!is_busy || state.closed.is_some()).then_some(())
        };
        self.shared.until(Instant::now() + PAGE_TIMEOUT, is_ready).await.ok_or(Error::Unresponsive)?;
        self.shared.lock().tab().map(|tab| tab.session.clone()).ok_or(Error::Replaced)
    }

    pub async fn tabs(&self) -> Result<Vec<TabInfo>> {
        self.tab_session().await?;
        let target_infos = router::targets(self.cdp()).await?;
        let to_borrow = self.tabs_to_borrow(&target_infos);
        let state = self.shared.lock();
        let own = state.tabs.iter().filter_map(|tab| target_infos.iter().find(|target| target.target_id == tab.id));
        let tabs = own.chain(to_borrow).map(|TargetInfo { target_id, title, url, .. }| TabInfo {
            id: short_id(target_id),
            target_id: target_id.clone(),
            title: title.clone(),
            url: url.clone(),
            current: *target_id == state.current,
        });
        Ok(tabs.collect())
    }

    /// The URL of the current tab, known without asking its page.
    pub fn url(&self) -> String {
        self.shared.lock().tab().map_or_else(|| "about:blank".into(), |tab| tab.main().url.clone())
    }

    /// The current tab and its address: what an agent's plan was made for.
    pub fn place(&self) -> (String, String) {
        let tab = self.shared.lock().current.clone();
        (tab, self.url())
    }

    /// The browser's own ids for the current tab.
    pub fn ids(&self) -> Value {
        json!(self.shared.lock().tab().map(|tab| json!({ "target_id": tab.id, "session_id": tab.session })))
    }

    /// The current tab is waiting for its next page, and answers nothing until that comes.
    pub fn is_fetching(&self) -> bool {
        self.shared.lock().tab().is_some_and(|tab| tab.main().phase == Phase::Fetching)
    }

    /// Texts that came and went during the latest action.
    pub fn flashed(&self) -> Vec<String> {
        self.shared.lock().activity.flashed.clone()
    }

    /// The file that the latest action downloaded.
    pub fn last_download(&self) -> Option<PathBuf> {
        self.shared.lock().activity.downloaded.last().cloned()
    }

    /// The HTTP status of the current page, if it is an error.
    pub fn error_status(&self) -> Option<u16> {
        self.shared.lock().tab()?.status.filter(|&status| status >= 400)
    }

    pub fn dialog(&self) -> Option<Dialog> {
        self.shared.lock().tab()?.dialog.clone()
    }

    /// Waits for a dialog, as one that a timer opens.
    pub async fn expect_dialog(&self, deadline: Instant) -> Option<Dialog> {
        self.shared.until(deadline, |state| state.tab()?.dialog.clone()).await
    }

    /// Waits for the last action's download, for as long as it goes on growing within `timeout`.
    pub async fn expect_download(&self, timeout: Duration) -> Result<Option<PathBuf>> {
        let mut since = Instant::now();
        loop {
            let finished = self.shared.until(since + timeout, |state| {
                state.activity.downloaded.first().cloned().map(Ok).or(state.activity.refused_download.clone().map(Err))
            });
            let finished = finished.await;
            match self.shared.lock().download_progress() {
                Some(progressed) if finished.is_none() && progressed > since => since = progressed,
                _ => return finished.transpose(),
            }
        }
    }

    pub fn take_notices(&self) -> Vec<Notice> {
        std::mem::take(&mut self.shared.lock().notices)
    }

    /// The user is about to see the page, with the messages that it shows now.
    pub fn note_look(&self) {
        self.shared.lock().messages_seen();
    }

    pub fn notify(&self, notice: Notice) {
        self.shared.lock().notify(notice);
    }

    /// The latest console errors and requests that have not been taken yet.
    pub fn take_log(&self, kind: Option<LogKind>) -> Vec<String> {
        let log = &mut self.shared.lock().log;
        let (taken, left) = log.drain(..).partition(|(own, _)| kind.is_none_or(|kind| kind == *own));
        *log = left;
        taken.into_iter().map(|(_, line)| line).collect()
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let (cdp, router) = (self.cdp(), &self.browser.router);
        router.remove(&self.id);
        if !self.shared.has_profile {
            return cdp.send(BROWSER, "Target.disposeBrowserContext", json!({ "browserContextId": self.id }));
        }
        self.shared.leave_as_guest();
        let tabs: Vec<_> = self.shared.lock().tabs.iter().map(|tab| (tab.id.clone(), tab.session.clone())).collect();
        for (tab, session) in tabs {
            if self.options().is_attached() {
                cdp.send(BROWSER, "Target.detachFromTarget", json!({ "sessionId": session }));
                drop(router.take_over(cdp, &tab));
            } else {
                cdp.send(BROWSER, "Target.closeTarget", json!({ "targetId": tab }));
            }
        }
        self.browser.is_profile_taken.store(false, Ordering::Release);
    }
}
