//! Workbooks: `.xlsx`, `.xls` and `.ods`.

mod format;
mod layout;
mod ods;
mod sheet;
#[cfg(test)]
mod tests;
mod xls;
mod xlsx;

use std::io::Cursor;

use calamine::{Data, Ods, Reader, SheetType, SheetVisible, Sheets, Xls, Xlsx};
use wend_core::text::{Quoted, clip, quoted_list};

use self::layout::{Archive, Layout};
use super::gather::{MAX_PREAMBLE, header_among};
use super::record::Record;
use super::{Parsed, Rows, RowsParser};

const MAX_UNPACKED: u128 = 2 << 30;

type Workbook<'a> = Sheets<Cursor<&'a [u8]>>;

fn unreadable(error: impl std::fmt::Display) -> String {
    let error = clip(&error.to_string().replace(char::is_control, " "), 200);
    format!("it cannot be read as a workbook ({error}). Save it as .xlsx with no password, or as CSV")
}

/// Gives `take` the rows of a sheet.
fn with_records<T>(
    book: &mut Workbook<'_>,
    name: &str,
    layout: &Layout,
    take: impl FnOnce(&mut dyn Iterator<Item = Parsed<Record>>) -> Parsed<T>,
) -> Parsed<T> {
    // The cells are read one by one where that can be done, since a stray one far out makes a range too large to hold.
    if let Sheets::Xlsx(book) = book {
        let mut reader = book.worksheet_cells_reader(name).map_err(unreadable)?;
        let cells = std::iter::from_fn(|| reader.next_cell().map_err(unreadable).transpose());
        let mut values = cells.map(|cell| cell.map(|cell| (cell.get_position(), Data::from(cell.get_value().clone()))));
        return take(&mut sheet::records(&mut values, layout));
    }
    let range = book.worksheet_range(name).map_err(unreadable)?;
    let (top, left) = range.start().unwrap_or_default();
    let mut values =
        range.used_cells().map(|(row, column, value)| Ok(((top + row as u32, left + column as u32), value.clone())));
    take(&mut sheet::records(&mut values, layout))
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
        let first = with_records(book, &name, &Layout::default(), |records| {
            records
                .filter(|record| !record.as_ref().is_ok_and(Record::is_blank))
                .take(MAX_PREAMBLE)
                .collect::<Parsed<Vec<_>>>()
        })?;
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
    let file = Cursor::new(bytes);
    let mut archive = bytes.starts_with(b"PK").then(|| Archive::new(file.clone())).transpose().map_err(unreadable)?;
    let mut book = match &mut archive {
        Some(archive) if archive.decompressed_size() > Some(MAX_UNPACKED) => {
            return Err(format!("it unpacks to more than {} GB. Split it", MAX_UNPACKED >> 30));
        }
        Some(archive) if archive.index_for_name(ods::CONTENT).is_some() => {
            if !ods::is_whole(archive) {
                return Err(unreadable("its content is cut short"));
            }
            Sheets::Ods(Ods::new(file).map_err(unreadable)?)
        }
        Some(_) => Sheets::Xlsx(Xlsx::new(file).map_err(unreadable)?),
        None => Sheets::Xls(Xls::new(file).map_err(unreadable)?),
    };
    let name = choose_sheet(&mut book, options)?;
    let layout = match (&book, archive) {
        (Sheets::Ods(_), Some(mut archive)) => ods::layout(&mut archive, &name),
        (_, Some(mut archive)) => xlsx::layout(&mut archive, &name),
        (_, None) => {
            let position = book.sheets_metadata().iter().position(|sheet| sheet.name == name);
            xls::layout(bytes, position.unwrap_or_default()).map_err(unreadable)?
        }
    };
    let rows = Rows { sheet: Some(name.clone()), wants_bom: true, ..Rows::default() };
    with_records(&mut book, &name, &layout, |records| rows.gather(records, options))
}
