//! What has come of the action in progress, and what is still worth waiting for.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;
use wend_core::page::Label;
use wend_core::policy::Cause;
use wend_core::render::short_url;

use super::{Phase, State, World};
use crate::Error;

/// How long something that a page has announced, such as a popup or a download, gets to begin.
const ANNOUNCED: Duration = Duration::from_millis(1500);

/// What `guard.js` saw of the input.
#[derive(Debug, Clone, Default)]
pub enum Delivery {
    #[default]
    Unseen,
    Delivered,
    Missed(Label),
}

/// A popup or a download. The page announces it and the browser begins it, and either news can come first.
#[derive(Debug, Clone, Copy, Default)]
pub enum Announced {
    #[default]
    No,
    Since(Instant),
    Begun,
}

impl Announced {
    pub fn announce(&mut self) {
        if matches!(self, Self::No) {
            *self = Self::Since(Instant::now());
        }
    }

    pub fn since(self) -> Option<Instant> {
        if let Self::Since(at) = self { Some(at) } else { None }
    }
}

#[derive(Debug, Clone)]
pub struct Chooser {
    pub session: String,
    pub node: u64,
    pub multiple: bool,
}

/// The moment at which a value was made.
pub struct Created(pub Instant);

impl Default for Created {
    fn default() -> Self {
        Self(Instant::now())
    }
}

#[derive(Default)]
pub struct Activity {
    pub began: Created,
    /// An action has started, and has not settled yet.
    pub running: bool,
    /// The documents that were readied for the input. The one that it is meant for comes first.
    pub armed: Vec<World>,
    /// Nothing can follow from the action on the next frame, unless the document has changed.
    pub skips_frame: bool,
    /// Grows whenever some work of the action's begins or ends.
    pub progress: u64,
    pub delivery: Delivery,
    /// The input, as the policy saw it.
    pub cause: Option<Cause>,
    pub failure: Option<Error>,
    /// Stands if no event gives a better account, such as of the redirect at which a navigation failed.
    pub fallback_failure: Option<Error>,
    pub chooser: Option<Chooser>,
    /// The data of an HTML drag that has begun.
    pub drag: Option<Value>,
    pub dropped: bool,
    /// The page made a request of any kind that was not a poll.
    pub sent: bool,
    /// A socket has answered one of its messages.
    pub has_socket_answer: bool,
    /// A document may look different, whether or not a snapshot shows that.
    pub may_look_different: bool,
    /// The tab came to a new address or document.
    pub arrived: bool,
    /// The status of a request for data that failed.
    pub failed_status: Option<u16>,
    /// Texts that showed only while the page was settling.
    pub flashed: Vec<String>,
    pub downloaded: Vec<PathBuf>,
    pub refused_download: Option<Error>,
    pub tab: Announced,
    pub download: Announced,
    /// How many requests of each kind have been answered.
    pub answered: HashMap<String, u32>,
}

/// Work that holds a reply until it ends, or until `until`.
pub struct Hold {
    pub until: Instant,
    /// What to call it if it is given up on. Work of little weight has no name.
    pub name: Option<String>,
}

impl State {
    /// All unfinished work of the action, overdue or not. `timeout` is how long a write is worth.
    pub fn holds(&self, timeout: Duration) -> Vec<Hold> {
        let (activity, navigation) = (&self.activity, self.options.navigation_timeout_ms.0);
        let announced = [activity.tab.since(), activity.download.since()].into_iter().flatten();
        let mut holds: Vec<_> = announced.map(|at| Hold { until: at + ANNOUNCED, name: None }).collect();
        holds.extend(self.download_holds());
        let Some(tab) = self.tab() else { return holds };
        for frame in tab.frames.values() {
            let is_main = frame.parent.is_none();
            let (limit, name) = match frame.phase {
                Phase::Ready => continue,
                _ if !is_main && frame.since < activity.began.0 => continue,
                Phase::Requested => (Duration::from_millis(500), None),
                Phase::Fetching if is_main => (navigation, Some("the next page".into())),
                Phase::Parsing if is_main => (navigation / 4, Some(format!("the rest of {}", short_url(&frame.url)))),
                // Many pages set themselves up on `load`, but one slow image must not hold the reply for long.
                Phase::Interactive => (Duration::from_secs(1), None),
                Phase::Fetching | Phase::Parsing => (Duration::from_secs(3), Some("a frame".into())),
            };
            holds.push(Hold { until: frame.since + limit, name });
        }
        holds.extend(self.request_holds(tab, timeout));
        holds.extend(self.writes.holds(false).chain(self.handshake_holds(tab.has_input)));
        holds
    }
}
