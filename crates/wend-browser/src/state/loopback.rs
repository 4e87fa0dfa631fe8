//! Under `--dev`, the evidence that a request to loopback is wend's own or a loopback page's.
//!
//! A frame's address does not show who navigates it, or whether a request is from the document before. But site
//! isolation gives each site its own CDP session, and the page that begins a request tells of it on that session.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::Duration;

use serde::Deserialize;
use tokio::time::Instant;
use url::Url;
use wend_core::policy::{Facts, Site};

use super::State;
use crate::cdp::CdpEvent;

/// The most that each list here holds. What is forgotten counts as coming from elsewhere.
const MAX_KEPT: usize = 4096;
/// A navigation that has not reached the gate by now has come to nothing.
const NAVIGATION_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Loopback {
    /// A document that is not from loopback has been loaded. Until then every request is the operator's own.
    pub has_foreign_pages: bool,
    /// The own navigations that the gate is still to see.
    navigations: VecDeque<(Instant, Url)>,
    /// The ids of own requests: the page's ids, and the gate's ids of those that it has let pass.
    requests: VecDeque<String>,
    /// The frames with no address whose content is a loopback page's: its blank popups, and its frames with a `srcdoc`.
    written: VecDeque<String>,
    /// The frame of the latest own download. A download that is redirected to another origin becomes a navigation.
    pub downloading: Option<String>,
    /// The sites that an own request has gone to, each with whether that was by TLS.
    reached: HashSet<(Site, bool)>,
    /// How many own connections by TLS without HTTP/2, which is how a WebSocket connects, each site has due.
    secure_sockets: HashMap<Site, usize>,
    /// The sites to which a page from elsewhere has opened such a socket. It could take the place of an own one.
    contested: HashSet<Site>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Announcement {
    url: String,
    frame_id: String,
    navigation_type: String,
    request_id: String,
    loader_id: String,
}

pub fn loopback_site(url: &Url) -> Option<Site> {
    Site::of(url).filter(Site::is_loopback)
}

fn without_fragment(url: &Url) -> Url {
    let mut url = url.clone();
    url.set_fragment(None);
    url
}

fn keep<T>(list: &mut VecDeque<T>, item: T) {
    if list.len() == MAX_KEPT {
        list.pop_front();
    }
    list.push_back(item);
}

impl Loopback {
    /// Whether an own navigation to `url` is due. Each counts once.
    pub fn take_navigation(&mut self, url: &Url) -> bool {
        let url = without_fragment(url);
        self.navigations.retain(|(since, _)| since.elapsed() < NAVIGATION_TIMEOUT);
        let at = self.navigations.iter().position(|(_, own)| *own == url);
        at.and_then(|at| self.navigations.remove(at)).is_some()
    }

    pub fn is_own_request(&self, id: &str) -> bool {
        self.requests.iter().rev().any(|own| own == id)
    }

    pub fn is_written(&self, frame: &str) -> bool {
        self.written.iter().any(|own| own == frame)
    }

    /// The frame has a document with an address, or is fetching one from elsewhere.
    pub fn forget_written(&mut self, frame: &str) {
        self.written.retain(|own| own != frame);
    }

    /// The gate has let a request pass, so it may connect, and may be redirected within loopback.
    pub fn note_passed(&mut self, id: &str, url: &Url) {
        keep(&mut self.requests, id.into());
        self.note_reached(url);
    }

    fn note_reached(&mut self, url: &Url) {
        if self.reached.len() == MAX_KEPT {
            self.reached.clear();
        }
        self.reached.extend(loopback_site(url).map(|site| (site, url.scheme() == "https")));
    }

    pub fn has_reached(&self, site: &Site, is_secure: bool) -> bool {
        self.reached.contains(&(site.clone(), is_secure))
    }

    fn expect_secure_socket(&mut self, site: Site) {
        if self.secure_sockets.len() == MAX_KEPT {
            self.secure_sockets.clear();
        }
        *self.secure_sockets.entry(site).or_default() += 1;
    }

    pub fn take_secure_socket(&mut self, site: &Site) -> bool {
        let is_contested = self.contested.len() == MAX_KEPT || self.contested.contains(site);
        let due = self.secure_sockets.get_mut(site).filter(|due| **due > 0 && !is_contested);
        due.map(|due| *due -= 1).is_some()
    }
}

impl State {
    /// Whether it matters who connects to the site.
    pub fn guards_loopback(&self, site: &Site) -> bool {
        self.policy.dev
            && self.loopback.has_foreign_pages
            && self.policy.decide(&Facts::FromElsewhere { site: site.clone() }).is_err()
    }

    pub fn note_own_navigation(&mut self, address: &str) {
        if let Some(url) = Url::parse(address).ok().filter(|url| self.policy.dev && loopback_site(url).is_some()) {
            keep(&mut self.loopback.navigations, (Instant::now(), without_fragment(&url)));
        }
    }

    /// wend's own client is about to fetch `url`.
    pub fn note_own_fetch(&mut self, url: &Url) {
        let Some(site) = loopback_site(url).filter(|_| self.policy.dev) else { return };
        self.loopback.note_reached(url);
        if url.scheme() == "https" {
            self.loopback.expect_secure_socket(site);
        }
    }

    /// Whether the documents on a CDP session are those of a loopback page.
    pub fn is_loopback_session(&self, session: &str) -> bool {
        let frames = || self.tabs.iter().flat_map(|tab| &tab.frames).filter(|(_, frame)| frame.session == session);
        let hosted = frames().filter_map(|(_, frame)| Url::parse(&frame.url).ok()).filter(Url::has_host);
        let are_loopback = hosted.map(|url| loopback_site(&url).is_some()).reduce(|a, b| a && b);
        are_loopback.unwrap_or_else(|| frames().any(|(id, _)| self.loopback.is_written(id)))
    }

    pub fn is_loopback_frame(&self, frame: &str) -> bool {
        self.tab_of_frame(frame).is_some_and(|tab| self.is_loopback_session(&tab.frames[frame].session))
    }

    pub(super) fn note_popup(&mut self, tab: &str, opener_frame: Option<&str>) {
        if self.policy.dev && opener_frame.is_some_and(|frame| self.is_loopback_frame(frame)) {
            keep(&mut self.loopback.written, tab.into());
        }
    }

    /// Hears each event of a tab.
    pub(super) fn note_initiator(&mut self, event: &CdpEvent<'_>) {
        const METHODS: [&str; 5] = [
            "Page.frameRequestedNavigation",
            "Page.windowOpen",
            "Page.frameStartedNavigating",
            "Network.requestWillBeSent",
            "Network.webSocketCreated",
        ];
        if !self.policy.dev || !METHODS.contains(&event.method) {
            return;
        }
        let Some(Announcement { url, frame_id, navigation_type, request_id, loader_id }) = event.parse() else {
            return;
        };
        let is_own = self.is_loopback_session(event.session);
        match event.method {
            // A reload or a step in history leads only to a page that has been let in before.
            "Page.frameStartedNavigating"
                if ["reload", "historyDifferent", "restore"].iter().any(|kind| navigation_type.starts_with(kind)) =>
            {
                self.note_own_navigation(&url);
            }
            // The browser itself tells of a document's request, on the session of the frame that is to show it.
            "Network.requestWillBeSent" if is_own && request_id != loader_id => {
                keep(&mut self.loopback.requests, request_id);
            }
            "Page.frameStartedNavigating" | "Network.requestWillBeSent" => {}
            "Network.webSocketCreated" => {
                let secure = Url::parse(&url).ok().filter(|url| url.scheme() == "wss");
                match secure.as_ref().and_then(loopback_site) {
                    Some(site) if is_own => self.loopback.expect_secure_socket(site),
                    Some(site) if self.loopback.contested.len() < MAX_KEPT => {
                        self.loopback.contested.insert(site);
                    }
                    _ => {}
                }
            }
            _ if is_own && url == "about:srcdoc" => keep(&mut self.loopback.written, frame_id),
            _ if is_own => self.note_own_navigation(&url),
            _ => {}
        }
    }
}
