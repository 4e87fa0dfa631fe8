//! Calling a tool that a page offers by WebMCP. To the policy that is a press of a button with the tool's name, after
//! filling a field for each argument. What the tool says of itself, such as that it only reads, counts for nothing.

use std::time::Duration;

use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};
use tokio::time::Instant;
use wend_core::page_tool::{PageTool, read_output, words};
use wend_core::policy::{Cause, Control, Facts, Gesture};
use wend_core::text::{Quoted, clip};

use super::Prepared;
use super::input_facts::input_in;
use super::navigation::command;
use crate::state::{OfferedTool, Shared, State};
use crate::tabs::Tabs;
use crate::{Error, Result};

#[derive(Debug, Clone)]
pub struct PageToolCall {
    offered: OfferedTool,
    pub input: Map<String, Value>,
    /// How long the tool gets for its answer.
    timeout: Duration,
}

pub enum PageToolOutcome {
    Answered(String),
    Failed(String),
    /// The tool has filled a form, and leaves it to be submitted.
    FilledForm,
    /// The tool has opened a dialog, and goes on once that is answered.
    AwaitsDialog,
    Unanswered,
}

impl PageToolCall {
    pub fn tool(&self) -> &PageTool {
        &self.offered.tool
    }

    fn session(&self, shared: &Shared) -> Result<String> {
        let (state, frame) = (shared.lock(), &self.offered.frame_id);
        Ok(state.tab_of_frame(frame).ok_or(Error::Replaced)?.frames[frame].session.clone())
    }
}

/// Each value that is no list or object, with the name that it stands under.
fn leaves<'a>(name: &'a str, value: &'a Value) -> Vec<(&'a str, &'a Value)> {
    match value {
        Value::Object(fields) => fields.iter().flat_map(|(name, value)| leaves(name, value)).collect(),
        Value::Array(items) => items.iter().flat_map(|item| leaves(name, item)).collect(),
        _ => vec![(name, value)],
    }
}

pub fn prepare(shared: &Shared, call: &PageToolCall, prepared: &mut Prepared) -> Result<()> {
    shared.lock().dialog().map_or(Ok(()), |dialog| Err(Error::Dialog(dialog)))?;
    let (frame, label) = (&call.offered.frame_id, format!("the page's tool {}", Quoted(&clip(&call.tool().name, 128))));
    let button = Control { role: "button".into(), name: words(&call.tool().name), ..Control::default() };
    let press = input_in(shared, frame, label.clone(), Gesture::Click, button.clone());
    let mut each = vec![press.clone()];
    for (name, value) in call.input.iter().flat_map(|(name, value)| leaves(name, value)) {
        let (role, field, next_button) = ("textbox".into(), "text".into(), button.name.clone());
        let control = Control { role, field, name: words(name), next_button, ..Control::default() };
        let element = format!("{} of {label}", Quoted(&clip(name, 128)));
        let fill = input_in(shared, frame, element, Gesture::Fill, control);
        if fill.is_confidential() {
            shared.journal.passwords().add(None, &value.as_str().map_or_else(|| value.to_string(), Into::into));
        }
        if each.last() != Some(&fill) {
            each.push(fill);
        }
    }
    (prepared.facts, prepared.cause) = (Facts::Inputs { each }, Some(Cause { input: press, text: String::new() }));
    Ok(())
}

/// Gives the id of the invocation once the tool has answered, or something stands in its way.
pub async fn invoke(shared: &Shared, call: &PageToolCall) -> Result<Value> {
    let OfferedTool { frame_id, tool, tool_id, .. } = &call.offered;
    let mut params = json!({ "frameId": frame_id, "toolName": tool.name, "input": call.input });
    if let Some(id) = tool_id {
        params["toolId"] = id.clone();
    }
    let reply = command(shared, &call.session(shared)?, "WebMCP.invokeTool", params).await?.unwrap_or_default();
    if let Some(id) = reply["invocationId"].as_str().filter(|_| !call.offered.only_fills_form()) {
        let is_over = |state: &mut State| (has_ended(state, id) || state.held().is_some()).then_some(());
        shared.until(Instant::now() + call.timeout, is_over).await;
    }
    Ok(reply["invocationId"].clone())
}

fn has_ended(state: &State, invocation: &str) -> bool {
    let is_stuck = state.activity.failure.is_some() || state.tab().is_none_or(|tab| tab.check().is_err());
    is_stuck || state.page_tools.answer(invocation).is_some()
}

/// The tools that the current tab offers.
pub struct PageTools<'a>(pub(crate) &'a Tabs);

impl PageTools<'_> {
    pub fn list(&self) -> Vec<PageTool> {
        self.0.shared.offered_tools()
    }

    /// Waits until the tab offers a tool of this name, and gives a call of it that has no input yet.
    pub async fn find(&self, name: &str, deadline: Instant, timeout: Duration) -> Option<PageToolCall> {
        let find = |state: &mut State| state.offered_tools().into_iter().find(|own| own.tool.name == name).cloned();
        let offered = self.0.shared.until(deadline, find).await?;
        Some(PageToolCall { offered, input: Map::new(), timeout })
    }

    /// What has come of an invocation by the deadline. One that has no answer by then is cancelled.
    pub async fn outcome(&self, call: &PageToolCall, invocation: &str, deadline: Instant) -> PageToolOutcome {
        let shared = &self.0.shared;
        if !call.offered.only_fills_form() {
            shared.until(deadline, |state| has_ended(state, invocation).then_some(())).await;
        }
        let answer = shared.lock().page_tools.answer(invocation).cloned();
        match answer {
            Some(answer) if answer.status == "Completed" => match read_output(&answer.output) {
                (text, false) => PageToolOutcome::Answered(shared.redact(&text)),
                (text, true) => PageToolOutcome::Failed(shared.redact(&text)),
            },
            Some(answer) => {
                let thrown = answer.exception["description"].as_str().or(answer.exception["value"].as_str());
                let why = [thrown.unwrap_or_default(), &answer.error_text, &answer.status];
                PageToolOutcome::Failed(
                    shared.redact(why.iter().find_map(|text| text.lines().next()).unwrap_or_default()),
                )
            }
            None if shared.lock().dialog().is_some() => PageToolOutcome::AwaitsDialog,
            None if call.offered.only_fills_form() => PageToolOutcome::FilledForm,
            None => {
                if let Ok(session) = call.session(shared) {
                    let params = json!({ "invocationId": invocation });
                    drop(shared.cdp.call::<IgnoredAny>(&session, "WebMCP.cancelInvocation", params));
                }
                PageToolOutcome::Unanswered
            }
        }
    }
}
