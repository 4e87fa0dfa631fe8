//! Which row is played or looked up next, on this machine or on a queue. This module does no I/O.

#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::time::Instant;

use wend_core::verdict::RowStatus;

use super::journal::Standing;

/// How often one run of the command plays a row: once, and once more after a look.
const MAX_PLAYS: u8 = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Play,
    /// Runs the flow of `--verify`.
    Look,
}

/// What the operator has allowed.
#[derive(Debug, Clone)]
pub struct Rules {
    pub retry: Vec<RowStatus>,
    pub can_verify: bool,
}

impl Rules {
    pub fn first_action(&self, row: &Standing) -> Option<Action> {
        let is_due = row.is_due(&self.retry);
        let has_written = row.state.wrote && !row.is_corrected() && !row.state.is_on_queue();
        match self.can_verify && has_written && (is_due || row.state.status == Some(RowStatus::NeedsReview)) {
            true => Some(Action::Look),
            false => is_due.then_some(Action::Play),
        }
    }
}

/// What this run of the command has done with a row.
struct History {
    /// The operator has let the row be played as it stood at the start.
    was_due: bool,
    plays: u8,
    /// The site accepted the write of the latest play. If a look then misses it, the look is as likely to be wrong.
    was_accepted: bool,
}

pub struct Schedule {
    rules: Rules,
    /// Every attempt of an earlier run had ended by then, since that run held the journal's lock.
    began: Instant,
    plays: VecDeque<usize>,
    looks: BTreeSet<(Instant, usize)>,
    /// For a row that is under way, the later rows with its key.
    followers: HashMap<usize, VecDeque<usize>>,
    histories: HashMap<usize, History>,
}

impl Schedule {
    pub fn new(rules: Rules, began: Instant) -> Self {
        let (plays, looks, followers, histories) = Default::default();
        Self { rules, began, plays, looks, followers, histories }
    }

    /// Adds rows that have one key. Each begins once the one before it is done with.
    pub fn add(&mut self, mut rows: VecDeque<usize>, standing: impl Fn(usize) -> Standing) {
        while let Some(row) = rows.pop_front() {
            let standing = standing(row);
            match self.rules.first_action(&standing) {
                None => continue,
                Some(Action::Play) => self.plays.push_back(row),
                Some(Action::Look) => {
                    let was_due = standing.is_due(&self.rules.retry);
                    self.histories.insert(row, History { was_due, plays: 0, was_accepted: false });
                    self.looks.insert((self.began + standing.delay(), row));
                }
            }
            if !rows.is_empty() {
                self.followers.insert(row, rows);
            }
            return;
        }
    }

    /// Takes a row that may begin now. Looks come first, since they write nothing and settle a doubt.
    pub fn next(&mut self, now: Instant, may_play: bool) -> Option<(usize, Action)> {
        if self.next_look().is_some_and(|time| time <= now) {
            return self.looks.pop_first().map(|(_, row)| (row, Action::Look));
        }
        self.plays.pop_front_if(|_| may_play).map(|row| (row, Action::Play))
    }

    /// Takes the rows to be played that `is_taken` accepts, whatever their place.
    pub fn take_plays(&mut self, is_taken: impl Fn(usize) -> bool) -> VecDeque<usize> {
        let (taken, left) = self.plays.iter().partition(|&&row| is_taken(row));
        self.plays = left;
        taken
    }

    pub fn next_look(&self) -> Option<Instant> {
        self.looks.first().map(|(time, _)| *time)
    }

    pub fn has_plays(&self) -> bool {
        !self.plays.is_empty()
    }

    /// Notes that the journal has the result of `action`, and returns whether this run is done with the row.
    /// `was_accepted` says that the site accepted a write of a play, and nothing confirmed it.
    pub fn end(
        &mut self,
        (row, action): (usize, Action),
        was_accepted: bool,
        now: Instant,
        standing: impl Fn(usize) -> Standing,
    ) -> bool {
        let own = standing(row);
        let mut history = self.histories.remove(&row).unwrap_or(History { was_due: true, plays: 0, was_accepted });
        if action == Action::Play {
            history = History { was_due: false, plays: history.plays + 1, was_accepted };
        }
        let may_repeat = history.was_due || (self.rules.retry.contains(&RowStatus::NotFound) && !history.was_accepted);
        match (action, own.state.status) {
            (Action::Play, Some(RowStatus::NeedsReview)) if self.rules.can_verify && own.state.wrote => {
                self.looks.insert((now + own.delay(), row));
            }
            // The look has found all that the row wrote, and the row has more to do.
            (Action::Look, Some(RowStatus::Pending)) if history.plays < MAX_PLAYS => self.plays.push_front(row),
            (Action::Look, Some(RowStatus::NotFound)) if history.plays < MAX_PLAYS && may_repeat => {
                self.plays.push_front(row);
            }
            _ => {
                let followers = self.followers.remove(&row).unwrap_or_default();
                self.add(followers, standing);
                return true;
            }
        }
        self.histories.insert(row, history);
        false
    }
}
