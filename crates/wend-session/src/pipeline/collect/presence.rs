//! Whether a page has something. A "no" needs evidence, so it takes a search of the rows that tables have not drawn.

use wend_browser::TableInfo;
use wend_core::matching::Purpose;
use wend_core::table::{Incomplete, rows_with};
use wend_core::target::Target;
use wend_core::text::Quoted;

use super::scan::{is_incomplete, title_of};
use crate::error::Result;
use crate::pipeline::Pipeline;
use crate::pipeline::consent::StepEnd;
use crate::pipeline::sought::Sought;

impl Pipeline<'_> {
    /// Tries the condition of an `if`, outside any step.
    pub async fn finds(&mut self, sought: Sought<'_>) -> Result<bool> {
        let _end = StepEnd(self.page);
        self.keep_marks().await;
        self.has(sought).await
    }

    /// A row that has it stays in view. It is an error if nothing has it, and some table could not be searched.
    pub(in crate::pipeline) async fn has(&mut self, sought: Sought<'_>) -> Result<bool> {
        // These count across all rows, or name a row that a loop has listed.
        if let Sought::Target(target @ Target::Described(own)) = sought
            && (own.record.is_some() || own.number.is_some())
            && Box::pin(self.find_in_tables(target, Purpose::Exists)).await?.is_some()
        {
            return Ok(true);
        }
        let is_drawn = sought.is_drawn(self.page).await?;
        if is_drawn || !sought.may_be_in_a_row() {
            return Ok(is_drawn);
        }
        let mut unread = None;
        for table in self.page.tables(None).await?.iter().filter(|table| table.window.is_some()) {
            match Box::pin(self.table_has(table, sought)).await {
                Ok(true) => return Ok(true),
                Ok(false) => {}
                Err(error) if is_incomplete(&error) => unread = Some((title_of(table), error)),
                Err(error) => return Err(error),
            }
            self.scroll_back(table, true).await?;
        }
        let Some((title, error)) = unread else { return Ok(false) };
        let name = match sought {
            Sought::Text(text) => Quoted(text).to_string(),
            Sought::Target(target) => target.to_string(),
        };
        Err(error.reworded(|why| format!("{name} was not found, and not all of {title} was searched: {why}")))
    }

    async fn table_has(&mut self, table: &TableInfo, sought: Sought<'_>) -> Result<bool> {
        if table.is_too_long_to_scan() {
            return Err(Incomplete::TooLongToScan.into());
        }
        let Some(scan) = self.scan_for(table, sought).await? else { return Ok(true) };
        if sought.is_drawn(self.page).await? {
            return Ok(true);
        }
        // A window is read in all its columns, and only some of those are drawn afterwards.
        if let Sought::Target(Target::Described(own)) = sought
            && table.window.is_some_and(|window| window.lacks_columns)
            && (own.near.is_some() || !own.name.is_empty())
        {
            for cell in rows_with(&scan.rows, own) {
                self.reveal_cell(table, &scan, cell).await?;
                if sought.is_drawn(self.page).await? {
                    return Ok(true);
                }
            }
        }
        scan.shortfall.map_or(Ok(false), |why| Err(why.into()))
    }
}
