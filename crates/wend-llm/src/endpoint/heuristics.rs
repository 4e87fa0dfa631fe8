//! What a model's name and a key's form say about their provider.

use crate::provider::{Id, is_file_name};

/// The models whose names begin alike.
#[derive(Debug, Clone, Copy)]
pub struct ModelFamily {
    /// The provider that makes these models, if wend has it.
    pub maker: Option<Id>,
    /// Other hosts serve such models too.
    is_open: bool,
}

const fn closed(maker: Id) -> ModelFamily {
    ModelFamily { maker: Some(maker), is_open: false }
}

const fn open(maker: Option<Id>) -> ModelFamily {
    ModelFamily { maker, is_open: true }
}

/// The first row that fits decides.
const FAMILIES: &[(&[&str], ModelFamily)] = &[
    (&["gpt-oss", "llama", "kimi-", "glm-"], open(None)),
    (&["grok-"], ModelFamily { maker: None, is_open: false }),
    (&["gpt-", "chatgpt-", "o1-", "o3-", "o4-", "codex-"], closed(Id::OpenAi)),
    (&["claude-"], closed(Id::Anthropic)),
    (&["gemini-"], closed(Id::Gemini)),
    (&["doubao-"], closed(Id::Doubao)),
    (&["gemma"], open(Some(Id::Gemini))),
    (&["deepseek-"], open(Some(Id::DeepSeek))),
    (&["qwen", "qwq-", "qvq-"], open(Some(Id::Qwen))),
    (
        &["mistral-", "ministral-", "magistral-", "pixtral-", "codestral-", "devstral-", "open-mistral-"],
        open(Some(Id::Mistral)),
    ),
];

impl ModelFamily {
    /// `None` if the name belongs to no known family.
    pub fn of(model: &str) -> Option<Self> {
        if is_file_name(model.trim()) {
            return Some(closed(Id::Local));
        }
        // The dash makes `o3` begin like `o3-mini`.
        let name = format!("{}-", model.trim().to_lowercase());
        let name = match name.strip_prefix("ft:") {
            Some(tuned) => tuned.split(':').next().unwrap_or_default(),
            None if name.starts_with("tunedmodels/") => return Some(closed(Id::Gemini)),
            None => name.strip_prefix("models/").unwrap_or(&name),
        };
        // `anthropic/claude-…` is a gateway's name and `qwen3:8b` is Ollama's. Their makers know neither.
        if name.contains(['/', ':']) {
            return Some(open(None));
        }
        FAMILIES.iter().find(|(starts, _)| starts.iter().any(|start| name.starts_with(start))).map(|row| row.1)
    }

    pub fn is_served_by(self, provider: Id) -> bool {
        match provider {
            _ if self.maker == Some(provider) => true,
            // On these providers the operator names the models.
            Id::Azure | Id::Vllm | Id::Ollama => true,
            _ if self.maker == Some(Id::Local) => false,
            Id::OpenRouter | Id::Vercel => true,
            Id::Groq | Id::Cerebras | Id::Qwen | Id::Doubao | Id::Local => self.is_open,
            Id::OpenAi | Id::Anthropic | Id::Gemini | Id::DeepSeek | Id::Mistral => false,
        }
    }
}

/// The service that issues keys of one form.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum KeyIssuer {
    Provider(Id),
    /// A service that only `--base-url` reaches.
    Other(&'static str),
}

const ISSUERS: &[(&[&str], KeyIssuer)] = &[
    (&["sk-ant-"], KeyIssuer::Provider(Id::Anthropic)),
    (&["sk-or-"], KeyIssuer::Provider(Id::OpenRouter)),
    (&["sk-proj-", "sk-svcacct-", "sk-admin-"], KeyIssuer::Provider(Id::OpenAi)),
    (&["AIza"], KeyIssuer::Provider(Id::Gemini)),
    (&["gsk_"], KeyIssuer::Provider(Id::Groq)),
    (&["csk-"], KeyIssuer::Provider(Id::Cerebras)),
    (&["vck_"], KeyIssuer::Provider(Id::Vercel)),
    (&["xai-"], KeyIssuer::Other("xAI")),
    (&["hf_"], KeyIssuer::Other("Hugging Face")),
    (&["pplx-"], KeyIssuer::Other("Perplexity")),
    (&["nvapi-"], KeyIssuer::Other("NVIDIA")),
];

/// `OpenAI` in Base64, which is inside its keys that have no prefix of their own.
const OPENAI_MARK: &str = "T3BlbkFJ";

impl KeyIssuer {
    /// `None` if the key's form is unknown, or shared by several issuers.
    pub fn of(key: &str) -> Option<Self> {
        let by_start = ISSUERS.iter().find(|(starts, _)| starts.iter().any(|start| key.starts_with(start)));
        by_start.map(|row| row.1).or(key.contains(OPENAI_MARK).then_some(Self::Provider(Id::OpenAi)))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Provider(Id::OpenAi) => "openai",
            Self::Provider(id) => id.row().name(),
            Self::Other(name) => name,
        }
    }
}

/// Whether a key that names no issuer could still be this provider's.
pub fn could_be_of(provider: Id, key: &str) -> bool {
    let rest = key.strip_prefix("sk-");
    // This is the form of DeepSeek's keys and of Alibaba's.
    let is_hex = |rest: &str| rest.len() == 32 && rest.bytes().all(|byte| byte.is_ascii_hexdigit());
    match provider {
        Id::OpenAi => rest.is_some_and(|rest| !is_hex(rest)),
        Id::DeepSeek | Id::Qwen => rest.is_some(),
        Id::Anthropic => false,
        _ => rest.is_none(),
    }
}
