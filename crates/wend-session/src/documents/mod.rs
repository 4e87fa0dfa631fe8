//! PDFs, Word documents and pictures. They come from outside, so each parser here is run through [`wend_os::isolate`].

pub mod docx;
pub mod pdf;
pub mod picture;

use std::fmt::Display;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use wend_os::isolate::{ParseError, serve};

use crate::error::Error;

/// The limit for a text file, and for the text of a document.
pub const MAX_TEXT_BYTES: usize = 16 << 20;
/// The limit for a PDF, DOCX or image that is read.
pub const MAX_FILE_BYTES: u64 = 100 << 20;

/// Runs the parser that this process was started for, if that is one of this crate or of the browser's.
pub fn serve_parsers() {
    serve::<docx::Append>();
    serve::<docx::Text>();
    serve::<pdf::Finish>();
    serve::<pdf::Pages>();
    serve::<pdf::Source>();
    serve::<pdf::Text>();
    serve::<picture::Check>();
    wend_browser::serve_unpacking();
}

pub fn check_file_size(name: impl Display, bytes: u64) -> Result<(), Error> {
    if bytes > MAX_FILE_BYTES {
        return Err(Error::failed(format!("{name} is larger than {} MB, and is not read", MAX_FILE_BYTES >> 20)));
    }
    Ok(())
}

pub fn unreadable(name: impl Display, why: &ParseError) -> Error {
    Error::failed(format!("{name} cannot be read: {why}"))
}

#[cfg(any(feature = "pdf", feature = "docx"))]
fn within_text_limit(bytes: usize) -> Result<(), String> {
    match bytes <= MAX_TEXT_BYTES {
        true => Ok(()),
        false => Err(format!("it holds more than {} MB of text", MAX_TEXT_BYTES >> 20)),
    }
}

/// A file inside JSON.
pub struct Bytes(pub Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        BASE64_STANDARD.decode(String::deserialize(deserializer)?).map(Self).map_err(serde::de::Error::custom)
    }
}
