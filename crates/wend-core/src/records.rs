//! The records of a list on a page, and knowing each of them again after the list has changed.
//!
//! A loop lists all its records before its first turn. A record that has not had its turn is then nearly always as it was
//! listed, whatever the earlier turns have done to the others.

use std::collections::{HashMap, HashSet};
use std::fmt::{self, Display};
use std::sync::Arc;

use serde::Deserialize;

use crate::table::{DrawnRow, Table};
use crate::target::Target;
use crate::text::{Quoted, clip};

/// Which records a loop goes through.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Query {
    pub series: Series,
    pub paging: Paging,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Series {
    /// The rows of the table with this name, or of the only one.
    Table(Option<String>),
    Matches(Box<Target>),
    /// The page's one list of like cards.
    #[default]
    Cards,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Paging {
    /// The page has all the records.
    #[default]
    Unpaged,
    ThisPage,
    Following(Target),
    Scrolling,
}

impl Paging {
    pub fn pager(&self) -> Option<&Target> {
        if let Self::Following(target) = self { Some(target) } else { None }
    }
}

impl Query {
    pub fn targets_mut(&mut self) -> Vec<&mut Target> {
        let own = if let Series::Matches(target) = &mut self.series { Some(&mut **target) } else { None };
        let pager = if let Paging::Following(target) = &mut self.paging { Some(target) } else { None };
        own.into_iter().chain(pager).collect()
    }
}

impl Display for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.series, self.paging)
    }
}

impl Display for Series {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Table(Some(name)) => write!(f, "table {}", Quoted(name)),
            Self::Table(None) => f.write_str("table"),
            Self::Matches(target) => target.fmt(f),
            Self::Cards => f.write_str("the list"),
        }
    }
}

/// The words begin with a space, if there are any.
impl Display for Paging {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unpaged => Ok(()),
            Self::ThisPage => f.write_str(" on this page"),
            Self::Following(target) => write!(f, " following {target}"),
            Self::Scrolling => f.write_str(" scrolling"),
        }
    }
}

/// What a row or a card shows and holds.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct Content {
    /// A row's cells. For a card: the text of the match, and then each text, link and picture of the card.
    pub cells: Vec<String>,
    /// The keys in its markup, and the addresses of its links.
    pub marks: Vec<String>,
}

impl Content {
    fn fields(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().chain(&self.marks).map(String::as_str).filter(|field| !field.is_empty())
    }

    /// How a message names the record.
    pub fn title(&self) -> String {
        let mut texts = Vec::<&str>::new();
        for cell in self.cells.iter().filter(|cell| !cell.is_empty() && !cell.contains("://")) {
            if texts.len() < 3 && !texts.iter().any(|text| text.contains(cell)) {
                texts.push(cell);
            }
        }
        Quoted(&clip(&texts.join(" | "), 80)).to_string()
    }
}

/// One record, with where it was when it was listed.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Record {
    pub content: Content,
    /// For a card: what each cell is called, such as `title` or `price`, and where in the card it stands.
    pub labels: Vec<(String, String)>,
    /// The address of its page, and that page's number from 0.
    pub address: Arc<str>,
    pub page: usize,
    /// In a virtualised list: its place, and how far to scroll for it.
    pub place: f64,
    pub offset: f64,
}

impl From<DrawnRow> for Record {
    fn from(DrawnRow { cells, mut links, labels, page: (address, page), place, offset, .. }: DrawnRow) -> Self {
        links.retain(|link| !link.is_empty());
        Self { content: Content { cells, marks: links }, labels, address, page, place, offset }
    }
}

/// All the records of a loop, in the order of its turns.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Listing {
    pub query: Query,
    /// Empty unless the records are a table's rows.
    pub headers: Vec<String>,
    pub records: Vec<Record>,
    /// The list draws only the records in view.
    pub is_windowed: bool,
    /// Opening the address of a record's page would not bring every record back.
    pub is_transient: bool,
    /// The records that hold each text.
    holders: HashMap<String, Vec<usize>>,
    /// The columns that only count the rows, and so say nothing of a record once another has gone.
    counters: Vec<usize>,
}

/// Which of the drawn records is the wanted one.
#[derive(Debug, PartialEq, Eq)]
pub enum Recognition {
    At(usize),
    Absent,
    /// Several look the same, and nothing tells which of them has had its turn.
    Doubtful,
}

impl Listing {
    pub fn new(query: Query, headers: Vec<String>, records: Vec<Record>) -> Self {
        let is_counter = |column: &usize| {
            let number = |record: &Record| record.content.cells.get(*column)?.trim_matches(['#', '.']).parse().ok();
            records.iter().zip(1usize..).all(|(record, place)| number(record) == Some(place))
        };
        let counters = (0..records.first().map_or(0, |first| first.content.cells.len())).filter(is_counter).collect();
        let mut listing = Self { query, headers, counters, ..Self::default() };
        for (at, record) in records.iter().enumerate() {
            for text in listing.texts(&record.content) {
                listing.holders.entry(text.into()).or_default().push(at);
            }
        }
        Self { records, ..listing }
    }

    /// Whether a page at this address may be the list's. A site often comes back to it with another query.
    pub fn is_list_at(&self, address: &str) -> bool {
        let path = |address: &str| address.split('?').next().map(|path| path.trim_end_matches(['#', '/']).to_owned());
        let pages = self.records.chunk_by(|one, next| one.address == next.address);
        pages.into_iter().any(|page| path(&page[0].address) == path(address))
    }

    pub fn has_pages_at_one_address(&self) -> bool {
        self.records.windows(2).any(|pair| pair[0].page != pair[1].page && pair[0].address == pair[1].address)
    }

    /// The first column whose text tells the record at `at` from all the others.
    pub fn key_column(&self, at: usize) -> Option<usize> {
        let cells = &self.records[at].content.cells;
        let is_own = |column: &usize| !self.counters.contains(column) && self.owner(&cells[*column]) == Some(at);
        (0..cells.len()).find(is_own).or(self.counters.first().copied())
    }

    /// The cards as a table, with a column for each place in a card. What a card has several of is joined by commas.
    pub fn to_table(&self) -> Table {
        let (mut columns, mut rows) = (Vec::new(), Vec::new());
        for Record { content, labels, .. } in &self.records {
            let mut row = vec![String::new(); columns.len()];
            for (label, value) in labels.iter().zip(&content.cells).skip(1) {
                let at = columns.iter().position(|own| *own == label).unwrap_or_else(|| {
                    columns.push(label);
                    row.push(String::new());
                    columns.len() - 1
                });
                row[at] = if row[at].is_empty() { value.clone() } else { format!("{}, {value}", row[at]) };
            }
            rows.push(row);
        }
        Table::new(&columns.into_iter().map(|(name, _)| name.clone()).collect::<Vec<_>>(), &rows)
    }

    /// The different texts of a record, in their order, without those of the columns that count.
    fn texts<'a>(&self, Content { cells, marks }: &'a Content) -> Vec<&'a str> {
        let cells = cells.iter().enumerate().filter(|(at, _)| !self.counters.contains(at)).map(|(_, cell)| cell);
        let mut seen = HashSet::new();
        cells.chain(marks).map(String::as_str).filter(|text| !text.is_empty() && seen.insert(*text)).collect()
    }

    /// The record that alone had this text.
    fn owner(&self, text: &str) -> Option<usize> {
        if let [only] = self.holders.get(text)?[..] { Some(only) } else { None }
    }

    /// The texts that the record at `at` alone had, in their order.
    fn telling(&self, at: usize) -> Vec<&str> {
        self.texts(&self.records[at].content).into_iter().filter(|text| self.owner(text).is_some()).collect()
    }

    /// For each record, how many of the texts that it alone had are in `seen`.
    fn votes(&self, seen: &Content) -> HashMap<usize, usize> {
        let mut votes = HashMap::new();
        for owner in self.texts(seen).into_iter().filter_map(|text| self.owner(text)) {
            *votes.entry(owner).or_default() += 1;
        }
        votes
    }

    /// Whether `seen`, which was the record at `at`, now shows another. A page may reuse an element for the next record.
    pub fn has_become_another(&self, at: usize, seen: &Content) -> bool {
        let own = &self.records[at].content;
        let votes = self.votes(seen);
        // One text may be a status that the turn has given this record too. A virtualised table may draw no other.
        let is_outvoted = votes.iter().any(|(&other, &count)| {
            let has_key = || self.telling(other).first().is_some_and(|key| self.texts(seen).contains(key));
            count > votes.get(&at).copied().unwrap_or(0) && (count > 1 || self.is_windowed || has_key())
        });
        let holders = self.texts(seen).into_iter().filter_map(|text| self.holders.get(text));
        let rarest = holders.min_by_key(|holders| holders.len()).into_iter().flatten();
        seen != own && (is_outvoted || rarest.into_iter().any(|&other| self.records[other].content == *seen))
    }

    /// Whether `seen` is the record at `at` with some of its texts changed. It must have kept the first of the texts that
    /// told that record from the others, or most of them, and fit no other record as well.
    pub fn resembles(&self, at: usize, seen: &Content) -> bool {
        let (own, now) = (self.texts(&self.records[at].content), self.texts(seen));
        let (telling, mut votes) = (self.telling(at), self.votes(seen));
        let kept = votes.remove(&at).unwrap_or_default();
        let has_first = telling.first().is_some_and(|first| now.contains(first));
        let has_half = 2 * own.iter().filter(|text| now.contains(text)).count() >= own.len();
        let has_most = 2 * kept > telling.len();
        // With one record, every text tells, even a status that any newcomer would have.
        let is_enough =
            if self.records.len() == 1 { has_first && has_most } else { has_most || (has_first && has_half) };
        is_enough && votes.values().all(|&other| other < kept)
    }

    /// The records that were listed with the same content as the one at `at`, and that one too.
    pub fn twins(&self, at: usize) -> Vec<usize> {
        let own = &self.records[at].content;
        let rarest = self.texts(own).into_iter().map(|text| &self.holders[text]).min_by_key(|holders| holders.len());
        let candidates = rarest.cloned().unwrap_or_else(|| (0..self.records.len()).collect());
        candidates.into_iter().filter(|&other| self.records[other].content == *own).collect()
    }

    /// Finds the record at `at` among all those of one page. The records before it have had their turns.
    pub fn recognise(&self, at: usize, drawn: &[Content]) -> Recognition {
        let positions = |test: &dyn Fn(&Content) -> bool| (0..drawn.len()).filter(|&own| test(&drawn[own])).collect();
        let record = &self.records[at];
        let same: Vec<_> = positions(&|seen| *seen == record.content);
        let twins = self.twins(at);
        if twins.len() > 1 && !same.is_empty() {
            // Those that have had their turns may have changed or gone, so the ones to come are the last.
            let to_come = twins.iter().filter(|&&twin| twin >= at).count();
            let is_one_page = twins.iter().all(|&twin| self.records[twin].page == record.page);
            let position = same.len().checked_sub(to_come).filter(|_| is_one_page && same.len() <= twins.len());
            return position.map_or(Recognition::Doubtful, |position| Recognition::At(same[position]));
        }
        let found = if same.is_empty() { positions(&|seen| self.resembles(at, seen)) } else { same };
        match found[..] {
            [] => Recognition::Absent,
            [only] => Recognition::At(only),
            _ => Recognition::Doubtful,
        }
    }

    /// For each record, a text that is the same in a later run, even if a turn has changed the record. That is the first
    /// mark or column that differs for all of them, or else all that the record holds.
    pub fn keys(&self) -> Vec<String> {
        let contents = || self.records.iter().map(|record| &record.content);
        let Some(first) = contents().next() else { return Vec::new() };
        let unique = |keys: Option<Vec<&str>>| {
            let keys =
                keys.filter(|keys| keys.iter().collect::<HashSet<_>>().len() == keys.len() && !keys.contains(&""))?;
            Some(keys.into_iter().map(Into::into).collect())
        };
        // An address's query may hold a token that is new on each visit.
        let by_mark = |at: usize| unique(contents().map(|own| own.marks.get(at)?.split('?').next()).collect());
        let by_cell = |at: usize| unique(contents().map(|own| own.cells.get(at).map(String::as_str)).collect());
        let columns = || (0..first.cells.len()).filter(|at| !self.counters.contains(at) && !self.headers.is_empty());
        let parts = || (1..first.cells.len()).filter(|_| self.headers.is_empty());
        let keys = (0..first.marks.len()).find_map(by_mark).or_else(|| columns().chain(parts()).find_map(by_cell));
        keys.unwrap_or_else(|| contents().map(|own| own.fields().collect::<Vec<_>>().join("\n")).collect())
    }

    /// Each text by which [`Self::keys`] could know one of these records, if it stood among others.
    pub fn possible_keys(&self) -> Vec<String> {
        let mut keys = Vec::new();
        for own in self.records.iter().map(|record| &record.content) {
            keys.extend(own.marks.iter().filter_map(|mark| mark.split('?').next()).map(str::to_owned));
            keys.extend(own.cells.iter().cloned());
            keys.push(own.fields().collect::<Vec<_>>().join("\n"));
        }
        keys
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn row(cells: &str) -> Content {
        Content { cells: cells.split(' ').map(Into::into).collect(), marks: Vec::new() }
    }

    fn listing(rows: &[Content]) -> Listing {
        let records = rows.iter().map(|content| Record { content: content.clone(), ..Record::default() }).collect();
        Listing::new(Query::default(), vec!["A".into()], records)
    }

    fn recognise(listed: &str, at: usize, drawn: &str) -> Recognition {
        let rows = |rows: &str| rows.split(", ").map(row).collect::<Vec<_>>();
        listing(&rows(listed)).recognise(at, &rows(drawn))
    }

    #[test]
    fn a_record_is_known_by_what_it_alone_had() {
        use Recognition::{Absent, At, Doubtful};
        for (listed, at, drawn, expected) in [
            ("1 Ann, 2 Bob, 3 Cat", 1, "1 Bob, 2 Cat", At(0)),
            ("A-1 open 9:00, A-10 open 9:05", 1, "A-1 done 9:05", Absent),
            ("A-1 open 9:00, A-10 open 9:05", 1, "A-10 open 9:06, A-1 done 9:01", At(0)),
            ("A-1 open 5, A-2 open 7", 1, "A-1 open 5, A-3 open 7", Absent),
            ("A-1 open", 0, "A-2 open", Absent),
            ("x open, x open, x open", 1, "x open, x open, x open", At(1)),
            ("x open, x open, x open", 1, "x done, x open, x open", At(1)),
            ("x open, x open, x open", 2, "x open", At(0)),
            ("x open, x open", 1, "x open, x open, x open", Doubtful),
            ("Ann open, Ann done", 1, "Ann done, Ann done", Doubtful),
        ] {
            assert_eq!(recognise(listed, at, drawn), expected, "{at} of {listed} in {drawn}");
        }
    }

    #[test]
    fn an_element_is_kept_while_it_is_edited_and_not_once_it_is_reused() {
        let listing = listing(&["1 Ann open", "2 Bob open", "3 Cat done"].map(row));
        assert!(!listing.has_become_another(0, &row("1 Anna done")));
        assert!(listing.has_become_another(0, &row("1 Bob open")));
    }

    #[test]
    fn a_key_outlasts_a_change_to_its_record() {
        let before = listing(&["1 open A-7", "2 open A-9"].map(row));
        assert_eq!(before.keys(), ["A-7", "A-9"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        /// Each turn removes, renames, copies or moves its record, and the rows are numbered anew.
        #[test]
        fn each_record_is_found_whatever_the_turns_before_it_did(turns in prop::collection::vec((0..5u8, 0..50usize), 1..25)) {
            let mut site: Vec<_> = (0..turns.len()).map(|id| (id, format!("R-{id} open {}", 100 + id % 3))).collect();
            let draw = |site: &[(usize, String)]| {
                site.iter().zip(1..).map(|((_, cells), number)| row(&format!("{number} {cells}"))).collect::<Vec<_>>()
            };
            let listing = listing(&draw(&site));
            for (id, (action, place)) in turns.into_iter().enumerate() {
                let at = site.iter().position(|(own, _)| *own == id).unwrap();
                prop_assert_eq!(listing.recognise(id, &draw(&site)), Recognition::At(at));
                let (_, cells) = site.remove(at);
                let place = place % (site.len() + 1);
                match action {
                    0 => {}
                    1 => site.insert(place, (id, format!("N-{id} done 100"))),
                    2 => site.insert(place, (id, cells.replace("open", "done"))),
                    3 => site.extend([(id, cells.clone()), (usize::MAX, cells.replace("R-", "C-"))]),
                    _ => site.insert(at, (id, cells)),
                }
            }
        }
    }
}
