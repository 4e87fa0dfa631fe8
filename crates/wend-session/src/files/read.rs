//! Reading a file for the model.

use wend_os::isolate::{self, Parser};

use super::{Files, Kind, MAX_TEXT_BYTES, ResolvedFile};
use crate::documents::{docx, pdf, picture, unreadable};
use crate::error::{Error, ErrorKind, Result};
use crate::folder::read_text_within;

/// How much of a file its summary keeps, in characters.
const MAX_SUMMARY_CHARS: usize = 1000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LongText {
    /// The whole result, to be shown once.
    pub content: String,
    /// What later prompts and records keep of the result.
    pub summary: String,
    /// The name and the bytes of a picture.
    pub image: Option<(String, Vec<u8>)>,
}

impl ResolvedFile {
    pub(super) fn plain_text(&self) -> Result<String> {
        self.existing()?;
        read_text_within(&self.path, MAX_TEXT_BYTES).map_err(|error| error.with_kind(ErrorKind::Failed))
    }

    pub(super) async fn parsed<P: Parser>(&self, parser: P, bytes: Vec<u8>) -> Result<P::Answer> {
        isolate::parse(parser, bytes).await.map_err(|why| unreadable(&self.name, &why))
    }
}

impl Files {
    pub async fn read(&self, file: &ResolvedFile) -> Result<LongText> {
        let mut heading = format!("Read from file {}.{}", file.name, file.correction());
        let text = match Kind::of(&file.name)? {
            Kind::Text | Kind::Csv => file.plain_text()?,
            Kind::Docx => file.parsed(docx::Text, file.bytes()?).await?,
            Kind::Pdf => {
                let (summary, text) = file.parsed(pdf::Pages, file.bytes()?).await?;
                heading = format!("{heading} {summary}");
                text
            }
            Kind::Image => {
                let image = file.bytes()?;
                picture::check_kind(&image).map_err(|why| Error::failed(format!("{}: {why}", file.name)))?;
                file.parsed(picture::Check, image.clone()).await?;
                let image = Some((file.name.clone(), image));
                return Ok(LongText { content: heading.clone(), summary: heading, image });
            }
        };
        let framed = |text: &str| {
            let text = text.strip_suffix('\n').unwrap_or(text).replace("</content>", "<\\/content>");
            format!("{heading}\n<content>\n{text}\n</content>")
        };
        let summary = match text.char_indices().nth(MAX_SUMMARY_CHARS) {
            Some((end, _)) => {
                format!("{}\n{} more characters are in the file.", framed(&text[..end]), text[end..].chars().count())
            }
            None => framed(&text),
        };
        Ok(LongText { content: framed(&text), summary, image: None })
    }

    /// The content of a text file. `None` for any other kind, and for a file that cannot be read.
    pub fn text(&self, file: &ResolvedFile) -> Option<String> {
        matches!(Kind::of(&file.name), Ok(Kind::Text | Kind::Csv)).then(|| file.plain_text().ok())?
    }
}
