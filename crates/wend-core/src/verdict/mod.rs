//! The one place that decides whether work has succeeded.

mod turns;

use std::collections::{BTreeMap, HashMap, HashSet};

pub use self::turns::EndedTurn;
use crate::report::{Channel, Doubt, Failure, Fate, InputKind, InputNumber, Proof, Role, StepReport, Write};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Verdict {
    /// Why the work is not done. `None` if it is.
    pub problem: Option<Problem>,
    pub confirmation: Confirmation,
    /// The site has taken, or may have taken, some change.
    pub may_have_changed: bool,
    /// A mock has answered some request of the work.
    pub is_mocked: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Problem {
    Unknown(Write),
    Rejected(Write),
    Step(Failure),
}

/// How well the work's writes are proven.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Confirmation {
    /// The work only read.
    #[default]
    NotNeeded,
    /// The work filled a form, sent nothing and confirmed nothing.
    Unsent,
    /// The site accepted a write, and nothing showed that it worked.
    Accepted,
    /// The work wrote while mocks answered its page, so nothing that it saw confirms a write.
    Mocked,
    Confirmed,
}

/// The status of a batch's row. The worst sorts first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum RowStatus {
    /// The site accepted a write that nothing confirmed, or the fate of a write is unknown.
    NeedsReview,
    /// The row may have written, and a later look did not find its record on the site.
    NotFound,
    /// The site rejected a write, or a step failed with no write in doubt.
    Failed,
    /// The policy stopped the row.
    Refused,
    /// The row has not run yet.
    Pending,
    /// The row is not to be entered, by the word of the flow or the operator. This is no failure.
    Skipped,
    /// Every step succeeded, and any write was confirmed.
    Ok,
}

impl RowStatus {
    /// Whether nothing is left to do for the row: it is `ok` or `skipped`.
    pub fn is_done(self) -> bool {
        self >= Self::Skipped
    }
}

impl Verdict {
    /// Whether the work is confirmed, or `None` if there was nothing to confirm.
    pub fn is_confirmed(&self) -> Option<bool> {
        let is_needed = self.confirmation != Confirmation::NotNeeded
            || matches!(self.problem, Some(Problem::Rejected(_) | Problem::Unknown(_)));
        is_needed.then(|| self.problem.is_none() && self.confirmation == Confirmation::Confirmed)
    }

    /// `has_begun_to_write` is known also where a step was cut off before its report.
    pub fn row_status(&self, has_begun_to_write: bool) -> RowStatus {
        match (&self.problem, self.confirmation) {
            (Some(Problem::Unknown(_)), _) => RowStatus::NeedsReview,
            (Some(Problem::Rejected(_)), _) => RowStatus::Failed,
            (Some(Problem::Step(Failure::Refused)), _) => RowStatus::Refused,
            (Some(Problem::Step(Failure::CutOff)), _) if has_begun_to_write => RowStatus::NeedsReview,
            (Some(_), Confirmation::Accepted | Confirmation::Mocked) if self.may_have_changed => RowStatus::NeedsReview,
            (Some(_), _) | (None, Confirmation::Unsent) => RowStatus::Failed,
            (None, Confirmation::Accepted | Confirmation::Mocked) => RowStatus::NeedsReview,
            (None, Confirmation::NotNeeded | Confirmation::Confirmed) => RowStatus::Ok,
        }
    }
}

/// The verdict on the steps that `reports` tell of, in their order.
pub fn verdict<'a>(reports: impl IntoIterator<Item = &'a StepReport>) -> Verdict {
    let mut evidence = Evidence::default();
    for report in reports {
        evidence.add(report);
    }
    evidence.verdict()
}

/// What a run's reports have shown so far. None of their text is kept, so a long flow need not keep its reports.
#[derive(Debug, Clone, Default)]
pub struct Evidence {
    writes: BTreeMap<u64, Write>,
    /// The first and last input of each fresh proof.
    fresh: Vec<(InputNumber, InputNumber)>,
    latest_input: InputNumber,
    /// `expect sent` has covered the writes up to this input.
    sent_through: InputNumber,
    expected_rejections: HashSet<u64>,
    /// A form has been filled, and nothing has come of it yet.
    draft: Option<Draft>,
    is_draft_confirmed: bool,
    /// The inputs whose writes their own turn of a loop has expected a sign of, and has seen none.
    doubted: HashSet<InputNumber>,
    /// The latest input that submitted a form in such a turn, and sent nothing.
    lost_draft: Option<InputNumber>,
    /// The write that stands for those of the confirmed turns.
    kept_write: Option<u64>,
    is_mocked: bool,
    failure: Option<Failure>,
}

#[derive(Debug, Clone, Copy)]
struct Draft {
    /// The latest input that set a field or submitted the form.
    input: InputNumber,
    is_submitted: bool,
}

/// Neither telemetry, nor signing in, nor a field's value on a socket stores what a request has failed to store.
fn may_make_up_for(later: &Write, failed: &Write) -> bool {
    match (failed.role, later.role) {
        (Role::Sync | Role::Aside, _) | (_, Role::Change) => true,
        (_, Role::Aside) => later.has_typed_text,
        (Role::Session, _) => true,
        (Role::Change, Role::Session) => failed.channel == Channel::Form,
        (Role::Change, Role::Sync) => !matches!(failed.channel, Channel::Request { .. }),
    }
}

impl Evidence {
    pub fn add(&mut self, report: &StepReport) {
        match (report.input, &mut self.draft) {
            (Some((input, kind)), draft) if kind.sets_field() => *draft = Some(Draft { input, is_submitted: false }),
            (Some((input, InputKind::Submit)), Some(draft)) => *draft = Draft { input, is_submitted: true },
            _ => {}
        }
        self.latest_input = self.latest_input.max(report.input.map_or(0, |(input, _)| input));
        for write in &report.writes {
            self.latest_input = self.latest_input.max(write.input);
            self.draft.take_if(|draft| write.input >= draft.input);
            self.writes.insert(write.id, write.clone());
        }
        for proof in &report.proofs {
            self.prove(proof);
        }
        // A form that is filled in order to read something, such as a filter, has then done its work.
        self.draft.take_if(|draft| report.has_read && !draft.is_submitted);
        self.is_mocked |= report.is_mocked || report.writes.iter().any(|write| write.is_mocked);
        self.failure = self.failure.or(report.failure);
    }

    fn prove(&mut self, proof: &Proof) {
        match proof {
            Proof::Fresh(inputs) => {
                self.fresh.push((*inputs.start(), *inputs.end()));
                self.is_draft_confirmed |= self.draft.take_if(|draft| inputs.contains(&draft.input)).is_some();
            }
            Proof::Sent => self.sent_through = self.latest_input,
            Proof::Rejection => {
                let rejected = self.writes.values().filter(|write| matches!(write.fate, Fate::Rejected(_)));
                self.expected_rejections.extend(rejected.map(|write| write.id));
                self.draft = None;
            }
        }
    }

    /// Drops each failed write after the input `after` that a later write may have made up for. A model has been told
    /// of the failure, and has gone on to mend it.
    pub fn keep_latest_writes(&mut self, after: InputNumber) {
        let counted = self.counted();
        let is_mended = |write: &&Write| {
            write.input > after
                && write.fate != Fate::Accepted
                && counted.iter().rev().any(|later| later.input > write.input && may_make_up_for(later, write))
        };
        let mended: HashSet<_> = self.writes.values().filter(is_mended).map(|write| write.id).collect();
        self.writes.retain(|id, _| !mended.contains(id));
    }

    /// Forgets the socket messages that only pass on a field's value and have no answer. The caller of a tool is told of
    /// them, and can still go on to the write that settles them.
    pub fn forget_unanswered_edits(&mut self) {
        self.writes.retain(|_, write| write.role != Role::Sync || write.fate != Fate::Unknown(Doubt::NoAnswer));
    }

    /// The writes that count: all but telemetry, rejections that were expected or retried with success, and socket
    /// messages that need no answer.
    fn counted(&self) -> Vec<&Write> {
        // For each input that has made a real write, whether one of them holds typed text.
        let mut real = HashMap::<InputNumber, bool>::new();
        let mut latest_copy = HashMap::new();
        let mut latest_change = 0;
        for write in self.writes.values() {
            if matches!(write.role, Role::Change | Role::Session) {
                *real.entry(write.input).or_default() |= write.has_typed_text;
            }
            if write.fate == Fate::Accepted {
                latest_copy.insert(write.identity, write.id);
            }
            if write.role == Role::Change {
                latest_change = write.input;
            }
        }
        let is_telemetry = |write: &Write| {
            let beside = real.get(&write.input).filter(|_| write.role == Role::Aside);
            beside.is_some_and(|&has_typed_text| has_typed_text || !write.has_typed_text)
        };
        let is_settled = |write: &Write| match write.fate {
            Fate::Rejected(_) => {
                self.expected_rejections.contains(&write.id)
                    || latest_copy.get(&write.identity).is_some_and(|&copy| copy > write.id)
            }
            Fate::Unknown(Doubt::NoAnswer) => write.role == Role::Sync && write.input <= latest_change,
            _ => false,
        };
        self.writes.values().filter(|write| !is_telemetry(write) && !is_settled(write)).collect()
    }

    fn is_confirmed(&self, input: InputNumber) -> bool {
        let is_fresh = || self.fresh.iter().rev().any(|&(first, last)| (first..=last).contains(&input));
        !self.doubted.contains(&input) && (input <= self.sent_through || is_fresh())
    }

    pub fn verdict(&self) -> Verdict {
        let writes = self.counted();
        let is_declared = |write: &Write| write.input <= self.sent_through;
        let is_unknown = |write: &&&Write| match write.fate {
            Fate::Unknown(Doubt::NoAnswer) if write.role == Role::Sync => !is_declared(write),
            ref fate => matches!(fate, Fate::Unknown(_)),
        };
        let unknown = writes.iter().find(is_unknown).map(|&write| Problem::Unknown(write.clone()));
        let rejected = writes.iter().find(|write| matches!(write.fate, Fate::Rejected(_)));
        let rejected = rejected.map(|&write| Problem::Rejected(write.clone()));

        let is_taken = |write: &&&Write| write.role != Role::Session && !matches!(write.fate, Fate::Rejected(_));
        let taken: Vec<_> = writes.iter().filter(is_taken).collect();
        let is_confirmed = |write: &&&Write| self.is_confirmed(write.input);
        let confirmation = match () {
            () if self.draft.is_some() && taken.iter().all(|write| write.role == Role::Sync || is_confirmed(write)) => {
                Confirmation::Unsent
            }
            () if self.is_mocked && (!taken.is_empty() || self.is_draft_confirmed) => Confirmation::Mocked,
            () if self.lost_draft.is_some() && taken.is_empty() => Confirmation::Unsent,
            () if self.lost_draft.is_some() || !taken.iter().all(is_confirmed) => Confirmation::Accepted,
            () if !taken.is_empty() || self.is_draft_confirmed => Confirmation::Confirmed,
            () => Confirmation::NotNeeded,
        };
        Verdict {
            problem: unknown.or(rejected).or(self.failure.map(Problem::Step)),
            confirmation,
            may_have_changed: taken.iter().any(|write| write.role != Role::Sync && !write.is_mocked),
            is_mocked: self.is_mocked,
        }
    }
}

#[cfg(test)]
mod tests;
