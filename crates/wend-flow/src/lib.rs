//! Playing, learning and repairing flows.
//!
//! This crate knows no model. What needs one goes through [`Assistant`]. It is an internal part of `wend-agent`.

mod active_run;
mod assistant;
mod banner;
mod flow;
mod learn;
mod lock;
mod outcome;
mod passwords;
mod play;
mod player;
mod repair;
mod revise;
mod run;

pub use active_run::ActiveRun;
pub use assistant::Assistant;
pub use flow::Flow;
pub use learn::Learner;
pub use outcome::{Ending, ModelWork, Outcome};
pub use play::{PlayedLines, play_lines, run_flow};
pub use run::{BoxError, Run};
