//! A short notation for the shape of an object, from which come both its JSON Schema and the check of a call.
//!
//! A shape is a list of `key:type`. A key that ends in `?` may be absent or null. A type is `text`, `flag`, `count`,
//! `integer`, `number`, `object`, `any`, words with `|` between them, `[type]`, `{type}` for a map, or the `Name` of
//! another shape. `=JSON` after it gives the default.

use serde_json::{Map, Value, json};
use wend_core::text::{Quoted, clip};

struct Field<'a> {
    key: &'a str,
    kind: &'a str,
    is_required: bool,
    default: Option<Value>,
}

fn fields(shape: &str) -> impl Iterator<Item = Field<'_>> + Clone {
    shape.split_whitespace().filter_map(|field| {
        let (key, kind) = field.split_once(':')?;
        let (kind, default) = kind.split_once('=').map_or((kind, None), |(kind, json)| (kind, json.parse().ok()));
        Some(Field { key: key.trim_end_matches('?'), kind, is_required: !key.ends_with('?'), default })
    })
}

fn schema_of(kind: &str) -> Value {
    let inner = || schema_of(&kind[1..kind.len() - 1]);
    match kind {
        "text" => json!({ "type": "string" }),
        "flag" => json!({ "type": "boolean" }),
        "count" => json!({ "type": "integer", "minimum": 0 }),
        "integer" | "number" | "object" => json!({ "type": kind }),
        "any" => json!({}),
        _ if kind.starts_with('[') => json!({ "type": "array", "items": inner() }),
        _ if kind.starts_with('{') => json!({ "type": "object", "additionalProperties": inner() }),
        _ if kind.contains('|') => json!({ "type": "string", "enum": kind.split('|').collect::<Vec<_>>() }),
        name => json!({ "$ref": format!("#/definitions/{name}") }),
    }
}

pub fn schema(shape: &str) -> Value {
    let property = |Field { key, kind, is_required, default }| {
        let mut schema = match schema_of(kind) {
            schema if is_required || kind == "any" => schema,
            schema if schema.get("$ref").or(schema.get("enum")).is_some() => {
                json!({ "anyOf": [schema, { "type": "null" }] })
            }
            mut schema => {
                schema["type"] = json!([schema["type"], "null"]);
                schema
            }
        };
        default.into_iter().for_each(|default| schema["default"] = default);
        (key, schema)
    };
    let mut schema = json!({ "type": "object", "properties": fields(shape).map(property).collect::<Value>() });
    let required: Vec<_> = fields(shape).filter(|field| field.is_required).map(|field| field.key).collect();
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    schema
}

/// The names of the other shapes that it uses.
pub fn mentioned(shape: &str) -> impl Iterator<Item = &str> {
    let kinds = fields(shape).map(|field| field.kind.trim_matches(['[', ']', '{', '}']));
    kinds.filter(|kind| kind.starts_with(char::is_uppercase))
}

/// Checks the outermost level. What lies inside is for its own reader.
pub fn check(shape: &str, given: &Map<String, Value>) -> Result<(), String> {
    for (key, value) in given.iter().filter(|(_, value)| !value.is_null()) {
        let field = fields(shape).find(|field| field.key == key).ok_or_else(|| {
            let keys: Vec<_> = fields(shape).map(|field| field.key).collect();
            format!("there is no argument {}. It takes: {}", Quoted(&clip(key, 40)), keys.join(", "))
        })?;
        let (fits, wanted) = match field.kind {
            "text" => (value.is_string(), "a string".into()),
            "flag" => (value.is_boolean(), "true or false".into()),
            "count" => (value.is_u64(), "a whole number".into()),
            list if list.starts_with('[') => (value.is_array(), "an array".into()),
            words if words.contains('|') => {
                (words.split('|').any(|word| value == word), format!("one of {}", words.replace('|', ", ")))
            }
            _ => (value.is_object(), "an object".to_owned()),
        };
        if !fits {
            return Err(format!("{key} must be {wanted}"));
        }
    }
    let missing = fields(shape).find(|field| field.is_required && given.get(field.key).is_none_or(Value::is_null));
    missing.map_or(Ok(()), |field| Err(format!("{} is missing", field.key)))
}
