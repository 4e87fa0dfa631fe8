//! What wend knows of one context. Only events and the start of an action change it.

mod activity;
mod cached;
mod connection;
mod decisions;
mod downloads;
mod footprint;
mod loads;
mod loopback;
mod mocks;
mod network;
mod page_tools;
mod pages;
mod popups;
mod request;
mod scripts;
mod shared;
mod tab;
mod user_profile;
mod writes;

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;

pub use activity::{Activity, Announced, Chooser, Delivery, Hold};
pub use decisions::{Decision, OnRefusal, navigation_facts};
pub use footprint::{Footprint, Inherited};
pub use loopback::loopback_site;
pub use mocks::Mock;
pub use network::PendingRequest;
pub use page_tools::OfferedTool;
use serde_json::Value;
pub use shared::{ContextOptions, Shared};
pub use tab::{Document, Phase, Tab, World, short_id};
use tokio::time::Instant;
pub use user_profile::Worker;
use wend_core::policy::{Policy, Site};
use wend_core::report::{Dialog, Notice};
pub use writes::{AllowedRequest, PausedResponse, WriteIntent, follow_answer};

use crate::egress::{DialError, RobotsFiles};
use crate::journal::Journal;
use crate::log::Log;
use crate::storage_state::StorageRecord;
use crate::{Error, Loss, Options, Result};

/// The most that one session may have.
pub const MAX_TABS: usize = 100;
const MAX_NOTICES: usize = 64;

#[derive(Default)]
pub struct State {
    pub policy: Policy,
    pub decisions: decisions::Decisions,
    pub writes: writes::WriteTracker,
    pub skips_fingerprints: bool,
    script_runs: scripts::ScriptRuns,
    pub robots: RobotsFiles,
    /// The addresses of the shared and service workers, by their target ids.
    pub workers: HashMap<String, String>,
    pub options: Arc<Options>,
    pub journal: Arc<Journal>,
    pub closed: Option<Loss>,
    /// The session has ended, and its context waits for the next.
    pub has_ended: bool,
    /// Kept only if the context may serve another session.
    pub footprint: Option<Footprint>,
    /// The tabs that are being attached to were there before the context was wend's.
    pub is_adopting: bool,
    pub tabs: Vec<Tab>,
    /// The target id of the tab that actions go to.
    pub current: String,
    /// What `current` was when that was last acted on.
    pub focused: String,
    /// The CDP session that shows a highlight, and a number for that highlight.
    pub highlighted: Option<(String, u64)>,
    pub stored: StorageRecord,
    /// What was last copied in this context, by media type.
    pub clipboard: BTreeMap<String, String>,
    pub user_profile: user_profile::UserProfile,
    /// Whether the policy permits an attached browser's WebSockets, by host and port.
    pub judged_sockets: BTreeMap<String, bool>,
    /// The rules for WebSockets that the tabs were last given.
    pub sent_socket_rules: Vec<Value>,
    pub page_tools: page_tools::PageTools,
    pub popups: popups::Popups,
    pub expected: HashSet<Site>,
    pub loopback: loopback::Loopback,
    /// When a request last began or ended.
    pub last_traffic: Option<Instant>,
    pub activity: Activity,
    pub notices: Vec<Notice>,
    pub log: Log,
    pub mocks: mocks::MockTable,
    /// The gate's ids of the latest requests that were given a login.
    pub authenticated: VecDeque<String>,
    /// When and where an emulated device was last tapped.
    pub last_tap: Option<(Instant, (f64, f64))>,
    pub last_ref: u32,
    last_document: u64,
    pub download_folder: PathBuf,
    /// Where downloads go can be set only for a whole profile. In a person's own, wend fetches its files from there.
    pub leaves_downloads_to_browser: bool,
    pub pdfs: downloads::Pdfs,
    downloads: HashMap<String, downloads::Download>,
    /// The ids of the downloads that have passed the limit, until they have ended.
    discarded_downloads: HashSet<String>,
    dial_errors: HashMap<Site, DialError>,
    /// Requests that have outlasted a wait and never been seen to end: long polls and streams.
    long_polls: VecDeque<String>,
}

impl State {
    pub fn tab(&self) -> Option<&Tab> {
        self.tabs.iter().find(|tab| tab.id == self.current)
    }

    pub fn tab_mut(&mut self) -> Option<&mut Tab> {
        self.tabs.iter_mut().find(|tab| tab.id == self.current)
    }

    pub fn tab_of_frame(&self, frame: &str) -> Option<&Tab> {
        self.tabs.iter().find(|tab| tab.frames.contains_key(frame))
    }

    /// The documents of the current tab.
    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        self.tab().into_iter().flat_map(Tab::documents)
    }

    pub fn url(&self) -> String {
        self.tab().map_or_else(|| "about:blank".into(), |tab| tab.main().url.clone())
    }

    pub fn dialog(&self) -> Option<Dialog> {
        self.tab()?.dialog.clone()
    }

    pub fn error_status(&self) -> Option<u16> {
        self.tab()?.status.filter(|&status| status >= 400)
    }

    pub fn is_fetching(&self) -> bool {
        self.tab().is_some_and(|tab| tab.main().phase == Phase::Fetching)
    }

    /// The document of `world`, if its frame still shows it.
    pub fn document(&mut self, world: &World) -> Option<&mut Document> {
        let frame = self.tabs.iter_mut().find_map(|tab| tab.frames.get_mut(&world.frame))?;
        frame.document.as_mut().filter(|document| document.world.document == world.document)
    }

    pub fn set_stalled(&mut self, world: &World, stalled: bool) {
        if let Some(document) = self.document(world) {
            document.stalled = stalled;
        }
    }

    /// From now on nothing is sent or recorded for the session.
    pub fn end(&mut self) {
        (self.has_ended, self.decisions.can_ask, self.writes.intent) = (true, false, None);
        self.release_held();
    }

    pub fn check_open(&self) -> Result<()> {
        self.closed.map_or(Ok(()), |loss| Err(Error::Closed(loss)))
    }

    /// Whether a call into `world` can be answered.
    pub fn check_world(&mut self, world: &World) -> Result<()> {
        self.check_open()?;
        self.tab_of_frame(&world.frame).ok_or(Error::Replaced)?.check()?;
        if self.document(world).ok_or(Error::Replaced)?.stalled { Err(Error::Unresponsive) } else { Ok(()) }
    }

    pub fn notify(&mut self, notice: Notice) {
        let is_chatter =
            matches!(notice, Notice::Sent { .. } | Notice::Failed { .. } | Notice::Mocked { .. } | Notice::Blocked(_));
        let is_repeat = !matches!(notice, Notice::Sent { .. }) && self.notices.contains(&notice);
        if !is_repeat && self.notices.len() < if is_chatter { MAX_NOTICES } else { 2 * MAX_NOTICES } {
            self.notices.push(notice);
        }
    }

    /// Fails the action in progress with a failed load or a refusal. With no action, the next reply begins with it.
    fn fail(&mut self, error: Error) {
        if let Error::Refused(refusal) = &error {
            self.notices.retain(|notice| !matches!(notice, Notice::Blocked(other) if other == refusal));
        }
        match error {
            error if self.activity.running => drop(self.activity.failure.get_or_insert(error)),
            Error::Refused(refusal) => {
                self.decisions.late = Some(refusal.clone());
                self.notify(Notice::Refused(refusal));
            }
            error => self.notify(Notice::Remark(error.to_string())),
        }
    }

    /// Why the latest connection to the site was not made, if it was not.
    pub fn dial_error(&self, site: &Site) -> Option<DialError> {
        self.dial_errors.get(site).cloned()
    }

    pub fn dialled(&mut self, site: Site, error: Option<&DialError>) {
        if self.dial_errors.len() > 1000 {
            self.dial_errors.clear();
        }
        if let Some(DialError::Refused(refusal)) = error
            && !matches!(&self.activity.failure, Some(Error::Refused(reported)) if reported == refusal)
        {
            self.notify(Notice::Blocked(refusal.clone()));
        }
        match error {
            Some(error) => self.dial_errors.insert(site, error.clone()),
            None => self.dial_errors.remove(&site),
        };
    }
}
