//! The text of Word documents. An addition leaves every other byte of a document as it was.

#![cfg_attr(not(feature = "docx"), allow(unused_variables))]

#[cfg(feature = "docx")]
mod archive;

use serde::{Deserialize, Serialize};
use wend_os::isolate::Parser;

use super::Bytes;
use crate::with_feature;

/// A line for each paragraph, and for each row of a table, whose cells are set apart by tabs.
#[derive(Serialize, Deserialize)]
pub struct Text;

impl Parser for Text {
    const NAME: &'static str = "docx-text";
    type Answer = String;

    fn parse(self, docx: &[u8]) -> Result<String, String> {
        with_feature!("docx", archive::read(docx))
    }
}

/// The document with a paragraph more for each line.
#[derive(Serialize, Deserialize)]
pub struct Append(pub String);

impl Parser for Append {
    const NAME: &'static str = "docx-append";
    type Answer = Bytes;

    fn parse(self, docx: &[u8]) -> Result<Bytes, String> {
        with_feature!("docx", archive::append(docx, &self.0).map(Bytes))
    }
}

/// A document with a paragraph for each line.
pub fn create(text: &str) -> Result<Vec<u8>, String> {
    with_feature!("docx", archive::create(text).ok_or_else(|| "could not make the DOCX".into()))
}
