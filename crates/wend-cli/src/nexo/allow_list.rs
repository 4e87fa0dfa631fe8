//! `allow_agents`: which of nexo's agents may use the browser.
//!
//! The daemon sends `plugin.configure` once, and not again when it restarts a plugin that has died. So the list is kept
//! in a file, and holds in the next process until that is configured.

use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::ToolError;
use crate::rpc::{RpcError, truncated};

pub const KEY: &str = "allow_agents";

#[derive(Clone)]
pub struct AllowList {
    file: PathBuf,
    /// `None` lets every agent in.
    agents: Option<Vec<String>>,
    /// The list was stored by an earlier process.
    is_inherited: bool,
}

fn normal(id: &str) -> String {
    id.trim().to_ascii_lowercase()
}

impl AllowList {
    /// A file that cannot be read lets nobody in.
    pub fn load(folder: &Path) -> Self {
        let file = folder.join("allow_agents.json");
        let agents = match std::fs::read(&file) {
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => None,
            bytes => Some(bytes.ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()),
        };
        Self { file, agents, is_inherited: true }
    }

    /// The list after a `plugin.configure` with this value for the key. An empty one lets every agent in.
    pub fn configured(&self, value: &Value) -> Result<Self, String> {
        let given: Option<Vec<String>> =
            serde_json::from_value(value.clone()).map_err(|_| format!("{KEY} must be a list of agents' ids"))?;
        let agents = match given {
            Some(ids) => (!ids.is_empty()).then(|| ids.iter().map(|id| normal(id)).collect()),
            None => self.agents.clone().filter(|_| !self.is_inherited),
        };
        Ok(Self { file: self.file.clone(), agents, is_inherited: false })
    }

    /// Where the folder cannot be written, a restarted plugin could not start a browser on it either.
    pub fn save(&self) {
        let saved = match &self.agents {
            Some(agents) => {
                wend_session::folder::write_privately(&self.file, &json!(agents)).map_err(|error| error.to_string())
            }
            None if self.file.exists() => std::fs::remove_file(&self.file).map_err(|error| error.to_string()),
            None => Ok(()),
        };
        if let Err(error) = saved {
            tracing::warn!("could not keep {KEY} in {} for a restart: {error}", self.file.display());
        }
    }

    /// A call that names no agent is on no list.
    pub fn admit(&self, agent_id: &Value) -> Result<(), RpcError> {
        let id = normal(agent_id.as_str().unwrap_or_default());
        if self.agents.as_ref().is_none_or(|agents| !id.is_empty() && agents.contains(&id)) {
            return Ok(());
        }
        let place = if self.is_inherited { format!(", as kept in {}", self.file.display()) } else { String::new() };
        let message = format!("the agent {:?} is not in {KEY}{place}. Only the operator can add it", truncated(&id));
        Err(ToolError::Invalid.error(message))
    }
}
