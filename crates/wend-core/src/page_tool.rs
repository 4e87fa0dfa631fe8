//! A tool that a page offers by WebMCP: its lines in a snapshot, its input and its answer. All of it is the page's text.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::page::Node;
use crate::policy::words::Words;
use crate::text::{Quoted, clip};

/// So many tools get a line each. The next ones share a line, and any beyond those are counted.
const MAX_DESCRIBED: usize = 12;
const MAX_NAMED: usize = 40;
const MAX_NAME: usize = 128;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct PageTool {
    pub name: String,
    pub description: String,
    pub input_schema: Value,
}

impl PageTool {
    fn required(&self) -> impl Iterator<Item = &str> {
        self.input_schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    /// Such as `{id: integer, note?: string}`.
    fn signature(&self) -> String {
        let properties = self.input_schema["properties"].as_object().into_iter().flatten();
        let parameter = |(name, own): (&String, &Value)| {
            let mark = if self.required().any(|required| required == name) { "" } else { "?" };
            format!("{name}{mark}: {}", own["type"].as_str().unwrap_or("any"))
        };
        format!("{{{}}}", properties.map(parameter).collect::<Vec<_>>().join(", "))
    }

    /// Holds the input to the top level of the tool's schema, since the browser checks none of it.
    pub fn check(&self, input: &Map<String, Value>) -> Result<(), String> {
        let properties = &self.input_schema["properties"];
        let is_closed =
            properties.is_object() && self.input_schema.get("additionalProperties").is_none_or(|more| more == false);
        let missing = self.required().find(|name| !input.contains_key(*name)).map(|name| ("needs", name));
        let faulty = input.iter().find_map(|(name, value)| match properties.get(name) {
            Some(own) => (!fits(value, own)).then_some(("takes another value for", name.as_str())),
            None => is_closed.then_some(("has no parameter", name.as_str())),
        });
        let Some((fault, name)) = faulty.or(missing) else { return Ok(()) };
        let (name, schema) = (clip(name, MAX_NAME), clip(&self.input_schema.to_string(), 2000));
        let tool = clip(&self.name, MAX_NAME);
        Err(format!("the page's tool {} {fault} {}. Its schema: {}", Quoted(&tool), Quoted(&name), Quoted(&schema)))
    }
}

fn fits(value: &Value, schema: &Value) -> bool {
    let has_type = match schema["type"].as_str() {
        Some("string") => value.is_string(),
        Some("number") => value.is_number(),
        Some("integer") => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        Some("boolean") => value.is_boolean(),
        Some("array") => value.is_array(),
        Some("object") => value.is_object(),
        _ => true,
    };
    has_type && schema["enum"].as_array().is_none_or(|choices| choices.contains(value))
}

/// A name such as `deleteOrder` as the words that a button or a label would have.
pub fn words(name: &str) -> String {
    Words::of(name).into_text().trim().to_owned()
}

/// The lines that end a snapshot.
pub fn nodes(tools: &[PageTool]) -> Vec<Node> {
    let node = |name: &str| Node { role: "page-tool".into(), name: clip(name, MAX_NAME), ..Node::default() };
    let (described, named) = tools.split_at(tools.len().min(MAX_DESCRIBED));
    let mut nodes = Vec::new();
    for tool in described {
        let mut line = node(&tool.name);
        line.detail.note = Some(format!("{} {}", clip(&tool.description, 120), clip(&tool.signature(), 200)));
        nodes.push(line);
    }
    if !named.is_empty() {
        let mut line = node("");
        line.detail.options = named.iter().take(MAX_NAMED).map(|tool| clip(&tool.name, MAX_NAME)).collect();
        line.detail.total = named.len();
        nodes.push(line);
    }
    nodes
}

/// The text of a tool's output, which may have the form of an MCP result, and whether it calls itself an error.
pub fn read_output(output: &Value) -> (String, bool) {
    let text = match (output, output["content"].as_array()) {
        (_, Some(parts)) if parts.iter().all(|part| part["text"].is_string()) => {
            parts.iter().filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n")
        }
        (Value::String(text), _) => text.clone(),
        (Value::Null, _) => String::new(),
        _ => output.to_string(),
    };
    (text, output["isError"] == true)
}
