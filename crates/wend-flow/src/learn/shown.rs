//! The texts that a session's pages have shown.

use std::collections::HashSet;

use wend_core::page::Snapshot;

const MAX_TEXTS: usize = 20_000;

#[derive(Default)]
pub(super) struct ShownTexts {
    document: u64,
    /// Each text, cell, name and value that has been in view in the latest document, and in those before it.
    here: HashSet<String>,
    earlier: HashSet<String>,
}

impl ShownTexts {
    pub fn add(&mut self, page: &Snapshot) {
        if std::mem::replace(&mut self.document, page.document) != page.document {
            if self.earlier.len() > MAX_TEXTS {
                self.earlier.clear();
            }
            self.earlier.extend(self.here.drain());
        }
        let texts = page.nodes.iter().flat_map(|node| node.name.split(" | ").chain(node.detail.value.as_deref()));
        let room = MAX_TEXTS.saturating_sub(self.here.len());
        self.here.extend(texts.take(room).map(Into::into));
    }

    pub fn is_on_this_page(&self, text: &str) -> bool {
        self.here.contains(text)
    }

    pub fn was_on_earlier_page(&self, text: &str) -> bool {
        self.earlier.contains(text)
    }
}
