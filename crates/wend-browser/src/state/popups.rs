//! New tabs that are closed before they load: those past the limit, and those for another program.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::de::IgnoredAny;
use serde_json::json;
use tokio::time::Instant;
use wend_core::report::Notice;

use super::{Announced, MAX_TABS, State};
use crate::cdp::{BROWSER, Connection};
use crate::protocol::TargetInfo;

/// How long after a page has asked for a new tab that tab may come.
const POPUP_DELAY: Duration = Duration::from_secs(2);
/// Tabs past the limit belong to one flood until none has come for this long.
const FLOOD_PAUSE: Duration = Duration::from_secs(5);
/// A script that opens tabs in a loop holds up every page of its process, so it is stopped after this many.
const STOP_SCRIPT_AFTER: u32 = 3;
/// A page that goes on all the same, as from a timer, is unloaded.
const UNLOAD_AFTER: u32 = 20;

#[derive(Default)]
pub struct Popups {
    /// When a page last asked for a new tab on an address that is another program's.
    pub asked_for_program: Option<Instant>,
    /// How many tabs past the limit have come in a row, and when the last one did.
    flood: Option<(u32, Instant)>,
}

impl State {
    /// Closes a new tab that is still paused, if the session is not to have it. Says whether it did.
    pub fn close_if_unwanted(&mut self, cdp: &Connection, tab: &TargetInfo) -> bool {
        if self.popups.asked_for_program.take().is_some_and(|at| at.elapsed() < POPUP_DELAY) {
            self.activity.tab = Announced::Begun;
        } else if self.tabs.len() < MAX_TABS + usize::from(tab.opener_id.is_none()) {
            return false;
        } else {
            let remark = format!("A new tab was closed, since a session has at most {MAX_TABS}. Close one first");
            self.notify(Notice::Remark(remark));
            if let Some(opener) = &tab.opener_id {
                self.stop_flood(cdp, opener);
            }
        }
        cdp.send(BROWSER, "Target.closeTarget", json!({ "targetId": tab.target_id }));
        true
    }

    fn stop_flood(&mut self, cdp: &Connection, opener: &str) {
        let count =
            self.popups.flood.filter(|(_, last)| last.elapsed() < FLOOD_PAUSE).map_or(0, |(count, _)| count) + 1;
        self.popups.flood = Some((count, Instant::now()));
        let Some(opener) = self.tab_of_frame(opener).filter(|_| count >= STOP_SCRIPT_AFTER) else { return };
        // The browser rejects these while an earlier one is still at work.
        let send = |session, method, params| drop(cdp.call::<IgnoredAny>(session, method, params));
        for session in opener.frames.values().map(|frame| frame.session.as_str()).collect::<BTreeSet<_>>() {
            send(session, "Runtime.terminateExecution", json!({}));
        }
        let mut fate = "its script was stopped";
        if count.is_multiple_of(UNLOAD_AFTER) {
            send(&opener.session, "Page.navigate", json!({ "url": "about:blank" }));
            fate = "it was unloaded";
        }
        let remark = format!("The page in tab {} kept opening tabs, so {fate}", opener.short_id());
        self.notify(Notice::Remark(remark));
    }
}
