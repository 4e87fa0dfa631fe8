//! Entering a date or a time into a field that has a section for each of its parts.

use wend_browser::{Element, Kind, Op, Section, Typing};
use wend_core::keys::Chord;
use wend_core::text::fold;
use wend_core::value::native;

use super::shown;
use crate::error::{Error, Result};
use crate::pipeline::{NextInput, Pipeline};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Unit {
    // The days of a month depend on the two before them, so this is also the order of entry.
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
    Period,
}

/// What each section holds, by its greatest value and its place. `None` for a section that takes letters.
fn units(limits: &[Option<f64>]) -> Vec<Unit> {
    let has_date = limits.iter().flatten().any(|&most| most > 100.0 || (28.0..=31.0).contains(&most));
    let mut units = Vec::new();
    for limit in limits {
        let is_new = |unit: &Unit| !units.contains(unit);
        let unit = match *limit {
            None => Some(Unit::Period),
            Some(most) if most > 100.0 => Some(Unit::Year),
            Some(28.0..=31.0) => Some(Unit::Day),
            Some(..=13.0) if has_date && is_new(&Unit::Month) => Some(Unit::Month),
            Some(_) => [Unit::Hour, Unit::Minute].into_iter().find(is_new),
        };
        units.push(unit.unwrap_or(Unit::Second));
    }
    units
}

/// The text for each section. A value that has one clear reading is taken by that, and any other in the field's order.
fn parts(value: &str, units: &[Unit]) -> Option<Vec<String>> {
    let has = |unit| units.contains(&unit);
    let (kind, order): (_, &[Unit]) = match (has(Unit::Day), has(Unit::Year), has(Unit::Hour)) {
        (true, _, true) => {
            ("datetime-local", &[Unit::Year, Unit::Month, Unit::Day, Unit::Hour, Unit::Minute, Unit::Second])
        }
        (true, _, false) => ("date", &[Unit::Year, Unit::Month, Unit::Day]),
        (false, true, _) => ("month", &[Unit::Year, Unit::Month]),
        (false, false, _) => ("time", &[Unit::Hour, Unit::Minute, Unit::Second]),
    };
    let words = |text: &str| {
        text.split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    let Ok(clear) = native(kind, value) else { return Some(words(value)).filter(|words| words.len() == units.len()) };
    let clear = words(&clear.replace('T', " "));
    let part = |unit| order.iter().position(|&other| other == unit).and_then(|at| clear.get(at)).cloned();
    let hour = part(Unit::Hour).and_then(|hour| hour.parse::<u8>().ok());
    let text_of = |&unit: &Unit| match unit {
        Unit::Hour if has(Unit::Period) => Some(format!("{:02}", (hour? + 11) % 12 + 1)),
        Unit::Period => Some(if hour? < 12 { "AM" } else { "PM" }.into()),
        Unit::Second => part(unit).or(Some("00".into())),
        _ => part(unit),
    };
    let is_all_used = has(Unit::Second) || part(Unit::Second).is_none();
    units.iter().map(text_of).collect::<Option<Vec<_>>>().filter(|_| is_all_used)
}

fn shows(section: &Section, part: &str) -> bool {
    match part.parse::<f64>() {
        Ok(number) => section.text.parse().ok().or(section.number) == Some(number),
        Err(_) => fold(&section.text).replace(['.', ' '], "") == fold(part),
    }
}

pub(super) async fn set(pipeline: &mut Pipeline<'_>, field: &Element, value: &str) -> Result<()> {
    let label = &field.label;
    let sections = field.sections().await?;
    let units = units(&sections.iter().map(|section| section.most).collect::<Vec<_>>());
    let names = || units.iter().map(|unit| format!("{unit:?}").to_lowercase()).collect::<Vec<_>>().join(", ");
    let is_half_day =
        sections.iter().zip(&units).any(|(section, &unit)| unit == Unit::Hour && section.most <= Some(12.0));
    let is_in_range = |(part, unit): (&String, &Unit)| match (part.parse::<u32>(), unit) {
        (Ok(number), Unit::Year) => number >= 1000,
        (Ok(number), Unit::Month) => (1..=12).contains(&number),
        (Ok(number), Unit::Day) => (1..=31).contains(&number),
        (Ok(number), Unit::Hour) => number < if is_half_day { 13 } else { 24 },
        (Ok(number), Unit::Minute | Unit::Second) => number < 60,
        (parsed, _) => parsed.is_err() && *unit == Unit::Period,
    };
    let parts = match value.trim() {
        "" => Some(vec![String::new(); units.len()]),
        value => parts(value, &units).filter(|parts| parts.iter().zip(&units).all(is_in_range)),
    };
    let parts =
        parts.ok_or_else(|| Error::failed(format!("{label} cannot hold {}. It takes {}", shown(value), names())))?;
    let mut order: Vec<_> = (0..sections.len()).collect();
    order.sort_by_key(|&at| units[at]);
    for at in order {
        enter(pipeline, &sections[at].element, &parts[at], units[at]).await?;
    }
    if pipeline.options.next_input != NextInput::Keys {
        pipeline.perform(Op::EndEdit { element: field.clone(), by_enter: false }).await?;
    }
    let after = field.sections().await?;
    let holds = |(section, part): (&Section, &String)| match part.is_empty() {
        true => !section.text.contains(|c: char| c.is_ascii_digit()),
        false => shows(section, part),
    };
    if after.len() == parts.len() && after.iter().zip(&parts).all(holds) {
        return Ok(());
    }
    let held = after.iter().map(|section| section.text.as_str()).collect::<Vec<_>>().join(" ");
    Err(Error::failed(format!("{label} did not take {}, and holds {}", shown(value), shown(&held))))
}

async fn enter(pipeline: &mut Pipeline<'_>, section: &Element, part: &str, unit: Unit) -> Result<()> {
    let (element, info) = (section.clone(), Box::new(section.inspect().await?));
    if info.kind == Kind::Text {
        return pipeline.perform(Op::Type { element, info, text: part.into(), append: false, how: Typing::Keys }).await;
    }
    let chords = match (part, unit) {
        ("", _) => vec![Chord::known("Backspace"); info.value.chars().filter(char::is_ascii_digit).count().clamp(1, 4)],
        (_, Unit::Period) => part.chars().take(1).map(Chord::typing).collect(),
        _ => part.chars().map(Chord::typing).collect(),
    };
    pipeline.perform(Op::Press { element: Some(element), chords }).await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_split_by_the_units_of_the_sections() {
        let (month, day, year) = (Some(12.0), Some(31.0), Some(9999.0));
        let split = |value, limits: &[Option<f64>]| parts(value, &units(limits)).map(|parts| parts.join(" "));
        for value in ["2032-04-15", "04/15/2032", "15.04.2032", "15 April 2032"] {
            assert_eq!(split(value, &[month, day, year]).as_deref(), Some("04 15 2032"), "{value}");
            assert_eq!(split(value, &[day, month, year]).as_deref(), Some("15 04 2032"), "{value}");
        }
        assert_eq!(split("03/04/2032", &[day, month, year]).as_deref(), Some("03 04 2032"));
        assert_eq!(split("00:30", &[Some(12.0), Some(59.0), None]).as_deref(), Some("12 30 AM"));
        assert_eq!(split("2:30 pm", &[Some(23.0), Some(59.0)]).as_deref(), Some("14 30"));
        let moment = [month, day, year, Some(12.0), Some(59.0), None];
        assert_eq!(split("2032-04-15 14:30", &moment).as_deref(), Some("04 15 2032 02 30 PM"));
        assert_eq!(split("14:30:15", &[Some(23.0), Some(59.0)]), None);
        assert_eq!(split("April", &[month, day, year]), None);
    }
}
