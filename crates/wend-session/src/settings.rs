//! The part of the operator's settings that a session follows.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::Value;
use wend_browser::{Event, Page, Resolver, Upstream};
use wend_core::policy::Policy;
use wend_core::secret::Vault;

use crate::question::GrantStore;

pub struct SessionSettings {
    pub policy: Policy,
    pub vault: Vault,
    pub no_questions: bool,
    /// Without one, questions do not offer the answer `always`.
    pub grant_store: Option<Arc<dyn GrantStore>>,
    pub upstream: Upstream,
    pub resolver: Resolver,
    /// Replaces each of the default timeouts of a step.
    pub timeout: Option<Duration>,
    /// Where the managed folder goes, if not into the session's own folder.
    pub files_base: Option<PathBuf>,
    pub trace_format: &'static dyn TraceFormat,
}

/// What the file under `traces-dir` holds.
pub trait TraceFormat: Sync {
    /// Describes the page that is open as the session ends.
    fn last_page<'a>(&self, page: &'a Page) -> BoxFuture<'a, Value>;

    fn document(&self, events: &[Event], last_page: &Value) -> Value;
}
