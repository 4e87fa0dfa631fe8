//! A stand-in for each provider, which rejects what breaks its [`rules`].

use serde_json::{Value, json};

use super::rules::{self, is_one_of};
use crate::harness::{Request, Response, Site};

pub const KEY: &str = "sk-0123456789";
pub const MODEL: &str = "m-1";

/// What a mock says, unless its answer is scripted.
pub const DONE: &str = r#"{"memory": "", "action": [{"done": {"text": "the answer", "success": true}}]}"#;

pub fn reply(status: u16, body: &Value) -> Response {
    Response::new(status, "application/json", body.to_string())
}

pub fn error(status: u16, message: &str) -> Response {
    reply(status, &json!({ "error": { "message": message } })).header("retry-after", "0")
}

pub fn chat(content: &str, ending: &str) -> Response {
    let usage =
        json!({ "prompt_tokens": 100, "completion_tokens": 10, "prompt_tokens_details": { "cached_tokens": 60 } });
    reply(200, &json!({ "choices": [{ "message": { "content": content }, "finish_reason": ending }], "usage": usage }))
}

pub fn body(request: &Request) -> Value {
    serde_json::from_str(&request.body).unwrap_or_default()
}

pub fn path(provider: &str, model: &str) -> String {
    match provider {
        "azure-openai" => format!("/v1/openai/deployments/{model}/chat/completions"),
        "anthropic" => "/v1/messages".into(),
        "gemini" => format!("/v1/models/{model}:generateContent"),
        "ollama" => "/api/chat".into(),
        _ => "/v1/chat/completions".into(),
    }
}

/// It answers [`DONE`], for 100 tokens in and 10 out. Its base URL is `/v1`.
pub fn provider(name: &'static str, model: &str) -> Site {
    let site = Site::at("127.0.0.1");
    site.respond("/v1/models", reply(200, &json!({ "data": [{ "id": model }] })));
    site.respond("/api/show", reply(200, &json!({ "capabilities": ["completion", "vision"] })));
    let serve = move |request: &Request| {
        let (header, key) = match name {
            "azure-openai" => ("api-key", KEY.into()),
            "anthropic" => ("x-api-key", KEY.into()),
            "gemini" => ("x-goog-api-key", KEY.into()),
            _ => ("authorization", format!("Bearer {KEY}")),
        };
        if !["vllm", "ollama"].contains(&name) && request.headers.get(header).is_none_or(|sent| sent != &key) {
            return error(401, "no key");
        }
        let body = body(request);
        let is_responses = request.path.ends_with("/responses");
        if body["model"] == "gpt-5" {
            let error = json!({ "message": "The model `gpt-5` does not exist", "code": "model_not_found" });
            return reply(404, &json!({ "error": error }));
        }
        if name == "openai-compatible" && !is_responses && is_one_of(&body, &["-pro", "-healthcare"]) {
            return error(404, "This model is only supported in v1/responses and not in v1/chat/completions.");
        }
        let verdict = match name {
            _ if is_responses => rules::responses(&body),
            "anthropic" => rules::anthropic(request, &body),
            "gemini" => rules::gemini(&body),
            "ollama" => rules::ollama(&body),
            _ => rules::openai(name, request, &body),
        };
        verdict.map_or_else(|why| error(400, &why), |()| answer(if is_responses { "responses" } else { name }, &body))
    };
    site.route(&path(name, model), serve).route("/v1/responses", serve).route("/openai/v1/responses", serve);
    site
}

pub fn asks_for_reasoning(request: &Value) -> bool {
    let properties = &request["tools"][0]["input_schema"]["properties"];
    is_one_of(request, &["opus-5", "sonnet-5"])
        && ["thinking", "reasoning"].iter().any(|name| properties.get(name).is_some())
}

fn answer(provider: &str, request: &Value) -> Response {
    let (tool, output) = (&request["tools"][0], serde_json::from_str::<Value>(DONE).unwrap());
    let body = match provider {
        "responses" => json!({
            "status": "completed",
            "error": null,
            "output": [
                { "type": "reasoning", "summary": [{ "type": "summary_text", "text": "Let me see." }] },
                { "type": "message", "phase": "commentary", "content": [{ "type": "output_text", "text": "I will send {}." }] },
                if tool.is_null() { json!({ "type": "message", "content": [{ "type": "output_text", "text": DONE }] }) } else { json!({ "type": "function_call", "arguments": DONE }) },
            ],
            "usage": {
                "input_tokens": 100, "input_tokens_details": { "cached_tokens": 60, "cache_write_tokens": 30 },
                "output_tokens": 10, "output_tokens_details": { "reasoning_tokens": 4 },
            },
        }),
        "anthropic" if asks_for_reasoning(request) => json!({
            "content": [],
            "stop_reason": "refusal",
            "stop_details": { "type": "refusal", "category": "reasoning_extraction", "explanation": null },
        }),
        "anthropic" => json!({
            "content": [
                { "type": "thinking", "thinking": "Let me see.", "signature": "" },
                if tool.is_null() { json!({ "type": "text", "text": DONE }) } else { json!({ "type": "tool_use", "name": tool["name"], "input": output }) },
            ],
            "stop_reason": "end_turn",
            "usage": { "input_tokens": 10, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 30, "output_tokens": 10 },
        }),
        "gemini" => json!({
            "candidates": [{ "content": { "parts": [{ "text": "Let me see.", "thought": true }, { "text": DONE }] }, "finishReason": "STOP" }],
            "usageMetadata": { "promptTokenCount": 100, "cachedContentTokenCount": 60, "candidatesTokenCount": 6, "thoughtsTokenCount": 4 },
        }),
        "ollama" => {
            json!({ "message": { "content": DONE, "thinking": "Let me see." }, "done": true, "prompt_eval_count": 100, "eval_count": 10 })
        }
        _ if tool.is_object() => json!({
            "choices": [{ "message": { "content": null, "tool_calls": [{ "function": { "arguments": DONE } }] }, "finish_reason": "tool_calls" }],
            "usage": { "prompt_tokens": 100, "completion_tokens": 10 },
        }),
        _ if request["response_format"].is_null() => {
            return chat(&format!("Let me see.</think>Here:\n```json\n{DONE}\n```"), "stop");
        }
        _ => return chat(DONE, "stop"),
    };
    reply(200, &body)
}
