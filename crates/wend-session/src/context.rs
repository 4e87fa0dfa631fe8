//! A session's browser page: opening it on first use, replacing one that is lost, and ending it.

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use wend_browser::{Context, ContextOptions, ContextPool, Event, Journal, Loss, Page, StorageState, WriteHold};
use wend_core::policy::Policy;

use crate::error::Result;
use crate::settings::SessionSettings;
use crate::shared_browser::SharedBrowser;
use crate::storage_file;
use crate::teardown::{self, Teardown};

pub struct LazyContext {
    pub browser: SharedBrowser,
    pub settings: Arc<SessionSettings>,
    pub journal: Arc<Journal>,
    /// The cookies and storage to begin with, in place of those of any profile or file.
    pub start: Option<Arc<StorageState>>,
    pub pool: Option<ContextPool>,
    pub hold: Option<WriteHold>,
    pub downloads: PathBuf,
    /// The policy and the last ref outlive a context that is lost.
    policy: Policy,
    last_ref: u32,
    page: Option<Arc<Page>>,
    teardown: Option<Arc<Teardown>>,
}

impl LazyContext {
    pub fn new(browser: SharedBrowser, settings: Arc<SessionSettings>, downloads: PathBuf) -> Self {
        let journal = Arc::new(Journal::new(settings.vault.clone(), browser.options().traces_dir.is_some()));
        let policy = settings.policy.clone();
        Self {
            browser,
            settings,
            journal,
            start: None,
            pool: None,
            hold: None,
            downloads,
            policy,
            last_ref: 0,
            page: None,
            teardown: None,
        }
    }

    pub fn if_open(&self) -> Option<&Arc<Page>> {
        self.page.as_ref()
    }

    pub fn teardown(&self) -> Option<Arc<Teardown>> {
        self.teardown.clone()
    }

    pub fn amend_policy(&mut self, amend: impl Fn(&mut Policy)) {
        amend(&mut self.policy);
        if let Some(page) = &self.page {
            page.context().amend_policy(amend);
        }
    }

    pub async fn get(&mut self) -> Result<Arc<Page>> {
        let Some(page) = self.page.clone() else { return self.open_boxed().await };
        page.context().loss().await.map_or(Ok(page), |loss| Err(wend_browser::Error::Closed(loss).into()))
    }

    /// The box keeps the code that launches a browser out of every future that may need one.
    fn open_boxed(&mut self) -> BoxFuture<'_, Result<Arc<Page>>> {
        Box::pin(self.open())
    }

    async fn open(&mut self) -> Result<Arc<Page>> {
        let (settings, options) = (&self.settings, self.browser.options());
        // A session that has just ended may hold the profile, or be saving the state that this one is to load.
        self.browser.await_ended_sessions().await;
        let file = options.storage_state_path.as_ref().filter(|_| self.start.is_none());
        let loaded = file.map(|file| storage_file::read(file)).transpose()?.map(Arc::new);
        if self.teardown.as_ref().is_none_or(|teardown| teardown.is_released()) && (file.is_some() || options.records())
        {
            let make =
                |number| Teardown::new(options, self.journal.clone(), file.cloned(), settings.trace_format, number);
            self.teardown = Some(self.browser.register(make));
        }
        let own = ContextOptions {
            policy: self.policy.clone(),
            vault: settings.vault.clone(),
            resolver: settings.resolver.clone(),
            upstream: settings.upstream.clone(),
            download_folder: self.downloads.clone(),
            journal: self.journal.clone(),
            recorder: self.teardown.as_ref().and_then(|teardown| teardown.recorder.clone()),
            storage: self.start.clone().or(loaded.clone()),
            isolated: self.start.is_some(),
            hold: self.hold.clone(),
        };
        let page = Arc::new(Page::current(Context::open(self.browser.get().await?, own, self.pool.as_ref()).await?));
        if let Some((state, file)) = loaded.zip(file) {
            self.journal.tell(state.event("storage_state_loaded", "loaded from", file));
        }
        page.context().number_refs_after(self.last_ref);
        self.replace(Some(page.clone()));
        Ok(page)
    }

    fn replace(&mut self, page: Option<Arc<Page>>) {
        if let Some(teardown) = &self.teardown {
            teardown.replace_page(page.clone());
        }
        self.page = page;
    }

    /// Lets go of a context whose browser is lost, so that the next step opens another.
    pub async fn drop_if_lost(&mut self) -> Option<Loss> {
        let page = self.page.clone()?;
        let loss = page.context().loss().await?;
        self.replace(None);
        (self.last_ref, self.policy) = (page.context().last_ref(), page.context().policy());
        Some(loss)
    }

    /// Whether a new context would begin with saved cookies.
    pub fn restores_cookies(&self) -> bool {
        let options = self.browser.options();
        options.shares_profile() || options.storage_state_path.is_some() || self.start.is_some()
    }
}

impl Drop for LazyContext {
    fn drop(&mut self) {
        if let Some(teardown) = self.teardown.take() {
            return self.browser.finish_in_background(teardown);
        }
        if self.page.is_some() {
            self.journal.tell(Event::close_requested());
            self.journal.tell(teardown::stopped());
        }
        self.journal.close();
    }
}
