//! What comes out of a run of a flow or a goal.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Map, Value, json};
use wend_core::text::inert;
use wend_core::usage::Usage;
use wend_core::verdict::{Problem, Verdict};
use wend_session::Error;
use wend_session::output::Output;

use crate::flow::Flow;

/// Why an agent's run ended. Whichever it is, the agent keeps its history, and can run again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ending {
    /// The model finished, with success or without.
    Done,
    /// `max-steps` turns went by.
    StepLimit,
    /// `max-failures` turns in a row failed, the last in an action.
    TooManyFailures,
    /// `max-failures` turns in a row failed, and in the last the model did not answer in time.
    ModelTimeout,
    /// `max-failures` turns in a row failed, and the last took longer than `step-timeout`.
    StepTimeout,
    /// `max-failures` turns in a row failed, and the model's last answer could not be used.
    InvalidOutput,
    /// The model kept doing the same on the same page.
    Loop,
    /// A CAPTCHA or bot check is in the way.
    Challenge,
    /// The agent was told to stop.
    Stopped,
    /// The agent was told to pause.
    Paused,
    /// `Agent::interrupt_if` said so.
    Interrupted,
    /// The model's provider could not serve.
    Provider,
    /// The browser was lost, or could not open the start page.
    Browser,
    /// A callback failed.
    Callback,
    /// A record of the run could not be written.
    Storage,
}

/// A model's part in a run.
#[derive(Debug, Clone, Default)]
pub struct ModelWork {
    pub answer: Option<String>,
    pub usage: Usage,
    pub cost: Option<f64>,
    pub ending: Option<Ending>,
    /// The judge's latest verdict, in browser-use's form.
    pub judgement: Option<Value>,
}

/// How a run ended, with whatever it had read by then.
#[derive(Debug, Clone, Default)]
pub struct Outcome {
    pub(crate) work: ModelWork,
    pub(crate) values: Vec<(String, Output)>,
    pub(crate) missing_expect: Option<String>,
    pub(crate) skipped: Option<String>,
    pub(crate) repair: Option<String>,
    pub(crate) flow: Option<Flow>,
    pub(crate) verdict: Verdict,
    pub(crate) steps: usize,
    pub(crate) trajectory: Option<PathBuf>,
    pub(crate) error: Option<Error>,
}

/// The outcome of a run that could not begin.
impl From<Error> for Outcome {
    fn from(error: Error) -> Self {
        let verdict = Verdict { problem: Some(Problem::Step(error.failure())), ..Verdict::default() };
        Self { verdict, error: Some(error), ..Self::default() }
    }
}

impl Outcome {
    /// Why the run did not succeed, if it did not.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    /// The reason of the `skip` line that ended the flow. Such a run has no error.
    pub fn skipped(&self) -> Option<&str> {
        self.skipped.as_deref()
    }

    /// Why an agent stopped. A flow has no ending, and nor has a goal that could not begin.
    pub fn ending(&self) -> Option<Ending> {
        self.work.ending
    }

    /// What the model said at the end of a goal.
    pub fn answer(&self) -> Option<&str> {
        self.work.answer.as_deref()
    }

    /// The tokens that the run's calls to models took.
    pub fn usage(&self) -> Usage {
        self.work.usage
    }

    /// What those calls cost in dollars, if the setting `calculate-cost` is on.
    pub fn cost(&self) -> Option<f64> {
        self.work.cost
    }

    /// What a flow read `as name`. A table is a list of objects keyed by its headers.
    pub fn value(&self, name: &str) -> Option<Value> {
        self.values.iter().find(|(own, _)| own == name).map(|(_, value)| value.to_json())
    }

    /// Whether something showed that the run's writes worked. `None` if it had nothing to confirm.
    pub fn is_confirmed(&self) -> Option<bool> {
        self.verdict.is_confirmed()
    }

    /// Whether a mock answered some request of the run. No write of such a run is confirmed.
    pub fn is_mocked(&self) -> bool {
        self.verdict.is_mocked
    }

    /// The `expect` line that would confirm a write which the site has only accepted.
    pub fn missing_expect(&self) -> Option<&str> {
        self.missing_expect.as_deref()
    }

    /// The repairs that a flow needed on its way to success, as a unified diff, and the flow with them made.
    pub fn repair(&self) -> Option<(&str, &Flow)> {
        self.repair.as_deref().zip(self.flow.as_ref())
    }

    /// The run's `trajectory.jsonl`, if it got as far as writing one.
    pub fn trajectory(&self) -> Option<&Path> {
        self.trajectory.as_deref()
    }

    /// The object that `wend run --json` prints.
    pub fn to_json(&self) -> Value {
        let mut json = json!({
            "ok": self.error.is_none(),
            "confirmed": self.is_confirmed(),
            "answer": self.work.answer,
            "values": self.values.iter().map(|(name, value)| (name.clone(), value.to_json())).collect::<Map<_, _>>(),
            "steps": self.steps,
            "ending": self.work.ending,
            "usage": self.work.usage,
            "cost": self.work.cost,
            "repair": self.repair,
            "trajectory": self.trajectory.as_ref().map(|path| path.to_string_lossy()),
            "error": self.error.as_ref().map(ToString::to_string),
            "failure": self.error.as_ref().map(Error::failure),
        });
        if let Some(judgement) = &self.work.judgement {
            json["judgement"] = judgement.clone();
        }
        if self.is_mocked() {
            json["mocked"] = true.into();
        }
        if let Some(why) = self.skipped() {
            json["skipped"] = why.into();
        }
        json
    }

    /// What `wend run` prints: a lone value as it is, a table as CSV, and several values under their names.
    pub fn to_text(&self) -> String {
        let is_lone = self.values.len() + usize::from(self.work.answer.is_some()) == 1;
        let values = self.values.iter().map(|(name, value)| match value.to_text() {
            text if is_lone => text,
            text if text.contains('\n') => format!("{name}:\n{text}"),
            text => format!("{name}: {text}"),
        });
        let lines = values.chain(self.work.answer.clone()).map(|text| format!("{}\n", text.trim_end_matches('\n')));
        // A page must not be able to steer the terminal.
        inert(&lines.collect::<String>()).into_owned()
    }
}
