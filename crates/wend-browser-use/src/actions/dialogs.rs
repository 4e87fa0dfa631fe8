//! Which dialogs wend answers for a caller of actions.

use wend_core::report::Failure;
use wend_core::verb::Verb;
use wend_session::StepRunner;
use wend_session::error::{Error, Result};

use super::MAX_DIALOGS;
use crate::Action;

/// What becomes of a dialog that asks something. An alert asks nothing, and is closed under every rule.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum DialogRule {
    /// browser-use's: a prompt is dismissed, and any other accepted.
    #[default]
    Accept,
    /// The dialog stays open for the caller to answer.
    Leave,
    /// The dialog is dismissed, since the model may not use the `dialog` action.
    Dismiss,
}

impl DialogRule {
    /// Dialogs are left open for a list with a `dialog` action, and otherwise accepted.
    pub fn for_list<'a>(mut actions: impl Iterator<Item = &'a Action>) -> Self {
        if actions.any(|action| action.name() == "dialog") { Self::Leave } else { Self::Accept }
    }

    /// Whether to accept a dialog of this kind. `None` leaves it open.
    fn answer(self, kind: &str) -> Option<bool> {
        match self {
            _ if kind == "alert" => Some(true),
            Self::Accept => Some(kind != "prompt"),
            Self::Leave => None,
            Self::Dismiss => Some(false),
        }
    }

    /// Answers the dialogs that this rule leaves to wend.
    pub async fn answer_all(self, runner: &mut StepRunner<'_>) -> Result<AnsweredDialogs> {
        let mut answered = AnsweredDialogs::default();
        // A session with no page has no dialog, and looking for one would start its browser.
        if runner.session.page_if_open().is_none() {
            return Ok(answered);
        }
        while let Some(dialog) = runner.session.page().await?.dialog().filter(|_| answered.lines.len() < MAX_DIALOGS) {
            let Some(accept) = self.answer(&dialog.kind) else { break };
            let error = runner.call(Verb::Dialog { accept, text: None }).await.err();
            let then = error.as_ref().map(|error| format!(". Then: {error}")).unwrap_or_default();
            answered.lines.push(format!("{} the {dialog}{then}", if accept { "Accepted" } else { "Dismissed" }));
            let is_of_write = |error: &Error| matches!(error.failure(), Failure::Rejected | Failure::Unknown);
            answered.failed_write = answered.failed_write.or(error.filter(is_of_write));
        }
        Ok(answered)
    }
}

/// What came of the dialogs that wend has answered unasked.
#[derive(Default)]
pub struct AnsweredDialogs {
    pub lines: Vec<String>,
    /// An answer has set off a write that was rejected or lost, which fails the action that opened the dialog.
    pub failed_write: Option<Error>,
}
