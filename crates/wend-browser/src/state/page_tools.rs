//! The tools that pages offer by WebMCP, and the answer to the latest call of one.

use serde::Deserialize;
use serde_json::Value;
use wend_core::page_tool::PageTool;

use super::{Shared, State};
use crate::cdp::CdpEvent;

/// The most tools that the tabs of a session may offer together. Any beyond are not listed.
const MAX_TOOLS: usize = 500;
const MAX_ANSWERS: usize = 8;

#[derive(Default)]
pub struct PageTools {
    offered: Vec<OfferedTool>,
    answers: Vec<ToolAnswer>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OfferedTool {
    #[serde(flatten)]
    pub tool: PageTool,
    pub frame_id: String,
    /// Only newer browsers have this.
    pub tool_id: Option<Value>,
    /// The form that the tool stands for, if it is declared in markup.
    backend_node_id: Option<u64>,
    #[serde(default)]
    annotations: Value,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ToolAnswer {
    invocation_id: String,
    pub status: String,
    pub output: Value,
    pub error_text: String,
    pub exception: Value,
}

#[derive(Deserialize)]
struct Tools {
    tools: Vec<OfferedTool>,
}

impl OfferedTool {
    /// The tool fills a form, and gives no answer until that is submitted.
    pub fn only_fills_form(&self) -> bool {
        self.backend_node_id.is_some() && self.annotations["autosubmit"] != true
    }
}

impl PageTools {
    pub fn answer(&self, invocation: &str) -> Option<&ToolAnswer> {
        self.answers.iter().find(|answer| answer.invocation_id == invocation)
    }

    /// The frame has a new document.
    pub(super) fn forget_frame(&mut self, frame: &str) {
        self.offered.retain(|offered| offered.frame_id != frame);
    }
}

impl Shared {
    /// The tools of the current tab. They are redacted before anything cuts their texts.
    pub fn offered_tools(&self) -> Vec<PageTool> {
        let mut tools: Vec<_> = self.lock().offered_tools().iter().map(|offered| offered.tool.clone()).collect();
        for tool in &mut tools {
            self.vault.redact_in_place(&mut tool.description);
            self.vault.redact_json(&mut tool.input_schema);
        }
        tools
    }
}

impl State {
    /// The tools of the current tab, with those of its main frame first.
    pub fn offered_tools(&self) -> Vec<&OfferedTool> {
        let Some(tab) = self.tab() else { return Vec::new() };
        let mut tools: Vec<_> =
            self.page_tools.offered.iter().filter(|offered| tab.frames.contains_key(&offered.frame_id)).collect();
        tools.sort_by_key(|offered| offered.frame_id != tab.id);
        tools
    }

    pub(super) fn page_tool_event(&mut self, name: &str, event: &CdpEvent<'_>) {
        let PageTools { offered, answers } = &mut self.page_tools;
        match name {
            "toolsAdded" | "toolsRemoved" if let Some(Tools { tools }) = event.parse() => {
                let is_same = |a: &OfferedTool, b: &OfferedTool| a.frame_id == b.frame_id && a.tool.name == b.tool.name;
                let is_open = |frame: &String| self.tabs.iter().any(|tab| tab.frames.contains_key(frame));
                offered.retain(|old| is_open(&old.frame_id) && !tools.iter().any(|new| is_same(old, new)));
                if name == "toolsAdded" {
                    offered.extend(tools);
                    offered.truncate(MAX_TOOLS);
                }
            }
            "toolResponded" if let Some(answer) = event.parse() => {
                answers.insert(0, answer);
                answers.truncate(MAX_ANSWERS);
            }
            _ => {}
        }
    }
}
