//! Reading a file for the model.

use wend_os::isolate::{self, Parser};

use super::{Files, Kind, MAX_TEXT_BYTES, Place};
use crate::documents::{docx, pdf, picture, unreadable};
use crate::error::{Error, ErrorKind, Result};
use crate::folder::read_text_within;

/// What memory keeps of a file, in characters.
const REMEMBERED: usize = 1000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reading {
    /// The whole result, to be shown once.
    pub content: String,
    /// What later prompts and records keep of it.
    pub summary: String,
    /// The name and the bytes of a picture.
    pub image: Option<(String, Vec<u8>)>,
}

impl Place {
    pub(super) fn plain_text(&self) -> Result<String> {
        self.existing()?;
        read_text_within(&self.path, MAX_TEXT_BYTES).map_err(|error| error.with_kind(ErrorKind::Failed))
    }

    pub(super) async fn parsed<P: Parser>(&self, parser: P, bytes: Vec<u8>) -> Result<P::Answer> {
        isolate::parse(parser, bytes).await.map_err(|why| unreadable(&self.name, &why))
    }
}

impl Files {
    pub async fn read(&self, place: &Place) -> Result<Reading> {
        let mut heading = format!("Read from file {}.{}", place.name, place.correction());
        let text = match Kind::of(&place.name)? {
            Kind::Text | Kind::Csv => place.plain_text()?,
            Kind::Docx => place.parsed(docx::Text, place.bytes()?).await?,
            Kind::Pdf => {
                let (summary, text) = place.parsed(pdf::Pages, place.bytes()?).await?;
                heading = format!("{heading} {summary}");
                text
            }
            Kind::Image => {
                let image = place.bytes()?;
                picture::check_kind(&image).map_err(|why| Error::failed(format!("{}: {why}", place.name)))?;
                place.parsed(picture::Check, image.clone()).await?;
                return Ok(Reading {
                    content: heading.clone(),
                    summary: heading,
                    image: Some((place.name.clone(), image)),
                });
            }
        };
        let framed = |text: &str| {
            let text = text.strip_suffix('\n').unwrap_or(text).replace("</content>", "<\\/content>");
            format!("{heading}\n<content>\n{text}\n</content>")
        };
        let summary = match text.char_indices().nth(REMEMBERED) {
            Some((end, _)) => {
                format!("{}\n{} more characters are in the file.", framed(&text[..end]), text[end..].chars().count())
            }
            None => framed(&text),
        };
        Ok(Reading { content: framed(&text), summary, image: None })
    }

    /// What a text file holds. None for any other kind, and for a file that cannot be read.
    pub fn text(&self, place: &Place) -> Option<String> {
        matches!(Kind::of(&place.name), Ok(Kind::Text | Kind::Csv)).then(|| place.plain_text().ok())?
    }
}
