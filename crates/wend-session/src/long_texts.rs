//! Texts that take several replies. Each is kept from its first part on, so that a page which changes meanwhile
//! neither repeats nor loses a line between two parts.

use wend_core::parts::split;
use wend_core::target::Target;
use wend_core::text::count;

const MAX_KEPT: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum View {
    Snapshot,
    Markdown,
}

/// What a text was made from.
#[derive(Debug, Clone, PartialEq)]
pub struct Source {
    pub view: View,
    pub url: String,
    pub target: Option<Target>,
}

pub struct LongText {
    source: Source,
    /// A line that begins every part.
    header: Option<String>,
    parts: Vec<String>,
    /// An action has been taken since the page was walked.
    is_outdated: bool,
}

impl LongText {
    /// `size` is the most bytes in a part.
    pub fn new(source: Source, header: Option<String>, text: &str, size: usize) -> Self {
        Self { source, header, parts: split(text, size).into_iter().map(Into::into).collect(), is_outdated: false }
    }

    /// A part, counted from 1, with how to go on.
    pub fn part(&self, number: usize) -> String {
        let total = self.parts.len();
        let (noun, how) = match self.source.view {
            View::Snapshot => ("page", format!("Snapshot with full and part {}, or with find", number + 1)),
            View::Markdown => ("text", format!("Read with part {} for more", number + 1)),
        };
        let part = number.checked_sub(1).and_then(|at| self.parts.get(at));
        let footer = match part {
            None => format!("(The {noun} has only {})", count(total, "part")),
            Some(_) if self.is_outdated => {
                format!("(Part {number} of {total}, from before the latest action. Part 1 reads the page anew)")
            }
            Some(_) if number < total => format!("(Part {number} of {total}. {how})"),
            Some(text) if text.is_empty() && self.header.is_none() => "(No text)".into(),
            Some(_) => String::new(),
        };
        let lines = self.header.iter().chain(part).chain([&footer]).filter(|text| !text.is_empty());
        lines.map(String::as_str).collect::<Vec<_>>().join("\n")
    }
}

#[derive(Default)]
pub struct LongTexts(Vec<LongText>);

impl LongTexts {
    /// The text whose first part was last asked for from `source`, if it has several.
    pub fn get(&self, source: &Source) -> Option<&LongText> {
        self.0.iter().find(|text| text.source == *source)
    }

    pub fn keep(&mut self, text: LongText) {
        self.0.retain(|other| other.source != text.source);
        if text.parts.len() > 1 {
            self.0.insert(0, text);
            self.0.truncate(MAX_KEPT);
        }
    }

    pub(crate) fn note_action(&mut self) {
        for text in &mut self.0 {
            text.is_outdated = true;
        }
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }
}
