//! Filters, as in `{{Due | date "DD.MM.YYYY"}}`.

use super::column::Unread;
use super::date::Pattern;
use super::locale::Locale;
use super::number::{Mark, without_percent};
use super::{Cell, Meaning};
use crate::text::{Quoted, clip, nearest};

/// Each filter's name and form.
const FORMS: [(&str, &str); 5] = [
    ("date", r#"date "DD.MM.YYYY""#),
    ("number", r#"number "de""#),
    ("default", r#"default "TEXT""#),
    ("percent", "percent"),
    ("fraction", "fraction"),
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Filter {
    Date(Pattern),
    Number(Mark),
    Default(String),
    /// 15% becomes 15.
    Percent,
    /// 15% becomes 0.15.
    Fraction,
}

/// A filter that is written wrongly.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BadFilter {
    /// The byte offset of the filter's name in the text that was parsed.
    pub at: usize,
    pub message: String,
    pub advice: String,
}

/// Why a filter cannot take a value. It reads on from the value, as in `"x", which is no date`.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unfit {
    #[error("is no date")]
    NoDate,
    #[error("is no number")]
    NoNumber,
    #[error("is no percentage. Write it with a % sign, or take the filter out")]
    NoPercentage,
    #[error("is a percentage. {}", super::PERCENT_ADVICE)]
    Percentage,
    #[error("could be {0} or {1}")]
    Ambiguous(String, String),
}

/// Splits what stands between a placeholder's braces into a name and its filters. A bar with no space before it belongs
/// to the name, as in `{{Yes|No}}`, unless the name of a filter follows.
pub fn split_filters(inner: &str) -> (&str, &str) {
    let begins_filter = |at: &usize| {
        let word = inner[at + 1..].trim_start().split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
        inner[..*at].ends_with(char::is_whitespace) || FORMS.iter().any(|(name, _)| *name == word)
    };
    inner.split_at(inner.match_indices('|').map(|(at, _)| at).find(begins_filter).unwrap_or(inner.len()))
}

impl Filter {
    /// Reads filters that each begin with a bar.
    pub fn parse_all(text: &str) -> Result<Vec<Self>, BadFilter> {
        let form = crate::regex!(r#"^\|\s*(\w*)\s*(?:"([^"]*)"|'([^']*)'|[“„”«]([^“”»]*)[“”»])?\s*"#);
        let mut filters = Vec::new();
        let mut done = 0;
        while let Some(found) = form.captures(&text[done..]) {
            let at = done + found.get(1).map_or(0, |name| name.start());
            let name = found[1].to_lowercase();
            let argument = (2..=4).find_map(|group| found.get(group)).map(|argument| argument.as_str());
            done += found[0].len();
            let filter = match &text[done..] {
                rest if rest.is_empty() || rest.starts_with('|') => Self::new(&name, argument),
                _ if argument.is_none() => Err(format!("what follows {name} goes in quotes")),
                _ => Err("expected | or the closing braces".into()),
            };
            filters.push(filter.map_err(|message| BadFilter::new(at, &name, message))?);
        }
        Ok(filters)
    }

    fn new(name: &str, argument: Option<&str>) -> Result<Self, String> {
        match (name, argument) {
            ("date", Some(pattern)) => pattern.parse().map(Self::Date),
            ("number", Some(tag)) => tag.parse::<Locale>().map(|locale| Self::Number(locale.mark.unwrap_or_default())),
            ("default", Some(text)) => Ok(Self::Default(text.into())),
            ("percent", None) => Ok(Self::Percent),
            ("fraction", None) => Ok(Self::Fraction),
            (_, Some(_)) => Err(format!("{name} takes no text")),
            (_, None) => Err(format!("{name} needs a text in quotes")),
        }
    }

    pub fn is_default(&self) -> bool {
        matches!(self, Self::Default(_))
    }

    /// An empty cell stays empty, except under `default`.
    pub fn apply(&self, cell: Cell) -> Result<Cell, Unfit> {
        let (locale, text) = cell.source();
        let unfit = |other: Unfit| {
            move |unread| match unread {
                Unread::Ambiguous(one, other) => Unfit::Ambiguous(one, other),
                Unread::Other => other,
            }
        };
        let written = |text, exact| Cell { text, meaning: Meaning::Written(exact), column: None };
        Ok(match self {
            Self::Default(text) if cell.text.trim().is_empty() => text.as_str().into(),
            Self::Default(_) => cell,
            _ if text.trim().is_empty() => cell,
            Self::Date(pattern) => {
                let moment = locale.date(text).map_err(unfit(Unfit::NoDate))?;
                written(pattern.write(moment), moment.to_string())
            }
            Self::Number(mark) => {
                let other = if without_percent(text).is_some() { Unfit::Percentage } else { Unfit::NoNumber };
                let number = locale.number(text).map_err(unfit(other))?;
                written(number.written_with(*mark), number.to_string())
            }
            Self::Percent | Self::Fraction => {
                let is_zero = locale.number(text).is_ok_and(|number| number.to_float() == 0.0);
                let digits = without_percent(text).or(is_zero.then_some(text)).ok_or(Unfit::NoPercentage)?;
                let number = locale.number(digits).map_err(unfit(Unfit::NoPercentage))?;
                Cell::number(if *self == Self::Percent { number } else { number.shifted(-2) }.to_string())
            }
        })
    }
}

impl BadFilter {
    fn new(at: usize, name: &str, message: String) -> Self {
        let form_of = |name: &str| FORMS.iter().find(|(own, _)| *own == name).map(|(_, form)| *form);
        let (message, advice) = match (form_of(name), nearest(name, FORMS.map(|(own, _)| own)).and_then(form_of)) {
            (Some(form), _) if name == "date" => (message, format!("The form is: | {form}, and a time is HH:mm:ss")),
            (Some(form), _) => (message, format!("The form is: | {form}")),
            (None, near) => {
                let all = FORMS.map(|(_, form)| form).join(", ");
                let others = format!("The filters are: {all}. In a name, write | with no space before it");
                let advice = near.map_or(others, |form| format!("Did you mean: | {form}"));
                (format!("unknown filter {}", Quoted(&clip(name, 40))), advice)
            }
        };
        Self { at, message, advice }
    }
}
