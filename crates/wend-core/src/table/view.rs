//! One view of a table. The page scripts `table-rows.js` and `table-status.js` gather it.

use serde::{Deserialize, Serialize};

/// What has happened since the table was last looked at.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Since {
    Start,
    Scroll,
    Turn,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct DrawnRow {
    /// The row's position and size in a virtualised table: in rows, or else in pixels.
    pub place: f64,
    pub size: f64,
    /// How far to scroll the table, in pixels, to have the row in the middle.
    pub offset: f64,
    /// Empty for a divider or a message.
    pub cells: Vec<String>,
    /// The addresses of the links in each cell. Empty if the row has none.
    pub links: Vec<String>,
    /// For a card: what each cell is called, and where in the card it stands.
    pub labels: Vec<(String, String)>,
    /// The address of the row's page, and that page's number from 0.
    #[serde(skip)]
    pub page: (std::sync::Arc<str>, usize),
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TableView {
    pub headers: Vec<String>,
    /// How many rows of the previous view stand unchanged above `rows`.
    pub kept: usize,
    pub rows: Vec<DrawnRow>,
    /// The table may draw only the rows or the columns in view.
    pub windowed: bool,
    /// Some rows look unfinished, so they are to be read again once the site has answered.
    pub is_doubtful: bool,
    /// The page has re-rendered the rows since the previous view, even if their text is the same.
    pub redrawn: bool,
    /// How many screens to scroll to the table's start, to the rows after those drawn, to its end, and to the bottom
    /// of the page or pane.
    pub to_start: f64,
    pub to_next_rows: f64,
    pub to_end: f64,
    pub to_bottom: f64,
    /// The table's `aria-rowcount`, or 0.
    pub declared_rows: usize,
    pub missing_columns: Option<Columns>,
    pub status: TableStatus,
}

#[derive(Debug, Clone, Copy, Deserialize)]
pub struct Columns {
    pub drawn: usize,
    pub all: usize,
}

/// What the page says around a table.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TableStatus {
    pub count: Option<RowCount>,
    /// The number of the page and of its first row, as far as they are shown.
    pub position: String,
    pub is_last_page: bool,
    /// The number of a later page that the pager tells of.
    pub later_page: Option<usize>,
    pub next: Option<NextControl>,
    pub busy: bool,
    /// An error that stands in the place of the rows.
    pub failure: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct RowCount {
    pub rows: usize,
    pub text: String,
    /// The count can only be of rows, as in "1–25 of 100" but not in "9 items".
    pub exact: bool,
}

#[derive(Debug, Clone, Deserialize)]
pub struct NextControl {
    pub name: String,
    /// The control leads to more rows, and not to the next chapter or step.
    pub certain: bool,
}
