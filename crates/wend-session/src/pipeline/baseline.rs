//! The page as it was before input. Only something that was not true then can confirm a write.

use std::ops::RangeInclusive;
use std::sync::Arc;

use wend_browser::{Page, Prose};
use wend_core::evidence::ledger::Ledger;
use wend_core::evidence::message::affirms;
use wend_core::report::InputNumber;
use wend_core::target::Target;
use wend_core::text::shows;
use wend_core::verb::Condition;

use super::element_state::{examine, subject};
use super::expect::url_matches;

struct Baseline {
    url: String,
    frames: Vec<Prose>,
    /// The conditions of later lines that were tried, and did not hold.
    unmet: Vec<Condition>,
    /// Those that held only by what a field held, which is no word of the site's.
    held_by_field: Vec<Condition>,
}

impl Baseline {
    fn shows(&self, text: &str) -> bool {
        self.frames.iter().any(|frame| shows(&frame.text, text))
    }

    /// `is_of_field` says that the condition now holds by what a field holds.
    fn was_false(&self, condition: &Condition, is_of_field: bool) -> bool {
        match condition {
            Condition::Text(text) => !self.shows(text),
            Condition::NoText(text) => self.shows(text),
            Condition::Url(pattern) => !url_matches(pattern, &self.url),
            _ => self.unmet.contains(condition) || (!is_of_field && self.held_by_field.contains(condition)),
        }
    }

    fn lacked(&self, target: &Target) -> bool {
        let Target::Described(description) = target else { return false };
        let had = |text: &String| self.shows(text) || self.frames.iter().any(|frame| shows(&frame.labels, text));
        description.record.is_none() && !std::iter::once(&description.name).chain(&description.near).all(had)
    }
}

/// The baselines that a flow may still need: that of its latest input, and that of its latest write.
#[derive(Default)]
pub struct Baselines {
    /// Each baseline is paired with the input that followed it. It is `None` if the flow took none for that input.
    latest: (InputNumber, Option<Arc<Baseline>>),
    of_write: (InputNumber, Option<Arc<Baseline>>),
    /// The latest input that may have changed what a field holds.
    pub(super) latest_edit: InputNumber,
}

impl Baselines {
    /// Call this before each input. `conditions` are those that later lines expect. With `None` the page is not looked
    /// at, and a later baseline stands in for this one, which can only make a proof harder.
    pub async fn advance(&mut self, page: &Page, conditions: Option<&[Condition]>) {
        self.follow_writes(page);
        let baseline = match conditions {
            Some(conditions) => Box::pin(take(page, conditions)).await.map(Arc::new),
            None => None,
        };
        if self.of_write.1.is_none() {
            self.of_write.1.clone_from(&baseline);
        }
        self.latest = (page.context().writes().ledger(Ledger::input) + 1, baseline);
    }

    fn follow_writes(&mut self, page: &Page) {
        let input = page.context().writes().ledger(Ledger::latest_writing_input);
        if let Some(input) = input.filter(|&input| input >= self.latest.0) {
            self.of_write = (input, self.latest.1.clone());
        }
    }

    /// The inputs that `condition` confirms: it holds now, and did not hold before them. With `is_of_field` it holds
    /// by what a field holds, which confirms nothing once the flow itself may have put that there.
    pub async fn proof_by(
        &mut self,
        page: &Page,
        condition: &Condition,
        is_of_field: bool,
    ) -> Option<RangeInclusive<InputNumber>> {
        self.follow_writes(page);
        let (input, written) = (page.context().writes().ledger(Ledger::input), self.of_write.0);
        let baselines = [&self.of_write.1, &self.latest.1];
        let [since_write, since_input] = match condition {
            Condition::Text(text) => has_appeared(page, text, baselines).await,
            _ => [&self.of_write, &self.latest].map(|(input, baseline)| {
                let may_be_typed = is_of_field && self.latest_edit >= *input;
                !may_be_typed && baseline.as_ref().is_some_and(|own| own.was_false(condition, is_of_field))
            }),
        };
        let first = if since_write || written == 0 { 0 } else { written + 1 };
        (since_write || since_input).then_some(first..=if since_input { input } else { written })
    }

    /// The inputs confirmed by a target that the first step after a write has found.
    pub fn proof_by_target(&mut self, page: &Page, target: &Target) -> Option<RangeInclusive<InputNumber>> {
        self.follow_writes(page);
        let (written, baseline) = (self.of_write.0, self.of_write.1.as_ref()?);
        let is_next = written > 0 && written == page.context().writes().ledger(Ledger::input);
        (is_next && baseline.lacked(target)).then_some(0..=written)
    }

    /// The inputs confirmed by the target of a read, which may also be the result of a form that sends nothing.
    pub fn proof_by_read(&mut self, page: &Page, target: &Target) -> Option<RangeInclusive<InputNumber>> {
        let (input, baseline) = (page.context().writes().ledger(Ledger::input), self.latest.1.clone());
        let of_input = || baseline?.lacked(target).then_some(input..=input);
        self.proof_by_target(page, target).or_else(of_input)
    }

    /// Whether the page showed this text before its latest write, so that an `expect` of it would confirm nothing.
    pub fn showed_before_write(&self, text: &str) -> bool {
        self.of_write.1.as_ref().is_some_and(|baseline| baseline.shows(text))
    }
}

async fn take(page: &Page, conditions: &[Condition]) -> Option<Baseline> {
    let (mut unmet, mut held_by_field) = (Vec::new(), Vec::new());
    for condition in conditions {
        match examine(page, condition, None).await {
            Ok(finding) if finding.holds => held_by_field.extend(finding.is_of_field.then(|| condition.clone())),
            Ok(finding) if finding.doubt.is_some() => {}
            Ok(finding) if finding.element.is_some() || !may_be_undrawn(page, condition).await => {
                unmet.push(condition.clone())
            }
            _ => {}
        }
    }
    Some(Baseline { url: page.url(), frames: page.prose(true).await.ok()?, unmet, held_by_field })
}

/// Whether the condition may be about a row that a virtualised table has, and does not draw.
async fn may_be_undrawn(page: &Page, condition: &Condition) -> bool {
    matches!(subject(condition), Some((Target::Described(own), _)) if own.near.is_some())
        && page.tables(None).await.map_or(true, |tables| tables.iter().any(|table| table.window.is_some()))
}

/// Whether the page has come to say `text` since the baseline of its latest write, and since that of its latest input.
async fn has_appeared(page: &Page, text: &str, baselines: [&Option<Arc<Baseline>>; 2]) -> [bool; 2] {
    let is_noticed = page.context().writes().ledger(|ledger| {
        let since_write = ledger.notices_since_write().iter().any(|notice| affirms(notice, text));
        [since_write, ledger.shown().iter().any(|shown| affirms(&shown.text, text))]
    });
    if is_noticed == [true; 2] {
        return is_noticed;
    }
    // Where the text was there before, as in a heading, a whole line that holds it must be new.
    let has_text = |baseline: &&Option<Arc<Baseline>>| baseline.as_ref().is_some_and(|own| own.shows(text));
    let lines =
        if baselines.iter().any(has_text) { page.lines_with(text).await.unwrap_or_default() } else { Vec::new() };
    let is_said = !baselines.iter().all(has_text) && is_said(page, text).await;
    let is_new = |baseline: &Baseline| match baseline.shows(text) {
        true => lines.iter().any(|line| affirms(line, text) && !baseline.shows(line)),
        false => is_said,
    };
    [0, 1].map(|at| is_noticed[at] || baselines[at].as_deref().is_some_and(is_new))
}

/// Whether the site itself shows the text, or has just shown it. Text that a field still holds does not count.
async fn is_said(page: &Page, text: &str) -> bool {
    let in_dialog = page.dialog().map(|dialog| dialog.message);
    page.flashed().iter().chain(&in_dialog).any(|own| affirms(own, text))
        || page.prose(false).await.is_ok_and(|frames| frames.iter().any(|frame| affirms(&frame.text, text)))
}
