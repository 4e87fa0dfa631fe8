//! Generates `js/calls.d.ts` from the list of calls.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::Value;

use crate::script::{Call, function_name};

/// The members of each TypeScript interface.
#[derive(Default)]
pub struct Declarations(BTreeMap<&'static str, String>);

impl Declarations {
    pub fn add<C: Call>(&mut self, bundle: &str) {
        self.add_member("Args", &C::name(), &type_of(&schema::<C>(), true));
        self.add_member("Results", &C::name(), &type_of(&schema::<C::Output>(), false));
        self.add_member("BundleOf", &C::name(), &format!("{bundle:?}"));
    }

    pub fn add_node_call(&mut self, name: &str, signature: &str) {
        self.add_member("NodeCalls", &function_name(name), signature);
    }

    fn add_member(&mut self, interface: &'static str, name: &str, r#type: &str) {
        *self.0.entry(interface).or_default() += &format!("  {name}: {type};\n");
    }
}

fn schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().root_schema_for::<T>().into()
}

/// tsc infers `string` and arrays for what a function returns, so only an argument gets enums and tuples.
fn type_of(schema: &Value, is_argument: bool) -> String {
    let list = |key: &str| schema[key].as_array().map_or(&[][..], Vec::as_slice);
    let types = |key| list(key).iter().map(|inner| type_of(inner, is_argument)).collect::<Vec<_>>();
    let member = |(name, inner): (&String, &Value)| {
        let mark = if list("required").contains(&name.as_str().into()) { "" } else { "?" };
        format!("{name}{mark}: {}", type_of(inner, is_argument))
    };
    let of_kind = |kind: &str| match (kind, schema["properties"].as_object()) {
        ("null", _) if is_argument => "undefined".into(),
        ("null", _) => "null | void".into(),
        ("integer", _) => "number".into(),
        ("string", _) if is_argument && schema["const"].is_string() => schema["const"].to_string(),
        ("string", _) if is_argument && schema["enum"].is_array() => {
            list("enum").iter().filter(|name| name.is_string()).map(Value::to_string).collect::<Vec<_>>().join(" | ")
        }
        ("array", _) if schema["prefixItems"].is_null() => format!("({})[]", type_of(&schema["items"], is_argument)),
        ("array", _) if is_argument => format!("[{}]", types("prefixItems").join(", ")),
        ("array", _) => format!("({})[]", types("prefixItems").join(" | ")),
        ("object", Some(members)) => format!("{{ {} }}", members.iter().map(member).collect::<Vec<_>>().join("; ")),
        ("object", None) if schema["additionalProperties"].is_null() => "{}".into(),
        ("object", None) => format!("Record<string, {}>", type_of(&schema["additionalProperties"], is_argument)),
        _ => kind.into(),
    };
    let kinds = list("type").iter().chain([&schema["type"]]).filter_map(Value::as_str);
    let mut union: Vec<_> = kinds.map(of_kind).chain(types("anyOf")).chain(types("oneOf")).collect();
    union.dedup();
    if union.is_empty() { "any".into() } else { union.join(" | ") }
}

#[test]
fn the_scripts_are_checked_against_the_present_list_of_calls() {
    let mut declarations = Declarations::default();
    super::declare(&mut declarations);
    let mut text = "// Generated from src/script/call.rs by the test in src/script/call/declarations.rs.\n".to_owned();
    for (interface, members) in declarations.0 {
        text += &format!("\n// prettier-ignore\ninterface {interface} {{\n{members}}}\n");
    }
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/js/calls.d.ts");
    if std::fs::read_to_string(file).unwrap_or_default() != text {
        std::fs::write(file, text).unwrap();
        panic!("js/calls.d.ts was out of date, and has been written anew. Run npx tsc, and commit the file");
    }
}
