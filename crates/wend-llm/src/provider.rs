//! The provider table. It is the one place that names current models: a test holds the manual and `--help` to it.

use crate::Mode;
use crate::generation::Generation;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Id {
    OpenAi,
    Azure,
    DeepSeek,
    Groq,
    Cerebras,
    Mistral,
    OpenRouter,
    Vercel,
    Qwen,
    Doubao,
    Vllm,
    Local,
    Anthropic,
    Gemini,
    Ollama,
}

#[derive(Debug)]
pub struct Provider {
    pub id: Id,
    /// The provider's name, then its aliases.
    pub names: &'static [&'static str],
    /// `X` stands for the variables `X_API_KEY`, `X_MODEL` and `X_BASE_URL`.
    prefix: &'static str,
    pub base_url: Option<&'static str>,
    /// The model that is used if none is named.
    pub model: Option<&'static str>,
    /// A current model that suits an agent, for examples and for errors. It is the default, where there is one.
    pub current: Option<&'static str>,
    /// What the provider's model names start with in LiteLLM's price list.
    pub price_prefix: &'static str,
}

/// Further variables, which are read after a provider's usual one.
const OTHER_VARIABLES: &[(&str, &[&str])] = &[
    ("AZURE_OPENAI_API_KEY", &["AZURE_OPENAI_KEY"]),
    ("AZURE_OPENAI_BASE_URL", &["AZURE_OPENAI_ENDPOINT"]),
    ("AZURE_OPENAI_MODEL", &["AZURE_OPENAI_DEPLOYMENT"]),
    ("AI_GATEWAY_API_KEY", &["VERCEL_OIDC_TOKEN"]),
    ("AI_GATEWAY_MODEL", &["VERCEL_MODEL"]),
    ("GEMINI_API_KEY", &["GOOGLE_API_KEY"]),
];

const fn row(id: Id, names: &'static [&'static str], prefix: &'static str, price_prefix: &'static str) -> Provider {
    Provider { id, names, prefix, base_url: None, model: None, current: None, price_prefix }
}

/// With no provider named, the first whose key is in the environment serves.
pub const PROVIDERS: &[Provider] = &[
    row(Id::OpenAi, &["openai-compatible", "openai"], "OPENAI", "openai")
        .at("https://api.openai.com/v1")
        .suggesting("gpt-6.2-sol"),
    row(Id::Azure, &["azure-openai", "azure"], "AZURE_OPENAI", "azure"),
    row(Id::DeepSeek, &["deepseek", "deep-seek"], "DEEPSEEK", "deepseek")
        .at("https://api.deepseek.com/v1")
        .serving("deepseek-flash"),
    row(Id::Groq, &["groq"], "GROQ", "groq").at("https://api.groq.com/openai/v1").suggesting("qwen/qwen3.8-27b"),
    row(Id::Cerebras, &["cerebras"], "CEREBRAS", "cerebras").at("https://api.cerebras.ai/v1").serving("gpt-oss-120b"),
    row(Id::Mistral, &["mistral"], "MISTRAL", "mistral")
        .at("https://api.mistral.ai/v1")
        .serving("mistral-medium-latest"),
    row(Id::OpenRouter, &["openrouter", "open-router"], "OPENROUTER", "openrouter")
        .at("https://openrouter.ai/api/v1")
        .suggesting("openai/gpt-6.2-sol"),
    row(Id::Vercel, &["vercel", "ai-gateway", "vercel-ai-gateway"], "AI_GATEWAY", "vercel_ai_gateway")
        .at("https://ai-gateway.vercel.sh/v1"),
    row(Id::Qwen, &["qwen"], "DASHSCOPE", "dashscope")
        .at("https://dashscope-intl.aliyuncs.com/compatible-mode/v1")
        .serving("qwen3.7-plus"),
    row(Id::Doubao, &["doubao"], "ARK", "volcengine")
        .at("https://ark.cn-beijing.volces.com/api/v3")
        .serving("doubao-seed-2-1-pro-260915"),
    row(Id::Vllm, &["vllm"], "VLLM", "hosted_vllm"),
    row(Id::Local, &["local"], "", "").serving("ggml-org/Qwen2.5-VL-7B-Instruct-GGUF"),
    row(Id::Anthropic, &["anthropic"], "ANTHROPIC", "anthropic")
        .at("https://api.anthropic.com/v1")
        .suggesting("claude-sonnet-5-6"),
    row(Id::Gemini, &["gemini", "google"], "GEMINI", "gemini")
        .at("https://generativelanguage.googleapis.com/v1beta")
        .suggesting("gemini-3.8-flash"),
    row(Id::Ollama, &["ollama"], "OLLAMA", "ollama").at("http://localhost:11434").suggesting("qwen3-vl:8b"),
];

/// The name of each provider that has a current model, and that model.
pub fn current_models() -> impl Iterator<Item = (&'static str, &'static str)> {
    PROVIDERS.iter().filter_map(|provider| Some((provider.name(), provider.current?)))
}

impl Id {
    pub fn row(self) -> &'static Provider {
        PROVIDERS.iter().find(|provider| provider.id == self).expect("every id has a row")
    }
}

impl Provider {
    const fn at(self, base_url: &'static str) -> Self {
        Self { base_url: Some(base_url), ..self }
    }

    const fn serving(self, model: &'static str) -> Self {
        Self { model: Some(model), ..self.suggesting(model) }
    }

    const fn suggesting(self, model: &'static str) -> Self {
        Self { current: Some(model), ..self }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        let name = name.trim().to_lowercase().replace('_', "-");
        PROVIDERS.iter().find(|provider| provider.names.contains(&name.as_str()))
    }

    pub fn name(&self) -> &'static str {
        self.names[0]
    }

    /// The variables for `API_KEY`, `MODEL` or `BASE_URL`, strongest first.
    pub fn variables(&self, suffix: &str) -> Vec<String> {
        if self.prefix.is_empty() {
            return Vec::new();
        }
        let usual = format!("{}_{suffix}", self.prefix);
        let others = OTHER_VARIABLES.iter().filter(|(name, _)| *name == usual).flat_map(|(_, others)| *others);
        std::iter::once(usual.clone()).chain(others.map(ToString::to_string)).collect()
    }

    pub fn speaks_openai(&self) -> bool {
        !matches!(self.id, Id::Anthropic | Id::Gemini | Id::Ollama)
    }

    /// Whether the operator runs the server. Such a server needs no key, and turns a schema into a grammar.
    pub fn is_self_hosted(&self) -> bool {
        matches!(self.id, Id::Vllm | Id::Local | Id::Ollama)
    }

    /// The best mode that the provider offers for a model, named in lower case.
    pub fn mode(&self, model: &str, thinks: bool) -> Mode {
        match self.id {
            // Neither provider takes a forced tool, or a schema, from a model that thinks.
            Id::DeepSeek if thinks => Mode::JsonObject,
            Id::Qwen | Id::Vllm if thinks => Mode::PromptOnly,
            Id::DeepSeek | Id::Anthropic => Mode::ToolCall,
            Id::Groq if model == "moonshotai/kimi-k2-instruct" => Mode::ToolCall,
            // Claude takes at most 16 unions in a strict schema, and any number in the parameters of a tool.
            Id::OpenRouter if Generation::of(model).is_claude() => Mode::ToolCall,
            Id::Qwen => Mode::JsonObject,
            Id::Cerebras => Mode::PromptOnly,
            Id::Vercel if loses_schema_in_gateway(model) => Mode::PromptOnly,
            _ => Mode::JsonSchema,
        }
    }

    /// Whether the model is known to read no images. Other text-only models are found out when they reject one.
    pub fn is_text_only(&self, model: &str) -> bool {
        let on_deepseek = ["deepseek-chat", "deepseek-reasoner", "deepseek-v4-pro"].contains(&model);
        (self.id == Id::DeepSeek && on_deepseek) || model.contains("gpt-oss") || model.contains("kimi-k2-instruct")
    }
}

fn loses_schema_in_gateway(model: &str) -> bool {
    let (maker, name) = model.split_once('/').unwrap_or(("", model));
    matches!(maker, "google" | "anthropic")
        || ["o1", "o3", "o4", "gpt-oss", "deepseek-r1", "sonar-reasoning"].iter().any(|start| name.starts_with(start))
        || (name.starts_with("gpt-5") && name.contains("-pro"))
        || name.contains("-thinking")
}

pub fn is_file_name(model: &str) -> bool {
    model.to_lowercase().ends_with(".gguf")
}
