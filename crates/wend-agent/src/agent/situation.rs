//! What a run has come upon, which decides the actions that can apply.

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
