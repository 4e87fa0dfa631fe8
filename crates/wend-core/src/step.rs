//! The one unit of work. Flows, tool calls, a model's actions and the library's calls all become [`Step`]s.

use std::time::Duration;

use crate::target::Target;
use crate::verb::{Condition, Verb};

/// A verb with its arguments, and what must be true afterwards. It parses from a line of a flow, and prints as one.
#[derive(Debug, Clone, PartialEq)]
pub struct Step {
    pub verb: Verb,
    /// What must be true afterwards.
    pub expect: Vec<Condition>,
    /// Declares a change that the step's requests do not show.
    pub write: bool,
    /// How long to wait for the target or the expectation, in place of the session's default.
    pub timeout: Option<Duration>,
}

impl From<Verb> for Step {
    fn from(verb: Verb) -> Self {
        Self { verb, expect: Vec::new(), write: false, timeout: None }
    }
}

impl Step {
    pub fn open(url: impl Into<String>) -> Self {
        Verb::Open { url: url.into(), new_tab: false }.into()
    }

    pub fn click(target: Target) -> Self {
        Verb::Click { target, button: Default::default(), count: 1, modifiers: None, at: None }.into()
    }

    pub fn fill(target: Target, value: impl Into<String>) -> Self {
        Verb::Fill { target, value: value.into(), clear: true }.into()
    }

    /// A step that only waits for `condition`.
    pub fn wait_for(condition: Condition) -> Self {
        Verb::Expect { condition }.into()
    }

    /// The step fails unless `condition` comes true after it.
    pub fn expecting(mut self, condition: Condition) -> Self {
        self.expect.push(condition);
        self
    }
}
