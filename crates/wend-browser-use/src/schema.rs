//! The JSON Schemas of browser-use's formats and of browser-use-rs's five tools.
//!
//! Those formats are fixed, and stand in `schemas.json`. The schema of an action is a view of the declarations.

use std::sync::LazyLock;

use serde_json::{Map, Value, json};
use wend_core::parameter::{Kind, Parameter, parameters_of};
use wend_core::text::{Quoted, clip};
use wend_session::Error;

use crate::table::{ACTIONS, Signature};

const ACTION: &str = "BrowserAction";

static SCHEMAS: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("schemas.json")).expect("the file is JSON"));

/// A format that has a JSON Schema.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Contract {
    /// One [`Action`](crate::Action).
    Action,
    /// A model's answer for one turn.
    AgentOutput,
    /// A [`PageState`](crate::PageState).
    BrowserState,
    /// What came of a replay.
    ReplayRun,
}

impl Contract {
    /// The format's schema, which admits all that browser-use-rs's own does, and what wend adds.
    pub fn schema(self) -> Value {
        let name = match self {
            Self::Action => ACTION,
            Self::AgentOutput => "AgentOutput",
            Self::BrowserState => "BrowserStateSummary",
            Self::ReplayRun => "AgentHistoryReplayRun",
        };
        let mut schema = definition(name);
        schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
        schema["title"] = name.into();
        with_definitions(schema)
    }
}

/// Each tool as `{name, description, inputSchema, outputSchema}`.
pub fn tools() -> Vec<Value> {
    let mut tools = SCHEMAS["tools"].as_array().cloned().unwrap_or_default();
    for tool in &mut tools {
        for key in ["inputSchema", "outputSchema"] {
            tool[key] = with_definitions(tool[key].take());
        }
    }
    tools
}

fn input_schema(tool: &str) -> Option<&'static Value> {
    SCHEMAS["tools"].as_array()?.iter().find(|own| own["name"] == tool).map(|own| &own["inputSchema"])
}

/// Whether one of the five tools has this name.
pub fn is_tool(name: &str) -> bool {
    input_schema(name).is_some()
}

/// Checks that the arguments are all the tool's own, of their types, and complete. A null counts as absent.
pub fn check(tool: &str, arguments: &Value) -> Result<(), Error> {
    let invalid = |problem: String| Error::input(format!("{tool}: {problem}"));
    let unknown = || Error::input(format!("there is no tool {}", Quoted(&clip(tool, 60))));
    let parameters = parameters_of(input_schema(tool).ok_or_else(unknown)?);
    if !arguments.is_object() && !arguments.is_null() {
        return Err(Error::input("the arguments go in an object"));
    }
    for (key, value) in arguments.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
        let Parameter { kind, .. } = parameters.iter().find(|own| own.name == *key).ok_or_else(|| {
            let names: Vec<_> = parameters.iter().map(|own| own.name.as_str()).collect();
            invalid(format!("there is no argument {}. It takes: {}", Quoted(&clip(key, 40)), names.join(", ")))
        })?;
        if kind.read(value).as_ref() != Some(value) {
            return Err(invalid(format!("{key} must be {}", kind.expected())));
        }
    }
    let missing = parameters.iter().find(|own| own.is_required && arguments[&own.name].is_null());
    missing.map_or(Ok(()), |own| Err(invalid(format!("{} is missing", own.name))))
}

fn with_definitions(mut schema: Value) -> Value {
    let mut definitions = Map::new();
    add_definitions(&schema, &mut definitions);
    if !definitions.is_empty() {
        schema["definitions"] = definitions.into();
    }
    schema
}

/// Adds the definitions that `schema` refers to, and those that they refer to.
fn add_definitions(schema: &Value, definitions: &mut Map<String, Value>) {
    let name = schema["$ref"].as_str().and_then(|path| path.strip_prefix("#/definitions/"));
    if let Some(name) = name.filter(|name| !definitions.contains_key(*name)) {
        let own = definition(name);
        definitions.insert(name.into(), own.clone());
        add_definitions(&own, definitions);
    }
    for inner in schema.as_object().into_iter().flat_map(Map::values).chain(schema.as_array().into_iter().flatten()) {
        add_definitions(inner, definitions);
    }
}

fn definition(name: &str) -> Value {
    match name {
        ACTION => json!({ "oneOf": ACTIONS.iter().map(action_schema).collect::<Vec<_>>() }),
        _ => SCHEMAS["definitions"][name].clone(),
    }
}

fn action_schema(action: &Signature) -> Value {
    let (name, mut properties, mut required) = (action.view.name, Map::new(), Vec::new());
    for parameter in action.accepted() {
        // A ref, a selector or a description may stand for an index, and a selector for the text to wait for.
        let is_required = parameter.is_required && parameter.name != "index" && name != "wait_for";
        required.extend(is_required.then(|| parameter.name.clone()));
        properties.insert(parameter.name, parameter_schema(&parameter.kind, is_required));
    }
    let mut own = json!({ "type": "object", "properties": properties });
    if !required.is_empty() {
        own["required"] = required.into();
    }
    json!({ "type": "object", "properties": { name: own }, "required": [name], "additionalProperties": false })
}

fn parameter_schema(kind: &Kind, is_required: bool) -> Value {
    let mut schema = kind.schema();
    match kind {
        Kind::Object | Kind::Any => return json!({}),
        Kind::Target => return json!({ "$ref": "#/definitions/Place" }),
        Kind::Condition => return json!({ "anyOf": [{ "$ref": "#/definitions/Expectation" }, { "type": "null" }] }),
        Kind::Integer { least, .. } => schema["minimum"] = json!(least),
        _ => {}
    }
    if !is_required {
        schema["type"] = json!([schema["type"], "null"]);
    }
    schema
}
