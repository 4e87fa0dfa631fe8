//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{Call, Format, Reply, list, text};
use crate::completion::sum;
use crate::schema::Dialect;
use crate::{Part, Unusable, Usage};

pub fn body(call: &Call<'_>, mut body: Value) -> Value {
    let cached = json!({ "type": "ephemeral" });
    let mut content: Vec<_> = call.stable.iter().filter_map(|text| text_block(text)).collect();
    if let Some(last) = content.last_mut() {
        last["cache_control"] = cached.clone();
    }
    content.extend(call.parts.iter().filter_map(|part| block(part)));
    body["model"] = call.endpoint.model.as_str().into();
    if let Some(mut system) = text_block(&call.system) {
        system["cache_control"] = cached;
        body["system"] = json!([system]);
    }
    body["messages"] = json!([{ "role": "user", "content": content }]);
    if let Format::Tool { schema, forced } = call.format {
        let name = schema.name();
        body["tools"] = json!([{ "name": name, "description": "Give your answer", "input_schema": schema.written(Dialect::Plain) }]);
        body["tool_choice"] = if forced { json!({ "type": "tool", "name": name }) } else { json!({ "type": "auto" }) };
        body["tool_choice"]["disable_parallel_tool_use"] = true.into();
    }
    body
}

/// Anthropic rejects a blank text block.
fn text_block(text: &str) -> Option<Value> {
    (!text.trim().is_empty()).then(|| json!({ "type": "text", "text": text }))
}

fn block(part: &Part) -> Option<Value> {
    let source = match part {
        Part::Text(text) => return text_block(text),
        Part::Image(image, _) => match image.inline() {
            Some((media_type, data)) => json!({ "type": "base64", "media_type": media_type, "data": data }),
            None => json!({ "type": "url", "url": image.url() }),
        },
    };
    Some(json!({ "type": "image", "source": source }))
}

pub fn parse_reply(reply: &Value) -> Option<Reply> {
    let content = reply.get("content").filter(|content| content.is_array())?;
    let joined = |field: &str| list(content).map(|block| text(&block[field])).collect::<String>();
    let call = list(content).find(|block| block["type"] == "tool_use");
    let stop = match reply["stop_reason"].as_str() {
        Some("refusal") => {
            let reasons = [text(&reply["stop_details"]["explanation"]), joined("text"), "it gave no reason".into()];
            reasons.into_iter().find(|reason| !reason.is_empty()).map(Unusable::Refusal)
        }
        Some("max_tokens" | "model_context_window_exceeded") => Some(Unusable::CutOff),
        _ => None,
    };
    let usage = &reply["usage"];
    let read = usage["cache_read_input_tokens"].as_u64();
    let written = usage["cache_creation_input_tokens"].as_u64();
    Some(Reply {
        text: call.map_or_else(|| joined("text"), |call| call["input"].to_string()),
        reasoning: joined("thinking"),
        stop,
        usage: Usage {
            input_tokens: sum([usage["input_tokens"].as_u64(), read, written]),
            cached_tokens: read,
            cache_write_tokens: written,
            output_tokens: usage["output_tokens"].as_u64(),
            reasoning_tokens: usage["output_tokens_details"]["thinking_tokens"].as_u64(),
            ..Usage::default()
        },
        raw_usage: usage.clone(),
    })
}
