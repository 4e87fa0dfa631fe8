//! What each provider rejects, as its SDK, its documentation or its users' reports say. Models are listed by name
//! here, so that these rules share nothing with the code that they test.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::harness::Request;

pub type Verdict = Result<(), String>;

const NEW_GPTS: &[&str] = &["gpt-5.6", "gpt-6"];
const CLAUDES_WITHOUT_BUDGET: &[&str] = &["opus-4-7", "opus-4-8", "opus-5", "sonnet-5", "haiku-5", "fable-5"];
const CLAUDES_WITHOUT_FORCING: &[&str] = &["opus-5-5", "opus-5-6", "sonnet-5-5", "sonnet-5-6", "fable-5-2"];
const CLAUDES_THAT_MUST_THINK: &[&str] = &["opus-5-5", "opus-5-6", "sonnet-5-6", "fable-5"];

pub fn is_one_of(body: &Value, models: &[&str]) -> bool {
    let name = body["model"].as_str().unwrap_or_default();
    models.iter().any(|model| name.contains(model) || name.replace('.', "-").contains(model))
}

/// The value, and every value within it.
pub fn nodes(value: &Value) -> Vec<&Value> {
    let children = list(value).chain(value.as_object().into_iter().flat_map(|fields| fields.values()));
    std::iter::once(value).chain(children.flat_map(nodes)).collect()
}

pub fn count_with(value: &Value, field: &str) -> usize {
    nodes(value).iter().filter(|node| node.get(field).is_some()).count()
}

/// The width and height of the image in a block of Anthropic's.
pub fn image_size(block: &Value) -> Option<(u32, u32)> {
    let bytes = BASE64_STANDARD.decode(block["source"]["data"].as_str()?).ok()?;
    let reader = image::ImageReader::new(std::io::Cursor::new(bytes)).with_guessed_format().ok()?;
    (block["source"]["media_type"] == reader.format()?.to_mime_type()).then(|| reader.into_dimensions().ok())?
}

fn need(holds: bool, complaint: &str) -> Verdict {
    if holds { Ok(()) } else { Err(complaint.into()) }
}

fn only(object: &Value, known: &str) -> Verdict {
    let mut names = object.as_object().into_iter().flatten().map(|(name, _)| name);
    names
        .find(|name| !known.split(' ').any(|known| known == *name))
        .map_or(Ok(()), |name| Err(format!("unknown field {name}")))
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn each_subschema(schema: &Value, check: &dyn Fn(&Value) -> Verdict) -> Verdict {
    need(schema.is_object(), "a schema must be an object")?;
    check(schema)?;
    let named = ["properties", "$defs"]
        .into_iter()
        .filter_map(|keyword| schema[keyword].as_object())
        .flat_map(|all| all.values());
    named.chain(list(&schema["anyOf"])).chain(schema.get("items")).try_for_each(|child| each_subschema(child, check))
}

fn strict(schema: &Value) -> Verdict {
    only(schema, "type description enum properties required additionalProperties items anyOf $ref $defs")?;
    need(
        ["type", "anyOf", "$ref", "enum"].iter().any(|keyword| schema.get(keyword).is_some()),
        "schema must have a type",
    )?;
    let is_object = schema["type"] == "object" || list(&schema["type"]).any(|kind| kind == "object");
    let mut names = schema["properties"].as_object().into_iter().flatten().map(|(name, _)| name);
    need(!is_object || schema["additionalProperties"] == false, "additionalProperties must be false")?;
    need(
        names.all(|name| list(&schema["required"]).any(|required| required == name)),
        "every property must be required",
    )
}

fn grammar(schema: &Value) -> Verdict {
    need(
        schema.get("pattern").is_none() && schema["maxLength"].as_u64().unwrap_or(0) <= 1000,
        "failed to parse grammar",
    )
}

fn groq(schema: &Value) -> Verdict {
    let lists_none = schema["properties"].as_object().is_none_or(serde_json::Map::is_empty);
    need(!(lists_none && schema.get("required").is_some()), "'required' present but 'properties' is missing")
}

fn forcing(body: &Value, is_forced: bool) -> Verdict {
    need(
        !(is_forced && is_one_of(body, CLAUDES_WITHOUT_FORCING)),
        r#"tool_choice: type "tool" and "any" are not supported for this model."#,
    )
}

/// The rules that hold on both of OpenAI's APIs.
fn gpt(body: &Value, effort: &Value) -> Verdict {
    let is_new = is_one_of(body, NEW_GPTS);
    let has_marks = body.get("prompt_cache_options").is_some() || count_with(body, "prompt_cache_breakpoint") > 0;
    need(is_new || !has_marks, "prompt_cache_breakpoint is not supported on this model")?;
    need(
        !(is_new && effort != "none" && body.get("temperature").is_some()),
        "Unsupported parameter: 'temperature' is not supported with this model.",
    )?;
    need(
        !(effort == "none" && is_one_of(body, &["gpt-6.2"])),
        "Unsupported value: the reasoning effort 'none' is not supported with this model.",
    )
}

fn openrouter(body: &Value) -> Verdict {
    let schema = nodes(&body["response_format"]);
    let unions = schema.iter().filter(|node| node["type"].is_array() || node["anyOf"].is_array()).count();
    need(unions <= 16 || !is_one_of(body, &["claude"]), "Schemas contains too many parameters with union types")?;
    need(count_with(body, "cache_control") <= 4, "at most 4 blocks with cache_control")?;
    forcing(body, body["tool_choice"].is_object())
}

pub fn responses(body: &Value) -> Verdict {
    only(
        body,
        "model input store text tools tool_choice temperature max_output_tokens reasoning prompt_cache_options",
    )?;
    gpt(body, &body["reasoning"]["effort"])?;
    for block in list(&body["input"]).flat_map(|message| list(&message["content"])) {
        match block["type"].as_str() {
            Some("input_text") => only(block, "type text prompt_cache_breakpoint")?,
            Some("input_image") => {
                need(block["image_url"].is_string() && block["detail"].is_string(), "invalid image")?
            }
            _ => return Err("Supported values are: 'input_text' and 'input_image'".into()),
        }
    }
    list(&body["tools"]).try_for_each(|tool| only(tool, "type name description parameters strict"))?;
    let format = &body["text"]["format"];
    only(format, "type name schema strict")?;
    format.get("schema").map_or(Ok(()), |schema| each_subschema(schema, &strict))
}

pub fn openai(provider: &str, request: &Request, body: &Value) -> Verdict {
    let own = match provider {
        "openai-compatible" => "max_completion_tokens reasoning_effort prompt_cache_options",
        "azure-openai" | "groq" | "cerebras" => "max_completion_tokens reasoning_effort",
        "qwen" => "max_tokens enable_thinking thinking_budget",
        "deepseek" | "doubao" => "max_tokens reasoning_effort thinking",
        "vercel" => "max_tokens reasoning",
        "vllm" => "max_tokens reasoning_effort top_p top_k chat_template_kwargs",
        _ => "max_tokens reasoning_effort",
    };
    only(body, &format!("model messages temperature response_format tools tool_choice {own}"))?;
    match provider {
        "openai-compatible" => {
            gpt(body, &body["reasoning_effort"])?;
            need(
                !(is_one_of(body, NEW_GPTS) && body.get("tools").is_some() && body["reasoning_effort"] != "none"),
                "Function tools with reasoning_effort are not supported in /v1/chat/completions. Use /v1/responses.",
            )?;
        }
        "openrouter" => openrouter(body)?,
        "groq" => {
            let schemas =
                [&body["response_format"]["json_schema"]["schema"], &body["tools"][0]["function"]["parameters"]];
            schemas
                .into_iter()
                .filter(|schema| schema.is_object())
                .try_for_each(|schema| each_subschema(schema, &groq))?;
            need(request.body.len() <= 4 << 20, "Request Entity Too Large")?;
            let most = if is_one_of(body, &["qwen3"]) { 3 } else { 5 };
            let too_many = format!("Too many images provided.  This model supports up to {most} images");
            need(count_with(body, "image_url") <= most, &too_many)?;
        }
        _ => {}
    }
    need(provider != "azure-openai" || request.query.starts_with("api-version="), "api-version is missing")?;
    need(
        provider != "doubao" || !["none", "xhigh"].iter().any(|effort| body["reasoning_effort"] == *effort),
        "invalid effort",
    )?;
    let deepseek_thinks = provider == "deepseek" && body["thinking"]["type"] != "disabled";
    need(!(deepseek_thinks && body["tool_choice"].is_object()), "Thinking mode does not support this tool_choice")?;
    let format = &body["response_format"];
    need(
        format.is_null() || body["enable_thinking"] != true,
        "Json mode response is not supported when enable_thinking is true",
    )?;
    match format["type"].as_str() {
        Some("json_object") => {
            need(body["messages"].to_string().to_lowercase().contains("json"), "messages must contain the word 'json'")
        }
        Some(_) => {
            need(!["deepseek", "qwen"].contains(&provider), "This response_format type is unavailable")?;
            need(
                format["json_schema"]["name"].is_string() && format["json_schema"]["schema"]["type"] == "object",
                "invalid json_schema",
            )?;
            each_subschema(&format["json_schema"]["schema"], if provider == "vllm" { &grammar } else { &strict })
        }
        None => Ok(()),
    }
}

pub fn anthropic(request: &Request, body: &Value) -> Verdict {
    only(body, "model max_tokens system messages tools tool_choice thinking output_config temperature")?;
    need(
        request.headers.contains_key("anthropic-version") && body["max_tokens"].is_u64(),
        "a required field is missing",
    )?;
    let blocks = || list(&body["system"]).chain(list(&body["messages"][0]["content"]));
    need(
        blocks().all(|block| block["text"].as_str().is_none_or(|text| !text.trim().is_empty())),
        "text blocks must be non-empty",
    )?;
    let images: Vec<_> = blocks().filter(|block| block["type"] != "text").collect();
    for image in &images {
        let (width, height) = image_size(image).ok_or("Image does not match the provided media type")?;
        need(width.max(height) <= if images.len() > 20 { 2000 } else { 8000 }, "image dimensions exceed the maximum")?;
        need(image["source"]["data"].to_string().len() <= 5 << 20, "image exceeds 5 MB maximum")?;
    }
    need(
        blocks().filter(|block| block["cache_control"].is_object()).count() <= 4,
        "at most 4 blocks with cache_control",
    )?;
    need(
        list(&body["tools"]).all(|tool| tool["input_schema"]["type"] == "object"),
        "input_schema.type must be object",
    )?;
    let is_forced = body["tool_choice"]["type"] == "tool";
    forcing(body, is_forced)?;
    let is_adaptive_only = is_one_of(body, CLAUDES_WITHOUT_BUDGET);
    need(!is_adaptive_only || body["temperature"].is_null(), "`temperature` is deprecated for this model.")?;
    let may_stop_thinking = !is_one_of(body, CLAUDES_THAT_MUST_THINK);
    let takes_thinking = match body["thinking"]["type"].as_str() {
        Some("enabled") => !is_adaptive_only,
        Some("adaptive") => is_adaptive_only || is_one_of(body, &["4-6"]),
        Some("disabled") => may_stop_thinking && !is_one_of(body, &["sonnet-5-5"]),
        Some("between_tools") => may_stop_thinking,
        other => other.is_none(),
    };
    need(takes_thinking, "this thinking.type is not supported for this model")?;
    let Some(budget) = body["thinking"]["budget_tokens"].as_u64() else { return Ok(()) };
    need(
        budget >= 1024 && Some(budget) < body["max_tokens"].as_u64(),
        "max_tokens must be greater than thinking.budget_tokens",
    )?;
    need(!is_forced && body["temperature"].is_null(), "thinking allows neither a forced tool nor a temperature")
}

pub fn gemini(body: &Value) -> Verdict {
    let config = &body["generationConfig"];
    only(body, "contents systemInstruction generationConfig")?;
    only(config, "temperature maxOutputTokens thinkingConfig responseMimeType responseJsonSchema")?;
    only(&config["thinkingConfig"], "thinkingBudget thinkingLevel includeThoughts")?;
    list(&body["contents"][0]["parts"]).try_for_each(|part| only(part, "text inlineData"))?;
    let Some(schema) = config.get("responseJsonSchema") else { return Ok(()) };
    need(config["responseMimeType"] == "application/json", "responseMimeType is required")?;
    let known = "$defs $ref type format title description enum items minItems maxItems minimum maximum anyOf properties additionalProperties required";
    each_subschema(schema, &|schema| {
        let repeats_objects = schema.get("maxItems").is_some() && count_with(&schema["items"], "properties") > 0;
        need(!repeats_objects, "Request contains an invalid argument.")?;
        only(schema, known)
    })
}

pub fn ollama(body: &Value) -> Verdict {
    only(body, "model messages stream format options think truncate shift")?;
    need(body["stream"] == false, "this mock does not stream")?;
    need(
        list(&body["messages"]).all(|message| message["content"].is_string()),
        "cannot unmarshal array into a string",
    )?;
    need(!body["messages"][1]["images"].to_string().contains("data:"), "illegal base64 data")?;
    body.get("format").map_or(Ok(()), |schema| each_subschema(schema, &grammar))
}
