//! Puts the rows of many views together, and decides whether they are all of the table.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::view::{Columns, DrawnRow, RowCount, TableView};
use crate::text::Quoted;

const MAX_PAGES: usize = 10_000;
const MAX_ROWS: usize = 1_000_000;
/// The most rows of a virtualised table that are scrolled through for a step other than `collect`.
pub const MAX_SCANNED_ROWS: usize = 10_000;
/// A pager that brings the very same page this many times leads to itself.
const SELF_LINK_REPEATS: usize = 3;
/// How many pages in a row may repeat earlier ones while the pager moves on.
const MAX_REPEATED_PAGES: usize = 20;

/// Why the rows are not known to be all of the table.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Incomplete {
    #[error("the next page answered HTTP {0}, so the table is not complete")]
    Status(u16),
    #[error("the table is not complete: the site shows an error. Try again later")]
    SiteError,
    #[error("the table is still loading, so it is not complete. Raise --timeout")]
    Loading,
    #[error("page {0} of the table has no rows, though the pager led to it, so the table may not be complete")]
    EmptyPage(usize),
    #[error(
        "the pager was clicked and no new page came, so the table may not be complete. Raise --timeout, or follow another control"
    )]
    NoNextPage,
    #[error("the pager keeps leading to rows that were read before, so the end of the table cannot be found")]
    Loop,
    #[error("the table has {rows} rows so far, and {} leads to more. Write following {}, or on this page for just these rows", Quoted(.name), Quoted(.name))]
    Pager { rows: usize, name: String },
    #[error(
        "the table goes on to page {0}. Follow the control that leads there, as in following css \".current + a\", or write on this page for just these rows"
    )]
    LaterPage(usize),
    #[error("the table is not complete: {rows} rows were read, and the page says {}. Follow its pager from the first page, or write on this page for just these rows", Quoted(.text))]
    Counted { rows: usize, text: String },
    #[error(
        "the table is not complete: {rows} rows were read, and it declares {declared}. Follow its pager from the first page, or write on this page for just these rows"
    )]
    Declared { rows: usize, declared: usize },
    #[error(
        "the table draws only {drawn} of its {all} columns, however it is scrolled. Use a wider --viewport, or the site's export"
    )]
    Columns { drawn: usize, all: usize },
    #[error("the table is not complete: it did not draw some rows as it was scrolled. Use the site's export")]
    Gap,
    #[error("the table has more than {MAX_PAGES} pages or {MAX_ROWS} rows. Filter it first")]
    TooLong,
    #[error(
        "the table draws only the rows in view, and has more than {MAX_SCANNED_ROWS}. Filter it first, or collect it"
    )]
    TooLongToScan,
    #[error("the table declares {declared} rows, and scrolling brings only {rows}. Use the site's export")]
    Unreached { rows: usize, declared: usize },
}

/// What has become of the rows since the pager was clicked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    Same,
    /// The rows have stayed and more have come, as with "Show more".
    Grown,
    Replaced,
}

/// Tells a page from another with the same rows.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct PageMark {
    pub position: String,
    /// Where the pager leads from here: nowhere on the last page, and to "" if it is a button.
    pub next: Option<String>,
}

/// How far a `collect` is meant to go, and how far its pager took it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Only the page at hand is wanted.
    ThisPage,
    /// No pager was named.
    Unpaged,
    /// The pager that was named never appeared.
    PagerMissing,
    PagerEnded,
}

#[derive(Default)]
pub struct Collector {
    /// The rows of the pages before the current one.
    earlier: Vec<DrawnRow>,
    current: Vec<DrawnRow>,
    /// How many rows the current page had when the pager was clicked, and those rows once they are replaced.
    length_at_turn: usize,
    replaced: Option<Vec<DrawnRow>>,
    turns: usize,
    has_grown: bool,
    mark: PageMark,
    /// The number of each page that has been seen, from 0, by its hash.
    seen: HashMap<u64, usize>,
    /// Turns that brought the very same page. They count as pages only if another page follows.
    unconfirmed: usize,
    repeated: usize,
    /// The length of `earlier` when a pager with no marks came to the first page again.
    wrapped_at: Option<usize>,
    count: Option<RowCount>,
    declared_rows: usize,
}

fn same_cells(a: &[DrawnRow], b: &[DrawnRow]) -> bool {
    a.iter().zip(b).all(|(a, b)| a.cells == b.cells)
}

impl Collector {
    /// How many rows the current page has.
    pub fn drawn(&self) -> usize {
        self.current.len()
    }

    pub fn pages(&self) -> usize {
        self.turns + 1
    }

    pub fn has_grown(&self) -> bool {
        self.has_grown
    }

    fn records(&self) -> impl Iterator<Item = &Vec<String>> {
        self.earlier.iter().chain(&self.current).map(|row| &row.cells).filter(|cells| !cells.is_empty())
    }

    /// Forgets the current page's rows, to read them again.
    pub fn restart_page(&mut self) {
        let mut rows = std::mem::take(&mut self.current);
        rows.truncate(self.length_at_turn);
        self.replaced.get_or_insert(rows);
    }

    /// Adds a view of a table that draws all its rows. Returns whether the previous view's rows are still there.
    pub fn add_drawn(&mut self, kept: usize, rows: Vec<DrawnRow>) -> bool {
        let have_stayed = kept > 0 || (rows.len() >= self.current.len() && same_cells(&rows, &self.current));
        if kept == 0 {
            self.restart_page();
        }
        self.current.extend(rows);
        have_stayed
    }

    /// Adds a view of a virtualised table. Positions are only estimates where rows differ in height, so the text of the
    /// rows also decides where they belong.
    pub fn add_window(&mut self, window: Vec<DrawnRow>) -> Result<(), Incomplete> {
        let (rows, Some(first)) = (&mut self.current, window.first()) else { return Ok(()) };
        let end = rows.last().map_or(first.place, |last| last.place + last.size);
        if window.iter().all(|row| row.size == 1.0) && first.place <= end {
            // Indices are exact, and a grid may keep its focused row drawn far from the others.
            for row in window {
                match rows.binary_search_by(|own| own.place.total_cmp(&row.place)) {
                    Ok(at) => rows[at] = row,
                    Err(at) => rows.insert(at, row),
                }
            }
            return Ok(());
        }
        let distance = |at: &usize| (rows.get(*at).map_or(end, |row| row.place) - first.place).abs();
        let nearest = |a: &usize, b: &usize| distance(a).total_cmp(&distance(b));
        let nearby = rows.len().saturating_sub(4 * window.len() + 100)..=rows.len();
        let by_place = nearby.clone().min_by(nearest).filter(|at| distance(at) < first.size.max(1.0) / 2.0);
        let agrees = |at: &usize| same_cells(&rows[*at..], &window);
        let by_text = || nearby.filter(|at| *at < rows.len() && agrees(at)).min_by(nearest);
        let start = by_place.filter(agrees).or_else(by_text).or(by_place).ok_or(Incomplete::Gap)?;
        rows.splice(start..rows.len().min(start + window.len()), window);
        Ok(())
    }

    /// Notes what the page declares, and checks what every view must satisfy.
    pub fn check(&mut self, view: &TableView) -> Result<(), Incomplete> {
        self.count = view.status.count.clone().or(self.count.take());
        self.declared_rows = if view.declared_rows > 0 { view.declared_rows } else { self.declared_rows };
        if self.turns >= MAX_PAGES || self.earlier.len() + self.current.len() > MAX_ROWS {
            return Err(Incomplete::TooLong);
        }
        view.missing_columns.map_or(Ok(()), |Columns { drawn, all }| Err(Incomplete::Columns { drawn, all }))
    }

    fn hash_of_page(&self, mark: &PageMark) -> u64 {
        let mut hasher = DefaultHasher::new();
        for row in &self.current {
            row.cells.hash(&mut hasher);
        }
        mark.hash(&mut hasher);
        hasher.finish()
    }

    /// The pager of the page with this mark is about to be clicked.
    pub fn begin_turn(&mut self, mark: PageMark) {
        if !self.has_grown {
            self.seen.entry(self.hash_of_page(&mark)).or_insert(self.turns);
        }
        (self.mark, self.length_at_turn, self.replaced) = (mark, self.current.len(), None);
    }

    pub fn change(&self) -> Change {
        let is_longer = self.current.len() > self.length_at_turn;
        let Some(before) = &self.replaced else { return if is_longer { Change::Grown } else { Change::Same } };
        if before.len() == self.current.len() && same_cells(before, &self.current) {
            return Change::Same;
        }
        // A list that grows may also sort or update some of the rows that it had.
        let now: HashSet<_> = self.current.iter().map(|row| &row.cells).collect();
        let stayed = before.iter().filter(|row| now.contains(&row.cells)).count();
        if is_longer && 2 * stayed >= before.len() { Change::Grown } else { Change::Replaced }
    }

    /// Whether the rows up to the latest turn meet a count that the page declares.
    pub fn meets_a_count(&self) -> bool {
        let before = self.earlier.iter().chain(self.replaced.as_ref().unwrap_or(&self.current));
        let rows = before.filter(|row| !row.cells.is_empty()).count();
        self.count.as_ref().map_or(self.declared_rows, |count| count.rows) == rows && rows > 0
    }

    /// Adds the page that a turn has brought. Returns whether to go on: a last page may lead to itself or to the first.
    pub fn end_turn(&mut self, mark: &PageMark, was_last: bool) -> Result<bool, Incomplete> {
        let change = self.change();
        if change == Change::Grown {
            (self.has_grown, self.unconfirmed) = (true, 0);
            self.turns += 1;
            return Ok(true);
        }
        let is_empty = self.current.iter().all(|row| row.cells.is_empty());
        if (change == Change::Same || is_empty) && (was_last || self.meets_a_count()) {
            return Ok(self.undo_turn());
        }
        if is_empty {
            return Err(Incomplete::EmptyPage(self.pages() + 1));
        }
        if change == Change::Same && (*mark == self.mark || self.has_grown) {
            self.unconfirmed += 1;
            return Ok(self.unconfirmed < SELF_LINK_REPEATS);
        }
        let seen_as = self.seen.get(&self.hash_of_page(mark)).copied();
        let has_marks = !mark.position.trim().is_empty() || mark.next.as_ref().is_some_and(|next| !next.is_empty());
        self.repeated = if seen_as.is_some() || change == Change::Same { self.repeated + 1 } else { 0 };
        match (seen_as, self.wrapped_at.take()) {
            (Some(0), _) if has_marks => return Ok(self.undo_turn()),
            (Some(_), _) if has_marks => return Err(Incomplete::Loop),
            (Some(1), Some(length)) => {
                self.earlier.truncate(length);
                self.current.clear();
                self.turns -= 1;
                return Ok(false);
            }
            _ if self.repeated > MAX_REPEATED_PAGES => return Err(Incomplete::Loop),
            _ => {}
        }
        let before = self.replaced.take().unwrap_or_else(|| self.current.clone());
        for _ in 0..=std::mem::take(&mut self.unconfirmed) {
            self.earlier.extend_from_slice(&before);
            self.turns += 1;
        }
        self.wrapped_at = (seen_as == Some(0)).then_some(self.earlier.len());
        Ok(true)
    }

    fn undo_turn(&mut self) -> bool {
        if let Some(before) = self.replaced.take() {
            self.current = before;
        }
        false
    }

    /// "9 items" under an order with three lines may be the sum of their quantities.
    fn is_sum_of_a_column(&self, total: usize) -> bool {
        let width = self.records().map(Vec::len).max().unwrap_or(0);
        let number = |row: &Vec<String>, column: usize| row.get(column)?.parse::<u32>().ok().map(u64::from);
        (0..width)
            .any(|column| self.records().map(|row| number(row, column)).sum::<Option<u64>>() == Some(total as u64))
    }

    /// The rows that [`Self::finish`] gives the cells of.
    pub fn rows(&self) -> impl Iterator<Item = &DrawnRow> {
        self.earlier.iter().filter(|row| !row.cells.is_empty()).chain(self.page())
    }

    /// Those of them that are on the current page.
    pub fn page(&self) -> impl Iterator<Item = &DrawnRow> {
        self.current.iter().filter(|row| !row.cells.is_empty())
    }

    /// The addresses in the cells of each record that [`Self::finish`] gives.
    pub fn links(&self) -> Vec<Vec<String>> {
        self.rows().map(|row| row.links.clone()).collect()
    }

    /// The records, if nothing on the `last` page says that there are more.
    pub fn finish(self, last: &TableView, reach: Reach) -> Result<Vec<Vec<String>>, Incomplete> {
        if reach != Reach::ThisPage {
            self.check_whole(last, reach)?;
        } else if let Some(shortfall) = self.shortfall(last) {
            return Err(shortfall);
        }
        let rows = self.earlier.into_iter().chain(self.current);
        Ok(rows.map(|row| row.cells).filter(|cells| !cells.is_empty()).collect())
    }

    /// Whether the current page lacks rows that the table declares, with no sign that they are on other pages.
    pub fn shortfall(&self, TableView { status, .. }: &TableView) -> Option<Incomplete> {
        let has_pages = status.next.is_some() || status.later_page.is_some() || !status.position.trim().is_empty();
        let (rows, declared) = (self.current.len(), self.declared_rows);
        (rows < declared && !has_pages).then_some(Incomplete::Unreached { rows, declared })
    }

    /// The rows of the current page.
    pub fn into_page(self) -> Vec<DrawnRow> {
        self.current
    }

    fn check_whole(&self, TableView { status, .. }: &TableView, reach: Reach) -> Result<(), Incomplete> {
        let rows = self.records().count();
        let is_counted = self.count.as_ref().is_some_and(|count| count.exact && count.rows <= rows);
        let may_go_on = reach != Reach::PagerEnded && !is_counted && !status.is_last_page;
        if let Some(next) =
            status.next.as_ref().filter(|next| may_go_on && (next.certain || reach == Reach::PagerMissing))
        {
            return Err(Incomplete::Pager { rows, name: next.name.clone() });
        }
        if let Some(page) = status.later_page.filter(|_| !is_counted) {
            return Err(Incomplete::LaterPage(page));
        }
        match &self.count {
            Some(count) if rows < count.rows && (count.exact || !self.is_sum_of_a_column(count.rows)) => {
                Err(Incomplete::Counted { rows, text: count.text.clone() })
            }
            _ if self.earlier.len() + self.current.len() < self.declared_rows => {
                Err(Incomplete::Declared { rows, declared: self.declared_rows })
            }
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One row for each letter, 10 pixels high, from `place` on.
    fn rows(letters: &str, place: f64) -> Vec<DrawnRow> {
        let row = |(at, letter): (u8, char)| DrawnRow {
            place: place + 10.0 * f64::from(at),
            size: 10.0,
            cells: vec![letter.into()],
            ..DrawnRow::default()
        };
        (0..).zip(letters.chars()).map(row).collect()
    }

    fn letters(collector: Collector) -> String {
        collector.finish(&TableView::default(), Reach::PagerEnded).unwrap().concat().concat()
    }

    /// Follows a button that is disabled on the last of `pages`.
    fn follow(pages: &str) -> Result<String, Incomplete> {
        let pages: Vec<_> = pages.split(' ').collect();
        let mark = |at: usize| PageMark { next: (at + 1 < pages.len()).then(String::new), ..PageMark::default() };
        let mut collector = Collector::default();
        collector.add_drawn(0, rows(pages[0], 0.0));
        for (at, page) in pages.iter().enumerate().skip(1) {
            collector.begin_turn(mark(at - 1));
            collector.add_drawn(0, rows(page, 0.0));
            if !collector.end_turn(&mark(at), false)? {
                break;
            }
        }
        Ok(letters(collector))
    }

    #[test]
    fn equal_pages_count_unless_the_pager_leads_to_itself_or_wraps_round() {
        for (pages, whole) in [
            ("ab ab cd", "ababcd"),
            ("ab ab", "abab"),
            ("ab cd ab ef", "abcdabef"),
            ("ab cd cd cd cd cd", "abcd"),
            ("ab cd e ab cd e", "abcde"),
            ("ab abcd abcde", "abcde"),
            ("ab cadb", "cadb"),
        ] {
            assert_eq!(follow(pages).as_deref(), Ok(whole), "{pages}");
        }
        assert_eq!(follow("ab  cd"), Err(Incomplete::EmptyPage(2)));
    }

    #[test]
    fn windows_are_joined_by_place_and_by_text() {
        let join = |windows: &[(&str, f64)]| {
            let mut collector = Collector::default();
            windows.iter().try_for_each(|(letters, place)| collector.add_window(rows(letters, *place)))?;
            Ok(letters(collector))
        };
        assert_eq!(join(&[("aaa", 0.0), ("aab", 20.0), ("c", 50.0)]), Ok("aaaabc".into()));
        assert_eq!(join(&[("abcd", 0.0), ("cdef", 31.0)]), Ok("abcdef".into()));
        assert_eq!(join(&[("abc", 0.0), ("ef", 40.0)]), Err(Incomplete::Gap));
    }
}
