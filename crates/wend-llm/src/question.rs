//! What a model is asked.

use std::fmt;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::ImageFormat;
use wend_core::usage::Detail;

use crate::Schema;

/// No provider takes a larger image.
const MAX_IMAGE_BYTES: usize = 20 << 20;

/// The user's message is `stable`, then `parts`, joined as they are.
#[derive(Debug, Clone, Copy, Default)]
pub struct Question<'a> {
    pub system: &'a str,
    /// Pieces that later questions repeat and only add to. Anthropic's cache matches whole pieces.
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

/// A `data:` URL, or the address of an image that the provider fetches.
#[derive(Clone, PartialEq, Eq)]
pub struct Image(Arc<str>);

impl Image {
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        if bytes.len() > MAX_IMAGE_BYTES {
            return Err(format!("the image is larger than {} MB. Make it smaller", MAX_IMAGE_BYTES >> 20));
        }
        match image::guess_format(bytes) {
            Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::Gif | ImageFormat::WebP)) => {
                Ok(Self(format!("data:{};base64,{}", format.to_mime_type(), BASE64_STANDARD.encode(bytes)).into()))
            }
            _ => Err("this is not a PNG, JPEG, GIF or WebP image".into()),
        }
    }

    pub fn from_url(url: &str) -> Result<Self, String> {
        if url.starts_with("https://") || url.starts_with("http://") {
            return Ok(Self(url.into()));
        }
        // Providers reject an image whose stated type is wrong, so the type is read from the bytes.
        let bytes =
            split(url).and_then(|(_, data)| BASE64_STANDARD.decode(data.split_whitespace().collect::<String>()).ok());
        Self::from_bytes(&bytes.ok_or("an image's URL must start with https:// or data:image/png;base64,")?)
    }

    pub fn url(&self) -> &str {
        &self.0
    }

    /// The media type and the base64 text, unless this is an address.
    pub fn inline(&self) -> Option<(&str, &str)> {
        split(&self.0)
    }
}

fn split(url: &str) -> Option<(&str, &str)> {
    url.strip_prefix("data:")?.split_once(";base64,")
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({:.40})", self.0)
    }
}
