//! Writing, appending and replacing.

use std::fs;
use std::io::Read;

use wend_core::text::{Quoted, clip};

use super::{Files, Kind, MAX_TEXT_BYTES, ResolvedFile, csv};
use crate::documents::{Bytes, docx, pdf};
use crate::error::{Error, Result};
use crate::folder::write_atomically;

/// The limit on the text of a PDF, which is about 300 pages.
const MAX_PDF_TEXT_BYTES: usize = 1 << 20;
const MISSING_GLYPHS: &str =
    "\nSome of its characters show as boxes, since no font on this machine has them. A docx or md file would not.";

#[derive(Clone, Copy, Default)]
pub struct WriteOptions {
    pub append: bool,
    pub leading_newline: bool,
    pub trailing_newline: bool,
}

impl Files {
    pub async fn write(&self, file: &ResolvedFile, content: &str, options: WriteOptions) -> Result<String> {
        let kind = Kind::writable(&file.name)?;
        let append = options.append;
        let newline = |wanted| if wanted { "\n" } else { "" };
        let text = format!("{}{content}{}", newline(options.leading_newline), newline(options.trailing_newline));
        within(MAX_TEXT_BYTES, text.len(), file)?;
        if append {
            let advise = |why: &str| format!("{why}. To start one, write without append");
            file.existing().map_err(|error| error.reworded(advise))?;
        }
        let mut warning = "";
        match kind {
            Kind::Pdf => warning = self.write_pdf(file, text, append).await?,
            Kind::Docx if append => save(file, &file.parsed(docx::Append(text), file.bytes()?).await?.0)?,
            Kind::Docx => save(file, &docx::create(&text).map_err(Error::failed)?)?,
            Kind::Csv if append => {
                let old = file.plain_text()?;
                let between = newline(!old.is_empty() && !old.ends_with('\n'));
                save_edited(file, &csv::edited(&old, format!("{old}{between}{}", csv::normalized(content))))?;
            }
            Kind::Csv => save(file, csv::normalized(content).as_bytes())?,
            _ if append => save_edited(file, &(file.plain_text()? + &text))?,
            _ => save(file, text.as_bytes())?,
        }
        let verb = if append { "Appended to" } else { "Wrote" };
        Ok(format!("{verb} file {}{}{warning}", file.name, file.correction()))
    }

    /// Writes a PDF, and returns a warning for the result, which may be empty.
    async fn write_pdf(&self, file: &ResolvedFile, mut text: String, append: bool) -> Result<&'static str> {
        let mut before = Vec::new();
        if append {
            let bytes = file.bytes()?;
            match file.parsed(pdf::Source, bytes.clone()).await? {
                Some(source) => text.insert_str(0, &source),
                None => before = bytes,
            }
        }
        within(MAX_PDF_TEXT_BYTES, text.len(), file)?;
        let title = file.path.file_stem().unwrap_or_default().to_string_lossy();
        let printed = self.browser.get().await?.typeset(&title, &text).await?;
        let finished = file.parsed(pdf::Finish { printed: Bytes(printed), source: text }, before).await?;
        save(file, &finished.pdf.0)?;
        Ok(if finished.lacks_glyphs { MISSING_GLYPHS } else { "" })
    }

    /// Replaces every occurrence.
    pub fn replace(&self, file: &ResolvedFile, old: &str, new: &str) -> Result<String> {
        let name = &file.name;
        let kind = Kind::writable(name)?;
        if !matches!(kind, Kind::Text | Kind::Csv) {
            return Err(Error::failed(format!("text cannot be replaced in {name}. Write the whole file again")));
        }
        if old.is_empty() {
            return Err(Error::failed("old_str is empty. Give the text to replace"));
        }
        let text = file.plain_text()?;
        // A model writes \n wherever a file from Windows has \r\n.
        let is_literal = old.contains('\r') || new.contains('\r') || (old.contains('\n') && text.contains(old));
        let is_windows = text.contains("\r\n") && !is_literal;
        let [old, new] = [old, new].map(|part| if is_windows { part.replace('\n', "\r\n") } else { part.to_owned() });
        let found = text.matches(&old).count();
        if found == 0 {
            return Err(Error::failed(format!("{} is not in {name}. Read the file first", Quoted(&clip(&old, 100)))));
        }
        let new_length = (text.len() - found * old.len()).saturating_add(found.saturating_mul(new.len()));
        within(MAX_TEXT_BYTES, new_length, file)?;
        let replaced = text.replace(&old, &new);
        save_edited(file, &if kind == Kind::Csv { csv::edited(&text, replaced) } else { replaced })?;
        Ok(format!("Replaced text in file {name}{}", file.correction()))
    }
}

fn within(limit: usize, bytes: usize, file: &ResolvedFile) -> Result<()> {
    if bytes > limit {
        return Err(Error::failed(format!("{} would hold more than {} MB of text. Split it", file.name, limit >> 20)));
    }
    Ok(())
}

/// Keeps a byte order mark, without which Excel would take the file for another encoding.
fn save_edited(file: &ResolvedFile, text: &str) -> Result<()> {
    within(MAX_TEXT_BYTES, text.len(), file)?;
    let mut start = Vec::new();
    fs::File::open(&file.path)
        .and_then(|opened| opened.take(3).read_to_end(&mut start))
        .map_err(|error| Error::io("read", &file.path, &error))?;
    let mark = if encoding_rs::Encoding::for_bom(&start).is_some() { "\u{feff}" } else { "" };
    save(file, format!("{mark}{text}").as_bytes())
}

fn save(file: &ResolvedFile, bytes: &[u8]) -> Result<()> {
    if file.path.exists() {
        file.existing()?;
    }
    write_atomically(&file.path, bytes)
}
