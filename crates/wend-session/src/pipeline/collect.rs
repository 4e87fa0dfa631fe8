//! Collecting a table: through its scrolled rows, and across its pages.

mod find;
mod listing;
mod marking;
mod page;
mod presence;
mod scan;
mod seeking;

use tokio::time::Instant;
use wend_browser::Error::{Blocked, NotFound};
use wend_browser::{Element, LinkInfo, Obstacle};
use wend_core::matching::Purpose;
use wend_core::report::Failure;
use wend_core::table::{Change, Collector, Incomplete, PageMark, Reach, Since, Table, TableView};
use wend_core::target::Target;
use wend_core::text::count;

pub use self::marking::ActiveRecord;
pub use self::scan::{PageWithRows, Scan, is_incomplete, title_of};
use super::Pipeline;
use super::pointer::{Click, left_click};
use super::sought::Sought;
use crate::error::{Error, Result};

/// Says whether a view has what a scan is for.
type Until<'a> = &'a (dyn Fn(&TableView) -> bool + Sync);

/// Where the rows are read.
enum Source<'a> {
    Table(Box<Element>),
    /// Each match of a target is a row, for the loop of this name.
    Matches {
        name: &'a str,
        target: &'a Target,
    },
}

/// A `collect` or a scan in progress.
struct Collection<'a> {
    name: Option<&'a str>,
    source: Source<'a>,
    /// The headers of the first page, once it has been read. The table of a later page must have the same.
    headers: Option<Vec<String>>,
    rows: Collector,
    /// The errors that the page showed before any scroll or turn. They say nothing of the later rows.
    standing_errors: Vec<String>,
    until: Option<Until<'a>>,
    /// What to look for in each window, until it is found.
    sought: Option<Sought<'a>>,
    max_rows: usize,
    /// How often the pager has been clicked.
    turns: usize,
    /// The record at which to stop turning pages.
    wanted: Option<&'a ActiveRecord>,
}

/// The control that turns the page, or why the table has no next page.
enum Pager {
    Usable(Box<Element>, LinkInfo),
    Gone,
    Disabled,
}

impl Pager {
    fn mark(&self, view: &TableView) -> PageMark {
        let next = if let Self::Usable(_, link) = self { Some(link.address.clone()) } else { None };
        PageMark { position: view.status.position.clone(), next }
    }
}

impl From<Incomplete> for Error {
    fn from(incomplete: Incomplete) -> Self {
        Self::new(Failure::IncompleteRead, incomplete.to_string())
    }
}

impl Pipeline<'_> {
    pub(super) async fn collect(
        &mut self,
        name: Option<&str>,
        following: Option<&Target>,
        one_page: bool,
        with_links: bool,
    ) -> Result<Table> {
        let table = self.find_table(name, None).await?;
        let mut collection = self.begin_collection(name, Source::Table(table.element.clone().into())).await?;
        let mut view = self.read_page(&mut collection, Since::Start).await?;
        collection.headers = Some(view.headers.clone());
        let (reach, paging) = match following {
            Some(target) => {
                let (reach, end) = self.follow(&mut collection, target, &mut view).await?;
                (reach, format!(" from {}, until {target} {end}", count(collection.rows.pages(), "page")))
            }
            None => (if one_page { Reach::ThisPage } else { Reach::Unpaged }, String::new()),
        };
        self.scroll_back(&table, false).await?;
        let links = with_links.then(|| collection.rows.links());
        let rows = collection.rows.finish(&view, reach)?;
        self.log.note = Some(format!("{}{paging}", count(rows.len(), "row")));
        let headers = collection.headers.unwrap_or_default();
        Ok(links.map_or_else(|| Table::new(&headers, &rows), |links| Table::with_links(&headers, &rows, &links)))
    }

    async fn begin_collection<'a>(&self, name: Option<&'a str>, source: Source<'a>) -> Result<Collection<'a>> {
        let (rows, standing_errors) = (Collector::default(), self.page.errors_on_page().await?);
        let max_rows = usize::MAX;
        Ok(Collection {
            name,
            source,
            headers: None,
            rows,
            standing_errors,
            until: None,
            sought: None,
            max_rows,
            turns: 0,
            wanted: None,
        })
    }

    /// Reads each later page, and leaves the last in `view`. Returns how the pages ended, for the line of progress.
    async fn follow(
        &mut self,
        collection: &mut Collection<'_>,
        target: &Target,
        view: &mut TableView,
    ) -> Result<(Reach, &'static str)> {
        let mut pager = self.find_pager(target, None).await?;
        let mut reach = Reach::PagerMissing;
        loop {
            let (control, link) = match &pager {
                Pager::Usable(control, link) => (control, link),
                Pager::Gone => return Ok((reach, "was not there")),
                Pager::Disabled => return Ok((Reach::PagerEnded, "was disabled")),
            };
            reach = Reach::PagerEnded;
            collection.rows.begin_turn(pager.mark(view));
            collection.turns += 1;
            self.turn_page(collection, control).await?;
            let may_be_last = view.status.is_last_page || link.leads_here;
            let Some((next_view, next_pager)) = self.next_page(collection, target, control, may_be_last).await? else {
                return Ok((reach, "brought nothing new"));
            };
            if !collection.rows.end_turn(&next_pager.mark(&next_view), view.status.is_last_page)? {
                return Ok((reach, "brought nothing new"));
            }
            (*view, pager) = (next_view, next_pager);
            if Box::pin(self.marks_wanted(collection)).await? {
                return Ok((reach, "brought the record"));
            }
        }
    }

    /// `known` saves a search of the whole page, which grows with each click on "Show more".
    async fn find_pager(&mut self, target: &Target, known: Option<&Element>) -> Result<Pager> {
        if let Some(control) = known.filter(|_| matches!(target, Target::Described(_)))
            && let Ok(pager @ Pager::Usable(..)) = self.check_pager(control.clone(), true).await
        {
            return Ok(pager);
        }
        match self.page.locate(target, Purpose::Click).await {
            Err(NotFound { .. }) => Ok(Pager::Gone),
            // On their last page, many pagers turn the link into plain text.
            Ok(control) if matches!(control.label.role.as_str(), "text" | "heading") => Ok(Pager::Gone),
            control => self.check_pager(control?, false).await,
        }
    }

    /// With `strictly`, any obstacle is an error. Otherwise the click waits for one that may pass.
    async fn check_pager(&mut self, control: Element, strictly: bool) -> Result<Pager> {
        let link = control.describe_link().await?;
        if link.disabled {
            return Ok(Pager::Disabled);
        }
        match self.page.prepare(left_click(&control, Click::Plain)).await {
            Err(Blocked { obstacle, .. }) if matches!(*obstacle, Obstacle::Disabled) => Ok(Pager::Disabled),
            Err(Blocked { obstacle, .. }) if matches!(*obstacle, Obstacle::Hidden) => Ok(Pager::Gone),
            Err(error) if strictly => Err(error.into()),
            _ => Ok(Pager::Usable(Box::new(control), link)),
        }
    }

    async fn turn_page(&mut self, collection: &Collection<'_>, control: &Element) -> Result<()> {
        let settled = self.click_on(control).await?;
        if let Some(status) = self.page.error_status().or(settled.failed_status) {
            return Err(Incomplete::Status(status).into());
        }
        self.await_rows(collection).await
    }

    /// Waits for the page that a click on `control` brings. There is none if the click did nothing and something shows
    /// that the page before was the last.
    async fn next_page(
        &mut self,
        collection: &mut Collection<'_>,
        target: &Target,
        control: &Element,
        may_be_last: bool,
    ) -> Result<Option<(TableView, Pager)>> {
        let deadline = Instant::now() + self.timeout();
        loop {
            let is_last_look = Instant::now() >= deadline;
            let view = self.read_page(collection, Since::Turn).await?;
            let change = collection.rows.change();
            let pager = self.find_pager(target, (change == Change::Grown).then_some(control)).await?;
            // A table is often emptied before its next rows come.
            let is_waiting = collection.rows.drawn() == 0 && !is_last_look && !collection.rows.meets_a_count();
            if change != Change::Same || view.redrawn {
                if !is_waiting || may_be_last {
                    return Ok(Some((view, pager)));
                }
            } else {
                // A pager that is only disabled may be waiting for its page.
                let has_ended = match pager {
                    Pager::Usable(..) => false,
                    Pager::Gone => true,
                    Pager::Disabled => collection.rows.has_grown(),
                };
                if has_ended || may_be_last || collection.rows.meets_a_count() {
                    return Ok(None);
                }
            }
            if is_last_look {
                return Err(Incomplete::NoNextPage.into());
            }
            self.page.changed().await;
        }
    }
}
