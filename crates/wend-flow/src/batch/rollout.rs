//! A batch runs its first row alone, so that a flow which cannot confirm its write leaves one row in doubt and not all.

use wend_core::flow::{Instruction, ParsedFlow};
use wend_core::verb::Verb;
use wend_core::verdict::RowStatus;

use super::journal::RowResult;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Rollout {
    /// Rows run one at a time. Once the flow has `succeeded_before`, one failure is put down to its row.
    Alone {
        succeeded_before: bool,
    },
    /// Rows run together, though none has had a write confirmed.
    Together,
    Confirmed,
    /// No further row begins, because the site accepted the write of the row at this index and nothing confirmed it.
    Stopped(usize),
}

/// Whether an `expect` follows the flow's last click or key. If so, a row that nothing confirmed may be an exception.
pub fn ends_with_expect(flow: &ParsedFlow) -> bool {
    let decides = |instruction: &Instruction| match instruction {
        Instruction::Step(step) if step.verb.condition().is_some() || !step.expect.is_empty() => Some(true),
        Instruction::Step(step) => matches!(step.verb, Verb::Click { .. } | Verb::Press { .. }).then_some(false),
        Instruction::Do(_) => Some(false),
        Instruction::Control(_) => None,
    };
    flow.lines.iter().rev().find_map(|line| decides(&line.instruction)).unwrap_or(false)
}

impl Rollout {
    /// How many rows may be under way.
    pub fn limit(self) -> usize {
        match self {
            Self::Stopped(_) => 0,
            Self::Alone { .. } => 1,
            Self::Together | Self::Confirmed => usize::MAX,
        }
    }

    pub fn advance(&mut self, row: usize, result: &RowResult) {
        let is_ok = result.status == RowStatus::Ok;
        *self = match *self {
            _ if is_ok && result.wrote => Self::Confirmed,
            Self::Confirmed | Self::Stopped(_) => return,
            _ if result.only_accepted => Self::Stopped(row),
            Self::Alone { succeeded_before: false } if !is_ok => return,
            Self::Alone { .. } | Self::Together => Self::Together,
        };
    }
}
