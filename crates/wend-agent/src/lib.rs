//! wend, the browser for AI agents, as a library.
//!
//! [`Wend`] owns a browser, and hands out isolated [`Session`]s. A session runs a [`Step`], a [`Flow`], an [`Agent`] with
//! its model, a list of [`Action`]s, or single tool calls. All go through one pipeline and one policy. A
//! [`Batch`] runs a flow once for each row of a file.
//!
//! ```no_run
//! use wend_agent::{Flow, Run, Settings, Wend};
//!
//! # async fn example() -> Result<(), wend_agent::Error> {
//! let wend = Wend::new(Settings::default())?;
//! let flow = Flow::load("orders.flow")?;
//! let outcome = wend.session().run_flow(&flow, Run::new().set("customer", "Harbour")?).await;
//! println!("{}", outcome.to_json());
//! wend.close().await;
//! # Ok(())
//! # }
//! ```

#![warn(missing_docs)]

mod agent;
mod audit;
#[cfg(feature = "benchmark")]
pub mod benchmark;
pub mod browser_use;
mod caller;
mod context;
mod doctor;
mod events;
mod reply;
mod session;
mod settings;
mod tools;
mod wend;

pub use agent::{
    Agent, Checkpoint, Control, Decision, Grounder, Model, ModelReply, ModelRequest, NoGrounder, ScriptedModel,
};
pub use audit::{Audit, SafetyScore};
pub use caller::Caller;
pub use doctor::Finding;
pub use events::{Events, EventsError};
pub use reply::Reply;
pub use session::{Completed, Session};
pub use settings::{Setting, Settings};
pub use tools::{Tool, Toolbox};
pub use wend::{BrowserInfo, Wend};
pub use wend_browser::Event;
pub use wend_browser_use::history::{
    ActionRecord, History, HistoryItem, ModelOutput, ModelUsage, StepTimes, Thoughts, UsageSummary,
};
pub use wend_browser_use::{Action, ActionResult, Judgement, PageState, Replay, Replayed, ResultImage};
pub use wend_core::cell::Locale;
pub use wend_core::pointer::{Modifiers, Offset, Stroke};
pub use wend_core::policy::Category;
pub use wend_core::report::{Effect, Failure, Fate, Notice, StepReport, Write};
pub use wend_core::step::Step;
pub use wend_core::target::{Description, Nth, Ref, Target};
pub use wend_core::verb::{Button, Condition, ElementState, Verb};
pub use wend_core::verdict::RowStatus;
pub use wend_flow::batch::{
    Batch, BatchEvent, BatchOutcome, HiddenRows, PlanOutcome, QueueOptions, ReadOptions, RowNumbers, RowOptions,
    RowOutcome, RowResult, RowTag, StatusCounts, WorkerOptions,
};
pub use wend_flow::{BoxError, Ending, Flow, Outcome, Run};
pub use wend_session::{Answer, Cause, Error, ErrorKind, Progress, Question};

/// Lets wend start this program again to parse a file from outside, such as a PDF that a page serves, in a process
/// with limits on memory and time. Call it first in `main`: in such a process it does the parsing and never returns.
///
/// Without this call your program is never started again. wend then uses a `wend` command of its own version on
/// `PATH`, or else a thread, in which a hostile file can exhaust your program's memory.
pub fn isolate_parsers() {
    wend_os::isolate::serve::<wend_flow::batch::RowsParser>();
    wend_session::documents::serve_parsers();
}
