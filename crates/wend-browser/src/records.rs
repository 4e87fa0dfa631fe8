//! The records that a flow's loop goes through, and the mark on the one that it is at.

use wend_core::matching::{Choice, Purpose, choose};
use wend_core::records::Content;
use wend_core::target::Target;

use crate::element::Element;
use crate::frame::{Frame, PAGE_TIMEOUT};
use crate::locate::{self, Match};
use crate::page::Page;
use crate::script::types::CardList;
use crate::script::{Call, call};
use crate::table::TableRows;
use crate::{Error, Result};

/// The list of the loop with this name. A target that is `in` that name is looked for inside the marked record.
#[derive(Clone, Copy)]
pub struct Records<'a> {
    page: &'a Page,
    name: &'a str,
}

impl Page {
    pub fn records<'a>(&'a self, name: &'a str) -> Records<'a> {
        Records { page: self, name }
    }

    /// The lists of like cards that may be the page's main one.
    pub async fn card_lists(&self) -> Result<Vec<CardList>> {
        Ok(self.tabs().in_every_frame(call::FindCards {}).await?.into_iter().flat_map(|(_, lists)| lists).collect())
    }
}

impl Records<'_> {
    /// The answer of the frame that has one.
    async fn ask<T, C: Call<Output = Option<T>> + Clone>(self, call: C) -> Result<Option<(Frame, T)>> {
        let answers = self.page.tabs().in_every_frame(call).await?;
        Ok(answers.into_iter().find_map(|(frame, answer)| Some((frame, answer?))))
    }

    async fn matches(self, target: &Target) -> Result<Vec<Match>> {
        let tabs = self.page.tabs();
        let Target::Described(description) = target else { return locate::css_matches(tabs, target).await };
        let (found, matches) = locate::search(tabs, description, Purpose::Exists).await?;
        Ok(match choose(description, Purpose::Exists, &found.candidates, &found.landmarks) {
            Choice::One(at) => vec![matches[at].clone()],
            Choice::Several(indices) => indices.into_iter().map(|at| matches[at].clone()).collect(),
            Choice::None(_) => Vec::new(),
        })
    }

    /// Every match of the target that is shown, as the rows of a table. `None` if there is none.
    pub async fn read_matches(self, target: &Target, windowed: bool) -> Result<Option<TableRows>> {
        let matches = self.matches(target).await?;
        let Some(frame) = matches.first().map(|first| &first.frame) else { return Ok(None) };
        if matches.iter().any(|other| other.frame != *frame) {
            let candidates = vec!["they are in different frames, and a list is in one".into()];
            return Err(Error::Ambiguous { target: Box::new(target.clone()), count: matches.len(), candidates });
        }
        let indices = matches.iter().map(|own| own.index).collect();
        let rows = frame.walk(PAGE_TIMEOUT, call::ReadSeries { name: self.name, indices, windowed }).await?;
        Ok(rows.map(|rows| TableRows { view: rows.view, scroller: rows.scroller.map(|raw| Element::new(frame, raw)) }))
    }

    /// The rows that a table has drawn.
    pub async fn read_rows(self, table: &Element) -> Result<Vec<Content>> {
        Ok(table.evaluate(call::DrawnRecords { name: self.name, id: table.id }).await?.0)
    }

    /// Marks the record at this position of the latest read, or else the one after that which was marked last.
    pub async fn mark(self, index: Option<usize>) -> Result<Option<Content>> {
        Ok(self.ask(call::MarkRecord { name: self.name, index }).await?.map(|(_, content)| content.0))
    }

    /// Marks the row of a virtualised table that has this cell, and returns whether there is one.
    pub async fn mark_row_of(self, cell: &Element) -> Result<bool> {
        cell.evaluate(call::MarkRow { name: self.name, id: cell.id }).await
    }

    /// What the marked record shows now.
    pub async fn marked(self) -> Result<Option<Content>> {
        Ok(self.ask(call::MarkedRecord { name: self.name }).await?.map(|(_, content)| content.0))
    }

    pub async fn release(self) -> Result<()> {
        self.page.tabs().in_every_frame(call::ReleaseRecord { name: self.name }).await.map(drop)
    }

    /// Scrolls the virtualised list of the latest read.
    pub async fn scroll_to(self, offset: f64) -> Result<()> {
        self.page.tabs().in_every_frame(call::ScrollSeries { name: self.name, offset }).await.map(drop)
    }

    /// The control that turns the list of the latest read back by a page.
    pub async fn previous_page(self) -> Result<Option<Element>> {
        Ok(self.ask(call::PreviousPage { name: self.name }).await?.map(|(frame, raw)| Element::new(&frame, raw)))
    }
}
