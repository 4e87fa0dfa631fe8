//! Sampling and thinking, in each provider's own words.

use serde_json::{Value, json};

use crate::choice::variable;
use crate::endpoint::Endpoint;
use crate::error::misconfigured;
use crate::generation::{ClaudeLine, Generation};
use crate::provider::Id;
use crate::{Effort, Environment, Error, Sampling};

/// Ollama's own default would cut most prompts short without a word, and llama.cpp's may not fit in memory.
pub const CONTEXT_SIZE: u32 = 32_768;
/// Anthropic demands a limit, and a small local model may never stop without one.
const OUTPUT_TOKENS: u32 = 4096;
/// For a Claude that decides itself how long to think. Anthropic's SDK demands streaming for more than 21,333.
const ADAPTIVE_OUTPUT_TOKENS: u32 = 20_000;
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
        Id::Anthropic => anthropic(Generation::of(&model), &mut left, &mut fields, environment)?,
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
    let generation = Generation::of(model);
    let mut thinks = left.effort.map_or(generation.thinks_by_default(), |effort| effort != Effort::None);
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
            thinks = !is_off && effort != Some(Effort::None);
            fields["reasoning_effort"] = match if is_off { Effort::None } else { effort.unwrap_or(Effort::High) } {
                Effort::None => "minimal".into(),
                Effort::ExtraHigh | Effort::Max => "high".into(),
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
    if !(generation.is_claude_from((4, 7)) || (thinks && generation.is_gpt_from((5, 0)))) {
        put(fields, "temperature", left.temperature.take());
    }
    thinks
}

fn anthropic(
    generation: Generation,
    left: &mut Sampling,
    fields: &mut Value,
    environment: Environment<'_>,
) -> Result<bool, Error> {
    let from_variable = match variable(environment, &["ANTHROPIC_MAX_TOKENS"]).map(|text| text.parse::<u32>()) {
        Some(Ok(0) | Err(_)) => return misconfigured("ANTHROPIC_MAX_TOKENS must be a whole number above 0"),
        parsed => parsed.and_then(Result::ok),
    };
    put(fields, "output_config.effort", left.effort.take_if(|effort| *effort != Effort::None).map(|e| e.to_string()));
    let thinking = claude_thinking(generation, left);
    let room = match thinking {
        Thinking::Off(_) => OUTPUT_TOKENS,
        Thinking::Adaptive => ADAPTIVE_OUTPUT_TOKENS,
        Thinking::Budget(budget) => OUTPUT_TOKENS.saturating_add_signed(budget),
    };
    let limit = left.max_output_tokens.or(from_variable).unwrap_or(room);
    fields["max_tokens"] = limit.into();
    match thinking {
        Thinking::Off(kind) => put(fields, "thinking.type", kind),
        Thinking::Adaptive => fields["thinking"] = json!({ "type": "adaptive", "display": "summarized" }),
        Thinking::Budget(budget) if budget < 1024 || budget.unsigned_abs() >= limit => {
            return misconfigured(format!(
                "Anthropic's --thinking-budget must be at least 1024, and below --max-output-tokens ({limit})"
            ));
        }
        Thinking::Budget(budget) => fields["thinking"] = json!({ "type": "enabled", "budget_tokens": budget }),
    }
    let thinks = !matches!(thinking, Thinking::Off(_));
    if !thinks && !generation.is_claude_from((4, 7)) {
        put(fields, "temperature", left.temperature.take());
    }
    Ok(thinks)
}

#[derive(Clone, Copy)]
enum Thinking {
    /// With the `type` that says so, for a model that would otherwise think.
    Off(Option<&'static str>),
    Adaptive,
    Budget(i32),
}

fn claude_thinking(generation: Generation, left: &mut Sampling) -> Thinking {
    let wants_off = left.disable_thinking || left.thinking_budget == Some(0) || left.effort == Some(Effort::None);
    let off = match generation {
        _ if !generation.is_thinking_claude() => Some(Thinking::Off(None)),
        Generation::Claude(ClaudeLine::Opus | ClaudeLine::Sonnet, (5, 0))
        | Generation::Claude(ClaudeLine::Haiku, (5, _)) => Some(Thinking::Off(Some("disabled"))),
        Generation::Claude(ClaudeLine::Sonnet, (5, 5)) => Some(Thinking::Off(Some("between_tools"))),
        // The others reject both ways to turn thinking off.
        _ => None,
    };
    if let Some(off) = off.filter(|_| wants_off) {
        (left.disable_thinking, left.effort) = (false, None);
        left.thinking_budget.take_if(|budget| *budget == 0);
        return off;
    }
    match left.thinking_budget {
        Some(-1) if generation.is_claude_from((4, 6)) => {
            left.thinking_budget = None;
            Thinking::Adaptive
        }
        Some(_) if generation.is_claude_from((4, 7)) => Thinking::Adaptive,
        None if generation.is_thinking_claude() => Thinking::Adaptive,
        _ => left.thinking_budget.take().map_or(Thinking::Off(None), Thinking::Budget),
    }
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
    let effort = left.effort.take_if(|effort| !matches!(effort, Effort::ExtraHigh | Effort::Max));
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
