//! The value of a variable, with what its spreadsheet says about it. The site must get what the sheet means.

mod column;
mod compare;
mod date;
mod filter;
mod labels;
mod list;
mod locale;
mod number;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use self::column::{Column, Doubt};
pub use self::compare::{Likeness, TwoReadings};
pub use self::filter::{BadFilter, Filter, Unfit, split_filters};
pub use self::labels::{TotalLabel, is_footer, is_surcharge, is_unit};
pub use self::list::split_list;
pub use self::locale::Locale;
pub use self::number::{Decimal, Mark, readings as number_readings, without_percent};

const PERCENT_ADVICE: &str =
    "Say in the flow what the site takes: | percent gives 15 for 15%, and | fraction gives 0.15";

/// A text, and what is known of its meaning. One of which nothing is known is stored as a plain string.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Cell {
    text: String,
    meaning: Meaning,
    column: Option<Box<Column>>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Meaning {
    #[default]
    Text,
    /// The file stores a number. The text has a decimal point, and may end in `%`.
    Number,
    /// A filter has written the text. This is the number or the date in its standard form.
    Written(String),
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Stored {
    Text(String),
    Typed { text: String, meaning: Meaning, column: Option<Box<Column>> },
}

/// What a field takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    /// Any text. A number is written with this mark.
    Text(Mark),
    /// A number in its standard form.
    Number,
    /// A number that is typed with this mark.
    LocalNumber(Mark),
    Date,
    Month,
}

impl Cell {
    /// A number that a file stores as one. `text` has a decimal point, and ends in `%` if it is a percentage.
    pub fn number(text: impl Into<String>) -> Self {
        Self { text: text.into(), meaning: Meaning::Number, column: None }
    }

    pub fn in_column(self, column: &Column) -> Self {
        Self { column: Some(column.clone().into()), ..self }
    }

    /// A text that has this cell in it, and is read by the conventions of its column.
    pub fn within(&self, text: String) -> Self {
        let mut column = self.column.clone();
        // wend has written this number's mark, which need not be the one that the column's texts have.
        if let Some(column) = column.as_mut().filter(|_| self.has_decimals()) {
            column.locale.mark = None;
        }
        Self { text, meaning: Meaning::Text, column }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn edited(&self, edit: impl FnOnce(&str) -> String) -> Self {
        Self { text: edit(&self.text), ..self.clone() }
    }

    pub fn is_date(&self) -> bool {
        !date::readings(&self.text).all.is_empty()
    }

    /// Whether the text depends on the decimal mark.
    pub fn has_decimals(&self) -> bool {
        self.meaning == Meaning::Number && self.text.contains('.')
    }

    pub fn written_with(&self, mark: Mark) -> String {
        if mark == Mark::Comma && self.has_decimals() { self.text.replace('.', ",") } else { self.text.clone() }
    }

    /// Fails for a workbook's percentage, since nothing says whether 15% is to be typed as 15 or as 0.15.
    pub fn check_typable(&self) -> Result<(), Unfit> {
        if self.meaning == Meaning::Number && self.text.ends_with('%') { Err(Unfit::Percentage) } else { Ok(()) }
    }

    /// The text that says most exactly what the cell means, and how to read it.
    fn source(&self) -> (Locale, &str) {
        let standard = Locale { mark: Some(Mark::Point), order: None };
        match &self.meaning {
            Meaning::Text => (self.column.as_ref().map(|column| column.locale).unwrap_or_default(), &self.text),
            Meaning::Number => (standard, &self.text),
            Meaning::Written(exact) => (standard, exact),
        }
    }

    /// For a text such as `1.250` that only its column settles, a spelling that no page can take for another number.
    pub fn settled_number(&self) -> Option<String> {
        let (locale, text) = self.source();
        let is_settled = self.meaning == Meaning::Text && locale.mark.is_some() && number::readings(text).len() > 1;
        let number = locale.number(text).ok().filter(|_| is_settled && text.contains(['.', ',']))?;
        Some(if number.decimals() == 0 { number.to_string() } else { number.rounded(4, 4).to_string() })
    }

    /// The text for a field. What is no number or date stays as it is, for the field to turn down. The error may be
    /// about another cell of the column, so that the first row to reach the field finds it.
    pub fn for_field(&self, takes: Takes) -> Result<String, Doubt> {
        let (locale, text) = self.source();
        let doubt = self.column.as_ref().and_then(|column| match takes {
            Takes::Text(_) => None,
            Takes::Number | Takes::LocalNumber(_) => column.number_doubt.clone(),
            Takes::Date | Takes::Month => column.date_doubt.clone(),
        });
        let read = match takes {
            Takes::Text(mark) => Some(self.written_with(mark)),
            Takes::Number => locale.number(text).ok().map(|number| number.to_string()),
            // The operator has written this text for the field, by hand or with a filter.
            Takes::LocalNumber(_) if self.column.is_none() && self.meaning != Meaning::Number => None,
            Takes::LocalNumber(mark) => locale.number(text).ok().map(|number| number.written_with(mark)),
            Takes::Date => locale.date(text).ok().map(|moment| moment.to_string()),
            Takes::Month => locale.date(text).ok().map(|moment| moment.day.strftime("%Y-%m").to_string()),
        };
        doubt.map_or_else(|| Ok(read.unwrap_or_else(|| self.text.clone())), Err)
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Stored> for Cell {
    fn from(stored: Stored) -> Self {
        match stored {
            Stored::Text(text) => text.into(),
            Stored::Typed { text, meaning, column } => Self { text, meaning, column },
        }
    }
}

impl From<Cell> for Stored {
    fn from(cell: Cell) -> Self {
        match cell {
            Cell { text, meaning: Meaning::Text, column: None } => Self::Text(text),
            Cell { text, meaning, column } => Self::Typed { text, meaning, column },
        }
    }
}
