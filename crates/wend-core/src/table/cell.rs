//! Choosing a cell among all the rows of a table, by the rules that choose among drawn ones in `matching.rs`.

use super::view::DrawnRow;
use crate::matching::least;
use crate::target::Description;
use crate::text::{Tier, is_whole, tier};

/// A cell, and the column in which its row has the text that names the row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CellAddress {
    pub row: usize,
    pub column: usize,
    pub key_column: usize,
}

fn rank(text: &str, wanted: &str, whole: bool) -> Option<Tier> {
    tier(text, wanted).filter(|_| !whole || is_whole(text, wanted)).map(|tier| tier.max(Tier::Loose))
}

/// The positions of the texts that answer best to `wanted`, with how well they do.
fn best_of(texts: &[String], wanted: &str, whole: bool) -> Vec<(Tier, usize)> {
    let ranked =
        texts.iter().enumerate().filter_map(|(at, text)| rank(text, wanted, whole).map(|own| (own, (own, at))));
    least(ranked.collect())
}

/// Whether a header answers to the description's name, or to its `near` text.
pub fn has_column(headers: &[String], description: &Description) -> bool {
    !best_of(headers, &description.name, description.whole.name).is_empty()
        || description.near.as_ref().is_some_and(|near| !best_of(headers, near, true).is_empty())
}

/// The cells under the header `name` in the rows that `near` names as a whole. Failing that, `near` is the header and
/// `name` the first cell of the row.
pub fn cells_at(headers: &[String], rows: &[DrawnRow], description: &Description) -> Vec<CellAddress> {
    let Description { name, near: Some(near), whole, .. } = description else { return Vec::new() };
    let (named, near_columns) = (best_of(headers, name, whole.name), best_of(headers, near, true));
    let mut ranked = Vec::new();
    for (row, DrawnRow { cells, .. }) in rows.iter().enumerate() {
        if let Some(&(by_row, key_column)) = best_of(cells, near, true).first() {
            let cell = |&(by_column, column)| ((false, by_column, by_row), CellAddress { row, column, key_column });
            ranked.extend(named.iter().map(cell));
        }
        if let Some(by_row) = cells.first().and_then(|first| rank(first, name, whole.name)) {
            let cell = |&(by_column, column)| ((true, by_row, by_column), CellAddress { row, column, key_column: 0 });
            ranked.extend(near_columns.iter().filter(|(_, column)| *column > 0).map(cell));
        }
    }
    least(ranked)
}

/// One cell of each row that holds the description's `near` text, or else its name. It is the cell with the name, if the
/// row has one.
pub fn rows_with(rows: &[DrawnRow], description: &Description) -> Vec<CellAddress> {
    let Description { name, near, whole, .. } = description;
    let (key, is_key_whole) = near.as_ref().map_or((name, whole.name), |near| (near, whole.near));
    let in_row = |(row, DrawnRow { cells, .. }): (usize, &DrawnRow)| {
        let &(tier, key_column) = best_of(cells, key, is_key_whole).first()?;
        let column = best_of(cells, name, whole.name).first().map_or(key_column, |(_, column)| *column);
        Some((tier, CellAddress { row, column, key_column }))
    };
    least(rows.iter().enumerate().filter_map(in_row).collect())
}

/// The position of a text that is just `wanted`, but for case and spacing.
pub fn position_of(texts: &[String], wanted: &str) -> Option<usize> {
    texts.iter().position(|text| rank(text, wanted, false) == Some(Tier::Loose))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(line: &str) -> Vec<String> {
        line.split(',').map(Into::into).collect()
    }

    #[test]
    fn a_cell_goes_by_its_header_and_the_whole_name_of_its_row() {
        let headers = texts("Item,Price,Price per box");
        let rows = ["Lamp shade,4,40", "Lamp,9,90", "Desk,9,80"]
            .map(|row| DrawnRow { cells: texts(row), ..DrawnRow::default() });
        let near = |name: &str, near: &str| Description { near: Some(near.into()), ..Description::named(name) };
        let places = |cells: Vec<CellAddress>| cells.iter().map(|cell| (cell.row, cell.column)).collect::<Vec<_>>();
        assert_eq!(places(cells_at(&headers, &rows, &near("price", "Lamp"))), [(1, 1)]);
        assert_eq!(places(cells_at(&headers, &rows, &near("Desk", "Price"))), [(2, 1)]);
        assert_eq!(places(cells_at(&headers, &rows, &near("Item", "9"))), [(1, 0), (2, 0)]);
        assert_eq!(places(cells_at(&headers, &rows, &near("Price", "shade"))), []);
        assert_eq!(places(rows_with(&rows, &near("Edit", "shade"))), [(0, 0)]);
        assert_eq!(places(rows_with(&rows, &Description::named("80"))), [(2, 2)]);
    }
}
