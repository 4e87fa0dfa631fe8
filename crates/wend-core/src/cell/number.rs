//! Numbers as people write them. The digits are kept as text, so none is lost to a float.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

const CURRENCIES: &str = "aed ars aud bgn brl cad chf clp cny cop czk dkk eur euro gbp hkd huf idr ils inr isk jpy krw \
    mxn myr nok nzd php pln rmb ron rub sar sek sgd thb try twd uah usd vnd zar fr sfr kr kč zł ft lei tl rp rs r rm руб \
    р грн лв 円 元 원";
const MAX_LENGTH: usize = 100;

/// What stands between the whole part of a number and its decimals.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    #[default]
    Point,
    Comma,
}

impl Mark {
    fn sign(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }
}

/// A decimal number with a fixed count of decimals. It prints as `-1234.50`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Decimal {
    is_negative: bool,
    whole: String,
    decimals: String,
}

impl Decimal {
    /// The float to 15 digits, which is all that a spreadsheet keeps.
    pub fn from_float(value: f64) -> Option<Self> {
        let text = format!("{:.14e}", value.abs()).parse::<f64>().ok().filter(|own| own.is_finite())?.to_string();
        let (whole, decimals) = text.split_once('.').unwrap_or((&text, ""));
        Some(Self { is_negative: value < 0.0, whole: whole.into(), decimals: decimals.into() })
    }

    pub fn to_float(&self) -> f64 {
        self.to_string().parse().unwrap_or_default()
    }

    pub fn decimals(&self) -> usize {
        self.decimals.len()
    }

    /// The number times ten to the power of `places`.
    pub fn shifted(&self, places: isize) -> Self {
        let (Self { whole, decimals, .. }, count) = (self, places.unsigned_abs());
        let (digits, point) = match places {
            ..0 => (format!("{}{whole}{decimals}", "0".repeat(count)), whole.len()),
            _ => (format!("{whole}{decimals:0<count$}"), whole.len() + count),
        };
        Self::from_digits(self.is_negative, &digits, point)
    }

    /// Rounds half away from zero, as a spreadsheet does. Zeros at the end are kept up to `least` decimals.
    pub fn rounded(&self, least: usize, most: usize) -> Self {
        let mut digits = format!("0{}{:0<most$.most$}", self.whole, self.decimals).into_bytes();
        if self.decimals.as_bytes().get(most).is_some_and(|&next| next >= b'5') {
            for digit in digits.iter_mut().rev() {
                *digit = if *digit == b'9' { b'0' } else { *digit + 1 };
                if *digit != b'0' {
                    break;
                }
            }
        }
        let mut rounded = Self::from_digits(self.is_negative, &String::from_utf8_lossy(&digits), self.whole.len() + 1);
        rounded.decimals.truncate(rounded.decimals.trim_end_matches('0').len().max(least));
        rounded
    }

    fn from_digits(is_negative: bool, digits: &str, point: usize) -> Self {
        let (whole, decimals) = digits.split_at(point);
        Self {
            is_negative: is_negative && digits.contains(|c| c != '0'),
            whole: format!("{:0>1}", whole.trim_start_matches('0')),
            decimals: decimals.into(),
        }
    }

    pub fn written_with(&self, mark: Mark) -> String {
        let sign = if self.is_negative { "-" } else { "" };
        match self.decimals.as_str() {
            "" => format!("{sign}{}", self.whole),
            decimals => format!("{sign}{}{}{decimals}", self.whole, mark.sign()),
        }
    }
}

impl Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written_with(Mark::Point))
    }
}

/// The number that `text` is under each decimal mark that it allows. Signs of currency are passed over.
pub fn readings(text: &str) -> Vec<(Mark, Decimal)> {
    if text.contains(is_full_width) {
        let narrow = |c: char| if is_full_width(c) { char::from((u32::from(c) - 0xfee0) as u8) } else { c };
        return readings(&text.chars().map(narrow).collect::<String>());
    }
    let Some((is_negative, body)) = without_signs(text) else { return Vec::new() };
    let (body, power) = match body.split_once(['e', 'E']).map(|(body, power)| (body, power.parse::<i8>())) {
        Some((body, Ok(power))) => (body, power),
        _ => (body, 0),
    };
    let read = |mark: Mark| {
        let (whole, decimals) = body.split_once(mark.sign()).unwrap_or((body, ""));
        let whole = ungrouped(whole).filter(|_| decimals.bytes().all(|byte| byte.is_ascii_digit()))?;
        let number = Decimal { is_negative, whole, decimals: decimals.into() };
        Some((mark, if power == 0 { number } else { number.shifted(power.into()) }))
    };
    [Mark::Point, Mark::Comma].into_iter().filter_map(read).collect()
}

/// Whether the character is the East Asian twin of one in ASCII.
fn is_full_width(c: char) -> bool {
    ('！'..='～').contains(&c)
}

/// What stands beside the sign of a percentage, if the text has one.
pub fn without_percent(text: &str) -> Option<&str> {
    text.trim().strip_suffix(['%', '％']).or_else(|| text.trim().strip_prefix('%'))
}

/// Whether a word in lower case is the sign or the code of a currency.
pub fn is_currency(word: &str) -> bool {
    let is_sign = |c: char| "$£¥฿￥".contains(c) || ('₠'..='₿').contains(&c);
    match word.strip_suffix(is_sign) {
        Some(country) => country.len() <= 2,
        None => word.chars().count() <= 4 && CURRENCIES.contains(word) && CURRENCIES.split(' ').any(|own| own == word),
    }
}

/// Whether the number is negative, and its text from its first digit or mark to its last digit.
fn without_signs(text: &str) -> Option<(bool, &str)> {
    let is_digit = |c: char| c.is_ascii_digit();
    let first = text.find(is_digit).filter(|_| text.len() <= MAX_LENGTH)?;
    // "$.50" is a half, and "Fr.50" is fifty.
    let before_mark = text[..first].strip_suffix(['.', ',']).filter(|lead| !lead.ends_with(char::is_alphabetic));
    let start = before_mark.map_or(first, str::len);
    let end = text.rfind(is_digit)? + 1;
    let (lead, tail) = (&text[..start], &text[end..]);
    if lead.is_empty() && tail.is_empty() {
        return Some((false, text));
    }
    // "12,-" is twelve and no cents.
    let tail = tail.strip_prefix([',', '.']).map_or(tail, |rest| rest.trim_start_matches(['-', '–']));
    let around = format!("{lead} {tail}").to_lowercase();
    let minuses = around.matches(['-', '−', '–']).count();
    let is_bracketed = lead.contains('(') && tail.contains(')');
    let is_sign = |c: char| c.is_whitespace() || "+-−–.".contains(c) || (is_bracketed && "()".contains(c));
    let is_number = around.split(is_sign).filter(|word| !word.is_empty()).all(is_currency)
        // "R-12" is a code.
        && !lead.strip_suffix('-').is_some_and(|rest| rest.ends_with(char::is_alphabetic))
        && minuses + usize::from(is_bracketed) <= 1;
    is_number.then_some((minuses == 1 || is_bracketed, &text[start..end]))
}

/// The digits of a whole number, if its groups are those of thousands, or of lakhs and crores.
fn ungrouped(whole: &str) -> Option<String> {
    let Some(separator) = whole.chars().find(|c| !c.is_ascii_digit()) else { return Some(format!("{whole:0>1}")) };
    let groups: Vec<_> = whole.split(separator).collect();
    let [first, middle @ .., last] = &groups[..] else { return None };
    let are_all = |length| middle.iter().all(|group| group.len() == length);
    let is_grouped = (separator.is_whitespace() || ".,'’".contains(separator))
        && !first.starts_with('0')
        && last.len() == 3
        && ((1..=3).contains(&first.len()) && are_all(3)
            || (1..=2).contains(&first.len()) && separator == ',' && are_all(2));
    Some(groups.concat()).filter(|digits| is_grouped && digits.bytes().all(|byte| byte.is_ascii_digit()))
}
