//! What a request relies on, and what a server's rejection says to leave out of the next one.

use crate::failure::{image_limit, rejects_images};
use crate::wire::Api;

/// How OpenAI and Azure say that a model, or its use of tools, exists only on the Responses API.
const RESPONSES_ONLY: &[&str] = &["v1/responses", "not a chat model", "chatcompletion operation does not work"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Capabilities {
    pub api: Api,
    /// The operator has not chosen the API, so the server may ask for another.
    pub may_change_api: bool,
    pub schema: bool,
    pub forced_tool: bool,
    pub images: bool,
    /// How many images one request may have.
    pub max_images: usize,
    pub cache_marks: bool,
}

/// What a rejected request had in it.
#[derive(Clone, Copy)]
pub struct Sent {
    pub images: bool,
    pub schema: bool,
    pub tool: bool,
}

impl Capabilities {
    /// What to try after a rejection, or `None` if nothing is left to give up.
    pub fn after(self, sent: Sent, status: u16, message: &str) -> Option<Self> {
        let lower = message.to_lowercase();
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
        let is_bad_request = matches!(status, 400 | 422);
        if self.api == Api::Chat && self.may_change_api && status < 500 && mentions(RESPONSES_ONLY) {
            Some(Self { api: Api::Responses, ..self })
        } else if let Some(max_images) = image_limit(message).filter(|most| (1..self.max_images).contains(most)) {
            Some(Self { max_images, ..self })
        } else if sent.images && self.images && rejects_images(message) {
            Some(Self { images: false, ..self })
        } else if is_bad_request && self.cache_marks && mentions(&["prompt_cache", "cache_control"]) {
            Some(Self { cache_marks: false, ..self })
        } else if sent.tool && self.schema && self.forced_tool && status < 500 && mentions(&["tool_choice"]) {
            Some(Self { forced_tool: false, ..self })
        } else {
            // Servers word this in too many ways, and some give no reason.
            (is_bad_request && sent.schema && self.schema).then_some(Self { schema: false, ..self })
        }
    }

    /// Keeps for later calls what a successful one had to give up. Calls may overlap, so nothing is taken back.
    pub fn learn(&mut self, from: Self) {
        if from.api == Api::Responses {
            self.api = from.api;
        }
        self.max_images = self.max_images.min(from.max_images);
        self.schema &= from.schema;
        self.forced_tool &= from.forced_tool;
        self.cache_marks &= from.cache_marks;
    }
}
