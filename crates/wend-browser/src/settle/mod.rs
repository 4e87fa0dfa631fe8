//! Waiting for exactly the work that an action began. The browser tells of navigations and requests, and each
//! document of its own mutations, animations and timers. The wait is over when neither has anything left.

mod pending;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::{Instant, sleep};
use wend_core::report::Notice;

pub use self::pending::{Before, await_pending};
use crate::element::Element;
use crate::frame::{FRAME_TIMEOUT, Frame, PAGE_TIMEOUT};
use crate::script::call;
use crate::script::types::SettleReport;
use crate::shown_pdf::shown_pdf;
use crate::state::{Delivery, Shared, State, World};
use crate::tabs::Tabs;
use crate::{Error, Obstacle, Result};

/// A page that always has more to do gets no more than this, beside the time that its navigations take.
const MAX_WAIT: Duration = Duration::from_secs(12);
/// A PDF that the browser shows comes to wend in one message.
const MAX_SHOWN_PDF_BYTES: u64 = 256 << 20;
/// The limit of a wait that runs beside another wait, which has the real deadline.
const NEVER: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// What came of an action.
#[derive(Debug, Clone)]
pub struct Settled {
    delivery: Delivery,
    /// The page made a request that was not a poll.
    pub sent: bool,
    /// The page may look different, whether or not a snapshot shows that.
    pub may_look_different: bool,
    /// Something took an HTML drag.
    pub dropped: bool,
    /// A file chooser opened, and whether it takes several files.
    pub chooser: Option<bool>,
    /// The tab came to a new address or document.
    pub arrived: bool,
    /// The status of a request for data that failed.
    pub failed_status: Option<u16>,
    pub downloaded: Vec<PathBuf>,
    /// Some of the action's work was given up on.
    pub pending: bool,
}

impl Settled {
    /// The action led to another page, or to a request that did not fail.
    pub fn has_reached_site(&self) -> bool {
        self.arrived || (self.sent && self.failed_status.is_none())
    }

    /// Adds what came of a `later` action that goes on with this one. The delivery stays that of this one.
    pub fn merge(&mut self, later: Self) {
        self.sent |= later.sent;
        self.may_look_different |= later.may_look_different;
        self.dropped |= later.dropped;
        self.chooser = later.chooser.or(self.chooser);
        self.arrived |= later.arrived;
        self.failed_status = self.failed_status.or(later.failed_status);
        self.downloaded.extend(later.downloaded);
        self.pending |= later.pending;
    }

    /// The input was stopped before it reached anything, and may be sent again.
    pub fn missed(&self) -> bool {
        matches!(self.delivery, Delivery::Missed(_))
    }

    /// Whether the input was seen to reach `element`.
    pub fn delivered_to(&self, element: &Element) -> Result<()> {
        match &self.delivery {
            Delivery::Delivered => Ok(()),
            Delivery::Missed(other) => Err(element.blocked(Obstacle::Missed(other.clone()))),
            Delivery::Unseen => Err(element.blocked(Obstacle::Unreached)),
        }
    }
}

pub async fn settle(tabs: &Tabs, timeout: Duration) -> Result<Settled> {
    let shared = &tabs.shared;
    let held = shared.until(Instant::now() + NEVER, |state| state.held().map(drop));
    let waited = tokio::select! {
        biased;
        Some(()) = held => return Err(Error::Held),
        waited = async {
            wait_for_quiet(shared, timeout).await?;
            after_arrival(tabs).await;
            Ok(())
        } => waited,
    };
    let mut state = shared.lock();
    // A request is no long poll for being cut off, or held up, by its page.
    let is_stopped = waited.is_err() || state.tab().is_some_and(|tab| tab.dialog.is_some());
    let pending: Vec<_> =
        state.holds(timeout).into_iter().filter(|_| !is_stopped).filter_map(|hold| hold.name).collect();
    if !pending.is_empty() {
        state.note_long_polls();
        state.notify(Notice::Pending(pending[..pending.len().min(3)].join(", ")));
    }
    let activity = &mut state.activity;
    activity.running = false;
    activity.failure.take().or(activity.fallback_failure.take()).map_or(waited, Err)?;
    Ok(Settled {
        delivery: activity.delivery.clone(),
        sent: activity.sent,
        may_look_different: activity.may_look_different,
        arrived: activity.arrived,
        failed_status: activity.failed_status,
        dropped: activity.dropped,
        chooser: activity.chooser.as_ref().map(|chooser| chooser.multiple),
        downloaded: activity.downloaded.clone(),
        pending: !pending.is_empty(),
    })
}

async fn after_arrival(tabs: &Tabs) {
    let shared = &tabs.shared;
    if !shared.lock().activity.arrived {
        return;
    }
    wait_for_network_idle(shared).await;
    let wants_pdf = shared.options.accept_downloads && shared.options.auto_download_pdfs;
    let Some(pdf) = shared.lock().pdfs.shown.take().filter(|_| wants_pdf) else { return };
    match shown_pdf(tabs, shared.options.max_download_bytes().min(MAX_SHOWN_PDF_BYTES)).await {
        // An address that answered a form with a PDF may answer anything else when it is asked again.
        Ok(Some(bytes)) if bytes.windows(4).take(1024).any(|at| at == b"%PDF") => {
            shared.update(|state| state.save_pdf(pdf, &bytes));
        }
        Err(Error::PdfTooLarge { megabytes, .. }) => {
            shared
                .lock()
                .notify(Notice::Remark(format!("This PDF is larger than {megabytes} MB, so it was not saved")));
        }
        _ => {}
    }
}

pub async fn wait_for_quiet(shared: &Arc<Shared>, timeout: Duration) -> Result<()> {
    let deadline = Instant::now() + MAX_WAIT.max(timeout);
    let mut frame = !shared.lock().activity.skips_frame;
    loop {
        wait_for_holds(shared, timeout).await;
        let (progress, fetched, messages, worlds) = {
            let state = shared.lock();
            state.check_open()?;

            match state.tab().map(|tab| tab.check()) {
                Some(Err(Error::Crashed)) => return Err(Error::Crashed),
                Some(Ok(())) if !state.is_fetching() => {
                    let (activity, ledger) = (&state.activity, &state.writes.ledger);
                    let fetched = !activity.answered.is_empty() || activity.has_socket_answer;
                    // The page that answers a form has had no input, and so does not report its messages unasked.
                    let messages = ledger.has_latest_input_written();
                    (activity.progress, fetched, messages, watched(&state))
                }
                _ => return Ok(()),
            }
        };
        let answers = join_all(worlds.iter().enumerate().map(|(at, world)| {
            let timeout = if at == 0 { PAGE_TIMEOUT } else { 2 * FRAME_TIMEOUT };
            let (own, request) =
                (Frame::new(shared, world.clone()), call::Settle { frame: frame && at == 0, fetched, messages });
            async move { own.evaluate_within(timeout, request).await }
        }));
        let answers = answers.await;
        let mut state = shared.lock();
        let mut is_quiet = state.activity.progress == progress;
        for (at, answer) in answers.into_iter().enumerate() {
            match answer {
                Ok(SettleReport { pending, flashed, timers, may_look_different }) => {
                    if let Some(document) = state.document(&worlds[at]) {
                        document.timers = timers;
                    }
                    state.activity.may_look_different |= may_look_different;
                    state.activity.flashed.extend(flashed.iter().cloned());
                    flashed.into_iter().for_each(|text| state.notify(Notice::Flashed(text)));
                    if !pending.is_empty() && at == 0 {
                        state.notify(Notice::Pending(pending));
                    }
                }
                Err(Error::Replaced | Error::Dialog(_) | Error::Crashed) => is_quiet = false,
                Err(error) if at == 0 => return Err(error),
                Err(_) => {}
            }
        }
        let now = Instant::now();
        if now >= deadline {
            state.notify(Notice::Pending("the page keeps loading more".into()));
            return Ok(());
        }
        if is_quiet && state.holds(timeout).iter().all(|hold| hold.until <= now) {
            return Ok(());
        }
        frame = false;
    }
}

/// Returns when every navigation, request and download of the action has ended or is overdue, or a dialog is open.
async fn wait_for_holds(shared: &Arc<Shared>, timeout: Duration) {
    let give_up = Instant::now() + MAX_WAIT.max(timeout) + shared.options.navigation_timeout_ms.0;
    let latest = |state: &State| {
        let is_stopped = state.closed.is_some() || state.tab().is_some_and(|tab| tab.check().is_err());
        let latest = state.holds(timeout).into_iter().map(|hold| hold.until.min(give_up)).max();
        latest.filter(|&until| until > Instant::now() && !is_stopped)
    };
    loop {
        let Some(until) = latest(&shared.lock()) else { return };
        shared.until(until, |state| (latest(state) != Some(until)).then_some(())).await;
    }
}

/// The documents whose work is waited for: those readied for the input that are still there, and the current page.
fn watched(state: &State) -> Vec<World> {
    let Some(tab) = state.tab() else { return Vec::new() };
    let frames = state.activity.armed.iter().map(|world| &world.frame).chain([&tab.id]);
    let mut worlds: Vec<World> = Vec::new();
    for document in frames.filter_map(|frame| tab.frames.get(frame)?.document.as_ref()) {
        if !worlds.contains(&document.world) {
            worlds.push(document.world.clone());
        }
    }
    worlds
}

pub async fn wait_for_change(tabs: &Tabs) {
    let from_page = async { tabs.main_frame().await?.evaluate(call::Changed {}).await };
    // A page that cannot answer can change only by an event of the browser's.
    if from_page.await.is_err_and(|error| !matches!(error, Error::Replaced)) {
        let mut is_first_look = true;
        let has_changed = |_: &mut State| (!std::mem::take(&mut is_first_look)).then_some(());
        tabs.shared.until(Instant::now() + FRAME_TIMEOUT, has_changed).await;
    }
}

/// Waits for the pause and the network silence that the operator wants after a navigation and before a snapshot.
pub async fn wait_for_network_idle(shared: &Shared) {
    let options = &shared.options;
    let (pause, silence) = (options.minimum_wait_page_load_time.0, options.wait_for_network_idle_page_load_time.0);
    if !pause.is_zero() {
        sleep(pause).await;
    }
    let give_up = Instant::now() + silence + options.network_request_timeout_ms.0;
    let quiet_from = |state: &State| match state.tab() {
        Some(tab) if state.closed.is_none() && tab.is_busy() => give_up,
        _ => give_up.min(state.last_traffic.map_or_else(Instant::now, |last| last + silence)),
    };
    while !silence.is_zero() {
        let until = quiet_from(&shared.lock());
        if until <= Instant::now() {
            break;
        }
        shared.until(until, |state| (quiet_from(state) != until).then_some(())).await;
    }
}
