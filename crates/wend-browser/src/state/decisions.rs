//! The policy's decisions on what a page does by itself: what is known of it, and what comes of a refusal.

use std::collections::HashSet;

use tokio::sync::oneshot;
use tokio::time::Instant;
use url::Url;
use wend_core::policy::{Facts, Refusal, RequestContext};
use wend_core::report::Notice;

use super::{Phase, State, Tab};
use crate::Error;
use crate::journal::Event;

/// A step's record keeps this many allowed requests, and as many refused ones.
const MAX_RECORDED: usize = 100;
const MAX_HELD: usize = 50;
const MAX_CONNECTED: usize = 10_000;

/// What a refusal costs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OnRefusal {
    /// The action in progress fails, or else the next reply begins with the refusal.
    FailAction,
    /// The reply only counts the refusal.
    Notify,
}

pub enum Decision {
    Allow,
    Deny,
    /// The request waits until a person has been asked.
    Wait(oneshot::Receiver<()>),
}

pub type LoggedDecision = (Facts, Option<Refusal>);

#[derive(Default)]
pub struct Decisions {
    /// The step in progress has someone to ask.
    pub can_ask: bool,
    /// The latest refusal that would have failed an action, had one been in progress.
    pub late: Option<Refusal>,
    /// Some document of the session has had input. What its workers send may follow from that.
    pub any_input: bool,
    pub decided: Vec<LoggedDecision>,
    held: Vec<(Facts, Refusal, oneshot::Sender<()>)>,
    /// The connections that are on record already.
    connected: HashSet<String>,
}

impl State {
    pub fn decide(&mut self, facts: &Facts, on_refusal: OnRefusal) -> Decision {
        let verdict = self.policy.decide(facts).err();
        let may_hold = self.decisions.can_ask && self.activity.running && self.decisions.held.len() < MAX_HELD;
        if let Some(refusal) =
            verdict.as_ref().filter(|refusal| refusal.can_override() && may_hold && on_refusal == OnRefusal::FailAction)
        {
            let (resume, answered) = oneshot::channel();
            self.decisions.held.push((facts.clone(), refusal.clone(), resume));
            return Decision::Wait(answered);
        }
        self.record(facts, verdict.as_ref());
        if let Some(event) = verdict.as_ref().and_then(|refusal| Event::of_refusal(facts, refusal)) {
            self.journal.tell(event);
        }
        match (verdict, on_refusal) {
            (None, _) => return Decision::Allow,
            (Some(refusal), OnRefusal::FailAction) => self.fail(Error::Refused(refusal)),
            (Some(refusal), OnRefusal::Notify) => self.notify(Notice::Blocked(refusal)),
        }
        Decision::Deny
    }

    /// Decides on a document that does not pass the gate, and so cannot be held.
    pub(super) fn admit(&mut self, frame: &str, facts: &Facts) -> bool {
        let can_ask = std::mem::take(&mut self.decisions.can_ask);
        let on_refusal =
            if self.tabs.iter().any(|tab| tab.id == frame) { OnRefusal::FailAction } else { OnRefusal::Notify };
        let is_admitted =
            self.policy.decide(facts).is_ok() || matches!(self.decide(facts, on_refusal), Decision::Allow);
        self.decisions.can_ask = can_ask;
        is_admitted
    }

    pub fn record(&mut self, facts: &Facts, refusal: Option<&Refusal>) {
        let Decisions { decided, connected, .. } = &mut self.decisions;
        let is_old = match facts {
            Facts::Connect { site, address } if refusal.is_none() => {
                connected.len() > MAX_CONNECTED || !connected.insert(format!("{site} {address:?}"))
            }
            _ => decided.iter().any(|(own, verdict)| own == facts && verdict.as_ref() == refusal),
        };
        let alike = decided.iter().filter(|(_, own)| own.is_some() == refusal.is_some());
        if !is_old && alike.count() < MAX_RECORDED {
            decided.push((facts.clone(), refusal.cloned()));
        }
    }

    /// The first request that waits for a person's answer.
    pub fn held(&self) -> Option<(Facts, Refusal)> {
        self.decisions.held.first().map(|(facts, refusal, _)| (facts.clone(), refusal.clone()))
    }

    /// Has the held requests decided again. The time that the person took does not count against the page.
    pub fn release_held(&mut self) {
        if self.decisions.held.is_empty() {
            return;
        }
        for (_, _, resume) in self.decisions.held.drain(..) {
            let _ = resume.send(());
        }
        self.writes.restart_waits();
        for tab in &mut self.tabs {
            tab.restart_requests(self.activity.began.0);
            let loading = tab.frames.values_mut().filter(|frame| frame.phase != Phase::Ready);
            loading.for_each(|frame| frame.since = Instant::now());
        }
    }

    /// The frame or worker is one of this context's.
    pub fn knows(&self, frame: &str) -> bool {
        self.tab_of_frame(frame).is_some() || self.workers.contains_key(frame)
    }

    /// Input is about to reach the current tab.
    pub fn note_input(&mut self) {
        self.decisions.any_input = true;
        if let Some(tab) = self.tab_mut() {
            tab.has_input = true;
        }
    }

    /// Whether a request comes from a document that has had input, or can have been set off by one. Frames and tabs
    /// talk to each other, so input to the current tab counts for them all.
    pub fn follows_input(&self, frame: &str, request: &str, is_document: bool) -> bool {
        let Some(tab) = self.tab_of_frame(frame) else { return self.decisions.any_input };
        // A request that the present document has not announced is a worker's, or the last one's as it was left.
        let is_of_another = !is_document && tab.had_input && !tab.requests.contains_key(request);
        tab.has_input || is_of_another || self.tab().is_some_and(|current| current.has_input)
    }

    /// The tab whose input a request from `frame` is judged by. A worker and a new tab act for the current one.
    pub fn acting_tab(&mut self, frame: &str) -> Option<&mut Tab> {
        let own =
            self.tab_of_frame(frame).map(|tab| tab.opener.as_ref().filter(|_| tab.is_empty_popup()).unwrap_or(&tab.id));
        let id = own.unwrap_or(&self.current).clone();
        self.tabs.iter_mut().find(|tab| tab.id == id)
    }

    pub fn circumstances(&self, frame: &str, request: &str, is_document: bool) -> RequestContext {
        let tab = self.tab_of_frame(frame);
        let is_by_timer = tab.and_then(|tab| tab.requests.get(request)).is_some_and(|request| request.is_late);
        let is_elsewhere = tab.is_none_or(|tab| tab.id != self.current && !tab.is_empty_popup());
        RequestContext { is_document, is_late: is_by_timer || is_elsewhere, has_arrived: self.activity.arrived }
    }

    /// The action in progress is input to a control that commits a change, and that change has not been sent yet.
    pub fn is_commit_due(&self) -> bool {
        self.activity.running && self.tab().is_some_and(|tab| tab.history.is_commit_due())
    }

    /// Which document made a request cannot be told without the page's own account of it.
    pub fn is_changing_documents(&self, frame: &str) -> bool {
        self.tab_of_frame(frame).is_some_and(|tab| tab.main().phase != Phase::Ready || !tab.has_input)
    }

    /// The address of a frame's document, and then of those around it.
    pub fn addresses_from(&self, frame: &str) -> Vec<Url> {
        let Some(tab) = self.tab_of_frame(frame) else { return Vec::new() };
        let frames = std::iter::successors(tab.frames.get(frame), |frame| tab.frames.get(frame.parent.as_ref()?));
        frames.filter_map(|frame| Url::parse(&frame.url).ok()).collect()
    }

    /// The address of the document or worker behind a request. A new tab's first request is its opener's.
    pub fn initiator_url(&self, frame: &str) -> Option<Url> {
        let opener = self.tab_of_frame(frame).and_then(|tab| tab.opener.as_deref());
        let addresses = [frame].into_iter().chain(opener).flat_map(|frame| self.addresses_from(frame));
        addresses.chain(self.workers.get(frame).and_then(|url| Url::parse(url).ok())).find(Url::has_host)
    }

    /// The names of the secrets that the open documents have been given.
    pub fn secrets_given(&self) -> Vec<String> {
        let documents = self.tabs.iter().flat_map(Tab::documents);
        documents.flat_map(|document| document.secrets.iter().cloned()).collect()
    }

    /// The address of a frame. A blank frame belongs to the site around it.
    pub fn frame_url(&self, frame: &str) -> Url {
        let addresses = self.addresses_from(frame);
        let own = addresses.iter().find(|url| url.has_host()).or(addresses.first());
        own.cloned().unwrap_or_else(|| Url::parse("about:blank").expect("a valid URL"))
    }
}

/// The facts of loading `url`, with the symbolic links of a local file resolved.
pub fn navigation_facts(url: &Url, in_frame: bool) -> Facts {
    let path = (url.scheme() == "file").then(|| url.to_file_path().ok()).flatten();
    Facts::Navigate {
        url: url.clone(),
        path: path.map(|path| wend_os::file::canonical(&path).unwrap_or(path)),
        in_frame,
    }
}
