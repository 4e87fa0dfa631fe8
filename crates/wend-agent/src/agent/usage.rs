//! Recording an agent's calls to models, in its trajectory and its totals.

use std::path::Path;

use serde_json::Value;
use wend_browser_use::history::UsageSummary;
use wend_session::Session;
use wend_session::error::Result;
use wend_session::trajectory::Entry;

use super::Agent;
use super::client::{Call, ModelClient, Purpose};

/// What the main model was shown, and what was wrong with its answer.
#[derive(Clone, Copy, Default)]
pub struct TurnInput<'a> {
    pub state: &'a str,
    pub screenshot: Option<&'a Path>,
    pub problem: Option<&'a str>,
}

impl Call {
    pub fn total_cost(&self) -> Option<f64> {
        self.cost.map(|cost| cost.input + cost.output)
    }

    /// Appends this call to the session's trajectory.
    pub fn record(&self, session: &mut Session, turn: usize, role: &'static str, input: TurnInput<'_>) -> Result<()> {
        session.trajectory.append(&Entry::Model {
            turn,
            role,
            model: &self.model,
            state: input.state,
            screenshot: input.screenshot.and_then(Path::file_name).and_then(|name| name.to_str()),
            output: self.output.as_ref(),
            reasoning: self.reasoning.as_deref(),
            error: self.error.clone().or(input.problem.map(Into::into)),
            usage: self.usage,
            cost: self.total_cost(),
            duration_ms: self.duration.as_millis(),
        })
    }
}

impl Agent {
    /// Records the latest calls to models. `input` belongs to the main model's call.
    pub(super) fn record_calls(
        &mut self,
        session: &mut Session,
        client: &ModelClient,
        input: TurnInput<'_>,
    ) -> Result<()> {
        for mut call in client.take_calls() {
            add_usage(&mut self.record.usage, &call);
            self.spent += call.usage;
            let input = if call.purpose == Purpose::Main { input } else { TurnInput::default() };
            let is_ahead = matches!(call.purpose, Purpose::Main | Purpose::Planner);
            call.output = call.output.map(without_typed_text);
            call.record(session, self.memory.last_step().saturating_add(is_ahead.into()), call.purpose.name(), input)?;
        }
        Ok(())
    }
}

/// What is typed is recorded with its step, once it is known not to be a password.
fn without_typed_text(mut output: Value) -> Value {
    let actions = match output.get_mut("action") {
        Some(Value::Array(actions)) => actions.as_mut_slice(),
        lone => lone.map(std::slice::from_mut).unwrap_or_default(),
    };
    for action in actions {
        for typed in ["/input/text", "/send_keys/keys", "/dialog/text", "/run/steps"] {
            if let Some(text) = action.pointer_mut(typed) {
                *text = "•••".into();
            }
        }
    }
    output
}

fn add_usage(summary: &mut UsageSummary, Call { model, usage, cost, .. }: &Call) {
    if usage.calls == 0 {
        return;
    }
    let (input, output) = (usage.input_tokens.unwrap_or(0), usage.output_tokens.unwrap_or(0));
    let cost = cost.unwrap_or_default();
    let own = summary.by_model.entry(model.clone()).or_default();
    for (total, more) in [
        (&mut summary.total_prompt_tokens, input),
        (&mut summary.total_prompt_cached_tokens, usage.cached_tokens.unwrap_or(0)),
        (&mut summary.total_completion_tokens, output),
        (&mut summary.total_reasoning_tokens, usage.reasoning_tokens.unwrap_or(0)),
        (&mut summary.total_tokens, input.saturating_add(output)),
        (&mut summary.entry_count, 1),
        (&mut own.prompt_tokens, input),
        (&mut own.completion_tokens, output),
        (&mut own.total_tokens, input.saturating_add(output)),
        (&mut own.invocations, 1),
    ] {
        *total = total.saturating_add(more);
    }
    summary.total_prompt_cost += cost.input;
    summary.total_prompt_cached_cost += cost.cached;
    summary.total_completion_cost += cost.output;
    summary.total_cost += cost.input + cost.output;
    own.model.clone_from(model);
    own.cost += cost.input + cost.output;
    own.average_tokens_per_invocation = own.total_tokens as f64 / own.invocations as f64;
}
