//! The further rules by which Groq judges a schema, whether it is for a reply or for a tool.

use serde_json::Value;

use super::{has_type, referent};

/// The same schema, spelled as Groq takes it.
pub fn for_groq(root: &Value) -> Value {
    let mut schema = root.clone();
    respell(root, &mut schema);
    schema
}

fn respell(root: &Value, schema: &mut Value) {
    let Some(keywords) = schema.as_object_mut() else { return };
    // Groq takes empty `properties` for none, and then rejects the `required` beside it.
    if keywords.get("required").and_then(Value::as_array).is_some_and(Vec::is_empty) {
        keywords.remove("required");
    }
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("properties" | "$defs" | "definitions", Value::Object(named)) => {
                named.values_mut().for_each(|child| respell(root, child));
            }
            ("anyOf" | "oneOf" | "allOf", Value::Array(branches)) => {
                for branch in branches {
                    respell(root, branch);
                    // Groq does not follow a reference to tell the branches apart.
                    if let Some(target) = referent(root, branch).filter(|target| is_scalar(target)) {
                        *branch = target.clone();
                    }
                }
            }
            ("items" | "additionalProperties", child) => respell(root, child),
            _ => {}
        }
    }
}

fn is_scalar(schema: &Value) -> bool {
    ["string", "integer", "number", "boolean"].iter().any(|kind| has_type(schema, kind))
}
