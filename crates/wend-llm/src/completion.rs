//! A call's result, usage and cost.

use std::str::FromStr;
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
    /// Set only if the operator asked for costs.
    pub cost: Option<Cost>,
    pub duration: Duration,
}

/// Why a reply cannot be used. The messages are for the model to read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unusable {
    #[error("the model refused: {0}")]
    Refusal(String),
    #[error("the provider's content filter blocked the reply")]
    Filtered,
    #[error("the reply was cut off at the output limit. Answer more briefly")]
    CutOff,
    /// The provider's own name for the reason.
    #[error("the reply ended before it was complete ({0})")]
    Stopped(String),
    #[error("the reply holds no JSON object. Answer with one JSON object and nothing else")]
    NoJson,
    #[error("the reply does not fit the schema: {0}")]
    Invalid(String),
}

/// The cost of a call in dollars. `input` includes `cached`.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Cost {
    pub input: f64,
    pub cached: f64,
    pub output: f64,
}

pub(crate) const MILLION: f64 = 1e6;

/// Dollars for a million tokens.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Price {
    pub(crate) input: f64,
    pub(crate) cached: f64,
    pub(crate) cache_write: f64,
    pub(crate) output: f64,
}

impl FromStr for Price {
    type Err = String;

    /// `INPUT/OUTPUT`, `INPUT/CACHED/OUTPUT` or `INPUT/CACHED/OUTPUT/CACHE_WRITE`.
    fn from_str(text: &str) -> Result<Self, String> {
        let number = |text: &str| text.trim().parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0);
        match text.split('/').map(number).collect::<Option<Vec<_>>>().as_deref() {
            Some(&[input, output]) => Ok(Self { input, cached: input, cache_write: input, output }),
            Some(&[input, cached, output]) => Ok(Self { input, cached, cache_write: input, output }),
            Some(&[input, cached, output, cache_write]) => Ok(Self { input, cached, cache_write, output }),
            _ => Err(format!(
                "{text:?} is not a price. Write dollars per million tokens as INPUT/CACHED/OUTPUT: 2.5/1.25/10"
            )),
        }
    }
}

impl Price {
    pub(crate) fn cost(&self, usage: &Usage) -> Cost {
        let millions = |count: Option<u64>| count.unwrap_or_default() as f64 / MILLION;
        let read = millions(usage.cached_tokens);
        let written = millions(usage.cache_write_tokens);
        let fresh = (millions(usage.input_tokens) - read - written).max(0.0);
        let cached = read * self.cached;
        let input = fresh * self.input + written * self.cache_write + cached;
        Cost { input, cached, output: millions(usage.output_tokens) * self.output }
    }
}
