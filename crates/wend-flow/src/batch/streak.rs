//! `--stop-after`: rows that fail alike, one after another, most likely fail for the site's sake or the flow's.

use wend_core::verdict::RowStatus;

use super::attempt::RowCells;
use super::journal::{Key, RowResult};

pub const DEFAULT_LIMIT: u32 = 5;

/// Rows that have failed alike, with no success in between.
#[derive(Debug, Clone, Default)]
pub struct Streak {
    /// 0 is no limit.
    limit: u32,
    length: u32,
    likeness: Option<Key>,
    /// The error of the latest row.
    error: String,
}

/// An error without what belongs to its row: the row's cells, and numbers.
fn likeness(error: &str, cells: &RowCells) -> String {
    let values = cells.values.iter().chain(cells.lines.iter().flat_map(|line| &line.values));
    let own: Vec<_> = values.flat_map(|(_, cell)| words(cell.text())).collect();
    let is_common = |word: &String| !word.contains(char::is_numeric) && !own.contains(word);
    words(error).filter(is_common).collect::<Vec<_>>().join(" ")
}

/// A digest that is equal for rows that have failed alike.
pub fn cause_of(result: &RowResult, cells: &RowCells) -> Key {
    Key::of(format!("{} {}", result.status, likeness(&result.error, cells)).as_bytes())
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

impl Streak {
    pub fn new(limit: u32) -> Self {
        Self { limit, ..Self::default() }
    }

    /// A streak that has reached its limit stays as it is.
    pub fn add(&mut self, result: &RowResult, cells: impl FnOnce() -> RowCells) {
        match result.status {
            _ if self.limit == 0 || self.reached().is_some() => {}
            RowStatus::Skipped | RowStatus::Pending => {}
            RowStatus::Ok => (self.length, self.likeness) = (0, None),
            _ => {
                let likeness = Some(cause_of(result, &cells()));
                self.length = if self.likeness == likeness { self.length + 1 } else { 1 };
                (self.likeness, self.error) = (likeness, result.error.clone());
            }
        }
    }

    /// The number of rows and the error of the last, if that many have failed alike.
    pub fn reached(&self) -> Option<(u32, &str)> {
        (self.limit > 0 && self.length >= self.limit).then_some((self.length, &self.error))
    }
}
