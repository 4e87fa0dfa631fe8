//! The shape of an answer: an ordinary JSON Schema, written as each server needs it, and the reading of a reply.

mod dialect;
mod groq;
mod restore;

use std::sync::OnceLock;

pub use dialect::Dialect;
pub use groq::for_groq;
use jsonschema::Validator;
use serde_json::{Value, json};

use crate::Unusable;
use crate::error::one_line;
use crate::extract::{json_object, list, split_thoughts};

const MAX_BYTES: usize = 256 << 10;
const MAX_DEPTH: usize = 64;
/// Providers take only an object as the answer. Anything else travels in this property of one.
const WRAPPER: &str = "value";

#[derive(Debug)]
pub struct Schema {
    name: String,
    source: Value,
    validator: Option<Validator>,
    dialects: [OnceLock<Value>; 4],
}

impl Schema {
    /// The model is shown the schema, and its output is validated.
    pub fn new(name: &str, source: Value) -> Result<Self, String> {
        if depth(&source) > MAX_DEPTH || source.to_string().len() > MAX_BYTES {
            return Err(format!("a schema may have {} kB and {MAX_DEPTH} levels at most", MAX_BYTES >> 10));
        }
        if !source.is_object() {
            return Err(r#"a JSON Schema is an object, such as {"type": "object", "properties": {…}}"#.into());
        }
        let validator = jsonschema::validator_for(&source);
        let validator =
            validator.map_err(|error| format!("this is not a valid JSON Schema: {}", one_line(&error.to_string())))?;
        Ok(Self { validator: Some(validator), ..Self::explained(name, source) })
    }

    /// A schema for a caller whose prompt explains the shape, and who validates the output itself.
    pub fn explained(name: &str, source: Value) -> Self {
        Self { name: name.into(), source, validator: None, dialects: Default::default() }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn source(&self) -> &Value {
        &self.source
    }

    /// The value in a reply, as the source describes it.
    pub fn read(&self, reply: &str) -> Result<Value, Unusable> {
        let bare = serde_json::from_str::<Value>(split_thoughts(reply).1).ok().filter(|_| self.is_wrapped());
        let mut value = bare.or_else(|| json_object(reply)).ok_or(Unusable::NoJson)?;
        if let Some(inner) =
            value.as_object_mut().filter(|all| self.is_wrapped() && all.len() == 1).and_then(|all| all.remove(WRAPPER))
        {
            value = inner;
        }
        restore::restore(&self.source, &self.source, &mut value);
        let problems = self.validator.iter().flat_map(|validator| validator.iter_errors(&value)).take(3);
        let problems: Vec<_> =
            problems.map(|error| one_line(&format!("{} {}", error.instance_path(), error.masked()))).collect();
        if problems.is_empty() { Ok(value) } else { Err(Unusable::Invalid(problems.join("; "))) }
    }

    pub(crate) fn is_explained(&self) -> bool {
        self.validator.is_none()
    }

    fn is_wrapped(&self) -> bool {
        let is_choice = ["anyOf", "oneOf", "allOf", "enum"].iter().any(|keyword| self.source.get(keyword).is_some());
        is_choice || !self.source["properties"].is_object() || dialect::is_free_form(&self.source)
    }

    pub(crate) fn written(&self, dialect: Dialect) -> &Value {
        self.dialects[dialect as usize].get_or_init(|| {
            let mut root = self.source.clone();
            if self.is_wrapped() {
                let mut inner = root;
                root = json!({ "type": "object", "properties": {}, "required": [WRAPPER] });
                for keyword in ["$defs", "definitions"] {
                    if let Some(definitions) = inner.as_object_mut().and_then(|all| all.remove(keyword)) {
                        root[keyword] = definitions;
                    }
                }
                root["properties"][WRAPPER] = inner;
            }
            root["type"] = "object".into();
            dialect.write(&root, &root)
        })
    }

    /// The request for this shape, which ends the system message.
    pub(crate) fn instruction(&self) -> String {
        format!("Answer with one JSON object that fits this schema:\n{}", self.written(Dialect::Plain))
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or_default(),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or_default(),
        _ => 0,
    }
}

/// What a local `$ref` in `schema` points to.
fn referent<'a>(root: &'a Value, schema: &Value) -> Option<&'a Value> {
    root.pointer(schema["$ref"].as_str()?.strip_prefix('#')?)
}

/// `type` is one name or a list of them.
fn has_type(schema: &Value, name: &str) -> bool {
    schema["type"] == name || list(&schema["type"]).any(|one| one == name)
}

#[cfg(test)]
mod tests;
