//! Getting back to a loop's record, after a turn has left its list, turned its page or moved its records about.

use wend_browser::Op;
use wend_core::records::{Paging, Record, Series};
use wend_core::report::Failure;
use wend_core::table::Since;

use super::Collection;
use super::marking::ActiveRecord;
use crate::error::{Error, Result};
use crate::pipeline::Pipeline;

/// How many pages of history may lie between a turn's last page and the list.
const MAX_BACK: usize = 3;

impl Pipeline<'_> {
    /// Tries the ways that keep the page's state, such as a filter, before those that load it anew. With `may_go_back`
    /// the turn before has written nothing, so the list in the history is still right.
    pub(in crate::pipeline) async fn seek_record(&mut self, may_go_back: bool) -> Result<()> {
        let all = self.options.records;
        let Some((record, outer)) = all.split_last() else { return Ok(()) };
        self.options.records = outer;
        let found = self.seek(record, may_go_back).await;
        self.options.records = all;
        found
    }

    async fn seek(&mut self, record: &ActiveRecord, may_go_back: bool) -> Result<()> {
        let (listing, own) = (&record.listing, record.record());
        for _ in 0..if may_go_back { MAX_BACK } else { 0 } {
            // The history may have no such page, and the other ways are still open then.
            if listing.is_list_at(&self.page.url()) || self.perform(Op::GoHistory(-1)).await.is_err() {
                break;
            }
        }
        if listing.is_list_at(&self.page.url()) {
            // Only the pager reaches a page that has no address of its own.
            let turns_pages = listing.is_transient && listing.query.paging.pager().is_some();
            if self.search_from_here(record, turns_pages && own.page > 0).await?
                || (turns_pages && self.search_backwards(record).await?)
            {
                return Ok(());
            }
        }
        let first = &listing.records[0].address;
        for address in (own.address != *first).then_some(&own.address).into_iter().chain([first]) {
            let is_open = unless_missing(self.load_anew(address).await)?.is_some();
            if is_open && self.await_list(record).await? && self.search_from_here(record, address == first).await? {
                return Ok(());
            }
        }
        let message = format!(
            "{} was in the list when the loop began, and is there no longer. An earlier turn, or someone else, may have \
             removed or changed it",
            own.content.title()
        );
        Err(Error::new(Failure::NotFound, message))
    }

    /// Opening the address that the tab is at would only scroll, if it has a fragment.
    async fn load_anew(&mut self, address: &str) -> Result<()> {
        if self.page.url() == address && address.contains('#') {
            return self.perform(Op::Reload).await;
        }
        self.open(address, false).await
    }

    /// Waits until a page that has just been opened shows the list, and returns whether it does.
    async fn await_list(&mut self, record: &ActiveRecord) -> Result<bool> {
        self.renew_deadline();
        self.await_data().await?;
        loop {
            self.keep_marks().await;
            if self.shows_list(record).await? {
                return Ok(true);
            }
            if tokio::time::Instant::now() >= self.deadline {
                return Ok(false);
            }
            self.page.changed().await;
        }
    }

    async fn shows_list(&mut self, ActiveRecord { name, listing, .. }: &ActiveRecord) -> Result<bool> {
        Ok(match &listing.query.series {
            Series::Matches(target) => self.page.records(name).read_matches(target, false).await?.is_some(),
            series => unless_missing(self.begin_listing(name, series, Some(&listing.headers)).await)?.is_some(),
        })
    }

    /// Looks through the page at hand, to its end, and `onwards` through the pages after it.
    async fn search_from_here(&mut self, record: &ActiveRecord, onwards: bool) -> Result<bool> {
        self.await_data().await?;
        self.keep_marks().await;
        if self.mark_drawn(record).await? {
            return Ok(true);
        }
        let ActiveRecord { name, listing, .. } = record;
        let has_no_more = listing.query.paging == Paging::ThisPage && listing.headers.is_empty();
        if has_no_more || !self.shows_list(record).await? {
            return Ok(false);
        }
        let mut collection = self.begin_listing(name, &listing.query.series, Some(&listing.headers)).await?;
        collection.wanted = Some(record);
        let mut view = self.read_page(&mut collection, Since::Start).await?;
        if !self.marks_wanted(&mut collection).await?
            && let Some(pager) = listing.query.paging.pager().filter(|_| onwards)
        {
            self.follow(&mut collection, pager, &mut view).await?;
        }
        Ok(collection.wanted.is_none())
    }

    async fn search_backwards(&mut self, record: &ActiveRecord) -> Result<bool> {
        for _ in 0..record.listing.records.last().map_or(0, |last| last.page) {
            let Some(control) = self.page.records(&record.name).previous_page().await? else { break };
            self.click_on(&control).await?;
            if self.await_list(record).await? && self.search_from_here(record, false).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Marks the record that a search is for, if it is on the page that has just been read. It is then wanted no longer.
    pub(super) async fn marks_wanted(&mut self, collection: &mut Collection<'_>) -> Result<bool> {
        let Some(record) = collection.wanted else { return Ok(false) };
        let is_grid = record.listing.is_windowed && !record.listing.headers.is_empty();
        if record.listing.is_windowed {
            let rows: Vec<_> = collection.rows.page().cloned().map(Record::from).collect();
            let contents: Vec<_> = rows.iter().map(|row| row.content.clone()).collect();
            let Some(index) = record.among(&contents)? else { return Ok(false) };
            *record.seen.lock() = rows[index].clone();
        }
        let is_marked = if is_grid {
            let column = record.seen.lock().content.cells.iter().position(|cell| !cell.is_empty());
            let column = record.listing.key_column(record.at).or(column).unwrap_or_default();
            self.reveal_in_record(record, column).await?.is_some()
        } else {
            self.mark_drawn(record).await?
        };
        Ok(collection.wanted.take_if(|_| is_marked).is_some())
    }
}

/// `None` where a page or a list is not there. A list that has shrunk no longer has its last pages.
fn unless_missing<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if matches!(error.failure(), Failure::NotFound | Failure::HttpStatus(_)) => Ok(None),
        result => result.map(Some),
    }
}
