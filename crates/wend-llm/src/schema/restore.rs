//! Undoing what the strict dialect does to an answer: nulls for absent properties, and objects as strings.

use serde_json::Value;

use super::{has_type, list, referent};

pub fn restore(root: &Value, schema: &Value, value: &mut Value) {
    let shapes = shapes(root, schema);
    let allows = |kind| shapes.iter().any(|shape| has_type(shape, kind));
    // Only an object or a list is unpacked, and only where a string would be wrong.
    if let Some(text) =
        value.as_str().filter(|_| !allows("string") && shapes.iter().all(|one| one.get("enum").is_none()))
        && let Ok(unpacked @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(text)
    {
        *value = unpacked;
    }
    match value {
        Value::Array(items) => {
            if let Some(shape) = shapes.iter().find_map(|shape| shape.get("items")) {
                for item in items {
                    restore(root, shape, item);
                }
            }
        }
        Value::Object(fields) => {
            // Of several shapes, the one meant is the one that knows most of the keys.
            let knows = |shape: &Value, name: &String, field: &Value| {
                let property = shape["properties"].get(name);
                property.is_some_and(|property| property.get("const").is_none_or(|fixed| fixed == field))
            };
            let known = |shape: &&&Value| fields.iter().filter(|(name, field)| knows(shape, name, field)).count();
            let Some(&best) = shapes.iter().rev().max_by_key(known) else { return };
            fields.retain(|name, field| {
                let owner = std::iter::once(&best).chain(&shapes).find(|shape| shape["properties"].get(name).is_some());
                let Some(owner) = owner else { return true };
                let property = &owner["properties"][name];
                restore(root, property, field);
                !field.is_null() || list(&owner["required"]).any(|one| one == name) || is_nullable(root, property)
            });
        }
        _ => {}
    }
}

fn is_nullable(root: &Value, schema: &Value) -> bool {
    shapes(root, schema).iter().any(|shape| has_type(shape, "null"))
}

/// The schema, and each one that it refers to or is made of, once.
fn shapes<'a>(root: &'a Value, schema: &'a Value) -> Vec<&'a Value> {
    let mut shapes = vec![schema];
    let mut next = 0;
    while let Some(&shape) = shapes.get(next) {
        let unseen = referent(root, shape).filter(|target| shapes.iter().all(|seen| !std::ptr::eq(*seen, *target)));
        shapes.extend(
            unseen.into_iter().chain(["anyOf", "oneOf", "allOf"].iter().flat_map(|keyword| list(&shape[keyword]))),
        );
        next += 1;
    }
    shapes
}
