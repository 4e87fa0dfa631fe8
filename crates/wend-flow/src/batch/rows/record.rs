//! A row as a file holds it, before it is known to be one to run.

use wend_core::cell::number_readings;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Text,
    /// The file stores a number, and the text has a decimal point.
    Number,
    /// A formula whose result the file lacks.
    Unsaved,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct RawCell {
    /// What the cell shows.
    pub text: String,
    /// What the file stores, if that is something else.
    pub stored: Option<String>,
    pub kind: Kind,
    pub is_formula: bool,
}

impl RawCell {
    pub fn showing(text: String, stored: String) -> Self {
        Self { stored: (stored != text).then_some(stored), text, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty() && self.kind != Kind::Unsaved
    }

    pub fn is_number(&self) -> bool {
        self.kind != Kind::Text || !number_readings(&self.text).is_empty()
    }
}

impl From<String> for RawCell {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Record {
    /// The number that a spreadsheet shows for the row.
    pub number: usize,
    pub cells: Vec<RawCell>,
    pub is_hidden: bool,
}

impl Record {
    pub fn texts(&self) -> Vec<String> {
        self.cells.iter().map(|cell| cell.text.clone()).collect()
    }

    /// The cells that are not empty, each with its column.
    pub fn filled(&self) -> impl Iterator<Item = (usize, &RawCell)> + Clone {
        self.cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty())
    }

    /// Whether the row is empty, a rule of dashes or the like, or a template's formulas with nothing to work on.
    pub fn is_blank(&self) -> bool {
        let consists_of = |cell: &RawCell, signs: &str| cell.text.chars().all(|c| signs.contains(c));
        self.filled().all(|(_, cell)| match cell.kind {
            Kind::Text => consists_of(cell, "-–—=_` "),
            Kind::Number => cell.is_formula && consists_of(cell, "0.%"),
            Kind::Unsaved => false,
        })
    }
}
