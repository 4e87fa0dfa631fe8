//! The layout of a sheet in an `.xls` file, from the records of its BIFF stream.

use std::collections::HashMap;
use std::io::{Cursor, Read};

use super::format::Format;
use super::layout::Layout;

const BOF: u16 = 0x0809;
const EOF: u16 = 0x000a;
const BOUND_SHEET: u16 = 0x0085;
const FORMAT: u16 = 0x041e;
const XF: u16 = 0x00e0;
const ROW: u16 = 0x0208;
const NUMBER: u16 = 0x0203;
const RK: u16 = 0x027e;
const MUL_RK: u16 = 0x00bd;
const FORMULA: u16 = 0x0006;
const MERGE_CELLS: u16 = 0x00e5;
const BIFF8: u32 = 0x0600;
/// The flag of a hidden row.
const ZERO_HEIGHT: u32 = 0x20;
/// The token of `""` in a formula.
const EMPTY_TEXT: [u8; 2] = [0x17, 0];

/// The 16-bit number at this offset, or 0 past the end.
fn word(data: &[u8], at: usize) -> u32 {
    data.get(at..at + 2).map_or(0, |bytes| u16::from_le_bytes([bytes[0], bytes[1]]).into())
}

/// The type and the data of each record, from a `BOF` to its own `EOF`. A chart in a sheet has a pair of its own.
fn records(mut stream: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    let mut depth = 0;
    let all = std::iter::from_fn(move || {
        let kind = word(stream, 0) as u16;
        let (data, rest) = stream.get(4..)?.split_at_checked(word(stream, 2) as usize)?;
        depth += i32::from(kind == BOF) - i32::from(kind == EOF);
        stream = rest;
        (depth > 0).then_some((depth, kind, data))
    });
    all.filter(|(depth, ..)| *depth == 1).map(|(_, kind, data)| (kind, data))
}

/// The code in a `FORMAT` record.
fn format_code(data: &[u8], is_biff8: bool) -> String {
    let text = data.get(if is_biff8 { 5.. } else { 3.. }).unwrap_or_default();
    if is_biff8 && data.get(4).is_some_and(|flags| flags & 1 == 1) {
        encoding_rs::UTF_16LE.decode_without_bom_handling(text).0.into()
    } else {
        encoding_rs::mem::decode_latin1(text).into()
    }
}

fn stream(bytes: &[u8]) -> std::io::Result<Vec<u8>> {
    let mut file = cfb::CompoundFile::open(Cursor::new(bytes))?;
    let name = if file.is_stream("Workbook") { "Workbook" } else { "Book" };
    let mut stream = Vec::new();
    file.open_stream(name)?.read_to_end(&mut stream)?;
    Ok(stream)
}

/// `sheet` is the sheet's position in the workbook.
pub fn layout(bytes: &[u8], sheet: usize) -> std::io::Result<Layout> {
    let stream = stream(bytes)?;
    let is_biff8 = word(&stream, 4) == BIFF8;
    let (mut layout, mut custom, mut starts) = (Layout::default(), HashMap::new(), Vec::new());
    for (kind, data) in records(&stream) {
        match kind {
            BOUND_SHEET => starts.push((word(data, 0) | word(data, 2) << 16) as usize),
            FORMAT => drop(custom.insert(word(data, 0), Format::of(&format_code(data, is_biff8)))),
            XF => {
                let id = word(data, 2);
                layout.formats.push(custom.get(&id).cloned().unwrap_or_else(|| Format::built_in(id)));
            }
            _ => {}
        }
    }
    let mut has_real_result = false;
    for (kind, data) in records(starts.get(sheet).and_then(|&start| stream.get(start..)).unwrap_or_default()) {
        let (row, column) = (word(data, 0), word(data, 2));
        match kind {
            ROW if word(data, 12) & ZERO_HEIGHT != 0 => drop(layout.hidden.insert(row)),
            NUMBER | RK => layout.set_style((row, column), word(data, 4) as usize),
            MUL_RK => {
                for (cell, column) in data.get(4..).unwrap_or_default().chunks_exact(6).zip(column..) {
                    layout.set_style((row, column), word(cell, 0) as usize);
                }
            }
            FORMULA => {
                layout.set_style((row, column), word(data, 4) as usize);
                layout.formulas.insert((row, column), true);
                let is_empty = data.get(6) == Some(&3) && word(data, 12) == 0xffff;
                has_real_result |=
                    !is_empty || data.get(22..).unwrap_or_default().windows(2).any(|own| own == EMPTY_TEXT);
            }
            MERGE_CELLS => {
                for range in data.get(2..).unwrap_or_default().chunks_exact(8) {
                    layout.merge(word(range, 0)..=word(range, 2), word(range, 4));
                }
            }
            _ => {}
        }
    }
    // A library that cannot calculate stores an empty text for every result.
    if !has_real_result {
        layout.forget_results();
    }
    Ok(layout)
}
