//! A run in browser-use's view of it: what the model saw, said and got back at each step.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::client::Call;
use crate::{Action, ActionResult, Judgement, PageState};

/// Every step of an agent so far. It serializes as browser-use's history, and reads that too.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct History {
    /// In order. Initial actions are step 0.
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
    /// The step after which the latest was made.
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
    /// One for each action that ran.
    pub result: Vec<ActionResult>,
    /// The page that the model acted on.
    pub state: PageState,
    /// When it happened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub metadata: Option<StepTimes>,
}

/// The model's answer at one step.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ModelOutput {
    /// Its thoughts.
    #[serde(default)]
    pub current_state: Thoughts,
    /// The item of the plan that it says it is at, from 0.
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
    /// Its reasoning, which it is not shown again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thinking: Option<String>,
    /// Whether the step before worked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evaluation_previous_goal: Option<String>,
    /// What it wants to keep.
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
    /// When it ended.
    pub step_end_time: f64,
    /// Its number.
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
    /// What that cost.
    pub total_prompt_cached_cost: f64,
    /// Output, with reasoning.
    pub total_completion_tokens: u64,
    /// What the output cost.
    pub total_completion_cost: f64,
    /// The output that was reasoning.
    pub total_reasoning_tokens: u64,
    /// Input and output.
    pub total_tokens: u64,
    /// What they cost.
    pub total_cost: f64,
    /// How many calls were answered.
    pub entry_count: u64,
    /// The same for each model.
    pub by_model: BTreeMap<String, ModelUsage>,
}

/// What the calls to one model took.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ModelUsage {
    /// Its name.
    pub model: String,
    /// Input.
    pub prompt_tokens: u64,
    /// Output.
    pub completion_tokens: u64,
    /// Both.
    pub total_tokens: u64,
    /// In dollars.
    pub cost: f64,
    /// How many calls it answered.
    pub invocations: u64,
    /// Tokens for each of them.
    pub average_tokens_per_invocation: f64,
}

impl UsageSummary {
    pub(super) fn add(&mut self, Call { model, usage, cost, .. }: &Call) {
        if usage.calls == 0 {
            return;
        }
        let (input, output) = (usage.input_tokens.unwrap_or(0), usage.output_tokens.unwrap_or(0));
        let cost = cost.unwrap_or_default();
        let own = self.by_model.entry(model.clone()).or_default();
        for (total, more) in [
            (&mut self.total_prompt_tokens, input),
            (&mut self.total_prompt_cached_tokens, usage.cached_tokens.unwrap_or(0)),
            (&mut self.total_completion_tokens, output),
            (&mut self.total_reasoning_tokens, usage.reasoning_tokens.unwrap_or(0)),
            (&mut self.total_tokens, input.saturating_add(output)),
            (&mut self.entry_count, 1),
            (&mut own.prompt_tokens, input),
            (&mut own.completion_tokens, output),
            (&mut own.total_tokens, input.saturating_add(output)),
            (&mut own.invocations, 1),
        ] {
            *total = total.saturating_add(more);
        }
        self.total_prompt_cost += cost.input;
        self.total_prompt_cached_cost += cost.cached;
        self.total_completion_cost += cost.output;
        self.total_cost += cost.input + cost.output;
        own.model.clone_from(model);
        own.cost += cost.input + cost.output;
        own.average_tokens_per_invocation = own.total_tokens as f64 / own.invocations as f64;
    }
}

/// An action that the model asked for, with what it acted on.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ActionRecord<'a> {
    /// The action.
    pub action: &'a Action,
    /// None if it did not run.
    pub result: Option<&'a ActionResult>,
    /// Its element's entry in the state's `selector_map`.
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

    /// The first error among its results.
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

    /// Those of them with this name.
    pub fn actions_named(&self, name: &str) -> impl Iterator<Item = ActionRecord<'_>> {
        self.actions().filter(move |record| record.action.name() == name)
    }
}
