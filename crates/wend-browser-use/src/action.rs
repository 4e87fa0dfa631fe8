//! Reading an action, such as `{"click": {"index": 3}}`. Errors here are often for a model to read.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value, json};
use wend_core::parameter::{Kind, Parameter};
use wend_core::target::{Ref, Target};
use wend_core::text::{Quoted, clip, suggestion};
use wend_core::verb::{Condition, Verb};
use wend_session::error::{Error, Result};

use crate::shorthand::Shorthand;
use crate::table::{ACTIONS, CONDITIONS, Signature, TARGET, action_name};

type Parsed<T> = std::result::Result<T, String>;

/// One of browser-use's actions, which has been read and found valid.
///
/// ```
/// # use wend_browser_use::Action;
/// let action = Action::new(&serde_json::json!({ "click": { "description": "Save" } }))?;
/// assert_eq!(action.name(), "click");
/// # Ok::<(), wend_session::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Action {
    pub(crate) signature: &'static Signature,
    /// An object. Each value has its declared type, and none is null.
    pub(crate) given: Value,
}

/// What an action asks for.
pub(crate) enum Call {
    Verb(Verb),
    Shorthand(Shorthand),
}

impl Action {
    /// Reads an object with one key. A null parameter counts as absent, and an unknown one is an error.
    pub fn new(json: &Value) -> Result<Self> {
        Self::read(json).map_err(Error::input)
    }

    /// Reads a JSON array of actions. An error names the position.
    pub fn parse_all(text: &str) -> Result<Vec<Self>> {
        let list: Vec<Value> = serde_json::from_str(text)
            .map_err(|error| Error::input(format!("this is not a JSON array of actions: {error}")))?;
        let read = |(at, json)| Self::read(json).map_err(|problem| Error::input(format!("action {at}: {problem}")));
        (1..).zip(&list).map(read).collect()
    }

    /// The action's key, such as `click`. An alias has been replaced.
    pub fn name(&self) -> &'static str {
        self.signature.view.name
    }

    /// The object under that key.
    pub fn parameters(&self) -> &Value {
        &self.given
    }

    pub(crate) fn read(json: &Value) -> Parsed<Self> {
        let mut entries = json.as_object().into_iter().flatten().filter(|(_, parameters)| !parameters.is_null());
        let (Some((name, parameters)), None) = (entries.next(), entries.next()) else {
            return Err(r#"each action is an object with one key, such as {"click": {"index": 3}}"#.into());
        };
        let signature = Signature::find(name).ok_or_else(|| {
            let hint = suggestion(name, ACTIONS.iter().map(|action| action.view.name));
            format!("there is no action {}{hint}", shown(name))
        })?;
        let given = object(parameters, &signature.accepted()).map_err(|problem| format!("{name}: {problem}"))?;
        let is_missing = |parameter: &&Parameter| {
            let has_stand_in = parameter.name == "index" || (name == "wait_for" && given["selector"].is_string());
            parameter.is_required && !has_stand_in && given[&parameter.name].is_null()
        };
        if let Some(missing) = signature.parameters.iter().find(is_missing) {
            return Err(format!("{name} needs \"{}\"", missing.name));
        }
        if signature.target().is_some_and(|target| target.is_required) && !names_element(&given) {
            return Err(format!("{name} needs {AN_ELEMENT}"));
        }
        Ok(Self { signature, given })
    }

    pub(crate) fn text(&self, name: &str) -> &str {
        self.given[name].as_str().unwrap_or_default()
    }

    /// `targets` has one entry for each of [`Self::places_mut`].
    pub(crate) fn call(&self, targets: Vec<Option<Target>>) -> Result<Call> {
        let (declaration, mut targets) = (self.signature.declaration, targets.into_iter());
        let mut arguments = Map::new();
        for parameter in &declaration.parameters {
            let value = match (&parameter.kind, &self.given[action_name(parameter)]) {
                (Kind::Target, _) => json!(targets.next().flatten()),
                (Kind::Text, Value::String(text)) if !parameter.is_required && text.trim().is_empty() => Value::Null,
                (_, given) => given.clone(),
            };
            arguments.extend((!value.is_null()).then(|| (parameter.name.clone(), value)));
        }
        match self.signature.is_verb {
            true => declaration.build(arguments).map(Call::Verb),
            false => declaration.build(arguments).map(Call::Shorthand),
        }
        .map_err(Error::input)
    }

    pub(crate) fn conditions(&self) -> Vec<Condition> {
        let text = |name| self.given["expect"][name].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        [text("text").map(Condition::Text), text("no_text").map(Condition::NoText), text("url").map(Condition::Url)]
            .into_iter()
            .flatten()
            .collect()
    }

    /// The objects that name an element: the action's parameters, or the ends of a drag.
    pub(crate) fn places_mut(&mut self) -> Vec<&mut Value> {
        if self.signature.target().is_some() {
            return vec![&mut self.given];
        }
        let place =
            |name: &str| self.signature.parameters.iter().position(|own| own.kind == Kind::Target && own.name == name);
        let members = self.given.as_object_mut().into_iter().flatten();
        let ends: std::collections::BTreeMap<_, _> =
            members.filter_map(|(name, end)| Some((place(name)?, end))).collect();
        ends.into_values().collect()
    }
}

impl Serialize for Action {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_map([(self.name(), &self.given)])
    }
}

impl<'de> Deserialize<'de> for Action {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        Self::read(&Value::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

const AN_ELEMENT: &str = "\"index\", the number of a ref, or else \"description\"";

pub fn names_element(place: &Value) -> bool {
    place["index"].as_u64().is_some_and(|index| index > 0)
        || ["ref", "selector", "description"]
            .iter()
            .any(|name| place[name].as_str().is_some_and(|text| !text.is_empty()))
        || (place["coordinate_x"].is_number() && place["coordinate_y"].is_number())
}

fn shown(text: &str) -> String {
    Quoted(&clip(text, 40)).to_string()
}

fn object(json: &Value, known: &[Parameter]) -> Parsed<Value> {
    let mut read = Map::new();
    for (name, value) in json.as_object().ok_or("its parameters go in an object")? {
        if value.is_null() {
            continue;
        }
        let parameter = known.iter().find(|parameter| parameter.name == *name).ok_or_else(|| {
            let hint = suggestion(name, known.iter().map(|parameter| parameter.name.as_str()));
            format!("there is no parameter {}{hint}", shown(name))
        })?;
        read.insert(name.clone(), typed(value, parameter)?);
    }
    Ok(read.into())
}

/// Reads a value in its declared type, and accepts unambiguous slips such as `"12"` or `"@e12"` for 12.
fn typed(value: &Value, Parameter { name, kind, .. }: &Parameter) -> Parsed<Value> {
    match kind {
        Kind::Condition => object(value, &*CONDITIONS).map_err(|problem| format!("{name}: {problem}")),
        Kind::Target => {
            let place = object(value, &*TARGET).map_err(|problem| format!("{name}: {problem}"))?;
            if names_element(&place) { Ok(place) } else { Err(format!("{name} needs {AN_ELEMENT}")) }
        }
        _ => {
            let from_ref = || Some(value.as_str().filter(|_| name == "index")?.parse::<Ref>().ok()?.0.into());
            let wrong = || format!("\"{name}\" must be {}, not {}", kind.expected(), clip(&value.to_string(), 40));
            kind.read(value).or_else(from_ref).ok_or_else(wrong)
        }
    }
}
