//! The text of PDFs.
//!
//! A PDF holds glyphs in the order that they are drawn, from which Arabic or Hindi cannot be read back. So one that
//! wend typesets carries its source text too, and that is what is read, added to and saved.

#![cfg_attr(not(feature = "pdf"), allow(unused_variables))]

#[cfg(feature = "pdf")]
mod checks;
#[cfg(feature = "pdf")]
mod document;

use serde::{Deserialize, Serialize};
use wend_os::isolate::Parser;

use super::Bytes;
use crate::with_feature;

/// The key in the catalog. Its digit is the version of the format.
const SOURCE: &[u8] = b"WendSource1";

/// The text of the whole document. It fails if any page does.
#[derive(Serialize, Deserialize)]
pub struct Text;

impl Parser for Text {
    const NAME: &'static str = "pdf-text";
    type Answer = String;

    fn parse(self, bytes: &[u8]) -> Result<String, String> {
        with_feature!("pdf", document::text(bytes))
    }
}

/// A summary of the document, and as many of its pages as a reply shows.
#[derive(Serialize, Deserialize)]
pub struct Pages;

impl Parser for Pages {
    const NAME: &'static str = "pdf-pages";
    type Answer = (String, String);

    fn parse(self, bytes: &[u8]) -> Result<Self::Answer, String> {
        with_feature!("pdf", document::pages(bytes))
    }
}

/// The text that wend typeset the document from, if it did.
#[derive(Serialize, Deserialize)]
pub struct Source;

impl Parser for Source {
    const NAME: &'static str = "pdf-source";
    type Answer = Option<String>;

    fn parse(self, bytes: &[u8]) -> Result<Self::Answer, String> {
        with_feature!("pdf", document::source(bytes))
    }
}

/// Appends the printed pages to the file. With no file, the source text is stored in the printed PDF.
#[derive(Serialize, Deserialize)]
pub struct Finish {
    pub printed: Bytes,
    pub source: String,
}

#[derive(Serialize, Deserialize)]
pub struct Finished {
    pub pdf: Bytes,
    pub lacks_glyphs: bool,
}

impl Parser for Finish {
    const NAME: &'static str = "pdf-finish";
    type Answer = Finished;

    fn parse(self, before: &[u8]) -> Result<Finished, String> {
        with_feature!("pdf", document::finish(self, before))
    }

    fn size(&self, before: &[u8]) -> u64 {
        (before.len() + self.printed.0.len()) as u64
    }
}

/// A quick test that saves parsing other programs' PDFs.
pub fn may_have_source(bytes: &[u8]) -> bool {
    bytes.windows(SOURCE.len()).any(|window| window == SOURCE)
}
