//! The folder as the prompt shows it.

use std::collections::HashMap;

use serde_json::Value;
use wend_core::text::count;

use super::sources::Version;
use super::{Files, TODO};

/// The latest files are listed, so that the prompt stays bounded.
const MAX_FILES: usize = 30;
/// What is shown of a file, in characters.
const PREVIEW: usize = 400;
const MAX_TODO: usize = 8000;

/// The line for each file that was listed last, so that a step reads only what has changed.
pub type Previews = HashMap<(String, Version), String>;

impl Files {
    /// A line for each file but `todo.md`. What a file holds stands in quotes.
    pub fn listing(&self) -> String {
        let version = |name: String| self.version(&name).map(|version| (name, version));
        let mut files: Vec<_> = self.names().into_iter().filter(|name| name != TODO).filter_map(version).collect();
        files.sort_by_key(|(_, version)| std::cmp::Reverse(version.0));
        let older = files.drain(MAX_FILES.min(files.len())..).count();
        files.sort();

        let mut previews = self.previews.lock();
        let mut known = std::mem::take(&mut *previews);
        let mut lines = Vec::new();
        for file in files {
            let line = known.remove(&file).unwrap_or_else(|| self.line(&file.0, file.1.1));
            lines.push(line.clone());
            previews.insert(file, line);
        }
        lines.extend((older > 0).then(|| format!("and {}", count(older, "older file"))));
        lines.join("\n")
    }

    fn line(&self, name: &str, bytes: u64) -> String {
        let Some(text) = self.source(name) else { return format!("{name} ({} kB)", bytes.div_ceil(1000)) };
        let preview = Value::from(ends(text.trim_end(), PREVIEW));
        format!("{name} ({}): {preview}", count(text.lines().count(), "line"))
    }

    pub fn todo(&self) -> String {
        let file = self.own(TODO);
        let text = self.text(&file).filter(|_| !file.path.is_symlink());
        ends(text.unwrap_or_default().trim(), MAX_TODO)
    }
}

/// The text, or its start and end if it has more than `limit` characters.
fn ends(text: &str, limit: usize) -> String {
    let (mut starts, half) = (text.char_indices().map(|(at, _)| at), limit / 2);
    match (starts.nth(half), starts.nth_back(half - 1)) {
        (Some(head), Some(tail)) => format!("{} […] {}", &text[..head], &text[tail..]),
        _ => text.into(),
    }
}
