//! The tabs of an attached browser that are no session's. The gate hears their requests too, and must know them to
//! leave them alone.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::cdp::{BROWSER, CdpEvent, Connection};
use crate::protocol::frames_in;

const MAX_GONE: usize = 1000;

#[derive(Default)]
pub struct ForeignTargets(watch::Sender<Known>);

#[derive(Default)]
struct Known {
    /// The tab or worker that each frame, and each CDP session, belongs to.
    frames: HashMap<String, String>,
    sessions: HashMap<String, String>,
    /// The latest frames that have gone. A page that is being closed may still send its last save.
    gone: VecDeque<String>,
}

impl Known {
    fn let_go(&mut self, is_gone: impl Fn(&str, &str) -> bool) {
        self.gone.extend(self.frames.extract_if(|frame, root| is_gone(frame, root)).map(|(frame, _)| frame));
        self.gone.drain(..self.gone.len().saturating_sub(MAX_GONE));
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FrameEvent {
    frame_id: String,
    reason: Option<String>,
}

impl ForeignTargets {
    pub fn attached(self: &Arc<Self>, cdp: &Connection, parent: &str, session: &str, target: &str, has_frames: bool) {
        let root = match parent {
            BROWSER => Some(target.to_owned()),
            parent => self.0.borrow().sessions.get(parent).cloned(),
        };
        let Some(root) = root else { return };
        self.0.send_modify(|known| {
            known.frames.insert(target.into(), root.clone());
            known.sessions.insert(session.into(), root.clone());
        });
        if !has_frames {
            return;
        }
        cdp.send(session, "Page.enable", json!({}));
        let filter = json!([{ "type": "iframe" }]);
        let attach = json!({ "autoAttach": true, "waitForDebuggerOnStart": false, "flatten": true, "filter": filter });
        cdp.send(session, "Target.setAutoAttach", attach);
        let (foreign, session, tree) =
            (self.clone(), session.to_owned(), cdp.call::<Value>(session, "Page.getFrameTree", json!({})));
        tokio::spawn(async move {
            let tree = tree.await.unwrap_or_default();
            frames_in(&tree).iter().filter_map(|frame| frame["id"].as_str()).for_each(|id| foreign.add(&session, id));
        });
    }

    fn add(&self, session: &str, frame: &str) {
        self.0.send_modify(|Known { frames, sessions, .. }| {
            frames.extend(sessions.get(session).map(|root| (frame.into(), root.clone())));
        });
    }

    pub fn event(&self, event: &CdpEvent<'_>) {
        match (event.method, event.method.starts_with("Page.frame").then(|| event.parse::<FrameEvent>()).flatten()) {
            ("Page.frameAttached", Some(frame)) => self.add(event.session, &frame.frame_id),
            ("Page.frameDetached", Some(frame)) if frame.reason.as_deref() != Some("swap") => {
                self.0.send_modify(|known| known.let_go(|id, _| id == frame.frame_id))
            }
            _ => {}
        }
    }

    pub fn detached(&self, session: &str, target: &str) {
        let mut root = None;
        self.0.send_modify(|known| root = known.sessions.remove(session));
        if root.as_deref() == Some(target) {
            self.0.send_modify(|known| known.let_go(|_, root| root == target));
            self.release(target);
        }
    }

    /// Forgets a tab or worker, and gives the CDP sessions that it had.
    pub fn release(&self, target: &str) -> Vec<String> {
        let mut sessions = Vec::new();
        self.0.send_modify(|known| {
            known.frames.retain(|_, root| root != target);
            sessions.extend(known.sessions.extract_if(|_, root| root == target).map(|(session, _)| session));
        });
        sessions
    }

    pub fn clear(&self) {
        self.0.send_replace(Known::default());
    }

    /// Returns once the frame or worker is known to be no session's.
    pub async fn claim(&self, frame: &str) {
        let _ = self
            .0
            .subscribe()
            .wait_for(|known| known.frames.contains_key(frame) || known.gone.iter().any(|id| id == frame))
            .await;
    }
}
