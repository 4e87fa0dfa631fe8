//! Reading an action, such as `{"click": {"index": 3}}`. Errors here are often for a model to read.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value, json};
use wend_core::step::Condition;
use wend_core::target::Ref;
use wend_core::text::{Quoted, clip, nearest};
use wend_core::value::boolean;
use wend_session::error::{Error, Result};

use crate::table::{ACTIONS, Aim, CONDITIONS, Declared, EXPECT, Kind, Parameter, TARGET};

type Parsed<T> = std::result::Result<T, String>;

/// One of browser-use's actions, which has been read and found valid.
///
/// ```
/// let action = wend_browser_use::Action::new(&serde_json::json!({ "click": { "description": "Save" } }))?;
/// assert_eq!(action.name(), "click");
/// # Ok::<(), wend_session::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Action {
    pub(crate) declared: &'static Declared,
    /// An object. Each value has its declared type, and none is null.
    pub(crate) given: Value,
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

    /// Its key, such as `click`. An alias has been replaced.
    pub fn name(&self) -> &'static str {
        self.declared.name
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
        let declared = Declared::find(name).ok_or_else(|| {
            format!("there is no action {}{}", shown(name), suggestion(name, ACTIONS.iter().map(|action| action.name)))
        })?;
        let aimed = TARGET.iter().filter(|_| declared.aim != Aim::Nothing);
        // browser-use lets an action without parameters carry a description, which means nothing.
        let comment = TARGET[1..2].iter().filter(|_| declared.parameters.is_empty());
        let known: Vec<_> = aimed.chain(comment).chain(declared.parameters).chain([&EXPECT]).copied().collect();
        let given = object(parameters, &known).map_err(|problem| format!("{name}: {problem}"))?;
        let is_missing = |parameter: &&Parameter| {
            let has_stand_in = parameter.name() == "index" || (name == "wait_for" && given["selector"].is_string());
            parameter.is_required() && !has_stand_in && given[parameter.name()].is_null()
        };
        if let Some(missing) = declared.parameters.iter().find(is_missing) {
            return Err(format!("{name} needs \"{}\"", missing.name()));
        }
        if declared.aim == Aim::Element && !names_element(&given) {
            return Err(format!("{name} needs {AN_ELEMENT}"));
        }
        Ok(Self { declared, given })
    }

    pub(crate) fn optional(&self, name: &str) -> Option<&str> {
        self.given[name].as_str().filter(|text| !text.trim().is_empty())
    }

    pub(crate) fn text(&self, name: &str) -> &str {
        self.given[name].as_str().unwrap_or_default()
    }

    pub(crate) fn texts(&self, name: &str) -> Vec<&str> {
        self.given[name].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
    }

    pub(crate) fn flag(&self, name: &str, default: bool) -> bool {
        self.given[name].as_bool().unwrap_or(default)
    }

    pub(crate) fn number(&self, name: &str, default: f64) -> f64 {
        self.given[name].as_f64().unwrap_or(default)
    }

    pub(crate) fn whole(&self, name: &str, default: usize) -> usize {
        self.given[name].as_u64().map_or(default, |number| number.try_into().unwrap_or(usize::MAX))
    }

    pub(crate) fn conditions(&self) -> Vec<Condition> {
        let text = |name| self.given["expect"][name].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        [text("text").map(Condition::Text), text("no_text").map(Condition::NoText), text("url").map(Condition::Url)]
            .into_iter()
            .flatten()
            .collect()
    }

    /// The objects in it that name an element: itself, or the ends of a drag.
    pub(crate) fn places_mut(&mut self) -> Vec<&mut Value> {
        match self.declared.aim {
            Aim::Nothing if self.declared.name == "drag" => {
                let mut ends: Vec<_> = self.given.as_object_mut().into_iter().flatten().collect();
                ends.retain(|(name, _)| *name != "expect");
                ends.sort_by_key(|(name, _)| *name != "from");
                ends.into_iter().map(|(_, end)| end).collect()
            }
            Aim::Nothing => Vec::new(),
            Aim::Element | Aim::ElementOrPage => vec![&mut self.given],
        }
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

fn suggestion<'a>(typed: &str, choices: impl IntoIterator<Item = &'a str>) -> String {
    nearest(typed, choices).map(|near| format!(". Did you mean {near}?")).unwrap_or_default()
}

fn object(json: &Value, known: &[Parameter]) -> Parsed<Value> {
    let mut read = Map::new();
    for (name, value) in json.as_object().ok_or("its parameters go in an object")? {
        if value.is_null() {
            continue;
        }
        let parameter = known.iter().find(|parameter| parameter.name() == name).ok_or_else(|| {
            let hint = suggestion(name, known.iter().map(|parameter| parameter.name()));
            format!("there is no parameter {}{hint}", shown(name))
        })?;
        read.insert(name.clone(), typed(value, *parameter)?);
    }
    Ok(read.into())
}

/// Takes the slips that have only one meaning, such as `"12"` or `"@e12"` for 12.
fn typed(value: &Value, parameter: Parameter) -> Parsed<Value> {
    let text = |value: &Value| match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    };
    let number = || text(value)?.trim().parse::<f64>().ok().filter(|number| number.is_finite());
    let (read, wanted) = match parameter.1 {
        Kind::Text => (text(value).map(Value::from), "a string"),
        Kind::Texts => {
            let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            (items.iter().map(text).collect::<Option<Vec<_>>>().map(Value::from), "a list of strings")
        }
        Kind::Whole => {
            let from_ref = || Some(u64::from(value.as_str()?.parse::<Ref>().ok()?.0));
            let whole = number().filter(|number| *number >= 0.0 && number.fract() == 0.0).map(|number| number as u64);
            (whole.or_else(from_ref).map(Value::from), "a whole number from 0")
        }
        Kind::Number if value.is_number() => return Ok(value.clone()),
        Kind::Number => (number().map(|number| json!(number)), "a number"),
        Kind::Flag => (text(value).and_then(|text| boolean(&text)).map(Value::from), "true or false"),
        Kind::Object => {
            let inner = value.as_str().and_then(|text| serde_json::from_str(text).ok());
            (inner.or_else(|| Some(value.clone())).filter(Value::is_object), "an object")
        }
        Kind::Body => return Ok(value.clone()),
        Kind::Expectation => return object(value, CONDITIONS).map_err(|problem| format!("expect: {problem}")),
        Kind::Place => {
            let place = object(value, TARGET).map_err(|problem| format!("{}: {problem}", parameter.name()))?;
            return if names_element(&place) {
                Ok(place)
            } else {
                Err(format!("{} needs {AN_ELEMENT}", parameter.name()))
            };
        }
    };
    read.ok_or_else(|| format!("\"{}\" must be {wanted}, not {}", parameter.name(), clip(&value.to_string(), 40)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn slips_with_one_meaning_are_taken_and_others_are_named() {
        let read = |json| Action::read(&json).map(|action| json!(action));
        assert_eq!(
            read(json!({ "select_dropdown": { "index": "@e12", "text": 7, "expect": null }, "click": null })),
            Ok(json!({ "select_dropdown_option": { "index": 12, "text": "7" } }))
        );
        for (json, problem) in [
            (json!({ "clik": {} }), "Did you mean click?"),
            (json!({ "click": { "index": 0 } }), "click needs \"index\""),
            (json!({ "click": { "index": 1, "button": "right" } }), "no parameter \"button\""),
            (json!({ "input": { "index": 1.5, "text": "" } }), "must be a whole number"),
            (json!({ "drag": { "from": { "index": 1 }, "to": {} } }), "to needs"),
            (json!({ "navigate": {} }), "needs \"url\""),
            (json!({ "go_back": {}, "wait": {} }), "one key"),
        ] {
            assert!(read(json.clone()).is_err_and(|error| error.contains(problem)), "{json}");
        }
    }

    fn any_action() -> impl Strategy<Value = Value> {
        let value = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            any::<f64>().prop_map(Value::from),
            (0..9).prop_map(Value::from),
            ".{0,6}".prop_map(Value::from),
            Just(json!({ "index": 2 })),
        ];
        (0..ACTIONS.len(), prop::collection::vec(value, 6)).prop_map(|(at, values)| {
            let names = ACTIONS[at].parameters.iter().map(|parameter| parameter.name().to_owned());
            json!({ ACTIONS[at].name: names.zip(values).collect::<Map<_, _>>() })
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), cases: 2000, failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn what_is_read_is_written_so_that_it_reads_the_same(json in any_action()) {
            if let Ok(action) = Action::read(&json) {
                prop_assert_eq!(Action::read(&json!(action)).map(|again| again.given), Ok(action.given));
            }
        }
    }
}
