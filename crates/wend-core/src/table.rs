//! Tables read from pages.

mod cell;
mod collector;
mod view;

use std::collections::HashSet;

pub use cell::{CellAddress, cells_at, has_column, position_of, rows_with};
pub use collector::{Change, Collector, Incomplete, MAX_SCANNED_ROWS, PageMark, Reach};
pub use view::{DrawnRow, Since, TableView};

/// Rows of text under unique headers. Every row is as long as `headers`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Table {
    pub headers: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    /// Drops columns with neither header nor text (tick boxes, icons), names the other nameless ones and
    /// numbers repeated headers.
    pub fn new(headers: &[String], rows: &[Vec<String>]) -> Self {
        let cell = |row: &[String], column: usize| row.get(column).cloned().unwrap_or_default();
        let is_blank = |row: &[String], column: usize| row.get(column).is_none_or(String::is_empty);
        let width = rows.iter().map(Vec::len).fold(headers.len(), usize::max);
        let columns: Vec<_> =
            (0..width).filter(|&at| !is_blank(headers, at) || rows.iter().any(|row| !is_blank(row, at))).collect();
        let mut taken = HashSet::new();
        let mut header = |(position, &column): (usize, &usize)| {
            let name =
                if is_blank(headers, column) { format!("column {}", position + 1) } else { cell(headers, column) };
            let numbered = (2..).map(|number| format!("{name} {number}"));
            std::iter::once(name.clone()).chain(numbered).find(|name| taken.insert(name.clone())).unwrap_or_default()
        };
        Self {
            headers: columns.iter().enumerate().map(&mut header).collect(),
            rows: rows.iter().map(|row| columns.iter().map(|&column| cell(row, column)).collect()).collect(),
        }
    }

    /// Like [`Self::new`]. Each column that has any `links` is followed by one of their addresses, such as "Name link".
    pub fn with_links(headers: &[String], rows: &[Vec<String>], links: &[Vec<String>]) -> Self {
        let width = rows.iter().map(Vec::len).fold(headers.len(), usize::max);
        let has_links = |at: usize| links.iter().any(|row| row.get(at).is_some_and(|link| !link.is_empty()));
        let linked: Vec<_> = (0..width).map(has_links).collect();
        let widen = |texts: &[String], addresses: &[String]| {
            let cell = |row: &[String], at: usize| row.get(at).cloned().unwrap_or_default();
            let pairs = (0..width).map(|at| [Some(cell(texts, at)), linked[at].then(|| cell(addresses, at))]);
            pairs.flatten().flatten().collect::<Vec<_>>()
        };
        let name = |at| format!("{} link", headers.get(at).map_or("", String::as_str)).trim_start().to_owned();
        let rows: Vec<_> = rows.iter().zip(links).map(|(row, links)| widen(row, links)).collect();
        Self::new(&widen(headers, &(0..width).map(name).collect::<Vec<_>>()), &rows)
    }
}

fn without_formula(cell: &str) -> String {
    let text = cell.trim_start();
    let is_number = text.chars().skip(1).all(|c| c.is_ascii_digit() || ".,% $€£¥".contains(c));
    let runs = text.starts_with(['=', '@']) || (text.starts_with(['+', '-']) && !is_number);
    if runs { format!("'{cell}") } else { cell.to_owned() }
}

/// The cell with an apostrophe wherever a spreadsheet would begin a formula. In much of the world it starts a new cell
/// after a semicolon or a tab, too. Numbers, and prose such as "a; - b", stay as they are. Control characters
/// become escapes.
pub fn defuse(cell: &str) -> String {
    let cell = crate::text::inert(cell);
    let piece = |(number, piece): (usize, &str)| {
        let text = piece.trim_end_matches([';', '\t']);
        let (quotes, bare) = text.split_at(text.len() - text.trim_start_matches('"').len());
        let is_prose = number > 0 && text.starts_with(' ') && !text.trim_start().starts_with('=');
        if is_prose { piece.into() } else { format!("{quotes}{}{}", without_formula(bare), &piece[text.len()..]) }
    };
    without_formula(&cell.split_inclusive([';', '\t']).enumerate().map(piece).collect::<String>())
}

/// The cell that [`defuse`] has made this one of, if it has changed any.
pub fn restore(cell: &str) -> Option<String> {
    if !cell.contains(['\'', '\\']) {
        return None;
    }
    let unescaped = crate::regex!(r"\\u([0-9a-f]{4})").replace_all(cell, |found: &regex::Captures<'_>| {
        let escaped = u32::from_str_radix(&found[1], 16).ok().and_then(char::from_u32);
        escaped.filter(|&c| crate::text::is_control_or_bidi(c)).map_or_else(|| found[0].to_owned(), String::from)
    });
    let bare = crate::regex!(r#"(^|[;\t])("*)'(\s*[=@+-])"#).replace_all(&unescaped, "$1$2$3");
    Some(bare.into_owned()).filter(|bare| bare != cell && defuse(bare) == cell)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_column_gets_its_own_header() {
        let texts = |texts: &[&str]| texts.iter().map(ToString::to_string).collect::<Vec<_>>();
        let table = Table::new(&texts(&["", "Name", "Name"]), &[texts(&["", "a", "b", "c"]), texts(&["", "d"])]);
        assert_eq!(table.headers, ["Name", "Name 2", "column 3"]);
        assert_eq!(table.rows, [["a", "b", "c"], ["d", "", ""]]);
    }

    proptest::proptest! {
        #[test]
        fn a_defused_cell_is_restored(cell in "[-=@+;\t\" a1\u{1b}\u{202a}]{0,8}") {
            let written = defuse(&cell);
            proptest::prop_assert_eq!(restore(&written).unwrap_or(written), cell);
        }
    }

    #[test]
    fn formulas_are_defused_and_numbers_are_not() {
        assert_eq!(
            ["=1+1", "@SUM(A1)", "-2+3", "-12.50", "-"].map(defuse),
            ["'=1+1", "'@SUM(A1)", "'-2+3", "-12.50", "-"]
        );
        assert_eq!(["x;=2", "x\t@A1", "x; =2", "a; - b"].map(defuse), ["x;'=2", "x\t'@A1", "x;' =2", "a; - b"]);
    }
}
