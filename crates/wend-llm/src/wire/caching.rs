//! Cache breakpoints, for the models that cache a prompt only up to a marked block.

use serde_json::{Value, json};

use super::Call;
use crate::endpoint::Endpoint;
use crate::generation::Generation;
use crate::provider::Id;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Caching {
    /// The server finds a repeated prefix by itself, or has no cache.
    Unmarked,
    Anthropic,
    OpenAi,
    /// Anthropic's marks, which OpenRouter translates for OpenAI.
    OpenRouter,
}

impl Caching {
    pub fn of(endpoint: &Endpoint) -> Self {
        let generation = Generation::of(&endpoint.model);
        let has_breakpoints = generation.is_gpt_from((5, 6));
        match endpoint.provider.id {
            Id::Anthropic => Self::Anthropic,
            Id::OpenAi if has_breakpoints => Self::OpenAi,
            Id::Azure if has_breakpoints && endpoint.is_azure_v1() => Self::OpenAi,
            Id::OpenRouter if has_breakpoints || generation.is_claude() => Self::OpenRouter,
            _ => Self::Unmarked,
        }
    }

    /// How many of the last stable pieces are marked, besides the system text.
    fn marked_pieces(self) -> usize {
        match self {
            Self::Unmarked => 0,
            // Anthropic looks back from a mark for the end of an earlier request.
            Self::Anthropic => 1,
            // OpenAI matches only at the request's own last 80 marks, so the earlier turns keep theirs.
            Self::OpenAi => 79,
            // A request may have four marks.
            Self::OpenRouter => 3,
        }
    }

    fn mark(self, block: &mut Value) {
        match self {
            Self::Unmarked => {}
            Self::Anthropic | Self::OpenRouter => block["cache_control"] = json!({ "type": "ephemeral" }),
            Self::OpenAi => block["prompt_cache_breakpoint"] = json!({ "mode": "explicit" }),
        }
    }

    /// OpenAI's own breakpoint would come after the page, and so pay for a cache write that no request can read.
    pub fn configure(self, body: &mut Value) {
        if self == Self::OpenAi {
            body["prompt_cache_options"] = json!({ "mode": "explicit" });
        }
    }
}

/// Both leave out a blank text, which Anthropic rejects.
impl Call<'_> {
    pub(super) fn system_block(&self, text_block: fn(&str) -> Value) -> Option<Value> {
        let mut block = Some(&self.system).filter(|text| !text.trim().is_empty()).map(|text| text_block(text))?;
        self.caching.mark(&mut block);
        Some(block)
    }

    pub(super) fn stable_blocks(&self, text_block: fn(&str) -> Value) -> Vec<Value> {
        let pieces = self.stable.iter().filter(|text| !text.trim().is_empty());
        let mut blocks: Vec<_> = pieces.map(|text| text_block(text)).collect();
        for block in blocks.iter_mut().rev().take(self.caching.marked_pieces()) {
            self.caching.mark(block);
        }
        blocks
    }
}
