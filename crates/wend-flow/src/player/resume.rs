//! The starts of a flow's outermost loops: telling a batch of each, and going on from one in a later run.

use wend_core::flow::Line;
use wend_core::text::shows;
use wend_core::verb::Verb;
use wend_core::verdict::{Confirmation, EndedTurn};
use wend_session::error::{Error, Result};

use super::Player;
use crate::turn::LoopStart;

const CANNOT_GO_ON: &str = "the lines before this loop have written in an earlier run, and the page that they led to \
                            cannot be opened again. Begin the loop's block with an open of the record's own page";

impl Player<'_, '_> {
    /// Returns the position of the first line to play, after opening the page that it needs.
    pub(super) async fn resume(&mut self) -> Result<usize> {
        let Some((number, url)) = self.options.turns.as_ref().and_then(|journal| journal.start()) else { return Ok(0) };
        let lost = || Error::failed("the flow no longer has the loop at which this row stopped. Put that back");
        let (at, _) = *self.flow.outermost_loops().get(number).ok_or_else(lost)?;
        let first = self.flow.steps.lines.get(at + 1).filter(|line| !line.is_conditional());
        if !matches!(first.and_then(Line::verb), Some(Verb::Open { .. })) {
            self.reopen(at, url).await.map_err(|error| self.error_at(at, error))?;
        }
        Ok(at)
    }

    /// The address may now show an empty form, in which the loop would work on another record.
    async fn reopen(&mut self, at: usize, url: Option<String>) -> Result<()> {
        let step = Verb::Open { url: url.ok_or_else(|| Error::failed(CANNOT_GO_ON))?, new_tab: false }.into();
        let options = self.step_options(at, &[]);
        self.runner.step(&step, options).await.judged()?;
        self.runner.session.page().await?.await_data(options.site_timeout).await?;
        let page = self.runner.session.look().await?;
        let nodes = page.nodes.iter().flat_map(|node| [Some(&node.name), node.detail.value.as_ref()]).flatten();
        let mut texts = nodes.chain([&page.url, &page.title]);
        let is_of_row = |text: &String| self.options.data.iter().any(|(_, cell)| !cell.is_empty() && shows(text, cell));
        if texts.any(is_of_row) { Ok(()) } else { Err(Error::failed(CANNOT_GO_ON)) }
    }

    /// Before the outermost loop at `at`, gives the journal the verdict on the lines since the last one.
    pub(super) async fn reach_loop(&mut self, at: usize) -> Result<()> {
        let Some(journal) = self.options.turns.clone() else { return Ok(()) };
        let loops = self.flow.outermost_loops();
        let Some(number) = loops.iter().position(|(own, _)| *own == at) else { return Ok(()) };
        self.settle_turn().await?;
        let lines =
            EndedTurn { after: self.state.after_loop, expected_after: self.state.expected_after, failure: None };
        let mut verdict = self.runner.evidence.clone().end_turn(lines);
        // A run that began at the loop would lack what has been filled in and not sent.
        if self.runner.evidence.verdict().confirmation == Confirmation::Unsent {
            verdict.confirmation = Confirmation::Unsent;
        }
        let session = &*self.runner.session;
        let shown = |text: &mut String| *text = session.for_record(text);
        let values = self.state.values.iter().map(|(name, own)| (name.clone(), own.clone().redacted(shown).to_json()));
        let (name, url) = (loops[number].1.into(), session.for_record(&session.url()));
        journal.reach_loop(LoopStart { number, name, url, values: values.collect() }, &verdict).await?;
        self.hold_writes_for(None);
        Ok(())
    }
}
