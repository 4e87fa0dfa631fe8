//! Which tabs and workers of a person's own profile are the session's.

use std::collections::HashSet;
use std::time::Duration;

use tokio::time::Instant;
use url::Url;

use super::{State, navigation_facts};
use crate::protocol::TargetInfo;

/// A tab that a middle click opens has no opener. Such a tab is known by coming this close to the page's news of the
/// click.
const EVENT_DELAY: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct UserProfile {
    /// The tab that is being attached to.
    wanted: Option<String>,
    /// The person's tabs that the session has switched to.
    pub borrowed: HashSet<String>,
    /// The origins that the session's tabs have shown.
    pub origins: HashSet<String>,
    /// The workers of other origins, which become the session's if it comes to theirs.
    pub workers: Vec<Worker>,
    /// When one of the session's pages last asked for a new tab.
    asked_for_tab: Option<Instant>,
    /// The latest new tab that nobody had asked for, and when it came.
    stray: Option<(String, Instant)>,
}

pub struct Worker {
    pub id: String,
    pub url: String,
    pub session: String,
}

impl UserProfile {
    /// wend is about to attach to this tab.
    pub fn want(&mut self, id: &str) {
        (self.wanted, self.stray) = (Some(id.into()), None);
    }

    /// One of the session's pages has asked for a new tab. Gives that tab, if it has come already.
    pub fn note_tab_request(&mut self) -> Option<String> {
        self.wanted = self.stray.take().filter(|(_, at)| at.elapsed() < EVENT_DELAY).map(|(id, _)| id);
        self.asked_for_tab = self.wanted.is_none().then(Instant::now);
        self.wanted.clone()
    }
}

impl State {
    /// Whether a page of the person's profile is one of the session's tabs.
    pub fn takes_from_user_profile(&mut self, page: &TargetInfo, is_paused: bool) -> bool {
        if self.knows(&page.target_id) || self.user_profile.wanted.take_if(|id| *id == page.target_id).is_some() {
            return true;
        }
        if let Some(opener) = &page.opener_id {
            return self.knows(opener) && (is_paused || !self.user_profile.borrowed.contains(opener));
        }
        if !is_paused || !page.url.is_empty() {
            return false;
        }
        let was_asked_for = self.user_profile.asked_for_tab.take().is_some_and(|at| at.elapsed() < 10 * EVENT_DELAY);
        self.user_profile.stray = (!was_asked_for).then(|| (page.target_id.clone(), Instant::now()));
        was_asked_for
    }

    /// Whether the session may be told of a tab that is not its own, and switch to it.
    pub fn may_borrow(&self, page: &TargetInfo) -> bool {
        let is_allowed = |url: Url| self.policy.decide(&navigation_facts(&url, false)).is_ok();
        page.kind == "page" && !self.knows(&page.target_id) && page.url.parse().is_ok_and(is_allowed)
    }

    pub fn forget_worker(&mut self, id: &str) {
        self.workers.remove(id);
        self.user_profile.workers.retain(|worker| worker.id != id);
    }
}
