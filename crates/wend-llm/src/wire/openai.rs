//! OpenAI's Chat Completions, which twelve providers speak.

use serde_json::{Value, json};

use super::{Caching, Call, Format, Reply, TOOL_DESCRIPTION, list, text, text_block};
use crate::completion::sum;
use crate::provider::Id;
use crate::{Detail, Part, Unusable, Usage};

pub fn body(call: &Call<'_>, mut body: Value) -> Value {
    let provider = call.endpoint.provider;
    let (system, content) = contents(call);
    let system = system.map(|content| json!({ "role": "system", "content": content }));
    call.caching.configure(&mut body);
    body["model"] = call.endpoint.model.as_str().into();
    body["messages"] = system.into_iter().chain([json!({ "role": "user", "content": content })]).collect();
    match call.format {
        Format::Free => {}
        Format::Json => body["response_format"] = json!({ "type": "json_object" }),
        Format::Schema(schema) => {
            body["response_format"] = json!({ "type": "json_schema", "json_schema": call.named_schema(schema) });
        }
        Format::Tool { schema, forced } => {
            let function = json!({ "name": schema.name(), "description": TOOL_DESCRIPTION, "parameters": call.parameters(schema) });
            body["tools"] = json!([{ "type": "function", "function": function }]);
            body["tool_choice"] = match (forced, provider.id) {
                (false, _) => "auto".into(),
                // llama.cpp takes no function's name here.
                (true, Id::Local) => "required".into(),
                (true, _) => json!({ "type": "function", "function": { "name": schema.name() } }),
            };
        }
    }
    body
}

/// The contents of the system's message and of the user's.
fn contents(call: &Call<'_>) -> (Option<Value>, Value) {
    if call.caching != Caching::Unmarked {
        let parts = call.parts.iter().filter(|part| !matches!(part, Part::Text(text) if text.trim().is_empty()));
        let user = call.stable_blocks(text_block).into_iter().chain(parts.map(part)).collect();
        return (call.system_block(text_block).map(|block| json!([block])), user);
    }
    let user = match call.merged().as_slice() {
        // Servers for text-only models take no list of parts.
        [Part::Text(text)] => text.as_str().into(),
        parts => parts.iter().map(part).collect(),
    };
    ((!call.system.is_empty()).then(|| call.system.as_str().into()), user)
}

fn part(part: &Part) -> Value {
    match part {
        Part::Text(text) => text_block(text),
        Part::Image(image, detail) => {
            let mut part = json!({ "type": "image_url", "image_url": { "url": image.url() } });
            match detail {
                Detail::Auto => {}
                Detail::Low => part["image_url"]["detail"] = "low".into(),
                Detail::High => part["image_url"]["detail"] = "high".into(),
            }
            part
        }
    }
}

pub fn parse_reply(reply: &Value) -> Option<Reply> {
    let choice = &reply["choices"][0];
    let message = &choice["message"];
    let ending = choice["finish_reason"].as_str();
    if !(message.is_object() || ending == Some("content_filter")) || ending == Some("error") {
        return None;
    }
    // Mistral's reasoning models give a list of chunks.
    let chunks = |of: &Value| list(of).map(|chunk| text(&chunk["text"])).collect::<String>();
    let content = text(&message["content"]) + &chunks(&message["content"]);
    let reasoning =
        [&message["reasoning_content"], &message["reasoning"]].into_iter().map(text).find(|t| !t.is_empty());
    let stop = match (text(&message["refusal"]), ending) {
        (refusal, _) if !refusal.is_empty() => Some(Unusable::Refusal(refusal)),
        (_, Some("content_filter")) => Some(Unusable::Filtered),
        (_, Some("length" | "model_length")) => Some(Unusable::CutOff),
        _ => None,
    };
    Some(Reply {
        text: match &message["tool_calls"][0]["function"]["arguments"] {
            Value::Null => content,
            Value::String(arguments) => arguments.clone(),
            arguments => arguments.to_string(),
        },
        reasoning: reasoning
            .unwrap_or_else(|| list(&message["content"]).map(|chunk| chunks(&chunk["thinking"])).collect()),
        stop,
        usage: usage(&reply["usage"]),
        raw_usage: reply["usage"].clone(),
    })
}

fn usage(usage: &Value) -> Usage {
    let input = usage["prompt_tokens"].as_u64();
    let output = usage["completion_tokens"].as_u64();
    let reasoning = usage["completion_tokens_details"]["reasoning_tokens"].as_u64();
    // Some servers count reasoning beside the output and not in it, as their total shows.
    let is_apart = reasoning.is_some() && usage["total_tokens"].as_u64() == sum([input, output, reasoning]);
    Usage {
        input_tokens: input,
        cached_tokens: usage["prompt_tokens_details"]["cached_tokens"]
            .as_u64()
            .or(usage["prompt_cache_hit_tokens"].as_u64()),
        cache_write_tokens: usage["prompt_tokens_details"]["cache_write_tokens"].as_u64(),
        output_tokens: if is_apart { sum([output, reasoning]) } else { output },
        reasoning_tokens: reasoning,
        ..Usage::default()
    }
}
