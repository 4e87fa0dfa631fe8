//! Sessions, and the one pipeline through which every step runs.
//!
//! A [`Session`] holds a browser context and its trajectory. A [`StepRunner`] borrows it for one call or one run, takes
//! steps, and tells its [`Observer`]s of each. This crate is an internal part of `wend-agent`.

pub mod address;
pub mod changes;
mod context;
pub mod documents;
pub mod error;
pub mod files;
pub mod folder;
pub mod locator;
pub mod logs;
pub mod long_texts;
mod observer;
pub mod output;
pub mod pipeline;
pub mod question;
mod runner;
mod runs;
mod session;
mod settings;
mod shared_browser;
mod step_result;
mod storage_file;
mod teardown;
pub mod trajectory;

/// Text helpers for `wend-cli`, which does not depend on `wend-core`.
pub mod text {
    pub use wend_core::secret::without_passwords;
    pub use wend_core::text::{count, inert, text_of};
    pub use wend_core::value::boolean;
}

pub use error::{Cause, Error, ErrorKind};
pub use observer::{AfterWrite, Observer, Progress, Reporter, StepEvent};
pub use question::{Answer, Question};
pub use runner::{RunOptions, StepRunner};
pub use session::Session;
pub use settings::{SessionSettings, TraceFormat};
pub use shared_browser::SharedBrowser;
pub use step_result::StepResult;
