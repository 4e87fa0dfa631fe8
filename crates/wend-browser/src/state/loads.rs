//! What a read depends on: the document, and the requests that bring its data.

use tokio::time::Instant;
use url::Url;
use wend_core::evidence::request::{is_harmless_failure, is_same_site, is_sign_in_page, may_bring_data, poll_key};
use wend_core::render::short_url;

use super::request::{FailedLoad, Loads, TrackedRequest};
use super::{Phase, State, Tab};

const MAX_FAILED: usize = 20;
const MAX_ASKED: usize = 1_000;

impl State {
    /// Notes a request that has begun, and says whether it is one for data. `by_clock` says that a timer made it.
    pub(super) fn is_for_data(&mut self, at: usize, request: &TrackedRequest, by_clock: bool) -> bool {
        let is_armed = self.activity.armed.first().is_some_and(|world| world.frame == request.frame);
        let tab = &mut self.tabs[at];
        let (Ok(url), page) = (Url::parse(&request.url), Url::parse(&tab.main().url).ok()) else { return false };
        let is_own = |url: &Url| !url.has_host() || page.as_ref().is_some_and(|page| is_same_site(url, page));
        let frame = tab.frames.get(&request.frame).and_then(|frame| Url::parse(&frame.url).ok());
        // An advertisement in a frame of its own holds no read.
        let is_of_page = is_armed || frame.is_some_and(|frame| is_own(&frame));
        let is_kind = match request.kind.as_str() {
            "XHR" | "Fetch" => is_of_page,
            "Script" => is_of_page && is_own(&url),
            "Document" => request.frame != tab.id && is_own(&url),
            _ => false,
        };
        if !is_kind || !may_bring_data(&url, page.as_ref()) {
            return false;
        }
        // A timer may load a page's data once. Only what a timer asks for again is a poll.
        let (loads, signature) = (&mut tab.loads, request.signature());
        let began_by_clock = loads.asked.get(&signature).copied();
        // A long poll is asked for again as soon as it has been answered.
        let is_asked_again = loads.answered.get(&poll_key(&url)).is_some_and(|&when| when >= self.activity.began.0);
        if request.method == "GET" && is_asked_again && !self.writes.ledger.has_latest_input_written() {
            return false;
        }
        if by_clock && began_by_clock == Some(true) {
            loads.failed.retain(|failed| failed.signature != signature);
        }
        if loads.asked.len() < MAX_ASKED {
            loads.asked.entry(signature).or_insert(by_clock);
        }
        !by_clock || began_by_clock.is_none()
    }

    /// A request has been answered with `status`, or has failed for `reason`.
    pub(super) fn load_ended(&mut self, at: usize, id: &str, request: &TrackedRequest, result: Result<u16, &str>) {
        let (input, is_write) = (self.writes.ledger.input(), self.writes.has_request(id));
        let Loads { failed, answered, .. } = &mut self.tabs[at].loads;
        if matches!(result, Ok(..400)) {
            // The sign-in page is no answer to a request for data that was sent there.
            let Some(url) = Url::parse(&request.url).ok().filter(|url| !is_sign_in_page(url)) else { return };
            if answered.len() < MAX_ASKED {
                answered.insert(poll_key(&url), Instant::now());
            }
            let is_later = |failed: &FailedLoad| request.is_for_data && failed.input < Some(request.input);
            return failed.retain(|failed| failed.input.is_none() || (failed.url != request.url && !is_later(failed)));
        }
        let is_harmless = Url::parse(&request.url).is_ok_and(|url| is_harmless_failure(&url, result.ok()));
        if request.is_for_data && request.kind != "Script" && !is_write && !is_harmless && failed.len() < MAX_FAILED {
            let fate = result.map_or_else(|reason| format!("failed: {reason}"), |status| format!("got HTTP {status}"));
            let account = format!("{} {} {fate}", request.method, short_url(&request.url));
            let (signature, url) = (request.signature(), request.url.clone());
            failed.push(FailedLoad { account, signature, url, status: result.ok(), input: Some(input) });
        }
    }

    /// A request has failed after its document replaced the one that made it.
    pub(super) fn document_failed(&mut self, at: usize, id: &str) {
        let tab = &mut self.tabs[at];
        if tab.loads.document == id {
            let (url, signature) = (tab.main().url.clone(), String::new());
            let account = format!("{} was cut short", short_url(&url));
            tab.loads.failed.push(FailedLoad { account, signature, url, status: None, input: None });
            self.writes.document_cut(id);
        }
    }
}

impl Tab {
    /// What has failed that the page's content may depend on.
    pub fn failed_load(&self) -> Option<&str> {
        self.loads.failed.first().map(|failed| failed.account.as_str())
    }

    pub fn failed_loads(&self) -> Vec<(String, Option<u16>)> {
        self.loads.failed.iter().map(|failed| (failed.url.clone(), failed.status)).collect()
    }

    pub fn is_loading_scripts(&self) -> bool {
        self.requests.values().any(|request| request.is_for_data && request.kind == "Script" && request.is_under_way())
    }

    /// The names of the document and the requests for data that are under way.
    pub fn loading(&self) -> impl Iterator<Item = String> {
        let page = match self.main().phase {
            Phase::Fetching => Some("the next page".into()),
            Phase::Parsing => Some(format!("the rest of {}", short_url(&self.main().url))),
            _ => None,
        };
        let requests = self.requests.values().filter(|request| request.is_for_data && request.is_under_way());
        let requests = requests.filter(|request| self.frames.contains_key(&request.frame));
        page.into_iter().chain(requests.map(|request| format!("{} {}", request.method, short_url(&request.url))))
    }
}
