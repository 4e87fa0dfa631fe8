//! What a run has come upon, which decides the actions that can apply.

use wend_core::report::Notice;

use super::agent_loop::AgentLoop;
use super::observation::Observation;

/// Each fact stays true once it has been, since every change to the actions costs the provider's cache.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Situation {
    pub has_dialog: bool,
    pub has_tabs: bool,
    pub has_page_tools: bool,
    /// There is a file to read or to upload.
    pub has_files: bool,
    /// The model has seen a screenshot, and so can point.
    pub has_picture: bool,
}

impl Situation {
    pub fn admits(self, action: &str) -> bool {
        match action {
            "dialog" => self.has_dialog,
            "switch_tab" | "close_tab" => self.has_tabs,
            "page_tool" => self.has_page_tools,
            "upload_file" | "read_file" | "replace_file" => self.has_files,
            "drag_path" => self.has_picture,
            _ => true,
        }
    }
}

impl AgentLoop<'_, '_> {
    /// The situation with what this turn adds to it.
    pub(super) fn situation_at(&self, observation: &Observation) -> Situation {
        let (before, session) = (self.prompt_builder.situation, &self.runner.session);
        let mut notices = self.agent.record.unread().flat_map(|report| &report.steps).flat_map(|step| &step.notices);
        Situation {
            has_dialog: before.has_dialog || session.page_if_open().is_some_and(|page| page.dialog().is_some()),
            has_tabs: before.has_tabs || observation.has_other_tabs(),
            has_page_tools: before.has_page_tools || observation.has_page_tools(),
            has_files: before.has_files
                || !self.context.settings.policy.paths().is_empty()
                || notices.any(|notice| matches!(notice, Notice::Downloaded(_)))
                || session.files_if_open().is_some_and(|files| !(files.listing() + files.todo().trim()).is_empty()),
            has_picture: self.picture.is_some(),
        }
    }
}
