//! What an agent has seen, said and done, turn by turn. It becomes browser-use's history only when it is exported.

use std::path::PathBuf;

use wend_browser_use::actions::{ActionReport, Status};
use wend_browser_use::history::{History, HistoryItem, ModelOutput, UsageSummary, hide_passwords, push_item};
use wend_browser_use::{Judgement, PageState};
use wend_core::secret::{Passwords, Use};

#[derive(Default)]
pub struct Record {
    pub turns: Vec<Turn>,
    pub usage: UsageSummary,
    /// The summary that stands for old turns in the prompt.
    pub summary: Option<String>,
    pub summaries_made: usize,
    /// The turn after which the latest summary was made.
    pub summarised_after: Option<usize>,
    /// The passwords that finished runs have met.
    pub passwords: Vec<Passwords>,
}

#[derive(Default)]
pub struct Turn {
    /// Initial actions are turn 0.
    pub number: usize,
    /// In seconds since 1970.
    pub started: f64,
    pub ended: f64,
    pub seen: Seen,
    /// `None` if the model gave no answer that could be used.
    pub output: Option<ModelOutput>,
    /// The actions as the model wrote them, with its own refs and points.
    pub asked: Vec<String>,
    /// A report for each action that ran, and one more if the turn failed as a whole.
    pub reports: Vec<ActionReport>,
    /// The item that the turn was read from. It may hold more than the loop uses, and is exported as it came.
    pub stored: Option<HistoryItem>,
}

/// The facts of the page that the model acted on.
#[derive(Default)]
pub struct Seen {
    pub url: String,
    pub screenshot: Option<PathBuf>,
    /// The page with its elements, if it could be seen and someone can read the history.
    pub page: Option<PageState>,
}

impl Seen {
    pub fn export(&self) -> PageState {
        self.page.clone().unwrap_or_else(|| PageState::bare(&self.url)).with_screenshot(self.screenshot.clone())
    }
}

impl Record {
    /// The reports that the model has not yet answered to.
    pub fn unread(&self) -> impl Iterator<Item = &ActionReport> {
        let from = self.turns.iter().rposition(|turn| turn.output.is_some()).unwrap_or_default();
        self.turns[from..].iter().flat_map(|turn| &turn.reports)
    }

    pub fn last_status(&mut self) -> Option<&mut Status> {
        Some(&mut self.turns.last_mut()?.reports.last_mut()?.status)
    }

    /// The report of `done`, if that was the last action.
    pub fn done(&self) -> Option<&ActionReport> {
        self.turns.last()?.reports.last().filter(|report| report.is_done())
    }

    /// What the judge made of [`Self::done`].
    pub fn judgement(&self) -> Option<&Judgement> {
        if let Status::Done { judgement, .. } = &self.done()?.status { judgement.as_ref() } else { None }
    }

    /// The text of [`Self::done`], as a caller may see it.
    pub fn answer(&self) -> Option<String> {
        let hide = |text: String, passwords: &Passwords| passwords.hide(&text, Use::Result).into_owned();
        Some(self.passwords.iter().fold(self.done()?.text.clone()?, hide))
    }

    pub fn export(&self) -> History {
        let mut history = History::default();
        for Turn { number, started, ended, seen, output, reports, stored, .. } in &self.turns {
            let results = reports.iter().map(Into::into).collect();
            match stored {
                Some(item) => history.items.push(item.clone()),
                None => push_item(&mut history, *number, (*started, *ended), seen.export(), output.clone(), results),
            }
        }
        (history.usage, history.compacted_memory) = (self.usage.clone(), self.summary.clone());
        (history.compaction_count, history.last_compaction_step) = (self.summaries_made, self.summarised_after);
        self.passwords.iter().for_each(|passwords| hide_passwords(&mut history, passwords));
        history
    }

    pub fn import(history: History) -> Self {
        let turns = history.items.into_iter().enumerate().map(|(at, item)| Turn {
            number: item.metadata.map_or(at + 1, |times| times.step_number),
            seen: Seen { url: item.state.url().into(), ..Seen::default() },
            output: item.model_output.clone(),
            reports: item.result.iter().map(Into::into).collect(),
            stored: Some(item),
            ..Turn::default()
        });
        Self {
            turns: turns.collect(),
            usage: history.usage,
            summary: history.compacted_memory,
            summaries_made: history.compaction_count,
            summarised_after: history.last_compaction_step,
            passwords: Vec::new(),
        }
    }
}
