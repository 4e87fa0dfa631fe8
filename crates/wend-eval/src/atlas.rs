//! `atlas.json`: every failure of a run, sorted by rule.

use std::path::Path;

use serde_json::{Map, Value, json};
use wend_core::report::Failure;
use wend_session::error::Result;
use wend_session::trajectory;

use super::episode::{Episode, LAST_PICTURE, Miss, TrajectorySummary};
use super::{plan, write_json};

const CATEGORIES: [&str; 9] = [
    "planning",
    "grounding",
    "execution",
    "verification",
    "refusal",
    "model_output",
    "provider",
    "budget",
    "wrong_answer",
];

/// What was wrong with the latest step, if anything.
fn step_category(steps: &TrajectorySummary) -> Option<&'static str> {
    let route = steps.route();
    let missed = !route.is_null() && (route["element"].is_null() || route["route"] == "vision");
    let mut checks = steps.last["verifications"].as_array().into_iter().flatten();
    let unmet = steps.last["failure"] == json!(Failure::Unmet) && checks.any(|check| check["passed"] == false);
    Some(match steps.last["outcome"].as_str()? {
        "ok" => return None,
        "refused" => "refusal",
        _ if missed => "grounding",
        "no_effect" => "verification",
        _ if unmet => "verification",
        _ => "execution",
    })
}

/// The first rule that applies. docs/evaluation.md lists them.
fn category(episode: &Episode, steps: &TrajectorySummary) -> &'static str {
    match (episode.ending.as_deref().unwrap_or_default(), episode.miss) {
        ("provider" | "model_timeout", _) => "provider",
        ("invalid_output", _) => "model_output",
        ("challenge", _) => "refusal",
        ("step_limit" | "step_timeout", _) => "budget",
        ("loop", _) | (_, Some(Miss::Left)) => "planning",
        ("stopped", Some(Miss::Answer)) => "wrong_answer",
        (ending, miss) => step_category(steps).unwrap_or(match miss {
            _ if !matches!(ending, "done" | "stopped") => "execution",
            _ if episode.claimed != Some(true) => "planning",
            Some(Miss::Answer) => "wrong_answer",
            _ => "verification",
        }),
    }
}

/// Writes and returns the atlas of the run in `folder`.
pub fn atlas(folder: &Path) -> Result<Value> {
    let (config, episodes) = (plan::read_config(folder)?, Episode::read_all(folder)?);
    let failure = |episode: &Episode| {
        let steps = TrajectorySummary::read(&folder.join(&episode.directory));
        let file = |name| Some(format!("{}/{name}", episode.directory)).filter(|path| folder.join(path).is_file());
        let cause = steps.error.as_deref().filter(|_| episode.ending.as_deref() != Some("stopped"));
        let step_error = steps.last["error"].as_str().filter(|error| !cause.is_some_and(|cause| cause.contains(error)));
        let mut reasons: Vec<_> = [episode.reason.as_deref(), cause, step_error].into_iter().flatten().collect();
        reasons.dedup();
        json!({
            "id": episode.id,
            "category": category(episode, &steps),
            "step": steps.last["number"],
            "reason": reasons.join("\n"),
            "route": steps.route()["route"],
            "trajectory": file(trajectory::FILE),
            "screenshot": file(LAST_PICTURE),
        })
    };
    let failures: Vec<_> = episodes.iter().filter(|episode| !episode.passed).map(failure).collect();
    let count = |name: &str| failures.iter().filter(|failure| failure["category"] == name).count();
    let categories: Map<_, _> = CATEGORIES.iter().map(|name| (name.to_string(), count(name).into())).collect();
    let atlas = json!({
        "run_id": config["run_id"], "total": episodes.len(), "failed": failures.len(),
        "categories": categories, "failures": failures,
    });
    write_json(&folder.join("atlas.json"), &atlas).map(|()| atlas)
}
