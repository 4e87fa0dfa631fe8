//! The layout of a sheet in an `.ods` file. Each cell holds the text that it shows, which tells its format.

use std::collections::HashMap;

use wend_core::cell::{Decimal, number_readings};

use super::format::Format;
use super::layout::{Archive, Attributes, Layout, Node, number, scan};

pub const CONTENT: &str = "content.xml";
/// A repeat that is larger reaches to the end of the sheet.
const MAX_REPEAT: u32 = 1 << 20;

/// The format under which the cell's value looks like `shown`.
fn format_of(cell: &Attributes, shown: &str) -> Option<Format> {
    if cell.contains_key("date-value") {
        return (!shown.is_empty() && !shown.contains(':')).then_some(Format::Day);
    }
    let is_percent = cell.get("value-type")? == "percentage";
    let value = Decimal::from_float(cell.get("value")?.parse::<f64>().ok()?.abs())?;
    let value = if is_percent { value.shifted(2) } else { value };
    let digits: String = shown.matches(|c: char| c.is_ascii_digit()).collect();
    let is_code =
        digits.starts_with('0') || shown.get(1..).is_some_and(|rest| rest.contains('-') && !rest.ends_with('-'));
    let has_every_digit = !shown.contains(['.', ',']) && digits.trim_start_matches('0') == value.to_string();
    if is_code && has_every_digit && !is_percent {
        return Some(Format::Mask(shown.chars().map(|c| (!c.is_ascii_digit()).then_some(c)).collect()));
    }
    let readings = number_readings(shown.trim_matches(|c: char| !c.is_ascii_digit()));
    let decimals = readings.iter().map(|(_, number)| (number.decimals(), number));
    let mut fitting = decimals.filter(|&(count, number)| value.rounded(count, count) == *number);
    match fitting.next() {
        Some((count, _)) if !shown.contains("E+") && !shown.contains("E-") => {
            Some(Format::Fixed { least: count, most: count, is_percent })
        }
        _ => is_percent.then_some(Format::Fixed { least: 0, most: value.decimals(), is_percent }),
    }
}

#[derive(Default)]
struct Scanner {
    layout: Layout,
    /// The index of each format in the layout.
    known: HashMap<Format, usize>,
    row: u32,
    /// How often the row is repeated.
    rows: u32,
    is_hidden: bool,
    column: u32,
    cell: Option<Attributes>,
    shown: String,
    has_paragraph: bool,
    is_in_comment: bool,
}

impl Scanner {
    fn visit(&mut self, node: Node<'_>) {
        match node {
            Node::Open("table-row", own) => {
                self.rows = number(&own, "number-rows-repeated").unwrap_or(1).min(MAX_REPEAT);
                self.is_hidden = own.get("visibility").is_some_and(|visibility| visibility != "visible");
                self.column = 0;
            }
            Node::Close("table-row") => self.row = self.row.saturating_add(self.rows),
            Node::Open("table-cell" | "covered-table-cell", own) => {
                self.cell = Some(own);
                self.shown.clear();
                self.has_paragraph = false;
            }
            Node::Open("p", _) if !self.is_in_comment => self.has_paragraph = true,
            Node::Open("annotation", _) => self.is_in_comment = true,
            Node::Close("annotation") => self.is_in_comment = false,
            Node::Text(text) if self.cell.is_some() && !self.is_in_comment => self.shown.push_str(text),
            Node::Close("table-cell" | "covered-table-cell") => self.end_cell(),
            _ => {}
        }
    }

    fn end_cell(&mut self) {
        let Some(cell) = self.cell.take() else { return };
        let first = self.column;
        self.column = first.saturating_add(number(&cell, "number-columns-repeated").unwrap_or(1).min(MAX_REPEAT));
        let is_formula = cell.contains_key("formula");
        if !is_formula && !cell.contains_key("value-type") {
            return;
        }
        let spanned = number(&cell, "number-rows-spanned").unwrap_or(1).saturating_sub(1);
        self.layout.merge(self.row..=self.row.saturating_add(spanned), first);
        let style = format_of(&cell, self.shown.trim()).map(|format| {
            *self.known.entry(format).or_insert_with_key(|format| {
                self.layout.formats.push(format.clone());
                self.layout.formats.len() - 1
            })
        });
        let is_saved = self.has_paragraph || cell.keys().any(|name| name.ends_with("value"));
        for row in self.row..self.row.saturating_add(self.rows) {
            self.layout.hidden.extend(self.is_hidden.then_some(row));
            for position in (first..self.column).map(|column| (row, column)) {
                self.layout.formulas.extend(is_formula.then_some((position, is_saved)));
                self.layout.styles.extend(style.map(|style| (position, style as u32)));
            }
        }
    }
}

/// Whether every element of the content is closed. calamine never returns from a table that is not.
pub fn is_whole(archive: &mut Archive<'_>) -> bool {
    let mut depth = 0_i64;
    scan(archive, CONTENT, |node| {
        depth += i64::from(matches!(node, Node::Open(..))) - i64::from(matches!(node, Node::Close(_)))
    });
    depth == 0
}

pub fn layout(archive: &mut Archive<'_>, sheet: &str) -> Layout {
    let mut scanner = Scanner::default();
    let mut is_wanted = false;
    scan(archive, CONTENT, |node| match node {
        Node::Open("table", own) => is_wanted = own.get("name").is_some_and(|name| name == sheet),
        node if is_wanted => scanner.visit(node),
        _ => {}
    });
    scanner.layout
}
