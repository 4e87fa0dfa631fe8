//! The text that a file could be rebuilt from. A document's text is cached, since parsing takes a process.

use std::collections::HashMap;
use std::time::SystemTime;

use wend_os::isolate::{parse, parse_blocking};

use super::{Files, Kind};
use crate::documents::{docx, pdf};

/// When a file was changed, and its size.
pub type Version = (SystemTime, u64);

pub type Sources = HashMap<String, (Version, Option<String>)>;

/// A document that has changed since it was last parsed.
struct Stale {
    kind: Kind,
    version: Version,
    bytes: Vec<u8>,
}

impl Files {
    pub(super) fn version(&self, name: &str) -> Option<Version> {
        let metadata = self.folder.join(name).metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len()))
    }

    fn stale(&self, name: &str) -> Option<Stale> {
        let kind = Kind::of(name).ok().filter(|kind| matches!(kind, Kind::Docx | Kind::Pdf))?;
        let version = self.version(name)?;
        if self.sources.lock().get(name).is_some_and(|(known, _)| *known == version) {
            return None;
        }
        let bytes = self.own(name).bytes().ok().filter(|bytes| kind == Kind::Docx || pdf::may_have_source(bytes));
        if bytes.is_none() {
            self.sources.lock().insert(name.into(), (version, None));
        }
        Some(Stale { kind, version, bytes: bytes? })
    }

    /// Parses the documents that have changed, so that a listing or a checkpoint has none to wait for.
    pub async fn refresh(&self) {
        let names = self.names();
        self.sources.lock().retain(|name, _| names.binary_search(name).is_ok());
        for name in names {
            let Some(Stale { kind, version, bytes }) = self.stale(&name) else { continue };
            let source = match kind {
                Kind::Docx => parse(docx::Text, bytes).await.ok(),
                _ => parse(pdf::Source, bytes).await.ok().flatten(),
            };
            self.sources.lock().insert(name, (version, source));
        }
    }

    /// The text that the file could be rebuilt from. An image has none, nor has a PDF that wend did not typeset.
    pub(super) fn source(&self, name: &str) -> Option<String> {
        if let Some(Stale { kind, version, bytes }) = self.stale(name) {
            let source = match kind {
                Kind::Docx => parse_blocking(docx::Text, bytes).ok(),
                _ => parse_blocking(pdf::Source, bytes).ok().flatten(),
            };
            self.sources.lock().insert(name.into(), (version, source));
        }
        let known = self.sources.lock().get(name).map(|(_, source)| source.clone());
        known.unwrap_or_else(|| self.text(&self.own(name)))
    }
}
