//! Whether a look has failed because its record is not there, or for any other reason.
//!
//! Only the first may lead to a row being sent again, so whatever is in doubt counts as another reason.

use percent_encoding::percent_decode_str;
use wend_browser::Page;
use wend_core::evidence::outage::outage_notice;
use wend_core::page::Snapshot;
use wend_core::report::Failure;
use wend_core::target::Target;
use wend_core::text::{Quoted, clip};
use wend_core::verb::Verb;
use wend_session::{Cause, Error, StepEvent};

use crate::batch::attempt::RowCells;

/// What the steps of a look have shown.
#[derive(Debug, Clone, Copy, Default)]
pub struct Trail {
    has_used_cell: bool,
    /// The last step has failed, and was to expect something.
    has_missed_expectation: bool,
    /// The page was waiting for data at the end of the last step, and at the end of the one before it.
    pub is_loading: bool,
    pub was_loading: bool,
}

impl Trail {
    pub fn note(&mut self, event: &StepEvent<'_>, cells: &RowCells) {
        let StepEvent { step, report, page, .. } = *event;
        let expects = matches!(step.verb, Verb::Expect { .. }) || !step.expect.is_empty();
        let mut has_cell = false;
        step.verb.clone().edit_texts(&mut |_, text| has_cell |= holds_cell(text, cells));
        *self = Self {
            has_used_cell: self.has_used_cell || has_cell,
            has_missed_expectation: expects && report.failure == Some(Failure::Unmet),
            is_loading: page.is_loading(),
            was_loading: self.is_loading,
        };
    }
}

fn holds_cell(text: &str, cells: &RowCells) -> bool {
    let text = percent_decode_str(text).decode_utf8_lossy();
    let mut values = cells.values.iter().chain(cells.lines.iter().flat_map(|line| &line.values));
    values.any(|(_, cell)| !cell.text().is_empty() && text.contains(cell.text()))
}

fn is_gone(status: u16) -> bool {
    matches!(status, 404 | 410)
}

/// Whether the error is one that an absent record would cause.
pub fn speaks_of_absence(error: &Error, trail: Trail, cells: &RowCells) -> bool {
    match (error.failure(), error.cause()) {
        _ if !trail.has_used_cell => false,
        (Failure::Unmet, _) => trail.has_missed_expectation,
        (Failure::HttpStatus(status), _) => is_gone(status),
        (_, Some(Cause::NotFound(Target::Described(target)))) => target.whole.name || target.whole.near,
        (_, Some(Cause::NotFound(Target::Css(selector)))) => holds_cell(selector, cells),
        _ => false,
    }
}

/// What is wrong with the page on which a look has failed. An address that names the record may answer that there is
/// no such thing.
pub fn trouble_with(page: &Page, shown: &Snapshot, cells: &RowCells) -> Option<String> {
    let is_trouble = |url: &str, status: Option<u16>| !(status.is_some_and(is_gone) && holds_cell(url, cells));
    if let Some(status) = page.error_status() {
        return is_trouble(&page.url(), Some(status)).then(|| format!("the page answered HTTP {status}"));
    }
    if let Some((_, status)) = page.failed_loads().into_iter().find(|(url, status)| is_trouble(url, *status)) {
        let fate = status.map_or("failed".into(), |status| format!("got HTTP {status}"));
        return Some(format!("a request for the page's data {fate}"));
    }
    if let Some(notice) = outage_notice(shown) {
        return Some(format!("the page says {}", Quoted(&clip(notice, 200))));
    }
    let is_bare = !shown.nodes.is_empty() && shown.nodes.iter().all(|node| node.role == "heading");
    (page.is_loading() || (shown.is_placeholder() && !is_bare)).then(|| "the page had not finished loading".into())
}
