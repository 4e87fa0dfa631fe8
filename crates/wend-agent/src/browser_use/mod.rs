//! The five tools of browser-use-rs, and the schemas of its formats. Its commands are calls of these tools too.

mod call;
mod guest;

use std::path::Path;

pub use wend_browser_use::schema::{Contract, check, is_tool, tools};

pub(crate) use self::call::answer;
use serde_json::Value;

use self::guest::Task;
use wend_browser_use::Action;
use wend_browser_use::Replay;
use wend_session::error::{Error, Result};
use wend_session::folder::read_text_within;

/// The commit of browser-use whose behaviour wend is compatible with.
pub const VERSION_TARGET: &str = "157779338afdcc03023010ec3c24ad63d820453c";
const MAX_FILE_BYTES: usize = 200 << 20;

/// A call of `browser_use_state`, `_actions`, `_replay` or `_agent`, whose arguments have been read and found valid.
pub struct Request {
    url: Option<String>,
    screenshot: bool,
    work: Work,
}

enum Work {
    State,
    Actions(Vec<Action>),
    Replay(Replay),
    Agent(Box<Task>),
}

impl Request {
    /// `session_id` is left to whoever keeps the sessions.
    pub fn new(tool: &str, arguments: &Value) -> Result<Self> {
        check(tool, arguments)?;
        let work = match tool {
            "browser_use_state" => Work::State,
            "browser_use_actions" => {
                let read = |(at, json)| Action::new(json).map_err(|why| Error::input(format!("action {at}: {why}")));
                let listed = arguments["actions"].as_array().into_iter().flatten();
                Work::Actions((1..).zip(listed).map(read).collect::<Result<_>>()?)
            }
            "browser_use_replay" => Work::Replay(Replay::new(&arguments["history"])?),
            "browser_use_agent" => Work::Agent(Box::new(Task::read(arguments)?)),
            _ => return Err(Error::input(format!("{tool} does not act on a page"))),
        };
        let url = arguments["url"].as_str().filter(|url| !url.trim().is_empty()).map(Into::into);
        Ok(Self { url, screenshot: arguments["screenshot"] != false, work })
    }

    /// The page that it opens first.
    pub fn url(&self) -> Option<&str> {
        self.url.as_deref()
    }
}

/// Reads a file of actions or a history. An error names the line and column.
pub fn read_json(path: impl AsRef<Path>) -> Result<Value> {
    let path = path.as_ref();
    serde_json::from_str(&read_text_within(path, MAX_FILE_BYTES)?)
        .map_err(|error| Error::input(format!("{} is not JSON: {error}", path.display())))
}
