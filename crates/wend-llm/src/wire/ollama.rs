//! Ollama's `/api/chat`.

use serde_json::{Value, json};

use super::{Call, Format, Reply, text};
use crate::schema::Dialect;
use crate::{Error, Part, Unusable, Usage};

pub fn body(call: &Call<'_>, mut body: Value) -> Result<Value, Error> {
    let mut content = call.stable.concat();
    let mut images = Vec::new();
    for part in call.parts {
        match part {
            Part::Text(text) => content.push_str(text),
            Part::Image(image, _) => images.push(call.inline(image)?.1),
        }
    }
    let mut user = json!({ "role": "user", "content": content });
    if !images.is_empty() {
        user["images"] = images.into();
    }
    let system = (!call.system.is_empty()).then(|| json!({ "role": "system", "content": call.system }));
    body["model"] = call.endpoint.model.as_str().into();
    body["messages"] = system.into_iter().chain([user]).collect();
    // Otherwise Ollama drops the start of a long prompt, which is the task, and answers as if it had read it.
    for switch in ["stream", "truncate", "shift"] {
        body[switch] = false.into();
    }
    if let Format::Schema(schema) = call.format {
        body["format"] = schema.written(Dialect::Grammar).clone();
    }
    Ok(body)
}

pub fn parse_reply(reply: &Value) -> Option<Reply> {
    let message = reply.get("message").filter(|message| message.is_object())?;
    let counts = reply.as_object()?.iter().filter(|(name, _)| name.ends_with("_count") || name.ends_with("_duration"));
    Some(Reply {
        text: text(&message["content"]),
        reasoning: text(&message["thinking"]),
        stop: (reply["done_reason"] == "length" || reply["done"] == false).then_some(Unusable::CutOff),
        usage: Usage {
            input_tokens: reply["prompt_eval_count"].as_u64(),
            output_tokens: reply["eval_count"].as_u64(),
            ..Usage::default()
        },
        raw_usage: Value::Object(counts.map(|(name, count)| (name.clone(), count.clone())).collect()),
    })
}
