//! Prompts that come with a page, such as a newsletter's, and may not come again.

use wend_core::verb::Verb;
use wend_session::StepEvent;

use super::RecordedStep;

/// The first lasting words of a dialog that was on the page before the step, and is not after it.
pub(super) fn closed_dialog(event: &StepEvent<'_>) -> Option<String> {
    let (before, after) = event.before.zip(event.after).filter(|(before, after)| before.document == after.document)?;
    let at = before.nodes.iter().position(|node| matches!(&*node.role, "dialog" | "alertdialog"))?;
    let members = before.nodes[at + 1..].iter().take_while(|node| node.depth > before.nodes[at].depth);
    let mut texts = members.filter(|node| node.is_text()).map(|node| &node.name);
    let is_lasting = |text: &str| text.len() <= 100 && !text.contains(|c: char| c.is_ascii_digit() || c == '…');
    texts.find(|text| is_lasting(text) && after.nodes.iter().all(|node| node.name != **text)).cloned()
}

/// The text by which to know the prompt that `step` closes, if the page brought that up by itself.
pub(super) fn unasked_prompt<'a>(earlier: &[RecordedStep], step: &'a RecordedStep) -> Option<&'a str> {
    let came_with_page = earlier.last().is_some_and(|last| last.from != last.to);
    let only_closes = matches!(step.step.verb, Verb::Click { .. })
        && step.subject().is_some_and(|print| print.area == "dialog")
        && step.step.expect.is_empty()
        && !step.wrote;
    step.closed_dialog.as_deref().filter(|_| came_with_page && only_closes)
}
