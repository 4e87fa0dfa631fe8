//! What a column as a whole says about its cells: `1.234,50` settles what `1.250` is.

use serde::{Deserialize, Serialize};

use super::date::{self, Moment, Order};
use super::locale::Locale;
use super::number::{self, Decimal, Mark, without_percent};
use crate::text::{Quoted, clip};

/// Why a text gives no number or no date.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Unread {
    Other,
    /// It could be either of these.
    Ambiguous(String, String),
}

/// How the texts of one column are written.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    pub(super) locale: Locale,
    /// Why the column cannot go into a number field, with the first cell that is at fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) number_doubt: Option<Doubt>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) date_doubt: Option<Doubt>,
}

/// A cell that may mean two things.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Doubt {
    /// The index of its row.
    pub row: usize,
    message: String,
}

/// The one item that all of `items` are, or else the one that `fallback` names.
fn agreed<T: PartialEq + Copy>(mut items: impl Iterator<Item = T>, fallback: Option<T>) -> Option<T> {
    let Some(first) = items.next() else { return fallback };
    if items.all(|item| item == first) { Some(first) } else { fallback }
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

impl Column {
    /// Reads the column's text cells, each with the index of its row. `stated` decides what they leave open, and
    /// `place` names a row's cell for a message.
    pub fn of<'a>(
        cells: impl Iterator<Item = (usize, &'a str)> + Clone,
        stated: Locale,
        place: impl Fn(usize) -> String,
    ) -> Self {
        let texts = cells.clone().map(|(_, text)| text);
        let marks = texts.clone().filter_map(|text| {
            only(number::readings(without_percent(text).unwrap_or(text)).into_iter()).map(|(mark, _)| mark)
        });
        let orders = texts.map(date::readings).filter(|readings| readings.is_telling).filter_map(|readings| {
            // With a year of two digits, nearly every date could also have its year first.
            let is_likely = |order: &Order| *order != Order::YearFirst || stated.order == Some(Order::YearFirst);
            let orders = readings.all.iter().map(|(order, _)| *order);
            only(orders.clone().filter(is_likely)).or_else(|| only(orders).filter(|_| !readings.may_begin_with_day))
        });
        let locale = Locale { mark: agreed(marks, stated.mark), order: agreed(orders, stated.order) };
        let doubt = |row, text: &str, why: String| Doubt {
            row,
            message: format!("{} has {}, which {why}", place(row), Quoted(&clip(text, 40))),
        };
        let either = |one, other, locales: &str| {
            format!("could be {one} or {other}. Say how the file is written, as in --locale {locales}")
        };
        let number_doubt = cells.clone().find_map(|(row, text)| match locale.number(text) {
            Err(Unread::Ambiguous(one, other)) => Some(doubt(row, text, either(one, other, "en or --locale de"))),
            _ if without_percent(text).is_some_and(|rest| !number::readings(rest).is_empty()) => {
                Some(doubt(row, text, format!("is a percentage. {}", super::PERCENT_ADVICE)))
            }
            _ => None,
        });
        let date_doubt = cells.clone().find_map(|(row, text)| match locale.date(text) {
            Err(Unread::Ambiguous(one, other)) => Some(doubt(row, text, either(one, other, "en-GB or --locale en-US"))),
            _ => None,
        });
        Self { locale, number_doubt, date_doubt }
    }

    /// Why the column cannot go into a number field, and why not into a date field.
    pub fn doubts(&self) -> impl Iterator<Item = &Doubt> {
        self.number_doubt.iter().chain(&self.date_doubt)
    }
}

impl Locale {
    /// A text that can be read in one way only is read so, whatever the locale.
    pub(super) fn number(self, text: &str) -> Result<Decimal, Unread> {
        match (&number::readings(text)[..], self.mark) {
            ([], _) => Err(Unread::Other),
            ([(_, one), (_, other)], None) if one != other => {
                Err(Unread::Ambiguous(one.to_string(), other.to_string()))
            }
            ([.., (_, number)], Some(Mark::Comma)) | ([(_, number), ..], _) => Ok(number.clone()),
        }
    }

    pub(super) fn date(self, text: &str) -> Result<Moment, Unread> {
        let readings = date::readings(text);
        let under = |orders: &[Order]| {
            let fitting = readings.all.iter().filter(|(order, _)| orders.contains(order));
            let mut moments: Vec<_> = fitting.map(|(_, moment)| *moment).collect();
            moments.dedup();
            moments
        };
        let own = self.order.filter(|_| readings.is_telling);
        let last: &[Order] = if readings.may_begin_with_day { &[] } else { &[Order::YearFirst] };
        let choices = [own.as_slice(), readings.usual, &[Order::MonthFirst], last];
        match choices.into_iter().map(under).find(|moments| !moments.is_empty()).as_deref() {
            Some([moment]) => Ok(*moment),
            Some([one, other]) => Err(Unread::Ambiguous(one.to_string(), other.to_string())),
            _ => Err(Unread::Other),
        }
    }
}
