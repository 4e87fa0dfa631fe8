//! nexo's twelve tools: wend's own of the same names, with fewer arguments and another form of reply.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value, json};
use wend_agent::{Caller, ErrorKind, Tool, Toolbox};

use super::ToolError;
use crate::rpc::{RpcError, truncated};

const MAX_WAIT_MS: u64 = 30_000;
/// nexo has no argument with which to ask for a further part.
const MAX_SNAPSHOT_BYTES: usize = 400_000;
const KEYS: [&str; 14] = [
    "Enter",
    "Tab",
    "Escape",
    "Backspace",
    "Delete",
    "Space",
    "Home",
    "End",
    "PageUp",
    "PageDown",
    "ArrowUp",
    "ArrowDown",
    "ArrowLeft",
    "ArrowRight",
];

/// nexo's tools, in the order of their names.
pub fn all() -> Vec<&'static Tool> {
    let mut tools: Vec<_> = Tool::all().filter(|tool| tool.nexo_description.is_some()).collect();
    tools.sort_by_key(|tool| &tool.name);
    tools
}

/// nexo gives only the arguments that a tool needs, each as a string. It waits for selectors alone.
fn needs(tool: &Tool) -> Vec<String> {
    let required = tool.input_schema().remove("required").and_then(|names| serde_json::from_value(names).ok());
    match tool.short_name() {
        "wait_for" => vec!["selector".into()],
        "click" => vec!["target".into()],
        _ => required.unwrap_or_default(),
    }
}

pub fn listed() -> Vec<Value> {
    let describe = |tool: &Tool| {
        let (name, needs, description) = (&tool.name, needs(tool), tool.nexo_description);
        let mut properties: Map<_, _> = needs.iter().map(|need| (need.clone(), json!({ "type": "string" }))).collect();
        if name == "browser_wait_for" {
            let timeout = json!({ "type": "integer", "minimum": 0, "maximum": MAX_WAIT_MS, "default": 5000 });
            properties.insert("timeout_ms".into(), timeout);
        }
        let schema = json!({ "type": "object", "properties": properties, "required": needs });
        json!({ "name": name, "description": description, "input_schema": schema })
    };
    all().into_iter().map(describe).collect()
}

/// A call whose name and arguments are valid.
pub struct Invocation {
    name: &'static str,
    arguments: Map<String, Value>,
}

fn is_key(key: &str) -> bool {
    let mut characters = key.chars();
    KEYS.contains(&key) || (characters.next().is_some_and(|only| !only.is_control()) && characters.next().is_none())
}

impl Invocation {
    pub fn read(name: &str, given: &Value) -> Result<Self, RpcError> {
        let tool = all().into_iter().find(|tool| tool.name == name);
        let tool = tool.ok_or_else(|| ToolError::NotFound.error(truncated(name)))?;
        if !given.is_object() && !given.is_null() {
            return Err(ToolError::Invalid.error("args must be an object"));
        }
        let mut arguments = Map::new();
        for need in &needs(tool) {
            let text = given[need].as_str().filter(|text| !text.is_empty() || *need == "value");
            let text = text.ok_or_else(|| ToolError::Invalid.error(format!("{name} needs {need}, as a string")))?;
            if *need == "key" && !is_key(text) {
                let (key, keys) = (truncated(text), KEYS.join(", "));
                return Err(ToolError::Invalid.error(format!("the key {key:?} is not one character, or one of {keys}")));
            }
            arguments.insert(need.to_string(), text.into());
        }
        if name == "browser_wait_for" && !given["timeout_ms"].is_null() {
            let timeout = given["timeout_ms"]
                .as_u64()
                .ok_or_else(|| ToolError::Invalid.error("timeout_ms must be a whole number"))?;
            arguments.insert("timeout_ms".into(), timeout.min(MAX_WAIT_MS).into());
        }
        // With no tool to scroll by pages, an agent could not see what is out of view.
        arguments.extend((name == "browser_snapshot").then(|| ("full".into(), true.into())));
        Ok(Self { name: &tool.name, arguments })
    }

    pub async fn run(self, toolbox: &Toolbox) -> Result<Value, RpcError> {
        let reply = toolbox
            .call_for(Caller::default().without_dialogs().with_part_size(MAX_SNAPSHOT_BYTES), self.name, self.arguments)
            .await;
        let reply = reply.ok_or_else(|| ToolError::Failed.error(format!("{} is missing", self.name)))?;
        Ok(match (self.name.trim_start_matches("browser_"), reply.failure) {
            ("wait_for", _) if reply.value.is_some() => json!({ "ok": true, "found": reply.value }),
            (_, Some(ErrorKind::Refused)) => return Err(ToolError::Denied.error(reply.text)),
            (_, Some(ErrorKind::Input)) => return Err(ToolError::Invalid.error(reply.text)),
            (_, Some(_)) => json!({ "ok": false, "error": reply.text }),
            ("snapshot", _) => json!({ "ok": true, "snapshot": reply.text }),
            ("screenshot", _) => {
                json!({ "ok": true, "png_base64": reply.image.map(|png| BASE64_STANDARD.encode(png)) })
            }
            ("evaluate" | "current_url", _) => json!({ "ok": true, "result": reply.value }),
            ("press_key", _) => json!({ "ok": true, "result": true, "changes": reply.text }),
            _ => json!({ "ok": true, "changes": reply.text }),
        })
    }
}
