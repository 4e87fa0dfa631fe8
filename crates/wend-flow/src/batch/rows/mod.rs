//! A batch's rows, from a file as people and spreadsheets save it. Every fault is found before a row runs.

mod gather;
mod json;
mod options;
mod record;
#[cfg(test)]
mod tests;
mod text;
mod totals;
#[cfg(feature = "workbooks")]
mod workbook;

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use std::sync::OnceLock;

use encoding_rs::{Encoding, UTF_8};
use serde::{Deserialize, Serialize};
use wend_core::cell::{Cell, Column, Locale};
use wend_core::flow::columns_named;
use wend_core::text::{Quoted, count, nearest, quoted_list};
use wend_os::isolate::{self, Parser};
use wend_session::with_feature;

pub use self::gather::INPUT_SUFFIX;
pub use self::options::{HiddenRows, ReadOptions};
use self::record::{Kind, Record};
use self::totals::Omission;

const MAX_BYTES: u64 = 256 << 20;
const MAX_ROWS: usize = 1_000_000;
const MAX_CELLS: usize = 50_000_000;
/// How many rows a notice names.
const MAX_NAMED: usize = 10;

type Parsed<T> = Result<T, String>;

/// The cells are kept end to end, so a row costs little more than its text.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Rows {
    pub headers: Vec<String>,
    text: String,
    ends: Vec<u32>,
    /// The indices of the cells that the file stores as numbers, in order.
    numeric: Vec<u32>,
    /// What the file stores for each cell that shows something else.
    stored: BTreeMap<u32, String>,
    numbers: Vec<usize>,
    /// The numbers of the rows that do not run.
    omitted: Vec<(usize, Omission)>,
    /// The sheet's name, if the file is a workbook.
    pub sheet: Option<String>,
    /// The file came from a spreadsheet that needs a byte order mark to read UTF-8.
    pub wants_bom: bool,
    #[serde(skip)]
    locale: Locale,
    #[serde(skip)]
    conventions: OnceLock<Vec<OnceLock<Column>>>,
}

/// How to read a file of rows. It is sent to the process that parses the file.
#[derive(Default, Serialize, Deserialize)]
pub struct RowsParser {
    /// The columns that must be there.
    needed: Vec<String>,
    sheet: Option<String>,
    encoding: Option<String>,
    locale: Option<Locale>,
    hidden: Option<HiddenRows>,
    /// In a batch's results, `status` is to be wend's column and not the input's.
    keeps_headers: bool,
}

impl RowsParser {
    pub(super) fn new(needed: &[String], options: &ReadOptions) -> Self {
        let ReadOptions { sheet, encoding, locale, hidden } = options.clone();
        let encoding = encoding.map(|encoding| encoding.name().into());
        Self { needed: needed.into(), sheet, encoding, locale, hidden, keeps_headers: false }
    }

    /// For reading wend's own columns from a batch's results.
    pub(super) fn of_results(needed: &[String]) -> Self {
        Self { needed: needed.into(), keeps_headers: true, ..Self::default() }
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
        let named = self.encoding.as_ref().and_then(|name| Encoding::for_label(name.as_bytes()));
        let (text, encoding, is_damaged) = named.unwrap_or(UTF_8).decode(bytes);
        if is_damaged {
            let line = text.lines().position(|line| line.contains('\u{fffd}')).unwrap_or_default() + 1;
            return Err(format!(
                "line {line} is not {} text. Save it as CSV UTF-8, or name its encoding, as in --encoding windows-1252",
                encoding.name()
            ));
        }
        let is_json = text.trim_start().strip_prefix('[').unwrap_or(&text).trim_start().starts_with('{');
        let rows = if is_json { json::read(&text, &self.needed) } else { text::read(&text, &self) };
        Ok(Rows { wants_bom: text.as_bytes() != bytes, ..rows? })
    }
}

/// The letters by which a spreadsheet calls a column.
pub fn column_letters(column: usize) -> String {
    let last = char::from(b'A' + (column % 26) as u8);
    if column < 26 { last.into() } else { format!("{}{last}", column_letters(column / 26 - 1)) }
}

impl Rows {
    pub fn read(path: &Path, parser: RowsParser) -> Parsed<Self> {
        let mut bytes = Vec::new();
        let read = std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
        read.map_err(|error| format!("could not read {}: {error}", path.display()))?;
        let locale = parser.locale.unwrap_or_default();
        let rows = isolate::parse_blocking(parser, bytes).map_err(|why| format!("{}: {why}", path.display()))?;
        Ok(Self { locale, ..rows })
    }

    fn push(&mut self, record: &Record) -> Parsed<()> {
        if self.numbers.len() == MAX_ROWS || self.ends.len() > MAX_CELLS || self.text.len() as u64 > MAX_BYTES {
            return Err(format!(
                "row {} is past the limit of {MAX_ROWS} rows, {MAX_CELLS} cells or {} MB. Split the file",
                record.number,
                MAX_BYTES >> 20
            ));
        }
        for column in 0..self.headers.len() {
            if let Some(cell) = record.cells.get(column) {
                let at = self.ends.len() as u32;
                self.text.push_str(&cell.text);
                self.numeric.extend((cell.kind == Kind::Number).then_some(at));
                self.stored.extend(cell.stored.clone().map(|stored| (at, stored)));
            }
            self.ends.push(self.text.len() as u32);
        }
        self.numbers.push(record.number);
        Ok(())
    }

    fn truncate(&mut self, rows: usize) {
        let cells = self.index(rows, 0);
        self.numbers.truncate(rows);
        self.ends.truncate(cells as usize);
        self.text.truncate(self.ends.last().map_or(0, |&end| end as usize));
        self.numeric.retain(|&at| at < cells);
        self.stored.retain(|&at, _| at < cells);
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

    fn index(&self, row: usize, column: usize) -> u32 {
        (row * self.headers.len() + column) as u32
    }

    /// What the cell shows.
    pub fn cell(&self, row: usize, column: usize) -> &str {
        let at = self.index(row, column) as usize;
        let start = at.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start as usize..self.ends[at] as usize]
    }

    /// What the file stores for the cell. A row's key is made of this, so it does not change with a number's format.
    pub fn stored(&self, row: usize, column: usize) -> &str {
        self.stored.get(&self.index(row, column)).map_or_else(|| self.cell(row, column), String::as_str)
    }

    pub fn is_number(&self, row: usize, column: usize) -> bool {
        self.numeric.binary_search(&self.index(row, column)).is_ok()
    }

    /// The cell, with what its column says about it.
    pub fn value(&self, row: usize, column: usize) -> Cell {
        let text = self.cell(row, column);
        if self.is_number(row, column) { Cell::number(text) } else { text.into() }.in_column(self.conventions(column))
    }

    pub fn conventions(&self, column: usize) -> &Column {
        let all = self.conventions.get_or_init(|| vec![OnceLock::new(); self.headers.len()]);
        all[column].get_or_init(|| {
            let texts = (0..self.count()).filter(|&row| !self.is_number(row, column));
            let texts = texts.map(|row| (row, self.cell(row, column)));
            Column::of(texts, self.locale, |row| self.cell_name(self.number(row), column))
        })
    }

    /// How a message names the row that has this number.
    fn row_name(&self, number: usize) -> String {
        let sheet = self.sheet.as_ref().map(|sheet| format!("sheet {}, ", Quoted(sheet)));
        format!("{}row {number}", sheet.unwrap_or_default())
    }

    /// How a message names a cell of the row that has this number.
    pub fn cell_name(&self, number: usize, column: usize) -> String {
        format!("{}, column {} ({})", self.row_name(number), column_letters(column), Quoted(&self.headers[column]))
    }

    /// Says which rows of the file do not run, a sentence for each reason.
    pub fn omissions(&self) -> impl Iterator<Item = String> {
        let reasons = [
            (Omission::Total, "totals"),
            (Omission::Footer, "footers"),
            (Omission::Units, "units"),
            (Omission::Hidden, "hidden"),
        ];
        reasons.into_iter().filter_map(|(reason, word)| {
            let numbers: Vec<_> = self.omitted.iter().filter(|(_, why)| *why == reason).map(|(own, _)| own).collect();
            let named = numbers.iter().take(MAX_NAMED).map(ToString::to_string).collect::<Vec<_>>().join(", ");
            match numbers.len() {
                0 => None,
                1 => Some(format!("left out row {named} ({word})")),
                2..=MAX_NAMED => Some(format!("left out rows {named} ({word})")),
                all => Some(format!("left out rows {named} and {} more ({word})", all - MAX_NAMED)),
            }
        })
    }
}
