//! A run in browser-use's view of it: what the model saw, said and got back at each step.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wend_core::secret::{Passwords, Use};
use wend_core::text::text_of;

use crate::{Action, ActionResult, Judgement, PageState};

/// Every step of an agent so far. It serializes as browser-use's history, and reads that too.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct History {
    /// The steps, in order. Initial actions are step 0.
    pub items: Vec<HistoryItem>,
    /// What all the calls to models took.
    #[serde(default, deserialize_with = "null_as_default")]
    pub usage: UsageSummary,
    /// The summary that stands for old steps in the prompt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compacted_memory: Option<String>,
    /// How many summaries have been made.
    #[serde(default)]
    pub compaction_count: usize,
    /// The step after which the latest summary was made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_compaction_step: Option<usize>,
}

fn null_as_default<'de, D: serde::Deserializer<'de>>(from: D) -> Result<UsageSummary, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}

/// One step.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HistoryItem {
    /// None if the model gave no answer that could be used.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model_output: Option<ModelOutput>,
    /// A result for each action that ran.
    pub result: Vec<ActionResult>,
    /// The page that the model acted on.
    pub state: PageState,
    /// When the step happened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub metadata: Option<StepTimes>,
}

/// The model's answer at one step.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ModelOutput {
    /// The model's thoughts.
    #[serde(default)]
    pub current_state: Thoughts,
    /// The item of the plan that the model says it is at, from 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub current_plan_item: Option<usize>,
    /// A new plan.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan_update: Option<Vec<String>>,
    /// In a history, each `index` is a position in the step's state.
    pub action: Vec<Action>,
}

/// What the model says beside its actions.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Thoughts {
    /// The model's reasoning, which it is not shown again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thinking: Option<String>,
    /// Whether the step before worked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evaluation_previous_goal: Option<String>,
    /// What the model wants to remember.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<String>,
    /// What the actions are for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_goal: Option<String>,
}

/// Times are in seconds, since 1970 for a moment.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StepTimes {
    /// When the step began.
    pub step_start_time: f64,
    /// When the step ended.
    pub step_end_time: f64,
    /// The step's number.
    pub step_number: usize,
    /// How long the step before it took.
    #[serde(default)]
    pub step_interval: Option<f64>,
}

/// Tokens and dollars, over all roles. Costs are 0 without `calculate-cost`, and so is a count that no provider gave.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct UsageSummary {
    /// Input, with what was cached.
    pub total_prompt_tokens: u64,
    /// What the input cost.
    pub total_prompt_cost: f64,
    /// The input that a provider's cache served.
    pub total_prompt_cached_tokens: u64,
    /// What the cached input cost.
    pub total_prompt_cached_cost: f64,
    /// Output, with reasoning.
    pub total_completion_tokens: u64,
    /// What the output cost.
    pub total_completion_cost: f64,
    /// The output that was reasoning.
    pub total_reasoning_tokens: u64,
    /// Input and output.
    pub total_tokens: u64,
    /// What input and output cost together.
    pub total_cost: f64,
    /// How many calls were answered.
    pub entry_count: u64,
    /// The usage of each model.
    pub by_model: BTreeMap<String, ModelUsage>,
}

/// What the calls to one model took.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ModelUsage {
    /// The model's name.
    pub model: String,
    /// Input tokens.
    pub prompt_tokens: u64,
    /// Output tokens.
    pub completion_tokens: u64,
    /// Input and output tokens.
    pub total_tokens: u64,
    /// The cost in dollars.
    pub cost: f64,
    /// How many calls the model answered.
    pub invocations: u64,
    /// The mean number of tokens in a call.
    pub average_tokens_per_invocation: f64,
}

/// An action that the model asked for, with what it acted on.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ActionRecord<'a> {
    /// The action.
    pub action: &'a Action,
    /// The result, or `None` if the action did not run.
    pub result: Option<&'a ActionResult>,
    /// The element's entry in the state's `selector_map`.
    pub interacted_element: Option<Value>,
}

impl HistoryItem {
    /// The actions of this step.
    pub fn actions(&self) -> Vec<ActionRecord<'_>> {
        let state = self.state.without_screenshot();
        let actions = self.model_output.iter().flat_map(|output| &output.action).enumerate();
        let records = actions.map(|(at, action)| {
            let index = action.given.get("from").unwrap_or(&action.given)["index"].to_string();
            let interacted_element = state["dom_state"]["selector_map"].get(index).cloned();
            ActionRecord { action, result: self.result.get(at), interacted_element }
        });
        records.collect()
    }

    /// The first error among the step's results.
    pub fn error(&self) -> Option<&str> {
        self.result.iter().find_map(|result| result.error.as_deref())
    }
}

impl History {
    fn done(&self) -> Option<&ActionResult> {
        self.items.last()?.result.last().filter(|result| result.is_done)
    }

    /// The content of the last result, which after `done` is the answer.
    pub fn final_result(&self) -> Option<&str> {
        self.items.last()?.result.last()?.extracted_content.as_deref()
    }

    /// Whether the last step was `done`.
    pub fn is_done(&self) -> bool {
        self.done().is_some()
    }

    /// What `done` claimed, if the last step was that.
    pub fn is_successful(&self) -> Option<bool> {
        self.done()?.success
    }

    /// What the judge made of that claim.
    pub fn judgement(&self) -> Option<&Judgement> {
        self.done()?.judgement.as_ref()
    }

    /// For each step, its error.
    pub fn errors(&self) -> Vec<Option<&str>> {
        self.items.iter().map(HistoryItem::error).collect()
    }

    /// The time that the steps took together.
    pub fn duration(&self) -> Duration {
        let times = self.items.iter().filter_map(|item| item.metadata);
        Duration::try_from_secs_f64(times.map(|times| times.step_end_time - times.step_start_time).sum())
            .unwrap_or_default()
    }

    /// For each step, the address that the model saw.
    pub fn urls(&self) -> Vec<&str> {
        self.items.iter().map(|item| item.state.url()).collect()
    }

    /// For each step, the file of its screenshot.
    pub fn screenshots(&self) -> Vec<Option<&Path>> {
        self.items.iter().map(|item| item.state.screenshot()).collect()
    }

    /// The answers that could be used.
    pub fn outputs(&self) -> impl Iterator<Item = &ModelOutput> {
        self.items.iter().filter_map(|item| item.model_output.as_ref())
    }

    /// The thoughts in those answers.
    pub fn thoughts(&self) -> impl Iterator<Item = &Thoughts> {
        self.outputs().map(|output| &output.current_state)
    }

    /// The results of all steps.
    pub fn results(&self) -> impl Iterator<Item = &ActionResult> {
        self.items.iter().flat_map(|item| &item.result)
    }

    /// The actions of all steps.
    pub fn actions(&self) -> impl Iterator<Item = ActionRecord<'_>> {
        self.items.iter().flat_map(HistoryItem::actions)
    }

    /// The actions of all steps that have this name.
    pub fn actions_named(&self, name: &str) -> impl Iterator<Item = ActionRecord<'_>> {
        self.actions().filter(move |record| record.action.name() == name)
    }
}

impl ModelOutput {
    /// Every action is read before any runs, and those beyond `most` are dropped. The error is for the model to read.
    pub fn read(answer: &Value, most: usize) -> Result<Self, String> {
        // An older form keeps the thoughts in an object of their own.
        let field =
            |name: &str| Some(&answer[name]).filter(|own| !own.is_null()).unwrap_or(&answer["current_state"][name]);
        // A small model may keep its memory as a list or an object, which serves as well.
        let thought = |name| Some(field(name)).filter(|json| !json.is_null()).map(text_of);
        let actions = match &answer["action"] {
            Value::Array(actions) if !actions.is_empty() => actions.as_slice(),
            lone @ Value::Object(_) => std::slice::from_ref(lone),
            _ => {
                return Err(
                    r#""action" must be a list of at least one action, such as [{"click": {"index": 3}}]"#.into()
                );
            }
        };
        Ok(Self {
            current_state: Thoughts {
                thinking: thought("thinking"),
                evaluation_previous_goal: thought("evaluation_previous_goal"),
                memory: thought("memory"),
                next_goal: thought("next_goal"),
            },
            current_plan_item: field("current_plan_item").as_u64().and_then(|item| item.try_into().ok()),
            plan_update: field("plan_update").as_array().map(|items| items.iter().map(text_of).collect()),
            action: actions.iter().take(most).map(Action::read).collect::<Result<_, _>>()?,
        })
    }
}

/// Returns `value` with no password in any of its strings.
pub fn hidden<T: Serialize + DeserializeOwned + Default>(value: &T, passwords: &Passwords, used: Use) -> T {
    let mut json = json!(value);
    passwords.hide_in_json(&mut json, used);
    serde_json::from_value(json).unwrap_or_default()
}

/// Takes the passwords out of a history. The model goes on seeing those that it was told or has typed.
pub fn hide_passwords(history: &mut History, passwords: &Passwords) {
    if passwords.count() == 0 {
        return;
    }
    history.compacted_memory = hidden(&history.compacted_memory, passwords, Use::Result);
    for item in &mut history.items {
        item.model_output = hidden(&item.model_output, passwords, Use::Result);
        item.result = hidden(&item.result, passwords, Use::Result);
        // A replay finds its elements by the state.
        let state = PageState::new(&hidden(&item.state.without_screenshot(), passwords, Use::Work));
        item.state = state.with_screenshot(item.state.screenshot().map(Into::into));
    }
}

/// Adds a step to a history. Times are in seconds since 1970.
pub fn push_item(
    history: &mut History,
    step_number: usize,
    (step_start_time, step_end_time): (f64, f64),
    state: PageState,
    model_output: Option<ModelOutput>,
    result: Vec<ActionResult>,
) {
    let before = history.items.last().and_then(|item| item.metadata);
    let step_interval = before.map(|times| times.step_end_time - times.step_start_time);
    let metadata = Some(StepTimes { step_start_time, step_end_time, step_number, step_interval });
    history.items.push(HistoryItem { model_output, result, state, metadata });
}
