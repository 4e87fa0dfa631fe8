//! The evidence of a loop, turn by turn. What a later turn shows says nothing of an earlier one that was not confirmed.

use super::{Confirmation, Evidence, Verdict};
use crate::report::{Failure, Fate, InputNumber, Role};

/// What is known of a turn that has ended, beside its reports.
#[derive(Debug, Clone, Copy)]
pub struct EndedTurn {
    /// The latest input before the turn.
    pub after: InputNumber,
    /// The latest input after which the flow has expected something.
    pub expected_after: InputNumber,
    pub failure: Option<Failure>,
}

impl Evidence {
    /// Returns the verdict on the turn alone. A write that the turn's own `expect` has not confirmed stays unconfirmed.
    pub fn end_turn(&mut self, EndedTurn { after, expected_after, failure }: EndedTurn) -> Verdict {
        let has_had_its_chance = |input: InputNumber| input > after && input <= expected_after;
        let mut own = self.clone();
        own.writes.retain(|_, write| write.input > after);
        own.draft.take_if(|draft| draft.input <= after || !draft.is_submitted);
        own.lost_draft.take_if(|input| *input <= after);
        (own.failure, own.is_draft_confirmed) = (failure, false);
        let verdict = own.verdict();

        let is_doubted = |input| has_had_its_chance(input) && !self.is_confirmed(input);
        let doubted: Vec<_> = own.writes.values().map(|write| write.input).filter(|&input| is_doubted(input)).collect();
        self.doubted.extend(doubted);
        self.lost_draft =
            own.draft.map(|draft| draft.input).filter(|&input| has_had_its_chance(input)).or(self.lost_draft);

        // One write stands for all those that are confirmed, so that a long loop's turns do not grow slower.
        let stands_for_all =
            own.writes.values().rfind(|write| write.role == Role::Change && write.fate == Fate::Accepted);
        if let (Some(kept), None, Confirmation::Confirmed) = (stands_for_all, &verdict.problem, verdict.confirmation) {
            let earlier = self.kept_write.replace(kept.id);
            self.writes.retain(|&id, write| id == kept.id || (write.input <= after && Some(id) != earlier));
        }
        verdict
    }

    /// Whether a turn has submitted a form after this input, and has sent nothing.
    pub fn has_lost_draft_after(&self, input: InputNumber) -> bool {
        self.lost_draft.is_some_and(|lost| lost > input)
    }

    /// The flow has chosen not to send the form that it has filled.
    pub fn abandon_draft(&mut self) {
        self.draft = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::{Channel, InputKind, Proof, StepReport, Write};

    /// Each letter is a turn that submits a form: `c` is confirmed, `s` meets a stale message, `n` expects nothing, and `u`
    /// sends nothing and meets a stale message.
    fn after_turns(turns: &str, last: Option<Proof>) -> (Vec<Confirmation>, Evidence) {
        let mut evidence = Evidence::default();
        let mut play = |(turn, input): (char, InputNumber)| {
            evidence.add(&StepReport { input: Some((input - 1, InputKind::Edit)), ..StepReport::default() });
            let (id, channel, role, fate) = (input, Channel::Form, Role::Change, Fate::Accepted);
            let write = Write { id, input, channel, role, has_typed_text: true, identity: id, is_mocked: false, fate };
            evidence.add(&StepReport {
                input: Some((input, InputKind::Submit)),
                writes: (turn != 'u').then_some(write).into_iter().collect(),
                proofs: (turn == 'c').then_some(Proof::Fresh(0..=input)).into_iter().collect(),
                ..StepReport::default()
            });
            let expected_after = if turn == 'n' { 0 } else { input };
            evidence.end_turn(EndedTurn { after: input - 2, expected_after, failure: None }).confirmation
        };
        let each = turns.chars().zip((2..).step_by(2)).map(&mut play).collect();
        evidence.add(&StepReport { proofs: last.into_iter().collect(), ..StepReport::default() });
        (each, evidence)
    }

    #[test]
    fn a_later_turn_does_not_confirm_an_earlier_one() {
        use Confirmation::{Accepted, Confirmed, Unsent};
        let (each, evidence) = after_turns("csc", Some(Proof::Sent));
        assert_eq!((each, evidence.verdict().confirmation), (vec![Confirmed, Accepted, Confirmed], Accepted));
        let (each, evidence) = after_turns("cuc", None);
        assert_eq!((each, evidence.verdict().confirmation), (vec![Confirmed, Unsent, Confirmed], Accepted));
    }

    #[test]
    fn a_line_after_the_loop_confirms_turns_that_expected_nothing() {
        assert_eq!(after_turns("nn", None).1.verdict().confirmation, Confirmation::Accepted);
        assert_eq!(after_turns("nn", Some(Proof::Fresh(0..=4))).1.verdict().confirmation, Confirmation::Confirmed);
    }

    #[test]
    fn confirmed_turns_leave_one_write() {
        let (_, evidence) = after_turns("ccccc", None);
        assert_eq!((evidence.writes.len(), evidence.verdict().is_confirmed()), (1, Some(true)));
    }
}
