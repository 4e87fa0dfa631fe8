//! Tells the rows of a table from its totals and footers.

use serde::{Deserialize, Serialize};
use wend_core::cell::{Cell, Mark, TotalLabel, is_footer, is_surcharge, is_unit, number_readings};

use super::record::{Kind, RawCell, Record};

/// A lone text of this many words is a sentence.
const SENTENCE: usize = 4;

/// Why a row of the file does not run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Omission {
    Total,
    Footer,
    Units,
    Hidden,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Data,
    Omitted(Omission),
    /// It is left out if no data follows it.
    OmittedIfLast(Omission),
    /// Nothing shows whether it is data.
    Doubtful(Omission),
    /// It is data if data follows it.
    DoubtfulIfLast(Omission),
}

/// The sums of each column over some rows, under each decimal mark.
#[derive(Default)]
struct Sums {
    rows: usize,
    columns: Vec<[f64; 2]>,
}

/// The cell's number with a decimal point and with a decimal comma, and how far its rounding may have moved it.
fn amounts(cell: &RawCell) -> Option<([f64; 2], f64)> {
    if !cell.text.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let mut readings = number_readings(&cell.text);
    readings.retain(|(mark, _)| cell.kind == Kind::Text || *mark == Mark::Point);
    let ((_, first), (_, last)) = (readings.first()?, readings.last()?);
    let decimals = first.decimals().min(last.decimals());
    let rounding = if decimals == 0 { 0.0 } else { 0.5 / 10_f64.powi(decimals as i32) };
    Some(([first.to_float(), last.to_float()], rounding))
}

impl Sums {
    fn add(&mut self, numbers: &[(usize, [f64; 2])]) {
        self.rows += 1;
        for &(column, [point, comma]) in numbers {
            self.columns.resize(self.columns.len().max(column + 1), [0.0; 2]);
            self.columns[column] = [self.columns[column][0] + point, self.columns[column][1] + comma];
        }
    }

    fn is(&self, column: usize, cell: &RawCell) -> bool {
        let (Some(sums), Some((own, rounding))) = (self.columns.get(column), amounts(cell)) else { return false };
        let slack = |sum: f64| rounding * self.rows as f64 + sum.abs() * 1e-9;
        sums.iter().zip(own).any(|(&sum, own)| own != 0.0 && (sum - own).abs() <= slack(sum))
    }
}

/// What the rows of data so far have shown.
#[derive(Default)]
pub struct Table {
    headers: Vec<String>,
    all: Sums,
    since_total: Sums,
    previous: Record,
    /// The first row, if it is worded as a total.
    leading: Record,
    /// For each column, whether every row fills it.
    is_full: Vec<bool>,
    /// The fewest cells that a row fills.
    least_filled: usize,
    /// An empty row stands between two rows of data.
    has_gaps: bool,
    /// A total or a footer has come since the last row of data.
    has_ended: bool,
}

impl Table {
    pub fn new(headers: &[String]) -> Self {
        let is_full = vec![true; headers.len()];
        Self { headers: headers.into(), is_full, least_filled: headers.len(), ..Self::default() }
    }

    /// Judges the next row, and takes it into account.
    pub fn judge(&mut self, record: &Record) -> Role {
        let has_units = record.filled().all(|(column, cell)| column > 0 && is_unit(&cell.text));
        if self.all.rows == 0 && has_units {
            return Role::Omitted(Omission::Units);
        }
        let role = self.as_total(record).or_else(|| self.as_footer(record)).unwrap_or(Role::Data);
        if self.all.rows == 0 && role == Role::DoubtfulIfLast(Omission::Total) {
            self.leading = record.clone();
        }
        if let Role::Omitted(omission) = role {
            self.has_ended = true;
            if omission == Omission::Total {
                self.since_total = Sums::default();
            }
            return role;
        }
        let numbers: Vec<_> = record.filled().filter_map(|(column, cell)| Some((column, amounts(cell)?.0))).collect();
        self.all.add(&numbers);
        self.since_total.add(&numbers);
        if role == Role::Data {
            for (column, is_full) in self.is_full.iter_mut().enumerate() {
                *is_full &= record.cells.get(column).is_some_and(|cell| !cell.is_empty());
            }
            self.least_filled = self.least_filled.min(record.filled().count());
            self.has_gaps |= self.stands_apart(record);
            self.has_ended = false;
            self.previous = record.clone();
        }
        role
    }

    /// The number of the first row, if that has turned out to be the total of those below it.
    pub fn leading_total(&self) -> Option<usize> {
        let halves =
            Sums { columns: self.all.columns.iter().map(|sums| sums.map(|sum| sum / 2.0)).collect(), ..self.all };
        self.leading.filled().any(|(column, cell)| halves.is(column, cell)).then_some(self.leading.number)
    }

    fn stands_apart(&self, record: &Record) -> bool {
        self.previous.number > 0 && record.number > self.previous.number + 1
    }

    /// The first column that every row of data fills, and this one does not.
    fn first_gap(&self, record: &Record) -> Option<usize> {
        let is_empty = |column: usize| record.cells.get(column).is_none_or(RawCell::is_empty);
        (0..self.is_full.len()).find(|&column| self.is_full[column] && is_empty(column))
    }

    /// Whether the cell is the sum of at least this many rows above it, or a formula below plain values.
    fn is_sum(&self, column: usize, cell: &RawCell, least_rows: usize) -> bool {
        let is_below_value =
            self.previous.cells.get(column).is_some_and(|above| !above.is_formula && above.is_number());
        (cell.is_formula && cell.kind != Kind::Text && is_below_value)
            || [&self.all, &self.since_total].iter().any(|sums| sums.rows >= least_rows && sums.is(column, cell))
    }

    fn as_total(&self, record: &Record) -> Option<Role> {
        let is_worded =
            |cell: &RawCell| cell.text.contains(char::is_alphabetic) && !cell.is_number() && !is_unit(&cell.text);
        let mut worded = record.filled().filter(|&(_, cell)| is_worded(cell));
        let Some((at, label)) = worded.next() else { return self.as_unlabelled_total(record) };
        let is_alone = worded.next().is_none();
        let has_gap = self.first_gap(record).is_some();
        if !is_alone && !has_gap {
            return None;
        }
        let mut numbers = record.filled().filter(|(column, cell)| *column > at && cell.is_number()).peekable();
        let has_number = numbers.peek().is_some();
        let is_after_total = self.since_total.rows == 0 && self.all.rows > 0;
        if is_after_total && is_alone && is_surcharge(&label.text) {
            return Some(Role::Omitted(Omission::Total));
        }
        let context =
            self.headers.iter().map(String::as_str).chain(self.previous.filled().map(|(_, cell)| &*cell.text));
        let wording = TotalLabel::of(&label.text, context)?;
        let is_sum = |rows| numbers.clone().any(|(column, cell)| self.is_sum(column, cell, rows));
        let leads = is_alone && record.filled().next().is_some_and(|(first, _)| first == at);
        let is_known = self.previous.cells.get(at).is_some_and(|above| above.text == label.text);
        let role = match wording {
            _ if is_known => return None,
            TotalLabel::Certain if leads || is_sum(1) => Role::Omitted,
            TotalLabel::Likely if is_sum(if leads { 1 } else { 2 }) || (leads && is_after_total) => Role::Omitted,
            TotalLabel::Likely if leads && has_number && has_gap => Role::Doubtful,
            TotalLabel::Likely if leads && has_number => Role::DoubtfulIfLast,
            TotalLabel::Partial if is_alone && is_sum(2) && has_gap => Role::Omitted,
            TotalLabel::Partial if is_alone && is_sum(2) => Role::DoubtfulIfLast,
            _ => return None,
        };
        Some(role(Omission::Total))
    }

    /// A row of nothing but sums, which is empty where the others have their names.
    fn as_unlabelled_total(&self, record: &Record) -> Option<Role> {
        let (first, _) = record.filled().next()?;
        self.first_gap(record).filter(|&gap| gap < first)?;
        let are_sums = |rows| record.filled().all(|(column, cell)| self.is_sum(column, cell, rows));
        // Two small numbers add up to the next by chance.
        let role = if are_sums(3) { Role::Omitted } else { Role::OmittedIfLast };
        are_sums(2).then(|| role(Omission::Total))
    }

    /// Whether two cells that are worded as a footer may be a record, as "Stand mixer" and its quantity are.
    fn may_be_record(&self, record: &Record) -> bool {
        let cells: Vec<_> = record.filled().collect();
        let [(_, label), (column, value)] = cells[..] else { return false };
        let is_amount = value.is_number() && self.previous.cells.get(column).is_some_and(RawCell::is_number);
        let is_moment = value.text.contains(':') || Cell::from(value.text.as_str()).is_date();
        is_amount || !(is_moment || is_footer(&label.text))
    }

    /// A note fills fewer cells than any row of data, and at most two, as "Exported on" and a date do.
    fn as_footer(&self, record: &Record) -> Option<Role> {
        let filled = record.filled().count();
        let is_apart = self.has_ended || (self.stands_apart(record) && !self.has_gaps);
        let is_sparse = filled < self.least_filled;
        if self.all.rows == 0 || filled > 2 || !(is_sparse || is_apart) {
            return None;
        }
        let text = record.filled().map(|(_, cell)| &*cell.text).collect::<Vec<_>>().join(" ");
        let words = text.split_whitespace().count();
        let is_cut_short = record.cells.len() < self.previous.cells.len();
        let role = match (is_sparse && filled == 1 && words > 1, is_apart) {
            _ if is_footer(&text) && self.may_be_record(record) => Role::DoubtfulIfLast,
            _ if is_footer(&text) && is_sparse => Role::Omitted,
            _ if is_footer(&text) => Role::OmittedIfLast,
            (true, true) if self.has_ended || is_cut_short || words >= SENTENCE => Role::OmittedIfLast,
            (true, true) => Role::DoubtfulIfLast,
            _ => return None,
        };
        Some(role(Omission::Footer))
    }
}
