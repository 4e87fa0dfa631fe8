//! What a number format makes of a cell. calamine gives only the value, and a sheet means what it shows.

use wend_core::cell::Decimal;

use crate::batch::rows::record::{Kind, RawCell};

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub enum Format {
    #[default]
    General,
    /// A number with this many decimals.
    Fixed { least: usize, most: usize, is_percent: bool },
    /// A code such as `00000` or `"INV-"0000`. `None` stands for a digit.
    Mask(Vec<Option<char>>),
    /// A date that shows no time.
    Day,
}

/// Each character of a format's first section, and whether it stands for itself.
fn tokens(code: &str) -> Vec<(char, bool)> {
    let mut tokens = Vec::new();
    let mut chars = code.chars();
    while let Some(c) = chars.next() {
        match c {
            ';' => break,
            '"' => tokens.extend(chars.by_ref().take_while(|&c| c != '"').map(|c| (c, true))),
            '\\' => tokens.extend(chars.next().map(|c| (c, true))),
            // These pad a cell with the next character or its width.
            '_' | '*' => drop(chars.next()),
            // Brackets hold a colour, a condition, a currency or an elapsed time.
            '[' => {
                let inner: String = chars.by_ref().take_while(|&c| c != ']').collect();
                tokens.extend(inner.chars().all(|c| "hHmMsS".contains(c)).then_some(('h', false)));
            }
            _ => tokens.push((c, c == ' ' || "-()".contains(c))),
        }
    }
    tokens
}

impl Format {
    /// The format that Excel means by this number without writing it down.
    pub fn built_in(id: u32) -> Self {
        Self::of(match id {
            1 | 3 | 5 | 6 | 37 | 38 | 41 | 42 => "0",
            2 | 4 | 7 | 8 | 39 | 40 | 43 | 44 => "0.00",
            9 => "0%",
            10 => "0.00%",
            14..=17 => "d",
            _ => "General",
        })
    }

    pub fn of(code: &str) -> Self {
        let tokens = tokens(code);
        let signs: String = tokens.iter().filter(|(_, is_literal)| !is_literal).map(|(c, _)| c).collect();
        let signs = signs.to_lowercase();
        if signs.contains(['d', 'y']) && !signs.contains(['h', 's']) && !signs.contains("standard") {
            return Self::Day;
        }
        let last_zero = tokens.iter().rposition(|token| *token == ('0', false)).unwrap_or_default();
        let has_unit = tokens.iter().skip(last_zero).any(|(c, _)| c.is_alphabetic());
        if signs.matches('0').count() > 1 && signs.chars().all(|c| "0/".contains(c)) && !has_unit {
            return Self::Mask(tokens.iter().map(|&(c, is_literal)| (is_literal || c != '0').then_some(c)).collect());
        }
        // A format for fractions, powers or thousands shows another number than the cell's, which is kept whole.
        let is_scaled = signs.contains(['e', '/']) || signs.ends_with(',');
        if is_scaled || !signs.contains(['0', '#', '?']) {
            return Self::General;
        }
        let decimals = signs.split_once('.').map_or("", |(_, decimals)| decimals);
        let (least, most) = (decimals.matches('0').count(), decimals.matches(['0', '#', '?']).count());
        Self::Fixed { least, most, is_percent: signs.contains('%') }
    }

    /// The cell that has this number in this format.
    pub fn show(&self, value: f64) -> RawCell {
        let Some(number) = Decimal::from_float(value) else { return String::from("#NUM!").into() };
        let digits = number.to_string();
        if let Self::Mask(mask) = self
            && let Some(code) = masked(mask, &digits)
        {
            // Zeros and separators are part of the stored value, and a word before them is not.
            let is_plain = mask.iter().flatten().all(|&c| " -/()".contains(c));
            return if is_plain { code.into() } else { RawCell::showing(code, digits) };
        }
        let text = match *self {
            Self::Fixed { least, most, is_percent: true } => format!("{}%", number.shifted(2).rounded(least, most)),
            Self::Fixed { least, most, .. } => number.rounded(least, most).to_string(),
            _ => digits.clone(),
        };
        RawCell { kind: Kind::Number, ..RawCell::showing(text, digits) }
    }
}

fn masked(mask: &[Option<char>], digits: &str) -> Option<String> {
    let places = mask.iter().filter(|place| place.is_none()).count();
    let padded = format!("{digits:0>places$}");
    let mut rest = padded.chars();
    let fits = padded.len() == places && digits.bytes().all(|byte| byte.is_ascii_digit());
    fits.then(|| mask.iter().filter_map(|place| place.or_else(|| rest.next())).collect())
}
