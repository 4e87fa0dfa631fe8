//! The totals of an agent's calls to models.

use wend_browser_use::history::UsageSummary;

use super::client::Call;

pub(super) fn add_usage(summary: &mut UsageSummary, Call { model, usage, cost, .. }: &Call) {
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
