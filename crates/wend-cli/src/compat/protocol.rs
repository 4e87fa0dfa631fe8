//! The methods of `wend mcp-stdio` and `wend daemon`. Unlike `wend mcp`, they need no handshake.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use serde_json::{Value, json};
use wend_agent::browser_use;

use super::tools::Tools;
use crate::rpc::{self, Call, RpcError};
use crate::sessions::{Asker, Requester, SessionReply};

const USUAL_VERSION: &str = "2025-06-18";
const VERSIONS: [&str; 4] = ["2024-11-05", "2025-03-26", USUAL_VERSION, "2025-11-25"];

pub async fn answer(tools: Arc<Tools>, Call { method, mut params, peer }: Call) -> Result<Value, RpcError> {
    match method.as_str() {
        "initialize" => {
            let elicitation = params["capabilities"]["elicitation"].as_object();
            let takes_forms = elicitation.is_some_and(|modes| modes.is_empty() || modes.contains_key("form"));
            if let Some(peer) = &peer {
                peer.takes_forms.store(takes_forms, Relaxed);
            }
            let version = VERSIONS.into_iter().find(|version| params["protocolVersion"] == *version);
            Ok(json!({
                "protocolVersion": version.unwrap_or(USUAL_VERSION),
                "capabilities": { "tools": { "listChanged": false } },
                "serverInfo": { "name": "wend", "version": env!("CARGO_PKG_VERSION") },
            }))
        }
        "ping" => Ok(json!({})),
        "tools/list" => Ok(json!({ "tools": browser_use::tools() })),
        "tools/call" => {
            let malformed = |message: String| RpcError::new(rpc::INVALID_PARAMS, message);
            let arguments = params.get_mut("arguments").map(Value::take).unwrap_or_default();
            let name = params["name"].as_str().filter(|_| arguments.is_object() || arguments.is_null());
            let name = name.ok_or_else(|| malformed("a call has a name, and its arguments in an object".into()))?;
            if !browser_use::is_tool(name) {
                return Err(malformed(format!("unknown tool: {}. See tools/list", rpc::truncated(name))));
            }
            let ask = peer.filter(|peer| peer.takes_forms.load(Relaxed)).map(Asker::McpClient);
            let reply = tools.call(name, arguments, Requester { ask, typed_in: None }).await;
            Ok(result(reply.unwrap_or_else(SessionReply::from)))
        }
        _ => Err(RpcError::no_method(&method)),
    }
}

fn result(SessionReply { text, value, status, .. }: SessionReply) -> Value {
    let text = value.as_ref().filter(|_| status == 0).map_or(text, Value::to_string);
    let mut result = json!({ "content": [{ "type": "text", "text": text }], "isError": status != 0 });
    if let Some(value) = value {
        result["structuredContent"] = value;
    }
    result
}
