//! What a model is asked.

use wend_core::usage::Detail;

use crate::images::Limits;
use crate::provider::Id;
use crate::{Image, Schema};

const TOO_LARGE: &str = "(An image is left out here, since it is too large to send.)\n";
const TOO_MANY: &str = "(An image is left out here, since the request has too many.)\n";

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

/// The places of the `most` images that matter most: screenshots before others, and later ones before earlier.
fn kept_images(parts: &[Part], most: usize) -> Vec<usize> {
    let rank = |(at, part): (usize, &Part)| match part {
        Part::Image(image, _) => Some((image.is_screenshot(), at)),
        Part::Text(_) => None,
    };
    let mut ranked: Vec<_> = parts.iter().enumerate().filter_map(rank).collect();
    ranked.sort_unstable();
    ranked.into_iter().rev().take(most).map(|(_, at)| at).collect()
}

/// The parts of a question, with at most `most` images, each small enough for the provider.
pub(crate) async fn fit_images(parts: &[Part], provider: Id, most: usize) -> Vec<Part> {
    let kept = kept_images(parts, most);
    let limits = Limits::of(provider, kept.len());
    let mut fitted = Vec::new();
    for (at, part) in parts.iter().enumerate() {
        fitted.push(match part.clone() {
            Part::Image(..) if !kept.contains(&at) => Part::Text(TOO_MANY.into()),
            Part::Image(image, detail) if !image.fits(limits) => {
                match tokio::task::spawn_blocking(move || image.shrink(limits)).await {
                    Ok(Some(image)) => Part::Image(image, detail),
                    _ => {
                        tracing::warn!("an image is too large to send and cannot be scaled down, so it is left out");
                        Part::Text(TOO_LARGE.into())
                    }
                }
            }
            part => part,
        });
    }
    fitted
}
