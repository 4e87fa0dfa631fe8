//! Which model answers, and how it is called.

use std::str::FromStr;

use wend_llm::{Coordinates, Effort, Mode, Models, OpenAiApi, Role, ThinkingLevel};
use wend_session::error::{Error, Result};

use super::values::{Parsed, list, number, path, put, seconds, switch};
use super::{Setting, Settings};

const MAX_TOKENS: u32 = 10_000_000;
const MODEL: &str = "Model";

pub static DECLARED: &[Setting] = &[
    field!(MODEL, "provider", "NAME", model.provider = name,
        "openai, anthropic, gemini, ollama, vllm, local, azure-openai, deepseek, groq, cerebras, mistral, openrouter, vercel, qwen or doubao (default: the one that the model's name and the key belong to, else local)")
        .alias(&["llm"]),
    field!(MODEL, "model", "NAME", model.model = name,
        "The main model (else the provider's variable, such as OPENAI_MODEL)"),
    field!(MODEL, "base-url", "URL", model.base_url = name,
        "The server's address (else the provider's variable, such as OPENAI_BASE_URL)"),
    Setting::new(MODEL, "api-key", "KEY", "The server's key (else the provider's variable, such as OPENAI_API_KEY)", |s, text| {
        put(&mut s.model.api_key, Ok(Some(text.into())))
    }),
    field!(MODEL, "fallback-model", "MODEL", model.fallback = name,
        "Takes over for the rest of the run if the main model's provider fails"),
    Setting::new(MODEL, "planner-model", "MODEL", "The planner's model (default: the main one)", |s, text| {
        role(s, Role::Planner, text)
    }),
    Setting::new(MODEL, "judge-model", "MODEL", "The judge's model (default: the main one)", |s, text| role(s, Role::Judge, text)),
    Setting::new(MODEL, "extraction-model", "MODEL", "The model for extract (default: the main one)", |s, text| {
        role(s, Role::Extraction, text)
    }),
    Setting::new(
        MODEL,
        "grounding-model",
        "MODEL",
        "The model that finds a target in a screenshot, or none (default: the main one)",
        |s, text| role(s, Role::Grounding, text),
    ),
    field!(MODEL, "grounding-coords", "KIND", model.coordinates = Coordinates::from_str,
        "How models count coordinates: pixels, resized or 1000 (default: by the model's name)"),
    field!(MODEL, "llm-timeout", "SECONDS", model.timeout = seconds,
        "How long a model may take to answer (default 60; 180 if it thinks; 600 on local, ollama and vllm)")
        .alias(&["llm-timeout-seconds"]),
    field!(MODEL, "structured-output-mode", "MODE", model.mode = Mode::from_str,
        "json-schema, tool-call, json-object or prompt-only (default: the provider's best)"),
    field!(MODEL, "openai-api", "API", model.openai_api = OpenAiApi::from_str,
        "chat or responses: which of OpenAI's APIs to call (default: by the model and the server)"),
    field!(MODEL, "temperature", "NUMBER", model.sampling.temperature = number(0.0..=2.0),
        "The sampling temperature, from 0 to 2"),
    field!(MODEL, "max-output-tokens", "N", model.sampling.max_output_tokens = number(1..=MAX_TOKENS),
        "The longest reply"),
    field!(MODEL, "reasoning-effort", "EFFORT", model.sampling.effort = Effort::from_str,
        "none, low, medium, high, xhigh or max")
        .alias(&["anthropic-effort"]),
    field!(MODEL, "thinking-budget", "N", model.sampling.thinking_budget = number(-1..=MAX_TOKENS as i32),
        "Tokens for thinking, on anthropic, gemini and qwen. 0 is off; -1 leaves it to the model")
        .alias(&["anthropic-thinking-budget"]),
    field!(MODEL, "thinking-level", "LEVEL", model.sampling.thinking_level = ThinkingLevel::from_str,
        "minimal, low, medium, high or xhigh, on gemini"),
    field!(MODEL, "disable-thinking", "", model.sampling.disable_thinking = switch,
        "Tell a model that can think not to"),
    field!(MODEL, "context-size", "N", model.sampling.context_size = number(256..=MAX_TOKENS),
        "The context in tokens, on local and ollama (default 32768)"),
    field!(MODEL, "mmproj", "FILE", model.mmproj = path, "The projector that lets a local GGUF model read images"),
    Setting::new(MODEL, "llama-server", "PROGRAM", "The llama-server for local (default: the one on PATH)", |s, text| {
        let program = if text.starts_with('~') { path(text) } else { name(text).map(Into::into) };
        put(&mut s.model.llama_server, program.map(Some))
    }),
    field!(MODEL, "calculate-cost", "", model.calculate_cost = switch,
        "Report what the calls cost. This may fetch a price list")
        .also(&["BROWSER_USE_CALCULATE_COST"]),
    Setting::new(MODEL, "model-price", "MODEL=PRICE", "Dollars per million tokens, as INPUT/CACHED/OUTPUT", |s, text| {
        list(text).try_for_each(|item| {
            let (model, price) = item.rsplit_once('=').ok_or("write it as MODEL=INPUT/CACHED/OUTPUT")?;
            s.model.prices.insert(name(model)?, price.parse()?);
            Ok(())
        })
    })
    .repeated(),
    field!(MODEL, "model-pricing-url", "URL", model.price_list = name,
        "Another copy of LiteLLM's price list, or a file of it")
        .also(&["BROWSER_USE_MODEL_PRICING_URL"]),
    field!(MODEL, "debug-llm", "", model.debug = switch, "Print each request and reply on standard error")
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
