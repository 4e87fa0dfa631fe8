//! From the records of a file to its rows: finds the header, leaves out what is no data, and names what is spoilt.

use wend_core::flow::{columns_named, variable_key};
use wend_core::text::{Quoted, clip};

use super::record::{Kind, Record};
use super::totals::{Omission, Role, Table};
use super::{HiddenRows, Parsed, Rows, RowsParser};

/// How many rows of titles and notes may stand above the header.
pub const MAX_PREAMBLE: usize = 50;
/// What `results.csv` puts after a column of the input that has the name of one of its own.
pub const INPUT_SUFFIX: &str = " (input)";

/// How many of the needed columns a record names, and how many cells it fills.
pub type Fit = (usize, usize);

/// Finds the first of the records that fit best. A record that names no column must be wider than those above it to beat them.
pub fn header_among(records: &[Record], needed: &[String]) -> Option<(usize, Fit)> {
    let fit = |record: &Record| {
        let texts = record.texts();
        (needed.iter().filter(|name| !columns_named(name, needed, &texts).is_empty()).count(), record.filled().count())
    };
    records.iter().map(fit).enumerate().min_by_key(|&(_, fit)| std::cmp::Reverse(fit))
}

/// In the results of an earlier batch, gives each column of that batch's input its own name back.
fn restore_headers(headers: &mut [String]) {
    for at in 0..headers.len() {
        let Some(name) = headers[at].strip_suffix(INPUT_SUFFIX).map(str::to_owned) else { continue };
        let is_results = headers.iter().any(|header| header == "status") && headers.iter().any(|own| own == "error");
        let usurper = headers.iter().position(|header| variable_key(header) == variable_key(&name));
        if let (true, Some(usurper)) = (is_results, usurper) {
            headers[usurper] += " (earlier)";
            headers[at] = name;
        }
    }
}

/// Whether the text is what a spreadsheet shows in place of a value, in any of its languages.
fn is_lost(text: &str) -> bool {
    const WITHOUT_SIGN: [&str; 9] = ["#N/A", "#NV", "#N/D", "#N/B", "#YOK", "#Н/Д", "#I/T", "#SAKNAS!", "#NAME?"];
    let is_error = text
        .strip_prefix('#')
        .and_then(|rest| rest.strip_suffix(['!', '?']))
        .is_some_and(|name| name.len() >= 3 && name.chars().all(|c| c.is_uppercase() || "/0¡¿".contains(c)));
    let is_rounded = text.split_once("E+").is_some_and(|(digits, power)| {
        digits.replace(',', ".").parse::<f64>().is_ok() && power.parse::<u8>().is_ok_and(|power| power > 10)
    });
    is_error || is_rounded || WITHOUT_SIGN.contains(&text) || (text.len() >= 5 && text.bytes().all(|byte| byte == b'#'))
}

/// The rows at the end so far that are data only if more data follows.
struct Tail {
    /// How many rows come before them.
    start: usize,
    roles: Vec<(usize, Role)>,
    /// The first fault in them.
    fault: Parsed<()>,
}

impl Rows {
    /// Finds the header among the first records, and takes those below it.
    pub(super) fn gather(mut self, records: impl Iterator<Item = Parsed<Record>>, parser: &RowsParser) -> Parsed<Self> {
        let mut records = records.filter(|record| !record.as_ref().is_ok_and(Record::is_blank));
        let first = records.by_ref().take(MAX_PREAMBLE).collect::<Parsed<Vec<_>>>()?;
        let (at, _) = header_among(&first, &parser.needed).ok_or("it is empty")?;
        let header = first[at].texts();
        self.headers.clone_from(&header);
        if !parser.keeps_headers {
            restore_headers(&mut self.headers);
        }
        let columns = self.columns(&parser.needed)?;
        // A header may be repeated on each page, or be merged over two rows.
        let is_header = |record: &Record| {
            let is_same = |&column: &usize| record.cells.get(column).is_some_and(|cell| cell.text == header[column]);
            record.texts() == header || (!columns.is_empty() && columns.iter().all(is_same))
        };
        let mut table = Table::new(&header);
        let mut tail = None;
        for record in first.into_iter().skip(at + 1).map(Ok).chain(records) {
            let mut record = record?;
            // A sheet may have notes beside its table. In a CSV such a cell shows that the others have moved.
            if self.sheet.is_some() {
                record.cells.truncate(header.len());
            }
            if !record.is_blank() && !is_header(&record) {
                self.take(&record, table.judge(&record), &columns, parser.hidden, &mut tail)?;
            }
        }
        self.drop_tail(tail)?;
        if let Some(number) = table.leading_total() {
            return Err(format!("{} looks like the total of the rows below it. Delete it", self.row_name(number)));
        }
        match self.omitted.iter().any(|(_, why)| *why == Omission::Hidden) {
            _ if self.count() > 0 => Ok(self),
            true => Err("all its rows are hidden".into()),
            false => Err("it has no rows below its header".into()),
        }
    }

    fn take(
        &mut self,
        record: &Record,
        role: Role,
        needed: &[usize],
        hidden: Option<HiddenRows>,
        tail: &mut Option<Tail>,
    ) -> Parsed<()> {
        let check = |rows: &Self| match hidden {
            None if record.is_hidden => Err(format!(
                "{} is hidden. Pass --hidden run to run the hidden rows too, or --hidden skip to leave them out",
                rows.row_name(record.number)
            )),
            _ => rows.check(record, needed),
        };
        match role {
            Role::Omitted(why) => self.omitted.push((record.number, why)),
            _ if record.is_hidden && hidden == Some(HiddenRows::Skip) => {
                self.omitted.push((record.number, Omission::Hidden));
            }
            Role::Doubtful(why) => return Err(self.doubt(record.number, why)),
            Role::Data => {
                tail.take().map_or(Ok(()), |tail| tail.fault)?;
                check(self)?;
                self.push(record)?;
            }
            Role::OmittedIfLast(_) | Role::DoubtfulIfLast(_) => {
                let tail = tail.get_or_insert_with(|| Tail { start: self.count(), roles: Vec::new(), fault: Ok(()) });
                tail.roles.push((record.number, role));
                tail.fault = tail.fault.clone().and_then(|()| check(self));
                self.push(record)?;
            }
        }
        Ok(())
    }

    fn drop_tail(&mut self, tail: Option<Tail>) -> Parsed<()> {
        let Some(Tail { start, roles, fault }) = tail else { return Ok(()) };
        let last = roles.last().map_or(0, |(number, _)| *number);
        // What a total covers is data.
        if self.omitted.iter().any(|&(number, why)| number > last && why == Omission::Total) {
            return fault;
        }
        self.truncate(start);
        for (number, role) in roles {
            match role {
                Role::OmittedIfLast(why) => self.omitted.push((number, why)),
                Role::DoubtfulIfLast(why) => return Err(self.doubt(number, why)),
                _ => {}
            }
        }
        self.omitted.sort_by_key(|(number, _)| *number);
        Ok(())
    }

    fn doubt(&self, number: usize, what: Omission) -> String {
        let advice = match what {
            Omission::Total => {
                "looks like a total, and may be a row to run. Delete it, or else fill it in and move it up"
            }
            _ => "looks like a footer, and may be a row to run. Delete it, or else move it up among the other rows",
        };
        format!("{} {advice}", self.row_name(number))
    }

    /// Finds what would make the row send something other than the sheet means.
    pub(super) fn check(&self, record: &Record, needed: &[usize]) -> Parsed<()> {
        if let Some((_, extra)) = record.filled().find(|(column, _)| *column >= self.headers.len()) {
            return Err(format!(
                "row {} has {} past the last column. Give that column a header, or put quotes around a value that holds \
                 the separator",
                record.number,
                Quoted(&clip(&extra.text, 40))
            ));
        }
        for &column in needed {
            let place = || self.cell_name(record.number, column);
            match record.cells.get(column) {
                None => {
                    let (row, header) = (self.row_name(record.number), Quoted(&self.headers[column]));
                    return Err(format!("{row} ends before the column {header}. Complete or delete it"));
                }
                Some(cell) if cell.kind == Kind::Unsaved => {
                    return Err(format!(
                        "{} has a formula with no saved result. Have a spreadsheet recalculate the workbook, and save it",
                        place()
                    ));
                }
                Some(cell) if is_lost(&cell.text) => {
                    return Err(format!(
                        "{} has {}, where the spreadsheet has lost the value. Enter it again, as text",
                        place(),
                        clip(&cell.text, 40)
                    ));
                }
                Some(_) => {}
            }
        }
        Ok(())
    }
}
