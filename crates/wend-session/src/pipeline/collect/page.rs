//! Reading all of one page of a table: scrolling until no more rows come, and waiting while it is busy.

use tokio::time::Instant;
use wend_browser::{Element, Op, TableRows};
use wend_core::policy::Checkable;
use wend_core::table::{Incomplete, Since, TableView};
use wend_core::verb::Verb;

use super::find::has_headers;
use super::{Collection, Source};
use crate::error::{Error, Result};
use crate::pipeline::Pipeline;
use crate::pipeline::consent::Consent;

/// How many screens a windowed table is scrolled where its rows do not tell. Each window overlaps the one before.
const WINDOW_STEP: f64 = 0.8;
const LEAST_STEP: f64 = 0.1;
/// A scroll of fewer screens than this would move nothing.
const LEAST_SCROLL: f64 = 0.003;
const MAX_SCROLLS: usize = 100_000;
/// A windowed table that undoes this many scrolls in a row cannot be scrolled through.
const MAX_STALLS: usize = 10;

/// Where to scroll next. A page may load more when the table's end comes into view, or only at its very bottom.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Goal {
    #[default]
    TableEnd,
    Bottom,
    Nowhere,
}

/// The scrolling through one page.
#[derive(Default)]
struct ScrollPass {
    goal: Goal,
    windowed: bool,
    /// What the latest scroll has begun has not been waited for.
    is_pending: bool,
    /// How far the table's end was before the latest scroll, and how many scrolls in a row have brought it no nearer.
    to_end: f64,
    stalls: usize,
}

impl ScrollPass {
    /// The next scroll that would move something, in screens. The goal moves on as it is reached.
    fn next_scroll(&mut self, view: &TableView) -> Result<Option<f64>> {
        if self.goal == Goal::TableEnd {
            self.stalls = if view.to_end < self.to_end { 0 } else { self.stalls + 1 };
            self.to_end = view.to_end;
            if self.stalls > MAX_STALLS {
                return Err(Incomplete::Gap.into());
            }
            let step = if view.to_next_rows > LEAST_STEP { view.to_next_rows } else { WINDOW_STEP };
            if view.windowed && view.to_end > step {
                return Ok(Some(step));
            }
            self.goal = Goal::Bottom;
            if view.to_end.abs() > LEAST_SCROLL {
                return Ok(Some(view.to_end));
            }
        }
        let is_due = std::mem::replace(&mut self.goal, Goal::Nowhere) == Goal::Bottom;
        Ok((is_due && view.to_bottom > LEAST_SCROLL).then_some(view.to_bottom))
    }
}

impl Pipeline<'_> {
    /// Adds the rows of one page to the collection, and returns the last view of it.
    pub(super) async fn read_page(&mut self, collection: &mut Collection<'_>, mut since: Since) -> Result<TableView> {
        let mut pass = ScrollPass::default();
        let (mut redrawn, mut busy_until) = (false, None);
        for _ in 0..MAX_SCROLLS {
            let TableRows { mut view, scroller } = self.look_at(collection, since, &pass).await?;
            self.note_page(collection, &mut view);
            if (view.is_doubtful || (pass.windowed && self.page.is_loading())) && pass.is_pending {
                self.finish_scroll(collection, &mut pass).await?;
                continue;
            }
            let is_enough = pass.windowed && self.has_enough(collection, &view).await?;
            redrawn |= view.redrawn && since != Since::Scroll;
            let is_loading = view.status.busy || view.rows.iter().any(|row| row.cells.concat().is_empty());
            let (rows, before) = (std::mem::take(&mut view.rows), collection.rows.drawn());
            if pass.windowed {
                collection.rows.add_window(rows)?;
            } else if view.kept > 0 && view.kept != before {
                since = Since::Start;
                continue;
            } else {
                let have_stayed = collection.rows.add_drawn(view.kept, rows);
                // A table whose rows change as it scrolls is windowed, whatever its size suggests.
                let is_windowed = view.windowed || (since == Since::Scroll && !have_stayed);
                if let Some(scroller) = scroller.as_ref().filter(|_| is_windowed) {
                    collection.rows.restart_page();
                    (pass.goal, pass.windowed, since) = (Goal::TableEnd, true, Since::Scroll);
                    // Even a scroll that moves nothing brings the table into view, and marks what follows as reading.
                    self.scroll_rows(scroller, view.to_start, &mut pass).await?;
                    self.finish_scroll(collection, &mut pass).await?;
                    continue;
                }
            }
            collection.rows.check(&view)?;
            if is_enough {
                self.finish_scroll(collection, &mut pass).await?;
                return Ok(view);
            }
            if collection.rows.drawn() > collection.max_rows {
                return Err(Incomplete::TooLongToScan.into());
            }
            let has_grown = collection.rows.drawn() > before;
            if has_grown {
                (pass.goal, pass.stalls, busy_until) = (Goal::TableEnd, 0, busy_until.filter(|_| pass.windowed));
            }
            // While a scroll brings rows at once, its timers need no wait: one of them may only fade a scroll bar.
            let is_flowing = has_grown && !is_loading && view.to_end > LEAST_SCROLL;
            if !is_flowing && pass.is_pending {
                self.finish_scroll(collection, &mut pass).await?;
            } else if let Some((scroller, screens)) = scroller.zip(pass.next_scroll(&view)?) {
                if screens.abs() <= LEAST_SCROLL || !self.scroll_rows(&scroller, screens, &mut pass).await? {
                    pass.goal = Goal::Nowhere;
                }
                since = Since::Scroll;
            } else if pass.is_pending {
                self.finish_scroll(collection, &mut pass).await?;
            } else if view.status.busy {
                if Instant::now() >= *busy_until.get_or_insert(Instant::now() + self.timeout()) {
                    return Err(Incomplete::Loading.into());
                }
                self.page.changed().await;
                self.await_rows(collection).await?;
                // The rows that were read while it was busy may be those of the page before.
                since = Since::Start;
                if pass.windowed {
                    pass = ScrollPass::default();
                }
            } else if let Some(failure) = view.status.failure {
                return Err(Error::from(Incomplete::SiteError).quoting(vec![failure]));
            } else {
                return Ok(TableView { redrawn, ..view });
            }
        }
        Err(Incomplete::TooLong.into())
    }

    /// Whether a scan may stop at this window.
    async fn has_enough(&self, collection: &mut Collection<'_>, view: &TableView) -> Result<bool> {
        if let Some(sought) = collection.sought
            && sought.is_in(self.page, view).await?
        {
            collection.sought = None;
            return Ok(true);
        }
        Ok(!view.status.busy && collection.until.is_some_and(|until| until(view)))
    }

    /// Notes in each row which page it is on.
    pub(super) fn note_page(&self, collection: &Collection<'_>, view: &mut TableView) {
        let page = (self.page.url().into(), collection.turns);
        view.rows.iter_mut().for_each(|row| row.page.clone_from(&page));
    }

    /// Scrolls, and returns whether anything moved. The page is not waited for: a grid that has drawn its rows may keep
    /// a timer running for ten times as long.
    async fn scroll_rows(&mut self, scroller: &Element, screens: f64, pass: &mut ScrollPass) -> Result<bool> {
        let permit = loop {
            let prepared = self.page.prepare(Op::Scroll { element: Some(scroller.clone()), pages: screens }).await?;
            let facts = prepared.facts().clone();
            let Consent::Given(permit) = self.consent(prepared).await? else { continue };
            // Any other step scrolls only to find what it is about, and its input is still to come.
            if !self.acted
                && self.step.is_some_and(|step| {
                    matches!(step.verb, Verb::Collect { .. } | Verb::ListRecords { .. } | Verb::SeekRecord { .. })
                })
            {
                self.begin_input(&facts).await;
                (self.acted, self.log.acted) = (true, true);
            }
            break permit;
        };
        self.page.context().set_can_ask(self.questions.asker.is_some());
        pass.is_pending = true;
        let has_moved = self.page.commit(permit).await? == true;
        if !pass.windowed {
            self.settle().await?;
        }
        Ok(has_moved)
    }

    /// Waits for all that the latest scroll has begun.
    async fn finish_scroll(&mut self, collection: &Collection<'_>, pass: &mut ScrollPass) -> Result<()> {
        pass.is_pending = false;
        if pass.windowed {
            self.log.may_look_different |= self.settle().await?.may_look_different;
        }
        self.await_rows(collection).await
    }

    /// Waits for what a scroll or a page turn has asked for, and fails if the site answers with an error.
    pub(super) async fn await_rows(&mut self, collection: &Collection<'_>) -> Result<()> {
        self.await_data().await?;
        let mut errors = self.page.errors_on_page().await?;
        errors.retain(|error| !collection.standing_errors.contains(error));
        if errors.is_empty() { Ok(()) } else { Err(Error::from(Incomplete::SiteError).quoting(errors)) }
    }

    /// Reads the table once, and finds it again if the page has replaced it.
    async fn look_at(&mut self, collection: &mut Collection<'_>, since: Since, pass: &ScrollPass) -> Result<TableRows> {
        let table = match &collection.source {
            Source::Table(table) => table,
            Source::Matches { name, target } => {
                let mut rows = self.look_at_matches(name, target, pass.windowed).await?;
                // Nothing but waiting tells that a virtualised list has drawn what a scroll has asked for.
                rows.view.is_doubtful = pass.windowed;
                return Ok(rows);
            }
        };
        let headers = collection.headers.as_deref();
        let (windowed, settled) = (pass.windowed, !pass.is_pending);
        let read = async |table: &Element, since| {
            if windowed { table.table_window(settled).await } else { table.table_rows(since).await }
        };
        let is_same = |view: &TableView| {
            headers.is_none_or(|headers| has_headers(&view.headers, view.windowed && !windowed, headers))
        };
        match read(table, since).await {
            Ok(rows) if is_same(&rows.view) => return Ok(rows),
            Err(error) if !error.is_gone() => return Err(error.into()),
            _ => self.renew_deadline(),
        }
        loop {
            let looked = async {
                let table = self.find_table(collection.name, headers).await?.element;
                let rows = read(&table, Since::Start).await?;
                if is_same(&rows.view) { Ok((rows, table)) } else { Err(Error::failed("its columns have changed")) }
            };
            match looked.await {
                Ok((rows, table)) => {
                    collection.source = Source::Table(table.into());
                    return Ok(rows);
                }
                Err(error) if self.can_retry(error.browser(), true) => self.page.changed().await,
                Err(error) => {
                    return Err(error.reworded(|message| format!("the table is not complete: later on, {message}")));
                }
            }
        }
    }
}
