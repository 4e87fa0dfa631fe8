//! Checking a call's arguments against its tool's declaration.

use serde_json::{Map, Value};
use wend_core::flow::parse_target;
use wend_core::target::Target;
use wend_core::text::{Quoted, clip};
use wend_core::value::boolean;
use wend_session::error::{Error, Result};

use super::table::{Kind, Tool};

/// Arguments that are all declared, of the declared kinds, and complete.
pub struct Arguments(Map<String, Value>);

/// Models write numbers as text and text as numbers. Either is taken where its meaning is plain.
fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

fn convert(kind: Kind, value: &Value) -> Option<Value> {
    Some(match (kind, value) {
        (Kind::Text, _) => scalar(value)?.into(),
        (Kind::Texts, Value::Array(values)) => values.iter().map(scalar).collect::<Option<Vec<_>>>()?.into(),
        (Kind::Texts, _) => vec![scalar(value)?].into(),
        (Kind::Switch, _) => boolean(&scalar(value)?)?.into(),
        (Kind::Number, _) => scalar(value)?.parse::<f64>().ok().filter(|number| number.is_finite())?.into(),
        (Kind::Count(least, most), _) => {
            scalar(value)?.trim_end_matches(".0").parse::<u64>().ok().filter(|n| (least..=most).contains(n))?.into()
        }
        (Kind::OneOf(words), _) => {
            Some(scalar(value)?.to_lowercase()).filter(|word| words.contains(&word.as_str()))?.into()
        }
        (Kind::Pairs, _) => value
            .as_object()?
            .iter()
            .map(|(name, value)| Some((name.clone(), scalar(value)?)))
            .collect::<Option<Value>>()?,
    })
}

fn expectation(kind: Kind) -> String {
    match kind {
        Kind::Text => "text".into(),
        Kind::Texts => "a list of texts".into(),
        Kind::Switch => "true or false".into(),
        Kind::Number => "a number".into(),
        Kind::Count(least, most) => format!("a whole number from {least} to {most}"),
        Kind::OneOf(words) => format!("one of {}", words.join(", ")),
        Kind::Pairs => "an object of names and their values".into(),
    }
}

impl Arguments {
    pub fn check(tool: &Tool, given: Map<String, Value>) -> Result<Self> {
        let mut checked = Map::new();
        for (name, value) in given.into_iter().filter(|(_, value)| !value.is_null()) {
            let parameter = tool.all_parameters().find(|parameter| parameter.name == name).ok_or_else(|| {
                let names: Vec<_> = tool.all_parameters().map(|parameter| parameter.name).collect();
                Error::input(format!(
                    "{} has no argument {}. It takes: {}",
                    tool.name,
                    Quoted(&clip(&name, 40)),
                    names.join(", ")
                ))
            })?;
            // Some models fill in every optional argument, with nothing.
            if value != "" || parameter.required || (name == "text" && tool.name == "browser_dialog") {
                let value = convert(parameter.kind, &value)
                    .ok_or_else(|| Error::input(format!("{name} must be {}", expectation(parameter.kind))))?;
                checked.insert(name, value);
            }
        }
        match tool.parameters.iter().find(|parameter| parameter.required && !checked.contains_key(parameter.name)) {
            Some(missing) => {
                Err(Error::input(format!("{} needs {}: {}", tool.name, missing.name, expectation(missing.kind))))
            }
            None => Ok(Self(checked)),
        }
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_str()
    }

    /// For a required argument.
    pub fn string(&self, name: &str) -> String {
        self.text(name).unwrap_or_default().to_owned()
    }

    pub fn texts(&self, name: &str) -> Vec<String> {
        self.0.get(name).and_then(Value::as_array).into_iter().flatten().filter_map(scalar).collect()
    }

    pub fn pairs(&self, name: &str) -> impl Iterator<Item = (&str, &str)> {
        self.0
            .get(name)
            .and_then(Value::as_object)
            .into_iter()
            .flatten()
            .filter_map(|(name, value)| Some((name.as_str(), value.as_str()?)))
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|value| value == true)
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.0.get(name)?.as_f64()
    }

    pub fn count(&self, name: &str) -> Option<u64> {
        self.0.get(name)?.as_u64()
    }

    /// For a required argument.
    pub fn target(&self, name: &str) -> Result<Target> {
        parse_target(&self.string(name))
            .map_err(|fault| Error::input(format!("{name}: {}. {}", fault.message, fault.advice)))
    }

    pub fn scope(&self) -> Result<Option<Target>> {
        self.text("target").map(|_| self.target("target")).transpose()
    }
}
