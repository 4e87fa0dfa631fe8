//! What came of an action, in browser-use's shape.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// What came of one [`Action`](crate::Action). A failure, a refusal or a timeout is a result with an `error`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ActionResult {
    /// What was done or read. Later lines say what changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extracted_content: Option<String>,
    /// Why the action failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// What later prompts keep of the result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub long_term_memory: Option<String>,
    /// The content is shown in the next prompt alone.
    pub include_extracted_content_only_once: bool,
    /// browser-use sets this for `done`.
    pub include_in_memory: bool,
    /// The action was `done`.
    pub is_done: bool,
    /// What `done` claimed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub success: Option<bool>,
    /// What the judge made of that claim.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judgement: Option<Judgement>,
    /// The paths of the files that the action hands over.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<String>,
    /// Pictures for the next prompt.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<ResultImage>,
    /// Facts for programs. `outcome` is there when it is `no_effect` or `refused`.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub metadata: Map<String, Value>,
}

/// A picture that `read_file` read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ResultImage {
    /// The file's name.
    pub name: String,
    /// The file's bytes, in base64.
    pub data: String,
}

/// A second opinion on whether a task was done. It never changes `success`, though it fails a goal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Judgement {
    /// How the judge came to its verdict.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<String>,
    /// Whether the task was done.
    pub verdict: bool,
    /// Why the task was not done.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure_reason: Option<String>,
    /// Nobody could have done the task.
    #[serde(default)]
    pub impossible_task: bool,
    /// A CAPTCHA stood in the way.
    #[serde(default)]
    pub reached_captcha: bool,
}

impl ActionResult {
    /// Whether the policy refused the action.
    pub fn is_refused(&self) -> bool {
        self.metadata.get("outcome").is_some_and(|outcome| outcome == "refused")
    }
}
