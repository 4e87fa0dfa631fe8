//! A session's browser context from its opening to its end: what it starts from, replacing one that is lost, and what
//! is saved of it.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::OnceCell;
use tokio::time::timeout;
use wend_browser::{Context, ContextOptions, Event, Journal, Options, Recorder, StorageState};

use crate::actions::dom_state;
use crate::error::{Error, Result};
use crate::folder::write_privately;
use crate::news::ChangeTracker;
use crate::{Session, Settings, runs, storage_file};

const LAST_LOOK_TIMEOUT: Duration = Duration::from_secs(3);
const SECURITY_EVENTS: [&str; 5] =
    ["navigation_blocked", "popup_closed", "popup_close_failed", "current_target_reset", "current_target_reset_failed"];

pub struct Lifecycle {
    pub journal: Arc<Journal>,
    start: Option<Arc<StorageState>>,
    teardown: Option<Arc<Teardown>>,
}

impl Lifecycle {
    pub fn new(settings: &Settings) -> Self {
        let journal = Journal::new(settings.vault.clone(), settings.browser.traces_dir.is_some());
        Self { journal: Arc::new(journal), start: None, teardown: None }
    }

    pub fn note_use(&self) {
        self.teardown.iter().for_each(|teardown| teardown.is_used.store(true, Ordering::Relaxed));
    }
}

/// What is left to do when a session ends. Its [`Wend`](crate::Wend) holds it too, and sees to it even if the session
/// is only dropped.
pub struct Teardown {
    journal: Arc<Journal>,
    context: Mutex<Option<Arc<Context>>>,
    recorder: Option<Arc<Recorder>>,
    storage_file: Option<PathBuf>,
    trace_file: Option<PathBuf>,
    /// A session that was made ready and never used leaves no file, and replaces none.
    is_used: AtomicBool,
    pub is_abandoned: AtomicBool,
    /// The trace's account of the last page, once the context has been let go.
    released: OnceCell<Value>,
    settled: OnceCell<()>,
}

impl Teardown {
    /// `number` counts the sessions of one browser from 1.
    fn new(options: &Options, lifecycle: &Lifecycle, number: usize) -> Self {
        let name = runs::new_name();
        let har = options.record_har_path.as_ref().map(|path| match (number, path.file_stem()) {
            (2.., Some(stem)) => path.with_file_name(format!("{}-{number}.har", stem.display())),
            _ => path.clone(),
        });
        Self {
            journal: lifecycle.journal.clone(),
            context: Mutex::default(),
            recorder: options
                .records()
                .then(|| Arc::new(Recorder::new(options, lifecycle.journal.clone(), har, &name))),
            storage_file: options.storage_state_path.clone().filter(|_| lifecycle.start.is_none()),
            trace_file: options.traces_dir.as_ref().map(|folder| folder.join(format!("{name}.json"))),
            is_used: AtomicBool::new(false),
            is_abandoned: AtomicBool::new(false),
            released: OnceCell::new(),
            settled: OnceCell::new(),
        }
    }

    fn context(&self) -> MutexGuard<'_, Option<Arc<Context>>> {
        self.context.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes what is needed from the browser.
    pub async fn release(&self) -> &Value {
        let release = || async {
            self.journal.tell(Event::close_requested());
            let context = self.context().take().filter(|_| self.is_used.load(Ordering::Relaxed));
            let Some(context) = context else { return Value::Null };
            if let Some(file) = &self.storage_file {
                let saved = storage_file::save(&context, file).await;
                let saved = saved.map(|state| state.event("storage_state_saved", "saved to", file));
                let failure =
                    |error| Event::diagnostic("storage_state_save_failed", "The storage state was not saved", error);
                self.journal.tell(saved.unwrap_or_else(failure));
            }
            let mut last = json!({ "current_page": context.ids() });
            if self.trace_file.is_some()
                && let Ok(Ok(state)) = timeout(LAST_LOOK_TIMEOUT, dom_state(&context)).await
            {
                last["last_dom_state"] = state;
            }
            if let Some(recorder) = &self.recorder {
                recorder.end().await;
            }
            last
        };
        self.released.get_or_init(release).await
    }

    /// Saves the storage state and finishes the recordings. A failure is a diagnostic.
    pub async fn settle(&self) {
        let settle = || async {
            let mut last = self.release().await.clone();
            let is_used = self.is_used.load(Ordering::Relaxed);
            if let Some(recorder) = self.recorder.as_ref().filter(|_| is_used) {
                recorder.finish().await;
            }
            self.journal.tell(Event::new("browser_stopped", "Stopped: the session has ended"));
            let Some(file) = self.trace_file.as_ref().filter(|_| is_used) else { return };
            let events = self.journal.events(usize::MAX);
            self.journal.redact_json(&mut last);
            let trace = json!({
                "schema_version": "browser-use-rs.trace.v1",
                "artifact": {
                    "kind": "browser-use-rs.cdp_json_trace", "format": "json", "runtime": "direct_cdp", "playwright_trace_zip": false,
                },
                "generated_at": crate::trajectory::now(),
                "current_page": last["current_page"],
                "lifecycle_events": events,
                "security_events": events.iter().filter(|event| SECURITY_EVENTS.contains(&event.kind)).collect::<Vec<_>>(),
                "last_dom_state": last["last_dom_state"],
            });
            if let Err(error) = write_privately(file, &trace) {
                self.journal.tell(Event::diagnostic("trace_recording_failed", "The trace was not written", error));
            }
        };
        self.settled.get_or_init(settle).await;
        if self.is_abandoned.load(Ordering::Relaxed) {
            self.journal.close();
        }
    }
}

impl Session {
    /// Its cookies and web storage, as the JSON of the setting `storage-state-path`.
    pub async fn storage_state(&mut self) -> Result<Value> {
        Ok(json!(self.page().await?.storage_state().await?))
    }

    /// Has it begin with these cookies and this storage, in place of those of any profile or file. This must come
    /// before its first step.
    pub fn start_from(&mut self, storage_state: &Value) -> Result<()> {
        if self.context.is_some() {
            return Err(Error::input("this session has begun already. Start a new one from the storage state"));
        }
        self.lifecycle.start = Some(Arc::new(StorageState::from_json(storage_state).map_err(Error::input)?));
        Ok(())
    }

    /// Ends it, and waits until its storage state is saved and its recordings are finished. Dropping it does the same
    /// in the background, and [`Wend::close`](crate::Wend::close) waits for that.
    pub async fn close(self) {
        let teardown = self.lifecycle.teardown.clone();
        drop(self);
        if let Some(teardown) = teardown {
            teardown.settle().await;
        }
    }

    pub(crate) async fn page(&mut self) -> Result<Arc<Context>> {
        match self.context.clone() {
            Some(context) => {
                context.loss().await.map_or(Ok(context), |loss| Err(wend_browser::Error::Closed(loss).into()))
            }
            None => self.open_context().await,
        }
    }

    async fn open_context(&mut self) -> Result<Arc<Context>> {
        let wend = self.wend.clone();
        let (settings, options) = (wend.settings(), wend.options());
        // A session that has just ended may hold the profile, or be saving the state that this one is to load.
        wend.await_ended_sessions().await;
        let file = options.storage_state_path.as_ref().filter(|_| self.lifecycle.start.is_none());
        let loaded = file.map(|file| storage_file::read(file)).transpose()?.map(Arc::new);
        let has_estate = self.lifecycle.teardown.as_ref().is_some_and(|teardown| !teardown.released.initialized());
        if !has_estate && (file.is_some() || options.records()) {
            self.lifecycle.teardown = Some(wend.register(|number| Teardown::new(options, &self.lifecycle, number)));
        }
        let own = ContextOptions {
            policy: self.policy.clone(),
            vault: settings.vault.clone(),
            resolver: settings.resolver.clone(),
            upstream: settings.upstream.clone(),
            download_folder: self.downloads(),
            journal: self.lifecycle.journal.clone(),
            recorder: self.lifecycle.teardown.as_ref().and_then(|teardown| teardown.recorder.clone()),
            storage: self.lifecycle.start.clone().or(loaded.clone()),
            isolated: self.lifecycle.start.is_some(),
        };
        let context = Arc::new(Context::open(wend.browser().await?, own).await?);
        if let Some((state, file)) = loaded.zip(file) {
            self.lifecycle.journal.tell(state.event("storage_state_loaded", "loaded from", file));
        }
        context.number_refs_after(self.last_ref);
        self.lifecycle.teardown.iter().for_each(|teardown| *teardown.context() = Some(context.clone()));
        Ok(self.context.insert(context).clone())
    }

    /// Lets go of a context whose browser is lost, so that the next step opens another.
    pub(crate) async fn replace_if_lost(&mut self) {
        let Some(context) = self.context.clone() else { return };
        let Some(loss) = context.loss().await else { return };
        self.context = None;
        self.lifecycle.teardown.iter().for_each(|teardown| *teardown.context() = None);
        (self.last_ref, self.policy) = (context.last_ref(), context.policy());
        let options = context.options();
        let keeps_some =
            options.shares_profile() || options.storage_state_path.is_some() || self.lifecycle.start.is_some();
        self.news = ChangeTracker::after_restart(loss, keeps_some);
    }

    /// [`explain`], for a look that is no step.
    pub(crate) async fn with_cause(&mut self, error: Error) -> Error {
        match self.context.clone() {
            Some(page) => explain(&page, error, false).await,
            None => error,
        }
    }

    pub(crate) fn end_life(&mut self) {
        match self.lifecycle.teardown.take() {
            Some(teardown) => self.wend.inherit(teardown),
            None if self.context.is_some() => {
                self.lifecycle.journal.tell(Event::close_requested());
                self.lifecycle.journal.tell(Event::new("browser_stopped", "Stopped: the session has ended"));
                self.lifecycle.journal.close();
            }
            None => self.lifecycle.journal.close(),
        }
    }
}

/// Puts the deeper cause in place of a step's error, and says so if the step may have had its effect all the same.
pub async fn explain(page: &Context, error: Error, has_acted: bool) -> Error {
    if error.kind() != crate::ErrorKind::Failed {
        return error;
    }
    let Some(cause) = page.cause_of(error.browser()).await else { return error };
    let doubt =
        if has_acted { ". The step had begun, and may have taken effect: check before repeating it" } else { "" };
    Error::from(cause).reworded(|message| format!("{message}{doubt}"))
}
