//! What is stored on the queue. `wend-cli/tests/formats` has a sample of each version.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::batch::attempt::{Attempt, Finding};
use crate::batch::journal::{Key, Progress, RowResult};
use crate::batch::plan_file::RowPlan;

/// Raise this whenever an older worker would misread a job or a row. A worker of version 1 would write a row of a batch
/// that has been removed, and one of version 2 would play a row that is only to be looked up or planned.
pub const VERSION: u32 = 3;

/// What every row of a batch shares.
#[derive(Serialize, Deserialize)]
pub struct Job {
    pub flow: Value,
    pub setup: Option<Value>,
    #[serde(default)]
    pub verify: Option<Value>,
    pub values: Vec<(String, String)>,
}

/// One attempt at one row, or one look at it.
#[derive(Serialize, Deserialize)]
pub struct Task {
    pub version: u32,
    pub batch: String,
    /// The key of the row's [`Job`] in the bucket.
    pub job: String,
    pub key: Key,
    pub attempt: u32,
    pub row: usize,
    /// A number of its own for a look or a plan. Neither changes anything, so the journal need not know that one is out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub look: Option<u32>,
    #[serde(flatten)]
    pub work: Attempt,
}

impl Task {
    pub fn claim_key(&self) -> String {
        let look = self.look.map(|look| format!(".{look:x}")).unwrap_or_default();
        format!("{}.row.{}.{}{look}", self.batch, self.key, self.attempt)
    }
}

/// What the bucket holds under a task's claim key.
#[derive(Clone, Serialize, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Claim {
    /// The worker that drew this number may be writing.
    Writing(u64),
    /// The same, for a row of which there is more to say.
    Partway {
        owner: u64,
        progress: Progress,
    },
    Ended(Box<RowResult>),
    Looked(Finding),
    Planned(Box<RowPlan>),
    /// The batch has stopped, and has taken the row back before it wrote.
    Recalled,
}

impl Claim {
    pub fn writing(owner: u64, progress: Progress) -> Self {
        if progress.is_plain() { Self::Writing(owner) } else { Self::Partway { owner, progress } }
    }

    /// The worker that may be writing.
    pub fn owner(&self) -> Option<u64> {
        match self {
            Self::Writing(owner) | Self::Partway { owner, .. } => Some(*owner),
            _ => None,
        }
    }

    /// The result of a row whose worker has gone silent with this claim.
    pub fn cut_off(self) -> Self {
        let progress = if let Self::Partway { progress, .. } = self { Some(progress.into()) } else { None };
        Self::Ended(RowResult { progress, ..RowResult::cut_off() }.into())
    }

    pub fn is_cut_off(&self) -> bool {
        matches!(self, Self::Ended(verdict) if RowResult { progress: None, ..*verdict.clone() } == RowResult::cut_off())
    }
}

pub fn encoded(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Deserialize)]
    #[serde(rename_all = "snake_case")]
    enum Sample {
        Job(Job),
        Task(Box<Task>),
        Claim(Claim),
    }

    #[test]
    fn the_messages_of_each_version_are_still_understood() {
        for version in 2..=VERSION {
            let path = format!("{}/../wend-cli/tests/formats/queue-{version}.jsonl", env!("CARGO_MANIFEST_DIR"));
            for line in std::fs::read_to_string(path).unwrap().lines() {
                match serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {line}")) {
                    Sample::Job(job) => assert!(crate::Flow::from_json(&job.flow).is_ok(), "{line}"),
                    Sample::Task(task) => {
                        assert_eq!((task.version, task.work.cells.values[0].1.text()), (version, "a"));
                        assert!(task.claim_key().contains(".row.6dfcd9b485a710bdad9b62087b30d32f.1"), "{line}");
                    }
                    Sample::Claim(claim) => {
                        assert!(line.contains(&*String::from_utf8_lossy(&encoded(&claim))), "{line}")
                    }
                }
            }
        }
    }
}
