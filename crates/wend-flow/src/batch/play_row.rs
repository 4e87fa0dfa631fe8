//! Playing one row: from where it stopped, and over again if the site asks to sign in before the row has written.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use futures_util::future::OptionFuture;
use parking_lot::Mutex;
use tokio::sync::Notify;
use wend_core::report::{Failure, Fate, Ground, Rejection};
use wend_core::secret::defused;
use wend_core::verb::Verb;
use wend_core::verdict::{Confirmation, Problem, RowStatus, Verdict};
use wend_session::error::{Error, Result};
use wend_session::folder::write_atomically;
use wend_session::{Session, StepEvent};

use super::attempt::{Attempt, Finding, PlanRole};
use super::hold::{Held, RowHold};
use super::journal::{Progress, RowResult, Stage};
use super::parts::{PartLog, Recorder, lacks_line_of};
use super::rehearsal;
use super::runner::{MAX_SIGN_INS, PlayedRow, RowRunner, one_line};
use super::sign_in::Login;
use crate::outcome::Outcome;

/// The picture of the page on which a row has ended, if it has not ended well.
pub const LAST_PAGE: &str = "last-page.png";
const SIGN_IN: &str = "the site asks to sign in";

/// What the steps of one try have shown.
#[derive(Default)]
struct Watch {
    /// How many writes the site had not refused when no part was writing. `None` if there is no telling.
    unrefused: Option<usize>,
    /// An `open` has led to the sign-in page.
    has_landed: bool,
}

/// One pass through the flow.
pub(super) struct Try {
    outcome: Outcome,
    log: PartLog,
    pub held: Held,
    pub is_signed_out: bool,
    /// The site's own answers show that it has nothing of a part that is unfinished.
    is_clean: bool,
    /// The try was stopped at the sign-in page, and has not failed by itself.
    was_stopped: bool,
    /// It has passed over a part whose writes nothing has confirmed.
    follows_unconfirmed: bool,
}

/// Whether the site has said in its answer that the login has expired.
fn is_turned_away(verdict: &Verdict) -> bool {
    match &verdict.problem {
        Some(Problem::Rejected(write)) => {
            matches!(write.fate, Fate::Rejected(Rejection { ground: Ground::SignIn | Ground::Status(401), .. }))
        }
        problem => *problem == Some(Problem::Step(Failure::HttpStatus(401))),
    }
}

impl RowRunner<'_> {
    /// Each part's first write waits for `recorder`. An error means that the row has no verdict, and whatever the
    /// recorder has stored decides whether the row runs again.
    pub async fn play(
        &self,
        folder: Option<&Path>,
        attempt: &Attempt,
        recorder: Arc<dyn Recorder>,
    ) -> Result<PlayedRow> {
        if attempt.progress.finished().any(|part| lacks_line_of(part, &attempt.cells)) {
            let error = "a row of the group has been edited or removed since it was saved. Restore it";
            return Ok(PlayedRow { verdict: RowResult::unwritten(RowStatus::Failed, error), repair: None });
        }
        if let Some(verdict) = self.rehearse(folder, &attempt.rehearsals).await? {
            return Ok(PlayedRow { verdict, repair: None });
        }
        let (mut attempt, mut wrote) = (attempt.clone(), false);
        let (mut sign_ins, parts_done) = (0, attempt.progress.finished().count());
        loop {
            let login = self.login.current().await;
            let tried = self.try_once(folder, &attempt, recorder.clone(), &login, self.may_stop(sign_ins)).await?;
            wrote |= tried.log.has_written();
            let mut verdict = self.verdict(&tried, wrote);
            if verdict.is_ambiguous {
                return Ok(PlayedRow { verdict: rehearsal::stopped(verdict), repair: None });
            }
            if !tried.is_signed_out {
                self.login.note_success();
                return Ok(PlayedRow { verdict, repair: self.take_repair(&tried.outcome) });
            }
            attempt.progress = tried.log.progress();
            // The plan is of the row's first write, and the next try begins after that.
            attempt.plan.take_if(|_| attempt.progress.finished().count() > parts_done);
            let starts_over = match self.sign_in_again(&login).await {
                Ok(()) => {
                    sign_ins < MAX_SIGN_INS && tried.is_clean && self.is_absent(folder, &attempt, &tried.log).await
                }
                // The flow may mean to be on that page.
                Err(_) if tried.was_stopped && self.check_signed_in().is_ok() => true,
                Err(error) => {
                    verdict.error = format!("{SIGN_IN}: {}", one_line(&error));
                    false
                }
            };
            if !starts_over {
                return Ok(PlayedRow { verdict, repair: None });
            }
            (attempt.progress, sign_ins) = (attempt.progress.resumed(), sign_ins + 1);
        }
    }

    /// `--verify` guards this retry as it does any other.
    async fn is_absent(&self, folder: Option<&Path>, attempt: &Attempt, log: &PartLog) -> bool {
        !log.is_writing()
            || self.verifier.is_none()
            || matches!(self.look(folder, attempt).await, Finding::Missing { .. })
    }

    pub(super) fn may_stop(&self, sign_ins: usize) -> bool {
        sign_ins == 0 && !self.login.is_handled_by_flow.load(Ordering::Relaxed)
    }

    /// If it `may_stop`, the try ends as soon as an `open` leads to the sign-in page, so that no cell is typed there.
    pub(super) async fn try_once(
        &self,
        folder: Option<&Path>,
        Attempt { cells, progress, plan, .. }: &Attempt,
        recorder: Arc<dyn Recorder>,
        login: &Arc<Login>,
        may_stop: bool,
    ) -> Result<Try> {
        let mut session = self.new_session(folder.map(Into::into), login)?;
        let timeout = session.settings().timeout.map(|timeout| timeout.as_millis() as u64);
        let log = PartLog::new(recorder, cells, progress.clone(), timeout);
        let (watch, landing) =
            (Arc::new(Mutex::new(Watch { unrefused: Some(0), ..Watch::default() })), Arc::new(Notify::new()));
        let mut run = self.run_options(cells).watch({
            let (watch, landing, log, login) = (watch.clone(), landing.clone(), log.clone(), login.clone());
            move |event: &StepEvent<'_>| {
                log.note_writes(&event.report.writes);
                let has_opened = matches!(event.step.verb, Verb::Open { .. });
                if has_opened && !log.is_writing() && event.after.is_some_and(|page| login.pages.include(page)) {
                    watch.lock().has_landed = true;
                    if may_stop {
                        landing.notify_one();
                    }
                }
                if !log.is_writing() {
                    watch.lock().unrefused = event.page.context().writes().unrefused_count();
                }
            }
        });
        let hold = plan.as_ref().map(|role| RowHold::on(&mut session, &mut run, role));
        let dropped = RowHold::until_dropped(hold.as_ref());
        run = run.stop_on(async move {
            tokio::select! {
                () = landing.notified() => {}
                () = dropped => {}
            }
        });
        run.flow.fields = self.fields.clone();
        run.flow.turns = Some(Arc::new(log.clone()));
        for (name, value) in progress.place.iter().flat_map(|place| &place.values) {
            run.flow.data.set(name, &defused(&value.as_str().map_or_else(|| value.to_string(), Into::into)));
        }
        let mut outcome = self.run_flow(&mut session, &self.flow(), run).await;
        let Watch { unrefused, has_landed } = std::mem::take(&mut *watch.lock());
        let was_stopped = may_stop && has_landed && outcome.error.is_some() && !log.is_writing();
        self.login.is_handled_by_flow.fetch_or(has_landed && outcome.error.is_none(), Ordering::Relaxed);
        if was_stopped {
            outcome.error = Some(Error::failed(SIGN_IN));
            outcome.verdict.problem = Some(Problem::Step(Failure::Other));
        }
        let held = OptionFuture::from(hold.map(|hold| hold.end(&mut session, &mut outcome))).await.unwrap_or_default();
        if folder.is_some() && !matches!(plan, Some(PlanRole::Make)) {
            keep_last_page(&mut session, &outcome, &log).await;
        }
        let is_signed_out = was_stopped
            || (outcome.error.is_some() && held.write.is_none() && is_signed_out(&mut session, &outcome, login).await);
        let unrefused_now = session.page_if_open().and_then(|page| page.context().writes().unrefused_count());
        // Only once its tabs are closing is it certain that the row will send nothing more.
        drop(session);
        log.check()?;
        let is_refused = matches!(outcome.verdict.problem, Some(Problem::Rejected(_)));
        let is_clean = !log.is_writing() || (is_refused && unrefused.is_some() && unrefused == unrefused_now);
        Ok(Try {
            outcome,
            log,
            held,
            is_signed_out,
            is_clean,
            was_stopped,
            follows_unconfirmed: progress.has(Stage::Accepted),
        })
    }

    pub(super) fn verdict(&self, tried: &Try, wrote: bool) -> RowResult {
        let Try { outcome, log, is_signed_out, is_clean, follows_unconfirmed, .. } = tried;
        let Verdict { problem, may_have_changed, .. } = &outcome.verdict;
        let mut progress = log.progress();
        progress.is_played_out = outcome.error.is_none() && outcome.verdict.confirmation != Confirmation::Unsent;
        let status = match outcome.verdict.row_status(log.has_written()) {
            // A login may expire just after a write was taken.
            RowStatus::Failed if *is_signed_out && !is_clean => RowStatus::NeedsReview,
            RowStatus::Ok if *follows_unconfirmed => RowStatus::NeedsReview,
            RowStatus::Ok | RowStatus::Failed if outcome.skipped().is_some() => RowStatus::Skipped,
            status => status,
        };
        let error = match (outcome.error(), status) {
            (Some(error), _) => one_line(error),
            (None, RowStatus::NeedsReview) if outcome.is_mocked() => {
                "a mock answered the page, so nothing shows that the site took a write".into()
            }
            (None, RowStatus::NeedsReview) => "the site accepted a write, and nothing showed that it worked".into(),
            (None, RowStatus::Failed) => "the form was filled, but nothing was sent and nothing confirmed it".into(),
            (None, _) => outcome.skipped().unwrap_or_default().into(),
        };
        let is_rejected = matches!(problem, Some(Problem::Rejected(_))) && status == RowStatus::Failed;
        let mut values = progress.place.as_ref().map(|place| place.values.clone()).unwrap_or_default();
        values.extend(self.flow().outputs().into_iter().filter_map(|name| Some((name.clone(), outcome.value(&name)?))));
        RowResult {
            wrote,
            is_ambiguous: outcome.error().is_some_and(rehearsal::is_ambiguous),
            rejected: wrote && is_rejected && !may_have_changed && progress.finished().next().is_none(),
            only_accepted: outcome.verdict.row_status(false) == RowStatus::NeedsReview
                && !outcome.is_mocked()
                && !is_signed_out
                && !matches!(problem, Some(Problem::Unknown(_))),
            missing_expect: outcome.missing_expect().map(Into::into),
            values,
            trajectory: outcome.trajectory().map(|path| path.to_string_lossy().into()),
            fields: self.fields.all(),
            progress: kept(progress, status, is_rejected && *is_clean).filter(|_| wrote).map(Box::new),
            ..RowResult::unwritten(status, error)
        }
    }
}

/// The progress that a later attempt needs. If the site `has_refused` the unfinished part, its row may be corrected.
fn kept(mut progress: Progress, status: RowStatus, has_refused: bool) -> Option<Progress> {
    for (_, stage) in progress.parts.iter_mut().filter(|(_, stage)| has_refused && *stage == Stage::Begun) {
        *stage = Stage::Missing;
    }
    (!status.is_done() && !progress.is_plain()).then_some(progress)
}

/// A row may need a person although none of its steps has failed, and so none has left a picture.
async fn keep_last_page(session: &mut Session, outcome: &Outcome, log: &PartLog) {
    let path = session.folder().join(LAST_PAGE);
    let needs_person = outcome.error.is_some() || !outcome.verdict.row_status(log.has_written()).is_done();
    match OptionFuture::from(needs_person.then(|| session.picture())).await.flatten() {
        Some(png) => drop(write_atomically(&path, &png)),
        // That of an earlier attempt would mislead.
        None => drop(std::fs::remove_file(path)),
    }
}

/// Whether a row that has failed stands before the sign-in page.
async fn is_signed_out(session: &mut Session, outcome: &Outcome, login: &Login) -> bool {
    !login.pages.is_empty()
        && (is_turned_away(&outcome.verdict) || session.look().await.is_ok_and(|page| login.pages.include(&page)))
}
