//! What an episode's trajectory says of it.

use std::path::Path;

use serde_json::Value;
use wend_session::trajectory::Entries;

use super::episode::Routes;

#[derive(Default)]
pub struct Story {
    /// The calls to the main model.
    pub turns: usize,
    pub routes: Routes,
    /// The latest step.
    pub last: Value,
    /// Why the agent's run did not succeed.
    pub error: Option<String>,
}

impl Story {
    /// The steps after the agent's end are the scoring's own. A damaged line is passed over.
    pub fn read(folder: &Path) -> Self {
        let mut story = Self::default();
        for line in Entries::open(folder).into_iter().flatten().flatten() {
            match line["type"].as_str() {
                Some("model") if line["role"] == "main" => story.turns += 1,
                Some("step") => {
                    for route in line["routes"].as_array().into_iter().flatten() {
                        match route["route"].as_str() {
                            Some("tree") => story.routes.tree += 1,
                            Some("vision") => story.routes.vision += 1,
                            _ => story.routes.direct += 1,
                        }
                    }
                    story.last = line;
                }
                Some("end") => return Self { error: line["error"].as_str().map(Into::into), ..story },
                _ => {}
            }
        }
        story
    }

    /// That of the latest step's last target.
    pub fn route(&self) -> &Value {
        self.last["routes"].as_array().and_then(|routes| routes.last()).unwrap_or(&Value::Null)
    }
}
