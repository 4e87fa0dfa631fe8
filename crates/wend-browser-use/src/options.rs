//! The agent's settings, under browser-use's names.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wend_core::declaration::Offer;
use wend_core::policy::{Site, SitePattern};
use wend_core::usage::Detail;
use wend_session::Error;

use crate::action::Action;
use crate::table::Signature;

pub const ACTION_TIMEOUT_SECONDS: f64 = 180.0;
const MAX_SECONDS: f64 = 86_400.0;

/// Whatever names a path or a server stands apart from `chosen`, so that no checkpoint can hold or set it.
#[derive(Debug, Clone, Default)]
pub struct AgentSettings {
    /// The [`Options`] that the operator has set, as an object.
    pub chosen: Value,
    pub file_system: Option<PathBuf>,
    pub transcripts: Option<PathBuf>,
    pub transcript_encoding: Option<&'static Encoding>,
    pub gif: Option<PathBuf>,
    pub search_url: Option<String>,
    pub api: Api,
}

#[derive(Debug, Clone, Default)]
pub struct Api {
    pub is_enabled: bool,
    pub timeout: Option<Duration>,
    pub domains: Vec<SitePattern>,
    /// A benchmark's server, which would give away its answers.
    pub barred: Option<Site>,
}

impl AgentSettings {
    /// Fails with the reason if one of `actions` may not be used at all.
    pub fn admits<'a>(&self, actions: impl IntoIterator<Item = &'a Action>, options: &Options) -> Result<(), String> {
        actions.into_iter().try_for_each(|action| match action.name() {
            name if action.signature.view.offer == Offer::WithApi && !self.api.is_enabled => {
                Err(format!("{name} is not available without --enable-api-actions"))
            }
            name if options.excludes(name) => Err(format!("{name} is not available: it has been excluded")),
            _ => Ok(()),
        })
    }

    /// The operator's choices, over the `defaults` of a command or a checkpoint.
    pub fn options(&self, defaults: &Value) -> Result<Options, Error> {
        Options::from_layers([defaults, &self.chosen]).map_err(Error::input)
    }
}

wend_core::with_defaults! {
    /// The settings that grant nothing. A checkpoint holds these and no others.
    #[derive(Debug, Clone, Serialize, Deserialize)]
    #[serde(default)]
    pub struct Options {
        pub max_steps: NonZeroUsize = count(10),
        pub max_failures: NonZeroUsize = count(5),
        pub max_actions_per_step: NonZeroUsize = count(5),
        /// The default timeout depends on the provider.
        pub step_timeout_seconds: Option<f64>,
        pub action_timeout_seconds: f64 = ACTION_TIMEOUT_SECONDS,
        pub wait_between_actions_seconds: f64,
        pub use_vision: Vision = Vision::Always,
        pub vision_detail_level: Detail,
        pub llm_screenshot_size: Option<(u32, u32)>,
        pub sample_images: Vec<Sample>,
        pub use_thinking: bool = true,
        pub flash_mode: bool,
        pub enable_planning: bool = true,
        pub planning_replan_on_stall: usize = 3,
        pub planning_exploration_limit: usize = 5,
        pub loop_detection_enabled: bool = true,
        pub loop_detection_window: usize = 20,
        pub directly_open_url: bool = true,
        pub final_response_after_failure: bool = true,
        pub display_files_in_done_text: bool = true,
        pub initial_actions: Vec<Action>,
        pub excluded_actions: Vec<String>,
        pub max_history_items: Option<usize>,
        pub max_clickable_elements_length: usize = 40_000,
        pub include_attributes: Vec<String>,
        pub include_recent_events: bool,
        pub url_shortening_limit: Option<usize> = Some(25),
        pub override_system_message: Option<String>,
        pub extend_system_message: Option<String>,
        pub extraction_schema: Option<Value>,
        pub use_judge: bool = true,
        pub ground_truth: Option<String>,
        #[serde(deserialize_with = "switch_or_object")]
        pub message_compaction: Compaction,
        pub include_tool_call_examples: bool,
        #[serde(deserialize_with = "switch_or_object")]
        pub planner: Planner = Planner { enabled: false, ..Planner::default() },
        pub procedural_memory_interval: Option<usize>,
        pub disable_procedural_memory: bool,
    }
}

const fn count(number: usize) -> NonZeroUsize {
    NonZeroUsize::new(number).expect("a count from 1")
}

impl Options {
    /// The defaults, under each of `layers` in turn. A layer is an object, and keys that are not options are passed over.
    pub fn from_layers<'a>(layers: impl IntoIterator<Item = &'a Value>) -> Result<Self, String> {
        let mut merged = json!({});
        for (key, value) in layers.into_iter().filter_map(Value::as_object).flatten() {
            match (merged[key].as_object_mut(), value) {
                (Some(members), Value::Object(more)) if key != "extraction_schema" => members.extend(more.clone()),
                _ => merged[key] = value.clone(),
            }
            // One key at a time, so that an error can name it.
            Self::deserialize(json!({ key: value })).map_err(|error| format!("{key}: {error}"))?;
        }
        let options = Self::deserialize(merged).map_err(|error| error.to_string())?;
        let compaction = &options.message_compaction;
        if compaction.trigger_char_count.is_some() && compaction.trigger_token_count.is_some() {
            return Err("message compaction has a trigger in characters and one in tokens. Give only one".into());
        }
        Ok(options)
    }

    pub fn excludes(&self, action: &str) -> bool {
        let names_it = |excluded: &String| Signature::find(excluded).is_some_and(|own| own.view.name == action);
        action != "done" && self.excluded_actions.iter().any(names_it)
    }

    pub fn plans(&self) -> bool {
        self.enable_planning && !self.flash_mode
    }
}

pub fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds.min(MAX_SECONDS)).unwrap_or_default()
}

/// In JSON: `true`, `"auto"` and `false`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
pub enum Vision {
    Always,
    Auto,
    Never,
}

impl TryFrom<Value> for Vision {
    type Error = String;

    fn try_from(json: Value) -> Result<Self, String> {
        match json.as_str().map_or_else(|| json.to_string(), str::to_lowercase).as_str() {
            "true" | "always" => Ok(Self::Always),
            "auto" => Ok(Self::Auto),
            "false" | "never" => Ok(Self::Never),
            _ => Err(format!("{json} is not always, auto or never")),
        }
    }
}

impl From<Vision> for Value {
    fn from(vision: Vision) -> Self {
        if vision == Vision::Auto { "auto".into() } else { (vision == Vision::Always).into() }
    }
}

/// Shown to the model before the screenshot.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Sample {
    Text { text: String },
    ImageUrl { image_url: ImageUrl, detail: Option<Detail> },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum ImageUrl {
    Plain(String),
    Wrapped { url: String, detail: Option<Detail> },
}

wend_core::with_defaults! {
    #[derive(Debug, Clone, Serialize, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    pub struct Compaction {
        pub enabled: bool = true,
        pub compact_every_n_steps: usize = 25,
        pub trigger_char_count: Option<usize>,
        pub trigger_token_count: Option<usize>,
        pub chars_per_token: f64 = 4.0,
        pub keep_last_items: usize = 6,
        pub summary_max_chars: usize = 6000,
        pub include_read_state: bool,
    }
}

impl Compaction {
    /// The size of history, in characters, at which compaction begins.
    pub fn trigger(&self) -> usize {
        let from_tokens = self.trigger_token_count.map(|tokens| (tokens as f64 * self.chars_per_token) as usize);
        self.trigger_char_count.or(from_tokens).unwrap_or(40_000)
    }
}

wend_core::with_defaults! {
    /// The planner's options. Giving them turns the planner on, unless `enabled` is false.
    #[derive(Debug, Clone, Serialize, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    pub struct Planner {
        pub enabled: bool = true,
        pub interval: NonZeroUsize = count(1),
        pub reasoning: bool,
    }
}

/// `true`, `false` and `null` stand for an object with only `enabled`.
pub fn as_object(json: Value) -> Value {
    if json.is_boolean() || json.is_null() { json!({ "enabled": json == true }) } else { json }
}

fn switch_or_object<'de, D: serde::Deserializer<'de>, T: serde::de::DeserializeOwned>(from: D) -> Result<T, D::Error> {
    T::deserialize(as_object(Value::deserialize(from)?)).map_err(serde::de::Error::custom)
}
