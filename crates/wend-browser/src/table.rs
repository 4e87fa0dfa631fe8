//! Tables and grids: finding them, reading their rows, and following a cell.

use wend_core::table::{CellAddress, DrawnRow, MAX_SCANNED_ROWS, Since};

use crate::element::Element;
use crate::script::call;
use crate::script::types::{self, RawLabel, Unchecked};
use crate::tabs::Tabs;
use crate::{Error, Result};

pub type CellState = types::CellState<Element>;
pub type TableInfo = types::TableInfo<Element>;
pub type TableRows = types::TableRows<Element>;

/// How many calls the read of one window may take. Each lasts some seconds, and only a very wide grid needs a second.
const MAX_WINDOW_CALLS: usize = 30;

pub async fn find(tabs: &Tabs, within: Option<&Element>) -> Result<Vec<TableInfo>> {
    let request = call::FindTables { within: within.map(|scope| scope.id) };
    let frames = match within {
        Some(scope) => vec![(scope.frame.clone(), scope.evaluate(request).await?)],
        None => tabs.in_every_frame(request).await?,
    };
    let mut all = Vec::new();
    for (frame, tables) in frames {
        for types::TableInfo { element, titles, aside, headers, window } in tables {
            all.push(TableInfo { element: Element::new(&frame, element), titles, aside, headers, window });
        }
    }
    Ok(all)
}

impl TableInfo {
    /// The estimate goes by the rows that are drawn, so it must be clearly over the limit.
    pub fn is_too_long_to_scan(&self) -> bool {
        self.window.is_some_and(|window| window.estimated_rows > MAX_SCANNED_ROWS + MAX_SCANNED_ROWS / 10)
    }
}

impl Element {
    fn adopt_rows(&self, rows: types::TableRows<RawLabel>) -> TableRows {
        TableRows { view: rows.view, scroller: rows.scroller.map(|raw| Self::new(&self.frame, raw)) }
    }

    /// The rows that this table has drawn, as they stand.
    pub async fn table_rows(&self, since: Since) -> Result<TableRows> {
        Ok(self.adopt_rows(self.evaluate(call::ReadTable { id: self.id, since: Unchecked(since) }).await?))
    }

    /// The rows in view of this virtualised table, once it has drawn them, each with its place and all its columns.
    /// `settled` says that the work which the latest scroll began has been waited for.
    pub async fn table_window(&self, settled: bool) -> Result<TableRows> {
        for call in 0..MAX_WINDOW_CALLS {
            if let Some(rows) = self.evaluate(call::ReadWindow { id: self.id, settled, resumes: call > 0 }).await? {
                return Ok(self.adopt_rows(rows));
            }
        }
        Err(Error::Unresponsive)
    }

    /// Scrolls this table to where it stood when it was found: sideways, and if `fully` up or down too.
    pub async fn scroll_table_back(&self, fully: bool) -> Result<()> {
        self.evaluate(call::ScrollTableBack { id: self.id, fully }).await
    }

    /// Has the next markup of the page show this table with these rows.
    pub async fn keep_rows(&self, headers: &[String], rows: &[Vec<String>]) -> Result<()> {
        self.evaluate(call::KeepRows { id: self.id, headers, rows }).await
    }

    /// Scrolls a cell of this table into view. `row` is from a window of it. `None` if that row is not drawn again.
    pub async fn reveal_cell(&self, row: &DrawnRow, cell: CellAddress) -> Result<Option<Self>> {
        let CellAddress { key_column, column, .. } = cell;
        let key_text = row.cells.get(key_column).map_or("", String::as_str);
        let request =
            call::RevealCell { id: self.id, offset: row.offset, place: row.place, key_column, key_text, column };
        Ok(self.evaluate(request).await?.map(|raw| Self::new(&self.frame, raw)))
    }

    /// A point of the viewport beside the table of the cell that is being set, with the element there.
    pub async fn spot_outside_table(&self) -> Result<Option<(Self, (f64, f64))>> {
        self.blank_spot(call::SpotOutsideTable {}).await
    }

    /// The state of the cell that is being set in this element's document. With `marks`, that is this element from now
    /// on. `None` if it is no cell, or its row is no longer drawn.
    pub async fn cell_state(&self, marks: bool) -> Result<Option<CellState>> {
        let adopt = |raw| Self::new(&self.frame, raw);
        Ok(self.evaluate(call::CellState { id: self.id, marks }).await?.map(|state| CellState {
            cell: adopt(state.cell),
            text: state.text,
            editor: state.editor.map(adopt),
            is_read_only: state.is_read_only,
            is_link: state.is_link,
            is_painted: state.is_painted,
            has_focus: state.has_focus,
            takes_enter: state.takes_enter,
            edits_another: state.edits_another,
        }))
    }
}
