//! What users of browser-use rely on: its actions, its state JSON, its history, replay and trace.
//!
//! Each action becomes a step of `wend-session`. This crate is an internal part of `wend-agent`.

mod action;
pub mod actions;
pub mod history;
pub mod options;
mod replay;
mod result;
pub mod schema;
mod shorthand;
pub mod state;
pub mod table;
mod trace;

pub use action::Action;
pub use replay::{Replay, Replayed, replay};
pub use result::{ActionResult, Judgement, ResultImage};
pub use state::PageState;
pub use trace::Trace;
