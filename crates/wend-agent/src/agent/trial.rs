//! The agent as a benchmark runs it.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;
use wend_session::error::Result;
use wend_session::files::Files;
use wend_session::{Session, StepRunner};

use super::{Agent, ModelClient};
use crate::settings::Settings;

/// Finds the models that the settings name.
pub async fn connect(session: &mut Session, settings: &Settings) -> Result<ModelClient> {
    ModelClient::new(&mut StepRunner::new(session), settings, Default::default()).await
}

/// Makes an agent that starts where its session stands, and whose task grants nothing.
pub fn agent_on_trial(task: &str, mut defaults: Value, client: Arc<ModelClient>) -> Agent {
    defaults["directly_open_url"] = false.into();
    Agent {
        vouched_for: 1,
        keeps_history: false,
        is_on_trial: true,
        defaults,
        client: Some(client),
        ..Agent::new(task)
    }
}

/// Readies an agent for an episode in another session, with its memory and its files. Returns this episode's screenshots.
pub fn move_on(agent: &mut Agent, session: &Session, note: &str) -> Vec<PathBuf> {
    agent.saved_files = session.files_if_open().map(Files::state);
    if let Some(entry) = agent.memory.entries.last_mut() {
        entry.text += &format!("\n({note})");
    }
    (agent.is_finished, agent.memory.plan) = (false, Vec::new());
    agent.history.items.clear();
    agent.control.resume();
    std::mem::take(&mut agent.screenshots)
}
