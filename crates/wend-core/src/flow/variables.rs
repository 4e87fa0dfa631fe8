//! `{{NAME}}`: values are data, put in after parsing.
//!
//! Each text of a flow is a template. In it `\{{` stands for literal braces, and `\\{{NAME}}` for a backslash and a
//! variable. A backslash anywhere else is plain text.

use std::collections::BTreeMap;
use std::ops::Range;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use unicode_normalization::UnicodeNormalization;

use crate::verb::Slot;

const URL_UNSAFE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// Names match whatever their case and spacing: `First name` is `first_name`.
#[derive(Debug, Clone, Default)]
pub struct Variables(BTreeMap<String, (String, String)>);

/// What is compared of a name. Case, spacing and the marks that join words are left out. Every other sign counts, so
/// `Amount ($)` is not `Amount (€)`. Journals store these keys.
pub fn variable_key(name: &str) -> String {
    let chars: Vec<_> = name.nfc().filter(|&c| !c.is_whitespace() && c != '_').collect();
    let joins_words = |at: usize| match (chars[..at].last(), chars[at], chars.get(at + 1)) {
        (Some(before), '.', Some(after)) if before.is_numeric() && after.is_numeric() => false,
        (Some(before), '-' | '.', Some(after)) => before.is_alphanumeric() && after.is_alphanumeric(),
        _ => false,
    };
    (0..chars.len()).filter(|&at| !joins_words(at)).flat_map(|at| chars[at].to_lowercase()).collect()
}

/// A name's letters and digits alone, in lower case.
pub fn without_signs(name: &str) -> String {
    name.nfc().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The positions of the headers that may be the column for `name`, which is one of `names`. If no header has its key,
/// a name without signs also finds a header with some, as `amount_eur` finds `Amount (EUR)`, unless another of the
/// names has that header.
pub fn columns_named(name: &str, names: &[String], headers: &[String]) -> Vec<usize> {
    let key = variable_key(name);
    let positions = |fits: &dyn Fn(&str) -> bool| (0..headers.len()).filter(|&at| fits(&headers[at])).collect();
    if key.is_empty() {
        return Vec::new();
    }
    let exact: Vec<_> = positions(&|header| variable_key(header) == key);
    if !exact.is_empty() {
        return exact;
    }
    let is_taken = |header: &str| names.iter().any(|other| variable_key(other) == variable_key(header));
    positions(&|header| without_signs(header) == key && !is_taken(header))
}

/// Whether `name` is plain enough to be part of a file's name, as the name of a flow or of a result is.
pub fn is_name(name: &str) -> bool {
    name.len() <= 100
        && name.contains(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || " _-".contains(c))
}

/// Whether `name` can be given a value and be written between braces.
pub fn is_variable_name(name: &str) -> bool {
    !variable_key(name).is_empty() && placeholders(&braces(name)).next().is_some_and(|(_, own)| own == name.trim())
}

/// The placeholder for `name`.
pub fn braces(name: &str) -> String {
    format!("{{{{{name}}}}}")
}

enum Piece<'a> {
    Text(&'a str),
    /// The placeholder's position, and the variable's name.
    Variable(Range<usize>, &'a str),
}

fn trailing_backslashes(text: &str) -> &str {
    &text[text.trim_end_matches('\\').len()..]
}

fn pieces(template: &str) -> Vec<Piece<'_>> {
    let (mut pieces, mut done) = (Vec::new(), 0);
    let last_close = template.rfind("}}");
    while let Some(open) = template[done..].find("{{").map(|at| done + at) {
        let backslashes = trailing_backslashes(&template[done..open]).len();
        pieces.push(Piece::Text(&template[done..open - backslashes.div_ceil(2)]));
        if backslashes % 2 == 1 || last_close.is_none_or(|close| close < open) {
            pieces.push(Piece::Text("{{"));
            done = open + 2;
            continue;
        }
        // Of three or more braces, the last two open the placeholder.
        let body = template[open..].trim_start_matches('{');
        let name = body.split_once("}}").map_or(body, |(name, _)| name);
        let start = template.len() - body.len() - 2;
        done = start + name.len() + 4;
        pieces.extend([Piece::Text(&template[open..start]), Piece::Variable(start..done, name.trim())]);
    }
    pieces.push(Piece::Text(&template[done..]));
    pieces
}

/// Where each placeholder stands in `template`, and its name, which may have any characters.
pub fn placeholders(template: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    pieces(template).into_iter().filter_map(|piece| match piece {
        Piece::Variable(span, name) => Some((span, name)),
        Piece::Text(_) => None,
    })
}

/// `text`, with each `{{` and the backslashes before it replaced by twice those backslashes and then `opening`.
pub(super) fn double_backslashes(text: &str, opening: &str) -> String {
    let double = |part: &str| match part.strip_suffix("{{") {
        Some(before) => [before, trailing_backslashes(before), opening].concat(),
        None => part.to_owned(),
    };
    text.split_inclusive("{{").map(double).collect()
}

/// The template that stands for exactly `text`.
pub fn escape(text: &str) -> String {
    double_backslashes(text, "\\{{")
}

/// Adds `text` and then the placeholder for `name`, which the end of the text must not escape.
fn push_variable(template: &mut String, text: &str, name: &str) {
    let escaped = escape(text);
    let has_lone_brace = (text.len() - text.trim_end_matches('{').len()) % 2 == 1;
    let (before, brace) = escaped.split_at(escaped.len() - usize::from(has_lone_brace));
    template.extend([before, trailing_backslashes(before), brace, &braces(name)]);
}

impl Variables {
    pub fn set(&mut self, name: &str, value: &str) {
        self.0.insert(variable_key(name), (name.to_owned(), value.to_owned()));
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(&variable_key(name)).map(|(_, value)| value.as_str())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.values().map(|(name, _)| name.as_str())
    }

    /// Each name with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.values().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// The variables that pass `keep`.
    pub fn only(&self, keep: impl Fn(&str, &str) -> bool) -> Self {
        let mut kept = self.clone();
        kept.0.retain(|_, (name, value)| keep(name, value));
        kept
    }

    /// Fills in the variables. The error is the name of a variable that has no value.
    pub fn substitute(&self, text: &str, slot: Slot) -> Result<String, String> {
        let mut filled = String::new();
        for piece in pieces(text) {
            match piece {
                Piece::Text(text) => filled.push_str(text),
                Piece::Variable(span, name) => {
                    filled.push_str(&encode(self.get(name).ok_or(name)?, slot, span.start == 0));
                }
            }
        }
        Ok(filled)
    }

    /// The reverse of [`Self::substitute`]: each value that stands in `text` as whole words becomes its placeholder,
    /// and the rest is escaped.
    pub fn abstract_from(&self, text: &str, slot: Slot) -> String {
        let mut pairs: Vec<_> = self.0.values().filter(|(_, value)| !value.is_empty()).collect();
        pairs.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
        let (mut template, mut literal) = (String::new(), String::new());
        let mut rest = text;
        let mut in_word = false;
        while let Some(c) = rest.chars().next() {
            let found = pairs.iter().filter(|_| !in_word).find_map(|(name, value)| {
                let after = rest.strip_prefix(&encode(value, slot, rest.len() == text.len()))?;
                (!after.starts_with(char::is_alphanumeric)).then_some((name, after))
            });
            if let Some((name, after)) = found {
                push_variable(&mut template, &std::mem::take(&mut literal), name);
                rest = after;
            } else {
                literal.push(c);
                in_word = c.is_alphanumeric();
                rest = &rest[c.len_utf8()..];
            }
        }
        template + &escape(&literal)
    }
}

fn encode(value: &str, slot: Slot, at_start: bool) -> String {
    match slot {
        Slot::Url if !at_start => utf8_percent_encode(value, URL_UNSAFE).to_string(),
        Slot::Path => crate::inner_path::as_name(value),
        Slot::Selector => {
            let escape = |c: char| {
                if c.is_alphanumeric() || c == '-' || c == '_' { c.into() } else { format!("\\{:x} ", u32::from(c)) }
            };
            value.chars().map(escape).collect()
        }
        Slot::Json => {
            let quoted = serde_json::Value::from(value).to_string();
            quoted[1..quoted.len() - 1].to_owned()
        }
        _ => value.to_owned(),
    }
}
