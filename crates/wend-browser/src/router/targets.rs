//! Setting up a context, and each page as it attaches.

use std::sync::Arc;

use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::cdp::BROWSER;
use crate::journal::Event;
use crate::protocol::{TargetInfo, frames_in};
use crate::state::Shared;
use crate::{Error, permissions, setup, user_profile};

/// Sets up downloads and permissions. The browser takes commands in order, so both hold before any tab is made.
pub fn set_up_context(shared: &Shared) {
    let behavior = match () {
        () if shared.lock().leaves_downloads_to_browser => "default",
        () if shared.options.accept_downloads => "allowAndName",
        () => "deny",
    };
    let folder = shared.lock().download_folder.clone();
    let downloads = json!({ "behavior": behavior, "downloadPath": folder.to_string_lossy(), "eventsEnabled": true });
    let downloads = shared.cdp.call::<IgnoredAny>(BROWSER, "Browser.setDownloadBehavior", shared.scoped(downloads));
    if shared.is_in_user_profile() {
        user_profile::restore_permissions(shared);
    } else {
        permissions::set_for_context(shared);
    }
    let journal = shared.journal.clone();
    tokio::spawn(async move {
        if let Err(Error::Protocol { message, .. }) = downloads.await {
            journal.tell(Event::diagnostic("download_setup_failed", "The browser will save no downloads", message));
        }
    });
}

/// Sets up a tab, or a frame in a process of its own.
pub fn set_up_page(shared: &Arc<Shared>, tab: &str, session: &str, target: &TargetInfo, is_paused: bool) {
    let is_tab = target.kind == "page";
    let (is_known, is_adopting) = {
        let state = shared.lock();
        (state.knows(&target.target_id), state.is_adopting)
    };
    if is_tab && is_paused && shared.update(|state| state.close_if_unwanted(&shared.cdp, target)) {
        return;
    }
    shared.cdp.send(session, "Emulation.setUserAgentOverride", json!({ "userAgent": shared.egress.user_agent }));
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
