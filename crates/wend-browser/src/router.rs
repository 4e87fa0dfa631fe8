//! Hands each event to the context that it belongs to, and sets up new targets before they run.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::cdp::{BROWSER, CdpEvent, Connection, Listener};
use crate::foreign_targets::ForeignTargets;
use crate::journal::Event;
use crate::protocol::{TargetInfo, created_socket, frames_in, is_gone};
use crate::state::Shared;
use crate::{Error, Loss, Result, emulation, gate, permissions, setup, user_profile};

pub struct Router {
    routes: Mutex<Routes>,
    /// Only an attached browser has targets that are no session's.
    is_attached: bool,
    foreign: Arc<ForeignTargets>,
    status: watch::Sender<Option<Loss>>,
}

#[derive(Default)]
struct Routes {
    contexts: HashMap<String, Arc<Shared>>,
    /// The context and the tab of each CDP session.
    sessions: HashMap<String, (Arc<Shared>, String)>,
    /// The context of each worker's CDP session.
    workers: HashMap<String, Arc<Shared>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attached {
    session_id: String,
    target_info: TargetInfo,
    waiting_for_debugger: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Detached {
    session_id: String,
    #[serde(default)]
    target_id: String,
}

impl Router {
    pub fn new(is_attached: bool) -> Self {
        Self { routes: Mutex::default(), is_attached, foreign: Arc::default(), status: watch::Sender::new(None) }
    }

    /// Why the browser cannot be used, while it cannot.
    pub fn status(&self) -> watch::Receiver<Option<Loss>> {
        self.status.subscribe()
    }

    pub fn add(&self, shared: Arc<Shared>) {
        self.routes.lock().contexts.insert(shared.id().into(), shared);
    }

    /// Gives a context, with its tab, to the session that follows the one that had it.
    pub fn hand_over(&self, next: &Arc<Shared>) {
        let mut routes = self.routes.lock();
        routes.contexts.insert(next.id().into(), next.clone());
        for (shared, _) in routes.sessions.values_mut().filter(|(shared, _)| shared.id() == next.id()) {
            *shared = next.clone();
        }
    }

    pub fn remove(&self, context: &str) {
        let mut routes = self.routes.lock();
        if let Some(removed) = routes.contexts.remove(context) {
            routes.sessions.retain(|_, (shared, _)| !Arc::ptr_eq(shared, &removed));
            routes.workers.retain(|_, shared| !Arc::ptr_eq(shared, &removed));
        }
    }

    pub fn contexts(&self) -> Vec<Arc<Shared>> {
        self.routes.lock().contexts.values().cloned().collect()
    }

    pub fn dispose_contexts(&self, cdp: &Connection) {
        for (id, shared) in &self.routes.lock().contexts {
            if shared.has_profile {
                user_profile::leave(shared);
            } else {
                cdp.send(BROWSER, "Target.disposeBrowserContext", json!({ "browserContextId": id }));
            }
        }
    }

    /// Attaches to a running target anew, so that it is set up for whoever has its context now.
    pub fn take_over(&self, cdp: &Connection, target: &str) -> impl Future<Output = Result<IgnoredAny>> + use<> {
        for session in self.foreign.release(target) {
            cdp.send(BROWSER, "Target.detachFromTarget", json!({ "sessionId": session }));
        }
        cdp.call(BROWSER, "Target.attachToTarget", json!({ "targetId": target, "flatten": true }))
    }

    pub fn tell(&self, event: &Event) {
        self.contexts().iter().for_each(|shared| shared.journal.tell(event.clone()));
    }

    pub fn lose(&self, loss: Loss) {
        let mut routes = self.routes.lock();
        routes.sessions.clear();
        routes.workers.clear();
        drop(routes);
        self.foreign.clear();
        self.contexts().iter().for_each(|shared| shared.update(|state| state.lose(loss)));
        self.status.send_replace(Some(loss));
    }

    /// The connection is back, and the tabs that are still there have been attached to.
    pub fn restore(&self, targets: &[TargetInfo]) {
        for shared in self.contexts() {
            let is_there = targets.iter().any(|target| shared.owns(target));
            shared.update(|state| if is_there { state.restore() } else { state.lose(Loss::Exited) });
            if is_there {
                set_up_context(&shared);
            }
        }
        self.status.send_replace(None);
    }

    fn attached(&self, cdp: &Connection, parent: &str, attached: Attached) {
        let Attached { session_id: session, target_info: target, waiting_for_debugger } = attached;
        let mut routes = self.routes.lock();
        let context = target.browser_context_id.as_ref().and_then(|id| routes.contexts.get(id)).cloned();
        let around = routes.sessions.get(parent).cloned();
        if let Some(shared) = context.as_ref().or(around.as_ref().map(|(shared, _)| shared)) {
            shared.lock().note_target(&target.target_id);
        }
        let route = match target.kind.as_str() {
            "page" => context.clone().filter(|shared| takes(shared, &target, waiting_for_debugger)),
            _ => None,
        };
        let route = route.map(|shared| (shared, target.target_id.clone()));
        match (target.kind.as_str(), route.or(around), context) {
            ("page" | "iframe", Some((shared, tab)), _) => {
                set_up_page(&shared, &tab, &session, &target, waiting_for_debugger);
                routes.sessions.insert(session.clone(), (shared, tab));
            }
            ("shared_worker" | "service_worker", _, Some(shared)) => {
                user_profile::add_worker(&shared, &session, &target);
                // The gate asks the session first, and leaves the worker alone for as long as that does not know it.
                if shared.is_in_user_profile() {
                    self.foreign.attached(cdp, parent, &session, &target.target_id, false);
                }
                routes.workers.insert(session.clone(), shared);
            }
            ("worker", Some((shared, _)), _) => {
                setup::worker(&shared, &session);
                routes.workers.insert(session.clone(), shared);
            }
            (kind, ..) if self.is_attached => {
                self.foreign.attached(cdp, parent, &session, &target.target_id, matches!(kind, "page" | "iframe"))
            }
            _ => {}
        }
        cdp.send(&session, "Runtime.runIfWaitingForDebugger", json!({}));
    }

    fn detached(&self, Detached { session_id, target_id }: Detached) {
        self.foreign.detached(&session_id, &target_id);
        let mut routes = self.routes.lock();
        let (route, worker) = (routes.sessions.remove(&session_id), routes.workers.remove(&session_id));
        if let Some((_, tab)) = route.as_ref().filter(|(_, tab)| *tab == target_id) {
            routes.sessions.retain(|_, (_, own)| own != tab);
        }
        drop(routes);
        if let Some(shared) = worker {
            let mut state = shared.lock();
            state.forget_worker(&target_id);
            state.writes.forget_worker_sockets(&session_id);
        }
        if let Some((shared, tab)) = route {
            shared.update(|state| state.detached(&tab, &session_id));
        }
    }

    fn session_event(&self, cdp: &Connection, event: &CdpEvent<'_>) {
        let routes = self.routes.lock();
        let (route, worker) = (routes.sessions.get(event.session).cloned(), routes.workers.get(event.session).cloned());
        drop(routes);
        match (route, worker) {
            (Some((shared, tab)), _) => {
                observe_network(&shared, event);
                gate::judge_socket(&shared, event);
                user_profile::note_document(&shared, event);
                if let Some(new_tab) = user_profile::note_new_tab(&shared, event) {
                    drop(self.take_over(cdp, &new_tab));
                }
                shared.update(|state| state.tab_event(cdp, &tab, event));
            }
            (_, Some(shared)) => {
                observe_network(&shared, event);
                shared.update(|state| state.writes.worker_event(event));
            }
            _ => self.foreign.event(event),
        }
    }
}

impl Listener for Router {
    fn event(&self, cdp: &Connection, event: &CdpEvent<'_>) {
        match event.method {
            "Target.attachedToTarget" if let Some(target) = event.parse() => self.attached(cdp, event.session, target),
            "Target.detachedFromTarget" if let Some(target) = event.parse() => self.detached(target),
            "Fetch.requestPaused" => {
                gate::decide(cdp, event, self.contexts(), self.is_attached.then(|| self.foreign.clone()))
            }
            "Fetch.authRequired" => gate::authenticate(cdp, event, self.contexts()),
            "Security.certificateError" => gate::judge_certificate(cdp, event, &self.contexts()),
            "Browser.downloadWillBegin" | "Browser.downloadProgress" => {
                for shared in self.contexts() {
                    if let Some(guid) = shared.update(|state| state.download_event(event)) {
                        cdp.send(BROWSER, "Browser.cancelDownload", shared.scoped(json!({ "guid": guid })));
                    }
                }
            }
            _ => self.session_event(cdp, event),
        }
    }

    fn rejected(&self, session: &str, method: &'static str, message: String) {
        tracing::debug!(method, message);
        // Nothing is lost by a command to what has gone.
        if is_gone(&message) {
            return;
        }
        let event = Event::diagnostic("command_rejected", &format!("The browser rejected {method}"), message);
        let route = self.routes.lock().sessions.get(session).cloned();
        match route {
            Some((shared, _)) => shared.journal.tell(event),
            None if session == BROWSER => self.tell(&event),
            None => {}
        }
    }

    fn closed(&self, loss: Loss) {
        self.lose(loss);
    }
}

/// Whether a page of the context is to be one of its tabs.
fn takes(shared: &Shared, page: &TargetInfo, is_paused: bool) -> bool {
    let mut state = shared.lock();
    let is_scratch = state.stored.expects_scratch_tab && page.opener_id.is_none() && !state.knows(&page.target_id);
    !is_scratch
        && !page.url.starts_with("devtools:")
        && (!shared.is_in_user_profile() || state.takes_from_user_profile(page, is_paused))
}

/// Passes an event of any tab or worker to the writes in flight, the log, the profile's proxy and the recordings.
fn observe_network(shared: &Shared, event: &CdpEvent<'_>) {
    shared.egress.writes.count_requests(event);
    let mut state = shared.lock();
    state.log.event(event);
    state.note_footprint(event);
    state.note_held_message(event);
    drop(state);
    if event.method == "Network.webSocketCreated" && shared.guards_profile() {
        if let Some(url) = created_socket(event) {
            shared.expect(&url);
        }
    } else if let Some(recorder) = &shared.recorder {
        recorder.event(&shared.cdp, event);
    }
}

/// Sets up downloads and permissions. The browser takes commands in order, so both hold before any tab is made.
pub fn set_up_context(shared: &Shared) {
    set_up_downloads(shared);
    if shared.is_in_user_profile() {
        user_profile::restore_permissions(shared);
    } else {
        permissions::set_for_context(shared);
    }
}

pub fn set_up_downloads(shared: &Shared) {
    let behavior = match () {
        () if shared.lock().leaves_downloads_to_browser => "default",
        () if shared.options.accept_downloads => "allowAndName",
        () => "deny",
    };
    let folder = shared.lock().download_folder.clone();
    let downloads = json!({ "behavior": behavior, "downloadPath": folder.to_string_lossy(), "eventsEnabled": true });
    let downloads = shared.cdp.call::<IgnoredAny>(BROWSER, "Browser.setDownloadBehavior", shared.scoped(downloads));
    let journal = shared.journal.clone();
    tokio::spawn(async move {
        if let Err(Error::Protocol { message, .. }) = downloads.await {
            journal.tell(Event::diagnostic("download_setup_failed", "The browser will save no downloads", message));
        }
    });
}

/// Sets up a tab, or a frame in a process of its own.
fn set_up_page(shared: &Arc<Shared>, tab: &str, session: &str, target: &TargetInfo, is_paused: bool) {
    let is_tab = target.kind == "page";
    let (is_known, is_adopting) = {
        let state = shared.lock();
        (state.knows(&target.target_id), state.is_adopting)
    };
    if is_tab && is_paused && shared.update(|state| state.close_if_unwanted(&shared.cdp, target)) {
        return;
    }
    let identity = emulation::identity(shared, &shared.emulation.lock());
    shared.cdp.send(session, "Emulation.setUserAgentOverride", identity);
    shared.cdp.send(session, "Page.enable", json!({}));
    if is_paused || !(is_adopting || shared.options.is_attached()) {
        setup::page(shared, session, false, false);
        if is_tab {
            shared.emulate(session);
        }
        return shared.update(|state| state.attached(tab, session, target));
    }
    // The page has documents already. Their frames must be known before the browser tells of the worlds in them.
    shared.update(|state| {
        state.attached(tab, session, target);
        state.set_catching_up(session, true);
    });
    let tree = shared.cdp.call::<Value>(session, "Page.getFrameTree", json!({}));
    let (shared, tab, session) = (shared.clone(), tab.to_owned(), session.to_owned());
    tokio::spawn(async move {
        if let Ok(tree) = tree.await {
            for url in frames_in(&tree).iter().filter_map(|frame| frame["url"].as_str()) {
                user_profile::visit(&shared, url);
            }
            shared.update(|state| state.learn_frames(&shared.cdp, &tab, &session, &tree));
        }
        setup::page(&shared, &session, true, !is_known);
        let _ = setup::bring_under_gate(&shared, &session).await;
        let _ = shared.cdp.call::<IgnoredAny>(&session, "Page.getFrameTree", json!({})).await;
        shared.update(|state| state.set_catching_up(&session, false));
    });
}
