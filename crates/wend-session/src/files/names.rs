//! The names of files, and the kinds that their endings stand for.

use std::path::{Path, PathBuf};

use unicode_normalization::char::is_combining_mark;
use wend_core::text::{Quoted, clip};
use wend_os::file::is_device_name;

use crate::error::{Error, Result};

/// File systems take 255, and a name may still get a number.
const MAX_NAME_BYTES: usize = 240;
const SUPPORTED: &str = "txt, md, json, jsonl, csv, html, xml, pdf or docx";
const BINARY: &[&str] = &[
    "gif", "webp", "bmp", "ico", "svg", "tif", "tiff", "heic", "mp3", "mp4", "wav", "mov", "zip", "gz", "tar", "7z",
    "exe", "bin", "doc", "xls", "xlsx", "ppt", "pptx", "odt", "ods",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Text,
    Csv,
    Pdf,
    Docx,
    Image,
}

/// An ending, its kind, and its type in the saved form.
pub const TYPES: &[(&str, Kind, &str)] = &[
    ("txt", Kind::Text, "TxtFile"),
    ("md", Kind::Text, "MarkdownFile"),
    ("json", Kind::Text, "JsonFile"),
    ("jsonl", Kind::Text, "JsonlFile"),
    ("html", Kind::Text, "HtmlFile"),
    ("xml", Kind::Text, "XmlFile"),
    ("csv", Kind::Csv, "CsvFile"),
    ("pdf", Kind::Pdf, "PdfFile"),
    ("docx", Kind::Docx, "DocxFile"),
];

pub fn ending(name: &str) -> String {
    Path::new(name).extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

impl Kind {
    pub fn of(name: &str) -> Result<Self> {
        let (ending, name) = (ending(name), clip(name, 200));
        let why = match TYPES.iter().find(|(known, ..)| *known == ending) {
            Some((_, kind, _)) => return Ok(*kind),
            None if ["png", "jpg", "jpeg"].contains(&ending.as_str()) => return Ok(Self::Image),
            None if ending.is_empty() => "has no ending",
            None if BINARY.contains(&ending.as_str()) => {
                "is a binary or image type, which cannot be read or written as text"
            }
            None => "has an unsupported ending",
        };
        Err(Error::failed(format!("{} {why}. Use {SUPPORTED}", Quoted(&name))))
    }

    /// The file's kind, if text can be written as that kind.
    pub fn writable(name: &str) -> Result<Self> {
        let why = "is an image, which cannot be written as text";
        match Self::of(name)? {
            Self::Image => Err(Error::failed(format!("{} {why}. Use {SUPPORTED}", Quoted(name)))),
            kind => Ok(kind),
        }
    }
}

fn is_letter(c: char) -> bool {
    c.is_alphanumeric() || is_combining_mark(c)
}

/// Makes a relative name safe for the folder: no directories, and nothing special to a shell or a file system.
pub fn cleaned(written: &str) -> Result<String> {
    let base = written.rsplit(['/', '\\']).next().unwrap_or_default().trim();
    let is_allowed = |c: char| is_letter(c) || " _-.()".contains(c);
    let name = match base.chars().all(is_allowed) {
        true => base.to_owned(),
        false => base.replace(|c| !is_allowed(c), "").split_whitespace().collect::<Vec<_>>().join("-"),
    };
    if name.is_empty() || name.starts_with('.') || name.len() > MAX_NAME_BYTES {
        return Err(Error::failed(format!(
            "{} cannot be a file's name. Use up to {MAX_NAME_BYTES} bytes of letters and digits, as in notes.md",
            Quoted(&clip(written, 80))
        )));
    }
    Ok(if is_device_name(&name) { format!("_{name}") } else { name })
}

/// The name for a PDF of the page with this title.
pub fn pdf_name(title: &str) -> String {
    let kept = title.replace(|c: char| !(is_letter(c) || " _-".contains(c)), "");
    let stem: String = kept.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(50).collect();
    format!("{}.pdf", if stem.is_empty() || is_device_name(&stem) { "page" } else { stem.trim_end() })
}

/// The path, and then `name (1).pdf`, `name (2).pdf` and so on.
pub fn numbered(path: &Path) -> impl Iterator<Item = PathBuf> {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let ending = path.extension().map(|ending| format!(".{}", ending.to_string_lossy())).unwrap_or_default();
    let others = (1..).map(move |number: u64| path.with_file_name(format!("{stem} ({number}){ending}")));
    std::iter::once(path.to_owned()).chain(others)
}

/// The first of the [`numbered`] paths where nothing is.
pub fn unused(path: &Path) -> PathBuf {
    numbered(path).find(|path| path.symlink_metadata().is_err()).unwrap_or_default()
}
