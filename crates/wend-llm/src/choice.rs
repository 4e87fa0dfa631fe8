//! What the operator has said about models.

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};

use crate::Price;
use crate::llama_server::Servers;

/// Looks up an environment variable.
pub type Environment<'a> = &'a (dyn Fn(&str) -> Option<String> + Sync);

/// The first of these variables that holds something, trimmed.
pub(crate) fn variable(environment: Environment<'_>, names: &[impl AsRef<str>]) -> Option<String> {
    names.iter().find_map(|name| non_empty(&environment(name.as_ref())?))
}

pub(crate) fn non_empty(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

/// The operator's model settings, which take precedence over the providers' own variables.
#[derive(Debug, Clone, Default)]
pub struct Choice {
    pub provider: Option<String>,
    pub model: Option<String>,
    pub base_url: Option<String>,
    pub api_key: Option<SecretString>,
    /// The proxy through which a server that the operator did not name must be reached.
    pub proxy: Option<String>,
    /// `MODEL` or `PROVIDER:MODEL`, for the roles that the main model is not to play.
    pub roles: HashMap<Role, String>,
    pub fallback: Option<String>,
    pub mode: Option<Mode>,
    pub openai_api: Option<OpenAiApi>,
    pub sampling: Sampling,
    pub coordinates: Option<Coordinates>,
    /// The time limit for all attempts at a call together. The pauses between them do not count.
    pub timeout: Option<Duration>,
    /// Print requests and replies on standard error.
    pub debug: bool,
    pub calculate_cost: bool,
    pub prices: HashMap<String, Price>,
    /// The URL or path of a price list.
    pub price_list: Option<String>,
    pub llama_server: Option<PathBuf>,
    pub mmproj: Option<PathBuf>,
    /// Where price lists and downloaded models are kept.
    pub cache: PathBuf,
    /// The local servers that were started for this choice or a clone of it. They end with the last clone.
    pub servers: Servers,
}

impl Choice {
    pub(crate) fn key(&self) -> Option<String> {
        non_empty(self.api_key.as_ref()?.expose_secret())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Main,
    Planner,
    Judge,
    Extraction,
    Grounding,
}

/// Sampling and thinking. What is not set is not sent.
#[derive(Debug, Clone, Default)]
pub struct Sampling {
    pub temperature: Option<f64>,
    pub max_output_tokens: Option<u32>,
    pub effort: Option<Effort>,
    pub thinking_budget: Option<i32>,
    pub thinking_level: Option<ThinkingLevel>,
    pub disable_thinking: bool,
    pub context_size: Option<u32>,
}

/// Declares an enum whose values the operator types.
macro_rules! words {
    ($(#[$about:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal),+ }) => {
        $(#[$about])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $name { $($(#[$doc])* $variant),+ }

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                match text.trim().to_lowercase().replace('_', "-").as_str() {
                    $($word => Ok(Self::$variant),)+
                    _ => Err(format!("{text:?} is not one of {}", [$($word),+].join(", "))),
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self { $(Self::$variant => $word),+ })
            }
        }
    };
}

words! {
    /// How a model is held to a schema.
    Mode { JsonSchema = "json-schema", ToolCall = "tool-call", JsonObject = "json-object", PromptOnly = "prompt-only" }
}

words! {
    OpenAiApi { Chat = "chat", Responses = "responses" }
}

words! {
    Effort { None = "none", Low = "low", Medium = "medium", High = "high", ExtraHigh = "xhigh", Max = "max" }
}

words! {
    ThinkingLevel { Minimal = "minimal", Low = "low", Medium = "medium", High = "high", ExtraHigh = "xhigh" }
}

words! {
    Coordinates {
        /// Pixels of the image that was sent.
        Pixels = "pixels",
        /// Pixels, of an image whose sides are multiples of 28. wend sends such an image, so the server changes nothing.
        Resized = "resized",
        /// From 0 to 1000 on each axis.
        Thousandths = "1000"
    }
}
