//! What a model is asked.

use wend_core::usage::Detail;

use crate::{Image, Schema};

/// The user's message is `stable`, then `parts`, joined as they are.
#[derive(Debug, Clone, Copy, Default)]
pub struct Question<'a> {
    pub system: &'a str,
    /// Pieces that later questions repeat and only add to. A cache breakpoint can only follow a whole piece.
    pub stable: &'a [String],
    pub parts: &'a [Part],
    /// Without a schema, the answer is text.
    pub schema: Option<&'a Schema>,
}

impl Question<'_> {
    /// The user's message for a person to read, with a mark in place of each image.
    pub fn text(&self) -> String {
        let parts = self.parts.iter().map(|part| if let Part::Text(text) = part { text.as_str() } else { "[image]\n" });
        self.stable.iter().map(String::as_str).chain(parts).collect()
    }
}

#[derive(Debug, Clone)]
pub enum Part {
    Text(String),
    Image(Image, Detail),
}
