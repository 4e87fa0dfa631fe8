//! `results.jsonl`: a line for each episode that has been scored.

use std::path::{Component, Path};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use wend_core::usage::Usage;
use wend_session::error::{Error, Result};
use wend_session::folder::read_text_within;
use wend_session::trajectory::Entries;

pub const FILE: &str = "results.jsonl";
pub const LAST_PICTURE: &str = "final.png";
const MAX_BYTES: usize = 1 << 30;

/// What the scoring code found wrong.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Miss {
    /// The answer, given or submitted, is not the right one.
    Answer,
    /// The final page is not as expected.
    Page,
    NoSubmission,
    /// The agent left the page that keeps the score.
    Left,
    /// The first page did not open.
    Start,
}

/// How many targets were resolved in each way.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Routes {
    pub direct: usize,
    pub tree: usize,
    pub vision: usize,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Episode {
    pub id: String,
    /// The episodes that are totalled together: a task's repeats or seeds, or a type of puzzle.
    pub group: String,
    pub passed: bool,
    pub miss: Option<Miss>,
    pub reason: Option<String>,
    /// Why the agent stopped.
    pub ending: Option<String>,
    pub answer: Option<String>,
    /// Whether the agent said that it had succeeded. It counts for nothing.
    pub claimed: Option<bool>,
    pub steps: usize,
    pub duration_seconds: f64,
    pub usage: Usage,
    pub cost: Option<f64>,
    pub routes: Routes,
    /// The episode's folder, relative to the run's.
    pub directory: String,
    /// What only this suite has.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub details: Map<String, Value>,
}

impl Episode {
    pub fn score(&mut self, miss: Option<(Miss, String)>) {
        self.passed = miss.is_none();
        (self.miss, self.reason) = miss.unzip();
    }

    /// The raw reward, in a suite that gives one. It is 0 for an episode that the agent did not finish.
    pub fn reward(&self) -> Option<f64> {
        self.details.get("reward").map(|reward| reward.as_f64().unwrap_or_default())
    }

    pub fn tokens(&self) -> u64 {
        self.usage.input_tokens.unwrap_or(0).saturating_add(self.usage.output_tokens.unwrap_or(0))
    }

    pub fn read_all(folder: &Path) -> Result<Vec<Self>> {
        let path = folder.join(FILE);
        let text = if path.exists() { read_text_within(&path, MAX_BYTES)? } else { String::new() };
        let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
        let damaged = |number: usize, error: String| {
            Error::input(format!("{}:{number}: {error}. Delete that line", path.display()))
        };
        let read = |(number, line)| {
            let episode: Self = serde_json::from_str(line).map_err(|error| damaged(number, error.to_string()))?;
            // A run may come from anyone, and its report must show no file from elsewhere.
            let is_within = Path::new(&episode.directory).components().all(|part| matches!(part, Component::Normal(_)));
            if is_within { Ok(episode) } else { Err(damaged(number, "its directory is outside the run".into())) }
        };
        lines.map(read).collect()
    }
}

/// What an episode's trajectory says of it.
#[derive(Default)]
pub struct TrajectorySummary {
    /// The calls to the main model.
    pub turns: usize,
    pub routes: Routes,
    /// The latest step.
    pub last: Value,
    /// Why the agent's run did not succeed.
    pub error: Option<String>,
}

impl TrajectorySummary {
    /// The steps after the agent's end are the scoring's own. A damaged line is passed over.
    pub fn read(folder: &Path) -> Self {
        let mut summary = Self::default();
        for line in Entries::open(folder).into_iter().flatten().flatten() {
            match line["type"].as_str() {
                Some("model") if line["role"] == "main" => summary.turns += 1,
                Some("step") => {
                    for route in line["routes"].as_array().into_iter().flatten() {
                        match route["route"].as_str() {
                            Some("tree") => summary.routes.tree += 1,
                            Some("vision") => summary.routes.vision += 1,
                            _ => summary.routes.direct += 1,
                        }
                    }
                    summary.last = line;
                }
                Some("end") => return Self { error: line["error"].as_str().map(Into::into), ..summary },
                _ => {}
            }
        }
        summary
    }

    /// The route of the latest step's last target.
    pub fn route(&self) -> &Value {
        self.last["routes"].as_array().and_then(|routes| routes.last()).unwrap_or(&Value::Null)
    }
}
