//! Whether a page shows a value. `1,250` and `3/4/2031` mean what the page's own way of writing makes them mean.

use std::collections::BTreeSet;
use std::fmt::Display;

use super::date::Order;
use super::locale::Locale;
use super::number::{self, Mark};
use crate::text::{Quoted, fold};
use crate::value::{days_and_clock, is_moment, is_reformatted};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Likeness {
    Same,
    Different,
    /// The answer depends on how a text is read.
    Open(TwoReadings),
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{} could be {one} or {other}", Quoted(.text))]
pub struct TwoReadings {
    text: String,
    one: String,
    other: String,
}

impl Likeness {
    pub fn is_same(&self) -> Option<bool> {
        (!matches!(self, Self::Open(_))).then_some(*self == Self::Same)
    }

    /// Compares two texts, each with the readings that are left of it.
    fn of<T: PartialEq + Display>(sides: [(&str, Vec<T>); 2]) -> Self {
        if !sides[0].1.iter().any(|reading| sides[1].1.contains(reading)) {
            return Self::Different;
        }
        let doubt = sides.iter().find_map(|(text, readings)| {
            let [one, other] = &readings[..] else { return None };
            Some(TwoReadings { text: text.trim().into(), one: one.to_string(), other: other.to_string() })
        });
        doubt.map_or(Self::Same, Self::Open)
    }
}

impl From<bool> for Likeness {
    fn from(is_same: bool) -> Self {
        if is_same { Self::Same } else { Self::Different }
    }
}

impl Locale {
    /// How a page writes, by its language and by the numbers and dates in its text. Many pages keep the language of
    /// their template, so what those disagree on stays open.
    pub fn of_page(language: &str, text: &str) -> Self {
        let stated: Self = language.parse().unwrap_or_default();
        let dates = crate::regex!(r"(?-u:\b)([0-9]{1,2})[/-]([0-9]{1,2})[/-](?:[0-9]{4}|[0-9]{2})(?-u:\b)");
        let orders = dates.captures_iter(text).filter_map(|date| match (date[1].parse(), date[2].parse()) {
            (Ok(13..=31_u8), Ok(1..=12_u8)) => Some(Order::DayFirst),
            (Ok(1..=12), Ok(13..=31)) => Some(Order::MonthFirst),
            _ => None,
        });
        let marks = [Mark::Point, Mark::Comma].into_iter().filter(|&mark| has_numbers_with(text, mark));
        let order = stated.order.filter(|&order| order != Order::YearFirst);
        Self { mark: unanimous(marks.chain(stated.mark)), order: unanimous(orders.chain(order)) }
    }

    /// Whether `shown` is `wanted`: the same text in any case and spacing, or the same amount, date or time in another
    /// format.
    pub fn compare(self, shown: &str, wanted: &str) -> Likeness {
        if fold(shown) == fold(wanted) {
            return Likeness::Same;
        }
        if is_moment(shown.trim()) && is_moment(wanted.trim()) {
            return self.compare_moments(shown.trim(), wanted.trim());
        }
        match (amount_in(shown), amount_in(wanted)) {
            (Some((shown, currency)), Some((wanted, own))) if own.is_empty() || own == currency => {
                self.compare_numbers(&shown, &wanted)
            }
            _ => Likeness::Different,
        }
    }

    fn compare_moments(self, shown: &str, wanted: &str) -> Likeness {
        let ((days, clock), (wanted_days, wanted_clock)) = (days_and_clock(shown), days_and_clock(wanted));
        if days.is_empty() || wanted_days.is_empty() || days == wanted_days || clock != wanted_clock {
            return is_reformatted(shown, wanted).into();
        }
        Likeness::of([(shown, days), (wanted, wanted_days)].map(|(text, days)| match (&days[..], self.order) {
            (&[day, _], Some(Order::DayFirst)) | (&[_, day], Some(Order::MonthFirst)) => (text, vec![day]),
            _ => (text, days),
        }))
    }

    fn compare_numbers(self, shown: &str, wanted: &str) -> Likeness {
        // Leading zeros make a code of a number.
        if shown == wanted || crate::regex!(r"^0[0-9]+$").is_match(wanted) {
            return (shown == wanted).into();
        }
        let read = |text, mark: Option<Mark>| {
            let all = number::readings(text);
            let left = all.iter().filter(|(own, _)| all.len() == 1 || mark.is_none_or(|mark| mark == *own));
            let mut left: Vec<_> = left.map(|(_, number)| number.rounded(0, number.decimals())).collect();
            left.dedup();
            left
        };
        // A flow may have a decimal point whatever its page has.
        let of_flow = self.mark.filter(|&mark| mark == Mark::Point || !wanted.contains('.'));
        Likeness::of([(shown, read(shown, self.mark)), (wanted, read(wanted, of_flow))])
    }
}

fn unanimous<T: PartialEq>(mut votes: impl Iterator<Item = T>) -> Option<T> {
    votes.next().filter(|first| votes.all(|vote| vote == *first))
}

/// Whether the text has a price or a grouped number that only this mark explains, or two numbers with two decimals.
/// One such number alone may be a version or a time.
fn has_numbers_with(text: &str, mark: Mark) -> bool {
    let mut plain = BTreeSet::new();
    let numbers = crate::regex!(r"([$€£] ?)?([0-9]+(?:[.,][0-9]+)+)(\s?[$€£])?");
    numbers.captures_iter(text).any(|found| {
        let digits = &found[2];
        let [(own, number)] = &number::readings(digits)[..] else { return false };
        let is_grouped = digits.contains(',') && digits.matches(['.', ',']).count() > 1;
        let is_price = found.get(1).or(found.get(3)).is_some();
        if *own == mark && number.decimals() == 2 {
            plain.insert(digits.to_owned());
        }
        *own == mark && (is_grouped || is_price || plain.len() > 1)
    })
}

/// The number and the currency of a text that is nothing else, such as `-$1,200.50` or `12,50 EUR`.
fn amount_in(text: &str) -> Option<(String, String)> {
    let is_of_number = |c: &char| c.is_ascii_digit() || "-−.,'".contains(*c);
    let (number, currency): (String, String) = text.chars().filter(|c| !c.is_whitespace()).partition(is_of_number);
    let is_code = currency.len() == 3
        && currency.chars().all(|c| c.is_ascii_uppercase())
        && text.split_whitespace().any(|word| word == currency);
    let is_currency = is_code || currency.chars().all(|c| "$€£¥₹₩₽₺".contains(c));
    let digits = number.strip_prefix(['-', '−']).unwrap_or(&number);
    let is_number = digits.contains(|c: char| c.is_ascii_digit()) && !digits.contains(['-', '−']);
    (is_currency && is_number).then_some((number, currency))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_may_differ_only_in_its_format() {
        let same = [
            (" PAID ", "Paid"),
            ("$1,234.50", "1234.5"),
            ("1.234,50 €", "1234.50"),
            ("12.50 EUR", "12.5"),
            ("-$3.00", "-3"),
            ("March 14, 2031", "2031-03-14"),
            ("$1,250", "1,250"),
            ("03/04/2031", "3/4/2031"),
            ("2:30 PM", "14:30"),
            ("", ""),
        ];
        for (shown, wanted) in same {
            assert_eq!(Locale::default().compare(shown, wanted), Likeness::Same, "{shown} is {wanted}");
        }
        let other = [
            ("Not paid", "Paid"),
            ("A-10", "A-1"),
            ("A1", "A-1"),
            ("ORD7", "7"),
            ("125.00", "12.5"),
            ("1250", "12,50"),
            ("$5", "€5"),
            ("-3", "3"),
            ("5 %", "5"),
            ("7", "007"),
            ("1.2.3", "123"),
            ("1,250", "125"),
            ("3/4/2031", "2031-05-04"),
            ("3/4/2031 9:00", "3/4/2031 10:00"),
            ("0", ""),
            ("March 15, 2031", "2031-03-14"),
        ];
        for (shown, wanted) in other {
            assert_eq!(Locale::default().compare(shown, wanted), Likeness::Different, "{shown} is not {wanted}");
        }
    }

    #[test]
    fn what_can_be_read_two_ways_is_read_as_its_page_writes() {
        // `None` is a comparison that the page leaves open.
        let cases = [
            ("en", "", "1,250", "1.25", Some(false)),
            ("en", "", "1,250", "1250", Some(true)),
            ("en", "", "1250", "1.250", Some(false)),
            ("de", "Version 2.10", "1,250 €", "1.25", Some(true)),
            ("de", "", "1.250 €", "1.25", Some(false)),
            ("de", "", "1,1250", "1,125", Some(true)),
            ("de", "", "1.250,00 €", "1.250", None),
            ("", "", "1,250", "1.25", None),
            ("", "", "1,250", "1.250", None),
            ("", "Python 3.11 at 192.168.100.200 on 14.03.2031", "1,250", "1250", None),
            ("", "Tax: $3.50.", "1,250", "1250", Some(true)),
            ("", "12,50 and 7,25", "1,250", "1250", Some(false)),
            ("en", "Sum 1.234,50", "1,250", "1250", None),
            ("en-US", "", "3/4/2031", "2031-03-04", Some(true)),
            ("en-GB", "", "3/4/2031 2pm", "2031-03-04 14:00", Some(false)),
            ("en", "", "3/4/2031", "2031-03-04", None),
            ("en", "", "3/4/2031", "4/3/2031", None),
            ("en", "Due 25/4/2031, late", "3/4/2031", "2031-04-03", Some(true)),
            ("en-US", "Due 25/4/2031", "3/4/2031", "2031-03-04", None),
        ];
        for (language, text, shown, wanted, is_same) in cases {
            let likeness = Locale::of_page(language, text).compare(shown, wanted);
            assert_eq!(likeness.is_same(), is_same, "{language} {text}: {shown} and {wanted}");
        }
    }
}
