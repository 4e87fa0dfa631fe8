//! Reading all of one page of a table: scrolling until no more rows come, and waiting while it is busy.

use tokio::time::Instant;
use wend_browser::{Element, Op, TableRows};
use wend_core::table::{Incomplete, Since, TableView};

use super::Collection;
use crate::error::{Error, Result};
use crate::pipeline::Pipeline;

/// The least that a windowed table is scrolled at a time, in screens. Each window overlaps the one before.
const WINDOW_STEP: f64 = 0.8;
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
            let step = view.to_last_row.max(WINDOW_STEP);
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
            let TableRows { mut view, scroller } = self.look_at(collection, since, pass.windowed).await?;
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
                    self.scroll_rows(scroller, view.to_start, &mut pass).await?;
                    continue;
                }
            }
            collection.rows.check(&view)?;
            let has_grown = collection.rows.drawn() > before;
            if has_grown {
                (pass.goal, pass.stalls, busy_until) = (Goal::TableEnd, 0, busy_until.filter(|_| pass.windowed));
            }
            // While a scroll brings rows at once, its timers need no wait: one of them may only fade a scroll bar.
            let is_flowing = has_grown && !is_loading && view.to_end > LEAST_SCROLL;
            if !is_flowing && std::mem::take(&mut pass.is_pending) {
                self.await_rows(collection).await?;
            } else if let Some((scroller, screens)) = scroller.zip(pass.next_scroll(&view)?) {
                if !self.scroll_rows(&scroller, screens, &mut pass).await? {
                    pass.goal = Goal::Nowhere;
                }
                since = Since::Scroll;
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

    /// Scrolls, and returns whether anything moved.
    async fn scroll_rows(&mut self, scroller: &Element, screens: f64, pass: &mut ScrollPass) -> Result<bool> {
        if screens.abs() <= LEAST_SCROLL {
            return Ok(false);
        }
        pass.is_pending = true;
        Ok(self.execute(Op::Scroll { element: Some(scroller.clone()), pages: screens }).await?.0 == true)
    }

    /// Waits for what a scroll or a page turn has asked for, and fails if the site answers with an error.
    pub(super) async fn await_rows(&mut self, collection: &Collection<'_>) -> Result<()> {
        self.await_data().await?;
        let mut errors = self.page.errors_on_page().await?;
        errors.retain(|error| !collection.standing_errors.contains(error));
        if errors.is_empty() { Ok(()) } else { Err(Error::from(Incomplete::SiteError).quoting(errors)) }
    }

    /// Reads the table once, and finds it again if the page has replaced it.
    async fn look_at(&mut self, collection: &mut Collection<'_>, since: Since, windowed: bool) -> Result<TableRows> {
        let headers = collection.headers.as_deref();
        match collection.table.table_rows(since, windowed).await {
            Ok(rows) if headers.is_none_or(|headers| rows.view.headers == headers) => return Ok(rows),
            Err(error) if !error.is_gone() => return Err(error.into()),
            _ => self.renew_deadline(),
        }
        loop {
            let looked = async {
                let table = self.find_table(collection.name, headers).await?;
                Result::Ok((table.table_rows(Since::Start, windowed).await?, table))
            };
            match looked.await {
                Ok((rows, table)) => {
                    collection.table = table;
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
