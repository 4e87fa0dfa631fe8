//! An evaluation: its score, and every failure under its cause.

use std::path::Path;

use serde_json::Value;

use super::Album;
use super::html::{Html, badge, el, figures, page, say, with};
use super::run::Trajectory;
use crate::terminal::Problem;

pub const FILE: &str = "run_config.json";
/// For each category: how many failures come with their steps, and how many steps.
const MAX_DETAILED: usize = 40;
const MAX_STEPS: usize = 40;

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

fn row(folder: &Path, failure: &Value, is_detailed: bool, album: &mut Album) -> Html {
    let word = |name: &str| failure[name].as_str().unwrap_or_default();
    let file = |name| Some(folder.join(word(name))).filter(|path| is_detailed && path.is_file());
    let steps = file("trajectory").and_then(|path| Trajectory::read(&path).ok());
    let steps = steps.map(|run| run.timeline(MAX_STEPS, false, album));
    let picture = file("screenshot").and_then(|path| Some(album.picture(path.parent()?, word("screenshot"))));
    let cells = [
        say("span", failure["step"].as_u64().map_or("no step".into(), |step| format!("step {step}"))),
        badge(failure["route"].as_str().unwrap_or("no target")),
        say("b", word("id")),
        say("span.lines", word("reason")),
    ];
    let record = say("p.note", format!("Its record: {}", word("trajectory")));
    el("details", [el("summary", cells), el("div", picture.into_iter().chain(steps).chain([record]))])
}

pub fn page_of(folder: &Path) -> Result<String, Problem> {
    let atlas = wend_eval::atlas(folder).map_err(|error| Problem::input(error.to_string()))?;
    let [total, failed] = ["total", "failed"].map(|name| atlas[name].as_u64().unwrap_or_default());
    let found = CATEGORIES.map(|category| (category, atlas["categories"][category.0].as_u64().unwrap_or_default()));
    let mut found: Vec<_> = found.into_iter().filter(|(_, number)| *number > 0).collect();
    found.sort_by_key(|(_, number)| std::cmp::Reverse(*number));
    let shares = found.iter().map(|((name, state, _), number)| (name.replace('_', " "), *state, *number));
    let shares: Vec<_> = [("passed".to_owned(), "ok", total - failed)].into_iter().chain(shares).collect();
    let bars = shares.iter().filter(|(.., number)| *number > 0).map(|(name, state, number)| {
        with("span", &[("data-state", state), ("title", name), ("style", &format!("flex:{number}"))], [])
    });
    let title = atlas["run_id"].as_str().unwrap_or("Evaluation");
    let mut body = vec![
        say("h1", format!("{title}: {} of {total} passed", total - failed)),
        figures(shares.iter().map(|(name, _, number)| (number.to_string(), name.clone()))),
        el("div.strip", bars),
    ];
    let album = &mut Album::default();
    for ((name, _, meaning), number) in found {
        let own = atlas["failures"].as_array().into_iter().flatten().filter(|failure| failure["category"] == name);
        let rows = own.enumerate().map(|(at, failure)| row(folder, failure, at < MAX_DETAILED, album));
        let heading = say("h2", format!("{} ({number})", name.replace('_', " ")));
        body.extend([heading, say("p.note", meaning), el("div.list.rows", rows)]);
    }
    Ok(page(title, body))
}
