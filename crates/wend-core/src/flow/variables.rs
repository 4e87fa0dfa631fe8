//! `{{NAME}}`: values are data, put in after parsing.
//!
//! Each text of a flow is a template. In it `\{{` stands for literal braces, and `\\{{NAME}}` for a backslash and a
//! variable. A backslash anywhere else is plain text. Filters may follow the name, as in `{{Note | default "none"}}`.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::civil::Date;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use unicode_normalization::UnicodeNormalization;

use crate::cell::{Cell, Filter, Mark, Unfit, split_filters};
use crate::text::{Quoted, clip};
use crate::verb::Slot;

const URL_UNSAFE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// Names match whatever their case and spacing: `First name` is `first_name`.
#[derive(Debug, Clone, Default)]
pub struct Variables {
    cells: BTreeMap<String, (String, Cell)>,
    /// What `{{NAME.Column}}` looks in.
    records: BTreeMap<String, Variables>,
    /// The value of `{{today}}`, unless a variable has that name.
    today: Option<Cell>,
    /// What a workbook's numbers are written with, in a text for a person to read.
    mark: Mark,
}

/// The name of the variable that needs no value from the operator.
pub const TODAY: &str = "today";

/// Why a placeholder cannot be filled in.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unfilled {
    #[error("{} has no value", braces(.0))]
    NoValue(String),
    #[error("{} is {}, which {why}", braces(.name), Quoted(&clip(.text, 40)))]
    Unfit { name: String, text: String, why: Unfit },
    #[error("{}: {message}", braces(.name))]
    BadFilter { name: String, message: String },
}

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
    Variable(Placeholder<'a>),
}

pub(super) struct Placeholder<'a> {
    pub span: Range<usize>,
    pub name: &'a str,
    /// What follows the name, from the first filter's bar on.
    pub filters: &'a str,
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
        let inner = body.split_once("}}").map_or(body, |(inner, _)| inner);
        let (name, filters) = split_filters(inner);
        let start = template.len() - body.len() - 2;
        done = start + inner.len() + 4;
        let placeholder = Placeholder { span: start..done, name: name.trim(), filters };
        pieces.extend([Piece::Text(&template[open..start]), Piece::Variable(placeholder)]);
    }
    pieces.push(Piece::Text(&template[done..]));
    pieces
}

/// Where each placeholder stands in `template`, and its name, which may have any characters.
pub fn placeholders(template: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    filtered_placeholders(template).map(|Placeholder { span, name, .. }| (span, name))
}

pub(super) fn filtered_placeholders(template: &str) -> impl Iterator<Item = Placeholder<'_>> {
    pieces(template).into_iter().filter_map(|piece| match piece {
        Piece::Variable(placeholder) => Some(placeholder),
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
        self.set_cell(name, value.into());
    }

    pub fn set_cell(&mut self, name: &str, cell: Cell) {
        self.cells.insert(variable_key(name), (name.to_owned(), cell));
    }

    /// Lets `{{name.Column}}` stand for each of the record's variables.
    pub fn set_record(&mut self, name: &str, record: &Self) {
        self.records.insert(variable_key(name), record.clone());
    }

    /// Makes these names stand for what they do in `other`, which may be nothing.
    pub fn restore<'a>(&mut self, other: &Self, names: impl IntoIterator<Item = &'a str>) {
        for key in names.into_iter().map(variable_key) {
            self.cells.remove(&key);
            self.records.remove(&key);
            self.cells.extend(other.cells.get(&key).map(|cell| (key.clone(), cell.clone())));
            self.records.extend(other.records.get(&key).map(|record| (key.clone(), record.clone())));
        }
    }

    pub fn set_today(&mut self, day: Date) {
        self.today = Some(day.to_string().into());
    }

    pub fn set_mark(&mut self, mark: Mark) {
        self.mark = mark;
    }

    pub fn cell(&self, name: &str) -> Option<&Cell> {
        let key = variable_key(name);
        match name.split_once('.').and_then(|(head, column)| Some((self.records.get(&variable_key(head))?, column))) {
            Some((record, column)) => record.cell(column),
            None => self.cells.get(&key).map(|(_, cell)| cell).or(self.today.as_ref().filter(|_| key == TODAY)),
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.cell(name).map(Cell::text)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.cells().map(|(name, _)| name)
    }

    /// Each name with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.cells().map(|(name, cell)| (name, cell.text()))
    }

    pub fn cells(&self) -> impl Iterator<Item = (&str, &Cell)> {
        self.cells.values().map(|(name, cell)| (name.as_str(), cell))
    }

    /// The variables that pass `keep`.
    pub fn only(&self, keep: impl Fn(&str, &str) -> bool) -> Self {
        let mut kept = self.clone();
        kept.cells.retain(|_, (name, cell)| keep(name, cell.text()));
        kept
    }

    /// The variable's value after the placeholder's filters. One with a default needs no value.
    fn filtered(&self, &Placeholder { name, filters, .. }: &Placeholder<'_>) -> Result<Cell, Unfilled> {
        let filters = Filter::parse_all(filters);
        let filters = filters.map_err(|bad| Unfilled::BadFilter { name: name.into(), message: bad.message })?;
        let given = match self.cell(name) {
            Some(cell) => cell.clone(),
            None if filters.iter().any(Filter::is_default) => Cell::default(),
            None => return Err(Unfilled::NoValue(name.into())),
        };
        let filtered = filters.iter().try_fold(given.clone(), |cell, filter| filter.apply(cell));
        filtered.map_err(|why| Unfilled::Unfit { name: name.into(), text: given.text().into(), why })
    }

    /// Fills in the variables.
    pub fn substitute(&self, text: &str, slot: Slot) -> Result<String, Unfilled> {
        let mark = if matches!(slot, Slot::Text | Slot::Compared) { self.mark } else { Mark::Point };
        let mut filled = String::new();
        for piece in pieces(text) {
            match piece {
                Piece::Text(text) => filled.push_str(text),
                Piece::Variable(own) => {
                    filled.push_str(&encode(&self.filtered(&own)?.written_with(mark), slot, own.span.start == 0));
                }
            }
        }
        Ok(filled)
    }

    /// The values that `template` names, in order.
    pub(super) fn cells_in(&self, template: &str) -> Vec<Cell> {
        filtered_placeholders(template).filter_map(|placeholder| self.filtered(&placeholder).ok()).collect()
    }

    /// What `template` stands for, with what is known of its meaning. `None` if it names no variable.
    pub fn evaluate(&self, template: &str) -> Option<Cell> {
        let first = filtered_placeholders(template).next()?;
        let cell = self.filtered(&first).ok()?;
        let is_alone = first.span.len() == template.len();
        Some(if is_alone { cell } else { cell.within(self.substitute(template, Slot::Text).ok()?) })
    }

    /// The reverse of [`Self::substitute`]: each value that stands in `text` as whole words becomes its placeholder,
    /// and the rest is escaped.
    pub fn abstract_from(&self, text: &str, slot: Slot) -> String {
        let mut pairs: Vec<_> = self.iter().filter(|(_, value)| !value.is_empty()).collect();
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
