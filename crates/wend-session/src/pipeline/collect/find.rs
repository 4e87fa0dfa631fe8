//! Choosing the table that a name means.

use wend_browser::{Element, TableInfo};
use wend_core::matching::least;
use wend_core::target::Target;
use wend_core::text::{Quoted, quoted_list, tier};

use crate::error::{Error, Result};
use crate::pipeline::Pipeline;

impl Pipeline<'_> {
    /// On a later page, the table must have the `headers` that it had on the first.
    pub(super) async fn find_table(&self, name: Option<&str>, headers: Option<&[String]>) -> Result<Element> {
        let tables = self.page.tables().await?;
        let rank = |table: &TableInfo| {
            let best = |names: &[String], name| names.iter().filter_map(|own| tier(own, name)).min();
            let Some(name) = name else { return Some((None, table.aside || table.headers.is_empty())) };
            let by_title = best(&table.titles, name).map(|tier| (Some(tier), false));
            by_title.into_iter().chain(best(&table.headers, name).map(|tier| (Some(tier), true))).min()
        };
        let fitting = tables.iter().filter(|table| headers.is_none_or(|headers| table.headers == headers));
        let describe =
            |table: &TableInfo| format!("{} with the columns {}", table.element.label, quoted_list(&table.headers, 8));
        let target = Box::new(Target::role("table", name.unwrap_or("…")));
        match least(fitting.filter_map(|table| Some((rank(table)?, table))).collect()).as_slice() {
            [table] => Ok(table.element.clone()),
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
