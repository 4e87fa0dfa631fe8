//! The ways to name an element.

use std::fmt::{self, Display};
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use crate::text::Quoted;

/// One element under one name in one document, written `@e12`. Never reused within a session.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Ref(pub u32);

impl Display for Ref {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@e{}", self.0)
    }
}

impl FromStr for Ref {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let digits = text.strip_prefix('@').unwrap_or(text).strip_prefix('e').ok_or(())?;
        digits.parse().map(Ref).map_err(drop)
    }
}

/// An element as a person would describe it: `button "Save" near "Acme" number 2`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Description {
    pub role: Option<String>,
    /// Empty beside a role, where any name will do: `checkbox near "United"`.
    pub name: String,
    pub near: Option<String>,
    /// `near` was written as `in`: the element must be inside the dialog, row or section that the text names.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_inside: bool,
    /// The name of the loop whose record the element is in. With neither a role nor a name, it is that record.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub record: Option<String>,
    /// Which of several equal matches.
    pub number: Option<Nth>,
    pub whole: Whole,
}

/// A place among several matches, in reading order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Nth {
    /// From 1.
    At(usize),
    Last,
}

impl Nth {
    pub fn of<T>(self, matches: &[T]) -> Option<&T> {
        match self {
            Self::At(number) => matches.get(number.checked_sub(1)?),
            Self::Last => matches.last(),
        }
    }
}

impl Display for Nth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::At(number) => number.fmt(f),
            Self::Last => f.write_str("last"),
        }
    }
}

impl FromStr for Nth {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        match text.parse() {
            Ok(number @ 1..) => Ok(Self::At(number)),
            _ => text.eq_ignore_ascii_case("last").then_some(Self::Last).ok_or(()),
        }
    }
}

/// The texts that a variable was put into. They name a record, so a longer text that holds them is another record.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Whole {
    pub name: bool,
    pub near: bool,
}

impl Description {
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Whether the description is of a loop's record itself.
    pub fn is_record(&self) -> bool {
        self.record.is_some() && self.role.is_none() && self.name.is_empty()
    }

    /// The role, if the description has no name.
    pub fn bare_role(&self) -> Option<&str> {
        self.role.as_deref().filter(|_| self.name.is_empty())
    }
}

impl Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.role {
            None if self.is_record() => return f.write_str(self.record.as_deref().unwrap_or_default()),
            Some(role) if self.name.is_empty() => f.write_str(role)?,
            Some(role) => write!(f, "{role} {}", Quoted(&self.name))?,
            None => Quoted(&self.name).fmt(f)?,
        }
        if let Some(near) = &self.near {
            write!(f, " {} {}", if self.is_inside { "in" } else { "near" }, Quoted(near))?;
        }
        if let Some(record) = &self.record {
            write!(f, " in {record}")?;
        }
        self.number.map_or(Ok(()), |number| write!(f, " number {number}"))
    }
}

/// An element of the page. A target parses from the text that a tool call would give, such as `button "Save"`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Target {
    Ref(Ref),
    Described(Description),
    Css(String),
    /// A selector that looks only in the record that a loop is at.
    CssIn {
        selector: String,
        record: String,
    },
    /// CSS pixels from the top left of the viewport.
    Point {
        x: f64,
        y: f64,
    },
}

impl Target {
    /// The name of the loop whose record the target is looked for in.
    pub fn record(&self) -> Option<&str> {
        match self {
            Self::Described(description) => description.record.as_deref(),
            Self::CssIn { record, .. } => Some(record),
            _ => None,
        }
    }

    /// Has the target look in this record, unless it names another.
    pub fn confine(&mut self, record: &str) {
        match self {
            Self::Described(description) if description.record.is_none() => description.record = Some(record.into()),
            Self::Css(selector) => *self = Self::CssIn { selector: std::mem::take(selector), record: record.into() },
            _ => {}
        }
    }

    /// The one element with this name, label or text.
    pub fn named(name: impl Into<String>) -> Self {
        Self::Described(Description::named(name))
    }

    /// The one element with this role, such as `button`, and this name.
    pub fn role(role: &str, name: impl Into<String>) -> Self {
        Self::Described(Description { role: Some(role.into()), ..Description::named(name) })
    }
}

impl JsonSchema for Target {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Target".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "format": "target" })
    }
}

impl Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ref(reference) => reference.fmt(f),
            Self::Described(description) => description.fmt(f),
            Self::Css(selector) => write!(f, "css {}", Quoted(selector)),
            Self::CssIn { selector, record } => write!(f, "css {} in {record}", Quoted(selector)),
            Self::Point { x, y } => write!(f, "the point ({x}, {y})"),
        }
    }
}

/// The words that may stand before a name. `field` is any control that takes a value.
pub const ROLES: &[&str] = &[
    "button",
    "link",
    "field",
    "textbox",
    "searchbox",
    "combobox",
    "listbox",
    "checkbox",
    "radio",
    "switch",
    "slider",
    "spinbutton",
    "date",
    "time",
    "color",
    "file",
    "option",
    "tab",
    "menuitem",
    "menuitemcheckbox",
    "menuitemradio",
    "treeitem",
    "clickable",
    "draggable",
    "dropzone",
    "scrollable",
    "canvas",
    "video",
    "audio",
    "heading",
    "text",
    "image",
    "row",
    "table",
    "dialog",
    "form",
    "group",
    "region",
];

const TYPED_ROLES: &[&str] = &["textbox", "searchbox", "spinbutton", "date", "time", "color", "slider"];

pub fn is_choice(role: &str) -> bool {
    matches!(role, "combobox" | "listbox")
}

pub fn is_toggle(role: &str) -> bool {
    matches!(role, "checkbox" | "radio" | "switch" | "menuitemcheckbox" | "menuitemradio")
}

pub fn is_field(role: &str) -> bool {
    TYPED_ROLES.contains(&role) || is_choice(role) || is_toggle(role) || role == "file"
}

/// Whether an element whose role is `actual` answers to the role word `wanted`.
pub fn answers_to(actual: &str, wanted: &str) -> bool {
    actual == wanted
        || match wanted {
            "field" => is_field(actual),
            "textbox" => matches!(actual, "searchbox" | "spinbutton" | "date" | "time"),
            "checkbox" => matches!(actual, "switch" | "menuitemcheckbox"),
            "menuitem" => actual.starts_with("menuitem"),
            "text" => actual == "heading",
            _ => false,
        }
}
