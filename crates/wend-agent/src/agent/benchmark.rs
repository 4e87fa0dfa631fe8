//! The agent as a benchmark runs it.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;
use wend_session::error::Result;
use wend_session::files::Files;
use wend_session::{Session, StepRunner};

use super::Agent;
pub use super::client::{CallLog, ModelClient};
use crate::settings::Settings;

/// Finds the models that the settings name. With `by_sight`, every target is looked for in a screenshot.
pub async fn connect(session: &mut Session, settings: &Settings, by_sight: bool) -> Result<Arc<ModelClient>> {
    let mut client = ModelClient::new(&mut StepRunner::new(session), settings, Default::default()).await?;
    client.goes_by_sight = by_sight;
    Ok(client.into())
}

/// Makes an agent that starts where its session stands, and whose task grants nothing.
pub fn episode_agent(task: &str, mut defaults: Value, client: Arc<ModelClient>) -> Agent {
    defaults["directly_open_url"] = false.into();
    Agent {
        granted_tasks: 1,
        keeps_history: false,
        is_in_benchmark: true,
        defaults,
        client: Some(client),
        ..Agent::new(task)
    }
}

/// Readies an agent for an episode in another session, with its memory and its files. Returns this episode's screenshots.
pub fn next_episode(agent: &mut Agent, session: &Session, note: &str) -> Vec<PathBuf> {
    agent.saved_files = session.files_if_open().map(Files::state);
    agent.memory.append(&format!("({note})"));
    agent.memory.pages = Default::default();
    (agent.is_finished, agent.memory.plan) = (false, Vec::new());
    agent.record.turns.clear();
    agent.control.resume();
    std::mem::take(&mut agent.screenshots)
}
