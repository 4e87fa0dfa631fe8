//! Listing the records that a loop goes through, on all their pages, before its first turn.

use wend_browser::Error::NotFound;
use wend_browser::TableRows;
use wend_core::records::{Listing, Paging, Query, Record, Series};
use wend_core::report::Failure;
use wend_core::table::{Reach, Since, TableView};
use wend_core::target::Target;
use wend_core::text::{Quoted, count};

use super::{Collection, Source};
use crate::error::{Error, Result};
use crate::pipeline::Pipeline;

impl Pipeline<'_> {
    pub(in crate::pipeline) async fn list_records(&mut self, name: &str, query: &Query) -> Result<Listing> {
        let series = match &query.series {
            Series::Cards => Series::Matches(self.find_cards().await?.into()),
            series => series.clone(),
        };
        let query = Query { series, paging: query.paging.clone() };
        let listing = self.list_all(name, &query).await.map_err(|error| match query.series {
            Series::Table(_) => error,
            _ => error.reworded(|message| message.replacen("the table", "the list", 1)),
        })?;
        self.log.note = Some(format!("{} of {query}", count(listing.records.len(), "record")));
        Ok(listing)
    }

    async fn list_all(&mut self, name: &str, query: &Query) -> Result<Listing> {
        let mut collection = self.begin_listing(name, &query.series, None).await?;
        // The matches within one record have no pages of their own.
        let is_inner = matches!(&query.series, Series::Matches(target) if target.record().is_some());
        let paging = if is_inner && query.paging == Paging::Unpaged { &Paging::ThisPage } else { &query.paging };
        let mut view = self.read_first_page(&mut collection, paging).await?;
        collection.headers = Some(view.headers.clone());
        let reach = match paging {
            Paging::Following(target) => self.follow(&mut collection, target, &mut view).await?.0,
            Paging::ThisPage => Reach::ThisPage,
            Paging::Unpaged | Paging::Scrolling => Reach::Unpaged,
        };
        let has_grown = collection.rows.has_grown();
        let record = |row| {
            let record = Record::from(row);
            Record { page: if has_grown { 0 } else { record.page }, ..record }
        };
        let records: Vec<_> = collection.rows.rows().cloned().map(record).collect();
        collection.rows.finish(&view, reach)?;
        let mut listing = Listing::new(query.clone(), collection.headers.unwrap_or_default(), records);
        listing.is_windowed = view.windowed;
        listing.is_transient = has_grown || *paging == Paging::Scrolling || listing.has_pages_at_one_address();
        Ok(listing)
    }

    /// `headers` are those that a table had when it was listed.
    pub(super) async fn begin_listing<'a>(
        &mut self,
        name: &'a str,
        series: &'a Series,
        headers: Option<&[String]>,
    ) -> Result<Collection<'a>> {
        let mut collection = match series {
            Series::Matches(target) => self.begin_collection(None, Source::Matches { name, target }).await?,
            Series::Table(title) => {
                let table = self.find_table(title.as_deref(), headers).await?;
                self.begin_collection(title.as_deref(), Source::Table(table.element.into())).await?
            }
            Series::Cards => return Err(Error::failed("the list of cards has not been found yet")),
        };
        collection.headers = headers.map(Into::into);
        Ok(collection)
    }

    /// A table is always scrolled to its end. A feed may have none, so its flow must ask for that.
    async fn read_first_page(&mut self, collection: &mut Collection<'_>, paging: &Paging) -> Result<TableView> {
        let Source::Matches { name, target } = collection.source else {
            return self.read_page(collection, Since::Start).await;
        };
        let Some(TableRows { mut view, .. }) = self.page.records(name).read_matches(target, false).await? else {
            let hint = format!(". If there may be none, put the loop under: if {target} exists");
            return Err(NotFound { target: Box::new(target.clone()), hint }.into());
        };
        let drawn = view.rows.len();
        match paging {
            Paging::ThisPage => {
                self.note_page(collection, &mut view);
                collection.rows.add_drawn(0, std::mem::take(&mut view.rows));
                return Ok(view);
            }
            Paging::Unpaged => collection.max_rows = drawn,
            Paging::Following(_) | Paging::Scrolling => {}
        }
        let view = self.read_page(collection, Since::Start).await;
        if collection.rows.drawn() > collection.max_rows {
            let message = format!(
                "the list has more than these {drawn}, which come as it is scrolled. Add scrolling for all of them, \
                 or on this page for just these"
            );
            return Err(Error::new(Failure::IncompleteRead, message));
        }
        view
    }

    /// Reads the matches once. A page that is being turned may have none for a while.
    pub(super) async fn look_at_matches(&mut self, name: &str, target: &Target, windowed: bool) -> Result<TableRows> {
        self.renew_deadline();
        loop {
            let error = match self.page.records(name).read_matches(target, windowed).await {
                Ok(Some(rows)) => return Ok(rows),
                Ok(None) => NotFound { target: Box::new(target.clone()), hint: String::new() },
                Err(error) => error,
            };
            if !self.can_retry(Some(&error), true) {
                return Err(Error::from(error).reworded(|why| format!("the list is not complete: later on, {why}")));
            }
            self.page.changed().await;
        }
    }

    /// A selector for the page's one list of like cards.
    async fn find_cards(&mut self) -> Result<Target> {
        match &self.page.card_lists().await?[..] {
            [only] => Ok(Target::Css(only.selector.clone())),
            [] => {
                let hint = ". Name the cards with collect each, or use collect table".into();
                Err(NotFound { target: Box::new(Target::named("a list of like cards")), hint }.into())
            }
            several => {
                let lines = several.iter().take(8).map(|list| {
                    let (selector, sample) = (Quoted(&list.selector), Quoted(&list.sample));
                    format!("\n  css {selector}: {}, such as {sample}", count(list.count, "card"))
                });
                let message =
                    format!("the page has several lists. Name one with collect each:{}", String::from_iter(lines));
                Err(Error::new(Failure::Ambiguous, message))
            }
        }
    }
}
