//! CSV and its kin, with whichever separator makes the header come out right.

use wend_core::table::restore;

use super::gather::{MAX_PREAMBLE, header_among};
use super::record::{RawCell, Record};
use super::{Parsed, Rows, RowsParser};

/// Where they fit equally, as with one column, the last is taken: it is the least likely to stand in a value.
const SEPARATORS: [u8; 4] = *b"|;,\t";

fn records(text: &str, separator: u8) -> impl Iterator<Item = Parsed<Record>> {
    let reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    // The reader passes over empty lines, which a spreadsheet shows as rows.
    let (mut number, mut records) = (0, reader.into_records());
    std::iter::from_fn(move || {
        let (before, rest) = text.split_at(records.reader().position().byte() as usize);
        let gap = &rest[..rest.len() - rest.trim_start_matches(['\r', '\n']).len()];
        let gap = gap.strip_prefix('\n').filter(|_| before.ends_with('\r')).unwrap_or(gap);
        number += 1 + gap.replace("\r\n", "\n").len();
        let record = records.next()?.map_err(|error| error.to_string());
        Some(record.map(|record| Record { number, cells: record.iter().map(plain).collect(), is_hidden: false }))
    })
}

/// Exports write `="007"` to keep a spreadsheet from dropping the zeros.
fn plain(cell: &str) -> RawCell {
    let cell = cell.trim();
    let inner = cell.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"')).filter(|inner| !inner.contains('"'));
    let stored = inner.unwrap_or(cell).replace("\r\n", "\n");
    match restore(&stored) {
        Some(text) => RawCell::showing(text, stored),
        None => stored.into(),
    }
}

pub fn read(text: &str, parser: &RowsParser) -> Parsed<Rows> {
    let start: String = text.trim_start().chars().take(9).collect();
    if ["<?xml", "<html", "<!doctype", "<table"].iter().any(|tag| start.to_lowercase().starts_with(tag)) {
        return Err("it is a web page or XML. Open it in a spreadsheet, and save it as .xlsx or CSV".into());
    }
    let stated =
        text.strip_prefix("sep=").and_then(|rest| rest.split_once(['\r', '\n'])).filter(|(sign, _)| sign.len() == 1);
    let fit = |separator: &u8| {
        let first = records(text, *separator).flatten().filter(|record| !record.is_blank()).take(MAX_PREAMBLE);
        header_among(&first.collect::<Vec<_>>(), &parser.needed).map(|(_, fit)| fit)
    };
    let (separator, text) = match stated {
        Some((sign, rest)) => (sign.as_bytes()[0], rest.trim_start_matches('\n')),
        None => (SEPARATORS.into_iter().max_by_key(fit).unwrap_or(b','), text),
    };
    // A quote that is never closed takes all the rows after it into one cell.
    if text.matches('"').count() % 2 == 1
        && let Some(Record { number, cells, .. }) = records(text, separator).flatten().last()
        && cells.last().is_some_and(|cell| cell.text.contains(['\n', '\r']))
    {
        return Err(format!("row {number} opens a quote that is never closed"));
    }
    Rows::default().gather(records(text, separator), parser)
}
