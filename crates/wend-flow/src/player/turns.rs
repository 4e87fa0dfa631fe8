//! One turn of any loop: its variables, its evidence, and what the journal of a batch hears of it.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::FutureExt;
use wend_browser::WriteIntent;
use wend_core::evidence::ledger::Ledger;
use wend_core::flow::{MAX_TURNS, Variables};
use wend_core::records::Listing;
use wend_core::report::InputNumber;
use wend_core::verdict::{EndedTurn, Verdict};
use wend_session::error::{Error, Result};
use wend_session::trajectory::Entry;

use super::{Played, Player};
use crate::turn::Turn;

/// The turns of a run.
#[derive(Default)]
pub struct Turns {
    /// What every write of the run waits for, before the intent of its own turn.
    run_intent: Option<WriteIntent>,
    /// The ids of the turns that are under way, the outermost first, each with whether it has begun to write.
    open: Vec<(String, Arc<AtomicBool>)>,
    /// How often each loop has been entered in each turn around it.
    entered: HashMap<String, usize>,
    begun: usize,
}

/// A loop that is under way.
pub struct Loop {
    at: usize,
    name: String,
    /// Tells this loop from every other of the run, whatever their line numbers.
    id: String,
    total: Option<usize>,
    pub begun: usize,
    /// How many turns each record has had. Equal records are told apart by their order.
    met: HashMap<String, usize>,
    /// The variables before the first turn.
    before: Variables,
}

/// What a turn is about.
#[derive(Default)]
pub struct Subject {
    pub variables: Variables,
    /// Identifies the record across runs. A turn without one is never passed over.
    pub key: Option<String>,
    /// The position among the run's spreadsheet rows.
    pub row: Option<usize>,
    /// How an error names a record of the page.
    pub title: Option<String>,
}

/// A turn that is to be played.
pub struct NextTurn {
    subject: Subject,
    turn: Option<Turn>,
}

impl Player<'_, '_> {
    pub(super) fn begin_journal(&mut self) {
        self.state.turns.run_intent.clone_from(&self.runner.options.intent);
        self.hold_writes_for(None);
    }

    /// From now on, a write waits until the journal has the intent of this turn.
    pub(super) fn hold_writes_for(&mut self, turn: Option<Turn>) {
        let Some(journal) = self.options.turns.clone() else { return };
        let run_intent = self.state.turns.run_intent.clone();
        let flags: Vec<_> = self.state.turns.open.iter().map(|(_, has_written)| has_written.clone()).collect();
        let intent = async move {
            if let Some(intent) = run_intent {
                intent.await?;
            }
            for has_written in flags {
                has_written.store(true, Ordering::Relaxed);
            }
            journal.before_first_write(turn.as_ref()).await.map_err(|error| error.to_string())
        };
        self.runner.options.intent = Some(intent.boxed().shared());
    }

    pub(super) fn begin_loop(&mut self, at: usize, name: &str, total: Option<usize>) -> Result<Loop> {
        let (lines, turns) = (&self.flow.steps.lines, &mut self.state.turns);
        if let Some(total) = total.filter(|total| turns.begun + total > MAX_TURNS) {
            let message =
                format!("these {total} turns would take the run over its limit of {MAX_TURNS}. Split the job");
            return Err(self.error_at(at, Error::failed(message)));
        }
        let text = lines[at].to_string();
        let like_loops = lines[..at].iter().filter(|line| line.instruction == lines[at].instruction).count();
        let place = format!("{} {like_loops} {text}", turns.open.last().map_or("", |(id, _)| id));
        let entered = turns.entered.entry(place.clone()).and_modify(|count| *count += 1).or_default();
        let (id, before) = (format!("{place} {entered}"), self.state.variables.clone());
        Ok(Loop { at, name: name.into(), id, total, begun: 0, met: HashMap::new(), before })
    }

    /// Fails if an earlier run has known the records by another mark or column, so that its turns would be repeated.
    pub(super) fn check_keys(&self, turns: &Loop, listing: &Listing) -> Result<()> {
        let finished = self.options.turns.as_ref().map(|journal| journal.finished_turns()).unwrap_or_default();
        let has_done = |keys: Vec<String>| keys.iter().any(|key| finished.contains(&turn_id(turns, 0, &digest(key))));
        if finished.is_empty() || has_done(listing.keys()) || !has_done(listing.possible_keys()) {
            return Ok(());
        }
        let message = "the list has changed, and does not show which records were done before. Do the rest by hand";
        Err(self.error_at(turns.at, Error::failed(message)))
    }

    /// Counts a turn, and records it in the trajectory. `None` if an earlier run has done it.
    pub(super) fn next_turn(&mut self, turns: &mut Loop, mut subject: Subject) -> Result<Option<NextTurn>> {
        (turns.begun, self.state.turns.begun) = (turns.begun + 1, self.state.turns.begun + 1);
        if self.state.turns.begun > MAX_TURNS {
            return Err(
                self.error_at(turns.at, Error::failed(format!("the run has reached its limit of {MAX_TURNS} turns")))
            );
        }
        let label = self.label(turns);
        let turn = subject.key.take().map(|key| {
            let record = digest(&key);
            let met = *turns.met.entry(record.clone()).and_modify(|count| *count += 1).or_default();
            let id = turn_id(turns, met, &record);
            Turn { id, label: label.clone(), name: turns.name.clone(), record, row: subject.row }
        });
        let is_done = match (&self.options.turns, &turn) {
            (Some(journal), Some(turn)) => journal.is_done(turn).map_err(|error| self.error_at(turns.at, error))?,
            _ => false,
        };
        let line = &self.flow.steps.lines[turns.at];
        let file = self.flow.steps.included_path(line.file);
        let entry = Entry::Turn { file, line: line.number, turn: turns.begun, of: turns.total, done_before: is_done };
        self.runner.session.trajectory.append(&entry)?;
        self.runner.remark(if is_done { format!("{label} was done in an earlier run") } else { label });
        Ok((!is_done).then_some(NextTurn { subject, turn }))
    }

    fn label(&self, turns: &Loop) -> String {
        let total = turns.total.map(|total| format!(" of {total}")).unwrap_or_default();
        format!("turn {}{total} of the loop at {}", turns.begun, self.flow.place(&self.flow.steps.lines[turns.at]))
    }

    /// Plays a loop's block once. What an earlier turn has read is forgotten, so that it cannot pass for this turn's.
    pub(super) async fn play_turn(&mut self, turns: &Loop, NextTurn { subject, turn }: NextTurn) -> Played {
        let variables = &mut self.state.variables;
        *variables = variables.only(|name, _| turns.before.get(name).is_some());
        variables.restore(&subject.variables, [&*turns.name]);
        let (outer_intent, has_written) = (self.runner.options.intent.clone(), Arc::new(AtomicBool::new(false)));
        if let Some(turn) = &turn {
            self.state.turns.open.push((turn.id.clone(), has_written.clone()));
            self.hold_writes_for(Some(turn.clone()));
        }
        let after = self.latest_input();
        let mut played = self.play_block(turns.at).await;
        self.state.variables.restore(&turns.before, [&*turns.name]);
        if played.is_ok() {
            played = self.settle_turn().await.map_err(|error| self.error_at(turns.at, error)).and(played);
        }
        let verdict = self.turn_verdict(after, &played);
        if let Some(turn) = &turn {
            self.state.turns.open.pop();
            self.runner.options.intent = outer_intent;
            if let Some(journal) = self.options.turns.as_ref().filter(|_| has_written.load(Ordering::Relaxed)) {
                let recorded = journal.end(turn, &verdict).await;
                played = played.and_then(|flow| recorded.map(|()| flow));
            }
            let has_sent_nothing = played.is_ok() && !has_written.load(Ordering::Relaxed);
            let is_lost = has_sent_nothing && self.runner.evidence.has_lost_draft_after(after);
            if let Some(journal) = self.options.turns.as_ref().filter(|_| is_lost) {
                let recorded = journal.miss(turn).await;
                played = played.and_then(|flow| recorded.map(|()| flow));
            }
            if let Some(journal) = &self.options.turns {
                played = played.and_then(|flow| journal.leave(turn).map(|()| flow));
            }
        }
        played.map_err(|error| self.in_turn(turns, subject.title.as_deref(), error))
    }

    /// Says which turn an error is from.
    pub(super) fn in_turn(&self, turns: &Loop, title: Option<&str>, error: Error) -> Error {
        let about = title.map(|title| format!(", for {title}")).unwrap_or_default();
        error.reworded(|message| format!("{message}\nThis was {}{about}", self.label(turns)))
    }

    /// A turn is over only once its writes have been answered. The next one may answer a dialog that it has left open.
    pub(super) async fn settle_turn(&mut self) -> Result<()> {
        if self.runner.session.page_if_open().is_none_or(|page| page.dialog().is_some()) {
            return Ok(());
        }
        self.runner.gather_late_evidence(false).await?;
        self.judge_line(None, false).await
    }

    fn turn_verdict(&mut self, after: InputNumber, played: &Played) -> Verdict {
        let failure = played.as_ref().err().map(Error::failure);
        self.runner.evidence.end_turn(EndedTurn { after, expected_after: self.state.expected_after, failure })
    }

    pub(super) fn latest_input(&self) -> InputNumber {
        self.runner.session.page_if_open().map_or(0, |page| page.context().writes().ledger(Ledger::input))
    }
}

/// `met` is how many equal records have come before this one.
fn turn_id(turns: &Loop, met: usize, record: &str) -> String {
    digest(&format!("{} {met} {record}", turns.id))
}

fn digest(text: &str) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, text.as_bytes());
    digest.as_ref()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}
