//! The subsets of JSON Schema that servers take. What a subset leaves out is still checked in the reply.

use serde_json::{Map, Value, json};

use super::{has_type, list, referent};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// The schema as it was given: for a prompt, or the parameters of a tool.
    Plain,
    /// OpenAI's: closed objects with every property required, and no bounds.
    Strict,
    /// What llama.cpp, Ollama and vLLM can compile. Optional properties stay so, and cost no output.
    Grammar,
    Gemini,
}

/// llama.cpp unrolls a repetition, and fails on a long one.
const MAX_REPETITIONS: u64 = 1000;

/// Whether the schema describes an object whose keys it does not list.
pub fn is_free_form(schema: &Value) -> bool {
    let lists_none = schema["properties"].as_object().is_none_or(Map::is_empty);
    let is_closed = schema["additionalProperties"] == false && schema.get("patternProperties").is_none();
    let has_open_rest = schema["additionalProperties"].is_object() || schema["additionalProperties"] == true;
    has_type(schema, "object") && lists_none && !is_closed && (has_open_rest || schema.get("properties").is_none())
}

impl Dialect {
    fn keeps(self, keyword: &str, value: &Value) -> bool {
        match keyword {
            "type" | "description" | "enum" | "required" => true,
            // Gemini unrolls a list of bounded length, and rejects the schema if that has too many states.
            "minItems" if self == Self::Gemini => value.as_u64().is_some_and(|count| count <= 1),
            "minimum" | "maximum" if self == Self::Gemini => true,
            "minimum" | "maximum" => self == Self::Grammar && value.is_i64(),
            "minItems" | "maxItems" | "minLength" | "maxLength" => {
                self == Self::Grammar && value.as_u64().is_some_and(|count| count <= MAX_REPETITIONS)
            }
            _ => false,
        }
    }

    pub fn write(self, root: &Value, schema: &Value) -> Value {
        if self == Self::Plain {
            return schema.clone();
        }
        let schema = merged(root, schema);
        if let Some(target) = schema["$ref"].as_str() {
            return json!({ "$ref": target.replacen("#/definitions/", "#/$defs/", 1) });
        }
        let mut written = json!({});
        let each = |schemas: &Value| -> Map<_, _> {
            let schemas = schemas.as_object().into_iter().flatten();
            schemas.map(|(name, schema)| (name.clone(), self.write(root, schema))).collect()
        };
        for (keyword, value) in schema.as_object().into_iter().flatten() {
            match keyword.as_str() {
                "properties" => written["properties"] = each(value).into(),
                "$defs" | "definitions" => written["$defs"] = each(value).into(),
                // Beside properties, a choice only says which of them are required.
                "anyOf" | "oneOf" if schema.get("properties").is_none() => {
                    written["anyOf"] = list(value).map(|one| self.write(root, one)).collect();
                }
                "items" if value.is_object() => written["items"] = self.write(root, value),
                "additionalProperties" if value.is_object() => written[keyword] = self.write(root, value),
                "const" => written["enum"] = json!([value]),
                _ if self.keeps(keyword, value) => written[keyword] = value.clone(),
                _ => {}
            }
        }
        if let Some(kind) = implied_type(&written) {
            written["type"] = kind.into();
        }
        if is_free_form(&schema) {
            return if self == Self::Strict { as_string(&schema) } else { opened(written) };
        }
        if has_type(&written, "object") {
            written["additionalProperties"] = false.into();
        }
        if self == Self::Strict { strict(written) } else { written }
    }
}

/// The schema with the parts of its `allOf` folded in.
fn merged(root: &Value, schema: &Value) -> Value {
    let Some(own) = schema.as_object() else { return json!({}) };
    let mut all: Value = own.iter().filter(|(keyword, _)| *keyword != "allOf").map(|(k, v)| (k, v.clone())).collect();
    let parts: Vec<_> = list(&schema["allOf"]).collect();
    for &part in &parts {
        // A part that folds in others could lead back here.
        let is_foldable = |target: &&Value| parts.len() > 1 && !target.to_string().contains("\"allOf\"");
        for (keyword, value) in
            referent(root, part).filter(is_foldable).unwrap_or(part).as_object().into_iter().flatten()
        {
            match (&mut all[keyword], value) {
                (Value::Object(have), Value::Object(more)) => have.extend(more.clone()),
                (Value::Array(have), Value::Array(more)) if keyword == "required" => have.extend(more.clone()),
                (have, _) => *have = value.clone(),
            }
        }
    }
    all
}

fn implied_type(schema: &Value) -> Option<&'static str> {
    match &schema["enum"][0] {
        _ if schema.get("type").is_some() => None,
        _ if schema.get("properties").is_some() => Some("object"),
        _ if schema.get("items").is_some() => Some("array"),
        Value::String(_) if list(&schema["enum"]).all(Value::is_string) => Some("string"),
        _ => None,
    }
}

/// llama.cpp takes an object to be closed unless it is told otherwise.
fn opened(mut schema: Value) -> Value {
    if schema.get("additionalProperties").is_none() {
        schema["additionalProperties"] = true.into();
    }
    schema
}

fn as_string(schema: &Value) -> Value {
    let about = schema["description"].as_str().map(|text| format!("{text} ")).unwrap_or_default();
    let kind = if has_type(schema, "null") { json!(["string", "null"]) } else { json!("string") };
    json!({ "type": kind, "description": format!("{about}(a JSON object, as a string)") })
}

fn strict(mut schema: Value) -> Value {
    let anything = || json!({ "type": ["string", "number", "boolean", "null"], "description": "(an object or list as a JSON string)" });
    if ["type", "anyOf", "enum"].iter().all(|keyword| schema.get(keyword).is_none()) {
        return anything();
    }
    if has_type(&schema, "array") && schema.get("items").is_none() {
        schema["items"] = anything();
    }
    if has_type(&schema, "object") {
        let required: Vec<_> = list(&schema["required"]).cloned().collect();
        let mut properties = schema["properties"].as_object().cloned().unwrap_or_default();
        for (_, property) in properties.iter_mut().filter(|(name, _)| required.iter().all(|one| one != *name)) {
            make_nullable(property);
        }
        schema["required"] = properties.keys().cloned().collect();
        schema["properties"] = properties.into();
    }
    schema
}

fn make_nullable(schema: &mut Value) {
    if has_type(schema, "null") || list(&schema["anyOf"]).any(|one| has_type(one, "null")) {
        return;
    }
    let is_simple = schema.get("enum").is_none() && !has_type(schema, "object");
    match (schema.get("type").cloned(), schema.get_mut("anyOf")) {
        (None, Some(Value::Array(choices))) => choices.push(json!({ "type": "null" })),
        (Some(kind @ Value::String(_)), None) if is_simple => schema["type"] = json!([kind, "null"]),
        _ => *schema = json!({ "anyOf": [schema.take(), { "type": "null" }] }),
    }
}
