//! `FILE.flow.lock`: the fingerprints of a flow's targets. A step finds its own by its text, so moving steps about
//! keeps them, and editing a step lets go of its own.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wend_core::fingerprint::Fingerprint;
use wend_core::flow::{Line, Variables};
use wend_core::verb::Slot;
use wend_session::locator::is_distinctive;

const FORMAT: &str = "wend-flow-lock";
const VERSION: u32 = 1;
pub const MAX_BYTES: usize = 64 << 20;

/// The fingerprint of each target of a step.
pub type Prints = Vec<Option<Fingerprint>>;

#[derive(Serialize, Deserialize)]
struct Lock {
    format: String,
    version: u32,
    steps: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    step: String,
    targets: Prints,
}

pub fn path_for(flow: &Path) -> PathBuf {
    flow.with_added_extension("lock")
}

/// The part of a fingerprint that holds for every record. A control whose name is a variable is some record's own.
pub fn stable_fingerprint(print: &Fingerprint, names_record: bool, variables: &Variables) -> Fingerprint {
    let variables = variables.only(|_, value| is_distinctive(value) || value == print.section);
    let mut kept = Fingerprint { section: variables.abstract_from(&print.section, Slot::Text), ..print.clone() };
    if names_record {
        (kept.name, kept.peers) = Default::default();
        kept.attributes.retain(|name, _| name == "name");
    }
    kept
}

/// `prints` go with `lines`. A flow without any has no lock.
pub fn write(lines: &[Line], prints: &[Prints]) -> Option<Value> {
    let steps = lines.iter().zip(prints).filter(|(_, targets)| !targets.is_empty());
    let steps = steps.map(|(line, targets)| Entry { step: line.to_string(), targets: targets.clone() }).collect();
    let lock = Lock { format: FORMAT.into(), version: VERSION, steps };
    prints.iter().flatten().any(Option::is_some).then(|| serde_json::json!(lock))
}

pub fn read(lock: Value, lines: &[Line]) -> Result<Vec<Prints>, String> {
    if lock["format"] == FORMAT && lock["version"].as_u64() > Some(VERSION.into()) {
        return Err("a newer wend wrote it".into());
    }
    let mut by_step: HashMap<String, VecDeque<Prints>> = HashMap::new();
    for Entry { step, targets } in Lock::deserialize(lock).map_err(|error| error.to_string())?.steps {
        by_step.entry(step).or_default().push_back(targets);
    }
    let mut take = |line: &Line| by_step.get_mut(&line.to_string())?.pop_front();
    Ok(lines.iter().map(|line| take(line).unwrap_or_default()).collect())
}
