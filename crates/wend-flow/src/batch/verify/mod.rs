//! `--verify`: looking a row up on the site, in a session that can change nothing.

mod absence;
mod probe;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Map, Value};
use url::Url;
use wend_core::cell::Cell;
use wend_core::evidence::request::is_sign_in_page;
use wend_core::report::Failure;
use wend_session::Session;
use wend_session::trajectory::Granted;

use self::absence::{Trail, speaks_of_absence, trouble_with};
use self::probe::Probe;
use super::attempt::{Attempt, Finding, RowCells};
use super::journal::Stage;
use super::runner::{MAX_SIGN_INS, RowRunner, one_line};
use super::sign_in::Login;
use super::verifier::Verifier;
use crate::outcome::Outcome;

/// What one run of the flow has shown.
enum Sight {
    Passed {
        url: String,
        values: Map<String, Value>,
    },
    Absent(String),
    /// As `Absent`, but data was still arriving when the failing step began, and may have come just too late for it.
    AbsentWhileLoading(String),
    SignIn,
    Unclear(String),
}

/// The cells of a record that cannot exist.
fn decoy_of(cells: &RowCells) -> RowCells {
    let tail = fastrand::u32(100_000_000..1_000_000_000);
    // A filter or a date field would turn down a date with a tail.
    let altered = |cell: &Cell| match cell.is_date() {
        true => "1901-02-03".into(),
        false => format!("{}{tail}", cell.text()).into(),
    };
    let values = cells.values.iter().map(|(name, cell)| (name.clone(), altered(cell))).collect();
    RowCells { values, lines: cells.lines.clone() }
}

impl RowRunner<'_> {
    /// Runs the flow of `--verify` for a row. `folder` is the row's own.
    pub async fn look(&self, folder: Option<&Path>, attempt: &Attempt) -> Finding {
        match &self.verifier {
            Some(verifier) => {
                Look { runner: self, verifier, folder }.find(attempt).await.unwrap_or_else(Finding::Unclear)
            }
            None => Finding::Unclear("the batch has no such flow".into()),
        }
    }
}

/// One look at one row.
struct Look<'a> {
    runner: &'a RowRunner<'a>,
    verifier: &'a Verifier,
    /// The row's folder.
    folder: Option<&'a Path>,
}

impl Look<'_> {
    async fn find(&self, Attempt { cells, progress, controls, .. }: &Attempt) -> Result<Finding, String> {
        let mut probe = Probe::new(progress.clone(), cells, self.verifier.loops.clone())?;
        let (mut missed, mut read) = (None, Map::new());
        let mut is_due = probe.has_something_to_see();
        while is_due {
            let (sight, walked) = self.see("verify", cells, Some(&probe)).await;
            probe = walked.unwrap_or(probe);
            match sight? {
                Ok((url, values)) => {
                    probe.passed(Some(url), &values)?;
                    read = values;
                }
                Err(why) => {
                    probe.failed().map_err(|contradiction| format!("{contradiction}: {why}"))?;
                    missed.get_or_insert(why);
                }
            }
            is_due = probe.has_open_parts();
        }
        let found = probe.progress();
        if found.parts.iter().any(|(part, stage)| *stage == Stage::Saved && progress.stage(part) != Some(*stage)) {
            self.check_with_decoy(cells).await?;
        }
        match missed {
            Some(why) => self.check_with_controls(controls).await.map(|()| Finding::Missing { progress: found, why }),
            None if found.is_played_out && !found.has(Stage::Missing) => Ok(Finding::Found(read)),
            None => Ok(Finding::Unfinished(found)),
        }
    }

    /// A flow may pass on a page that only repeats what was searched for.
    async fn check_with_decoy(&self, cells: &RowCells) -> Result<(), String> {
        let passes = async || self.see("verify-decoy", &decoy_of(cells), None).await.0.map(|seen| seen.is_ok());
        // A look that has shown neither is made again for the next row.
        match self.verifier.finds_anything.get_or_try_init(passes).await {
            Ok(true) => {
                Err("it also passes for a made-up record. Have it expect what only the record's own page shows".into())
            }
            _ => Ok(()),
        }
    }

    /// A flow may fail for every record, because the site has changed or the account may no longer see them.
    async fn check_with_controls(&self, controls: &[RowCells]) -> Result<(), String> {
        let mut result = Ok(());
        for cells in controls {
            match self.see("verify-control", cells, None).await.0 {
                Ok(Ok(_)) => return Ok(()),
                Ok(Err(why)) | Err(why) => result = Err(format!("it does not find a row that is ok either: {why}")),
            }
        }
        result
    }

    /// Runs the flow, and again after a new login or a close call. Returns the page and the values if it passed, or how
    /// it missed its record. The outer error says why it shows neither. The probe is a fork that has followed the run.
    async fn see(&self, name: &str, cells: &RowCells, probe: Option<&Probe>) -> (Result<Seen, String>, Option<Probe>) {
        let (mut sign_ins, mut has_had_close_call) = (0, false);
        loop {
            let (login, walked) = (self.runner.login.current().await, probe.map(Probe::fork));
            let folder = self.folder.map(|folder| folder.join(name));
            let seen = match self.run_once(folder, cells, walked.as_ref(), &login).await {
                Sight::Passed { url, values } => Ok(Ok((url, values))),
                Sight::AbsentWhileLoading(_) if !std::mem::replace(&mut has_had_close_call, true) => continue,
                Sight::Absent(why) | Sight::AbsentWhileLoading(why) => Ok(Err(why)),
                Sight::Unclear(why) => Err(why),
                Sight::SignIn if sign_ins == MAX_SIGN_INS || login.pages.is_empty() => {
                    Err("the site asks to sign in".into())
                }
                Sight::SignIn => match self.runner.sign_in_again(&login).await {
                    Ok(()) => {
                        sign_ins += 1;
                        continue;
                    }
                    Err(error) => Err(one_line(&error)),
                },
            };
            if seen.is_ok() {
                self.runner.login.note_success();
            }
            return (seen, walked);
        }
    }

    async fn run_once(&self, folder: Option<PathBuf>, cells: &RowCells, probe: Option<&Probe>, login: &Login) -> Sight {
        let mut session = match self.runner.new_session(folder, login) {
            Ok(session) => session,
            Err(error) => return Sight::Unclear(one_line(&error)),
        };
        session.grant(Granted::ReadOnly);
        let trail = Arc::new(Mutex::new(Trail::default()));
        let (watched, own_cells) = (trail.clone(), cells.clone());
        // A repair could put another record in the place of the one that is absent.
        let mut run =
            self.runner.run_options(cells).heal(false).watch(move |event| watched.lock().note(event, &own_cells));
        run.flow.turns = probe.map(|probe| Arc::new(probe.clone()) as _);
        let outcome = self.runner.run_flow(&mut session, &self.verifier.flow, run).await;
        let (is_complete, trail) = (probe.is_some_and(Probe::is_complete), *trail.lock());
        self.judge(&mut session, &outcome, is_complete, trail, cells, login).await
    }

    async fn judge(
        &self,
        session: &mut Session,
        outcome: &Outcome,
        is_complete: bool,
        trail: Trail,
        cells: &RowCells,
        login: &Login,
    ) -> Sight {
        let error = outcome.error().filter(|_| !is_complete);
        let shown = match session.look().await {
            Ok(shown) => shown,
            Err(lost) => return Sight::Unclear(one_line(error.unwrap_or(&lost))),
        };
        let has_password = shown.nodes.iter().any(|node| node.detail.states.iter().any(|state| state == "password"));
        if login.pages.include(&shown)
            || Url::parse(&shown.url).is_ok_and(|url| is_sign_in_page(&url))
            || error.is_some_and(|error| has_password || error.failure() == Failure::HttpStatus(401))
        {
            return Sight::SignIn;
        }
        let Some(error) = error else {
            if let Some(why) = outcome.skipped() {
                return Sight::Unclear(format!("it came to a skip: {why}"));
            }
            let values = outcome.values.iter().map(|(name, value)| (name.clone(), value.to_json())).collect();
            return Sight::Passed { url: session.for_record(&shown.url), values };
        };
        let why = one_line(error);
        let may_be_absent = match self.verifier.has_fail {
            true => error.failure() == Failure::Stated,
            false => speaks_of_absence(error, trail, cells),
        };
        if !may_be_absent {
            return Sight::Unclear(why);
        }
        match session.page_if_open().and_then(|page| trouble_with(page, &shown, cells)) {
            Some(trouble) => Sight::Unclear(format!("{}, and {why}", session.for_record(&trouble))),
            None if trail.is_loading => Sight::Unclear(format!("the page had not finished loading, and {why}")),
            None if trail.was_loading => Sight::AbsentWhileLoading(why),
            None => Sight::Absent(why),
        }
    }
}

/// The page and the values of a run that has passed, or the error of one that has missed its record.
type Seen = Result<(String, Map<String, Value>), String>;
