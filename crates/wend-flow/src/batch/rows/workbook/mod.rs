//! XLSX. Cells are read one by one, since a stray one far out would make a whole range too large to hold.

mod formats;

use std::collections::HashMap;
use std::io::Cursor;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use wend_core::text::{Quoted, clip, quoted_list};

use self::formats::Position;
use super::{MAX_PREAMBLE, Parsed, Record, Rows, RowsParser, header_among, is_blank};

const MAX_UNPACKED: u128 = 2 << 30;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

fn unreadable(error: impl std::fmt::Display) -> String {
    let error = clip(&error.to_string().replace(char::is_control, " "), 200);
    format!("it cannot be read as a workbook ({error}). Save it as .xlsx with no password, or as CSV")
}

/// Formats a number as a spreadsheet shows it, to 15 digits.
fn number(value: f64) -> String {
    format!("{value:.14e}").parse::<f64>().unwrap_or(value).to_string()
}

fn moment(value: &ExcelDateTime) -> String {
    let (year, month, day, ..) = value.to_ymd_hms_milli();
    let is_time = value.is_duration() || value.as_f64() < 1.0;
    let seconds = ((if is_time { value.as_f64() } else { value.as_f64().fract() }) * 86_400.0).round() as i64;
    let time = match seconds % 60 {
        0 => format!("{:02}:{:02}", seconds / 3600, seconds / 60 % 60),
        rest => format!("{:02}:{:02}:{rest:02}", seconds / 3600, seconds / 60 % 60),
    };
    match seconds {
        _ if is_time => time,
        0 | 86_400 => format!("{year:04}-{month:02}-{day:02}"),
        _ => format!("{year:04}-{month:02}-{day:02} {time}"),
    }
}

fn text(value: &DataRef<'_>, mask: Option<&String>) -> String {
    let masked = |digits: String| mask.and_then(|mask| formats::apply(mask, &digits)).unwrap_or(digits);
    match value {
        DataRef::Int(value) => masked(value.to_string()),
        DataRef::Float(value) => masked(number(*value)),
        DataRef::String(text) | DataRef::DurationIso(text) => text.trim().into(),
        DataRef::DateTimeIso(text) => text.trim_end_matches('Z').trim_end_matches("T00:00:00").into(),
        DataRef::SharedString(text) => text.trim().into(),
        DataRef::Bool(value) => value.to_string(),
        DataRef::DateTime(value) => moment(value),
        DataRef::Error(error) => error.to_string(),
        DataRef::Empty => String::new(),
    }
}

/// Gives `take` the rows of a sheet.
fn with_records<T>(
    book: &mut Workbook<'_>,
    sheet: &str,
    masks: &HashMap<Position, String>,
    take: impl FnOnce(&mut dyn Iterator<Item = Parsed<Record>>) -> Parsed<T>,
) -> Parsed<T> {
    let mut reader = book.worksheet_cells_reader(sheet).map_err(unreadable)?;
    let cells = std::iter::from_fn(|| reader.next_cell().transpose());
    let texts = cells
        .map(|cell| cell.map(|cell| (cell.get_position(), text(cell.get_value(), masks.get(&cell.get_position())))));
    let mut filled = texts.filter(|cell| !cell.as_ref().is_ok_and(|(_, text)| text.is_empty())).peekable();
    let mut width = 0;
    take(&mut std::iter::from_fn(|| {
        let row = match filled.peek()? {
            Ok(((row, _), _)) => *row,
            Err(_) => return filled.next()?.err().map(|error| Err(unreadable(error))),
        };
        // An empty cell is not stored, so no row is shorter than those above it.
        let mut cells = vec![String::new(); width];
        while let Some(Ok(((_, column), text))) =
            filled.next_if(|cell| cell.as_ref().is_ok_and(|((own, _), _)| *own == row))
        {
            let column = (column as usize).min(16_384);
            cells.resize(cells.len().max(column + 1), String::new());
            cells[column] = text;
        }
        width = cells.len();
        Some(Ok((row as usize + 1, cells)))
    }))
}

/// The sheet that was asked for, or else the one whose header fits the flow.
fn choose_sheet(book: &mut Workbook<'_>, options: &RowsParser) -> Parsed<String> {
    let sheets = book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let sheets: Vec<_> = sheets.map(|sheet| (sheet.name.clone(), sheet.visible == SheetVisible::Visible)).collect();
    if let Some(wanted) = &options.sheet {
        let names: Vec<_> = sheets.into_iter().map(|(name, _)| name).collect();
        let found = names.iter().find(|name| name.to_lowercase() == wanted.to_lowercase()).cloned();
        return found.ok_or_else(|| format!("it has no sheet {}. It has {}", Quoted(wanted), quoted_list(&names, 20)));
    }
    let mut fits = Vec::new();
    for (name, _) in sheets.into_iter().filter(|(_, is_visible)| *is_visible) {
        let first = with_records(book, &name, &HashMap::new(), |records| {
            records.take(MAX_PREAMBLE).collect::<Parsed<Vec<_>>>()
        })?;
        let first: Vec<_> = first.into_iter().filter(|record| !is_blank(record)).collect();
        fits.extend(header_among(&first, &options.needed).map(|(_, (named, _))| (options.needed.len() - named, name)));
    }
    let is_complete = fits.iter().any(|(missing, _)| *missing == 0);
    match wend_core::matching::least(fits).as_slice() {
        [] => Err("it is empty".into()),
        several @ [_, _, ..] if is_complete => {
            Err(format!("the sheets {} all fit the flow. Choose one with --sheet", quoted_list(several, 20)))
        }
        [best, ..] => Ok(best.clone()),
    }
}

pub fn read(bytes: &[u8], options: &RowsParser) -> Parsed<Rows> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    if archive.decompressed_size() > Some(MAX_UNPACKED) {
        return Err(format!("it unpacks to more than {} GB. Split it", MAX_UNPACKED >> 30));
    }
    let mut book = Workbook::new(Cursor::new(bytes)).map_err(unreadable)?;
    let sheet = choose_sheet(&mut book, options)?;
    let masks = formats::masks(&mut archive, &sheet);
    with_records(&mut book, &sheet, &masks, |records| Rows::gather(records, &options.needed))
        .map(|rows| Rows { wants_bom: true, ..rows })
}
