//! What a model is asked.

use wend_core::usage::Detail;

use crate::images::Limits;
use crate::provider::Id;
use crate::{Image, Schema};

const LEFT_OUT: &str = "(An image is left out here, since it is too large to send.)\n";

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

/// The parts of a question, with each image made small enough for the provider.
pub(crate) async fn fit_images(parts: &[Part], provider: Id) -> Vec<Part> {
    let limits = Limits::of(provider, parts.iter().filter(|part| matches!(part, Part::Image(..))).count());
    let mut fitted = Vec::new();
    for part in parts {
        fitted.push(match part.clone() {
            Part::Image(image, detail) if !image.fits(limits) => {
                match tokio::task::spawn_blocking(move || image.shrink(limits)).await {
                    Ok(Some(image)) => Part::Image(image, detail),
                    _ => {
                        tracing::warn!("an image is too large to send and cannot be scaled down, so it is left out");
                        Part::Text(LEFT_OUT.into())
                    }
                }
            }
            part => part,
        });
    }
    fitted
}
