//! Values as people type them, and as pages hand them back.

use jiff::civil::{Date, Time};

use crate::text::{Quoted, fold};

/// Whether a field that was given `wanted` and now shows `held` took the value, perhaps in its own format.
/// Separators, case and a currency sign or dialling code may differ; no letter, digit or amount may.
pub fn holds(held: &str, wanted: &str) -> bool {
    if fold(held) == fold(wanted) {
        return true;
    }
    let core = |text: &str| fold(text).chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    let held_core = core(held);
    let wanted_core = core(wanted);
    if wanted.is_empty() {
        // An input mask leaves its pattern behind.
        return held_core.is_empty() || (held.contains('_') && held_core.len() <= 3);
    }
    if let Ok(amount) = wanted.trim().parse::<f64>() {
        let readings = amounts(held);
        let is_plain = wanted.trim().chars().all(|c| c.is_ascii_digit());
        // Long runs of digits are codes and not amounts: leading zeros count, and a float would round them.
        let is_code = is_plain && (wanted_core.len() > 15 || (wanted_core.len() > 1 && wanted_core.starts_with('0')));
        if !is_code && (!readings.is_empty() || !is_plain) {
            return readings.contains(&amount);
        }
    }
    // "12,50" and "$12.50" are amounts too, and a field that drops their mark holds a hundred times as much.
    let meant = amounts(wanted);
    let shown = amounts(held);
    if wanted.contains(['.', ',']) && !meant.is_empty() && !shown.is_empty() {
        let agrees = meant.iter().any(|amount| shown.contains(amount));
        let is_clear = meant.len() == 1 && wanted.chars().all(|c| c.is_ascii_digit() || " -.,$€£¥".contains(c));
        if is_clear || !agrees {
            return agrees;
        }
    }
    let has_dialling_code = held.trim_start().starts_with('+')
        && wanted_core.len() >= 6
        && held_core.strip_suffix(&wanted_core).is_some_and(|code| code.len() <= 3);
    // A mask adds separators, or swaps those between digits. Dropping the `@` of an address is not formatting.
    let keeps_signs = wanted.chars().all(|c| c.is_alphanumeric() || " -()./,:+\n".contains(c) || held.contains(c));
    let is_prose = wanted.contains('.') && wanted.chars().any(char::is_alphabetic) && !held.contains('.');
    !wanted_core.is_empty() && keeps_signs && !is_prose && (held_core == wanted_core || has_dialling_code)
}

/// Whether a field that held `earlier` and shows `now` has the same value in another spelling. A page may respell
/// more when the field loses the focus than [`holds`] allows while it is typed into.
pub fn is_reformatted(now: &str, earlier: &str) -> bool {
    let now = now.trim();
    let earlier = earlier.trim();
    let digits = |text: &str| text.chars().filter(char::is_ascii_digit).collect::<String>();
    let site = |text: &str| {
        text.trim_start_matches("https://").trim_start_matches("http://").trim_end_matches('/').to_lowercase()
    };
    let (days, clock) = days_and_clock(now);
    let (earlier_days, earlier_clock) = days_and_clock(earlier);
    if !days.is_empty() && !earlier_days.is_empty() && now != earlier {
        // 01/02/2031 and 02/01/2031 have the same two readings, and one field means different days by them.
        let is_swapped = days.len() > 1 && earlier_days.len() > 1 && days != earlier_days;
        return !is_swapped && clock == earlier_clock && days.iter().any(|day| earlier_days.contains(day));
    }
    let national = digits(earlier.strip_prefix('0').unwrap_or_default());
    let is_dialled = now.starts_with('+')
        && national.len() >= 6
        && digits(now).strip_suffix(&national).is_some_and(|code| code.len() <= 3);
    let is_veiled = now.starts_with(['•', '*', '●']) && !earlier.is_empty() && digits(earlier).ends_with(&digits(now));
    let is_same_time = time(now).is_some_and(|now| time(earlier) == Some(now));
    holds(now, earlier) || site(now) == site(earlier) || is_same_time || is_dialled || is_veiled
}

/// Each day that `text` may mean, and its time unless that is midnight. Of two days, the first has its day first.
pub(crate) fn days_and_clock(text: &str) -> (Vec<Date>, Option<String>) {
    match day_and_time(text) {
        Some((day, clock)) => (dates(day), Some(clock).filter(|clock| clock != "00:00")),
        None => (dates(text), None),
    }
}

/// Whether a text can be read as a day of the calendar, a time of day, or both.
pub fn is_moment(text: &str) -> bool {
    time(text).is_some() || !dates(day_and_time(text).map_or(text, |(day, _)| day)).is_empty()
}

/// Each day that `text` may mean, also with a year of two digits, a weekday or an ordinal.
fn dates(text: &str) -> Vec<Date> {
    const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
    let folded = fold(text);
    let mut parts: Vec<_> = folded
        .split(['-', '/', '.', ',', ' '])
        .filter(|part| !part.is_empty() && !WEEKDAYS.iter().any(|day| part.starts_with(day)))
        .map(|part| match part.starts_with(|c: char| c.is_ascii_digit()) {
            true => part.trim_end_matches(['s', 't', 'n', 'd', 'r', 'h']).to_owned(),
            false => part.to_owned(),
        })
        .collect();
    if let [first, _, year] = &mut parts[..]
        && first.len() != 4
        && year.len() == 2
    {
        year.insert_str(0, if year.as_str() < "50" { "20" } else { "19" });
    }
    date_readings(&parts.join(if text.matches('.').count() == 2 { "." } else { " " }))
}

/// What `text` amounts to with a decimal point and with a decimal comma; empty if it is not one number.
fn amounts(text: &str) -> Vec<f64> {
    let lead = text.split(|c: char| c.is_ascii_digit()).next().unwrap_or_default();
    let sign = if lead.contains(['-', '−']) { -1.0 } else { 1.0 };
    let digits = text.trim_matches(|c: char| !c.is_ascii_digit());
    // "$.50" is a half, but "No.50" is not.
    let body = match lead.strip_suffix(['.', ',']).filter(|before| !before.ends_with(char::is_alphabetic)) {
        Some(before) if !digits.is_empty() => format!("0{}{digits}", &lead[before.len()..]),
        _ => digits.to_owned(),
    };
    let reading = |decimal: char| {
        let (whole, fraction) = body.split_once(decimal).unwrap_or((&body, "0"));
        let groups: Vec<_> = whole.split([',', '.', '\'', ' ', '\u{a0}', '\u{202f}']).collect();
        let grouped = groups.iter().skip(1).all(|group| group.len() == 3)
            && (groups.len() == 1 || (groups[0].len() <= 3 && groups[0] != "0"));
        grouped.then(|| format!("{}.{fraction}", groups.concat()).parse::<f64>().ok()).flatten()
    };
    if text.trim_start().starts_with('+') {
        return Vec::new();
    }
    ['.', ','].into_iter().filter_map(reading).map(|amount| sign * amount).collect()
}

/// `true` or `false`, in the spellings that people and spreadsheets use.
pub fn boolean(text: &str) -> Option<bool> {
    match fold(text).as_str() {
        "true" | "yes" | "y" | "on" | "1" | "x" | "checked" => Some(true),
        "wahr" | "ja" | "vrai" | "oui" | "verdadero" | "verdadeiro" | "sí" | "sì" | "sim" | "vero" | "waar" | "✓" => {
            Some(true)
        }
        "falsch" | "nein" | "faux" | "non" | "falso" | "não" | "onwaar" | "nee" | "nej" => Some(false),
        "false" | "no" | "n" | "off" | "0" | "" | "unchecked" => Some(false),
        _ => None,
    }
}

/// The text that a native input of type `kind` takes for `value`. The error says how to write it.
pub fn native(kind: &str, value: &str) -> Result<String, String> {
    let value = value.trim();
    let bad = |what: &str, example: &str| format!("{} is not {what}. Write it like {example}", Quoted(value));
    match kind {
        _ if value.is_empty() => Ok(String::new()),
        // Programs that export a table give each date a time, which is midnight.
        "date" => date(day_and_time(value).filter(|(_, clock)| clock == "00:00").map_or(value, |(day, _)| day))
            .map(|date| date.to_string()),
        "time" => time(value).ok_or_else(|| bad("a time", "14:30")),
        "datetime-local" => {
            let (day, clock) = day_and_time(value).ok_or_else(|| bad("a date and time", "2031-03-14T14:30"))?;
            Ok(format!("{}T{clock}", date(day)?))
        }
        "month" => ["%Y-%m", "%B %Y", "%b %Y", "%m/%Y"]
            .into_iter()
            .find_map(|format| Date::strptime(format!("%d {format}"), format!("1 {value}")).ok())
            .map(|date| date.strftime("%Y-%m").to_string())
            .ok_or_else(|| bad("a month", "2031-03")),
        "color" => match value.trim_start_matches('#').to_lowercase() {
            hex if !hex.chars().all(|c| c.is_ascii_hexdigit()) => Err(bad("a colour", "#ff8800")),
            hex if hex.len() == 6 => Ok(format!("#{hex}")),
            hex if hex.len() == 3 => Ok(std::iter::once('#').chain(hex.chars().flat_map(|c| [c, c])).collect()),
            _ => Err(bad("a colour", "#ff8800")),
        },
        "number" | "range" => match value.parse::<f64>() {
            Ok(number) if number.is_finite() => Ok(value.to_owned()),
            _ => Err(bad("a plain number", "1234.5")),
        },
        _ => Ok(value.to_uppercase()),
    }
}

/// What stands before the time that the text ends in, and that time.
fn day_and_time(text: &str) -> Option<(&str, String)> {
    let mut splits = text.match_indices(['T', ' ']).map(|(at, _)| (&text[..at], &text[at + 1..]));
    splits.find_map(|(day, clock)| Some((day.trim_end_matches(','), time(clock)?)))
}

fn date_readings(text: &str) -> Vec<Date> {
    const FORMATS: &[&str] = &["%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y"];
    let spaced = text.replace(['-', '/', '.', ','], " ").split_whitespace().collect::<Vec<_>>().join(" ");
    // Only the day comes first in a date written with dots.
    let is_dotted = text.matches('.').count() == 2;
    let formats = FORMATS.iter().filter(|format| !(is_dotted && format.starts_with("%m")));
    let mut readings: Vec<_> =
        formats.filter_map(|format| Date::strptime(format, &spaced).ok()).filter(|date| date.year() >= 1000).collect();
    readings.dedup();
    readings
}

fn date(text: &str) -> Result<Date, String> {
    match date_readings(text).as_slice() {
        [date] => Ok(*date),
        [one, other, ..] => Err(format!("{} could be {one} or {other}. Write it as one of those", Quoted(text))),
        [] => Err(format!("{} is not a date in the calendar. Write it like 2031-03-14", Quoted(text))),
    }
}

fn time(text: &str) -> Option<String> {
    let text = text.to_uppercase().replace([' ', '.'], "");
    let formats = ["%H:%M", "%H:%M:%S", "%I:%M%p", "%I:%M:%S%p", "%I%p"];
    let time = formats.into_iter().find_map(|format| Time::strptime(format, &text).ok())?;
    Some(time.strftime(if time.second() == 0 { "%H:%M" } else { "%H:%M:%S" }).to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_may_format_a_value() {
        for (held, wanted) in [
            ("(555) 010-0199", "5550100199"),
            ("+1 (555) 010-0199", "5550100199"),
            ("4242 4242 4242 4242", "4242424242424242"),
            ("$1,234.50", "1234.5"),
            ("1.234,50 €", "1234.5"),
            ("12,50", "12,5"),
            ("1234.50", "$1,234.50"),
            ("1000", "1,000"),
            ("$.50", "0.5"),
            ("−5", "-5"),
            ("No.50", "50"),
            ("SW1Y 4JH", "sw1y4jh"),
            ("03/14/2031", "03142031"),
            ("12/31", "1231"),
            ("(___) ___-____", ""),
        ] {
            assert!(holds(held, wanted), "{held} should hold {wanted}");
        }
    }

    #[test]
    fn a_page_may_not_change_a_value() {
        for (held, wanted) in [
            ("125", "12.5"),
            ("12.50", "1250"),
            ("1250", "12,50"),
            ("$1,250", "$12.50"),
            ("1,25", "1,250"),
            ("$.50", "50"),
            ("0.500", "500"),
            ("5", "-5"),
            ("−5", "5"),
            ("7", "007"),
            ("Lovel", "Lovelace"),
            ("ParisLyon", "Lyon"),
            ("adaexample.test", "ada@example.test"),
            ("", "x"),
            ("x", ""),
            ("", "!"),
        ] {
            assert!(!holds(held, wanted), "{held} should not hold {wanted}");
        }
    }

    #[test]
    fn a_page_may_respell_a_value_that_it_has_taken() {
        for (now, earlier) in [
            ("5.00", " 5 "),
            ("14 Mar 2031", "2031-03-14"),
            ("Friday, March 14th, 2031", "3/14/31"),
            ("01/02/2031", "1/2/2031"),
            ("02.01.2031", "2031-01-02"),
            ("2031-03-14 14:30", "14.3.2031 2:30 pm"),
            ("09:00", "9:00"),
            ("https://example.test/", "example.test"),
            ("+49 30 1234567", "030 1234567"),
            ("•••• 4242", "4000 0000 0000 4242"),
        ] {
            assert!(is_reformatted(now, earlier), "{now} should be {earlier}");
        }
        for (now, earlier) in [
            ("99", "5"),
            ("", "5"),
            ("5", ""),
            ("unchecked", "checked"),
            ("15 Mar 2031", "2031-03-14"),
            ("02/01/2031", "01/02/2031"),
            ("11/1/2031", "1/11/2031"),
            ("2031-03-14 15:30", "2031-03-14 14:30"),
            ("•••• 1111", "4000 0000 0000 4242"),
        ] {
            assert!(!is_reformatted(now, earlier), "{now} should not be {earlier}");
        }
    }

    #[test]
    fn dates_are_read_in_any_clear_spelling() {
        for text in ["2031-03-14", "2031/3/14", "14.03.2031", "03/14/2031", "14 March 2031", "Mar. 14, 2031"] {
            assert_eq!(native("date", text).as_deref(), Ok("2031-03-14"), "{text}");
        }
        assert_eq!(native("datetime-local", "14 March 2031, 2:30 pm").as_deref(), Ok("2031-03-14T14:30"));
        assert_eq!(native("month", "March 2031").as_deref(), Ok("2031-03"));
        assert!(native("date", "01/02/2031").unwrap_err().contains("2031-02-01 or 2031-01-02"));
        assert!(native("date", "2031-02-30").is_err());
        for text in ["2031-03-14 00:00:00", "2031-03-14T00:00", "3/14/2031 12:00:00 AM"] {
            assert_eq!(native("date", text).as_deref(), Ok("2031-03-14"), "{text}");
        }
        assert!(native("date", "2031-03-14 09:30").is_err());
    }
}
