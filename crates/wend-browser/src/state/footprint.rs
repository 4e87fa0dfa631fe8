//! What a session has left in a context that the next session may get, and whether all of it can be wiped.

use std::collections::{BTreeSet, HashSet};

use serde::Deserialize;
use url::Url;
use wend_core::evidence::request::is_same_site;

use super::cached::CachedAnswers;
use super::{Document, Phase, State, Tab};
use crate::cdp::CdpEvent;
use crate::storage_state::{StorageState, web_origin};

/// Beyond these, a new context costs less than wiping the old one, or than keeping its record.
const MAX_ORIGINS: usize = 8;
const MAX_REQUESTS: usize = 5_000;

/// What the earlier sessions of a context mean for this one.
#[derive(Default)]
pub struct Inherited {
    /// How many there were.
    pub sessions: usize,
    /// The addresses whose answers in the cache are theirs.
    pub private_addresses: HashSet<Url>,
    /// The ids of the requests that the last one left open.
    pub open_requests: HashSet<String>,
}

pub struct Footprint {
    pub inherited: Inherited,
    pub cached: CachedAnswers,
    /// The origins that may have storage.
    pub origins: BTreeSet<String>,
    /// Every frame that the session has had, also those that have gone.
    frames: HashSet<String>,
    /// The session has done something that only the end of its context undoes.
    pub is_lasting: bool,
}

#[derive(Deserialize)]
struct Navigated {
    frame: NavigatedFrame,
}

#[derive(Deserialize)]
struct NavigatedFrame {
    id: String,
    url: String,
}

impl Footprint {
    pub fn new(start: &StorageState, inherited: Inherited) -> Self {
        let cookies =
            start.cookies.iter().filter_map(|own| Some(format!("{}={}", own.text("name")?, own.text("value")?)));
        let origins = start.origins.iter().map(|own| own.origin.clone()).collect();
        let cached = CachedAnswers::new(cookies.collect());
        Self { inherited, cached, origins, frames: HashSet::new(), is_lasting: false }
    }
}

impl State {
    /// Hears an event of any tab or worker.
    pub fn note_footprint(&mut self, event: &CdpEvent<'_>) {
        let Some(footprint) = self.footprint.as_mut().filter(|footprint| !footprint.is_lasting) else { return };
        footprint.cached.event(event);
        footprint.is_lasting |= footprint.cached.count() > MAX_REQUESTS || footprint.frames.len() > MAX_REQUESTS;
        let navigated = (event.method == "Page.frameNavigated").then(|| event.parse()).flatten();
        let (Some(Navigated { frame }), Some(tab)) = (navigated, self.tabs.first()) else { return };
        if let (Some(origin), Ok(url)) = (web_origin(&frame.url), Url::parse(&frame.url)) {
            // The storage of another site's frame is kept under both sites, where clearing its origin may miss it.
            let is_at_home = |page: Url| page.scheme() == url.scheme() && is_same_site(&url, &page);
            footprint.is_lasting |= frame.id != tab.id && !Url::parse(&tab.main().url).is_ok_and(is_at_home);
            footprint.origins.insert(origin);
        }
        footprint.is_lasting |= frame.url.starts_with("file:") || footprint.origins.len() > MAX_ORIGINS;
        footprint.frames.insert(frame.id);
    }

    /// A further tab, a frame in another process or a worker may outlive the page, and keeps data of its own.
    pub fn note_target(&mut self, id: &str) {
        if self.tabs.first().is_some_and(|tab| tab.id != id) {
            self.rule_out_reuse();
        }
    }

    pub fn rule_out_reuse(&mut self) {
        if let Some(footprint) = &mut self.footprint {
            footprint.is_lasting = true;
        }
    }

    /// Whether wiping the context leaves nothing of this session, and nothing of it can still be sent.
    pub fn can_be_wiped(&self) -> bool {
        let (Some(footprint), [tab]) = (&self.footprint, &self.tabs[..]) else { return false };
        let is_at_rest = tab.check().is_ok() && !tab.may_be_frozen && !tab.is_stalled() && self.closed.is_none();
        let has_open_work =
            footprint.cached.has_open_write() || self.writes.has_open_request() || !self.downloads.is_empty();
        let has_lasting = footprint.is_lasting || footprint.cached.has_login || !self.mocks.scripted.is_empty();
        is_at_rest && !has_open_work && !has_lasting && self.mocks.mocks.is_empty()
    }

    /// Whether a request comes from a session that has ended, be it this one or the one before.
    pub fn is_of_ended_session(&self, frame: &str, request: &str) -> bool {
        let footprint = self.footprint.as_ref();
        (self.has_ended && (self.knows(frame) || footprint.is_some_and(|own| own.frames.contains(frame))))
            || footprint.is_some_and(|own| own.inherited.open_requests.contains(request))
    }

    /// Whether the cache may hold an earlier session's answer from this address.
    pub fn may_have_cached_for_another(&self, url: &Url) -> bool {
        self.footprint.as_ref().is_some_and(|footprint| footprint.inherited.private_addresses.contains(url))
    }

    /// Takes over the blank tab of a context that has been wiped, and the record of the storage that was put into it.
    pub fn take_tab_of(&mut self, wiped: &mut Self) {
        let Some(old) = wiped.tabs.first() else { return };
        let mut tab = Tab { is_set_up: old.is_set_up, ..Tab::new(&old.id, &old.session, None, Phase::Ready) };
        for frame in tab.frames.values_mut() {
            frame.document = old.main().document.as_ref().map(|document| Document::new(document.world.clone()));
        }
        (self.current, self.focused) = (tab.id.clone(), tab.id.clone());
        (self.last_document, self.stored) = (wiped.last_document, std::mem::take(&mut wiped.stored));
        self.tabs.push(tab);
    }
}
