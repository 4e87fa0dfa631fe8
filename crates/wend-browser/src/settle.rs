//! Waiting for exactly the work that an action began. The browser tells of navigations and requests, and each
//! document of its own mutations, animations and timers; it is over when neither has anything left.

use std::path::PathBuf;
use std::time::Duration;

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;
use wend_core::notice::Notice;

use crate::pending::Timers;
use crate::script::{Call, FRAME_TIMEOUT, PAGE_TIMEOUT};
use crate::state::{Landing, Phase, State, World};
use crate::{Context, Element, Error, Obstacle, Result};

/// A page that always has more to do gets no more than this, beside the time that its navigations take.
const MAX_WAIT: Duration = Duration::from_secs(12);
/// A PDF that the browser shows comes to wend in one message.
const MAX_SHOWN_PDF_BYTES: u64 = 256 << 20;
/// The wait beside this one has the deadline.
const NEVER: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// What came of an action.
#[derive(Debug, Clone)]
pub struct Settled {
    landing: Landing,
    /// The page made a request that was not a poll.
    pub sent: bool,
    /// The page may look different, whether or not a snapshot shows that.
    pub stirred: bool,
    /// Something took an HTML drag.
    pub dropped: bool,
    /// A file chooser opened, and whether it takes several files.
    pub chooser: Option<bool>,
    /// The tab came to a new address or document.
    pub arrived: bool,
    /// The status of a request for data that failed.
    pub failed_status: Option<u16>,
    pub downloaded: Vec<PathBuf>,
    /// Some of its work was given up on.
    pub pending: bool,
}

impl Settled {
    /// The input was stopped before it reached anything, and may be sent again.
    pub fn missed(&self) -> bool {
        matches!(self.landing, Landing::Missed(_))
    }

    /// Whether the input was seen to reach `element`.
    pub fn landed_on(&self, element: &Element) -> Result<()> {
        match &self.landing {
            Landing::Landed => Ok(()),
            Landing::Missed(other) => Err(element.blocked(Obstacle::Missed(other.clone()))),
            Landing::Unseen => Err(element.blocked(Obstacle::Unreached)),
        }
    }
}

/// What `settle.js` returns.
#[derive(Default, Deserialize)]
struct Quiet {
    pending: String,
    flashed: Vec<String>,
    timers: Timers,
    #[serde(rename = "mayLookDifferent")]
    stirred: bool,
}

impl Context {
    /// `timeout` is how long a write is worth waiting for. A page that failed to load is an error.
    pub async fn settle(&self, timeout: Duration) -> Result<Settled> {
        let held = self.shared.until(Instant::now() + NEVER, |state| state.held().map(drop));
        let waited = tokio::select! {
            biased;
            Some(()) = held => return Err(Error::Held),
            waited = async {
                self.wait_for_quiet(timeout).await?;
                self.after_arrival().await;
                Ok(())
            } => waited,
        };
        let mut state = self.shared.lock();
        // A request is no long poll for being cut off, or held up, by its page.
        let is_stopped = waited.is_err() || state.tab().is_some_and(|tab| tab.dialog.is_some());
        let pending: Vec<_> =
            state.holds(timeout).into_iter().filter(|_| !is_stopped).filter_map(|hold| hold.name).collect();
        if !pending.is_empty() {
            state.note_endless();
            state.notify(Notice::Pending(pending[..pending.len().min(3)].join(", ")));
        }
        let activity = &mut state.activity;
        activity.running = false;
        activity.failure.take().or(activity.fallback_failure.take()).map_or(waited, Err)?;
        Ok(Settled {
            landing: activity.landing.clone(),
            sent: activity.sent,
            stirred: activity.has_stirred,
            arrived: activity.arrived,
            failed_status: activity.failed_status,
            dropped: activity.dropped,
            chooser: activity.chooser.as_ref().map(|chooser| chooser.multiple),
            downloaded: activity.downloaded.clone(),
            pending: !pending.is_empty(),
        })
    }

    async fn after_arrival(&self) {
        if !self.shared.lock().activity.arrived {
            return;
        }
        self.linger().await;
        let wants_pdf = self.options().accept_downloads && self.options().auto_download_pdfs;
        let Some(pdf) = self.shared.lock().pdfs.shown.take().filter(|_| wants_pdf) else { return };
        match self.pdf(self.options().max_download_bytes().min(MAX_SHOWN_PDF_BYTES)).await {
            // An address that answered a form with a PDF may answer anything else when it is asked again.
            Ok(Some(bytes)) if bytes.windows(4).take(1024).any(|at| at == b"%PDF") => {
                self.shared.update(|state| state.save_pdf(pdf, &bytes));
            }
            Err(Error::PdfTooLarge { megabytes, .. }) => {
                self.notify(Notice::Remark(format!("This PDF is larger than {megabytes} MB, so it was not saved")));
            }
            _ => {}
        }
    }

    pub(crate) async fn wait_for_quiet(&self, timeout: Duration) -> Result<()> {
        let deadline = Instant::now() + MAX_WAIT.max(timeout);
        let mut frame = self.shared.lock().activity.wants_frame;
        loop {
            self.wait_for_holds(timeout).await;
            let (progress, fetched, messages, worlds) = {
                let state = self.shared.lock();
                state.check_open()?;
                let is_fetching = state.tab().is_some_and(|tab| tab.main().phase == Phase::Fetching);
                match state.tab().map(|tab| tab.check()) {
                    Some(Err(Error::Crashed)) => return Err(Error::Crashed),
                    Some(Ok(())) if !is_fetching => {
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
                let request = json!({ "frame": frame && at == 0, "fetched": fetched, "messages": messages });
                self.call::<Quiet>(Call { timeout, ..Call::new(world, "settle", request) })
            }));
            let answers = answers.await;
            let mut state = self.shared.lock();
            let mut is_quiet = state.activity.progress == progress;
            for (at, answer) in answers.into_iter().enumerate() {
                match answer {
                    Ok(Quiet { pending, flashed, timers, stirred }) => {
                        state.document(&worlds[at]).into_iter().for_each(|document| document.timers = timers);
                        state.activity.has_stirred |= stirred;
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
    async fn wait_for_holds(&self, timeout: Duration) {
        let give_up = Instant::now() + MAX_WAIT.max(timeout) + self.options().navigation_timeout_ms.0;
        let latest = |state: &State| {
            let is_stopped = state.closed.is_some() || state.tab().is_some_and(|tab| tab.check().is_err());
            let latest = state.holds(timeout).into_iter().map(|hold| hold.until.min(give_up)).max();
            latest.filter(|&until| until > Instant::now() && !is_stopped)
        };
        loop {
            let Some(until) = latest(&self.shared.lock()) else { return };
            self.shared.until(until, |state| (latest(state) != Some(until)).then_some(())).await;
        }
    }

    /// An edit has begun a timer that is still to fire, such as that of an autosave.
    pub fn has_pending_edit(&self) -> bool {
        let state = self.shared.lock();
        let frames = state.tab().into_iter().flat_map(|tab| tab.frames.values());
        frames.flat_map(|frame| &frame.document).any(|document| document.timers.edit)
    }

    /// Returns when the page may have changed, so that what was not ready is worth trying again.
    pub async fn changed(&self) {
        let from_page = async { self.call::<()>(Call::new(&self.main_world().await?, "changed", Value::Null)).await };
        // A page that cannot answer can change only by an event of the browser's.
        if from_page.await.is_err_and(|error| !matches!(error, Error::Replaced)) {
            let mut is_first_look = true;
            self.shared
                .until(Instant::now() + FRAME_TIMEOUT, |_| (!std::mem::take(&mut is_first_look)).then_some(()))
                .await;
        }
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
