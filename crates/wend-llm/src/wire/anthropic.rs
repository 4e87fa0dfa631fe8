//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{Call, Format, Reply, TOOL_DESCRIPTION, list, text, text_block};
use crate::completion::sum;
use crate::{Part, Unusable, Usage};

pub fn body(call: &Call<'_>, mut body: Value) -> Value {
    let mut content = call.stable_blocks(text_block);
    content.extend(call.parts.iter().filter_map(block));
    body["model"] = call.endpoint.model.as_str().into();
    if let Some(system) = call.system_block(text_block) {
        body["system"] = json!([system]);
    }
    body["messages"] = json!([{ "role": "user", "content": content }]);
    if let Format::Tool { schema, forced } = call.format {
        let name = schema.name();
        body["tools"] =
            json!([{ "name": name, "description": TOOL_DESCRIPTION, "input_schema": call.parameters(schema) }]);
        body["tool_choice"] = if forced { json!({ "type": "tool", "name": name }) } else { json!({ "type": "auto" }) };
        body["tool_choice"]["disable_parallel_tool_use"] = true.into();
    }
    body
}

/// Anthropic rejects a blank text block.
fn block(part: &Part) -> Option<Value> {
    let source = match part {
        Part::Text(text) => return (!text.trim().is_empty()).then(|| text_block(text)),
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
            let details = &reply["stop_details"];
            let reasons = [text(&details["explanation"]), joined("text")];
            let reason = reasons.iter().find(|reason| !reason.is_empty()).map_or("it gave no reason", String::as_str);
            let category = details["category"].as_str().map(|name| format!("(category {name}) ")).unwrap_or_default();
            Some(Unusable::Refusal(category + reason))
        }
        Some("max_tokens" | "model_context_window_exceeded") => Some(Unusable::CutOff),
        None | Some("end_turn" | "tool_use" | "stop_sequence") => None,
        Some(reason) => Some(Unusable::Stopped(reason.into())),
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
