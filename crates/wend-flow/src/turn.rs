//! What a batch hears of the turns of a flow's loops, so that a resumed row repeats none that has written.

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
use wend_core::verdict::Verdict;
use wend_session::error::Result;

/// One turn of one loop within a run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turn {
    /// A digest that is the same in every run: of the loop's line, of the turn's record and of the turns around it.
    /// It depends neither on the order of the records nor on the line's number.
    pub id: String,
    /// For people, such as `line 2 of the loop at line 7`. It holds no cell and no text of the page.
    pub label: String,
}

/// Keeps the record of one run's turns.
pub trait TurnJournal: Send + Sync {
    /// Whether an earlier run has done this turn. The player then passes over it. An error ends the run.
    fn is_done(&self, turn: &Turn) -> Result<bool>;

    /// Records that a turn is about to write. The turn's first write waits for this, after it has waited for the run's
    /// own intent, and does not leave if it fails. A write belongs to the innermost turn. `None` stands for all the
    /// writes outside any turn.
    fn before_first_write(&self, turn: Option<&Turn>) -> BoxFuture<'static, Result<()>>;

    /// Records the verdict on a turn that has ended, well or badly, and that has written, itself or in a turn within
    /// it. A turn that is stopped or killed gets no such call. An error ends the run.
    fn end(&self, turn: &Turn, verdict: &Verdict) -> BoxFuture<'static, Result<()>>;
}
