//! How far a row has come with its writes. A flow with loops writes in several parts, and a resumed row repeats none.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// How long a write has for its answer where `--timeout` is not given, and the least that it ever has.
const USUAL_TIMEOUT: Duration = Duration::from_secs(10);
const LEAST_TIMEOUT: Duration = Duration::from_secs(5);

/// A piece of a row's run that is saved, looked up and repeated as one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Part {
    /// The lines outside any turn that follow this many of the flow's outermost loops.
    Lines { after_loops: usize },
    /// One turn of a loop. `path` has the turns around it, and then itself.
    Turn { id: String, path: Vec<Record> },
    /// Whatever a worker did whose record the queue has lost.
    Unknown,
}

/// All of a flow that has no loop.
impl Default for Part {
    fn default() -> Self {
        Self::Lines { after_loops: 0 }
    }
}

impl Part {
    pub fn is_turn(&self) -> bool {
        matches!(self, Self::Turn { .. })
    }

    pub fn path(&self) -> &[Record] {
        if let Self::Turn { path, .. } = self { path } else { &[] }
    }
}

/// What a turn works on, in terms that hold for the flow of `--verify` too.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The name that the loop gives its records.
    pub name: String,
    pub digest: String,
    /// The record is a row of the file.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_row: bool,
}

/// What is known of a part that has sent a write.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// The part has not come to its end.
    Begun,
    /// The part has not come to its end, and a turn within it has written too. No look can tell what is left of it.
    Split,
    /// A look did not find the part on the site, or its form was never sent.
    Missing,
    /// The part has come to its end, and nothing confirmed its writes.
    Accepted,
    Saved,
}

impl Stage {
    /// Whether a resumed row passes over the part.
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Accepted | Self::Saved)
    }
}

/// The start of an outermost loop, from which a row goes on without the lines before it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub after_loops: usize,
    /// The page there. `None` if opening it could send a write again.
    pub url: Option<String>,
    /// What the flow had read by then.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub values: Map<String, Value>,
}

/// A part is about to write.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Begin {
    #[serde(default, skip_serializing_if = "is_default")]
    pub part: Part,
    /// The `--timeout` of the run, in milliseconds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<u64>,
}

/// A part that has written has come to its end.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct End {
    pub part: Part,
    /// `None` if what was taken for its write has only read, so that the part can be played again.
    pub stage: Option<Stage>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
}

/// One change to the [`Progress`] of a row.
#[derive(Debug, Clone)]
pub enum Mark {
    Begin(Begin),
    End(End),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// The parts that have written, in the order of their first writes.
    pub parts: Vec<(Part, Stage)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    /// The flow has come to its end.
    #[serde(skip_serializing_if = "is_default")]
    pub is_played_out: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    timeout: Option<u64>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Progress {
    /// The progress of a row of which only this is known: `part` may have written.
    pub fn begun(part: Part) -> Self {
        Self { parts: vec![(part, Stage::Begun)], ..Self::default() }
    }

    pub fn apply(&mut self, mark: Mark) {
        match mark {
            Mark::Begin(Begin { part, timeout }) => {
                for (_, stage) in self.parts.iter_mut().filter(|(_, stage)| *stage == Stage::Begun) {
                    *stage = Stage::Split;
                }
                self.set(&part, Stage::Begun);
                (self.timeout, self.is_played_out) = (timeout, false);
            }
            Mark::End(End { part, stage: None, .. }) => self.parts.retain(|(own, _)| *own != part),
            Mark::End(End { part, stage: Some(stage), place }) => {
                self.set(&part, stage);
                self.place = place.or(self.place.take());
            }
        }
    }

    pub fn set(&mut self, part: &Part, stage: Stage) {
        match self.parts.iter_mut().rfind(|(own, _)| own == part) {
            Some((_, own)) => *own = stage,
            None => self.parts.push((part.clone(), stage)),
        }
    }

    pub fn stage(&self, part: &Part) -> Option<Stage> {
        self.parts.iter().rfind(|(own, _)| own == part).map(|(_, stage)| *stage)
    }

    pub fn has(&self, stage: Stage) -> bool {
        self.parts.iter().any(|(_, own)| *own == stage)
    }

    /// The parts that a resumed row passes over.
    pub fn finished(&self) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(|(_, stage)| stage.is_finished()).map(|(part, _)| part)
    }

    /// What a new attempt starts from, which does the unfinished parts again.
    pub fn resumed(mut self) -> Self {
        self.parts.retain(|(_, stage)| stage.is_finished());
        Self { is_played_out: false, ..self }
    }

    /// Whether this says no more than that the row has written.
    pub fn is_plain(&self) -> bool {
        self.timeout.is_none() && self.place.is_none() && matches!(&self.parts[..], [(part, _)] if is_default(part))
    }

    /// How long after the row's end the site may still be at work on its write.
    pub fn write_timeout(&self) -> Duration {
        self.timeout.map_or(USUAL_TIMEOUT, Duration::from_millis).max(LEAST_TIMEOUT)
    }
}
