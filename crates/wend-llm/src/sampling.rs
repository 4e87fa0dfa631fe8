//! Sampling and thinking, in each provider's own words.

use serde_json::{Value, json};

use crate::choice::variable;
use crate::endpoint::Endpoint;
use crate::error::misconfigured;
use crate::provider::Id;
use crate::{Effort, Environment, Error, Sampling};

/// Ollama's own default would cut most prompts short without a word, and llama.cpp's may not fit in memory.
pub const CONTEXT_SIZE: u32 = 32_768;
/// Anthropic demands a limit, and a small local model may never stop without one.
const OUTPUT_TOKENS: u32 = 4096;
const QWEN_THINKING_BUDGET: i32 = 38_000;

pub struct RequestParams {
    /// What every request's body starts from.
    pub fields: Value,
    pub thinks: bool,
    /// The flags that the provider has no use for.
    pub unused: Vec<&'static str>,
}

/// Each provider's function removes the settings that it supports from `left`. The rest are reported as unused.
pub fn request_params(
    endpoint: &Endpoint,
    sampling: &Sampling,
    environment: Environment<'_>,
) -> Result<RequestParams, Error> {
    if sampling.thinking_budget.is_some() && sampling.thinking_level.is_some() {
        return misconfigured("give either --thinking-budget or --thinking-level, not both");
    }
    if sampling.disable_thinking
        && (sampling.thinking_level.is_some() || sampling.thinking_budget.is_some_and(|n| n != 0))
    {
        return misconfigured("--disable-thinking does not go with a --thinking-budget or --thinking-level");
    }
    let mut left = sampling.clone();
    let mut fields = json!({});
    let model = endpoint.model.to_lowercase();
    let thinks = match endpoint.provider.id {
        Id::Anthropic => anthropic(&mut left, &mut fields, environment)?,
        Id::Gemini => gemini(&mut left, &mut fields),
        Id::Ollama => ollama(&mut left, &mut fields),
        id => openai(id, &model, &mut left, &mut fields),
    };
    let unused = [
        ("--temperature", left.temperature.is_some()),
        ("--reasoning-effort", left.effort.is_some()),
        ("--thinking-budget", left.thinking_budget.is_some()),
        ("--thinking-level", left.thinking_level.is_some()),
        ("--disable-thinking", left.disable_thinking),
        ("--context-size", left.context_size.is_some()),
    ];
    let unused = unused.into_iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag).collect();
    Ok(RequestParams { fields, thinks, unused })
}

/// Sets the field at a dotted path, if there is a value.
fn put(fields: &mut Value, path: &str, value: Option<impl Into<Value>>) {
    if let Some(value) = value {
        *path.split('.').fold(fields, |object, name| &mut object[name]) = value.into();
    }
}

fn openai(id: Id, model: &str, left: &mut Sampling, fields: &mut Value) -> bool {
    let knows_switch = matches!(id, Id::Vllm | Id::Local | Id::Qwen | Id::DeepSeek | Id::Doubao);
    let is_off = knows_switch && std::mem::take(&mut left.disable_thinking);
    let mut thinks = false;
    match id {
        Id::Vllm | Id::Local => {
            put(fields, "chat_template_kwargs.enable_thinking", is_off.then_some(false));
            thinks = !is_off && model.contains("thinking");
            if id == Id::Local {
                (fields["max_tokens"], left.context_size) = (OUTPUT_TOKENS.into(), None);
            } else if thinks && model.contains("qwen3-vl") {
                *fields = json!({ "temperature": 0.6, "top_p": 0.95, "top_k": 20, "max_tokens": 32_768 });
            }
        }
        Id::Qwen => {
            let budget = left.thinking_budget.take();
            thinks = !is_off && budget != Some(0);
            fields["enable_thinking"] = thinks.into();
            put(fields, "thinking_budget", Some(budget.unwrap_or(QWEN_THINKING_BUDGET)).filter(|n| thinks && *n > 0));
        }
        Id::DeepSeek => {
            let is_off = is_off || left.effort.take_if(|effort| *effort == Effort::None).is_some();
            put(fields, "thinking.type", is_off.then_some("disabled"));
            thinks = !is_off && model != "deepseek-chat";
        }
        Id::Doubao => {
            let effort = left.effort.take();
            fields["reasoning_effort"] = match if is_off { Effort::None } else { effort.unwrap_or(Effort::High) } {
                Effort::None => "minimal".into(),
                Effort::Highest => "high".into(),
                effort => effort.to_string().into(),
            };
        }
        _ => {}
    }
    if !matches!(id, Id::Qwen | Id::Local) {
        let name = if id == Id::Vercel { "reasoning.effort" } else { "reasoning_effort" };
        put(fields, name, left.effort.take().map(|effort| effort.to_string()));
    }
    let has_new_name = matches!(id, Id::OpenAi | Id::Azure | Id::Groq | Id::Cerebras);
    put(fields, if has_new_name { "max_completion_tokens" } else { "max_tokens" }, left.max_output_tokens);
    put(fields, "temperature", left.temperature.take());
    thinks
}

fn anthropic(left: &mut Sampling, fields: &mut Value, environment: Environment<'_>) -> Result<bool, Error> {
    let from_variable = match variable(environment, &["ANTHROPIC_MAX_TOKENS"]).map(|text| text.parse::<u32>()) {
        Some(Ok(0) | Err(_)) => return misconfigured("ANTHROPIC_MAX_TOKENS must be a whole number above 0"),
        parsed => parsed.and_then(Result::ok),
    };
    let budget = left.thinking_budget.take().filter(|budget| *budget != 0);
    let room = OUTPUT_TOKENS.saturating_add_signed(budget.unwrap_or_default());
    let limit = left.max_output_tokens.or(from_variable).unwrap_or(room);
    fields["max_tokens"] = limit.into();
    put(fields, "output_config.effort", left.effort.take_if(|effort| *effort != Effort::None).map(|e| e.to_string()));
    match budget {
        Some(budget) if budget < 1024 || budget.unsigned_abs() >= limit => {
            return misconfigured(format!(
                "Anthropic's --thinking-budget must be at least 1024, and below --max-output-tokens ({limit})"
            ));
        }
        // A model that thinks takes no temperature.
        Some(budget) => fields["thinking"] = json!({ "type": "enabled", "budget_tokens": budget }),
        None => put(fields, "temperature", left.temperature.take()),
    }
    Ok(budget.is_some())
}

fn gemini(left: &mut Sampling, fields: &mut Value) -> bool {
    let budget = left.thinking_budget.take().or(std::mem::take(&mut left.disable_thinking).then_some(0));
    let level = left.thinking_level.take().map(|level| level.to_string());
    let thinks = level.is_some() || budget.is_some_and(|budget| budget != 0);
    put(fields, "generationConfig.temperature", left.temperature.take());
    put(fields, "generationConfig.maxOutputTokens", left.max_output_tokens);
    put(fields, "generationConfig.thinkingConfig.thinkingBudget", budget);
    put(fields, "generationConfig.thinkingConfig.thinkingLevel", level);
    put(fields, "generationConfig.thinkingConfig.includeThoughts", thinks.then_some(true));
    thinks
}

fn ollama(left: &mut Sampling, fields: &mut Value) -> bool {
    let effort = left.effort.take_if(|effort| *effort != Effort::Highest);
    if std::mem::take(&mut left.disable_thinking) || effort == Some(Effort::None) {
        fields["think"] = false.into();
    } else {
        put(fields, "think", effort.map(|effort| effort.to_string()));
    }
    put(fields, "options.temperature", left.temperature.take());
    put(fields, "options.num_predict", left.max_output_tokens);
    fields["options"]["num_ctx"] = left.context_size.take().unwrap_or(CONTEXT_SIZE).into();
    effort.is_some_and(|effort| effort != Effort::None)
}
