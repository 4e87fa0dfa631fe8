//! JSON-RPC 2.0 as every server here speaks it, in lines or over HTTP, with one set of limits.

mod calls;
pub mod guard;
pub mod http;
mod lines;
mod server;
mod write_timeout;

use std::sync::Arc;

pub use lines::{Input, Output, stdio};
use serde_json::{Value, json};
pub use server::{Peer, ServerOptions, serve};
pub use write_timeout::WriteTimeout;

/// Nesting stops at 128 levels, where `serde_json` does.
pub const MAX_MESSAGE_BYTES: usize = 32 << 20;
pub const MAX_CONNECTIONS: usize = 512;

pub const PARSE_ERROR: i64 = -32700;
pub const INVALID_REQUEST: i64 = -32600;
pub const NO_SUCH_METHOD: i64 = -32601;
pub const INVALID_PARAMS: i64 = -32602;
pub const INTERNAL_ERROR: i64 = -32603;
/// The first of the codes that JSON-RPC leaves to a server.
pub const REFUSED: i64 = -32000;

pub struct RpcError {
    code: i64,
    message: String,
}

impl RpcError {
    pub fn new(code: i64, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub fn no_method(method: &str) -> Self {
        Self::new(NO_SUCH_METHOD, format!("method not found: {}", truncated(method)))
    }
}

/// The start of a name that a client sent, for an error to repeat.
pub fn truncated(name: &str) -> &str {
    &name[..name.floor_char_boundary(80)]
}

pub struct Call {
    pub method: String,
    pub params: Value,
    /// The client, where the transport can take a request to it.
    pub peer: Option<Arc<Peer>>,
}

pub enum Message {
    Request { id: Value, method: String, params: Value },
    Notification { method: String, params: Value },
    Response { id: Value, body: Value },
}

impl Message {
    /// The error is the response to send.
    pub fn parse(bytes: &[u8]) -> Result<Self, Value> {
        let mut json: Value = serde_json::from_slice(bytes)
            .map_err(|error| error_response(Value::Null, PARSE_ERROR, format!("parse error: {error}")))?;
        let Some(members) = json.as_object_mut() else {
            let message = "a message is one JSON object. Send a batch one at a time";
            return Err(error_response(Value::Null, INVALID_REQUEST, message));
        };
        let (id, params) = (members.remove("id"), members.remove("params").unwrap_or_default());
        if id.as_ref().is_some_and(|id| id.is_object() || id.is_array() || id.is_boolean()) {
            return Err(error_response(Value::Null, INVALID_REQUEST, "id must be a string or a number"));
        }
        match (members.remove("method"), id) {
            // Answering an answer could go on for ever.
            (None, id) if members.contains_key("result") || members.contains_key("error") => {
                Ok(Self::Response { id: id.unwrap_or_default(), body: json })
            }
            (_, id) if members.get("jsonrpc").is_none_or(|version| version != "2.0") => {
                Err(error_response(id.unwrap_or_default(), INVALID_REQUEST, "jsonrpc must be \"2.0\""))
            }
            (Some(Value::String(method)), Some(id)) => Ok(Self::Request { id, method, params }),
            (Some(Value::String(method)), None) => Ok(Self::Notification { method, params }),
            (_, id) => Err(error_response(id.unwrap_or_default(), INVALID_REQUEST, "method must be a string")),
        }
    }
}

pub fn request(id: u64, method: &str, params: Value) -> Value {
    let mut request = json!({ "jsonrpc": "2.0", "id": id, "method": method });
    request["params"] = params;
    request
}

pub fn response(id: Value, outcome: Result<Value, RpcError>) -> Value {
    let mut response = json!({ "jsonrpc": "2.0", "id": id });
    match outcome {
        Ok(result) => response["result"] = result,
        Err(RpcError { code, message }) => response["error"] = json!({ "code": code, "message": message }),
    }
    response
}

pub fn error_response(id: Value, code: i64, message: impl Into<String>) -> Value {
    response(id, Err(RpcError::new(code, message)))
}

fn too_large() -> Value {
    error_response(Value::Null, INVALID_REQUEST, format!("the message is larger than {} MB", MAX_MESSAGE_BYTES >> 20))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_malformed_message_gets_its_code_and_keeps_its_id() {
        for (text, code, id) in [
            ("{", PARSE_ERROR, Value::Null),
            ("[]", INVALID_REQUEST, Value::Null),
            (r#"{"jsonrpc":"1.0","id":"a","method":"ping"}"#, INVALID_REQUEST, json!("a")),
            (r#"{"jsonrpc":"2.0","id":7,"method":3}"#, INVALID_REQUEST, json!(7)),
            (r#"{"jsonrpc":"2.0","id":{},"method":"ping"}"#, INVALID_REQUEST, Value::Null),
        ] {
            let Err(reply) = Message::parse(text.as_bytes()) else { panic!("{text} was taken") };
            assert_eq!((&reply["error"]["code"], &reply["id"]), (&json!(code), &id), "{text}");
        }
        assert!(matches!(Message::parse(br#"{"id":null,"error":{}}"#), Ok(Message::Response { .. })));
    }
}
