//! What a step waits for, or expects afterwards.

use std::fmt::{self, Display};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use crate::target::{Description, Target};
use crate::text::Quoted;

/// What a step waits for, or expects afterwards.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Condition {
    Text(String),
    NoText(String),
    Url(String),
    Selector(String),
    /// Nothing that matches the selector is shown.
    NoSelector(String),
    /// The site has accepted a write, which is enough although the page shows nothing.
    Sent,
    /// The site has turned the latest input down, with this text if one is given.
    Rejection(Option<String>),
    /// The page shows one or more of these. Where `near` names a row or a card, only what is inside that counts.
    Exists(Target),
    Absent(Target),
    /// One element fits the target, and is in this state.
    Is(Target, ElementState),
    /// One element fits the target, and is not in this state.
    IsNot(Target, ElementState),
    AnyOf(Vec<Condition>),
}

/// What can be expected of an element.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum ElementState {
    /// What `read` would give.
    Value(String),
    Checked,
    Disabled,
}

impl Condition {
    /// The conditions of which one must hold.
    pub fn alternatives(&self) -> Vec<&Self> {
        match self {
            Self::AnyOf(all) => all.iter().flat_map(Self::alternatives).collect(),
            one => vec![one],
        }
    }

    pub fn alternatives_mut(&mut self) -> Vec<&mut Self> {
        match self {
            Self::AnyOf(all) => all.iter_mut().flat_map(Self::alternatives_mut).collect(),
            one => vec![one],
        }
    }

    pub fn target_mut(&mut self) -> Option<&mut Target> {
        match self {
            Self::Exists(target) | Self::Absent(target) | Self::Is(target, _) | Self::IsNot(target, _) => Some(target),
            _ => None,
        }
    }

    /// The page's text and address do not tell whether this held before a write, so it must be tried at that time.
    pub fn needs_baseline(&self) -> bool {
        matches!(self, Self::Selector(_) | Self::Exists(_) | Self::Absent(_) | Self::Is(..) | Self::IsNot(..))
    }
}

impl JsonSchema for Condition {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Condition".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "format": "condition" })
    }
}

impl Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A name alone would be read back as a text.
        let exists = |target: &Target| match target {
            Target::Described(Description { role: None, near: None, number: None, .. }) => format!("{target} exists"),
            _ => target.to_string(),
        };
        match self {
            Self::Text(text) => write!(f, "{}", Quoted(text)),
            Self::NoText(text) => write!(f, "no {}", Quoted(text)),
            Self::Url(pattern) => write!(f, "url {}", Quoted(pattern)),
            Self::Selector(selector) => write!(f, "css {}", Quoted(selector)),
            Self::NoSelector(selector) => write!(f, "no css {}", Quoted(selector)),
            Self::Sent => f.write_str("sent"),
            Self::Rejection(None) => f.write_str("rejection"),
            Self::Rejection(Some(text)) => write!(f, "rejection {}", Quoted(text)),
            Self::Exists(target) => f.write_str(&exists(target)),
            Self::Absent(target) => write!(f, "no {}", exists(target)),
            Self::Is(target, state) => write!(f, "{target} is {state}"),
            Self::IsNot(target, state) => write!(f, "{target} is not {state}"),
            Self::AnyOf(all) => f.write_str(&all.iter().map(ToString::to_string).collect::<Vec<_>>().join(" or ")),
        }
    }
}

impl Display for ElementState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(value) if value.is_empty() => f.write_str("empty"),
            Self::Value(value) => Quoted(value).fmt(f),
            Self::Checked => f.write_str("checked"),
            Self::Disabled => f.write_str("disabled"),
        }
    }
}
