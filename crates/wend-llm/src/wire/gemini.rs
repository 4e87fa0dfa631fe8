//! Gemini's `generateContent`.

use serde_json::{Value, json};

use super::{Call, Format, Reply, list, text};
use crate::completion::sum;
use crate::schema::Dialect;
use crate::{Error, Part, Unusable, Usage};

/// The finish reasons that mean a filter. Some have a twin for images.
const FILTERS: &[&str] =
    &["SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "ESCALATION", "MODEL_ARMOR"];

pub fn body(call: &Call<'_>, mut body: Value) -> Result<Value, Error> {
    let part = |part: &Part| match part {
        Part::Text(text) => Ok(json!({ "text": text })),
        Part::Image(image, _) => {
            call.inline(image).map(|(kind, data)| json!({ "inlineData": { "mimeType": kind, "data": data } }))
        }
    };
    let parts: Value = call.merged().iter().map(part).collect::<Result<_, _>>()?;
    if !call.system.is_empty() {
        body["systemInstruction"] = json!({ "parts": [{ "text": call.system }] });
    }
    body["contents"] = json!([{ "role": "user", "parts": parts }]);
    if let Format::Schema(schema) = call.format {
        body["generationConfig"]["responseMimeType"] = "application/json".into();
        body["generationConfig"]["responseJsonSchema"] = schema.written(Dialect::Gemini).clone();
    }
    Ok(body)
}

pub fn parse_reply(reply: &Value) -> Option<Reply> {
    let candidate = &reply["candidates"][0];
    let stop = match candidate["finishReason"].as_str() {
        _ if reply["promptFeedback"]["blockReason"].is_string() => Some(Unusable::Filtered),
        _ if !candidate.is_object() => return None,
        None | Some("STOP" | "FINISH_REASON_UNSPECIFIED") => None,
        Some("MAX_TOKENS" | "CONTINUATION") => Some(Unusable::CutOff),
        Some(reason) if FILTERS.contains(&reason.trim_start_matches("IMAGE_")) => Some(Unusable::Filtered),
        Some(reason) => Some(Unusable::Stopped(reason.into())),
    };
    let joined = |thought: bool| {
        let parts = list(&candidate["content"]["parts"]).filter(|part| (part["thought"] == true) == thought);
        parts.map(|part| text(&part["text"])).collect()
    };
    let usage = &reply["usageMetadata"];
    let thoughts = usage["thoughtsTokenCount"].as_u64();
    Some(Reply {
        text: joined(false),
        reasoning: joined(true),
        stop,
        usage: Usage {
            input_tokens: usage["promptTokenCount"].as_u64(),
            cached_tokens: usage["cachedContentTokenCount"].as_u64(),
            output_tokens: sum([usage["candidatesTokenCount"].as_u64(), thoughts]),
            reasoning_tokens: thoughts,
            ..Usage::default()
        },
        raw_usage: usage.clone(),
    })
}
