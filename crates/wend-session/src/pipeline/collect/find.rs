//! Choosing the table that a name means.

use wend_browser::TableInfo;
use wend_core::matching::least;
use wend_core::target::Target;
use wend_core::text::{Quoted, quoted_list, tier};

use crate::error::{Error, Result};
use crate::pipeline::Pipeline;

/// Whether a table that has drawn these headers may be the one that has the `known` ones.
pub fn has_headers(drawn: &[String], windowed: bool, known: &[String]) -> bool {
    let is_known = |header: &String| known.iter().any(|own| own.ends_with(header));
    drawn == known || (windowed && !drawn.is_empty() && drawn.iter().all(is_known))
}

impl Pipeline<'_> {
    /// On a later page, the table must have the `headers` that it had on the first.
    pub(super) async fn find_table(&mut self, name: Option<&str>, headers: Option<&[String]>) -> Result<TableInfo> {
        let mut tables = self.page.tables(None).await?;
        let is_named =
            |table: &TableInfo, name| table.titles.iter().chain(&table.headers).any(|own| tier(own, name).is_some());
        if let Some(name) = name.filter(|name| !tables.iter().any(|table| is_named(table, name))) {
            // The name may be that of a column which is not drawn.
            for table in tables.iter_mut().filter(|table| table.window.is_some_and(|window| window.lacks_columns)) {
                table.headers = Box::pin(self.scan(table, Some(&|_| true))).await?.headers;
                self.scroll_back(table, true).await?;
                if is_named(table, name) {
                    break;
                }
            }
        }
        let rank = |table: &TableInfo| {
            let best = |names: &[String], name| names.iter().filter_map(|own| tier(own, name)).min();
            let Some(name) = name else { return Some((None, table.aside || table.headers.is_empty())) };
            let by_title = best(&table.titles, name).map(|tier| (Some(tier), false));
            by_title.into_iter().chain(best(&table.headers, name).map(|tier| (Some(tier), true))).min()
        };
        let fitting = tables
            .iter()
            .filter(|table| headers.is_none_or(|headers| has_headers(&table.headers, table.window.is_some(), headers)));
        let describe =
            |table: &TableInfo| format!("{} with the columns {}", table.element.label, quoted_list(&table.headers, 8));
        let target = Box::new(Target::role("table", name.unwrap_or("…")));
        match least(fitting.filter_map(|table| Some((rank(table)?, table))).collect()).as_slice() {
            [table] => Ok((*table).clone()),
            [] => {
                let others: Vec<_> = tables.iter().take(8).map(describe).collect();
                let hint = if others.is_empty() {
                    ". The page has no table".into()
                } else {
                    format!(". The page has: {}", others.join("; "))
                };
                Err(wend_browser::Error::NotFound { target, hint }.into())
            }
            several => {
                let which = name.map_or("the page has several tables".into(), |name| {
                    format!("several tables are called {}", Quoted(name))
                });
                let list: String = several.iter().take(8).map(|table| format!("\n  {}", describe(table))).collect();
                Err(Error::failed(format!(
                    "{which}. Name one by its caption, its heading or a column that only it has:{list}"
                )))
            }
        }
    }
}
