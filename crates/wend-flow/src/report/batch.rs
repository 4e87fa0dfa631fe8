//! A batch: which rows need a person, and why.

use std::path::Path;

use wend_core::text::count;
use wend_core::verdict::RowStatus;
use wend_session::error::Result;

use super::html::{Html, badge, details, el, el_with, figures, page, text, text_el, time_figure};
use super::run::{self, TrajectoryView};
use super::{MAX_DETAILED, MAX_STEPS, Screenshots};
use crate::batch::StatusCounts;
use crate::batch::journal::{Journal, RowResult, RowTag};

/// How many rows of each status are listed.
const MAX_LISTED: usize = 1_000;

const ADVICE: [(RowStatus, &str, &str); 3] = [
    (
        RowStatus::NeedsReview,
        "Check these on the site",
        "Each sent a write that nothing confirmed. --retry needs-review runs them all again, so first take those that arrived out of the file.",
    ),
    (
        RowStatus::Failed,
        "Correct these",
        "The same command runs a row that wrote nothing, or that the site rejected and you have corrected. The others need --retry failed.",
    ),
    (
        RowStatus::Refused,
        "Permit these, or leave them",
        "The policy stopped them. Each names the flag that would permit it.",
    ),
];

fn row(folder: &Path, (tag, verdict): &(RowTag, RowResult), is_detailed: bool, screenshots: &mut Screenshots) -> Html {
    let wrote = if verdict.wrote { "A write may have left." } else { "Nothing was written." };
    let place = verdict.trajectory.clone().unwrap_or_else(|| tag.folder().display().to_string());
    let trajectory =
        is_detailed.then(|| TrajectoryView::read(&folder.join(tag.folder()).join(run::FILE)).ok()).flatten();
    let story = trajectory.map(|run| [run.headline(screenshots), run.timeline(MAX_STEPS, false, screenshots)]);
    let cells = [
        text_el("span", format!("row {}", tag.row)),
        badge(&verdict.status.to_string()),
        el("b", [text(&tag.label)]),
        text_el("span", &verdict.error),
    ];
    details(cells, story.into_iter().flatten().chain([text_el("p.note", format!("{wrote} Its record: {place}"))]))
}

pub fn page_of(folder: &Path) -> Result<String> {
    let journal = Journal::read(folder)?;
    let (title, total, when, states) = {
        let index = journal.index();
        let flow = index.header.as_ref().map_or("Batch".into(), |header| header.flow.clone());
        let listed = index.states.values().filter(|state| state.is_listed);
        (flow, index.rows, time_figure(&index.started), listed.copied().collect::<Vec<_>>())
    };
    let (fine, others): (Vec<_>, Vec<_>) = states.into_iter().partition(|state| state.status == Some(RowStatus::Ok));
    let mut rows: Vec<_> = others.into_iter().filter_map(|state| journal.verdict(state)).collect();
    rows.sort_by_key(|(tag, _)| tag.row);
    let mut counts: StatusCounts = rows.iter().map(|(_, verdict)| verdict.status).collect();
    counts.0.extend([(RowStatus::Ok, fine.len()), (RowStatus::Pending, total.saturating_sub(fine.len() + rows.len()))]);
    counts.0.retain(|_, number| *number > 0);

    let worst = counts.0.keys().next().map_or(RowStatus::Pending, |status| *status);
    let gist = match rows.len() {
        0 if worst == RowStatus::Ok => "every row is done".into(),
        0 => "not every row has run".into(),
        1 => "1 row needs a person".into(),
        many => format!("{many} rows need a person"),
    };
    let shares = counts.0.iter().rev();
    let bars = shares.clone().map(|(status, number)| {
        el_with("span", &[("data-state", &status.to_string()), ("style", &format!("flex:{number}"))], [])
    });
    let mut body = vec![
        el("h1", [badge(&worst.to_string()), text_el("span", format!("{title}: {gist}"))]),
        figures(shares.map(|(status, number)| (number.to_string(), status.to_string().replace('-', " "))).chain(when)),
        el("div.strip", bars),
    ];
    let screenshots = &mut Screenshots::default();
    for (status, heading, advice) in ADVICE.into_iter().filter(|(status, ..)| counts.of(*status) > 0) {
        let own = rows.iter().filter(|(_, verdict)| verdict.status == status).take(MAX_LISTED).enumerate();
        let listed = el("div.list.rows", own.map(|(at, one)| row(folder, one, at < MAX_DETAILED, screenshots)));
        body.extend([text_el("h2", heading), text_el("p.note", advice), listed]);
        let more = counts.of(status).checked_sub(MAX_LISTED).filter(|more| *more > 0);
        body.extend(more.map(|more| text_el("p.note", format!("results.csv has {}.", count(more, "more such row")))));
    }
    Ok(page(&title, body))
}
