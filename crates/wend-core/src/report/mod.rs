//! What came of one step. Replies, exit statuses and records are all rendered from this.

mod notice;

use std::fmt::{self, Display};
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

pub use self::notice::{Dialog, Notice};
use crate::render::short_url;

/// Counts the steps that have given a session input, from 1.
pub type InputNumber = u64;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct StepReport {
    /// The input that the step gave, if it gave any.
    pub input: Option<(InputNumber, InputKind)>,
    /// The step has read a value or a file from the page.
    pub has_read: bool,
    pub effect: Effect,
    /// The lines of the page that came, went or changed.
    pub changes: String,
    /// Each write whose fate has changed since the last report. Some may be an earlier step's.
    pub writes: Vec<Write>,
    /// The names of the work that was still going on when the step ended.
    pub pending: Vec<String>,
    pub notices: Vec<Notice>,
    pub proofs: Vec<Proof>,
    /// A mock has answered some request, so what the page shows proves nothing about the site.
    pub is_mocked: bool,
    pub failure: Option<Failure>,
}

impl StepReport {
    /// The writes that this step's own input caused.
    pub fn own_writes(&self) -> impl Iterator<Item = &Write> {
        self.writes.iter().filter(|write| self.input.is_some_and(|(number, _)| number == write.input))
    }

    /// Passes each text that a page or a site may have had a part in through `edit`.
    pub fn redact(&mut self, edit: impl Fn(&str) -> String) {
        let mut texts: Vec<_> = self.pending.iter_mut().chain([&mut self.changes]).collect();
        for Write { channel, fate, .. } in &mut self.writes {
            if let Channel::Request { url, .. } | Channel::Socket { url } = channel {
                texts.push(url);
            }
            if let Fate::Rejected(rejection) = fate {
                texts.extend(&mut rejection.says);
            }
        }
        for text in texts {
            *text = edit(text);
        }
        for notice in &mut self.notices {
            let fields = format!("{notice:?}");
            if edit(&fields) != fields || edit(&notice.to_string()) != notice.to_string() {
                *notice = Notice::Remark(edit(&notice.to_string()));
            }
        }
    }

    /// The report without the writes of earlier steps, for a caller who has had a reply to each of those.
    pub fn alone(&self) -> Self {
        Self { writes: self.own_writes().cloned().collect(), ..self.clone() }
    }
}

/// What a step's input is for. That decides which of the page's reactions are evidence.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum InputKind {
    /// The input loads a page, or changes tabs.
    #[default]
    Navigate,
    /// The input sets or sends a search box.
    Search,
    /// The input puts text into a field.
    Edit,
    /// The input ticks a box, or chooses an option or a file.
    Choose,
    /// The input follows a link, opens a tab or a list, or moves the focus.
    Browse,
    /// The input presses a button, or something that acts as one.
    Press,
    /// The input sends a form, or presses a control whose name speaks of a change.
    Submit,
}

impl InputKind {
    pub fn sets_field(self) -> bool {
        matches!(self, Self::Edit | Self::Choose)
    }
}

/// How much is known to have changed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Effect {
    /// The page did not change in any way, and sent nothing.
    Nothing,
    /// The page may have changed in a way that no snapshot shows, such as a style, a selection or a drawing.
    Unseen,
    #[default]
    Done,
}

/// Why something did not succeed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Failure {
    /// A setting, an argument or a file is wrong.
    Input,
    /// A cell that is bound for a date or a number field may mean two things.
    AmbiguousCell,
    /// No browser could be found.
    NoBrowser,
    /// A target is neither a ref, a description nor a CSS selector.
    BadTarget,
    /// The policy refused the action.
    Refused,
    /// Nothing on the page matches a target.
    NotFound,
    /// Several elements match a target.
    Ambiguous,
    /// The element is hidden, disabled, covered or gone.
    Blocked,
    /// The element takes a file, and was given something else.
    TakesFile,
    /// A page answered with this error status.
    HttpStatus(u16),
    /// What was expected did not come true.
    Unmet,
    /// The flow has reached a `fail` line.
    Stated,
    /// What was to be read has not all arrived.
    IncompleteRead,
    /// The site turned a write down.
    Rejected,
    /// A write got no clear answer, and may have taken effect.
    Unknown,
    /// The run was stopped, or the browser or the page was lost.
    CutOff,
    /// Any other cause, which the error's message names.
    Other,
}

/// Evidence from a flow's own lines about the writes before them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Proof {
    /// Something holds that was not true before these inputs.
    Fresh(RangeInclusive<InputNumber>),
    /// The flow declares that an accepted write is enough.
    Sent,
    /// The flow expected the rejection that has come.
    Rejection,
}

/// Something that was sent, and that may change the site's data.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Write {
    /// Ids grow in the order of sending.
    pub id: u64,
    pub input: InputNumber,
    pub channel: Channel,
    pub role: Role,
    /// The write holds text that was typed into the page.
    pub has_typed_text: bool,
    /// A hash that is equal for two copies of one request.
    pub identity: u64,
    /// A mock has answered the write, and its site never got it.
    pub is_mocked: bool,
    pub fate: Fate,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Channel {
    Request {
        method: String,
        url: String,
    },
    Socket {
        url: String,
    },
    /// A form that the browser or the page's script stopped before it left.
    Form,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Change,
    /// The write signs in or out. It must be accepted, but it stores nothing that needs confirming.
    Session,
    /// A socket message that tells the server of a field's value or of a click. Many servers answer none of these.
    Sync,
    /// The write may be telemetry, and counts as that if its input also made a real write.
    Aside,
}

#[derive(Debug, Clone, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Fate {
    Accepted,
    Rejected(Rejection),
    Unknown(Doubt),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rejection {
    pub ground: Ground,
    /// The site's own words.
    pub says: Vec<String>,
}

/// What shows that a write was rejected.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ground {
    Status(u16),
    SignIn,
    /// The answer's data says that it failed.
    Answer,
    /// The page shows a new error, or marks a field as invalid.
    Message,
}

/// Why the fate of a write is unknown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    NoAnswer,
    Lost,
    /// A gateway gave up with this status, which says nothing of the server behind it.
    Gateway(u16),
    /// The write was redirected, and the page there answered with this status.
    BrokenPage(u16),
}

impl Fate {
    pub fn rejected(ground: Ground, says: impl IntoIterator<Item = String>) -> Self {
        Self::Rejected(Rejection { ground, says: says.into_iter().collect() })
    }

    /// The fate's name in a record.
    pub fn name(&self) -> &'static str {
        self.into()
    }

    /// The site's own words about a rejection.
    pub fn says(&self) -> &[String] {
        if let Self::Rejected(rejection) = self { &rejection.says } else { &[] }
    }
}

impl Display for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Request { method, url } => write!(f, "{method} {}", short_url(url)),
            Self::Socket { url } => write!(f, "a message to {}", short_url(url)),
            Self::Form => f.write_str("the form"),
        }
    }
}

/// The write and its fate, as a sentence without the site's own words.
impl Display for Write {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{} ", if self.is_mocked { "the mocked " } else { "" }, self.channel)?;
        let doubt = match &self.fate {
            Fate::Accepted => return f.write_str("was accepted"),
            Fate::Rejected(_) if self.channel == Channel::Form => return f.write_str("was not submitted"),
            Fate::Rejected(Rejection { ground, .. }) => {
                return match ground {
                    Ground::Status(status) => write!(f, "was rejected with HTTP {status}"),
                    Ground::SignIn => f.write_str("was rejected: the site asks to sign in"),
                    Ground::Answer | Ground::Message => f.write_str("was rejected"),
                };
            }
            Fate::Unknown(Doubt::NoAnswer) => "was sent and has no answer".into(),
            Fate::Unknown(Doubt::Lost) => "was sent and its answer was lost".into(),
            Fate::Unknown(Doubt::Gateway(status)) => format!("got HTTP {status} from a gateway"),
            Fate::Unknown(Doubt::BrokenPage(status)) => format!("led to a page with HTTP {status}"),
        };
        write!(f, "{doubt}, so it may or may not have taken effect")
    }
}
