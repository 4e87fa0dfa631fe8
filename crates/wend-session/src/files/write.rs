//! Writing, appending and replacing.

use std::fs;
use std::io::Read;

use wend_core::text::{Quoted, clip};

use super::{Files, Kind, MAX_TEXT_BYTES, Place, csv};
use crate::documents::{Bytes, docx, pdf};
use crate::error::{Error, Result};
use crate::folder::write_atomically;

/// Some 300 pages.
const MAX_PDF_TEXT_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Writing {
    pub append: bool,
    pub leading_newline: bool,
    pub trailing_newline: bool,
}

impl Files {
    pub async fn write(&self, place: &Place, content: &str, writing: Writing) -> Result<String> {
        let (kind, Writing { append, leading_newline, trailing_newline }) = (Kind::writable(&place.name)?, writing);
        let newline = |wanted| if wanted { "\n" } else { "" };
        let text = format!("{}{content}{}", newline(leading_newline), newline(trailing_newline));
        within(MAX_TEXT_BYTES, text.len(), place)?;
        if append {
            place
                .existing()
                .map_err(|error| error.reworded(|why| format!("{why}. To start one, write without append")))?;
        }
        let mut warning = "";
        match kind {
            Kind::Pdf => warning = self.write_pdf(place, text, append).await?,
            Kind::Docx if append => save(place, &place.parsed(docx::Append(text), place.bytes()?).await?.0)?,
            Kind::Docx => save(place, &docx::create(&text).map_err(Error::failed)?)?,
            Kind::Csv if append => {
                let old = place.plain_text()?;
                let between = newline(!old.is_empty() && !old.ends_with('\n'));
                save_edited(place, &csv::edited(&old, format!("{old}{between}{}", csv::normalized(content))))?;
            }
            Kind::Csv => save(place, csv::normalized(content).as_bytes())?,
            _ if append => save_edited(place, &(place.plain_text()? + &text))?,
            _ => save(place, text.as_bytes())?,
        }
        Ok(format!(
            "{} file {}{}{warning}",
            if append { "Appended to" } else { "Wrote" },
            place.name,
            place.correction()
        ))
    }

    /// Gives a warning for the result, if there is one.
    async fn write_pdf(&self, place: &Place, mut text: String, append: bool) -> Result<&'static str> {
        let mut before = Vec::new();
        if append {
            let bytes = place.bytes()?;
            match place.parsed(pdf::Source, bytes.clone()).await? {
                Some(source) => text.insert_str(0, &source),
                None => before = bytes,
            }
        }
        within(MAX_PDF_TEXT_BYTES, text.len(), place)?;
        let title = place.path.file_stem().unwrap_or_default().to_string_lossy();
        let printed = self.browser.get().await?.typeset(&title, &text).await?;
        let finished = place.parsed(pdf::Finish { printed: Bytes(printed), source: text }, before).await?;
        save(place, &finished.pdf.0)?;
        Ok(match finished.lacks_glyphs {
            true => {
                "\nSome of its characters show as boxes, since no font on this machine has them. A docx or md file would not."
            }
            false => "",
        })
    }

    /// Replaces every occurrence.
    pub fn replace(&self, place: &Place, old: &str, new: &str) -> Result<String> {
        let kind = Kind::writable(&place.name)?;
        if !matches!(kind, Kind::Text | Kind::Csv) {
            return Err(Error::failed(format!(
                "text cannot be replaced in {}. Write the whole file again",
                place.name
            )));
        }
        if old.is_empty() {
            return Err(Error::failed("old_str is empty. Give the text to replace"));
        }
        let text = place.plain_text()?;
        // A model writes \n wherever a file from Windows has \r\n.
        let is_literal = old.contains('\r') || new.contains('\r') || (old.contains('\n') && text.contains(old));
        let is_windows = text.contains("\r\n") && !is_literal;
        let [old, new] = [old, new].map(|part| if is_windows { part.replace('\n', "\r\n") } else { part.to_owned() });
        let found = text.matches(&old).count();
        if found == 0 {
            return Err(Error::failed(format!(
                "{} is not in {}. Read the file first",
                Quoted(&clip(&old, 100)),
                place.name
            )));
        }
        within(
            MAX_TEXT_BYTES,
            (text.len() - found * old.len()).saturating_add(found.saturating_mul(new.len())),
            place,
        )?;
        let replaced = text.replace(&old, &new);
        save_edited(place, &if kind == Kind::Csv { csv::edited(&text, replaced) } else { replaced })?;
        Ok(format!("Replaced text in file {}{}", place.name, place.correction()))
    }
}

fn within(limit: usize, bytes: usize, place: &Place) -> Result<()> {
    match bytes <= limit {
        true => Ok(()),
        false => {
            Err(Error::failed(format!("{} would hold more than {} MB of text. Split it", place.name, limit >> 20)))
        }
    }
}

/// Keeps a byte order mark, without which Excel would take the file for another encoding.
fn save_edited(place: &Place, text: &str) -> Result<()> {
    within(MAX_TEXT_BYTES, text.len(), place)?;
    let mut start = Vec::new();
    fs::File::open(&place.path)
        .and_then(|file| file.take(3).read_to_end(&mut start))
        .map_err(|error| Error::io("read", &place.path, &error))?;
    let mark = if encoding_rs::Encoding::for_bom(&start).is_some() { "\u{feff}" } else { "" };
    save(place, format!("{mark}{text}").as_bytes())
}

fn save(place: &Place, bytes: &[u8]) -> Result<()> {
    if place.path.exists() {
        place.existing()?;
    }
    write_atomically(&place.path, bytes)
}
