//! The lines that are no step: conditions, loops, includes and the two ways to end early.

use std::fmt::{self, Display};

use super::print::quoted_path;
use crate::records::{Paging, Query, Series};
use crate::target::Target;
use crate::text::{Quoted, fold};
use crate::verb::{Slot, edit_target};

/// The condition of an `if` or a `repeat until`.
#[derive(Debug, Clone, PartialEq)]
pub struct Test {
    pub claim: Claim,
    pub is_negated: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Claim {
    Shows(String),
    Exists(Target),
    Equal(String, String),
    Empty(String),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Control {
    /// The block of an `if` or an `else`.
    Branch,
    /// The included file's lines are this line's block.
    Include {
        path: String,
        with: Vec<(String, String)>,
    },
    /// The number of turns, which may be a variable.
    Repeat(String),
    RepeatUntil(Test),
    ForEach {
        name: String,
        source: Source,
    },
    CollectEach(Query),
    CollectList(Paging),
    Visit(Target),
    Skip(String),
    Fail(String),
}

/// What a `for each` goes through.
#[derive(Debug, Clone, PartialEq)]
pub enum Source {
    /// The spreadsheet rows that the run was given.
    Rows,
    /// A template that is one variable: a list in a cell, or a table that the flow has collected.
    List(String),
    Page(Query),
}

impl Test {
    /// The test that the page shows this text.
    pub fn shows(text: impl Into<String>) -> Self {
        Self { claim: Claim::Shows(text.into()), is_negated: false }
    }

    /// Whether the claim is true, if that needs no look at the page. Case and spacing do not count.
    pub fn compare(&self) -> Option<bool> {
        match &self.claim {
            Claim::Equal(left, right) => Some(fold(left) == fold(right)),
            Claim::Empty(value) => Some(fold(value).is_empty()),
            Claim::Shows(_) | Claim::Exists(_) => None,
        }
    }

    pub(super) fn edit_texts(&mut self, edit: &mut impl FnMut(Slot, &mut String)) {
        match &mut self.claim {
            Claim::Shows(text) => edit(Slot::Text, text),
            Claim::Empty(value) => edit(Slot::Compared, value),
            Claim::Exists(target) => edit_target(target, edit),
            Claim::Equal(left, right) => {
                edit(Slot::Compared, left);
                edit(Slot::Compared, right);
            }
        }
    }

    /// Has the test look in this record, unless it names another.
    pub fn confine(&mut self, record: &str) {
        if let Claim::Shows(text) = &self.claim {
            self.claim = Claim::Exists(Target::named(text));
        }
        if let Some(target) = self.target_mut() {
            target.confine(record);
        }
    }

    pub(super) fn target_mut(&mut self) -> Option<&mut Target> {
        if let Claim::Exists(target) = &mut self.claim { Some(target) } else { None }
    }
}

impl Control {
    /// Whether the line ends in a colon, and has indented lines under it.
    pub fn takes_block(&self) -> bool {
        !matches!(self, Self::Include { .. } | Self::CollectList(_) | Self::Skip(_) | Self::Fail(_))
    }

    pub fn is_loop(&self) -> bool {
        matches!(self, Self::Repeat(_) | Self::RepeatUntil(_) | Self::ForEach { .. } | Self::CollectEach(_))
    }

    /// The records of the page that the line goes through.
    pub fn query(&self) -> Option<&Query> {
        match self {
            Self::ForEach { source: Source::Page(query), .. } | Self::CollectEach(query) => Some(query),
            _ => None,
        }
    }

    pub(super) fn targets_mut(&mut self) -> Vec<&mut Target> {
        match self {
            Self::ForEach { source: Source::Page(query), .. } | Self::CollectEach(query) => query.targets_mut(),
            Self::CollectList(Paging::Following(target)) | Self::Visit(target) => vec![target],
            Self::RepeatUntil(test) => test.target_mut().into_iter().collect(),
            _ => Vec::new(),
        }
    }

    pub(super) fn edit_texts(&mut self, edit: &mut impl FnMut(Slot, &mut String)) {
        match self {
            Self::RepeatUntil(test) => return test.edit_texts(edit),
            Self::Include { with, .. } => with.iter_mut().for_each(|(_, value)| edit(Slot::Text, value)),
            Self::Repeat(text)
            | Self::Skip(text)
            | Self::Fail(text)
            | Self::ForEach { source: Source::List(text), .. }
            | Self::ForEach { source: Source::Page(Query { series: Series::Table(Some(text)), .. }), .. } => {
                edit(Slot::Text, text);
            }
            _ => {}
        }
        for target in self.targets_mut() {
            edit_target(target, edit);
        }
    }

    /// The line from its first word on. `binds` is the name that a `collect` gives its table.
    pub(super) fn print(&self, binds: &str) -> String {
        let words = match self {
            Self::Branch => return String::new(),
            Self::Include { path, with } => {
                let pairs: Vec<_> =
                    with.iter().map(|(name, value)| format!("{}={}", Name(name), Quoted(value))).collect();
                format!(
                    "include {}{}{}",
                    quoted_path(path),
                    if with.is_empty() { "" } else { " with " },
                    pairs.join(", ")
                )
            }
            Self::Repeat(count) if count.parse::<usize>().is_ok() => format!("repeat {count} times"),
            Self::Repeat(count) => format!("repeat {} times", Quoted(count)),
            Self::RepeatUntil(test) => format!("repeat until {test}"),
            Self::ForEach { name, source: Source::Rows } => format!("for each {name} in rows"),
            Self::ForEach { name, source: Source::List(list) } => format!("for each {name} in {}", Quoted(list)),
            Self::ForEach { name, source: Source::Page(query) } => format!("for each {name} in {query}"),
            Self::CollectEach(Query { series, paging }) => format!("collect each {series} as {}{paging}", Name(binds)),
            Self::CollectList(paging) => format!("collect list as {}{paging}", Name(binds)),
            Self::Visit(target) => format!("visit {target}"),
            Self::Skip(why) => format!("skip {}", Quoted(why)),
            Self::Fail(why) => format!("fail {}", Quoted(why)),
        };
        if self.takes_block() { words + ":" } else { words }
    }
}

/// A name, in quotes unless it is one word.
struct Name<'a>(&'a str);

impl Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_word = self.0.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
        if is_word { f.write_str(self.0) } else { Quoted(self.0).fmt(f) }
    }
}

impl Display for Test {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (no, not) = if self.is_negated { ("no ", "not ") } else { ("", "") };
        match &self.claim {
            Claim::Shows(text) => write!(f, "{no}{}", Quoted(text)),
            Claim::Exists(target) => write!(f, "{no}{target} exists"),
            Claim::Equal(left, right) => write!(f, "{} is {not}{}", Quoted(left), Quoted(right)),
            Claim::Empty(value) => write!(f, "{} is {not}empty", Quoted(value)),
        }
    }
}
