//! The owner of the browser process.

use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::{Arc, MutexGuard, PoisonError};

use futures_util::future::join_all;
use tokio::sync::Mutex;
use wend_browser::{Browser, CloudError, Options};

use crate::error::{Error, Result};
use crate::lifecycle::Teardown;
use crate::runs::Runs;
use crate::{Session, Settings, folder};

/// One browser, started or attached to when first needed, and again if it is lost. Clones share it.
#[derive(Clone)]
pub struct Wend(Arc<Inner>, Arc<Settings>);

struct Inner {
    options: Arc<Options>,
    runs: Runs,
    browser: Mutex<Option<Arc<Browser>>>,
    teardowns: std::sync::Mutex<Teardowns>,
}

#[derive(Default)]
struct Teardowns {
    unsettled: Vec<Arc<Teardown>>,
    count: usize,
}

/// Where a browser is.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct BrowserInfo {
    /// Of one that wend has launched.
    pub process_id: Option<u32>,
    /// The folder of its profile, if wend has launched it.
    pub user_data_dir: Option<PathBuf>,
    /// Its debugging port. Empty unless wend is attached, or `remote-debugging-port` is set.
    pub http_url: String,
    /// The same as a WebSocket.
    pub websocket_url: String,
    /// The id of a cloud browser.
    pub cloud_id: Option<String>,
    /// Where a person can watch a cloud browser.
    pub live_url: Option<String>,
}

impl Wend {
    /// Starts no browser yet. Fails on settings that contradict each other.
    pub fn new(mut settings: Settings) -> Result<Self> {
        let state = folder::resolved(&settings.state()?);
        if let Some(name) = &settings.profile_name {
            settings.browser.user_data_dir = Some(state.join("profiles").join(name));
        }
        let options = Arc::new(settings.browser.clone());
        options.check().map_err(Error::input)?;
        options.storage_state_path.as_deref().map(crate::storage_file::read).transpose()?;
        if options.is_attached() && settings.written.proxy.server.is_some() {
            tracing::warn!("an attached browser makes its own connections, so only wend's own use --proxy-server");
        }
        let runs = Runs::at(&state.join("runs"));
        let inner = Inner { options, runs, browser: Mutex::new(None), teardowns: Default::default() };
        Ok(Self(Arc::new(inner), Arc::new(settings)))
    }

    /// A session with cookies and tabs of its own, and a new folder under the state directory. With a profile or an
    /// attached browser, the first session to be used has that browser's cookies, until it ends.
    pub fn session(&self) -> Session {
        self.session_in(self.0.runs.another())
    }

    /// A session that keeps its trajectory and files in `folder`.
    pub fn session_in(&self, folder: impl Into<PathBuf>) -> Session {
        Session::new(self.clone(), folder::resolved(&folder.into()))
    }

    /// Saves the sessions' storage states and recordings, and then ends the browser and deletes its temporary profile.
    /// A cloud browser is stopped, and any other attached one is left running.
    pub async fn close(&self) {
        let teardowns = self.teardowns().unsettled.clone();
        join_all(teardowns.iter().map(|teardown| self.settle(teardown))).await;
        if let Some(browser) = self.0.browser.lock().await.take() {
            browser.close().await;
        }
    }

    /// Starts the browser if need be, and says where it is.
    pub async fn browser_info(&self) -> Result<BrowserInfo> {
        let place = self.browser().await?.endpoint.clone();
        let origin = place.websocket.as_ref().map(|url| url.origin().ascii_serialization().replacen("ws", "http", 1));
        Ok(BrowserInfo {
            process_id: place.process_id,
            user_data_dir: place.profile,
            http_url: origin.unwrap_or_default(),
            websocket_url: place
                .websocket
                .map(|url| wend_core::secret::without_passwords(url.as_str()).into())
                .unwrap_or_default(),
            cloud_id: place.cloud_id,
            live_url: place.live_url,
        })
    }

    /// Puts the stable headless shell of Chrome for Testing into the cache, where it is then found, and gives its path.
    /// `progress` hears how many bytes have come, and of how many if that is known.
    pub async fn install_browser(&self, mut progress: impl FnMut(u64, Option<u64>) + Send) -> Result<PathBuf> {
        Ok(wend_browser::install(self.options(), &mut progress).await?)
    }

    /// Stops the cloud browser with this id, or else the one that is in use.
    pub async fn stop_cloud_browser(&self, id: Option<&str>) -> Result<()> {
        let own = self.0.browser.lock().await.as_ref().and_then(|browser| browser.endpoint.cloud_id.clone());
        match id.filter(|id| Some(*id) != own.as_deref()) {
            Some(other) => wend_browser::stop_cloud_browser(self.options(), other).await?,
            None if own.is_some() => self.close().await,
            None => return Err(wend_browser::Error::Cloud(CloudError::NoSession).into()),
        }
        Ok(())
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.1
    }

    /// The same browser, under settings that one call has added to.
    pub(crate) fn with_settings(&self, settings: Settings) -> Self {
        Self(self.0.clone(), Arc::new(settings))
    }

    pub(crate) fn options(&self) -> &Options {
        &self.0.options
    }

    pub(crate) async fn browser(&self) -> Result<Arc<Browser>> {
        let mut slot = self.0.browser.lock().await;
        if let Some(browser) = slot.clone() {
            if browser.loss().await.is_none() {
                return Ok(browser);
            }
            // Its profile must be free before the next one starts.
            browser.close().await;
        }
        *slot = None;
        Ok(slot.insert(Browser::start(self.0.options.clone()).await?).clone())
    }

    fn teardowns(&self) -> MutexGuard<'_, Teardowns> {
        self.0.teardowns.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn register(&self, make: impl FnOnce(usize) -> Teardown) -> Arc<Teardown> {
        let mut teardowns = self.teardowns();
        teardowns.count += 1;
        let teardown = Arc::new(make(teardowns.count));
        teardowns.unsettled.push(teardown.clone());
        teardown
    }

    /// Settles the estate of a session that has ended. With no runtime at hand, [`Self::close`] does.
    pub(crate) fn inherit(&self, teardown: Arc<Teardown>) {
        teardown.is_abandoned.store(true, Ordering::Relaxed);
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            let wend = self.clone();
            runtime.spawn(async move { wend.settle(&teardown).await });
        }
    }

    async fn settle(&self, teardown: &Arc<Teardown>) {
        teardown.settle().await;
        self.teardowns().unsettled.retain(|other| !Arc::ptr_eq(other, teardown));
    }

    pub(crate) async fn await_ended_sessions(&self) {
        let teardowns = self.teardowns().unsettled.clone();
        for teardown in teardowns.iter().filter(|teardown| teardown.is_abandoned.load(Ordering::Relaxed)) {
            teardown.release().await;
        }
    }
}
