//! What a call gives back, and what it took.

use std::time::Duration;

use serde_json::Value;
pub use wend_core::usage::{Usage, sum};

#[derive(Debug, Clone)]
pub struct Completion {
    /// The model that answered, which may be the fallback.
    pub model: String,
    /// The JSON in the reply (without a schema: its text), or why there is none. Either way the call was paid for.
    pub output: Result<Value, Unusable>,
    /// The reply as it came, without its reasoning.
    pub text: String,
    pub reasoning: Option<String>,
    pub usage: Usage,
    /// The provider's own account of the usage.
    pub raw_usage: Value,
    /// Only if the operator asked for costs.
    pub cost: Option<Cost>,
    pub duration: Duration,
}

/// The messages are for the model to read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unusable {
    #[error("the model refused: {0}")]
    Refusal(String),
    #[error("the provider's content filter blocked the reply")]
    Filtered,
    #[error("the reply was cut off at the output limit. Answer more briefly")]
    CutOff,
    #[error("the reply holds no JSON object. Answer with one JSON object and nothing else")]
    NoJson,
    #[error("the reply does not fit the schema: {0}")]
    Invalid(String),
}

/// In dollars. `input` includes `cached`.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Cost {
    pub input: f64,
    pub cached: f64,
    pub output: f64,
}
