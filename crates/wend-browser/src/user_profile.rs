//! A session in the profile of a person's own browser. The session shares that profile with their tabs and workers,
//! and has only the tabs that it opened or was told to switch to.

use serde_json::{Value, json};

use crate::cdp::{BROWSER, CdpEvent};
use crate::protocol::TargetInfo;
use crate::state::{Shared, Worker};
use crate::storage_state::web_origin;
use crate::{permissions, setup};

/// Takes on a shared or service worker. One in a person's profile waits until the session comes to its origin.
pub fn add_worker(shared: &Shared, session: &str, target: &TargetInfo) {
    let worker = Worker { id: target.target_id.clone(), url: target.url.clone(), session: session.into() };
    let is_visited = |origin| shared.lock().user_profile.origins.contains(&origin);
    if !shared.is_in_user_profile() || web_origin(worker.url.trim_start_matches("blob:")).is_some_and(is_visited) {
        return take_worker(shared, worker);
    }
    let workers = &mut shared.lock().user_profile.workers;
    workers.retain(|other| other.id != worker.id);
    workers.push(worker);
}

fn take_worker(shared: &Shared, Worker { id, url, session }: Worker) {
    setup::worker(shared, &session);
    if shared.options.is_attached() {
        drop(setup::bring_under_gate(shared, &session));
    }
    shared.update(|state| state.workers.insert(id, url));
}

/// Hears an event of one of the session's tabs, for the address of a document that is on its way.
pub fn note_document(shared: &Shared, event: &CdpEvent<'_>) {
    if !shared.is_in_user_profile() {
        return;
    }
    let place = match event.method {
        "Page.frameStartedNavigating" => "/url",
        "Page.frameNavigated" => "/frame/url",
        // Only this tells of a redirect before it is followed.
        "Network.requestWillBeSent" => "/documentURL",
        _ => return,
    };
    if let Some(url) = event.parse::<Value>().as_ref().and_then(|params| params.pointer(place)?.as_str()) {
        visit(shared, url);
    }
}

/// One of the session's frames shows this address, or is about to.
pub fn visit(shared: &Shared, address: &str) {
    let Some(origin) = web_origin(address).filter(|_| shared.is_in_user_profile()) else { return };
    if !shared.lock().user_profile.origins.insert(origin.clone()) {
        return;
    }
    permissions::set_for_origin(shared, &origin);
    let is_its = |worker: &mut Worker| web_origin(worker.url.trim_start_matches("blob:")).as_ref() == Some(&origin);
    let workers: Vec<_> = shared.lock().user_profile.workers.extract_if(.., is_its).collect();
    for worker in workers {
        take_worker(shared, worker);
    }
}

/// The browser drops a connection's permissions with it.
pub fn restore_permissions(shared: &Shared) {
    let origins = shared.lock().user_profile.origins.clone();
    for origin in &origins {
        permissions::set_for_origin(shared, origin);
    }
}

/// Gives the person their permissions and downloads back, and closes the session's tabs that show nothing.
pub fn leave(shared: &Shared) {
    if !shared.is_in_user_profile() {
        return;
    }
    shared.cdp.send(BROWSER, "Browser.resetPermissions", json!({}));
    shared.cdp.send(BROWSER, "Browser.setDownloadBehavior", json!({ "behavior": "default" }));
    let state = &mut *shared.lock();
    for tab in &state.tabs {
        if tab.main().url == "about:blank" && tab.opener.is_none() && !state.user_profile.borrowed.contains(&tab.id) {
            shared.cdp.send(BROWSER, "Target.closeTarget", json!({ "targetId": tab.id }));
        }
    }
}

/// Hears an event of one of the session's tabs. Gives a tab that has turned out to be the session's too.
pub fn note_new_tab(shared: &Shared, event: &CdpEvent<'_>) -> Option<String> {
    let is_request = shared.is_in_user_profile() && event.method == "Page.frameRequestedNavigation";
    let is_for_tab = is_request && matches!(event.parse::<Value>()?["disposition"].as_str()?, "newTab" | "newWindow");
    if is_for_tab { shared.lock().user_profile.note_tab_request() } else { None }
}
