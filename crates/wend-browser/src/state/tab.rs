//! Tabs, their frames, and the document in each frame.

use std::collections::{HashMap, HashSet};

use tokio::time::Instant;
use wend_core::policy::InputHistory;
use wend_core::report::Dialog;
use wend_core::target::Ref;

use super::request::{Loads, TrackedRequest};
use crate::script::types::Timers;
use crate::{Error, Result};

#[derive(Default)]
pub struct Tab {
    /// The target id, which is also the id of its main frame.
    pub id: String,
    pub session: String,
    pub opener: Option<String>,
    pub frames: HashMap<String, FrameState>,
    pub dialog: Option<Dialog>,
    /// What the field of a prompt dialog holds to begin with.
    pub default_answer: String,
    pub crashed: bool,
    /// A page has run in the tab, which happens only after the whole set-up. From then on the set-up survives a crash.
    pub(super) is_set_up: bool,
    /// The tab crashed before it was set up, and has lost its set-up for good.
    pub is_broken: bool,
    /// The tab has left a command unanswered, and may be frozen for good.
    pub may_be_frozen: bool,
    /// The tab was running before wend attached to it.
    pub was_found: bool,
    /// Such a tab is still being set up.
    pub is_catching_up: bool,
    /// The tab's CDP session went with the connection.
    pub(super) is_disconnected: bool,
    /// The tab's page has committed, and the navigation is not yet reported as complete.
    pub(super) is_arriving: bool,
    /// The tab's page has been given input, and an earlier page of the tab was.
    pub has_input: bool,
    pub had_input: bool,
    /// What has been done to the tab's page.
    pub history: InputHistory,
    /// The ids of the WebSockets that its page has opened, which may since have closed.
    pub sockets: HashSet<String>,
    /// The HTTP status of the main document, and of the one on its way.
    pub status: Option<u16>,
    pub(super) next_status: Option<u16>,
    pub(super) requests: HashMap<String, TrackedRequest>,
    pub(super) loads: Loads,
}

pub fn short_id(target: &str) -> String {
    target[target.ceil_char_boundary(target.len().saturating_sub(4))..].to_owned()
}

impl Tab {
    pub(super) fn new(id: &str, session: &str, opener: Option<String>, phase: Phase) -> Self {
        let mut main = FrameState::new(session, None);
        main.enter(phase);
        Self { id: id.into(), session: session.into(), opener, frames: [(id.into(), main)].into(), ..Self::default() }
    }

    /// The id that users see.
    pub fn short_id(&self) -> String {
        short_id(&self.id)
    }

    /// A page has opened the tab, and nothing has loaded in it yet.
    pub fn is_empty_popup(&self) -> bool {
        self.opener.is_some() && self.main().url == "about:blank"
    }

    pub fn main(&self) -> &FrameState {
        &self.frames[&self.id]
    }

    pub fn enter(&mut self, frame: &str, phase: Phase) {
        if let Some(frame) = self.frames.get_mut(frame) {
            frame.enter(phase);
        }
    }

    /// Whether the tab's documents can answer.
    pub fn check(&self) -> Result<()> {
        match &self.dialog {
            _ if self.crashed => Err(Error::Crashed),
            Some(dialog) => Err(Error::Dialog(dialog.clone())),
            None => Ok(()),
        }
    }

    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        self.frames.values().flat_map(|frame| &frame.document)
    }

    /// See [`crate::Page::hand_over_ref`].
    pub fn hand_over_ref(tabs: &mut [Self], old: Ref, new: Ref) -> bool {
        if tabs.iter().flat_map(Self::documents).any(|document| document.ids.contains_key(&old)) {
            return false;
        }
        let mut documents = tabs.iter_mut().flat_map(|tab| tab.frames.values_mut()).flat_map(|own| &mut own.document);
        let Some((id, document)) = documents.find_map(|own| Some((*own.ids.get(&new)?, own))) else { return false };
        document.refs.insert(id, old);
        document.ids.insert(old, id);
        true
    }

    /// The tab's main document has left a call unanswered.
    pub fn is_stalled(&self) -> bool {
        self.main().document.as_ref().is_some_and(|document| document.stalled)
    }
}

/// How far a frame is with a navigation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// A navigation has been asked for, and may come to nothing.
    Requested,
    /// The old document is still there.
    Fetching,
    Parsing,
    /// Parsed, with images and frames still to come.
    Interactive,
    Ready,
}

pub struct FrameState {
    pub session: String,
    pub parent: Option<String>,
    pub url: String,
    pub phase: Phase,
    pub since: Instant,
    pub document: Option<Document>,
}

impl FrameState {
    pub(super) fn new(session: &str, parent: Option<String>) -> Self {
        Self {
            session: session.into(),
            parent,
            url: "about:blank".into(),
            phase: Phase::Ready,
            since: Instant::now(),
            document: None,
        }
    }

    pub(super) fn enter(&mut self, phase: Phase) {
        (self.phase, self.since) = (phase, Instant::now());
    }
}

/// The address of wend's isolated world in one document.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct World {
    pub session: String,
    pub frame: String,
    pub id: u64,
    pub unique_id: String,
    /// Differs between any two documents of a context.
    pub document: u64,
}

/// wend's record of a document, which is dropped with its refs when the document goes.
pub struct Document {
    pub world: World,
    pub created: Instant,
    /// A call has gone unanswered.
    pub stalled: bool,
    /// The document's world went with the connection. The next world in its frame is one in the same document.
    pub(super) is_disconnected: bool,
    /// The last snapshot showed some of the document.
    pub in_view: bool,
    /// Refs by the ids of `registry.js`, and the reverse.
    pub refs: HashMap<u32, Ref>,
    pub ids: HashMap<Ref, u32>,
    /// Frame ids by the ids of the elements that hold them.
    pub children: HashMap<u32, String>,
    /// The names of the secrets that have been typed into it.
    pub secrets: Vec<String>,
    pub timers: Timers,
    /// wend has set a field in it that is still to be sent.
    pub has_set_fields: bool,
}

impl Document {
    pub(super) fn new(world: World) -> Self {
        let (refs, ids, children, secrets, timers) = Default::default();
        let (created, [stalled, is_disconnected, in_view, has_set_fields]) = (Instant::now(), [false; 4]);
        Self { world, created, stalled, is_disconnected, in_view, has_set_fields, refs, ids, children, secrets, timers }
    }

    /// The ref for an element, which is the next after `last_ref` if it has none yet.
    pub fn reference(&mut self, id: u32, last_ref: &mut u32) -> Ref {
        *self.refs.entry(id).or_insert_with(|| {
            *last_ref += 1;
            self.ids.insert(Ref(*last_ref), id);
            Ref(*last_ref)
        })
    }
}
