//! A sheet's values and its layout, put together as the rows that a person sees.

use std::collections::BTreeMap;

use calamine::{Data, ExcelDateTime};

use super::format::Format;
use super::layout::{Layout, Position};
use crate::batch::rows::Parsed;
use crate::batch::rows::record::{Kind, RawCell, Record};

const MAX_COLUMN: usize = 16_384;

/// The cells that have a value, row by row.
pub type Values<'a> = dyn Iterator<Item = Parsed<(Position, Data)>> + 'a;

fn clock(seconds: i64) -> String {
    match seconds % 60 {
        0 => format!("{:02}:{:02}", seconds / 3600, seconds / 60 % 60),
        rest => format!("{:02}:{:02}:{rest:02}", seconds / 3600, seconds / 60 % 60),
    }
}

fn moment(value: &ExcelDateTime) -> String {
    let (year, month, day, ..) = value.to_ymd_hms_milli();
    let is_time = value.is_duration() || value.as_f64() < 1.0;
    let seconds = ((if is_time { value.as_f64() } else { value.as_f64().fract() }) * 86_400.0).round() as i64;
    match seconds {
        _ if is_time => clock(seconds),
        0 | 86_400 => format!("{year:04}-{month:02}-{day:02}"),
        _ => format!("{year:04}-{month:02}-{day:02} {}", clock(seconds)),
    }
}

/// A date that is stored as `stored`, as its format shows it.
fn date(stored: String, format: &Format) -> RawCell {
    let text = match stored.split_once(['T', ' ']) {
        Some((day, _)) if *format == Format::Day => day.into(),
        Some((day, time)) if time.len() >= 8 => {
            let time = time.split('.').next().unwrap_or(time);
            format!("{day} {}", time.strip_suffix(":00").unwrap_or(time))
        }
        _ => stored.clone(),
    };
    RawCell::showing(text, stored)
}

fn shown(value: Data, format: &Format) -> RawCell {
    match value {
        Data::Int(value) => format.show(value as f64),
        Data::Float(value) => format.show(value),
        Data::String(text) => text.trim().to_owned().into(),
        Data::Bool(value) => value.to_string().into(),
        Data::DateTime(value) => date(moment(&value), format),
        Data::DateTimeIso(text) => date(text.trim_end_matches('Z').trim_end_matches("T00:00:00").into(), format),
        Data::DurationIso(text) => match text.parse::<jiff::SignedDuration>() {
            Ok(duration) => clock(duration.as_secs_f64().round() as i64).into(),
            Err(_) => text.into(),
        },
        Data::Error(error) => error.to_string().into(),
        Data::Empty => RawCell::default(),
    }
}

/// The rows that have something of their own. A merged cell holds for each of them that it covers.
pub fn records<'a>(values: &'a mut Values<'_>, layout: &'a Layout) -> impl Iterator<Item = Parsed<Record>> + 'a {
    let mut values = values.peekable();
    let mut unsaved = layout.formulas.iter().filter(|(_, is_saved)| !**is_saved).map(|(at, _)| *at).peekable();
    // For each column, the merged cell that it has at present, and that cell's last row.
    let mut merged = BTreeMap::<usize, (u32, RawCell)>::new();
    let mut width = 0;
    std::iter::from_fn(move || {
        if let Some(Err(error)) = values.next_if(Result::is_err) {
            return Some(Err(error));
        }
        let with_value = values.peek().and_then(|value| value.as_ref().ok()).map(|((row, _), _)| *row);
        let row = with_value.into_iter().chain(unsaved.peek().map(|(row, _)| *row)).min()?;
        // An empty cell is not stored, so no row is shorter than those above it.
        let mut cells = vec![RawCell::default(); width];
        let mut put = |position: Position, cell: RawCell| {
            let column = (position.1 as usize).min(MAX_COLUMN);
            if !cell.is_empty() {
                cells.resize(cells.len().max(column + 1), RawCell::default());
                cells[column] = RawCell { is_formula: layout.formulas.contains_key(&position), ..cell };
            }
        };
        while let Some(Ok((at, value))) = values.next_if(|value| value.as_ref().is_ok_and(|(at, _)| at.0 == row)) {
            put(at, shown(value, layout.format(at)));
        }
        while let Some(at) = unsaved.next_if(|at| at.0 == row) {
            put(at, RawCell { kind: Kind::Unsaved, ..RawCell::default() });
        }
        width = cells.len();
        let mut record = Record { number: row as usize + 1, cells, is_hidden: layout.hidden.contains(&row) };
        merged.retain(|_, (last, _)| *last >= row);
        if !record.is_blank() {
            for (&column, (_, cell)) in &merged {
                record.cells[column].clone_from(cell);
            }
        }
        let starts =
            record.filled().filter_map(|(at, cell)| Some((at, (*layout.merged.get(&(row, at as u32))?, cell.clone()))));
        merged.extend(starts);
        Some(Ok(record))
    })
}
