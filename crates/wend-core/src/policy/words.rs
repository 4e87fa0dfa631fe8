//! Finding phrases in names, whatever their case, accents, width or way of joining words.

use std::sync::OnceLock;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// A text as plain lower-case words, with a space before and after each: `cardNumber2` is ` card number 2 `.
#[derive(Debug, PartialEq, Eq)]
pub struct Words(String);

impl Words {
    pub fn of(text: &str) -> Self {
        let mut words = String::from(" ");
        let mut previous = ' ';
        let is_unseen =
            |c: &char| is_combining_mark(*c) || matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\'' | '’');
        for c in text.nfkd().filter(|c| !is_unseen(c)) {
            let is_new_word = (previous.is_lowercase() && c.is_uppercase()) || previous.is_numeric() != c.is_numeric();
            if (is_new_word || !c.is_alphanumeric()) && !words.ends_with(' ') {
                words.push(' ');
            }
            words.extend(c.to_lowercase().filter(|c| c.is_alphanumeric()));
            previous = c;
        }
        Self(if words.ends_with(' ') { words } else { words + " " })
    }

    pub fn into_text(self) -> String {
        self.0
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split_whitespace()
    }

    pub fn has(&self, phrases: &Phrases) -> bool {
        phrases.all().iter().any(|phrase| self.0.contains(phrase))
    }

    /// Whether the whole text is one of the phrases.
    pub fn is(&self, phrases: &Phrases) -> bool {
        phrases.all().iter().any(|phrase| self.0.trim() == phrase.trim())
    }

    /// What follows the longest of the phrases that the text begins with.
    pub fn after(&self, phrases: &Phrases) -> Option<Self> {
        let rests =
            phrases.all().iter().filter_map(|phrase| self.0.strip_prefix(' ')?.strip_prefix(phrase.trim_start()));
        rests.min_by_key(|rest| rest.len()).map(Self::of)
    }

    /// What comes before the longest of the phrases that the text ends with.
    pub fn before(&self, phrases: &Phrases) -> Option<Self> {
        let starts =
            phrases.all().iter().filter_map(|phrase| self.0.strip_suffix(' ')?.strip_suffix(phrase.trim_end()));
        starts.min_by_key(|start| start.len()).map(Self::of)
    }

    /// Whether the text holds the words of `other`, side by side.
    pub fn contains(&self, other: &Self) -> bool {
        self.0.contains(&other.0)
    }
}

/// Phrases with `|` between them. Each matches whole words, except at an end marked `*` and in scripts without spaces.
pub struct Phrases(&'static str, OnceLock<Vec<String>>);

impl Phrases {
    pub const fn new(list: &'static str) -> Self {
        Self(list, OnceLock::new())
    }

    fn all(&self) -> &[String] {
        let read = |phrase: &str| {
            let Words(words) = Words::of(phrase);
            let is_unspaced = phrase.contains(|c| c >= '\u{2e80}');
            let words = if is_unspaced || phrase.starts_with('*') { words.trim_start() } else { &words };
            if is_unspaced || phrase.ends_with('*') { words.trim_end() } else { words }.to_owned()
        };
        self.1.get_or_init(|| self.0.split('|').map(str::trim).map(read).collect())
    }
}
