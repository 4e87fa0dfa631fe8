//! An evaluation: its score, and every failure under its cause.

use std::path::Path;

use serde_json::Value;
use wend_flow::report::html::{Html, badge, details, el, el_with, figures, page, text_el};
use wend_flow::report::{MAX_DETAILED, MAX_STEPS, Screenshots, TrajectoryView};
use wend_session::error::{ErrorKind, Result};

use crate::atlas::atlas;
use crate::plan::CONFIG;

const CATEGORIES: [(&str, &str, &str); 9] = [
    ("wrong_answer", "failed", "It finished, and its answer was wrong."),
    ("planning", "model", "It gave up, went in circles or left the task."),
    ("grounding", "needs-review", "Its last target was not found, or not where it was seen."),
    ("execution", "needs-review", "Its last action could not be carried out."),
    ("verification", "failed", "What it expected, or claimed, did not show on the page."),
    ("refusal", "refused", "The policy stopped it."),
    ("model_output", "model", "The model's answers could not be read."),
    ("provider", "other", "The provider failed, which counts as a failure."),
    ("budget", "other", "It ran out of steps or of time."),
];

fn row(folder: &Path, failure: &Value, is_detailed: bool, screenshots: &mut Screenshots) -> Html {
    let word = |name: &str| failure[name].as_str().unwrap_or_default();
    let file = |name| Some(folder.join(word(name))).filter(|path| is_detailed && path.is_file());
    let steps = file("trajectory").and_then(|path| TrajectoryView::read(&path).ok());
    let steps = steps.map(|run| run.timeline(MAX_STEPS, false, screenshots));
    let picture = file("screenshot").and_then(|path| Some(screenshots.picture(path.parent()?, word("screenshot"))));
    let cells = [
        text_el("span", failure["step"].as_u64().map_or("no step".into(), |step| format!("step {step}"))),
        badge(failure["route"].as_str().unwrap_or("no target")),
        text_el("b", word("id")),
        text_el("span.lines", word("reason")),
    ];
    let record = text_el("p.note", format!("Its record: {}", word("trajectory")));
    details(cells, picture.into_iter().chain(steps).chain([record]))
}

/// The page for the evaluation in `folder`, or `None` if that holds none.
pub fn atlas_page(folder: &Path) -> Result<Option<String>> {
    if !folder.join(CONFIG).exists() {
        return Ok(None);
    }
    let atlas = atlas(folder).map_err(|error| error.with_kind(ErrorKind::Input))?;
    let [total, failed] = ["total", "failed"].map(|name| atlas[name].as_u64().unwrap_or_default());
    let found = CATEGORIES.map(|category| (category, atlas["categories"][category.0].as_u64().unwrap_or_default()));
    let mut found: Vec<_> = found.into_iter().filter(|(_, number)| *number > 0).collect();
    found.sort_by_key(|(_, number)| std::cmp::Reverse(*number));
    let shares = found.iter().map(|((name, state, _), number)| (name.replace('_', " "), *state, *number));
    let shares: Vec<_> = [("passed".to_owned(), "ok", total - failed)].into_iter().chain(shares).collect();
    let bars = shares.iter().filter(|(.., number)| *number > 0).map(|(name, state, number)| {
        el_with("span", &[("data-state", state), ("title", name), ("style", &format!("flex:{number}"))], [])
    });
    let title = atlas["run_id"].as_str().unwrap_or("Evaluation");
    let mut body = vec![
        text_el("h1", format!("{title}: {} of {total} passed", total - failed)),
        figures(shares.iter().map(|(name, _, number)| (number.to_string(), name.clone()))),
        el("div.strip", bars),
    ];
    let screenshots = &mut Screenshots::default();
    for ((name, _, meaning), number) in found {
        let own = atlas["failures"].as_array().into_iter().flatten().filter(|failure| failure["category"] == name);
        let rows = own.enumerate().map(|(at, failure)| row(folder, failure, at < MAX_DETAILED, screenshots));
        let heading = text_el("h2", format!("{} ({number})", name.replace('_', " ")));
        body.extend([heading, text_el("p.note", meaning), el("div.list.rows", rows)]);
    }
    Ok(Some(page(title, body)))
}
