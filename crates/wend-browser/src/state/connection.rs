//! Losing the browser, and coming to tabs that are running already.

use serde_json::Value;
use wend_core::report::Notice;

use super::tab::FrameState;
use super::{Phase, State};
use crate::Loss;
use crate::cdp::Connection;
use crate::journal::Event;
use crate::protocol::frames_in;

impl State {
    pub fn lose(&mut self, loss: Loss) {
        match self.closed {
            None => self.journal.tell(Event::new("browser_stopped", format!("Stopped: {}", loss.what()))),
            Some(Loss::Dropped) => {}
            Some(_) => return,
        }
        self.closed = Some(loss);
        self.workers.clear();
        self.abandon_downloads();
        for tab in &mut self.tabs {
            (tab.is_disconnected, tab.dialog) = (true, None);
            tab.requests.clear();
            for frame in tab.frames.values_mut() {
                frame.enter(Phase::Ready);
                if let Some(document) = &mut frame.document {
                    (document.is_disconnected, document.in_view) = (true, false);
                }
            }
        }
    }

    /// The connection is back. A tab that has not been attached to again has been closed meanwhile.
    pub fn restore(&mut self) {
        if self.closed.take_if(|loss| *loss == Loss::Dropped).is_none() {
            return;
        }
        let gone = self.tabs.iter().filter(|tab| tab.is_disconnected).map(|tab| (tab.id.clone(), tab.session.clone()));
        for (tab, session) in gone.collect::<Vec<_>>() {
            self.detached(&tab, &session);
        }
        self.focused.clear();
        self.notify(Notice::Remark("The connection to the browser dropped and is back. Earlier refs are void".into()));
    }

    pub fn set_catching_up(&mut self, session: &str, is_catching_up: bool) {
        for tab in self.tabs.iter_mut().filter(|tab| tab.session == session) {
            (tab.is_catching_up, tab.was_found) = (is_catching_up, true);
        }
    }

    /// Takes in an answer to `Page.getFrameTree`.
    pub fn learn_frames(&mut self, cdp: &Connection, tab: &str, session: &str, tree: &Value) {
        let Some(at) = self.tabs.iter().position(|other| other.id == tab) else { return };
        for told in frames_in(tree) {
            let text = |key: &str| told[key].as_str().map(String::from);
            let (Some(id), Some(url)) = (text("id"), text("unreachableUrl").or(text("url"))) else { continue };
            let frame = self.tabs[at].frames.entry(id).or_insert_with(|| FrameState::new(session, text("parentId")));
            frame.session = session.into();
            if !matches!(url.as_str(), "" | ":") {
                frame.url = url + &text("urlFragment").unwrap_or_default();
            }
        }
        if self.tabs[at].session == session {
            self.check_arrival(cdp, at, false);
        }
    }
}
