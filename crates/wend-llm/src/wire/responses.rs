//! OpenAI's Responses API.

use serde_json::{Value, json};

use super::{Call, Format, Reply, TOOL_DESCRIPTION, list, text};
use crate::{Detail, Part, Unusable, Usage};

pub fn body(call: &Call<'_>, mut body: Value) -> Value {
    // The sampling fields come under their names in Chat Completions.
    let mut take = |name| body.as_object_mut().and_then(|fields| fields.remove(name));
    let (limit, effort) = (take("max_completion_tokens").or(take("max_tokens")), take("reasoning_effort"));
    if let Some(limit) = limit {
        body["max_output_tokens"] = limit;
    }
    if let Some(effort) = effort {
        body["reasoning"]["effort"] = effort;
    }
    let content: Vec<_> = call.stable_blocks(text_block).into_iter().chain(call.parts.iter().map(block)).collect();
    // The newest models put `instructions` after the input, where no cache serves it. So the system text is input.
    let system = call.system_block(text_block).map(|block| json!({ "role": "system", "content": [block] }));
    body["model"] = call.endpoint.model.as_str().into();
    body["input"] = system.into_iter().chain([json!({ "role": "user", "content": content })]).collect();
    // Otherwise OpenAI keeps each page for at least 30 days.
    body["store"] = false.into();
    call.caching.configure(&mut body);
    match call.format {
        Format::Free => {}
        Format::Json => body["text"]["format"] = json!({ "type": "json_object" }),
        Format::Schema(schema) => {
            body["text"]["format"] = call.named_schema(schema);
            body["text"]["format"]["type"] = "json_schema".into();
        }
        Format::Tool { schema, forced } => {
            let name = schema.name();
            body["tools"] = json!([{
                "type": "function", "name": name, "description": TOOL_DESCRIPTION, "strict": false,
                "parameters": call.parameters(schema),
            }]);
            body["tool_choice"] = if forced { json!({ "type": "function", "name": name }) } else { "auto".into() };
        }
    }
    body
}

fn text_block(text: &str) -> Value {
    json!({ "type": "input_text", "text": text })
}

fn block(part: &Part) -> Value {
    match part {
        Part::Text(text) => text_block(text),
        Part::Image(image, detail) => {
            let detail = match detail {
                Detail::Auto => "auto",
                Detail::Low => "low",
                Detail::High => "high",
            };
            json!({ "type": "input_image", "image_url": image.url(), "detail": detail })
        }
    }
}

pub fn parse_reply(reply: &Value) -> Option<Reply> {
    let output = reply.get("output").filter(|output| output.is_array() && reply["error"].is_null())?;
    let items = |kind: &'static str| list(output).filter(move |item| item["type"] == kind);
    // A model may comment on its work in a message of its own before it answers.
    let answer = items("message").filter(|message| message["phase"] != "commentary").last();
    let joined = |field: &str| -> String {
        answer.into_iter().flat_map(|message| list(&message["content"])).map(|block| text(&block[field])).collect()
    };
    let refusal = joined("refusal");
    let stop = match (reply["status"].as_str(), reply["incomplete_details"]["reason"].as_str()) {
        _ if !refusal.is_empty() => Some(Unusable::Refusal(refusal)),
        (_, Some("max_output_tokens")) => Some(Unusable::CutOff),
        (_, Some("content_filter")) => Some(Unusable::Filtered),
        (None | Some("completed"), None) => None,
        (_, Some(reason)) | (Some(reason), None) => Some(Unusable::Stopped(reason.into())),
    };
    let thoughts = items("reasoning").flat_map(|item| list(&item["summary"]).chain(list(&item["content"])));
    let usage = &reply["usage"];
    Some(Reply {
        text: items("function_call").next().map_or_else(|| joined("text"), |call| text(&call["arguments"])),
        reasoning: thoughts.map(|block| text(&block["text"])).collect::<Vec<_>>().join("\n"),
        stop,
        usage: Usage {
            input_tokens: usage["input_tokens"].as_u64(),
            cached_tokens: usage["input_tokens_details"]["cached_tokens"].as_u64(),
            cache_write_tokens: usage["input_tokens_details"]["cache_write_tokens"].as_u64(),
            output_tokens: usage["output_tokens"].as_u64(),
            reasoning_tokens: usage["output_tokens_details"]["reasoning_tokens"].as_u64(),
            ..Usage::default()
        },
        raw_usage: usage.clone(),
    })
}
