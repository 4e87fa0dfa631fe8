//! The browser process that sessions share.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::join_all;
use tokio::sync::Mutex;
use wend_browser::{AttachRequest, Browser, Options};

use crate::error::{Error, Result};
use crate::runs::Runs;
use crate::storage_file;
use crate::teardown::Teardown;

/// One browser, started or attached to when first needed, and again if it is lost. Clones share it.
#[derive(Clone)]
pub struct SharedBrowser(Arc<Inner>);

struct Inner {
    options: Arc<Options>,
    runs: Runs,
    browser: Mutex<Option<Arc<Browser>>>,
    attach_request: Mutex<AttachRequest>,
    teardowns: parking_lot::Mutex<Teardowns>,
}

#[derive(Default)]
struct Teardowns {
    unfinished: Vec<Arc<Teardown>>,
    count: usize,
}

impl SharedBrowser {
    /// Starts nothing yet. The folders of sessions go under `state`.
    pub fn new(options: Options, state: &Path) -> Result<Self> {
        options.check().map_err(Error::input)?;
        options.storage_state_path.as_deref().map(storage_file::read).transpose()?;
        let runs = Runs::at(&state.join("runs"));
        let inner = Inner {
            options: options.into(),
            runs,
            browser: Mutex::new(None),
            attach_request: Mutex::default(),
            teardowns: Default::default(),
        };
        Ok(Self(Arc::new(inner)))
    }

    pub fn options(&self) -> &Options {
        &self.0.options
    }

    /// A path for the folder of one more session.
    pub fn new_folder(&self) -> PathBuf {
        self.0.runs.new_folder()
    }

    /// Returns the browser, after starting one if there is none or the last is lost.
    pub async fn get(&self) -> Result<Arc<Browser>> {
        let mut slot = self.0.browser.lock().await;
        if let Some(browser) = slot.clone() {
            if browser.loss().await.is_none() {
                return Ok(browser);
            }
            // The lost browser's profile must be free before the next one starts.
            browser.close().await;
        }
        *slot = None;
        let mut request = self.0.attach_request.lock().await;
        Ok(slot.insert(Browser::start(self.0.options.clone(), &mut request).await?).clone())
    }

    /// Whether a person's browser is asking them for leave to attach, or they have declined.
    pub fn has_asked_to_attach(&self) -> bool {
        self.0.options.attach && !self.0.attach_request.try_lock().is_ok_and(|request| !request.is_outstanding())
    }

    pub async fn if_started(&self) -> Option<Arc<Browser>> {
        self.0.browser.lock().await.clone()
    }

    /// Finishes the teardown of every session, and then ends the browser.
    pub async fn close(&self) {
        let teardowns = self.0.teardowns.lock().unfinished.clone();
        join_all(teardowns.iter().map(|teardown| self.finish(teardown))).await;
        if let Some(browser) = self.0.browser.lock().await.take() {
            browser.close().await;
        }
    }

    /// Registers a session's teardown. `make` gets the number of the session, from 1.
    pub(crate) fn register(&self, make: impl FnOnce(usize) -> Teardown) -> Arc<Teardown> {
        let mut teardowns = self.0.teardowns.lock();
        teardowns.count += 1;
        let teardown = Arc::new(make(teardowns.count));
        teardowns.unfinished.push(teardown.clone());
        teardown
    }

    /// Runs the teardown of a session that has ended. With no runtime at hand, [`Self::close`] runs it.
    pub(crate) fn finish_in_background(&self, teardown: Arc<Teardown>) {
        teardown.note_session_ended();
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            let browser = self.clone();
            runtime.spawn(async move { browser.finish(&teardown).await });
        }
    }

    async fn finish(&self, teardown: &Arc<Teardown>) {
        teardown.finish().await;
        self.0.teardowns.lock().unfinished.retain(|other| !Arc::ptr_eq(other, teardown));
    }

    pub(crate) async fn await_ended_sessions(&self) {
        let teardowns = self.0.teardowns.lock().unfinished.clone();
        for teardown in teardowns.iter().filter(|teardown| teardown.has_session_ended()) {
            teardown.release().await;
        }
    }
}
