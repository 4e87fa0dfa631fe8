//! Why a model gave no reply at all.

const MAX_MESSAGE_CHARS: usize = 400;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Configuration(String),
    #[error("the provider rejected the key (HTTP {status}): {message}. Check {source_of_key}")]
    Authentication { status: u16, message: String, source_of_key: String },
    #[error("the provider's rate limit was reached: {0}. Try again later, or name a --fallback-model")]
    RateLimit(String),
    #[error("the provider answered HTTP {status}: {message}")]
    Provider { status: u16, message: String },
    #[error("the provider answered HTTP {status}: {message}. {remedy}")]
    UnknownModel { status: u16, message: String, remedy: String },
    #[error("could not reach the model at {url}: {reason}. Check --base-url, and that the server is running")]
    Unreachable { url: String, reason: String },
    #[error("the model did not answer within {0} s. Raise --llm-timeout if it needs longer")]
    Timeout(f64),
    #[error(
        "the prompt does not fit the model's context: {0}. Lower --max-history-items, or give the model a larger context"
    )]
    ContextOverflow(String),
    /// The local model could not be fetched or started, or its server died.
    #[error("{0}")]
    Server(String),
}

impl Error {
    /// Another model might answer the same question.
    pub(crate) fn calls_for_fallback(&self) -> bool {
        !matches!(self, Self::Configuration(_) | Self::Timeout(_) | Self::ContextOverflow(_))
    }
}

pub(crate) fn misconfigured<T>(message: impl Into<String>) -> Result<T, Error> {
    Err(Error::Configuration(message.into()))
}

/// One short line, with nothing in it that a terminal would obey.
pub fn one_line(text: &str) -> String {
    let words = text.split_whitespace().flat_map(|word| word.chars().chain([' ']));
    let line: String = words.filter(|c| !c.is_control()).take(MAX_MESSAGE_CHARS).collect();
    line.trim_end_matches([' ', '.']).to_owned()
}
