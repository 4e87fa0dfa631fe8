//! One run of a batch, from its start to its outcome. It hands out work and takes the results, wherever the rows run.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::Instant;

use parking_lot::Mutex;
use wend_core::text::count;
use wend_core::verdict::RowStatus;
use wend_session::error::{Error, Result};

use super::attempt::{Attempt, Finding, RowCells};
use super::events::BatchEvent;
use super::journal::{Entry, RowResult};
use super::outcome::{BatchOutcome, RowOutcome};
use super::plan_file::PlanStore;
use super::rollout::Rollout;
use super::schedule::{Action, Rules, Schedule};
use super::selection::RowNumbers;
use super::streak::{Streak, cause_of};
use super::tracked::TrackedRows;
use super::{Batch, findings, rehearsal, results};

/// How many rows or keys a notice names.
const MAX_NAMED: usize = 10;

pub struct ActiveBatch<'a> {
    pub batch: &'a Batch,
    pub tracked: TrackedRows,
    /// How many rows are to be played or looked up.
    pub due: usize,
    /// The plan that this run makes, or else the one that it must follow.
    pub plan: Option<PlanStore>,
    schedule: Mutex<Schedule>,
    rollout: Mutex<Rollout>,
    streak: Mutex<Streak>,
    /// The first row to be played takes these along.
    rehearsals: Mutex<Vec<RowCells>>,
}

fn named(numbers: impl Iterator<Item = usize>) -> String {
    let numbers: Vec<_> = numbers.collect();
    let more = if numbers.len() > MAX_NAMED { ",…" } else { "" };
    format!("{}{more}", numbers.into_iter().take(MAX_NAMED).collect::<RowNumbers>()).replace(',', ", ")
}

impl<'a> ActiveBatch<'a> {
    pub fn begin(batch: &'a Batch, secret_names: &[&str]) -> Result<Self> {
        let tracked = TrackedRows::new(batch, secret_names)?;
        let (schedule, rollout) = (Schedule::new(batch.rules(), Instant::now()), tracked.first_rollout(batch));
        let streak = Streak::new(batch.stop_after).into();
        let plan = match batch.is_plan {
            true => Some(PlanStore::begin(&batch.out, &tracked.journal.index())?),
            false => PlanStore::read(&batch.out)?,
        };
        let rehearsals = rehearsal::rows_to_rehearse(&tracked, &batch.flow).into();
        let mut active = Self {
            batch,
            tracked,
            due: 0,
            plan,
            schedule: schedule.into(),
            rollout: rollout.into(),
            streak,
            rehearsals,
        };
        for omission in active.tracked.rows.omissions() {
            batch.events.notice(&omission);
        }
        active.warn_of_keys();
        active.due = active.fill_schedule(&batch.rules());
        let all = active.tracked.records.count();
        if active.due < all {
            let unit = if batch.group_by.is_some() { "group" } else { "row" };
            batch.events.remark(&format!("going on: {} of {} to run", active.due, count(all, unit)));
        }
        if active.plan.is_some() && active.due > 0 && !batch.is_plan {
            active.check_plan_can_be_followed()?;
            batch.events.remark("the folder has a plan. A row's first write must agree with it");
        }
        active.write_results().map(|()| active)
    }

    /// A site that works over a WebSocket must hear each keystroke, so there is no one message to hold and compare.
    fn check_plan_can_be_followed(&self) -> Result<()> {
        let is_due = |row: &usize| self.is_selected(*row) && self.tracked.standing(*row).is_due(&self.batch.retry);
        let planned = |row: usize| self.plan.as_ref()?.get(self.tracked.keys[row])?.write;
        let uses_socket = |row: &usize| planned(*row).is_some_and(|write| write.is_over_socket());
        self.tracked.records.firsts().filter(is_due).find(uses_socket).map_or(Ok(()), |row| {
            Err(Error::input(format!(
                "row {} writes over a WebSocket, which cannot be held to the plan, so no row ran. \
                 To run with no plan, delete plan.jsonl in {}",
                self.tracked.rows.number(row),
                self.batch.out.display()
            )))
        })
    }

    pub fn is_selected(&self, row: usize) -> bool {
        self.batch.only.as_ref().is_none_or(|only| self.tracked.numbers(row).iter().any(|&own| only.contains(own)))
    }

    /// Returns the number of rows that have something to do.
    fn fill_schedule(&self, rules: &Rules) -> usize {
        let (tracked, mut schedule) = (&self.tracked, self.schedule.lock());
        let has_work = |row: &usize| self.is_selected(*row) && rules.first_action(&tracked.standing(*row)).is_some();
        let is_at_home = |row: &usize| !tracked.standing(*row).state.is_on_queue();
        let rows: Vec<_> = tracked.records.firsts().filter(has_work).collect();
        let mut families: Vec<VecDeque<_>> = Vec::new();
        for mut family in tracked.duplicates().into_values() {
            // A row that is on the queue cannot wait for another.
            family.sort_by_cached_key(is_at_home);
            families.push(family.into_iter().filter(has_work).collect());
        }
        let followers: HashSet<_> = families.iter().flat_map(|family| family.iter().skip(1)).copied().collect();
        let mut families: HashMap<_, _> =
            families.into_iter().filter_map(|family| Some((*family.front()?, family))).collect();
        for &row in rows.iter().filter(|row| !followers.contains(row)) {
            schedule.add(families.remove(&row).unwrap_or_else(|| [row].into()), |row| tracked.standing(row));
        }
        rows.len()
    }

    /// Names the rows that their `--key` keeps from being written.
    fn warn_of_keys(&self) {
        let (tracked, events) = (&self.tracked, &self.batch.events);
        let (number, duplicates) = (|&row: &usize| tracked.rows.number(row), tracked.duplicates());
        for rows in duplicates.values().take(MAX_NAMED) {
            let rows = named(rows.iter().map(number));
            events.notice(&format!("rows {rows} have the same key. They run in order, until one of them has written"));
        }
        if duplicates.len() > MAX_NAMED {
            events.notice(&format!("the same holds for {}", count(duplicates.len() - MAX_NAMED, "further key")));
        }
        let is_held_back = |row: &usize| {
            let standing = tracked.standing(*row);
            standing.is_edited && !standing.is_due(&self.batch.retry)
        };
        let edited: Vec<_> = tracked.records.firsts().filter(is_held_back).collect();
        if !edited.is_empty() {
            let (how_many, rows) = (count(edited.len(), "row"), named(edited.iter().map(number)));
            events.notice(&format!("{how_many} changed after the key was written, and the change is not sent: {rows}"));
        }
    }

    pub fn write_results(&self) -> Result<()> {
        super::cells::note_line_fields(&self.batch.flow, &self.tracked.fields);
        for &format in results::Format::for_rows(&self.tracked.rows) {
            let path = &self.batch.out.join(format.file_name());
            let backup = results::write(path, format, &self.tracked, &self.batch.flow.outputs());
            if let Some(backup) = &backup.map_err(|error| Error::io("write", path, &error))? {
                let notice = format!("{} may have been edited, so it is kept as {}", path.display(), backup.display());
                self.batch.events.notice(&notice);
            }
        }
        Ok(())
    }

    /// Whether `--stop-after` has stopped the batch.
    pub fn has_failed_too_often(&self) -> bool {
        self.streak.lock().reached().is_some()
    }

    /// How many rows may be played at once, as far as the flow has proved itself.
    fn play_limit(&self) -> usize {
        if self.has_failed_too_often() { 0 } else { self.rollout.lock().limit() }
    }

    /// Whether some row has yet to be played, and has not been handed out.
    pub fn has_waiting_rows(&self) -> bool {
        self.schedule.lock().has_plays()
    }

    /// Whether [`Self::next`] will hand out anything, now or later, if nothing is under way.
    pub fn has_work(&self) -> bool {
        self.next_look().is_some() || (self.has_waiting_rows() && self.play_limit() > 0)
    }

    pub fn next_look(&self) -> Option<Instant> {
        self.schedule.lock().next_look()
    }

    /// Hands out the rows that an earlier run has put on the queue.
    pub fn take_queued(&self) -> VecDeque<usize> {
        self.schedule.lock().take_plays(|row| self.tracked.standing(row).state.is_on_queue())
    }

    /// Hands out a row that may begin now, while `playing` others are being played. What needs no browser is settled
    /// on the way.
    pub fn next(&self, playing: usize) -> Result<Option<(usize, Action)>> {
        loop {
            let may_play = playing < self.play_limit();
            let Some((row, action)) = self.schedule.lock().next(Instant::now(), may_play) else { return Ok(None) };
            if let Some(verdict) = findings::of_duplicate(&self.tracked, row) {
                self.tracked.journal.append(Entry::Result { tag: self.tracked.tag(row), verdict: verdict.clone() })?;
                self.end((row, action), &verdict);
            } else if action == Action::Look
                && let Some(why) = findings::obstacle_to_look(&self.tracked, row)
            {
                self.record_finding(row, Finding::Unclear(why))?;
            } else {
                return Ok(Some((row, action)));
            }
        }
    }

    pub fn attempt(&self, row: usize, action: Action) -> Attempt {
        let (cells, progress) =
            (self.tracked.cells(row), self.tracked.journal.index().progress(self.tracked.keys[row]));
        match action {
            Action::Play => Attempt {
                plan: self.plan.as_ref().and_then(|plan| plan.role(self.tracked.keys[row], &progress)),
                cells,
                progress: progress.resumed(),
                controls: Vec::new(),
                rehearsals: std::mem::take(&mut self.rehearsals.lock()),
            },
            Action::Look => {
                Attempt { cells, progress, controls: findings::controls(&self.tracked), ..Attempt::default() }
            }
        }
    }

    /// Keeps what the row has seen of the fields, and gives a result that is a failure its cause.
    pub fn take_notes(&self, row: usize, result: &mut RowResult) -> Result<()> {
        result.cause = (result.status < RowStatus::Pending).then(|| cause_of(result, &self.tracked.cells(row)));
        self.tracked.fields.extend(&std::mem::take(&mut result.fields));
        self.tracked.journal.record_fields(&self.tracked.fields)
    }

    pub fn count_toward_stop(&self, row: usize, result: &RowResult) {
        self.streak.lock().add(result, || self.tracked.cells(row));
    }

    /// Takes the result of a row, whether it ran here or on a worker.
    pub fn record(&self, row: usize, mut verdict: RowResult) -> Result<()> {
        self.take_notes(row, &mut verdict)?;
        self.tracked.journal.append(Entry::Result { tag: self.tracked.tag(row), verdict: verdict.clone() })?;
        self.rollout.lock().advance(row, &verdict);
        // Where `--verify` is all that confirms a write, its finding counts instead.
        if !verdict.only_accepted || self.batch.verify.is_none() {
            self.count_toward_stop(row, &verdict);
        }
        self.end((row, Action::Play), &verdict);
        if verdict.is_ambiguous { Err(Error::input(verdict.error)) } else { Ok(()) }
    }

    pub fn record_finding(&self, row: usize, finding: Finding) -> Result<()> {
        let (earlier, state) = (self.tracked.verdict(row), self.tracked.standing(row).state);
        let counts_as_failure = earlier.only_accepted && state.status == Some(RowStatus::NeedsReview);
        let mut verdict = findings::verdict(earlier, finding, &self.batch.flow.outputs());
        self.take_notes(row, &mut verdict)?;
        self.tracked.journal.append(Entry::Verified { tag: self.tracked.tag(row), verdict: verdict.clone() })?;
        if matches!(verdict.status, RowStatus::Ok | RowStatus::Pending) {
            *self.rollout.lock() = Rollout::Confirmed;
        }
        if counts_as_failure || verdict.status == RowStatus::Ok {
            self.count_toward_stop(row, &verdict);
        }
        self.end((row, Action::Look), &verdict);
        Ok(())
    }

    fn end(&self, work: (usize, Action), result: &RowResult) {
        let standing = |row| self.tracked.standing(row);
        if self.schedule.lock().end(work, result.only_accepted, Instant::now(), standing) {
            self.batch.events.emit(BatchEvent::RowEnded { row: &self.tracked.tag(work.0), result });
        }
    }

    pub fn outcome(&self) -> BatchOutcome {
        let tracked = &self.tracked;
        let mut rows = Vec::with_capacity(tracked.rows.count());
        for first in tracked.records.firsts() {
            let (status, is_selected) = (tracked.status(first), self.is_selected(first));
            let is_due = tracked.standing(first).is_due(&[]);
            rows.extend(tracked.numbers(first).into_iter().map(|number| RowOutcome {
                number,
                status,
                is_due,
                is_selected,
            }));
        }
        rows.sort_by_key(|row| row.number);
        let stopped_by = match *self.rollout.lock() {
            Rollout::Stopped(row) => Some((tracked.tag(row), tracked.verdict(row))),
            _ => None,
        };
        let stopped_after = self.streak.lock().reached().map(|(rows, error)| (rows, error.into()));
        let ran = tracked.journal.index().ran;
        BatchOutcome { rows, ran, results: self.batch.results(), stopped_by, stopped_after, plan: None }
    }
}
