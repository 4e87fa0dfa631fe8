//! What a batch hears of the turns of a flow's loops, so that a resumed row repeats none that has written.

use std::collections::HashSet;

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use wend_core::flow::{Control, Line};
use wend_core::verdict::Verdict;
use wend_session::error::Result;

use crate::flow::Flow;

/// One turn of one loop within a run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turn {
    /// A digest that is the same in every run: of the loop's line, of the turn's record and of the turns around it.
    /// It depends neither on the order of the records nor on the line's number.
    pub id: String,
    /// For people, such as `line 2 of the loop at line 7`. It holds no cell and no text of the page.
    pub label: String,
    /// The NAME of `for each NAME`. It is empty for a `repeat`.
    pub name: String,
    /// A digest of the turn's record alone, which the loop of another flow would give it too.
    pub record: String,
    /// In a loop over `rows`, the index of the turn's row.
    pub row: Option<usize>,
}

/// A loop that stands in no block, as the flow reaches it.
#[derive(Debug, Clone)]
pub struct LoopStart {
    /// How many such loops come before it.
    pub number: usize,
    pub name: String,
    /// The page at hand.
    pub url: String,
    /// What the flow has read so far.
    pub values: Map<String, Value>,
}

/// Keeps the record of one run's turns.
pub trait TurnJournal: Send + Sync {
    /// The `number` and `url` of the [`LoopStart`] at which the run is to begin, without the lines before it.
    fn start(&self) -> Option<(usize, Option<String>)> {
        None
    }

    /// Takes the verdict on the lines before a loop that stands in no block. An error ends the run.
    fn reach_loop(&self, start: LoopStart, verdict: &Verdict) -> BoxFuture<'static, Result<()>>;

    /// A turn that was played has come to its end without an error, whether or not it wrote. An error ends the run.
    fn leave(&self, turn: &Turn) -> Result<()>;

    /// The ids of the turns that have written and come to their end.
    fn finished_turns(&self) -> HashSet<String> {
        HashSet::new()
    }

    /// Whether an earlier run has done this turn. The player then passes over it. An error ends the run.
    fn is_done(&self, turn: &Turn) -> Result<bool>;

    /// Records that a turn is about to write. The turn's first write waits for this, after it has waited for the run's
    /// own intent, and does not leave if it fails. A write belongs to the innermost turn. `None` stands for all the
    /// writes outside any turn.
    fn before_first_write(&self, turn: Option<&Turn>) -> BoxFuture<'static, Result<()>>;

    /// Records the verdict on a turn that has ended, well or badly, and that has written, itself or in a turn within
    /// it. A turn that is stopped or killed gets no such call. An error ends the run.
    fn end(&self, turn: &Turn, verdict: &Verdict) -> BoxFuture<'static, Result<()>>;

    /// Records that a turn has submitted a form and sent nothing, though none of its lines has failed.
    fn miss(&self, _: &Turn) -> BoxFuture<'static, Result<()>> {
        Box::pin(async { Ok(()) })
    }
}

/// The [`Turn::name`] of the line's turns, if it is a loop that has such.
fn loop_name(line: &Line) -> Option<&str> {
    match line.control()? {
        Control::ForEach { name, .. } => Some(name),
        Control::Repeat(_) => Some(""),
        _ => None,
    }
}

/// Whether the line is a loop of [`Turn`]s that every run comes to once.
pub(crate) fn is_outermost_loop(line: &Line) -> bool {
    line.depth == 0 && !line.is_conditional() && loop_name(line).is_some()
}

impl Flow {
    /// The position and the name of each.
    pub(crate) fn outermost_loops(&self) -> Vec<(usize, &str)> {
        let loops = self.steps.lines.iter().enumerate().filter(|(_, line)| is_outermost_loop(line));
        loops.filter_map(|(at, line)| Some((at, loop_name(line)?))).collect()
    }

    /// The name of each loop of [`Turn`]s, at any depth.
    pub(crate) fn loop_names(&self) -> impl Iterator<Item = &str> {
        self.steps.lines.iter().filter_map(loop_name)
    }
}
