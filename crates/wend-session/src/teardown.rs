//! What is saved of a session when it ends: its storage state, its recordings and its trace.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::OnceCell;
use wend_browser::{Event, Journal, Options, Page, Recorder};

use crate::folder::write_privately;
use crate::settings::TraceFormat;
use crate::{runs, storage_file};

/// The shared browser holds each teardown too, so it runs even if its session is only dropped.
pub struct Teardown {
    journal: Arc<Journal>,
    page: Mutex<Option<Arc<Page>>>,
    pub recorder: Option<Arc<Recorder>>,
    storage_file: Option<PathBuf>,
    trace: Option<(PathBuf, &'static dyn TraceFormat)>,
    /// A session that was made ready and never used leaves no file, and replaces none.
    is_used: AtomicBool,
    has_session_ended: AtomicBool,
    /// The trace file's description of the last page, once the context is released.
    released: OnceCell<Value>,
    finished: OnceCell<()>,
}

impl Teardown {
    /// `number` counts the sessions of one browser from 1.
    pub fn new(
        options: &Options,
        journal: Arc<Journal>,
        storage_file: Option<PathBuf>,
        trace_format: &'static dyn TraceFormat,
        number: usize,
    ) -> Self {
        let name = runs::new_name();
        let har = options.record_har_path.as_ref().map(|path| match (number, path.file_stem()) {
            (2.., Some(stem)) => path.with_file_name(format!("{}-{number}.har", stem.display())),
            _ => path.clone(),
        });
        Self {
            recorder: options.records().then(|| Arc::new(Recorder::new(options, journal.clone(), har, &name))),
            journal,
            page: Mutex::default(),
            storage_file,
            trace: options.traces_dir.as_ref().map(|folder| (folder.join(format!("{name}.json")), trace_format)),
            is_used: AtomicBool::new(false),
            has_session_ended: AtomicBool::new(false),
            released: OnceCell::new(),
            finished: OnceCell::new(),
        }
    }

    /// Sets the session's page, and returns the previous one.
    pub fn replace_page(&self, page: Option<Arc<Page>>) -> Option<Arc<Page>> {
        std::mem::replace(&mut self.page.lock(), page)
    }

    pub fn note_use(&self) {
        self.is_used.store(true, Relaxed);
    }

    pub fn note_session_ended(&self) {
        self.has_session_ended.store(true, Relaxed);
    }

    pub fn has_session_ended(&self) -> bool {
        self.has_session_ended.load(Relaxed)
    }

    pub fn is_released(&self) -> bool {
        self.released.initialized()
    }

    /// Takes what is needed from the browser, and lets go of the context.
    pub async fn release(&self) -> &Value {
        let release = || async {
            self.journal.tell(Event::close_requested());
            let page = self.replace_page(None).filter(|_| self.is_used.load(Relaxed));
            let Some(page) = page else { return Value::Null };
            if let Some(file) = &self.storage_file {
                let saved = storage_file::save(page.context(), file).await;
                let saved = saved.map(|state| state.event("storage_state_saved", "saved to", file));
                let failure =
                    |error| Event::diagnostic("storage_state_save_failed", "The storage state was not saved", error);
                self.journal.tell(saved.unwrap_or_else(failure));
            }
            let last_page = match &self.trace {
                Some((_, format)) => format.last_page(&page).await,
                None => Value::Null,
            };
            if let Some(recorder) = &self.recorder {
                recorder.end().await;
            }
            last_page
        };
        self.released.get_or_init(release).await
    }

    /// Saves the storage state and finishes the recordings. A failure becomes a diagnostic event.
    pub async fn finish(&self) {
        let finish = || async {
            let mut last_page = self.release().await.clone();
            let is_used = self.is_used.load(Relaxed);
            if let Some(recorder) = self.recorder.as_ref().filter(|_| is_used) {
                recorder.finish().await;
            }
            self.journal.tell(stopped());
            let Some((file, format)) = self.trace.as_ref().filter(|_| is_used) else { return };
            self.journal.redact_json(&mut last_page);
            if let Err(error) = write_privately(file, &format.document(&self.journal.events(usize::MAX), &last_page)) {
                self.journal.tell(Event::diagnostic("trace_recording_failed", "The trace was not written", error));
            }
        };
        self.finished.get_or_init(finish).await;
        if self.has_session_ended() {
            self.journal.close();
        }
    }
}

pub fn stopped() -> Event {
    Event::new("browser_stopped", "Stopped: the session has ended")
}
