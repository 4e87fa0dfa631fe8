//! Playing, learning and repairing flows; batches and their queue; reports.
//!
//! This crate knows no model. What needs one goes through [`Assistant`]. It is an internal part of `wend-agent`.

mod active_run;
mod assistant;
mod banner;
pub mod batch;
mod flow;
mod learn;
mod lock;
mod outcome;
mod passwords;
mod play;
mod player;
mod rate;
mod repair;
pub mod report;
mod revise;
mod run;
mod turn;

pub use active_run::ActiveRun;
pub use assistant::Assistant;
pub use flow::Flow;
pub use learn::Learner;
pub use outcome::{Ending, ModelWork, Outcome};
pub use play::{PlayedLines, play_lines, run_flow};
pub use run::{BoxError, Run};
pub use turn::{LoopStart, Turn, TurnJournal};
