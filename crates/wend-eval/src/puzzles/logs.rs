//! The files of a puzzle run, in the benchmark's own formats.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use wend_agent::benchmark::CallLog;
use wend_flow::Run;
use wend_session::error::{Error, Result};
use wend_session::folder::write_atomically;
use wend_session::trajectory;

use crate::episode::{Episode, Miss, TrajectorySummary};
use crate::{Summary, append_line, merged, write_json};

/// `log.jsonl` and `steps.jsonl` of one puzzle, unless they are turned off.
#[derive(Clone)]
pub struct Log(pub Option<PathBuf>);

impl Log {
    fn append(&self, name: &str, line: &Value) {
        if let Some(Err(error)) = self.0.as_ref().map(|folder| append_line(&folder.join(name), line)) {
            tracing::warn!("{error}");
        }
    }

    pub fn event(&self, event: &str, fields: Value) {
        self.append("log.jsonl", &merged(json!({ "event": event, "timestamp": trajectory::now() }), &fields));
    }

    pub fn call_log(&self) -> Option<CallLog> {
        let (log, mut calls, mut turns) = (self.clone(), 0, 0);
        let log_call = move |mut call: Value| {
            (calls, turns) = (calls + 1, turns + usize::from(call["role"] == "main"));
            (call["call_id"], call["puzzle_step"]) = (json!(calls), json!(turns));
            log.append("steps.jsonl", &call);
            log.event("llm_call", json!({ "call_id": calls, "puzzle_step": turns, "usage": call["usage"] }));
            if !call["error"].is_null() {
                log.event("error", json!({ "puzzle_step": turns, "error": call["error"] }));
            }
        };
        self.0.is_some().then(|| Box::new(log_call) as CallLog)
    }

    pub fn run(&self) -> Run {
        let log = self.clone();
        Run::new().on_progress(move |progress| {
            if let Some(step) = progress.step {
                let event = if progress.ok { "agent_step" } else { "error" };
                log.event(event, json!({ "step": step, "action": progress.text, "note": progress.note }));
            }
        })
    }

    pub fn screenshots(&self, pictures: &[PathBuf]) -> Result<()> {
        let Some(folder) = &self.0 else { return Ok(()) };
        for (number, picture) in (1..).zip(pictures) {
            let mut jpeg = std::io::Cursor::new(Vec::new());
            image::open(picture)
                .and_then(|image| image.into_rgb8().write_to(&mut jpeg, image::ImageFormat::Jpeg))
                .map_err(|error| Error::failed(format!("could not convert {}: {error}", picture.display())))?;
            write_atomically(&folder.join(format!("screenshots/step_{number:03}.jpg")), jpeg.get_ref())?;
        }
        Ok(())
    }
}

/// Stands in for the answer when none was submitted.
pub fn code(episode: &Episode, steps: &TrajectorySummary) -> String {
    let error = steps.last["error"].as_str().unwrap_or_default();
    let is_unfound = !steps.route().is_null() && steps.route()["element"].is_null();
    match (episode.miss, episode.ending.as_deref().unwrap_or("start")) {
        (_, ending @ ("browser" | "provider" | "storage" | "start")) => {
            return format!("ERROR_{}", ending.to_uppercase());
        }
        (Some(Miss::Left), _) => "NAVIGATION_FAILURE",
        (_, "step_limit") => "NO_SUBMISSION_MAX_STEPS",
        (_, "model_timeout" | "step_timeout") => "ERROR_TIMEOUT",
        (_, "invalid_output") => "NO_SUBMIT_FORMAT_ERROR",
        _ if is_unfound => "NO_SUBMIT_INVALID_INDEX",
        _ if !error.is_empty() && !steps.route().is_null() => "NO_SUBMIT_NOT_CLICKABLE",
        _ => "NO_SUBMIT_OTHER_ERROR",
    }
    .into()
}

/// An entry of the summary's `puzzles`.
pub fn entry(number: usize, episode: &Episode) -> Value {
    let usage = &episode.usage;
    json!({
        "puzzle_number": number, "puzzle_type": episode.group, "puzzle_id": episode.details.get("result").map(|line| &line["puzzle_id"]),
        "is_correct": episode.passed, "duration_seconds": episode.duration_seconds, "steps": episode.steps,
        "tokens": episode.tokens(), "input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens,
        "reasoning_tokens": usage.reasoning_tokens, "directory": episode.directory,
    })
}

/// `summary.json` with the benchmark's fields beside wend's, and the copy of the results.
pub fn write_summary(summary: &Summary, run_id: &str) -> Result<()> {
    let (episodes, all, folder): (_, _, &Path) = (&summary.episodes, summary.to_json(), &summary.folder);
    let mut usage = wend_core::usage::Usage::default();
    for episode in episodes {
        usage += episode.usage;
    }
    let count = |miss| episodes.iter().filter(|episode| episode.miss == miss).count();
    let (correct, incorrect) = (count(None), count(Some(Miss::Answer)));
    let json = json!({
        "run_id": run_id, "end_time": trajectory::now(), "total_puzzles": episodes.len(), "correct_puzzles": correct,
        "incorrect_puzzles": incorrect, "unknown_puzzles": episodes.len() - correct - incorrect,
        "accuracy": all["success"], "interval_95": all["interval_95"], "total_duration_seconds": all["duration_seconds"],
        "total_llm_calls": usage.calls, "total_tokens": all["tokens"], "total_input_tokens": usage.input_tokens,
        "total_output_tokens": usage.output_tokens, "total_reasoning_tokens": usage.reasoning_tokens,
        "groups": all["groups"],
        "puzzles": (1..).zip(episodes).map(|(number, episode)| entry(number, episode)).collect::<Vec<_>>(),
    });
    write_json(&folder.join("summary.json"), &json)?;
    let results = episodes.iter().filter_map(|episode| Some(format!("{}\n", episode.details.get("result")?)));
    write_atomically(&folder.join("benchmark_results.json"), results.collect::<String>().as_bytes())
}
