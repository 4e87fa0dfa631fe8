//! Errors as data. Each says what to do next, since its reader is often a model.

use std::fmt::{self, Display};
use std::path::PathBuf;

use wend_core::page::Label;
use wend_core::policy::Refusal;
use wend_core::render::short_url;
use wend_core::report::Dialog;
use wend_core::target::{Ref, Target};
use wend_core::text::Quoted;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("no browser was found. Tried:\n{}\nRun wend install, install Chromium or Chrome, or name one with WEND_CHROME", indented(.0))]
    NoBrowser(Vec<String>),
    #[error("there is no browser at {}. Correct WEND_CHROME or --executable-path, or unset it to search", .0.display())]
    NoSuchBrowser(PathBuf),
    #[error("the browser {} did not start: {reason}", path.display())]
    Launch { path: PathBuf, reason: String },
    #[error(
        "could not attach to the browser at {address}: {reason}. Check that it runs, and --cdp-url and --headers. Chrome 136 and later opens its --remote-debugging-port only with a --user-data-dir that is not its default"
    )]
    Attach { address: String, reason: String },
    #[error(transparent)]
    UserBrowser(#[from] crate::user_browser::UserBrowserError),
    #[error(transparent)]
    Cloud(#[from] CloudError),
    #[error("{0}")]
    Closed(Loss),
    #[error("the browser rejected {method}: {message}")]
    Protocol { method: &'static str, message: String },
    #[error("wend's page script failed: {0}")]
    Script(String),
    #[error("the script threw {}", Quoted(.0))]
    Thrown(String),
    #[error("the page is not responding. Wait for it, navigate elsewhere or close the tab")]
    Unresponsive,
    #[error("the page has crashed, and what was entered on it is lost. Navigate or close the tab")]
    Crashed,
    #[error("a {0} is open. Accept or dismiss it first")]
    Dialog(Dialog),
    #[error("frames of other origins are not read, as the operator has chosen")]
    FrameNotRead,
    #[error("no dialog is open")]
    NoDialog,
    /// The document went away during a call. Looking again finds its successor.
    #[error("the page kept being replaced while wend looked at it. Try again")]
    Replaced,
    #[error("could not load {}: {reason}", short_url(url))]
    Navigation { url: String, reason: String },
    #[error("could not load {}: no answer within {seconds} s", short_url(url))]
    Overdue { url: String, seconds: f64 },
    #[error("the page is still loading {what} after {seconds} s, so what it shows may not be whole. Raise --timeout")]
    StillLoading { what: String, seconds: f64 },
    #[error("what the page shows may not be whole, since {0}. Reload it and try again")]
    FailedLoad(String),
    #[error("{} is larger than {megabytes} MB, so it was not saved. Raise --max-download-mb", Quoted(name))]
    DownloadTooLarge { name: String, megabytes: u64 },
    #[error("the PDF {} is larger than {megabytes} MB, and is not read. Download it instead", short_url(url))]
    PdfTooLarge { url: String, megabytes: u64 },
    #[error("there is no page to go {0} to")]
    NoHistory(&'static str),
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The gate holds a request until a person has been asked. Settling goes on after that.
    #[error("a request is waiting for the operator's answer")]
    Held,
    #[error("{target} {obstacle}")]
    Blocked { target: Box<Label>, obstacle: Box<Obstacle> },
    #[error("{0} is not on this page. Take a new snapshot")]
    UnknownRef(Ref),
    #[error("{0} is in tab {1}. Switch to it first")]
    OtherTab(Ref, String),
    #[error("nothing matches {target}{hint}")]
    NotFound { target: Box<Target>, hint: String },
    #[error(
        "{target} matches {count} elements, so nothing was done. Add near \"TEXT\" or number N, or use a ref:\n{}",
        indented(candidates)
    )]
    Ambiguous { target: Box<Target>, count: usize, candidates: Vec<String> },
    #[error("{} is not a CSS selector. A name goes in quotes, as in button \"Save\"", Quoted(.0))]
    BadSelector(String),
    #[error("{0}")]
    BadArgument(String),
    #[error("{0}")]
    Io(String),
}

fn indented(lines: &[String]) -> String {
    lines.iter().map(|line| format!("  {line}")).collect::<Vec<_>>().join("\n")
}

/// Why a browser cannot be used.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Loss {
    #[default]
    Exited,
    Frozen,
    Network,
    /// The socket of an attached browser has dropped, and may be restored.
    Dropped,
    Unreachable,
}

impl Loss {
    /// What has happened, as the start of a sentence.
    pub fn what(self) -> &'static str {
        match self {
            Self::Exited => "the browser has exited",
            Self::Frozen => "the browser has stopped answering",
            Self::Network => "the browser's network process has failed",
            Self::Dropped => "the connection to the browser has dropped",
            Self::Unreachable => "the browser cannot be reached any more",
        }
    }
}

impl Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dropped => write!(f, "{}, and its answer is lost. wend reconnects: take a snapshot", self.what()),
            _ => write!(f, "{}, and this session's pages and cookies are lost. Navigate to start anew", self.what()),
        }
    }
}

/// What keeps an action from an element.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Obstacle {
    #[error("is no longer on the page. Take a new snapshot")]
    Gone,
    /// The node is there, but now stands for this.
    #[error("has become {}. Use that ref if it is what you mean", .0.in_context())]
    Changed(Label),
    #[error("is not visible. Open whatever holds it first")]
    Hidden,
    #[error("is disabled. Complete whatever it waits for first")]
    Disabled,
    #[error("is read-only. If it has a picker, click it and choose there")]
    ReadOnly,
    #[error("is covered by {0}. Dismiss that first")]
    Covered(Label),
    /// The focus went to this instead.
    #[error("did not keep the focus, which went to {0}. Nothing was typed")]
    Unfocused(Label),
    /// Input was stopped as it was about to land on this instead.
    #[error("moved, and the input was stopped before it reached {0}. Try again")]
    Missed(Label),
    /// Input was sent, and no document saw it arrive.
    #[error("was not seen to receive the input. Take a snapshot before you try again")]
    Unreached,
    #[error("cannot be read. {0}")]
    Unreadable(String),
}

impl Error {
    pub(crate) fn blocked(target: &Label, obstacle: Obstacle) -> Self {
        Self::Blocked { target: Box::new(target.clone()), obstacle: Box::new(obstacle) }
    }

    /// The element, or its whole document, has gone.
    pub fn is_gone(&self) -> bool {
        match self {
            Self::Blocked { obstacle, .. } => matches!(**obstacle, Obstacle::Gone | Obstacle::Changed(_)),
            error => matches!(error, Self::Replaced),
        }
    }

    /// Waiting may clear the error.
    pub fn may_pass(&self) -> bool {
        match self {
            Self::Blocked { obstacle, .. } => {
                !matches!(**obstacle, Obstacle::Unreadable(_) | Obstacle::Unfocused(_) | Obstacle::Unreached)
            }
            error => matches!(error, Self::Replaced | Self::NotFound { .. }),
        }
    }
}

#[derive(Debug, Clone, thiserror::Error)]
pub enum CloudError {
    #[error("Browser Use Cloud needs a key. Set BROWSER_USE_API_KEY, or pass --cloud-api-key")]
    NoKey,
    #[error("Browser Use Cloud did not accept the key (HTTP {0}). Check BROWSER_USE_API_KEY and the account's plan")]
    Unauthorized(u16),
    #[error("there is no cloud browser to stop. Name one by its id")]
    NoSession,
    #[error("the cloud browser {} was not found. It may have stopped already", Quoted(.0))]
    NotFound(String),
    #[error("Browser Use Cloud did not {0} the browser within {1} s. Check its dashboard")]
    Timeout(&'static str, u64),
    #[error("Browser Use Cloud could not {0} the browser: {1}")]
    Failed(&'static str, String),
}
