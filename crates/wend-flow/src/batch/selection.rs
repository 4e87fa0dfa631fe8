//! Rows as the operator names them, by the numbers that a spreadsheet shows.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;
use std::str::FromStr;

use wend_core::text::Quoted;
use wend_session::Error;

/// Numbers of rows, as a spreadsheet shows them. They are parsed from a text such as `2-5,9`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RowNumbers(Vec<RangeInclusive<usize>>);

impl RowNumbers {
    /// Whether `number` is among these.
    pub fn contains(&self, number: usize) -> bool {
        self.0.iter().any(|range| range.contains(&number))
    }

    /// The first number or range that names none of the `present` rows.
    pub(super) fn first_absent(&self, present: impl Iterator<Item = usize> + Clone) -> Option<Self> {
        let is_absent = |range: &&RangeInclusive<usize>| !present.clone().any(|number| range.contains(&number));
        self.0.iter().find(is_absent).cloned().map(Self::from)
    }
}

impl From<RangeInclusive<usize>> for RowNumbers {
    fn from(range: RangeInclusive<usize>) -> Self {
        Self(vec![range])
    }
}

impl FromIterator<usize> for RowNumbers {
    fn from_iter<T: IntoIterator<Item = usize>>(numbers: T) -> Self {
        Self(numbers.into_iter().map(|number| number..=number).collect())
    }
}

impl FromStr for RowNumbers {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let range = |text: &str| {
            let (first, last) = text.split_once(['-', '–']).unwrap_or((text, text));
            match (first.trim().parse(), last.trim().parse()) {
                (Ok(first @ 1..), Ok(last)) if first <= last => Ok(first..=last),
                _ => Err(Error::input(format!(
                    "{} names no rows. Write the numbers that the sheet shows, as in 2-5,9",
                    Quoted(text.trim())
                ))),
            }
        };
        text.split(',').map(range).collect::<Result<_, _>>().map(Self)
    }
}

impl Display for RowNumbers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let written = |range: &RangeInclusive<usize>| match (range.start(), range.end()) {
            (first, last) if first == last => first.to_string(),
            (first, last) => format!("{first}-{last}"),
        };
        f.write_str(&self.0.iter().map(written).collect::<Vec<_>>().join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_ranges_are_read_and_nothing_else_is() {
        let numbers: RowNumbers = " 2 - 4,9".parse().unwrap();
        assert_eq!((1..12).filter(|&number| numbers.contains(number)).collect::<Vec<_>>(), [2, 3, 4, 9]);
        assert_eq!(numbers.first_absent(3..9).unwrap().to_string(), "9");
        for text in ["", "0", "5-2", "2,", "2-", "-3", "1-2-3", "x", "99999999999999999999999"] {
            assert!(text.parse::<RowNumbers>().is_err(), "{text}");
        }
    }
}
