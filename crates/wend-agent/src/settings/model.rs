//! Which model answers, and how it is called.

use std::ops::RangeInclusive;
use std::str::FromStr;

use wend_core::text::Quoted;
use wend_llm::{Models, Role};
use wend_session::error::{Error, Result};

use super::values::{Parsed, list, path, put, seconds, switch};
use super::{Setting, Settings};

const MAX_TOKENS: u32 = 10_000_000;

const fn model(
    name: &'static str,
    value: &'static str,
    help: &'static str,
    apply: fn(&mut Settings, &str) -> Parsed<()>,
) -> Setting {
    Setting::new("Model", name, value, help, apply)
}

pub static DECLARED: &[Setting] = &[
    model(
        "provider",
        "NAME",
        "openai, anthropic, gemini, ollama, vllm, local, azure-openai, deepseek, groq, cerebras, mistral, openrouter, vercel, qwen or doubao (default: the one that the model's name and the key belong to, else local)",
        |s, text| put(&mut s.model.provider, name(text).map(Some)),
    )
    .alias(&["llm"]),
    model("model", "NAME", "The main model (else the provider's variable, such as OPENAI_MODEL)", |s, text| {
        put(&mut s.model.model, name(text).map(Some))
    }),
    model("base-url", "URL", "The server's address (else the provider's variable, such as OPENAI_BASE_URL)", |s, text| {
        put(&mut s.model.base_url, name(text).map(Some))
    }),
    model("api-key", "KEY", "The server's key (else the provider's variable, such as OPENAI_API_KEY)", |s, text| {
        put(&mut s.model.api_key, Ok(Some(text.into())))
    }),
    model("fallback-model", "MODEL", "Takes over for the rest of the run if the main model's provider fails", |s, text| {
        put(&mut s.model.fallback, name(text).map(Some))
    }),
    model("planner-model", "MODEL", "The planner's model (default: the main one)", |s, text| {
        role(s, Role::Planner, text)
    }),
    model("judge-model", "MODEL", "The judge's model (default: the main one)", |s, text| role(s, Role::Judge, text)),
    model("extraction-model", "MODEL", "The model for extract (default: the main one)", |s, text| {
        role(s, Role::Extraction, text)
    }),
    model(
        "grounding-model",
        "MODEL",
        "The model that finds a target in a screenshot, or none (default: the main one)",
        |s, text| role(s, Role::Grounding, text),
    ),
    model(
        "grounding-coords",
        "KIND",
        "How models count coordinates: pixels, resized or 1000 (default: by the model's name)",
        |s, text| put(&mut s.model.coordinates, text.parse().map(Some)),
    ),
    model("llm-timeout", "SECONDS", "How long a call may take, with its retries (default 60; local 600)", |s, text| {
        put(&mut s.model.timeout, seconds(text).map(Some))
    })
    .alias(&["llm-timeout-seconds"]),
    model(
        "structured-output-mode",
        "MODE",
        "json-schema, tool-call, json-object or prompt-only (default: the provider's best)",
        |s, text| put(&mut s.model.mode, text.parse().map(Some)),
    ),
    model("temperature", "NUMBER", "The sampling temperature, from 0 to 2", |s, text| {
        put(&mut s.model.sampling.temperature, number(text, 0.0..=2.0))
    }),
    model("max-output-tokens", "N", "The longest reply", |s, text| {
        put(&mut s.model.sampling.max_output_tokens, number(text, 1..=MAX_TOKENS))
    }),
    model("reasoning-effort", "EFFORT", "none, low, medium, high or xhigh", |s, text| {
        put(&mut s.model.sampling.effort, text.parse().map(Some))
    })
    .alias(&["anthropic-effort"]),
    model("thinking-budget", "N", "Tokens for thinking, on anthropic, gemini and qwen. 0 is off; -1 leaves it to the model", |s, text| {
        put(&mut s.model.sampling.thinking_budget, number(text, -1..=MAX_TOKENS as i32))
    })
    .alias(&["anthropic-thinking-budget"]),
    model("thinking-level", "LEVEL", "minimal, low, medium or high, on gemini", |s, text| {
        put(&mut s.model.sampling.thinking_level, text.parse().map(Some))
    }),
    model("disable-thinking", "", "Tell a model that can think not to", |s, text| {
        put(&mut s.model.sampling.disable_thinking, switch(text))
    }),
    model("context-size", "N", "The context in tokens, on local and ollama (default 32768)", |s, text| {
        put(&mut s.model.sampling.context_size, number(text, 256..=MAX_TOKENS))
    }),
    model("mmproj", "FILE", "The projector that lets a local GGUF model read images", |s, text| {
        put(&mut s.model.mmproj, path(text).map(Some))
    }),
    model("llama-server", "PROGRAM", "The llama-server for local (default: the one on PATH)", |s, text| {
        let program = if text.starts_with('~') { path(text) } else { name(text).map(Into::into) };
        put(&mut s.model.llama_server, program.map(Some))
    }),
    model("calculate-cost", "", "Report what the calls cost. This may fetch a price list", |s, text| {
        put(&mut s.model.calculate_cost, switch(text))
    })
    .also(&["BROWSER_USE_CALCULATE_COST"]),
    model("model-price", "MODEL=PRICE", "Dollars per million tokens, as INPUT/CACHED/OUTPUT", |s, text| {
        list(text).try_for_each(|item| {
            let (model, price) = item.rsplit_once('=').ok_or("write it as MODEL=INPUT/CACHED/OUTPUT")?;
            s.model.prices.insert(name(model)?, price.parse()?);
            Ok(())
        })
    })
    .repeated(),
    model("model-pricing-url", "URL", "Another copy of LiteLLM's price list, or a file of it", |s, text| {
        put(&mut s.model.price_list, name(text).map(Some))
    })
    .also(&["BROWSER_USE_MODEL_PRICING_URL"]),
    model("debug-llm", "", "Print each request and reply on standard error", |s, text| put(&mut s.model.debug, switch(text)))
        .alias(&["debug-vllm"]),
];

impl Settings {
    /// The models for one run. A mistake in the settings shows here, so this comes before the browser starts.
    pub(crate) async fn models(&self) -> Result<Models> {
        let choice = wend_llm::Choice { cache: self.state()?.join("cache"), ..self.model.clone() };
        Models::connect(&choice, &|name| std::env::var(name).ok()).await.map_err(model_error)
    }
}

pub fn model_error(error: wend_llm::Error) -> Error {
    let is_input = matches!(error, wend_llm::Error::Configuration(_));
    if is_input { Error::input(error.to_string()) } else { Error::failed(error.to_string()) }
}

fn name(text: &str) -> Parsed<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty()).ok_or_else(|| "it is empty".into())
}

fn role(settings: &mut Settings, role: Role, text: &str) -> Parsed<()> {
    name(text).map(|name| drop(settings.model.roles.insert(role, name)))
}

fn number<T: FromStr + PartialOrd + std::fmt::Display>(text: &str, range: RangeInclusive<T>) -> Parsed<Option<T>> {
    let number = text.trim().parse().ok().filter(|number| range.contains(number));
    number
        .map(Some)
        .ok_or_else(|| format!("{} is not a number from {} to {}", Quoted(text), range.start(), range.end()))
}
