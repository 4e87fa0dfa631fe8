//! Keeping the mark on the record that a loop is at, while its page is redrawn, and looking inside that record.

use std::sync::Arc;

use parking_lot::Mutex;
use wend_browser::Element;
use wend_browser::Error::NotFound;
use wend_core::matching::Purpose;
use wend_core::records::{Content, Listing, Recognition, Record, Series};
use wend_core::report::Failure;
use wend_core::table::{CellAddress, DrawnRow, position_of};
use wend_core::target::{Description, Target};
use wend_core::verb::Verb;

use crate::error::{Error, Result};
use crate::pipeline::Pipeline;

/// The record that a loop is at.
#[derive(Clone)]
pub struct ActiveRecord {
    pub name: String,
    pub listing: Arc<Listing>,
    pub at: usize,
    /// The record as it was last seen in a virtualised list, where it may have moved since it was listed.
    pub(super) seen: Arc<Mutex<Record>>,
}

impl ActiveRecord {
    pub fn new(name: &str, listing: &Arc<Listing>, at: usize) -> Self {
        Self { name: name.into(), listing: listing.clone(), at, seen: Arc::new(listing.records[at].clone().into()) }
    }

    pub fn record(&self) -> &Record {
        &self.listing.records[self.at]
    }

    /// The position of the record among those of a page.
    pub(super) fn among(&self, drawn: &[Content]) -> Result<Option<usize>> {
        match self.listing.recognise(self.at, drawn) {
            Recognition::At(index) => Ok(Some(index)),
            Recognition::Absent => Ok(None),
            Recognition::Doubtful => {
                let title = self.record().content.title();
                let message = format!(
                    "several records look like {title}, and nothing tells which have had their turn. Show a column \
                     that tells them apart"
                );
                Err(Error::new(Failure::Ambiguous, message))
            }
        }
    }
}

impl Pipeline<'_> {
    /// Marks the records of the step's loops again where they have lost their marks. Returns those that the page does
    /// not show. This turns no page and opens none.
    pub async fn keep_marks(&mut self) -> Vec<ActiveRecord> {
        let mut lost = Vec::new();
        for record in self.options.records.iter().filter(|_| self.page.dialog().is_none()) {
            let marked = self.page.records(&record.name).marked().await.ok().flatten();
            let is_kept = marked.is_some_and(|seen| !record.listing.has_become_another(record.at, &seen));
            if !is_kept && !self.mark_drawn(record).await.unwrap_or(false) {
                // A page that cannot be asked has no mark either.
                let _ = self.page.records(&record.name).release().await;
                lost.push(record.clone());
            }
        }
        lost
    }

    /// A step that acts on a record, or reads from it, needs that record. For a condition its absence is an answer.
    pub(in crate::pipeline) async fn require_marks(&mut self, verb: &Verb) -> Result<()> {
        if self.options.records.is_empty() || verb.condition().is_some() || matches!(verb, Verb::SeekRecord { .. }) {
            return Ok(());
        }
        for lost in self.keep_marks().await {
            if let Some(target) = verb.clone().targets_mut().into_iter().find(|own| own.record() == Some(&lost.name)) {
                let hint = format!(", since this page does not show {}", lost.record().content.title());
                return Err(NotFound { target: Box::new(target.clone()), hint }.into());
            }
        }
        Ok(())
    }

    /// Marks the record of a turn that begins, if the page at hand is its list and shows it.
    pub async fn mark_at_hand(&mut self, record: &ActiveRecord) -> Result<bool> {
        if !record.listing.is_list_at(&self.page.url()) {
            return Ok(false);
        }
        self.await_data().await?;
        self.keep_marks().await;
        // In a list that stays as it is, this saves reading all of it for each turn.
        let next = self.page.records(&record.name).mark(None).await?;
        let is_next = next.is_some_and(|next| next == record.record().content);
        Ok((is_next && record.listing.twins(record.at).len() == 1) || self.mark_drawn(record).await?)
    }

    /// Marks the record if the page draws it, or if a virtualised list does where the record was last seen.
    pub(super) async fn mark_drawn(&mut self, record: &ActiveRecord) -> Result<bool> {
        let (list, listing) = (self.page.records(&record.name), &record.listing);
        let drawn = match &listing.query.series {
            Series::Table(_) if listing.is_windowed => {
                let Some(column) = listing.key_column(record.at) else { return Ok(false) };
                return Ok(self.reveal_in_record(record, column).await?.is_some());
            }
            Series::Table(title) => match self.find_table(title.as_deref(), Some(&listing.headers)).await {
                Err(error) if error.failure() == Failure::NotFound => return Ok(false),
                table => list.read_rows(&table?.element).await?,
            },
            _ => {
                let drawn = self.drawn_matches(record).await?;
                if !listing.is_windowed || drawn.is_empty() || record.among(&drawn)?.is_some() {
                    drawn
                } else {
                    let offset = record.seen.lock().offset;
                    list.scroll_to(offset).await?;
                    self.page.changed().await;
                    self.settle().await?;
                    self.await_data().await?;
                    self.drawn_matches(record).await?
                }
            }
        };
        let Some(index) = record.among(&drawn)? else { return Ok(false) };
        Ok(list.mark(Some(index)).await?.is_some())
    }

    async fn drawn_matches(&self, record: &ActiveRecord) -> Result<Vec<Content>> {
        let Series::Matches(target) = &record.listing.query.series else { return Ok(Vec::new()) };
        let rows = self.page.records(&record.name).read_matches(target, false).await?;
        Ok(rows.into_iter().flat_map(|rows| rows.view.rows).map(|row| Record::from(row).content).collect())
    }

    /// Scrolls a cell of a virtualised table's record into view, and marks its row.
    pub(super) async fn reveal_in_record(&mut self, record: &ActiveRecord, column: usize) -> Result<Option<Element>> {
        let (listing, seen) = (&record.listing, record.seen.lock().clone());
        let Series::Table(title) = &listing.query.series else { return Ok(None) };
        let table = match self.find_table(title.as_deref(), Some(&listing.headers)).await {
            Err(error) if error.failure() == Failure::NotFound => return Ok(None),
            table => table?.element,
        };
        let row = DrawnRow { place: seen.place, offset: seen.offset, cells: seen.content.cells, ..DrawnRow::default() };
        let key_column = listing.key_column(record.at).unwrap_or(column);
        let cell = table.reveal_cell(&row, CellAddress { row: 0, column, key_column }).await?;
        self.settle().await?;
        self.await_data().await?;
        let Some(cell) = cell else { return Ok(None) };
        Ok(self.page.records(&record.name).mark_row_of(&cell).await?.then_some(cell))
    }

    /// The cell of a record that a description names by its header, where no field has that name. A column that a
    /// virtualised table has not drawn is scrolled into view.
    pub(in crate::pipeline) async fn find_in_record(
        &mut self,
        description: &Description,
        purpose: Purpose,
    ) -> Result<Option<Element>> {
        let is_named = |record: &&ActiveRecord| Some(&record.name) == description.record.as_ref();
        let Some(record) = self.options.records.iter().rfind(is_named) else { return Ok(None) };
        let (target, listing) = (Target::Described(description.clone()), &record.listing);
        let may_be_cell = description.role.is_none() && matches!(purpose, Purpose::Read | Purpose::Fill);
        let header = position_of(&listing.headers, &description.name).filter(|_| may_be_cell);
        let may_be_undrawn = listing.is_windowed && !description.name.is_empty();
        if (!may_be_undrawn && (header.is_none() || purpose == Purpose::Read))
            || !matches!(self.page.locate(&target, purpose).await, Err(NotFound { .. }))
        {
            return Ok(None);
        }
        let column = header.or_else(|| position_of(&record.record().content.cells, &description.name));
        if let Some(column) = column.filter(|_| may_be_undrawn) {
            self.reveal_in_record(record, column).await?;
        }
        if purpose != Purpose::Fill || self.page.locate(&target, purpose).await.is_ok() {
            return Ok(None);
        }
        Ok(self.page.locate(&target, Purpose::Read).await.ok().filter(|element| element.label.role == "cell"))
    }
}
