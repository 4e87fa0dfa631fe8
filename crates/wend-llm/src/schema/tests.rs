use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn order() -> Schema {
    let source = json!({
        "type": "object",
        "properties": {
            "id": { "type": "string", "pattern": "^\\d+$", "maxLength": 2000, "default": "1" },
            "note": { "type": ["string", "null"] },
            "size": { "enum": ["s", "m"] },
            "headers": { "type": "object", "additionalProperties": { "type": "string" } },
            "lines": { "type": "array", "minItems": 1, "items": { "$ref": "#/definitions/line" } },
        },
        "required": ["id", "lines"],
        "definitions": { "line": { "oneOf": [
            { "type": "object", "properties": { "kind": { "const": "item" }, "count": { "type": "integer" } }, "required": ["kind"] },
            { "type": "object", "properties": { "kind": { "const": "gift" }, "card": { "type": "object" } }, "required": ["kind"] },
        ] } },
    });
    Schema::new("order", source).unwrap()
}

#[test]
fn the_strict_form_closes_and_requires_everything() {
    let schema = order();
    let strict = schema.written(Dialect::Strict);
    assert_eq!(strict["required"], json!(["id", "note", "size", "headers", "lines"]));
    assert_eq!(strict["properties"]["id"], json!({ "type": "string" }));
    assert_eq!(
        strict["properties"]["size"]["anyOf"],
        json!([{ "enum": ["s", "m"], "type": "string" }, { "type": "null" }])
    );
    assert_eq!(strict["properties"]["headers"]["type"], json!(["string", "null"]));
    assert_eq!(strict["properties"]["lines"], json!({ "type": "array", "items": { "$ref": "#/$defs/line" } }));
    assert_eq!(strict["$defs"]["line"]["anyOf"][1]["additionalProperties"], false);
}

#[test]
fn a_strict_answer_comes_back_in_the_source_s_shape() {
    let reply = json!({ "id": "7", "note": null, "size": null, "headers": "{\"a\": \"b\"}",
        "lines": [{ "kind": "item", "count": null }, { "kind": "gift", "card": "{\"to\": \"Jo\"}" }] });
    assert!(jsonschema::is_valid(order().written(Dialect::Strict), &reply));
    let meant = json!({ "id": "7", "note": null, "headers": { "a": "b" },
        "lines": [{ "kind": "item" }, { "kind": "gift", "card": { "to": "Jo" } }] });
    assert_eq!(order().read(&reply.to_string()), Ok(meant));
}

#[test]
fn what_a_server_does_not_enforce_is_still_checked() {
    let schema = order();
    assert_eq!(schema.written(Dialect::Grammar)["properties"]["id"], json!({ "type": "string" }));
    assert_eq!(schema.written(Dialect::Grammar)["properties"]["lines"]["minItems"], 1);
    let problem = schema.read(r#"{"id": "x", "lines": []}"#).unwrap_err().to_string();
    assert!(problem.contains("/id ") && problem.contains("/lines "), "{problem}");
}

#[test]
fn an_answer_that_is_no_object_travels_in_one() {
    let schema = Schema::new("names", json!({ "type": "array", "items": { "type": "string" } })).unwrap();
    assert_eq!(schema.written(Dialect::Strict)["required"], json!(["value"]));
    for reply in [r#"{"value": ["{}"]}"#, r#"["{}"]"#] {
        assert_eq!(schema.read(reply), Ok(json!(["{}"])));
    }
    let free = Schema::new("anything", json!({ "type": "object" })).unwrap();
    assert_eq!(free.read(r#"{"value": "{\"a\": 1}"}"#), Ok(json!({ "a": 1 })));
}

#[test]
fn a_bad_schema_is_refused_and_a_circular_one_ends() {
    let deep = (0..70).fold(json!({}), |inner, _| json!({ "items": inner }));
    for source in [json!([]), json!({ "type": "text" }), json!({ "$ref": "file:///schema.json" }), deep] {
        assert!(Schema::new("bad", source.clone()).is_err(), "{source}");
    }
    let again = json!({ "$ref": "#/$defs/a" });
    let circular =
        json!({ "properties": { "a": again }, "$defs": { "a": { "anyOf": [again, again], "allOf": [again, again] } } });
    if let Ok(schema) = Schema::new("circular", circular) {
        assert!(schema.written(Dialect::Strict).is_object());
        let _ = schema.read(r#"{"a": {"b": null}}"#);
    }
}

#[test]
fn groq_gets_no_empty_required_and_no_reference_to_a_scalar_in_a_union() {
    let source = json!({
        "properties": { "required": { "properties": {} }, "size": { "$ref": "#/$defs/size" } },
        "required": ["required"],
        "$defs": { "size": { "enum": ["s"] } },
    });
    let written = for_groq(Schema::explained("any", source).written(Dialect::Strict));
    let expected = json!({
        "required": { "type": "object", "properties": {}, "additionalProperties": false },
        "size": { "anyOf": [{ "type": "string", "enum": ["s"] }, { "type": "null" }] },
    });
    assert_eq!(written["properties"], expected);
}

fn schemas() -> impl Strategy<Value = Value> {
    let leaves = [
        json!({ "type": "string", "format": "uri" }),
        json!({ "type": "integer" }),
        json!({ "const": 1 }),
        json!({ "type": "object" }),
        json!(true),
    ];
    proptest::sample::select(leaves.to_vec()).prop_recursive(4, 24, 3, |inner| {
        prop_oneof![
            inner.clone().prop_map(|item| json!({ "type": "array", "items": item })),
            (inner.clone(), inner.clone()).prop_map(|(a, b)| json!({ "oneOf": [a, b] })),
            inner.clone().prop_map(|a| json!({ "allOf": [{ "properties": { "a": a } }, { "required": ["a"] }] })),
            (inner.clone(), inner)
                .prop_map(|(a, b)| json!({ "type": "object", "properties": { "a": a, "b": b }, "required": ["a"] })),
        ]
    })
}

fn is_strict(schema: &Value) -> bool {
    let properties = || schema["properties"].as_object().into_iter().flatten();
    let is_closed =
        schema["additionalProperties"] == false && properties().map(|(name, _)| name).eq(list(&schema["required"]));
    let mut children = properties().map(|(_, child)| child).chain(list(&schema["anyOf"])).chain(schema.get("items"));
    let has_no_others = ["oneOf", "allOf", "format", "const"].iter().all(|keyword| schema.get(keyword).is_none());
    schema.is_object() && has_no_others && (is_closed || !has_type(schema, "object")) && children.all(is_strict)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_schema_has_a_strict_form(inner in schemas()) {
        let schema = Schema::explained("any", json!({ "type": "array", "items": inner }));
        prop_assert!(is_strict(schema.written(Dialect::Strict)), "{}", schema.written(Dialect::Strict));
    }
}
