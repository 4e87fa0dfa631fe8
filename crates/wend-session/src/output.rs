//! What a step gives back.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Map, Value};
use wend_core::records::Listing;
use wend_core::table::{Table, defuse};
use wend_core::text::{count, quoted_list};

use crate::files::LongText;

/// How many options are listed.
pub const MAX_OPTIONS: usize = 300;

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Output {
    #[default]
    Nothing,
    Text(String),
    /// The labels that a dropdown offers.
    Options(Vec<String>),
    Table(Table),
    /// The records of a loop. They are as the page has them, so whoever takes a text from them redacts it.
    Records(Arc<Listing>),
    File(PathBuf),
    /// A file of the managed folder. `correction` tells of a change to the name that was asked for.
    Saved {
        path: PathBuf,
        correction: String,
    },
    /// A file or the results of a search, which may be long.
    LongText(LongText),
}

impl Output {
    /// Passes each text through `edit`.
    pub fn redacted(mut self, edit: impl Fn(&mut String)) -> Self {
        match &mut self {
            Self::Text(text) => edit(text),
            Self::Table(Table { headers, rows }) => headers.iter_mut().chain(rows.iter_mut().flatten()).for_each(edit),
            Self::Options(labels) => labels.iter_mut().for_each(edit),
            Self::LongText(long) => [&mut long.content, &mut long.summary].into_iter().for_each(edit),
            Self::Nothing | Self::Records(_) | Self::File(_) | Self::Saved { .. } => {}
        }
        self
    }

    /// The output as JSON. A table becomes a list of objects keyed by its headers.
    pub fn to_json(&self) -> Value {
        match self {
            Self::Nothing => Value::Null,
            Self::Table(Table { headers, rows }) => {
                let object = |row: &Vec<String>| {
                    headers.iter().cloned().zip(row.iter().cloned().map(Value::from)).collect::<Map<_, _>>()
                };
                rows.iter().map(object).collect()
            }
            other => other.to_text().into(),
        }
    }

    /// What a record keeps of the output.
    pub fn summary(&self) -> String {
        if let Self::LongText(long) = self { long.summary.clone() } else { self.to_text() }
    }

    /// The output as text. A table becomes CSV.
    pub fn to_text(&self) -> String {
        match self {
            Self::Nothing => String::new(),
            Self::Text(text) => text.clone(),
            Self::Options(labels) => format!("Dropdown options: {}", quoted_list(labels, MAX_OPTIONS)),
            Self::Records(listing) => count(listing.records.len(), "record"),
            Self::Table(table) => csv(table, usize::MAX),
            Self::LongText(long) => long.content.clone(),
            Self::File(path) | Self::Saved { path, .. } => path.display().to_string(),
        }
    }
}

/// The header and the first `rows` rows. No cell can run as a formula.
pub fn csv(table: &Table, rows: usize) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in std::iter::once(&table.headers).chain(table.rows.iter().take(rows)) {
        writer.write_record(row.iter().map(|cell| defuse(cell))).expect("rows of one length, written to memory");
    }
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}
