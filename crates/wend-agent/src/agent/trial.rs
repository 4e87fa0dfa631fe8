//! The agent as a benchmark runs it.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;

use super::{Agent, ModelClient};
use crate::{Session, managed};

impl Agent {
    /// It starts where the session stands, and its task grants nothing.
    pub(crate) fn on_trial(task: &str, mut defaults: Value, client: Arc<ModelClient>) -> Self {
        defaults["directly_open_url"] = false.into();
        Self {
            vouched_for: 1,
            keeps_history: false,
            is_on_trial: true,
            defaults,
            client: Some(client),
            ..Self::new(task)
        }
    }

    /// Readies it for another episode in another session, with its memory and its files. Gives this one's screenshots.
    pub(crate) fn move_on(&mut self, session: &Session, note: &str) -> Vec<PathBuf> {
        self.saved_files = session.desk.files.as_ref().map(managed::Files::state);
        self.memory.entries.last_mut().into_iter().for_each(|entry| entry.text += &format!("\n({note})"));
        (self.is_finished, self.memory.plan) = (false, Vec::new());
        self.history.items.clear();
        self.control.resume();
        std::mem::take(&mut self.screenshots)
    }
}
