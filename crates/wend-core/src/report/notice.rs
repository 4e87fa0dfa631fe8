//! Things that happened in the browser and that the page's content does not show.

use std::fmt::{self, Display};
use std::path::PathBuf;

use super::Write;
use crate::policy::Refusal;
use crate::render::short_url;
use crate::text::{Quoted, clip};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Dialog {
    /// `alert`, `confirm`, `prompt` or `beforeunload`.
    pub kind: String,
    pub message: String,
}

impl Display for Dialog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind.as_str() {
            "beforeunload" => f.write_str("dialog that asks whether to leave the page"),
            kind => write!(f, "{kind} dialog {}", Quoted(&clip(&self.message, 1000))),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Notice {
    TabOpened {
        id: String,
        current: bool,
    },
    TabClosed {
        id: String,
    },
    Downloaded(PathBuf),
    DownloadFailed {
        name: String,
    },
    /// A request that can change something on the server.
    Sent {
        method: String,
        url: String,
        status: u16,
        /// The start of the answer's body, if the status is an error.
        answer: String,
    },
    Failed {
        method: String,
        url: String,
        reason: String,
        answer: String,
    },
    /// A mock has answered a request, which never reached its site.
    Mocked {
        method: String,
        url: String,
        answer: String,
    },
    Refused(Refusal),
    /// Something was refused that the action does not depend on: an image, a frame, a beacon.
    Blocked(Refusal),
    /// Work that was still going on when wend stopped waiting.
    Pending(String),
    /// Input has caused a message over the WebSocket at this address.
    SentOverSocket {
        url: String,
        is_answered: bool,
    },
    /// The fate of a write has become known after the reply to its step.
    Late(Box<Write>),
    /// A scroll found its pane at the top or at the bottom already.
    NotScrolled {
        is_up: bool,
    },
    /// Text that showed and went again before the page had settled.
    Flashed(String),
    /// An exception that the page's own script did not catch, while it was answering input.
    Uncaught(String),
    FileChooser,
    /// A remark of wend's own.
    Remark(String),
}

impl Notice {
    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::Refused(_) | Self::Blocked(_))
    }

    /// Whether the notice suggests that the step did not do what its author meant.
    pub fn is_warning(&self) -> bool {
        use Notice::*;
        matches!(
            self,
            Sent { status: 400.., .. }
                | Failed { .. }
                | Mocked { .. }
                | Refused(_)
                | Blocked(_)
                | Pending(_)
                | Late(_)
                | DownloadFailed { .. }
        )
    }
}

fn quotation(answer: &str) -> String {
    if answer.is_empty() { String::new() } else { format!(": {}", Quoted(answer)) }
}

impl Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TabOpened { id, current: true } => write!(f, "New tab {id} is now current"),
            Self::TabOpened { id, current: false } => write!(f, "New tab {id} opened in the background"),
            Self::TabClosed { id } => write!(f, "Tab {id} closed"),
            Self::Downloaded(path) => write!(f, "Downloaded {}", Quoted(&path.to_string_lossy())),
            Self::DownloadFailed { name } => write!(f, "The download of {} failed", Quoted(name)),
            Self::Sent { method, url, status, answer } => {
                write!(f, "Sent {method} {} {status}{}", short_url(url), quotation(answer))
            }
            Self::Failed { method, url, reason, answer } => {
                write!(f, "Failed {method} {} {reason}{}", short_url(url), quotation(answer))
            }
            Self::Mocked { method, url, answer } => {
                write!(f, "Mocked {method} {} {answer}. The site did not get it", short_url(url))
            }
            Self::Refused(refusal) => refusal.fmt(f),
            Self::Blocked(refusal) => write!(f, "A request was {refusal}"),
            Self::Pending(what) => write!(f, "Still pending: {what}"),
            Self::SentOverSocket { url, is_answered } => {
                let unanswered = if *is_answered { "" } else { ", with no answer so far" };
                write!(f, "Sent a message to {}{unanswered}", short_url(url))
            }
            Self::Late(write) => {
                write!(f, "After an earlier step, {write}")?;
                write.fate.says().first().map_or(Ok(()), |text| write!(f, ". The site says: {}", Quoted(text)))
            }
            Self::NotScrolled { is_up } => {
                write!(f, "Not scrolled: already at the {}", if *is_up { "top" } else { "bottom" })
            }
            Self::Flashed(text) => write!(f, "Shown briefly: {}", Quoted(text)),
            Self::Uncaught(message) => write!(f, "The page's script failed: {}", Quoted(&clip(message, 200))),
            Self::FileChooser => f.write_str("That opens a file chooser. Upload to the same target to choose a file"),
            Self::Remark(remark) => f.write_str(remark),
        }
    }
}
