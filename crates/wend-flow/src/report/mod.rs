//! A run or a batch as one page, which needs no other file and runs no script.

mod batch;
pub mod html;
mod plan;
mod rows;
mod run;

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use wend_session::error::{Error, Result};

use self::html::{Html, el_with, text_el};
pub use self::run::TrajectoryView;
use crate::batch::journal;

/// How many rows of a list come with their steps, and with how many steps.
pub const MAX_DETAILED: usize = 40;
pub const MAX_STEPS: usize = 40;
const MAX_PICTURE_BYTES: u64 = 100 << 20;

/// Embeds the screenshots of one page, up to a size that a browser can still open.
#[derive(Default)]
pub struct Screenshots {
    bytes: u64,
}

impl Screenshots {
    /// A trajectory may come from anyone, so it can name only a picture in its own folder.
    pub fn picture(&mut self, folder: &Path, name: &str) -> Html {
        let path = folder.join(Path::new(name).file_name().unwrap_or_default());
        let size = path.symlink_metadata().ok().filter(std::fs::Metadata::is_file).map(|file| file.len());
        if size.is_some_and(|size| self.bytes + size > MAX_PICTURE_BYTES) {
            return text_el("span.note", format!("{name} is left out, to keep this page small enough to open"));
        }
        match size.and_then(|_| std::fs::read(&path).ok()).filter(|bytes| bytes.starts_with(b"\x89PNG")) {
            Some(png) => {
                self.bytes += png.len() as u64;
                let source = format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png));
                el_with(
                    "img",
                    &[("alt", "What the page showed"), ("loading", "lazy"), ("tabindex", "0"), ("src", &source)],
                    [],
                )
            }
            None => text_el("span.note", format!("{name} is missing")),
        }
    }
}

/// The page for `path`, which is the folder of a run or a batch, a trajectory or a journal.
pub fn page_of(path: &Path) -> Result<String> {
    let is_file = path.is_file();
    let folder = if is_file { path.parent().unwrap_or(path) } else { path };
    if is_file && !path.ends_with(journal::FILE) {
        Ok(TrajectoryView::read(path)?.page())
    } else if folder.join(journal::FILE).exists() {
        batch::page_of(folder)
    } else if folder.join(run::FILE).exists() {
        Ok(TrajectoryView::read(&folder.join(run::FILE))?.page())
    } else {
        Err(Error::input(format!("{} holds no run or batch. Name the folder that was its --out", path.display())))
    }
}
