//! The parameters of a verb, as its JSON Schema describes them, and reading the values that callers give for them.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::value::boolean;

#[derive(Debug, Clone)]
pub struct Parameter {
    pub name: String,
    pub kind: Kind,
    pub is_required: bool,
    pub notes: Notes,
}

/// What a field says of itself with `#[schemars(extend(...))]`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Notes {
    pub syntax: Syntax,
    /// The field's doc comment, which is the help of its option.
    pub description: String,
    pub not_in_tool: bool,
    /// A tool may leave this target out, and then its `at` is a point of the viewport.
    pub or_point: bool,
    /// A model's action has none of the parameters that could stand in for this one.
    pub required_in_action: bool,
    pub not_in_action: bool,
    /// The parameter's name in a model's action, if it has another there.
    pub action_name: Option<String>,
    /// A model may give the parameter, but is not told of it.
    pub unlisted: bool,
    /// An empty text is a value, although the parameter is optional.
    pub may_be_empty: bool,
}

/// How a flow writes a text or a number.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Syntax {
    #[default]
    Quoted,
    /// In quotes, and not empty.
    Name,
    /// In quotes and without escapes, so that a path from Windows can be pasted.
    Path,
    /// The rest of the line, with or without quotes.
    Url,
    /// A key or a chord, with or without quotes.
    Key,
    /// `down` or `up`, and then perhaps a number.
    Distance,
    /// Numbers between commas and spaces, without quotes.
    Numbers,
    /// Words joined by `+`, without quotes.
    Joined,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Kind {
    Text,
    Texts,
    Flag,
    Number,
    Integer {
        least: u64,
        most: u64,
    },
    OneOf(Vec<String>),
    /// Names, each with a text.
    Pairs,
    List,
    Object,
    Any,
    /// Each way in has its own spelling for a target, and for a condition.
    Target,
    Condition,
}

/// The parameters of an object's schema, in its order.
pub fn parameters_of(schema: &Value) -> Vec<Parameter> {
    let is_required =
        |name: &String| schema["required"].as_array().is_some_and(|all| all.iter().any(|own| own == name));
    let parameter = |(name, own): (&String, &Value)| Parameter {
        name: name.clone(),
        kind: Kind::of(own),
        is_required: is_required(name),
        notes: Notes::deserialize(own).unwrap_or_default(),
    };
    schema["properties"].as_object().into_iter().flatten().map(parameter).collect()
}

impl Parameter {
    pub fn optional(name: &str, kind: Kind) -> Self {
        Self { name: name.into(), kind, is_required: false, notes: Notes::default() }
    }
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

impl Kind {
    pub const WHOLE: Self = Self::Integer { least: 0, most: u64::MAX };

    fn of(schema: &Value) -> Self {
        // An optional value's type is a list that ends in null.
        let kind = schema["type"].get(0).unwrap_or(&schema["type"]);
        match (kind.as_str().unwrap_or_default(), &schema["enum"]) {
            _ if schema["format"] == "target" => Self::Target,
            _ if schema["format"] == "condition" => Self::Condition,
            (_, Value::Array(words)) => Self::OneOf(words.iter().filter_map(Value::as_str).map(Into::into).collect()),
            ("string", _) => Self::Text,
            ("boolean", _) => Self::Flag,
            ("number", _) => Self::Number,
            ("integer", _) => Self::Integer {
                least: schema["minimum"].as_u64().unwrap_or(0),
                most: schema["maximum"].as_u64().unwrap_or(u64::MAX),
            },
            ("array", _) if schema["items"]["type"] == "string" => Self::Texts,
            ("array", _) => Self::List,
            ("object", _) if schema["additionalProperties"]["type"] == "string" => Self::Pairs,
            ("object", _) => Self::Object,
            _ => Self::Any,
        }
    }

    /// A schema with no `$ref`, `anyOf` or bounds, since some clients reject those and every word is paid for.
    pub fn schema(&self) -> Value {
        let name = match self {
            Self::Texts => return json!({ "type": "array", "items": { "type": "string" } }),
            Self::OneOf(words) => return json!({ "type": "string", "enum": words }),
            Self::Text | Self::Target | Self::Condition | Self::Any => "string",
            Self::Flag => "boolean",
            Self::Number => "number",
            Self::Integer { .. } => "integer",
            Self::List => "array",
            Self::Pairs | Self::Object => "object",
        };
        json!({ "type": name })
    }

    /// Returns `value` as this kind. Models write numbers as text and text as numbers, which is taken where it has only
    /// one meaning.
    pub fn read(&self, value: &Value) -> Option<Value> {
        let number = || scalar(value)?.trim().parse::<f64>().ok().filter(|number| number.is_finite());
        Some(match (self, value) {
            (Self::Any, _) | (Self::Number, Value::Number(_)) | (Self::List, Value::Array(_)) => value.clone(),
            (Self::Object, Value::Object(_)) => value.clone(),
            (Self::Object, Value::String(json)) => serde_json::from_str::<Map<_, _>>(json).ok()?.into(),
            (Self::List | Self::Object, _) => return None,
            (Self::Text | Self::Target | Self::Condition, _) => scalar(value)?.into(),
            (Self::Texts, Value::Array(values)) => values.iter().map(scalar).collect::<Option<_>>()?,
            (Self::Texts, _) => vec![scalar(value)?].into(),
            (Self::Flag, _) => boolean(&scalar(value)?)?.into(),
            (Self::Number, _) => number()?.into(),
            (Self::Integer { least, most }, _) => {
                let whole = number().filter(|number| *number >= 0.0 && number.fract() == 0.0)? as u64;
                (*least..=*most).contains(&whole).then_some(whole)?.into()
            }
            (Self::OneOf(words), _) => Some(scalar(value)?.to_lowercase()).filter(|word| words.contains(word))?.into(),
            (Self::Pairs, _) => {
                value.as_object()?.iter().map(|(name, value)| Some((name, scalar(value)?))).collect::<Option<_>>()?
            }
        })
    }

    /// Completes "it must be …".
    pub fn expected(&self) -> String {
        match self {
            Self::Text | Self::Target | Self::Condition | Self::Any => "a string".into(),
            Self::Texts => "a list of strings".into(),
            Self::Flag => "true or false".into(),
            Self::Number => "a number".into(),
            Self::Integer { least, most: u64::MAX } => format!("a whole number from {least}"),
            Self::Integer { least, most } => format!("a whole number from {least} to {most}"),
            Self::OneOf(words) => format!("one of {}", words.join(", ")),
            Self::Pairs => "an object of names and their values".into(),
            Self::List => "an array".into(),
            Self::Object => "an object".into(),
        }
    }
}
