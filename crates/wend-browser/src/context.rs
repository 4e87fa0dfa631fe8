//! A browser context: one isolated set of tabs and cookies, with its own policy, proxy, downloads and ledger of writes.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::time::{Instant, sleep_until};
use wend_core::emulation::Emulation;
use wend_core::policy::{Checkable, Facts, Permit, Policy, Refusal};
use wend_core::report::Notice;
use wend_core::secret::{Passwords, Vault};

use crate::browser::{Browser, ProfileProxy};
use crate::cdp::BROWSER;
use crate::gate::Mocks;
use crate::journal::Event;
use crate::log_reader::Logs;
use crate::pool::{ContextPool, Idle, WeakPool};
use crate::proxy::Proxy;
use crate::request::Requests;
use crate::state::{ContextOptions, Footprint, Shared};
use crate::storage_state::{StorageChanges, StorageState};
use crate::tabs::{TabInfo, Tabs};
use crate::writes::Writes;
use crate::{Error, Loss, Options, Result, gate, health, held_sockets, router, storage, user_profile, web};

/// The most that one browser may have.
const MAX_CONTEXTS: usize = 256;

/// Dropping a context closes its tabs, but for those in the profile of an attached browser and one that goes to a pool.
pub struct Context {
    browser: Arc<Browser>,
    shared: Arc<Shared>,
    pub(crate) tabs: Tabs,
    proxy: Option<Proxy>,
    pool: Option<WeakPool>,
}

impl Context {
    /// With a `pool`, the context may be one that an earlier session has left there, and may go there in the end.
    pub async fn open(browser: Arc<Browser>, mut options: ContextOptions, pool: Option<&ContextPool>) -> Result<Self> {
        if options.hold.is_some() && browser.options.is_attached() {
            return Err(Error::Io(
                "a plan needs a browser that wend starts itself, to be sure that no write leaves".into(),
            ));
        }
        if browser.router.contexts().len() >= MAX_CONTEXTS {
            return Err(Error::Io(format!("{MAX_CONTEXTS} sessions are open, which is the limit. Close one first")));
        }
        let saved = options.storage.take();
        if !options.vault.is_empty() || saved.is_some() {
            browser.cdp.keep_confidential();
        }
        if !options.vault.is_empty() {
            // The address of an image or a script can carry a secret too.
            gate::enable(&browser.cdp, true).await?;
        }
        options.journal.tell(match browser.endpoint.websocket.as_ref().map(web::origin) {
            Some(address) => Event::new("browser_connected", format!("Browser connected at {address}")).at(&address),
            None => Event::new("browser_connected", "Browser connected"),
        });
        let wants_profile = browser.options.shares_profile() && !options.isolated;
        let has_profile = wants_profile && !browser.is_profile_taken.swap(true, Ordering::AcqRel);
        let shared = Shared::new(browser.cdp.clone(), browser.options.clone(), &browser.info, options, has_profile);
        let shared = Arc::new(shared);
        let tabs = Tabs { shared: shared.clone(), router: browser.router.clone() };
        let mut context = Self { browser, shared: shared.clone(), tabs, proxy: None, pool: None };
        let start = saved.unwrap_or_default();
        // An attached browser has no proxy to cut a session's connections, and a recording ends with its tab.
        let may_pass_on = !has_profile && !shared.options.is_attached() && !shared.options.records();
        let (idle, inherited) = match pool.filter(|_| may_pass_on) {
            Some(pool) => pool.take(&context.browser, &start).await.unzip(),
            None => (None, None),
        };
        if pool.is_some() && may_pass_on {
            shared.lock().footprint = Some(Footprint::new(&start, inherited.unwrap_or_default()));
        }
        match idle {
            Some(idle) => context.begin_in(idle, &start).await?,
            None => context.begin_anew(&start).await?,
        }
        context.pool = pool.filter(|_| !has_profile).map(ContextPool::downgrade);
        if let Some(network) = &context.browser.network {
            network.look_for(&shared.cdp);
        }
        let shared = Arc::downgrade(&shared);
        tokio::spawn(async move {
            while let Some(next) = shared.upgrade().map(|shared| shared.lock().report_slow_requests()) {
                sleep_until(next).await;
            }
        });
        Ok(context)
    }

    /// Returns the proxy's port.
    async fn start_proxy(&mut self, listener: Option<Arc<TcpListener>>) -> Result<u16> {
        let proxy = Proxy::start(self.shared.clone(), listener).await;
        let proxy = proxy.map_err(|error| Error::Io(format!("could not start the session's proxy: {error}")))?;
        Ok(self.proxy.insert(proxy).port)
    }

    async fn begin_anew(&mut self, start: &StorageState) -> Result<()> {
        let (shared, has_profile) = (self.shared.clone(), self.shared.has_profile);
        let listener = match &self.browser.profile_proxy {
            Some(ProfileProxy::Open(listener)) if has_profile => Some(listener.clone()),
            _ => None,
        };
        let port = self.start_proxy(listener).await?;
        shared.set_id(if has_profile { self.profile_id().await? } else { self.create(port).await? });
        router::set_up_context(&shared);
        let filled_tab = storage::load(&self.tabs, start).await?;
        self.browser.router.add(shared);
        if has_profile || filled_tab.is_some() {
            self.tabs.take_over(filled_tab).await?;
        }
        self.tabs.session().await.map(drop)
    }

    /// Takes over a context that has been wiped, and has the web storage of `start` already.
    async fn begin_in(&mut self, mut idle: Idle, start: &StorageState) -> Result<()> {
        let (shared, listener) = (self.shared.clone(), idle.proxy.listener.clone());
        shared.set_id(idle.shared.id().into());
        shared.lock().take_tab_of(&mut idle.shared.lock());
        self.browser.router.hand_over(&shared);
        idle.is_taken = true;
        drop(idle);
        router::set_up_downloads(&shared);
        held_sockets::add_session(&shared, &self.tabs.session().await?);
        storage::load_cookies(&self.tabs, &start.cookies).await?;
        self.start_proxy(Some(listener)).await.map(drop)
    }

    async fn create(&self, proxy: u16) -> Result<String> {
        let params = match self.options().is_attached() {
            true => json!({}),
            // Each context must say again that loopback is no exception.
            false => json!({ "proxyServer": format!("socks5://127.0.0.1:{proxy}"), "proxyBypassList": "<-loopback>" }),
        };
        let created: Value = self.shared.cdp.call(BROWSER, "Target.createBrowserContext", params).await?;
        created["browserContextId"].as_str().map(Into::into).ok_or(Error::Replaced)
    }

    /// The id of the browser's own context. An older browser tells it only by way of a page.
    async fn profile_id(&self) -> Result<String> {
        let cdp = &self.shared.cdp;
        let contexts: Value = cdp.call(BROWSER, "Target.getBrowserContexts", json!({})).await?;
        if let Some(id) = contexts["defaultBrowserContextId"].as_str() {
            return Ok(id.into());
        }
        let tab = json!({ "targetId": self.tabs.create_target().await? });
        let told: Value = cdp.call(BROWSER, "Target.getTargetInfo", tab.clone()).await?;
        if self.shared.is_in_user_profile() {
            cdp.send(BROWSER, "Target.closeTarget", tab);
        }
        told["targetInfo"]["browserContextId"].as_str().map(Into::into).ok_or(Error::Replaced)
    }

    pub fn options(&self) -> &Options {
        &self.shared.options
    }

    pub fn vault(&self) -> &Vault {
        &self.shared.vault
    }

    /// The session's passwords that are none of the operator's secrets.
    pub fn passwords(&self) -> Passwords {
        self.shared.journal.passwords()
    }

    pub fn writes(&self) -> Writes<'_> {
        Writes(&self.shared)
    }

    pub fn requests(&self) -> Requests<'_> {
        Requests(&self.shared)
    }

    pub async fn tabs(&self) -> Result<Vec<TabInfo>> {
        self.tabs.list().await
    }

    /// Every cookie, and the storage of the origins that are open now, were loaded, or have been shown in a tab.
    pub async fn storage_state(&self) -> Result<StorageState> {
        storage::read(&self.tabs).await
    }

    /// How the storage state differs from the one that the context began with.
    pub async fn storage_changes(&self) -> Result<StorageChanges> {
        let after = self.storage_state().await?;
        Ok(StorageChanges { before: self.shared.lock().stored.loaded.clone(), after })
    }

    /// The policy, with all that the operator and a person have granted since the context was opened.
    pub fn policy(&self) -> Policy {
        self.shared.lock().policy.clone()
    }

    /// Only the operator's grants and answers may amend the policy.
    pub fn amend_policy(&self, amend: impl FnOnce(&mut Policy)) {
        amend(&mut self.shared.lock().policy);
    }

    /// Brings the gate in line with a policy that has gained `--dev`.
    pub async fn watch_loopback(&self) -> bool {
        gate::watch_loopback(&self.shared).await
    }

    pub fn check<A: Checkable>(&self, action: A) -> std::result::Result<Permit<A>, Refusal> {
        let navigation = matches!(action.facts(), Facts::Navigate { .. }).then(|| action.facts().clone());
        self.shared.lock().policy.check(action).inspect_err(|refusal| {
            if let Some(event) = navigation.and_then(|facts| Event::of_refusal(&facts, refusal)) {
                self.shared.journal.tell(event);
            }
        })
    }

    /// While there is someone to ask, the gate holds what it would refuse, and settling returns early.
    pub fn set_can_ask(&self, can_ask: bool) {
        self.shared.lock().decisions.can_ask = can_ask;
    }

    /// The first request that waits for a person's answer.
    pub fn held(&self) -> Option<(Facts, Refusal)> {
        self.shared.lock().held()
    }

    /// Has the held requests decided again, under the policy as it is now.
    pub async fn release_held(&self) {
        self.shared.update(|state| state.release_held());
        // The gate's tasks are to have their turn before anyone looks at the outcome.
        tokio::task::yield_now().await;
    }

    /// Ends what was permitted for one step, however the step itself has ended.
    pub fn end_step(&self) {
        self.shared.update(|state| {
            (state.decisions.can_ask, state.activity.running) = (false, false);
            state.policy.end_step();
            state.release_held();
        });
    }

    /// What the gate and the proxy have decided since this was last asked.
    pub fn take_decisions(&self) -> Vec<(Facts, Option<Refusal>)> {
        std::mem::take(&mut self.shared.lock().decisions.decided)
    }

    /// A page or a write that was refused after the reply to its action.
    pub fn take_late_refusal(&self) -> Option<Refusal> {
        self.shared.lock().decisions.late.take()
    }

    /// Refs go on from `last`, so that a session that has lost its browser never reuses one.
    pub fn number_refs_after(&self, last: u32) {
        self.shared.lock().last_ref = last;
    }

    pub fn last_ref(&self) -> u32 {
        self.shared.lock().last_ref
    }

    /// Fingerprints are for learning a flow and for checking its lock. A run that does neither can save their cost.
    pub fn take_fingerprints(&self, takes: bool) {
        self.shared.lock().skips_fingerprints = !takes;
    }

    /// The file that the latest action downloaded.
    pub fn last_download(&self) -> Option<PathBuf> {
        self.shared.lock().activity.downloaded.last().cloned()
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

    pub fn notify(&self, notice: Notice) {
        self.shared.lock().notify(notice);
    }

    pub fn take_notices(&self) -> Vec<Notice> {
        std::mem::take(&mut self.shared.lock().notices)
    }

    pub fn logs(&self) -> Logs<'_> {
        Logs(&self.shared)
    }

    pub fn mocks(&self) -> Mocks<'_> {
        Mocks(&self.shared)
    }

    pub fn emulation(&self) -> Emulation {
        self.shared.emulation.lock().clone()
    }

    /// Waits while the connection is being restored, and says why the context is of no more use, if it is not.
    pub async fn loss(&self) -> Option<Loss> {
        let loss = self.browser.loss().await;
        self.shared.lock().closed.or(loss)
    }

    /// The deeper cause of a step's failure, if it has one. A browser that turns out to be frozen is given up.
    /// With no `error`, every command succeeded, and what was to come of them did not.
    pub async fn cause_of(&self, error: Option<&Error>) -> Option<Error> {
        let (shared, cdp) = (&self.shared, &self.shared.cdp);
        let is_silence =
            matches!(error, Some(Error::Unresponsive | Error::Overdue { .. })) || shared.lock().is_fetching();
        if is_silence && let Some(tab) = shared.lock().tab_mut() {
            tab.may_be_frozen = true;
        }
        if is_silence || !self.options().is_attached() {
            // It is the network process that answers for cookies.
            let (browser, network) = tokio::join!(
                health::answers(cdp, "Browser.getVersion", json!({})),
                health::answers(cdp, "Storage.getCookies", shared.scoped(json!({})))
            );
            match (browser, network) {
                (true, true) => {}
                _ if self.options().is_attached() => cdp.disconnect(Loss::Dropped),
                (true, false) => cdp.disconnect(Loss::Network),
                (false, _) => cdp.disconnect(Loss::Frozen),
            }
        }
        self.browser.check_network_process();
        let state = shared.lock();
        let has_crashed =
            state.tab().is_some_and(|tab| tab.crashed) && (is_silence || error.is_none_or(Error::is_gone));
        state.closed.map(Error::Closed).or(has_crashed.then_some(Error::Crashed))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let (shared, cdp, router) = (&self.shared, &self.shared.cdp, &self.browser.router);
        if let Some((pool, proxy)) = self.pool.take().and_then(|pool| Some((pool, self.proxy.take()?))) {
            return pool.put(self.browser.clone(), shared.clone(), proxy);
        }
        if !shared.has_profile {
            return self.browser.dispose(shared);
        }
        router.remove(shared.id());
        user_profile::leave(shared);
        let tabs: Vec<_> = shared.lock().tabs.iter().map(|tab| (tab.id.clone(), tab.session.clone())).collect();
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
