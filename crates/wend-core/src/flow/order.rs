//! What follows from the order of a flow's lines, and from the blocks that they are in.

use std::ops::Range;

use super::{Control, Instruction, Line, ParsedFlow};
use crate::declaration::Class;
use crate::verb::{Condition, Verb};

impl ParsedFlow {
    /// The positions of the lines in the block of the line at `at`.
    pub fn block(&self, at: usize) -> Range<usize> {
        at + 1..at + 1 + self.lines[at].span
    }

    /// The positions of the lines whose blocks hold the line at `at`, the innermost first.
    pub fn around(&self, at: usize) -> impl Iterator<Item = usize> {
        let outer = |&at: &usize| {
            let depth = self.lines[at].depth.checked_sub(1)?;
            self.lines[..at].iter().rposition(|line| line.depth == depth)
        };
        std::iter::successors(Some(at), outer).skip(1)
    }

    /// The lines that may run after the one at `at`, were each loop to end with this turn. The other branches of its
    /// own `if`s are left out, and so are the lines that only begin a branch or an include.
    pub fn after(&self, at: usize) -> impl Iterator<Item = &Line> {
        // An `else` of this depth or more belongs to an `if` that is still to come, and so may run.
        let (mut later, mut next) = (usize::MAX, at + 1);
        let lines = std::iter::from_fn(move || {
            while self.lines.get(next).is_some_and(|line| line.is_else && line.depth < later) {
                next = self.block(next).end;
            }
            let line = self.lines.get(next)?;
            (later, next) = (later.min(line.depth), next + 1);
            Some(line)
        });
        lines.filter(|line| !matches!(line.control(), Some(Control::Branch | Control::Include { .. })))
    }

    /// Whether another step is sure to come right after the line at `at`.
    pub fn is_followed_by_step(&self, at: usize) -> bool {
        self.lines.get(at + 1).is_some_and(|next| {
            next.depth == self.lines[at].depth && !next.is_conditional() && next.control().is_none()
        })
    }

    /// Whether the line after the one at `at` could confirm a write of that line's. In a run of fields, only the last
    /// is worth the look at the page that this takes.
    pub fn may_be_confirmed(&self, at: usize) -> bool {
        let sets_field = |verb: &Verb| verb.class() == Class::SetField;
        let is_input = |verb: &Verb| sets_field(verb) || matches!(verb, Verb::Click { .. });
        self.after(at)
            .next()
            .is_some_and(|next| !(self.lines[at].verb().is_some_and(sets_field) && next.verb().is_some_and(is_input)))
    }

    /// Whether the line at `at` is an `expect rejection`, or one follows it with no new input in between.
    pub fn expects_rejection(&self, at: usize) -> bool {
        let decide = |line: &Line| match &line.instruction {
            Instruction::Step(step) => match step.verb {
                Verb::Expect { condition: Condition::Rejection(_) } => Some(true),
                Verb::Expect { .. } | Verb::WaitFor { .. } | Verb::Dialog { .. } | Verb::Screenshot { .. } => None,
                Verb::Read { .. } | Verb::ReadPage { .. } | Verb::ReadUrl | Verb::ReadAddress { .. } => None,
                _ => Some(false),
            },
            _ => Some(false),
        };
        decide(&self.lines[at]) == Some(true) || self.after(at).find_map(decide) == Some(true)
    }
}
