//! The loops over the records of a page, and `visit`.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::Arc;

use wend_core::evidence::ledger::Ledger;
use wend_core::flow::{Control, Line};
use wend_core::matching::Purpose;
use wend_core::records::{Listing, Paging, Query, Series};
use wend_core::render::short_url;
use wend_core::report::{Failure, InputNumber};
use wend_core::secret::defused;
use wend_core::step::Step;
use wend_core::table::Table;
use wend_core::target::{Description, Target};
use wend_core::verb::{Button, Verb};
use wend_session::error::{Error, Result};
use wend_session::output::Output;
use wend_session::pipeline::{ActiveRecord, Sought};

use super::loops::record_of;
use super::turns::{Loop, Subject};
use super::{GO_ON, Played, Player};

/// How many pages of history a `visit` goes back through, before it opens the address that it came from.
const MAX_BACK: usize = 5;

/// Where the browser was, to come back to.
struct Place {
    tab: String,
    address: String,
    tabs: HashSet<String>,
}

/// A loop over the records of a page.
struct PageLoop<'a> {
    at: usize,
    name: &'a str,
    listing: Arc<Listing>,
    turns: Loop,
    start: Place,
    /// The latest input before the latest turn that was played.
    input: InputNumber,
    /// Some line looks inside the record, or for a text of it that only one of the list's pages has.
    needs_record: bool,
}

impl Player<'_, '_> {
    /// Takes a step that the line at `at` stands for, and has not written out.
    async fn take_own_step(&mut self, at: usize, verb: impl Into<Step>) -> Result<Output> {
        let records = self.state.records.clone();
        let done = self.take_step(&Line::new(verb.into(), None), self.step_options(at, &records)).await;
        self.after_step().await?;
        done.error.map_or(Ok(done.output), Err)
    }

    async fn list(&mut self, at: usize, name: &str, query: &Query) -> Result<Arc<Listing>> {
        match self.take_own_step(at, Verb::ListRecords { name: name.into(), query: query.clone().into() }).await {
            Ok(Output::Records(listing)) => Ok(listing),
            Ok(_) => Err(self.error_at(at, Error::failed("the records were not listed"))),
            Err(error) => Err(self.error_at(at, error)),
        }
    }

    async fn place(&mut self) -> Result<Place> {
        let page = self.runner.session.page().await?;
        let ((tab, address), tabs) = (page.place(), page.context().tabs().await?);
        Ok(Place { tab, address, tabs: tabs.into_iter().map(|tab| tab.target_id).collect() })
    }

    /// Closes the tabs that have been opened since, and goes back to the one of `place`.
    async fn return_to_tab(&mut self, at: usize, place: &Place) -> Result<()> {
        let page = self.runner.session.page().await?;
        if page.place().0 == place.tab {
            return Ok(());
        }
        for tab in page.context().tabs().await?.into_iter().filter(|tab| !place.tabs.contains(&tab.target_id)) {
            self.take_own_step(at, Verb::CloseTab { tab: Some(tab.id) }).await?;
        }
        let is_elsewhere = |tab: &wend_browser::TabInfo| tab.target_id == place.tab && !tab.current;
        if let Some(tab) = page.context().tabs().await?.into_iter().find(is_elsewhere) {
            self.take_own_step(at, Verb::SwitchTab { tab: tab.id }).await?;
        }
        Ok(())
    }

    /// Whether each turn of the loop at `at` begins with an `open`.
    fn opens_a_page(&self, at: usize) -> bool {
        let first = &self.flow.steps.lines[at + 1];
        !first.is_conditional() && matches!(first.verb(), Some(Verb::Open { .. }))
    }

    async fn begin_page_loop<'n>(&mut self, at: usize, name: &'n str, query: &Query) -> Result<PageLoop<'n>> {
        let listing = self.list(at, name, query).await?;
        let turns = self.begin_loop(at, name, Some(listing.records.len()))?;
        let steps = &self.flow.steps;
        let is_paged = listing.records.last().is_some_and(|last| last.page > 0) && !self.opens_a_page(at);
        let needs_record = matches!(steps.lines[at].control(), Some(Control::CollectEach(_)))
            || steps.lines[steps.block(at)].iter().any(|line| line.looks_in(name) || is_paged && line.looks_for(name));
        Ok(PageLoop { at, name, listing, turns, start: self.place().await?, input: self.latest_input(), needs_record })
    }

    /// Plays the turn of the record at `index`, from the page of the list that has it.
    async fn play_record(&mut self, own: &mut PageLoop<'_>, index: usize, subject: Subject) -> Played {
        let title = own.listing.records[index].content.title();
        let subject = Subject { title: Some(title.clone()), ..subject };
        let Some(turn) = self.next_turn(&mut own.turns, subject)? else { return GO_ON };
        let outer = self.state.records.len();
        let found = self.go_to_record(own, index).await;
        found.map_err(|error| self.in_turn(&own.turns, Some(&title), self.error_at(own.at, error)))?;
        own.input = self.latest_input();
        let played = self.play_turn(&own.turns, turn).await;
        self.state.records.truncate(outer);
        played
    }

    async fn go_to_record(&mut self, own: &PageLoop<'_>, index: usize) -> Result<()> {
        self.return_to_tab(own.at, &own.start).await?;
        let page = self.runner.session.page().await?;
        let record = ActiveRecord::new(own.name, &own.listing, index);
        if !own.needs_record {
            if !self.opens_a_page(own.at) && !own.listing.is_list_at(&page.url()) {
                self.take_own_step(own.at, Step::open(&*record.record().address)).await?;
            }
            return Ok(());
        }
        let is_at_hand = self.runner.mark_at_hand(&record, &self.state.records).await?;
        self.state.records.push(record);
        if !is_at_hand {
            let may_go_back = page.context().writes().ledger(Ledger::latest_writing_input) <= Some(own.input);
            self.take_own_step(own.at, Verb::SeekRecord { name: own.name.into(), may_go_back }).await?;
        }
        Ok(())
    }

    pub(super) async fn for_each_record(&mut self, at: usize, name: &str, query: &Query) -> Played {
        let mut own = self.begin_page_loop(at, name, query).await?;
        let listing = own.listing.clone();
        let is_table = matches!(query.series, Series::Table(_)) && !listing.records.is_empty();
        let columns = is_table.then(|| self.find_columns(at, &listing.headers)).transpose();
        let columns = columns.map_err(|error| self.error_at(at, error))?;
        self.check_keys(&own.turns, &listing)?;
        for (index, key) in listing.keys().into_iter().enumerate() {
            let cells = listing.records[index].content.cells.iter().map(|cell| self.runner.session.redact(cell));
            let cells: Vec<_> = cells.collect();
            let mut variables = record_of(name, columns.as_deref().unwrap_or_default(), &cells);
            if !is_table {
                variables.set(name, &defused(&cells[0]));
            }
            let subject = Subject { variables, key: Some(key), ..Subject::default() };
            let _skipped = self.play_record(&mut own, index, subject).await?;
        }
        GO_ON
    }

    /// Each turn gives a row, of what the block reads. A resumed run needs them all, so no turn is passed over.
    pub(super) async fn collect_each(&mut self, at: usize, query: &Query) -> Played {
        let (steps, written) = (&self.flow.steps, &self.flow.steps.lines[at]);
        let name = written.binds.as_deref().unwrap_or_default();
        let mut own = self.begin_page_loop(at, name, query).await?;
        let (headers, mut rows) = (steps.results(steps.block(at)), Vec::new());
        let is_column = |(name, _): &mut (String, Output)| headers.contains(name);
        let namesakes: Vec<_> = self.state.values.extract_if(.., is_column).collect();
        let outer = self.state.confined_to.replace(name.into());
        for index in 0..own.listing.records.len() {
            let played = self.play_record(&mut own, index, Subject::default()).await;
            let read: Vec<_> = self.state.values.extract_if(.., is_column).collect();
            if played?.is_continue() {
                let cell = |header| read.iter().find(|(name, _)| name == header).map(|(_, value)| value.to_text());
                rows.push(headers.iter().map(|header| cell(header).unwrap_or_default()).collect());
            }
        }
        self.state.confined_to = outer;
        self.state.values.extend(namesakes);
        self.keep(written, Some(Output::Table(Table { headers, rows })));
        GO_ON
    }

    pub(super) async fn collect_list(&mut self, at: usize, paging: &Paging) -> Played {
        let written = &self.flow.steps.lines[at];
        let query = Query { series: Series::Cards, paging: paging.clone() };
        let listing = self.list(at, written.binds.as_deref().unwrap_or_default(), &query).await?;
        let table = Output::Table(listing.to_table()).redacted(|text| *text = self.runner.session.redact(text));
        self.keep(written, Some(table));
        GO_ON
    }

    pub(super) async fn visit(&mut self, at: usize, target: &Target) -> Played {
        let start = self.place().await?;
        let is_in_dialog = self.shows_dialog().await;
        self.follow_link(at, target, &start).await.map_err(|error| self.error_at(at, error))?;
        let outer = self.state.confined_to.take();
        let played: ControlFlow<_> = self.play_block(at).await?;
        self.state.confined_to = outer;
        self.come_back(at, &start, is_in_dialog).await.map_err(|error| self.error_at(at, error))?;
        Ok(played)
    }

    /// A list that would not come back as it is keeps its tab, and the link opens in another.
    async fn follow_link(&mut self, at: usize, target: &Target, start: &Place) -> Result<()> {
        let page = self.runner.session.page().await?;
        let mut click = Step::click(target.clone());
        if self.state.records.last().is_some_and(|record| record.listing.is_transient)
            && let Ok(link) = page.locate(target, Purpose::Click).await
            && link.describe_link().await.is_ok_and(|link| !link.address.is_empty())
            && let Verb::Click { button, .. } = &mut click.verb
        {
            *button = Button::Middle;
        }
        self.take_own_step(at, click).await?;
        let opened = page.context().tabs().await?.into_iter().find(|tab| !start.tabs.contains(&tab.target_id));
        if let Some(tab) = opened.filter(|tab| !tab.current) {
            self.take_own_step(at, Verb::SwitchTab { tab: tab.id }).await?;
        }
        page.error_status().map_or(Ok(()), |status| {
            Err(Error::new(Failure::HttpStatus(status), format!("{} answered HTTP {status}", short_url(&page.url()))))
        })
    }

    async fn come_back(&mut self, at: usize, start: &Place, was_in_dialog: bool) -> Result<()> {
        self.return_to_tab(at, start).await?;
        let page = self.runner.session.page().await?;
        for _ in 0..MAX_BACK {
            if page.url() == start.address {
                break;
            }
            match self.take_own_step(at, Verb::Back).await {
                Err(error) if error.failure() == Failure::Other => break,
                back => back?,
            };
        }
        if page.url() != start.address {
            self.take_own_step(at, Step::open(&start.address)).await?;
        } else if !was_in_dialog && self.shows_dialog().await {
            self.take_own_step(at, Verb::Press { key: "Escape".into() }).await?;
        }
        Ok(())
    }

    async fn shows_dialog(&mut self) -> bool {
        let dialog = Target::Described(Description { role: Some("dialog".into()), ..Description::default() });
        self.runner.page_has(Sought::Target(&dialog), &[]).await.unwrap_or(false)
    }
}
