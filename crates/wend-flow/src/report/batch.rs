//! A batch: what the site has of each row, which rows need a person, and why.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use wend_core::text::count;
use wend_core::verdict::RowStatus;
use wend_session::error::Result;

use super::html::{Html, badge, details, el, el_with, page, text, text_el, time_figure};
use super::plan::PlanView;
use super::rows::{by_cause, cause, list, row_name, shares};
use super::run::{self, TrajectoryView};
use super::{MAX_DETAILED, MAX_STEPS, Screenshots};
use crate::batch::journal::{Journal, Key, RowResult, RowState, RowTag, Stage};
use crate::batch::plan_file::PlanStore;
use crate::batch::{LAST_PAGE, StatusCounts};

const RESULTS: &str = "results.csv";

const ADVICE: [(RowStatus, &str, &str); 4] = [
    (
        RowStatus::NeedsReview,
        "Look these up on the site",
        "Each was sent, and nothing showed that the site took it. Mark those that are there with --mark ROW=ok. Then --retry needs-review sends the others again.",
    ),
    (
        RowStatus::NotFound,
        "Send these again",
        "Each was looked up afterwards, and the site does not have it. --retry not-found sends them again.",
    ),
    (
        RowStatus::Failed,
        "Correct these",
        "Correct the cell or the flow, and run the same command. A row that was sent, and that you have not changed, needs --retry failed.",
    ),
    (
        RowStatus::Refused,
        "Permit these, or leave them",
        "wend was not allowed to go on. Each names the flag that would permit it.",
    ),
];

/// What the site has of a row.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Saved {
    Nothing,
    Maybe,
    All,
}

impl Saved {
    fn of(state: RowState, status: RowStatus, has_finished_parts: bool) -> Self {
        match status {
            RowStatus::Ok if state.wrote || state.is_marked => Self::All,
            _ if has_finished_parts => Self::Maybe,
            RowStatus::NotFound => Self::Nothing,
            _ if state.may_be_on_site() => Self::Maybe,
            _ => Self::Nothing,
        }
    }

    fn badge(self) -> Html {
        let (state, words) = match self {
            Self::Nothing => ("pending", "nothing was saved"),
            Self::Maybe => ("needs-review", "may have been saved"),
            Self::All => ("ok", "saved"),
        };
        el_with("span.badge", &[("data-state", state)], [text(words)])
    }
}

struct Row {
    tag: RowTag,
    result: RowResult,
    saved: Saved,
    /// How many turns of its loops, or other parts, are known to be saved.
    saved_parts: usize,
}

impl Row {
    fn of(journal: &Journal, key: Key, state: RowState) -> Option<Self> {
        let (tag, result) = journal.verdict(state)?;
        let progress = journal.index().progress(key);
        let saved = Saved::of(state, result.status, progress.finished().next().is_some());
        let saved_parts = progress.parts.iter().filter(|(_, stage)| *stage == Stage::Saved).count();
        // The values that a flow has read may be large, and no page shows them.
        Some(Self { tag, result: RowResult { values: Default::default(), ..result }, saved, saved_parts })
    }

    /// `shown_error` stands above the row already.
    fn cells(&self, shown_error: &str) -> [Html; 4] {
        let error = if self.result.error == shown_error { "" } else { &self.result.error };
        let parts = (self.saved_parts > 0).then(|| format!("Saved so far: {}.", count(self.saved_parts, "part")));
        let note = parts.into_iter().chain([error.to_owned()]).collect::<Vec<_>>().join(" ");
        [row_name(&self.tag), self.saved.badge(), el("b", [text(&self.tag.label)]), text_el("span.note", note.trim())]
    }
}

struct BatchView<'a> {
    folder: &'a Path,
    unit: &'static str,
    screenshots: Screenshots,
    /// How many rows have come with their steps.
    detailed: usize,
}

impl BatchView<'_> {
    fn trajectory(&self, row: &Row) -> Option<TrajectoryView> {
        TrajectoryView::read(&self.folder.join(row.tag.folder()).join(run::FILE)).ok()
    }

    fn picture(&mut self, row: &Row) -> Option<Html> {
        let folder = self.folder.join(row.tag.folder());
        match folder.join(LAST_PAGE).exists() {
            true => Some(self.screenshots.picture(&folder, LAST_PAGE)),
            false => self.trajectory(row)?.last_picture(&mut self.screenshots),
        }
    }

    fn row_with_steps(&mut self, row: &Row, shown_error: &str) -> Html {
        let trajectory = (self.detailed < MAX_DETAILED).then(|| self.trajectory(row)).flatten();
        self.detailed += usize::from(trajectory.is_some());
        let steps = trajectory.map(|run| run.timeline(MAX_STEPS, false, &mut self.screenshots));
        let place = row.result.trajectory.clone().unwrap_or_else(|| row.tag.folder().display().to_string());
        details(row.cells(shown_error), steps.into_iter().chain([text_el("p.note", format!("Its record: {place}"))]))
    }

    fn causes(&mut self, status: RowStatus, rows: Vec<&Row>) -> Html {
        // A journal from before causes were recorded has only the errors.
        let (groups, rest) = by_cause(rows, |row| row.result.cause.unwrap_or(Key::of(row.result.error.as_bytes())));
        let mut cards = Vec::new();
        for group in groups {
            let (error, picture) = (&group[0].result.error, self.picture(group[0]).unwrap_or_default());
            let rows = list(&group, RESULTS, |_, row| self.row_with_steps(row, error));
            cards.push(cause(status, (group.len(), self.unit), error, picture, rows));
        }
        cards.extend((!rest.is_empty()).then(|| list(&rest, RESULTS, |_, row| self.row_with_steps(row, ""))));
        cards.into_iter().collect()
    }

    fn sections(&mut self, rows: &[Row]) -> Vec<Html> {
        let having = |status| rows.iter().filter(|row| row.result.status == status).collect::<Vec<_>>();
        let mut body = Vec::new();
        for (status, heading, advice) in ADVICE.into_iter().filter(|(status, ..)| !having(*status).is_empty()) {
            body.extend([text_el("h2", heading), text_el("p.note", advice), self.causes(status, having(status))]);
        }
        for (status, heading) in
            [(RowStatus::Pending, "Begun"), (RowStatus::Skipped, "Skipped"), (RowStatus::Ok, "Done")]
        {
            let own = having(status);
            if !own.is_empty() {
                body.extend([text_el("h2", heading), list(&own, RESULTS, |_, row| el("div.line", row.cells("")))]);
            }
        }
        body
    }
}

/// What is to be said of the rows that have no result.
fn waiting(waiting: usize, on_queue: usize, unit: &str) -> Html {
    let lines = [
        (waiting.saturating_sub(on_queue), "yet to run: nothing was saved."),
        (on_queue, "with the workers, and may have been saved. The same command collects the results."),
    ];
    let lines = lines.into_iter().filter(|(number, _)| *number > 0);
    lines.map(|(number, words)| text_el("p", format!("{} {words}", count(number, unit)))).collect()
}

fn heading(state: &str, words: String) -> Html {
    el("h1", [badge(state), text_el("span", words)])
}

/// The heading and the counts of a batch that has run. `unrun` rows have no result.
fn summary(title: &str, unit: &str, rows: &[Row], unrun: usize, started: &str) -> [Html; 2] {
    let mut counts: StatusCounts = rows.iter().map(|row| row.result.status).collect();
    *counts.0.entry(RowStatus::Pending).or_default() += unrun;
    let worst = counts.0.iter().find(|(status, number)| **number > 0 && !status.is_done());
    let worst = worst.map_or(RowStatus::Ok, |(status, _)| *status);
    let gist = match rows.iter().filter(|row| row.result.status < RowStatus::Pending).count() {
        0 if worst == RowStatus::Ok => format!("every {unit} is done"),
        0 => format!("not every {unit} has run"),
        1 => format!("1 {unit} needs a person"),
        many => format!("{many} {unit}s need a person"),
    };
    let share =
        |(status, number): (&RowStatus, &usize)| (*number, status.to_string(), status.to_string().replace('-', " "));
    let counts: Vec<_> = counts.0.iter().rev().map(share).collect();
    [heading(&worst.to_string(), format!("{title}: {gist}")), shares(&counts, time_figure(started))]
}

pub fn page_of(folder: &Path) -> Result<String> {
    let journal = Journal::read(folder)?;
    let (header, total, started, states) = {
        let index = journal.index();
        let listed = index.states.iter().filter(|(_, state)| state.is_listed).map(|(key, state)| (*key, *state));
        (index.header.clone(), index.rows, index.started.clone(), listed.collect::<HashMap<_, _>>())
    };
    let unit = if header.as_ref().is_some_and(|header| header.group_by.is_some()) { "group" } else { "row" };
    let title = header.map_or("Batch".into(), |header| header.flow);
    let mut rows: Vec<_> = states.iter().filter_map(|(key, state)| Row::of(&journal, *key, *state)).collect();
    rows.sort_by_key(|row| row.tag.row);
    let unrun = total.saturating_sub(rows.len());
    let mut view = BatchView { folder, unit, screenshots: Screenshots::default(), detailed: 0 };
    let store = PlanStore::read(folder)?;
    let is_plan = store.as_ref().is_some_and(|store| store.run == journal.index().runs);
    let plan = store.and_then(|store| PlanView::of(folder, unit, &store, &states, is_plan));

    let mut body = Vec::new();
    if let Some(plan) = plan.as_ref().filter(|_| is_plan) {
        body.extend([heading("plan", format!("{title}: {}", plan.gist())), plan.shares()]);
        body.extend(plan.sections(&mut view.screenshots));
        let planned: HashSet<_> = plan.keys().collect();
        rows.retain(|row| !planned.contains(&row.tag.key));
        body.extend((!rows.is_empty()).then(|| text_el("h2.part", "From earlier runs")));
    } else {
        body.extend(summary(&title, unit, &rows, unrun, &started));
        body.push(waiting(unrun, states.values().filter(|state| state.is_on_queue()).count(), unit));
    }
    body.extend(view.sections(&rows));
    if let Some(plan) = plan.filter(|_| !is_plan) {
        body.push(text_el("h2.part", format!("The plan for the {unit}s that have yet to run")));
        body.extend(plan.sections(&mut view.screenshots));
    }
    Ok(page(&title, body))
}
