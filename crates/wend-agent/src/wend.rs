//! The owner of the browser process.

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use wend_browser::CloudError;
use wend_flow::batch::{self, Batch, BatchOutcome, SessionSource};
use wend_flow::{Flow, Outcome, Run};
use wend_session::error::Result;
use wend_session::{SessionSettings, SharedBrowser, folder};

use crate::agent::ModelAssistant;
use crate::context::AgentContext;
use crate::session::Session;
use crate::settings::Settings;

/// One browser, started or attached to when first needed, and again if it is lost. Clones share it.
#[derive(Clone)]
pub struct Wend {
    pub(crate) browser: SharedBrowser,
    pub(crate) settings: Arc<Settings>,
    session_settings: Arc<SessionSettings>,
}

/// Where a browser is.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct BrowserInfo {
    /// The browser's process, if wend has launched it.
    pub process_id: Option<u32>,
    /// The folder of the browser's profile, if wend has launched it.
    pub user_data_dir: Option<PathBuf>,
    /// The address of the debugging port. Empty unless wend is attached, or `remote-debugging-port` is set.
    pub http_url: String,
    /// The WebSocket address of the debugging port.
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
        let browser = SharedBrowser::new(settings.browser.clone(), &state)?;
        if settings.browser.is_attached() && settings.written.proxy_server.is_some() {
            tracing::warn!("an attached browser makes its own connections, so only wend's own use --proxy-server");
        }
        Ok(Self::sharing(browser, settings))
    }

    pub(crate) fn sharing(browser: SharedBrowser, settings: Settings) -> Self {
        let session_settings = Arc::new(SessionSettings {
            policy: settings.policy.clone(),
            vault: settings.vault.clone(),
            no_questions: settings.no_questions,
            grant_store: settings.config_file.clone().map(|file| Arc::new(crate::settings::ConfigFile(file)) as _),
            upstream: settings.upstream.clone(),
            resolver: settings.resolver.clone(),
            timeout: settings.timeout,
            files_base: settings.agent.file_system.clone(),
            trace_format: &wend_browser_use::Trace,
        });
        Self { browser, settings: settings.into(), session_settings }
    }

    /// Whether `attach` has had a person's browser ask them for leave. Another process would have it ask again.
    pub fn has_asked_to_attach(&self) -> bool {
        self.browser.has_asked_to_attach()
    }

    /// A session with cookies and tabs of its own, and a new folder under the state directory. With a profile or an
    /// attached browser, the first session to be used has that browser's cookies, until it ends.
    pub fn session(&self) -> Session {
        self.session_in(self.browser.new_folder())
    }

    /// A session that keeps its trajectory and files in `folder`.
    pub fn session_in(&self, folder: impl Into<PathBuf>) -> Session {
        Session {
            core: wend_session::Session::new(self.browser.clone(), self.session_settings.clone(), &folder.into()),
            context: self.agent_context(),
            learner: Default::default(),
        }
    }

    fn agent_context(&self) -> AgentContext {
        AgentContext { settings: self.settings.clone(), browser_use: Default::default() }
    }

    /// Saves the sessions' storage states and recordings, and then ends the browser and deletes its temporary profile.
    /// A cloud browser is stopped, and any other attached one is left running.
    pub async fn close(&self) {
        self.browser.close().await;
    }

    /// Starts the browser if need be, and says where it is.
    pub async fn browser_info(&self) -> Result<BrowserInfo> {
        let place = self.browser.get().await?.endpoint.clone();
        let origin = place.websocket.as_ref().map(|url| url.origin().ascii_serialization().replacen("ws", "http", 1));
        let websocket_url = place.websocket.map(|url| wend_core::secret::without_passwords(url.as_str()).into());
        Ok(BrowserInfo {
            process_id: place.process_id,
            user_data_dir: place.profile,
            http_url: origin.unwrap_or_default(),
            websocket_url: websocket_url.unwrap_or_default(),
            cloud_id: place.cloud_id,
            live_url: place.live_url,
        })
    }

    /// Puts the stable headless shell of Chrome for Testing into the cache, where it is then found, and gives its path.
    /// `progress` hears how many bytes have come, and of how many if that is known.
    pub async fn install_browser(&self, mut progress: impl FnMut(u64, Option<u64>) + Send) -> Result<PathBuf> {
        Ok(wend_browser::install(self.browser.options(), &mut progress).await?)
    }

    /// Stops the cloud browser with this id, or else the one that is in use.
    pub async fn stop_cloud_browser(&self, id: Option<&str>) -> Result<()> {
        let own = self.browser.if_started().await.and_then(|browser| browser.endpoint.cloud_id.clone());
        match id.filter(|id| Some(*id) != own.as_deref()) {
            Some(other) => wend_browser::stop_cloud_browser(self.browser.options(), other).await?,
            None if own.is_some() => self.close().await,
            None => return Err(wend_browser::Error::Cloud(CloudError::NoSession).into()),
        }
        Ok(())
    }

    /// Runs the rows of `batch` that are due. A row that does not succeed is part of the outcome. An error is about the
    /// batch as a whole: its input, its folder, its setup, the browser or the queue.
    pub async fn run_batch(&self, batch: Batch) -> Result<BatchOutcome> {
        batch::run_batch(batch, &self.settings.secret_names(), || Ok(self)).await
    }

    /// Runs the rows that batches put on a queue, with the grants and secrets of these settings. Once `stop` completes,
    /// it finishes the rows in hand and returns. The future is not `Send`.
    #[cfg(feature = "nats")]
    pub async fn run_worker(
        &self,
        options: batch::WorkerOptions,
        on_event: impl FnMut(batch::BatchEvent<'_>) + Send + 'static,
        stop: impl Future<Output = ()> + Send + 'static,
    ) -> Result<()> {
        batch::run_worker(self, options, on_event, stop).await
    }
}

impl SessionSource for Wend {
    fn new_session(&self, folder: Option<PathBuf>) -> wend_session::Session {
        folder.map_or_else(|| self.session(), |folder| self.session_in(folder)).core
    }

    fn run_flow<'a>(
        &'a self,
        session: &'a mut wend_session::Session,
        flow: &'a Flow,
        run: Run,
    ) -> BoxFuture<'a, Outcome> {
        Box::pin(async {
            wend_flow::run_flow(session, &mut ModelAssistant::new(&mut self.agent_context()), flow, run).await
        })
    }
}
