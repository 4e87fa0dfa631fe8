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
    /// The lines of `here` that the site itself wrote, and so no field's value.
    said: HashSet<String>,
}

impl ShownTexts {
    pub fn add(&mut self, page: &Snapshot) {
        if std::mem::replace(&mut self.document, page.document) != page.document {
            if self.earlier.len() > MAX_TEXTS {
                self.earlier.clear();
            }
            self.earlier.extend(self.here.drain());
            self.said.clear();
        }
        let texts = page.nodes.iter().flat_map(|node| node.name.split(" | ").chain(node.detail.value.as_deref()));
        let room = MAX_TEXTS.saturating_sub(self.here.len());
        self.here.extend(texts.take(room).map(Into::into));
        self.said.extend(page.nodes.iter().filter(|node| node.is_text()).take(room).map(|node| node.name.clone()));
    }

    pub fn said_on_this_page(&self) -> impl Iterator<Item = &String> {
        self.said.iter()
    }

    pub fn was_on_earlier_page(&self, text: &str) -> bool {
        self.earlier.contains(text)
    }
}
