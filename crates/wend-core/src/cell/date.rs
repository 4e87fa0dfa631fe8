//! Dates and times as people write them.

use std::str::FromStr;

use jiff::civil::{Date, Time};
use serde::{Deserialize, Serialize};

use crate::policy::words::Words;
use crate::text::{Quoted, clip};

/// The months in English, German, French, Spanish, Portuguese, Italian, Dutch, Swedish, Polish, Turkish, Indonesian
/// and Russian. Three letters or more of a name will do, where they fit one month only.
const MONTHS: [&str; 12] = [
    "january januar janner janvier enero janeiro gennaio januari stycznia ocak января январь",
    "february februar fevrier febrero fevereiro febbraio februari lutego subat февраля февраль",
    "march marz maerz mrz mars marzo marco maart mrt marca mart maret марта",
    "april avril abril aprile kwietnia nisan апреля апрель",
    "may mai mayo maio maggio mei maja mayıs мая маи",
    "june juni juin junio junho giugno czerwca haziran июня июнь",
    "july juli juillet julio julho luglio lipca temmuz июля июль",
    "august aout agosto augustus augusti sierpnia agustos agustus августа",
    "september septembre septiembre setembro settembre wrzesnia eylul сентября сентябрь",
    "october oktober octobre octubre outubro ottobre pazdziernika ekim октября октябрь",
    "november novembre noviembre novembro listopada kasım ноября ноябрь",
    "december dezember decembre diciembre dezembro dicembre grudnia aralık desember декабря декабрь",
];
/// Words that stand in a date and say nothing of it.
const FILLERS: &str = "st nd rd th er o of de del г r 年 月 日";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday montag dienstag mittwoch donnerstag \
    freitag samstag sonntag lundi mardi mercredi jeudi vendredi samedi dimanche lunes martes miercoles jueves viernes \
    sabado domingo";
/// A year of two digits below this is of the present century.
const PIVOT: i16 = 50;
const MAX_LENGTH: usize = 100;

/// Which part of a date is written first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(clippy::enum_variant_names, reason = "these are the usual names")]
pub enum Order {
    DayFirst,
    MonthFirst,
    YearFirst,
}

/// A day, and perhaps a time on it. It prints as `2031-03-14` or `2031-03-14 14:30`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Moment {
    pub day: Date,
    pub time: Option<Time>,
}

impl std::fmt::Display for Moment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.time {
            None => write!(f, "{}", self.day),
            Some(time) => write!(f, "{} {}", self.day, time.strftime(if time.second() == 0 { "%H:%M" } else { "%T" })),
        }
    }
}

/// Each way in which a text can be read as a date.
#[derive(Default)]
pub struct Readings {
    pub all: Vec<(Order, Moment)>,
    /// The orders to take where nothing else tells, from the text's own shape. Several mean that it leaves this open.
    pub usual: &'static [Order],
    /// The text is digits with its year at the end, so it may show which order its column has.
    pub is_telling: bool,
    /// Its first part could be a day, so nothing but its column or the locale makes that a year. `31.04.25` is a slip.
    pub may_begin_with_day: bool,
}

fn month_named(word: &str) -> Option<i8> {
    if word.starts_with(char::is_numeric) {
        return None;
    }
    let has = |names: &str| word.chars().count() >= 3 && names.split(' ').any(|name| name.starts_with(word));
    let mut months = (1..).zip(MONTHS).filter(|(_, names)| has(names));
    months.next().filter(|_| months.next().is_none()).map(|(month, _)| month)
}

pub fn is_month(word: &str) -> bool {
    month_named(word).is_some()
}

/// The text before the time that `text` ends in, and that time. `None` if the time is not on the clock.
fn split_time(text: &str) -> Option<(&str, Option<Time>)> {
    let clock = crate::regex!(r"(?i)[ T](\d{1,2}):(\d\d)(?::(\d\d)(?:\.\d+)?)?\s*(?:([ap])\.? ?m\.?|uhr)?$");
    let Some(found) = clock.captures(text) else { return Some((text, None)) };
    let part = |at| found.get(at).map_or(Some(0), |digits| digits.as_str().parse::<i8>().ok());
    let hour = match found.get(4) {
        Some(half) if part(1)? <= 12 => part(1)? % 12 + if half.as_str().eq_ignore_ascii_case("p") { 12 } else { 0 },
        Some(_) => return None,
        None => part(1)?,
    };
    Some((&text[..found.get(0)?.start()], Some(Time::new(hour, part(2)?, part(3)?, 0).ok()?)))
}

fn day_of(year: &str, month: &str, day: &str) -> Option<Date> {
    let year = match (year.len(), year.parse::<i16>().ok()?) {
        (2, year) => year + if year < PIVOT { 2000 } else { 1900 },
        (4, year @ 1000..) => year,
        _ => return None,
    };
    let small = |digits: &str| digits.parse().ok().filter(|_| digits.len() <= 2);
    Date::new(year, month_named(month).or_else(|| small(month))?, small(day)?).ok()
}

pub fn readings(text: &str) -> Readings {
    let may_be_date = (5..=MAX_LENGTH).contains(&text.len()) && text.contains(char::is_numeric);
    let Some((text, time)) = may_be_date.then(|| split_time(text.trim())).flatten() else {
        return Readings::default();
    };
    let words = Words::of(&text.replace(['년', '월', '일'], " "));
    let mut parts: Vec<_> = words.iter().filter(|word| !FILLERS.split(' ').any(|own| own == *word)).collect();
    if parts.len() == 4 && parts[0].len() >= 2 && WEEKDAYS.split(' ').any(|day| day.starts_with(parts[0])) {
        parts.remove(0);
    }
    let [one, two, three] = match parts[..] {
        [one, two, three] => [one, two, three],
        [digits] if digits.len() == 8 && digits == text && digits.is_ascii() => [&text[..4], &text[4..6], &text[6..]],
        _ => return Readings::default(),
    };
    let all = [
        (Order::DayFirst, day_of(three, two, one)),
        (Order::MonthFirst, day_of(three, one, two)),
        (Order::YearFirst, day_of(one, two, three)),
    ];
    let has_name = parts.iter().any(|part| month_named(part).is_some());
    let is_dotted = text.matches('.').count() >= 2;
    let has_marked_year = text.split_once(['年', '년']).is_some_and(|(year, _)| year.trim() == one);
    let all = all.into_iter().filter(|(order, _)| !has_marked_year || *order == Order::YearFirst);
    Readings {
        all: all.filter_map(|(order, day)| Some((order, Moment { day: day?, time }))).collect(),
        usual: if has_name || is_dotted { &[Order::DayFirst] } else { &[Order::DayFirst, Order::MonthFirst] },
        is_telling: !has_name && !has_marked_year && one.len() <= 2,
        may_begin_with_day: !has_marked_year && one.parse::<u8>().is_ok_and(|first| first <= 31),
    }
}

/// Each token of a pattern, with what `strftime` calls it.
const TOKENS: [(&str, &str); 17] = [
    ("YYYY", "%Y"),
    ("YY", "%y"),
    ("MMMM", "%B"),
    ("MMM", "%b"),
    ("MM", "%m"),
    ("M", "%-m"),
    ("DD", "%d"),
    ("D", "%-d"),
    ("dddd", "%A"),
    ("ddd", "%a"),
    ("HH", "%H"),
    ("H", "%-H"),
    ("hh", "%I"),
    ("h", "%-I"),
    ("mm", "%M"),
    ("ss", "%S"),
    ("A", "%p"),
];

/// How to write a date. It parses from a text such as `DD.MM.YYYY HH:mm`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pattern(String);

impl FromStr for Pattern {
    type Err = String;

    fn from_str(pattern: &str) -> Result<Self, String> {
        let mut format = String::new();
        let mut rest = pattern;
        while let Some(first) = rest.chars().next() {
            let run = &rest[..rest.len() - rest.trim_start_matches(first).len()];
            match TOKENS.iter().find(|(token, _)| *token == run) {
                Some((_, directive)) => format.push_str(directive),
                None if first.is_ascii_alphabetic() && run != "T" => {
                    return Err(format!("{} means nothing in a date's pattern", Quoted(&clip(run, 20))));
                }
                None => format.push_str(&run.replace('%', "%%")),
            }
            rest = &rest[run.len()..];
        }
        if !pattern.contains(['Y', 'M', 'D', 'H', 'h']) {
            return Err("the pattern has no part of a date".into());
        }
        if pattern.contains('m') && !pattern.contains(['H', 'h']) {
            return Err("\"mm\" is the minutes, and the month is \"MM\"".into());
        }
        if pattern.contains(":MM") {
            return Err("\"MM\" is the month, and the minutes are \"mm\"".into());
        }
        Ok(Self(format))
    }
}

impl Pattern {
    pub fn write(&self, moment: Moment) -> String {
        moment.day.to_datetime(moment.time.unwrap_or_default()).strftime(&self.0).to_string()
    }
}
