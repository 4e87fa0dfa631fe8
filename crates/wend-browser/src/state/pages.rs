//! Events about tabs, frames, documents and dialogs.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;
use url::Url;
use wend_core::evidence::message::Message;
use wend_core::policy::Facts;
use wend_core::report::{Dialog, InputKind, Notice};

use super::activity::Announced;
use super::request::Loads;
use super::tab::FrameState;
use super::{Chooser, Delivery, Document, Phase, State, Tab, World, navigation_facts};
use crate::cdp::{CdpEvent, Connection, repair};
use crate::protocol::{Exception, TargetInfo};
use crate::script::WORLD;
use crate::script::types::RawLabel;
use crate::{journal, programs};

/// The fields that wend reads from `Page` events. Each event has only some of them.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct PageEvent {
    frame_id: String,
    parent_frame_id: Option<String>,
    frame: FrameInfo,
    url: String,
    reason: String,
    disposition: String,
    navigation_type: String,
    #[serde(rename = "type")]
    kind: String,
    message: String,
    default_prompt: String,
    result: bool,
    mode: String,
    backend_node_id: u64,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct FrameInfo {
    id: String,
    loader_id: String,
    url: String,
    unreachable_url: Option<String>,
}

/// The fields that wend reads from `Runtime` events.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct RuntimeEvent {
    context: ContextInfo,
    execution_context_unique_id: String,
    execution_context_id: u64,
    payload: String,
    exception_details: Option<Exception>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct ContextInfo {
    id: u64,
    unique_id: String,
    name: String,
    aux_data: Value,
}

/// A message from a page script.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", rename_all_fields = "camelCase")]
enum ScriptReport {
    Landed,
    Missed {
        by: RawLabel,
    },
    Dropped,
    Download,
    Copied {
        data: BTreeMap<String, String>,
    },
    /// A navigation to an address that is another program's has been cancelled.
    Program {
        url: Url,
    },
    Invalid {
        field: String,
        message: String,
    },
    Messages {
        messages: Vec<Message>,
        is_standing: bool,
    },
    /// A timer that no input began is about to send a socket message.
    Clock,
    /// The page has begun to read the body of the answer from this address.
    Reading {
        url: String,
    },
}

impl State {
    pub fn attached(&mut self, tab: &str, session: &str, target: &TargetInfo) {
        if let Some(tab) = self.tabs.iter_mut().find(|other| other.id == tab) {
            if target.kind == "page" {
                (tab.session, tab.is_disconnected) = (session.into(), false);
            }
            let frame = tab.frames.entry(target.target_id.clone());
            frame
                .or_insert_with(|| FrameState::new(session, target.parent_frame_id.clone().or(Some(tab.id.clone()))))
                .session = session.into();
            return;
        }
        if target.kind != "page" {
            return;
        }
        let url = if target.url.is_empty() { "about:blank" } else { &target.url };
        self.journal
            .tell(journal::Event::new("target_created", format!("Target {tab} created for {url}")).of(tab).at(url));
        self.note_popup(tab, target.opener_frame_id.as_deref());
        let by_page = target.opener_id.is_some() || self.activity.tab.since().is_some();
        let opener = target.opener_id.clone().or_else(|| by_page.then(|| self.current.clone()));
        let mut new = Tab::new(tab, session, opener, if by_page { Phase::Requested } else { Phase::Ready });
        new.has_input = self.tabs.iter().any(|other| Some(&other.id) == new.opener.as_ref() && other.has_input);
        // A step that opens an address or switches tabs has named the page that it wants.
        let intrudes = target.opener_id.is_some() && self.writes.ledger.intention().kind == InputKind::Navigate;
        let current = (self.activity.running && !intrudes) || self.tab().is_none();
        if !self.tabs.is_empty() {
            self.notify(Notice::TabOpened { id: new.short_id(), current });
        }
        if current {
            self.current = tab.into();
        }
        self.tabs.push(new);
        self.activity.tab = Announced::Begun;
        self.activity.progress += 1;
    }

    pub fn detached(&mut self, tab: &str, session: &str) {
        let Some(at) = self.tabs.iter().position(|other| other.id == tab) else { return };
        if self.tabs[at].session != session {
            return self.tabs[at].forget_documents(|world| world.session == session);
        }
        let closed = self.tabs.remove(at);
        self.journal.tell(journal::Event::new("target_closed", format!("Target {tab} closed")).of(tab));
        self.notify(Notice::TabClosed { id: closed.short_id() });
        if self.current == closed.id {
            let heir = self.tabs.iter().find(|tab| Some(&tab.id) == closed.opener.as_ref()).or(self.tabs.last());
            self.current = heir.map(|tab| tab.id.clone()).unwrap_or_default();
            self.activity.progress += 1;
        }
    }

    pub fn tab_event(&mut self, cdp: &Connection, tab: &str, event: &CdpEvent<'_>) {
        let Some(at) = self.tabs.iter().position(|other| other.id == tab) else { return };
        self.note_initiator(event);
        match event.method.split_once('.') {
            Some(("Network", name)) => self.network_event(at, name, event),
            Some(("Page", name)) if let Some(own) = event.parse() => self.page_event(cdp, at, name, event.session, own),
            Some(("Runtime", name)) if let Some(own) = event.parse() => {
                self.runtime_event(at, name, event.session, own)
            }
            Some(("WebMCP", name)) => self.page_tool_event(name, event),
            Some(("Input", "dragIntercepted")) => {
                self.activity.drag = event.parse::<Value>().map(|mut params| params["data"].take())
            }
            Some(("Inspector", "targetCrashed")) => {
                let tab = &mut self.tabs[at];
                if tab.session == event.session {
                    (tab.crashed, tab.dialog, tab.is_broken) = (true, None, !tab.is_set_up && !tab.was_found);
                    let event = journal::Event::new("target_crashed", format!("Target {} crashed", tab.id));
                    self.journal.tell(event.of(&tab.id).at(&tab.main().url));
                }
                tab.forget_documents(|world| world.session == event.session);
            }
            _ => {}
        }
    }

    fn page_event(&mut self, cdp: &Connection, at: usize, name: &str, session: &str, event: PageEvent) {
        let tab = &mut self.tabs[at];
        let main = tab.id.clone();
        let phase = tab.frames.get(&event.frame_id).map(|frame| frame.phase);
        match name {
            "frameAttached" => {
                tab.frames.entry(event.frame_id).or_insert_with(|| FrameState::new(session, event.parent_frame_id));
            }
            // A frame that is swapped lives on in another process.
            "frameDetached" if event.reason != "swap" && event.frame_id != main => {
                drop(tab.frames.remove(&event.frame_id))
            }
            "frameRequestedNavigation" if event.disposition == "currentTab" => {
                // An address for another program, such as `mailto:`, never reaches the gate.
                let url = Url::parse(&event.url)
                    .ok()
                    .filter(|url| !matches!(url.scheme(), "http" | "https" | "file" | "javascript"));
                if url.is_none_or(|url| self.admit(&event.frame_id, &navigation_facts(&url, event.frame_id != main)))
                    && phase != Some(Phase::Fetching)
                {
                    self.tabs[at].enter(&event.frame_id, Phase::Requested);
                }
            }
            "frameRequestedNavigation" if event.disposition == "download" => self.activity.download.announce(),
            "frameRequestedNavigation" | "windowOpen" => {
                self.activity.tab.announce();
                if let Some(url) = Url::parse(&event.url).ok().filter(programs::is_for_program) {
                    self.popups.asked_for_program = Some(Instant::now());
                    self.decline_program(&main, &url);
                }
            }
            "frameStartedNavigating" if !event.navigation_type.to_lowercase().contains("samedocument") => {
                tab.enter(&event.frame_id, Phase::Fetching);
                if event.frame_id == main {
                    let message = format!("Navigation started on target {main} to {}", event.url);
                    self.journal.tell(journal::Event::new("navigation_started", message).of(&main).at(&event.url));
                }
            }
            "frameNavigated" => self.navigated(cdp, at, event.frame),
            "navigatedWithinDocument" => {
                let Some(frame) = tab.frames.get_mut(&event.frame_id) else { return };
                let view = |url: &str| Url::parse(url).map(|url| format!("{}#{:?}", url.path(), url.fragment()));
                if frame.parent.is_none() && view(&frame.url) != view(&event.url) {
                    tab.loads.leave_view();
                }
                frame.url.clone_from(&event.url);
                self.activity.arrived |= frame.parent.is_none();
                if frame.phase == Phase::Requested {
                    frame.enter(Phase::Ready);
                }
                if event.frame_id == main {
                    self.check_arrival(cdp, at, false);
                }
            }
            "domContentEventFired" | "loadEventFired" => {
                let root = tab.root_of(session);
                tab.is_set_up |= root == main && !tab.is_broken;
                if root == main && std::mem::take(&mut tab.is_arriving) {
                    let url = &tab.main().url;
                    let message = format!("Navigation completed on target {main} to {url}");
                    self.journal.tell(journal::Event::new("navigation_completed", message).of(&main).at(url));
                }
                if tab.frames.get(&root).is_some_and(|frame| matches!(frame.phase, Phase::Parsing | Phase::Interactive))
                {
                    tab.enter(&root, if name == "loadEventFired" { Phase::Ready } else { Phase::Interactive });
                }
            }
            "frameStoppedLoading" if phase != Some(Phase::Requested) && !tab.is_fetching(&event.frame_id) => {
                tab.enter(&event.frame_id, Phase::Ready);
            }
            "javascriptDialogOpening" => {
                if event.kind == "alert" {
                    self.writes.ledger.note_message(&Message::alert(&event.message));
                }
                tab.dialog = Some(Dialog { kind: event.kind, message: event.message });
                tab.default_answer = event.default_prompt;
            }
            "javascriptDialogClosed" => {
                let closed = tab.dialog.take();
                if let Some(Dialog { kind, message }) = &closed {
                    let action = if event.result { "accepted" } else { "dismissed" };
                    let event =
                        journal::Event::new("java_script_dialog_handled", format!("A {kind} dialog was {action}"));
                    let event = event.of(&main).at(&tab.main().url).detail("dialog_type", kind);
                    self.journal.tell(event.detail("dialog_message", message).detail("action", action));
                }
                if closed.is_some_and(|dialog| dialog.kind == "beforeunload") {
                    let leaving = if tab.main().phase == Phase::Fetching { Phase::Fetching } else { Phase::Requested };
                    tab.enter(&main, if event.result { leaving } else { Phase::Ready });
                }
            }
            "fileChooserOpened" => {
                let multiple = event.mode == "selectMultiple";
                self.activity.chooser =
                    Some(Chooser { session: session.into(), node: event.backend_node_id, multiple });
            }
            _ => {}
        }
    }

    /// No grant lets a page start another program, but one for `scheme` makes that no refusal.
    fn decline_program(&mut self, frame: &str, url: &Url) {
        let in_frame = self.tabs.iter().all(|tab| tab.id != frame);
        if self.admit(frame, &navigation_facts(url, in_frame)) {
            let remark = format!("The {}: link is for another program, and was not opened", url.scheme());
            self.notify(Notice::Remark(remark));
        }
    }

    fn navigated(&mut self, cdp: &Connection, at: usize, info: FrameInfo) {
        let tab = &mut self.tabs[at];
        let is_main = info.id == tab.id;
        if is_main {
            tab.frames.retain(|id, _| *id == info.id);
            (tab.status, tab.crashed) = (tab.next_status.take(), false);
            tab.loads = Loads::of_document(info.loader_id);
            self.writes.ledger.leave_page();
            self.stored.visit(&info.url);
            self.activity.progress += 1;
            self.activity.arrived = true;
        }
        tab.forget_requests(&info.id);
        self.page_tools.forget_frame(&info.id);
        if !info.url.starts_with("about:") {
            self.loopback.forget_written(&info.id);
        }
        tab.enter(&info.id, Phase::Parsing);
        let is_error_page = info.unreachable_url.is_some();
        let url = info.unreachable_url.unwrap_or(info.url);
        if let Some(frame) = tab.frames.get_mut(&info.id) {
            frame.url.clone_from(&url);
            frame.document.take_if(|document| document.is_disconnected);
        }
        if is_main {
            (tab.is_arriving, tab.may_be_frozen) = (!is_error_page, false);
            self.pdfs.shown = self.pdfs.coming.take().filter(|pdf| url.starts_with(&pdf.url));
            tab.had_input |= tab.has_input;
            (tab.history, tab.sockets) = Default::default();
            // Whoever opens a `data:` address has written its scripts, and a blank page is its opener's.
            tab.has_input =
                url.starts_with("data:") || url.starts_with("blob:") || (tab.has_input && url == "about:blank");
            self.decisions.any_input |= tab.has_input;
        }
        if is_main && !is_error_page {
            self.check_arrival(cdp, at, true);
        }
    }

    /// The gate sees only what is fetched. A page that came from history, a service worker or a script is decided here.
    pub(super) fn check_arrival(&mut self, cdp: &Connection, at: usize, is_new_document: bool) {
        let (tab, session) = (self.tabs[at].id.clone(), self.tabs[at].session.clone());
        let Ok(url) = Url::parse(&self.tabs[at].main().url) else { return };
        let robots =
            self.robots.known(&url).filter(|_| is_new_document).map(|says| Facts::Robots { url: url.clone(), says });
        if ![navigation_facts(&url, false)].iter().chain(&robots).all(|facts| self.admit(&tab, facts)) {
            let (journal, reset) =
                (self.journal.clone(), cdp.call(&session, "Page.navigate", json!({ "url": "about:blank" })));
            let outcomes = [
                ("current_target_reset", "Reset the tab at"),
                ("current_target_reset_failed", "Failed to reset the tab at"),
            ];
            tokio::spawn(async move { journal.tell_remedy(outcomes, &tab, url.as_str(), reset.await) });
        }
    }

    fn runtime_event(&mut self, at: usize, name: &str, session: &str, event: RuntimeEvent) {
        let tab = &mut self.tabs[at];
        match name {
            "executionContextCreated" if event.context.name == WORLD => {
                let ContextInfo { id, unique_id, aux_data, .. } = event.context;
                let frame_id = aux_data["frameId"].as_str().unwrap_or_default();
                let Some(frame) = tab.frames.get_mut(frame_id) else { return };
                self.last_document += 1;
                frame.session = session.into();
                let (session, document) = (session.into(), self.last_document);
                let world = World { session, frame: frame_id.into(), id, unique_id, document };
                let before = frame.document.take().filter(|document| document.is_disconnected);
                let document = frame.document.insert(Document::new(world));
                if let Some(before) = before {
                    // The browser may tell of the last connection's world first, and then of this one's.
                    (document.secrets, document.is_disconnected) = (before.secrets, true);
                }
            }
            "executionContextDestroyed" => {
                tab.forget_documents(|world| world.unique_id == event.execution_context_unique_id)
            }
            "executionContextsCleared" => tab.forget_documents(|world| world.session == session),
            "bindingCalled" => {
                let is_caller = |world: &&World| world.session == session && world.id == event.execution_context_id;
                let frame = tab.documents().map(|own| &own.world).find(is_caller).map(|world| world.frame.clone());
                if let Ok(report) = serde_json::from_str(&repair(&event.payload)) {
                    self.reported(at, &frame.unwrap_or_default(), report);
                }
            }
            "exceptionThrown" => {
                let message = event.exception_details.map(Exception::message).unwrap_or_default();
                // Many pages throw while they load, and work all the same. A clock's exception is no news either.
                let is_armed = self.activity.armed.iter().any(|world| world.session == session);
                let is_of_input = self.activity.running && is_armed && self.tabs[at].has_input;
                if is_of_input && !message.contains(super::network::BACKGROUND_TIMER) {
                    let first_line = message.lines().next().unwrap_or_default();
                    self.notify(Notice::Uncaught(first_line.into()));
                }
            }
            _ => {}
        }
    }

    fn reported(&mut self, at: usize, frame: &str, report: ScriptReport) {
        let activity = &mut self.activity;
        match report {
            ScriptReport::Landed => activity.delivery = Delivery::Delivered,
            ScriptReport::Missed { by } => activity.delivery = Delivery::Missed(by.without_ref()),
            ScriptReport::Dropped => activity.dropped = true,
            ScriptReport::Download => activity.download.announce(),
            ScriptReport::Copied { data } => self.clipboard = data,
            ScriptReport::Program { url } => self.decline_program(frame, &url),
            ScriptReport::Invalid { field, message } => self.writes.ledger.stop_form(format!("{field}: {message}")),
            ScriptReport::Messages { messages, is_standing } => self.messages_reported(frame, &messages, is_standing),
            ScriptReport::Clock => self.writes.note_clock(),
            ScriptReport::Reading { url } => self.tabs[at].body_is_read(&url),
        }
    }
}

impl Tab {
    fn forget_documents(&mut self, is_gone: impl Fn(&World) -> bool) {
        for frame in self.frames.values_mut() {
            frame.document.take_if(|document| is_gone(&document.world));
        }
    }

    /// The outermost frame of a CDP session.
    fn root_of(&self, session: &str) -> String {
        let is_own = |id: &String| self.frames.get(id).is_some_and(|frame| frame.session == session);
        let root = self.frames.iter().find(|(id, frame)| is_own(id) && !frame.parent.as_ref().is_some_and(is_own));
        root.map(|(id, _)| id.clone()).unwrap_or_default()
    }
}
