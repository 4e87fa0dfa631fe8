//! Pictures that a model is to see. A provider answers a damaged one with an error that ends the run.

use image::{ImageError, ImageFormat};
use serde::{Deserialize, Serialize};
use wend_os::isolate::Parser;

pub const MAX_BYTES: usize = 20 << 20;

/// Checks the size and the format, which needs no decoding.
pub fn check_kind(bytes: &[u8]) -> Result<(), String> {
    match image::guess_format(bytes) {
        _ if bytes.len() > MAX_BYTES => {
            Err(format!("the image is larger than {} MB. Make it smaller", MAX_BYTES >> 20))
        }
        Ok(ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::Gif | ImageFormat::WebP) => Ok(()),
        _ => Err("this is not a PNG, JPEG, GIF or WebP image".into()),
    }
}

/// Whether the picture can be decoded.
#[derive(Serialize, Deserialize)]
pub struct Check;

impl Parser for Check {
    const NAME: &'static str = "picture";
    type Answer = ();

    fn parse(self, bytes: &[u8]) -> Result<(), String> {
        match image::load_from_memory(bytes) {
            // A provider knows more formats than wend does.
            Ok(_) | Err(ImageError::Unsupported(_)) => Ok(()),
            Err(ImageError::Limits(_)) => Err("it has too many pixels. Make it smaller".into()),
            Err(error) => Err(format!("it is damaged ({})", wend_core::text::clip(error.to_string().trim(), 200))),
        }
    }
}
