//! The gate's part in `--dev`: a request to loopback passes only on evidence that it is not from another host's page.

use tokio::time::Instant;
use url::Url;
use wend_core::policy::Facts;

use super::{EVENT_DELAY, PausedRequest, enable, judge};
use crate::state::{OnRefusal, Shared, State, loopback_site};

/// Has the gate see images, scripts and the like too, once one of them could lead from elsewhere to loopback. A session
/// that stays on loopback never pays for that.
pub async fn watch_loopback(shared: &Shared) -> bool {
    let is_needed = {
        let state = shared.lock();
        state.policy.dev && state.loopback.has_foreign_pages
    };
    !is_needed || enable(&shared.cdp, true).await.is_ok()
}

/// Whether the request goes to loopback under `--dev`.
pub(super) fn concerns(paused: &PausedRequest, shared: &Shared) -> bool {
    shared.lock().policy.dev && loopback_site(&paused.request.url).is_some()
}

/// Whether `Origin` and `Referer` name loopback, if either names anything. A page can withhold them, but not forge them.
fn is_sent_by_loopback(paused: &PausedRequest) -> Option<bool> {
    let headers = paused.request.headers.iter();
    let named = headers.filter(|(name, _)| name.eq_ignore_ascii_case("origin") || name.eq_ignore_ascii_case("referer"));
    named.filter_map(|(_, value)| Url::parse(value).ok()).map(|url| loopback_site(&url).is_some()).reduce(|a, b| a && b)
}

/// For a request whose frame has gone, such as a beacon. Only its headers are left to judge by.
pub(super) fn admits_orphan(paused: &PausedRequest, shared: &Shared) -> bool {
    let mut state = shared.lock();
    let Some(site) = loopback_site(&paused.request.url).filter(|_| state.policy.dev) else { return true };
    let is_own = paused.redirected_request_id.is_none() && is_sent_by_loopback(paused) == Some(true);
    if is_own {
        state.loopback.note_passed(&paused.request_id, &paused.request.url);
    }
    is_own || !state.guards_loopback(&site)
}

pub(super) async fn admits(paused: &PausedRequest, shared: &Shared, on_refusal: OnRefusal) -> bool {
    let (url, is_document) = (&paused.request.url, paused.resource_type == "Document");
    let frame = &paused.frame_id;
    let Some(site) = loopback_site(url) else {
        if !is_document {
            return true;
        }
        shared.lock().loopback.forget_written(frame);
        let is_first = !std::mem::replace(&mut shared.lock().loopback.has_foreign_pages, true);
        return !is_first || watch_loopback(shared).await;
    };
    let is_guarded = match shared.lock() {
        state if !state.policy.dev => return true,
        state => state.guards_loopback(&site),
    };
    let sender = is_sent_by_loopback(paused);
    // The browser makes the request of a link with `download` itself, and tells nothing of it.
    let is_download = is_document && paused.network_id.is_empty();
    let is_announced = |state: &mut State| {
        let is_own = match (is_download, is_document) {
            (true, _) => state.is_loopback_frame(frame),
            (_, true) => sender == Some(true) && state.loopback.downloading.take_if(|own| own == frame).is_some(),
            _ => {
                let loopback = &state.loopback;
                sender == Some(true) || loopback.is_own_request(&paused.network_id) || loopback.is_written(frame)
            }
        };
        if is_own && is_download {
            state.loopback.downloading = Some(frame.clone());
        }
        // A service worker makes the request of a navigation as one of its own.
        (state.loopback.take_navigation(url) || is_own).then_some(())
    };
    let is_own = match &paused.redirected_request_id {
        Some(hop_before) => shared.lock().loopback.is_own_request(hop_before),
        None if sender == Some(false) => false,
        None if is_guarded => shared.until(Instant::now() + EVENT_DELAY, is_announced).await.is_some(),
        None => is_announced(&mut shared.lock()).is_some(),
    };
    let may_go = is_own || !is_guarded || judge(shared, Facts::FromElsewhere { site }, on_refusal).await;
    if may_go {
        shared.lock().loopback.note_passed(&paused.request_id, url);
    }
    may_go
}
