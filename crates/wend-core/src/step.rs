//! The one unit of work. Flows, tool calls and model output all become [`Step`]s.

use std::fmt::{self, Display};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::keys::Chord;
use crate::policy::SitePattern;
use crate::target::Target;
use crate::text::Quoted;

#[derive(Debug, Clone, PartialEq)]
pub struct Step {
    pub action: Action,
    /// What must be true afterwards.
    pub expect: Vec<Condition>,
    /// Declares a change that the step's requests do not show.
    pub write: bool,
    /// How long to wait for the target or the expectation, in place of the session's default.
    pub timeout: Option<Duration>,
}

impl From<Action> for Step {
    fn from(action: Action) -> Self {
        Self { action, expect: Vec::new(), write: false, timeout: None }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Button {
    #[default]
    Left,
    Right,
    Middle,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Action {
    Open {
        url: String,
        new_tab: bool,
    },
    Back,
    Forward,
    Reload,
    Click {
        target: Target,
        button: Button,
        count: u8,
    },
    Hover(Target),
    Check {
        target: Target,
        checked: bool,
    },
    ScrollTo(Target),
    Scroll {
        pages: f64,
        target: Option<Target>,
    },
    Fill {
        target: Target,
        value: String,
        append: bool,
    },
    Select {
        target: Target,
        values: Vec<String>,
    },
    Press(String),
    /// Key presses that spell a text, sent to whatever has the focus.
    Type(String),
    Drag {
        from: Target,
        to: Target,
    },
    Upload {
        target: Target,
        paths: Vec<String>,
    },
    Download(Target),
    Screenshot(String),
    Dialog {
        accept: bool,
        text: Option<String>,
    },
    /// By id or by title.
    SwitchTab(String),
    CloseTab(Option<String>),
    Expect(Condition),
    Read(Target),
    /// As Markdown: the main content, or one element.
    ReadPage(Option<Target>),
    /// As Markdown, with the menus, headers and footers around the main content.
    ReadWhole,
    Options(Target),
    Collect {
        table: Option<String>,
        following: Option<Target>,
        /// Only the rows of the page at hand are wanted, though the table may have more.
        one_page: bool,
    },
    Evaluate(String),
    Http(Box<HttpCall>),
}

/// A request that wend makes itself, with no cookies.
#[derive(Debug, Clone, PartialEq)]
pub struct HttpCall {
    /// In capitals.
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: String,
    pub timeout: Duration,
    /// If there are any, every hop must match one.
    pub domains: Vec<SitePattern>,
    /// No hop may go there.
    pub barred: Option<crate::policy::Site>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Condition {
    Text(String),
    NoText(String),
    Url(String),
    Selector(String),
    /// The site has accepted a write, which is enough although the page shows nothing.
    Sent,
    /// The site has turned the latest input down, with this text if one is given.
    Rejection(Option<String>),
}

/// What a piece of text in an action is for, which decides how a variable is put into it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    Text,
    Url,
    Selector,
}

impl Action {
    pub fn click(target: Target) -> Self {
        Self::Click { target, button: Button::Left, count: 1 }
    }

    pub fn fill(target: Target, value: impl Into<String>) -> Self {
        Self::Fill { target, value: value.into(), append: false }
    }

    /// A press if `keys` names a key or chord; otherwise the text, typed.
    pub fn keys(keys: String) -> Self {
        if keys.parse::<Chord>().is_ok() { Self::Press(keys) } else { Self::Type(keys) }
    }

    /// The text that it puts into a field.
    pub fn typed_text(&self) -> Option<&str> {
        match self {
            Self::Fill { value: text, .. } | Self::Type(text) | Self::Dialog { text: Some(text), .. } => Some(text),
            _ => None,
        }
    }

    pub fn targets_mut(&mut self) -> Vec<&mut Target> {
        match self {
            Self::Click { target, .. }
            | Self::Hover(target)
            | Self::Check { target, .. }
            | Self::ScrollTo(target)
            | Self::Fill { target, .. }
            | Self::Select { target, .. }
            | Self::Upload { target, .. }
            | Self::Download(target)
            | Self::Options(target)
            | Self::Read(target) => vec![target],
            Self::Scroll { target, .. } | Self::ReadPage(target) | Self::Collect { following: target, .. } => {
                target.iter_mut().collect()
            }
            Self::Drag { from, to } => vec![from, to],
            _ => Vec::new(),
        }
    }

    /// Calls `edit` on every text that a user wrote in this action, those in its targets included.
    pub fn edit_texts(&mut self, edit: &mut impl FnMut(Slot, &mut String)) {
        for target in self.targets_mut() {
            match target {
                Target::Described(description) => {
                    edit(Slot::Text, &mut description.name);
                    description.near.iter_mut().for_each(|near| edit(Slot::Text, near));
                }
                Target::Css(selector) => edit(Slot::Selector, selector),
                Target::Ref(_) | Target::Point { .. } => {}
            }
        }
        match self {
            Self::Open { url, .. } => edit(Slot::Url, url),
            Self::Expect(Condition::Selector(selector)) => edit(Slot::Selector, selector),
            Self::Fill { value: text, .. }
            | Self::Press(text)
            | Self::Type(text)
            | Self::Screenshot(text)
            | Self::SwitchTab(text)
            | Self::Dialog { text: Some(text), .. }
            | Self::Collect { table: Some(text), .. }
            | Self::Expect(Condition::Rejection(Some(text)))
            | Self::Expect(Condition::Text(text) | Condition::NoText(text) | Condition::Url(text)) => {
                edit(Slot::Text, text);
            }
            Self::Select { values: texts, .. } | Self::Upload { paths: texts, .. } => {
                texts.iter_mut().for_each(|text| edit(Slot::Text, text));
            }
            _ => {}
        }
    }
}

/// Prints the flow form of the action, less any `as NAME`. Actions that flows lack read in the same style.
impl Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |texts: &[String]| texts.iter().map(|text| Quoted(text).to_string()).collect::<Vec<_>>().join(", ");
        // Paths are written without escapes, so that those from Windows can be pasted.
        let paths = |paths: &[String]| list(paths).replace("\\\\", "\\");
        match self {
            Self::Open { url, .. } => write!(f, "open {}", Word(url)),
            Self::Back => f.write_str("back"),
            Self::Forward => f.write_str("forward"),
            Self::Reload => f.write_str("reload"),
            Self::Click { target, button: Button::Right, .. } => write!(f, "right-click {target}"),
            Self::Click { target, button: Button::Middle, .. } => write!(f, "middle-click {target}"),
            Self::Click { target, count: 2, .. } => write!(f, "double-click {target}"),
            Self::Click { target, .. } => write!(f, "click {target}"),
            Self::Hover(target) => write!(f, "hover {target}"),
            Self::Check { target, checked: true } => write!(f, "check {target}"),
            Self::Check { target, checked: false } => write!(f, "uncheck {target}"),
            Self::ScrollTo(target) => write!(f, "scroll to {target}"),
            Self::Scroll { pages, target } => {
                write!(f, "scroll {} {}", if *pages < 0.0 { "up" } else { "down" }, pages.abs())?;
                target.iter().try_for_each(|target| write!(f, " in {target}"))
            }
            Self::Fill { target, value, .. } => write!(f, "fill {target} with {}", Quoted(value)),
            Self::Select { target, values } => write!(f, "select {} in {target}", list(values)),
            Self::Press(key) => write!(f, "press {}", Word(key)),
            Self::Type(text) => write!(f, "type {}", Quoted(text)),
            Self::Drag { from, to } => write!(f, "drag {from} to {to}"),
            Self::Upload { target, paths: files } => write!(f, "upload {} to {target}", paths(files)),
            Self::Download(target) => write!(f, "download {target}"),
            Self::Screenshot(path) => write!(f, "screenshot {}", paths(std::slice::from_ref(path))),
            Self::Dialog { accept: false, .. } => f.write_str("dismiss dialog"),
            Self::Dialog { text: None, .. } => f.write_str("accept dialog"),
            Self::Dialog { text: Some(text), .. } => write!(f, "accept dialog {}", Quoted(text)),
            Self::SwitchTab(tab) => write!(f, "switch to tab {}", Quoted(tab)),
            Self::CloseTab(None) => f.write_str("close tab"),
            Self::CloseTab(Some(tab)) => write!(f, "close tab {}", Quoted(tab)),
            Self::Expect(condition) => write!(f, "expect {condition}"),
            Self::Read(target) | Self::ReadPage(Some(target)) => write!(f, "read {target}"),
            Self::ReadPage(None) => f.write_str("read page"),
            Self::ReadWhole => f.write_str("read the whole page"),
            Self::Options(target) => write!(f, "list the options of {target}"),
            Self::Collect { table, following, one_page } => {
                f.write_str("collect table")?;
                table.iter().try_for_each(|name| write!(f, " {}", Quoted(name)))?;
                f.write_str(if *one_page { " on this page" } else { "" })?;
                following.iter().try_for_each(|target| write!(f, " following {target}"))
            }
            Self::Evaluate(script) => write!(f, "evaluate {}", Quoted(script)),
            Self::Http(call) => write!(f, "http {} {}", call.method, Word(&call.url)),
        }
    }
}

impl Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => write!(f, "{}", Quoted(text)),
            Self::NoText(text) => write!(f, "no {}", Quoted(text)),
            Self::Url(pattern) => write!(f, "url {}", Quoted(pattern)),
            Self::Selector(selector) => write!(f, "css {}", Quoted(selector)),
            Self::Sent => f.write_str("sent"),
            Self::Rejection(None) => f.write_str("rejection"),
            Self::Rejection(Some(text)) => write!(f, "rejection {}", Quoted(text)),
        }
    }
}

/// Text that needs no quotes if it is one plain word.
struct Word<'a>(&'a str);

impl Display for Word<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let first_is_plain = self.0.starts_with(|c: char| c.is_alphanumeric() || "{./".contains(c));
        let plain = first_is_plain && !self.0.contains(|c: char| c.is_whitespace() || c.is_control() || c == '<');
        if plain { f.write_str(self.0) } else { Quoted(self.0).fmt(f) }
    }
}
