//! Reading all the rows of a virtualised table, for steps other than `collect`.

use wend_browser::{Scope, TableInfo};
use wend_core::page::{Node, Snapshot};
use wend_core::report::Failure;
use wend_core::table::{DrawnRow, Incomplete, MAX_SCANNED_ROWS, Since, TableView};
use wend_core::text::Quoted;

use super::{Collection, Source, Until};
use crate::error::{Error, Result};
use crate::pipeline::Pipeline;
use crate::pipeline::consent::StepEnd;
use crate::pipeline::sought::Sought;

/// The rows that scrolling brings, on the page of a table that is at hand.
pub struct Scan {
    pub headers: Vec<String>,
    pub rows: Vec<DrawnRow>,
    /// The table declares more rows than these, and shows no pager that would bring them.
    pub shortfall: Option<Incomplete>,
}

impl Scan {
    fn of(Collection { rows, .. }: Collection<'_>, last: TableView) -> Self {
        Self { shortfall: rows.shortfall(&last), rows: rows.into_page(), headers: last.headers }
    }
}

/// A snapshot of the whole page that also has the rows which virtualised tables do not draw.
pub struct PageWithRows {
    pub snapshot: Snapshot,
    /// One sentence for each table whose rows are not all there.
    pub omissions: Vec<String>,
}

impl PageWithRows {
    /// What a search of the page has found, and then a line for each omission.
    pub fn with_omissions(&self, found: String) -> String {
        self.omissions.iter().fold(found, |text, omission| format!("{text}\n({omission})"))
    }
}

pub fn is_incomplete(error: &Error) -> bool {
    error.failure() == Failure::IncompleteRead
}

/// How a message names a table.
pub fn title_of(table: &TableInfo) -> String {
    table.titles.first().map_or("the table".into(), |title| format!("the table {}", Quoted(title)))
}

impl Pipeline<'_> {
    /// Scrolls through a table, to its end or `until` a view has what is wanted. The table stays where that leaves it.
    pub(in crate::pipeline) async fn scan(&mut self, table: &TableInfo, until: Option<Until<'_>>) -> Result<Scan> {
        let mut collection = Collection { until, ..self.begin_scan(table).await? };
        let view = self.read_page(&mut collection, Since::Start).await?;
        Ok(Scan::of(collection, view))
    }

    /// Scrolls through a table up to the window that has what is sought. The rows come back only if none has it.
    pub(super) async fn scan_for(&mut self, table: &TableInfo, sought: Sought<'_>) -> Result<Option<Scan>> {
        let mut collection = Collection { sought: Some(sought), ..self.begin_scan(table).await? };
        let view = self.read_page(&mut collection, Since::Start).await?;
        Ok(collection.sought.is_some().then(|| Scan::of(collection, view)))
    }

    async fn begin_scan<'t>(&self, table: &'t TableInfo) -> Result<Collection<'t>> {
        let (name, source) = (table.titles.first().map(String::as_str), Source::Table(table.element.clone().into()));
        Ok(Collection { max_rows: MAX_SCANNED_ROWS, ..self.begin_collection(name, source).await? })
    }

    /// Reads all of a table, and scrolls it back.
    pub(in crate::pipeline) async fn scan_whole(&mut self, table: &TableInfo) -> Result<Scan> {
        if table.is_too_long_to_scan() {
            return Err(Incomplete::TooLongToScan.into());
        }
        let scan = self.scan(table, None).await;
        self.scroll_back(table, true).await?;
        scan
    }

    /// Puts a table back where it stood when it was listed: sideways, and if `fully` up or down too.
    pub(in crate::pipeline) async fn scroll_back(&mut self, table: &TableInfo, fully: bool) -> Result<()> {
        if table.window.is_some()
            && crate::pipeline::if_reachable(table.element.scroll_table_back(fully).await)?.is_some()
        {
            self.settle().await?;
        }
        Ok(())
    }

    /// The page for a search of its text, outside any step.
    pub async fn observe_for_search(mut self, scope: Scope<'_>) -> Result<PageWithRows> {
        let _end = StepEnd(self.page);
        let page = self.observe_with_rows(scope).await;
        self.log.add_decisions(self.page);
        page
    }

    pub(in crate::pipeline) async fn observe_with_rows(&mut self, scope: Scope<'_>) -> Result<PageWithRows> {
        let within = if let Scope::Within(element) = scope { Some(element) } else { None };
        let (mut scans, mut omissions) = (Vec::new(), Vec::new());
        for table in self.page.tables(within).await?.iter().filter(|table| table.window.is_some()) {
            let omission = |why: &dyn std::fmt::Display| format!("Not all of {} was searched: {why}", title_of(table));
            match self.scan_whole(table).await {
                Ok(scan) => {
                    omissions.extend(scan.shortfall.as_ref().map(|why| omission(why)));
                    scans.push(scan);
                }
                Err(error) if is_incomplete(&error) => omissions.push(omission(&error)),
                Err(error) => return Err(error),
            }
        }
        let mut snapshot = self.page.observe(scope).await?;
        let vault = self.page.context().vault();
        for omission in &mut omissions {
            vault.redact_in_place(omission);
        }
        for scan in scans {
            let line = |cells: &[String]| vault.redact(&cells.join(" | ")).into_owned();
            let rows = scan.rows.iter().filter(|row| !row.cells.is_empty()).map(|row| line(&row.cells));
            add_rows(&mut snapshot.nodes, &line(&scan.headers), rows);
        }
        Ok(PageWithRows { snapshot, omissions })
    }
}

/// The cells of a row's line that have text.
fn cells_of(line: &str) -> impl Iterator<Item = &str> {
    line.split('|').map(str::trim).filter(|cell| !cell.is_empty())
}

/// Whether `drawn` is a row's line with only some of the columns of `whole`.
fn is_part_of(drawn: &str, whole: &str) -> bool {
    let mut rest = cells_of(whole);
    cells_of(drawn).count() > 1 && cells_of(drawn).all(|cell| rest.any(|own| own == cell))
}

/// A row that the snapshot has as one line gets its other columns there. The rest follow the page, under their `headers`.
fn add_rows(nodes: &mut Vec<Node>, headers: &str, rows: impl Iterator<Item = String>) {
    let mut drawn: Vec<_> =
        (0..nodes.len()).filter(|&at| nodes[at].role == "row" && !nodes[at].name.is_empty()).collect();
    let mut added = vec![Node { role: "heading".into(), name: headers.into(), ..Node::default() }];
    for (number, name) in std::iter::once(headers.to_owned()).chain(rows).enumerate() {
        match drawn.iter().position(|&at| is_part_of(&nodes[at].name, &name)) {
            Some(position) => nodes[drawn.remove(position)].name = name,
            None if number == 0 => {}
            None => added.push(Node { role: "row".into(), name, ..Node::default() }),
        }
    }
    if added.len() > 1 {
        nodes.append(&mut added);
    }
}
