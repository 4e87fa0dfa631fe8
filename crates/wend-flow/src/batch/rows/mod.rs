//! A batch's rows, from a file as people and spreadsheets save it. Every fault is found before a row runs.

mod json;
#[cfg(test)]
mod tests;
mod text;
#[cfg(feature = "workbooks")]
mod workbook;

use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use serde::{Deserialize, Serialize};
use wend_core::flow::{columns_named, without_signs};
use wend_core::text::{Quoted, clip, count, nearest, quoted_list};
use wend_os::isolate::{self, Parser};
use wend_session::with_feature;

const MAX_BYTES: u64 = 256 << 20;
const MAX_ROWS: usize = 1_000_000;
const MAX_CELLS: usize = 50_000_000;
/// How many rows of titles and notes may stand above the header.
const MAX_PREAMBLE: usize = 50;
const CELL_ERRORS: [&str; 7] = ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"];

type Parsed<T> = Result<T, String>;

/// A row's number as a spreadsheet shows it, and its cells.
type Record = (usize, Vec<String>);

/// The cells are kept end to end, so a row costs little more than its text.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Rows {
    pub headers: Vec<String>,
    text: String,
    ends: Vec<u32>,
    numbers: Vec<usize>,
    /// The file came from a spreadsheet that needs a byte order mark to read UTF-8.
    pub wants_bom: bool,
}

/// How to read a file of rows. It is sent to the process that parses the file.
#[derive(Serialize, Deserialize)]
pub struct RowsParser {
    /// The columns that must be there.
    pub(super) needed: Vec<String>,
    pub(super) sheet: Option<String>,
    pub(super) encoding: Option<String>,
}

impl RowsParser {
    pub(super) fn needing(columns: &[String]) -> Self {
        Self { needed: columns.into(), sheet: None, encoding: None }
    }
}

impl Parser for RowsParser {
    const NAME: &'static str = "rows";
    type Answer = Rows;

    fn parse(self, bytes: &[u8]) -> Parsed<Rows> {
        if bytes.len() as u64 > MAX_BYTES {
            return Err(format!("it is larger than {} MB. Split it", MAX_BYTES >> 20));
        }
        if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xD0\xCF\x11\xE0") {
            return with_feature!("workbooks", workbook::read(bytes, &self));
        }
        if self.sheet.is_some() {
            return Err("only a workbook has sheets. Leave out --sheet".into());
        }
        let named = self.encoding.and_then(|name| Encoding::for_label(name.as_bytes()));
        let (text, encoding, is_damaged) = named.unwrap_or(UTF_8).decode(bytes);
        if is_damaged || text.contains('\0') {
            let line = text.lines().position(|line| line.contains(['\u{fffd}', '\0'])).unwrap_or_default() + 1;
            return Err(format!(
                "line {line} is not {} text. Save it as CSV UTF-8, or name its encoding, as in --encoding windows-1252",
                encoding.name()
            ));
        }
        let is_json = text.trim_start().strip_prefix('[').unwrap_or(&text).trim_start().starts_with('{');
        let rows = if is_json { json::read(&text, &self.needed) } else { text::read(&text, &self.needed) };
        Ok(Rows { wants_bom: encoding != UTF_8 || Encoding::for_bom(bytes).is_some(), ..rows? })
    }
}

impl Rows {
    pub fn read(path: &Path, parser: RowsParser) -> Parsed<Self> {
        let mut bytes = Vec::new();
        let read = std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
        read.map_err(|error| format!("could not read {}: {error}", path.display()))?;
        isolate::parse_blocking(parser, bytes).map_err(|why| format!("{}: {why}", path.display()))
    }

    /// Finds the header among the first records, and takes those below it.
    fn gather(records: impl Iterator<Item = Parsed<Record>>, needed: &[String]) -> Parsed<Self> {
        let mut records = records.filter(|record| !record.as_ref().is_ok_and(is_blank));
        let first = records.by_ref().take(MAX_PREAMBLE).collect::<Parsed<Vec<_>>>()?;
        let (at, _) = header_among(&first, needed).ok_or("it is empty")?;
        let mut rows = Self { headers: first[at].1.clone(), ..Self::default() };
        let columns = rows.columns(needed)?;
        for record in first.into_iter().skip(at + 1).map(Ok).chain(records) {
            let (number, cells) = record?;
            if cells != rows.headers {
                rows.push(number, &cells, &columns).map_err(|why| format!("row {number} {why}"))?;
            }
        }
        if rows.numbers.is_empty() { Err("it has no rows below its header".into()) } else { Ok(rows) }
    }

    fn push(&mut self, number: usize, cells: &[String], needed: &[usize]) -> Parsed<()> {
        let width = self.headers.len();
        if let Some(extra) = cells.iter().skip(width).find(|cell| !cell.is_empty()) {
            return Err(format!(
                "has {} past the last column. Give that column a header, or put quotes around a value that holds the \
                 separator",
                Quoted(&clip(extra, 40))
            ));
        }
        if is_total(cells) {
            return Err("looks like a total, which would be run like any other row. Delete it".into());
        }
        for &column in needed {
            let header = Quoted(&self.headers[column]);
            let cell =
                cells.get(column).ok_or_else(|| format!("ends before the column {header}. Complete or delete it"))?;
            let is_rounded = cell.split_once("E+").is_some_and(|(digits, power)| {
                digits.replace(',', ".").parse::<f64>().is_ok() && power.parse::<u8>().is_ok_and(|power| power > 10)
            });
            if is_rounded || CELL_ERRORS.contains(&cell.as_str()) {
                return Err(format!(
                    "has {cell} under {header}, where the spreadsheet has lost the value. Enter it again, as text"
                ));
            }
        }
        if self.numbers.len() == MAX_ROWS || self.ends.len() > MAX_CELLS || self.text.len() as u64 > MAX_BYTES {
            return Err(format!(
                "is past the limit of {MAX_ROWS} rows, {MAX_CELLS} cells or {} MB. Split the file",
                MAX_BYTES >> 20
            ));
        }
        for column in 0..width {
            self.text.push_str(cells.get(column).map_or("", String::as_str));
            self.ends.push(self.text.len() as u32);
        }
        self.numbers.push(number);
        Ok(())
    }

    /// Where each of `names` stands. The error names all that are missing.
    pub fn columns(&self, names: &[String]) -> Parsed<Vec<usize>> {
        let (mut columns, mut missing) = (Vec::new(), Vec::new());
        for name in names {
            match columns_named(name, names, &self.headers).as_slice() {
                [] => missing.push(match nearest(name, self.headers.iter().map(String::as_str)) {
                    Some(near) => format!("{} (is it {}?)", Quoted(name), Quoted(near)),
                    None => Quoted(name).to_string(),
                }),
                [only] => columns.push(*only),
                several => {
                    let columns = count(several.len(), "column");
                    return Err(format!("it has {columns} for {{{{{name}}}}}. Rename all but one"));
                }
            }
        }
        if missing.is_empty() {
            return Ok(columns);
        }
        Err(format!(
            "it has no column {}, which the flow needs. Its columns are {}. Add or rename one, or give every row \
             the same value with --set",
            missing.join(", "),
            quoted_list(&self.headers, 30)
        ))
    }

    pub fn count(&self) -> usize {
        self.numbers.len()
    }

    /// The row's number, as a spreadsheet shows it.
    pub fn number(&self, row: usize) -> usize {
        self.numbers[row]
    }

    pub fn cell(&self, row: usize, column: usize) -> &str {
        let at = row * self.headers.len() + column;
        let start = at.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start as usize..self.ends[at] as usize]
    }
}

/// Whether the row is empty, or a rule of dashes.
fn is_blank((_, cells): &Record) -> bool {
    cells.iter().all(|cell| cell.chars().all(|c| "-–—=_ ".contains(c)))
}

/// Whether the row has a word such as "Total", some empty cells, and otherwise only numbers.
fn is_total(cells: &[String]) -> bool {
    let mut worded = cells.iter().filter(|cell| cell.contains(char::is_alphabetic)).map(|cell| without_signs(cell));
    let is_word = |key: String| ["total", "totals", "subtotal", "grandtotal", "sum"].contains(&key.as_str());
    cells.iter().any(String::is_empty) && worded.next().is_some_and(is_word) && worded.next().is_none()
}

/// How many of the needed columns a record names, and how many cells it fills.
type Fit = (usize, usize);

/// Finds the first of the records that fit best. A record that names no column must be wider than those above it to beat them.
fn header_among(records: &[Record], needed: &[String]) -> Option<(usize, Fit)> {
    let fit = |(_, cells): &Record| {
        let named = needed.iter().filter(|name| !columns_named(name, needed, cells).is_empty()).count();
        (named, cells.iter().filter(|cell| !cell.is_empty()).count())
    };
    records.iter().map(fit).enumerate().min_by_key(|&(_, fit)| std::cmp::Reverse(fit))
}
