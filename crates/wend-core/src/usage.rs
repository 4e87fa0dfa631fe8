//! The tokens that calls to a model took.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

/// Input includes cached and cache-write tokens, and output includes reasoning. What the provider did not say is
/// `None`, never 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub calls: u64,
    pub input_tokens: Option<u64>,
    pub cached_tokens: Option<u64>,
    pub cache_write_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub reasoning_tokens: Option<u64>,
    /// Some of the reasoning tokens were estimated from the length of the text.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reasoning_estimated: bool,
}

/// The total of the counts that are known.
pub fn sum<const N: usize>(counts: [Option<u64>; N]) -> Option<u64> {
    counts.into_iter().flatten().reduce(u64::saturating_add)
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        *self = Self {
            calls: self.calls.saturating_add(other.calls),
            input_tokens: sum([self.input_tokens, other.input_tokens]),
            cached_tokens: sum([self.cached_tokens, other.cached_tokens]),
            cache_write_tokens: sum([self.cache_write_tokens, other.cache_write_tokens]),
            output_tokens: sum([self.output_tokens, other.output_tokens]),
            reasoning_tokens: sum([self.reasoning_tokens, other.reasoning_tokens]),
            reasoning_estimated: self.reasoning_estimated || other.reasoning_estimated,
        };
    }
}

/// How closely a model looks at an image, which decides how many tokens that takes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Detail {
    #[default]
    Auto,
    Low,
    High,
}
