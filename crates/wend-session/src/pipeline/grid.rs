//! Finding a target in a table's cell, also where the table has not drawn that row or column.

use wend_browser::Error::{Ambiguous, NotFound};
use wend_browser::{Element, TableInfo};
use wend_core::matching::Purpose;
use wend_core::table::{CellAddress, Incomplete, TableView, cells_at, has_column, position_of, rows_with};
use wend_core::target::{Description, Target};
use wend_core::text::{Quoted, clip};
use wend_core::verb::Verb;

use super::Pipeline;
use super::collect::{Scan, is_incomplete, title_of};
use crate::error::{Error, Result};

const MAX_LISTED: usize = 8;

/// How far a step has come with the tables of its page. Scrolling through them takes too long to repeat on every retry.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum GridSearch {
    #[default]
    NotBegun,
    FoundCell,
    Over,
}

/// What a step wants of the tables.
#[derive(Clone, Copy)]
struct Wanted<'a> {
    description: &'a Description,
    /// The description may be of a cell, by its header and its row.
    may_be_cell: bool,
    /// Nothing that is drawn fits the description.
    is_missing: bool,
    /// The step only scrolls, so any match will do.
    only_scrolls: bool,
}

impl Wanted<'_> {
    fn may_be_in(&self, table: &TableInfo) -> bool {
        let Some(window) = &table.window else { return false };
        self.is_missing || (self.may_be_cell && (window.lacks_columns || has_column(&table.headers, self.description)))
    }

    /// Whether any one match is enough, and it is the description's name alone.
    fn is_any_text(&self) -> bool {
        self.only_scrolls && self.description.near.is_none() && self.description.number.is_none()
    }

    /// Whether a scan may stop at this view.
    fn is_decided_by(&self, view: &TableView) -> bool {
        let has_name = |texts: &[String]| position_of(texts, &self.description.name).is_some();
        if self.is_any_text() {
            return has_name(&view.headers) || view.rows.iter().any(|row| has_name(&row.cells));
        }
        !self.is_missing && !has_column(&view.headers, self.description)
    }

    /// The cells that the description means, and whether they are the target itself and not just in its row.
    fn among(&self, Scan { headers, rows, .. }: &Scan) -> (Vec<CellAddress>, bool) {
        let cells = if self.may_be_cell { cells_at(headers, rows, self.description) } else { Vec::new() };
        if !cells.is_empty() || !self.is_missing {
            return (cells, true);
        }
        if let Some(column) = position_of(headers, &self.description.name).filter(|_| self.is_any_text()) {
            let row = rows.iter().position(|row| !row.cells.is_empty());
            return (row.map(|row| CellAddress { row, column, key_column: column }).into_iter().collect(), true);
        }
        (rows_with(rows, self.description), self.description.near.is_none())
    }
}

impl Pipeline<'_> {
    /// The cell that a target names by its header and its row. For another target in a row that is not drawn, this
    /// only scrolls that row into view.
    pub(super) async fn find_in_tables(&mut self, target: &Target, purpose: Purpose) -> Result<Option<Element>> {
        let only_scrolls = self.step.is_some_and(|step| matches!(step.verb, Verb::ScrollTo { .. }));
        let Target::Described(description) = target else { return Ok(None) };
        if description.record.is_some() {
            return self.find_in_record(description, purpose).await;
        }
        if description.near.is_none() && (!only_scrolls || description.bare_role().is_some()) {
            return Ok(None);
        }
        let may_be_cell = description.near.is_some()
            && description.role.is_none()
            && (only_scrolls || matches!(purpose, Purpose::Read | Purpose::Fill));
        let tables = self.page.tables(None).await?;
        if self.grid_search != GridSearch::Over && tables.iter().any(|table| table.window.is_some()) {
            let drawn = self.page.locate(target, if may_be_cell { Purpose::Read } else { purpose }).await;
            let wanted =
                Wanted { description, may_be_cell, is_missing: matches!(drawn, Err(NotFound { .. })), only_scrolls };
            let candidates: Vec<_> = tables.iter().filter(|table| wanted.may_be_in(table)).collect();
            if !candidates.is_empty() {
                let cell = self.search_tables(&candidates, wanted).await?;
                if self.grid_search == GridSearch::NotBegun {
                    self.renew_deadline();
                }
                self.grid_search = if cell.is_some() { GridSearch::FoundCell } else { GridSearch::Over };
                if cell.is_some() {
                    return Ok(cell);
                }
            }
        }
        if !may_be_cell
            || purpose == Purpose::Read
            || !tables.iter().any(|table| has_column(&table.headers, description))
        {
            return Ok(None);
        }
        match self.page.locate(target, Purpose::Read).await {
            Err(error @ Ambiguous { .. }) if self.page.locate(target, purpose).await.is_err() => Err(error.into()),
            found => Ok(found.ok().filter(|element| element.label.role == "cell")),
        }
    }

    async fn search_tables(&mut self, tables: &[&TableInfo], wanted: Wanted<'_>) -> Result<Option<Element>> {
        let (mut scans, mut unread) = (Vec::new(), None);
        for &table in tables {
            let scan = if table.is_too_long_to_scan() && !wanted.is_any_text() {
                Err(Incomplete::TooLongToScan.into())
            } else {
                self.scan(table, Some(&|view| wanted.is_decided_by(view))).await
            };
            match scan {
                Ok(scan) => {
                    unread = unread.or(scan.shortfall.clone().map(|why| (table, Error::from(why))));
                    scans.push((table, scan));
                }
                Err(error) if is_incomplete(&error) => unread = Some((table, error)),
                Err(error) => return Err(error),
            }
        }
        let mut found = Vec::new();
        for (table, scan) in &scans {
            let (cells, is_target) = wanted.among(scan);
            found.extend(cells.into_iter().map(|cell| Found { table, scan, cell, is_target }));
        }
        if found.iter().any(|one| one.is_target) {
            found.retain(|one| one.is_target);
        }
        let chosen = match (wanted.description.number, found.as_slice()) {
            (Some(number), _) => number.of(&found),
            (None, [first, rest @ ..]) if rest.is_empty() || wanted.is_any_text() => Some(first),
            _ => None,
        };
        for &table in tables.iter().filter(|table| chosen.is_none_or(|one| !one.table.element.is(&table.element))) {
            self.scroll_back(table, true).await?;
        }
        if chosen.is_none() && found.len() > 1 && wanted.description.number.is_none() {
            return Err(ambiguous(wanted.description, &found));
        }
        if let Some((table, error)) = unread.filter(|_| !(wanted.is_any_text() && chosen.is_some())) {
            if chosen.is_none() && wanted.is_missing {
                let title = title_of(table);
                return Err(error.reworded(|why| {
                    format!("{} was not found, and not all of {title} was searched: {why}", wanted.description)
                }));
            }
            self.remark(format!("Not all of {} was searched for a second match: {error}", title_of(table)));
        }
        let Some(one) = chosen else { return Ok(None) };
        Ok(Some(self.reveal_cell(one.table, one.scan, one.cell).await?).filter(|_| one.is_target))
    }

    pub(super) async fn reveal_cell(&mut self, table: &TableInfo, scan: &Scan, cell: CellAddress) -> Result<Element> {
        // A grid may have dropped the row meanwhile, and then asks the site for it again.
        for _ in 0..2 {
            let revealed = table.element.reveal_cell(&scan.rows[cell.row], cell).await?;
            self.settle().await?;
            self.await_data().await?;
            if let Some(element) = revealed {
                return Ok(element);
            }
        }
        let key = Quoted(&scan.rows[cell.row].cells[cell.key_column]);
        Err(Error::failed(format!(
            "{} has a row with {key}, and did not draw it again. Try once more",
            title_of(table)
        )))
    }
}

struct Found<'a> {
    table: &'a TableInfo,
    scan: &'a Scan,
    cell: CellAddress,
    /// The cell is the target, and not just in the target's row.
    is_target: bool,
}

fn ambiguous(description: &Description, found: &[Found]) -> Error {
    let line = |Found { scan, cell, .. }: &Found| {
        let header = scan.headers.get(cell.column).map_or("", String::as_str);
        format!("cell {} in row {}", Quoted(header), Quoted(&clip(&scan.rows[cell.row].cells.join(" | "), 120)))
    };
    let mut candidates: Vec<_> = found.iter().take(MAX_LISTED).map(line).collect();
    candidates.extend((found.len() > MAX_LISTED).then(|| format!("and {} more", found.len() - MAX_LISTED)));
    Ambiguous { target: Box::new(Target::Described(description.clone())), count: found.len(), candidates }.into()
}
